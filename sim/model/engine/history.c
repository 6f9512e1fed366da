#include "sim/model/engine/history.h"

#include "sim/model/network/transmission_profile.h"

struct TransferHistory {
  TransferSummary summary;
  HopSnapshot *snapshot;
  double waiting_since_s, longest_transmission_s;
  bool is_waiting, is_queued;
};

static void end_wait(TransferHistory *history, double now_s) {
  if (!history->is_waiting) return;
  *(history->is_queued ? &history->summary.slowdown_s : &history->summary.stalled_s) +=
      now_s - history->waiting_since_s;
}

void history_record_start(Sim *sim, JobTransfer *record, bool is_queued) {
  if (job_is_internal(record->part->task->job)) return;
  double now_s = sim->clock.now_s;
  TransferHistory *history = record->history;
  if (!history) {
    history = record->history = pool_allocate(sim->arena, &sim->jobs.transfer_history_pool, sizeof *history);
    *history = (TransferHistory){.summary = {.requested_s = now_s, .exists = true}};
  }
  end_wait(history, now_s);
  history->is_waiting = record->transfer.state == TRANSFER_WAITING;
  history->is_queued = is_queued;
  history->waiting_since_s = now_s;
  if (record->transfer.route) history->snapshot = transmission_take_snapshot(&sim->network, &record->transfer);
}

void history_record_transmission(Sim *sim, JobTransfer *record, Transmission transmission) {
  TransferHistory *history = record->history;
  TransferSummary *summary = &history->summary;
  TransmissionProfile profile =
      transmission_get_profile(&sim->network, &record->transfer, transmission, history->snapshot);
  history->snapshot = nullptr;
  const Clock *clock = &sim->clock;
  double started_s = record->transfer.started_s, unshared_end_s = started_s + profile.unshared_s;
  if (clock->slot_s > 0) unshared_end_s = round_up_to_slot(unshared_end_s, clock->slot_s);
  if (clock->now_s > unshared_end_s + get_clock_error_s(clock->now_s))
    summary->slowdown_s += clock->now_s - unshared_end_s;
  if (summary->has_link && clock->now_s - started_s <= history->longest_transmission_s) return;
  history->longest_transmission_s = clock->now_s - started_s;
  summary->link = profile.bottleneck->id;
  summary->direction = profile.bottleneck->direction;
  summary->has_link = true;
}

static PartHistory *get_or_create_part_history(Sim *sim, Part *part) {
  if (!part->history) {
    part->history = pool_allocate(sim->arena, &sim->jobs.part_history_pool, sizeof(PartHistory));
    *part->history = (PartHistory){};
  }
  return part->history;
}

void history_record_end(Sim *sim, JobTransfer *record) {
  TransferHistory *history = record->history;
  end_wait(history, sim->clock.now_s);
  history->summary.ended_s = sim->clock.now_s;
  PartHistory *part_history = get_or_create_part_history(sim, record->part);
  *(record->part->state == PART_RETURNING ? &part_history->result : &part_history->input) = history->summary;
  pool_free(&sim->jobs.transfer_history_pool, history, sizeof *history);
}

void history_record_failure(Sim *sim, Task *task) {
  for (Part *part = task->parts; part && part->state != PART_LOST; part = part->next) {
    PartHistory *history = get_or_create_part_history(sim, part);
    history->failed_attempt = task->retries + 1;
    history->failed_s = sim->clock.now_s;
  }
}
