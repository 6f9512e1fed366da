// Batteries of devices. A battery's drain depends on rates that other work changes, so it is checked at the earliest
// time at which it could be empty, and again until it is. A "load" is a running execution or a sending transfer.
#pragma once

#include "sim/core/time_integral.h"
#include "sim/model/energy/harvester.h"

// Read-only outside this module.
typedef struct {
  Timer timer;
  const NodeGroup *group;
  int32_t node;
  int32_t load_count;
  bool is_empty;
  Harvester *harvester; // NULL without `harvest_power`
  double gained_j;      // the initial charge, and the harvest until `checked_s` that fitted
  double spent_j;       // by loads that have stopped
  double peak_w;        // the maximum that the current loads can draw
  double assumed_w;     // the value of `peak_w` when the timer was set
  double checked_j, checked_s;
  TimeIntegral downtime;
} Battery;

typedef struct {
  Battery **by_device; // by node - server_count; NULL if no device has a battery
  const Scenario *scenario;
  const TimerType *check_timer_type;
} Batteries;

// When a timer of `check_timer_type` fires, call battery_check on the battery that contains it.
void batteries_create(Batteries *batteries, Arena *arena, const Scenario *scenario, const TimerType *check_timer_type);
// Sets the initial charge and removes the loads. Call battery_check next.
void battery_reset(const Batteries *batteries, Battery *battery, EpisodeSeed episode_seed);

// NULL if `node` has none.
static inline Battery *batteries_find(const Batteries *batteries, int32_t node) {
  if (!batteries->by_device || node < batteries->scenario->server_count) return nullptr;
  return batteries->by_device[node - batteries->scenario->server_count];
}

// A load draws at most `peak_w`, which is the same in both calls. `energy_j` is all that it has used.
void battery_add_load(Battery *battery, Clock *clock, double peak_w);
void battery_remove_load(Battery *battery, Clock *clock, double peak_w, double energy_j);
// A device draws idle power only while it is up.
void battery_set_device_up(Battery *battery, Clock *clock, bool is_up);

static inline double battery_get_harvest_w(const Battery *battery) {
  return battery->harvester ? battery->harvester->power_w : 0;
}

typedef enum { BATTERY_UNCHANGED, BATTERY_DEPLETED, BATTERY_RECHARGED } BatteryChange;

// In both, `load_energy_j` is what the current loads have used so far.
double battery_get_charge_j(const Battery *battery, const Clock *clock, double load_energy_j);
// Sets the timer of the next check. An empty battery is recharged when its harvest reaches `restart_level`.
[[nodiscard]] BatteryChange battery_check(Battery *battery, Clock *clock, double load_energy_j);
