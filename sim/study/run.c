#include "sim/study/run.h"

#include "sim/estimate/delay_bound.h"
#include "sim/packets/packets.h"
#include "sim/policy/external/registry.h"
#include "sim/policy/heuristic/policies.h"
#include "sim/scenario/node_speeds.h"
#include "sim/store/job_log.h"
#include "sim/store/usage_rows.h"
#include "sim/study/indicators.h"
#include "sim/study/job_statistics.h"
#include "sim/study/monitor.h"
#include "sim/study/overload.h"
#include "sim/study/slo_statistics.h"
#include "sim/study/timeline.h"
#include "sim/study/training.h"

#include <math.h>

// The maximum number of rows per incident kind with --log summary; `incident_counts` still counts all incidents.
constexpr int MAX_SUMMARY_INCIDENTS = 2000;

typedef struct {
  const RunRequest *request;
  const Scenario *scenario;
  Spool *spool;
  Policy *policy;
  Sim *sim;
  JobStatistics *statistics;
  SloStatistics *slo_statistics; // NULL without service level objectives
  Indicators indicators;
  JobLog *log; // NULL unless tasks are logged
  JobTimeline *timeline;
  OverloadDetector *overload_detector;
  DelayBound *bound;
  int32_t episode;
  double fraction;
  bool has_schedule;
  int64_t incident_row_count, incident_counts[INCIDENT_KIND_COUNT];
} Run;

static void on_job_ended(void *context, const Job *job, double reward) {
  Run *run = context;
  if (run->log) job_log_write(run->log, run->episode, job, reward);
  job_timeline_add(run->timeline, job);
  overload_detector_add_job(run->overload_detector, job);
  indicators_add_job(&run->indicators, job);
  if (job->arrival_s < run->scenario->warmup_s) return;
  if (run->slo_statistics) slo_statistics_add(run->slo_statistics, job);
  RewardCalculator *calculator = run->policy->reward_calculator;
  double min_delay_s = 0;
  if (!reward_find_min_delay_s(calculator, job, &min_delay_s))
    min_delay_s = delay_bound_compute_s(run->bound, run->sim, job);
  job_statistics_add(run->statistics, job, reward, reward_compute_bound(calculator, run->sim, job), min_delay_s);
  if (job->task_count > 1 && !run->has_schedule && !job_is_lost(job)) {
    job_log_write_schedule(run->spool, run->scenario, job);
    run->has_schedule = true;
  }
}

static void on_incident(void *context, const Incident *incident) {
  Run *run = context;
  if (++run->incident_counts[incident->kind] <= MAX_SUMMARY_INCIDENTS || run->request->logs_tasks)
    usage_rows_write_incident(run->spool, run->scenario, run->incident_row_count++, run->episode, incident);
}

static void report_training_progress(void *context, double fraction) {
  const RunProgressCallback *progress = &((Run *)context)->request->progress;
  progress->report(progress->context, true, fraction);
}

static void report_current_progress(void *context) {
  const Run *run = context;
  run->request->progress.report(run->request->progress.context, false, run->fraction);
}

static void report_evaluation_progress(void *context, double now_s) {
  Run *run = context;
  const Scenario *scenario = run->scenario;
  double end_s = fmin(scenario->stop_s, scenario->duration_s > 0 ? scenario->duration_s : INFINITY);
  run->fraction = (run->episode + fmin(1, now_s / end_s)) / scenario->episodes;
  report_current_progress(run);
}

static void write_curve(Spool *spool, const TrainingResult *training) {
  static const RowShape shape = {"training", nullptr, "episode, train_reward, test_reward"};
  for (const CurvePoint *point = training->curve; point != training->curve + training->point_count; point++)
    spool_add_row(spool, &shape, NO_STRINGS, NUMBERS(point->episode, point->train_reward, point->test_reward));
}

static bool optimizes_reward(const Policy *policy) {
  const mecsim_policy *callbacks = get_callback_policy(policy->spec->schema);
  return policy->kind->learner || policy->kind == &greedy_policy ||
         (callbacks && (callbacks->act || callbacks->feedback));
}

// Returns a warning, or NULL.
static const char *evaluate_policy(Arena *arena, Run *run) {
  const RunRequest *request = run->request;
  const Scenario *scenario = run->scenario;
  bool has_packets = scenario->network == NETWORK_NS3;
  PacketOptions packets = {.pcap_directory = request->pcap_directory,
                           .pcap_name = request->pcap_name,
                           .waiting = report_current_progress,
                           .context = run};
  run->sim = sim_create(arena, scenario,
                        (SimOptions){.transport = has_packets ? &packet_transport : nullptr,
                                     .transport_options = has_packets ? &packets : nullptr,
                                     .plans = run->policy->kind->plans,
                                     .samples_load = request->logs_tasks,
                                     .records_history = request->logs_tasks});
  run->statistics = job_statistics_create(arena, scenario);
  run->indicators = indicators_create(scenario);
  if (request->logs_tasks) run->log = job_log_create(arena, run->spool, scenario);
  run->timeline = job_timeline_create(arena, scenario);
  run->slo_statistics = slo_statistics_create(arena, scenario);
  run->overload_detector = overload_detector_create(arena, scenario);
  run->bound = delay_bound_create(arena, scenario);
  EpisodeObserver observer = {.context = run,
                              .on_job_ended = on_job_ended,
                              .on_incident = on_incident,
                              .report_progress = report_evaluation_progress,
                              .reports_progress_eagerly = has_packets};
  for (run->episode = 0; run->episode < scenario->episodes; run->episode++) {
    report_evaluation_progress(run, 0);
    policy_run_episode(run->policy, run->sim,
                       (EpisodeSeed){scenario->seed, request->replication, PHASE_EVALUATION, run->episode}, &observer);
    overload_detector_end_episode(run->overload_detector);
  }
  Overload overload = overload_detector_get_result(run->overload_detector, run->sim);
  RunFlags flags = {overload.resource, scenario->objective.given || optimizes_reward(run->policy)};
  job_statistics_write(run->statistics, run->sim, flags, run->spool);
  indicators_write(&run->indicators, run->sim, run->spool);
  if (run->log) job_log_finish(run->log);
  job_timeline_write(run->timeline, run->spool);
  usage_rows_write(run->spool, run->sim, request->logs_tasks);
  usage_rows_write_incident_counts(run->spool, run->incident_counts);
  return overload.warning;
}

const char *run_execute(Arena *arena, const RunRequest *request, Spool *spool) {
  static const RowShape timings = {"timings", nullptr, "training_s, evaluation_s"};
  const Scenario *scenario =
      scenario_draw_speeds(arena, request->scenario, request->scenario->seed, request->replication);
  Run run = {.request = request, .scenario = scenario, .spool = spool};
  double started_s = get_wall_time_s();
  run.policy = policy_create(arena, scenario, request->policy, request->replication);
  TrainingResult training = policy_train(run.policy, report_training_progress, &run);
  if (training.point_count) write_curve(spool, &training);
  double trained_s = get_wall_time_s();
  const char *warning = evaluate_policy(arena, &run);
  if (run.slo_statistics) slo_statistics_write(run.slo_statistics, request->scenario, training.point_count, spool);
  double evaluated_s = get_wall_time_s();
  spool_add_row(spool, &timings, NO_STRINGS, NUMBERS(trained_s - started_s, evaluated_s - trained_s));
  if (warning && training.warning) return arena_printf(arena, "%s. Also, %s", warning, training.warning);
  return warning ? warning : training.warning;
}
