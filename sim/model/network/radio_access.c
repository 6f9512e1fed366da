#include "sim/model/network/radio_access.h"

#include "sim/model/network/links.h"
#include "sim/model/network/routes.h"
#include "sim/model/radio/channel.h"

// Creation

static bool uses_ofdma(const Link *link) {
  return link->direction == UP && link->spec->channel.access == ACCESS_OFDMA;
}

static void create_state(Network *network) {
  const Scenario *scenario = network->scenario;
  RadioAccess *access = network->radio_access = NEW(network->arena, RadioAccess, 1);
  access->channels = NEW(network->arena, DeviceChannel *, 2 * (size_t)network->radio->device_count);
  access->cell_pools = NEW(network->arena, SharePool, 2 * (size_t)scenario->cell_count);
  access->is_cell_controlled = NEW(network->arena, bool, 2 * (size_t)scenario->cell_count);
  for (int32_t i = 0; i < 2 * scenario->cell_count; i++) {
    if (!network->cells[i / 2].radio) continue;
    Link *link = access->cell_pools[i].common_link = &network->cells[i / 2].radio[i % 2];
    bool has_number = has_channel_number(&link->spec->channel);
    access->has_channel_numbers |= has_number;
    access->is_cell_controlled[i] = link->spec->sharing == LINK_PER_DEVICE || uses_ofdma(link) || has_number;
  }
}

void radio_access_create(Network *network) {
  const Scenario *scenario = network->scenario;
  bool has_device_powers = false, is_needed = false;
  for (int32_t i = 0; i < scenario->group_count; i++) has_device_powers |= scenario->groups[i].transmit_power_w > 0;
  for (int32_t i = 0; i < network->radio->specs.count; i++) {
    const LinkSpec *spec = network->radio->specs.items[i];
    is_needed |=
        spec->sharing == LINK_PER_DEVICE || spec->channel.access == ACCESS_OFDMA || has_channel_number(&spec->channel);
  }
  if (!is_needed && !has_device_powers) return;
  create_state(network);
  network->radio_access->has_device_powers = has_device_powers;
}

void radio_access_begin_episode(Network *network) {
  RadioAccess *access = network->radio_access;
  if (!access || !access->has_channel_numbers) return;
  assert(!access->all_channels.count);
  access->interference = interference_begin_episode(access->interference, network->arena, network->radio);
}

bool radio_access_controls_device(const Network *network, int32_t device, Direction direction) {
  const RadioAccess *access = network->radio_access;
  int32_t cell = network_get_cell(network, device);
  if (access->is_cell_controlled[2 * cell + direction]) return true;
  return access->has_device_powers && direction == UP &&
         get_node_group(network->scenario, device)->transmit_power_w > 0;
}

// Forecasts

static double get_interference_w(const Network *network, Device *device, Direction direction) {
  Interference *interference = network->radio_access ? network->radio_access->interference : nullptr;
  return interference_affects_cell(interference, device->cell)
             ? interference_get_current_w(interference, device, direction)
             : 0;
}

double radio_access_get_rate_bps(const Network *network, Device *device, Direction direction, double power_w) {
  const LinkSpec *spec = network->scenario->cells[device->cell].radio;
  double signal_w = power_w * radio_get_gain(network->radio, device);
  return channel_compute_rate_bps(spec, direction,
                                  compute_sinr(spec, signal_w, get_interference_w(network, device, direction)));
}

// Channels of devices

static Device *get_channel_device(const Network *network, const DeviceChannel *channel) {
  return &network->radio->devices[channel->connection.device];
}

static void mark_unused(Network *network, DeviceChannel *channel) {
  if (channel->may_be_unused) return;
  channel->may_be_unused = true;
  LIST_PUSH(network->arena, network->radio_access->unused_channels, channel);
}

static DeviceChannel *get_or_create_channel(Network *network, int32_t device, Link *cell_link) {
  RadioAccess *access = network->radio_access;
  int32_t index = device - network->radio->first_device, cell = cell_link->id.cell;
  Direction direction = cell_link->direction;
  DeviceChannel *channel = access->channels[2 * index + direction];
  if (channel && channel->cell_link == cell_link) return channel;
  assert(!channel || !channel->flows); // a handover interrupts all transfers of its device
  channel = access->channels[2 * index + direction] =
      pool_allocate(network->arena, &access->channel_pool, sizeof *channel);
  __builtin_memset(channel, 0, offsetof(DeviceChannel, own_pool));
  channel->connection = (Connection){.device = index, .cell = cell, .direction = direction};
  channel->cell_link = cell_link;
  channel->pool = &access->cell_pools[2 * cell + direction];
  channel->default_power_w = direction == UP ? get_device_transmit_power_w(network->scenario, device, cell)
                                             : cell_link->spec->channel.station_power_w;
  channel->list_index = access->all_channels.count;
  LIST_PUSH(network->arena, access->all_channels, channel);
  if (cell_link->spec->sharing != LINK_PER_DEVICE) return channel;
  links_init_private(network, &channel->own_link, cell_link, true);
  channel->own_pool = (SharePool){.common_link = &channel->own_link};
  channel->pool = &channel->own_pool;
  return channel;
}

static double compute_mean_power_w(const DeviceChannel *channel) {
  if (!channel->custom_power_count) return channel->default_power_w;
  double sum_w = 0;
  for (const RadioFlow *flow = channel->flows; flow; flow = flow->next)
    if (flow->transfer) sum_w += flow->power_w;
  return sum_w / channel->transfer_count;
}

// Makes the interference module's view of `channel` match its transfers and its device's position.
static void update_connection(const Network *network, DeviceChannel *channel) {
  Interference *interference = network->radio_access->interference;
  Connection *connection = &channel->connection;
  if (!interference_affects_cell(interference, connection->cell)) return;
  Point position = radio_get_position(network->radio, get_channel_device(network, channel));
  double power_w = channel->transfer_count ? compute_mean_power_w(channel) : 0;
  if (channel->interferes) {
    if (power_w == connection->power_w && are_points_equal(position, connection->position)) return;
    interference_remove_connection(interference, connection);
  }
  connection->position = position;
  connection->power_w = power_w;
  channel->interferes = channel->transfer_count > 0;
  if (channel->interferes) interference_add_connection(interference, connection);
}

// `change` is 1 after `flow` was linked into its channel, and -1 after it was unlinked.
static void count_transfer(const Network *network, const RadioFlow *flow, int32_t change) {
  DeviceChannel *channel = flow->channel;
  channel->transfer_count += change;
  if (flow->power_w != channel->default_power_w) channel->custom_power_count += change;
  update_connection(network, channel);
}

// Flows

Route *radio_access_add_flow(Network *network, Route *route, int32_t from, int32_t to, const Transfer *transfer,
                             const Allocation *allocation) {
  if (!network->radio_access) create_state(network);
  int32_t device = select_device_end(from, to);
  Direction direction = device == from ? UP : DOWN;
  int32_t hop_index = direction == UP ? 0 : route->hop_count - 1;
  Link *cell_link = route->hops[hop_index].link;
  DeviceChannel *channel = get_or_create_channel(network, device, cell_link);
  if (cell_link->uses_airtime && !channel->flows) {
    Device *state = get_channel_device(network, channel);
    channel->gain = radio_get_gain(network->radio, state);
    // The interference module reports that of a transfer before time advances.
    channel->interference_w = transfer ? 0 : get_interference_w(network, state, direction);
  }
  RadioFlow *flow = pool_allocate(network->arena, &network->radio_access->flow_pool, sizeof *flow);
  __builtin_memset(flow, 0, offsetof(RadioFlow, sibling_count));
  flow->transfer = transfer;
  flow->channel = channel;
  flow->allocation = allocation;
  flow->power_w = get_allocated_power_w(allocation, channel->default_power_w);
  flow->fraction = 1;
  flow->divides_band = uses_ofdma(cell_link);
  flow->is_reserved = flow->divides_band || (allocation && allocation->bandwidth_share > 0);
  flow->settled_s = network->clock->now_s;
  flow->next = channel->flows;
  if (flow->next) flow->next->previous = flow;
  channel->flows = flow;
  if (flow->is_reserved) {
    links_init_private(network, &flow->own_link, cell_link, false);
    radio_flow_reserve_fraction(network, flow);
  }
  Route *copy =
      routes_bind_radio(network, route, hop_index, flow->is_reserved ? &flow->own_link : channel->pool->common_link,
                        radio_flow_compute_weight(flow));
  copy->radio_flow = flow;
  flow->hop = &copy->hops[hop_index];
  if (transfer) count_transfer(network, flow, 1);
  return copy;
}

void radio_access_remove_flow(Network *network, RadioFlow *flow, double sent_bits) {
  DeviceChannel *channel = flow->channel;
  radio_flow_settle_usage(network, flow, sent_bits);
  *(flow->previous ? &flow->previous->next : &channel->flows) = flow->next;
  if (flow->next) flow->next->previous = flow->previous;
  if (flow->is_reserved) radio_flow_release_fraction(network, flow);
  if (flow->transfer) count_transfer(network, flow, -1);
  if (!channel->flows) mark_unused(network, channel);
  LIST_PUSH(network->arena, network->radio_access->removed_flows, flow);
}

static void set_interference(void *context, Connection *connection, double interference_w) {
  Network *network = context;
  DeviceChannel *channel = CONTAINER_OF(connection, DeviceChannel, connection);
  if (interference_w == channel->interference_w) return;
  channel->interference_w = interference_w;
  prefetch_bytes(channel->flows, offsetof(RadioFlow, allocation));
  prefetch_bytes(channel->cell_link, offsetof(Link, rate_state));
  LIST_PUSH(network->arena, network->radio_access->changed_channels, channel);
}

// The flows are in other cells than the current event, so their cache misses are overlapped.
static void apply_interference(Network *network) {
  RadioAccess *access = network->radio_access;
  interference_report_changes(access->interference, set_interference, network);
  for (int32_t i = 0; i < access->changed_channels.count; i++) {
    const RadioFlow *flow = access->changed_channels.items[i]->flows;
    prefetch_bytes((const char *)flow->hop - sizeof(Route),
                   sizeof(Route) + sizeof(Hop)); // the route, if it is the first hop
    prefetch_bytes(flow->transfer, sizeof(Transfer));
  }
  for (int32_t i = 0; i < access->changed_channels.count; i++)
    device_channel_update_weights(network, access->changed_channels.items[i]);
  access->changed_channels.count = 0;
}

void radio_access_update(Network *network) {
  RadioAccess *access = network->radio_access;
  assert(access);
  if (access->interference) apply_interference(network);
  for (int32_t i = 0; i < access->changed_pools.count; i++) share_pool_update(network, access->changed_pools.items[i]);
  access->changed_pools.count = 0;
}

void radio_access_free_removed(Network *network) {
  RadioAccess *access = network->radio_access;
  while (access->removed_flows.count)
    pool_free(&access->flow_pool, access->removed_flows.items[--access->removed_flows.count], sizeof(RadioFlow));
  while (access->unused_channels.count) {
    DeviceChannel *channel = access->unused_channels.items[--access->unused_channels.count];
    channel->may_be_unused = false;
    if (channel->flows) continue;
    DeviceChannel **slot = &access->channels[2 * channel->connection.device + channel->connection.direction];
    if (*slot == channel) *slot = nullptr;
    DeviceChannel *last = access->all_channels.items[--access->all_channels.count];
    access->all_channels.items[channel->list_index] = last;
    last->list_index = channel->list_index;
    pool_free(&access->channel_pool, channel, sizeof *channel);
  }
}

void radio_access_refresh(Network *network) {
  RadioAccess *access = network->radio_access;
  if (!access) return;
  for (int32_t i = 0; i < access->all_channels.count; i++) {
    DeviceChannel *channel = access->all_channels.items[i];
    if (!channel->cell_link->uses_airtime) {
      share_pool_mark_changed(network, channel->pool);
    } else if (channel->flows) {
      channel->gain = radio_get_gain(network->radio, get_channel_device(network, channel));
      device_channel_update_weights(network, channel);
      update_connection(network, channel);
    }
  }
  radio_access_update(network);
}

void radio_access_set_station_down(Network *network, int32_t cell, bool is_down) {
  Interference *interference = network->radio_access ? network->radio_access->interference : nullptr;
  if (!interference_affects_cell(interference, cell)) return;
  interference_set_station_down(interference, cell, is_down);
  radio_access_update(network);
}

// Queries

void radio_access_visit_links(const Network *network, int32_t device, Direction direction,
                              void (*visit)(void *context, const Link *link), void *context) {
  const RadioAccess *access = network->radio_access;
  const SharePool *pool = &access->cell_pools[2 * network_get_cell(network, device) + direction];
  if (pool->common_link->spec->sharing == LINK_PER_DEVICE) {
    const DeviceChannel *channel = access->channels[2 * (device - network->radio->first_device) + direction];
    if (!channel) return;
    pool = channel->pool;
  }
  if (!pool->common_link->is_shared) return;
  visit(context, pool->common_link);
  for (const RadioFlow *flow = pool->reserved_flows; flow; flow = flow->next_reserved) visit(context, &flow->own_link);
}

int64_t radio_access_find_busiest_link(const Network *network, const Link **link) {
  const RadioAccess *access = network->radio_access;
  if (!access) return 0;
  int64_t *counts = NEW(network->arena, int64_t, 2 * (size_t)network->scenario->cell_count), max_count = 0;
  for (int32_t i = 0; i < access->all_channels.count; i++) {
    const DeviceChannel *channel = access->all_channels.items[i];
    int64_t *count = &counts[2 * channel->connection.cell + channel->connection.direction];
    *count += channel->transfer_count;
    if (*count <= max_count) continue;
    max_count = *count;
    *link = channel->cell_link;
  }
  arena_free(counts);
  return max_count;
}
