#include "sim/scenario/planning.h"

#include "sim/scenario/scenario.h"

static double get_energy_rate(const EnergyRate *rate, double time_s) {
  return rate->trace.count ? series_get_value(&rate->trace, time_s) : rate->constant;
}

Charges tariff_get_charges_per_joule(const Tariff *tariff, double time_s) {
  return add_charges((Charges){}, tariff->pue / JOULES_PER_KWH,
                     (Charges){get_energy_rate(&tariff->electricity_price, time_s),
                               get_energy_rate(&tariff->carbon_intensity, time_s)});
}

Charges tariff_charge_computation(const Tariff *tariff, double time_s, double busy_s, double energy_j) {
  return add_charges((Charges){.cost = tariff->price_per_busy_core_hour * busy_s / SECONDS_PER_HOUR}, energy_j,
                     tariff_get_charges_per_joule(tariff, time_s));
}

int32_t count_slos(const Scenario *scenario) {
  int32_t count = 0;
  for (int32_t i = 0; i < scenario->workload_count; i++) count += scenario->workloads[i].slo_count;
  return count;
}
