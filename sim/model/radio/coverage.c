#include "sim/model/radio/coverage.h"

#include "sim/model/radio/station_search.h"

#include <assert.h>

static int32_t get_tile_index(const Coverage *coverage, Point point) {
  Tile tile = coverage_get_tile(coverage, point);
  return tile.row * coverage->columns + tile.column;
}

static double compute_reference_strength(const Channel *channel) {
  return log(max_double(channel->station_power_w, 1e-30)) - NEPERS_PER_DB * channel->reference_loss_db;
}

static void compute_station_bounds(const Scenario *scenario, Coverage *coverage) {
  *coverage = (Coverage){
      .low = {INFINITY, INFINITY}, .high = {-INFINITY, -INFINITY}, .max_strength = -INFINITY, .min_exponent = INFINITY};
  for (const CellSpec *cell = scenario->cells; cell < scenario->cells + scenario->cell_count; cell++) {
    if (!cell->radio) continue;
    const Channel *channel = &cell->radio->channel;
    Point position = cell->position;
    coverage->station_count++;
    coverage->has_ranges |= isfinite(channel->range_m);
    coverage->low = (Point){min_double(coverage->low.x_m, position.x_m), min_double(coverage->low.y_m, position.y_m)};
    coverage->high =
        (Point){max_double(coverage->high.x_m, position.x_m), max_double(coverage->high.y_m, position.y_m)};
    double max_shadowing = NEPERS_PER_DB * MAX_SHADOWING_DEVIATIONS * channel->shadowing_db;
    coverage->max_strength = max_double(coverage->max_strength, compute_reference_strength(channel) + max_shadowing);
    coverage->min_exponent = min_double(coverage->min_exponent, channel->path_loss_exponent);
    coverage->max_range_m = max_double(coverage->max_range_m, channel->range_m);
  }
}

// See Station.squared_range_ratios.
static const double *create_range_ratios(Arena *arena, const Coverage *coverage, const Channel *channel) {
  constexpr int CLASS_COUNT = 1 << SHADOWING_CLASS_BITS;
  if (channel->shadowing_db == 0) return nullptr;
  double *ratios = NEW(arena, double, CLASS_COUNT), max_shadowing = channel_compute_shadowing(channel, 1);
  for (int i = 0; i < CLASS_COUNT; i++) {
    double shadowing = channel_compute_shadowing(channel, (i + 1.0) / CLASS_COUNT);
    ratios[i] = exp(2 * (shadowing - max_shadowing) / coverage->min_exponent);
  }
  return ratios;
}

Coverage *coverage_create(Arena *arena, const Scenario *scenario) {
  Coverage *coverage = NEW(arena, Coverage, 1);
  compute_station_bounds(scenario, coverage);
  int32_t count = coverage->station_count;
  if (!count) return coverage;
  coverage->hysteresis = NEPERS_PER_DB * scenario->handover.hysteresis_db;
  double width_m = coverage->high.x_m - coverage->low.x_m, height_m = coverage->high.y_m - coverage->low.y_m;
  coverage->tile_m = max_double(1, max_double(sqrt(width_m * height_m / count), max_double(width_m, height_m) / count));
  coverage->columns = (int32_t)(width_m / coverage->tile_m) + 1;
  coverage->rows = (int32_t)(height_m / coverage->tile_m) + 1;
  int32_t tiles = coverage->columns * coverage->rows;
  coverage->stations = NEW(arena, Station, count);
  coverage->station_of_cell = NEW(arena, int32_t, scenario->cell_count);
  int32_t *first = coverage->first_in_tile = NEW(arena, int32_t, tiles + 1);
  for (int32_t cell = 0; cell < scenario->cell_count; cell++)
    if (scenario->cells[cell].radio) first[get_tile_index(coverage, scenario->cells[cell].position)]++;
  for (int32_t tile = 0; tile < tiles; tile++) first[tile + 1] += first[tile];
  Station station = {};
  for (int32_t cell = scenario->cell_count - 1; cell >= 0; cell--) {
    const CellSpec *spec = &scenario->cells[cell];
    if (!spec->radio) continue;
    int32_t index = coverage->station_of_cell[cell] = --first[get_tile_index(coverage, spec->position)];
    const Channel *channel = &spec->radio->channel;
    if (channel != station.channel)
      station = (Station){.strength = compute_reference_strength(channel),
                          .channel = channel,
                          .squared_range_ratios = create_range_ratios(arena, coverage, channel)};
    station.position = spec->position;
    station.cell = cell;
    coverage->stations[index] = station;
  }
  return coverage;
}

void coverage_begin_episode(Coverage *coverage, EpisodeSeed episode_seed) {
  coverage->shadowing_seed = derive_stream_seed(episode_seed, STREAM_SHADOWING, 0);
  coverage->down_count = 0;
  for (int32_t i = 0; i < coverage->station_count; i++) {
    Station *station = &coverage->stations[i];
    station->is_down = false;
    station->shadowing_seed = hash_mix(coverage->shadowing_seed, station->cell);
  }
}

static Station *get_station(const Coverage *coverage, int32_t cell) {
  Station *station = &coverage->stations[coverage->station_of_cell[cell]];
  assert(station->cell == cell);
  return station;
}

void coverage_set_station_down(Coverage *coverage, int32_t cell, bool is_down) {
  Station *station = get_station(coverage, cell);
  coverage->down_count += is_down - station->is_down;
  station->is_down = is_down;
}

bool coverage_is_unlimited(const Coverage *coverage) {
  return isinf(coverage->max_range_m);
}

uint64_t coverage_hash_shadowing(const Coverage *coverage, int32_t cell, Point position) {
  return hash_patch(hash_mix(coverage->shadowing_seed, cell), get_patch(position));
}

double coverage_compute_gain(const Coverage *coverage, int32_t cell, Point position) {
  const Station *station = get_station(coverage, cell);
  double shadowing = station->squared_range_ratios ? station_compute_shadowing(station, get_patch(position)) : 0;
  return station_compute_gain(station, shadowing, compute_squared_distance_m2(station->position, position));
}

typedef struct {
  StationSearch base;
  bool accepts_any; // also stations that are down or out of range
  int32_t serving_cell, best_cell;
  double best_score; // its strength, plus the hysteresis for `serving_cell`
} BestStationSearch;

// Between equal scores, the serving cell wins, and otherwise the lowest-numbered one.
static bool wins_station_tie(int32_t cell, int32_t best_cell, int32_t serving_cell) {
  return cell == serving_cell || (best_cell != serving_cell && cell < best_cell);
}

static void evaluate_station(BestStationSearch *search, const Station *station, double distance_m2) {
  if (!search->accepts_any && (station->is_down || !station_is_in_range(station, distance_m2))) return;
  double shadowing = station_compute_shadowing(station, search->base.patch);
  double score = station->strength + station_compute_gain(station, shadowing, distance_m2) +
                 (station->cell == search->serving_cell ? search->base.coverage->hysteresis : 0);
  if (score < search->best_score ||
      (score == search->best_score && !wins_station_tie(station->cell, search->best_cell, search->serving_cell)))
    return;
  search->best_cell = station->cell;
  search->best_score = score;
  station_search_set_threshold(&search->base, score);
}

static void visit_station(StationSearch *base, const Station *station) {
  BestStationSearch *search = CONTAINER_OF(base, BestStationSearch, base);
  double distance_m2 = compute_squared_distance_m2(station->position, base->center);
  if (station->cell != search->serving_cell && station_search_may_accept(base, station, distance_m2))
    evaluate_station(search, station, distance_m2);
}

static Association find_station(const Coverage *coverage, Point position, int32_t serving_cell, bool accepts_any) {
  BestStationSearch search = {.base = {.coverage = coverage,
                                       .center = position,
                                       .patch = get_patch(position),
                                       .signal_radius_m = INFINITY,
                                       .max_radius_m = accepts_any ? INFINITY : coverage->max_range_m},
                              .accepts_any = accepts_any,
                              .serving_cell = serving_cell,
                              .best_cell = NO_CELL,
                              .best_score = -INFINITY};
  if (serving_cell != NO_CELL) {
    const Station *serving = get_station(coverage, serving_cell);
    evaluate_station(&search, serving, compute_squared_distance_m2(serving->position, position));
  }
  if (coverage->station_count) station_search_run(&search.base, visit_station);
  return (Association){search.best_cell, (float)(search.base.max_radius_m * 1.001)};
}

Association coverage_find_best_station(const Coverage *coverage, Point position, int32_t serving_cell) {
  return find_station(coverage, position, serving_cell, false);
}

int32_t coverage_find_strongest_station(const Coverage *coverage, Point position) {
  return coverage->station_count ? find_station(coverage, position, NO_CELL, true).cell : 0;
}
