#include "sim/scenario/graph.h"

#include <string.h>

// Converts counts, stored at index task + 1, to the start offset of each task's range.
static void compute_prefix_sums(int32_t *first, int32_t task_count) {
  for (int32_t task = 0; task < task_count; task++) first[task + 1] += first[task];
}

static void index_incoming_edges(Graph *graph, int32_t *cursor) {
  memcpy(cursor, graph->first_in, graph->task_count * sizeof *cursor);
  for (int32_t edge = 0; edge < graph->edge_count; edge++) graph->incoming[cursor[graph->edges[edge].to]++] = edge;
}

// Two stable counting passes: by `to`, then by `from`.
static void sort_edges(Arena *arena, Graph *graph, int32_t *cursor) {
  if (!graph->edge_count) return;
  index_incoming_edges(graph, cursor);
  EdgeSpec *sorted = NEW(arena, EdgeSpec, graph->edge_count);
  memcpy(cursor, graph->first_out, graph->task_count * sizeof *cursor);
  for (int32_t i = 0; i < graph->edge_count; i++) {
    const EdgeSpec *edge = &graph->edges[graph->incoming[i]];
    sorted[cursor[edge->from]++] = *edge;
  }
  memcpy(graph->edges, sorted, graph->edge_count * sizeof *sorted);
  arena_free(sorted);
  index_incoming_edges(graph, cursor);
}

static void check_duplicate_edges(const Graph *graph) {
  for (int32_t i = 1; i < graph->edge_count; i++) {
    const EdgeSpec *edge = &graph->edges[i];
    if (edge->from == edge[-1].from && edge->to == edge[-1].to)
      raise_input_error((InputLocation){graph->file, edge->line}, "the edge from '%s' to '%s' is given twice; keep one",
                        graph->tasks[edge->from].name, graph->tasks[edge->to].name);
  }
}

// Every unsorted task has an unsorted predecessor, so a backward traversal reaches a cycle.
[[noreturn]] static void raise_cycle_error(const Graph *graph, int32_t *in_degrees) {
  int32_t task = 0;
  while (!in_degrees[task]) task++;
  for (;;) {
    in_degrees[task] = -1;
    const int32_t *incoming = &graph->incoming[graph->first_in[task]];
    while (!in_degrees[graph->edges[*incoming].from]) incoming++;
    const EdgeSpec *edge = &graph->edges[*incoming];
    task = edge->from;
    if (in_degrees[task] < 0)
      raise_input_error((InputLocation){graph->file, edge->line},
                        "the edge from '%s' to '%s' is part of a cycle; remove an edge of it",
                        graph->tasks[edge->from].name, graph->tasks[edge->to].name);
  }
}

static void sort_topologically(Graph *graph, int32_t *in_degrees) {
  int32_t ordered_count = 0;
  for (int32_t task = 0; task < graph->task_count; task++) {
    in_degrees[task] = graph->first_in[task + 1] - graph->first_in[task];
    if (!in_degrees[task]) graph->order[ordered_count++] = task;
  }
  for (int32_t next = 0; next < ordered_count; next++) {
    int32_t task = graph->order[next];
    for (int32_t edge = graph->first_out[task]; edge < graph->first_out[task + 1]; edge++) {
      int32_t successor = graph->edges[edge].to;
      if (graph->depth[successor] <= graph->depth[task]) graph->depth[successor] = graph->depth[task] + 1;
      if (!--in_degrees[successor]) graph->order[ordered_count++] = successor;
    }
  }
  if (ordered_count < graph->task_count) raise_cycle_error(graph, in_degrees);
}

void graph_build_index(Arena *arena, Graph *graph) {
  size_t tasks = graph->task_count;
  graph->first_out = NEW(arena, int32_t, 4 * tasks + 2 + graph->edge_count);
  graph->first_in = graph->first_out + tasks + 1;
  graph->order = graph->first_in + tasks + 1;
  graph->depth = graph->order + tasks;
  graph->incoming = graph->depth + tasks;
  for (int32_t edge = 0; edge < graph->edge_count; edge++) {
    graph->first_out[graph->edges[edge].from + 1]++;
    graph->first_in[graph->edges[edge].to + 1]++;
  }
  compute_prefix_sums(graph->first_out, graph->task_count);
  compute_prefix_sums(graph->first_in, graph->task_count);
  int32_t *scratch = NEW(arena, int32_t, tasks);
  sort_edges(arena, graph, scratch);
  check_duplicate_edges(graph);
  sort_topologically(graph, scratch);
  arena_free(scratch);
}
