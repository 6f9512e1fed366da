#include "bindings/ns3/clock.h"
#include "bindings/ns3/connection.h"

#include <cerrno>
#include <cstring>
#include <deque>
#include <list>
#include <ns3/rng-seed-manager.h>
#include <utility>

using namespace shim;

struct Ns3Network final : Connection::Listener {
  Ns3Network(Ns3Settings network_settings, Ns3HostCallbacks host_callbacks)
      : settings(network_settings), host(host_callbacks), clock(host_callbacks) {
    const char *const algorithms[] = {"ns3::TcpNewReno", "ns3::TcpCubic", "ns3::TcpBbr"};
    congestion.SetTypeId(algorithms[settings.congestion]);
    RngSeedManager::SetRun(settings.seed >> 16); // ns-3 has 2^51 runs
    PathSocket::set_defaults();
  }

  void report_error(const std::string &message) const {
    host.exit_with_error(host.context, message.c_str());
  }

  void report_capture_error(const Link &link) const {
    report_error("cannot write " + link.capture_path + ": " + strerror(errno));
  }

  Ptr<Node> get_site_node(int32_t number) {
    Ptr<Node> &node = sites[number];
    if (!node) node = Router::create_host();
    return node;
  }

  // Returns an idle connection on `path`, or opens a new one.
  Connection &acquire_connection(int32_t path) {
    if (!idle_connections[path].empty()) {
      Connection *connection = idle_connections[path].back();
      idle_connections[path].pop_back();
      return *connection;
    }
    const int first_port = 10000, port_count = 55000;
    for (int attempt = 0; attempt < port_count; attempt++) {
      auto new_connection = std::make_unique<Connection>(*this, paths[path], path);
      if (!new_connection->open(first_port + opened_count++ % port_count, congestion, settings.fresh_connections))
        continue;
      Connection *connection = new_connection.get();
      connections[connection] = std::move(new_connection);
      return *connection;
    }
    report_error("a route has more concurrent transfers than the " + std::to_string(port_count) +
                 " available TCP ports");
    std::unreachable();
  }

  void destroy_connection(Connection &connection) {
    connection.abort();
    connections.erase(&connection);
  }

  void on_transfer_arrived(Connection &connection) override {
    active_connections[connection.transfer_id] = nullptr;
    if (!settings.fresh_connections) idle_connections[connection.path_index].push_back(&connection);
    arrivals.push_back(connection.transfer_id);
    Simulator::Stop();
  }

  // The connection is destroyed in a later event, because this runs inside its own callback.
  void on_transfer_acknowledged(Connection &connection) override {
    if (settings.fresh_connections) Simulator::ScheduleNow([this, &connection] { destroy_connection(connection); });
  }

  void on_connection_failed(Connection &connection) override {
    std::string names;
    for (const DirectedLink &directed_link : connection.path.directed_links)
      names += std::string(" ") + directed_link.link->spec.name;
    report_error("TCP aborted a transfer over" + names + " after 15 timeouts; reduce the links' `packet_loss` or load");
  }

  const Ns3Settings settings;
  const Ns3HostCallbacks host;
  Clock clock;
  ObjectFactory congestion;
  WirelessContext wireless_context;
  std::unordered_map<int32_t, Ptr<Node>> sites;
  std::deque<Link> links;
  std::deque<Path> paths;
  std::vector<std::vector<Connection *>> idle_connections; // by path
  std::unordered_map<Connection *, std::unique_ptr<Connection>> connections;
  std::unordered_map<uint64_t, Connection *> active_connections; // by transfer ID; null once it is in `arrivals`
  std::deque<uint64_t> arrivals;
  uint64_t opened_count = 0;
};

Ns3Network *ns3_open_network(Ns3Settings settings, Ns3HostCallbacks host) {
  return new Ns3Network(settings, host);
}

void ns3_close_network(Ns3Network *network) {
  for (Link &link : network->links)
    if (!link.close_capture()) network->report_capture_error(link);
  for (auto &entry : network->connections) entry.second->abort();
  Simulator::Destroy();
  delete network;
  // A destructor may have accessed the simulator, which creates a new instance.
  Simulator::Destroy();
}

void ns3_add_link(Ns3Network *network, const Ns3Link *spec) {
  std::unique_ptr<WirelessCell> wireless_cell;
  if (spec->medium != NS3_POINT_TO_POINT)
    wireless_cell = (spec->medium == NS3_WIFI ? create_wifi_cell : create_lte_cell)(*spec, network->wireless_context);
  NodeContainer ends(wireless_cell ? wireless_cell->base_station : network->get_site_node(spec->sites[0]));
  ends.Add(network->get_site_node(spec->sites[1]));
  Link &link = network->links.emplace_back(*spec, ends, std::move(wireless_cell), network->settings.uses_codel);
  if (spec->packet_loss > 0) link.enable_packet_loss(network->wireless_context.next_stream);
  if (!network->host.capture_prefix) return;
  std::string stem = network->host.capture_prefix + ("-episode" + std::to_string(network->settings.episode));
  if (!link.start_capture(stem + "-" + spec->name + ".pcap", &network->clock.origin))
    network->report_capture_error(link);
}

void ns3_associate_devices(Ns3Network *network) {
  const int64_t step_ns = 10'000'000, limit_ns = 60'000'000'000;
  std::list<Link *> pending_links;
  for (Link &link : network->links) pending_links.push_back(&link);
  for (;;) {
    pending_links.remove_if(
        [](Link *link) { return !link->wireless_cell || link->wireless_cell->advance_association(); });
    if (pending_links.empty()) break;
    if (network->clock.get_time_ns() > limit_ns)
      network->report_error(std::string("not all devices associated with ") + pending_links.front()->spec.name +
                            " within 60 s of simulated time; reduce the cell's device count");
    network->clock.run_until(network->clock.get_time_ns() + step_ns);
  }
  network->clock.origin = Simulator::Now();
}

void ns3_add_path(Ns3Network *network, const Ns3Hop *hops, int32_t hop_count, int32_t device) {
  std::vector<DirectedLink> directed_links(hop_count);
  for (int32_t i = 0; i < hop_count; i++) directed_links[i] = {&network->links.at(hops[i].link), hops[i].direction};
  network->paths.emplace_back(network->paths.size(), std::move(directed_links), device);
  network->idle_connections.emplace_back();
}

void ns3_start_transfer(Ns3Network *network, uint64_t transfer, int32_t path, uint64_t bytes) {
  Connection &connection = network->acquire_connection(path);
  network->active_connections[transfer] = &connection;
  connection.start_transfer(transfer, bytes);
}

void ns3_cancel_transfer(Ns3Network *network, uint64_t transfer) {
  if (Connection *connection = network->active_connections.at(transfer))
    network->destroy_connection(*connection);
  else
    network->arrivals.erase(std::find(network->arrivals.begin(), network->arrivals.end(), transfer));
  network->active_connections.erase(transfer);
}

uint64_t ns3_get_received_bytes(const Ns3Network *network, uint64_t transfer) {
  const Connection *connection = network->active_connections.at(transfer);
  return connection ? connection->received_bytes : UINT64_MAX;
}

void ns3_advance_clock(Ns3Network *network, int64_t time_ns) {
  while (network->clock.get_time_ns() < time_ns) network->clock.run_until(time_ns);
}

Ns3Step ns3_run_step(Ns3Network *network, int64_t until_ns) {
  if (network->arrivals.empty() && until_ns > network->clock.get_time_ns()) network->clock.run_until(until_ns);
  Ns3Step step = {network->clock.get_time_ns(), 0};
  if (network->arrivals.empty()) {
    if (until_ns == INT64_MAX) network->report_error("a transfer has stalled: ns-3 has no pending events");
    return step;
  }
  step.arrived_transfer_id = network->arrivals.front();
  network->arrivals.pop_front();
  network->active_connections.erase(step.arrived_transfer_id);
  return step;
}

Ns3Counts ns3_get_counts(const Ns3Network *network, Ns3Hop hop) {
  return network->links.at(hop.link).get_counters(hop.direction);
}
