// scenarios/stream.yaml on SimGrid 3.32 (Debian: libsimgrid-dev), as a reference for speed and mean delay.
// simgrid_stream CELLS SECONDS
#include <simgrid/s4u.hpp>

#include <cstdio>
#include <ctime>
#include <random>

namespace sg = simgrid::s4u;

static long finished_count = 0;
static double total_delay_s = 0;

static std::mt19937_64 &get_generator() {
  static std::mt19937_64 generator(1); // NOLINT(bugprone-random-generator-seed): the benchmark must be repeatable
  return generator;
}

static double sample_exponential(double mean) {
  return std::exponential_distribution<>(1 / mean)(get_generator());
}

static void offload_task(sg::Host *device, sg::Host *edge) {
  double start = sg::Engine::get_clock();
  sg::Comm::sendto(device, edge, sample_exponential(1e6) + 1);
  sg::this_actor::execute(sample_exponential(1e9));
  sg::Comm::sendto(edge, device, 1e4);
  finished_count++;
  total_delay_s += sg::Engine::get_clock() - start;
}

int main(int argc, char **argv) {
  xbt_log_control_set("root.thres:warning");
  sg::Engine engine(&argc, argv);
  if (argc != 3) return fprintf(stderr, "usage: simgrid_stream CELLS SECONDS\n"), 2;
  int cell_count = std::stoi(argv[1]);
  double duration_s = std::stod(argv[2]);
  for (auto setting : {"network/model:CM02", "network/crosstraffic:0", "network/TCP-gamma:0", "contexts/stack-size:64",
                       "contexts/guard-size:0"})
    engine.set_config(setting);

  auto *root = sg::create_full_zone("root");
  std::vector<std::pair<sg::Host *, std::vector<sg::Host *>>> sites;
  for (int c = 0; c < cell_count; c++) {
    auto id = std::to_string(c);
    auto *zone = sg::create_star_zone("cell" + id)->set_parent(root);
    auto *edge = zone->create_host("edge" + id, 10e9)->set_core_count(4);
    auto *radio = zone->create_split_duplex_link("radio" + id, 25e6)->set_latency(0.002);
    zone->add_route(edge->get_netpoint(), nullptr, nullptr, nullptr, {{radio, sg::LinkInRoute::Direction::DOWN}}, true);
    std::vector<sg::Host *> devices;
    for (int d = 0; d < 32; d++) {
      devices.push_back(zone->create_host("device" + std::to_string(c * 32 + d), 1e9));
      zone->add_route(devices.back()->get_netpoint(), nullptr, nullptr, nullptr, {}, true);
    }
    zone->seal();
    sites.emplace_back(edge, devices);
  }
  root->seal();

  for (auto &site : sites)
    sg::Actor::create("arrivals", site.first, [site, duration_s] {
      for (double t = 0; (t += sample_exponential(2.0 / 32)) < duration_s;) {
        sg::this_actor::sleep_until(t);
        sg::Actor::create("task", site.first, offload_task, site.second[get_generator()() % 32], site.first);
      }
    });

  double start = clock();
  engine.run();
  double seconds = (clock() - start) / CLOCKS_PER_SEC;
  printf("tasks %ld mean_delay_s %.5f tasks_per_cpu_s %.0f\n", finished_count, total_delay_s / finished_count,
         finished_count / seconds);
}
