#include "sim/environment/pair_features.h"

#include <math.h>
#include <string.h>

const char *const pair_feature_names[PAIR_FEATURE_COUNT] = {
    "crowd",    "jobs",      "free_nodes", "next_free", "battery_used", "radio_time", "job_excess", "job_behind",
    "job_work", "job_width", "urgency",    "rank",      "slack",        "length",     "successors", "unlocks",
    "speed",    "regret",    "overrun",    "lateness",  "queue",        "transfer",   "way_back",   "energy",
    "backlog",  "overwork",  "is_local",   "is_cloud",  "is_down"};

constexpr int MAX_SUCCESSORS_SCANNED = 16;

// The quantities that normalize all rows of one task.
typedef struct {
  const DispatchState *dispatch_state;
  const Task *task;
  const JobDispatchState *job;
  double path_s;           // the job's longest path left
  double required_s;       // the larger of `path_s` and the unstarted work, of this job and the shortest, per core
  double remaining_time_s; // until its deadline
  double after_s;          // the longest path from the task's finish
  double output_bits;      // to its successors
  double best_finish_s, min_energy_j;
} FeatureScale;

// From 0 to 1, and 1/2 where the two are equal.
static float get_fraction(double amount, double other) {
  return amount > 0 ? (float)(amount / (amount + (other > 0 ? other : 0))) : 0;
}

// From -1 to 1.
static float get_relative_difference(double amount, double other) {
  return amount != other ? (float)((amount - other) / (amount + other)) : 0;
}

static void encode_device_features(const FeatureScale *scale, float *row) {
  const Job *job = scale->task->job;
  Sim *sim = scale->dispatch_state->sim;
  const Scenario *scenario = scale->dispatch_state->scenario;
  row[PAIR_BATTERY_USED] = 1 - sim_get_battery_fraction(sim, job->source);
  if (scale->job->transfer_bits == 0 || !scenario->server_count) return;
  int32_t cell = sim_get_cell(sim, job->source),
          server_cell = cell == NO_CELL ? NO_CELL : sim_get_nearest_server_cell(sim, cell);
  int32_t server = server_cell == NO_CELL ? scenario->server_count - 1 : scenario->cells[server_cell].first_server;
  double send_s = estimate_unshared_transfer_s(sim, job->source, server, scale->job->transfer_bits / job->task_count);
  row[PAIR_RADIO_TIME] = get_fraction(clamp_estimate_s(send_s), scale->job->mean_task_s);
}

static void encode_job_features(const FeatureScale *scale, float *row) {
  const DispatchState *dispatch_state = scale->dispatch_state;
  const JobDispatchState *job = scale->job;
  double min_s = heap_get_min_key(&dispatch_state->waiting_jobs);
  row[PAIR_HELD_TASKS] = get_fraction(dispatch_state->held_count - 1, dispatch_state->cores);
  row[PAIR_JOB_EXCESS] = get_fraction(job->unstarted_s - min_s, min_s);
  double min_open_s = heap_get_min_key(&dispatch_state->open_jobs);
  row[PAIR_JOBS] = get_fraction(dispatch_state->open_jobs.count - 1, 2);
  row[PAIR_JOB_BEHIND] = get_fraction(job->unstarted_s - min_open_s, min_open_s + job->mean_task_s);
  row[PAIR_JOB_WORK] = get_fraction(job->unstarted_s, 4 * job->mean_task_s * dispatch_state->cores);
  row[PAIR_JOB_WIDTH] = get_fraction(job->unstarted_s, scale->path_s * dispatch_state->cores);
  row[PAIR_URGENCY] = get_fraction(scale->required_s, scale->remaining_time_s);
  if (scale->task->job->source != CONTROLLER) encode_device_features(scale, row);
}

// Counts the successors that wait only for `task`, among the first MAX_SUCCESSORS_SCANNED.
static int count_unblocked_successors(const Task *task) {
  const Graph *graph = task->job->graph;
  int32_t first = graph->first_out[task->index], count = 0;
  for (int32_t edge = first; edge < graph->first_out[task->index + 1] && edge < first + MAX_SUCCESSORS_SCANNED; edge++)
    count += task->job->tasks[graph->edges[edge].to].awaited_predecessors == 1;
  return count;
}

static void encode_task_features(const FeatureScale *scale, float *row) {
  const JobDispatchState *job = scale->job;
  int32_t index = scale->task->index;
  const int32_t *first_out = scale->task->job->graph->first_out;
  double slack_s = scale->path_s - job->ranks.upward_s[index];
  row[PAIR_RANK] = get_fraction(job->ranks.upward_s[index], slack_s);
  row[PAIR_SLACK] = get_fraction(slack_s, job->mean_task_s);
  row[PAIR_LENGTH] = get_relative_difference(job->ranks.run_s[index], job->mean_task_s);
  row[PAIR_SUCCESSORS] = get_fraction(first_out[index + 1] - first_out[index], 2);
  row[PAIR_UNLOCKS] = get_fraction(count_unblocked_successors(scale->task), 2);
}

static void encode_placement_features(const FeatureScale *scale, const PlacementEstimate *estimate, float *row) {
  const JobDispatchState *job = scale->job;
  Sim *sim = scale->dispatch_state->sim;
  int32_t node = estimate->node, source = scale->task->job->source;
  double end_s = estimate->finish_s + scale->after_s,
         transfer_s = estimate->finish_s - estimate->wait_s - estimate->run_s;
  row[PAIR_SPEED] = get_relative_difference(job->ranks.run_s[scale->task->index], estimate->run_s);
  row[PAIR_REGRET] = get_fraction(estimate->finish_s - scale->best_finish_s, scale->best_finish_s);
  row[PAIR_OVERRUN] = (float)((end_s - scale->required_s) / (fabs(end_s - scale->required_s) + job->mean_task_s));
  if (isfinite(scale->remaining_time_s)) row[PAIR_LATENESS] = get_fraction(end_s, scale->remaining_time_s);
  row[PAIR_QUEUE] = get_fraction(estimate->wait_s, estimate->finish_s - estimate->wait_s);
  if (job->transfer_bits > 0) row[PAIR_TRANSFER] = get_fraction(transfer_s, estimate->finish_s - transfer_s);
  if (scale->output_bits > 0)
    row[PAIR_RETURN_TIME] = get_fraction(
        clamp_estimate_s(estimate_unshared_transfer_s(sim, node, source, scale->output_bits)), job->mean_task_s);
  if (job->max_energy_j > 0)
    row[PAIR_ENERGY] = get_fraction(estimate_total_energy_j(sim, scale->task, node) - scale->min_energy_j,
                                    job->max_energy_j / scale->task->job->task_count);
  row[PAIR_BACKLOG] = get_fraction(sim_get_load_s(sim, node), estimate->run_s);
  row[PAIR_EXCESS_WORK] = (float)dispatch_state_get_excess_work(scale->dispatch_state, scale->task->job, node);
  row[PAIR_IS_LOCAL] = node == source;
  row[PAIR_IS_CLOUD] = get_node_tier(scale->dispatch_state->scenario, node) == TIER_CLOUD;
  row[PAIR_IS_DOWN] = !sim_node_is_up(sim, node);
}

static FeatureScale compute_feature_scale(const DispatchState *dispatch_state, const Task *task) {
  const Job *job = task->job;
  const JobDispatchState *job_state = get_job_dispatch_state(job);
  double rank_s = job_state->ranks.upward_s[task->index], shortest_s = heap_get_min_key(&dispatch_state->open_jobs);
  double per_core_s =
      (job_state->unstarted_s + (shortest_s < job_state->unstarted_s ? shortest_s : 0)) / dispatch_state->cores;
  FeatureScale scale = {.dispatch_state = dispatch_state,
                        .task = task,
                        .job = job_state,
                        .path_s = dispatch_state_get_remaining_path_s(dispatch_state, job),
                        .remaining_time_s = job->absolute_deadline_s - sim_get_time_s(dispatch_state->sim),
                        .after_s = rank_s - job_state->ranks.run_s[task->index],
                        .best_finish_s = INFINITY,
                        .min_energy_j = INFINITY};
  if (rank_s > scale.path_s) scale.path_s = rank_s;
  scale.required_s = per_core_s > scale.path_s ? per_core_s : scale.path_s;
  if (job->source == CONTROLLER) return scale;
  // The `finish_s` of a PlacementEstimate already includes the result's return.
  scale.after_s = fmax(0, scale.after_s - path_get_transfer_time_s(job_state->ranks.result, task->result_bits));
  for (int32_t edge = job->graph->first_out[task->index]; edge < job->graph->first_out[task->index + 1]; edge++)
    scale.output_bits += job->edge_bits[edge];
  return scale;
}

void encode_pair_features(const DispatchState *dispatch_state, const Task *task, const PlacementEstimate *estimates,
                          int count, int row_count, float *rows) {
  FeatureScale scale = compute_feature_scale(dispatch_state, task);
  int free_count = 0;
  double next_free_s = MAX_ESTIMATE_S;
  for (const PlacementEstimate *estimate = estimates; estimate < estimates + count; estimate++) {
    free_count += estimate->has_free_core;
    if (!estimate->has_free_core && estimate->wait_s < next_free_s) next_free_s = estimate->wait_s;
    if (estimate->finish_s < scale.best_finish_s) scale.best_finish_s = estimate->finish_s;
    if (scale.job->max_energy_j > 0)
      scale.min_energy_j = fmin(scale.min_energy_j, estimate_total_energy_j(dispatch_state->sim, task, estimate->node));
  }
  float common[PAIR_FEATURE_COUNT] = {[PAIR_FREE_NODES] = (float)free_count / (float)count};
  common[PAIR_NEXT_FREE] = get_fraction(next_free_s, scale.job->mean_task_s / 2);
  encode_job_features(&scale, common);
  encode_task_features(&scale, common);
  for (int i = 0; i < row_count; i++, rows += PAIR_FEATURE_COUNT) {
    memcpy(rows, common, sizeof common);
    encode_placement_features(&scale, &estimates[i], rows);
  }
}
