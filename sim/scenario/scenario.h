// One validated scenario, in base units. It never changes once read, so threads share it.
#pragma once

#include "sim/scenario/graph.h"
#include "sim/scenario/key.h"
#include "sim/scenario/network_graph.h"
#include "sim/scenario/planning.h"
#include "sim/scenario/series.h"
#include "sim/scenario/services.h"

// The source of a job that has no device; used in place of a node index.
constexpr int32_t CONTROLLER = -1;

typedef struct {
  double x_m, y_m;
} Point;

// Stations or devices whose positions are uniform over a rectangle, and are drawn for each replication.
typedef struct RandomLayout {
  const struct RandomLayout *next;
  bool is_of_stations;
  int32_t index; // of the first cell, or of the devices' group
  int32_t count;
  Point corner, size;
  uint64_t stream;
} RandomLayout;

// Nodes

typedef enum {
  SHARING_FIFO,
  SHARING_FAIR,
  SHARING_PRIORITY,
  SHARING_EDF,
  SHARING_NONE,
  SHARING_FAIR_PER_SOURCE
} NodeSharing;

typedef struct {
  double time_s;
  Point point;
} Waypoint;

// Straight lines between waypoints in order of time. The device is stationary before the first and after the last.
typedef struct {
  const Waypoint *waypoints;
  int32_t count;
  double entry_s, exit_s; // the device exists between these times, inclusive; 0 and infinity if it always does
} Track;

typedef struct {
  enum { MOVEMENT_NONE, MOVEMENT_RANDOM_WAYPOINT, MOVEMENT_TRACKS } kind;
  Distribution speed_mps, pause_s; // of random waypoint; the speed is above 0
  Point low, high;                 // corners of its area, which is not degenerate
  const Track *tracks;             // one for each device of the group, by NodeSpec.member
  InputLocation location;
} Movement;

// The power that charges a battery.
typedef struct {
  bool is_given;
  Distribution power_w; // drawn for each device
  double interval_s;    // between those draws
  TimeSeries trace;     // in place of `power_w`, if it has points
} Harvest;

// Identical nodes: one entry of `devices`, `edge` or `cloud`, over all the cells that it is repeated in.
typedef struct {
  const char *name; // NULL if it has none
  int32_t name_id;  // shared by the groups of one name; -1 if it has none
  Tier tier;
  double speed_hz;                 // the mean, if `speed_distribution` is not constant; 0 for a sensor
  Distribution speed_distribution; // see scenario_draw_speeds
  int32_t cores;
  NodeSharing sharing;
  bool is_preemptive;
  int32_t queue_limit; // tasks that may wait for a core; INT32_MAX for no limit
  double energy_j_per_bit, energy_j_per_cycle, capacitance;
  double idle_power_w, busy_power_w;
  double battery_j;                      // devices only; 0 for none
  double transmit_power_w;               // devices only; 0 for that of the radio
  double battery_initial, restart_level; // fractions of `battery_j`
  Harvest harvest;
  double memory_bits, storage_bits; // for services; may be infinite
  enum { EVICTION_LRU, EVICTION_LFU } eviction;
  const Autoscaling *autoscaling; // servers only; NULL for none
  const Tariff *tariff;           // servers only; NULL for none
  const double *speed_levels_hz;  // ascending; the last is `speed_hz`, so there is at least one
  int32_t speed_level_count;
  double min_speed_hz; // above 0: any speed from it to `speed_hz` may be used, and the levels are only examples
  Movement movement;
  int32_t vertex; // cloud groups only: their `site`, or the cloud vertex
  InputLocation location;
} NodeGroup;

typedef struct {
  int32_t group;
  int32_t member; // its index within the group
  int32_t cell;   // NO_CELL for the cloud, and for a device with a position, which attaches to the best station
} NodeSpec;

constexpr int32_t NO_CELL = -1;

// Links

// A radio's propagation model. Used if stations have positions.
typedef struct {
  double bandwidth_hz;       // above 0: a device's rate is its Shannon capacity, at most `rate_bps`
  double transmit_power_w;   // the device's
  double station_power_w;    // the station's
  double noise_w;            // over the whole bandwidth
  double reference_loss_db;  // at 1 m
  double path_loss_exponent; // above 0
  double shadowing_db;       // standard deviation
  enum { FADING_NONE, FADING_RAYLEIGH, FADING_RICIAN } fading;
  double rician_k; // linear
  double range_m;  // may be infinite
  enum { ACCESS_TDMA, ACCESS_OFDMA } access;
  int32_t number, frequency_reuse; // NO_CHANNEL and 0 if not given; see radio_channels.h
  enum { INTERFERENCE_ACTIVE, INTERFERENCE_FULL_BUFFER } interference;
  double interference_tolerance; // negative if not given
} Channel;

constexpr int32_t NO_CHANNEL = -1;

typedef enum { TECHNOLOGY_SHARED_LINK, TECHNOLOGY_WIFI, TECHNOLOGY_LTE } Technology;

typedef struct LinkSpec {
  double rate_bps[2];  // by Direction; may be infinite; with a trace, its maximum
  TimeSeries trace[2]; // of the rate; empty if `channel.bandwidth_hz` is set
  double latency_s;
  enum { LINK_FAIR, LINK_UNSHARED, LINK_PER_DEVICE } sharing;
  enum { TRANSMIT_QUEUE_NONE, TRANSMIT_QUEUE_FIFO } transmit_queue; // of a radio
  double energy_j_per_bit;
  Charges charges_per_bit;
  double packet_loss;    // a probability, on ns-3
  Technology technology; // of a radio, on ns-3
  Channel channel;       // of a radio
  InputLocation location, sharing_location, rate_location[2];
} LinkSpec;

typedef struct {
  const LinkSpec *radio, *uplink; // NULL if it has none; the cells of one group share theirs
  int32_t first_server, server_count;
  int32_t vertex;      // its `site`, or its own number
  int32_t uplink_link; // in NetworkGraph.links, or NO_LINK
  Point position;      // if the scenario `has_positions`
} CellSpec;

// An outage of one node, vertex or link, scheduled or random.
typedef struct {
  int32_t node;       // -1 for a vertex or a link
  int32_t vertex;     // NO_VERTEX for a node or a link. While a vertex is down, so are all of its wired links
  LinkId link;        // LINK_RADIO, LINK_WIRED or LINK_MESH
  int32_t stream;     // selects the random stream; the faults that make up the outage of one cell share it
  double at_s, for_s; // `for_s` may be infinite
  double mean_time_to_failure_s; // above 0: random, with exponential times, in place of the two above
  double mean_time_to_repair_s;  // may be infinite
  InputLocation location;
} Fault;

// Workloads

// One job of a trace. NaN leaves a value to the workload.
typedef struct {
  double time_s, size_bits, work_cycles, result_bits, deadline_s;
  int32_t source; // a node, or CONTROLLER
  int32_t graph;  // an index in the workload's `graphs`; -1 leaves the choice to the workload
  int32_t line;
  int32_t prompt_tokens, output_tokens; // -1 leaves the count to the workload
  int32_t service_id : 31;              // an index in the trace's `service_ids`
  bool is_work_per_bit : 1;             // `work_cycles` is for each bit of a size that the workload draws
} TraceRow;

typedef struct ArrivalTrace ArrivalTrace;

// How a workload uses a trace. formats/arrival_trace.h reads the rows.
typedef struct {
  const ArrivalTrace *file;
  int64_t first_row, end_row;   // the rows of an episode
  double origin_s;              // the file's time at time 0
  const int32_t *sources_by_id; // NULL if the sources take the rows in turn
} TraceBinding;

// Rates and times apply to each source.
typedef struct {
  enum {
    ARRIVALS_AT,
    ARRIVALS_POISSON,
    ARRIVALS_PERIODIC,
    ARRIVALS_TRACE,
    ARRIVALS_RENEWAL,
    ARRIVALS_CLOSED_LOOP
  } kind;
  double rate_per_s;         // with a profile, its maximum
  TimeSeries rate_profile;   // of a Poisson process whose rate varies
  double period_s, jitter_s; // an arrival moves by up to `jitter_s` either way, which is at most half the period
  double phase_s;            // NaN: random for each source
  double probability;        // of each periodic arrival
  Distribution interval_s, think_time_s;
  const double *times_s; // ascending
  int32_t count;         // of `times_s`
  TraceBinding trace;
  bool has_on_off;
  Distribution on_time_s, off_time_s;
  double start_s, end_s; // `end_s` is exclusive, and may be infinite
  bool has_presence;     // some source exists only while it is tracked
  double last_s;         // no arrival is later, whatever `duration` and `stop` are; may be infinite
  InputLocation location;
} Arrivals;

typedef struct {
  Distribution task_count, work_cycles, data_bits;
  double edge_probability;
} RandomGraph;

typedef struct {
  const char *name;
  const int32_t *sources; // device nodes, ascending, or just CONTROLLER
  int32_t source_count;
  Arrivals arrivals;
  Distribution deadline_s;                                                  // the constant infinity for none
  enum { DEADLINE_FINISH, DEADLINE_DROP, DEADLINE_DROP_EARLY } on_deadline; // the last is stored as `drops_early`
  bool drops_early;                                                         // `on_deadline` is then DEADLINE_DROP
  double timeout_s;                                                         // of each attempt; may be infinite
  int32_t priority;
  int32_t retries; // the maximum number of restarts of a task after a fault
  double retry_delay_s;
  double work_error; // the default of its tasks
  // Each job selects one uniformly. `task` is a graph with one task. With none, each job draws a `random_graph`.
  const Graph *graphs;
  int32_t graph_count;
  RandomGraph random_graph;
  const Slo *slos;
  int32_t slo_count;
  InputLocation location;
} Workload;

// Objective, network and policies

// Weights in the reward. By default: deadline 1, energy 1, and the others 0.
typedef struct {
  bool given;
  double deadline, energy, delay, balance;
  enum { ENERGY_SCOPE_SYSTEM, ENERGY_SCOPE_DEVICE } energy_scope;
  bool normalizes;     // otherwise E_max is 1 J and T_max is 1 s
  bool weighs_charges; // `cost` or `carbon` is above 0
  double cost, carbon;
} Objective;

typedef struct {
  bool correction; // the flow model adds headers, handshake and slow start
  enum { CONNECTIONS_WARM, CONNECTIONS_FRESH } connections;
  enum { CONGESTION_NEWRENO, CONGESTION_CUBIC, CONGESTION_BBR } congestion_control;
  enum { QUEUE_DEEP, QUEUE_FQ_CODEL } queue; // of each link, on ns-3
} TcpSettings;

typedef struct {
  double interval_s; // positions, attachments and fading are updated at this interval
  double hysteresis_db, interruption_s;
} HandoverSettings;

typedef enum { NETWORK_FLOW, NETWORK_NS3 } NetworkKind;

typedef struct {
  const PolicySchema *schema;
  const char *label;
  const void *settings;
  InputLocation location;
} PolicySpec;

typedef struct Scenario {
  const char *name;
  uint64_t seed;
  double duration_s; // 0 if not given
  double warmup_s;
  double stop_s;              // infinite if not given
  double slot_s;              // 0 if not given
  double observation_delay_s; // the age of the servers' loads that policies see
  double control_interval_s;  // 0 if not given
  bool has_work_errors, has_random_times;
  bool has_prices, has_carbon_intensities;
  int32_t episodes, replications;
  int32_t backlog_limit; // tasks in the system at which a run is stopped as overloaded
  NetworkKind network;
  TcpSettings tcp;
  Objective objective;

  // Nodes are numbered edge servers first, then the cloud's, then devices. Servers are the first two kinds.
  const NodeSpec *nodes;
  int32_t edge_count, server_count, node_count;
  const NodeGroup *groups;
  int32_t group_count;
  const CellSpec *cells;
  int32_t cell_count;
  NetworkGraph graph;

  bool has_positions;                 // every cell has one
  const Point *device_positions;      // by node - server_count; set for the devices whose cell is NO_CELL
  const RandomLayout *random_layouts; // a list; the positions in `cells` and above are those of replication 0
  HandoverSettings handover;
  const Fault *faults;
  int32_t fault_count;

  const ServiceCatalog *services; // NULL if there are none
  const Workload *workloads;
  int32_t workload_count;
  const PolicySpec *policies;
  int32_t policy_count;
  const struct Scenario *training; // of training and validation episodes; NULL if they use this one
  double trace_split_s;            // see scenario_split_traces; 0 if the traces are whole

  LIST(const char *) input_notes; // what was read from each file, for `check`
  LIST(const char *) warnings;
  InputLocation location;
} Scenario;

static inline const Scenario *get_training_scenario(const Scenario *scenario) {
  return scenario->training ? scenario->training : scenario;
}

static inline const NodeGroup *get_node_group(const Scenario *scenario, int32_t node) {
  return &scenario->groups[scenario->nodes[node].group];
}

// False for CONTROLLER, and for a sensor: a device without a `speed`.
static inline bool node_has_processor(const Scenario *scenario, int32_t node) {
  return node != CONTROLLER && get_node_group(scenario, node)->speed_hz > 0;
}

static inline Tier get_node_tier(const Scenario *scenario, int32_t node) {
  return node < scenario->edge_count ? TIER_EDGE : node < scenario->server_count ? TIER_CLOUD : TIER_LOCAL;
}

// Returns the vertex of a server, or of a device that stays in one cell.
static inline int32_t get_node_vertex(const Scenario *scenario, int32_t node) {
  int32_t cell = scenario->nodes[node].cell;
  return cell == NO_CELL ? get_node_group(scenario, node)->vertex : scenario->cells[cell].vertex;
}

static inline bool target_contains(const Scenario *scenario, Target target, int32_t node) {
  switch (target.kind) {
  case TARGET_TIER: return (int32_t)get_node_tier(scenario, node) == target.index;
  case TARGET_GROUP: return get_node_group(scenario, node)->name_id == target.index;
  case TARGET_NODE: return node == target.index;
  default: return true;
  }
}

// Names as users see them.
typedef struct {
  char text[40];
} Name;

Name format_node_name(const Scenario *scenario, int32_t node); // edge0, cloud0, device0, controller
const char *get_tier_name(Tier tier);                          // local, edge, cloud
