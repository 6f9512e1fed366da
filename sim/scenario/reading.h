// State and functions shared by the read_*.c files, which convert a YAML document to a Scenario.
#pragma once

#include "sim/core/string_table.h"
#include "sim/core/suggestion.h"
#include "sim/scenario/error_list.h"
#include "sim/scenario/formats/keys.h"
#include "sim/scenario/formats/positions.h"
#include "sim/scenario/formats/workflow.h"
#include "sim/scenario/network_graph_builder.h"
#include "sim/scenario/scenario.h"
#include "sim/scenario/scenario_limits.h"
#include "sim/scenario/sections.h"
#include "sim/scenario/shared_clock.h"
#include "sim/scenario/units.h"
#include "sim/scenario/value.h"
#include "sim/scenario/vertex_names.h"

// Parsed input files, shared by all points of a sweep.
typedef struct {
  Arena *arena;
  StringTable keys;
  LIST(const void *) results;
} FileCache;

// Node numbers, ascending.
typedef struct {
  const int32_t *items;
  int32_t count;
} NodeList;

// The groups of one name.
typedef struct {
  const char *name;
  Tier tier;
  LIST(int32_t) nodes;
} NamedGroup;

typedef struct {
  Arena *arena, *scratch; // `arena` owns the scenario; `scratch` is destroyed after reading
  Scenario *scenario;
  const char *path; // of the scenario
  FileCache *cache;
  SharedClock *clock;
  StringTable input_names, input_notes;
  PathList input_files;
  MapOrigin map;
  StringTable group_names;
  LIST(NamedGroup) named_groups; // by name_id
  const int32_t *tier_nodes[TIER_COUNT];
  bool has_sites; // a cell or a cloud group has a `site`
  GraphBuilder graph_builder;
  VertexNames vertex_names;
  const LinkSpec *topology_defaults; // for the edges of the topology file
  StringTable link_group_names;
  StringTable service_names, service_group_names; // indexed as in the ServiceCatalog
  LIST(int32_t) named_link_groups;                // by index in `link_group_names`
} Reader;

// Key tables. Further members of Key, such as `.default_value`, follow the help.
#define KEY_AT(key, kind, Type, member, ...)                                                                           \
  {.name = key, .type = kind, .offset = offsetof(Type, member), .help = __VA_ARGS__}
#define NUMBER_KEY(key, Type, member, unit, ...)                                                                       \
  KEY_AT(key, KEY_NUMBER, Type, member, __VA_ARGS__, .dimension = DIMENSION_##unit)
#define DISTRIBUTION_KEY(key, Type, member, unit, ...)                                                                 \
  KEY_AT(key, KEY_DISTRIBUTION, Type, member, __VA_ARGS__, .dimension = DIMENSION_##unit)
#define CUSTOM_KEY(key, ...) {.name = key, .type = KEY_CUSTOM, .help = __VA_ARGS__}
#define CHOICES(...)                                                                                                   \
  .choices = (const char *const[]) {                                                                                   \
    __VA_ARGS__, nullptr                                                                                               \
  }

// read_keys.c

// As try_reading, for `read(reader, value, context)`.
bool try_reading_value(Reader *reader, void (*read)(Reader *reader, const Value *value, void *context),
                       const Value *value, void *context);

// While errors are being listed, the following continue after most errors, with a valid value in place of the input.

// Raises an input error for an unknown or missing key, and stores all but the KEY_CUSTOM values in `out`. A NULL `map`
// gives the defaults.
void read_section(Reader *reader, const Section *section, const Value *map, void *out);
// Returns the one key of `names` that `map` has; none or several are an input error. `names` ends with NULL.
const char *read_alternative(const Value *map, const char *subject, const char *const *names);
// Raises an input error if `map` has `key`. `reason` completes "KEY has no effect ...".
void reject_unused_key(const Value *map, const char *key, const char *reason);
double read_number(const Key *key, const Value *value);
int32_t read_count(const Key *key, const Value *value);
const char *read_string(const char *subject, const Value *value);
// Returns an index in `choices`, which ends with NULL.
int read_choice(const char *subject, const char *const *choices, const Value *value);
// A path in the file is relative to the file, and one in an override to the working directory.
const char *read_path(Reader *reader, const char *subject, const Value *value);
void register_input_file(Reader *reader, const char *path);
// Returns the cache slot for `path` parsed with `options`; it holds NULL on a miss. `options` may be NULL.
const void **get_cache_slot(Reader *reader, const char *kind, const char *path, const Value *options);

// read_tables.c

// Reads `where` of `map` into `options`, whose `date_format` must be set. `arena` owns the filters.
void read_row_filters(Arena *arena, const Value *map, TableOptions *options);
// Reads `{trace: FILE, ...}`, on the clock that dated files share. The keys of `section` fill a SeriesOptions.
TimeSeries read_time_series(Reader *reader, const Section *section, const Value *map, const Column *column);
// Raises an input error if `map` has a key that is not in `used_keys`, which ends with NULL.
void reject_keys_except(const Value *map, const char *const *used_keys, const char *reason);
// Adds a line to the list of input files that `check` prints.
void add_input_note(Reader *reader, const char *path, const char *description);

// read_distribution.c

Distribution read_distribution(Reader *reader, const Key *key, const Value *value);
// A distribution of integers, with an upper bound.
Distribution read_count_distribution(Reader *reader, const Key *key, const Value *value);
double get_max_count(const Distribution *distribution);
// Whether a quantity, or any parameter of a distribution, has this dimension.
bool value_has_dimension(const Value *value, Dimension dimension);

// read_targets.c

// Whether a name means a tier or a single node, and so cannot be a group's.
bool is_reserved_name(const char *name);
// Returns N if `text` is `prefix` followed by the integer N, and -1 otherwise.
int32_t parse_numbered_name(const char *text, const char *prefix);
// A node, a group or a tier, with at least one node in it.
Target read_target(Reader *reader, const char *subject, const Value *value);
Tier get_target_tier(const Reader *reader, Target target);
NodeList get_target_nodes(Reader *reader, Target target);
int compare_nodes(const void *one, const void *other);
// Returns the cells or switches that `value` names, or an empty list. A node, node group or tier of that name wins.
VertexList find_target_vertices(Reader *reader, const char *subject, const Value *value);

// read_link_names.c

typedef LIST(LinkId) LinkIdList;

// Names the graph builder's current group.
void register_link_group_name(Reader *reader, const Value *name);
// Returns the links that `value` names, or an empty list if it does not have the form of a link's name.
LinkIdList find_named_links(Reader *reader, const Value *value);
[[noreturn]] void raise_unknown_link_error(Reader *reader, const Value *value);

// read_links.c

extern const Key LINK_KEYS[], DOWN_KEYS[];

// `section` has LINK_KEYS, and no other keys but DOWN_KEYS and custom ones.
const LinkSpec *read_wired_link(Reader *reader, const Section *section, const Value *map);

// The parts of a scenario, in the order in which they are read.

void read_scenario(Reader *reader, const Value *root);
// Reads `topology` and `switches`.
void read_switches(Reader *reader, const Value *root);
void read_topology(Reader *reader, const Value *root);
// Reads `harvest_power` from the map of a group of devices, and checks its other battery keys.
void read_harvest(Reader *reader, const Value *map, NodeGroup *group);
const LinkSpec *read_radio(Reader *reader, const Value *map, bool has_positions);
const LinkSpec *read_uplink(Reader *reader, const Value *map);
// Adds the links of `mec_links`, `topology` and `links`, and finishes the graph.
void read_wired_links(Reader *reader, const Value *root);
// `*count` is -1 if the group gives none. `stream` selects the group's random stream.
// `layout` has the `is_of_stations`, `index` and `stream` that random positions would have.
const Point *read_positions(Reader *reader, const Value *map, int32_t *count, RandomLayout layout);
// Returns the starting points if the movement gives them, and NULL otherwise.
const Point *read_movement(Reader *reader, const Value *map, Movement *movement, int32_t *count);
// Sets each unspecified random waypoint area to the bounding box of all stations and devices.
void set_default_movement_areas(const Scenario *scenario, NodeGroup *groups);
void read_faults(Reader *reader, const Value *list);
void read_workloads(Reader *reader, const Value *list);
// Reads `task` or `dag` from a workload's map. Its sources must be set.
void read_job(Reader *reader, const Value *map, Workload *workload);
void read_arrivals(Reader *reader, const Value *map, Workload *workload);
void read_arrival_trace(Reader *reader, const Value *map, Workload *workload);
// Reads the keys of ARRIVAL_WINDOW_KEYS: `start_time` and `end_time`.
void read_arrival_window(const Value *map, Arrivals *arrivals);
extern const Key ARRIVAL_WINDOW_KEYS[];
void check_connectivity(Reader *reader);

// read_policies.c

typedef struct {
  const PolicySchema *const *catalog;
  const char **labels; // selected by the user; with none, all of the file's are read
  int32_t label_count;
  bool skips_unknown;
} PolicySelection;

// Adds the selected policies that the scenario does not list.
const Value *add_selected_policies(Arena *arena, const Value *root, const PolicySelection *selection);
// False if `canonical_path` lies within a policy that is not selected.
bool is_policy_path_selected(const Value *root, const PolicySelection *selection, const char *canonical_path);
void read_policies(Reader *reader, const Value *root, const PolicySelection *selection);

// Returns the scenario's default seed if `value` is NULL.
uint64_t read_seed(const Value *value);
