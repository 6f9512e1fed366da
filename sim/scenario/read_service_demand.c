// The keys and trace columns that give a task its service and its tokens.
#include "sim/scenario/formats/arrival_trace.h"
#include "sim/scenario/read_services.h"
#include "sim/scenario/service_limits.h"

#include <math.h>

const Key SERVICE_TASK_KEYS[] = {
    CUSTOM_KEY("service", "The service that it needs on its node: a name, or `{group: NAME, zipf: EXPONENT}`"),
    CUSTOM_KEY("prompt_tokens", "For a language model, in place of `work`: the prompt's length; may be drawn",
               .maximum = MAX_TOKENS),
    CUSTOM_KEY("output_tokens", "For a language model: the output's length; may be drawn, and is at least 1",
               .maximum = MAX_TOKENS, .positive = true),
    {0},
};

typedef struct {
  const char *group;
  double exponent;
} ServiceChoice;

static const Key CHOICE_KEYS[] = {
    KEY_AT("group", KEY_STRING, ServiceChoice, group, "A service with a `count`; each task draws one of its members",
           .required = true),
    NUMBER_KEY("zipf", ServiceChoice, exponent, NONE,
               "Member k, from 0, is drawn in proportion to 1 / (k + 1) to this power", .default_value = "0",
               .maximum = 100),
    {0},
};

const Section SERVICE_CHOICE_SECTION = {"a task's choice of service", "`service` of a task", {CHOICE_KEYS}};

// Returns the group of the services that `name` denotes, and sets their range in `demand`; NULL if there is none.
static const ServiceGroup *resolve_name(const Reader *reader, const char *name, ServiceDemand *demand) {
  const ServiceGroup *group = find_service_group(reader, name);
  demand->first_service = group ? group->first_service : find_service(reader, name);
  demand->count = group ? group->count : 1;
  return demand->first_service < 0 ? nullptr : get_service_group(reader->scenario->services, demand->first_service);
}

bool names_language_model(const Reader *reader, const Value *task_map) {
  const Value *service = map_find(task_map, "service"), *group_name = map_find(service, "group");
  if (!service) return false;
  const ServiceGroup *group = resolve_name(reader, (group_name ? group_name : service)->text, &(ServiceDemand){});
  return group && group->batching == BATCHING_CONTINUOUS;
}

static void free_popularity(void *table) {
  gsl_ran_discrete_free(table);
}

static void read_service_choice(Reader *reader, const Value *value, ServiceDemand *demand) {
  const ServiceCatalog *catalog = reader->scenario->services;
  ServiceChoice choice = {};
  if (value->kind == VALUE_MAP)
    read_section(reader, &SERVICE_CHOICE_SECTION, value, &choice);
  else
    choice.group = read_string("service", value);
  if (!resolve_name(reader, choice.group, demand)) {
    Suggestion suggestion = {.typed = choice.group};
    for (int32_t i = 0; i < catalog->group_count; i++) suggestion_add_candidate(&suggestion, catalog->groups[i].name);
    raise_input_error(value->location, "service: no service is named '%.60s'; %s", choice.group,
                      format_suggestion(&suggestion));
  }
  if (choice.exponent == 0 || demand->count == 1) return;
  double *weights = NEW(reader->scratch, double, demand->count);
  for (int32_t i = 0; i < demand->count; i++) weights[i] = pow(i + 1, -choice.exponent);
  demand->popularity =
      arena_register_cleanup(reader->arena, gsl_ran_discrete_preproc(demand->count, weights), free_popularity);
  arena_free(weights);
}

// The ids are names of services or, if the task names a group, arbitrary: they then take its members in order.
static const int32_t *map_service_ids(Reader *reader, const ArrivalTrace *trace, const Value *service_key,
                                      const ServiceDemand *demand) {
  int32_t count = trace->service_ids.starts.count, unknown_id = -1;
  int32_t *services = NEW(reader->arena, int32_t, count);
  for (int32_t id = count - 1; id >= 0; id--) {
    services[id] = find_service(reader, string_table_get(&trace->service_ids, id));
    if (services[id] < 0) unknown_id = id;
  }
  if (unknown_id < 0) return services;
  if (!service_key)
    raise_input_error((InputLocation){trace->path, trace->service_id_lines.items[unknown_id]},
                      "no service is named '%.60s'; add it to `services`, or give the task a `service` with a `count` "
                      "of %d for this column's values",
                      string_table_get(&trace->service_ids, unknown_id), count);
  if (count > demand->count)
    raise_input_error(service_key->location,
                      "the `service_column` of %.200s has %d distinct values, and this names %d service%s; give the "
                      "service a `count` of %d",
                      trace->path, count, demand->count, demand->count == 1 ? "" : "s", count);
  for (int32_t id = 0; id < count; id++) services[id] = demand->first_service + id;
  return services;
}

static bool has_allowed_node(const Scenario *scenario, const Workload *workload, const TaskSpec *task,
                             const ServiceGroup *group) {
  bool has_cloud = scenario->server_count > scenario->edge_count;
  for (int32_t i = 0; i < scenario->server_count + workload->source_count; i++) {
    int32_t node = i < scenario->server_count ? i : workload->sources[i - scenario->server_count];
    if (node == CONTROLLER || !target_contains(scenario, task->pin, node)) continue;
    bool has_time = !task->time_count;
    for (int32_t j = 0; j < task->time_count; j++) has_time |= target_contains(scenario, task->times[j].target, node);
    bool has_image = has_cloud || group->image_bits == 0 || service_is_preloaded(scenario, group, node);
    if (has_time && has_image && node_can_hold(scenario, node, group, 0)) return true;
  }
  return false;
}

static Distribution read_tokens(Reader *reader, const Value *map, const char *key, bool has_column,
                                InputLocation location) {
  const Value *value = map_find(map, key);
  if (has_column) reject_unused_key(map, key, "beside a trace column of them");
  if (!value && !has_column)
    raise_input_error(location, "a task of a language model needs `%s`; add it, or give its trace a `%s_column`", key,
                      key);
  return value ? read_distribution(reader, section_find_key(&TASK_SECTION, key), value) : (Distribution){};
}

// Returns whether every service that the task may need is a language model.
static bool read_demand(Reader *reader, const Value *map, const Workload *workload, TaskSpec *task) {
  const Scenario *scenario = reader->scenario;
  const ArrivalTrace *trace = workload->arrivals.trace.file;
  const Value *service = map_find(map, "service");
  InputLocation location = map ? map->location : workload->location;
  int32_t id_count = trace ? trace->service_ids.starts.count : 0;
  bool has_model = false, has_other = false;
  ServiceDemand *demand = nullptr;
  if (service || id_count) {
    if (!scenario->services)
      raise_input_error(location, "the task needs a service, but the scenario has none; list it under `services`");
    task->service = demand = NEW(reader->arena, ServiceDemand, 1);
    if (service) read_service_choice(reader, service, demand);
    if (id_count) reject_unused_key(service, "zipf", "beside a `service_column`");
    if (id_count) demand->services_by_id = map_service_ids(reader, trace, service, demand);
  }
  const ServiceGroup *previous = nullptr;
  for (int32_t i = 0; demand && i < (id_count ? id_count : 1); i++) {
    const ServiceGroup *group =
        get_service_group(scenario->services, id_count ? demand->services_by_id[i] : demand->first_service);
    if (group == previous) continue;
    previous = group;
    *(group->batching == BATCHING_CONTINUOUS ? &has_model : &has_other) = true;
    if (group->batching != BATCHING_NONE) {
      reject_unused_key(map, "cpu_share", "in a batch");
      reject_unused_key(map, "speed", "in a batch, which runs at full speed");
    }
    if (!has_allowed_node(scenario, workload, task, group))
      raise_input_error(location,
                        "no node that may run this task can hold service '%.60s'; raise a node's `memory` or "
                        "`storage`, or change the task's `pin` or `times`",
                        group->name);
  }
  bool has_prompt_column = trace && trace->has_prompt_tokens, has_output_column = trace && trace->has_output_tokens;
  if (!has_model) {
    reject_unused_key(map, "prompt_tokens", "unless the task's `service` has `llm`");
    reject_unused_key(map, "output_tokens", "unless the task's `service` has `llm`");
    if (has_prompt_column || has_output_column)
      raise_input_error(location, "the trace has token columns; give the task a `service` that has `llm`");
    return false;
  }
  reject_unused_key(map, "times", "for a language model");
  if (!has_other) reject_unused_key(map, "work", "for a language model, whose work follows from the tokens");
  demand->prompt_tokens = read_tokens(reader, map, "prompt_tokens", has_prompt_column, location);
  demand->output_tokens = read_tokens(reader, map, "output_tokens", has_output_column, location);
  return !has_other;
}

bool read_service_demands(Reader *reader, const Value *map, const Workload *workload) {
  const ArrivalTrace *trace = workload->arrivals.trace.file;
  const Value *dag = map_find(map, "dag"), *tasks = map_find(dag, "tasks");
  if (trace && trace->graphs) return false;
  if (!dag) return read_demand(reader, map_find(map, "task"), workload, workload->graphs->tasks);
  if (trace && (trace->service_ids.starts.count || trace->has_prompt_tokens || trace->has_output_tokens))
    raise_input_error(dag->location, "the service and token columns are for jobs of one task; remove them, or `dag`");
  for (int32_t i = 0; i < list_get_count(tasks); i++)
    read_demand(reader, list_get_item(tasks, i), workload, &workload->graphs->tasks[i]);
  return false;
}
