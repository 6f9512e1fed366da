#include "sim/forecast/cell_tracker.h"

#include <string.h>

// The means are over all tasks up to this number, and exponential from then on.
constexpr int64_t MEAN_WINDOW_TASKS = 128;

struct CellTracker {
  Arena *arena;
  TrackedCell *cells; // by cell + 1
  int32_t cell_count;
};

CellTracker *cell_tracker_create(Arena *arena, const Scenario *scenario) {
  CellTracker *tracker = NEW(arena, CellTracker, 1);
  *tracker = (CellTracker){arena, NEW(arena, TrackedCell, scenario->cell_count + 1), scenario->cell_count};
  return tracker;
}

void cell_tracker_begin_episode(CellTracker *tracker) {
  for (TrackedCell *cell = tracker->cells; cell <= tracker->cells + tracker->cell_count; cell++) {
    cell->tasks.count = 0;
    cell->decision_count = 0;
    cell->mean_demand = (TaskDemand){};
  }
}

TrackedCell *cell_tracker_get_cell(CellTracker *tracker, int32_t cell) {
  return &tracker->cells[cell + 1];
}

void tracked_cell_add_demand(TrackedCell *cell, const TaskDemand *demand) {
  cell->decision_count++;
  double weight = 1.0 / (double)(cell->decision_count < MEAN_WINDOW_TASKS ? cell->decision_count : MEAN_WINDOW_TASKS);
  TaskDemand *mean = &cell->mean_demand;
  mean->radio_s += weight * (demand->radio_s - mean->radio_s);
  mean->wired_s += weight * (demand->wired_s - mean->wired_s);
  mean->edge_s += weight * (demand->edge_s - mean->edge_s);
  mean->local_s += weight * (demand->local_s - mean->local_s);
  mean->scale_s += weight * (demand->scale_s - mean->scale_s);
}

void tracked_cell_remove_task(TrackedCell *cell, int32_t index) {
  TrackedTask *task = &cell->tasks.items[index];
  memmove(task, task + 1, (--cell->tasks.count - index) * sizeof *task);
}

TrackedTask *cell_tracker_add_task(CellTracker *tracker, TrackedCell *cell) {
  if (cell->tasks.count == MAX_TRACKED_TASKS) tracked_cell_remove_task(cell, 0);
  LIST_PUSH(tracker->arena, cell->tasks, (TrackedTask){});
  return &cell->tasks.items[cell->tasks.count - 1];
}

void cell_tracker_remove_job(CellTracker *tracker, const Job *job) {
  TrackedCell *cell = cell_tracker_get_cell(tracker, job->cell);
  for (int32_t index = cell->tasks.count - 1; index >= 0; index--)
    if (cell->tasks.items[index].job == job) tracked_cell_remove_task(cell, index);
}
