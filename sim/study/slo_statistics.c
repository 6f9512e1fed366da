#include "sim/study/slo_statistics.h"

#include "sim/store/slo_sample.h"

#include <math.h>

struct SloStatistics {
  const Scenario *scenario;
  SloSample *samples; // the limits of all workloads, in order
  int32_t sample_count;
  int32_t *first_samples; // by workload
};

SloStatistics *slo_statistics_create(Arena *arena, const Scenario *scenario) {
  int32_t count = count_slos(scenario);
  if (!count) return nullptr;
  SloStatistics *statistics = NEW(arena, SloStatistics, 1);
  *statistics = (SloStatistics){.scenario = scenario,
                                .samples = NEW(arena, SloSample, count),
                                .first_samples = NEW(arena, int32_t, scenario->workload_count)};
  for (int32_t i = 0; i < scenario->workload_count; i++) {
    const Workload *workload = &scenario->workloads[i];
    statistics->first_samples[i] = statistics->sample_count;
    for (int32_t j = 0; j < workload->slo_count; j++)
      statistics->samples[statistics->sample_count++] = (SloSample){.arena = arena, .slo = &workload->slos[j]};
  }
  return statistics;
}

// A time may exceed its limit by the rounding error of the clock, as it may a deadline.
static void add_time(SloSample *sample, const Job *job, double time_s) {
  double limit_s = sample->slo->threshold;
  bool is_violation = time_s > limit_s + get_deadline_grace_s(limit_s, job->finish_s);
  slo_sample_add_job(sample, is_violation || sample->slo->statistic == SLO_MEAN ? time_s : fmin(time_s, limit_s),
                     is_violation);
}

static void add_token_times(SloSample *sample, const Job *job) {
  bool is_first_token = sample->slo->quantity == SLO_TIME_TO_FIRST_TOKEN;
  for (const Task *task = job->tasks; task < job->tasks + job->task_count; task++) {
    const ServiceRequest *request = task->request;
    if (!request || request->output_tokens < (is_first_token ? 1 : 2)) continue;
    double time_s = is_first_token ? request->time_to_first_token_s : request->time_per_output_token_s;
    add_time(sample, job, job_is_lost(job) || isnan(time_s) ? INFINITY : time_s);
  }
}

static void add_job(SloSample *sample, const Job *job) {
  double delay_s = job_get_delay_s(job);
  bool is_lost = job_is_lost(job);
  if (sample->slo->statistic == SLO_MET_FRACTION)
    slo_sample_add_job(sample,
                       job->status == JOB_DONE ? fmin(1, delay_s / job->relative_deadline_s)
                       : is_lost               ? INFINITY
                                               : delay_s / job->relative_deadline_s,
                       job->status != JOB_DONE);
  else if (sample->slo->statistic == SLO_LOST_FRACTION)
    slo_sample_add_job(sample, delay_s, is_lost);
  else if (sample->slo->quantity == SLO_DELAY)
    add_time(sample, job, delay_s);
  else
    add_token_times(sample, job);
}

void slo_statistics_add(SloStatistics *statistics, const Job *job) {
  if (job_is_censored(statistics->scenario, job)) return;
  SloSample *samples = &statistics->samples[statistics->first_samples[job->workload - statistics->scenario->workloads]];
  for (int32_t i = 0; i < job->workload->slo_count; i++) add_job(&samples[i], job);
}

static bool has_random_phases(const Scenario *scenario) {
  int64_t periodic_count = 0;
  bool is_random = false;
  for (const Workload *workload = scenario->workloads; workload < scenario->workloads + scenario->workload_count;
       workload++) {
    if (workload->arrivals.kind != ARRIVALS_PERIODIC) continue;
    periodic_count += workload->source_count;
    is_random |= isnan(workload->arrivals.phase_s);
  }
  return is_random && periodic_count > 1;
}

// Returns the reason why the batches of one run do not show the variance between runs, or NULL.
static const char *find_variance_between_runs(const Scenario *scenario, bool is_trained) {
  if (is_trained) return "one replication of a training";
  if (scenario->random_layouts) return "one replication of random positions";
  if (has_random_phases(scenario)) return "one replication of random phases";
  for (const NodeGroup *group = scenario->groups; group < scenario->groups + scenario->group_count; group++) {
    if (group->speed_distribution.kind != DISTRIBUTION_CONSTANT) return "one replication of random speeds";
    if (group->movement.kind == MOVEMENT_RANDOM_WAYPOINT) return "one replication of random movement";
  }
  for (const CellSpec *cell = scenario->cells; cell < scenario->cells + scenario->cell_count; cell++)
    if (cell->radio && cell->radio->channel.shadowing_db > 0) return "one replication of shadowing";
  for (int32_t i = 0; i < scenario->fault_count; i++)
    if (scenario->faults[i].mean_time_to_failure_s > 0) return "one replication of random faults";
  return nullptr;
}

void slo_statistics_write(SloStatistics *statistics, const Scenario *scenario, bool is_trained, Spool *spool) {
  static const RowShape sample_shape = {"slo_samples", "verdict, reason",
                                        "position, jobs, lost, total, value, low, high"};
  static const RowShape range_shape = {"slo_buckets", nullptr, "position, low_s, min_s, max_s, jobs"};
  const char *hidden_variance = find_variance_between_runs(scenario, is_trained);
  for (int32_t position = 0; position < statistics->sample_count; position++) {
    SloSample *sample = &statistics->samples[position];
    SloTotals totals = slo_sample_sum_totals(sample);
    SloEstimate estimate = slo_sample_estimate(sample);
    if (hidden_variance) estimate = (SloEstimate){estimate.value, NAN, NAN, VERDICT_INCONCLUSIVE, hidden_variance};
    spool_add_row(spool, &sample_shape, STRINGS(VERDICT_NAMES[estimate.verdict], estimate.reason),
                  NUMBERS(position, totals.job_count, totals.lost_count, totals.total, estimate.value, estimate.low,
                          estimate.high));
    for (int32_t i = 0; i < sample->ranges.count; i++) {
      const TimeRangeCounts *range = sample->ranges.items[i];
      spool_add_row(spool, &range_shape, NO_STRINGS,
                    NUMBERS(position, range->low_s, range->min_s, range->max_s, sum_range_counts(range)));
    }
  }
}
