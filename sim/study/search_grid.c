// Infers what the measured points imply for all points of a lattice. Each inference is a field: an array with a number
// for each point, which is set at the measured points and then propagated along one axis after another.
#include "sim/study/search_state.h"

#include <gsl/gsl_sort_double.h>
#include <math.h>

// Distances are sums over the axes, each of which has length 1.
constexpr double CATEGORY_DISTANCE = 0.15;
constexpr double MIN_DISTANCE = 1e-9;
// A point's verdict is presumed to extend this far for each unit of its excess, up to MAX_EXCESS.
constexpr double EXCESS_DISTANCE = 0.08;
constexpr double MAX_EXCESS = 2;

struct Grid {
  Search *search;
  Lattice lattice;
  int axis_count;
  int32_t size, strides[MAX_SEARCH_AXES];
  int64_t *points;
  double *bounds;
  double *negated_values; // minus the lowest value that the trends allow
  double *failures;       // 0 where a failed point dominates, and otherwise infinite
  double *fail_distances, *pass_distances;
  double *weaker_counts, *stronger_counts; // of the open points that it dominates, and that dominate it
  double *scores, *open_values;
  bool *is_measured, *is_open;
};

static int32_t get_level(const Grid *grid, int32_t cell, int axis) {
  return cell / grid->strides[axis] % grid->lattice.level_counts[axis];
}

Grid *grid_create(Arena *arena, Search *search, const Lattice *lattice) {
  Grid *grid = NEW(arena, Grid, 1);
  *grid = (Grid){.search = search, .lattice = *lattice, .axis_count = search->problem->axis_count, .size = 1};
  for (int axis = grid->axis_count - 1; axis >= 0; axis--) {
    grid->strides[axis] = grid->size;
    grid->size *= lattice->level_counts[axis];
  }
  double **fields[] = {&grid->bounds,          &grid->negated_values, &grid->failures,
                       &grid->fail_distances,  &grid->pass_distances, &grid->weaker_counts,
                       &grid->stronger_counts, &grid->scores,         &grid->open_values};
  for (int i = 0; i < COUNT_OF(fields); i++) *fields[i] = NEW(arena, double, grid->size);
  grid->points = NEW(arena, int64_t, grid->size);
  grid->is_measured = NEW(arena, bool, grid->size);
  grid->is_open = NEW(arena, bool, grid->size);
  for (int32_t cell = 0; cell < grid->size; cell++) {
    int32_t indices[MAX_SEARCH_AXES] = {};
    for (int axis = 0; axis < grid->axis_count; axis++)
      indices[axis] = lattice->levels[axis][get_level(grid, cell, axis)];
    grid->points[cell] = search_encode_point(search->problem, indices);
    grid->bounds[cell] = search_get_bound(search, grid->points[cell]);
  }
  return grid;
}

int32_t grid_get_size(const Grid *grid) {
  return grid->size;
}

// Fields

// Where a fact about one point holds on each axis, beside its own index.
typedef struct {
  bool is_upward[MAX_SEARCH_AXES], is_downward[MAX_SEARCH_AXES];
} Extent;

static void fill_field(const Grid *grid, double *field, double value) {
  for (int32_t cell = 0; cell < grid->size; cell++) field[cell] = value;
}

// Lowers the field to `value` at the cell nearest to `candidate` within `extent`, if there is one.
static void seed_field(const Grid *grid, double *field, const Extent *extent, const Candidate *candidate,
                       double value) {
  int32_t cell = 0;
  for (int axis = 0; axis < grid->axis_count; axis++) {
    const int32_t *levels = grid->lattice.levels[axis];
    int32_t index = candidate->indices[axis], count = grid->lattice.level_counts[axis], level = 0;
    for (int32_t end = count; level < end;) {
      int32_t middle = (level + end) / 2;
      if (levels[middle] < index)
        level = middle + 1;
      else
        end = middle;
    }
    bool is_usable = level < count && (levels[level] == index || extent->is_upward[axis]);
    if (!is_usable && (!level || !extent->is_downward[axis])) return;
    cell += (is_usable ? level : level - 1) * grid->strides[axis];
  }
  field[cell] = fmin(field[cell], value);
}

typedef enum { COMBINE_MINIMUM, COMBINE_SUM } Combination;

// Combines each cell with its neighbour against `direction`, to which a minimum adds `length` times their distance.
static void propagate_on_axis(const Grid *grid, double *field, int axis, int direction, Combination combination,
                              double length) {
  const SearchAxis *spec = &grid->search->problem->axes[axis];
  const int32_t *levels = grid->lattice.levels[axis];
  int32_t stride = grid->strides[axis], count = grid->lattice.level_counts[axis];
  for (int32_t step = 1; step < count; step++) {
    int32_t level = direction > 0 ? step : count - 1 - step;
    double distance = length * (spec->is_ordered ? fabs((double)levels[level] - levels[level - direction]) / spec->count
                                                 : CATEGORY_DISTANCE);
    for (int32_t first = level * stride; first < grid->size; first += stride * count)
      for (int32_t cell = first; cell < first + stride; cell++) {
        double neighbour = field[cell - direction * stride];
        if (combination == COMBINE_SUM)
          field[cell] += neighbour;
        else if (neighbour + distance < field[cell])
          field[cell] = neighbour + distance;
      }
  }
}

static void propagate_field(const Grid *grid, double *field, const Extent *extent, Combination combination) {
  for (int axis = 0; axis < grid->axis_count; axis++) {
    if (extent->is_upward[axis]) propagate_on_axis(grid, field, axis, 1, combination, 0);
    if (extent->is_downward[axis]) propagate_on_axis(grid, field, axis, -1, combination, 0);
  }
}

// The points that dominate a point if `sign` is 1, and those that it dominates if `sign` is -1.
static Extent get_dominance_extent(const Search *search, int sign) {
  Extent extent = {};
  for (int axis = 0; axis < search->problem->axis_count; axis++) {
    extent.is_upward[axis] = sign * search_get_direction(search, axis) > 0;
    extent.is_downward[axis] = sign * search_get_direction(search, axis) < 0;
  }
  return extent;
}

// The points at which the residual, or else the value, is at least as high.
static Extent get_trend_extent(const Search *search, bool is_residual) {
  Extent extent = {};
  for (int axis = 0; axis < search->problem->axis_count; axis++) {
    const AxisTrends *trends = &search->trends[axis];
    Trend trend = is_residual ? trends->residual : trends->value;
    // A flat value may hide a slope of the bound that is below the tolerance.
    extent.is_upward[axis] = trends->has_values && !trend.falls && (is_residual || !trends->bound.falls);
    extent.is_downward[axis] = trends->has_values && !trend.rises && (is_residual || !trends->bound.rises);
  }
  return extent;
}

// Inferences

static void infer_values(Grid *grid) {
  const Search *search = grid->search;
  double *field = grid->negated_values;
  fill_field(grid, field, INFINITY);
  for (int is_residual = 1; is_residual >= 0 && !search->is_bound_exact; is_residual--) {
    Extent extent = get_trend_extent(search, is_residual);
    for (int32_t i = 0; i < search->candidates.count; i++) {
      const Candidate *candidate = search->candidates.items[i];
      if (!candidate->observation.is_overloaded)
        seed_field(grid, field, &extent, candidate, is_residual * candidate->bound - candidate_get_value(candidate));
    }
    propagate_field(grid, field, &extent, COMBINE_MINIMUM);
    for (int32_t cell = 0; is_residual && cell < grid->size; cell++) field[cell] -= grid->bounds[cell];
  }
  for (int32_t cell = 0; cell < grid->size; cell++)
    field[cell] = fmin(field[cell], -search->bound_scale * grid->bounds[cell]);
}

// An inconclusive point rules others out only if it will get more replications before the search ends.
static void infer_failures(Grid *grid, double best_value) {
  const Search *search = grid->search;
  Extent extent = get_dominance_extent(search, -1);
  fill_field(grid, grid->failures, INFINITY);
  for (int32_t i = 0; i < search->candidates.count; i++) {
    const Candidate *candidate = search->candidates.items[i];
    if (candidate->is_rejected ||
        (!candidate_passes(candidate) && is_lower(candidate_get_value(candidate), best_value)))
      seed_field(grid, grid->failures, &extent, candidate, 0);
  }
  propagate_field(grid, grid->failures, &extent, COMBINE_MINIMUM);
}

// Fills `field` with the distance to the points that are known to pass if `sign` is 1, or to fail if it is -1. The
// strongest corner is presumed to be next to the first kind, and the weakest next to the second.
static void measure_distances(const Grid *grid, double *field, int sign) {
  const Search *search = grid->search;
  Extent anywhere = {}, known = get_dominance_extent(search, sign);
  int32_t corner = 0;
  double corner_distance = 0;
  for (int axis = 0; axis < grid->axis_count; axis++) {
    int32_t count = search->problem->axes[axis].count, last = grid->lattice.level_counts[axis] - 1;
    anywhere.is_upward[axis] = anywhere.is_downward[axis] = true;
    if (known.is_upward[axis]) corner += last * grid->strides[axis];
    if (known.is_upward[axis]) corner_distance += (double)(count - grid->lattice.levels[axis][last]) / count;
    if (known.is_downward[axis]) corner_distance += (double)(grid->lattice.levels[axis][0] + 1) / count;
  }
  fill_field(grid, field, INFINITY);
  field[corner] = corner_distance > 0 ? corner_distance : 1;
  for (int32_t i = 0; i < search->candidates.count; i++)
    if (candidate_passes(search->candidates.items[i]) == (sign > 0))
      seed_field(grid, field, &anywhere, search->candidates.items[i],
                 -EXCESS_DISTANCE * fmin(MAX_EXCESS, fabs(search->candidates.items[i]->observation.excess)));
  for (int axis = 0; axis < grid->axis_count; axis++) {
    propagate_on_axis(grid, field, axis, 1, COMBINE_MINIMUM, !known.is_upward[axis]);
    propagate_on_axis(grid, field, axis, -1, COMBINE_MINIMUM, !known.is_downward[axis]);
  }
}

// Returns their count, and fills `open_values` with their sorted values.
static int32_t find_open_points(Grid *grid, double best_value, double tolerance) {
  infer_values(grid);
  infer_failures(grid, best_value);
  int32_t count = 0;
  for (int32_t cell = 0; cell < grid->size; cell++) {
    grid->is_measured[cell] = map_get(&grid->search->candidates_by_point, grid->points[cell]);
    grid->is_open[cell] = !grid->is_measured[cell] && grid->failures[cell] > 0 &&
                          is_lower(-grid->negated_values[cell], best_value * (1 - tolerance));
    grid->weaker_counts[cell] = grid->stronger_counts[cell] = grid->is_open[cell];
    if (grid->is_open[cell]) grid->open_values[count++] = -grid->negated_values[cell];
  }
  gsl_sort(grid->open_values, 1, count);
  return count;
}

static int32_t count_higher_values(const double *values, int32_t count, double value) {
  int32_t first = 0;
  for (int32_t end = count; first < end;) {
    int32_t middle = (first + end) / 2;
    if (values[middle] <= value)
      first = middle + 1;
    else
      end = middle;
  }
  return count - first;
}

// A failure rules out the points that it dominates, and a pass those with a higher value. A point that is too dear to
// be the answer can thus be worth a run.
static void score_points(Grid *grid, int32_t open_count) {
  Extent stronger = get_dominance_extent(grid->search, 1), weaker = get_dominance_extent(grid->search, -1);
  propagate_field(grid, grid->weaker_counts, &stronger, COMBINE_SUM);
  propagate_field(grid, grid->stronger_counts, &weaker, COMBINE_SUM);
  measure_distances(grid, grid->pass_distances, 1);
  measure_distances(grid, grid->fail_distances, -1);
  for (int32_t cell = 0; cell < grid->size; cell++) {
    double pass_distance = fmax(MIN_DISTANCE, grid->pass_distances[cell]);
    double fail_probability = pass_distance / (pass_distance + fmax(MIN_DISTANCE, grid->fail_distances[cell]));
    grid->scores[cell] = grid->is_measured[cell] ? 0 : fail_probability * grid->weaker_counts[cell];
    if (!grid->is_open[cell]) continue;
    double higher_count = 1 + count_higher_values(grid->open_values, open_count, -grid->negated_values[cell]);
    grid->scores[cell] += (1 - fail_probability) * fmax(higher_count, grid->stronger_counts[cell]);
  }
}

// Whether the verdict of one cell could rule out the other.
static bool are_comparable(const Grid *grid, int32_t cell, int32_t other) {
  for (int axis = 0; axis < grid->axis_count; axis++)
    if (!search_get_direction(grid->search, axis) && get_level(grid, cell, axis) != get_level(grid, other, axis))
      return false;
  return true;
}

Probes grid_choose_probes(Grid *grid, double best_value, double tolerance) {
  // A further probe of one round must promise this fraction of the first one's score.
  constexpr double MIN_RELATIVE_SCORE = 0.5;
  Probes probes = {.open_count = find_open_points(grid, best_value, tolerance)};
  if (!probes.open_count) return probes;
  score_points(grid, probes.open_count);
  int32_t cells[MAX_PROBE_COUNT];
  for (double min_score = 0; probes.count < MAX_PROBE_COUNT;) {
    int32_t best = -1;
    for (int32_t cell = 0; cell < grid->size; cell++) {
      bool is_better = grid->scores[cell] > (best < 0 ? min_score : grid->scores[best] * (1 + 1e-9));
      for (int i = 0; is_better && i < probes.count; i++) is_better = !are_comparable(grid, cell, cells[i]);
      if (is_better) best = cell;
    }
    if (best < 0) break;
    if (!probes.count) min_score = MIN_RELATIVE_SCORE * grid->scores[best];
    cells[probes.count] = best;
    probes.points[probes.count++] = grid->points[best];
  }
  return probes;
}
