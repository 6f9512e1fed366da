#include "sim/study/plan.h"

#include "sim/core/same_file.h"
#include "sim/packets/packets.h"
#include "sim/policy/external/registry.h"
#include "sim/store/point_rows.h"
#include "sim/study/lock.h"
#include "sim/study/study_point.h"

#include <assert.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

const char *const MINIMIZED_NAMES[] = {"cost", "energy", "carbon"};

// A sweep can have many large points, so a point that no run uses is evicted when another is loaded.
typedef struct {
  Arena *arena;
  const SweepPoint *point; // NULL if it is not in memory
  uint64_t inputs_digest;
  int32_t reference_count;
} CachedPoint;

struct PointCache {
  pthread_mutex_t mutex;
  Arena *arena;
  ScenarioFile *file;
  TraceUsage trace_usage;
  Map points; // by index
  int32_t count;
  LIST(CachedPoint *) resident;
};

static uint64_t hash_bytes(uint64_t hash, const char *bytes, size_t size) {
  for (size_t i = 0; i < size; i += sizeof(uint64_t)) {
    uint64_t word = 0;
    memcpy(&word, bytes + i, size - i < sizeof word ? size - i : sizeof word);
    hash = hash_mix(hash, word);
  }
  return hash_mix(hash, size);
}

static uint64_t hash_strings(uint64_t hash, const char *const *strings, int32_t count) {
  for (int32_t i = 0; i < count; i++) hash = hash_bytes(hash, strings[i], strlen(strings[i]));
  return hash_mix(hash, count);
}

// Returns the digest of the input files of `point`. An unreadable file is hashed as empty; its parser reports the
// error.
static uint64_t hash_inputs(const SweepPoint *point) {
  uint64_t hash = 0;
  for (int32_t i = 0; i < point->input_file_count; i++) {
    struct stat status;
    FILE *file =
        !stat(point->input_files[i], &status) && S_ISREG(status.st_mode) ? fopen(point->input_files[i], "re") : nullptr;
    char block[1 << 14];
    while (file && !feof(file) && !ferror(file)) {
      size_t size = fread(block, 1, sizeof block, file);
      if (size) hash = hash_bytes(hash, block, size);
    }
    if (file) fclose(file);
    hash = hash_mix(hash, i);
  }
  return hash;
}

static void evict_unused(PointCache *cache) {
  for (int32_t i = cache->resident.count - 1; i >= 0; i--) {
    CachedPoint *cached = cache->resident.items[i];
    if (cached->reference_count) continue;
    arena_destroy(cached->arena);
    *cached = (CachedPoint){};
    cache->resident.items[i] = cache->resident.items[--cache->resident.count];
  }
}

// Returns the point in memory, with the digest that its input files had when it was read.
static CachedPoint *load_point(PointCache *cache, int32_t index) {
  CachedPoint *cached = map_get(&cache->points, index);
  if (!cached) map_put(cache->arena, &cache->points, index, cached = NEW(cache->arena, CachedPoint, 1));
  if (cached->point) return cached;
  evict_unused(cache);
  LIST_PUSH(cache->arena, cache->resident, cached);
  cached->arena = arena_create(cache->arena);
  cached->point = study_read_point(cached->arena, cache->file, index, &cache->trace_usage);
  cached->inputs_digest = hash_inputs(cached->point);
  return cached;
}

void plan_check_scenario(const Scenario *scenario) {
  policies_check(scenario);
  if (scenario->network == NETWORK_NS3) packets_check(scenario);
}

static void add_run(Arena *arena, Plan *plan, const CachedPoint *cached, RunKey key, int32_t policy_index) {
  const Scenario *scenario = &cached->point->scenario;
  const PolicySpec *spec = &scenario->policies[policy_index];
  bool trains = get_policy_kind(spec)->learner && !((const TrainingSettings *)spec->settings)->agent;
  bool has_packets = scenario->network == NETWORK_NS3;
  key.network = has_packets ? "ns3" : "flow";
  key.seed = scenario->seed;
  LIST_PUSH(arena, plan->runs, key);
  const mecsim_policy *callback_policy = get_callback_policy(spec->schema);
  LIST_PUSH(arena, plan->traits,
            (RunTraits){policy_index, trains ? 100 : 0, has_packets ? 200 : 1, cached->inputs_digest,
                        callback_policy && !callback_policy->concurrent});
}

static void check_callback_policies_are_listed(const Scenario *scenario, const PolicySchema *const *catalog) {
  for (; *catalog; catalog++) {
    bool is_unlisted = get_callback_policy(*catalog);
    for (int32_t i = 0; is_unlisted && i < scenario->policy_count; i++)
      is_unlisted = scenario->policies[i].schema != *catalog;
    if (is_unlisted)
      raise_input_error(scenario->location,
                        "your policy '%s' would not be run; list it in `policies`, by a name that no label here has",
                        (*catalog)->name);
  }
}

// Extrapolates to the unread points, because reading them all takes seconds.
static void check_run_count(const Plan *plan, int32_t index, const SweepPoint *point) {
  int64_t similar_point_count = plan->cache->count - index;
  for (const Setting *swept = point->settings + point->override_count; swept < point->settings + point->setting_count;
       swept++)
    if (!strcmp(swept->path, "replications") || !strcmp(swept->path, "policies")) similar_point_count = 1;
  if (plan->runs.count + similar_point_count * point->scenario.policy_count * point->scenario.replications >
      MAX_RUN_COUNT)
    raise_input_error(point->scenario.location,
                      "a study has at most %d runs; sweep fewer values, or lower `replications`", MAX_RUN_COUNT);
}

static void check_point(const Plan *plan, const Scenario *scenario) {
  if (!scenario->policy_count)
    raise_input_error(scenario->location,
                      "there is no policy to run; add a line such as `policies: [edge]`, or pass --policy");
  if (plan->request->options.pcap && scenario->network != NETWORK_NS3)
    raise_input_error((InputLocation){"--pcap", 0}, "the flow model has no packets to capture; add --network ns3");
  if ((plan->request->options.require_slo || plan->request->search) && !count_slos(scenario))
    raise_input_error(scenario->location,
                      "no workload has a service level objective; add one, as in `slo: {p99_delay: 50 ms}`");
  check_callback_policies_are_listed(scenario, plan->request->scenario.catalog);
  plan_check_scenario(scenario);
}

static void add_runs(Arena *arena, Plan *plan, int32_t point, const CachedPoint *cached, int32_t replication_count) {
  const Scenario *scenario = &cached->point->scenario;
  for (int32_t i = 0; i < scenario->policy_count; i++) {
    RunKey key = {.point = point, .policy = arena_copy_string(arena, scenario->policies[i].label)};
    for (; key.replication < replication_count; key.replication++) add_run(arena, plan, cached, key, i);
  }
}

// Returns the path of the plug-in that `spec` loads, or NULL.
static const char *get_plugin_path(const PolicySpec *spec) {
  for (int table = 0; table < COUNT_OF(spec->schema->keys); table++)
    for (const Key *key = spec->schema->keys[table]; key && key->name; key++)
      if (!strcmp(key->name, "plugin")) return *(const char *const *)((const char *)spec->settings + key->offset);
  return nullptr;
}

// The scenario comes from a database and is untrusted: only the repeated policy is checked, and a plug-in is loaded
// only if the user named it.
static void add_repetition(Arena *arena, Plan *plan, const CachedPoint *cached) {
  const Scenario *scenario = &cached->point->scenario;
  const Repetition *repetition = plan->request->repetition;
  for (int32_t i = 0; i < scenario->policy_count; i++) {
    if (strcmp(scenario->policies[i].label, repetition->key.policy) != 0) continue;
    const char *plugin = get_plugin_path(&scenario->policies[i]);
    if (plugin && !(repetition->plugin && is_same_file(plugin, repetition->plugin)))
      raise_input_error(scenario->policies[i].location,
                        "this run loads code from %s; if you trust that file, name it with --plugin", plugin);
    Scenario single_policy_scenario = *scenario;
    single_policy_scenario.policies += i;
    single_policy_scenario.policy_count = 1;
    plan_check_scenario(&single_policy_scenario);
    add_run(arena, plan, cached, repetition->key, i);
  }
}

static const char *format_digest(Arena *arena, uint64_t digest) {
  return arena_printf(arena, "%016" PRIx64, digest);
}

static void check_repetition(Arena *arena, const Plan *plan) {
  const Repetition *repetition = plan->request->repetition;
  InputLocation location = {plan->request->scenario.path, 0};
  if (strcmp(format_digest(arena, plan->inputs_digest), repetition->inputs_digest) != 0)
    raise_input_error(
        location, "an input file has changed since run %" PRId64 "; restore it, or pass its directory with --folder",
        repetition->run_id);
  if (!plan->runs.count)
    raise_input_error(location, "'%s' was a program's own policy, so only that program can repeat its run",
                      repetition->key.policy);
}

static void add_point(Arena *arena, Plan *plan, int32_t index) {
  const Repetition *repetition = plan->request->repetition;
  const CachedPoint *cached = load_point(plan->cache, index);
  const SweepPoint *point = cached->point;
  plan->inputs_digest = hash_mix(plan->inputs_digest, cached->inputs_digest);
  for (int32_t i = 0; i < point->scenario.warnings.count; i++)
    string_table_add(arena, &plan->warnings, point->scenario.warnings.items[i]);
  if (!plan->name) {
    plan->name = arena_copy_string(arena, point->scenario.name);
    point_rows_write_overrides(plan->point_rows, point);
  }
  if (!repetition) check_point(plan, &point->scenario);
  if (plan->request->search) return;
  if (repetition && repetition->key.point != index) return;
  if (repetition) {
    add_repetition(arena, plan, cached);
    static const RowShape search_point = {"search_points", "inputs_digest", "point"};
    if (repetition->is_of_search)
      spool_add_row(plan->point_rows, &search_point, STRINGS(repetition->inputs_digest), NUMBERS(index));
  } else {
    check_run_count(plan, index, point);
    add_runs(arena, plan, index, cached, point->scenario.replications);
  }
  point_rows_write(cached->arena, plan->point_rows, index, point);
}

Plan *plan_create(Arena *arena, const StudyRequest *request) {
  const ScenarioRequest *source = &request->scenario;
  Plan *plan = NEW(arena, Plan, 1);
  plan->request = request;
  plan->point_rows = spool_create(arena, request->options.output);
  PointCache *cache = plan->cache = NEW(arena, PointCache, 1);
  *cache = (PointCache){.mutex = PTHREAD_MUTEX_INITIALIZER, .arena = arena_create(arena)};
  ScenarioRequest file_request = *source;
  // The stored study may list callback policies other than the one to repeat.
  if (request->repetition) {
    file_request.catalog = catalog_add_placeholders(arena, source->catalog, source->policies, source->policy_count);
    file_request.skips_unknown_policies = true;
    cache->trace_usage = request->repetition->splits_traces ? TRACES_SPLIT : TRACES_WHOLE;
  }
  bool is_partial = request->search || (request->repetition && request->repetition->is_of_search);
  file_request.allows_large_sweep = is_partial;
  cache->file = scenario_file_open(cache->arena, &file_request);
  cache->count = scenario_file_get_point_count(cache->file);
  plan->text = scenario_file_get_text(cache->file);
  int32_t first_index = is_partial && request->repetition ? request->repetition->key.point : 0;
  for (int32_t index = first_index; index < cache->count && (!is_partial || index == first_index); index++)
    add_point(arena, plan, index);
  if (request->repetition) check_repetition(arena, plan);
  plan->digest =
      hash_strings(plan->inputs_digest + request->options.log, (const char *[]){plan->text, MECSIM_VERSION}, 2);
  plan->digest = hash_strings(plan->digest, source->overrides, source->override_count);
  plan->digest = hash_strings(plan->digest, source->policies, source->policy_count);
  return plan;
}

const ScenarioFile *plan_get_file(const Plan *plan) {
  return plan->cache->file;
}

const SweepPoint *plan_read_point(Arena *arena, const Plan *plan, int32_t index) {
  return study_read_point(arena, plan->cache->file, index, &plan->cache->trace_usage);
}

SearchPoint plan_load_search_point(Arena *arena, Plan *plan, int32_t index, Spool *rows) {
  const CachedPoint *cached = load_point(plan->cache, index);
  check_point(plan, &cached->point->scenario);
  point_rows_write(cached->arena, rows, index, cached->point);
  Plan first_runs = {};
  add_runs(arena, &first_runs, index, cached, 1);
  return (SearchPoint){first_runs.runs.items, first_runs.traits.items,
                       format_digest(arena, hash_mix(0, cached->inputs_digest))};
}

RunSpec plan_get_run_spec(const Plan *plan, int32_t run, int64_t run_id) {
  assert(run >= 0 && run < plan->runs.count);
  const RunTraits *traits = &plan->traits.items[run];
  return (RunSpec){.point = plan->runs.items[run].point,
                   .policy_index = traits->policy_index,
                   .replication = plan->runs.items[run].replication,
                   .run_id = run_id,
                   .inputs_digest = traits->inputs_digest};
}

static const char *get_absolute_path(Arena *arena, const char *path) {
  char *directory = path[0] == '/' ? nullptr : realpath(".", nullptr);
  return directory ? arena_printf(arena, "%s/%s", (char *)arena_register_cleanup(arena, directory, free), path) : path;
}

StudyConfig plan_get_study_config(Arena *arena, const Plan *plan, Database *database) {
  const StudyRequest *request = plan->request;
  const ScenarioRequest *source = &request->scenario;
  return (StudyConfig){.scenario = plan->name,
                       .path = get_absolute_path(arena, source->path),
                       .text = plan->text,
                       .overrides =
                           encode_json_string_array(arena, database, source->overrides, source->override_count),
                       .policies = encode_json_string_array(arena, database, source->policies, source->policy_count),
                       .inputs_digest = format_digest(arena, plan->inputs_digest),
                       .log = request->options.log == MECSIM_LOG_TASKS ? "tasks" : "summary",
                       .version = MECSIM_VERSION,
                       .repeat_of = request->repetition ? request->repetition->run_id : 0,
                       .minimize = request->search ? MINIMIZED_NAMES[request->search->minimize] : nullptr};
}

typedef struct {
  const Plan *plan;
  RunSpec spec;
  RunProgressCallback progress;
  CachedPoint *acquired_point;
  Arena *scratch;
  RunResult result;
} RunExecution;

static void acquire_point(void *context) {
  RunExecution *execution = context;
  CachedPoint *cached = load_point(execution->plan->cache, execution->spec.point);
  if (cached->inputs_digest != execution->spec.inputs_digest)
    raise_runtime_error("an input file of the scenario changed while the study was running");
  cached->reference_count++;
  execution->acquired_point = cached;
}

static void execute_run(void *context) {
  RunExecution *execution = context;
  const Plan *plan = execution->plan;
  const mecsim_run_options *options = &plan->request->options;
  RunResult *result = &execution->result;
  result->arena = arena_create(nullptr);
  result->rows = spool_create(result->arena, options->output);
  call_with_lock(&plan->cache->mutex, acquire_point, execution);
  if (options->pcap && mkdir(options->pcap, 0777) && errno != EEXIST)
    raise_runtime_error("%s: cannot create the capture directory: %s", options->pcap, strerror(errno));
  execution->scratch = arena_create(nullptr);
  const Scenario *scenario = &execution->acquired_point->point->scenario;
  RunRequest request = {.scenario = scenario,
                        .policy = &scenario->policies[execution->spec.policy_index],
                        .replication = (int32_t)execution->spec.replication,
                        .logs_tasks = options->log == MECSIM_LOG_TASKS,
                        .pcap_directory = options->pcap,
                        .pcap_name = arena_printf(execution->scratch, "run%" PRId64, execution->spec.run_id),
                        .progress = execution->progress};
  const char *warning = run_execute(execution->scratch, &request, result->rows);
  if (warning) result->warning = arena_copy_string(result->arena, warning);
}

RunResult plan_execute_run(const Plan *plan, RunSpec spec, RunProgressCallback progress) {
  RunExecution execution = {.plan = plan, .spec = spec, .progress = progress};
  RunResult *result = &execution.result;
  if (!error_guard(&result->error, execute_run, &execution))
    result->is_fatal = !execution.scratch || spool_has_failed(result->rows) || result->error.kind == ERROR_INTERRUPTED;
  arena_destroy(execution.scratch);
  pthread_mutex_lock(&plan->cache->mutex);
  if (execution.acquired_point) execution.acquired_point->reference_count--;
  pthread_mutex_unlock(&plan->cache->mutex);
  return *result;
}
