#include "sim/model/engine/random_graph.h"

#include <math.h>

// The number of pairs skipped before the next edge. Skipping makes the cost proportional to the edges, not to the
// pairs.
static double draw_gap(double probability, Random *random) {
  if (probability >= 1) return 0;
  return probability > 0 ? floor(log(gsl_rng_uniform_pos(&random->gsl)) / log1p(-probability)) : INFINITY;
}

Graph *random_graph_draw(Arena *arena, const RandomGraph *spec, Random *random) {
  int32_t task_count = (int32_t)fmax(1, round(distribution_draw(&spec->task_count, random)));
  int32_t last = task_count - 1;
  LIST(EdgeSpec) edges = {0};
  bool *has_successor = NEW(arena, bool, task_count);
  double gap = draw_gap(spec->edge_probability, random);
  for (int32_t to = 1; to < last; to++) {
    int32_t edges_before = edges.count, from = 1;
    while (gap < to - from) {
      from += (int32_t)gap;
      LIST_PUSH(arena, edges, (EdgeSpec){.from = from, .to = to});
      has_successor[from++] = true;
      gap = draw_gap(spec->edge_probability, random);
    }
    gap -= to - from;
    if (edges.count == edges_before) LIST_PUSH(arena, edges, (EdgeSpec){.from = 0, .to = to});
  }
  has_successor[0] = task_count > 2;
  for (int32_t from = 0; from < last; from++)
    if (!has_successor[from]) LIST_PUSH(arena, edges, (EdgeSpec){.from = from, .to = last});
  arena_free(has_successor);

  Graph *graph = NEW(arena, Graph, 1);
  *graph = (Graph){.edges = edges.items, .task_count = task_count, .edge_count = edges.count};
  graph_build_index(arena, graph);
  return graph;
}
