// Simulated time and its timers.
#pragma once

#include "sim/core/calendar.h"

// Timers of one calendar with equal times fire in this order, and within a kind in the order in which they were set.
// clock_defer_timer and clock_fire_background extend that order to times that differ by rounding.
typedef enum {
  TIMER_FINISH,
  TIMER_DEADLINE,
  TIMER_ARRIVAL,
  TIMER_BACKGROUND, // faults, movement and the like, which occur whether or not there is work
} TimerKind;

// Times that differ by at most this fraction differ by rounding alone, and are one instant. It is 45 to 90 units in
// the last place: 3 us after ten years.
constexpr double TIME_TOLERANCE = 1e-14;

// The latest time that is simultaneous with `time_s`.
static inline double get_instant_end_s(double time_s) {
  return time_s * (1 + TIME_TOLERANCE);
}

// A job is on time up to this long after its deadline. The first term covers the rounding of its own durations, and
// the second that of the clock. Both scale with time; the third keeps the result above 0.
static inline double get_deadline_grace_s(double relative_deadline_s, double absolute_deadline_s) {
  return 1e-9 * relative_deadline_s + 2 * TIME_TOLERANCE * absolute_deadline_s + 1e-300;
}

struct Clock {
  Arena *arena;
  double now_s;
  double end_s;      // when the episode would end if nothing more happened; `now_s` passes it while jobs are stalled
  uint64_t sequence; // increments, to break ties in insertion order
  double slot_s;     // above 0: arrivals and completions take effect at its multiples
  Calendar work, background;
  LIST(Timer *) due_timers;   // scratch
  bool background_is_aligned; // the due timers of `background` all have the time `now_s`
};

constexpr int TIMER_KIND_SHIFT = 62;

static inline void clock_create(Arena *arena, Clock *clock) {
  clock->arena = arena;
  calendar_create(arena, clock, &clock->work);
  calendar_create(arena, clock, &clock->background);
}

static inline double clock_get_instant_end_s(const Clock *clock) {
  return get_instant_end_s(clock->now_s);
}

// Whether `time_s` is in the current instant, or before it.
static inline bool clock_is_due(const Clock *clock, double time_s) {
  return time_s <= clock_get_instant_end_s(clock);
}

// The first multiple of `slot_s` at or after `time_s`. A time that exceeds a multiple by rounding alone is that
// multiple.
static inline double round_up_to_slot(double time_s, double slot_s) {
  return __builtin_ceil(time_s / slot_s * (1 - 2 * TIME_TOLERANCE) - 1e-9) * slot_s + 0.0;
}

// The time at which an event of `time_s`, which is not in the past, takes effect.
static inline double clock_get_effective_time_s(const Clock *clock, double time_s) {
  if (LIKELY(!(clock->slot_s > 0))) return time_s;
  double boundary_s = round_up_to_slot(time_s, clock->slot_s);
  return boundary_s > clock->now_s ? boundary_s : clock->now_s;
}

static inline Calendar *clock_get_calendar(Clock *clock, TimerKind kind) {
  return kind == TIMER_BACKGROUND ? &clock->background : &clock->work;
}

static inline void timer_cancel(Clock *clock, Timer *timer, TimerKind kind) {
  if (UNLIKELY(timer->location)) calendar_remove(clock_get_calendar(clock, kind), timer);
}

// Sets or moves a timer. An infinite time cancels it.
static inline void timer_set(Clock *clock, Timer *timer, TimerKind kind, double time_s) {
  if (UNLIKELY(time_s >= __builtin_inf()))
    timer_cancel(clock, timer, kind);
  else
    calendar_set(clock_get_calendar(clock, kind), timer, time_s,
                 (uint64_t)kind << TIMER_KIND_SHIFT | clock->sequence++);
}

static inline void clock_fire_next(Clock *clock, Calendar *calendar) {
  Timer *timer = calendar_pop(calendar);
  timer->type->fire(clock, timer);
}

// Call when a work timer has fired. If others are due, sets it again so that those of earlier kinds fire first, and
// returns true.
[[nodiscard]] static inline bool clock_defer_timer(Clock *clock, Timer *timer, TimerKind kind) {
  double end_s = clock_get_instant_end_s(clock);
  if (LIKELY(clock->work.next_s > end_s) || timer->time_s >= end_s) return false;
  timer_set(clock, timer, kind, end_s);
  return true;
}

// Fires the due background timer that was set first. The clock advances to the latest time of those that are due.
void clock_fire_background(Clock *clock);
