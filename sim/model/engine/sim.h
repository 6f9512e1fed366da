// One simulation. It runs until it needs a decision, and returns.
#pragma once

#include "sim/model/engine/job.h"

typedef struct Sim Sim;
typedef struct TransportBackend TransportBackend;

typedef struct {
  const TransportBackend *transport; // NULL for the flow model
  const void *transport_options;     // passed to its `open`
  bool plans;                        // each job is offered as a whole when it arrives
  bool samples_load;                 // records what sim_visit_load needs
  bool records_history;              // fills `Part.history`
  int64_t task_limit;                // if above 0, an episode's arrivals cease after this many tasks
} SimOptions;

Sim *sim_create(Arena *parent_arena, const Scenario *scenario, SimOptions options);
const Scenario *sim_get_scenario(const Sim *sim);
double sim_get_time_s(const Sim *sim);
// Whether `task_limit` has ended the arrivals of this episode.
bool sim_has_reached_task_limit(const Sim *sim);

typedef enum {
  INCIDENT_NODE_DOWN,
  INCIDENT_NODE_UP,
  INCIDENT_BATTERY_EMPTY,
  INCIDENT_LINK_DOWN,
  INCIDENT_LINK_UP,
  INCIDENT_VERTEX_DOWN,
  INCIDENT_VERTEX_UP,
  INCIDENT_HANDOVER, // also leaving coverage (`to_cell` is NO_CELL) and regaining it (`from_cell` is)
} IncidentKind;

typedef struct {
  IncidentKind kind;
  double time_s;
  int32_t node; // -1 for a link or a vertex
  int32_t vertex;
  LinkId link;
  int32_t from_cell, to_cell;
  Point position; // of a handover
} Incident;

// Its functions are optional, are called from sim_next alone, and may read the simulation but not change it.
typedef struct {
  void *context;
  void (*on_job_ended)(void *context, const Job *job); // `job` is freed when time advances
  void (*on_incident)(void *context, const Incident *incident);
  void (*on_stop)(void *context); // the episode has reached `stop`; its jobs are still in the system
  // Called at short intervals of wall time, also while no decision is due. It may raise an error to interrupt the run.
  void (*on_progress)(void *context);
} Observer;

// Starts an episode from an empty system. One that is still running is abandoned, unobserved.
void sim_begin_episode(Sim *sim, EpisodeSeed episode_seed, Observer observer);

// Replaces the random arrivals after now, and their jobs, by others that `seed` selects. Call it at a decision of a
// simulation whose arena is in a region.
void sim_redraw_arrivals(Sim *sim, uint64_t seed);

typedef enum {
  DECIDE_TASK, // `task` is ready: assign it, or hold it by doing nothing
  DECIDE_JOB,  // with `plans`: `job` has arrived. Tasks left unplanned, or retried, come later as DECIDE_TASK
  DECIDE_HELD, // tasks are held, and something has changed: assign any of them. Last of the decisions of an instant
} DecisionKind;

typedef struct {
  DecisionKind kind;
  int64_t id;
  Job *job;
  Task *task;
} Decision;

// Returns false when the episode has ended. Tasks that are ready at one instant come by job, then task.
bool sim_next(Sim *sim, Decision *decision);

typedef struct {
  int32_t node;
  double share;
  Allocation allocation;
} Placement;

// Places a ready task. Only the task of a one-task job may be split, with at most one part on each tier; a share of
// 0 is no part. An invalid placement raises an error. Does nothing if the job has been lost. If the input can never
// be sent, the job has the status JOB_FAILED on return.
void sim_assign(Sim *sim, Task *task, const Placement *placements, int count);

// Raises the error that sim_assign would for these placements, and changes nothing. `task` need not be ready.
void sim_check_placements(const Sim *sim, const Task *task, const Placement *placements, int count);
// As sim_plan without a start order, for a job that has no task placed. `placement` has passed sim_check_placements.
void sim_assign_in_advance(Sim *sim, Task *task, Placement placement);

static inline void sim_assign_whole(Sim *sim, Task *task, int32_t node) {
  sim_assign(sim, task, &(Placement){.node = node, .share = 1}, 1);
}

// Drops the job of a ready task that is not placed. Does nothing if the job has been lost.
void sim_reject(Sim *sim, Task *task);

// Requests a DECIDE_HELD at `time_s`, which is finite and after now, if tasks stay held until then. It replaces the
// previous request.
void sim_request_decision(Sim *sim, double time_s);

// Places a task of the job being offered; call it for predecessors first. A fifo node starts planned tasks in order
// of `start_s`, which is never before a predecessor's planned finish, so the orders cannot deadlock.
void sim_plan(Sim *sim, Task *task, int32_t node, double start_s);

// Creates `job->arena` if there is none.
Arena *job_get_arena(Sim *sim, Job *job);
