#include "sim/model/radio/patch_cache.h"

#include "sim/model/radio/station_search.h"

// The cache takes at most 4 MB for its slots and 8 MB for their candidates.
constexpr int MAX_SLOT_BITS = 17;
constexpr int32_t MAX_STORED_CANDIDATES = 1 << 18;
constexpr int SLOTS_PER_DEVICE = 64;
constexpr int MAX_PATCH_CANDIDATES = 24;
// Bounds are widened by these, to cover rounding errors and their storage as floats.
constexpr float STRENGTH_MARGIN = 1e-3F;
constexpr double POSITION_MARGIN_M = 1e-4;

// Single precision suffices, because a near tie is left to coverage_find_best_station. The bounds hold throughout the
// patch.
typedef struct {
  float x_m, y_m; // from the centre of the patch
  float strength; // at 1 m, shadowing included
  float half_exponent;
  float min_strength; // minus infinity if a part of the patch is out of range
  float max_strength;
  float max_gradient_per_m;
  int32_t cell;
} Candidate;

// Every station in range that is no candidate stays below `threshold`. It lies more than the hysteresis below the
// minimum strength of some candidate, so while that one is up, no other station can even keep a device.
typedef struct {
  int32_t column, row;
  uint32_t generation;
  int32_t first_candidate, candidate_count; // none if they are too many, and `threshold` is then infinite
  float max_radius_m, threshold;
} PatchSlot;

// Direct-mapped by the low bits of a patch's column and row, so that an area of that size has no collisions.
struct PatchCache {
  Arena *arena;
  PatchSlot *slots;
  int column_bits, row_bits;
  uint32_t generation;
  LIST(Candidate) candidates;
};

static int count_index_bits(double extent_m) {
  return (int)min_double(ceil(log2(extent_m / PATCH_SIDE_M + 1)), MAX_SLOT_BITS);
}

PatchCache *patch_cache_create(Arena *arena, const Coverage *coverage, int32_t moving_device_count) {
  PatchCache *cache = NEW(arena, PatchCache, 1);
  double margin_m = max_double(2 * coverage->tile_m, 16 * PATCH_SIDE_M);
  int column_bits = count_index_bits(max_double(0, coverage->high.x_m - coverage->low.x_m) + margin_m);
  int row_bits = count_index_bits(max_double(0, coverage->high.y_m - coverage->low.y_m) + margin_m);
  double max_bits = min_double(MAX_SLOT_BITS, log2((double)SLOTS_PER_DEVICE * moving_device_count) + 1);
  while (column_bits + row_bits > max_bits) --*(column_bits > row_bits ? &column_bits : &row_bits);
  *cache = (PatchCache){.arena = arena,
                        .slots = NEW(arena, PatchSlot, (size_t)1 << (column_bits + row_bits)),
                        .column_bits = column_bits,
                        .row_bits = row_bits,
                        .generation = 1};
  return cache;
}

void patch_cache_clear(PatchCache *cache) {
  cache->candidates.count = 0;
  if (++cache->generation) return;
  for (size_t i = 0; i < (size_t)1 << (cache->column_bits + cache->row_bits); i++) cache->slots[i].generation = 0;
  cache->generation = 1;
}

// Listing candidates

typedef struct {
  StationSearch base;
  PatchCache *cache;
  double threshold;
} CandidateSearch;

static void add_candidate(StationSearch *base, const Station *station) {
  CandidateSearch *search = CONTAINER_OF(base, CandidateSearch, base);
  double x_m = fabs(station->position.x_m - base->center.x_m), y_m = fabs(station->position.y_m - base->center.y_m);
  double half_m = base->half_side_m;
  double near_m2 =
      compute_squared_distance_m2((Point){}, (Point){max_double(0, x_m - half_m), max_double(0, y_m - half_m)});
  if (!station_search_may_accept(base, station, near_m2) || !station_is_in_range(station, near_m2)) return;
  double shadowing = station_compute_shadowing(station, base->patch);
  double max_strength = station->strength + station_compute_gain(station, shadowing, near_m2) + STRENGTH_MARGIN;
  if (max_strength < search->threshold) return;
  double far_m2 = compute_squared_distance_m2((Point){}, (Point){x_m + half_m, y_m + half_m});
  double min_strength = station_is_in_range(station, far_m2)
                            ? station->strength + station_compute_gain(station, shadowing, far_m2) - STRENGTH_MARGIN
                            : -INFINITY;
  double max_gradient_per_m = station->channel->path_loss_exponent / sqrt(max_double(1, near_m2));
  LIST_PUSH(search->cache->arena, search->cache->candidates,
            (Candidate){.x_m = (float)(station->position.x_m - base->center.x_m),
                        .y_m = (float)(station->position.y_m - base->center.y_m),
                        .strength = (float)(station->strength + shadowing),
                        .half_exponent = (float)station->channel->path_loss_exponent / 2,
                        .min_strength = (float)min_strength,
                        .max_strength = (float)max_strength,
                        .max_gradient_per_m = (float)max_gradient_per_m,
                        .cell = station->cell});
  double threshold = min_strength - base->coverage->hysteresis - STRENGTH_MARGIN;
  if (threshold > search->threshold) station_search_set_threshold(base, search->threshold = threshold);
}

static Point get_patch_center(Patch patch) {
  return (Point){((double)patch.column + 0.5) * PATCH_SIDE_M, ((double)patch.row + 0.5) * PATCH_SIDE_M};
}

[[gnu::noinline]] static PatchSlot list_candidates(PatchCache *cache, const Coverage *coverage, Patch patch) {
  if (cache->candidates.count > MAX_STORED_CANDIDATES - 1024) patch_cache_clear(cache);
  int32_t first = cache->candidates.count, end = first;
  CandidateSearch search = {.base = {.coverage = coverage,
                                     .center = get_patch_center(patch),
                                     .half_side_m = PATCH_SIDE_M / 2 + POSITION_MARGIN_M,
                                     .patch = patch,
                                     .signal_radius_m = INFINITY,
                                     .max_radius_m = coverage->max_range_m},
                            .cache = cache,
                            .threshold = -INFINITY};
  station_search_run(&search.base, add_candidate);
  Candidate *candidates = cache->candidates.items;
  for (int32_t i = first; i < cache->candidates.count; i++)
    if (candidates[i].max_strength >= search.threshold) candidates[end++] = candidates[i];
  bool is_too_long = end - first > MAX_PATCH_CANDIDATES;
  cache->candidates.count = is_too_long ? first : end;
  return (PatchSlot){.column = (int32_t)patch.column,
                     .row = (int32_t)patch.row,
                     .generation = cache->generation,
                     .first_candidate = first,
                     .candidate_count = cache->candidates.count - first,
                     .max_radius_m = (float)(search.base.max_radius_m * 1.001 + 2 * PATCH_SIDE_M),
                     .threshold = is_too_long ? INFINITY : (float)search.threshold};
}

static const PatchSlot *get_slot(PatchCache *cache, const Coverage *coverage, Patch patch) {
  uint64_t column = (uint64_t)patch.column & ((1U << cache->column_bits) - 1);
  uint64_t row = (uint64_t)patch.row & ((1U << cache->row_bits) - 1);
  PatchSlot *slot = &cache->slots[row << cache->column_bits | column];
  if (slot->generation != cache->generation || slot->column != patch.column || slot->row != patch.row)
    *slot = list_candidates(cache, coverage, patch);
  return slot;
}

// Selecting one

// The distance that a device of `serving` can move before `rival` may take it. `lead` is the difference of their
// strengths now.
static float compute_stable_distance_m(const Candidate *serving, const Candidate *rival, float lead, float hysteresis) {
  float distance_m = (lead + hysteresis - STRENGTH_MARGIN) / (serving->max_gradient_per_m + rival->max_gradient_per_m);
  return serving->min_strength + hysteresis > rival->max_strength ? INFINITY : distance_m;
}

// Returns false if the candidate cannot serve `position`. Lowers `radius_m` to the distance from the edge of its range.
static bool check_candidate(const Coverage *coverage, const Candidate *candidate, Point position, double *radius_m) {
  const Station *station = &coverage->stations[coverage->station_of_cell[candidate->cell]];
  if (station->is_down || candidate->min_strength > -INFINITY) return !station->is_down;
  double distance_m2 = compute_squared_distance_m2(station->position, position);
  *radius_m = min_double(*radius_m, fabs(sqrt(distance_m2) - station->channel->range_m));
  return station_is_in_range(station, distance_m2);
}

// The part of `patch` that lies within `radius_m` of `position`, or less.
static Rectangle clip_patch(Patch patch, Point position, double radius_m) {
  Point center = get_patch_center(patch);
  double patch_half_m = PATCH_SIDE_M / 2 - POSITION_MARGIN_M, half_m = 0.707 * radius_m - POSITION_MARGIN_M;
  return (Rectangle){{max_double(center.x_m - patch_half_m, position.x_m - half_m),
                      max_double(center.y_m - patch_half_m, position.y_m - half_m)},
                     {min_double(center.x_m + patch_half_m, position.x_m + half_m),
                      min_double(center.y_m + patch_half_m, position.y_m + half_m)}};
}

Association patch_cache_find_best_station(PatchCache *cache, const Coverage *coverage, Point position,
                                          int32_t serving_cell, Rectangle *stable_area) {
  // Beyond this, POSITION_MARGIN_M would not cover the rounding of coordinates.
  constexpr double MAX_COORDINATE_M = 1e9;
  *stable_area = (Rectangle){position, position};
  if (!coverage->station_count || !(fabs(position.x_m) + fabs(position.y_m) < MAX_COORDINATE_M))
    return coverage_find_best_station(coverage, position, serving_cell);
  Patch patch = get_patch(position);
  const PatchSlot *slot = get_slot(cache, coverage, patch);
  const Candidate *candidates = slot->candidate_count ? cache->candidates.items + slot->first_candidate : nullptr;
  Point center = get_patch_center(patch);
  float x_m = (float)(position.x_m - center.x_m), y_m = (float)(position.y_m - center.y_m);
  float hysteresis = (float)coverage->hysteresis, strengths[MAX_PATCH_CANDIDATES];
  float best_score = -INFINITY, second_score = slot->threshold + hysteresis - 2 * STRENGTH_MARGIN;
  double radius_m = INFINITY;
  int32_t best = -1;
  bool needs_checks = coverage->down_count || coverage->has_ranges;
  for (int32_t i = 0; i < slot->candidate_count; i++) {
    const Candidate *candidate = &candidates[i];
    strengths[i] = -INFINITY;
    if (needs_checks && !check_candidate(coverage, candidate, position, &radius_m)) continue;
    float dx_m = candidate->x_m - x_m, dy_m = candidate->y_m - y_m, distance_m2 = dx_m * dx_m + dy_m * dy_m;
    strengths[i] = candidate->strength - candidate->half_exponent * logf(distance_m2 > 1 ? distance_m2 : 1);
    float score = strengths[i] + hysteresis * (float)(candidate->cell == serving_cell);
    float lower_score = score < best_score ? score : best_score;
    second_score = lower_score > second_score ? lower_score : second_score;
    best += (i - best) & -(score > best_score);
    best_score = score > best_score ? score : best_score;
  }
  if (best_score < second_score + 2 * STRENGTH_MARGIN)
    return coverage_find_best_station(coverage, position, serving_cell);
  for (int32_t i = 0; best >= 0 && i < slot->candidate_count; i++) {
    // The best candidate's own iteration covers the unlisted stations.
    Candidate unlisted = {.max_strength = slot->threshold + STRENGTH_MARGIN};
    float lead = strengths[best] - (i == best ? slot->threshold : strengths[i]);
    radius_m = min_double(radius_m, compute_stable_distance_m(&candidates[best], i == best ? &unlisted : &candidates[i],
                                                              lead, hysteresis));
  }
  *stable_area = clip_patch(patch, position, radius_m);
  return (Association){best >= 0 ? candidates[best].cell : NO_CELL, slot->max_radius_m};
}
