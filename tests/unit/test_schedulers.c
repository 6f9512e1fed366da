// One suite over every CPU scheduler, through the compute module alone.
#include "sim/model/compute/node_load.h"
#include "tests/unit/support/check.h"
#include "tests/unit/support/scenario_text.h"

typedef struct {
  Execution execution;
  double finish_s;
} TestExecution;

// One node under one scheduler.
typedef struct {
  Clock clock;
  Compute compute;
  Node *node;
  NodeGroup group;
  NodeSpec spec;
  Scenario scenario;
} Fixture;

static void complete_executions(Clock *clock, Timer *timer) {
  Compute *compute = &CONTAINER_OF(clock, Fixture, clock)->compute;
  Node *node = compute_begin_completion(compute, timer);
  for (Execution *execution; (execution = compute_pop_completed(compute, node));)
    CONTAINER_OF(execution, TestExecution, execution)->finish_s = clock->now_s;
}

static Fixture *create_variant_fixture(Arena *arena, NodeSharing sharing, int32_t cores, bool is_preemptive) {
  static const TimerType COMPLETION_TIMER = {.fire = complete_executions};
  Fixture *fixture = NEW(arena, Fixture, 1);
  fixture->group =
      (NodeGroup){.sharing = sharing, .is_preemptive = is_preemptive, .cores = cores, .queue_limit = INT32_MAX};
  fixture->scenario =
      (Scenario){.nodes = &fixture->spec, .groups = &fixture->group, .server_count = 1, .node_count = 1};
  clock_create(arena, &fixture->clock);
  compute_create(&fixture->compute, &fixture->clock, &fixture->scenario, &COMPLETION_TIMER, false);
  fixture->node = compute_find_node(&fixture->compute, 0);
  return fixture;
}

static Fixture *create_fixture(Arena *arena, NodeSharing sharing, int32_t cores) {
  return create_variant_fixture(arena, sharing, cores, false);
}

static Admission submit_execution(Fixture *fixture, TestExecution *test) {
  compute_reserve(&fixture->compute, fixture->node, &test->execution, NAN);
  return compute_admit(&fixture->compute, fixture->node, &test->execution);
}

static void run_until(Fixture *fixture, double end_s) {
  Clock *clock = &fixture->clock;
  for (;;) {
    double used_s = 0;
    while (fixture->node->has_changed && (compute_start_next(&fixture->compute, fixture->node) ||
                                          compute_preempt(&fixture->compute, fixture->node, &used_s)))
      continue;
    compute_update_rates(&fixture->compute);
    clock->now_s = fmin(clock->work.next_s, end_s);
    if (clock->work.next_s > end_s) return;
    clock_fire_next(clock, &clock->work);
  }
}

static void test_finish_times_match_hand_derivations(void **state) {
  static const double EXPECTED_S[][3] = {[SHARING_FIFO] = {2, 3, 7},     [SHARING_FAIR] = {5, 3, 7},
                                         [SHARING_PRIORITY] = {7, 5, 4}, [SHARING_EDF] = {3, 1, 7},
                                         [SHARING_NONE] = {2, 1, 4},     [SHARING_FAIR_PER_SOURCE] = {4, 6, 7}};
  assert_int_equal(COUNT_OF(EXPECTED_S), CPU_SCHEDULER_COUNT);
  for (int sharing = 0; sharing < CPU_SCHEDULER_COUNT; sharing++) {
    Fixture *fixture = create_fixture(*state, sharing, 1);
    TestExecution tests[] = {{.execution = {.run_s = 2, .absolute_deadline_s = 20, .priority = 1}},
                             {.execution = {.run_s = 1, .absolute_deadline_s = 10, .priority = 2}},
                             {.execution = {.run_s = 4, .absolute_deadline_s = 30, .priority = 3, .source = 1}}};
    Admission expected = CPU_SCHEDULERS[sharing]->has_queue ? ADMISSION_QUEUED : ADMISSION_STARTED;
    for (int i = 0; i < 3; i++) assert_int_equal(submit_execution(fixture, &tests[i]), expected);
    run_until(fixture, 100);
    for (int i = 0; i < 3; i++) assert_near(tests[i].finish_s, EXPECTED_S[sharing][i], 1e-12);
  }
}

// The second execution arrives at 1 s, when the first has 2 s left. The third is equal to the first, so it follows it.
static void test_preempted_execution_resumes_before_its_equals(void **state) {
  for (int sharing = 0; sharing < CPU_SCHEDULER_COUNT; sharing++) {
    if (!CPU_SCHEDULERS[sharing]->preemptive_variant) continue;
    Fixture *fixture = create_variant_fixture(*state, sharing, 1, true);
    TestExecution tests[] = {{.execution = {.run_s = 3, .absolute_deadline_s = INFINITY}},
                             {.execution = {.run_s = 5, .absolute_deadline_s = 10, .priority = 1}},
                             {.execution = {.run_s = 4, .absolute_deadline_s = INFINITY}}};
    assert_int_equal(submit_execution(fixture, &tests[0]), ADMISSION_QUEUED);
    assert_int_equal(submit_execution(fixture, &tests[2]), ADMISSION_QUEUED);
    run_until(fixture, 1);
    assert_int_equal(submit_execution(fixture, &tests[1]), ADMISSION_QUEUED);
    run_until(fixture, 100);
    assert_near(tests[0].finish_s, 8, 1e-12);
    assert_near(tests[1].finish_s, 6, 1e-12);
    assert_near(tests[2].finish_s, 12, 1e-12);
  }
}

// Two cores. A source with 3 s of work in its queue competes with two other sources, so each has 2/3 of a core.
static void test_forecast_includes_the_queue_of_the_source(void **state) {
  Fixture *fixture = create_fixture(*state, SHARING_FAIR_PER_SOURCE, 2);
  TestExecution tests[4] = {{.execution.run_s = 1},
                            {.execution.run_s = 2},
                            {.execution = {.run_s = 9, .source = 1}},
                            {.execution = {.run_s = 9, .source = 2}}};
  for (int i = 0; i < 4; i++) assert_int_equal(submit_execution(fixture, &tests[i]), ADMISSION_QUEUED);
  run_until(fixture, 0);
  NodeLoad load = compute_get_node_load(&fixture->compute, 0);
  ExecutionForecast forecast = compute_forecast_execution(&fixture->compute, fixture->node, &load, &(Execution){});
  assert_near(forecast.slowdown, 1.5, 1e-12);
  assert_near(forecast.wait_s, 4.5, 1e-12);
  run_until(fixture, 100);
  assert_near(tests[1].finish_s, 4.5, 1e-12);
}

// The cores that the admitted executions can use: one for each, or for each source's first, or its allocation.
static double sum_usable_cores(const Node *node, Execution **admitted, int32_t count) {
  double cores = 0;
  unsigned running_sources = 0, queued_sources = 0;
  for (int32_t i = 0; i < count; i++) {
    bool is_running = admitted[i]->state == EXECUTION_RUNNING;
    *(is_running ? &running_sources : &queued_sources) |= 1U << admitted[i]->source;
    if (is_running || !node->scheduler->shares_cores)
      cores += admitted[i]->allocated_cores > 0 ? admitted[i]->allocated_cores : 1;
  }
  if (node->scheduler->shares_cores) assert_int_equal(queued_sources & ~running_sources, 0);
  return node->scheduler->has_unlimited_cores ? cores : fmin(cores, node->group->cores);
}

// Under random arrivals and cancellations, no core idles while work could use it, and all work is accounted for.
static void check_work_conservation(Arena *arena, NodeSharing sharing, int32_t cores, bool is_preemptive) {
  constexpr int COUNT = 300;
  Fixture *fixture = create_variant_fixture(arena, sharing, cores, is_preemptive);
  Compute *compute = &fixture->compute;
  Node *node = fixture->node;
  TestExecution *tests = NEW(arena, TestExecution, COUNT);
  Execution *admitted[COUNT];
  Random random;
  random_seed(&random, cores);
  double expected_busy_s = 0;
  for (int i = 0; i < COUNT; i++) {
    tests[i].execution = (Execution){.run_s = random_draw_exponential(&random, 1.2 * cores),
                                     .absolute_deadline_s = gsl_rng_uniform(&random.gsl),
                                     .priority = i % 3,
                                     .source = i % 4};
    if (node->scheduler->shares_cores && i % 5 < 2)
      tests[i].execution.allocated_cores = gsl_rng_uniform_pos(&random.gsl);
    assert_true(submit_execution(fixture, &tests[i]) <= ADMISSION_QUEUED);
    expected_busy_s += tests[i].execution.run_s;
    Execution *cancelled = &tests[i - i % 3].execution;
    if (i % 7 == 0 && cancelled->state != EXECUTION_ENDED)
      expected_busy_s -= cancelled->run_s - compute_cancel(compute, node, cancelled);
    run_until(fixture, fixture->clock.now_s + random_draw_exponential(&random, 1));

    int32_t count = compute_list_admitted(node, admitted);
    assert_int_equal(count, node->execution_count);
    double remaining_s = 0;
    for (int32_t j = 0; j < count; j++) remaining_s += compute_get_remaining_s(compute, node, admitted[j]);
    assert_near(compute_get_load_s(compute, 0), remaining_s, 1e-9);
    assert_near(node_get_busy_cores(node), sum_usable_cores(node, admitted, count), 1e-9);
  }
  run_until(fixture, 1e6);
  assert_int_equal(node->execution_count, 0);
  assert_near(node->busy_s, expected_busy_s, 1e-9);
}

static void test_every_scheduler_conserves_work(void **state) {
  for (int sharing = 0; sharing < CPU_SCHEDULER_COUNT; sharing++)
    for (int32_t cores = 1; cores <= 3; cores++) {
      check_work_conservation(*state, sharing, cores, false);
      if (CPU_SCHEDULERS[sharing]->preemptive_variant) check_work_conservation(*state, sharing, cores, true);
    }
}

static void test_every_scheduler_rejects_when_full_or_down(void **state) {
  for (int sharing = 0; sharing < CPU_SCHEDULER_COUNT; sharing++) {
    Fixture *fixture = create_fixture(*state, sharing, 2);
    fixture->group.queue_limit = 1;
    TestExecution tests[5] = {};
    for (int i = 0; i < 4; i++) assert_int_equal(submit_execution(fixture, &tests[i]) == ADMISSION_QUEUE_FULL, i == 3);
    assert_true(compute_add_fault(&fixture->compute, fixture->node));
    assert_int_equal(submit_execution(fixture, &tests[4]), ADMISSION_NODE_DOWN);
  }
}

static void test_planned_order_blocks_later_executions(void **state) {
  for (int sharing = 0; sharing < CPU_SCHEDULER_COUNT; sharing++) {
    if (!CPU_SCHEDULERS[sharing]->plan) continue;
    Fixture *fixture = create_fixture(*state, sharing, 1);
    TestExecution first = {.execution.run_s = 1}, second = {.execution.run_s = 2};
    compute_reserve(&fixture->compute, fixture->node, &second.execution, 1);
    compute_reserve(&fixture->compute, fixture->node, &first.execution, 0);
    assert_int_equal(compute_admit(&fixture->compute, fixture->node, &second.execution), ADMISSION_QUEUED);
    run_until(fixture, 5);
    assert_int_equal(compute_admit(&fixture->compute, fixture->node, &first.execution), ADMISSION_QUEUED);
    run_until(fixture, 100);
    assert_near(first.finish_s, 6, 0);
    assert_near(second.finish_s, 8, 0);
  }
}

int main() {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(test_finish_times_match_hand_derivations),
      cmocka_unit_test(test_preempted_execution_resumes_before_its_equals),
      cmocka_unit_test(test_forecast_includes_the_queue_of_the_source),
      cmocka_unit_test(test_every_scheduler_conserves_work),
      cmocka_unit_test(test_every_scheduler_rejects_when_full_or_down),
      cmocka_unit_test(test_planned_order_blocks_later_executions),
  };
  return cmocka_run_group_tests(tests, open_test_arena, close_test_arena);
}
