#include "sim/store/point_rows.h"

#include "sim/scenario/formats/arrival_trace.h"
#include "sim/scenario/radio_channels.h"
#include "sim/store/graph_rows.h"
#include "sim/store/slo_verdicts.h"

#include <math.h>

constexpr int MAX_SAMPLED_DEVICES = 2000;

static void write_settings(Spool *spool, int32_t index, const SweepPoint *point, int32_t first, int32_t end) {
  static const RowShape shape = {"settings", "path, value", "point, position, number, swept"};
  for (int32_t i = first; i < end; i++) {
    const Setting *setting = &point->settings[i];
    spool_add_row(spool, &shape, STRINGS(setting->path, setting->value),
                  NUMBERS(index, i, parse_setting_number(setting->value), i >= point->override_count));
  }
}

static void write_cells(Arena *arena, Spool *spool, int32_t index, const Scenario *scenario) {
  static const RowShape shape = {"cells", "name",
                                 "point, cell, x_m, y_m, devices, servers, radio_bps, radio_latency_s, range_m,"
                                 " uplink_bps, uplink_latency_s, vertex, channel"};
  static const LinkSpec absent = {.rate_bps = {NAN, NAN}, .latency_s = NAN, .channel.range_m = NAN};
  int32_t *device_counts = NEW(arena, int32_t, scenario->cell_count);
  const int32_t *channels = assign_radio_channels(arena, scenario);
  for (int32_t node = scenario->server_count; node < scenario->node_count; node++)
    if (scenario->nodes[node].cell != NO_CELL) device_counts[scenario->nodes[node].cell]++;
  for (int32_t i = 0; i < scenario->cell_count; i++) {
    const CellSpec *cell = &scenario->cells[i];
    const LinkSpec *radio = cell->radio ? cell->radio : &absent, *uplink = cell->uplink ? cell->uplink : &absent;
    Point position = scenario->has_positions ? cell->position : (Point){NAN, NAN};
    GraphName name = format_vertex_name(&scenario->graph, i);
    spool_add_row(spool, &shape, STRINGS(name.text),
                  NUMBERS(index, i, position.x_m, position.y_m, device_counts[i], cell->server_count,
                          get_fixed_rate_bps(radio, UP), radio->latency_s,
                          scenario->has_positions ? radio->channel.range_m : NAN, get_fixed_rate_bps(uplink, UP),
                          uplink->latency_s, cell->vertex,
                          channels && channels[i] != NO_CHANNEL ? channels[i] : (double)NAN));
  }
}

static void write_servers(Spool *spool, int32_t index, const Scenario *scenario) {
  static const RowShape shape = {"servers", "node, tier, group_name", "point, position, cell, cores, speed_hz, vertex"};
  for (int32_t node = 0; node < scenario->server_count; node++) {
    const NodeGroup *group = get_node_group(scenario, node);
    Name name = format_node_name(scenario, node);
    int32_t cell = scenario->nodes[node].cell;
    spool_add_row(spool, &shape, STRINGS(name.text, get_tier_name(group->tier), group->name),
                  NUMBERS(index, node, cell == NO_CELL ? NAN : (double)cell, group->cores, group->speed_hz,
                          get_node_vertex(scenario, node)));
  }
}

static void write_devices(Spool *spool, int32_t index, const Scenario *scenario) {
  static const RowShape shape = {"device_positions", nullptr, "point, device, x_m, y_m, moves"};
  int32_t count = scenario->device_positions ? scenario->node_count - scenario->server_count : 0;
  for (int32_t device = 0; device < count; device += (count + MAX_SAMPLED_DEVICES - 1) / MAX_SAMPLED_DEVICES) {
    int32_t node = scenario->server_count + device;
    if (scenario->nodes[node].cell != NO_CELL) continue;
    Point position = scenario->device_positions[device];
    spool_add_row(spool, &shape, NO_STRINGS,
                  NUMBERS(index, device, position.x_m, position.y_m,
                          get_node_group(scenario, node)->movement.kind != MOVEMENT_NONE));
  }
}

static void write_deadlines(Spool *spool, int32_t index, const Scenario *scenario) {
  static const RowShape shape = {"workload_deadlines", "workload", "point, position, deadline_s"};
  for (int32_t i = 0; i < scenario->workload_count; i++) {
    const Workload *workload = &scenario->workloads[i];
    const Arrivals *arrivals = &workload->arrivals;
    if (workload->deadline_s.kind != DISTRIBUTION_CONSTANT || workload->deadline_s.a == INFINITY ||
        (arrivals->kind == ARRIVALS_TRACE && arrivals->trace.file->has_deadline))
      continue;
    spool_add_row(spool, &shape, STRINGS(workload->name), NUMBERS(index, i, workload->deadline_s.a));
  }
}

void point_rows_write_overrides(Spool *spool, const SweepPoint *point) {
  write_settings(spool, -1, point, 0, point->override_count);
}

void point_rows_write(Arena *arena, Spool *spool, int32_t index, const SweepPoint *point) {
  write_settings(spool, index, point, point->override_count, point->setting_count);
  static const RowShape trace_split = {"trace_splits", nullptr, "point, split_s"};
  if (point->scenario.trace_split_s)
    spool_add_row(spool, &trace_split, NO_STRINGS, NUMBERS(index, point->scenario.trace_split_s));
  write_cells(arena, spool, index, &point->scenario);
  write_servers(spool, index, &point->scenario);
  graph_rows_write(spool, index, &point->scenario);
  write_devices(spool, index, &point->scenario);
  slo_limits_write(spool, index, &point->scenario);
  write_deadlines(spool, index, &point->scenario);
}
