#include "sim/environment/environment_spec.h"

#include "sim/environment/offload_environment.h"
#include "sim/environment/schedule_environment.h"
#include "sim/estimate/requirements.h"

constexpr int MAX_WINDOW_SIZE = 1024;
constexpr int MAX_OBSERVED_PAIRS = 1 << 17;

void environment_check_options(const Scenario *scenario, const PolicySpec *policy, mecsim_game options) {
  constexpr uint64_t ALL_RESOURCES = 2 * MECSIM_ALLOCATE_TRANSMIT_POWER - 1;
  if (options.allocation & ~ALL_RESOURCES)
    raise_input_error(policy->location, "invalid `game.allocation` %#llx; expected a set of MECSIM_ALLOCATE bits",
                      (unsigned long long)options.allocation);
  if (options.allocation & MECSIM_ALLOCATE_BANDWIDTH_SHARE && scenario->network == NETWORK_NS3)
    raise_input_error(policy->location, "ns-3 cannot reserve a share of a radio; remove bandwidth_share from "
                                        "`allocation`, or use `network: flow`");
  if (options.kind == MECSIM_OFFLOAD) {
    require_single_tasks(scenario, policy);
    return;
  }
  if (options.kind != MECSIM_SCHEDULE)
    raise_input_error(policy->location, "invalid `game.kind` %d; expected MECSIM_OFFLOAD or MECSIM_SCHEDULE",
                      (int)options.kind);
  if (options.window < 0 || options.window > MAX_WINDOW_SIZE)
    raise_input_error(policy->location, "invalid `window` %d; expected from 1 to %d tasks", options.window,
                      MAX_WINDOW_SIZE);
  long long pair_count = (options.window ? options.window : 1) * (scenario->server_count + 1LL);
  if (pair_count > MAX_OBSERVED_PAIRS)
    raise_input_error(policy->location,
                      "an observation would have %lld task-node pairs, and the limit is %d; reduce `window`",
                      pair_count, MAX_OBSERVED_PAIRS);
}

static OffloadOptions get_offload_options(mecsim_game options) {
  return (OffloadOptions){.action_type = options.picks_tier ? OFFLOAD_ACTION_TIER : OFFLOAD_ACTION_WEIGHTS,
                          .edge_scope = options.reachable_edge ? EDGE_SCOPE_REACHABLE : EDGE_SCOPE_CELL,
                          .observes_competing_uploads = true};
}

EnvironmentSpec environment_spec_create(Arena *arena, const Scenario *scenario, mecsim_game options) {
  if (!options.window) options.window = 1;
  EnvironmentSpec spec = {.options = options};
  if (options.kind == MECSIM_RAW) return spec;
  spec.shape = options.kind == MECSIM_OFFLOAD ? offload_environment_get_shape(arena, get_offload_options(options))
                                              : schedule_environment_get_shape(arena, scenario, options.window);
  spec.shape.allocation_size = __builtin_popcountll(options.allocation);
  spec.shape.action_size += (int32_t)spec.shape.allocation_size;
  return spec;
}

Environment *environment_create(Arena *arena, const Scenario *scenario, RewardCalculator *reward_calculator,
                                const EnvironmentSpec *spec) {
  Environment *environment =
      spec->options.kind == MECSIM_OFFLOAD
          ? &offload_environment_create(arena, scenario, reward_calculator, get_offload_options(spec->options))->base
          : schedule_environment_create(arena, scenario, reward_calculator, spec->shape, spec->options.window);
  environment->shape = spec->shape;
  environment->allocation = spec->options.allocation;
  return environment;
}
