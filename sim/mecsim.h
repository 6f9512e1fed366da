// mecsim: a discrete-event simulator of edge computing, with learning agents and results in SQLite.
//
// Every function returns a status and, unless that is MECSIM_OK, writes a message to `error`, which may be NULL.
// The library never prints or exits: output goes to the stream `out` (open_memstream collects it in a string),
// and progress to callbacks. It has no global state, so threads may call it concurrently.
//
// In every struct, a zero field selects the default, and a NULL pointer to options selects all defaults:
//
//   mecsim_error error;
//   if (mecsim_run(&(mecsim_scenario){.path = "first.yaml"}, NULL, NULL, &error) ||
//       mecsim_compare("results.db", NULL, stdout, &error))
//     fprintf(stderr, "%s\n", error.message);
//
// Create each struct that you pass with an initializer, or clear it with memset. Later releases add fields in its
// `reserved` array, which must be zero. docs/c-api.md states the compatibility rules.
//
// The first call disables GSL's default error handler, which would abort. A handler that you installed is kept.
#ifndef MECSIM_H
#define MECSIM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif

#define MECSIM_API __attribute__((visibility("default")))

// Increases only with a change that breaks compiled programs or plug-ins. A new field or function does not.
#define MECSIM_ABI_VERSION 2

// Whether the struct at `pointer`, which has a `struct_size`, was filled by a release that has `field`.
#define MECSIM_HAS_FIELD(pointer, field)                                                                               \
  ((size_t)((const char *)&(pointer)->field - (const char *)(pointer)) < (pointer)->struct_size)

typedef enum {
  MECSIM_OK,
  MECSIM_FAILURE,
  MECSIM_BAD_INPUT,   // the message is "FILE:LINE: cause; remedy"
  MECSIM_INTERRUPTED, // the progress callback returned false
  MECSIM_SLO_UNMET,   // with `require_slo`, or from mecsim_optimize; the study is stored
} mecsim_status;

typedef struct {
  char message[1024];
  uint64_t reserved[8];
} mecsim_error;

// Returns the release number, such as "0.2.0".
MECSIM_API const char *mecsim_version(void);

// Decisions: the input and the output of a user-defined policy. Times are in seconds from the start of the episode.

typedef enum { MECSIM_LOCAL, MECSIM_EDGE, MECSIM_CLOUD } mecsim_tier;

// A pending task, which is ready and not yet placed, or any task of a mecsim_job.
typedef struct {
  int64_t job_id;         // as in the database
  int32_t index;          // in its job
  int32_t job_task_count; // only the task of a one-task job may be split
  int32_t successor_count;
  int32_t source; // the node at which its job arrived; -1 for the controller
  double size_bits, work_cycles, result_bits;
  double arrival_s, ready_s; // of its job, and of itself
  double due_s;              // the absolute deadline of its job; infinite for none
  double path_after_s;       // the longest path of mean run and transfer times from its end to its job's
  const char *workload;
  const char *name; // NULL in a random graph
  int32_t agent;    // the number of its job's device, so that device3 is 3; -1 for the controller
  int32_t cell;     // of that device when the job arrived; -1 for the controller
  int32_t node;     // where it has been placed; -1 if it has not
  bool is_computed;
  uint8_t padding[3];
  const char *service;                  // NULL if it needs none
  int32_t service_id;                   // an index into a mecsim_control's `services`; -1 if it needs none
  int32_t prompt_tokens, output_tokens; // 0 unless the service is a language model
  uint8_t service_padding[4];
  uint64_t reserved[7];
} mecsim_task;

// A dependency between two tasks of a job, which are given by their `index`.
typedef struct {
  int32_t from, to;
  double data_bits;
  uint64_t reserved[2];
} mecsim_edge;

// The whole DAG of a job. A task that has not been ready has a `ready_s` of NaN.
typedef struct {
  const mecsim_task *tasks; // by `index`
  const mecsim_edge *edges; // sorted by `from`, then `to`
  int32_t task_count, edge_count;
  size_t struct_size;
} mecsim_job;

// The current state of a node, and its costs for one task. Costs are for the whole task at full speed.
typedef struct {
  int32_t id;         // edge servers from 0, so that edge3 is 3; then the cloud's; then devices
  int32_t cell;       // -1 for the cloud
  int32_t part_count; // assigned to it and not yet computed
  int32_t free_cores; // that none of those parts will use; INT32_MAX if the cores are unlimited
  bool is_up;
  bool is_nearest;                   // the policy `local`, `edge` or `cloud` would select it
  double load_s;                     // the remaining work of the parts assigned to it
  double wait_s;                     // a forecast of the wait for a core
  double run_s;                      // the computation time on a dedicated core
  double finish_s;                   // a forecast of the time from now until the result arrives, with contention
  double energy_j;                   // of the upload, the computation and the return
  double up_rate_bps, down_rate_bps; // from and to the job's source, without contention; may be infinite
  double latency_s;                  // of the upload route
  double route_backlog_s;            // the time to drain the most loaded link of that route
  double battery;                    // from 1 down to 0; 1 without a battery
  mecsim_tier tier;
  int32_t cores;
  double speed_hz;
  const double *levels_hz; // ascending; the last is `speed_hz`
  int32_t level_count;
  double min_speed_hz;    // above 0 if a part may have any speed from this to `speed_hz`
  double battery_j;       // its capacity; 0 without a battery
  double harvest_power_w; // that charges the battery now
  bool shares_cores;      // a part may have a `cpu_share`
  uint8_t padding[7];
  int32_t queue_length;         // the parts that have their input and wait for a core
  int32_t route_transfer_count; // on the most loaded link of the upload route
  // Of the radio of the job's device, in every row.
  double channel_gain;         // received / transmitted power, with fading; 0 unless the radio has a `bandwidth`
  double max_transmit_power_w; // the device's own; 0 unless the radio has a `bandwidth`
  // Of the task's service on this node.
  double cold_start_s; // a forecast of the time until it would be warm, which `wait_s` includes; 0 without a service
  bool is_warm;        // true without a service
  uint8_t service_padding[7];
  uint64_t reserved[6];
} mecsim_node;

// `items` has `count` candidates (at least 1): the device, then the servers by `id`. They are followed by
// `unusable_count` nodes that are down or unreachable. Such nodes are candidates only if no node is usable.
typedef struct {
  const mecsim_node *items;
  int32_t count, unusable_count;
  uint64_t reserved[2];
} mecsim_nodes;

// Valid, with its tables, until the callback returns or the environment changes. Strings and speed levels are valid
// until the run ends, or the environment is destroyed.
typedef struct mecsim_decision {
  int64_t id; // from 1 in each episode
  double now_s;
  const mecsim_task *tasks; // in the order in which they became ready
  int32_t task_count;       // at least 1
  mecsim_nodes nodes;       // for tasks[0]
  // Returns the table for tasks[task], valid until the next call. It is empty if `task` is out of range.
  mecsim_nodes (*nodes_for)(const struct mecsim_decision *decision, int32_t task);
  size_t struct_size;
  // Returns the job of tasks[task], valid until the next call; NULL if `task` is out of range.
  const mecsim_job *(*job_for)(const struct mecsim_decision *decision, int32_t task);
  // Costs for planning the job of tasks[task], without contention. A node is a server or the job's source. The result
  // is infinite if the task `index` may not run there or there is no route, and NaN if an argument is out of range.
  double (*run_s_for)(const struct mecsim_decision *decision, int32_t task, int32_t index, int32_t node);
  double (*transfer_s_for)(const struct mecsim_decision *decision, int32_t task, int32_t from, int32_t to, double bits);
} mecsim_decision;

typedef struct {
  int32_t node; // an `id`
  double share; // 0 marks an unused part
  // The allocation. 0 selects the task's key of that name, or else the default.
  double speed_hz;  // one of the node's `levels_hz`, or any from its `min_speed_hz`; by default the highest
  double cpu_share; // of the node's cores × speed, up to one core; by default an equal share of what is not allocated
  double bandwidth_share;  // of the radio, for its uploads; by default an equal share of what is not allocated
  double transmit_power_w; // of its uploads, up to `max_transmit_power_w`, which is the default
  uint64_t reserved[4];
} mecsim_part;

// Zero-initialized by the library. After a placement, `decide` is called again while any task is pending. After `wait`,
// it is called when a task becomes ready, a computation or a transfer ends, a fault occurs or a device moves. A task
// that is never placed leaves its job `unfinished`.
typedef struct {
  bool wait;
  int32_t task;         // an index into the decision's `tasks`
  mecsim_part parts[3]; // at most one on each tier, with shares that sum to 1
  double until_s;       // with `wait`: the latest time of the next call, after `now_s`; 0 for none
  bool reject;          // drops the job of `task`
  uint8_t padding[7];
  // Replaces `parts`, and places the whole job of `task`, none of whose tasks has been placed: plan[i], with a `share`
  // of 1, is for its task i. The array must stay valid until the next callback, or until the step returns.
  const mecsim_part *plan;
  int64_t plan_count;
  uint64_t reserved[5];
} mecsim_answer;

typedef enum {
  MECSIM_DONE,
  MECSIM_LATE,
  MECSIM_DROPPED,
  MECSIM_FAILED,
  MECSIM_UNFINISHED,
  MECSIM_RETRIED, // a fault ended this attempt, and the task is pending again
} mecsim_job_status;

// The outcome of a decision that placed a task. Each placed task gets exactly one, when its job ends.
typedef struct {
  int64_t decision_id; // 0 for a job that was lost with no task placed
  double reward;       // by the scenario's objective; outside the environments, NaN for a job of several tasks
  double delay_s;      // of the job; infinite unless it is done or late
  double energy_j;     // of the task, over all its attempts; 0 with MECSIM_RETRIED
  mecsim_job_status status;
  int32_t task_index;
  int64_t job_id;
  int32_t source, agent, cell, job_task_count; // as in mecsim_task
  double deadline_s;                           // of the job, from its arrival; infinite for none
  // The terms of `energy_j`: the device's computation and radio, the rest of the transfers, and servers' computation.
  double device_energy_j, network_energy_j, server_energy_j;
  double time_to_first_token_s, time_per_output_token_s; // of a language model; 0 where the database has NULL
  uint64_t reserved[6];
} mecsim_feedback;

// Control: starting and stopping instances and servers, at each multiple of the scenario's `control_interval`.

typedef enum { MECSIM_SERVER_ON, MECSIM_SERVER_BOOTING, MECSIM_SERVER_DRAINING, MECSIM_SERVER_OFF } mecsim_server_state;

typedef struct {
  int32_t id, cell, cores; // as in mecsim_node
  int32_t part_count, queue_length;
  bool has_fault;
  uint8_t padding[3];
  double speed_hz, load_s;
  double utilization;                         // the busy fraction of its cores over the last interval
  double boot_s;                              // its group's `boot_time`
  double free_memory_bits, free_storage_bits; // without evicting anything; may be infinite
  mecsim_tier tier;
  mecsim_server_state state;
  const char *group; // the `name` of its group; NULL if that has none
  uint64_t reserved[6];
} mecsim_server;

typedef struct {
  int32_t id;
  uint8_t padding[4];
  int64_t request_count; // tasks that have arrived for it in the last interval
  double memory_bits, image_bits, startup_s, keep_alive_s;
  const char *name;
  uint64_t reserved[5];
} mecsim_service;

typedef enum {
  MECSIM_INSTANCE_STOPPED,
  MECSIM_INSTANCE_WAITING,  // for memory or storage, or for its node to come up
  MECSIM_INSTANCE_STARTING, // downloads its image, or starts up
  MECSIM_INSTANCE_WARM,
} mecsim_instance_state;

// A service on a node.
typedef struct {
  int32_t service_id, node;
  int32_t part_count; // assigned to it and not yet computed
  bool has_image, is_preloaded;
  uint8_t padding[2];
  double idle_s; // since it was last used or started; 0 unless it is warm, has no part and is not preloaded
  mecsim_instance_state state;
  uint8_t state_padding[4];
  uint64_t reserved[4];
} mecsim_instance;

// Valid until the callback returns. The tables are of the start of the call: commands do not update them.
typedef struct mecsim_control {
  double now_s, interval_s;
  const mecsim_server *servers;     // by `id`
  const mecsim_service *services;   // by `id`
  const mecsim_instance *instances; // by node: all that are not stopped, or that have their image
  int32_t server_count, service_count, instance_count;
  int32_t pending_count; // tasks that wait for a placement
  int32_t simulation;    // its index in an environment; otherwise 0
  // Commands take effect at once. An invalid one returns MECSIM_BAD_INPUT, writes `error`, and fails the run.
  // Begins a cold start on any node. If the instance is warm, this counts as a use for `keep_alive` and `lru`.
  mecsim_status (*start_instance)(struct mecsim_control *control, int32_t service_id, int32_t node);
  // Stops it as soon as it has no part. It does nothing to a preloaded instance.
  mecsim_status (*stop_instance)(struct mecsim_control *control, int32_t service_id, int32_t node);
  // Both require `scales_servers`. A server takes tasks after `boot_s`, and finishes its tasks before it goes off.
  mecsim_status (*start_server)(struct mecsim_control *control, int32_t node);
  mecsim_status (*stop_server)(struct mecsim_control *control, int32_t node);
  // A forecast of the time until the service would be warm. It is infinite if the node could never hold it or cannot
  // reach its image, and NaN if an argument is out of range.
  double (*cold_start_s_for)(struct mecsim_control *control, int32_t service_id, int32_t node);
  mecsim_error error;
  size_t struct_size;
} mecsim_control;

// Games: encodings of decisions as fixed-size arrays. docs/python.md lists their features, actions and rewards.

// The values that an action may end with, in this order. Each is a fraction from 0 to 1, and 0 selects the default.
enum {
  MECSIM_ALLOCATE_SPEED = 1,     // of the node's `speed_hz`, rounded up to an available speed
  MECSIM_ALLOCATE_CPU_SHARE = 2, // ignored on a node without `shares_cores`
  MECSIM_ALLOCATE_BANDWIDTH_SHARE = 4,
  MECSIM_ALLOCATE_TRANSMIT_POWER = 8, // of the node's `max_transmit_power_w`
};

typedef struct {
  // MECSIM_RAW is for environments only, and has decisions and answers in place of observations and actions.
  enum { MECSIM_OFFLOAD, MECSIM_SCHEDULE, MECSIM_RAW } kind;
  bool picks_tier;         // offload: the action is one tier, instead of a weight for each
  bool reachable_edge;     // offload: as `edge_scope: reachable`
  int32_t window;          // schedule: the number of pending tasks in an observation; 1 by default
  uint64_t allocation;     // a set of MECSIM_ALLOCATE bits
  bool provides_decisions; // each observation comes with its mecsim_decision
  uint8_t padding[7];
  uint64_t reserved[12];
} mecsim_game;

typedef struct {
  int32_t observation_size, mask_size;
  int32_t action_size;            // 3 weights or an index into the mask, then the allocation
  const char *const *features;    // a name for each element of an observation
  double task_unit_s, job_unit_s; // schedule: the mean run times by which its features and its rewards are scaled
  int64_t allocation_size;        // the number of values that end an action
  uint64_t reserved[10];
} mecsim_game_shape;

// User-defined policies

// One run of a policy. All callbacks of the run receive the same struct, and are never called concurrently.
typedef struct {
  void *context; // copied from mecsim_policy
  void *state;   // initially NULL; for the callbacks' own use
  const char *label;
  uint64_t seed; // for the policy's random generator; derived from the scenario's seed and the replication
  int32_t replication, episode;
  const char *const *parameter_names, *const *parameter_values; // the `parameters` of its entry, as written
  int32_t parameter_count;
  mecsim_game_shape shape; // for a policy with `act`
  mecsim_error error;      // a callback that fails writes its message here
  size_t struct_size;
  const mecsim_decision *decision; // valid in `act`, with `provides_decisions`
} mecsim_player;

// Requires exactly one of `decide` and `act`, or else `control`: each task then goes to the node with the earliest
// forecast finish. The other callbacks are optional. A callback that returns MECSIM_INTERRUPTED stops the study. Any
// other error status, or an invalid answer, fails only the current run.
typedef struct {
  const char *name; // differs from every built-in name; optional in a plug-in
  void *context;
  bool concurrent;   // its runs may execute concurrently, on any thread; implied in a plug-in
  bool nearest_only; // its tables hold one candidate for each tier, so their cost is the same in any network
  mecsim_status (*begin_run)(mecsim_player *player);
  mecsim_status (*begin_episode)(mecsim_player *player);
  mecsim_status (*decide)(mecsim_player *player, const mecsim_decision *decision, mecsim_answer *answer);
  // Replaces `decide`, for an agent that was trained in the environment of `game`.
  mecsim_status (*act)(mecsim_player *player, const float *observation, const bool *mask, double *action);
  mecsim_game game;
  mecsim_status (*feedback)(mecsim_player *player, const mecsim_feedback *feedback);
  void (*end_run)(mecsim_player *player); // called after every run, unless `begin_run` failed
  // Called at each multiple of `control_interval` from 0, before the arrivals of that instant.
  mecsim_status (*control)(mecsim_player *player, mecsim_control *control);
  bool scales_servers; // `control` starts and stops the servers, in place of the formula of `autoscaling`
  uint8_t padding[7];
  uint64_t reserved[21];
} mecsim_policy;

typedef struct {
  int32_t abi_version;
  mecsim_policy policy;
  size_t struct_size; // set by MECSIM_PLUGIN
} mecsim_plugin;

// Defines the entry point of a plug-in, which links no library: MECSIM_PLUGIN(.decide = decide);
#define MECSIM_PLUGIN(...)                                                                                             \
  const mecsim_plugin mecsim_plugin_entry = {MECSIM_ABI_VERSION, {__VA_ARGS__}, sizeof(mecsim_plugin)}
MECSIM_API extern const mecsim_plugin mecsim_plugin_entry;

// Scenarios

typedef struct {
  const char *path;             // the YAML file, or the bare name of an example; paths in it are relative to it
  const char *text;             // parsed instead of the file, if not NULL
  const char *const *overrides; // "PATH=VALUE", applied in order, such as "seed=2" or "network=ns3"
  int32_t override_count;
  const char *const *policies; // if any: labels from the file's list, or names of policies that are not in it
  int32_t policy_count;
  const mecsim_policy *own_policies; // selected by name in `policies` or in the file's list, like built-in ones
  int32_t own_policy_count;
  uint64_t reserved[16];
} mecsim_scenario;

// Validates every sweep point, and describes the topology and its offered load.
MECSIM_API mecsim_status mecsim_check(const mecsim_scenario *scenario, FILE *out, mecsim_error *error);

// As mecsim_check, but continues after an error where it can, and writes a line for each error in place of the
// description.
MECSIM_API mecsim_status mecsim_list_errors(const mecsim_scenario *scenario, FILE *out, mecsim_error *error);

// Describes each built-in policy and its parameters, or only the policy `name` if that is not NULL.
MECSIM_API mecsim_status mecsim_policies(const char *name, FILE *out, mecsim_error *error);

// Progress

typedef struct {
  int32_t runs, done, failed; // `done` includes the runs of a resumed study that were done before
  double fraction;            // of the work of this call, from 0 to 1
  double elapsed_s, left_s;   // `left_s` is an estimate, and NaN until there is one
  const char *activity;       // such as "training dqn"; valid during the callback
  size_t struct_size;
} mecsim_progress;

// Both are optional, and are called only on the thread that called the library.
typedef struct {
  void *context;
  // Called about ten times a second. Return false to stop; finished runs are kept.
  bool (*progress)(void *context, const mecsim_progress *progress);
  void (*warning)(void *context, const char *message);
  uint64_t reserved[9];
} mecsim_callbacks;

// Studies

#define MECSIM_DEFAULT_DATABASE "results.db"

typedef enum {
  MECSIM_LOG_TASKS,   // a row for every job, task and part
  MECSIM_LOG_SUMMARY, // summaries alone
} mecsim_log;

// Processes that share a study, such as the ranks of an MPI job. Each calls mecsim_run with the same scenario, and
// only rank 0 opens the database. Messages between two ranks arrive in order. The functions are called only on the
// thread that called the library, and do not fail.
typedef struct {
  void *context;
  int32_t rank, size;
  void (*send)(void *context, int32_t to, const void *bytes, size_t size);
  // Does not block. Returns whether a message is available, and if so sets `from` and `size`.
  bool (*probe)(void *context, int32_t *from, size_t *size);
  void (*receive)(void *context, int32_t from, void *bytes, size_t size);
  uint64_t reserved[11];
} mecsim_cluster;

typedef struct {
  const char *output; // the database, which is created or appended to; MECSIM_DEFAULT_DATABASE by default
  mecsim_log log;
  int32_t threads;  // all cores by default; with 1 and no cluster, runs execute on the calling thread
  bool resume;      // finish the stored study of this scenario, if there is one
  const char *pcap; // a directory for packet captures, on ns-3
  const mecsim_cluster *cluster;
  mecsim_callbacks callbacks;
  bool require_slo; // return MECSIM_SLO_UNMET unless every service level objective has the verdict `pass`
  uint8_t padding[7];
  uint64_t reserved[22];
} mecsim_run_options;

// Filled for every status. `study_id` is 0 if nothing was stored.
typedef struct {
  int64_t study_id;
  int32_t runs, done, failed;
  uint64_t reserved[13];
} mecsim_outcome;

// Adds a study to the database: one run for each sweep point, policy and replication. A run trains its policy, if that
// learns, and evaluates it on the same jobs as the other policies. A failed run is recorded and the others continue;
// the status and the message are then those of the first failure. `outcome` may be NULL.
MECSIM_API mecsim_status mecsim_run(const mecsim_scenario *scenario, const mecsim_run_options *options,
                                    mecsim_outcome *outcome, mecsim_error *error);

// Runs the scenario on the flow model and on ns-3, as two studies with the same agents and jobs, and writes the
// differences in delay, in deadlines met and in the ranking of the policies.
MECSIM_API mecsim_status mecsim_validate(const mecsim_scenario *scenario, const mecsim_run_options *options, FILE *out,
                                         mecsim_error *error);

typedef struct {
  const char *database;
  int64_t run_id;
  const char *folder;              // the directory of the scenario's input files; by default the original one
  const char *plugin;              // the run's plug-in, if it had one: a database alone never causes code to be loaded
  const mecsim_policy *own_policy; // the run's policy, if that was user-defined
  uint64_t reserved[11];
} mecsim_stored_run;

// Repeats a stored run, as a new study in `options->output`, which here defaults to the run's own database.
// Returns MECSIM_BAD_INPUT if an input file has changed, and MECSIM_FAILURE if the new summary differs.
MECSIM_API mecsim_status mecsim_repeat(const mecsim_stored_run *stored, const mecsim_run_options *options,
                                       mecsim_outcome *outcome, mecsim_error *error);

// Trains the scenario's one learning policy as replication 0 of a study would, and saves the agent as safetensors.
MECSIM_API mecsim_status mecsim_train(const mecsim_scenario *scenario, const char *agent_path,
                                      const mecsim_callbacks *callbacks, mecsim_error *error);

// Environments: the caller steps a batch of simulations, one decision at a time.

// The agents are the devices or the cells in order, and then the controller if it has jobs. A job belongs to the cell
// in which it arrived.
typedef enum { MECSIM_ONE_AGENT, MECSIM_AGENT_PER_DEVICE, MECSIM_AGENT_PER_CELL } mecsim_agents;

typedef struct {
  mecsim_game game;
  int32_t count;     // of simulations; 1 by default
  int64_t max_steps; // if above 0, an episode is truncated after this many
  mecsim_agents agents;
  bool simultaneous;   // every agent that has a pending task acts in each step; otherwise one does
  bool nearest_only;   // as in mecsim_policy
  bool snapshots;      // allows mecsim_env_snapshot and mecsim_env_redraw_arrivals
  bool scales_servers; // as in mecsim_policy
  // As in mecsim_policy; called during a reset or a step, and cannot use the environment. It may write
  // `control->error`.
  mecsim_status (*control)(void *context, mecsim_control *control);
  void *context;
  int64_t threads; // that step the simulations; 1 by default. Results do not depend on it
  uint64_t reserved[10];
} mecsim_env_options;

// The arrays have a row for each simulation, and are never reallocated. The caller writes only `actions` or
// `answers`. With `agents`, a row of `actions`, `observations`, `masks`, `task_indices` or `agent_rewards` has a row
// for each agent. An environment is not thread-safe.
typedef struct {
  int32_t count;
  mecsim_game_shape shape;
  uint64_t scenario_seed;
  double *actions;
  const float *observations;   // unchanged by a step that terminates the episode; the final state after a truncation
  const bool *masks;           // a masked action is replaced by the first allowed one
  const int64_t *decision_ids; // of the pending decisions; 0 where the episode has ended
  const double *rewards;       // the sums of the step's feedback
  const bool *terminated, *truncated;
  // Simulation i's feedback of the last step is feedback[first_feedback[i]] up to feedback[first_feedback[i + 1]].
  const int32_t *first_feedback;
  const mecsim_feedback *feedback; // the only array that a step may reallocate
  size_t struct_size;
  mecsim_answer *answers; // MECSIM_RAW only; zeroed by each step
  // With MECSIM_RAW or `provides_decisions`; NULL once an episode has terminated. After a truncation it is the final
  // state, and its functions have only the nodes and the job of its first task.
  const mecsim_decision *const *decisions;
  int32_t agent_count, state_size;
  // The index of each agent's task among the pending ones, or -1 if its action is ignored in this step. Adding the
  // simulation's element of `decision_ids` gives the id of the agent's decision.
  const int32_t *task_indices;
  const double *agent_rewards;
  const double *times_s; // of each simulation
  bool has_controller_agent;
  bool has_random_speeds; // a node's `levels_hz` is then valid only until the next reset or restore
} mecsim_env;

// Identifies the random streams of one episode: its jobs, faults and mobility.
typedef struct {
  uint64_t seed;
  int64_t episode;
  int32_t replication;
  bool evaluation; // selects a study's evaluation episodes; otherwise its training episodes
  uint64_t reserved[9];
} mecsim_draws;

// The scenario's policies are ignored, and it must have no sweep over other keys. On failure `*env` is NULL.
MECSIM_API mecsim_status mecsim_env_create(const mecsim_scenario *scenario, const mecsim_env_options *options,
                                           mecsim_env **env, mecsim_error *error);

// Starts an episode in simulation `index`, at any time. If `draws` is NULL it is the next training episode: initially
// episode 0 of the scenario's seed, in replication `index`. An evaluation episode does not change that sequence.
// An episode without a decision is skipped.
MECSIM_API mecsim_status mecsim_env_reset(mecsim_env *env, int32_t index, const mecsim_draws *draws,
                                          mecsim_error *error);

// Applies `actions` to all simulations. One whose episode has ended ignores its action, and starts the next training
// episode.
// If any action is invalid, none is applied. A simulation that fails must be reset; the others have
// made their step, unless there is a `control` function.
MECSIM_API mecsim_status mecsim_env_step(mecsim_env *env, mecsim_error *error);

// The whole state of one simulation.
typedef struct {
  int32_t index;
  size_t size_bytes;
  size_t struct_size;
} mecsim_snapshot;

// Saves simulation `index`, which is on the flow model. On failure `*snapshot` is NULL.
MECSIM_API mecsim_status mecsim_env_snapshot(mecsim_env *env, int32_t index, mecsim_snapshot **snapshot,
                                             mecsim_error *error);

// Returns the simulation that `snapshot` was taken of to that state, any number of times, also after a reset or a
// failure. `feedback` and the rewards remain those of the last step.
MECSIM_API mecsim_status mecsim_env_restore(mecsim_env *env, const mecsim_snapshot *snapshot, mecsim_error *error);

// `snapshot` may be NULL, and may outlive its environment.
MECSIM_API void mecsim_snapshot_destroy(mecsim_snapshot *snapshot);

// Replaces the future random arrivals of this episode, and their jobs, by others that `seed` selects.
MECSIM_API mecsim_status mecsim_env_redraw_arrivals(mecsim_env *env, int32_t index, uint64_t seed, mecsim_error *error);

// With `agents`: writes the `state_size` features of the whole system.
MECSIM_API mecsim_status mecsim_env_get_state(mecsim_env *env, int32_t index, float *state, mecsim_error *error);

// `env` may be NULL.
MECSIM_API void mecsim_env_destroy(mecsim_env *env);

// Writes a hint for the unknown `name` to `buffer`: the closest of `known_names`, or a list of them. It cannot fail.
MECSIM_API void mecsim_suggest_name(const char *name, const char *const *known_names, int32_t known_count, char *buffer,
                                    size_t buffer_size);

// Results

typedef enum { MECSIM_TABLE, MECSIM_CSV, MECSIM_JSON } mecsim_format;

typedef struct {
  const int64_t *studies; // the latest by default; later ones are paired with the first
  int32_t study_count;
  const char *baseline; // the label of the policy that the others are paired with; the first by default
  mecsim_format format;
  int32_t width;      // of a table, in characters; 120 by default
  bool omit_warnings; // about training
  uint64_t reserved[11];
} mecsim_compare_options;

// Writes means over replications, their 95% intervals, and paired differences.
MECSIM_API mecsim_status mecsim_compare(const char *database, const mecsim_compare_options *options, FILE *out,
                                        mecsim_error *error);

// Returns the mean of `values` without NaNs, and sets the limits of its 95% interval as mecsim_compare does. Each is
// NaN if there are too few values. It reorders `values`, and cannot fail.
MECSIM_API double mecsim_estimate_mean(double *values, int32_t count, double *low, double *high);

typedef enum { MECSIM_MINIMIZE_COST, MECSIM_MINIMIZE_ENERGY, MECSIM_MINIMIZE_CARBON } mecsim_minimize;

typedef struct {
  mecsim_minimize minimize;
  int32_t max_runs;     // after this many, the search only confirms its best point; 2,000 by default
  mecsim_format format; // of the answer: MECSIM_TABLE or MECSIM_JSON
  int32_t width;        // as in mecsim_compare_options
  uint64_t reserved[14];
} mecsim_search_options;

// Filled for every status, on rank 0. The table `settings` has the swept values of `point`.
typedef struct {
  int64_t study_id; // 0 if nothing was stored
  int32_t point;    // in the whole sweep; -1 unless the status is MECSIM_OK or MECSIM_SLO_UNMET
  int32_t run_count;
  double value, low, high; // the minimized quantity, and its 95% interval
  char policy[256];
  uint64_t reserved[11];
} mecsim_optimum;

// Searches the scenario's sweep and policies for the point with the lowest cost, energy or carbon that passes every
// service level objective, and stores its runs as a study. If it finds none, it returns MECSIM_SLO_UNMET, and the
// answer is the nearest point. It writes the answer and its assumptions to `out`. `out` and `optimum` may be NULL.
MECSIM_API mecsim_status mecsim_optimize(const mecsim_scenario *scenario, const mecsim_run_options *options,
                                         const mecsim_search_options *search, FILE *out, mecsim_optimum *optimum,
                                         mecsim_error *error);

#define MECSIM_DEFAULT_REPORT "report.html"

typedef struct {
  const char *output;   // MECSIM_DEFAULT_REPORT by default; an existing file is overwritten only if it is a report
  int64_t study;        // the latest by default
  const char *baseline; // as in mecsim_compare_options
  uint64_t reserved[13];
} mecsim_report_options;

// Writes a study's tables and figures as one HTML file that works offline.
MECSIM_API mecsim_status mecsim_report(const char *database, const mecsim_report_options *options, mecsim_error *error);

// Writes the rows of a named query, or of one SQL statement, which is read-only.
MECSIM_API mecsim_status mecsim_query(const char *database, const char *name_or_sql, mecsim_format format, FILE *out,
                                      mecsim_error *error);

// As mecsim_query, but named queries and the view `latest_runs` cover the study `study_id`; the latest if that is 0.
MECSIM_API mecsim_status mecsim_query_study(const char *database, int64_t study_id, const char *name_or_sql,
                                            mecsim_format format, FILE *out, mecsim_error *error);

// Writes the name and the purpose of each named query.
MECSIM_API mecsim_status mecsim_queries(mecsim_format format, FILE *out, mecsim_error *error);

#define MECSIM_SLOWEST_JOBS (-1)

// Writes the critical path of a job, one row for each step. With MECSIM_SLOWEST_JOBS as `job_id`, it writes the mean
// path of the slowest 1% of the completed jobs. The run must have logged its tasks.
MECSIM_API mecsim_status mecsim_explain(const char *database, int64_t run_id, int64_t job_id, mecsim_format format,
                                        FILE *out, mecsim_error *error);

#define MECSIM_DEFAULT_TRACE "trace.json"

typedef struct {
  const char *output;    // MECSIM_DEFAULT_TRACE by default; an existing file is overwritten only if it is a trace
  const char *from, *to; // times such as "1.5 s"; by default from 0 s, for about 20,000 tasks
  int32_t episode;
  uint8_t padding[4];
  uint64_t reserved[12];
} mecsim_trace_options;

// Writes a time window of a run as Trace Event JSON, and a line about that file to `out`, which may be NULL.
MECSIM_API mecsim_status mecsim_trace(const char *database, int64_t run_id, const mecsim_trace_options *options,
                                      FILE *out, mecsim_error *error);

// Adds the studies of `inputs` to `output`, which is created if missing. A study that is already present gains only
// the finished runs that it lacks. `added` may be NULL; its `done` counts the runs that were copied.
MECSIM_API mecsim_status mecsim_merge(const char *output, const char *const *inputs, int32_t input_count,
                                      const mecsim_callbacks *callbacks, mecsim_outcome *added, mecsim_error *error);

#ifdef __cplusplus
}
#endif

#endif
