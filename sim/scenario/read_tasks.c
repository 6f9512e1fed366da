#include "sim/scenario/read_tasks.h"
#include "sim/scenario/read_services.h"

#include <stdlib.h>

static const Key TASK_KEYS[] = {
    CUSTOM_KEY("work",
               "Cycles, or cycles for each bit of `size`; may be drawn. Required, unless `times` or a trace gives it",
               .dimension = DIMENSION_WORK),
    DISTRIBUTION_KEY("size", TaskSpec, size_bits, SIZE,
                     "The input, which comes from the job's source; by default none"),
    DISTRIBUTION_KEY("result", TaskSpec, result_bits, SIZE, "The output, which returns to it; by default none"),
    KEY_AT("name", KEY_STRING, TaskSpec, name,
           "Names it in results and edges; by default `task`, or `task0` and so on in a DAG"),
    NUMBER_KEY("work_error", TaskSpec, work_error, NONE,
               "Policies see `work` times a log-normal error of mean 1 and this deviation; by default the workload's",
               .maximum = 100),
    CUSTOM_KEY("pin", "The node, group or tier (`device`, `edge`, `cloud`) that must run it"),
    CUSTOM_KEY("times",
               "In place of `work`: a map from node, group or tier to run time, which may be drawn. The most specific "
               "entry applies, and "
               "other nodes cannot run the task",
               .dimension = DIMENSION_TIME),
    {0},
};

static const Key ALLOCATION_KEYS[] = {
    NUMBER_KEY("cpu_share", TaskSpec, allocation.cpu_share, NONE,
               "Its default fraction of a `fair` or `fair_per_source` node's capacity, up to one core",
               .minimum = MIN_ALLOCATED_SHARE, .maximum = 1),
    NUMBER_KEY("bandwidth_share", TaskSpec, allocation.bandwidth_share, NONE,
               "The fraction of the radio that its upload gets; by default an equal share of what is not allocated",
               .positive = true, .maximum = 1),
    NUMBER_KEY("transmit_power", TaskSpec, allocation.transmit_power_w, POWER,
               "The power of its upload, up to the device's own", .positive = true),
    NUMBER_KEY("speed", TaskSpec, allocation.speed_hz, SPEED,
               "Its default speed: on each node, the lowest available speed that is at least this, or else the highest",
               .positive = true),
    {0},
};

const Section TASK_SECTION = {
    "a task", "`workloads.N.task`, `workloads.N.dag.tasks.N`", {TASK_KEYS, ALLOCATION_KEYS, SERVICE_TASK_KEYS}};

// How many of the workload's sources are among these devices.
static int32_t count_sources_in(TaskReader *tasks, Target devices) {
  const Workload *workload = tasks->workload;
  Reader *reader = tasks->reader;
  if (devices.kind == TARGET_TIER) return workload->source_count;
  if (devices.kind == TARGET_NODE)
    return bsearch(&devices.index, workload->sources, workload->source_count, sizeof(int32_t), compare_nodes) !=
           nullptr;
  if (!tasks->sources_by_name) {
    tasks->sources_by_name = NEW(reader->scratch, int32_t, reader->named_groups.count);
    for (int32_t i = 0; i < workload->source_count; i++) {
      int32_t name_id = get_node_group(reader->scenario, workload->sources[i])->name_id;
      if (name_id >= 0) tasks->sources_by_name[name_id]++;
    }
  }
  return tasks->sources_by_name[devices.index];
}

static Target read_task_target(TaskReader *tasks, const char *subject, const Value *value) {
  Target target = read_target(tasks->reader, subject, value);
  if (get_target_tier(tasks->reader, target) != TIER_LOCAL) return target;
  if (tasks->workload->sources[0] == CONTROLLER)
    raise_input_error(value->location, "%s names %.60s, but the controller's jobs have no device; name a server",
                      subject, value->text);
  if (!count_sources_in(tasks, target))
    raise_input_error(value->location,
                      "%s names %.60s, but the only device that can run a task is its job's source; write `device`",
                      subject, value->text);
  return target;
}

static Target read_pin(TaskReader *tasks, const Value *value) {
  Target pin = read_task_target(tasks, "pin", value);
  if (get_target_tier(tasks->reader, pin) != TIER_LOCAL) return pin;
  if (count_sources_in(tasks, pin) < tasks->workload->source_count)
    raise_input_error(value->location,
                      "pin names %.60s, which cannot run the jobs of other devices; write `device`, or narrow `from`",
                      value->text);
  return (Target){TARGET_TIER, TIER_LOCAL};
}

static int compare_specificity(const void *one, const void *other) {
  Target a = ((const RunTime *)one)->target, b = ((const RunTime *)other)->target;
  return a.kind != b.kind ? (int)b.kind - (int)a.kind : a.index - b.index;
}

// A node lies in one group, and a group in one tier, so two targets overlap only if one contains the other.
static bool targets_overlap(Reader *reader, Target one, Target other) {
  if (one.kind > other.kind) return targets_overlap(reader, other, one);
  return target_contains(reader->scenario, one, get_target_nodes(reader, other).items[0]);
}

static bool has_run_time(const TaskSpec *task, Target target) {
  RunTime key = {.target = target};
  return bsearch(&key, task->times, task->time_count, sizeof key, compare_specificity);
}

// Whether every source has a node that both `pin` and `times` allow.
static bool can_always_run(TaskReader *tasks, const TaskSpec *task) {
  Reader *reader = tasks->reader;
  int32_t covered_count = 0;
  for (const RunTime *time = task->times; time < task->times + task->time_count; time++) {
    Target target = time->target;
    if (!targets_overlap(reader, task->pin, target)) continue;
    if (target.kind == TARGET_TIER || get_target_tier(reader, target) != TIER_LOCAL) return true;
    if (target.kind == TARGET_GROUP ||
        !has_run_time(task, (Target){TARGET_GROUP, get_node_group(reader->scenario, target.index)->name_id}))
      covered_count += count_sources_in(tasks, target);
  }
  return covered_count == tasks->workload->source_count;
}

static void read_run_times(TaskReader *tasks, const Value *map, TaskSpec *task) {
  if (map->kind != VALUE_MAP || !map->count)
    raise_input_error(map->location, "times maps nodes to run times; write it as {edge0: 14 s, cloud: 9 s}");
  RunTime *times = NEW(tasks->reader->arena, RunTime, map->count);
  const Key *key = section_find_key(&TASK_SECTION, "times");
  for (int32_t i = 0; i < map->count; i++) {
    times[i].target = read_task_target(tasks, "times", map_get_key(map, i));
    Distribution distribution_s = read_distribution(tasks->reader, key, map_get_value(map, i));
    times[i].run_s = distribution_get_mean(&distribution_s);
    if (distribution_s.kind == DISTRIBUTION_CONSTANT) continue;
    Distribution *copy = NEW(tasks->reader->arena, Distribution, 1);
    *copy = distribution_s;
    times[i].distribution_s = copy;
    tasks->reader->scenario->has_random_times = true;
  }
  qsort(times, map->count, sizeof *times, compare_specificity);
  for (int32_t i = 1; i < map->count; i++)
    if (!compare_specificity(&times[i - 1], &times[i]))
      raise_input_error(map->location, "times names one node or tier twice, in two spellings; keep one");
  task->times = times;
  task->time_count = map->count;
  if (!can_always_run(tasks, task))
    raise_input_error(map->location, "times leaves some jobs no node that may run this task; add a time for %s",
                      task->pin.kind == TARGET_ANY ? "`device` or for a server" : "what `pin` names");
}

static void reject_unused_allocation(const Scenario *scenario, const Value *map, Allocation allocation) {
  if (allocation.cpu_share == 0 && allocation.speed_hz == 0) return;
  bool shares_cores = false, has_speeds = false;
  for (const NodeGroup *group = scenario->groups; group < scenario->groups + scenario->group_count; group++) {
    shares_cores |= group->sharing == SHARING_FAIR || group->sharing == SHARING_FAIR_PER_SOURCE;
    has_speeds |= group->speed_level_count > 1;
  }
  if (!shares_cores) reject_unused_key(map, "cpu_share", "unless a node has `sharing: fair` or `fair_per_source`");
  if (!has_speeds) reject_unused_key(map, "speed", "unless a node has `min_speed` or `speed_levels`");
}

void read_task(TaskReader *tasks, const Value *map, TaskSpec *task) {
  read_section(tasks->reader, &TASK_SECTION, map, task);
  reject_unused_allocation(tasks->reader->scenario, map, task->allocation);
  task->line = (map ? map->location : tasks->workload->location).line;
  const Value *work = map_find(map, "work"), *pin = map_find(map, "pin"), *times = map_find(map, "times");
  task->has_work_error = map_find(map, "work_error");
  tasks->reader->scenario->has_work_errors |= task->work_error > 0;
  if (pin) task->pin = read_pin(tasks, pin);
  if (times) {
    reject_unused_key(map, "work", "beside `times`");
    reject_unused_key(map, "work_error", "beside `times`");
    read_run_times(tasks, times, task);
  } else if (work) {
    Key key = *section_find_key(&TASK_SECTION, "work");
    task->work_per_bit = value_has_dimension(work, DIMENSION_WORK_PER_BIT);
    if (task->work_per_bit) key.dimension = DIMENSION_WORK_PER_BIT;
    task->work = read_distribution(tasks->reader, &key, work);
  }
}

void require_work(const Value *map, const TaskSpec *task, bool trace_has_work, bool trace_has_size) {
  const Value *work = map_find(map, "work");
  if (!work && !task->time_count && !trace_has_work)
    raise_input_error(map->location, "a task needs `work` or `times`; add one, as in `work: 500 Mcycles`");
  if (work && task->work_per_bit && !map_find(map, "size") && !trace_has_size)
    raise_input_error(work->location,
                      "work is per bit, but the task has no `size`; add one, or write the work in cycles");
}
