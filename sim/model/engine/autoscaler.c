#include "sim/model/engine/autoscaler.h"

#include "sim/model/engine/decisions.h"
#include "sim/model/engine/services.h"

#include <math.h>

typedef struct {
  Timer timer;
  const Autoscaling *spec; // NULL for a group that only a policy switches
  int32_t first_node, count;
  int32_t active_count; // on or booting, and not draining
  int64_t interval_index;
  double previous_busy_s; // of its servers, at the start of the interval
  double *desired_at_s;   // by index i: the last time at which more than i servers were desired
} ServerPool;

typedef struct {
  Timer boot_timer;
  ServerPool *pool;     // NULL if it is never switched
  double warmup_busy_s; // what the end of the warm-up has removed from its node's busy time
  enum : uint8_t { POWER_ON, POWER_BOOTING, POWER_OFF } power;
  bool is_draining;
} ScaledServer;

struct Autoscaler {
  ScaledServer *servers; // by node
  LIST(ServerPool *) pools;
  LIST(int32_t) draining_nodes;
};

void autoscaler_create(Sim *sim) {
  const Scenario *scenario = sim->scenario;
  ServerPool *pool = nullptr;
  double max_delay_s = 0;
  for (int32_t node = 0; node < scenario->server_count; node++) {
    const Autoscaling *spec = get_node_group(scenario, node)->autoscaling;
    if (!spec && scenario->control_interval_s == 0) continue;
    if (!sim->autoscaler) {
      sim->autoscaler = NEW(sim->arena, Autoscaler, 1);
      sim->autoscaler->servers = NEW(sim->arena, ScaledServer, scenario->server_count);
    }
    const NodeSpec *nodes = scenario->nodes;
    if (!pool || spec != pool->spec || (!spec && nodes[node].group != nodes[pool->first_node].group) ||
        nodes[node].cell != nodes[pool->first_node].cell ||
        get_node_vertex(scenario, node) != get_node_vertex(scenario, pool->first_node)) {
      pool = NEW(sim->arena, ServerPool, 1);
      *pool = (ServerPool){.spec = spec, .first_node = node};
      LIST_PUSH(sim->arena, sim->autoscaler->pools, pool);
    }
    pool->count++;
    sim->autoscaler->servers[node].pool = pool;
    if (spec) max_delay_s = max_double(max_delay_s, spec->interval_s + spec->boot_s);
  }
  sim->stall_timeout_s += max_delay_s + scenario->control_interval_s;
}

bool autoscaler_is_stopped(const Sim *sim, int32_t node) {
  return !is_device(sim, node) && sim->autoscaler->servers[node].power != POWER_ON;
}

static void publish_state(Sim *sim, int32_t id) {
  const ScaledServer *server = &sim->autoscaler->servers[id];
  Node *node = compute_find_node(&sim->compute, id);
  node->is_offline = server->power != POWER_ON || server->is_draining;
  compute_set_absent(&sim->compute, node, server->power == POWER_OFF);
  request_dispatch(sim);
}

// Parts that got their inputs during the boot have a `queued_s`, and have not been admitted.
static void readmit_parts(Sim *sim, int32_t node) {
  for (Job *job = sim->jobs.oldest; job; job = job->newer)
    for (Task *task = job->tasks; task < job->tasks + job->task_count; task++)
      for (Part *part = task->parts; part; part = part->next)
        if (part->node == node && part->state == PART_UPLOADING && !isnan(part->queued_s))
          LIST_PUSH(sim->arena, sim->arrived_parts, part);
}

static void finish_boot(Clock *clock, Timer *timer) {
  Sim *sim = get_clock_sim(clock);
  ScaledServer *server = CONTAINER_OF(timer, ScaledServer, boot_timer);
  const Node *node = compute_find_node(&sim->compute, (int32_t)(server - sim->autoscaler->servers));
  server->power = POWER_ON;
  publish_state(sim, node->id);
  if (sim->services && !node->fault_count) services_resume_node(sim, node->id, false);
  if (node->execution_count) readmit_parts(sim, node->id);
}

static void activate_server(Sim *sim, int32_t node) {
  static const TimerType BOOT_TIMER = {.fire = finish_boot};
  ScaledServer *server = &sim->autoscaler->servers[node];
  server->pool->active_count++;
  server->is_draining = false;
  if (server->power == POWER_OFF) {
    server->power = POWER_BOOTING;
    server->boot_timer.type = &BOOT_TIMER;
    double boot_s = server->pool->spec ? server->pool->spec->boot_s : 0;
    timer_set(&sim->clock, &server->boot_timer, TIMER_BACKGROUND,
              clock_get_effective_time_s(&sim->clock, sim->clock.now_s + boot_s));
  }
  publish_state(sim, node);
}

static void switch_off(Sim *sim, int32_t node) {
  ScaledServer *server = &sim->autoscaler->servers[node];
  timer_cancel(&sim->clock, &server->boot_timer, TIMER_BACKGROUND);
  server->power = POWER_OFF;
  server->is_draining = false;
  publish_state(sim, node);
  if (sim->services) services_stop_node(sim, node);
}

void autoscaler_update(Sim *sim) {
  Autoscaler *autoscaler = sim->autoscaler;
  for (int32_t i = autoscaler->draining_nodes.count - 1; i >= 0; i--) {
    int32_t node = autoscaler->draining_nodes.items[i];
    if (autoscaler->servers[node].is_draining) {
      if (compute_find_node(&sim->compute, node)->execution_count) continue;
      switch_off(sim, node);
    }
    autoscaler->draining_nodes.items[i] = autoscaler->draining_nodes.items[--autoscaler->draining_nodes.count];
  }
}

static bool is_active(const ScaledServer *server) {
  return server->power != POWER_OFF && !server->is_draining;
}

static void drain_server(Sim *sim, int32_t node) {
  ScaledServer *server = &sim->autoscaler->servers[node];
  server->pool->active_count--;
  server->is_draining = true;
  LIST_PUSH(sim->arena, sim->autoscaler->draining_nodes, node);
  publish_state(sim, node);
}

void autoscaler_switch_server(Sim *sim, int32_t node, bool is_on) {
  if (is_on != is_active(&sim->autoscaler->servers[node])) (is_on ? activate_server : drain_server)(sim, node);
}

ServerState autoscaler_get_state(const Sim *sim, int32_t node) {
  const ScaledServer *server = &sim->autoscaler->servers[node];
  if (server->is_draining) return SERVER_DRAINING;
  return server->power == POWER_ON ? SERVER_ON : server->power == POWER_BOOTING ? SERVER_BOOTING : SERVER_OFF;
}

// Growth takes draining servers first, which need no boot. The servers with the highest numbers are the first to go.
static void resize_pool(Sim *sim, ServerPool *pool, int32_t count) {
  ScaledServer *servers = sim->autoscaler->servers;
  int32_t end = pool->first_node + pool->count;
  for (int32_t node = pool->first_node; node < end && pool->active_count < count; node++)
    if (servers[node].is_draining) activate_server(sim, node);
  for (int32_t node = pool->first_node; node < end && pool->active_count < count; node++)
    if (!is_active(&servers[node])) activate_server(sim, node);
  for (int32_t node = end - 1; pool->active_count > count; node--)
    if (is_active(&servers[node])) drain_server(sim, node);
}

double autoscaler_get_busy_s(const Sim *sim, int32_t node) {
  const Node *state = compute_find_node(&sim->compute, node);
  double busy_s = sim->autoscaler->servers[node].warmup_busy_s + state->busy_s;
  for (int32_t i = 0; i < state->running_count; i++) {
    const Execution *execution = node_get_running(state, i);
    busy_s += execution->run_s - compute_get_remaining_s(&sim->compute, state, execution);
  }
  return busy_s;
}

static double sum_busy_s(const Sim *sim, const ServerPool *pool) {
  double busy_s = 0;
  for (int32_t node = pool->first_node; node < pool->first_node + pool->count; node++)
    busy_s += autoscaler_get_busy_s(sim, node);
  return busy_s;
}

// Tasks that the policy holds may be waiting for this pool.
static bool has_waiting_tasks(const Sim *sim, const ServerPool *pool) {
  for (int32_t node = pool->first_node; node < pool->first_node + pool->count; node++)
    if (compute_find_node(&sim->compute, node)->execution_count) return true;
  for (int32_t i = 0; i < sim->decisions.held_tasks.count; i++)
    if (sim_is_allowed(sim, sim->decisions.held_tasks.items[i], pool->first_node)) return true;
  return false;
}

static void schedule_interval(Sim *sim, ServerPool *pool) {
  timer_set(&sim->clock, &pool->timer, TIMER_BACKGROUND, (double)++pool->interval_index * pool->spec->interval_s);
}

static void scale_pool(Clock *clock, Timer *timer) {
  Sim *sim = get_clock_sim(clock);
  ServerPool *pool = CONTAINER_OF(timer, ServerPool, timer);
  const Autoscaling *spec = pool->spec;
  double busy_s = sum_busy_s(sim, pool);
  double capacity_s = spec->interval_s * get_node_group(sim->scenario, pool->first_node)->cores;
  // The tolerance keeps a ratio that is an integer but for rounding from adding a server.
  double ratio = ceil((busy_s - pool->previous_busy_s) / (capacity_s * spec->target_utilization) - 1e-6);
  int32_t desired_count = (int32_t)min_double(pool->count, max_double(spec->min_count, ratio));
  if (!desired_count && has_waiting_tasks(sim, pool)) desired_count = 1;
  pool->previous_busy_s = busy_s;
  for (int32_t i = 0; i < desired_count; i++) pool->desired_at_s[i] = clock->now_s;
  int32_t count = desired_count;
  while (count < pool->active_count && !clock_is_due(clock, pool->desired_at_s[count] + spec->scale_down_delay_s))
    count++;
  resize_pool(sim, pool, count);
  schedule_interval(sim, pool);
}

void autoscaler_begin_episode(Sim *sim) {
  static const TimerType INTERVAL_TIMER = {.fire = scale_pool};
  Autoscaler *autoscaler = sim->autoscaler;
  autoscaler->draining_nodes.count = 0;
  for (int32_t i = 0; i < autoscaler->pools.count; i++) {
    ServerPool *pool = autoscaler->pools.items[i];
    if (!pool->desired_at_s) pool->desired_at_s = NEW(sim->arena, double, pool->count);
    pool->timer = (Timer){.type = &INTERVAL_TIMER};
    pool->active_count = pool->spec ? pool->spec->min_count : pool->count;
    pool->interval_index = 0;
    pool->previous_busy_s = 0;
    for (int32_t member = 0, node = pool->first_node; member < pool->count; member++, node++) {
      pool->desired_at_s[member] = -INFINITY;
      autoscaler->servers[node] = (ScaledServer){.pool = pool, .power = POWER_ON};
      if (member < pool->active_count)
        publish_state(sim, node);
      else
        switch_off(sim, node);
    }
    if (pool->spec) schedule_interval(sim, pool);
  }
}

void autoscaler_disable_formula(Sim *sim) {
  for (int32_t i = 0; i < sim->autoscaler->pools.count; i++)
    timer_cancel(&sim->clock, &sim->autoscaler->pools.items[i]->timer, TIMER_BACKGROUND);
}

void autoscaler_end_warmup(Sim *sim) {
  ScaledServer *servers = sim->autoscaler->servers;
  for (int32_t node = 0; node < sim->scenario->server_count; node++)
    if (servers[node].pool) servers[node].warmup_busy_s = autoscaler_get_busy_s(sim, node);
}

int32_t autoscaler_select_server(Sim *sim, const Task *task, int32_t node) {
  if (is_device(sim, node) || !compute_find_node(&sim->compute, node)->is_offline) return node;
  const ScaledServer *servers = sim->autoscaler->servers;
  ServerPool *pool = servers[node].pool;
  int32_t best = NO_NODE;
  double best_s = INFINITY;
  for (int32_t other = pool->first_node; other < pool->first_node + pool->count; other++) {
    if (!is_active(&servers[other]) || compute_find_node(&sim->compute, other)->fault_count ||
        !sim_is_allowed(sim, task, other))
      continue;
    double wait_s = compute_get_load_s(&sim->compute, other) / get_node_group(sim->scenario, other)->cores;
    if (servers[other].power == POWER_BOOTING) wait_s += servers[other].boot_timer.time_s - sim->clock.now_s;
    if (wait_s >= best_s) continue;
    best = other;
    best_s = wait_s;
  }
  if (best != NO_NODE) return best;
  if (!is_active(&servers[node])) {
    activate_server(sim, node);
    for (int32_t i = 0; i < pool->active_count; i++) pool->desired_at_s[i] = sim->clock.now_s;
  }
  return node;
}
