// One offloading decision: a task, its three tiers, and the earlier tasks of its cell that it could delay. Times are
// from now.
#pragma once

#include "sim/forecast/cell_tracker.h"
#include "sim/reward/calculator.h"

constexpr int MAX_FORECAST_TASKS = MAX_TRACKED_TASKS + 1;
constexpr int MAX_FORECAST_PARTS = 2 * MAX_FORECAST_TASKS;
constexpr int MAX_FORECAST_CORES = 16;
constexpr int MAX_POWER_LEVELS = 4;
constexpr int NO_WIRED_LINK = TIER_LOCAL;

// A remote part that has not started, or that shares its server's cores.
typedef struct {
  double unsent_bits;
  double radio_bps;   // with all of the airtime
  double radio_share; // its `bandwidth_share`
  double max_bps;     // the limit of the links that are not forecast
  double latency_s, compute_s, return_s;
  double wait_s; // its earliest start, unless `uses_server_model`
  int task;      // an index in `tasks`
  Tier tier;
  int wired_link; // an index in `wired_links`, or NO_WIRED_LINK
  bool shares_radio, uses_server_model;
  bool follows_previous; // in its device's transmit queue
} ForecastPart;

typedef struct {
  double deadline_weight, delay_weight_per_s;
  double remaining_time_s; // until its deadline, with the grace for rounding
  double fixed_finish_s;   // of its parts that are not forecast
} ForecastTask;

typedef struct {
  double rate_bps;
  int32_t background_count; // transfers that are not forecast, and are assumed to continue
} ForecastLink;

typedef struct {
  enum { SERVER_FIXED_WAIT, SERVER_QUEUE, SERVER_SHARED_CORES } model;
  int32_t cores;
  int32_t background_count;               // of SERVER_SHARED_CORES, as in ForecastLink
  double core_free_s[MAX_FORECAST_CORES]; // of SERVER_QUEUE: the earliest, ascending; unused ones are infinite
  double load_s;                          // its unfinished work, for each core
  double priced_cores;                    // of all servers like it in its cell; infinite if load delays nothing
} ForecastServer;

typedef struct {
  double power_w; // 0 for the default
  double radio_bps, extra_energy_j;
} PowerLevel;

typedef struct {
  Sim *sim;
  Task *task;
  TrackedCell *cell;
  RewardContext reward_context;
  unsigned tier_set; // the tiers that the task may use
  bool is_divisible;
  TaskDemand demand;
  double work_error; // the relative standard deviation of its work

  // By tier. The costs are without competing uploads, and at the default speed.
  TierCost costs[TIER_COUNT];
  double default_speeds_hz[TIER_COUNT];
  const NodeGroup *speed_groups[TIER_COUNT]; // null unless the node has a choice of speeds
  ForecastServer servers[TIER_COUNT];
  ForecastLink wired_links[TIER_COUNT];
  const void *wired_link_ids[TIER_COUNT];
  ForecastPart own_parts[TIER_COUNT]; // for the whole task
  bool is_contended[TIER_COUNT];      // later tasks could delay a part on it

  PowerLevel power_levels[MAX_POWER_LEVELS]; // descending; the first is the default
  int power_level_count;
  bool allows_priority; // see SplitAction
  int32_t radio_background_count;

  // The earlier tasks, in the order of `cell->tasks`, and then the new one. Its parts follow the others in a forecast.
  ForecastTask tasks[MAX_FORECAST_TASKS];
  ForecastPart parts[MAX_FORECAST_PARTS];
  int earlier_task_count, earlier_part_count;
} SplitProblem;

// Fills `problem` for the ready task of a one-task job, and adds the task to its cell's means.
void split_problem_init(SplitProblem *problem, CellTracker *tracker, RewardCalculator *reward_calculator, Sim *sim,
                        Task *task, EdgeScope edge_scope);
