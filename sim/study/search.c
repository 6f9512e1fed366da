#include "sim/study/search_state.h"

#include "sim/core/error.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// Each point of a lattice costs a bound. Each combination of the axes that cannot be bisected costs a run at least.
constexpr int32_t TARGET_LATTICE_SIZE = 4096;
constexpr int32_t MAX_LATTICE_SIZE = 100'000;
constexpr double MIN_SLICE_COUNT = 16;
constexpr double MAX_SLICE_COUNT = 64;
constexpr double POINTS_PER_SLICE = 60;

// An open verdict gets the problem's replications, then twice as many, and so on.
constexpr int32_t MIN_REPLICATION_COUNT = 3;
constexpr int32_t MIN_REPLICATION_LIMIT = 24;
constexpr int32_t REPLICATION_LIMIT_FACTOR = 4;
constexpr int32_t MAX_REPLICATION_LIMIT = 1000;
constexpr double VALUE_TOLERANCE = 0.01; // see get_tolerance
// The search moves to a point that is no cheaper only for this decrease of the excess.
constexpr double MIN_EXCESS_GAIN = 0.02;
// A first replication without an interval fails a point at twice a limit.
constexpr double CLEAR_EXCESS = 0.693;
// After this many best points have remained inconclusive, each one is decided before the search relies on it.
constexpr int32_t MAX_LAZY_REJECTIONS = 2;

typedef struct {
  Search search;
  int32_t base_replication_count, replication_limit;
  int32_t run_count, lazy_rejection_count;
  double fraction;
  bool has_probed_trends, has_reached_run_limit;
  bool is_sampled[MAX_SEARCH_AXES];
  LIST(Measurement) pending;
} Searcher;

static int32_t min_count(int64_t one, int64_t other) {
  return (int32_t)(one < other ? one : other);
}

static Candidate *find_best(const Search *search) {
  Candidate *best = nullptr;
  for (int32_t i = 0; i < search->candidates.count; i++) {
    Candidate *candidate = search->candidates.items[i];
    if (!candidate_passes(candidate)) continue;
    if (!best || is_lower(candidate_get_value(candidate), candidate_get_value(best)) ||
        (!is_lower(candidate_get_value(best), candidate_get_value(candidate)) &&
         candidate->observation.excess < best->observation.excess - MIN_EXCESS_GAIN))
      best = candidate;
  }
  return best;
}

static double get_best_value(const Search *search) {
  const Candidate *best = find_best(search);
  return best ? candidate_get_value(best) : INFINITY;
}

// Returns the point with the lowest excess among those that would be better if they passed, or NULL.
static Candidate *find_nearest_miss(const Search *search, double min_gain) {
  double best_value = get_best_value(search);
  Candidate *nearest = nullptr;
  for (int32_t i = 0; i < search->candidates.count; i++) {
    Candidate *candidate = search->candidates.items[i];
    if (is_lower(candidate_get_value(candidate), best_value) &&
        (!nearest || candidate->observation.excess < nearest->observation.excess - min_gain))
      nearest = candidate;
  }
  return nearest;
}

// Measurements

static void request_measurement(Searcher *searcher, int64_t point, int32_t replication_count, bool is_confirmation) {
  LIST_PUSH(searcher->search.arena, searcher->pending,
            (Measurement){.point = point, .replication_count = replication_count, .is_confirmation = is_confirmation});
}

static void request_if_unmeasured(Searcher *searcher, const int32_t *indices) {
  int64_t point = search_encode_point(searcher->search.problem, indices);
  if (!map_get(&searcher->search.candidates_by_point, point)) request_measurement(searcher, point, 1, false);
}

static Candidate *find_or_add_candidate(Search *search, int64_t point) {
  Candidate *candidate = map_get(&search->candidates_by_point, point);
  if (candidate) return candidate;
  candidate = NEW(search->arena, Candidate, 1);
  *candidate = (Candidate){.point = point, .bound = search_get_bound(search, point)};
  map_put(search->arena, &search->candidates_by_point, point, candidate);
  LIST_PUSH(search->arena, search->candidates, candidate);
  for (int axis = search->problem->axis_count - 1; axis >= 0; axis--) {
    candidate->indices[axis] = (int32_t)(point % search->problem->axes[axis].count);
    point /= search->problem->axes[axis].count;
  }
  return candidate;
}

static bool is_replicated(const Candidate *candidate) {
  return candidate->replication_count + candidate->confirmation_count > 1;
}

// On the same jobs, `candidate` did no better than `rejected`, which further replications have not made pass. The more
// such points there have been, the more a lower excess is likely to be luck.
static void inherit_rejection(const Searcher *searcher, Candidate *candidate, const Candidate *rejected) {
  if (!rejected->is_rejected || !is_replicated(rejected) || candidate->is_rejected || is_replicated(candidate)) return;
  if (is_lower(candidate_get_value(rejected), candidate_get_value(candidate)))
    candidate->is_rejected = candidate->first_excess > fmax(0, rejected->first_excess);
  else
    candidate->is_rejected =
        candidate->first_excess > rejected->first_excess - MIN_EXCESS_GAIN * (1 + searcher->lazy_rejection_count);
}

// A point whose estimate violates a limit is unlikely ever to pass, so it gets fewer replications.
static void record_measurement(Searcher *searcher, const Measurement *measurement) {
  Candidate *candidate = find_or_add_candidate(&searcher->search, measurement->point);
  Observation result = measurement->result;
  int32_t count = measurement->replication_count;
  int32_t *previous_count =
      measurement->is_confirmation ? &candidate->confirmation_count : &candidate->replication_count;
  searcher->run_count += count - *previous_count;
  *previous_count = count;
  if (count == 1 && isnan(result.excess_low) && result.excess > CLEAR_EXCESS) result.verdict = VERDICT_FAIL;
  int32_t limit = result.excess > 0 ? min_count(2 * searcher->base_replication_count, searcher->replication_limit)
                                    : searcher->replication_limit;
  candidate->is_undecided = result.verdict == VERDICT_INCONCLUSIVE && count >= limit;
  candidate->is_rejected = candidate->is_undecided || result.verdict == VERDICT_FAIL;
  searcher->lazy_rejection_count += candidate->is_undecided && result.excess <= 0;
  if (measurement->is_confirmation) {
    // A rejection keeps the first observation, whose jobs the other points share.
    if (candidate->is_rejected) candidate->observation.excess = fmax(candidate->observation.excess, result.excess);
  } else {
    candidate->observation = result;
    if (count == 1) candidate->first_excess = result.excess;
    search_update_trends(&searcher->search, candidate);
  }
  for (int32_t i = 0; i < searcher->search.candidates.count; i++) {
    inherit_rejection(searcher, candidate, searcher->search.candidates.items[i]);
    inherit_rejection(searcher, searcher->search.candidates.items[i], candidate);
  }
}

// Returns whether any was pending. The results stay in `pending.items` until the next request.
static bool execute_measurements(Searcher *searcher) {
  const SearchProblem *problem = searcher->search.problem;
  int32_t count = searcher->pending.count;
  if (!count) return false;
  problem->measure(problem->context, searcher->pending.items, count,
                   (SearchProgress){searcher->fraction, get_best_value(&searcher->search)});
  for (int32_t i = 0; i < count; i++) record_measurement(searcher, &searcher->pending.items[i]);
  searcher->pending.count = 0;
  return true;
}

// Discards the pending measurements if the limit of runs has been reached.
static bool execute_within_run_limit(Searcher *searcher) {
  if (searcher->pending.count && searcher->run_count >= searcher->search.problem->max_run_count) {
    searcher->has_reached_run_limit = true;
    searcher->pending.count = 0;
  }
  return execute_measurements(searcher);
}

static int32_t get_next_replication_count(const Searcher *searcher, int32_t count) {
  return count < searcher->base_replication_count ? searcher->base_replication_count
                                                  : min_count(2 * count, searcher->replication_limit);
}

// Each of the following returns whether it has measured anything.

static bool refine_best(Searcher *searcher) {
  const Candidate *best = find_best(&searcher->search);
  if (best && best->observation.verdict != VERDICT_PASS)
    request_measurement(searcher, best->point, get_next_replication_count(searcher, best->replication_count), false);
  return execute_measurements(searcher);
}

static bool is_dominated_by_failure(const Search *search, const Candidate *candidate, double best_value) {
  for (int32_t i = 0; i < search->candidates.count; i++) {
    const Candidate *other = search->candidates.items[i];
    if (other != candidate && (other->is_rejected || is_lower(candidate_get_value(other), best_value)) &&
        search_dominates(search, other, candidate))
      return true;
  }
  return false;
}

// Adds replications to the most promising inconclusive point that would be better than the best.
static bool refine_rival(Searcher *searcher) {
  const Search *search = &searcher->search;
  double best_value = get_best_value(search);
  const Candidate *rival = nullptr;
  for (int32_t i = 0; i < search->candidates.count; i++) {
    const Candidate *candidate = search->candidates.items[i];
    if (!candidate->is_rejected && is_lower(candidate_get_value(candidate), best_value) &&
        (!rival || candidate->observation.excess < rival->observation.excess) &&
        !is_dominated_by_failure(search, candidate, best_value))
      rival = candidate;
  }
  if (rival)
    request_measurement(searcher, rival->point, get_next_replication_count(searcher, rival->replication_count), false);
  return execute_within_run_limit(searcher);
}

// Measures both ends of each line through a point that is not overloaded, to learn the trends of the values.
static bool probe_trends(Searcher *searcher) {
  const Search *search = &searcher->search;
  if (search->is_bound_exact || searcher->has_probed_trends) return false;
  const Candidate *centre = find_best(search);
  for (int32_t i = 0; !centre && i < search->candidates.count; i++)
    if (!search->candidates.items[i]->observation.is_overloaded) centre = search->candidates.items[i];
  searcher->has_probed_trends = centre;
  for (int axis = 0; centre && axis < search->problem->axis_count; axis++)
    for (int is_last = 0; is_last <= 1 && search->problem->axes[axis].is_ordered; is_last++) {
      Candidate end = *centre;
      end.indices[axis] = is_last * (search->problem->axes[axis].count - 1);
      request_if_unmeasured(searcher, end.indices);
    }
  return execute_within_run_limit(searcher);
}

// Requests the point at `distance`, unless one at up to twice that has been measured. It must be able to be cheaper or,
// if the verdict of `best` is open, to pass more clearly at no extra cost.
static void request_line_point(Searcher *searcher, const Candidate *best, int axis, int direction, int64_t distance) {
  Search *search = &searcher->search;
  Candidate point = *best;
  for (int32_t i = 0; i < search->candidates.count; i++) {
    const Candidate *other = search->candidates.items[i];
    int64_t offset = (int64_t)direction * (other->indices[axis] - best->indices[axis]);
    point.indices[axis] = other->indices[axis];
    if (offset >= distance && offset < 2 * distance && !memcmp(point.indices, other->indices, sizeof point.indices))
      return;
  }
  point.indices[axis] = (int32_t)(best->indices[axis] + direction * distance);
  double bound = search_get_bound(search, search_encode_point(search->problem, point.indices));
  if (best->observation.verdict == VERDICT_PASS ? is_lower(search->bound_scale * bound, candidate_get_value(best))
                                                : !search_get_direction(search, axis) && !is_lower(best->bound, bound))
    request_if_unmeasured(searcher, point.indices);
}

// Tests the assumptions where they matter most: on each line through the best point, at doubling distances
// and at its ends.
static bool check_lines(Searcher *searcher, const Candidate *best) {
  const SearchProblem *problem = searcher->search.problem;
  for (int axis = 0; axis < problem->axis_count; axis++)
    for (int direction = -1; direction <= 1 && problem->axes[axis].is_ordered; direction += 2) {
      int32_t max_distance = direction < 0 ? best->indices[axis] : problem->axes[axis].count - 1 - best->indices[axis];
      for (int64_t distance = 1; distance <= max_distance; distance *= 2)
        request_line_point(searcher, best, axis, direction,
                           2 * distance > max_distance && distance > 1 ? max_distance : distance);
    }
  return execute_within_run_limit(searcher);
}

static void decide_best(Searcher *searcher) {
  for (const Candidate *best; (best = find_best(&searcher->search)) && best->observation.verdict != VERDICT_PASS;)
    if (!check_lines(searcher, best)) refine_best(searcher);
}

// Returns whether it passes.
static bool confirm_candidate(Searcher *searcher, Candidate *candidate) {
  searcher->fraction = fmax(searcher->fraction, 0.8);
  int32_t count = candidate->replication_count;
  for (count = count > 1 ? count : searcher->base_replication_count; !candidate->is_rejected;
       count = get_next_replication_count(searcher, count)) {
    request_measurement(searcher, candidate->point, count, true);
    execute_measurements(searcher);
    if (searcher->pending.items->result.verdict == VERDICT_PASS) return true;
  }
  return false;
}

// Lattices

static uint32_t get_bisectable_axes(const Search *search) {
  uint32_t axes = 0;
  for (int axis = 0; axis < search->problem->axis_count; axis++)
    axes |= (uint32_t)search_can_bisect(search, axis) << axis;
  return axes;
}

// Where two axes trade off, many points have nearly the same value, and ruling out each would take many runs.
static double get_tolerance(const Search *search) {
  return __builtin_popcount(get_bisectable_axes(search)) > 1 || !search->is_bound_exact ? VALUE_TOLERANCE : 0;
}

// Measures until no point of `lattice` is open. Returns false if it stops because the lattice no longer suits the axes.
static bool exhaust_lattice(Searcher *searcher, const Lattice *lattice) {
  Search *search = &searcher->search;
  Arena *arena = arena_create(search->arena);
  Grid *grid = grid_create(arena, search, lattice);
  uint32_t axes = get_bisectable_axes(search);
  bool is_suitable = true;
  do {
    if (searcher->lazy_rejection_count >= MAX_LAZY_REJECTIONS) decide_best(searcher);
    probe_trends(searcher);
    is_suitable = axes == get_bisectable_axes(search);
    if (!is_suitable) break;
    Probes probes = grid_choose_probes(grid, get_best_value(search), get_tolerance(search));
    searcher->fraction = fmax(searcher->fraction, 0.6 * (1 - log1p(probes.open_count) / log1p(grid_get_size(grid))));
    for (int i = 0; i < probes.count; i++) request_measurement(searcher, probes.points[i], 1, false);
  } while (execute_within_run_limit(searcher));
  arena_destroy(arena);
  return is_suitable;
}

static double multiply_counts(const Search *search, const int32_t *counts, uint32_t axes) {
  double product = 1;
  for (int axis = 0; axis < search->problem->axis_count; axis++) product *= axes >> axis & 1 ? counts[axis] : 1;
  return product;
}

// Adds levels to each of `axes` in turn, while the product of the counts of `counted_axes` is at most `limit`.
static void add_levels(const Search *search, int32_t *counts, uint32_t axes, uint32_t counted_axes, double limit) {
  for (bool has_grown = true; has_grown;) {
    has_grown = false;
    for (int axis = 0; axis < search->problem->axis_count; axis++) {
      if (!(axes >> axis & 1) || counts[axis] == search->problem->axes[axis].count) continue;
      counts[axis]++;
      bool fits = multiply_counts(search, counts, counted_axes) <= limit;
      counts[axis] -= !fits;
      has_grown |= fits;
    }
  }
}

// Evenly spaced levels, with both ends of every axis.
static Lattice create_coarse_lattice(Arena *arena, const Search *search) {
  const SearchProblem *problem = search->problem;
  Lattice lattice = {};
  int32_t *counts = lattice.level_counts;
  uint32_t bisectable = get_bisectable_axes(search), sampled = 0;
  double ordered_point_count = 1;
  for (int axis = 0; axis < problem->axis_count; axis++) {
    const SearchAxis *spec = &problem->axes[axis];
    counts[axis] = spec->is_ordered ? 2 : spec->count;
    ordered_point_count *= spec->is_ordered ? spec->count : 1;
    sampled |= (uint32_t)(spec->is_ordered && !(bisectable >> axis & 1)) << axis;
  }
  if (multiply_counts(search, counts, UINT32_MAX) > MAX_LATTICE_SIZE)
    raise_input_error((InputLocation){"sweep", 0},
                      "the policies, the lists and the ends of the ranges have more than %d combinations, which is the "
                      "limit of a search; sweep fewer paths",
                      MAX_LATTICE_SIZE);
  add_levels(search, counts, sampled, sampled,
             fmin(fmin(MAX_SLICE_COUNT, fmax(MIN_SLICE_COUNT, ordered_point_count / POINTS_PER_SLICE)),
                  MAX_LATTICE_SIZE / multiply_counts(search, counts, ~sampled)));
  add_levels(search, counts, bisectable, UINT32_MAX, TARGET_LATTICE_SIZE);
  for (int axis = 0; axis < problem->axis_count; axis++) {
    int32_t *levels = NEW(arena, int32_t, counts[axis]);
    for (int32_t i = 0; i < counts[axis]; i++)
      levels[i] = (int32_t)llround((double)i * (problem->axes[axis].count - 1) / (counts[axis] - 1));
    lattice.levels[axis] = levels;
  }
  return lattice;
}

// The points around `centre`, `spacings` apart. An axis that can be bisected is wider, and whole if it is in `coarse`.
static Lattice create_window(Arena *arena, const Search *search, const Lattice *coarse, const Candidate *centre,
                             const int32_t *spacings) {
  Lattice window = *coarse;
  double size = 1;
  for (int axis = 0; axis < search->problem->axis_count; axis++) {
    const SearchAxis *spec = &search->problem->axes[axis];
    bool can_bisect = search_can_bisect(search, axis);
    if (!can_bisect || coarse->level_counts[axis] < spec->count) {
      int32_t radius = !spec->is_ordered ? 0 : can_bisect ? 3 : 1, count = 0;
      int32_t *levels = NEW(arena, int32_t, 2 * radius + 1);
      for (int32_t step = -radius; step <= radius; step++) {
        int32_t index = (int32_t)fmin(spec->count - 1, fmax(0, centre->indices[axis] + (double)step * spacings[axis]));
        if (!count || index > levels[count - 1]) levels[count++] = index;
      }
      window.levels[axis] = levels;
      window.level_counts[axis] = count;
    }
    if (size * window.level_counts[axis] > 4 * TARGET_LATTICE_SIZE) {
      window.levels[axis] = &centre->indices[axis];
      window.level_counts[axis] = 1;
    }
    size *= window.level_counts[axis];
  }
  return window;
}

// Exhausts windows around the best point and the nearest miss until neither moves. Returns as exhaust_lattice does.
static bool exhaust_windows(Searcher *searcher, Arena *arena, const Lattice *coarse, const int32_t *spacings) {
  const Search *search = &searcher->search;
  const Candidate *visited[2] = {};
  for (int index = 0, unmoved_count = 0; unmoved_count < 2; index ^= 1) {
    const Candidate *centre = index ? find_nearest_miss(search, MIN_EXCESS_GAIN) : find_best(search);
    unmoved_count = centre == visited[index] ? unmoved_count + 1 : 0;
    visited[index] = centre;
    if (unmoved_count || !centre) continue;
    Lattice window = create_window(arena, search, coarse, centre, spacings);
    if (!exhaust_lattice(searcher, &window)) return false;
  }
  return true;
}

// Exhausts the coarse lattice, and then ever finer windows. Returns as exhaust_lattice does.
static bool explore_space(Searcher *searcher, Arena *arena) {
  const SearchProblem *problem = searcher->search.problem;
  Lattice coarse = create_coarse_lattice(arena, &searcher->search);
  int32_t spacings[MAX_SEARCH_AXES] = {};
  bool is_coarse = false;
  for (int axis = 0; axis < problem->axis_count; axis++) {
    spacings[axis] = (int32_t)ceil((problem->axes[axis].count - 1.0) / (coarse.level_counts[axis] - 1.0));
    searcher->is_sampled[axis] = spacings[axis] > 1;
    is_coarse |= spacings[axis] > 1;
  }
  if (!exhaust_lattice(searcher, &coarse)) return false;
  while (is_coarse) {
    is_coarse = false;
    for (int axis = 0; axis < problem->axis_count; axis++) {
      spacings[axis] = (spacings[axis] + 1) / 2;
      is_coarse |= spacings[axis] > 1;
    }
    if (!exhaust_windows(searcher, arena, &coarse, spacings)) return false;
  }
  return true;
}

// Returns the confirmed point, or NULL.
static const Candidate *find_answer(Searcher *searcher) {
  Search *search = &searcher->search;
  for (;;) {
    Arena *arena = arena_create(search->arena);
    bool is_explored = explore_space(searcher, arena);
    arena_destroy(arena);
    Candidate *best = find_best(search);
    if (!is_explored || (best && check_lines(searcher, best)) || refine_best(searcher) || refine_rival(searcher))
      continue;
    if (best && confirm_candidate(searcher, best)) return best;
    if (best) continue;
    // Before it reports that nothing passes, the search looks where its assumptions have kept it from looking.
    if (search->assumes_no_direction || searcher->lazy_rejection_count) return nullptr;
    search->assumes_no_direction = true;
  }
}

static SearchResult create_result(const Searcher *searcher, const Candidate *answer) {
  const Search *search = &searcher->search;
  const Candidate *shown = answer ? answer : find_nearest_miss(search, 0);
  SearchResult result = {.is_found = answer,
                         .point = shown->point,
                         .replication_count =
                             shown->confirmation_count ? shown->confirmation_count : shown->replication_count,
                         .is_confirmation = shown->confirmation_count,
                         .run_count = searcher->run_count,
                         .measured_point_count = search->candidates.count,
                         .is_bound_exact = search->is_bound_exact,
                         .tolerance = get_tolerance(search),
                         .has_reached_run_limit = searcher->has_reached_run_limit};
  for (int32_t i = 0; i < search->candidates.count; i++) {
    const Candidate *candidate = search->candidates.items[i];
    result.undecided_count +=
        candidate->is_undecided && (!answer || is_lower(candidate_get_value(candidate), candidate_get_value(answer)));
  }
  for (int axis = 0; axis < search->problem->axis_count; axis++)
    result.assumptions[axis] = (AxisAssumption){search_get_direction(search, axis), search->trends[axis].is_refuted,
                                                searcher->is_sampled[axis]};
  return result;
}

SearchResult search_run(Arena *parent, const SearchProblem *problem) {
  Arena *arena = arena_create(parent);
  Searcher searcher = {.search = {.arena = arena, .problem = problem, .bound_scale = 1, .is_bound_exact = true}};
  int32_t base_count =
      min_count(llround(fmax(MIN_REPLICATION_COUNT, problem->replication_count)), MAX_REPLICATION_LIMIT);
  searcher.base_replication_count = base_count;
  searcher.replication_limit =
      min_count(llround(fmax(MIN_REPLICATION_LIMIT, REPLICATION_LIMIT_FACTOR * base_count)), MAX_REPLICATION_LIMIT);
  int32_t centre[MAX_SEARCH_AXES] = {};
  for (int axis = 0; axis < problem->axis_count; axis++)
    centre[axis] = problem->axes[axis].is_ordered ? problem->axes[axis].count / 2 : 0;
  search_probe_bounds(&searcher.search, centre);
  create_coarse_lattice(arena, &searcher.search); // refuses too many axes before the first run
  request_if_unmeasured(&searcher, centre);
  execute_measurements(&searcher);
  SearchResult result = create_result(&searcher, find_answer(&searcher));
  arena_destroy(arena);
  return result;
}
