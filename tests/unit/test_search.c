// Drives the search with analytic systems and simulated sampling noise, and compares it with enumeration.
#include "tests/unit/support/check.h"

#include "sim/core/random.h"
#include "sim/study/search.h"

#include <gsl/gsl_cdf.h>

// `settings` are the indices plus 1.
typedef struct {
  double excess, bound, value; // an infinite excess is an overload
} Truth;

typedef struct {
  const char *name;
  int axis_count;
  SearchAxis axes[5];
  Truth (*evaluate)(const double *settings, double load);
  double max_cost_ratio, max_run_fraction; // of the optimum, and of a full sweep of 5 replications
} System;

typedef struct {
  const System *system;
  double load, noise; // `noise` is the standard deviation of one replication's excess
  uint64_t seed;
  bool is_undecidable; // no verdict is a pass
  int32_t bound_count;
} Oracle;

static Truth evaluate_point(const Oracle *oracle, int64_t point) {
  double settings[5] = {};
  for (int axis = oracle->system->axis_count - 1; axis >= 0; axis--) {
    settings[axis] = (double)(point % oracle->system->axes[axis].count + 1);
    point /= oracle->system->axes[axis].count;
  }
  return oracle->system->evaluate(settings, oracle->load);
}

static double get_bound(void *context, int64_t point) {
  ((Oracle *)context)->bound_count++;
  return evaluate_point(context, point).bound;
}

static double draw_normal(uint64_t seed, uint64_t stream) {
  return gsl_cdf_ugaussian_Pinv(((double)(hash_mix(hash_mix(seed, stream), 1) >> 12) + 0.5) * 0x1p-52);
}

// Most of a replication's noise is common to all points, as they share its jobs.
static void measure_points(void *context, Measurement *measurements, int32_t count, SearchProgress) {
  const Oracle *oracle = context;
  for (Measurement *measurement = measurements; measurement < measurements + count; measurement++) {
    Truth truth = evaluate_point(oracle, measurement->point);
    int32_t replication_count = measurement->replication_count;
    double excess = fmin(truth.excess, 15), margin = 2.2 * oracle->noise / sqrt(replication_count);
    for (int32_t i = 0; i < replication_count; i++) {
      uint64_t stream = i + 1000 * measurement->is_confirmation;
      excess += oracle->noise / replication_count *
                (0.9 * draw_normal(oracle->seed, stream) +
                 0.43 * draw_normal(oracle->seed, hash_mix(stream, measurement->point + 1)));
    }
    Verdict verdict = excess + margin <= 0 ? VERDICT_PASS : excess - margin > 0 ? VERDICT_FAIL : VERDICT_INCONCLUSIVE;
    if (oracle->is_undecidable && verdict == VERDICT_PASS) verdict = VERDICT_INCONCLUSIVE;
    measurement->result =
        (Observation){verdict, isinf(truth.excess), excess, excess - margin, excess + margin, truth.value};
  }
}

static SearchResult run_search(Oracle *oracle, int32_t max_run_count) {
  SearchProblem problem = {.axis_count = oracle->system->axis_count,
                           .replication_count = 5,
                           .max_run_count = max_run_count,
                           .context = oracle,
                           .get_bound = get_bound,
                           .measure = measure_points};
  for (int axis = 0; axis < problem.axis_count; axis++) problem.axes[axis] = oracle->system->axes[axis];
  return search_run(nullptr, &problem);
}

// Systems

static double get_sojourn_time(double capacity, double load) {
  return capacity > load ? 1 / (capacity - load) : INFINITY;
}

static Truth rent_cores(const double *settings, double load) {
  return (Truth){log(2 * get_sojourn_time(settings[0], 100 * load)), settings[0], settings[0]};
}

static Truth rent_three_stages(const double *settings, double load) {
  double delay = get_sojourn_time(settings[0], 6 * load) + get_sojourn_time(settings[1], 4 * load) +
                 get_sojourn_time(settings[2], 8 * load);
  double cost = 3 * settings[0] + 1.1 * settings[1] + 0.7 * settings[2];
  return (Truth){log(delay), cost, cost};
}

// Larger batches are more efficient, but take longer. The third setting has an interior optimum too.
static Truth rent_batching_servers(const double *settings, double load) {
  double batch_size = settings[1], efficiency = 1 / (1 + pow((settings[2] - 11 * load) / 8, 2));
  double capacity = settings[0] * efficiency * 4 * batch_size / (3 + batch_size);
  return (Truth){log(get_sojourn_time(capacity, 30 * load) + batch_size / 9), settings[0], settings[0]};
}

// More servers have more cold starts, so that only a band passes.
static Truth rent_caching_servers(const double *settings, double load) {
  return (Truth){log(3 * get_sojourn_time(settings[0], 30 * load) + settings[0] / (20 + 45 * load)), settings[0],
                 settings[0]};
}

// Nothing is known before a run. Energy rises with the speed and the cores, and not with the queue limit.
static Truth use_energy(const double *settings, double load) {
  double delay = get_sojourn_time(settings[0] * settings[1] / 10, 5 * load) + 2 / settings[0];
  return (Truth){log(delay + 0.3 / settings[2]), 0, settings[0] * settings[0] * load + 6 * settings[1]};
}

// What the edge does not serve is paid for in the cloud, so the cost is convex. The second policy wastes capacity.
static Truth overflow_to_cloud(const double *settings, double load) {
  double servers = settings[0] / settings[2], bound = settings[0] + 2 * settings[1];
  double overflow = 60 * load * exp(-servers / (60 * load));
  return (Truth){log(get_sojourn_time(4 * settings[1], overflow) * 3), bound, bound + 3 * overflow};
}

// Extra load raises the cost and the delay, against the assumption about an axis.
static Truth vary_load(const double *settings, double load) {
  return (Truth){log(get_sojourn_time(20 * load, settings[0])), settings[0], settings[0]};
}

static Truth rent_fine_stages(const double *settings, double load) {
  return rent_three_stages((double[]){settings[0] / 50, settings[1] / 50, settings[2] / 50}, load);
}

static Truth rent_cores_of_free_speed(const double *settings, double load) {
  return (Truth){log(0.6 + get_sojourn_time(settings[0] * (0.5 + settings[1] / 1000), 7 * load)), settings[0],
                 settings[0]};
}

static const System CORES = {"cores", 1, {{128, true}}, rent_cores, 1, 0.2};
static const System STAGES = {"stages", 3, {{13, true}, {13, true}, {14, true}}, rent_three_stages, 1.02, 0.05};
static const System SYSTEMS[] = {
    {"batching", 3, {{24, true}, {12, true}, {11, true}}, rent_batching_servers, 1.02, 0.05},
    {"caching", 1, {{128, true}}, rent_caching_servers, 1, 0.25},
    {"energy", 3, {{16, true}, {32, true}, {6, true}}, use_energy, 1.02, 0.05},
    {"overflow", 3, {{100, true}, {16, true}, {2, false}}, overflow_to_cloud, 1.02, 0.05},
    {"load", 1, {{128, true}}, vary_load, 1, 0.2},
};

// Returns the lowest value of a point whose excess is at most `max_excess`.
static double enumerate_optimum(const Oracle *oracle, double max_excess, int64_t *point_count) {
  *point_count = 1;
  for (int axis = 0; axis < oracle->system->axis_count; axis++) *point_count *= oracle->system->axes[axis].count;
  double optimum = INFINITY;
  for (int64_t point = 0; point < *point_count; point++) {
    Truth truth = evaluate_point(oracle, point);
    if (truth.excess <= max_excess) optimum = fmin(optimum, truth.value);
  }
  return optimum;
}

// A point within two standard deviations of the limit may remain inconclusive, so it need not be found.
static void check_system(const System *system, int seed_count) {
  for (int seed = 1; seed <= seed_count; seed++) {
    Oracle oracle = {.system = system, .load = 0.3 + 0.7 * fmod(seed * 0.618034, 1), .noise = 0.02, .seed = seed};
    SearchResult result = run_search(&oracle, 2000);
    int64_t point_count = 0;
    double optimum = enumerate_optimum(&oracle, -2 * oracle.noise, &point_count);
    Truth answer = evaluate_point(&oracle, result.point);
    if (!result.is_found || answer.excess > 0 || answer.value > system->max_cost_ratio * optimum ||
        result.run_count > system->max_run_fraction * 5 * (double)point_count)
      fail_msg("%s, seed %d: excess %g and value %g, where the optimum is %g, in %d runs", system->name, seed,
               answer.excess, answer.value, optimum, result.run_count);
  }
}

static void finds_the_optimum_of_monotonic_systems(void **) {
  check_system(&CORES, 20);
  check_system(&STAGES, 6);
}

static void finds_the_optimum_of_other_systems(void **) {
  for (int i = 0; i < COUNT_OF(SYSTEMS); i++) check_system(&SYSTEMS[i], 4);
}

static void states_and_drops_its_assumptions(void **) {
  SearchResult result = run_search(&(Oracle){.system = &SYSTEMS[0], .load = 0.7, .noise = 0.01}, 2000);
  assert_int_equal(result.assumptions[0].direction, 1);
  assert_int_equal(result.assumptions[1].direction, 0);
  assert_true(result.assumptions[1].is_sampled && result.is_bound_exact);
  result = run_search(&(Oracle){.system = &SYSTEMS[1], .load = 0.5, .noise = 0.01}, 2000);
  assert_true(result.is_found && result.assumptions[0].is_refuted && !result.assumptions[0].direction);
}

// With Lagrange multipliers, the slack of each stage is the sum of the roots of the prices over the root of its own.
static void searches_a_billion_points_without_enumerating_them(void **) {
  const System system = {"fine", 3, {{1000, true}, {1000, true}, {1000, true}}, rent_fine_stages, 0, 0};
  Oracle oracle = {.system = &system, .load = 0.8, .noise = 0.005};
  SearchResult result = run_search(&oracle, 2000);
  double optimum = 0.8 * (3 * 6 + 1.1 * 4 + 0.7 * 8) + pow(sqrt(3) + sqrt(1.1) + sqrt(0.7), 2);
  assert_true(result.is_found && !result.has_reached_run_limit && oracle.bound_count < 30000);
  assert_near(evaluate_point(&oracle, result.point).value, 1.005 * optimum, 0.005 * optimum);
}

static void prefers_slack_to_replications_among_equal_values(void **) {
  const System system = {"free speed", 2, {{1000, true}, {1000, true}}, rent_cores_of_free_speed, 0, 0};
  for (int seed = 1; seed <= 5; seed++) {
    Oracle oracle = {.system = &system, .load = 0.8 + 0.02 * seed, .noise = 0.1, .seed = seed};
    SearchResult result = run_search(&oracle, 2000);
    assert_true(result.is_found && evaluate_point(&oracle, result.point).value <= 7 && result.run_count < 700);
  }
}

static void names_the_nearest_point_if_none_passes(void **) {
  SearchResult result = run_search(&(Oracle){.system = &CORES, .load = 1.275, .noise = 0.01}, 2000);
  assert_false(result.is_found);
  assert_int_equal(result.point, 127);
  assert_true(result.run_count < 50);
}

static void confirms_its_best_point_at_the_run_limit(void **) {
  Oracle oracle = {.system = &STAGES, .load = 0.5, .noise = 0.01};
  SearchResult result = run_search(&oracle, 4);
  assert_true(result.is_found && result.has_reached_run_limit && result.run_count < 30);
  assert_true(evaluate_point(&oracle, result.point).excess < 0);
}

// A sample that is too small for any verdict must not cost the limit of replications at every point.
static void gives_up_on_inconclusive_points_by_bisection(void **) {
  SearchResult result =
      run_search(&(Oracle){.system = &CORES, .load = 0.5, .noise = 0.01, .is_undecidable = true}, 2000);
  assert_true(!result.is_found && result.undecided_count > 0 && result.run_count < 400);
}

int main() {
  const struct CMUnitTest tests[] = {cmocka_unit_test(finds_the_optimum_of_monotonic_systems),
                                     cmocka_unit_test(finds_the_optimum_of_other_systems),
                                     cmocka_unit_test(states_and_drops_its_assumptions),
                                     cmocka_unit_test(searches_a_billion_points_without_enumerating_them),
                                     cmocka_unit_test(prefers_slack_to_replications_among_equal_values),
                                     cmocka_unit_test(names_the_nearest_point_if_none_passes),
                                     cmocka_unit_test(confirms_its_best_point_at_the_run_limit),
                                     cmocka_unit_test(gives_up_on_inconclusive_points_by_bisection)};
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
