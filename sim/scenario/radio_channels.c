#include "sim/scenario/radio_channels.h"

#include "sim/core/map.h"

#include <math.h>

typedef struct {
  int64_t q, r; // multiples of two basis vectors that are 60 degrees apart
} AxialCoordinates;

// Returns false unless `point` is on the hexagonal lattice on which the first two of `cells` are adjacent.
static bool find_axial_coordinates(const CellSpec *cells, Point point, AxialCoordinates *coordinates) {
  Point origin = cells[0].position;
  double basis_x = cells[1].position.x_m - origin.x_m, basis_y = cells[1].position.y_m - origin.y_m;
  double x_m = point.x_m - origin.x_m, y_m = point.y_m - origin.y_m, spacing_m2 = basis_x * basis_x + basis_y * basis_y;
  double r = (basis_x * y_m - basis_y * x_m) / spacing_m2 * 2 / sqrt(3);
  double q = (basis_x * x_m + basis_y * y_m) / spacing_m2 - r / 2;
  if (!(fabs(q - round(q)) < 0.01 && fabs(r - round(r)) < 0.01 && fabs(q) + fabs(r) < 1e9)) return false;
  *coordinates = (AxialCoordinates){llround(q), llround(r)};
  return true;
}

// The regular pattern exists for i² + ij + j² channels: co-channel cells are i steps and then, after a turn of 60
// degrees, j steps apart. Returns false if there is no such pattern, or the cells are not on a hexagonal lattice.
static bool assign_hexagonal_pattern(Arena *scratch, const CellSpec *cells, int32_t count, int32_t *channels) {
  int64_t reuse = cells->radio->channel.frequency_reuse, i = 0, j = 0;
  for (int64_t steps = 1; steps * steps <= reuse; steps++)
    for (int64_t turned_steps = 0; turned_steps <= steps; turned_steps++)
      if (steps * steps + steps * turned_steps + turned_steps * turned_steps == reuse) {
        i = steps;
        j = turned_steps;
      }
  if (!i || count < 2) return false;
  Map channels_by_coset = {};
  for (int32_t cell = 0, used_count = 0; cell < count; cell++) {
    AxialCoordinates at;
    if (!find_axial_coordinates(cells, cells[cell].position, &at)) return false;
    int64_t first = (((i + j) * at.q + j * at.r) % reuse + reuse) % reuse;
    int64_t second = ((i * at.r - j * at.q) % reuse + reuse) % reuse;
    const int32_t *channel = map_get(&channels_by_coset, first * reuse + second);
    channels[cell] = channel ? *channel : ++used_count;
    if (!channel) map_put(scratch, &channels_by_coset, first * reuse + second, &channels[cell]);
  }
  return true;
}

// Each cell in turn takes the channel whose nearest user is farthest away.
static void assign_farthest_channels(Arena *scratch, const CellSpec *cells, int32_t count, int32_t *channels) {
  int32_t reuse = cells->radio->channel.frequency_reuse;
  double *nearest_m2 = NEW(scratch, double, reuse); // by channel - 1
  for (int32_t cell = 0; cell < count; cell++) {
    for (int32_t i = 0; i < reuse; i++) nearest_m2[i] = INFINITY;
    for (int32_t other = 0; other < cell; other++) {
      double distance_m2 = compute_squared_distance_m2(cells[cell].position, cells[other].position);
      if (distance_m2 < nearest_m2[channels[other] - 1]) nearest_m2[channels[other] - 1] = distance_m2;
    }
    int32_t best = 0;
    for (int32_t i = 1; i < reuse; i++)
      if (nearest_m2[i] > nearest_m2[best] * (1 + 1e-9)) best = i;
    channels[cell] = best + 1;
  }
}

const int32_t *assign_radio_channels(Arena *arena, const Scenario *scenario) {
  int32_t *channels = nullptr;
  for (int32_t first = 0, count = 0; first < scenario->cell_count; first += count) {
    const CellSpec *cells = &scenario->cells[first];
    for (count = 1; first + count < scenario->cell_count && cells[count].radio == cells->radio;) count++;
    if (!cells->radio || !has_channel_number(&cells->radio->channel)) continue;
    if (!channels) {
      channels = NEW(arena, int32_t, scenario->cell_count);
      for (int32_t cell = 0; cell < scenario->cell_count; cell++) channels[cell] = NO_CHANNEL;
    }
    Arena *scratch = arena_create(arena);
    if (!cells->radio->channel.frequency_reuse)
      for (int32_t i = 0; i < count; i++) channels[first + i] = cells->radio->channel.number;
    else if (!assign_hexagonal_pattern(scratch, cells, count, &channels[first]))
      assign_farthest_channels(scratch, cells, count, &channels[first]);
    arena_destroy(scratch);
  }
  return channels;
}
