// The top level of a scenario.
#include "sim/scenario/read_planning.h"
#include "sim/scenario/read_radio_access.h"
#include "sim/scenario/read_services.h"
#include "sim/scenario/reading.h"

#include <math.h>
#include <string.h>

constexpr int32_t BASE_BACKLOG_LIMIT = 400'000; // two such runs at a time fit in 1 GB

static const Key SCENARIO_KEYS[] = {
    KEY_AT("name", KEY_STRING, Scenario, name, "Names the scenario in results; by default the file's stem"),
    CUSTOM_KEY("seed", "The integer that seeds all random streams", .default_value = "1"),
    NUMBER_KEY("duration", Scenario, duration_s, TIME, "No job arrives at or after this time; then the system drains",
               .positive = true),
    NUMBER_KEY("warmup", Scenario, warmup_s, TIME,
               "Jobs, energy and busy time before this time are excluded from the summaries", .default_value = "0 s"),
    NUMBER_KEY("stop", Scenario, stop_s, TIME, "Ends each episode at this time, leaving its jobs unfinished",
               .default_value = "unlimited", .positive = true, .unlimited = true),
    NUMBER_KEY("slot", Scenario, slot_s, TIME,
               "Arrivals and completions take effect at the next multiple of this time; by default time is continuous",
               .minimum = 1e-9),
    NUMBER_KEY("control_interval", Scenario, control_interval_s, TIME,
               "The interval at which a policy of your own may start and stop instances and servers", .minimum = 1e-3),
    KEY_AT("episodes", KEY_COUNT, Scenario, episodes, "Evaluation episodes in each run", .default_value = "1",
           .minimum = 1, .maximum = 1e9),
    KEY_AT("replications", KEY_COUNT, Scenario, replications,
           "Independent runs of each policy, each with its own training", .default_value = "1", .minimum = 1,
           .maximum = 1e6),
    KEY_AT("backlog_limit", KEY_COUNT, Scenario, backlog_limit,
           "Tasks in the system at which a run is stopped as overloaded; by default 400,000, plus two for each device, "
           "plus the largest job's tasks",
           .minimum = 1, .unlimited = true),
    KEY_AT("network", KEY_CHOICE, Scenario, network, "The network model: the flow model, or packets in ns-3",
           .default_value = "flow", CHOICES("flow", "ns3")),
    CUSTOM_KEY("cells", "A list of groups of cells: base stations with their devices and edge servers",
               .required = true),
    CUSTOM_KEY("mec_links", "The wired links between cells"),
    CUSTOM_KEY("switches", "A list of groups of switches: vertices of the network that only forward"),
    CUSTOM_KEY("links", "A list of groups of wired links between cells and switches"),
    CUSTOM_KEY("topology", "A file of switches and links, as from the Topology Zoo"),
    CUSTOM_KEY("cloud", "The cloud's servers: a group, or a list of groups"),
    CUSTOM_KEY("devices", "Devices that have positions and attach to the best station: a group, or a list of groups"),
    CUSTOM_KEY("handover", "The handover settings of those devices"),
    CUSTOM_KEY("faults", "A list of faults of nodes, links, switches and cells"),
    CUSTOM_KEY("services", "A list of the containers or models that tasks need on their nodes"),
    CUSTOM_KEY("workloads", "A list of the kinds of job that arrive", .required = true),
    CUSTOM_KEY("objective", "The weights in a task's reward"),
    CUSTOM_KEY("observation", "What policies see of the system"),
    CUSTOM_KEY("tcp", "How transfers use TCP"),
    CUSTOM_KEY("policies", "A list of names, or of maps with a name and parameters"),
    CUSTOM_KEY("training", "A map from a dotted path to a value that applies to training and validation episodes only"),
    CUSTOM_KEY("sweep", "A map from a dotted path to a list or a range of values; every combination is run"),
    CUSTOM_KEY("definitions", "Ignored; for defining YAML anchors"),
    {0},
};

static const Key OBJECTIVE_KEYS[] = {
    NUMBER_KEY("deadline", Objective, deadline, NONE, "The weight of finishing on time", .default_value = "1",
               .maximum = 1e6),
    NUMBER_KEY("energy", Objective, energy, NONE, "The weight of energy", .default_value = "1", .maximum = 1e6),
    NUMBER_KEY("delay", Objective, delay, NONE, "The weight of delay", .default_value = "0", .maximum = 1e6),
    NUMBER_KEY("balance", Objective, balance, NONE, "The weight of uneven load on the edge servers",
               .default_value = "0", .maximum = 1e6),
    NUMBER_KEY("cost", Objective, cost, NONE, "The weight of what the job's computation and transfers cost",
               .default_value = "0", .maximum = 1e6),
    NUMBER_KEY("carbon", Objective, carbon, NONE, "The weight of their emissions", .default_value = "0",
               .maximum = 1e6),
    KEY_AT("energy_scope", KEY_CHOICE, Objective, energy_scope,
           "The energy that counts: all of the job's, or that of its own device alone", .default_value = "system",
           CHOICES("system", "device")),
    KEY_AT("normalize", KEY_FLAG, Objective, normalizes,
           "Whether energy, delay, cost and carbon are divided by the job's maxima; otherwise they are in joules, "
           "seconds, money and grams",
           .default_value = "true"),
    {0},
};

static const Key OBSERVATION_KEYS[] = {
    NUMBER_KEY("delay", Scenario, observation_delay_s, TIME,
               "Policies see the servers' loads as they were this long ago", .default_value = "0 s"),
    {0},
};

static const Key TCP_KEYS[] = {
    KEY_AT("correction", KEY_FLAG, TcpSettings, correction,
           "Whether the flow model adds headers, handshake and slow start", .default_value = "false"),
    KEY_AT("connections", KEY_CHOICE, TcpSettings, connections,
           "Whether a transfer reuses an open connection or opens a new one", .default_value = "warm",
           CHOICES("warm", "fresh")),
    KEY_AT("congestion_control", KEY_CHOICE, TcpSettings, congestion_control, "The algorithm, on ns-3",
           .default_value = "newreno", CHOICES("newreno", "cubic", "bbr")),
    KEY_AT("queue", KEY_CHOICE, TcpSettings, queue,
           "On ns-3, each link's fair queue: `deep` never drops, `fq_codel` drops to keep delay low",
           .default_value = "deep", CHOICES("deep", "fq_codel")),
    {0},
};

static const Key HANDOVER_KEYS[] = {
    NUMBER_KEY("interval", HandoverSettings, interval_s, TIME,
               "The interval at which positions, attachments and fading are updated", .default_value = "1 s",
               .minimum = 1e-3),
    NUMBER_KEY("hysteresis", HandoverSettings, hysteresis_db, DECIBELS,
               "How much stronger another station must be before a device changes to it", .default_value = "3 dB"),
    NUMBER_KEY("interruption", HandoverSettings, interruption_s, TIME,
               "How long a device is disconnected during a handover", .default_value = "50 ms"),
    {0},
};

const Section SCENARIO_SECTION = {"the scenario", "at the top level", {SCENARIO_KEYS}};
const Section OBJECTIVE_SECTION = {"the objective", "`objective`", {OBJECTIVE_KEYS}};
const Section OBSERVATION_SECTION = {"the observation settings", "`observation`", {OBSERVATION_KEYS}};
const Section TCP_SECTION = {"the TCP settings", "`tcp`", {TCP_KEYS}};
const Section HANDOVER_SECTION = {"the handover settings", "`handover`", {HANDOVER_KEYS}};

// SQLite stores it as a signed integer, and a double would lose its low digits.
uint64_t read_seed(const Value *value) {
  const char *text = value ? value->text : section_find_key(&SCENARIO_SECTION, "seed")->default_value;
  uint64_t seed = 0;
  if ((!integer_parse(text, &seed) || seed > INT64_MAX) && value)
    raise_input_error(value->location, "seed must be an integer from 0 to %lld, not '%.60s'; to use several, sweep it",
                      (long long)INT64_MAX, text);
  return seed;
}

static const char *get_file_stem(Arena *arena, const char *path) {
  const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path, *dot = strrchr(name, '.');
  return arena_printf(arena, "%.*s", (int)(dot && dot != name ? (size_t)(dot - name) : strlen(name)), name);
}

static void read_objective(Reader *reader, const Value *map) {
  Objective *objective = &reader->scenario->objective;
  read_section(reader, &OBJECTIVE_SECTION, map, objective);
  objective->given = map;
  objective->weighs_charges = objective->cost > 0 || objective->carbon > 0;
  if (map && !objective->weighs_charges &&
      objective->deadline + objective->energy + objective->delay + objective->balance == 0)
    raise_input_error(map->location, "every weight of the objective is 0; make one of them positive");
}

static double get_last_arrival_s(const Scenario *scenario) {
  double last_s = 0;
  for (int32_t i = 0; i < scenario->workload_count; i++) last_s = fmax(last_s, scenario->workloads[i].arrivals.last_s);
  return last_s;
}

static void check_warmup(const Scenario *scenario, const Value *warmup) {
  if (!warmup) return;
  if (scenario->warmup_s >= scenario->stop_s || (scenario->duration_s && scenario->warmup_s >= scenario->duration_s))
    raise_input_error(warmup->location, "warmup is %.60s, which leaves nothing to measure; make it shorter than %s",
                      warmup->text, scenario->warmup_s >= scenario->stop_s ? "stop" : "duration");
  if (scenario->warmup_s > get_last_arrival_s(scenario))
    raise_input_error(warmup->location,
                      "warmup is %.60s, which leaves no job to measure; make it at most %s, the last arrival time",
                      warmup->text, quantity_format(get_last_arrival_s(scenario), DIMENSION_TIME).text);
}

static int32_t compute_default_backlog_limit(const Scenario *scenario) {
  double max_task_count = 0;
  for (const Workload *workload = scenario->workloads; workload < scenario->workloads + scenario->workload_count;
       workload++) {
    max_task_count = fmax(max_task_count, get_max_count(&workload->random_graph.task_count));
    for (int32_t i = 0; i < workload->graph_count; i++)
      max_task_count = fmax(max_task_count, workload->graphs[i].task_count);
  }
  return BASE_BACKLOG_LIMIT + 2 * (scenario->node_count - scenario->server_count) + (int32_t)max_task_count;
}

static void read_settings(Reader *reader, const Value *root, void *) {
  Scenario *scenario = reader->scenario;
  read_objective(reader, map_find(root, "objective"));
  read_section(reader, &OBSERVATION_SECTION, map_find(root, "observation"), scenario);
  read_section(reader, &TCP_SECTION, map_find(root, "tcp"), &scenario->tcp);
  read_section(reader, &HANDOVER_SECTION, map_find(root, "handover"), &scenario->handover);
  scenario->seed = read_seed(map_find(root, "seed"));
}

static void read_network(Reader *reader, const Value *root, void *) {
  const Scenario *scenario = reader->scenario;
  read_switches(reader, root);
  read_topology(reader, root);
  if (!scenario->has_positions) reject_unused_key(root, "handover", "unless cells have `positions`");
  read_wired_links(reader, root);
}

static void read_service_list(Reader *reader, const Value *list, void *) {
  read_services(reader, list);
}

static void check_whole_scenario(Reader *reader, const Value *root) {
  Scenario *scenario = reader->scenario;
  check_radio_access(reader);
  check_charge_weights(reader, map_find(root, "objective"));
  // Without an explicit graph, isolated cells are a valid way to keep their devices local.
  if (scenario->graph.is_explicit) check_connectivity(reader);
  check_warmup(scenario, map_find(root, "warmup"));
  if (!scenario->backlog_limit) scenario->backlog_limit = compute_default_backlog_limit(scenario);
}

void read_scenario(Reader *reader, const Value *root) {
  Scenario *scenario = reader->scenario;
  int64_t error_count = error_list_count_raised();
  scenario->location = root->location;
  scenario->name = get_file_stem(reader->arena, reader->path);
  read_section(reader, &SCENARIO_SECTION, root, scenario);
  try_reading_value(reader, read_settings, root, nullptr);
  // Each later part refers to the earlier ones.
  if (!try_reading_value(reader, read_network, root, nullptr)) return;
  read_faults(reader, map_find(root, "faults"));
  if (!try_reading_value(reader, read_service_list, map_find(root, "services"), nullptr)) return;
  read_workloads(reader, map_find(root, "workloads"));
  if (error_list_count_raised() == error_count) check_whole_scenario(reader, root);
}
