#include "sim/study/value_bound.h"

#include "sim/scenario/arrival_span.h"

#include <math.h>

static double integrate_rate(const EnergyRate *rate, double start_s, double end_s) {
  if (!rate->trace.count) return rate->constant * (end_s - start_s);
  return series_integrate(&rate->trace, end_s) - series_integrate(&rate->trace, start_s);
}

static double compute_node_bound(const NodeGroup *group, mecsim_minimize quantity, double start_s, double end_s) {
  if (quantity == MECSIM_MINIMIZE_ENERGY) return group->idle_power_w * (end_s - start_s);
  const Tariff *tariff = group->tariff;
  if (!tariff) return 0;
  double kwh_per_s = group->idle_power_w * tariff->pue / JOULES_PER_KWH;
  if (quantity == MECSIM_MINIMIZE_CARBON) return kwh_per_s * integrate_rate(&tariff->carbon_intensity, start_s, end_s);
  return kwh_per_s * integrate_rate(&tariff->electricity_price, start_s, end_s) +
         tariff->price_per_hour * (end_s - start_s) / SECONDS_PER_HOUR;
}

double compute_value_bound(const Scenario *scenario, mecsim_minimize quantity) {
  double end_s = scenario->duration_s > 0 ? get_arrivals_end_s(scenario) : get_arrival_span_s(scenario);
  double sum = 0, node_bound = 0;
  for (int32_t node = 0, pool_index = 0; node < scenario->node_count; node++, pool_index++) {
    const NodeSpec *spec = &scenario->nodes[node];
    const NodeGroup *group = get_node_group(scenario, node);
    if (!node || spec->group != spec[-1].group || spec->cell != spec[-1].cell) {
      pool_index = 0;
      node_bound = compute_node_bound(group, quantity, scenario->warmup_s, fmax(end_s, scenario->warmup_s));
    }
    if (!group->autoscaling || pool_index < group->autoscaling->min_count) sum += node_bound;
  }
  return sum * scenario->episodes;
}
