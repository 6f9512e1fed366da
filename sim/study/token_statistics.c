#include "sim/study/token_statistics.h"

#include <math.h>

// A request that `stop` cut off has no time to count.
static void add_time(Arena *arena, Histogram *histogram, int64_t *count, double time_s, bool is_censored) {
  *count += !isnan(time_s) || !is_censored;
  if (!isnan(time_s)) histogram_add(arena, histogram, time_s);
}

void token_statistics_add(Arena *arena, TokenStatistics *statistics, const Scenario *scenario, const Job *job) {
  bool is_censored = job_is_censored(scenario, job);
  for (const Task *task = job->tasks; task < job->tasks + job->task_count; task++) {
    const ServiceRequest *request = task->request;
    if (!request || !request->output_tokens) continue;
    add_time(arena, &statistics->first_token_times, &statistics->first_token_count, request->time_to_first_token_s,
             is_censored);
    if (request->output_tokens > 1)
      add_time(arena, &statistics->later_token_times, &statistics->later_token_count, request->time_per_output_token_s,
               is_censored);
  }
}

void token_statistics_merge(Arena *arena, TokenStatistics *target, const TokenStatistics *source) {
  target->first_token_count += source->first_token_count;
  target->later_token_count += source->later_token_count;
  histogram_merge(arena, &target->first_token_times, &source->first_token_times);
  histogram_merge(arena, &target->later_token_times, &source->later_token_times);
}

static double get_percentile_s(const Histogram *histogram, int64_t count, int percent) {
  return count ? histogram_get_delay_at_rank_s(histogram, (count * percent + 99) / 100) : NAN;
}

void token_statistics_get_percentiles(const TokenStatistics *statistics, double percentiles_s[TOKEN_COLUMN_COUNT]) {
  static const int PERCENTS[] = {50, 95, 99};
  static const TokenStatistics EMPTY = {};
  if (!statistics) statistics = &EMPTY;
  for (int i = 0; i < COUNT_OF(PERCENTS); i++) {
    percentiles_s[i] = get_percentile_s(&statistics->first_token_times, statistics->first_token_count, PERCENTS[i]);
    percentiles_s[COUNT_OF(PERCENTS) + i] =
        get_percentile_s(&statistics->later_token_times, statistics->later_token_count, PERCENTS[i]);
  }
}
