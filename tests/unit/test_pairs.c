// The ranker's features and rewards, against values derived by hand.
#include "sim/environment/pair_features.h"
#include "sim/reward/calculator.h"
#include "tests/unit/support/check.h"
#include "tests/unit/support/scenario_text.h"

// Mean run times are a 3 s, b 6 s and c 1.5 s, so a mean task takes 3.5 s, and the upward ranks of a and c are 9 s and
// 1.5 s. The arguments scale time.
static const char *format_scenario(Arena *arena, double scale) {
  return arena_printf(arena,
                      "cells: [{edge: [{speed: %g GHz, energy: 1 nJ/cycle}, {speed: %g GHz, energy: 3 nJ/cycle}]}]\n"
                      "objective: {deadline: 2, energy: 1, delay: 3}\n"
                      "workloads:\n"
                      "- {name: job, from: controller, deadline: %g s, dag: {edges: [{from: a, to: b}], tasks:\n"
                      "   [{name: a, work: 4 Gcycles}, {name: b, work: 8 Gcycles}, {name: c, work: 2 Gcycles}]}}\n",
                      1 / scale, 2 / scale, 27 * scale);
}

typedef struct {
  Sim *sim;
  DispatchState *dispatch_state;
  RewardCalculator *reward_calculator;
  Job *job;
  double reward;
} Fixture;

static void on_job_ended(void *context, const Job *job) {
  Fixture *fixture = context;
  fixture->reward = reward_compute_for_scheduler(fixture->reward_calculator, fixture->sim, job, 1);
}

// Runs until tasks are held and nothing else is to be decided.
static void run_until_held(Fixture *fixture) {
  for (Decision decision; sim_next(fixture->sim, &decision) && decision.kind == DECIDE_TASK;) {
    dispatch_state_add_ready_task(fixture->dispatch_state, decision.task);
    fixture->job = decision.job;
  }
}

static void begin_episode(Arena *arena, Fixture *fixture, double scale) {
  const Scenario *scenario = read_scenario_string(arena, format_scenario(arena, scale), nullptr);
  *fixture = (Fixture){.sim = sim_create(arena, scenario, (SimOptions){0}),
                       .dispatch_state = dispatch_state_create(arena, scenario),
                       .reward_calculator = reward_calculator_create(arena, scenario)};
  sim_begin_episode(fixture->sim, (EpisodeSeed){0}, (Observer){.context = fixture, .on_job_ended = on_job_ended});
  dispatch_state_begin_episode(fixture->dispatch_state, fixture->sim);
  run_until_held(fixture);
  dispatch_state_assign_task(fixture->dispatch_state, &fixture->job->tasks[0], 1);
}

// With a on the fast server for 2 s, c would end after 2 s on the slow one and after 3 s on the fast one. The job has a
// path of 2 + 6 s left.
static void test_features_match_derivation_at_any_scale(void **state) {
  static const double expected[2][PAIR_FEATURE_COUNT] = {
      {[PAIR_SPEED] = -0.5 / 3.5, [PAIR_OVERRUN] = -6 / 9.5, [PAIR_LATENESS] = 2 / 29.0, [PAIR_EXCESS_WORK] = -1 / 4.5},
      {[PAIR_SPEED] = 0.5 / 2.5,
       [PAIR_REGRET] = 1 / 3.0,
       [PAIR_OVERRUN] = -5 / 8.5,
       [PAIR_LATENESS] = 3 / 30.0,
       [PAIR_QUEUE] = 2 / 3.0,
       [PAIR_ENERGY] = 4 / 18.0,
       [PAIR_BACKLOG] = 2 / 3.0,
       [PAIR_EXCESS_WORK] = 1 / 4.5}};
  static const double common[PAIR_FEATURE_COUNT] = {[PAIR_FREE_NODES] = 0.5,      [PAIR_NEXT_FREE] = 2 / 3.75,
                                                    [PAIR_JOB_WORK] = 7.5 / 35.5, [PAIR_JOB_WIDTH] = 7.5 / 23.5,
                                                    [PAIR_URGENCY] = 8 / 35.0,    [PAIR_RANK] = 1.5 / 8,
                                                    [PAIR_SLACK] = 0.65,          [PAIR_LENGTH] = -0.4};
  for (int power = -3; power <= 3; power += 3) {
    Fixture fixture;
    begin_episode(*state, &fixture, pow(10, power));
    const Task *task = &fixture.job->tasks[2];
    PlacementEstimate estimates[] = {estimate_placement(fixture.sim, task, 0, false),
                                     estimate_placement(fixture.sim, task, 1, false)};
    float rows[2 * PAIR_FEATURE_COUNT];
    encode_pair_features(fixture.dispatch_state, task, estimates, 2, 2, rows);
    for (int index = 0; index < COUNT_OF(rows); index++) {
      int feature = index % PAIR_FEATURE_COUNT;
      double value = common[feature] + expected[index / PAIR_FEATURE_COUNT][feature];
      if (!(fabs(rows[index] - value) < 1e-6))
        fail_msg("%s is %g, not %g", pair_feature_names[feature], rows[index], value);
    }
  }
}

// a and b on the fast server end after 6 s of a serial 10.5 s, and the job spends 38 J of at most 42 J.
static void test_dag_reward_follows_objective(void **state) {
  Fixture fixture;
  begin_episode(*state, &fixture, 1);
  dispatch_state_assign_task(fixture.dispatch_state, &fixture.job->tasks[2], 0);
  run_until_held(&fixture);
  dispatch_state_assign_task(fixture.dispatch_state, &fixture.job->tasks[1], 1);
  run_until_held(&fixture);
  assert_near(fixture.reward, 2 - 38 / 42.0 - 3 * 6 / 10.5, 1e-9);
}

// The same placement with no DispatchState, so `policy_data` stays null.
static void test_dag_reward_does_not_depend_on_policy_state(void **state) {
  const Scenario *scenario = read_scenario_string(*state, format_scenario(*state, 1), nullptr);
  Fixture fixture = {.sim = sim_create(*state, scenario, (SimOptions){}),
                     .reward_calculator = reward_calculator_create(*state, scenario)};
  sim_begin_episode(fixture.sim, (EpisodeSeed){}, (Observer){.context = &fixture, .on_job_ended = on_job_ended});
  for (Decision decision; sim_next(fixture.sim, &decision);)
    sim_assign_whole(fixture.sim, decision.task, decision.task->index < 2);
  assert_near(fixture.reward, 2 - 38 / 42.0 - 3 * 6 / 10.5, 1e-9);
}

int main() {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(test_features_match_derivation_at_any_scale),
      cmocka_unit_test(test_dag_reward_follows_objective),
      cmocka_unit_test(test_dag_reward_does_not_depend_on_policy_state),
  };
  return cmocka_run_group_tests(tests, open_test_arena, close_test_arena);
}
