#include "sim/environment/backlog.h"

#include <math.h>

typedef enum { BY_WORK, BY_DEADLINE, BY_NEWNESS, ORDER_COUNT } JobOrder;

constexpr int HEAP_CHILDREN = 4;
constexpr int SHORTEST_JOB_COUNT = 3;

// One job's tasks in one pool.
typedef struct {
  HeapEntry entries[ORDER_COUNT];
  Heap tasks; // highest rank first
  Job *job;
} JobTasks;

typedef struct {
  JobTasks jobs[BACKLOG_POOL_COUNT];
  HeapEntry entries[]; // by task
} JobBacklog;

typedef struct {
  uint64_t key;
  Heap jobs[ORDER_COUNT];
} TaskPool;

struct Backlog {
  Arena *arena;
  TaskPool pools[BACKLOG_POOL_COUNT];
};

Backlog *backlog_create(Arena *arena) {
  Backlog *backlog = NEW(arena, Backlog, 1);
  backlog->arena = arena;
  return backlog;
}

void backlog_begin_episode(Backlog *backlog) {
  for (TaskPool *pool = backlog->pools; pool < backlog->pools + BACKLOG_POOL_COUNT; pool++)
    for (JobOrder order = 0; order < ORDER_COUNT; order++) pool->jobs[order].count = 0;
}

static JobBacklog *get_job_backlog(const Job *job) {
  return get_job_dispatch_state(job) ? get_job_dispatch_state(job)->user_data : nullptr;
}

static uint64_t compute_pool_key(const Sim *sim, const Task *task) {
  uint64_t key = (uint64_t)sim_get_cell(sim, task->job->source);
  if (task_is_unrestricted(task)) return key;
  if (task->request) key = hash_mix(key, (uint64_t)task->request->group->first_service);
  for (int32_t i = -1; i < task->spec->time_count; i++) {
    Target target = i < 0 ? task->spec->pin : task->spec->times[i].target;
    key = hash_mix(hash_mix(key, target.kind), (uint64_t)target.index);
  }
  return key;
}

// Returns the index of the pool for `key`, or -1 if all pools are in use.
static int find_pool(Backlog *backlog, uint64_t key) {
  int unused = -1;
  for (int pool = BACKLOG_POOL_COUNT - 1; pool >= 0; pool--) {
    if (!backlog->pools[pool].jobs[BY_WORK].count)
      unused = pool;
    else if (backlog->pools[pool].key == key)
      return pool;
  }
  if (unused >= 0) backlog->pools[unused].key = key;
  return unused;
}

static void remove_from_pool(TaskPool *pool, JobTasks *job_tasks) {
  for (JobOrder order = 0; order < ORDER_COUNT; order++) heap_remove(&pool->jobs[order], &job_tasks->entries[order]);
}

static void update_job_order(Backlog *backlog, const Job *job) {
  for (int pool = 0; pool < BACKLOG_POOL_COUNT; pool++) {
    JobTasks *job_tasks = &get_job_backlog(job)->jobs[pool];
    if (job_tasks->tasks.count)
      heap_set(backlog->arena, &backlog->pools[pool].jobs[BY_WORK], &job_tasks->entries[BY_WORK],
               get_job_dispatch_state(job)->unstarted_s, job->id);
    else if (job_tasks->entries[BY_WORK].position)
      remove_from_pool(&backlog->pools[pool], job_tasks);
  }
}

bool backlog_add_task(Backlog *backlog, const Sim *sim, Task *task) {
  int pool = find_pool(backlog, compute_pool_key(sim, task));
  if (pool < 0) return false;
  Job *job = task->job;
  JobDispatchState *job_state = get_job_dispatch_state(job);
  if (!job_state->user_data)
    job_state->user_data = arena_alloc(job->arena, 1, sizeof(JobBacklog) + job->task_count * sizeof(HeapEntry));
  JobBacklog *job_backlog = job_state->user_data;
  JobTasks *job_tasks = &job_backlog->jobs[pool];
  job_tasks->job = job;
  heap_set(job->arena, &job_tasks->tasks, &job_backlog->entries[task->index],
           job_state->max_rank_s - job_state->ranks.upward_s[task->index], task->index);
  Heap *orders = backlog->pools[pool].jobs;
  if (isfinite(job->relative_deadline_s))
    heap_set(backlog->arena, &orders[BY_DEADLINE], &job_tasks->entries[BY_DEADLINE], job->absolute_deadline_s, job->id);
  if (job->source != CONTROLLER)
    heap_set(backlog->arena, &orders[BY_NEWNESS], &job_tasks->entries[BY_NEWNESS], 0, job->id);
  update_job_order(backlog, job);
  return true;
}

void backlog_remove_task(Backlog *backlog, const Task *task) {
  JobBacklog *job_backlog = get_job_backlog(task->job);
  if (!job_backlog) return;
  HeapEntry *entry = &job_backlog->entries[task->index];
  for (JobTasks *job_tasks = job_backlog->jobs; entry->position; job_tasks++)
    if (entry->position <= job_tasks->tasks.count && job_tasks->tasks.items[entry->position - 1].entry == entry)
      heap_remove(&job_tasks->tasks, entry);
  update_job_order(backlog, task->job);
}

void backlog_remove_job(Backlog *backlog, const Job *job) {
  JobBacklog *job_backlog = get_job_backlog(job);
  for (int pool = 0; job_backlog && pool < BACKLOG_POOL_COUNT; pool++)
    remove_from_pool(&backlog->pools[pool], &job_backlog->jobs[pool]);
}

// The shortlist

// Distinct indices into a heap.
typedef struct {
  int32_t indices[SHORTEST_JOB_COUNT + 1];
  int count;
} HeapSample;

// Samples the root, its smallest children up to `min_count` entries in all, and the last leaf, which is usually large.
static HeapSample sample_heap(const Heap *heap, int min_count) {
  HeapSample sample = {.count = 1};
  unsigned sampled = 0;
  while (sample.count < min_count && sample.count < heap->count) {
    int32_t best = 0;
    for (int32_t child = 1; child <= HEAP_CHILDREN && child < heap->count; child++)
      if (!(sampled >> child & 1) && (!best || heap->items[child].key < heap->items[best].key)) best = child;
    sampled |= 1U << best;
    sample.indices[sample.count++] = best;
  }
  int32_t last = heap->count - 1;
  while (last > 0 && last <= HEAP_CHILDREN && sampled >> last & 1) last--;
  if (last > 0) sample.indices[sample.count++] = last;
  return sample;
}

static JobTasks *get_job_tasks(const TaskPool *pool, JobOrder order, int32_t index) {
  return CONTAINER_OF(pool->jobs[order].items[index].entry - order, JobTasks, entries);
}

static int list_jobs(TaskPool *pool, double now_s, JobTasks **jobs) {
  HeapSample sample = sample_heap(&pool->jobs[BY_WORK], SHORTEST_JOB_COUNT);
  int count = 0;
  for (; count < sample.count; count++) jobs[count] = get_job_tasks(pool, BY_WORK, sample.indices[count]);
  while (heap_get_min_key(&pool->jobs[BY_DEADLINE]) < now_s) heap_pop(&pool->jobs[BY_DEADLINE]);
  for (JobOrder order = BY_DEADLINE; order < ORDER_COUNT; order++) {
    if (!pool->jobs[order].count) continue;
    jobs[count] = get_job_tasks(pool, order, 0);
    int first = 0;
    while (jobs[first] != jobs[count]) first++;
    count += first == count;
  }
  return count;
}

static int list_tasks(const JobTasks *job_tasks, int top_count, Task **tasks) {
  HeapSample sample = sample_heap(&job_tasks->tasks, top_count);
  const JobBacklog *job_backlog = get_job_dispatch_state(job_tasks->job)->user_data;
  for (int i = 0; i < sample.count; i++)
    tasks[i] = &job_tasks->job->tasks[job_tasks->tasks.items[sample.indices[i]].entry - job_backlog->entries];
  return sample.count;
}

int backlog_shortlist_tasks(Backlog *backlog, double now_s, Task *tasks[MAX_SHORTLIST_TASKS]) {
  int count = 0;
  for (TaskPool *pool = backlog->pools; pool < backlog->pools + BACKLOG_POOL_COUNT; pool++) {
    JobTasks *jobs[SHORTEST_JOB_COUNT + ORDER_COUNT];
    int job_count = pool->jobs[BY_WORK].count ? list_jobs(pool, now_s, jobs) : 0;
    for (int i = 0; i < job_count; i++) count += list_tasks(jobs[i], i < 3 ? 3 : 1, tasks + count);
  }
  return count;
}

bool backlog_advance_new_jobs(Backlog *backlog) {
  bool has_more = false;
  for (TaskPool *pool = backlog->pools; pool < backlog->pools + BACKLOG_POOL_COUNT; pool++) {
    Heap *new_jobs = &pool->jobs[BY_NEWNESS];
    if (new_jobs->count) heap_pop(new_jobs);
    has_more |= new_jobs->count > 0;
  }
  return has_more;
}
