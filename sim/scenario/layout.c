#include "sim/scenario/layout.h"

#include <string.h>

void layout_draw_points(const RandomLayout *layout, uint64_t seed, int32_t replication, Point *points) {
  Random random;
  random_seed(&random, derive_stream_seed((EpisodeSeed){.seed = seed, .replication = replication}, STREAM_POSITIONS,
                                          layout->stream));
  for (int32_t i = 0; i < layout->count; i++) {
    points[i].x_m = layout->corner.x_m + layout->size.x_m * gsl_rng_uniform(&random.gsl);
    points[i].y_m = layout->corner.y_m + layout->size.y_m * gsl_rng_uniform(&random.gsl);
  }
}

// Top-level devices are the last nodes, in order of group, so those of `group` are found by bisection.
static int32_t find_first_device(const Scenario *scenario, int32_t group) {
  int32_t low = scenario->server_count, high = scenario->node_count;
  while (low < high) {
    int32_t middle = low + (high - low) / 2;
    if (scenario->nodes[middle].group < group)
      low = middle + 1;
    else
      high = middle;
  }
  return low - scenario->server_count;
}

const Scenario *layout_draw_scenario(Arena *arena, const Scenario *scenario, uint64_t seed, int32_t replication) {
  int32_t device_count = scenario->node_count - scenario->server_count;
  CellSpec *cells = NEW(arena, CellSpec, scenario->cell_count);
  Point *device_positions = NEW(arena, Point, device_count);
  memcpy(cells, scenario->cells, scenario->cell_count * sizeof *cells);
  memcpy(device_positions, scenario->device_positions, device_count * sizeof *device_positions);
  for (const RandomLayout *layout = scenario->random_layouts; layout; layout = layout->next) {
    if (!layout->is_of_stations) {
      layout_draw_points(layout, seed, replication, device_positions + find_first_device(scenario, layout->index));
      continue;
    }
    Point *points = NEW(arena, Point, layout->count);
    layout_draw_points(layout, seed, replication, points);
    for (int32_t i = 0; i < layout->count; i++) cells[layout->index + i].position = points[i];
    arena_free(points);
  }
  Scenario *copy = NEW(arena, Scenario, 1);
  *copy = *scenario;
  copy->cells = cells;
  copy->device_positions = device_positions;
  return copy;
}
