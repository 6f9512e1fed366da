// The distributions of the token times of requests to language models.
#pragma once

#include "sim/model/engine/job.h"
#include "sim/study/histogram.h"

// All zeros is empty.
typedef struct {
  int64_t first_token_count, later_token_count; // requests, including the lost ones, which the histograms omit
  Histogram first_token_times, later_token_times;
} TokenStatistics;

void token_statistics_add(Arena *arena, TokenStatistics *statistics, const Scenario *scenario, const Job *job);
void token_statistics_merge(Arena *arena, TokenStatistics *target, const TokenStatistics *source);

#define TOKEN_COLUMNS                                                                                                  \
  "p50_time_to_first_token_s, p95_time_to_first_token_s, p99_time_to_first_token_s, p50_time_per_output_token_s,"      \
  " p95_time_per_output_token_s, p99_time_per_output_token_s"

constexpr int TOKEN_COLUMN_COUNT = 6;

// Writes the values of TOKEN_COLUMNS, by nearest rank with lost requests last. They are NaN without requests, or if
// `statistics` is NULL.
void token_statistics_get_percentiles(const TokenStatistics *statistics, double percentiles_s[TOKEN_COLUMN_COUNT]);
