#include "sim/store/log_summaries.h"

#include "sim/core/min_max.h"

#include <math.h>

typedef struct {
  int64_t completed, late, lost;
  double delay_s, max_delay_s;
} SourceSums;

typedef struct {
  int64_t parts;
  double wait_s, compute_s, slowdown_s;
} NodeSums;

typedef struct {
  int32_t episode; // -1 before the first job
  int64_t first_job_id, last_job_id;
  double max_lifetime_s, end_s;
} EpisodeExtent;

typedef struct {
  int64_t job_id;
  double delay_s;
} SlowJob;

constexpr int MAX_SLOW_JOBS = 20;

struct LogSummaries {
  Spool *spool;
  const Scenario *scenario;
  SourceSums *sources; // the controller, then the devices
  NodeSums *nodes;
  EpisodeExtent extent;
  SlowJob slow_jobs[MAX_SLOW_JOBS + 1]; // the slowest first; the last is scratch space
  int slow_job_count;
};

LogSummaries *log_summaries_create(Arena *arena, Spool *spool, const Scenario *scenario) {
  LogSummaries *summaries = NEW(arena, LogSummaries, 1);
  *summaries = (LogSummaries){.spool = spool,
                              .scenario = scenario,
                              .sources = NEW(arena, SourceSums, scenario->node_count - scenario->server_count + 1),
                              .nodes = NEW(arena, NodeSums, scenario->node_count),
                              .extent = {.episode = -1}};
  return summaries;
}

static void write_episode(const LogSummaries *summaries) {
  static const RowShape shape = {"log_episodes", nullptr,
                                 "first_job_id, last_job_id, episode, max_lifetime_s, end_s, warmup_s"};
  const EpisodeExtent *extent = &summaries->extent;
  if (extent->episode >= 0)
    spool_add_row(summaries->spool, &shape, NO_STRINGS,
                  NUMBERS(extent->first_job_id, extent->last_job_id, extent->episode, extent->max_lifetime_s,
                          extent->end_s, summaries->scenario->warmup_s));
}

static void add_slow_job(LogSummaries *summaries, SlowJob job) {
  int index = summaries->slow_job_count;
  for (; index && summaries->slow_jobs[index - 1].delay_s < job.delay_s; index--)
    summaries->slow_jobs[index] = summaries->slow_jobs[index - 1];
  summaries->slow_jobs[index] = job;
  summaries->slow_job_count += summaries->slow_job_count < MAX_SLOW_JOBS;
}

void log_summaries_add_job(LogSummaries *summaries, int32_t episode, const Job *job) {
  const Scenario *scenario = summaries->scenario;
  EpisodeExtent *extent = &summaries->extent;
  if (episode != extent->episode) {
    write_episode(summaries);
    *extent = (EpisodeExtent){.episode = episode, .first_job_id = job->id};
  }
  double lifetime_s = job->finish_s - job->arrival_s;
  if (job->id < extent->first_job_id) extent->first_job_id = job->id;
  extent->last_job_id = job->id > extent->last_job_id ? job->id : extent->last_job_id;
  extent->max_lifetime_s = max_double(extent->max_lifetime_s, lifetime_s);
  extent->end_s = job->finish_s;
  if (job->arrival_s < scenario->warmup_s) return;
  SourceSums *sums = &summaries->sources[job->source == CONTROLLER ? 0 : job->source - scenario->server_count + 1];
  if (job_is_lost(job)) {
    sums->lost += !job_is_censored(scenario, job);
    return;
  }
  add_slow_job(summaries, (SlowJob){job->id, lifetime_s});
  sums->completed++;
  sums->late += job->status == JOB_LATE;
  sums->delay_s += lifetime_s;
  sums->max_delay_s = max_double(sums->max_delay_s, lifetime_s);
}

void log_summaries_add_part(LogSummaries *summaries, const Part *part, double slowdown_s) {
  if (part->task->job->arrival_s < summaries->scenario->warmup_s) return;
  NodeSums *sums = &summaries->nodes[part->node];
  sums->parts++;
  sums->wait_s += part->start_s - part->queued_s;
  sums->compute_s += part->finish_s - part->start_s;
  sums->slowdown_s += slowdown_s;
}

void log_summaries_finish(LogSummaries *summaries) {
  static const RowShape slow_shape = {"log_slowest", nullptr, "position, job_id"};
  static const RowShape source_shape = {"source_rows", nullptr,
                                        "position, completed, late, lost, mean_delay_s, max_delay_s"};
  static const RowShape node_shape = {"node_waits", nullptr,
                                      "position, parts, mean_wait_s, mean_compute_s, mean_slowdown_s"};
  const Scenario *scenario = summaries->scenario;
  write_episode(summaries);
  for (int i = 0; i < summaries->slow_job_count; i++)
    spool_add_row(summaries->spool, &slow_shape, NO_STRINGS, NUMBERS(i, summaries->slow_jobs[i].job_id));
  for (int32_t i = 0; i <= scenario->node_count - scenario->server_count; i++) {
    const SourceSums *sums = &summaries->sources[i];
    if (sums->completed || sums->lost)
      spool_add_row(summaries->spool, &source_shape, NO_STRINGS,
                    NUMBERS(i, sums->completed, sums->late, sums->lost,
                            sums->completed ? sums->delay_s / sums->completed : NAN,
                            sums->completed ? sums->max_delay_s : NAN));
  }
  for (int32_t node = 0; node < scenario->node_count; node++) {
    const NodeSums *sums = &summaries->nodes[node];
    if (sums->parts)
      spool_add_row(summaries->spool, &node_shape, NO_STRINGS,
                    NUMBERS(node, sums->parts, sums->wait_s / sums->parts, sums->compute_s / sums->parts,
                            sums->slowdown_s / sums->parts));
  }
}
