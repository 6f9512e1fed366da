#include "sim/model/engine/radio_ticks.h"

void set_tick_timer(Sim *sim) {
  timer_set(&sim->clock, &sim->tick_timer, TIMER_BACKGROUND,
            (double)(sim->radio.tick + 1) * sim->scenario->handover.interval_s);
}

// For this many ticks of the drain, a device that has a job keeps moving even if it has nothing to send.
constexpr int FULLY_SIMULATED_DRAIN_TICKS = 1000;

static bool is_drain_long(const Sim *sim) {
  return sim->radio.tick - sim->drain_start_tick > FULLY_SIMULATED_DRAIN_TICKS;
}

static bool needs_radio(const Sim *sim, const Job *job) {
  if (job->transfers) return true;
  for (int32_t i = 0; sim->decisions.held_tasks.count && i < job->task_count; i++)
    if (job->tasks[i].held_position) return true;
  return false;
}

static bool is_device_idle(const void *context, int32_t node) {
  const Sim *sim = context;
  const DeviceRecord *device = find_device_record(sim, node);
  if (device->reconnection) return false;
  for (const Job *job = device->newest_job; job; job = job->older_of_device)
    if (!is_drain_long(sim) || needs_radio(sim, job)) return false;
  return true;
}

bool pause_idle_devices(Sim *sim) {
  if (sim->arrival_timer.location != TIMER_UNSET || sim->clock.now_s < sim->min_length_s) {
    sim->drain_start_tick = sim->radio.tick;
    return true;
  }
  radio_pause_devices(&sim->radio, is_device_idle, sim);
  if (sim->radio.active_devices.count || !is_drain_long(sim)) return true;
  for (const Job *job = sim->jobs.oldest; job; job = job->newer)
    if (needs_radio(sim, job)) return true;
  return false;
}

void resume_device(Sim *sim, int32_t node) {
  const Device *device = radio_get_device(&sim->radio, node);
  if (!device) return;
  if (sim->tick_timer.location == TIMER_UNSET) {
    double tick = clock_get_instant_end_s(&sim->clock) / sim->scenario->handover.interval_s;
    radio_skip_to_tick(&sim->radio, (int64_t)min_double(tick, 0x1p62));
    set_tick_timer(sim);
  }
  while (device->is_paused && !radio_resume_device(&sim->radio, node)) report_progress(sim);
}
