#include "sim/report/describe_load.h"

#include "sim/model/network/route_forest.h"
#include "sim/report/describe_demand.h"
#include "sim/scenario/formats/arrival_trace.h"

#include <assert.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

// The demand that originates in a cell. Bits are indexed by Direction.
typedef struct {
  double radio_bits[2];
  double max_device_bits[2]; // of any one of its devices; only if `device_bits` is kept
  VertexDemand edge, cloud;
} CellDemand;

typedef struct {
  Arena *arena;
  const Scenario *scenario;
  RouteForest *forests[TIER_COUNT]; // of the edge and the cloud
  bool has_served_station[TIER_COUNT];
  double (*device_bits)[2];         // by node and Direction; NULL unless a radio has `sharing: per_device`
  double *node_cycles;              // of tasks that must run on this node
  double shared_cycles[TIER_COUNT]; // of tasks that may run on any node of the tier
  CellDemand *cells, roaming;
  double span_s;
  bool includes_closed_loops;
  const LinkSpec *last_link; // links of one group are visited consecutively
  double last_link_bps[2];
  OfferedLoad load;
} LoadEstimator;

double get_node_capacity_hz(const Scenario *scenario, int32_t node) {
  const NodeGroup *group = get_node_group(scenario, node);
  return group->sharing == SHARING_NONE ? INFINITY : group->speed_hz * group->cores;
}

const LinkSpec *find_backhaul_link(const NetworkGraph *graph) {
  if (graph->mesh_count) return graph->meshes->spec;
  for (const LinkGroup *group = graph->link_groups; group < graph->link_groups + graph->link_group_count; group++)
    if (group->origin != ORIGIN_UPLINK && group->link_count) return graph->links[group->first_link].spec;
  return nullptr;
}

static bool can_reach(const LoadEstimator *estimator, int32_t source, Tier tier) {
  const Scenario *scenario = estimator->scenario;
  if (tier == TIER_LOCAL) return node_has_processor(scenario, source);
  if (source == CONTROLLER) return true;
  int32_t cell = scenario->nodes[source].cell;
  if (cell == NO_CELL) return estimator->has_served_station[tier];
  return scenario->cells[cell].radio && route_forest_contains(estimator->forests[tier], scenario->cells[cell].vertex);
}

static bool has_rate_per_device(const CellSpec *cell) {
  return cell->radio && cell->radio->sharing == LINK_PER_DEVICE;
}

static void add_jobs(LoadEstimator *estimator, int32_t source, const Demand *demand, double jobs) {
  const Scenario *scenario = estimator->scenario;
  CellDemand *cell = source == CONTROLLER || scenario->nodes[source].cell == NO_CELL
                         ? &estimator->roaming
                         : &estimator->cells[scenario->nodes[source].cell];
  for (Tier tier = 0; tier < TIER_COUNT; tier++) {
    double cycles = jobs * demand->cycles[tier];
    bool reached = can_reach(estimator, source, tier);
    estimator->load.has_unreachable_jobs |= cycles && !reached;
    if (source == CONTROLLER || (!reached && !node_has_processor(scenario, source)))
      estimator->shared_cycles[reached ? tier : scenario->edge_count ? TIER_EDGE : TIER_CLOUD] += cycles;
    else if (tier == TIER_LOCAL || !reached)
      estimator->node_cycles[source] += cycles;
    else
      *(tier == TIER_EDGE ? &cell->edge.cycles : &cell->cloud.cycles) += cycles;
    if (source == CONTROLLER || tier == TIER_LOCAL || !reached) continue;
    const double bits[] = {[UP] = jobs * demand->bits[TIER_LOCAL][tier],
                           [DOWN] = jobs * demand->bits[tier][TIER_LOCAL]};
    for (Direction direction = UP; direction <= DOWN; direction++) {
      cell->radio_bits[direction] += bits[direction];
      if (estimator->device_bits)
        cell->max_device_bits[direction] =
            fmax(cell->max_device_bits[direction], estimator->device_bits[source][direction] += bits[direction]);
      (tier == TIER_EDGE ? cell->edge.bits : cell->cloud.bits)[direction] += bits[direction];
    }
  }
  cell->cloud.bits[UP] += jobs * demand->bits[TIER_EDGE][TIER_CLOUD];
  cell->cloud.bits[DOWN] += jobs * demand->bits[TIER_CLOUD][TIER_EDGE];
}

// `named_cycles` is by name_id.
static void add_pinned(LoadEstimator *estimator, const Demand *demand, double jobs, double *named_cycles) {
  const double (*bits)[TIER_COUNT] = demand->bits;
  bool data_for_pinned = demand->pinned.count && bits[TIER_LOCAL][TIER_EDGE] + bits[TIER_EDGE][TIER_LOCAL] > 0;
  estimator->load.has_unknown_wired_traffic |=
      find_backhaul_link(&estimator->scenario->graph) && (bits[TIER_EDGE][TIER_EDGE] > 0 || data_for_pinned);
  for (int32_t i = 0; i < demand->pinned.count; i++) {
    const PinnedDemand *pinned = &demand->pinned.items[i];
    (pinned->servers.kind == TARGET_NODE ? estimator->node_cycles : named_cycles)[pinned->servers.index] +=
        jobs * pinned->cycles;
  }
}

// The delay of a job that never waits and runs one task at a time, without the wired links.
static double estimate_idle_delay_s(const LoadEstimator *estimator, const DemandContext *context, const Demand *demand,
                                    int32_t source) {
  const Scenario *scenario = estimator->scenario;
  int32_t cell = source == CONTROLLER ? NO_CELL : scenario->nodes[source].cell;
  const LinkSpec *radio = cell == NO_CELL ? nullptr : scenario->cells[cell].radio;
  double delay_s = 0;
  for (Tier tier = 0; tier < TIER_COUNT; tier++) {
    bool is_remote = tier != TIER_LOCAL && can_reach(estimator, source, tier);
    double speed_hz = is_remote ? context->tier_speed_hz[tier]
                      : node_has_processor(scenario, source)
                          ? get_node_group(scenario, source)->speed_hz
                          : context->tier_speed_hz[scenario->edge_count ? TIER_EDGE : TIER_CLOUD];
    if (speed_hz > 0) delay_s += demand->cycles[tier] / speed_hz;
    const double bits[] = {[UP] = demand->bits[TIER_LOCAL][tier], [DOWN] = demand->bits[tier][TIER_LOCAL]};
    for (Direction direction = UP; is_remote && radio && direction <= DOWN; direction++)
      if (bits[direction] > 0) delay_s += radio->latency_s + bits[direction] / radio->rate_bps[direction];
  }
  for (const PinnedDemand *pinned = demand->pinned.items;
       pinned && pinned < demand->pinned.items + demand->pinned.count; pinned++)
    delay_s += pinned->cycles / (pinned->servers.kind == TARGET_NODE
                                     ? get_node_group(scenario, pinned->servers.index)->speed_hz
                                     : context->named[pinned->servers.index].speed_hz);
  return delay_s;
}

static void add_closed_loop(LoadEstimator *estimator, const DemandContext *context, const Workload *workload,
                            const Demand *demand, double *named_cycles) {
  Arrivals renewal = workload->arrivals;
  renewal.kind = ARRIVALS_RENEWAL;
  for (const int32_t *source = workload->sources; source < workload->sources + workload->source_count; source++) {
    renewal.interval_s = (Distribution){.a = distribution_get_mean(&renewal.think_time_s) +
                                             estimate_idle_delay_s(estimator, context, demand, *source)};
    double jobs = renewal.interval_s.a > 0 ? estimate_source_job_count(estimator->scenario, &renewal, *source) : 0;
    add_pinned(estimator, demand, jobs, named_cycles);
    add_jobs(estimator, *source, demand, jobs);
  }
}

static void add_workload(LoadEstimator *estimator, const DemandContext *context, const Workload *workload,
                         double *named_cycles) {
  const Arrivals *arrivals = &workload->arrivals;
  const Scenario *scenario = estimator->scenario;
  Demand default_demand = estimate_job_demand(context, workload, nullptr);
  if (arrivals->kind == ARRIVALS_CLOSED_LOOP) {
    if (estimator->includes_closed_loops) add_closed_loop(estimator, context, workload, &default_demand, named_cycles);
    return;
  }
  if (arrivals->kind != ARRIVALS_TRACE) {
    double jobs = estimate_job_count(scenario, workload);
    add_pinned(estimator, &default_demand, jobs, named_cycles);
    for (int32_t i = 0; i < workload->source_count; i++)
      add_jobs(estimator, workload->sources[i], &default_demand,
               arrivals->has_presence ? estimate_source_job_count(scenario, arrivals, workload->sources[i])
                                      : jobs / workload->source_count);
    return;
  }
  Arena *scratch = arena_create(estimator->arena);
  ArrivalReader *reader = arrival_reader_create(scratch, workload);
  double default_job_count = 0;
  for (int64_t index = arrivals->trace.first_row; index < arrivals->trace.end_row; index++) {
    const TraceRow *row = arrival_reader_get_row(reader, index);
    TimeWindow window = get_arrival_window(scenario, arrivals, row->source);
    if (row->time_s < window.min_s || row->time_s >= window.end_s) continue;
    if (isnan(row->size_bits) && isnan(row->work_cycles) && isnan(row->result_bits) && row->graph < 0 &&
        !scenario->services) {
      add_jobs(estimator, row->source, &default_demand, 1);
      default_job_count++;
      continue;
    }
    Demand row_demand = estimate_job_demand(context, workload, row);
    add_jobs(estimator, row->source, &row_demand, 1);
    add_pinned(estimator, &row_demand, 1, named_cycles);
    arena_free(row_demand.pinned.items);
  }
  add_pinned(estimator, &default_demand, default_job_count, named_cycles);
  arena_destroy(scratch);
}

// Work pinned to a group goes to its servers in proportion to their speed.
static void distribute_group_demand(LoadEstimator *estimator, const double *named_cycles, int32_t name_count) {
  double *named_hz = NEW(estimator->arena, double, name_count);
  for (int32_t node = 0; node < estimator->scenario->server_count; node++) {
    const NodeGroup *group = get_node_group(estimator->scenario, node);
    if (group->name) named_hz[group->name_id] += group->speed_hz * group->cores;
  }
  for (int32_t node = 0; node < estimator->scenario->server_count; node++) {
    const NodeGroup *group = get_node_group(estimator->scenario, node);
    if (group->name)
      estimator->node_cycles[node] +=
          named_cycles[group->name_id] * group->speed_hz * group->cores / named_hz[group->name_id];
  }
}

static void add_cell_demand(CellDemand *sum, const CellDemand *part, double share) {
  add_vertex_demand(&sum->edge, &part->edge, share);
  add_vertex_demand(&sum->cloud, &part->cloud, share);
  for (Direction direction = UP; direction <= DOWN; direction++) {
    sum->radio_bits[direction] += share * part->radio_bits[direction];
    sum->max_device_bits[direction] = fmax(sum->max_device_bits[direction], part->max_device_bits[direction]);
  }
}

static void distribute_roaming_demand(LoadEstimator *estimator) {
  const Scenario *scenario = estimator->scenario;
  int32_t radios = 0;
  for (int32_t cell = 0; cell < scenario->cell_count; cell++) radios += scenario->cells[cell].radio != nullptr;
  for (int32_t cell = 0; cell < scenario->cell_count; cell++)
    if (!radios || scenario->cells[cell].radio)
      add_cell_demand(&estimator->cells[cell], &estimator->roaming, 1.0 / (radios ? radios : scenario->cell_count));
}

// If `amount / capacity` is a new maximum, stores it and returns the peak for the caller to name; otherwise NULL.
static PeakLoad *update_peak(LoadEstimator *estimator, int resource, double amount, double capacity) {
  PeakLoad *peak = &estimator->load.peaks[resource];
  // Among resources that differ only by rounding, the first is kept.
  if (!amount || (*peak->name && amount / capacity <= peak->busy_s * (1 + 1e-9))) return nullptr;
  peak->busy_s = amount / capacity;
  return peak;
}

static double get_mean_rate_bps(const LinkSpec *link, Direction direction, double span_s) {
  const TimeSeries *trace = &link->trace[direction];
  if (!trace->count) return link->rate_bps[direction];
  double end_s = trace->period_s ? trace->period_s : INFINITY;
  if (span_s) end_s = fmin(end_s, span_s);
  if (isinf(end_s)) end_s = fmax(trace->points[trace->count - 1].time_s, 1);
  return series_integrate(trace, end_s) / end_s;
}

static void add_link_load(LoadEstimator *estimator, ResourceKind resource, LinkId id, const LinkSpec *link,
                          const double bits[2]) {
  assert(link);
  for (Direction direction = UP; direction <= DOWN; direction++) {
    if (estimator->last_link != link)
      estimator->last_link_bps[direction] =
          link->sharing == LINK_UNSHARED ? INFINITY : get_mean_rate_bps(link, direction, estimator->span_s);
    PeakLoad *peak = update_peak(estimator, resource, bits[direction], estimator->last_link_bps[direction]);
    if (peak)
      snprintf(peak->name, sizeof peak->name, "%s %s", format_graph_link_name(&estimator->scenario->graph, id).text,
               direction == UP ? "(up)" : "(down)");
  }
  estimator->last_link = link;
}

static int compare_link_demands(const void *one, const void *other) {
  LinkId a = ((const LinkDemand *)one)->id, b = ((const LinkDemand *)other)->id;
  return a.kind != b.kind     ? (int)a.kind - (int)b.kind
         : a.index != b.index ? a.index - b.index
                              : a.other_vertex - b.other_vertex;
}

static void add_wired_link_loads(LoadEstimator *estimator, LinkDemands *demands) {
  const NetworkGraph *graph = &estimator->scenario->graph;
  if (!demands->links.count) return;
  qsort(demands->links.items, demands->links.count, sizeof(LinkDemand), compare_link_demands);
  for (const LinkDemand *demand = demands->links.items; demand < demands->links.items + demands->links.count;
       demand++) {
    WiredLink link = get_wired_link(graph, demand->id);
    LinkOrigin origin = graph->link_groups[link.group].origin;
    ResourceKind resource = origin == ORIGIN_UPLINK      ? RESOURCE_UPLINK
                            : origin == ORIGIN_MEC_LINKS ? RESOURCE_MEC
                                                         : RESOURCE_OTHER_LINK;
    add_link_load(estimator, resource, demand->id, link.spec, demand->bits);
  }
}

// The nodes in [first, end) share `cycles`, in addition to their own.
static void add_pool_load(LoadEstimator *estimator, int32_t first, int32_t end, double cycles) {
  double capacity_hz = 0;
  for (int32_t node = first; node < end; node++) {
    cycles += estimator->node_cycles[node];
    capacity_hz += get_node_capacity_hz(estimator->scenario, node);
  }
  PeakLoad *peak =
      first < end ? update_peak(estimator, get_node_tier(estimator->scenario, first), cycles, capacity_hz) : nullptr;
  if (peak) snprintf(peak->name, sizeof peak->name, "%s", format_node_name(estimator->scenario, first).text);
  if (peak && end - first > 1)
    snprintf(peak->name, sizeof peak->name, "%.20s to %.20s", format_node_name(estimator->scenario, first).text,
             format_node_name(estimator->scenario, end - 1).text);
}

// Returns the demand for `tier` by the vertex that serves it. A cell's own servers take all of its edge cycles.
static const VertexDemand *route_demand(LoadEstimator *estimator, Tier tier, LinkDemands *links) {
  const Scenario *scenario = estimator->scenario;
  VertexDemand *demands = NEW(estimator->arena, VertexDemand, scenario->graph.vertex_count);
  for (int32_t cell = 0; cell < scenario->cell_count; cell++) {
    const CellDemand *demand = &estimator->cells[cell];
    if (tier == TIER_CLOUD || !scenario->cells[cell].server_count)
      add_vertex_demand(&demands[scenario->cells[cell].vertex], tier == TIER_EDGE ? &demand->edge : &demand->cloud, 1);
  }
  route_forest_propagate(estimator->forests[tier], demands, links);
  return demands;
}

static double get_nominal_capacity_hz(const Scenario *scenario, int32_t node) {
  return get_node_group(scenario, node)->speed_hz * get_node_group(scenario, node)->cores;
}

// A pool is the servers of one cell, or consecutive cloud servers at one vertex. The pools at a vertex share its
// demand in proportion to their capacity.
static void add_tier_load(LoadEstimator *estimator, Tier tier, LinkDemands *links) {
  const Scenario *scenario = estimator->scenario;
  const VertexDemand *demands = route_demand(estimator, tier, links);
  int32_t first = tier == TIER_EDGE ? 0 : scenario->edge_count,
          end = tier == TIER_EDGE ? scenario->edge_count : scenario->server_count;
  double *vertex_hz = NEW(estimator->arena, double, scenario->graph.vertex_count);
  for (int32_t node = first; node < end; node++)
    vertex_hz[get_node_vertex(scenario, node)] += get_nominal_capacity_hz(scenario, node);
  for (int32_t pool = first, pool_end = first; pool < end; pool = pool_end) {
    int32_t cell = scenario->nodes[pool].cell, vertex = get_node_vertex(scenario, pool);
    double pool_hz = 0;
    for (; pool_end < end && scenario->nodes[pool_end].cell == cell && get_node_vertex(scenario, pool_end) == vertex;
         pool_end++)
      pool_hz += get_nominal_capacity_hz(scenario, pool_end);
    double own_cycles = cell == NO_CELL ? 0 : estimator->cells[cell].edge.cycles;
    add_pool_load(estimator, pool, pool_end, own_cycles + demands[vertex].cycles * pool_hz / vertex_hz[vertex]);
  }
  double cycles = estimator->shared_cycles[tier];
  for (const CellDemand *cell = estimator->cells; cell < estimator->cells + scenario->cell_count; cell++)
    cycles += tier == TIER_EDGE ? cell->edge.cycles : cell->cloud.cycles;
  add_pool_load(estimator, first, end, cycles);
  estimator->load.cycles += cycles;
}

static void find_peaks(LoadEstimator *estimator) {
  const Scenario *scenario = estimator->scenario;
  for (int32_t node = 0; node < scenario->node_count; node++) {
    add_pool_load(estimator, node, node + 1, 0);
    estimator->load.cycles += estimator->node_cycles[node];
  }
  for (int32_t cell = 0; cell < scenario->cell_count; cell++) {
    const LinkSpec *radio = scenario->cells[cell].radio;
    if (radio)
      add_link_load(estimator, RESOURCE_RADIO, (LinkId){.kind = LINK_RADIO, .cell = cell}, radio,
                    has_rate_per_device(&scenario->cells[cell]) ? estimator->cells[cell].max_device_bits
                                                                : estimator->cells[cell].radio_bits);
  }
  LinkDemands links = {.arena = estimator->arena};
  add_tier_load(estimator, TIER_EDGE, &links);
  add_tier_load(estimator, TIER_CLOUD, &links);
  add_wired_link_loads(estimator, &links);
}

static void find_routes(LoadEstimator *estimator, Tier tier) {
  const Scenario *scenario = estimator->scenario;
  estimator->forests[tier] = route_forest_create(estimator->arena, scenario, tier);
  for (const CellSpec *cell = scenario->cells; cell < scenario->cells + scenario->cell_count; cell++)
    estimator->has_served_station[tier] |= cell->radio && route_forest_contains(estimator->forests[tier], cell->vertex);
}

static OfferedLoad estimate_load(Arena *arena, const Scenario *scenario, Tier tier, bool includes_closed_loops) {
  Arena *scratch = arena_create(arena);
  LoadEstimator estimator = {.arena = scratch,
                             .scenario = scenario,
                             .span_s = get_arrival_span_s(scenario),
                             .includes_closed_loops = includes_closed_loops};
  find_routes(&estimator, TIER_EDGE);
  find_routes(&estimator, TIER_CLOUD);
  estimator.node_cycles = NEW(scratch, double, scenario->node_count);
  for (int32_t cell = 0; cell < scenario->cell_count && !estimator.device_bits; cell++)
    if (has_rate_per_device(&scenario->cells[cell]))
      estimator.device_bits = arena_alloc(scratch, scenario->node_count, sizeof *estimator.device_bits);
  estimator.cells = NEW(scratch, CellDemand, scenario->cell_count);
  DemandContext context = create_demand_context(scratch, scenario, tier);
  double *named_cycles = NEW(scratch, double, context.name_count);
  for (int32_t i = 0; i < scenario->workload_count; i++)
    add_workload(&estimator, &context, &scenario->workloads[i], named_cycles);
  distribute_group_demand(&estimator, named_cycles, context.name_count);
  distribute_roaming_demand(&estimator);
  find_peaks(&estimator);
  arena_destroy(scratch);
  return estimator.load;
}

OfferedLoad estimate_offered_load(Arena *arena, const Scenario *scenario, Tier tier) {
  return estimate_load(arena, scenario, tier, true);
}

OfferedLoad estimate_open_load(Arena *arena, const Scenario *scenario, Tier tier) {
  return estimate_load(arena, scenario, tier, false);
}
