// A histogram of delays whose buckets are at most 0.8% wide, for percentiles in constant memory.
#pragma once

#include "sim/core/arena.h"

#include <assert.h>
#include <string.h>

// The bucket index is the exponent and the leading mantissa bits of the delay. Octave 0 holds all below 2^-47 s.
constexpr int OCTAVE_BITS = 7;
constexpr int OCTAVE_BUCKETS = 1 << OCTAVE_BITS;
constexpr int OCTAVE_COUNT = 112;
constexpr int FIRST_EXPONENT = 1023 - 48;

typedef struct {
  int64_t count;
  double sum_s;
} Bucket;

// A zero-initialized histogram is empty.
typedef struct {
  Bucket *octaves[OCTAVE_COUNT]; // allocated on first use
} Histogram;

// `delay_s` is finite and not negative.
static inline void histogram_add(Arena *arena, Histogram *histogram, double delay_s) {
  assert(delay_s >= 0);
  int64_t bits = 0;
  memcpy(&bits, &delay_s, sizeof bits);
  int64_t index = (bits >> (52 - OCTAVE_BITS)) - (int64_t)FIRST_EXPONENT * OCTAVE_BUCKETS;
  if (index < OCTAVE_BUCKETS) index = 0;
  if (index >= OCTAVE_COUNT * OCTAVE_BUCKETS) index = OCTAVE_COUNT * OCTAVE_BUCKETS - 1;
  Bucket **octave = &histogram->octaves[index >> OCTAVE_BITS];
  if (!*octave) *octave = NEW(arena, Bucket, OCTAVE_BUCKETS);
  Bucket *bucket = &(*octave)[index & (OCTAVE_BUCKETS - 1)];
  bucket->count++;
  bucket->sum_s += delay_s;
}

void histogram_merge(Arena *arena, Histogram *target, const Histogram *source);

// Returns the `rank`th smallest delay, counted from 1, as the mean of its bucket; infinite if `rank` exceeds the count.
double histogram_get_delay_at_rank_s(const Histogram *histogram, int64_t rank);

typedef struct {
  double low_s, high_s; // its bounds
  double min_s, max_s;  // the means of its first and last non-empty buckets
  int64_t count;
} DelayRange;

// Calls `visit` for each non-empty range of four buckets, in ascending order.
void histogram_visit(const Histogram *histogram, void (*visit)(void *context, const DelayRange *range), void *context);
