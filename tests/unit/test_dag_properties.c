// Invariants of every policy on random DAGs, networks and arrival streams.
#include "sim/estimate/delay_bound.h"
#include "sim/estimate/ranks.h"
#include "sim/policy/planner/planner.h"
#include "sim/policy/planner/policies.h"
#include "tests/unit/support/check.h"
#include "tests/unit/support/scenario_text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

constexpr double ROUNDING_S = 1e-7;

typedef struct {
  FILE *out;
  Random random;
  bool is_shared, has_losses;
  bool has_equal_shared_links; // whatever `is_shared`, which then applies to nodes only
  bool has_link_faults;
  int extra_cell_count;
  int group_size; // above 0: the `count` of each entry of `cells`; a ring then replaces a missing mesh
  int max_tasks;
} ScenarioWriter;

static int draw_integer(ScenarioWriter *writer, int count) {
  return (int)gsl_rng_uniform_int(&writer->random.gsl, count);
}

static void write_node(ScenarioWriter *writer) {
  static const char *const SHARING[] = {"fifo", "none", "fifo", "fifo", "fair", "priority", "edf"};
  int speed = 1 + draw_integer(writer, 4), cores = 1 + draw_integer(writer, 3);
  fprintf(writer->out, "speed: %d GHz, cores: %d, sharing: %s}\n", speed, cores,
          SHARING[draw_integer(writer, writer->is_shared ? 7 : 4)]);
}

static void write_link(ScenarioWriter *writer, const char *key) {
  int rate = 8 << draw_integer(writer, 4), latency = 100 * draw_integer(writer, 3);
  fprintf(writer->out, "%s: {rate: %d Mbps, latency: %d ms, sharing: %s}\n", key,
          writer->has_equal_shared_links ? 16 : rate, latency,
          writer->is_shared || writer->has_equal_shared_links ? "fair" : "none");
}

static void write_network(ScenarioWriter *writer) {
  fputs("cells:\n", writer->out);
  for (int cell = 0; cell < 2 + writer->extra_cell_count; cell++) {
    fprintf(writer->out, "- count: %d\n  devices: {count: 2, ", writer->group_size ? writer->group_size : 1);
    write_node(writer);
    fprintf(writer->out, "  edge: {name: rack%d, count: %d, ", cell, 1 + draw_integer(writer, 2));
    write_node(writer);
    write_link(writer, "  radio");
    write_link(writer, "  uplink");
  }
  if (draw_integer(writer, 3))
    write_link(writer, "mec_links");
  else if (writer->group_size)
    fputs("mec_links: {layout: ring, rate: 40 Mbps, latency: 10 ms}\n", writer->out);
  fputs("cloud: {", writer->out);
  write_node(writer);
}

static void write_task(ScenarioWriter *writer, int index, bool has_device) {
  static const char *const PINS[] = {"edge", "cloud", "rack1", "edge0", "device"};
  fprintf(writer->out, "    - {name: t%d, ", index);
  if (!draw_integer(writer, 3)) fputs("size: {exponential: 1 MB}, ", writer->out);
  if (!draw_integer(writer, 3)) fputs("result: 500 kB, ", writer->out);
  if (!draw_integer(writer, 6)) {
    fprintf(writer->out, "times: {edge0: %d s, rack1: 1 s, cloud: 0.3 s}}\n", draw_integer(writer, 3));
    return;
  }
  if (!draw_integer(writer, 4)) fprintf(writer->out, "pin: %s, ", PINS[draw_integer(writer, 4 + has_device)]);
  fprintf(writer->out, "work: %s}\n",
          draw_integer(writer, 2) ? "{exponential: 2 Gcycles}" : "{choice: [0 MI, 1000 MI, 2000 MI]}");
}

static void write_workload(ScenarioWriter *writer, bool has_device) {
  fprintf(writer->out, "- name: w%d\n  from: %s\n  arrivals: {poisson: 0.2/s}\n  deadline: 6 s\n", has_device,
          has_device ? "devices" : "controller");
  if (writer->has_losses)
    fprintf(writer->out, "  retries: %d\n  on_deadline: %s\n", 3 * draw_integer(writer, 2),
            draw_integer(writer, 2) ? "drop" : "finish");
  fputs("  dag:\n    tasks:\n", writer->out);
  int count = 1 + draw_integer(writer, writer->max_tasks);
  for (int task = 0; task < count; task++) write_task(writer, task, has_device);
  fputs("    edges: [", writer->out);
  // Edges point toward lower numbers, so that file order is no valid order.
  for (int from = 0; from < count; from++)
    for (int to = 0; to < from; to++)
      if (!draw_integer(writer, 4))
        fprintf(writer->out, "{from: t%d, to: t%d, data: %d MB},", from, to, draw_integer(writer, 3));
  fputs("]\n", writer->out);
}

static const char *generate_scenario(Arena *arena, ScenarioWriter writer, uint64_t seed, const char *policy) {
  char yaml[1 << 14];
  writer.out = fmemopen(yaml, sizeof yaml, "w");
  random_seed(&writer.random, seed);
  fprintf(writer.out, "duration: %d s\npolicies: [%s]\n", writer.group_size ? 2 : 15, policy);
  write_network(&writer);
  fputs("workloads:\n", writer.out);
  write_workload(&writer, false);
  write_workload(&writer, true);
  if (writer.has_losses)
    fputs("faults:\n- {node: edge, mean_time_to_failure: 10 s, mean_time_to_repair: 2 s}\n", writer.out);
  if (writer.has_link_faults)
    fputs("- {link: radio0, mean_time_to_failure: 5 s, mean_time_to_repair: 2 s}\n"
          "- {link: uplink1, mean_time_to_failure: 5 s, mean_time_to_repair: 2 s}\n",
          writer.out);
  fclose(writer.out);
  return arena_copy_string(arena, yaml);
}

typedef struct {
  int32_t node, change;
  double time_s;
} CoreChange;

typedef struct {
  Arena *arena;
  const char *yaml;
  const Scenario *scenario;
  Sim *sim;
  DelayBound *bound;
  bool follows_plan, may_lose;
  LIST(CoreChange) changes;
  int job_count;
} Audit;

#define AUDIT(condition)                                                                                               \
  if (!(condition)) fail_msg("job %d breaks %s in\n%s", (int)job->id, #condition, audit->yaml)

static void audit_task(Audit *audit, const Job *job, const Task *task) {
  const Graph *graph = job->graph;
  for (const Part *part = task->parts; part && part->state != PART_LOST; part = part->next) {
    AUDIT(part->start_s >= job->arrival_s && part->finish_s - part->start_s >= part->run_s - ROUNDING_S);
    AUDIT(target_contains(audit->scenario, task->spec->pin, part->node));
    for (int32_t in = graph->first_in[task->index]; in < graph->first_in[task->index + 1]; in++)
      AUDIT(part->start_s >= job->tasks[graph->edges[graph->incoming[in]].from].parts->finish_s);
    NodeSharing sharing = get_node_group(audit->scenario, part->node)->sharing;
    if (sharing == SHARING_FAIR || sharing == SHARING_NONE) continue;
    LIST_PUSH(audit->arena, audit->changes, (CoreChange){part->node, 1, part->start_s});
    LIST_PUSH(audit->arena, audit->changes, (CoreChange){part->node, -1, part->finish_s});
  }
  if (!audit->follows_plan) return;
  const Slot *slot = (const Slot *)job->policy_data + task->index;
  AUDIT(task->parts && task->parts->node == slot->node && fabs(task->parts->start_s - slot->start_s) < ROUNDING_S);
  AUDIT(fabs(task->finish_s - slot->finish_s - slot->return_s) < ROUNDING_S);
}

static void audit_job(void *context, const Job *job, double) {
  Audit *audit = context;
  AUDIT(job->status != JOB_UNFINISHED && (audit->may_lose || !job_is_lost(job)));
  if (job_is_lost(job)) return;
  audit->job_count++;
  AUDIT(job_get_delay_s(job) >= delay_bound_compute_s(audit->bound, audit->sim, job) - ROUNDING_S);
  for (int32_t task = 0; task < job->task_count; task++) audit_task(audit, job, &job->tasks[task]);
}

static int compare_changes(const void *left, const void *right) {
  const CoreChange *a = left, *b = right;
  if (a->node != b->node) return a->node - b->node;
  return a->time_s != b->time_s ? (a->time_s > b->time_s) - (a->time_s < b->time_s) : a->change - b->change;
}

static void audit_cores(Audit *audit) {
  if (audit->changes.count) qsort(audit->changes.items, audit->changes.count, sizeof(CoreChange), compare_changes);
  for (int32_t i = 0, busy = 0; i < audit->changes.count; i++) {
    const CoreChange *change = &audit->changes.items[i];
    busy += change->change;
    if (busy > get_node_group(audit->scenario, change->node)->cores)
      fail_msg("node %d runs %d tasks at %g s in\n%s", change->node, busy, change->time_s, audit->yaml);
  }
  audit->changes.count = 0;
}

static void check_policy(void *scenario) {
  policies_check(scenario);
}

static void run_episodes(void *context) {
  Audit *audit = context;
  Policy *policy = policy_create(audit->arena, audit->scenario, audit->scenario->policies, 0);
  audit->sim = sim_create(audit->arena, audit->scenario, (SimOptions){.plans = policy->kind->plans});
  audit->bound = delay_bound_create(audit->arena, audit->scenario);
  for (int episode = 0; episode < 2; episode++) {
    policy_run_episode(policy, audit->sim, (EpisodeSeed){.episode = episode},
                       &(EpisodeObserver){.context = audit, .on_job_ended = audit_job});
    audit_cores(audit);
  }
}

// Returns the number of jobs checked; 0 if the policy does not support the scenario.
static int audit_policy(const char *policy, ScenarioWriter writer, uint64_t seed, bool follows_plan) {
  Audit audit = {.arena = arena_create(nullptr), .follows_plan = follows_plan, .may_lose = writer.has_losses};
  audit.yaml = generate_scenario(audit.arena, writer, seed, policy);
  audit.scenario = read_scenario_string(audit.arena, audit.yaml, policy_catalog);
  Error error;
  if (error_guard(&error, check_policy, (void *)audit.scenario) && !error_guard(&error, run_episodes, &audit))
    fail_msg("%s in\n%s", error.message, audit.yaml);
  arena_destroy(audit.arena);
  return audit.job_count;
}

static void test_policies_respect_precedence_cores_and_bounds(void **) {
  for (const PolicySchema *const *schema = policy_catalog; *schema; schema++) {
    if (!strcmp((*schema)->name, "plugin")) continue;
    const char *policy = strcmp((*schema)->name, "split") ? (*schema)->name : "{name: split, edge: 0.6, cloud: 0.4}";
    int job_count = 0;
    for (int seed = 0; seed < 120; seed++)
      job_count += audit_policy(
          policy, (ScenarioWriter){.is_shared = seed % 4, .has_losses = seed % 4 == 3, .max_tasks = seed % 3 ? 12 : 1},
          seed, false);
    // A controller has no device to run on.
    if (job_count < 100 && strcmp(policy, "local") != 0) fail_msg("only %d jobs of %s were checked", job_count, policy);
  }
}

static void test_schedule_equals_plan_without_sharing(void **) {
  const PolicyKind *const planners[] = {&heft_policy, &cpop_policy, &peft_policy};
  for (int seed = 0; seed < 600; seed++)
    assert_true(audit_policy(planners[seed % 3]->schema.name, (ScenarioWriter){.max_tasks = 12}, seed, true) > 0);
}

static const char *const CONTENTION_PLANNERS[] = {"{name: heft, link_contention: true}",
                                                  "{name: cpop, link_contention: true}",
                                                  "{name: peft, link_contention: true}"};

static void test_schedule_equals_plan_with_link_contention(void **) {
  ScenarioWriter writer = {.has_equal_shared_links = true, .max_tasks = 12};
  for (int seed = 0; seed < 150; seed++)
    assert_true(audit_policy(CONTENTION_PLANNERS[seed % 3], writer, seed, true) > 0);
}

// The audit fails on a job that is unfinished.
static void test_link_contention_cannot_deadlock(void **) {
  int job_count = 0;
  for (int seed = 0; seed < 150; seed++) {
    ScenarioWriter writer = {.is_shared = true, .has_losses = seed % 4, .has_link_faults = seed % 2, .max_tasks = 12};
    job_count += audit_policy(CONTENTION_PLANNERS[seed % 3], writer, seed, false);
  }
  assert_true(job_count > 500);
}

static void hash_placements(void *hash, const Job *job, double) {
  for (const Task *task = job->tasks; task < job->tasks + job->task_count; task++)
    *(uint64_t *)hash = hash_mix(*(uint64_t *)hash, task->parts ? task->parts->node : -1);
}

static uint64_t run_and_hash_placements(Arena *arena, const Scenario *scenario, bool scans_all_nodes) {
  PolicySpec spec = scenario->policies[0];
  ListSchedulerSettings settings = *(const ListSchedulerSettings *)spec.settings;
  settings.scans_all_nodes = scans_all_nodes;
  spec.settings = &settings;
  uint64_t hash = 0;
  policy_run_episode(policy_create(arena, scenario, &spec, 0), sim_create(arena, scenario, (SimOptions){.plans = true}),
                     (EpisodeSeed){}, &(EpisodeObserver){.context = &hash, .on_job_ended = hash_placements});
  return hash;
}

// Shared links and nodes put the servers behind their plans.
static void test_pruned_search_equals_full_scan(void **) {
  static const char *const PLANNERS[] = {"heft", "cpop", "peft"};
  for (int seed = 0; seed < 99; seed++) {
    Arena *arena = arena_create(nullptr);
    ScenarioWriter writer = {
        .is_shared = true, .has_losses = seed % 5 == 0, .extra_cell_count = seed % 11, .max_tasks = 12};
    if (seed >= 90)
      writer = (ScenarioWriter){.is_shared = true, .has_losses = seed % 4 == 0, .group_size = 50, .max_tasks = 12};
    const char *yaml = generate_scenario(arena, writer, seed, (seed % 2 ? PLANNERS : CONTENTION_PLANNERS)[seed % 3]);
    const Scenario *scenario = read_scenario_string(arena, yaml, policy_catalog);
    if (run_and_hash_placements(arena, scenario, false) != run_and_hash_placements(arena, scenario, true))
      fail_msg("the placements differ with seed %d in\n%s", seed, yaml);
    arena_destroy(arena);
  }
}

static void check_mean_input_path(Arena *arena, Sim *sim, RankCalculator *rank_calculator, const Job *job) {
  double count = 1, s_per_bit[2] = {}, latency_s = 0;
  for (int32_t server = 0; server < sim_get_scenario(sim)->server_count; server++) {
    Path up = sim_get_intact_path(sim, job, job->source, server);
    if (up.rate_bps == 0) continue;
    count++;
    s_per_bit[UP] += 1 / up.rate_bps;
    s_per_bit[DOWN] += 1 / sim_get_intact_path(sim, job, server, job->source).rate_bps;
    latency_s += up.latency_s;
  }
  JobRanks ranks = compute_job_ranks(arena, rank_calculator, sim, job);
  assert_near(ranks.input.rate_bps * s_per_bit[UP] / count, 1, 1e-12);
  assert_near(ranks.result.rate_bps * s_per_bit[DOWN] / count, 1, 1e-12);
  assert_near(ranks.input.latency_s, latency_s / count, 1e-12);
}

// Beyond 16 different paths, ranks take them from one search.
static void test_mean_paths_equal_the_mean_over_single_paths(void **) {
  static const char *const NETWORKS[] = {"mec_links: {layout: ring, rate: 30 Mbps, latency: 1 ms}", "",
                                         "switches: [{name: agg, count: 3}, core]\n"
                                         "links: [{between: [a, agg], rate: 20 Mbps, latency: 1 ms}, {between: [agg, "
                                         "core], rate: 8 Mbps, latency: 2 ms}]"};
  for (int i = 0; i < COUNT_OF(NETWORKS); i++) {
    Arena *arena = arena_create(nullptr);
    const Scenario *scenario = read_scenario_string(
        arena,
        arena_printf(arena,
                     "cells:\n"
                     "- {name: a, count: 21, devices: {speed: 1 GHz}, edge: {speed: 2 GHz}, radio: {rate: 25 Mbps, "
                     "down_rate: 90 Mbps, latency: 3 ms}, uplink: {rate: 10 Mbps, down_rate: 40 Mbps, latency: 9 ms}}\n"
                     "- {count: 3, edge: {speed: 3 GHz}}\n"
                     "cloud: {speed: 9 GHz}\nworkloads: [{task: {work: 1 Gcycles}}]\npolicies: [heft]\n%s\n",
                     NETWORKS[i]),
        policy_catalog);
    Sim *sim = sim_create(arena, scenario, (SimOptions){.plans = true});
    RankCalculator *rank_calculator = rank_calculator_create(arena, scenario);
    sim_begin_episode(sim, (EpisodeSeed){}, (Observer){});
    int job_count = 0;
    for (Decision decision; sim_next(sim, &decision) && decision.kind == DECIDE_JOB; job_count++) {
      assert_true(has_many_server_paths(sim, decision.job));
      check_mean_input_path(arena, sim, rank_calculator, decision.job);
    }
    assert_int_equal(job_count, 21);
    arena_destroy(arena);
  }
}

int main() {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(test_policies_respect_precedence_cores_and_bounds),
      cmocka_unit_test(test_schedule_equals_plan_without_sharing),
      cmocka_unit_test(test_schedule_equals_plan_with_link_contention),
      cmocka_unit_test(test_link_contention_cannot_deadlock),
      cmocka_unit_test(test_mean_paths_equal_the_mean_over_single_paths),
      cmocka_unit_test(test_pruned_search_equals_full_scan),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
