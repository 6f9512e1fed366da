// The stations of a Coverage, and the search for those that may exceed a strength. Only this module uses it.
// Strengths are natural logarithms of watts.
#pragma once

#include "sim/core/min_max.h"
#include "sim/model/radio/channel.h"
#include "sim/scenario/radio_channels.h"

constexpr double PATCH_SIDE_M = 50; // shadowing is constant over squares of this side
constexpr int SHADOWING_CLASS_BITS = 5;

typedef struct {
  Point position;
  double strength; // at 1 m
  const Channel *channel;
  // By the high bits of its shadowing's hash: the squared distance at which it may have a given strength, relative to
  // that under the maximum shadowing. NULL without shadowing.
  const double *squared_range_ratios;
  uint64_t shadowing_seed;
  int32_t cell;
  bool is_down;
} Station;

// Stations are sorted into square tiles, so that a search visits only those near enough to be the strongest.
typedef struct Coverage {
  Station *stations;
  int32_t *first_in_tile, *station_of_cell;
  int32_t station_count, down_count, columns, rows;
  bool has_ranges; // some station's is finite
  Point low, high;
  double tile_m;
  double max_strength, min_exponent, max_range_m;
  double hysteresis;
  uint64_t shadowing_seed;
} Coverage;

typedef struct {
  int64_t column, row;
} Patch;

static inline Patch get_patch(Point point) {
  return (Patch){(int64_t)floor(point.x_m / PATCH_SIDE_M), (int64_t)floor(point.y_m / PATCH_SIDE_M)};
}

static inline uint64_t hash_patch(uint64_t station_seed, Patch patch) {
  return hash_mix(hash_mix(station_seed, patch.column), patch.row);
}

static inline double station_compute_shadowing(const Station *station, Patch patch) {
  if (!station->squared_range_ratios) return 0;
  return channel_compute_shadowing(station->channel,
                                   hash_to_open_unit_interval(hash_patch(station->shadowing_seed, patch)));
}

// Relative to the strength at 1 m.
static inline double station_compute_gain(const Station *station, double shadowing, double distance_m2) {
  return shadowing - station->channel->path_loss_exponent / 2 * log(max_double(1, distance_m2));
}

static inline bool station_is_in_range(const Station *station, double distance_m2) {
  return distance_m2 <= station->channel->range_m * station->channel->range_m;
}

typedef struct {
  const Coverage *coverage;
  Point center; // of a square within `patch`
  double half_side_m;
  Patch patch;
  double signal_radius_m; // no station farther from the square can have the threshold strength; infinite at first
  double max_radius_m;    // the same, or the longest range
} StationSearch;

// `strength` must not decrease.
static inline void station_search_set_threshold(StationSearch *search, double strength) {
  const Coverage *coverage = search->coverage;
  double radius_m = exp((coverage->max_strength - strength) / coverage->min_exponent);
  search->signal_radius_m = max_double(1, radius_m) * (1 + 1e-9);
  search->max_radius_m = min_double(search->max_radius_m, search->signal_radius_m);
}

// False if the station is below the threshold at `distance_m2`. It evaluates no logarithm.
static inline bool station_search_may_accept(const StationSearch *search, const Station *station, double distance_m2) {
  if (distance_m2 > search->max_radius_m * search->max_radius_m) return false;
  if (!station->squared_range_ratios) return true;
  uint64_t shadowing_class = hash_patch(station->shadowing_seed, search->patch) >> (64 - SHADOWING_CLASS_BITS);
  double ratio = station->squared_range_ratios[shadowing_class];
  return !(distance_m2 > ratio * search->signal_radius_m * search->signal_radius_m);
}

typedef struct {
  int32_t column, row;
} Tile;

// A point outside the bounding box of the stations is in the nearest tile.
static inline Tile coverage_get_tile(const Coverage *coverage, Point point) {
  double column = (point.x_m - coverage->low.x_m) / coverage->tile_m;
  double row = (point.y_m - coverage->low.y_m) / coverage->tile_m;
  return (Tile){(int32_t)min_double(max_double(column, 0), coverage->columns - 1),
                (int32_t)min_double(max_double(row, 0), coverage->rows - 1)};
}

// Visits the stations of growing squares, each once, until none is left that could reach the threshold. `visit` may
// raise the threshold. There must be a station.
static inline void station_search_run(StationSearch *search, void (*visit)(StationSearch *, const Station *)) {
  const Coverage *coverage = search->coverage;
  Point center = search->center;
  Tile old_low = {}, old_high = {-1, -1};
  for (double radius_m = min_double(coverage->tile_m / 2, search->max_radius_m);;) {
    double extent_m = radius_m + search->half_side_m;
    Tile low = coverage_get_tile(coverage, (Point){center.x_m - extent_m, center.y_m - extent_m});
    Tile high = coverage_get_tile(coverage, (Point){center.x_m + extent_m, center.y_m + extent_m});
    for (int32_t row = low.row; row <= high.row; row++) {
      const int32_t *first = coverage->first_in_tile + (size_t)row * coverage->columns;
      bool is_new_row = row < old_low.row || row > old_high.row;
      int32_t end = first[high.column + 1];
      int32_t old_start = is_new_row ? end : first[old_low.column];
      int32_t old_end = is_new_row ? end : first[old_high.column + 1];
      for (int32_t i = first[low.column]; i < old_start; i++) visit(search, &coverage->stations[i]);
      for (int32_t i = old_end; i < end; i++) visit(search, &coverage->stations[i]);
    }
    bool covers_all = !low.row && !low.column && high.row == coverage->rows - 1 && high.column == coverage->columns - 1;
    if (covers_all || radius_m >= search->max_radius_m) return;
    radius_m = min_double(2 * radius_m, search->max_radius_m);
    old_low = low;
    old_high = high;
  }
}
