// Cells and their nodes.
#include "sim/scenario/node_speeds.h"
#include "sim/scenario/read_planning.h"
#include "sim/scenario/read_services.h"
#include "sim/scenario/reading.h"

#include <gsl/gsl_sort_double.h>
#include <string.h>

// One entry of `devices`, `edge` or `cloud`.
typedef struct {
  NodeGroup group;
  int32_t count; // in each of its cells
  const Point *positions;
} GroupEntry;

// Consecutive entries.
typedef struct {
  int32_t first, count;
} EntryRange;

typedef struct {
  const char *name;
  int32_t count;
  EntryRange devices, edge;
  const LinkSpec *radio, *uplink;
  const Point *positions;
  VertexList sites;           // empty without `site`
  int32_t earlier_cell_count; // in `sites`, switches are numbered from this on
} CellEntry;

typedef struct {
  Reader *reader;
  LIST(GroupEntry) entries;
  LIST(CellEntry) cell_entries;
  int64_t tier_sizes[TIER_COUNT], node_count;
  NodeSpec *nodes;
  int32_t *member_counts; // nodes created so far, by group
} Topology;

static const Key CELL_KEYS[] = {
    KEY_AT("count", KEY_COUNT, CellEntry, count,
           "The number of cells in the group; by default 1, or one for each listed position or site", .minimum = 1,
           .maximum = MAX_CELLS),
    KEY_AT("name", KEY_STRING, CellEntry, name,
           "Names the group, and its members with an index, in `links`, `site`, `from`, `faults`, dotted paths and "
           "results"),
    CUSTOM_KEY("site", "A switch, a group or list of them, or `topology` for all of the file's. The cells are divided "
                       "evenly among them, with no link in between"),
    CUSTOM_KEY("devices", "The devices of each cell: a group, or a list of groups. They stay attached to it"),
    CUSTOM_KEY("radio", "The link that a cell's devices share; without one they can only compute locally"),
    CUSTOM_KEY("edge", "The edge servers of each cell: a group, or a list of groups"),
    CUSTOM_KEY("uplink", "Each cell's link to the cloud"),
    CUSTOM_KEY("positions", "The positions of the stations; give them for all groups or for none"),
    {0},
};

static const Key NODE_KEYS[] = {
    DISTRIBUTION_KEY("speed", GroupEntry, group.speed_distribution, SPEED,
                     "The speed of each core; a distribution is drawn for each node and replication. A server needs "
                     "one; a device without one is a sensor, which computes nothing",
                     .positive = true),
    KEY_AT("count", KEY_COUNT, GroupEntry, count,
           "The number of nodes in the group; by default 1, or one for each listed position", .maximum = MAX_NODES),
    KEY_AT("name", KEY_STRING, GroupEntry, group.name,
           "Names the group in `from`, `pin`, `times`, `faults` and dotted paths"),
    KEY_AT("cores", KEY_COUNT, GroupEntry, group.cores, "The core count; a task uses one core", .default_value = "1",
           .minimum = 1, .maximum = MAX_CORES),
    KEY_AT("sharing", KEY_CHOICE, GroupEntry, group.sharing,
           "Tasks run in order of arrival, all at once on equal shares, by priority, by deadline, without ever "
           "waiting, or "
           "in one FIFO queue for each source, whose first tasks get equal shares",
           .default_value = "fifo", CHOICES("fifo", "fair", "priority", "edf", "none", "fair_per_source")),
    KEY_AT("preemptive", KEY_FLAG, GroupEntry, group.is_preemptive,
           "Under `priority` and `edf`, a better task suspends the worst running one, which later resumes",
           .default_value = "false"),
    KEY_AT("queue_limit", KEY_COUNT, GroupEntry, group.queue_limit, "Tasks that may wait for a core; more are dropped",
           .default_value = "unlimited", .unlimited = true),
    NUMBER_KEY("memory", GroupEntry, group.memory_bits, SIZE, "For the instances of services and their KV caches",
               .default_value = "unlimited", .unlimited = true),
    NUMBER_KEY("storage", GroupEntry, group.storage_bits, SIZE, "For the images of services",
               .default_value = "unlimited", .unlimited = true),
    KEY_AT("eviction", KEY_CHOICE, GroupEntry, group.eviction,
           "Which idle instance or image makes room: the least recently used, or the least frequently used",
           .default_value = "lru", CHOICES("lru", "lfu")),
    CUSTOM_KEY("energy", "Energy for each input bit or each cycle, as `20 nJ/bit` or `1 nJ/cycle`"),
    NUMBER_KEY("capacitance", GroupEntry, group.capacitance, NONE,
               "Each cycle costs capacitance × speed² joules, as with `1e-27`", .default_value = "0", .maximum = 1),
    NUMBER_KEY("idle_power", GroupEntry, group.idle_power_w, POWER, "The power while the node is up",
               .default_value = "0 W"),
    NUMBER_KEY("busy_power", GroupEntry, group.busy_power_w, POWER,
               "The power when all cores are busy; by default `idle_power`"),
    NUMBER_KEY("min_speed", GroupEntry, group.min_speed_hz, SPEED,
               "In place of `speed_levels`: a policy may choose any speed from this to `speed`", .positive = true),
    CUSTOM_KEY("speed_levels", "A list of lower speeds that a policy may choose for a task",
               .dimension = DIMENSION_SPEED, .positive = true),
    {0},
};

static const Key SERVER_KEYS[] = {
    CUSTOM_KEY("autoscaling", "Switches servers on and off with their load; `count` is the maximum"),
    {0},
};

static const Key CLOUD_KEYS[] = {
    CUSTOM_KEY("site", "The cell or switch that the group is at; several give a copy of the group at each. Without it, "
                       "the group lies behind the uplinks"),
    {0},
};

static const Key DEVICE_KEYS[] = {
    NUMBER_KEY("transmit_power", GroupEntry, group.transmit_power_w, POWER,
               "The transmit power, in place of the radio's `transmit_power`", .positive = true),
    NUMBER_KEY("battery", GroupEntry, group.battery_j, ENERGY,
               "The battery capacity; the device shuts down when it is depleted", .positive = true),
    NUMBER_KEY("battery_initial", GroupEntry, group.battery_initial, NONE,
               "The fraction of `battery` that is charged at the start", .default_value = "100%", .maximum = 1),
    CUSTOM_KEY(
        "harvest_power",
        "Charges the battery: a power, a distribution that is drawn at each `harvest_interval`, or `{trace: FILE}`",
        .dimension = DIMENSION_POWER),
    NUMBER_KEY("harvest_interval", GroupEntry, group.harvest.interval_s, TIME,
               "The time between the draws of `harvest_power`; by default `slot`, or else 1 s", .minimum = 1e-6),
    NUMBER_KEY("restart_level", GroupEntry, group.restart_level, NONE,
               "With `harvest_power`: the fraction of `battery` at which a depleted device comes up again",
               .default_value = "10%", .minimum = 1e-6, .maximum = 1),
    {0},
};

static const Key ROAMING_KEYS[] = {
    CUSTOM_KEY("positions", "Where the devices start; needed unless a movement file gives them"),
    CUSTOM_KEY("movement", "The mobility model; without it they are stationary"),
    {0},
};

const Section CELL_SECTION = {"a group of cells", "`cells.N`", {CELL_KEYS}};
const Section SERVER_SECTION = {"a server", "`cells.N.edge`", {NODE_KEYS, SERVER_KEYS, TARIFF_KEYS}};
const Section CLOUD_SECTION = {"a server of the cloud", "`cloud`", {NODE_KEYS, SERVER_KEYS, TARIFF_KEYS, CLOUD_KEYS}};
const Section DEVICE_SECTION = {"a cell's device", "`cells.N.devices`", {NODE_KEYS, DEVICE_KEYS}};
const Section ROAMING_SECTION = {"a top-level device", "`devices`", {NODE_KEYS, DEVICE_KEYS, ROAMING_KEYS}};

static void read_node_energy(const Value *map, NodeGroup *group) {
  const Value *energy = map_find(map, "energy"), *busy = map_find(map, "busy_power");
  if (energy && value_has_dimension(energy, DIMENSION_ENERGY_PER_CYCLE))
    group->energy_j_per_cycle = read_number(&(Key){.name = "energy", .dimension = DIMENSION_ENERGY_PER_CYCLE}, energy);
  else if (energy)
    group->energy_j_per_bit = read_number(&(Key){.name = "energy", .dimension = DIMENSION_ENERGY_PER_BIT}, energy);
  if (!busy)
    group->busy_power_w = group->idle_power_w;
  else if (group->busy_power_w < group->idle_power_w)
    raise_input_error(
        busy->location,
        "busy_power (%g W) is below idle_power (%g W); write the node's total power when all its cores are busy",
        group->busy_power_w, group->idle_power_w);
}

static void read_speed_levels(Reader *reader, const Value *list, NodeGroup *group) {
  int32_t count = list_get_count(list);
  double *levels = NEW(reader->arena, double, count + 1);
  for (int32_t i = 0; i < count; i++) {
    const Value *level = list_get_item(list, i);
    levels[i] = read_number(section_find_key(&SERVER_SECTION, "speed_levels"), level);
    if (levels[i] > group->speed_hz)
      raise_input_error(level->location, "speed_levels: %s is above the node's speed; make `speed` the highest level",
                        level->text);
  }
  levels[count] = group->speed_hz;
  gsl_sort(levels, 1, count + 1);
  for (int32_t i = 0; i <= count; i++)
    if (i == count || levels[i] < levels[i + 1]) levels[group->speed_level_count++] = levels[i];
  group->speed_levels_hz = levels;
}

static void read_continuous_speed(Reader *reader, const Value *map, NodeGroup *group) {
  reject_unused_key(map, "speed_levels", "beside `min_speed`");
  const Value *min_speed = map_find(map, "min_speed");
  if (group->min_speed_hz > group->speed_hz)
    raise_input_error(min_speed->location, "min_speed is %.60s, which is above the node's speed; write at most %s",
                      min_speed->text, quantity_format(group->speed_hz, DIMENSION_SPEED).text);
  set_continuous_speed_levels(group, NEW(reader->arena, double, MAX_CONTINUOUS_SPEED_LEVELS));
}

static void check_scheduler_keys(const Value *map, const NodeGroup *group) {
  if (group->sharing == SHARING_NONE && group->queue_limit != INT32_MAX)
    reject_unused_key(map, "queue_limit", "with `sharing: none`, where no task waits");
  if (group->is_preemptive && group->sharing != SHARING_PRIORITY && group->sharing != SHARING_EDF)
    reject_unused_key(map, "preemptive", "unless `sharing` is `priority` or `edf`");
}

static void raise_missing_speed_error(void *map) {
  raise_input_error(((const Value *)map)->location, "a server needs `speed`; add it, as in `speed: 4 GHz`");
}

static void check_missing_speed(const Value *map, Tier tier) {
  static const char *const PROCESSOR_KEYS[] = {"cores",       "sharing",    "preemptive", "queue_limit",
                                               "memory",      "storage",    "eviction",   "energy",
                                               "capacitance", "busy_power", "min_speed",  "speed_levels"};
  if (tier != TIER_LOCAL) {
    try_checking(raise_missing_speed_error, (void *)map, REPLACEMENT_LOCAL);
    return;
  }
  for (int i = 0; i < COUNT_OF(PROCESSOR_KEYS); i++) {
    const Value *value = map_find(map, PROCESSOR_KEYS[i]);
    if (value)
      raise_input_error(
          value->location,
          "%s has no effect on a device without `speed`, which computes nothing; add `speed`, or remove it",
          PROCESSOR_KEYS[i]);
  }
}

static void register_name(Reader *reader, const Value *name, NodeGroup *group) {
  if (is_reserved_name(name->text))
    raise_input_error(name->location, "the name '%s' already means a tier, a node or a cell; choose another",
                      name->text);
  group->name_id = string_table_add(reader->scratch, &reader->group_names, name->text);
  if (group->name_id == reader->named_groups.count)
    LIST_PUSH(reader->scratch, reader->named_groups, (NamedGroup){.name = name->text, .tier = group->tier});
  if (reader->named_groups.items[group->name_id].tier != group->tier)
    raise_input_error(name->location, "the name '%.60s' is taken by a group of another tier; choose another",
                      name->text);
}

static void read_device_locations(const Topology *topology, const Value *map, GroupEntry *entry, int32_t index) {
  Reader *reader = topology->reader;
  if (!reader->scenario->has_positions)
    raise_input_error(map->location,
                      "top-level devices attach by position, but the cells have none; give them `positions`, or move "
                      "`devices` into a cell");
  const Value *movement = map_find(map, "movement"), *positions = map_find(map, "positions");
  if (movement) entry->positions = read_movement(reader, movement, &entry->group.movement, &entry->count);
  if (entry->positions)
    reject_unused_key(map, "positions", "beside a movement file");
  else if (positions)
    entry->positions =
        read_positions(reader, positions, &entry->count,
                       (RandomLayout){.index = topology->entries.count, .stream = 2 * (uint64_t)index + 1});
  else
    raise_input_error(map->location,
                      "top-level devices need `positions`; add them, as in `positions: {random: [2 km, 2 km]}`");
}

// Returns the vertices at which a cloud group has a copy.
static VertexList read_cloud_sites(Reader *reader, const Value *site) {
  if (!site) return (VertexList){.first = reader->scenario->graph.cloud_vertex, .count = 1};
  reader->has_sites = true;
  return vertex_names_read(&reader->vertex_names, "site", site);
}

static EntryRange read_groups(Topology *topology, const Section *section, const Value *list, Tier tier, int32_t cells) {
  Reader *reader = topology->reader;
  int32_t first = topology->entries.count;
  for (int32_t i = 0; i < list_get_count(list); i++) {
    const Value *map = list_get_item(list, i);
    GroupEntry entry = {.group = {.tier = tier, .name_id = -1, .location = map->location}, .count = -1};
    read_section(reader, section, map, &entry);
    if (!map_find(map, "speed")) check_missing_speed(map, tier);
    entry.group.speed_hz = distribution_get_mean(&entry.group.speed_distribution);
    read_node_energy(map, &entry.group);
    if (entry.group.min_speed_hz > 0)
      read_continuous_speed(reader, map, &entry.group);
    else
      read_speed_levels(reader, map_find(map, "speed_levels"), &entry.group);
    check_scheduler_keys(map, &entry.group);
    if (tier == TIER_LOCAL) read_harvest(reader, map, &entry.group);
    if (tier != TIER_LOCAL) entry.group.tariff = read_tariff(reader, map, &entry.group);
    if (entry.group.name) register_name(reader, map_find(map, "name"), &entry.group);
    if (section == &ROAMING_SECTION) read_device_locations(topology, map, &entry, i);
    if (entry.count < 0) entry.count = 1;
    entry.group.autoscaling = read_autoscaling(reader, map, entry.count);
    VertexList sites = tier == TIER_CLOUD ? read_cloud_sites(reader, map_find(map, "site"))
                                          : (VertexList){.first = NO_VERTEX, .count = 1};
    topology->tier_sizes[tier] += (int64_t)entry.count * cells * sites.count;
    topology->node_count += (int64_t)entry.count * cells * sites.count;
    if (topology->node_count > MAX_NODES)
      raise_input_error(map->location, "the scenario has %lld nodes, and the limit is %d; lower a count",
                        (long long)topology->node_count, MAX_NODES);
    for (int32_t site = 0; entry.count && site < sites.count; site++) {
      entry.group.vertex = vertex_list_get(sites, site);
      LIST_PUSH(reader->scratch, topology->entries, entry);
    }
  }
  return (EntryRange){first, topology->entries.count - first};
}

static void read_cell_sites(Reader *reader, const Value *site, CellEntry *entry) {
  reader->has_sites = true;
  entry->sites = vertex_names_read(&reader->vertex_names, "site", site);
  entry->earlier_cell_count = reader->scenario->cell_count;
  if (entry->count < 0) entry->count = entry->sites.count;
  if (entry->count % entry->sites.count)
    raise_input_error(
        site->location,
        "site names %d vertices, and the group has %d cells in all; make `count` a multiple of %d, or remove it",
        entry->sites.count, entry->count, entry->sites.count);
}

static int32_t get_cell_vertex(const Scenario *scenario, const CellEntry *entry, int32_t member) {
  int32_t site = vertex_list_get(entry->sites, member / (entry->count / entry->sites.count));
  return site < entry->earlier_cell_count ? scenario->cells[site].vertex
                                          : site - entry->earlier_cell_count + scenario->cell_count;
}

static void read_cell_entry(Topology *topology, const Value *map, int32_t index) {
  Reader *reader = topology->reader;
  Scenario *scenario = reader->scenario;
  CellEntry entry = {.count = -1};
  read_section(reader, &CELL_SECTION, map, &entry);
  const Value *positions = map_find(map, "positions");
  if (!index) scenario->has_positions = positions;
  if (scenario->has_positions != (positions != nullptr))
    raise_input_error(map->location,
                      "some groups of cells have `positions` and others do not; give them for all or for none");
  if (positions)
    entry.positions = read_positions(
        reader, positions, &entry.count,
        (RandomLayout){.is_of_stations = true, .index = scenario->cell_count, .stream = 2 * (uint64_t)index});
  if (map_find(map, "site")) read_cell_sites(reader, map_find(map, "site"), &entry);
  if (entry.count < 0) entry.count = 1;
  if (entry.count > MAX_CELLS - scenario->cell_count)
    raise_input_error(map->location, "the scenario has more than %d cells, which is the limit; lower a count",
                      MAX_CELLS);
  scenario->cell_count += entry.count;
  vertex_names_add_cells(&reader->vertex_names, map_find(map, "name"), entry.count, map_find(map, "count"));
  entry.devices = read_groups(topology, &DEVICE_SECTION, map_find(map, "devices"), TIER_LOCAL, entry.count);
  entry.edge = read_groups(topology, &SERVER_SECTION, map_find(map, "edge"), TIER_EDGE, entry.count);
  entry.radio = read_radio(reader, map_find(map, "radio"), scenario->has_positions);
  entry.uplink = read_uplink(reader, map_find(map, "uplink"));
  LIST_PUSH(reader->scratch, topology->cell_entries, entry);
}

// Numbers the nodes of these entries from `node` on, and returns the next number.
static int32_t create_nodes(Topology *topology, EntryRange entries, int32_t cell, int32_t node) {
  Reader *reader = topology->reader;
  for (int32_t group = entries.first; group < entries.first + entries.count; group++) {
    const GroupEntry *entry = &topology->entries.items[group];
    for (int32_t end = node + entry->count; node < end; node++) {
      topology->nodes[node] = (NodeSpec){group, topology->member_counts[group]++, cell};
      if (entry->group.name) LIST_PUSH(reader->arena, reader->named_groups.items[entry->group.name_id].nodes, node);
    }
  }
  return node;
}

// Returns the number of the first device after those of the cells.
static int32_t create_cells(Topology *topology) {
  Scenario *scenario = topology->reader->scenario;
  CellSpec *cells = NEW(topology->reader->arena, CellSpec, scenario->cell_count);
  GraphBuilder *builder = &topology->reader->graph_builder;
  scenario->cells = cells;
  int32_t cell = 0, server = 0, device = scenario->server_count;
  for (int32_t i = 0; i < topology->cell_entries.count; i++) {
    const CellEntry *entry = &topology->cell_entries.items[i];
    for (int32_t member = 0; member < entry->count; member++, cell++) {
      cells[cell] = (CellSpec){.radio = entry->radio,
                               .uplink = entry->uplink,
                               .first_server = server,
                               .vertex = entry->sites.count ? get_cell_vertex(scenario, entry, member) : cell,
                               .uplink_link = NO_LINK};
      if (entry->positions) cells[cell].position = entry->positions[member];
      server = create_nodes(topology, entry->edge, cell, server);
      device = create_nodes(topology, entry->devices, cell, device);
      cells[cell].server_count = server - cells[cell].first_server;
      if (!entry->uplink) continue;
      if (!member)
        graph_builder_begin_group(builder, (LinkGroup){.origin = ORIGIN_UPLINK, .spec = entry->uplink},
                                  entry->uplink->location);
      cells[cell].uplink_link = builder->links.count;
      graph_builder_add_link(builder, cell, scenario->graph.cloud_vertex, entry->uplink);
    }
  }
  return device;
}

static void set_device_positions(Topology *topology) {
  Scenario *scenario = topology->reader->scenario;
  Point *points = NEW(topology->reader->arena, Point, scenario->node_count - scenario->server_count);
  for (int32_t node = scenario->server_count; node < scenario->node_count; node++) {
    NodeSpec spec = scenario->nodes[node];
    points[node - scenario->server_count] = spec.cell == NO_CELL
                                                ? topology->entries.items[spec.group].positions[spec.member]
                                                : scenario->cells[spec.cell].position;
  }
  scenario->device_positions = points;
}

static void require_radio(const Topology *topology, InputLocation location) {
  for (int32_t i = 0; i < topology->cell_entries.count; i++)
    if (topology->cell_entries.items[i].radio) return;
  raise_input_error(location, "top-level devices have no station to attach to; give a cell a `radio`");
}

void read_topology(Reader *reader, const Value *root) {
  Scenario *scenario = reader->scenario;
  Topology topology = {.reader = reader};
  const Value *cells = map_find(root, "cells"), *devices = map_find(root, "devices");
  for (int32_t i = 0; i < list_get_count(cells); i++) read_cell_entry(&topology, list_get_item(cells, i), i);
  vertex_names_finish(&reader->vertex_names, &scenario->graph);
  EntryRange cloud = read_groups(&topology, &CLOUD_SECTION, map_find(root, "cloud"), TIER_CLOUD, 1);
  EntryRange roaming = read_groups(&topology, &ROAMING_SECTION, devices, TIER_LOCAL, 1);
  if (!scenario->cell_count || !topology.node_count)
    raise_input_error(cells->location, "cells has no nodes; add one, as in `- edge: {speed: 4 GHz}`");
  if (roaming.count) require_radio(&topology, devices->location);

  reader->graph_builder = (GraphBuilder){.arena = reader->arena, .scenario = scenario};
  scenario->edge_count = topology.tier_sizes[TIER_EDGE];
  scenario->server_count = scenario->edge_count + topology.tier_sizes[TIER_CLOUD];
  scenario->node_count = topology.node_count;
  scenario->nodes = topology.nodes = NEW(reader->arena, NodeSpec, scenario->node_count);
  scenario->group_count = topology.entries.count;
  topology.member_counts = NEW(reader->scratch, int32_t, scenario->group_count);
  create_nodes(&topology, roaming, NO_CELL, create_cells(&topology));
  create_nodes(&topology, cloud, NO_CELL, scenario->edge_count);

  NodeGroup *groups = NEW(reader->arena, NodeGroup, scenario->group_count);
  for (int32_t i = 0; i < topology.entries.count; i++) groups[i] = topology.entries.items[i].group;
  for (int32_t i = cloud.first; i < cloud.first + cloud.count; i++)
    groups[i].vertex = resolve_site(scenario, groups[i].vertex);
  scenario->groups = groups;
  if (!scenario->has_positions) return;
  set_device_positions(&topology);
  set_default_movement_areas(scenario, groups);
}
