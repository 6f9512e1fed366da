#include "sim/model/energy/battery.h"

#include "sim/core/min_max.h"

#include <math.h>

// Keeps a nearly empty battery whose transfer has stalled from being checked without end.
constexpr double STALLED_CHECK_INTERVAL_S = 1e-3;

void batteries_create(Batteries *batteries, Arena *arena, const Scenario *scenario, const TimerType *check_timer_type) {
  *batteries = (Batteries){.scenario = scenario, .check_timer_type = check_timer_type};
  bool has_batteries = false;
  for (int32_t i = 0; i < scenario->group_count; i++) has_batteries |= scenario->groups[i].battery_j > 0;
  if (!has_batteries) return;
  batteries->by_device = NEW(arena, Battery *, scenario->node_count - scenario->server_count);
  for (int32_t node = scenario->server_count; node < scenario->node_count; node++) {
    const NodeGroup *group = get_node_group(scenario, node);
    if (group->battery_j == 0) continue;
    Battery *battery = batteries->by_device[node - scenario->server_count] = NEW(arena, Battery, 1);
    *battery = (Battery){
        .group = group, .node = node, .harvester = group->harvest.is_given ? NEW(arena, Harvester, 1) : nullptr};
  }
}

void battery_reset(const Batteries *batteries, Battery *battery, EpisodeSeed episode_seed) {
  assert(battery->timer.location == TIMER_UNSET);
  *battery = (Battery){.timer.type = batteries->check_timer_type,
                       .group = battery->group,
                       .node = battery->node,
                       .harvester = battery->harvester,
                       .gained_j = battery->group->battery_initial * battery->group->battery_j};
  if (battery->harvester) harvester_begin_episode(battery->harvester, batteries->scenario, battery->node, episode_seed);
}

static double get_unchecked_harvest_j(const Battery *battery, const Clock *clock) {
  return battery_get_harvest_w(battery) * (clock->now_s - battery->checked_s);
}

// The charge if it could leave the range from 0 to the capacity since the last check.
static double get_unclamped_charge_j(const Battery *battery, const Clock *clock, double load_energy_j) {
  const TimeIntegral *downtime = &battery->downtime;
  double uptime_s = clock->now_s - downtime->total - downtime->value * (clock->now_s - downtime->since_s);
  return battery->gained_j + get_unchecked_harvest_j(battery, clock) - battery->group->idle_power_w * uptime_s -
         battery->spent_j - load_energy_j;
}

double battery_get_charge_j(const Battery *battery, const Clock *clock, double load_energy_j) {
  if (battery->is_empty && !battery->harvester) return 0;
  return min_double(battery->group->battery_j, max_double(0, get_unclamped_charge_j(battery, clock, load_energy_j)));
}

// Both return the earliest time at which the state could change, which is now if it has.

static double predict_recharge_s(const Battery *battery, const Clock *clock, double charge_j) {
  double missing_j = battery->group->restart_level * battery->group->battery_j - charge_j;
  return missing_j > 1e-12 * battery->group->battery_j ? clock->now_s + missing_j / battery_get_harvest_w(battery)
                                                       : clock->now_s;
}

static double predict_depletion_s(const Battery *battery, const Clock *clock, double charge_j) {
  double idle_w = battery->downtime.value == 0 ? battery->group->idle_power_w : 0;
  double power_w = battery->peak_w + idle_w - battery_get_harvest_w(battery);
  double min_charge_j = 1e-12 * battery->group->battery_j;
  // The harvest sustains the device even without a charge, unless a load of zero duration has overdrawn it.
  if (battery->harvester && power_w <= 0 && charge_j > -1e3 * min_charge_j) return INFINITY;
  if (charge_j <= min_charge_j) return clock->now_s;
  bool is_stalled = charge_j == battery->checked_j && clock->now_s > battery->checked_s;
  return clock->now_s + max_double(charge_j / power_w, is_stalled ? STALLED_CHECK_INTERVAL_S : 0);
}

BatteryChange battery_check(Battery *battery, Clock *clock, double load_energy_j) {
  Harvester *harvester = battery->harvester;
  double unclamped_j = get_unclamped_charge_j(battery, clock, load_energy_j);
  double charge_j = battery_get_charge_j(battery, clock, load_energy_j);
  battery->gained_j += get_unchecked_harvest_j(battery, clock) + (charge_j - unclamped_j);
  while (harvester && clock_is_due(clock, harvester->next_change_s)) harvester_advance(harvester);
  double next_s = battery->is_empty ? predict_recharge_s(battery, clock, charge_j)
                                    : predict_depletion_s(battery, clock, min_double(charge_j, unclamped_j));
  battery->assumed_w = battery->peak_w;
  battery->checked_j = charge_j;
  battery->checked_s = clock->now_s;
  if (next_s > clock->now_s) {
    timer_set(clock, &battery->timer, TIMER_BACKGROUND,
              harvester ? min_double(next_s, harvester->next_change_s) : next_s);
    return BATTERY_UNCHANGED;
  }
  battery->is_empty = !battery->is_empty;
  if (harvester) timer_set(clock, &battery->timer, TIMER_BACKGROUND, clock->now_s);
  return battery->is_empty ? BATTERY_DEPLETED : BATTERY_RECHARGED;
}

static void schedule_immediate_check(Battery *battery, Clock *clock) {
  if (!battery->is_empty) timer_set(clock, &battery->timer, TIMER_BACKGROUND, clock->now_s);
}

// A load of zero duration has no finite power, so the battery is checked when it stops. `change` is 1 or -1.
static void update_loads(Battery *battery, Clock *clock, int change, double peak_w, double energy_j) {
  if (!isfinite(peak_w)) peak_w = 0;
  battery->load_count += change;
  assert(battery->load_count >= 0);
  battery->peak_w = battery->load_count ? battery->peak_w + change * peak_w : 0;
  battery->spent_j += energy_j;
  // A full battery discards its harvest, so that is settled whenever the drain changes.
  if (battery->harvester || battery->peak_w > battery->assumed_w || (peak_w == 0 && energy_j > 0))
    schedule_immediate_check(battery, clock);
}

void battery_add_load(Battery *battery, Clock *clock, double peak_w) {
  update_loads(battery, clock, 1, peak_w, 0);
}

void battery_remove_load(Battery *battery, Clock *clock, double peak_w, double energy_j) {
  update_loads(battery, clock, -1, peak_w, energy_j);
}

void battery_set_device_up(Battery *battery, Clock *clock, bool is_up) {
  time_integral_set_value(&battery->downtime, clock, !is_up);
  schedule_immediate_check(battery, clock);
}
