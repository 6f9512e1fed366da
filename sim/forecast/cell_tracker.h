// What a policy remembers of each cell: its recent placements, and running means of its tasks.
#pragma once

#include "sim/model/engine/view.h"

// Older tasks are forgotten, and their uploads then count as background traffic.
constexpr int MAX_TRACKED_TASKS = 10;

// A remote part, as it was last forecast. Times are absolute.
typedef struct {
  const Part *part; // null if the task has none on this tier
  const void *wired_link;
  double radio_bps, max_bps; // as in RouteContention, and the path's rate
  double latency_s, compute_s, return_s;
  double arrival_s, start_s, finish_s;
} TrackedPart;

typedef struct {
  const Job *job;
  double deadline_weight, delay_weight_per_s; // in its reward
  double local_finish_s;                      // absolute; 0 without a local part
  TrackedPart parts[TIER_COUNT - 1];          // by tier - TIER_EDGE
} TrackedTask;

// The times that a whole task takes. Each is 0 for a resource that is missing or not shared.
typedef struct {
  double radio_s, wired_s;
  double edge_s;  // for each core
  double local_s; // on its device, whether or not that is shared
  double scale_s; // its relative deadline or, if it has none, its delay on the slowest tier
} TaskDemand;

typedef struct {
  LIST(TrackedTask) tasks; // oldest first
  int64_t decision_count;  // in this episode
  TaskDemand mean_demand;  // of the recent tasks
} TrackedCell;

typedef struct CellTracker CellTracker;

CellTracker *cell_tracker_create(Arena *arena, const Scenario *scenario);
void cell_tracker_begin_episode(CellTracker *tracker);

// `cell` may be NO_CELL, for the controller's jobs.
TrackedCell *cell_tracker_get_cell(CellTracker *tracker, int32_t cell);
// Updates `mean_demand`.
void tracked_cell_add_demand(TrackedCell *cell, const TaskDemand *demand);
// Returns a new, zeroed last element of `cell->tasks`. It may remove the first.
TrackedTask *cell_tracker_add_task(CellTracker *tracker, TrackedCell *cell);
void tracked_cell_remove_task(TrackedCell *cell, int32_t index);
// Call it for each job that ends.
void cell_tracker_remove_job(CellTracker *tracker, const Job *job);
