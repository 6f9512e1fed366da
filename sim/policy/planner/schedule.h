// The reservations of one node or link, kept consistent with the work that it really has.
#pragma once

#include "sim/policy/planner/timeline.h"

// Zero-initialize it.
typedef struct {
  Timeline timeline;
  int64_t job_serial; // of the job for which it was last synchronized
  // The reservations that that synchronization made for overdue work, unless the job has reserved time here since.
  LIST(Span) provisional_spans;
} Schedule;

// What all schedules of a planner share. Zero-initialize it, and set `store.arena`.
typedef struct {
  TimelineStore store;
  int64_t job_serial, episode_start_serial; // jobs begun in total, and before this episode
} ScheduleSet;

static inline bool schedule_is_synchronized(const ScheduleSet *set, const Schedule *schedule) {
  return schedule->job_serial == set->job_serial;
}

// Discards the past, and reserves the earliest idle time for the part of `load_s` that has no reservation. Call it once
// for each job that reads the schedule. Later results do not depend on whether a job that reserved nothing called it.
void schedule_synchronize(ScheduleSet *set, Schedule *schedule, int32_t cores, double now_s, double load_s);
// `span` lies in a gap of a synchronized schedule, and is not empty.
void schedule_reserve_span(ScheduleSet *set, Schedule *schedule, Span span);
// Releases the part of a reserved span after `now_s`, and the provisional spans. Call it only between jobs.
void schedule_release_span(ScheduleSet *set, Schedule *schedule, Span span, double now_s);

// A gap at least this fraction of a duration fits it, to tolerate rounding.
constexpr double GAP_TOLERANCE = 1 - 1e-9;

// The earliest span from `from_s` on that is free for `duration_s`.
static inline Span schedule_find_span(const Schedule *schedule, double from_s, double duration_s) {
  Span gap = timeline_find_gap(&schedule->timeline, from_s, GAP_TOLERANCE * duration_s);
  return (Span){gap.start_s, gap.start_s + duration_s < gap.end_s ? gap.start_s + duration_s : gap.end_s};
}
