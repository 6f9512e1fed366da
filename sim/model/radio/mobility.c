#include "sim/model/radio/mobility.h"

#include "sim/core/min_max.h"

#include <assert.h>
#include <math.h>

// Whether the group's positions are drawn for each replication, from the same rectangle as its waypoints.
static bool has_random_start_in_area(const Scenario *scenario, int32_t group) {
  const Movement *movement = &scenario->groups[group].movement;
  const RandomLayout *layout = scenario->random_layouts;
  while (layout && (layout->is_of_stations || layout->index != group)) layout = layout->next;
  return layout && layout->corner.x_m == movement->low.x_m && layout->corner.y_m == movement->low.y_m &&
         layout->corner.x_m + layout->size.x_m == movement->high.x_m &&
         layout->corner.y_m + layout->size.y_m == movement->high.y_m;
}

// Under random waypoint, uniform positions drift towards the centre, and slow legs become more likely. A trajectory
// that begins this long before time 0 is past that transient.
static double get_burn_in_s(const Movement *movement) {
  constexpr int BURN_IN_LEG_COUNT = 8;
  constexpr double MEAN_LEG_PER_DIAGONAL = 0.37;
  double diagonal_m = hypot(movement->high.x_m - movement->low.x_m, movement->high.y_m - movement->low.y_m);
  double pause_s = distribution_get_mean(&movement->pause_s);
  double leg_s = MEAN_LEG_PER_DIAGONAL * diagonal_m / distribution_get_mean(&movement->speed_mps);
  return BURN_IN_LEG_COUNT * (leg_s + (isfinite(pause_s) ? pause_s : 0));
}

MobilityState mobility_create(const Scenario *scenario, int32_t node) {
  const Movement *movement = &get_node_group(scenario, node)->movement;
  assert(movement->kind != MOVEMENT_NONE);
  const Track *track = movement->kind == MOVEMENT_TRACKS ? &movement->tracks[scenario->nodes[node].member] : nullptr;
  bool has_burn_in = !track && has_random_start_in_area(scenario, scenario->nodes[node].group);
  return (MobilityState){
      .node = node, .movement = movement, .track = track, .start_s = has_burn_in ? -get_burn_in_s(movement) : 0};
}

static bool has_waypoints(const MobilityState *state) {
  return state->track && state->track->count;
}

void mobility_begin_episode(MobilityState *state, uint64_t seed, Point position) {
  state->seed = seed;
  state->segment_count = 0;
  state->to = (Waypoint){state->start_s, has_waypoints(state) ? state->track->waypoints[0].point : position};
}

double mobility_get_track_end_s(const MobilityState *state) {
  return has_waypoints(state) ? state->track->waypoints[state->track->count - 1].time_s : 0;
}

static double draw_coordinate_m(Random *random, double low_m, double high_m) {
  double fraction = random_draw_fraction(random);
  return low_m * (1 - fraction) + high_m * fraction;
}

// Random waypoint alternates a move and a pause.
static Waypoint draw_waypoint(const MobilityState *state) {
  const Movement *movement = state->movement;
  const Waypoint *start = &state->to;
  if (state->segment_count % 2 && movement->pause_s.kind == DISTRIBUTION_CONSTANT)
    return (Waypoint){start->time_s + distribution_get_mean(&movement->pause_s), start->point};
  Random random;
  random_seed(&random, hash_mix(state->seed, state->segment_count));
  if (state->segment_count % 2)
    return (Waypoint){start->time_s + distribution_draw(&movement->pause_s, &random), start->point};
  Point destination;
  destination.x_m = draw_coordinate_m(&random, movement->low.x_m, movement->high.x_m);
  destination.y_m = draw_coordinate_m(&random, movement->low.y_m, movement->high.y_m);
  double distance_m = hypot(destination.x_m - start->point.x_m, destination.y_m - start->point.y_m);
  return (Waypoint){start->time_s + distance_m / distribution_draw(&movement->speed_mps, &random), destination};
}

static Waypoint get_next_waypoint(const MobilityState *state) {
  if (!state->track) return draw_waypoint(state);
  if (state->segment_count < state->track->count) return state->track->waypoints[state->segment_count];
  return (Waypoint){INFINITY, state->to.point};
}

static void begin_next_segment(MobilityState *state) {
  Waypoint next = get_next_waypoint(state);
  state->from = state->to;
  state->to = next;
  state->segment_count++;
}

bool mobility_skip_segments(MobilityState *state, double time_s) {
  constexpr int MAX_SEGMENTS_PER_CALL = 65536;
  for (int i = 0; i < MAX_SEGMENTS_PER_CALL && state->to.time_s <= time_s; i++) begin_next_segment(state);
  return state->to.time_s > time_s;
}

Point mobility_advance(MobilityState *state, double time_s) {
  while (state->to.time_s <= time_s) begin_next_segment(state);
  Point from = state->from.point, to = state->to.point;
  double fraction = (time_s - state->from.time_s) / (state->to.time_s - state->from.time_s);
  return (Point){from.x_m + fraction * (to.x_m - from.x_m), from.y_m + fraction * (to.y_m - from.y_m)};
}

// The fraction of the way from `from_m` to `to_m` at which a coordinate leaves the range from `low_m` to `high_m`.
static double get_exit_fraction(double from_m, double to_m, double low_m, double high_m) {
  return from_m == to_m ? INFINITY : ((to_m > from_m ? high_m : low_m) - from_m) / (to_m - from_m);
}

double mobility_find_exit_s(const MobilityState *state, Point position, Rectangle area) {
  Point from = state->from.point, to = state->to.point;
  if (from.x_m == to.x_m && from.y_m == to.y_m) return state->to.time_s;
  if (!(position.x_m > area.low.x_m && position.x_m < area.high.x_m && position.y_m > area.low.y_m &&
        position.y_m < area.high.y_m))
    return 0;
  double fraction = min_double(get_exit_fraction(from.x_m, to.x_m, area.low.x_m, area.high.x_m),
                               get_exit_fraction(from.y_m, to.y_m, area.low.y_m, area.high.y_m));
  return min_double(state->to.time_s, state->from.time_s + fraction * (state->to.time_s - state->from.time_s));
}
