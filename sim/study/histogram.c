#include "sim/study/histogram.h"

#include <math.h>

constexpr int BUCKETS_PER_RANGE = 4;

void histogram_merge(Arena *arena, Histogram *target, const Histogram *source) {
  for (int octave = 0; octave < OCTAVE_COUNT; octave++) {
    if (!source->octaves[octave]) continue;
    if (!target->octaves[octave]) target->octaves[octave] = NEW(arena, Bucket, OCTAVE_BUCKETS);
    for (int i = 0; i < OCTAVE_BUCKETS; i++) {
      target->octaves[octave][i].count += source->octaves[octave][i].count;
      target->octaves[octave][i].sum_s += source->octaves[octave][i].sum_s;
    }
  }
}

double histogram_get_delay_at_rank_s(const Histogram *histogram, int64_t rank) {
  for (int octave = 0; octave < OCTAVE_COUNT; octave++)
    for (int i = 0; histogram->octaves[octave] && i < OCTAVE_BUCKETS; i++) {
      const Bucket *bucket = &histogram->octaves[octave][i];
      rank -= bucket->count;
      if (rank <= 0) return bucket->sum_s / bucket->count;
    }
  return INFINITY;
}

static double get_bucket_start_s(int octave, int bucket) {
  return octave ? ldexp(1 + (double)bucket / OCTAVE_BUCKETS, octave + FIRST_EXPONENT - 1023) : 0;
}

void histogram_visit(const Histogram *histogram, void (*visit)(void *context, const DelayRange *range), void *context) {
  for (int octave = 0; octave < OCTAVE_COUNT; octave++)
    for (int first = 0; histogram->octaves[octave] && first < OCTAVE_BUCKETS; first += BUCKETS_PER_RANGE) {
      DelayRange range = {};
      for (int i = first; i < first + BUCKETS_PER_RANGE; i++) {
        const Bucket *bucket = &histogram->octaves[octave][i];
        if (!bucket->count) continue;
        range.max_s = bucket->sum_s / bucket->count;
        if (!range.count) range.min_s = range.max_s;
        range.count += bucket->count;
      }
      if (!range.count) continue;
      range.low_s = get_bucket_start_s(octave, first);
      range.high_s = get_bucket_start_s(octave, first + BUCKETS_PER_RANGE);
      visit(context, &range);
    }
}
