// The dispatcher and the environments through the C interface, so that the sanitizers cover them.
#include "tests/unit/support/check.h"

#include "sim/core/random.h"
#include "sim/mecsim.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// Overloaded, so that tasks accumulate, and jobs are dropped, failed and retried while others are pending.
#define OVERLOADED_SCENARIO(job)                                                                                       \
  "duration: 6 s\n"                                                                                                    \
  "episodes: 6\n"                                                                                                      \
  "cells: [{devices: {count: 4, speed: 1 GHz}, radio: {rate: 50 Mbps}, edge: {count: 2, speed: 2 GHz}}]\n"             \
  "faults: [{node: edge0, mean_time_to_failure: 1 s, mean_time_to_repair: 0.5 s}, {node: device0, at: 3 s}]\n"         \
  "workloads:\n"                                                                                                       \
  "  - {name: w, arrivals: {poisson: 4/s}, deadline: {uniform: [1 s, 3 s]}, on_deadline: drop, retries: 1, " job "}\n"
#define TASKS OVERLOADED_SCENARIO("task: {size: 100 kB, work: {exponential: 500 Mcycles}}")
#define DAGS OVERLOADED_SCENARIO("dag: {random: {tasks: 6, edge_probability: 0.3, work: 100 Mcycles, data: 10 kB}}")

constexpr int MAX_DECISIONS = 1 << 14;

typedef struct {
  Random random;
  bool awaits_feedback[MAX_DECISIONS];
  int outstanding_count, max_pending, statuses[MECSIM_RETRIED + 1], runs_ended;
} RandomPolicy;

static int32_t draw_integer(Random *random, int32_t count) {
  return (int32_t)gsl_rng_uniform_int(&random->gsl, count);
}

static mecsim_status begin_run(mecsim_player *player) {
  random_seed(&((RandomPolicy *)player->context)->random, player->seed);
  return MECSIM_OK;
}

static mecsim_status decide_randomly(mecsim_player *player, const mecsim_decision *decision, mecsim_answer *answer) {
  RandomPolicy *random_policy = player->context;
  assert_in_range(decision->id, 1, MAX_DECISIONS - 1);
  if (decision->task_count > random_policy->max_pending) random_policy->max_pending = decision->task_count;
  for (const mecsim_task *task = decision->tasks; task < decision->tasks + decision->task_count; task++)
    assert_true(task->ready_s <= decision->now_s && decision->now_s <= task->due_s + 2e-9);
  answer->wait = draw_integer(&random_policy->random, 4) > 0;
  if (answer->wait) return MECSIM_OK;
  answer->task = draw_integer(&random_policy->random, decision->task_count);
  mecsim_nodes nodes = decision->nodes_for(decision, answer->task);
  assert_int_equal(nodes.count + nodes.unusable_count, 3);
  answer->parts[2] =
      (mecsim_part){.node = nodes.items[draw_integer(&random_policy->random, nodes.count)].id, .share = 1};
  random_policy->outstanding_count += random_policy->awaits_feedback[decision->id] = true;
  return MECSIM_OK;
}

static mecsim_status record_feedback(mecsim_player *player, const mecsim_feedback *feedback) {
  RandomPolicy *random_policy = player->context;
  random_policy->statuses[feedback->status]++;
  if (!feedback->decision_id) return MECSIM_OK;
  assert_true(random_policy->awaits_feedback[feedback->decision_id]);
  random_policy->awaits_feedback[feedback->decision_id] = false;
  random_policy->outstanding_count--;
  return MECSIM_OK;
}

static void end_run(mecsim_player *player) {
  ((RandomPolicy *)player->context)->runs_ended++;
}

static mecsim_status run_study(const char *text, mecsim_policy policy, bool repeats, mecsim_error *error) {
  char database[] = "/tmp/mecsim-test-XXXXXX";
  close(mkstemp(database));
  mecsim_scenario scenario = {
      .text = text, .policies = &policy.name, .policy_count = 1, .own_policies = &policy, .own_policy_count = 1};
  mecsim_status status = mecsim_run(&scenario, &(mecsim_run_options){.output = database}, nullptr, error);
  if (repeats && !status)
    status = mecsim_repeat(&(mecsim_stored_run){.database = database, .run_id = 1, .own_policy = &policy}, nullptr,
                           nullptr, error);
  unlink(database);
  return status;
}

static void test_each_placement_gets_one_feedback_and_run_repeats(void **) {
  for (int with_dags = 0; with_dags < 2; with_dags++) {
    RandomPolicy random_policy = {0};
    mecsim_policy policy = {.name = "random-callback",
                            .context = &random_policy,
                            .begin_run = begin_run,
                            .decide = decide_randomly,
                            .feedback = record_feedback,
                            .end_run = end_run};
    mecsim_error error;
    if (run_study(with_dags ? DAGS : TASKS, policy, true, &error)) fail_msg("%s", error.message);
    assert_true(random_policy.outstanding_count == 0 && random_policy.runs_ended == 2 && random_policy.max_pending > 8);
    assert_true(random_policy.statuses[MECSIM_DONE] && random_policy.statuses[MECSIM_DROPPED] &&
                random_policy.statuses[MECSIM_FAILED] && random_policy.statuses[MECSIM_RETRIED]);
  }
}

static mecsim_status act_out_of_range(mecsim_player *player, const float *, const bool *, double *action) {
  *action = player->shape.mask_size;
  return MECSIM_OK;
}

static mecsim_status interrupt_run(mecsim_player *) {
  return MECSIM_INTERRUPTED;
}

static void test_end_run_follows_every_successful_begin_run(void **) {
  RandomPolicy random_policy = {0};
  mecsim_policy policy = {.name = "mine",
                          .context = &random_policy,
                          .act = act_out_of_range,
                          .game.kind = MECSIM_SCHEDULE,
                          .end_run = end_run};
  mecsim_error error;
  assert_int_equal(run_study(DAGS, policy, false, &error), MECSIM_FAILURE);
  assert_non_null(strstr(error.message, "invalid answer to decision 1"));
  policy.begin_run = interrupt_run;
  assert_int_equal(run_study(DAGS, policy, false, nullptr), MECSIM_INTERRUPTED);
  policy.act = nullptr;
  assert_int_equal(run_study(DAGS, policy, false, nullptr), MECSIM_BAD_INPUT);
  assert_int_equal(random_policy.runs_ended, 1);
}

static void run_random_steps(const char *text, mecsim_env_options options) {
  mecsim_env *env = nullptr;
  assert_int_equal(mecsim_env_create(&(mecsim_scenario){.text = text}, &options, &env, nullptr), MECSIM_OK);
  Random random;
  random_seed(&random, 1);
  int episode_end_count = 0;
  for (int resets = 0; resets < 10000; resets++) {
    assert_int_equal(mecsim_env_reset(env, resets % env->count, nullptr, nullptr), MECSIM_OK);
    for (int steps = resets < env->count ? 0 : resets % 1000 == 999 ? 1000 : resets % 3; steps--;) {
      for (int i = 0; i < env->count * env->shape.action_size; i++)
        env->actions[i] = draw_integer(&random, env->shape.mask_size) / (env->shape.action_size > 1 ? 2.0 : 1);
      assert_int_equal(mecsim_env_step(env, nullptr), MECSIM_OK);
      for (int i = 0; i < env->count * env->shape.observation_size; i++) assert_true(fabsf(env->observations[i]) <= 12);
      episode_end_count += env->terminated[0] + env->truncated[0];
    }
  }
  assert_true(episode_end_count >= 10);
  mecsim_env_destroy(env);
}

static void test_environment_resets_at_any_step(void **) {
  run_random_steps(TASKS, (mecsim_env_options){.count = 2});
  run_random_steps(DAGS,
                   (mecsim_env_options){.game = {.kind = MECSIM_SCHEDULE, .window = 3}, .count = 2, .max_steps = 300});
}

static void test_failed_simulation_runs_after_reset(void **) {
  mecsim_env *env = nullptr;
  mecsim_error error;
  mecsim_scenario scenario = {.text = "duration: 100 s\nbacklog_limit: 5\ncells: [{edge: {speed: 1 GHz}}]\n"
                                      "workloads: [{name: w, from: controller, arrivals: {periodic: 1 s},\n"
                                      "             task: {work: 100 Gcycles}}]\n"};
  assert_int_equal(mecsim_env_create(&scenario, nullptr, nullptr, nullptr), MECSIM_BAD_INPUT);
  assert_int_equal(mecsim_env_create(&scenario, nullptr, &env, &error), MECSIM_OK);
  assert_int_equal(mecsim_env_reset(env, 1, nullptr, nullptr), MECSIM_BAD_INPUT);
  for (int attempt = 0; attempt < 2; attempt++) {
    assert_int_equal(mecsim_env_reset(env, 0, nullptr, nullptr), MECSIM_OK);
    int steps = 0;
    while (!mecsim_env_step(env, nullptr)) steps++;
    assert_int_equal(steps, 4);
    assert_int_equal(mecsim_env_step(env, &error), MECSIM_BAD_INPUT);
    assert_non_null(strstr(error.message, "has failed; reset it"));
  }
  mecsim_env_destroy(env);
}

int main() {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(test_each_placement_gets_one_feedback_and_run_repeats),
      cmocka_unit_test(test_end_run_follows_every_successful_begin_run),
      cmocka_unit_test(test_environment_resets_at_any_step),
      cmocka_unit_test(test_failed_simulation_runs_after_reset),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
