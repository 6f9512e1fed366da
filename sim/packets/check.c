// Rejects scenarios that ns-3 cannot express.
#include "sim/model/radio/radio_mode.h"
#include "sim/packets/locate.h"
#include "sim/packets/mirror.h"

#include <math.h>

constexpr double MIN_RATE_BPS = 1e4;
constexpr double MAX_RATE_BPS = 1e12;
constexpr double MODE_TOLERANCE = 0.1;
constexpr int MAX_WIRELESS_DEVICES = 128;

static const char *const RATE_KEYS[] = {[UP] = "rate", [DOWN] = "down_rate"};
static const char *const TECHNOLOGIES[] = {[TECHNOLOGY_WIFI] = "wifi", [TECHNOLOGY_LTE] = "lte"};

static void check_rate(const LinkSpec *link, Direction direction) {
  InputLocation location = link->rate_location[direction];
  const char *key = RATE_KEYS[direction];
  double rate_bps = link->rate_bps[direction];
  if (link->trace[direction].count)
    raise_input_error(location,
                      "ns-3 cannot follow a `trace` for `%s`; write a fixed rate, or run with `--network flow`", key);
  if (isinf(rate_bps))
    raise_input_error(
        location, "ns-3 cannot express `%s: unlimited`; write a rate such as `10 Gbps`, or run with `--network flow`",
        key);
  if (rate_bps < MIN_RATE_BPS || rate_bps > MAX_RATE_BPS)
    raise_input_error(location,
                      "on ns-3 `%s` must be from 10 kbps to 1000 Gbps; change it, or run with `--network flow`", key);
  if (link->technology == TECHNOLOGY_SHARED_LINK) return;
  double mode_bps = find_radio_mode(link->technology, rate_bps).rate_bps;
  if (fabs(mode_bps - rate_bps) > MODE_TOLERANCE * rate_bps)
    raise_input_error(location, "`technology: %s` has no mode within 10%% of this `%s`; the nearest is `%.4g Mbps`",
                      TECHNOLOGIES[link->technology], key, mode_bps / 1e6);
}

static void check_link(const LinkSpec *link) {
  if (!link) return;
  if (link->sharing != LINK_FAIR)
    raise_input_error(
        link->sharing_location,
        "ns-3 cannot express `sharing: %s` on a link; write `sharing: fair`, or run with `--network flow`",
        link->sharing == LINK_UNSHARED ? "none" : "per_device");
  if (link->channel.bandwidth_hz > 0)
    raise_input_error(link->location,
                      "ns-3 cannot give each device its own rate from `bandwidth`; write a `rate` in its place, or "
                      "run with `--network flow`");
  check_rate(link, UP);
  check_rate(link, DOWN);
  if (link->technology == TECHNOLOGY_WIFI && link->rate_bps[DOWN] != link->rate_bps[UP])
    raise_input_error(link->rate_location[DOWN],
                      "`technology: wifi` has one rate for both directions; remove `down_rate`");
}

// The stacks are built with the devices of each cell, which must therefore stay in it.
static void check_wireless_cells(const Scenario *scenario) {
  const LinkSpec *wireless_radio = nullptr;
  for (int32_t cell = 0; cell < scenario->cell_count && !wireless_radio; cell++)
    if (get_wireless_radio(scenario, cell)) wireless_radio = scenario->cells[cell].radio;
  if (!wireless_radio) return;
  for (int32_t device = scenario->server_count, count = 0; device < scenario->node_count; device++) {
    int32_t cell = scenario->nodes[device].cell;
    if (cell == NO_CELL)
      raise_input_error(wireless_radio->location,
                        "`technology: %s` cannot serve devices that have `positions` or `movement`; remove "
                        "`technology`, or run with `--network flow`",
                        TECHNOLOGIES[wireless_radio->technology]);
    count = device > scenario->server_count && scenario->nodes[device - 1].cell == cell ? count + 1 : 1;
    const LinkSpec *radio = get_wireless_radio(scenario, cell);
    if (radio && count > MAX_WIRELESS_DEVICES)
      raise_input_error(radio->location,
                        "`technology: %s` serves at most %d devices in a cell; use more cells, or remove `technology`",
                        TECHNOLOGIES[radio->technology], MAX_WIRELESS_DEVICES);
  }
}

static void check_bandwidth_shares(const Workload *workload) {
  for (const Graph *graph = workload->graphs; graph < workload->graphs + workload->graph_count; graph++)
    for (const TaskSpec *task = graph->tasks; task < graph->tasks + graph->task_count; task++)
      if (task->allocation.bandwidth_share > 0)
        raise_input_error(
            (InputLocation){graph->file, task->line},
            "ns-3 cannot reserve a `bandwidth_share` for a transfer; remove it, or run with `--network flow`");
}

void packets_check(const Scenario *scenario) {
  const NetworkGraph *graph = &scenario->graph;
  for (int32_t cell = 0; cell < scenario->cell_count; cell++) check_link(scenario->cells[cell].radio);
  for (int32_t link = 0; link < graph->link_count; link++) check_link(graph->links[link].spec);
  for (int32_t mesh = 0; mesh < graph->mesh_count; mesh++) check_link(graph->meshes[mesh].spec);
  for (int32_t i = 0; i < scenario->workload_count; i++) check_bandwidth_shares(&scenario->workloads[i]);
  check_wireless_cells(scenario);
  locate_worker();
}
