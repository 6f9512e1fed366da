#include "sim/model/engine/job_transfers.h"

#include "sim/model/engine/decisions.h"
#include "sim/model/engine/history.h"
#include "sim/model/engine/radio_allocation.h"
#include "sim/model/engine/radio_ticks.h"
#include "sim/model/engine/transfer_plan.h"
#include "sim/model/engine/transmit_queue.h"
#include "sim/model/network/transfers.h"

// The battery that the transfer drains, or NULL.
static Battery *find_battery(const Sim *sim, const JobTransfer *record) {
  return batteries_find(&sim->batteries, select_device_end(record->transfer.from, record->transfer.to));
}

static void add_sinr(Part *part, double integral_s, double duration_s) {
  part->sinr_integral_s += (float)integral_s;
  part->sinr_duration_s += (float)duration_s;
}

// Call when the transfer has entered or left a route, and at each tick.
static void record_snr(Sim *sim, JobTransfer *record) {
  double elapsed_s = sim->clock.now_s - record->snr_since_s;
  if (record->snr > 0) add_sinr(record->part, record->snr * elapsed_s, elapsed_s);
  const Route *route = record->transfer.route;
  const Link *link = route && !route->radio_flow ? route->hops[0].link : nullptr;
  Device *device = link && link->uses_airtime ? radio_get_device(&sim->radio, record->transfer.from) : nullptr;
  const Channel *channel = device ? &link->spec->channel : nullptr;
  record->snr = device ? channel->transmit_power_w * radio_get_gain(&sim->radio, device) / channel->noise_w : 0;
  record->snr_since_s = sim->clock.now_s;
}

[[gnu::noinline]] static void record_device_start(Sim *sim, JobTransfer *record) {
  const Transfer *transfer = &record->transfer;
  record_snr(sim, record);
  Battery *battery = find_battery(sim, record);
  if (battery)
    battery_add_load(
        battery, &sim->clock,
        transfer_get_device_cost(&sim->network, transfer, (Transmission){transfer->route, 0}).peak_power_w);
}

static TransferState start_transfer(Sim *sim, JobTransfer *record) {
  Transfer *transfer = &record->transfer;
  if (UNLIKELY(record->ahead) && transmit_queue_get_blocker(sim, transfer->from)) {
    if (UNLIKELY(sim->options.records_history)) history_record_start(sim, record, true);
    return TRANSFER_WAITING;
  }
  const Allocation *allocation =
      is_device(sim, transfer->from) ? select_radio_allocation(&record->part->allocation) : nullptr;
  TransferState state = transfer_start(&sim->network, transfer, allocation);
  if (UNLIKELY(sim->options.records_history)) history_record_start(sim, record, false);
  if (state == TRANSFER_SENDING && sim->devices) record_device_start(sim, record);
  return state;
}

// Takes an upload that has nothing left to send out of its transmit queue, and starts the next.
static void leave_transmit_queue(Sim *sim, JobTransfer *record) {
  if (LIKELY(!(record->queued_bits > 0))) return;
  TransmitQueue *queue = find_transmit_queue(sim, record->transfer.from);
  do record = transmit_queue_remove(queue, record);
  while (record && record->transfer.state == TRANSFER_WAITING && start_transfer(sim, record) == TRANSFER_PROPAGATING);
}

[[gnu::noinline]] static void record_transmission_cost(Sim *sim, JobTransfer *record, Transmission transmission) {
  const Route *route = transmission.route;
  record->part->transfer_energy_j += transmission.sent_bits * route->energy_j_per_bit;
  if ((route->energy_j_per_bit > 0 || route->radio_flow) &&
      is_device(sim, select_device_end(record->transfer.from, record->transfer.to)))
    record->part->device_transfer_energy_j +=
        transfer_get_device_cost(&sim->network, &record->transfer, transmission).energy_j;
  if (!sim->devices) return;
  if (route->radio_flow) {
    RadioUsage usage = radio_flow_get_usage(&sim->network, route->radio_flow, transmission.sent_bits);
    record->part->transfer_energy_j += usage.transmit_j;
    if (is_device(sim, record->transfer.from)) add_sinr(record->part, usage.sinr_integral_s, usage.duration_s);
  }
  record_snr(sim, record);
  Battery *battery = find_battery(sim, record);
  if (!battery) return;
  DeviceRadioCost cost = transfer_get_device_cost(&sim->network, &record->transfer, transmission);
  battery_remove_load(battery, &sim->clock, cost.peak_power_w, cost.energy_j);
}

[[gnu::cold]] static void charge_transmission(Job *job, Transmission transmission) {
  for (int32_t i = 0; i < transmission.route->hop_count; i++)
    job->transfer_charges = add_charges(job->transfer_charges, transmission.sent_bits,
                                        transmission.route->hops[i].link->spec->charges_per_bit);
}

static void record_transmission(Sim *sim, JobTransfer *record, Transmission transmission) {
  const Route *route = transmission.route;
  if (!route) return;
  if (UNLIKELY(record->history)) history_record_transmission(sim, record, transmission);
  if (UNLIKELY(sim->scenario->objective.weighs_charges)) charge_transmission(record->part->task->job, transmission);
  request_dispatch(sim);
  if (route->energy_j_per_bit > 0 || route->is_private || sim->devices)
    record_transmission_cost(sim, record, transmission);
}

static inline TransferState queue_and_start_transfer(Sim *sim, JobTransfer *record) {
  TransmitQueue *queue = find_transmit_queue(sim, record->transfer.from);
  if (UNLIKELY(queue)) transmit_queue_append(queue, record);
  return start_transfer(sim, record);
}

// It was planned on a route, so it lacks one now only in a network that can change, where it waits.
static void start_deferred_transfer(Clock *clock, Timer *timer) {
  Sim *sim = get_clock_sim(clock);
  JobTransfer *record = transfer_plan_handle_timer(sim, timer);
  if (!record) return;
  if (sim->radio.needs_ticks) resume_device(sim, select_device_end(record->transfer.from, record->transfer.to));
  queue_and_start_transfer(sim, record);
}

static const TimerType PLANNED_TRANSFER_TIMER = {.fire = start_deferred_transfer};

[[gnu::noinline]] static SendResult create_transfer(Sim *sim, Part *part, int32_t from, int32_t to, double bits) {
  int32_t device = select_device_end(from, to);
  if (find_device_record(sim, device) && !sim_node_is_up(sim, device)) return SEND_FAILED;
  if (UNLIKELY(sim->radio.needs_ticks)) resume_device(sim, device);
  Job *job = part->task->job;
  JobTransfer *record = pool_allocate(sim->arena, &sim->jobs.transfer_pool, sizeof *record);
  *record = (JobTransfer){transfer_create(&sim->network, from, to, bits), .part = part, .next = job->transfers};
  if (record->next) record->next->previous = record;
  job->transfers = record;
  if (UNLIKELY(job->transfer_plan) && transfer_plan_defer(sim, record, &PLANNED_TRANSFER_TIMER)) return SEND_PENDING;
  bool has_started = queue_and_start_transfer(sim, record) != TRANSFER_WAITING;
  return has_started || record->ahead || sim->network.can_change ? SEND_PENDING : SEND_FAILED;
}

SendResult job_transfer_send(Sim *sim, Part *part, int32_t from, int32_t to, double bits) {
  if (bits <= 0 || are_nodes_colocated(sim->scenario, from, to)) return SEND_DELIVERED;
  return create_transfer(sim, part, from, to, bits);
}

void job_transfer_finish_sending(Sim *sim, Delivery delivery) {
  JobTransfer *record = get_job_transfer(delivery.transfer);
  record_transmission(sim, record, transfer_finish_sending(&sim->network, delivery));
  leave_transmit_queue(sim, record);
  if (UNLIKELY(record->plan)) transfer_plan_release(sim, record->plan);
}

void job_transfer_free(Sim *sim, JobTransfer *record) {
  assert(!record->transfer.route && record->transfer.timer.location == TIMER_UNSET);
  if (UNLIKELY(record->history)) history_record_end(sim, record);
  *(record->previous ? &record->previous->next : &record->part->task->job->transfers) = record->next;
  if (record->next) record->next->previous = record->previous;
  pool_free(&sim->jobs.transfer_pool, record, sizeof *record);
}

void job_cancel_transfers(Sim *sim, Job *job, const Task *task) {
  for (JobTransfer *record = job->transfers, *next; record; record = next) {
    next = record->next;
    if (task && record->part->task != task) continue;
    record_transmission(sim, record, transfer_cancel(&sim->network, &record->transfer));
    leave_transmit_queue(sim, record);
    if (record->plan) transfer_plan_release(sim, record->plan);
    job_transfer_free(sim, record);
  }
}

void job_reroute_transfers(Sim *sim, Job *job) {
  for (JobTransfer *record = job->transfers; record; record = record->next) {
    if (record->plan && transfer_plan_is_deferred(record->plan)) continue;
    if (transfer_has_stale_route(&sim->network, &record->transfer))
      record_transmission(sim, record, transfer_interrupt(&sim->network, &record->transfer));
    if (record->snr > 0) record_snr(sim, record);
    if (record->transfer.state == TRANSFER_WAITING && start_transfer(sim, record) == TRANSFER_PROPAGATING)
      leave_transmit_queue(sim, record);
  }
}

void reroute_all_transfers(Sim *sim) {
  for (Job *job = sim->jobs.oldest; job; job = job->newer) job_reroute_transfers(sim, job);
  radio_access_refresh(&sim->network);
}
