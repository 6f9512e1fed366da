#include "sim/scenario/read_services.h"

#include "sim/scenario/service_limits.h"

#include <math.h>

static const Key SERVICE_KEYS[] = {
    KEY_AT("name", KEY_STRING, ServiceGroup, name, "Names it in a task's `service`, in dotted paths and in results",
           .required = true),
    KEY_AT("count", KEY_COUNT, ServiceGroup, count,
           "Makes a group of this many services, whose names end with an index from 0", .default_value = "1",
           .minimum = 1, .maximum = MAX_SERVICES),
    NUMBER_KEY("memory", ServiceGroup, memory_bits, SIZE, "The memory of an instance", .default_value = "0 B"),
    NUMBER_KEY("image_size", ServiceGroup, image_bits, SIZE,
               "The image, which a node downloads from the nearest cloud and keeps in its `storage`",
               .default_value = "0 B"),
    NUMBER_KEY("startup_time", ServiceGroup, startup_s, TIME, "The time from having the image to being warm",
               .default_value = "0 s"),
    NUMBER_KEY("keep_alive", ServiceGroup, keep_alive_s, TIME, "An instance stops after being idle for this long",
               .default_value = "unlimited", .unlimited = true),
    CUSTOM_KEY("preload", "A node, group or tier, or a list of them, on which it is warm from the start, and stays"),
    CUSTOM_KEY("batching", "Runs its tasks in batches"),
    CUSTOM_KEY("llm", "In place of `batching`: it is a language model, with continuous batching"),
    {0},
};

static const Key BATCHING_KEYS[] = {
    KEY_AT("max_size", KEY_COUNT, ServiceGroup, max_batch_size, "The maximum number of tasks in a batch",
           .required = true, .minimum = 1, .maximum = 1e6),
    NUMBER_KEY("max_wait", ServiceGroup, max_wait_s, TIME,
               "A smaller batch may start once its oldest task has waited this long", .default_value = "0 s"),
    NUMBER_KEY("fixed_work", ServiceGroup, fixed_cycles, WORK, "The work of a batch beside that of its tasks",
               .default_value = "0 cycles"),
    {0},
};

static const Key LLM_KEYS[] = {
    NUMBER_KEY("iteration_work", ServiceGroup, fixed_cycles, WORK, "The fixed work of an iteration", .required = true),
    NUMBER_KEY("prefill_work", ServiceGroup, prefill_cycles, WORK, "The work for each prompt token of a new request",
               .default_value = "0 cycles"),
    NUMBER_KEY("decode_work", ServiceGroup, decode_cycles, WORK, "The work in an iteration for each older request",
               .default_value = "0 cycles"),
    KEY_AT("max_batch_size", KEY_COUNT, ServiceGroup, max_batch_size, "The maximum number of requests in an iteration",
           .default_value = "unlimited", .minimum = 1, .unlimited = true),
    NUMBER_KEY("kv_cache_per_token", ServiceGroup, cache_bits_per_token, SIZE,
               "The memory that a request reserves for each token of its prompt and output", .default_value = "0 B"),
    {0},
};

static const Key AUTOSCALING_KEYS[] = {
    KEY_AT("min_count", KEY_COUNT, Autoscaling, min_count, "The servers that are on at the start, and the minimum",
           .default_value = "1", .maximum = MAX_NODES),
    NUMBER_KEY("target_utilization", Autoscaling, target_utilization, NONE,
               "The fraction of the cores that should be busy", .default_value = "80%", .minimum = 1e-6, .maximum = 1),
    NUMBER_KEY("interval", Autoscaling, interval_s, TIME, "The interval at which the desired count is computed",
               .default_value = "15 s", .minimum = 1e-3),
    NUMBER_KEY("boot_time", Autoscaling, boot_s, TIME, "The time from switching a server on until it takes tasks",
               .default_value = "0 s"),
    NUMBER_KEY("scale_down_delay", Autoscaling, scale_down_delay_s, TIME,
               "The group shrinks to the greatest desired count of this long a past", .default_value = "5 min"),
    {0},
};

const Section SERVICE_SECTION = {"a service", "`services.N`", {SERVICE_KEYS}};
const Section BATCHING_SECTION = {"a service's batching", "`services.N.batching`", {BATCHING_KEYS}};
const Section LLM_SECTION = {"a language model", "`services.N.llm`", {LLM_KEYS}};
const Section AUTOSCALING_SECTION = {"autoscaling", "`autoscaling` of servers", {AUTOSCALING_KEYS}};

const Autoscaling *read_autoscaling(Reader *reader, const Value *map, int32_t count) {
  const Value *value = map_find(map, "autoscaling");
  if (!value) return nullptr;
  Autoscaling *autoscaling = NEW(reader->arena, Autoscaling, 1);
  read_section(reader, &AUTOSCALING_SECTION, value, autoscaling);
  if (count && autoscaling->min_count > count)
    raise_input_error(value->location,
                      "min_count is %d, which is above the group's `count` of %d, its maximum; lower `min_count` or "
                      "raise `count`",
                      autoscaling->min_count, count);
  return autoscaling;
}

static void read_batching(Reader *reader, const Value *map, ServiceGroup *group) {
  const Value *batching = map_find(map, "batching"), *llm = map_find(map, "llm");
  if (llm) {
    reject_unused_key(map, "batching", "beside `llm`");
    read_section(reader, &LLM_SECTION, llm, group);
    group->batching = BATCHING_CONTINUOUS;
    group->cache_bits_per_token = round(group->cache_bits_per_token);
    if (reader->scenario->slot_s > 0)
      raise_input_error(llm->location, "the iterations of `llm` do not end at multiples of `slot`; remove one of them");
  } else if (batching) {
    read_section(reader, &BATCHING_SECTION, batching, group);
    group->batching = BATCHING_DYNAMIC;
  }
}

static void check_preloaded_size(const Scenario *scenario, const Value *preload, int32_t node, const char *key,
                                 double used_bits, double capacity_bits) {
  if (used_bits > capacity_bits)
    raise_input_error(preload->location,
                      "the services that are preloaded on %s need %s, and its `%s` is %s; raise that, or preload fewer",
                      format_node_name(scenario, node).text, quantity_format(used_bits, DIMENSION_SIZE).text, key,
                      quantity_format(capacity_bits, DIMENSION_SIZE).text);
}

static void read_preload(Reader *reader, const Value *list, ServiceGroup *group, ServiceSpace *preloaded) {
  const Scenario *scenario = reader->scenario;
  Target *targets = NEW(reader->arena, Target, list_get_count(list));
  group->preload_targets = targets;
  for (int32_t i = 0; i < list_get_count(list); i++, group->preload_count++) {
    targets[i] = read_target(reader, "preload", list_get_item(list, i));
    NodeList nodes = get_target_nodes(reader, targets[i]);
    for (const int32_t *node = nodes.items; node < nodes.items + nodes.count; node++) {
      if (service_is_preloaded(scenario, group, *node) || !node_has_processor(scenario, *node)) continue;
      const NodeGroup *node_group = get_node_group(scenario, *node);
      ServiceSpace *space = &preloaded[*node];
      space->memory_bits += group->count * group->memory_bits;
      space->storage_bits += group->count * group->image_bits;
      check_preloaded_size(scenario, list, *node, "memory", space->memory_bits, node_group->memory_bits);
      check_preloaded_size(scenario, list, *node, "storage", space->storage_bits, node_group->storage_bits);
    }
  }
}

static void check_service_fits(const Scenario *scenario, const ServiceGroup *group) {
  if (group->image_bits > 0 && scenario->server_count == scenario->edge_count && !group->preload_count)
    raise_input_error(group->location,
                      "service '%.60s' has an `image_size`, but there is no cloud to download it from; add `cloud` "
                      "and an `uplink`, or `preload` it",
                      group->name);
  // The smallest request has one output token.
  for (int32_t node = 0; node < scenario->node_count; node++)
    if (node_can_hold(scenario, node, group, group->cache_bits_per_token)) return;
  raise_input_error(group->location,
                    "no node can hold service '%.60s', which needs %s of memory%s and %s of storage beside the "
                    "preloaded services; raise a node's `memory` or `storage`",
                    group->name, quantity_format(group->memory_bits + group->cache_bits_per_token, DIMENSION_SIZE).text,
                    group->cache_bits_per_token > 0 ? " with one token's KV cache" : "",
                    quantity_format(group->image_bits, DIMENSION_SIZE).text);
}

static void index_services(Reader *reader, const Value *list, ServiceCatalog *catalog) {
  int32_t *group_indices = NEW(reader->arena, int32_t, catalog->service_count);
  const char **names = NEW(reader->arena, const char *, catalog->service_count);
  for (int32_t i = 0; i < catalog->group_count; i++) {
    const ServiceGroup *group = &catalog->groups[i];
    bool is_numbered = map_find(list_get_item(list, i), "count");
    for (int32_t member = 0, service = group->first_service; member < group->count; member++, service++) {
      group_indices[service] = i;
      names[service] = is_numbered ? arena_printf(reader->arena, "%s%d", group->name, member) : group->name;
      if (string_table_add(reader->scratch, &reader->service_names, names[service]) != service)
        raise_input_error(group->location, "two services are named '%.60s'; rename one", names[service]);
    }
    if (string_table_add(reader->scratch, &reader->service_group_names, group->name) != i)
      raise_input_error(group->location, "two services are named '%.60s'; rename one", group->name);
  }
  catalog->group_indices = group_indices;
  catalog->names = names;
}

void read_services(Reader *reader, const Value *list) {
  Scenario *scenario = reader->scenario;
  if (!list_get_count(list)) return;
  ServiceCatalog *catalog = NEW(reader->arena, ServiceCatalog, 1);
  ServiceGroup *groups = NEW(reader->arena, ServiceGroup, list_get_count(list));
  ServiceSpace *preloaded = nullptr;
  *catalog = (ServiceCatalog){.groups = groups, .group_count = list_get_count(list)};
  scenario->services = catalog;
  for (int32_t i = 0; i < catalog->group_count; i++) {
    const Value *map = list_get_item(list, i), *preload = map_find(map, "preload");
    ServiceGroup *group = &groups[i];
    *group = (ServiceGroup){.first_service = catalog->service_count, .location = map->location};
    read_section(reader, &SERVICE_SECTION, map, group);
    group->memory_bits = round(group->memory_bits);
    group->image_bits = round(group->image_bits);
    read_batching(reader, map, group);
    catalog->service_count += group->count;
    if (catalog->service_count > MAX_SERVICES)
      raise_input_error(map->location, "there are more than %d services, which is the limit; lower a count",
                        MAX_SERVICES);
    if (!preload) continue;
    if (!preloaded) catalog->preloaded = preloaded = NEW(reader->arena, ServiceSpace, scenario->node_count);
    read_preload(reader, preload, group, preloaded);
  }
  index_services(reader, list, catalog);
  for (int32_t i = 0; i < catalog->group_count; i++) check_service_fits(scenario, &groups[i]);
}

int32_t find_service(const Reader *reader, const char *name) {
  return string_table_find(&reader->service_names, name);
}

const ServiceGroup *find_service_group(const Reader *reader, const char *name) {
  int32_t index = string_table_find(&reader->service_group_names, name);
  return index < 0 ? nullptr : &reader->scenario->services->groups[index];
}
