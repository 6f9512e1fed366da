#include "sim/store/usage_rows.h"

#include <math.h>

static const char *const incident_names[INCIDENT_KIND_COUNT] = {
    "node_down", "node_up", "battery_empty", "link_down", "link_up", "vertex_down", "vertex_up", "handover"};

typedef struct {
  Spool *spool;
  const Scenario *scenario;
  int64_t link_count;
} UsageWriter;

static void write_link(void *context, const LinkUsage *link) {
  static const RowShape shape = {
      "link_rows", "link, direction",
      "position, bits, utilization, energy_j, packets, drops, retransmissions, cost, carbon_g"};
  UsageWriter *writer = context;
  GraphName name = format_graph_link_name(&writer->scenario->graph, link->id);
  int64_t position = writer->link_count++;
  double packet_factor = writer->scenario->network == NETWORK_NS3 ? 1 : NAN;
  spool_add_row(writer->spool, &shape, STRINGS(name.text, link->direction == UP ? "up" : "down"),
                NUMBERS(position, link->bits, link->utilization, link->energy_j, packet_factor * link->packets.packets,
                        packet_factor * link->packets.drops, packet_factor * link->packets.retransmissions,
                        link->charges.cost, link->charges.carbon_g));
}

static void write_load(void *context, const LoadSample *sample) {
  static const RowShape shape = {"load", "node", "time_s, utilization, queue_length"};
  const UsageWriter *writer = context;
  Name name = format_node_name(writer->scenario, sample->node);
  spool_add_row(writer->spool, &shape, STRINGS(name.text),
                NUMBERS(sample->time_s, sample->utilization, sample->queue_length));
}

void usage_rows_write(Spool *spool, const Sim *sim, bool is_detailed) {
  static const RowShape shape = {"node_rows", "node, tier",
                                 "position, busy_s, utilization, energy_j, speed_hz, cost, carbon_g"};
  const Scenario *scenario = sim_get_scenario(sim);
  for (int32_t node = 0; node < (is_detailed ? scenario->node_count : scenario->server_count); node++) {
    NodeUsage usage = sim_get_node_usage(sim, node);
    Charges charges = sim_get_node_charges(sim, node);
    Name name = format_node_name(scenario, node);
    const char *tier = get_tier_name(get_node_tier(scenario, node));
    spool_add_row(spool, &shape, STRINGS(name.text, tier),
                  NUMBERS(node, usage.busy_s, usage.utilization, usage.energy_j,
                          get_node_group(scenario, node)->speed_hz, charges.cost, charges.carbon_g));
  }
  UsageWriter writer = {spool, scenario, 0};
  sim_visit_links(sim, write_link, &writer);
  if (is_detailed) sim_visit_load(sim, write_load, &writer);
}

static double cell_to_number(int32_t cell) {
  return cell == NO_CELL ? NAN : (double)cell;
}

void usage_rows_write_incident(Spool *spool, const Scenario *scenario, int64_t position, int32_t episode,
                               const Incident *incident) {
  static const RowShape handover_shape = {"incident_rows", "kind, node",
                                          "position, episode, time_s, from_cell, to_cell, x_m, y_m"};
  static const RowShape node_shape = {"incident_rows", "kind, node", "position, episode, time_s"};
  static const RowShape link_shape = {"incident_rows", "kind, link", "position, episode, time_s"};
  const char *kind = incident_names[incident->kind];
  if (incident->node < 0) {
    bool is_link = incident->kind == INCIDENT_LINK_DOWN || incident->kind == INCIDENT_LINK_UP;
    GraphName name = is_link ? format_graph_link_name(&scenario->graph, incident->link)
                             : format_vertex_name(&scenario->graph, incident->vertex);
    spool_add_row(spool, is_link ? &link_shape : &node_shape, STRINGS(kind, name.text),
                  NUMBERS(position, episode, incident->time_s));
    return;
  }
  Name name = format_node_name(scenario, incident->node);
  if (incident->kind == INCIDENT_HANDOVER)
    spool_add_row(spool, &handover_shape, STRINGS(kind, name.text),
                  NUMBERS(position, episode, incident->time_s, cell_to_number(incident->from_cell),
                          cell_to_number(incident->to_cell), incident->position.x_m, incident->position.y_m));
  else
    spool_add_row(spool, &node_shape, STRINGS(kind, name.text), NUMBERS(position, episode, incident->time_s));
}

void usage_rows_write_incident_counts(Spool *spool, const int64_t counts[INCIDENT_KIND_COUNT]) {
  static const RowShape shape = {"incident_counts", "kind", "incidents"};
  for (int kind = 0; kind < INCIDENT_KIND_COUNT; kind++)
    if (counts[kind]) spool_add_row(spool, &shape, STRINGS(incident_names[kind]), NUMBERS(counts[kind]));
}
