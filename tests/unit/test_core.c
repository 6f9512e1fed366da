#include "sim/core/calendar.h"
#include "sim/core/string_table.h"
#include "sim/model/engine/random_graph.h"
#include "tests/unit/support/check.h"
#include "tests/unit/support/scenario_text.h"

#include <gsl/gsl_rstat.h>

static void test_heap_matches_linear_scan(void **state) {
  constexpr int COUNT = 200;
  HeapEntry entries[COUNT] = {0};
  double keys[COUNT];
  Heap heap = {0};
  Random random;
  random_seed(&random, 1);
  for (int step = 0; step < 20000; step++) {
    unsigned long i = gsl_rng_uniform_int(&random.gsl, COUNT);
    keys[i] = (double)gsl_rng_uniform_int(&random.gsl, 50);
    if (step % 3)
      heap_set(*state, &heap, &entries[i], keys[i], i);
    else
      heap_remove(&heap, &entries[i]);
    int min_index = -1;
    for (int other = 0; other < COUNT; other++)
      if (entries[other].position && (min_index < 0 || keys[other] < keys[min_index])) min_index = other;
    assert_int_equal(heap.count ? heap.items[0].entry - entries : -1, min_index);
    if (heap.count && step % 7 == 0) assert_ptr_equal(heap_pop(&heap), &entries[min_index]);
  }
}

// Bursts, ties, near ties, distant timers and changes of event rate exercise its tournament, buckets and heap.
static void test_calendar_matches_heap(void **state) {
  constexpr int COUNT = 3000;
  static const TimerType type = {0};
  Timer *timers = NEW(*state, Timer, COUNT);
  HeapEntry *entries = NEW(*state, HeapEntry, COUNT);
  Heap heap = {0};
  Calendar calendar;
  calendar_create(*state, nullptr, &calendar);
  Random random;
  random_seed(&random, 5);
  double now_s = 0;
  for (uint64_t step = 0; step < 600000; step++) {
    uint64_t phase = step / 50000;
    unsigned long i = gsl_rng_uniform_int(&random.gsl, phase % 3 == 2 ? 12 : COUNT);
    double scale_s = (phase % 2 ? 1 : 1e-3) * (step % 97 ? 1 : 1e3), wait_s = random_draw_exponential(&random, scale_s);
    double time_s = step % 5 ? now_s + wait_s : ceil(now_s / scale_s) * scale_s + scale_s;
    if (step % 10 == 0) time_s *= 1 + (double)gsl_rng_uniform_int(&random.gsl, 20) * 0x1p-52;
    uint64_t tie_breaker = (step % 3) << 62 | step;
    timers[i].type = &type;
    if (step % 11) {
      calendar_set(&calendar, &timers[i], time_s, tie_breaker);
      heap_set(*state, &heap, &entries[i], time_s, tie_breaker);
    } else if (timers[i].location) {
      calendar_remove(&calendar, &timers[i]);
      heap_remove(&heap, &entries[i]);
    }
    assert_true(calendar.next_s == heap_get_min_key(&heap));
    if (!heap.count || step % 2) continue;
    now_s = calendar.next_s;
    assert_int_equal(calendar_pop(&calendar) - timers, heap_pop(&heap) - entries);
  }
}

static void test_map_retains_every_key(void **state) {
  Map map = {0};
  static char values[5000];
  for (uint64_t i = 0; i < sizeof values; i++) map_put(*state, &map, i << 33, &values[i]);
  for (uint64_t i = 0; i < sizeof values; i++) assert_ptr_equal(map_get(&map, i << 33), &values[i]);
  assert_null(map_get(&map, 7));
}

static void test_string_table_indexes_distinct_strings(void **state) {
  StringTable table = {};
  assert_int_equal(string_table_find(&table, ""), -1);
  for (int i = 0; i < 2000; i++) {
    const char *string = arena_printf(*state, "%0*d", i % 1000 % 20, i % 1000);
    assert_int_equal(string_table_find(&table, string), i < 1000 ? -1 : i - 1000);
    assert_int_equal(string_table_add(*state, &table, string), i % 1000);
    assert_string_equal(string_table_get(&table, i % 1000), string);
  }
}

static void test_distribution_moments(void **) {
  static const double choices[] = {1, 1, 4};
  const struct {
    Distribution distribution;
    double mean, deviation;
  } cases[] = {
      {{DISTRIBUTION_UNIFORM, .a = 1, .b = 5}, 3, 4 / sqrt(12)},
      {{DISTRIBUTION_UNIFORM_COUNT, .a = 1, .b = 6}, 3.5, sqrt(35.0 / 12)},
      {{DISTRIBUTION_EXPONENTIAL, .a = 2}, 2, 2},
      {{DISTRIBUTION_NORMAL, .a = 0, .b = 1}, sqrt(2 / M_PI), sqrt(1 - 2 / M_PI)},
      {{DISTRIBUTION_LOGNORMAL, .a = 3, .b = 1}, 3, 1},
      {{DISTRIBUTION_GAMMA, .a = 6, .b = 4}, 6, 3},
      {{DISTRIBUTION_WEIBULL, .a = 2, .b = 2}, sqrt(M_PI), sqrt(4 - M_PI)},
      {{DISTRIBUTION_PARETO, .a = 1, .b = 10}, 10.0 / 9, sqrt(10.0 / 8) / 9},
      {{DISTRIBUTION_CHOICE, .count = 3, .values = choices}, 2, sqrt(2)},
  };
  gsl_rstat_workspace *moments = gsl_rstat_alloc();
  Random random;
  random_seed(&random, 0);
  for (int i = 0; i < COUNT_OF(cases); i++) {
    gsl_rstat_reset(moments);
    for (int draw = 0; draw < 100000; draw++)
      gsl_rstat_add(distribution_draw(&cases[i].distribution, &random), moments);
    assert_near(distribution_get_mean(&cases[i].distribution), cases[i].mean, 1e-12);
    assert_near(gsl_rstat_mean(moments), cases[i].mean, 0.015 * cases[i].deviation);
    assert_near(gsl_rstat_sd(moments), cases[i].deviation, 0.02 * cases[i].deviation);
  }
  gsl_rstat_free(moments);
}

static void test_random_graph_structure_and_edge_probability(void **state) {
  constexpr int TASKS = 12;
  constexpr int GRAPHS = 4000;
  RandomGraph spec = {.task_count.a = TASKS, .edge_probability = 0.25};
  int edge_counts[TASKS][TASKS] = {0};
  Random random;
  random_seed(&random, 2);
  for (int i = 0; i < GRAPHS; i++) {
    const Graph *graph = random_graph_draw(*state, &spec, &random);
    for (int task = 0; task < TASKS; task++) {
      assert_int_equal(graph->first_in[task] == graph->first_in[task + 1], task == 0);
      assert_int_equal(graph->first_out[task] == graph->first_out[task + 1], task == TASKS - 1);
    }
    for (int edge = 0; edge < graph->edge_count; edge++) edge_counts[graph->edges[edge].from][graph->edges[edge].to]++;
  }
  for (int from = 1; from < TASKS - 1; from++)
    for (int to = 1; to < TASKS - 1; to++)
      assert_near(edge_counts[from][to] / (double)GRAPHS, from < to ? 0.25 : 0, 0.03);
}

static void allocate_oversized_block(void *arena) {
  arena_alloc(arena, SIZE_MAX / 2, 4);
}

static void test_failed_allocation_raises_error(void **state) {
  Error error;
  assert_false(error_guard(&error, allocate_oversized_block, *state));
  assert_string_equal(error.message, "out of memory");
}

int main() {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(test_heap_matches_linear_scan),
      cmocka_unit_test(test_calendar_matches_heap),
      cmocka_unit_test(test_map_retains_every_key),
      cmocka_unit_test(test_string_table_indexes_distinct_strings),
      cmocka_unit_test(test_distribution_moments),
      cmocka_unit_test(test_random_graph_structure_and_edge_probability),
      cmocka_unit_test(test_failed_allocation_raises_error),
  };
  return cmocka_run_group_tests(tests, open_test_arena, close_test_arena);
}
