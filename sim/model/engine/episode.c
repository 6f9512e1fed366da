#include "sim/model/engine/episode.h"

#include "sim/model/engine/battery_events.h"
#include "sim/model/engine/compute_events.h"
#include "sim/model/engine/decisions.h"
#include "sim/model/engine/faults.h"
#include "sim/model/engine/job_arrival.h"
#include "sim/model/engine/jobs.h"
#include "sim/model/engine/measurement.h"
#include "sim/model/engine/network_events.h"
#include "sim/model/engine/presence.h"
#include "sim/model/engine/radio_events.h"
#include "sim/model/engine/serving.h"
#include "sim/model/engine/transmit_queue.h"

// Stalled jobs are abandoned after this long, unless the scenario has longer time scales.
constexpr double MIN_STALL_TIMEOUT_S = 3600;

// Whether devices have positions, batteries, faults or rates of their own.
static bool needs_device_tracking(const Scenario *scenario) {
  for (int32_t i = 0; i < scenario->group_count; i++)
    if (scenario->groups[i].battery_j > 0) return true;
  for (int32_t i = 0; i < scenario->fault_count; i++)
    if (scenario->faults[i].node >= scenario->server_count) return true;
  for (int32_t i = 0; i < scenario->cell_count; i++)
    if (scenario->cells[i].radio && scenario->cells[i].radio->channel.bandwidth_hz > 0) return true;
  return scenario->has_positions;
}

Sim *sim_create(Arena *parent_arena, const Scenario *scenario, SimOptions options) {
  Arena *arena = arena_create(parent_arena);
  Sim *sim = NEW(arena, Sim, 1);
  sim->arena = arena;
  sim->scenario = scenario;
  sim->options = options;
  clock_create(arena, &sim->clock);
  sim->clock.slot_s = scenario->slot_s;
  radio_create(&sim->radio, arena, scenario, needs_device_tracking(scenario));
  network_create(&sim->network, &sim->clock, scenario, &sim->radio, NETWORK_TIMER_TYPES, options.transport,
                 options.transport_options);
  compute_create(&sim->compute, &sim->clock, scenario, &EXECUTION_COMPLETION_TIMER, options.samples_load);
  sim->compute.has_delayed_observer = scenario->observation_delay_s > 0;
  if (scenario->observation_delay_s > 0)
    sim->delayed_loads = delayed_loads_create(&sim->compute, scenario->observation_delay_s, &LOAD_PUBLICATION_TIMER);
  energy_meters_create(&sim->energy, arena, scenario);
  batteries_create(&sim->batteries, arena, scenario, &BATTERY_CHECK_TIMER);
  if (sim->radio.devices) sim->devices = NEW(arena, DeviceRecord, sim->radio.device_count);
  sim->candidates = NEW(arena, int32_t, scenario->server_count + 1);
  sim->script_end_s = max_double(sim->radio.script_end_s, sim->network.script_end_s);
  sim->stall_timeout_s =
      max_double(MIN_STALL_TIMEOUT_S, max_double(scenario->duration_s, sim->network.max_trace_period_s));
  sim->stall_timeout_s += scenario->observation_delay_s;
  transmit_queues_create(sim);
  job_arrival_create(sim);
  faults_create(sim);
  presence_create(sim);
  serving_create(sim);
  return sim;
}

void notify_observer(Sim *sim) {
  const Observer *observer = &sim->observer;
  for (int32_t i = 0; i < sim->incidents.count && observer->on_incident; i++)
    observer->on_incident(observer->context, &sim->incidents.items[i]);
  sim->incidents.count = 0;
  while (sim->jobs.next_unreported < sim->jobs.ended.count) {
    const Job *job = sim->jobs.ended.items[sim->jobs.next_unreported++];
    if (observer->on_job_ended) observer->on_job_ended(observer->context, job);
  }
}

static void clear_system(Sim *sim) {
  LossReason reason = sim->clock.now_s >= sim->scenario->stop_s ? LOSS_STOP : LOSS_STALL;
  while (sim->jobs.oldest) job_abort(sim, sim->jobs.oldest, reason);
  assert(!sim->jobs.task_count);
  decisions_clear(sim);
  sim->arrived_parts.count = 0;
  network_update_rates(&sim->network);
  schedule_changed_nodes(sim);
  notify_observer(sim);
  free_ended_jobs(sim);
  calendar_clear(&sim->clock.work);
  calendar_clear(&sim->clock.background);
  sim->is_running = false;
}

bool sim_has_reached_task_limit(const Sim *sim) {
  return has_reached_task_limit(sim);
}

void end_episode(Sim *sim) {
  if (sim->observer.on_stop && sim->clock.now_s >= sim->scenario->stop_s) sim->observer.on_stop(sim->observer.context);
  clear_system(sim);
  measurement_end_episode(sim);
}

static double get_min_episode_length_s(const Scenario *scenario) {
  if (scenario->duration_s > 0) return min_double(scenario->duration_s, scenario->stop_s);
  return arrivals_are_endless(scenario) ? scenario->stop_s : scenario->warmup_s;
}

// Simultaneous background timers fire in the order in which they are set here.
void sim_begin_episode(Sim *sim, EpisodeSeed episode_seed, Observer observer) {
  sim->observer = (Observer){};
  if (sim->is_running) clear_system(sim);
  sim->is_running = true;
  sim->observer = observer;
  sim->episode_seed = episode_seed;
  sim->clock.now_s = 0;
  sim->clock.end_s = get_min_episode_length_s(sim->scenario);
  job_arrival_begin_episode(sim);
  measurement_begin_episode(sim);
  compute_begin_episode(&sim->compute);
  if (sim->has_serving) serving_begin_episode(sim);
  if (sim->delayed_loads) delayed_loads_reset(sim->delayed_loads);
  radio_begin_episode(&sim->radio, episode_seed);
  network_begin_episode(&sim->network, episode_seed);
  faults_begin_episode(sim);
  schedule_radio_tick(sim);
  restart_batteries(sim);
  presence_begin_episode(sim);
}
