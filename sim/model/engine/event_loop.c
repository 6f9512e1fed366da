// The order of work within an instant, and the advance of time.
#include "sim/model/engine/compute_events.h"
#include "sim/model/engine/decisions.h"
#include "sim/model/engine/episode.h"
#include "sim/model/engine/jobs.h"
#include "sim/model/engine/network_events.h"
#include "sim/model/engine/serving.h"

#include <math.h>

static void fire_due_timers(Clock *clock) {
  for (;;) {
    double end_s = clock_get_instant_end_s(clock);
    if (clock->work.next_s <= end_s)
      clock_fire_next(clock, &clock->work);
    else if (UNLIKELY(clock->background.next_s <= end_s))
      clock_fire_background(clock);
    else
      return;
  }
}

// With nothing to compute or send, only background events are left. They matter until the episode's end or, while
// jobs are stalled, for as long as one of them might unblock those jobs.
static double get_background_horizon_s(const Sim *sim) {
  if (!sim->jobs.oldest) return sim->clock.end_s;
  if (isfinite(sim->scenario->stop_s)) return sim->scenario->stop_s;
  return max_double(sim->clock.end_s, sim->script_end_s) + sim->stall_timeout_s;
}

// Returns false when the episode is over.
[[gnu::noinline]] static bool advance_time(Sim *sim) {
  Clock *clock = &sim->clock;
  double stop_s = sim->scenario->stop_s;
  double work_s = clock->work.next_s;
  double next_s = min_double(work_s, clock->background.next_s);
  bool transport_is_busy = sim->network.transport->advance && sim->network.sending_count;
  if (transport_is_busy && advance_transport(sim, min_double(next_s, stop_s))) next_s = clock->now_s;
  bool is_busy = work_s < INFINITY || transport_is_busy;
  double horizon_s = is_busy ? stop_s : get_background_horizon_s(sim);
  // The first comparison decides all but the last few events.
  if (next_s >= horizon_s && (next_s > get_instant_end_s(horizon_s) || next_s == INFINITY)) {
    if (horizon_s == stop_s && stop_s < INFINITY) clock->end_s = stop_s;
    clock->now_s = max_double(clock->now_s, clock->end_s);
    return false;
  }
  assert(next_s >= clock->now_s);
  if (--sim->steps_until_progress < 0) report_progress(sim);
  clock->now_s = next_s;
  if (is_busy) clock->end_s = max_double(clock->end_s, next_s);
  return true;
}

// Fires the next work timer, and returns true, if advance_time would do no more than move the clock to it.
static bool advance_to_work(Sim *sim) {
  Clock *clock = &sim->clock;
  double work_s = clock->work.next_s;
  if (UNLIKELY(!(work_s < min_double(clock->background.next_s, sim->scenario->stop_s)) || sim->options.transport ||
               --sim->steps_until_progress < 0))
    return false;
  clock->now_s = work_s;
  clock->end_s = max_double(clock->end_s, work_s);
  clock_fire_next(clock, &clock->work);
  return true;
}

static bool has_unreported_jobs(const Sim *sim) {
  return sim->jobs.next_unreported < sim->jobs.ended.count;
}

// Returns true if the instant has further work.
[[gnu::noinline]] static bool update_serving(Sim *sim) {
  serving_update(sim);
  start_executions(sim);
  return serving_finish_instant(sim);
}

bool sim_next(Sim *sim, Decision *decision) {
  if (!sim->is_running) return false;
  for (Clock *clock = &sim->clock;;) {
    fire_due_timers(clock);
    if ((sim->jobs.ended.count | sim->incidents.count) && (has_unreported_jobs(sim) || sim->incidents.count))
      notify_observer(sim);
    if (sim->decisions.offered_jobs.count | sim->decisions.ready_tasks.count) {
      if (UNLIKELY(sim->decisions.offered_jobs.count) && decisions_pop_job(sim, decision)) return true;
      if (decisions_pop_task(sim, decision)) return true;
    }
    if (network_has_pending_changes(&sim->network)) {
      network_update_rates(&sim->network);
      if (UNLIKELY(clock_is_due(clock, clock->work.next_s))) continue;
    }
    if (UNLIKELY(sim->decisions.held_tasks.count) && decisions_pop_dispatch(sim, decision)) return true;
    if (sim->arrived_parts.count) {
      admit_arrived_parts(sim);
      if (UNLIKELY(has_unreported_jobs(sim) || sim->network.changes.routes.count)) continue;
    }
    if (UNLIKELY(sim->has_serving) && update_serving(sim)) continue;
    if (sim->compute.changed_nodes.count) schedule_changed_nodes(sim);
    if (sim->jobs.ended.count) free_ended_jobs(sim);
    if (UNLIKELY(clock_is_due(clock, clock->work.next_s)) || advance_to_work(sim) || advance_time(sim)) continue;
    end_episode(sim);
    return false;
  }
}
