// When a core is free, selects the job with the least unstarted work, its ready task of highest upward rank, and the
// fastest free node. Tasks that are allowed on the same nodes share a queue, so tasks whose nodes are busy block no
// others, and a decision examines only the head of each queue.
#include "sim/core/map.h"
#include "sim/estimate/ranks.h"
#include "sim/model/engine/route_view.h"
#include "sim/policy/planner/policies.h"

#include <math.h>

constexpr int MAX_LISTED_SERVERS = 16;
// With at least this many servers for each group, free servers are found through the index of their load.
constexpr int MIN_INDEXED_GROUP_SIZE = 24;
constexpr int NOT_LISTED = -1;

typedef struct {
  Heap job_queues; // by their jobs' work
  bool is_listed;
  int32_t server_count; // that its tasks are allowed on, or NOT_LISTED
  int32_t servers[MAX_LISTED_SERVERS];
} Queue;

// One job's ready tasks in one queue.
typedef struct JobQueue {
  HeapEntry entry;
  Heap tasks; // highest rank first
  Queue *queue;
  Job *job;
  struct JobQueue *next; // of the same job
} JobQueue;

typedef struct {
  JobRanks ranks;
  double max_rank_s;
  double unstarted_s; // work, as mean run time
  JobQueue *job_queues;
  HeapEntry entries[]; // by task
} JobState;

typedef struct {
  RankCalculator *rank_calculator;
  Arena *arena; // of the episode
  Map queues;
  LIST(Queue *) listed; // all that are not empty, and some that are
  bool has_large_groups;
  int32_t *free_servers;
  int32_t free_count; // NOT_LISTED until they are listed
} ShortestJobScheduler;

static void create_scheduler(Policy *policy) {
  ShortestJobScheduler *scheduler = policy->state = NEW(policy->arena, ShortestJobScheduler, 1);
  scheduler->rank_calculator = rank_calculator_create(policy->arena, policy->scenario);
  scheduler->free_servers = NEW(policy->arena, int32_t, policy->scenario->server_count);
  const Scenario *scenario = policy->scenario;
  int64_t group_count = 1;
  for (int32_t server = 1; server < scenario->server_count; server++)
    group_count += scenario->nodes[server].group != scenario->nodes[server - 1].group;
  scheduler->has_large_groups = scenario->server_count >= group_count * MIN_INDEXED_GROUP_SIZE;
}

static void begin_episode(Policy *policy) {
  ShortestJobScheduler *scheduler = policy->state;
  arena_destroy(scheduler->arena);
  *scheduler = (ShortestJobScheduler){.rank_calculator = scheduler->rank_calculator,
                                      .has_large_groups = scheduler->has_large_groups,
                                      .free_servers = scheduler->free_servers};
  scheduler->arena = arena_create(policy->arena);
}

static uint64_t hash_target(uint64_t hash, Target target) {
  return hash_mix(hash, (uint64_t)target.kind << 32 | (uint32_t)target.index);
}

static int32_t list_allowed_servers(const Policy *policy, const Task *task, int32_t servers[MAX_LISTED_SERVERS]) {
  // The reachable servers of a mobile device change.
  if (policy->scenario->has_positions) return NOT_LISTED;
  int32_t count = 0;
  for (int32_t server = 0; server < policy->scenario->server_count; server++) {
    if (!sim_is_allowed(policy->sim, task, server)) continue;
    if (count == MAX_LISTED_SERVERS) return NOT_LISTED;
    servers[count++] = server;
  }
  return count;
}

static Queue *get_task_queue(const Policy *policy, const Task *task) {
  ShortestJobScheduler *scheduler = policy->state;
  uint64_t key = hash_target(hash_mix(0, (uint64_t)task->job->source), task->spec ? task->spec->pin : (Target){0});
  for (int32_t i = 0; task->spec && i < task->spec->time_count; i++)
    key = hash_target(key, task->spec->times[i].target);
  Queue *queue = map_get(&scheduler->queues, key);
  if (queue) return queue;
  queue = NEW(scheduler->arena, Queue, 1);
  queue->server_count = list_allowed_servers(policy, task, queue->servers);
  map_put(scheduler->arena, &scheduler->queues, key, queue);
  return queue;
}

static JobState *get_job_state(Policy *policy, Job *job) {
  if (job->policy_data) return job->policy_data;
  Arena *arena = job_get_arena(policy->sim, job);
  JobState *state = job->policy_data = arena_alloc(arena, 1, sizeof(JobState) + job->task_count * sizeof(HeapEntry));
  state->ranks = compute_job_ranks(arena, ((ShortestJobScheduler *)policy->state)->rank_calculator, policy->sim, job);
  state->unstarted_s = state->ranks.total_run_s;
  for (int32_t task = 0; task < job->task_count; task++)
    state->max_rank_s = fmax(state->max_rank_s, state->ranks.upward_s[task]);
  return state;
}

static void adjust_unstarted_work(ShortestJobScheduler *scheduler, JobState *state, double change_s) {
  state->unstarted_s = fmax(0, state->unstarted_s + change_s);
  for (JobQueue *job_queue = state->job_queues; job_queue; job_queue = job_queue->next)
    if (job_queue->tasks.count)
      heap_set(scheduler->arena, &job_queue->queue->job_queues, &job_queue->entry, state->unstarted_s,
               job_queue->job->id);
    else
      heap_remove(&job_queue->queue->job_queues, &job_queue->entry);
}

static void enqueue_task(Policy *policy, Task *task) {
  ShortestJobScheduler *scheduler = policy->state;
  JobState *state = get_job_state(policy, task->job);
  Queue *queue = get_task_queue(policy, task);
  JobQueue *job_queue = state->job_queues;
  while (job_queue && job_queue->queue != queue) job_queue = job_queue->next;
  if (!job_queue) {
    job_queue = NEW(task->job->arena, JobQueue, 1);
    *job_queue = (JobQueue){.queue = queue, .job = task->job, .next = state->job_queues};
    state->job_queues = job_queue;
  }
  double key = state->max_rank_s - state->ranks.upward_s[task->index];
  heap_set(task->job->arena, &job_queue->tasks, &state->entries[task->index], key, task->index);
  // A retried task was counted as started.
  adjust_unstarted_work(scheduler, state, task->parts ? state->ranks.run_s[task->index] : 0);
  if (!queue->is_listed) LIST_PUSH(scheduler->arena, scheduler->listed, queue);
  queue->is_listed = true;
}

static void on_job_ended(Policy *, const Job *job, double) {
  const JobState *state = job->policy_data;
  for (JobQueue *job_queue = state ? state->job_queues : nullptr; job_queue; job_queue = job_queue->next)
    heap_remove(&job_queue->queue->job_queues, &job_queue->entry);
}

static Task *get_head_task(const JobQueue *job_queue) {
  return &job_queue->job->tasks[job_queue->tasks.items[0].entry - ((JobState *)job_queue->job->policy_data)->entries];
}

static bool has_usable_node(Sim *sim, const Task *task) {
  for (int32_t i = 0; i < get_job_node_count(sim_get_scenario(sim), task->job); i++)
    if (sim_is_usable(sim, task, get_job_node(task->job, i))) return true;
  return false;
}

// Returns the queue's allowed servers if they are listed, and otherwise the free servers.
static const int32_t *list_candidate_servers(const Policy *policy, const Queue *queue, int32_t *count) {
  *count = queue->server_count;
  if (*count != NOT_LISTED) return queue->servers;
  ShortestJobScheduler *scheduler = policy->state;
  if (scheduler->free_count == NOT_LISTED) {
    scheduler->free_count = 0;
    for (int32_t server = 0; server < policy->scenario->server_count; server++)
      if (sim_get_free_cores(policy->sim, server)) scheduler->free_servers[scheduler->free_count++] = server;
  }
  *count = scheduler->free_count;
  return scheduler->free_servers;
}

typedef struct {
  Sim *sim;
  const Task *task;
  int32_t best_node;
  double best_s;
} FreeNodeSearch;

// Returns whether `node` is now the best. One that is down or disconnected is taken only if the task has no usable
// node.
static bool offer_node(FreeNodeSearch *search, int32_t node) {
  Sim *sim = search->sim;
  const Task *task = search->task;
  if (!sim_get_free_cores(sim, node)) return false;
  double run_s = estimate_run_time_s(sim_get_scenario(sim), task, node);
  if (run_s >= search->best_s) return false;
  if (!sim_is_usable(sim, task, node) && (!sim_is_allowed(sim, task, node) || has_usable_node(sim, task))) return false;
  search->best_node = node;
  search->best_s = run_s;
  return true;
}

// Offers the first free server of each range of equal servers. The index omits those that are down.
static void offer_indexed_servers(FreeNodeSearch *search, const int32_t *group_ends) {
  const Scenario *scenario = sim_get_scenario(search->sim);
  for (int32_t server = 0, end = 0; server < scenario->server_count; server = end) {
    end = find_uniform_range_end(group_ends, search->task, server);
    if (estimate_run_time_s(scenario, search->task, server) >= search->best_s ||
        (!scenario->has_positions && !sim_is_allowed(search->sim, search->task, server)))
      continue;
    while (server < end && (server = sim_skip_loaded_servers(search->sim, search->task, server, end, 0, 1)) < end &&
           !offer_node(search, server))
      server++;
  }
}

static int32_t find_fastest_free_node(const Policy *policy, const JobQueue *job_queue) {
  FreeNodeSearch search = {policy->sim, get_head_task(job_queue), NO_NODE, INFINITY};
  const int32_t *group_ends = ((const JobState *)job_queue->job->policy_data)->ranks.group_ends;
  if (job_queue->job->source != CONTROLLER) offer_node(&search, job_queue->job->source);
  if (((const ShortestJobScheduler *)policy->state)->has_large_groups && job_queue->queue->server_count == NOT_LISTED &&
      group_ends && !search.task->request && has_usable_node(search.sim, search.task)) {
    offer_indexed_servers(&search, group_ends);
    return search.best_node;
  }
  int32_t count = 0;
  const int32_t *servers = list_candidate_servers(policy, job_queue->queue, &count);
  for (int32_t i = 0; i < count; i++) offer_node(&search, servers[i]);
  return search.best_node;
}

static bool has_higher_priority(const JobQueue *job_queue, const JobQueue *other) {
  const JobState *state = job_queue->job->policy_data, *other_state = other->job->policy_data;
  if (state->unstarted_s != other_state->unstarted_s) return state->unstarted_s < other_state->unstarted_s;
  if (job_queue->job != other->job) return job_queue->job->id < other->job->id;
  const HeapSlot *head = job_queue->tasks.items, *other_head = other->tasks.items;
  return head->key != other_head->key ? head->key < other_head->key : head->tie_breaker < other_head->tie_breaker;
}

static bool start_next_task(Policy *policy) {
  ShortestJobScheduler *scheduler = policy->state;
  scheduler->free_count = NOT_LISTED;
  JobQueue *best = nullptr;
  int32_t best_node = NO_NODE, kept_count = 0;
  for (int32_t i = 0; i < scheduler->listed.count; i++) {
    Queue *queue = scheduler->listed.items[i];
    queue->is_listed = queue->job_queues.count > 0;
    if (!queue->is_listed) continue;
    scheduler->listed.items[kept_count++] = queue;
    JobQueue *job_queue = CONTAINER_OF(queue->job_queues.items[0].entry, JobQueue, entry);
    int32_t node = !best || has_higher_priority(job_queue, best) ? find_fastest_free_node(policy, job_queue) : NO_NODE;
    if (node == NO_NODE) continue;
    best = job_queue;
    best_node = node;
  }
  scheduler->listed.count = kept_count;
  if (!best) return false;
  Task *task = get_head_task(best);
  JobState *state = best->job->policy_data;
  heap_pop(&best->tasks);
  adjust_unstarted_work(scheduler, state, -state->ranks.run_s[task->index]);
  sim_assign_whole(policy->sim, task, best_node);
  return true;
}

static void handle_decision(Policy *policy, const Decision *decision) {
  if (decision->kind == DECIDE_TASK)
    enqueue_task(policy, decision->task);
  else
    while (start_next_task(policy)) continue;
}

const PolicyKind shortest_job_policy = {
    .schema = {.name = "shortest-job",
               .help =
                   "Gives a free core to the job with the least work left, and within it to the task of highest rank"},
    .create = create_scheduler,
    .begin_episode = begin_episode,
    .decide = handle_decision,
    .on_job_ended = on_job_ended,
};
