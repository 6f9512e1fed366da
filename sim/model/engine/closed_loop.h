// Sources whose next job arrives a think time after their previous one ends. The think time and the random values of
// a source's nth job depend only on the episode's seed, the source and n, so every policy meets the same jobs.
#pragma once

#include "sim/model/engine/arrivals.h"

typedef struct ClosedLoopSource ClosedLoopSource;

typedef struct {
  Arena *arena;
  const Scenario *scenario;
  ClosedLoopSource **sources; // by workload, then by index in its `sources`; NULL for an open-loop workload
  Heap thinking;              // the sources that have no job in flight, by the time of their next arrival
  double instant_s;           // of the last arrival; times that differ from it by rounding are replaced by it
} ClosedLoop;

// Returns NULL if no workload has `think_time`.
ClosedLoop *closed_loop_create(Arena *arena, const Scenario *scenario);
void closed_loop_begin_episode(ClosedLoop *loop, EpisodeSeed episode_seed);
// Replaces the values of future jobs, and the think times that have not begun.
void closed_loop_redraw(ClosedLoop *loop, uint64_t seed);
// Whether the loop's next arrival precedes `arrival` by time, then by workload. Call it when one of them is due.
bool closed_loop_precedes(ClosedLoop *loop, const Arrival *arrival);
// Removes the next arrival, and seeds the stream of its workload in `job_streams` for its job.
Arrival closed_loop_pop(ClosedLoop *loop, Random *job_streams);
// Starts the think time of `source`, if `workload` is a closed loop.
void closed_loop_end_job(ClosedLoop *loop, const Workload *workload, int32_t source, double now_s);
