// Prices, carbon intensities and service level objectives.
#pragma once

#include "sim/scenario/series.h"

// Money, in the scenario's currency, and emissions.
typedef struct {
  double cost, carbon_g;
} Charges;

// Returns `sum` + `quantity` * `rates`.
static inline Charges add_charges(Charges sum, double quantity, Charges rates) {
  return (Charges){sum.cost + quantity * rates.cost, sum.carbon_g + quantity * rates.carbon_g};
}

static inline Charges get_max_charges(Charges one, Charges other) {
  return (Charges){__builtin_fmax(one.cost, other.cost), __builtin_fmax(one.carbon_g, other.carbon_g)};
}

// A rate for each kWh.
typedef struct {
  double constant;
  TimeSeries trace; // in place of `constant`, if it has points
} EnergyRate;

// The prices of one server.
typedef struct {
  double price_per_hour; // while it is on; includes `price_per_core_hour` for all its cores
  double price_per_busy_core_hour;
  EnergyRate electricity_price, carbon_intensity;
  double pue;
} Tariff;

constexpr double SECONDS_PER_HOUR = 3600;
constexpr double JOULES_PER_KWH = 3.6e6;

static inline bool tariff_has_trace(const Tariff *tariff) {
  return tariff->electricity_price.trace.count || tariff->carbon_intensity.trace.count;
}

// The rates at `time_s`, for a joule that the server uses. They include `pue`.
Charges tariff_get_charges_per_joule(const Tariff *tariff, double time_s);
// The charges for `busy_s` core-seconds and `energy_j`, at the rates of `time_s`.
Charges tariff_charge_computation(const Tariff *tariff, double time_s, double busy_s, double energy_j);

// The values are stored in `slo_limits`.
typedef enum { SLO_PERCENTILE, SLO_MEAN, SLO_MET_FRACTION, SLO_LOST_FRACTION } SloStatistic;
typedef enum { SLO_DELAY, SLO_TIME_TO_FIRST_TOKEN, SLO_TIME_PER_OUTPUT_TOKEN } SloQuantity;

// One limit of a workload's `slo`.
typedef struct {
  const char *metric; // its key
  SloStatistic statistic;
  SloQuantity quantity; // of a percentile or a mean
  double tail_fraction; // the fraction of the jobs that may violate it; unused for a mean
  double threshold;     // seconds or a fraction; a minimum for SLO_MET_FRACTION, and otherwise a maximum
  bool omits_lost_jobs; // of a mean, if another limit of its workload bounds them
} Slo;

struct Scenario;

// The number of limits of all workloads.
int32_t count_slos(const struct Scenario *scenario);
