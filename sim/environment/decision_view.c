#include "sim/environment/decision_view.h"

#include "sim/environment/node_table.h"

#include <math.h>

// The arguments and the result of one function of a mecsim_decision.
typedef struct {
  DecisionView *view;
  const Task *task;
  mecsim_nodes nodes;
  int32_t from, to;
  Path path;
} Query;

// Its `task` is null if `task_index` is out of range, or the simulation cannot be read.
static Query create_query(const mecsim_decision *decision, int32_t task_index) {
  DecisionView *view = CONTAINER_OF(decision, DecisionView, decision);
  bool is_valid = task_index >= 0 && task_index < view->dispatcher->count && !view->is_frozen && !view->error.kind;
  return (Query){.view = view, .task = is_valid ? view->dispatcher->tasks[task_index] : nullptr};
}

static bool run_query(Query *query, void (*body)(void *context)) {
  return query->task && error_guard(&query->view->error, body, query);
}

static void fill_other_table(void *context) {
  Query *query = context;
  const DecisionView *view = query->view;
  query->nodes = build_node_table(view->dispatcher->sim, query->task, view->nearest_only, view->other_table);
}

static mecsim_nodes get_task_nodes(const mecsim_decision *decision, int32_t task_index) {
  Query query = create_query(decision, task_index);
  if (query.view->is_frozen && task_index == 0) return decision->nodes;
  return run_query(&query, fill_other_table) ? query.nodes : (mecsim_nodes){};
}

static void fill_job(void *context) {
  const Query *query = context;
  DecisionView *view = query->view;
  const Dispatcher *dispatcher = view->dispatcher;
  const Job *job = query->task->job;
  view->job_tasks.count = view->job_edges.count = 0;
  for (int32_t i = 0; i < job->task_count; i++)
    LIST_PUSH(dispatcher->arena, view->job_tasks, create_task_view(dispatcher->scenario, &job->tasks[i]));
  for (int32_t i = 0; i < job->graph->edge_count; i++) {
    const EdgeSpec *edge = &job->graph->edges[i];
    LIST_PUSH(dispatcher->arena, view->job_edges,
              (mecsim_edge){.from = edge->from, .to = edge->to, .data_bits = job->edge_bits[i]});
  }
  view->job = (mecsim_job){.tasks = view->job_tasks.items,
                           .edges = view->job_edges.items,
                           .task_count = view->job_tasks.count,
                           .edge_count = view->job_edges.count,
                           .struct_size = sizeof(mecsim_job)};
}

static const mecsim_job *get_task_job(const mecsim_decision *decision, int32_t task_index) {
  Query query = create_query(decision, task_index);
  return (query.view->is_frozen && task_index == 0) || run_query(&query, fill_job) ? &query.view->job : nullptr;
}

static bool is_job_node(const Query *query, int32_t node) {
  return node == query->task->job->source || (node >= 0 && node < query->view->dispatcher->scenario->server_count);
}

static double get_run_time_s(const mecsim_decision *decision, int32_t task_index, int32_t index, int32_t node) {
  Query query = create_query(decision, task_index);
  if (!query.task || index < 0 || index >= query.task->job->task_count || node < 0 || !is_job_node(&query, node))
    return NAN;
  const Dispatcher *dispatcher = query.view->dispatcher;
  const Task *task = &query.task->job->tasks[index];
  return sim_is_allowed(dispatcher->sim, task, node) ? estimate_run_time_s(dispatcher->scenario, task, node) : INFINITY;
}

static void find_path(void *context) {
  Query *query = context;
  query->path = sim_get_path(query->view->dispatcher->sim, query->from, query->to);
}

static double get_transfer_time_s(const mecsim_decision *decision, int32_t task_index, int32_t from, int32_t to,
                                  double bits) {
  Query query = create_query(decision, task_index);
  if (!query.task || !is_job_node(&query, from) || !is_job_node(&query, to) || !(bits >= 0)) return NAN;
  query.from = from;
  query.to = to;
  return run_query(&query, find_path) ? path_get_transfer_time_s(query.path, bits) : NAN;
}

DecisionView *decision_view_create(Dispatcher *dispatcher, const Scenario *scenario, bool nearest_only) {
  Arena *arena = dispatcher->arena;
  DecisionView *view = NEW(arena, DecisionView, 1);
  view->decision = (mecsim_decision){.nodes_for = get_task_nodes,
                                     .struct_size = sizeof(mecsim_decision),
                                     .job_for = get_task_job,
                                     .run_s_for = get_run_time_s,
                                     .transfer_s_for = get_transfer_time_s};
  view->dispatcher = dispatcher;
  view->nearest_only = nearest_only;
  view->first_table = NEW(arena, mecsim_node, scenario->server_count + 1);
  view->other_table = NEW(arena, mecsim_node, scenario->server_count + 1);
  return view;
}

static void describe_tasks(DecisionView *view, const Task *first_task, const mecsim_task *tasks, int32_t task_count) {
  const Dispatcher *dispatcher = view->dispatcher;
  mecsim_decision *decision = &view->decision;
  decision->id = dispatcher->decision_id;
  decision->now_s = sim_get_time_s(dispatcher->sim);
  decision->tasks = tasks;
  decision->task_count = task_count;
  decision->nodes = build_node_table(dispatcher->sim, first_task, view->nearest_only, view->first_table);
}

void decision_view_update(DecisionView *view) {
  const Dispatcher *dispatcher = view->dispatcher;
  view->is_frozen = false;
  describe_tasks(view, dispatcher->tasks[0], dispatcher->views, dispatcher->count);
}

void decision_view_freeze(DecisionView *view, Task *const *tasks, int32_t task_count) {
  const Dispatcher *dispatcher = view->dispatcher;
  view->is_frozen = true;
  view->frozen_tasks.count = 0;
  for (int32_t i = 0; i < task_count; i++)
    LIST_PUSH(dispatcher->arena, view->frozen_tasks, create_task_view(dispatcher->scenario, tasks[i]));
  describe_tasks(view, tasks[0], view->frozen_tasks.items, task_count);
  fill_job(&(Query){.view = view, .task = tasks[0]});
}
