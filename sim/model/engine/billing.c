#include "sim/model/engine/billing.h"

#include "sim/model/engine/parts.h"

#include <math.h>

typedef struct {
  Charges rates;              // for each joule, since the last reading
  double uptime_s, dynamic_j; // at the last reading
  Charges idle, dynamic;      // of this episode, until the last reading
  Charges idle_at_end;        // until `clock.end_s`, if that is before the last reading; see TimeIntegral
  Charges total;              // of finished windows and episodes
} Account;

struct Billing {
  Timer timer;
  double start_s, read_s;
  Account *accounts; // by server
  LIST(int32_t) servers;
};

static const Tariff *find_traced_tariff(const NodeGroup *group) {
  return group->tariff && tariff_has_trace(group->tariff) ? group->tariff : nullptr;
}

// Includes what running executions have used, which the meter gets only when they stop.
static double read_dynamic_energy_j(const Sim *sim, const Node *node) {
  if (!sim->energy.has_dynamic_energy) return 0;
  double energy_j = sim->energy.by_node[node->id].episode_j;
  for (int32_t i = 0; i < node->running_count; i++) {
    Execution *execution = node_get_running(node, i);
    energy_j += (execution->run_s - compute_get_remaining_s(&sim->compute, node, execution)) *
                part_get_power_w(sim, get_execution_part(execution));
  }
  return energy_j;
}

static void charge_dynamic_energy(const Sim *sim, const Node *node, Account *account) {
  double energy_j = read_dynamic_energy_j(sim, node);
  account->dynamic = add_charges(account->dynamic, energy_j - account->dynamic_j, account->rates);
  account->dynamic_j = energy_j;
}

static Charges get_idle_charges(const Node *node, const Account *account, double uptime_s) {
  return add_charges(account->idle, (uptime_s - account->uptime_s) * node->group->idle_power_w, account->rates);
}

static Charges get_idle_charges_at_end(const Sim *sim, const Node *node, double end_s) {
  const Billing *billing = sim->billing;
  const Account *account = &billing->accounts[node->id];
  if (billing->read_s > get_instant_end_s(end_s)) return account->idle_at_end;
  return get_idle_charges(node, account,
                          end_s - billing->start_s - time_integral_get_at_end(&node->downtime, &sim->clock));
}

// Sets the rates that hold from now, and the timer for their next change.
static void update_rates(Sim *sim) {
  Billing *billing = sim->billing;
  double now_s = billing->read_s = sim->clock.now_s, after_s = get_instant_end_s(now_s), next_s = INFINITY;
  const Tariff *previous = nullptr;
  Charges rates = {};
  for (int32_t i = 0; i < billing->servers.count; i++) {
    const Tariff *tariff = get_node_group(sim->scenario, billing->servers.items[i])->tariff;
    if (tariff != previous) {
      double change_s = fmin(series_get_next_time_s(&tariff->electricity_price.trace, after_s),
                             series_get_next_time_s(&tariff->carbon_intensity.trace, after_s));
      // The middle of the interval is safe from the rounding of its ends.
      rates = tariff_get_charges_per_joule(tariff, (now_s + fmin(change_s, 2 * now_s + 1)) / 2);
      next_s = fmin(next_s, change_s);
      previous = tariff;
    }
    billing->accounts[billing->servers.items[i]].rates = rates;
  }
  timer_set(&sim->clock, &billing->timer, TIMER_BACKGROUND, next_s);
}

static void read_meters(Clock *clock, Timer *) {
  Sim *sim = get_clock_sim(clock);
  Billing *billing = sim->billing;
  for (int32_t i = 0; i < billing->servers.count; i++) {
    const Node *node = compute_find_node(&sim->compute, billing->servers.items[i]);
    Account *account = &billing->accounts[node->id];
    const TimeIntegral *downtime = &node->downtime;
    double uptime_s =
        clock->now_s - billing->start_s - downtime->total - downtime->value * (clock->now_s - downtime->since_s);
    account->idle_at_end = get_idle_charges_at_end(sim, node, clock->end_s);
    account->idle = get_idle_charges(node, account, uptime_s);
    account->uptime_s = uptime_s;
    charge_dynamic_energy(sim, node, account);
  }
  update_rates(sim);
}

static void create_billing(Sim *sim) {
  const Scenario *scenario = sim->scenario;
  for (int32_t node = 0; node < scenario->server_count; node++) {
    if (!find_traced_tariff(get_node_group(scenario, node))) continue;
    if (!sim->billing) {
      sim->billing = NEW(sim->arena, Billing, 1);
      sim->billing->accounts = NEW(sim->arena, Account, scenario->server_count);
    }
    LIST_PUSH(sim->arena, sim->billing->servers, node);
  }
}

void billing_begin_episode(Sim *sim) {
  static const TimerType READING_TIMER = {.fire = read_meters};
  if (!sim->billing && (sim->scenario->has_prices || sim->scenario->has_carbon_intensities)) create_billing(sim);
  if (!sim->billing) return;
  sim->billing->timer = (Timer){.type = &READING_TIMER};
  billing_reset(sim);
}

void billing_reset(Sim *sim) {
  Billing *billing = sim->billing;
  billing->start_s = sim->clock.now_s;
  for (int32_t i = 0; i < billing->servers.count; i++) {
    Account *account = &billing->accounts[billing->servers.items[i]];
    *account = (Account){.total = account->total};
  }
  update_rates(sim);
}

void billing_end_window(Sim *sim, double end_s) {
  for (int32_t i = 0; i < sim->billing->servers.count; i++) {
    const Node *node = compute_find_node(&sim->compute, sim->billing->servers.items[i]);
    Account *account = &sim->billing->accounts[node->id];
    account->total = add_charges(account->total, 1, get_idle_charges_at_end(sim, node, end_s));
  }
}

void billing_end_episode(Sim *sim) {
  for (int32_t i = 0; i < sim->billing->servers.count; i++) {
    const Node *node = compute_find_node(&sim->compute, sim->billing->servers.items[i]);
    Account *account = &sim->billing->accounts[node->id];
    charge_dynamic_energy(sim, node, account);
    account->total = add_charges(account->total, 1, account->dynamic);
  }
}

Charges billing_get_charges(const Billing *billing, int32_t server) {
  return billing->accounts[server].total;
}
