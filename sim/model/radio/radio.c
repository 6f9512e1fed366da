#include "sim/model/radio/radio.h"

#include "sim/core/min_max.h"
#include "sim/model/radio/channel.h"
#include "sim/scenario/layout.h"
#include "sim/scenario/radio_channels.h"

#include <assert.h>

static void create_devices(Radio *radio) {
  const Scenario *scenario = radio->scenario;
  radio->devices = NEW(radio->arena, Device, radio->device_count);
  radio->coverage = coverage_create(radio->arena, scenario);
  for (int32_t node = radio->first_device; node < scenario->node_count; node++) {
    if (get_node_group(scenario, node)->movement.kind == MOVEMENT_NONE) continue;
    MobilityState state = mobility_create(scenario, node);
    radio->script_end_s = max_double(radio->script_end_s, mobility_get_track_end_s(&state));
    LIST_PUSH(radio->arena, radio->moving_devices, state);
  }
  int32_t moving_count = radio->moving_devices.count;
  if (moving_count) {
    radio->due_ticks = NEW(radio->arena, int64_t, moving_count);
    radio->due_devices = NEW(radio->arena, int32_t, moving_count);
    radio->patch_cache = patch_cache_create(radio->arena, radio->coverage, moving_count);
  }
  radio->needs_ticks = moving_count > 0;
  for (int32_t i = 0; i < radio->specs.count; i++)
    radio->needs_ticks |= radio->specs.items[i]->channel.fading != FADING_NONE;
  radio->can_change = radio->needs_ticks;
}

void radio_create(Radio *radio, Arena *arena, const Scenario *scenario, bool tracks_devices) {
  *radio = (Radio){.arena = arena,
                   .scenario = scenario,
                   .base_scenario = scenario,
                   .layout_seed = scenario->seed,
                   .first_device = scenario->server_count,
                   .device_count = scenario->node_count - scenario->server_count};
  for (int32_t cell = 0; cell < scenario->cell_count; cell++) {
    const CellSpec *spec = &scenario->cells[cell];
    if (spec->radio && (!cell || spec->radio != spec[-1].radio)) LIST_PUSH(arena, radio->specs, spec->radio);
  }
  for (int32_t i = 0; i < scenario->group_count; i++)
    radio->max_device_power_w = max_double(radio->max_device_power_w, scenario->groups[i].transmit_power_w);
  if (tracks_devices) create_devices(radio);
}

static void reset_device(const Radio *radio, int32_t index) {
  const Scenario *scenario = radio->scenario;
  int32_t cell = scenario->nodes[radio->first_device + index].cell;
  radio->devices[index] =
      (Device){.position = cell == NO_CELL ? scenario->device_positions[index] : scenario->cells[cell].position,
               .cell = cell,
               .in_coverage = true,
               .is_connected = true,
               .moving_index = -1,
               .rates_tick = -1};
}

// Positions are computed on demand, as most devices need none in most ticks.
static Point get_position_at(const Radio *radio, Device *device, int64_t tick) {
  if (device->moving_index < 0) return device->position;
  MobilityState *state = &radio->moving_devices.items[device->moving_index];
  if (state->position_tick >= tick) return device->position;
  state->position_tick = tick;
  // The clock may differ from the time of the tick by rounding, depending on the policy; positions must not.
  return device->position = mobility_advance(state, (double)tick * radio->scenario->handover.interval_s);
}

Point radio_get_position(const Radio *radio, Device *device) {
  return get_position_at(
      radio, device, device->is_paused ? radio->moving_devices.items[device->moving_index].paused_tick : radio->tick);
}

// Returns the cell that serves `device` at `tick`, or NO_CELL, and sets the tick of its next update.
static int32_t select_cell(const Radio *radio, Device *device, int32_t serving_cell, int64_t tick) {
  Point position = get_position_at(radio, device, tick);
  Association association;
  if (device->moving_index < 0) {
    association = coverage_find_best_station(radio->coverage, position, serving_cell);
  } else {
    Rectangle area;
    association = patch_cache_find_best_station(radio->patch_cache, radio->coverage, position, serving_cell, &area);
    double exit_s = mobility_find_exit_s(&radio->moving_devices.items[device->moving_index], position, area);
    double last_stable_tick = exit_s * (1 - 1e-12) / radio->scenario->handover.interval_s;
    radio->due_ticks[device->moving_index] = (int64_t)min_double(max_double(last_stable_tick, 0), 0x1p62) + 1;
  }
  device->max_radius_m = association.max_radius_m;
  return association.cell;
}

void radio_attach_device(const Radio *radio, Device *device) {
  if (device->cell != NO_CELL) return;
  device->cell = select_cell(radio, device, NO_CELL, 0);
  device->in_coverage = device->is_connected = device->cell != NO_CELL;
  if (!device->in_coverage) device->cell = coverage_find_strongest_station(radio->coverage, device->position);
}

static void attach_all_devices(Radio *radio) {
  if (!radio->has_unattached_devices) return;
  radio->has_unattached_devices = false;
  for (Device *device = radio->devices; device < radio->devices + radio->device_count; device++) {
    radio_attach_device(radio, device);
    radio->can_change |= !device->in_coverage; // so that its transfers wait, as those of any device out of coverage do
  }
}

static void update_layout(Radio *radio, uint64_t seed, int32_t replication) {
  if (!radio->base_scenario->random_layouts || (seed == radio->layout_seed && replication == radio->layout_replication))
    return;
  Arena *arena = arena_create(radio->arena);
  const Scenario *scenario = layout_draw_scenario(arena, radio->base_scenario, seed, replication);
  radio->coverage = coverage_create(arena, scenario);
  radio->scenario = scenario;
  if (radio->layout_arena) arena_destroy(radio->layout_arena);
  radio->layout_arena = arena;
  radio->layout_seed = seed;
  radio->layout_replication = replication;
}

void radio_begin_episode(Radio *radio, EpisodeSeed episode_seed) {
  if (!radio->devices) return;
  update_layout(radio, episode_seed.seed, episode_seed.replication);
  coverage_begin_episode(radio->coverage, episode_seed);
  if (radio->patch_cache) patch_cache_clear(radio->patch_cache);
  radio->fading_seed = derive_stream_seed(episode_seed, STREAM_FADING, 0);
  radio->tick = 0;
  radio->active_devices.count = 0;
  for (int32_t i = 0; i < radio->device_count; i++) reset_device(radio, i);
  uint64_t movement_seed = derive_stream_seed(episode_seed, STREAM_MOVEMENT, 0);
  for (int32_t i = 0; i < radio->moving_devices.count; i++) {
    MobilityState *state = &radio->moving_devices.items[i];
    int32_t index = state->node - radio->first_device;
    mobility_begin_episode(state, hash_mix(movement_seed, index), radio->devices[index].position);
    state->position_tick = -1;
    radio->devices[index].moving_index = i;
    LIST_PUSH(radio->arena, radio->active_devices, i);
  }
  radio->has_unattached_devices = radio->scenario->has_positions;
  if (!radio->can_change && !coverage_is_unlimited(radio->coverage)) attach_all_devices(radio);
}

static void update_association(Radio *radio, int32_t node, int64_t tick) {
  Device *device = &radio->devices[node - radio->first_device];
  int32_t from_cell = device->in_coverage ? device->cell : NO_CELL;
  int32_t to_cell = select_cell(radio, device, from_cell, tick);
  if (to_cell == from_cell) return;
  LIST_PUSH(radio->arena, radio->handovers, (Handover){node, from_cell, to_cell});
  device->in_coverage = to_cell != NO_CELL;
  device->is_connected = false;
  if (device->in_coverage) device->cell = to_cell;
  device->rates_tick = -1;
}

void radio_advance_tick(Radio *radio) {
  attach_all_devices(radio);
  int64_t tick = ++radio->tick;
  int32_t due_count = 0, *due_devices = radio->due_devices;
  radio->handovers.count = 0;
  // A branch would be mispredicted for each device that is due.
  for (int32_t i = 0, count = radio->active_devices.count; i < count; i++) {
    int32_t index = due_devices[due_count] = radio->active_devices.items[i];
    due_count += radio->due_ticks[index] <= tick;
  }
  for (int32_t i = 0; i < due_count; i++)
    update_association(radio, radio->moving_devices.items[due_devices[i]].node, tick);
}

void radio_pause_devices(Radio *radio, bool (*is_idle)(const void *context, int32_t node), const void *context) {
  int32_t active_count = 0;
  for (int32_t i = 0; i < radio->active_devices.count; i++) {
    MobilityState *state = &radio->moving_devices.items[radio->active_devices.items[i]];
    Device *device = &radio->devices[state->node - radio->first_device];
    device->is_paused = is_idle(context, state->node);
    state->paused_tick = radio->tick;
    if (!device->is_paused) radio->active_devices.items[active_count++] = device->moving_index;
  }
  radio->active_devices.count = active_count;
}

void radio_skip_to_tick(Radio *radio, int64_t tick) {
  assert(!radio->active_devices.count && tick >= radio->tick);
  radio->tick = tick;
}

bool radio_resume_device(Radio *radio, int32_t node) {
  // With hysteresis the serving cell depends on the recent trajectory, so this many of the last ticks are replayed.
  constexpr int REPLAYED_TICK_COUNT = 100;
  Device *device = &radio->devices[node - radio->first_device];
  assert(device->is_paused);
  MobilityState *state = &radio->moving_devices.items[device->moving_index];
  Point position = radio_get_position(radio, device);
  int64_t tick = radio->tick - REPLAYED_TICK_COUNT;
  if (tick <= state->paused_tick)
    tick = state->paused_tick;
  else if (!mobility_skip_segments(state, (double)tick * radio->scenario->handover.interval_s))
    return false;
  while (tick < radio->tick) {
    if (!are_points_equal(position, get_position_at(radio, device, ++tick))) update_association(radio, node, tick);
    position = device->position;
  }
  update_association(radio, node, tick); // stations may have failed or been repaired
  radio->handovers.count = 0;
  device->is_paused = false;
  device->is_connected = device->in_coverage;
  LIST_PUSH(radio->arena, radio->active_devices, device->moving_index);
  return true;
}

void radio_set_station_down(Radio *radio, int32_t cell, bool is_down) {
  const Scenario *scenario = radio->scenario;
  radio->handovers.count = 0;
  if (!scenario->has_positions) return;
  attach_all_devices(radio);
  coverage_set_station_down(radio->coverage, cell, is_down);
  Point station = scenario->cells[cell].position;
  for (int32_t i = 0; i < radio->device_count; i++) {
    const Device *device = &radio->devices[i];
    // `max_radius_m` allows for the movement since the cached position.
    bool is_affected = is_down ? device->cell == cell
                               : compute_squared_distance_m2(station, device->position) <=
                                     (double)device->max_radius_m * device->max_radius_m;
    int32_t node = radio->first_device + i;
    if (is_affected && scenario->nodes[node].cell == NO_CELL && !device->is_paused)
      update_association(radio, node, radio->tick);
  }
}

void radio_reconnect_device(Radio *radio, int32_t node) {
  Device *device = &radio->devices[node - radio->first_device];
  assert(device->in_coverage);
  device->is_connected = true;
}

const double *radio_get_rates_bps(const Radio *radio, Device *device) {
  if (device->rates_tick == radio->tick) return device->rates_bps;
  device->rates_tick = radio->tick;
  const LinkSpec *spec = radio->scenario->cells[device->cell].radio;
  device->rates_bps[UP] = device->rates_bps[DOWN] = 0;
  device->gain = NAN;
  if (!spec || spec->channel.bandwidth_hz == 0) return device->rates_bps;
  double gain = coverage_compute_gain(radio->coverage, device->cell, radio_get_position(radio, device));
  if (spec->channel.fading != FADING_NONE) {
    uint64_t hash = hash_mix(hash_mix(radio->fading_seed, device - radio->devices), radio->tick);
    gain += channel_draw_fading_gain(&spec->channel, hash_mix(hash, device->cell));
  }
  device->gain = channel_compute_linear_gain(&spec->channel, gain);
  for (Direction direction = UP; direction <= DOWN; direction++) {
    double signal_w = radio_get_transmit_power_w(radio, device, direction) * device->gain;
    device->rates_bps[direction] = channel_compute_rate_bps(spec, direction, signal_w / spec->channel.noise_w);
  }
  return device->rates_bps;
}

double radio_get_gain(const Radio *radio, Device *device) {
  radio_get_rates_bps(radio, device);
  return device->gain;
}

double radio_get_transmit_power_w(const Radio *radio, const Device *device, Direction direction) {
  const Scenario *scenario = radio->scenario;
  if (direction == DOWN || radio->max_device_power_w == 0)
    return channel_get_transmit_power_w(&scenario->cells[device->cell].radio->channel, direction);
  return get_device_transmit_power_w(scenario, radio->first_device + (int32_t)(device - radio->devices), device->cell);
}

double radio_compute_peak_rate_bps(const Radio *radio, const LinkSpec *spec, Direction direction) {
  double power_w = channel_get_transmit_power_w(&spec->channel, direction);
  return channel_compute_peak_rate_bps(spec, direction,
                                       direction == UP ? max_double(power_w, radio->max_device_power_w) : power_w);
}
