#include "sim/scenario/node_speeds.h"

#include <math.h>

// The lowest `speed` that the reader accepts.
constexpr double MIN_DRAWN_SPEED_HZ = 1e-3;

void set_continuous_speed_levels(NodeGroup *group, double levels[MAX_CONTINUOUS_SPEED_LEVELS]) {
  double core_power_w = (group->busy_power_w - group->idle_power_w) / group->cores;
  double efficient_hz = group->capacitance > 0 ? cbrt(core_power_w / (2 * group->capacitance)) : 0;
  int32_t count = 0;
  if (group->min_speed_hz < group->speed_hz) levels[count++] = group->min_speed_hz;
  if (efficient_hz > group->min_speed_hz && efficient_hz < group->speed_hz) levels[count++] = efficient_hz;
  levels[count++] = group->speed_hz;
  group->speed_levels_hz = levels;
  group->speed_level_count = count;
}

static bool has_random_speed(const NodeGroup *group) {
  return group->speed_distribution.kind != DISTRIBUTION_CONSTANT;
}

bool scenario_has_random_speeds(const Scenario *scenario) {
  for (int32_t i = 0; i < scenario->group_count; i++)
    if (has_random_speed(&scenario->groups[i])) return true;
  return false;
}

// The node keeps those of the group's lower levels that are below its own speed.
static NodeGroup draw_member(Arena *arena, const NodeGroup *group, int32_t member, Random *random) {
  NodeGroup drawn = *group;
  drawn.speed_hz = fmax(MIN_DRAWN_SPEED_HZ, distribution_draw(&group->speed_distribution, random));
  drawn.speed_distribution = (Distribution){.a = drawn.speed_hz};
  if (drawn.movement.tracks) drawn.movement.tracks += member;
  if (group->min_speed_hz > 0) {
    drawn.min_speed_hz = fmin(group->min_speed_hz, drawn.speed_hz);
    set_continuous_speed_levels(&drawn, NEW(arena, double, MAX_CONTINUOUS_SPEED_LEVELS));
    return drawn;
  }
  double *levels = NEW(arena, double, group->speed_level_count);
  int32_t count = 0;
  for (; count + 1 < group->speed_level_count && group->speed_levels_hz[count] < drawn.speed_hz; count++)
    levels[count] = group->speed_levels_hz[count];
  levels[count] = drawn.speed_hz;
  drawn.speed_levels_hz = levels;
  drawn.speed_level_count = count + 1;
  return drawn;
}

// Returns the new index of each group's first part, followed by the new group count. Groups keep their order.
static int32_t *number_split_groups(Arena *arena, const Scenario *scenario) {
  int32_t *first_groups = NEW(arena, int32_t, scenario->group_count + 1);
  for (const NodeSpec *node = scenario->nodes; node < scenario->nodes + scenario->node_count; node++)
    first_groups[node->group + 1] += has_random_speed(&scenario->groups[node->group]) || !node->member;
  for (int32_t i = 0; i < scenario->group_count; i++) first_groups[i + 1] += first_groups[i];
  return first_groups;
}

static void renumber_layouts(Arena *arena, Scenario *scenario, const int32_t *first_groups) {
  for (const RandomLayout **link = &scenario->random_layouts; *link;) {
    RandomLayout *layout = NEW(arena, RandomLayout, 1);
    *layout = **link;
    if (!layout->is_of_stations) layout->index = first_groups[layout->index];
    *link = layout;
    link = &layout->next;
  }
}

static void split_random_groups(Arena *arena, Scenario *scenario, EpisodeSeed seed) {
  int32_t *first_groups = number_split_groups(arena, scenario), group_count = first_groups[scenario->group_count];
  NodeGroup *groups = NEW(arena, NodeGroup, group_count);
  NodeSpec *nodes = NEW(arena, NodeSpec, scenario->node_count);
  for (int32_t node = 0; node < scenario->node_count; node++) {
    const NodeGroup *group = get_node_group(scenario, node);
    NodeSpec spec = scenario->nodes[node];
    nodes[node] = spec;
    nodes[node].group = first_groups[spec.group];
    if (!has_random_speed(group)) {
      if (!spec.member) groups[nodes[node].group] = *group;
      continue;
    }
    // With a stream for each node, a sweep over a count keeps the speeds of the nodes that remain.
    Random random;
    random_seed(&random, derive_stream_seed(seed, STREAM_SPEEDS, (uint64_t)spec.group << 32 | (uint32_t)spec.member));
    nodes[node].group += spec.member;
    nodes[node].member = 0;
    groups[nodes[node].group] = draw_member(arena, group, spec.member, &random);
  }
  renumber_layouts(arena, scenario, first_groups);
  arena_free(first_groups);
  scenario->nodes = nodes;
  scenario->groups = groups;
  scenario->group_count = group_count;
}

const Scenario *scenario_draw_speeds(Arena *arena, const Scenario *scenario, uint64_t seed, int32_t replication) {
  const Scenario *training =
      scenario->training ? scenario_draw_speeds(arena, scenario->training, seed, replication) : nullptr;
  bool is_random = scenario_has_random_speeds(scenario);
  if (!is_random && training == scenario->training) return scenario;
  Scenario *copy = NEW(arena, Scenario, 1);
  *copy = *scenario;
  copy->training = training;
  if (is_random) split_random_groups(arena, copy, (EpisodeSeed){.seed = seed, .replication = replication});
  return copy;
}
