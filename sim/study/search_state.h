// The state that search.c, search_trends.c and search_grid.c share.
#pragma once

#include "sim/study/search.h"

// A point that has been measured.
typedef struct {
  int64_t point;
  int32_t indices[MAX_SEARCH_AXES];
  double bound;
  Observation observation;
  double first_excess; // in the first replication alone
  int32_t replication_count, confirmation_count;
  bool is_rejected;  // it will get no more replications, and has not passed
  bool is_undecided; // it was rejected with the verdict `inconclusive`
} Candidate;

// Which changes of a quantity have been seen between points that differ on one axis only, as the index rises.
typedef struct {
  bool rises, falls;
} Trend;

typedef struct {
  Trend bound, value, residual; // the residual is the value minus the bound
  Trend failure;                // a point that clearly fails is clearly worse than the other
  bool has_values;              // `value` and `residual` are based on at least one pair
  bool is_refuted;
} AxisTrends;

typedef struct {
  Arena *arena;
  const SearchProblem *problem;
  LIST(Candidate *) candidates;
  Map candidates_by_point, bounds_by_point;
  AxisTrends trends[MAX_SEARCH_AXES];
  double bound_scale; // the lowest ratio of a value to its bound, at most 1
  bool is_bound_exact;
  bool assumes_no_direction;
} Search;

// An inconclusive point counts by its estimate, until it matters to the answer.
static inline bool candidate_passes(const Candidate *candidate) {
  const Observation *observation = &candidate->observation;
  return !candidate->is_rejected && (observation->verdict == VERDICT_PASS || observation->excess <= 0);
}

// Falls back on the bound.
static inline double candidate_get_value(const Candidate *candidate) {
  return __builtin_isnan(candidate->observation.value) ? candidate->bound : candidate->observation.value;
}

// Whether `value` is lower than `other` by more than rounding.
static inline bool is_lower(double value, double other) {
  return value < other * (1 - 1e-9);
}

// search_trends.c

int64_t search_encode_point(const SearchProblem *problem, const int32_t *indices);
// Asks the oracle once for each point.
double search_get_bound(Search *search, int64_t point);
// Sets the trends of the bounds, from the lines through `indices`.
void search_probe_bounds(Search *search, const int32_t *indices);
// Compares a candidate that has a new observation with all others.
void search_update_trends(Search *search, const Candidate *candidate);

// As AxisAssumption.direction. It is that in which the value rises: a higher value implies more capacity.
int search_get_direction(const Search *search, int axis);
// Whether `strong` is assumed to pass if `weak` does.
bool search_dominates(const Search *search, const Candidate *strong, const Candidate *weak);
// Whether one measurement can rule out many indices of `axis`, both by its verdict and by its value.
bool search_can_bisect(const Search *search, int axis);

// search_grid.c

// The points whose index on each axis is among that axis's levels.
typedef struct {
  const int32_t *levels[MAX_SEARCH_AXES]; // ascending
  int32_t level_counts[MAX_SEARCH_AXES];
} Lattice;

typedef struct Grid Grid;

Grid *grid_create(Arena *arena, Search *search, const Lattice *lattice);
int32_t grid_get_size(const Grid *grid);

constexpr int MAX_PROBE_COUNT = 4;

typedef struct {
  int64_t points[MAX_PROBE_COUNT];
  int count;          // 0 if no point is open
  int32_t open_count; // the unmeasured points that may pass with a value that is `tolerance` below `best_value`
} Probes;

// Chooses the unmeasured points that are expected to rule out the most open ones.
Probes grid_choose_probes(Grid *grid, double best_value, double tolerance);
