#include "sim/model/engine/measurement.h"

#include "sim/model/engine/billing.h"
#include "sim/model/engine/job_transfers.h"
#include "sim/model/engine/parts.h"
#include "sim/model/engine/serving.h"
#include "sim/model/network/links.h"
#include "sim/model/network/transfers.h"

// Usage is recorded when work stops, so what work in progress has used until now is subtracted in advance.
static void discount_work_in_progress(Sim *sim, const Job *job) {
  for (const JobTransfer *record = job->transfers; record; record = record->next)
    transfer_discount_usage(&sim->network, &record->transfer);
  for (int32_t i = 0; i < job->task_count; i++)
    for (const Part *part = job->tasks[i].parts; part; part = part->next) {
      if (part->state != PART_RUNNING) continue;
      double used_s =
          compute_discount_usage(&sim->compute, compute_find_node(&sim->compute, part->node), &part->execution);
      energy_meters_add(&sim->energy, part->node, -(used_s * part_get_power_w(sim, part)));
    }
}

static void end_warmup(Clock *clock, Timer *) {
  Sim *sim = get_clock_sim(clock);
  if (sim->has_serving) serving_end_warmup(sim);
  compute_reset_usage(&sim->compute);
  network_reset_usage(&sim->network);
  energy_meters_reset(&sim->energy);
  for (const Job *job = sim->jobs.oldest; job; job = job->newer) discount_work_in_progress(sim, job);
  if (sim->has_serving) serving_discount_usage(sim);
  if (sim->billing) billing_reset(sim);
  network_end_warmup(&sim->network);
}

static const TimerType WARMUP_TIMER = {.fire = end_warmup};

static void end_window(Sim *sim, double end_s) {
  sim->window_has_ended = true;
  compute_end_window(&sim->compute);
  if (sim->billing) billing_end_window(sim, end_s);
  links_end_window(&sim->network);
  for (const Job *job = sim->jobs.oldest; job; job = job->newer)
    for (const JobTransfer *record = job->transfers; record; record = record->next)
      transfer_add_window_usage(&sim->network, &record->transfer);
  sim->measured_s += max_double(0, end_s - sim->scenario->warmup_s);
  sim->load_std_sum_s += compute_get_busy_deviation_s(&sim->compute, sim->scenario->edge_count);
}

static void end_window_at_duration(Clock *clock, Timer *) {
  Sim *sim = get_clock_sim(clock);
  end_window(sim, sim->scenario->duration_s);
}

static const TimerType DURATION_TIMER = {.fire = end_window_at_duration};

void measurement_begin_episode(Sim *sim) {
  sim->window_has_ended = false;
  sim->duration_timer.type = &DURATION_TIMER;
  if (sim->scenario->duration_s > 0)
    timer_set(&sim->clock, &sim->duration_timer, TIMER_BACKGROUND, sim->scenario->duration_s);
  sim->min_length_s = sim->clock.end_s;
  energy_meters_reset(&sim->energy);
  billing_begin_episode(sim);
  sim->warmup_timer.type = &WARMUP_TIMER;
  if (sim->scenario->warmup_s > 0)
    timer_set(&sim->clock, &sim->warmup_timer, TIMER_BACKGROUND, sim->scenario->warmup_s);
}

void measurement_end_episode(Sim *sim) {
  if (!sim->window_has_ended) end_window(sim, sim->clock.end_s);
  network_end_episode(&sim->network);
  compute_end_episode(&sim->compute);
  if (sim->billing) billing_end_episode(sim);
  energy_meters_end_episode(&sim->energy);
  sim->episode_count++;
}
