// A priority queue of timers whose cost per operation does not grow with their number.
//
// The earliest few are in a 4-ary tournament tree. When there are many, later ones are unsorted in a ring of
// buckets, each a time interval whose width follows the event rate. Timers that fit neither are in a heap, so bursts
// and distant timers cost a logarithm.
#pragma once

#include "sim/core/heap.h"

typedef struct Clock Clock;
typedef struct Timer Timer;

constexpr int PREFETCH_STEP_COUNT = 4;

typedef struct {
  void (*fire)(Clock *clock, Timer *timer);
  // Optional. Where timers are too many for the cache, it is called with each step in turn shortly before `fire`,
  // to prefetch the data one more indirection away. It may be skipped, and changes nothing.
  void (*prefetch)(Clock *clock, Timer *timer, int step);
} TimerType;

typedef enum : uint8_t { TIMER_UNSET, TIMER_IN_TOURNAMENT, TIMER_IN_BUCKET, TIMER_IN_HEAP } TimerLocation;

// All zeros is an unset timer. One that fires often should be the first member of its owner, which is then prefetched.
struct Timer {
  double time_s;
  uint64_t tie_breaker;
  const TimerType *type;
  HeapEntry entry;
  TimerLocation location;
  uint8_t slot; // index of its tournament leaf, or within its bucket
};

constexpr int TOURNAMENT_ARITY = 4;
constexpr int TOURNAMENT_LEAF_COUNT = TOURNAMENT_ARITY * TOURNAMENT_ARITY;
constexpr int CALENDAR_BUCKET_CAPACITY = 16;

// Lane 0 is a time. Lane 1 is that time with its lowest bits replaced by the index of its leaf, so one vector minimum
// finds both the earliest time and, unless times nearly tie, its timer. Both are infinite in a free leaf.
typedef double TournamentKey [[gnu::vector_size(16)]];

typedef struct {
  double next_s; // of the first timer; infinite if there is none
  TournamentKey root_key, group_keys[TOURNAMENT_ARITY], leaf_keys[TOURNAMENT_LEAF_COUNT];
  Timer *leaf_timers[TOURNAMENT_LEAF_COUNT];
  uint32_t free_leaf_mask;
  bool has_overflow; // the heap or the ring may be in use
  int32_t bucketed_count;
  Heap heap;

  Timer *(*buckets)[CALENDAR_BUCKET_CAPACITY]; // NULL in the slot of a removed timer
  uint8_t *bucket_sizes;
  int64_t bucket_count; // a power of 2, or 0
  int64_t first_bucket; // counted from time 0; earlier ones have been drained
  double buckets_per_s; // 0 while there are no buckets
  int64_t pops_until_tuning, pops_per_tuning;
  double tuned_s;
  Arena *arena;
  Clock *clock;
} Calendar;

void calendar_create(Arena *arena, Clock *clock, Calendar *calendar);
// Removes every timer, so that time may restart from 0.
void calendar_clear(Calendar *calendar);
// Sets or moves a timer. `time_s` is finite, and before that of the last timer popped by rounding at most.
void calendar_set(Calendar *calendar, Timer *timer, double time_s, uint64_t tie_breaker);
// `timer` must be set.
void calendar_remove(Calendar *calendar, Timer *timer);
// Removes and returns the earliest timer. The calendar must not be empty.
Timer *calendar_pop(Calendar *calendar);

// Without the empty assembly, GCC drops calls to functions that only prefetch.
static inline void prefetch(const void *address) {
  __builtin_prefetch(address);
  __asm__ volatile("");
}

static inline void prefetch_bytes(const void *start, size_t size) {
  for (size_t offset = 0; offset + 1 < size; offset += 64) prefetch((const char *)start + offset);
  if (size > 64) prefetch((const char *)start + size - 1);
}
