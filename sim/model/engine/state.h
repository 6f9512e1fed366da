// The state of the engine, which owns the other modules and acts on their completions. Only sim/model/engine uses it.
#pragma once

#include "sim/core/min_max.h"
#include "sim/model/compute/delayed_load.h"
#include "sim/model/energy/battery.h"
#include "sim/model/energy/meters.h"
#include "sim/model/engine/closed_loop.h"
#include "sim/model/engine/view.h"
#include "sim/model/network/network.h"

// Decisions of the current instant that the policy has not yet been offered, and tasks that it has left unplaced.
typedef struct {
  LIST(Job *) offered_jobs;
  LIST(Task *) ready_tasks, held_tasks;
  int32_t next_offered, next_ready;
  bool ready_is_unsorted;
  bool needs_dispatch; // see request_dispatch
  int64_t next_id;
  Timer wake_timer; // see sim_request_decision
  double wake_s;
} DecisionQueue;

typedef struct {
  Job *oldest, *newest; // in flight
  LIST(Job *) ended;    // in the current instant
  int32_t next_unreported;
  int64_t next_id, task_count, episode_task_count; // tasks in flight, and tasks that arrived in this episode
  Pool job_pool, part_pool, transfer_pool, part_history_pool, transfer_history_pool;
} JobTable;

typedef struct Reconnection Reconnection;

// Exists for each device where the radio module tracks devices.
typedef struct {
  Reconnection *reconnection; // NULL unless a handover interrupts it now
  Job *newest_job;
} DeviceRecord;

typedef struct Autoscaler Autoscaler;
typedef struct Billing Billing;
typedef struct Services Services;
typedef struct FaultProcess FaultProcess;
typedef struct LinkQueues LinkQueues;
typedef struct TransmitQueue TransmitQueue;
typedef struct PresenceProcess PresenceProcess;

// Services use jobs, tasks and parts, whose files therefore call back through this table. See serving.h.
typedef struct {
  void (*begin_attempt)(Sim *sim, Task *task);
  void (*release_part)(Sim *sim, Part *part); // it has been computed, or is about to be cancelled
  void (*cancel_download)(Sim *sim, Job *job);
  void (*free_ended_requests)(Sim *sim);
} ServingCallbacks;

struct Sim {
  Clock clock;
  Arena *arena;
  const Scenario *scenario;
  SimOptions options;
  Observer observer;
  EpisodeSeed episode_seed;
  bool is_running;
  bool has_serving;             // see serving.h
  bool drops_early;             // some workload does
  int64_t steps_until_progress; // see report_progress

  Radio radio;
  Network network;
  Compute compute;
  DelayedLoads *delayed_loads; // NULL without an observation delay
  EnergyMeters energy;
  Batteries batteries;
  const ServingCallbacks *serving;
  Services *services;     // NULL without services
  Autoscaler *autoscaler; // NULL without autoscaling

  JobTable jobs;
  DecisionQueue decisions;
  LIST(Part *) arrived_parts;     // have all inputs, and are admitted to their nodes at the end of the instant
  LIST(Incident) incidents;       // not yet reported to the observer
  DeviceRecord *devices;          // by node - server_count, or NULL
  TransmitQueue *transmit_queues; // likewise

  LinkQueues *link_queues; // transfer_plan.c; NULL until a planner reserves a link

  // job_arrival.c
  ArrivalStream arrivals;
  ClosedLoop *closed_loop; // NULL if no workload is one
  Timer arrival_timer;
  Random *job_streams; // by workload
  Random work_error_stream;

  FaultProcess *faults;            // faults.c
  LIST(PresenceProcess) presences; // presence.c
  int32_t *candidates;             // candidates.c

  // radio_events.c
  Timer tick_timer;
  int64_t drain_start_tick;
  LIST(Reconnection *) reconnections;

  // Stalled jobs wait until the last scripted event, and `stall_timeout_s` longer for random ones.
  double script_end_s, stall_timeout_s;

  // measurement.c
  Timer warmup_timer, duration_timer;
  bool window_has_ended;
  double min_length_s; // of an episode; the drain begins after it and after the last arrival
  int64_t episode_count;
  double measured_s, load_std_sum_s;
  Billing *billing; // NULL unless a price or a carbon intensity has a trace
};

static inline Sim *get_clock_sim(Clock *clock) {
  return CONTAINER_OF(clock, Sim, clock);
}

// See InternalJob.
static inline bool job_is_internal(const Job *job) {
  return job->id < 0;
}

static inline bool is_device(const Sim *sim, int32_t node) {
  return node >= sim->scenario->server_count;
}

// NULL if `node` is not a device, or devices are not tracked.
static inline DeviceRecord *find_device_record(const Sim *sim, int32_t node) {
  return sim->devices && is_device(sim, node) ? &sim->devices[node - sim->scenario->server_count] : nullptr;
}

static inline bool has_reached_task_limit(const Sim *sim) {
  return sim->options.task_limit > 0 && sim->jobs.episode_task_count >= sim->options.task_limit;
}

static inline void schedule_arrival(Sim *sim) {
  double time_s = arrivals_peek_time_s(&sim->arrivals);
  if (sim->closed_loop) time_s = min_double(time_s, heap_get_min_key(&sim->closed_loop->thinking));
  timer_set(&sim->clock, &sim->arrival_timer, TIMER_ARRIVAL, clock_get_effective_time_s(&sim->clock, time_s));
}

static inline void report_incident(Sim *sim, Incident incident) {
  incident.time_s = sim->clock.now_s;
  if (sim->observer.on_incident) LIST_PUSH(sim->arena, sim->incidents, incident);
}

// Lets the observer interrupt the run. Each instant is one step, and costly events subtract more.
static inline void report_progress(Sim *sim) {
  constexpr int STEPS_PER_PROGRESS_REPORT = 2048;
  sim->steps_until_progress = STEPS_PER_PROGRESS_REPORT;
  if (sim->observer.on_progress) sim->observer.on_progress(sim->observer.context);
}
