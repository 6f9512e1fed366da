#include "sim/model/compute/compute.h"

#include "sim/core/min_max.h"
#include "sim/core/share_rule.h"

#include <gsl/gsl_statistics_double.h>
#include <math.h>

static void initialize_node(Compute *compute, Node *node, int32_t id) {
  node->running.timer.type = compute->completion_timer_type;
  node->group = get_node_group(compute->scenario, id);
  node->scheduler = get_cpu_scheduler(node->group);
  if (node->scheduler->state_size)
    node->scheduler_state = slab_allocate(compute->arena, &compute->slab, node->scheduler->state_size);
  node->id = id;
  node->cell = compute->scenario->nodes[id].cell;
  LIST_PUSH(compute->arena, compute->nodes, node);
}

void compute_create(Compute *compute, Clock *clock, const Scenario *scenario, const TimerType *completion_timer_type,
                    bool samples_load) {
  Arena *arena = clock->arena;
  *compute = (Compute){.clock = clock,
                       .arena = arena,
                       .scenario = scenario,
                       .completion_timer_type = completion_timer_type,
                       .allocated_completion_timer_type = {.fire = completion_timer_type->fire},
                       .server_count = scenario->server_count,
                       .servers = NEW(arena, Node, scenario->server_count),
                       .device_nodes = NEW(arena, Node *, scenario->node_count - scenario->server_count),
                       .load_log = samples_load ? load_log_create(clock, scenario) : nullptr};
  for (int32_t id = 0; id < scenario->server_count; id++) initialize_node(compute, &compute->servers[id], id);
}

[[gnu::noinline]] static Node *create_device_node(Compute *compute, int32_t id) {
  Node *node = slab_allocate(compute->arena, &compute->slab, sizeof *node);
  initialize_node(compute, node, id);
  compute->device_nodes[id - compute->server_count] = node;
  return node;
}

Node *compute_get_or_create_node(Compute *compute, int32_t id) {
  Node *node = compute_find_node(compute, id);
  return LIKELY(node) ? node : create_device_node(compute, id);
}

[[gnu::noinline]] void compute_add_stale_server(Compute *compute, Node *node) {
  node->is_indexed = false;
  LIST_PUSH(compute->arena, compute->stale_servers, node);
}

// Usage

void compute_reset_usage(Compute *compute) {
  for (int32_t i = 0; i < compute->nodes.count; i++) {
    Node *node = compute->nodes.items[i];
    node->busy_s = 0;
    time_integral_reset(&node->downtime, compute->clock, !compute_draws_idle_power(node));
  }
}

void compute_begin_episode(Compute *compute) {
  for (int32_t i = 0; i < compute->nodes.count; i++) {
    assert(!compute->nodes.items[i]->execution_count);
    compute->nodes.items[i]->fault_count = 0;
    compute_invalidate_index(compute, compute->nodes.items[i]);
  }
  compute_reset_usage(compute);
}

void compute_end_episode(Compute *compute) {
  if (compute->load_log) load_log_end_episode(compute->load_log);
}

void compute_end_window(Compute *compute) {
  for (int32_t i = 0; i < compute->nodes.count; i++) {
    Node *node = compute->nodes.items[i];
    for (int32_t j = 0; j < node->running_count; j++) {
      const Execution *execution = node_get_running(node, j);
      node->busy_s += execution->run_s - compute_get_remaining_s(compute, node, execution);
    }
    node->total_busy_s += node->busy_s;
    node->total_down_s += time_integral_get_at_end(&node->downtime, compute->clock);
  }
}

double compute_discount_usage(Compute *compute, Node *node, const Execution *execution) {
  assert(execution->state == EXECUTION_RUNNING);
  double used_s = execution->run_s - compute_get_remaining_s(compute, node, execution);
  node->busy_s -= used_s;
  return used_s;
}

// Executions

static void mark_changed(Compute *compute, Node *node) {
  compute_invalidate_index(compute, node);
  if (node->has_changed) return;
  node->has_changed = true;
  LIST_PUSH(compute->arena, compute->changed_nodes, node);
}

[[gnu::noinline]] static void reserve_allocation(Compute *compute, Node *node, const Execution *execution) {
  assert(node->scheduler->shares_cores && execution->allocated_cores <= 1);
  if (!node->allocated) {
    node->allocated = slab_allocate(compute->arena, &compute->slab, sizeof *node->allocated);
    node->allocated->running.timer.type = &compute->allocated_completion_timer_type;
    node->allocated->node = node;
  }
  node->allocated->assigned_cores += execution->allocated_cores;
  node->allocated->assigned_count++;
}

void compute_reserve(Compute *compute, Node *node, Execution *execution, double planned_start_s) {
  assert(execution->state == EXECUTION_RESERVED && execution->run_s >= 0);
  compute_invalidate_index(compute, node);
  node->execution_count++;
  node->waiting_s += execution->run_s;
  if (execution->allocated_cores > 0) reserve_allocation(compute, node, execution);
  if (UNLIKELY(compute->has_delayed_observer)) mark_changed(compute, node);
  if (!isnan(planned_start_s) && node->scheduler->plan)
    node->scheduler->plan(node->scheduler_state, compute->clock, execution, planned_start_s);
}

// Call while `execution` still counts as waiting. The last one resets the sum, and with it the rounding error.
static void subtract_waiting_time(Node *node, const Execution *execution) {
  bool is_last = node->execution_count - node->running_count == 1;
  node->waiting_s = is_last ? 0 : node->waiting_s - execution->run_s;
}

[[gnu::noinline]] static void start_allocated_execution(Compute *compute, AllocatedExecutions *allocated,
                                                        Execution *execution) {
  double cores = execution->allocated_cores;
  virtual_time_add(compute->clock, &allocated->running, &execution->entry, execution->run_s / cores);
  allocated->running_cores += cores;
  allocated->weighted_key_sum += cores * heap_get_key(&allocated->running.members, &execution->entry);
}

static void start_execution(Compute *compute, Node *node, Execution *execution) {
  subtract_waiting_time(node, execution);
  execution->state = EXECUTION_RUNNING;
  node->running_count++;
  if (UNLIKELY(execution->allocated_cores > 0))
    start_allocated_execution(compute, node->allocated, execution);
  else
    virtual_time_add(compute->clock, &node->running, &execution->entry, execution->run_s);
}

// Call after `execution` has left the queue, where it had `key`. The last one resets the sums, and with them the
// rounding errors.
static void subtract_running_allocation(AllocatedExecutions *allocated, const Execution *execution, double key) {
  bool is_last = !allocated->running.members.count;
  allocated->running_cores = is_last ? 0 : allocated->running_cores - execution->allocated_cores;
  allocated->weighted_key_sum = is_last ? 0 : allocated->weighted_key_sum - execution->allocated_cores * key;
}

static void release_core(Node *node, Execution *execution) {
  node->running_count--;
  if (UNLIKELY(node->scheduler->release)) node->scheduler->release(node->scheduler_state, execution);
}

// Stops a running execution early. Returns the core-seconds that it used.
static double stop_execution(Compute *compute, Node *node, Execution *execution) {
  double used_s = execution->run_s - compute_get_remaining_s(compute, node, execution);
  if (execution->allocated_cores > 0) {
    double key = heap_get_key(&node->allocated->running.members, &execution->entry);
    virtual_time_remove(compute->clock, &node->allocated->running, &execution->entry);
    subtract_running_allocation(node->allocated, execution, key);
  } else {
    virtual_time_remove(compute->clock, &node->running, &execution->entry);
  }
  release_core(node, execution);
  return used_s;
}

static void queue_execution(Compute *compute, Node *node, Execution *execution) {
  execution->state = EXECUTION_QUEUED;
  node->queued_count++;
  node->scheduler->enqueue(node->scheduler_state, compute->clock, execution);
}

Admission compute_admit(Compute *compute, Node *node, Execution *execution) {
  assert(execution->state == EXECUTION_RESERVED);
  if (node->fault_count) return ADMISSION_NODE_DOWN;
  if (node_count_admitted(node) - node->group->cores >= node->group->queue_limit) return ADMISSION_QUEUE_FULL;
  return compute_admit_without_limit(compute, node, execution);
}

void compute_set_remaining(Compute *compute, Node *node, Execution *execution, double remaining_s) {
  assert(execution->allocated_cores == 0 && execution->state != EXECUTION_ENDED);
  double change_s = remaining_s - compute_get_remaining_s(compute, node, execution);
  execution->run_s = max_double(remaining_s, execution->run_s + change_s);
  mark_changed(compute, node);
  if (execution->state != EXECUTION_RUNNING) {
    node->waiting_s += change_s;
    return;
  }
  virtual_time_remove(compute->clock, &node->running, &execution->entry);
  virtual_time_add(compute->clock, &node->running, &execution->entry, remaining_s);
}

Admission compute_admit_without_limit(Compute *compute, Node *node, Execution *execution) {
  mark_changed(compute, node);
  if (!node->scheduler->has_queue) {
    start_execution(compute, node, execution);
    return ADMISSION_STARTED;
  }
  queue_execution(compute, node, execution);
  return ADMISSION_QUEUED;
}

Execution *compute_start_next(Compute *compute, Node *node) {
  assert(node->has_changed);
  if (!node->queued_count || (node->running_count >= node->group->cores && !node->scheduler->shares_cores))
    return nullptr;
  Execution *execution = node->scheduler->dequeue(node->scheduler_state);
  if (!execution) return nullptr;
  assert(execution->state == EXECUTION_QUEUED);
  compute_invalidate_index(compute, node);
  node->queued_count--;
  start_execution(compute, node, execution);
  return execution;
}

Execution *compute_preempt(Compute *compute, Node *node, double *used_s) {
  if (!node->queued_count || !node->scheduler->find_preempted) return nullptr;
  assert(node->has_changed && node->running_count == node->group->cores);
  Execution *execution = node->scheduler->find_preempted(node->scheduler_state, nullptr);
  if (!execution) return nullptr;
  *used_s = stop_execution(compute, node, execution);
  node->busy_s += *used_s;
  execution->run_s -= *used_s;
  node->waiting_s += execution->run_s;
  queue_execution(compute, node, execution);
  return execution;
}

double node_get_busy_cores(const Node *node) {
  double allocated_cores = node->allocated ? node->allocated->running_cores * node->allocated->running.rate : 0;
  return allocated_cores + node->running.members.count * node->running.rate;
}

[[gnu::noinline]] static void record_load(const Compute *compute, const Node *node) {
  int32_t served_count = node->scheduler->has_unlimited_cores || node->running_count < node->group->cores
                             ? node->running_count
                             : node->group->cores;
  load_log_record(compute->load_log, node->id, node_get_busy_cores(node), node_count_admitted(node) - served_count);
}

// Returns the cores that are left for the other executions.
[[gnu::noinline]] static double serve_allocations(Compute *compute, AllocatedExecutions *allocated, double cores) {
  virtual_time_set_rate(compute->clock, &allocated->running, get_share_scale(cores, allocated->running_cores));
  return get_unallocated_capacity(cores, allocated->running_cores);
}

// Returns the fraction of a core that each execution without an allocation gets.
static double divide_cores(Compute *compute, Node *node) {
  double cores = node->group->cores;
  if (UNLIKELY(node->allocated)) cores = serve_allocations(compute, node->allocated, cores);
  int32_t count = node->running.members.count;
  return count > cores ? cores / count : 1;
}

void compute_update_rates(Compute *compute) {
  for (int32_t i = 0; i < compute->changed_nodes.count; i++) {
    Node *node = compute->changed_nodes.items[i];
    node->has_changed = false;
    compute_invalidate_index(compute, node);
    assert(node->queued_count >= 0 && node_count_admitted(node) <= node->execution_count);
    double rate = node->scheduler->shares_cores ? divide_cores(compute, node) : 1;
    virtual_time_set_rate(compute->clock, &node->running, rate);
    if (compute->load_log && node->id < compute->server_count) record_load(compute, node);
  }
  compute->changed_nodes.count = 0;
}

static void end_execution(Node *node, Execution *execution, double used_s) {
  execution->state = EXECUTION_ENDED;
  node->busy_s += used_s;
  node->execution_count--;
  if (LIKELY(!(execution->allocated_cores > 0))) return;
  AllocatedExecutions *allocated = node->allocated;
  allocated->assigned_cores = --allocated->assigned_count ? allocated->assigned_cores - execution->allocated_cores : 0;
}

Node *compute_begin_completion(Compute *compute, Timer *timer) {
  VirtualTimeQueue *queue = CONTAINER_OF(timer, VirtualTimeQueue, timer);
  Node *node = timer->type == compute->completion_timer_type ? CONTAINER_OF(queue, Node, running)
                                                             : CONTAINER_OF(queue, AllocatedExecutions, running)->node;
  mark_changed(compute, node);
  virtual_time_advance_to_first(compute->clock, queue);
  return node;
}

[[gnu::noinline]] static HeapEntry *pop_completed_allocation(Clock *clock, AllocatedExecutions *allocated) {
  double key = heap_get_min_key(&allocated->running.members);
  HeapEntry *entry = virtual_time_pop_finished(clock, &allocated->running);
  if (entry) subtract_running_allocation(allocated, get_entry_execution(entry), key);
  return entry;
}

Execution *compute_pop_completed(Compute *compute, Node *node) {
  HeapEntry *entry = virtual_time_pop_finished(compute->clock, &node->running);
  if (!entry && UNLIKELY(node->allocated)) entry = pop_completed_allocation(compute->clock, node->allocated);
  if (!entry) return nullptr;
  Execution *execution = get_entry_execution(entry);
  release_core(node, execution);
  end_execution(node, execution, execution->run_s);
  return execution;
}

double compute_cancel(Compute *compute, Node *node, Execution *execution) {
  assert(execution->state != EXECUTION_ENDED);
  mark_changed(compute, node);
  double used_s = 0;
  if (execution->state == EXECUTION_RUNNING) {
    used_s = stop_execution(compute, node, execution);
  } else {
    subtract_waiting_time(node, execution);
    if (node->scheduler->has_queue) node->scheduler->remove(node->scheduler_state, execution);
    node->queued_count -= execution->state == EXECUTION_QUEUED;
  }
  end_execution(node, execution, used_s);
  return used_s;
}

// Faults

bool compute_add_fault(Compute *compute, Node *node) {
  time_integral_set_value(&node->downtime, compute->clock, 1);
  compute_invalidate_index(compute, node);
  return !node->fault_count++;
}

bool compute_remove_fault(Compute *compute, Node *node) {
  assert(node->fault_count > 0);
  if (--node->fault_count) return false;
  compute_invalidate_index(compute, node);
  time_integral_set_value(&node->downtime, compute->clock, node->is_absent);
  return true;
}

void compute_set_absent(Compute *compute, Node *node, bool is_absent) {
  node->is_absent = is_absent;
  compute_invalidate_index(compute, node);
  time_integral_set_value(&node->downtime, compute->clock, !compute_draws_idle_power(node));
}

// Queries

Execution *node_get_running(const Node *node, int32_t index) {
  int32_t count = node->running.members.count;
  const HeapSlot *slot =
      index < count ? &node->running.members.items[index] : &node->allocated->running.members.items[index - count];
  return get_entry_execution(slot->entry);
}

int32_t compute_list_admitted(const Node *node, Execution **executions) {
  int32_t count = node->running_count;
  for (int32_t i = 0; i < count; i++) executions[i] = node_get_running(node, i);
  return node->queued_count ? count + node->scheduler->list_queued(node->scheduler_state, executions + count) : count;
}

double compute_get_remaining_s(const Compute *compute, const Node *node, const Execution *execution) {
  if (execution->state != EXECUTION_RUNNING) return execution->state == EXECUTION_ENDED ? 0 : execution->run_s;
  double cores = execution->allocated_cores, now_s = compute->clock->now_s;
  return min_double(execution->run_s,
                    cores > 0 ? cores * virtual_time_get_remaining(&node->allocated->running, &execution->entry, now_s)
                              : virtual_time_get_remaining(&node->running, &execution->entry, now_s));
}

double compute_get_busy_deviation_s(const Compute *compute, int32_t count) {
  static_assert(sizeof(Node) % sizeof(double) == 0, "servers are read as a strided array of doubles");
  constexpr size_t STRIDE = sizeof(Node) / sizeof(double);
  if (!count) return NAN;
  const double *busy_s = &compute->servers->busy_s;
  return gsl_stats_sd_with_fixed_mean(busy_s, STRIDE, count, gsl_stats_mean(busy_s, STRIDE, count));
}

double compute_get_load_s(const Compute *compute, int32_t id) {
  const Node *node = compute_find_node(compute, id);
  if (!node) return 0;
  double now_s = compute->clock->now_s;
  double load_s = node->waiting_s + virtual_time_get_total_remaining(&node->running, now_s);
  const AllocatedExecutions *allocated = node->allocated;
  if (LIKELY(!allocated)) return load_s;
  double served_s = allocated->running_cores * virtual_time_get_served(&allocated->running, now_s);
  return load_s + max_double(0, allocated->weighted_key_sum - served_s);
}
