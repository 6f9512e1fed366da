#include "sim/study/timeline.h"

#include "sim/core/min_max.h"

#include <math.h>
#include <string.h>

// One more interval holds the drain.
constexpr int MAX_INTERVALS = 100;
// Delays are counted by their exponent and the leading bits of their mantissa, from 2^-48 s to 2^64 s.
constexpr int MANTISSA_BITS = 5;
constexpr int BUCKETS_PER_OCTAVE = 1 << MANTISSA_BITS;
constexpr int TIMELINE_OCTAVE_COUNT = 112;
constexpr int64_t FIRST_BUCKET = (1023 - 48) * BUCKETS_PER_OCTAVE;
constexpr int64_t BUCKET_COUNT = TIMELINE_OCTAVE_COUNT * BUCKETS_PER_OCTAVE;
// Keeps a time that is a multiple of the width, but for rounding, in the interval that it starts.
constexpr double BOUNDARY_TOLERANCE = 1e-12;

typedef struct {
  int64_t completions;          // by the time of completion; all other fields are by the time of arrival
  int64_t late, lost, censored; // the histogram counts the completed jobs
  double delay_sum_s, min_delay_s, max_delay_s;
} Interval;

typedef uint32_t OctaveCounts[MAX_INTERVALS + 1][BUCKETS_PER_OCTAVE];

struct JobTimeline {
  double intervals_per_s;
  double limit_s; // later times are in the drain, or widen the intervals if `is_open_ended`
  double width_s, end_s;
  int interval_count; // before `limit_s`
  bool is_open_ended;
  Arena *arena;
  const Scenario *scenario;
  int64_t (*losses)[LOSS_REASON_COUNT]; // by workload, after the warm-up
  Interval intervals[MAX_INTERVALS + 1];
  OctaveCounts *octaves[TIMELINE_OCTAVE_COUNT]; // allocated on first use
};

static constexpr Interval EMPTY_INTERVAL = {.min_delay_s = __builtin_inf()};

static void set_width(JobTimeline *timeline, double width_s, double limit_s) {
  timeline->width_s = width_s;
  timeline->intervals_per_s = (1 + BOUNDARY_TOLERANCE) / width_s;
  timeline->limit_s = limit_s * (1 - 2 * BOUNDARY_TOLERANCE);
  timeline->interval_count = (int)ceil(timeline->limit_s / width_s);
}

// Returns the least of 1, 2 and 5 times a power of ten that is at least `width_s`.
static double round_up_width_s(double width_s) {
  double power = pow(10, floor(log10(width_s))), mantissa = width_s / power * (1 - BOUNDARY_TOLERANCE);
  return power * (mantissa <= 1 ? 1 : mantissa <= 2 ? 2 : mantissa <= 5 ? 5 : 10);
}

JobTimeline *job_timeline_create(Arena *arena, const Scenario *scenario) {
  constexpr double INITIAL_WIDTH_S = 0x1p-48;
  JobTimeline *timeline = NEW(arena, JobTimeline, 1);
  timeline->arena = arena;
  timeline->scenario = scenario;
  timeline->losses = arena_alloc(arena, scenario->workload_count, sizeof *timeline->losses);
  for (int i = 0; i <= MAX_INTERVALS; i++) timeline->intervals[i] = EMPTY_INTERVAL;
  double span_s = min_double(scenario->duration_s, scenario->stop_s);
  timeline->is_open_ended = !(span_s > INITIAL_WIDTH_S && isfinite(span_s));
  if (timeline->is_open_ended)
    set_width(timeline, INITIAL_WIDTH_S, INITIAL_WIDTH_S * MAX_INTERVALS);
  else
    set_width(timeline, round_up_width_s(span_s / MAX_INTERVALS), span_s);
  return timeline;
}

static void move_interval(JobTimeline *timeline, int from, int to) {
  Interval source = timeline->intervals[from], *target = &timeline->intervals[to];
  timeline->intervals[from] = EMPTY_INTERVAL;
  *target = (Interval){target->completions + source.completions,
                       target->late + source.late,
                       target->lost + source.lost,
                       target->censored + source.censored,
                       target->delay_sum_s + source.delay_sum_s,
                       min_double(target->min_delay_s, source.min_delay_s),
                       max_double(target->max_delay_s, source.max_delay_s)};
  for (int octave = 0; isfinite(source.min_delay_s) && octave < TIMELINE_OCTAVE_COUNT; octave++) {
    OctaveCounts *counts = timeline->octaves[octave];
    for (int i = 0; counts && i < BUCKETS_PER_OCTAVE; i++) {
      (*counts)[to][i] += (*counts)[from][i];
      (*counts)[from][i] = 0;
    }
  }
}

// Returns the index of the interval of a time at or after `limit_s`.
[[gnu::cold]] static int find_late_interval(JobTimeline *timeline, double time_s) {
  if (!timeline->is_open_ended) {
    timeline->end_s = max_double(timeline->end_s, time_s);
    return timeline->interval_count;
  }
  while (time_s >= timeline->limit_s) {
    for (int i = 1; i < MAX_INTERVALS; i++) move_interval(timeline, i, i / 2);
    set_width(timeline, 2 * timeline->width_s, 2 * timeline->width_s * MAX_INTERVALS);
  }
  return (int)(time_s * timeline->intervals_per_s);
}

static inline int find_interval(JobTimeline *timeline, double time_s) {
  return time_s < timeline->limit_s ? (int)(time_s * timeline->intervals_per_s) : find_late_interval(timeline, time_s);
}

static inline int64_t get_bucket_index(double delay_s) {
  int64_t bits = 0;
  memcpy(&bits, &delay_s, sizeof bits);
  int64_t index = (bits >> (52 - MANTISSA_BITS)) - FIRST_BUCKET;
  return (uint64_t)index < BUCKET_COUNT ? index : index < 0 ? 0 : BUCKET_COUNT - 1;
}

[[gnu::cold]] static void add_lost_job(JobTimeline *timeline, const Job *job) {
  const Scenario *scenario = timeline->scenario;
  Interval *interval = &timeline->intervals[find_interval(timeline, job->arrival_s)];
  bool is_censored = job_is_censored(scenario, job);
  ++*(is_censored ? &interval->censored : &interval->lost);
  if (!is_censored && job->arrival_s >= scenario->warmup_s)
    timeline->losses[job->workload - scenario->workloads][job->loss_reason]++;
}

void job_timeline_add(JobTimeline *timeline, const Job *job) {
  if (job->status > JOB_LATE) {
    add_lost_job(timeline, job);
    return;
  }
  timeline->intervals[find_interval(timeline, job->finish_s)].completions++;
  int index = find_interval(timeline, job->arrival_s);
  Interval *interval = &timeline->intervals[index];
  double delay_s = job->finish_s - job->arrival_s;
  interval->late += job->status;
  interval->delay_sum_s += delay_s;
  interval->min_delay_s = min_double(interval->min_delay_s, delay_s);
  interval->max_delay_s = max_double(interval->max_delay_s, delay_s);
  int64_t bucket = get_bucket_index(delay_s);
  OctaveCounts **counts = &timeline->octaves[bucket >> MANTISSA_BITS];
  if (!*counts) *counts = NEW(timeline->arena, OctaveCounts, 1);
  (**counts)[index][bucket & (BUCKETS_PER_OCTAVE - 1)]++;
}

static_assert(JOB_DONE == 0 && JOB_LATE == 1, "job_timeline_add counts late jobs by their status");

// Returns the number of completed jobs that arrived in the interval. Sets `delay_s` to the `rank`th smallest of their
// delays, counted from 1, if there is one.
static int64_t scan_histogram(const JobTimeline *timeline, int index, int64_t rank, double *delay_s) {
  const Interval *interval = &timeline->intervals[index];
  if (isinf(interval->min_delay_s)) return 0;
  int64_t count = 0;
  for (int64_t bucket = get_bucket_index(interval->min_delay_s), last = get_bucket_index(interval->max_delay_s);
       bucket <= last; bucket++) {
    OctaveCounts *counts = timeline->octaves[bucket >> MANTISSA_BITS];
    if (!counts) {
      bucket |= BUCKETS_PER_OCTAVE - 1;
      continue;
    }
    count += (*counts)[index][bucket & (BUCKETS_PER_OCTAVE - 1)];
    if (count < rank) continue;
    int64_t middle_bits = (2 * (bucket + FIRST_BUCKET) + 1) << (51 - MANTISSA_BITS);
    memcpy(delay_s, &middle_bits, sizeof *delay_s);
    *delay_s = rank == 1 ? interval->min_delay_s : fmin(fmax(*delay_s, interval->min_delay_s), interval->max_delay_s);
    break;
  }
  return count;
}

// Uses the nearest-rank method, with lost jobs ranked last.
static double compute_percentile_s(const JobTimeline *timeline, int index, int64_t completed_count, int percent) {
  const Interval *interval = &timeline->intervals[index];
  int64_t rank = ((completed_count + interval->lost) * percent + 99) / 100;
  if (!rank) return NAN;
  double delay_s = rank > completed_count ? INFINITY : interval->max_delay_s;
  if (rank < completed_count) scan_histogram(timeline, index, rank, &delay_s);
  return delay_s;
}

static void write_interval(const JobTimeline *timeline, int index, double start_s, double end_s, Spool *spool) {
  static const RowShape shape = {"timeline_rows", nullptr,
                                 "position, start_s, end_s, arrivals, completions, late, lost, mean_delay_s,"
                                 " p50_delay_s, p95_delay_s, p99_delay_s, max_delay_s"};
  const Interval *interval = &timeline->intervals[index];
  int64_t count = scan_histogram(timeline, index, INT64_MAX, &(double){});
  spool_add_row(
      spool, &shape, NO_STRINGS,
      NUMBERS(index, start_s, end_s, count + interval->lost + interval->censored, interval->completions, interval->late,
              interval->lost, count ? interval->delay_sum_s / count : NAN,
              compute_percentile_s(timeline, index, count, 50), compute_percentile_s(timeline, index, count, 95),
              compute_percentile_s(timeline, index, count, 99), compute_percentile_s(timeline, index, count, 100)));
}

static bool is_empty(const Interval *interval) {
  return !interval->completions && !interval->lost && !interval->censored && isinf(interval->min_delay_s);
}

void job_timeline_write(const JobTimeline *timeline, Spool *spool) {
  static const RowShape loss_shape = {"loss_counts", nullptr, "position, reason, jobs"};
  const Scenario *scenario = timeline->scenario;
  int count = timeline->interval_count;
  double span_s = timeline->is_open_ended ? INFINITY : min_double(scenario->duration_s, scenario->stop_s);
  while (timeline->is_open_ended && count && is_empty(&timeline->intervals[count - 1])) count--;
  for (int i = 0; i < count; i++)
    write_interval(timeline, i, i * timeline->width_s, min_double((i + 1) * timeline->width_s, span_s), spool);
  if (!timeline->is_open_ended && !is_empty(&timeline->intervals[count]))
    write_interval(timeline, count, span_s, max_double(span_s, timeline->end_s), spool);
  for (int32_t workload = 0; workload < scenario->workload_count; workload++)
    for (int reason = 0; reason < LOSS_REASON_COUNT; reason++)
      if (timeline->losses[workload][reason])
        spool_add_row(spool, &loss_shape, NO_STRINGS, NUMBERS(workload, reason, timeline->losses[workload][reason]));
}
