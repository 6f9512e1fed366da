#include "sim/study/job_statistics.h"

#include "sim/model/engine/usage.h"
#include "sim/store/job_log.h"
#include "sim/study/histogram.h"
#include "sim/study/token_statistics.h"

#include <math.h>

typedef struct {
  int64_t by_status[JOB_RUNNING];
  int64_t tasks, with_deadline, done_without_deadline, censored, rewarded;
  double delay_s, max_delay_s, energy_j, reward, reward_bound, delay_bound_s;
  Histogram delays;        // of completed jobs
  TokenStatistics *tokens; // NULL without services
} JobSums;

typedef struct {
  int64_t parts, finished_parts;
  double share, transfer_energy_j, compute_energy_j;
  double upload_s, wait_s, compute_s, download_s; // of finished parts
} TierSums;

struct JobStatistics {
  Arena *arena;
  const Scenario *scenario;
  JobSums *workloads;
  TierSums tiers[TIER_COUNT];
  double weighted_task_count, weighted_arrival_s, weighted_size_bits, weighted_work_cycles; // for `jobs_digest`
};

JobStatistics *job_statistics_create(Arena *arena, const Scenario *scenario) {
  JobStatistics *statistics = NEW(arena, JobStatistics, 1);
  statistics->arena = arena;
  statistics->scenario = scenario;
  statistics->workloads = NEW(arena, JobSums, scenario->workload_count);
  for (int32_t i = 0; scenario->services && i < scenario->workload_count; i++)
    statistics->workloads[i].tokens = NEW(arena, TokenStatistics, 1);
  return statistics;
}

static void add_part(TierSums *sums, const Part *part) {
  sums->parts++;
  sums->share += part->share;
  sums->transfer_energy_j += part->transfer_energy_j;
  sums->compute_energy_j += part->compute_energy_j;
  if (part->state != PART_FINISHED) return;
  sums->finished_parts++;
  sums->upload_s += part->queued_s - part->assigned_s;
  sums->wait_s += part->start_s - part->queued_s;
  sums->compute_s += part->finish_s - part->start_s;
  sums->download_s += part->returned_s - part->finish_s;
}

// Sums the sampled properties of `job`, which neither the policy nor the network affects. The weight is a hash of its
// id.
static void add_to_digest(JobStatistics *statistics, const Job *job) {
  const Task *task = job->tasks;
  double weight = (double)(int64_t)((uint64_t)(job->id + 1) * 0x9e3779b97f4a7c15 >> 40);
  statistics->weighted_task_count += weight * job->task_count;
  statistics->weighted_arrival_s += weight * job->arrival_s;
  statistics->weighted_size_bits += weight * task->size_bits;
  statistics->weighted_work_cycles += task->spec && task->spec->time_count ? 0 : weight * task->work_cycles;
}

// The last bits of a random variate depend on the CPU, through libm, and those of a sum on the order in which jobs
// end. The sums are therefore rounded to DIGEST_BITS. Scaling them by an irrational number keeps round values away
// from the boundaries of that rounding.
static double compute_digest(const JobStatistics *statistics) {
  constexpr int DIGEST_BITS = 24;
  const double sums[] = {statistics->weighted_task_count, statistics->weighted_arrival_s,
                         statistics->weighted_size_bits, statistics->weighted_work_cycles};
  uint64_t hash = 0;
  for (int i = 0; i < COUNT_OF(sums); i++) {
    uint64_t bits = 0;
    memcpy(&bits, &(double){sums[i] * M_LN2}, sizeof bits);
    hash = hash_mix(hash, bits >> (52 - DIGEST_BITS));
  }
  return (double)(hash >> 12);
}

void job_statistics_add(JobStatistics *statistics, const Job *job, double reward, double reward_bound,
                        double delay_bound_s) {
  JobSums *sums = &statistics->workloads[job->workload - statistics->scenario->workloads];
  assert(job->status < JOB_RUNNING);
  sums->by_status[job->status]++;
  sums->tasks += job->task_count;
  sums->with_deadline += job->relative_deadline_s < INFINITY;
  sums->done_without_deadline += job->status == JOB_DONE && job->relative_deadline_s == INFINITY;
  sums->energy_j += job->energy_j;
  sums->delay_bound_s += delay_bound_s;
  if (!isnan(reward)) {
    sums->rewarded++;
    sums->reward += reward;
    sums->reward_bound += reward_bound;
  }
  if (!job_is_lost(job)) {
    double delay_s = job_get_delay_s(job);
    if (delay_s > sums->max_delay_s) sums->max_delay_s = delay_s;
    sums->delay_s += delay_s;
    histogram_add(statistics->arena, &sums->delays, delay_s);
  } else if (job_is_censored(statistics->scenario, job))
    sums->censored++;
  else
    sums->max_delay_s = INFINITY;
  for (const Task *task = job->tasks; task < job->tasks + job->task_count; task++)
    for (const Part *part = task->parts; part; part = part->next)
      add_part(&statistics->tiers[get_node_tier(statistics->scenario, part->node)], part);
  if (sums->tokens) token_statistics_add(statistics->arena, sums->tokens, statistics->scenario, job);
  add_to_digest(statistics, job);
}

static void add_sums(Arena *arena, JobSums *target, const JobSums *source) {
  for (int status = 0; status < JOB_RUNNING; status++) target->by_status[status] += source->by_status[status];
  target->tasks += source->tasks;
  target->with_deadline += source->with_deadline;
  target->done_without_deadline += source->done_without_deadline;
  target->censored += source->censored;
  target->rewarded += source->rewarded;
  target->delay_s += source->delay_s;
  target->max_delay_s = fmax(target->max_delay_s, source->max_delay_s);
  target->energy_j += source->energy_j;
  target->reward += source->reward;
  target->reward_bound += source->reward_bound;
  target->delay_bound_s += source->delay_bound_s;
  histogram_merge(arena, &target->delays, &source->delays);
  if (source->tokens) token_statistics_merge(arena, target->tokens, source->tokens);
}

static double compute_mean(double sum, double count) {
  return count > 0 ? sum / count : NAN;
}

// Uses the nearest-rank method, with lost jobs ranked last.
static double compute_percentile_s(const JobSums *sums, int64_t jobs, int per_mille) {
  return jobs ? fmin(histogram_get_delay_at_rank_s(&sums->delays, (jobs * per_mille + 999) / 1000), sums->max_delay_s)
              : NAN;
}

#define JOB_COLUMNS                                                                                                    \
  "tasks, jobs_with_deadline, jobs, done, late, dropped, failed, unfinished, met_fraction, mean_delay_s, p50_delay_s," \
  " p95_delay_s, p99_delay_s, p999_delay_s, max_delay_s, mean_reward, reward_bound, delay_bound_s, censored, "         \
  "met_fraction_jobs, " TOKEN_COLUMNS

// The numeric columns of `shape` are JOB_COLUMNS, followed by those of `others`.
static void write_sums(Spool *spool, const RowShape *shape, const JobSums *sums, const char *const *strings,
                       int string_count, const double *others, int other_count) {
  const int64_t *count = sums->by_status;
  int64_t completed = count[JOB_DONE] + count[JOB_LATE];
  int64_t jobs = completed + count[JOB_DROPPED] + count[JOB_FAILED] + count[JOB_UNFINISHED];
  int64_t uncensored = jobs - sums->censored;
  // `met_fraction` is over the jobs that have a deadline or, if none has one, over all jobs.
  int64_t met_count = count[JOB_DONE] - (sums->with_deadline ? sums->done_without_deadline : 0);
  int64_t met_fraction_jobs = sums->with_deadline ? sums->with_deadline - sums->censored : jobs;
  const double job_columns[] = {sums->tasks,
                                sums->with_deadline,
                                jobs,
                                count[JOB_DONE],
                                count[JOB_LATE],
                                count[JOB_DROPPED],
                                count[JOB_FAILED],
                                count[JOB_UNFINISHED],
                                compute_mean(met_count, met_fraction_jobs),
                                compute_mean(sums->delay_s, completed),
                                compute_percentile_s(sums, uncensored, 500),
                                compute_percentile_s(sums, uncensored, 950),
                                compute_percentile_s(sums, uncensored, 990),
                                compute_percentile_s(sums, uncensored, 999),
                                uncensored ? sums->max_delay_s : NAN,
                                compute_mean(sums->reward, sums->rewarded),
                                compute_mean(sums->reward_bound, sums->rewarded),
                                compute_mean(sums->delay_bound_s, jobs),
                                sums->censored,
                                met_fraction_jobs};
  double numbers[SPOOL_MAX_NUMBERS];
  double *token_columns = mempcpy(numbers, job_columns, sizeof job_columns);
  token_statistics_get_percentiles(sums->tokens, token_columns);
  memcpy(token_columns + TOKEN_COLUMN_COUNT, others, other_count * sizeof *others);
  spool_add_row(spool, shape, strings, string_count, numbers, COUNT_OF(job_columns) + TOKEN_COLUMN_COUNT + other_count);
}

typedef struct {
  Spool *spool;
  int32_t workload;
} RangeWriter;

static void write_range(void *context, const DelayRange *range) {
  static const RowShape shape = {"delay_buckets", nullptr, "position, low_s, high_s, jobs, min_s, max_s"};
  const RangeWriter *writer = context;
  spool_add_row(writer->spool, &shape, NO_STRINGS,
                NUMBERS(writer->workload, range->low_s, range->high_s, range->count, range->min_s,
                        range->max_s > range->min_s ? range->max_s : NAN));
}

static void write_tiers(const JobStatistics *statistics, const Sim *sim, Spool *spool) {
  static const RowShape shape = {
      "tier_rows", "tier",
      "position, parts, share, transfer_energy_j, compute_energy_j, node_energy_j, mean_upload_s,"
      " mean_wait_s, mean_compute_s, mean_download_s"};
  double node_energy_j[TIER_COUNT] = {0}, shares = 0;
  bool exists[TIER_COUNT] = {0};
  for (int32_t node = 0; node < statistics->scenario->node_count; node++) {
    exists[get_node_tier(statistics->scenario, node)] = true;
    node_energy_j[get_node_tier(statistics->scenario, node)] += sim_get_node_usage(sim, node).energy_j;
  }
  for (Tier tier = 0; tier < TIER_COUNT; tier++) shares += statistics->tiers[tier].share;
  for (Tier tier = 0; tier < TIER_COUNT; tier++) {
    const TierSums *sums = &statistics->tiers[tier];
    const char *name = get_tier_name(tier);
    double finished = sums->finished_parts;
    if (exists[tier])
      spool_add_row(spool, &shape, STRINGS(name),
                    NUMBERS(tier, sums->parts, compute_mean(sums->share, shares), sums->transfer_energy_j,
                            sums->compute_energy_j, node_energy_j[tier], compute_mean(sums->upload_s, finished),
                            compute_mean(sums->wait_s, finished), compute_mean(sums->compute_s, finished),
                            compute_mean(sums->download_s, finished)));
  }
}

void job_statistics_write(JobStatistics *statistics, const Sim *sim, RunFlags flags, Spool *spool) {
  static const RowShape workload_shape = {"workload_summary", "workload, task", JOB_COLUMNS ", energy_j, position"};
  static const RowShape run_shape = {"run_totals", "overloaded",
                                     JOB_COLUMNS
                                     ", task_energy_j, total_energy_j, load_std_s, episodes, measured_s, jobs_digest,"
                                     " device_energy_j, uses_reward, cost, carbon_g, cold_starts"};
  const Scenario *scenario = statistics->scenario;
  JobSums all = {.tokens = &(TokenStatistics){}};
  for (int32_t i = 0; i < scenario->workload_count; i++) {
    const JobSums *sums = &statistics->workloads[i];
    write_sums(spool, &workload_shape, sums,
               STRINGS(scenario->workloads[i].name, job_log_get_implicit_task_name(&scenario->workloads[i])),
               NUMBERS(sums->energy_j, i));
    histogram_visit(&sums->delays, write_range, &(RangeWriter){spool, i});
    add_sums(statistics->arena, &all, sums);
  }
  Usage usage = sim_get_usage(sim);
  write_sums(spool, &run_shape, &all, STRINGS(flags.overloaded),
             NUMBERS(all.energy_j, usage.node_energy_j + usage.link_energy_j, usage.load_std_s, scenario->episodes,
                     usage.measured_s, compute_digest(statistics), usage.device_energy_j, flags.uses_reward,
                     usage.charges.cost, usage.charges.carbon_g, sim_get_cold_start_count(sim)));
  write_tiers(statistics, sim, spool);
}
