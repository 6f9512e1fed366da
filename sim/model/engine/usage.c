#include "sim/model/engine/usage.h"

#include "sim/model/engine/billing.h"
#include "sim/model/network/links.h"

NodeUsage sim_get_node_usage(const Sim *sim, int32_t node) {
  const Node *state = compute_find_node(&sim->compute, node);
  double busy_s = state ? state->total_busy_s : 0, down_s = state ? state->total_down_s : 0;
  double capacity_s = get_node_group(sim->scenario, node)->cores * sim->measured_s;
  return (NodeUsage){.busy_s = busy_s,
                     .utilization = capacity_s > 0 ? busy_s / capacity_s : 0,
                     .energy_j = energy_meters_get_total_j(&sim->energy, node, sim->measured_s - down_s),
                     .on_s = sim->measured_s - down_s};
}

double sim_get_measured_s(const Sim *sim) {
  return sim->measured_s;
}

Charges sim_get_node_charges(const Sim *sim, int32_t node) {
  const Tariff *tariff = get_node_group(sim->scenario, node)->tariff;
  if (!tariff) return (Charges){};
  NodeUsage usage = sim_get_node_usage(sim, node);
  bool has_trace = tariff_has_trace(tariff);
  Charges charges = tariff_charge_computation(tariff, 0, usage.busy_s, has_trace ? 0 : usage.energy_j);
  charges.cost += tariff->price_per_hour * usage.on_s / SECONDS_PER_HOUR;
  return has_trace && sim->billing ? add_charges(charges, 1, billing_get_charges(sim->billing, node)) : charges;
}

void sim_visit_links(const Sim *sim, void (*visit)(void *context, const LinkUsage *link), void *context) {
  links_visit_usage(&sim->network, sim->measured_s, visit, context);
}

void sim_visit_load(const Sim *sim, void (*visit)(void *context, const LoadSample *sample), void *context) {
  assert(sim->options.samples_load);
  load_log_visit(sim->compute.load_log, visit, context);
}

static void add_link_energy(void *context, const LinkUsage *link) {
  Usage *usage = context;
  usage->link_energy_j += link->energy_j;
  usage->charges = add_charges(usage->charges, 1, link->charges);
  usage->device_energy_j += link->device_energy_j;
}

Usage sim_get_usage(const Sim *sim) {
  Usage usage = {.measured_s = sim->measured_s, .load_std_s = sim->load_std_sum_s / (double)sim->episode_count};
  for (int32_t node = 0; node < sim->scenario->node_count; node++) {
    double energy_j = sim_get_node_usage(sim, node).energy_j;
    usage.node_energy_j += energy_j;
    if (get_node_tier(sim->scenario, node) == TIER_LOCAL) usage.device_energy_j += energy_j;
  }
  for (int32_t node = 0; node < sim->scenario->server_count; node++)
    usage.charges = add_charges(usage.charges, 1, sim_get_node_charges(sim, node));
  sim_visit_links(sim, add_link_energy, &usage);
  return usage;
}
