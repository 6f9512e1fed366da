// Plans jobs task by task, around the existing reservations.
#pragma once

#include "sim/model/engine/view.h"
#include "sim/policy/planner/gap_index.h"

typedef struct Planner Planner;

// Without `reserves_links`, each transfer is assumed to have its links to itself.
Planner *planner_create(Arena *arena, const Scenario *scenario, bool reserves_links);
void planner_begin_episode(Planner *planner, Sim *sim);

// Where and when a task would run. Times are from the episode's start.
typedef struct {
  int32_t node;
  bool lacks_image; // of its service, which is unreachable now; `ready_s` omits the cold start
  double ready_s;   // its input and its predecessors' data have arrived, and its service is warm
  double start_s, finish_s;
  double return_s; // from its finish until its result has arrived
  struct LinkReservation *link_reservations;
} Slot;

// Call for each DECIDE_JOB. Returns the job's slots, by task, allocated from its arena; planner_reserve_slot fills
// them.
const Slot *planner_begin_job(Planner *planner, Job *job);

// The earliest slot on `node`, idle gaps included, for a task whose predecessors are planned. Every discipline is
// planned as `fifo`, except `none`, under which no task waits.
Slot planner_find_slot(Planner *planner, const Task *task, int32_t node);
// A lower bound of that slot's finish, if its data arrives no earlier than `min_start_s`. It computes no path.
double planner_bound_finish_s(Planner *planner, const Task *task, int32_t node, double min_start_s);
// The first edge server from `server` up to `end` that may have a slot that fits `query`; otherwise `end`.
int32_t planner_skip_busy_servers(const Planner *planner, int32_t server, int32_t end, GapQuery query);
// Reserves a slot just returned by planner_find_slot, and passes it to sim_plan.
void planner_reserve_slot(Planner *planner, Task *task, Slot slot);

// Releases the future reservations of a job that has ended.
void planner_end_job(Planner *planner, const Job *job, const Slot *slots);
