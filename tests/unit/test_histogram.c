#include "tests/unit/support/check.h"

#include "sim/core/random.h"
#include "sim/store/interval.h"
#include "sim/study/histogram.h"

#include <gsl/gsl_sort_double.h>

static void every_rank_is_within_one_percent_over_twenty_decades(void **) {
  constexpr int COUNT = 50000;
  Arena *arena = arena_create(nullptr);
  double *delays_s = NEW(arena, double, COUNT);
  Histogram halves[2] = {0};
  Random random;
  random_seed(&random, 1);
  for (int i = 0; i < COUNT; i++) {
    delays_s[i] = i < 10 ? 0 : pow(10, 20 * gsl_rng_uniform(&random.gsl) - 10);
    histogram_add(arena, &halves[i % 2], delays_s[i]);
  }
  histogram_merge(arena, &halves[0], &halves[1]);
  gsl_sort(delays_s, 1, COUNT);
  for (int rank = 1; rank <= COUNT; rank += rank < 20 ? 1 : 37)
    assert_near(histogram_get_delay_at_rank_s(halves, rank), delays_s[rank - 1], delays_s[rank - 1] / 128);
  assert_near(histogram_get_delay_at_rank_s(halves, COUNT + 1), INFINITY, 0);
  arena_destroy(arena);
}

static void extreme_delays_stay_in_order(void **) {
  const double delays_s[] = {1e-300, 0.3, 1e300};
  Arena *arena = arena_create(nullptr);
  Histogram histogram = {0};
  for (int i = 0; i < COUNT_OF(delays_s); i++) histogram_add(arena, &histogram, delays_s[i]);
  for (int i = 0; i < COUNT_OF(delays_s); i++)
    assert_near(histogram_get_delay_at_rank_s(&histogram, i + 1), delays_s[i], 0);
  arena_destroy(arena);
}

static void mean_estimate_has_student_t_interval(void **) {
  Estimate estimate = estimate_mean((double[]){1, NAN, 2, 3, 4, 5}, 6);
  assert_int_equal(estimate.count, 5);
  assert_near(estimate.value, 3, 1e-12);
  assert_near(estimate_get_margin(estimate), 2.776445 * sqrt(2.5 / 5), 1e-5);
  assert_true(isnan(estimate_mean((double[]){7}, 1).low));
  assert_true(isnan(estimate_mean((double[]){NAN}, 1).value));
  assert_near(estimate_mean((double[]){1, INFINITY}, 2).value, INFINITY, 0);
}

// The expected limits are quantiles of the beta distribution, or of its gamma limit for 999 in 1e9, from SciPy.
static void proportion_interval_contains_clopper_pearson_interval(void **) {
  const double cases[][4] = {{0, 50, 0, 0.071121736464198},
                             {7, 20, 0.15390920478454, 0.59218853453283},
                             {1000, 1000, 0.99631791610313, 1},
                             {999, 1e9, 9.3800401856177e-07, 1.0629211512249e-06},
                             {1001, 2100, 0.45511214011683, 0.49828641198307},
                             {1001, 100000000, 9.3994231600825e-06, 1.0649827646264e-05},
                             {500000000, 1000000000, 0.49996900974842, 0.50003099025158},
                             {9999997, 10000000, 0.99999912327295, 0.99999993813278}};
  for (int i = 0; i < COUNT_OF(cases); i++) {
    double proportion = cases[i][0] / cases[i][1], tolerance = 1e-3 * (cases[i][3] - cases[i][2]);
    Estimate estimate = {proportion, proportion, proportion, 2};
    widen_proportion_interval(&estimate, cases[i][0], cases[i][1]);
    assert_near(estimate.low, cases[i][2], tolerance);
    assert_near(estimate.high, cases[i][3], tolerance);
  }
}

int main() {
  const struct CMUnitTest tests[] = {cmocka_unit_test(every_rank_is_within_one_percent_over_twenty_decades),
                                     cmocka_unit_test(extreme_delays_stay_in_order),
                                     cmocka_unit_test(proportion_interval_contains_clopper_pearson_interval),
                                     cmocka_unit_test(mean_estimate_has_student_t_interval)};
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
