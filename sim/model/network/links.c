#include "sim/model/network/links.h"

#include "sim/core/min_max.h"
#include "sim/model/network/rate_solver.h"

#include <string.h>

static void set_rate(Network *network, LinkRateState *state, double rate_bps) {
  state->rate_bps = rate_bps;
  time_integral_set_value(&state->offered_bits, network->clock, isfinite(rate_bps) ? rate_bps : 0);
  for (int32_t i = 0; i < state->traced_links.count; i++)
    rate_solver_set_capacity(network, state->traced_links.items[i], rate_bps);
}

static void apply_next_trace_point(Network *network, LinkRateState *state) {
  const TimeSeries *trace = &state->spec->trace[state->direction];
  set_rate(network, state, trace->points[state->next_point++].value);
  if (state->next_point == trace->count) {
    if (trace->period_s == 0) return;
    state->next_point = 0;
    state->period_index++;
  }
  timer_set(network->clock, &state->timer, TIMER_BACKGROUND,
            (double)state->period_index * trace->period_s + trace->points[state->next_point].time_s);
}

void links_advance_rate_trace(Network *network, Timer *timer) {
  apply_next_trace_point(network, CONTAINER_OF(timer, LinkRateState, timer));
}

static LinkRateState *get_or_create_rate_state(Network *network, const LinkSpec *spec, Direction direction) {
  uint64_t key = (uintptr_t)spec + direction;
  LinkRateState *state = map_get(&network->rate_states_by_spec, key);
  if (state) return state;
  state = NEW(network->arena, LinkRateState, 1);
  *state = (LinkRateState){.spec = spec,
                           .direction = direction,
                           .rate_bps = spec->rate_bps[direction],
                           .timer.type = network->timer_types.rate_change};
  map_put(network->arena, &network->rate_states_by_spec, key, state);
  LIST_PUSH(network->arena, network->rate_states, state);
  const TimeSeries *trace = &spec->trace[direction];
  if (trace->count) network->script_end_s = max_double(network->script_end_s, trace->points[trace->count - 1].time_s);
  network->max_trace_period_s = max_double(network->max_trace_period_s, trace->period_s);
  return state;
}

static void initialize_pair(Network *network, Link pair[2], LinkId id, const LinkSpec *spec, bool is_symmetric) {
  for (Direction direction = UP; direction <= DOWN; direction++) {
    LinkRateState *state = get_or_create_rate_state(network, spec, is_symmetric ? UP : direction);
    Link *link = &pair[direction];
    *link = (Link){.is_shared = spec->sharing == LINK_FAIR,
                   .uses_airtime = id.kind == LINK_RADIO && spec->channel.bandwidth_hz > 0,
                   .level = INFINITY,
                   .id = id,
                   .direction = direction,
                   .spec = spec,
                   .rate_state = state};
    rate_solver_set_capacity(network, link, link->uses_airtime ? 1 : state->rate_bps);
    if (spec->trace[state->direction].count) LIST_PUSH(network->arena, state->traced_links, link);
  }
}

void links_init_private(Network *network, Link *link, const Link *radio_link, bool is_shared) {
  *link = (Link){.is_shared = is_shared,
                 .uses_airtime = radio_link->uses_airtime,
                 .level = INFINITY,
                 .id = radio_link->id,
                 .direction = radio_link->direction,
                 .spec = radio_link->spec,
                 .rate_state = radio_link->rate_state};
  rate_solver_set_capacity(network, link, link->uses_airtime ? 1 : link->rate_state->rate_bps);
}

static void initialize_wired_pair(Network *network, Link pair[2], LinkId id) {
  const NetworkGraph *graph = &network->scenario->graph;
  WiredLink link = get_wired_link(graph, id);
  initialize_pair(network, pair, id, link.spec, graph->link_groups[link.group].origin == ORIGIN_MEC_LINKS);
  pair[UP].is_uplink = pair[DOWN].is_uplink = link.vertices[1] == graph->cloud_vertex;
}

// Appends a pair to those whose usage is recorded.
static Link *allocate_pair(Network *network) {
  Link *pair = slab_allocate(network->arena, &network->link_slab, 2 * sizeof(Link));
  LIST_PUSH(network->arena, network->link_pairs, pair);
  return pair;
}

Link *links_get_hop_link(Network *network, WiredHop hop, bool creates_link) {
  Direction direction = get_hop_direction(&network->scenario->graph, hop);
  if (hop.link != NO_LINK) return &network->wired_links[2 * hop.link + direction];
  if (!creates_link) return &network->mesh_prototypes[2 * network->router.graph.vertices[hop.from].mesh + direction];
  uint64_t key = make_mesh_link_key(hop.from, hop.to);
  Link *pair = map_get(&network->mesh_links, key);
  if (!pair) {
    pair = pool_allocate(network->arena, &network->mesh_pair_pool, 2 * sizeof(Link));
    LIST_PUSH(network->arena, network->link_pairs, pair);
    initialize_wired_pair(network, pair, make_mesh_link_id(hop.from, hop.to));
    map_put(network->arena, &network->mesh_links, key, pair);
  }
  return &pair[direction];
}

// A traced link stays, as its LinkRateState lists it.
static bool can_evict_pair(const Link pair[2]) {
  return pair->id.kind == LINK_MESH && !pair[UP].transfer_count && !pair[DOWN].transfer_count &&
         !pair[UP].spec->trace[UP].count && !pair[UP].spec->trace[DOWN].count;
}

static void evict_pair(Network *network, Link pair[2], uint64_t key) {
  for (Direction direction = UP; direction <= DOWN; direction++) {
    const Link *link = &pair[direction];
    assert(!link->load && !link->group && !link->timed_route && !link->is_unsolved);
    if (link->bits == 0 && link->total_bits == 0 && link->window_usage == 0) continue;
    MeshLinkUsage *usage = &mesh_usage_get_or_create(&network->evicted_usage, network->arena, key)[direction];
    *usage = (MeshLinkUsage){usage->bits + link->bits, usage->total_bits + link->total_bits,
                             usage->window_bits + link->window_usage};
  }
  pool_free(&network->mesh_pair_pool, pair, 2 * sizeof(Link));
}

// The pairs of meshes are the last of `link_pairs`.
void links_evict_idle(Network *network) {
  Map *live = &network->mesh_links;
  if (!live->count) return;
  int32_t end = network->link_pairs.count, first = end - (int32_t)live->count;
  network->link_pairs.count = first;
  memset(live->slots, 0, live->capacity * sizeof *live->slots);
  live->count = 0;
  for (int32_t i = first; i < end; i++) {
    Link *pair = network->link_pairs.items[i];
    uint64_t key = make_mesh_link_key(pair->id.vertex, pair->id.other_vertex);
    if (can_evict_pair(pair)) {
      evict_pair(network, pair, key);
      continue;
    }
    network->link_pairs.items[network->link_pairs.count++] = pair;
    map_put(network->arena, live, key, pair);
  }
}

static void add_wired_link(Network *network, int32_t index) {
  Link *pair = &network->wired_links[2 * (size_t)index];
  initialize_wired_pair(network, pair, (LinkId){.kind = LINK_WIRED, .index = index});
  LIST_PUSH(network->arena, network->link_pairs, pair);
}

// The links of a mesh are left to their first use, as there may be millions.
void links_create(Network *network) {
  const Scenario *scenario = network->scenario;
  const NetworkGraph *graph = &scenario->graph;
  network->cells = NEW(network->arena, Cell, scenario->cell_count);
  network->wired_links = NEW(network->arena, Link, 2 * (size_t)graph->link_count);
  network->mesh_prototypes = NEW(network->arena, Link, 2 * (size_t)graph->mesh_count);
  for (int32_t cell = 0; cell < scenario->cell_count; cell++) {
    const CellSpec *spec = &scenario->cells[cell];
    if (spec->radio) {
      network->cells[cell].radio = allocate_pair(network);
      initialize_pair(network, network->cells[cell].radio, (LinkId){.kind = LINK_RADIO, .cell = cell}, spec->radio,
                      false);
    }
    if (spec->uplink_link != NO_LINK) add_wired_link(network, spec->uplink_link);
  }
  for (int32_t index = 0; index < graph->link_count; index++)
    if (!network->wired_links[2 * (size_t)index].spec) add_wired_link(network, index);
  for (int32_t mesh = 0; mesh < graph->mesh_count; mesh++) {
    int32_t vertex = graph->meshes[mesh].first_vertex;
    initialize_wired_pair(network, &network->mesh_prototypes[2 * (size_t)mesh], make_mesh_link_id(vertex, vertex + 1));
  }
}

// Faults

bool link_is_down(const Network *network, const Link *link) {
  const RouteGraph *graph = &network->router.graph;
  if (link->id.kind == LINK_RADIO || !graph->down_count) return link->fault_count;
  return link->id.kind == LINK_WIRED ? route_graph_is_link_down(graph, link->id.index)
                                     : route_graph_is_mesh_link_down(graph, link->id.vertex, link->id.other_vertex);
}

bool links_update_fault(Network *network, LinkId id, bool is_failure) {
  assert(network->links_can_fail);
  if (id.kind != LINK_RADIO)
    return route_graph_update_link_fault(&network->router.graph, network->arena, id, is_failure);
  Link *pair = network->cells[id.cell].radio;
  pair[DOWN].fault_count = pair[UP].fault_count += is_failure ? 1 : -1;
  assert(pair->fault_count >= 0);
  return pair->fault_count == (is_failure ? 1 : 0);
}

bool links_update_vertex_fault(Network *network, int32_t vertex, bool is_failure) {
  assert(network->links_can_fail);
  return route_graph_update_vertex_fault(&network->router.graph, vertex, is_failure);
}

static void clear_faults(Network *network) {
  route_graph_clear_faults(&network->router.graph);
  for (int32_t cell = 0; cell < network->scenario->cell_count; cell++) {
    Link *pair = network->cells[cell].radio;
    if (pair) pair[UP].fault_count = pair[DOWN].fault_count = 0;
  }
}

// Episodes and usage

void links_begin_episode(Network *network) {
  links_reset_usage(network);
  for (int32_t i = 0; i < network->rate_states.count; i++) {
    LinkRateState *state = network->rate_states.items[i];
    state->next_point = 0;
    state->period_index = 0;
    if (state->spec->trace[state->direction].count)
      apply_next_trace_point(network, state);
    else
      set_rate(network, state, state->rate_bps);
  }
  if (network->links_can_fail) clear_faults(network);
}

static void reset_evicted_usage(MeshLinkUsage *link) {
  link->bits = 0;
}

static void end_evicted_episode(MeshLinkUsage *link) {
  link->total_bits += link->bits;
}

static void end_evicted_window(MeshLinkUsage *link) {
  link->window_bits += link->bits;
}

void links_reset_usage(Network *network) {
  mesh_usage_update_all(&network->evicted_usage, reset_evicted_usage);
  for (int32_t i = 0; i < network->link_pairs.count; i++) {
    Link *pair = network->link_pairs.items[i];
    pair[UP].bits = pair[DOWN].bits = pair[UP].airtime_s = pair[DOWN].airtime_s = 0;
    pair[UP].transmit_j = pair[DOWN].transmit_j = 0;
  }
  for (int32_t i = 0; i < network->rate_states.count; i++) {
    TimeIntegral *offered_bits = &network->rate_states.items[i]->offered_bits;
    time_integral_reset(offered_bits, network->clock, offered_bits->value);
  }
}

void links_end_episode(Network *network) {
  mesh_usage_update_all(&network->evicted_usage, end_evicted_episode);
  for (int32_t i = 0; i < network->link_pairs.count; i++)
    for (Link *link = network->link_pairs.items[i]; link < network->link_pairs.items[i] + 2; link++) {
      link->total_bits += link->bits;
      link->total_airtime_s += link->airtime_s;
      link->total_transmit_j += link->transmit_j;
    }
}

void links_end_window(Network *network) {
  mesh_usage_update_all(&network->evicted_usage, end_evicted_window);
  for (int32_t i = 0; i < network->link_pairs.count; i++)
    for (Link *link = network->link_pairs.items[i]; link < network->link_pairs.items[i] + 2; link++)
      link->window_usage += link->uses_airtime ? link->airtime_s : link->bits;
  for (int32_t i = 0; i < network->rate_states.count; i++) {
    LinkRateState *state = network->rate_states.items[i];
    state->total_offered_bits += time_integral_get_at_end(&state->offered_bits, network->clock);
  }
}

static LinkUsage get_usage(const Link *link, double measured_s) {
  double available = link->uses_airtime ? measured_s : link->rate_state->total_offered_bits;
  double per_bit_j = link->total_bits * link->spec->energy_j_per_bit;
  double transmit_j = link->total_transmit_j;
  // As for a battery, the device supplies the per-bit energy of both directions, but not the station's transmit power.
  double device_j = per_bit_j + (link->direction == UP ? transmit_j : 0);
  return (LinkUsage){.id = link->id,
                     .direction = link->direction,
                     .bits = link->total_bits,
                     .energy_j = per_bit_j + transmit_j,
                     .charges = add_charges((Charges){}, link->total_bits, link->spec->charges_per_bit),
                     .device_energy_j = link->id.kind == LINK_RADIO ? device_j : 0,
                     .utilization = available > 0 ? link->window_usage / available : 0,
                     .packets = link->packets};
}

typedef struct {
  const Network *network;
  double measured_s;
  void (*visit)(void *context, const LinkUsage *link);
  void *context;
} UsageVisitor;

// `evicted` is NULL, or the usage that the pair had before it was last created.
static void visit_pair(const UsageVisitor *visitor, const Link pair[2], LinkId id, const MeshLinkUsage *evicted) {
  Link sums[2] = {pair[UP], pair[DOWN]};
  for (Direction direction = UP; evicted && direction <= DOWN; direction++) {
    sums[direction].id = id;
    sums[direction].total_bits += evicted[direction].total_bits;
    sums[direction].window_usage += evicted[direction].window_bits;
  }
  if (id.kind == LINK_MESH && sums[UP].total_bits + sums[DOWN].total_bits <= 0) return;
  for (Direction direction = UP; direction <= DOWN; direction++) {
    LinkUsage usage = get_usage(&sums[direction], visitor->measured_s);
    visitor->visit(visitor->context, &usage);
  }
}

static void visit_evicted_pair(void *context, uint64_t key, const MeshLinkUsage evicted[2]) {
  const UsageVisitor *visitor = context;
  const Network *network = visitor->network;
  if (map_get(&network->mesh_links, key)) return;
  LinkId id = make_mesh_link_id((int32_t)(key >> 32), (int32_t)(uint32_t)key);
  visit_pair(visitor, &network->mesh_prototypes[2 * (size_t)network->router.graph.vertices[id.vertex].mesh], id,
             evicted);
}

void links_visit_usage(const Network *network, double measured_s, void (*visit)(void *context, const LinkUsage *link),
                       void *context) {
  UsageVisitor visitor = {network, measured_s, visit, context};
  for (int32_t i = 0; i < network->link_pairs.count; i++) {
    const Link *pair = network->link_pairs.items[i];
    uint64_t key = make_mesh_link_key(pair->id.vertex, pair->id.other_vertex);
    visit_pair(&visitor, pair, pair->id,
               pair->id.kind == LINK_MESH ? mesh_usage_find(&network->evicted_usage, key) : nullptr);
  }
  mesh_usage_visit(&network->evicted_usage, network->arena, visit_evicted_pair, &visitor);
}
