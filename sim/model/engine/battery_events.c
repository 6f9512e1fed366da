#include "sim/model/engine/battery_events.h"

#include "sim/model/engine/decisions.h"
#include "sim/model/engine/faults.h"
#include "sim/model/engine/job_transfers.h"
#include "sim/model/engine/parts.h"
#include "sim/model/network/transfers.h"

// What the running parts and sending transfers of the battery's device have used so far.
static double sum_load_energy_j(const Sim *sim, const Battery *battery) {
  if (!battery->load_count || battery->is_empty) return 0;
  int32_t device = battery->node;
  const Node *node = compute_find_node(&sim->compute, device);
  double energy_j = 0;
  for (int32_t i = 0; node && i < node->running_count; i++) {
    const Part *part = get_execution_part(node_get_running(node, i));
    energy_j += (part->execution.run_s - sim_get_remaining_s(sim, part)) * part_get_power_w(sim, part);
  }
  const DeviceRecord *device_record = &sim->devices[device - sim->scenario->server_count];
  for (const Job *job = device_record->newest_job; job; job = job->older_of_device)
    for (const JobTransfer *record = job->transfers; record; record = record->next) {
      const Transfer *transfer = &record->transfer;
      if (!transfer->route || !transfer_involves_node(transfer, device)) continue;
      Transmission so_far = {transfer->route, transfer_get_sent_bits(&sim->network, transfer)};
      energy_j += transfer_get_device_cost(&sim->network, transfer, so_far).energy_j;
    }
  return energy_j;
}

double sim_get_battery_fraction(const Sim *sim, int32_t device) {
  const Battery *battery = batteries_find(&sim->batteries, device);
  if (!battery) return 1;
  return battery_get_charge_j(battery, &sim->clock, sum_load_energy_j(sim, battery)) / battery->group->battery_j;
}

double sim_get_harvest_power_w(const Sim *sim, int32_t device) {
  const Battery *battery = batteries_find(&sim->batteries, device);
  return battery ? battery_get_harvest_w(battery) : 0;
}

static void check_battery(Clock *clock, Timer *timer) {
  Sim *sim = get_clock_sim(clock);
  Battery *battery = CONTAINER_OF(timer, Battery, timer);
  BatteryChange change = battery_check(battery, clock, sum_load_energy_j(sim, battery));
  if (change == BATTERY_DEPLETED) fail_node(sim, battery->node, INCIDENT_BATTERY_EMPTY);
  if (change != BATTERY_RECHARGED) return;
  repair_node(sim, battery->node);
  request_dispatch(sim);
}

const TimerType BATTERY_CHECK_TIMER = {.fire = check_battery};

void restart_batteries(Sim *sim) {
  if (!sim->batteries.by_device) return;
  for (int32_t node = sim->scenario->server_count; node < sim->scenario->node_count; node++) {
    Battery *battery = batteries_find(&sim->batteries, node);
    if (!battery) continue;
    battery_reset(&sim->batteries, battery, sim->episode_seed);
    check_battery(&sim->clock, &battery->timer);
  }
}
