#include "sim/core/clock.h"

#include "sim/core/min_max.h"

static void align_background_timers(Clock *clock, Timer *first) {
  Calendar *calendar = &clock->background;
  clock->due_timers.count = 0;
  LIST_PUSH(clock->arena, clock->due_timers, first);
  while (clock_is_due(clock, calendar->next_s)) {
    Timer *timer = calendar_pop(calendar);
    LIST_PUSH(clock->arena, clock->due_timers, timer);
  }
  clock->now_s = max_double(clock->now_s, clock->due_timers.items[clock->due_timers.count - 1]->time_s);
  for (int32_t i = 0; i < clock->due_timers.count; i++)
    calendar_set(calendar, clock->due_timers.items[i], clock->now_s, clock->due_timers.items[i]->tie_breaker);
}

void clock_fire_background(Clock *clock) {
  Calendar *calendar = &clock->background;
  Timer *timer = calendar_pop(calendar);
  if (!clock->background_is_aligned && clock_is_due(clock, calendar->next_s)) {
    align_background_timers(clock, timer);
    timer = calendar_pop(calendar);
  }
  clock->now_s = max_double(clock->now_s, timer->time_s);
  timer->type->fire(clock, timer);
  clock->background_is_aligned = clock_is_due(clock, calendar->next_s);
}
