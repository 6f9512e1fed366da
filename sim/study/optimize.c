#include "sim/study/optimize.h"

#include "sim/reward/calculator.h"
#include "sim/store/searches.h"
#include "sim/store/slo_verdicts.h"
#include "sim/study/search_space.h"
#include "sim/study/study.h"
#include "sim/study/value_bound.h"

#include <math.h>
#include <stdio.h>

constexpr int32_t DEFAULT_MAX_RUN_COUNT = 2000;
// Excesses that no finite time is expected to reach, so that the search ranks such points last.
constexpr double LOST_JOBS_EXCESS = 10;
constexpr double UNKNOWN_EXCESS = 20;
constexpr double OVERLOAD_EXCESS = 3;

static const char *const VALUE_COLUMNS[] = {"cost", "total_energy_j", "carbon_g"};

// A sweep point that has runs.
typedef struct {
  const RunKey *keys;      // by policy
  const RunTraits *traits; // likewise
  int32_t *run_counts;     // by policy, for the search and then for the confirmation
} VisitedPoint;

typedef struct {
  Arena *arena;
  const StudyRequest *request;
  mecsim_optimum *optimum;
  Plan *plan;
  RunScheduler *scheduler;
  Database *database;
  SearchSpace space;
  Map visited_points;
  int32_t bounded_point; // the last one, which the policies share
  double bound;
  bool is_found;
} Optimizer;

static void check_policy_count(const Optimizer *optimizer, const Scenario *scenario) {
  if (scenario->policy_count != optimizer->space.policy_count)
    raise_input_error(scenario->location,
                      "a search needs as many policies at every point; list them in `policies`, and do not sweep that");
}

static void stop_if_requested(Optimizer *optimizer) {
  scheduler_report_progress(optimizer->scheduler);
  if (scheduler_is_stopping(optimizer->scheduler)) scheduler_raise_if_unfinished(optimizer->scheduler);
}

static double get_bound(void *context, int64_t point) {
  Optimizer *optimizer = context;
  int32_t index = search_space_decode(&optimizer->space, point).point;
  if (index == optimizer->bounded_point) return optimizer->bound;
  stop_if_requested(optimizer);
  Arena *arena = arena_create(optimizer->arena);
  const Scenario *scenario = &plan_read_point(arena, optimizer->plan, index)->scenario;
  check_policy_count(optimizer, scenario);
  optimizer->bound = compute_value_bound(scenario, optimizer->request->search->minimize);
  optimizer->bounded_point = index;
  arena_destroy(arena);
  return optimizer->bound;
}

// Runs

static VisitedPoint *visit_point(Optimizer *optimizer, int32_t index) {
  VisitedPoint *visited = map_get(&optimizer->visited_points, index);
  if (visited) return visited;
  Arena *scratch = arena_create(optimizer->arena);
  Spool *rows = spool_create(scratch, optimizer->request->options.output);
  SearchPoint point = plan_load_search_point(optimizer->arena, optimizer->plan, index, rows);
  searches_add_point(scratch, optimizer->database, optimizer->optimum->study_id, index, point.inputs_digest, rows);
  arena_destroy(scratch);
  visited = NEW(optimizer->arena, VisitedPoint, 1);
  *visited =
      (VisitedPoint){point.keys, point.traits, NEW(optimizer->arena, int32_t, 2 * optimizer->space.policy_count)};
  map_put(optimizer->arena, &optimizer->visited_points, index, visited);
  return visited;
}

static RunGroup get_run_group(Optimizer *optimizer, int64_t point, int32_t replication_count, bool is_confirmation) {
  SweepChoice choice = search_space_decode(&optimizer->space, point);
  int32_t first = is_confirmation ? FIRST_CONFIRMATION_REPLICATION : 0;
  return (RunGroup){optimizer->optimum->study_id, choice.point,
                    visit_point(optimizer, choice.point)->keys[choice.policy_index].policy, first,
                    first + replication_count};
}

static void plan_measurement(Optimizer *optimizer, const Measurement *measurement) {
  SweepChoice choice = search_space_decode(&optimizer->space, measurement->point);
  const VisitedPoint *visited = visit_point(optimizer, choice.point);
  int32_t *count = &visited->run_counts[2 * choice.policy_index + measurement->is_confirmation];
  for (RunKey key = visited->keys[choice.policy_index]; *count < measurement->replication_count; ++*count) {
    key.replication = *count + (measurement->is_confirmation ? FIRST_CONFIRMATION_REPLICATION : 0);
    LIST_PUSH(optimizer->arena, optimizer->plan->runs, key);
    LIST_PUSH(optimizer->arena, optimizer->plan->traits, visited->traits[choice.policy_index]);
  }
}

// Observations

// A fraction is scaled to the time that would give it in an exponential tail, so that all limits compare.
static double compute_excess(const SloResult *result, double value) {
  const Slo *slo = &result->slo;
  if (slo->statistic == SLO_PERCENTILE || slo->statistic == SLO_MEAN)
    return value == INFINITY ? LOST_JOBS_EXCESS + result->totals.lost_count / result->totals.job_count
                             : log(value / slo->threshold);
  double offset = 0.01 * fmax(slo->tail_fraction, 1e-6), limit = slo->tail_fraction + offset;
  return log(((slo->statistic == SLO_MET_FRACTION ? 1 - value : value) + offset) / limit) / fmax(1, -log(limit));
}

// NaN if either is.
static double get_max_or_nan(double one, double other) {
  return isnan(one) || one > other ? one : other;
}

static void add_limit_result(Observation *observation, const SloResult *result) {
  SloEstimate estimate = result->estimate;
  bool is_minimum = result->slo.statistic == SLO_MET_FRACTION;
  if (estimate.verdict == VERDICT_FAIL || observation->verdict == VERDICT_PASS) observation->verdict = estimate.verdict;
  double worst = is_minimum ? estimate.low : estimate.high;
  observation->excess =
      fmax(observation->excess, isnan(estimate.value) ? UNKNOWN_EXCESS : compute_excess(result, estimate.value));
  observation->excess_low =
      get_max_or_nan(observation->excess_low, compute_excess(result, is_minimum ? estimate.high : estimate.low));
  observation->excess_high =
      get_max_or_nan(observation->excess_high, worst == INFINITY ? INFINITY : compute_excess(result, worst));
}

// Returns the mean and the interval of the minimized quantity.
static Estimate estimate_value(const Optimizer *optimizer, Arena *arena, RunGroup group) {
  sqlite3_stmt *row =
      sql_prepare(arena, optimizer->database,
                  arena_printf(arena,
                               "SELECT %s FROM planned_runs JOIN run_totals USING (run_id) WHERE " SQL_IN_RUN_GROUP
                               " ORDER BY replication",
                               VALUE_COLUMNS[optimizer->request->search->minimize]),
                  SQL_VALUES(SQL_RUN_GROUP_VALUES(group)));
  LIST(double) values = {};
  while (sql_step(optimizer->database, row)) LIST_PUSH(arena, values, sql_get_number(row, 0));
  return estimate_mean(values.items, values.count);
}

static Observation observe_runs(Optimizer *optimizer, RunGroup group) {
  Arena *arena = arena_create(optimizer->arena);
  SloAssessment assessment = slo_assess_runs(arena, optimizer->database, group);
  group.end_replication = group.first_replication + 1;
  Observation observation = {.verdict = VERDICT_PASS,
                             .is_overloaded = assessment.is_overloaded,
                             .excess = -UNKNOWN_EXCESS,
                             .excess_low = -UNKNOWN_EXCESS,
                             .excess_high = -UNKNOWN_EXCESS,
                             .value = estimate_value(optimizer, arena, group).value};
  for (int32_t i = 0; i < assessment.results.count; i++) add_limit_result(&observation, &assessment.results.items[i]);
  if (assessment.is_overloaded) observation.excess = fmax(0, observation.excess) + OVERLOAD_EXCESS;
  arena_destroy(arena);
  return observation;
}

static void measure_points(void *context, Measurement *measurements, int32_t count, SearchProgress progress) {
  Optimizer *optimizer = context;
  Plan *plan = optimizer->plan;
  char activity[96] = "searching";
  if (progress.best_value < INFINITY)
    snprintf(activity, sizeof activity, "%s, lowest %s %.4g",
             measurements->is_confirmation ? "confirming" : "searching",
             MINIMIZED_NAMES[optimizer->request->search->minimize], progress.best_value);
  scheduler_set_search_progress(optimizer->scheduler, progress.fraction, activity);

  int32_t first_run = plan->runs.count;
  for (int32_t i = 0; i < count; i++) plan_measurement(optimizer, &measurements[i]);
  int32_t run_count = plan->runs.count - first_run;
  Arena *arena = arena_create(optimizer->arena);
  StoredRun *runs = NEW(arena, StoredRun, run_count);
  searches_add_runs(arena, optimizer->database, optimizer->optimum->study_id, plan->runs.items + first_run, run_count,
                    runs);
  for (int32_t i = 0; i < run_count; i++) scheduler_add_run(optimizer->scheduler, runs[i].run_id, runs[i].has_result);
  optimizer->optimum->run_count = plan->runs.count;
  study_execute_pending_runs(arena, optimizer->scheduler);
  arena_destroy(arena);
  scheduler_raise_if_unfinished(optimizer->scheduler);

  for (Measurement *measurement = measurements; measurement < measurements + count; measurement++)
    measurement->result =
        observe_runs(optimizer, get_run_group(optimizer, measurement->point, measurement->replication_count,
                                              measurement->is_confirmation));
}

// The study

static void check_quantity_is_modelled(const Scenario *scenario, mecsim_minimize quantity) {
  static const char *const REMEDIES[] = {"give a server `price_per_hour` or another price, or use --minimize energy",
                                         "give a node `idle_power`, `busy_power`, `energy` or `capacitance`",
                                         "give a server `carbon_intensity`"};
  bool is_modelled = quantity == MECSIM_MINIMIZE_COST ? scenario->has_prices
                     : quantity == MECSIM_MINIMIZE_CARBON
                         ? scenario->has_carbon_intensities
                         : scenario_uses_energy(scenario) || compute_value_bound(scenario, quantity) > 0;
  if (!is_modelled)
    raise_input_error(scenario->location, "the scenario has no %s to minimize; %s", MINIMIZED_NAMES[quantity],
                      REMEDIES[quantity]);
}

static void store_answer(Optimizer *optimizer, const SearchResult *result) {
  Arena *arena = arena_create(optimizer->arena);
  RunGroup group = get_run_group(optimizer, result->point, result->replication_count, result->is_confirmation);
  SearchAnswer answer = {.is_found = result->is_found,
                         .point_count = optimizer->space.point_count,
                         .policy_count = optimizer->space.policy_count,
                         .point = group.point,
                         .run_count = result->run_count,
                         .policy = group.policy,
                         .notes = describe_assumptions(arena, &optimizer->space, result,
                                                       MINIMIZED_NAMES[optimizer->request->search->minimize]),
                         .value = estimate_value(optimizer, arena, group)};
  searches_write_answer(arena, optimizer->database, group.study_id, &answer);
  *optimizer->optimum = (mecsim_optimum){.study_id = group.study_id,
                                         .point = answer.point,
                                         .run_count = answer.run_count,
                                         .value = answer.value.value,
                                         .low = answer.value.low,
                                         .high = answer.value.high};
  snprintf(optimizer->optimum->policy, sizeof optimizer->optimum->policy, "%s", answer.policy);
  optimizer->is_found = result->is_found;
  arena_destroy(arena);
}

static void coordinate_search(Arena *arena, Plan *plan, void *context) {
  Optimizer *optimizer = context;
  const mecsim_search_options *options = optimizer->request->search;
  optimizer->arena = arena;
  optimizer->plan = plan;
  Arena *scratch = arena_create(arena);
  const Scenario *last =
      &plan_read_point(scratch, plan, scenario_file_get_point_count(plan_get_file(plan)) - 1)->scenario;
  check_quantity_is_modelled(last, options->minimize);
  SearchProblem problem = {.replication_count = last->replications,
                           .max_run_count = options->max_runs ? options->max_runs : DEFAULT_MAX_RUN_COUNT,
                           .context = optimizer,
                           .get_bound = get_bound,
                           .measure = measure_points};
  optimizer->space = search_space_create(arena, plan, last, &problem);
  check_policy_count(optimizer, &plan_read_point(scratch, plan, 0)->scenario);
  arena_destroy(scratch);

  optimizer->scheduler = scheduler_create(arena, plan);
  optimizer->database = scheduler_get_database(optimizer->scheduler);
  optimizer->optimum->study_id = scheduler_get_study_id(optimizer->scheduler);
  SearchResult result = search_run(arena, &problem);
  store_answer(optimizer, &result);
}

bool study_optimize(Arena *parent, const StudyRequest *request, mecsim_optimum *optimum) {
  Optimizer optimizer = {.request = request, .optimum = optimum, .bounded_point = -1};
  study_coordinate(parent, request, coordinate_search, &optimizer);
  return optimizer.is_found;
}
