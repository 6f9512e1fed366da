#include "sim/core/calendar.h"

#include "sim/core/min_max.h"

#include <assert.h>
#include <math.h>
#ifdef __SSE2__
#include <emmintrin.h>
#endif

constexpr uint32_t ALL_LEAVES_MASK = (1U << TOURNAMENT_LEAF_COUNT) - 1;
constexpr int TIMERS_PER_BUCKET = 7;
constexpr int MIN_POPS_PER_TUNING = 1024;
// From these sizes on, the owners of timers exceed the first-level cache, and the data that they point to the second.
constexpr int MIN_BUCKETS_TO_PREFETCH_OWNERS = 512;
constexpr int MIN_BUCKETS_TO_PREFETCH_STEPS = 4096;
constexpr size_t OWNER_BYTES = 192; // prefetched from the address of a timer

static constexpr TournamentKey FREE_LEAF_KEY = {INFINITY, INFINITY};

static inline TournamentKey min_key(TournamentKey a, TournamentKey b) {
#ifdef __SSE2__
  return _mm_min_pd(a, b);
#else
  return (TournamentKey){a[0] < b[0] ? a[0] : b[0], a[1] < b[1] ? a[1] : b[1]};
#endif
}

static inline TournamentKey find_min_key(const TournamentKey keys[TOURNAMENT_ARITY]) {
  return min_key(min_key(keys[0], keys[1]), min_key(keys[2], keys[3]));
}

typedef uint64_t KeyBits [[gnu::vector_size(sizeof(TournamentKey))]];

// In vector registers throughout, since each event waits for the result.
static inline TournamentKey make_key(double time_s, uint64_t leaf) {
  KeyBits bits = (KeyBits)(TournamentKey){time_s, time_s};
  return (TournamentKey)((bits & (KeyBits){UINT64_MAX, -(uint64_t)TOURNAMENT_LEAF_COUNT}) | (KeyBits){0, leaf});
}

static inline uint64_t get_root_tag(const Calendar *calendar) {
  return ((KeyBits)calendar->root_key)[1];
}

static inline bool timer_precedes(const Timer *a, const Timer *b) {
  return a->time_s != b->time_s ? a->time_s < b->time_s : a->tie_breaker < b->tie_breaker;
}

static inline void set_leaf_key(Calendar *calendar, uint64_t leaf, TournamentKey key) {
  calendar->leaf_keys[leaf] = key;
  calendar->group_keys[leaf / TOURNAMENT_ARITY] =
      find_min_key(&calendar->leaf_keys[leaf & -(uint64_t)TOURNAMENT_ARITY]);
  calendar->root_key = find_min_key(calendar->group_keys);
}

static inline void free_leaf(Calendar *calendar, uint64_t leaf) {
  calendar->free_leaf_mask |= 1U << leaf;
  set_leaf_key(calendar, leaf, FREE_LEAF_KEY);
}

// There must be a free leaf. A new key can only lower the minima.
static inline void occupy_leaf(Calendar *calendar, Timer *timer, double time_s) {
  uint64_t leaf = (unsigned)__builtin_ctz(calendar->free_leaf_mask);
  TournamentKey key = make_key(time_s, leaf);
  calendar->free_leaf_mask &= calendar->free_leaf_mask - 1;
  calendar->leaf_timers[leaf] = timer;
  calendar->leaf_keys[leaf] = key;
  calendar->group_keys[leaf / TOURNAMENT_ARITY] = min_key(key, calendar->group_keys[leaf / TOURNAMENT_ARITY]);
  calendar->root_key = min_key(key, calendar->root_key);
  timer->location = TIMER_IN_TOURNAMENT;
  timer->slot = leaf;
}

// The tournament must not be empty.
static Timer *scan_tournament(const Calendar *calendar) {
  Timer *first = nullptr;
  for (uint32_t mask = ~calendar->free_leaf_mask & ALL_LEAVES_MASK; mask; mask &= mask - 1) {
    int leaf = __builtin_ctz(mask);
    if (calendar->leaf_keys[leaf][0] != calendar->root_key[0]) continue;
    if (!first || calendar->leaf_timers[leaf]->tie_breaker < first->tie_breaker) first = calendar->leaf_timers[leaf];
  }
  return first;
}

// `timer` has left the tournament, whose minimum nearly ties with it. Exchanges the two if that one is earlier.
[[gnu::noinline]] static Timer *resolve_tie(Calendar *calendar, Timer *timer) {
  Timer *rival = scan_tournament(calendar);
  if (timer_precedes(timer, rival)) return timer;
  timer->slot = rival->slot;
  calendar->leaf_timers[timer->slot] = timer;
  set_leaf_key(calendar, timer->slot, make_key(timer->time_s, timer->slot));
  return rival;
}

static inline Timer *pop_tournament(Calendar *calendar) {
  uint64_t tag = get_root_tag(calendar), leaf = tag % TOURNAMENT_LEAF_COUNT;
  Timer *timer = calendar->leaf_timers[leaf];
  free_leaf(calendar, leaf);
  if (UNLIKELY((tag ^ get_root_tag(calendar)) < TOURNAMENT_LEAF_COUNT)) timer = resolve_tie(calendar, timer);
  timer->location = TIMER_UNSET;
  return timer;
}

[[gnu::noinline]] static void insert_into_heap(Calendar *calendar, Timer *timer) {
  timer->location = TIMER_IN_HEAP;
  calendar->has_overflow = true;
  heap_set(calendar->arena, &calendar->heap, &timer->entry, timer->time_s, timer->tie_breaker);
}

static inline void insert_into_tournament(Calendar *calendar, Timer *timer) {
  if (LIKELY(calendar->free_leaf_mask))
    occupy_leaf(calendar, timer, timer->time_s);
  else
    insert_into_heap(calendar, timer);
}

// Rounding keeps this monotonic, which is all that the order needs.
static inline double get_bucket_number(const Calendar *calendar, double time_s) {
  return time_s * calendar->buckets_per_s;
}

static inline int64_t get_bucket_index(const Calendar *calendar, int64_t number) {
  return number & (calendar->bucket_count - 1);
}

static void insert_into_ring(Calendar *calendar, Timer *timer) {
  double number = get_bucket_number(calendar, timer->time_s);
  if (number < (double)calendar->first_bucket) {
    insert_into_tournament(calendar, timer);
    return;
  }
  bool is_in_ring = number < (double)(calendar->first_bucket + calendar->bucket_count);
  int64_t index = is_in_ring ? get_bucket_index(calendar, (int64_t)number) : 0;
  if (!is_in_ring || calendar->bucket_sizes[index] == CALENDAR_BUCKET_CAPACITY) {
    insert_into_heap(calendar, timer);
    return;
  }
  timer->location = TIMER_IN_BUCKET;
  timer->slot = calendar->bucket_sizes[index]++;
  calendar->buckets[index][timer->slot] = timer;
  calendar->bucketed_count++;
}

static inline void prefetch_owners(const Calendar *calendar, int64_t bucket_number, size_t size) {
  int64_t index = get_bucket_index(calendar, bucket_number);
  for (int slot = 0; slot < calendar->bucket_sizes[index]; slot++) {
    const Timer *timer = calendar->buckets[index][slot];
    prefetch_bytes(timer ? (const void *)timer : calendar, size);
  }
}

static void prefetch_upcoming_timers(const Calendar *calendar) {
  int64_t first = calendar->first_bucket;
  prefetch_bytes(calendar->buckets[get_bucket_index(calendar, first + PREFETCH_STEP_COUNT + 2)],
                 sizeof calendar->buckets[0]);
  prefetch_owners(calendar, first + PREFETCH_STEP_COUNT, OWNER_BYTES);
  for (int step = 0; step < PREFETCH_STEP_COUNT; step++) {
    int64_t index = get_bucket_index(calendar, first + PREFETCH_STEP_COUNT - 1 - step);
    for (int slot = 0; slot < calendar->bucket_sizes[index]; slot++) {
      Timer *timer = calendar->buckets[index][slot];
      if (timer && timer->type->prefetch) timer->type->prefetch(calendar->clock, timer, step);
    }
  }
}

// Moves the timers of bucket `index` to `timers`, and returns their count.
static inline int drain_bucket(Calendar *calendar, int64_t index, Timer **timers) {
  int count = 0;
  for (int slot = 0; slot < calendar->bucket_sizes[index]; slot++) {
    timers[count] = calendar->buckets[index][slot];
    count += timers[count] != nullptr;
  }
  calendar->bucket_sizes[index] = 0;
  calendar->bucketed_count -= count;
  return count;
}

static inline double get_earliest_unbucketed_s(const Calendar *calendar) {
  return min_double(calendar->root_key[0], heap_get_min_key(&calendar->heap));
}

static inline bool bucket_may_be_earlier(const Calendar *calendar) {
  return calendar->bucketed_count && get_bucket_number(calendar, calendar->next_s) >= (double)calendar->first_bucket;
}

[[gnu::noinline]] static void drain_due_buckets(Calendar *calendar) {
  do {
    if (calendar->bucket_count >= MIN_BUCKETS_TO_PREFETCH_STEPS)
      prefetch_upcoming_timers(calendar);
    else if (calendar->bucket_count >= MIN_BUCKETS_TO_PREFETCH_OWNERS)
      prefetch_owners(calendar, calendar->first_bucket + 1, OWNER_BYTES / 2);
    Timer *timers[CALENDAR_BUCKET_CAPACITY];
    int count = drain_bucket(calendar, get_bucket_index(calendar, calendar->first_bucket++), timers);
    for (int i = 0; i < count; i++) insert_into_tournament(calendar, timers[i]);
    calendar->next_s = get_earliest_unbucketed_s(calendar);
  } while (bucket_may_be_earlier(calendar));
}

static inline void update_next_time(Calendar *calendar) {
  calendar->next_s = get_earliest_unbucketed_s(calendar);
  if (bucket_may_be_earlier(calendar)) drain_due_buckets(calendar);
}

[[gnu::noinline]] static void remove_from_heap_or_bucket(Calendar *calendar, Timer *timer) {
  if (timer->location == TIMER_IN_HEAP) {
    heap_remove(&calendar->heap, &timer->entry);
    return;
  }
  calendar->buckets[get_bucket_index(calendar, (int64_t)get_bucket_number(calendar, timer->time_s))][timer->slot] =
      nullptr;
  calendar->bucketed_count--;
}

static inline void remove_timer(Calendar *calendar, Timer *timer) {
  if (timer->location == TIMER_IN_TOURNAMENT)
    free_leaf(calendar, timer->slot);
  else
    remove_from_heap_or_bucket(calendar, timer);
  timer->location = TIMER_UNSET;
}

[[gnu::noinline]] void calendar_remove(Calendar *calendar, Timer *timer) {
  assert(timer->location != TIMER_UNSET);
  remove_timer(calendar, timer);
  update_next_time(calendar);
}

[[gnu::noinline]] static void set_with_overflow(Calendar *calendar, Timer *timer, double time_s) {
  bool was_first = timer->location && timer->time_s == calendar->next_s;
  if (timer->location) remove_timer(calendar, timer);
  timer->time_s = time_s;
  if (calendar->bucket_count)
    insert_into_ring(calendar, timer);
  else
    insert_into_tournament(calendar, timer);
  if (was_first || time_s <= calendar->next_s) update_next_time(calendar);
}

[[gnu::noinline]] void calendar_set(Calendar *calendar, Timer *timer, double time_s, uint64_t tie_breaker) {
  assert(time_s >= 0 && time_s < INFINITY);
  time_s = fabs(time_s); // turns -0 into 0
  timer->tie_breaker = tie_breaker;
  if (calendar->has_overflow || !calendar->free_leaf_mask) {
    set_with_overflow(calendar, timer, time_s);
    return;
  }
  timer->time_s = time_s;
  if (timer->location)
    set_leaf_key(calendar, timer->slot, make_key(time_s, timer->slot));
  else
    occupy_leaf(calendar, timer, time_s);
  calendar->next_s = calendar->root_key[0];
}

// Moves the timers of the tournament and the old buckets to the heap, which drains as they fire.
static void resize_ring(Calendar *calendar, int64_t bucket_count, double buckets_per_s, double now_s) {
  Timer *timers[CALENDAR_BUCKET_CAPACITY];
  for (int64_t index = 0; index < calendar->bucket_count; index++)
    for (int count = drain_bucket(calendar, index, timers); count;) insert_into_heap(calendar, timers[--count]);
  for (int leaf = 0; leaf < TOURNAMENT_LEAF_COUNT && bucket_count; leaf++) {
    if (calendar->free_leaf_mask >> leaf & 1) continue;
    Timer *timer = calendar->leaf_timers[leaf];
    remove_timer(calendar, timer);
    insert_into_heap(calendar, timer);
  }
  if (bucket_count != calendar->bucket_count) {
    void *memory = arena_alloc(calendar->arena, bucket_count, sizeof calendar->buckets[0] + 1);
    arena_free(calendar->buckets);
    calendar->buckets = memory;
    calendar->bucket_sizes = (uint8_t *)(calendar->buckets + bucket_count);
  }
  calendar->bucket_count = bucket_count;
  calendar->has_overflow = bucket_count || calendar->heap.count;
  calendar->buckets_per_s = buckets_per_s;
  calendar->first_bucket = (int64_t)get_bucket_number(calendar, now_s) + 1;
}

[[gnu::noinline]] static void tune_ring(Calendar *calendar, double now_s) {
  int64_t count = (int64_t)TOURNAMENT_LEAF_COUNT - __builtin_popcount(calendar->free_leaf_mask) +
                  calendar->bucketed_count + calendar->heap.count;
  double buckets_per_s = (double)calendar->pops_per_tuning / TIMERS_PER_BUCKET / fabs(now_s - calendar->tuned_s);
  double drift = buckets_per_s / calendar->buckets_per_s;
  if (count < TOURNAMENT_LEAF_COUNT || !(buckets_per_s * now_s < 0x1p48)) {
    resize_ring(calendar, 0, 0, now_s);
  } else if (drift < 0.7 || drift > 1.5 || 3 * calendar->bucket_count < 2 * count ||
             calendar->bucket_count > 16 * count) {
    int64_t bucket_count = 1;
    while (bucket_count < count) bucket_count *= 2;
    resize_ring(calendar, bucket_count, buckets_per_s, now_s);
  }
  calendar->tuned_s = now_s;
  calendar->pops_until_tuning = calendar->pops_per_tuning = MIN_POPS_PER_TUNING + count;
}

// The heap's first timer is not later than the tournament's.
[[gnu::noinline]] static Timer *pop_heap_or_tie(Calendar *calendar) {
  Timer *timer = CONTAINER_OF(calendar->heap.items[0].entry, Timer, entry);
  if (timer->time_s == calendar->root_key[0]) {
    Timer *rival = scan_tournament(calendar);
    if (timer_precedes(rival, timer)) timer = rival;
  }
  remove_timer(calendar, timer);
  return timer;
}

[[gnu::noinline]] static Timer *pop_with_overflow(Calendar *calendar) {
  bool is_in_heap = calendar->heap.count && calendar->heap.items[0].key <= calendar->root_key[0];
  Timer *timer = is_in_heap ? pop_heap_or_tie(calendar) : pop_tournament(calendar);
  if (!--calendar->pops_until_tuning) tune_ring(calendar, timer->time_s);
  if (!calendar->bucketed_count) {
    // With no bucket in use, the ring skips to the current time.
    double number = get_bucket_number(calendar, timer->time_s);
    if (number >= (double)calendar->first_bucket && number < 0x1p50) calendar->first_bucket = (int64_t)number + 1;
    calendar->has_overflow = calendar->bucket_count || calendar->heap.count;
  }
  update_next_time(calendar);
  return timer;
}

Timer *calendar_pop(Calendar *calendar) {
  assert(calendar->next_s < INFINITY);
  if (calendar->has_overflow) return pop_with_overflow(calendar);
  Timer *timer = pop_tournament(calendar);
  if (UNLIKELY(!--calendar->pops_until_tuning)) tune_ring(calendar, timer->time_s);
  calendar->next_s = calendar->root_key[0];
  return timer;
}

void calendar_clear(Calendar *calendar) {
  while (calendar->next_s < INFINITY) calendar_pop(calendar);
  resize_ring(calendar, 0, 0, 0);
  calendar->tuned_s = 0;
  calendar->pops_until_tuning = calendar->pops_per_tuning = MIN_POPS_PER_TUNING;
}

void calendar_create(Arena *arena, Clock *clock, Calendar *calendar) {
  *calendar = (Calendar){.arena = arena, .clock = clock, .next_s = INFINITY};
  for (uint64_t leaf = 0; leaf < TOURNAMENT_LEAF_COUNT; leaf++) free_leaf(calendar, leaf);
  calendar_clear(calendar);
}
