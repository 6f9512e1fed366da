#include "sim/policy/planner/schedule.h"

#include <math.h>

static void reserve_overdue_work(ScheduleSet *set, Schedule *schedule, double load_s) {
  Timeline *timeline = &schedule->timeline;
  double epsilon_s = 1e-9 * load_s + 1e-12 * timeline->from_s;
  double per_core_s = (load_s - timeline->reserved_s) / timeline->cores;
  for (double overdue_s; (overdue_s = load_s - timeline->reserved_s) > epsilon_s;) {
    Span gap = timeline_find_gap(timeline, timeline->from_s, 0);
    gap.end_s = fmin(gap.end_s, gap.start_s + fmin(overdue_s, fmax(per_core_s, epsilon_s)));
    if (gap.end_s <= gap.start_s) return;
    timeline_reserve_span(&set->store, timeline, gap);
    LIST_PUSH(set->store.arena, schedule->provisional_spans, gap);
  }
}

static void release_after(ScheduleSet *set, Schedule *schedule, Span span, double now_s) {
  span.start_s = fmax(span.start_s, now_s);
  if (schedule->timeline.root) timeline_release_span(&set->store, &schedule->timeline, span);
}

static void release_provisional_spans(ScheduleSet *set, Schedule *schedule, double now_s) {
  for (int32_t i = 0; i < schedule->provisional_spans.count; i++)
    release_after(set, schedule, schedule->provisional_spans.items[i], now_s);
}

void schedule_synchronize(ScheduleSet *set, Schedule *schedule, int32_t cores, double now_s, double load_s) {
  Timeline *timeline = &schedule->timeline;
  if (schedule->job_serial <= set->episode_start_serial)
    timeline_discard_before(&set->store, timeline, INFINITY);
  else
    release_provisional_spans(set, schedule, now_s);
  schedule->provisional_spans.count = 0;
  schedule->job_serial = set->job_serial;
  timeline->cores = cores;
  timeline_discard_before(&set->store, timeline, now_s);
  reserve_overdue_work(set, schedule, load_s);
}

void schedule_reserve_span(ScheduleSet *set, Schedule *schedule, Span span) {
  schedule->provisional_spans.count = 0;
  timeline_reserve_span(&set->store, &schedule->timeline, span);
}

void schedule_release_span(ScheduleSet *set, Schedule *schedule, Span span, double now_s) {
  release_provisional_spans(set, schedule, now_s);
  schedule->provisional_spans.count = 0;
  release_after(set, schedule, span, now_s);
}
