// Learns how each axis changes the value and the verdict, from pairs of points that differ on it alone.
#include "sim/study/search_state.h"

#include <math.h>
#include <string.h>

// Smaller relative differences of measured values are noise.
constexpr double VALUE_TOLERANCE = 0.003;
// The minimum gap between two intervals of the excess that shows a point to be worse.
constexpr double EXCESS_TOLERANCE = 0.05;
constexpr int BOUND_PROBE_COUNT = 9;

int64_t search_encode_point(const SearchProblem *problem, const int32_t *indices) {
  int64_t point = 0;
  for (int axis = 0; axis < problem->axis_count; axis++) point = point * problem->axes[axis].count + indices[axis];
  return point;
}

double search_get_bound(Search *search, int64_t point) {
  double *bound = map_get(&search->bounds_by_point, point);
  if (bound) return *bound;
  bound = NEW(search->arena, double, 1);
  *bound = search->problem->get_bound(search->problem->context, point);
  map_put(search->arena, &search->bounds_by_point, point, bound);
  return *bound;
}

static void add_change(Trend *trend, double change, double tolerance) {
  trend->rises |= change > tolerance;
  trend->falls |= change < -tolerance;
}

void search_probe_bounds(Search *search, const int32_t *indices) {
  const SearchProblem *problem = search->problem;
  for (int axis = 0; axis < problem->axis_count; axis++) {
    int32_t line[MAX_SEARCH_AXES];
    memcpy(line, indices, sizeof line);
    double previous = NAN;
    for (int i = 0; problem->axes[axis].is_ordered && i < BOUND_PROBE_COUNT; i++) {
      line[axis] = (int32_t)((int64_t)i * (problem->axes[axis].count - 1) / (BOUND_PROBE_COUNT - 1));
      double bound = search_get_bound(search, search_encode_point(problem, line));
      add_change(&search->trends[axis].bound, bound - previous, 1e-9 * bound);
      previous = bound;
    }
  }
}

static int get_sign(Trend trend) {
  return trend.rises - trend.falls;
}

static int get_expected_direction(const AxisTrends *trends) {
  return get_sign(trends->bound.rises || trends->bound.falls ? trends->bound : trends->value);
}

int search_get_direction(const Search *search, int axis) {
  const AxisTrends *trends = &search->trends[axis];
  return search->assumes_no_direction || trends->is_refuted ? 0 : get_expected_direction(trends);
}

bool search_dominates(const Search *search, const Candidate *strong, const Candidate *weak) {
  for (int axis = 0; axis < search->problem->axis_count; axis++) {
    int32_t difference = strong->indices[axis] - weak->indices[axis];
    if (difference && difference * search_get_direction(search, axis) <= 0) return false;
  }
  return true;
}

bool search_can_bisect(const Search *search, int axis) {
  const AxisTrends *trends = &search->trends[axis];
  bool is_value_predictable = trends->has_values && !(trends->residual.rises && trends->residual.falls &&
                                                      trends->value.rises && trends->value.falls);
  return search_get_direction(search, axis) && (search->is_bound_exact || is_value_predictable);
}

static bool is_clearly_worse(const Observation *one, const Observation *other) {
  if (one->verdict != VERDICT_FAIL || other->is_overloaded) return false;
  return one->is_overloaded || other->verdict == VERDICT_PASS ||
         other->excess_high + EXCESS_TOLERANCE < one->excess_low;
}

// `low` and `high` differ on one axis only. An overloaded run has not done the work that its value should include.
static void compare_on_axis(AxisTrends *trends, const Candidate *low, const Candidate *high) {
  const Observation *first = &low->observation, *second = &high->observation;
  add_change(&trends->bound, high->bound - low->bound, 1e-9 * high->bound);
  trends->failure.rises |= is_clearly_worse(second, first);
  trends->failure.falls |= is_clearly_worse(first, second);
  if (!first->is_overloaded && !second->is_overloaded) {
    double change = second->value - first->value, tolerance = VALUE_TOLERANCE * fmax(first->value, second->value);
    add_change(&trends->value, change, tolerance);
    add_change(&trends->residual, change - (high->bound - low->bound), tolerance);
    trends->has_values = true;
  }
  int direction = get_expected_direction(trends);
  trends->is_refuted |= direction > 0 ? trends->failure.rises : direction < 0 && trends->failure.falls;
}

static void check_dominance(Search *search, const Candidate *strong, const Candidate *weak) {
  if (strong->observation.verdict != VERDICT_FAIL || weak->observation.verdict != VERDICT_PASS ||
      !search_dominates(search, strong, weak))
    return;
  for (int axis = 0; axis < search->problem->axis_count; axis++)
    search->trends[axis].is_refuted |= strong->indices[axis] != weak->indices[axis];
}

void search_update_trends(Search *search, const Candidate *candidate) {
  const SearchProblem *problem = search->problem;
  double value = candidate_get_value(candidate);
  if (is_lower(value, candidate->bound)) search->bound_scale = fmin(search->bound_scale, value / candidate->bound);
  if (is_lower(value, candidate->bound) || is_lower(candidate->bound, value)) search->is_bound_exact = false;
  for (int32_t i = 0; i < search->candidates.count; i++) {
    const Candidate *other = search->candidates.items[i];
    int different_count = 0, different_axis = 0;
    for (int axis = 0; axis < problem->axis_count; axis++)
      if (other->indices[axis] != candidate->indices[axis]) {
        different_count++;
        different_axis = axis;
      }
    if (different_count != 1 || !problem->axes[different_axis].is_ordered) continue;
    bool is_below = other->indices[different_axis] < candidate->indices[different_axis];
    compare_on_axis(&search->trends[different_axis], is_below ? other : candidate, is_below ? candidate : other);
  }
  // What a single axis does not explain refutes all on which the two points differ.
  for (int32_t i = 0; i < search->candidates.count; i++) {
    check_dominance(search, candidate, search->candidates.items[i]);
    check_dominance(search, search->candidates.items[i], candidate);
  }
}
