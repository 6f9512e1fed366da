#include "sim/study/overload.h"

#include "sim/model/compute/scheduler.h"
#include "sim/model/engine/usage.h"
#include "sim/scenario/arrival_span.h"

#include <assert.h>
#include <gsl/gsl_cdf.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>

// Each backlog is sampled at the ends of this many equal intervals of the arrival span.
constexpr int SAMPLE_COUNT = 16;
constexpr int MIN_BACKLOG = 10;
// Of the one-sided t-test on the increments of a backlog. It is divided among the backlogs that are tested.
constexpr double SIGNIFICANCE = 0.005;
// A transient levels off, so its second half adds little. Growth like the square root of time adds 29%.
constexpr double MIN_SECOND_HALF_GROWTH = 0.25;
constexpr double MIN_SATURATED_FRACTION = 0.95;
// Waiting tasks and transfers are attributed to the busiest server or link only from this utilization on.
constexpr double MIN_BOTTLENECK_UTILIZATION = 0.5;

// `samples[i]` is the change of the task count from sample i - 1 to sample i. Sample 0 is the start of the episode.
typedef struct {
  int64_t samples[SAMPLE_COUNT + 2];
} Backlog;

typedef struct {
  int32_t queue;
  double task_count;
} Finding;

// There is one queue for each node, then one for the transfers of each cell's jobs and one for those of other jobs,
// then one for the tasks that the policy has not placed.
struct OverloadDetector {
  Arena *arena, *episode_arena;
  const Scenario *scenario;
  double span_s, samples_per_s;
  Backlog **backlogs; // by queue; NULL until it is not empty at a sample
  LIST(int32_t) used_queues;
  int32_t overloaded_episode_count;
  Finding largest;
};

static int32_t get_transfer_queue(const Scenario *scenario, int32_t cell) {
  return scenario->node_count + (cell == NO_CELL ? scenario->cell_count : cell);
}

static int32_t get_dispatcher_queue(const Scenario *scenario) {
  return scenario->node_count + scenario->cell_count + 1;
}

OverloadDetector *overload_detector_create(Arena *arena, const Scenario *scenario) {
  OverloadDetector *detector = NEW(arena, OverloadDetector, 1);
  double span_s = get_arrival_span_s(scenario);
  // The last sample is just before the end of the span, when `stop` has not yet removed the jobs.
  *detector = (OverloadDetector){.arena = arena,
                                 .scenario = scenario,
                                 .span_s = span_s,
                                 .samples_per_s = span_s > 0 ? SAMPLE_COUNT * (1 + 1e-9) / span_s : 0};
  return detector;
}

// Returns the number of samples taken up to `time_s`.
static int count_samples(const OverloadDetector *detector, double time_s) {
  double count = time_s * detector->samples_per_s;
  return count < SAMPLE_COUNT ? (int)count : SAMPLE_COUNT;
}

// `start_s` is NaN if the task never entered the queue, and `end_s` if it was there until its job ended.
static void add_stay(OverloadDetector *detector, const Job *job, int32_t queue, double start_s, double end_s) {
  if (isnan(start_s)) return;
  int first = count_samples(detector, start_s) + 1;
  int end = count_samples(detector, isnan(end_s) ? job->finish_s : end_s) + 1;
  if (first >= end) return;
  assert(first > 0 && end <= SAMPLE_COUNT + 1);
  if (!detector->backlogs)
    detector->backlogs = NEW(detector->arena, Backlog *, get_dispatcher_queue(detector->scenario) + 1);
  if (!detector->episode_arena) detector->episode_arena = arena_create(detector->arena);
  if (!detector->backlogs[queue]) {
    detector->backlogs[queue] = NEW(detector->episode_arena, Backlog, 1);
    LIST_PUSH(detector->arena, detector->used_queues, queue);
  }
  detector->backlogs[queue]->samples[first]++;
  detector->backlogs[queue]->samples[end]--;
}

[[gnu::noinline]] static void add_stays(OverloadDetector *detector, const Job *job) {
  int32_t transfer_queue = get_transfer_queue(detector->scenario, job->cell);
  for (const Task *task = job->tasks; task < job->tasks + job->task_count; task++) {
    if (isnan(task->ready_s)) continue;
    const Part *latest = task->parts;
    add_stay(detector, job, get_dispatcher_queue(detector->scenario), task->ready_s, latest ? latest->assigned_s : NAN);
    // Earlier attempts do not record when they were lost.
    for (const Part *part = latest; part && part->assigned_s == latest->assigned_s; part = part->next) {
      add_stay(detector, job, transfer_queue, part->assigned_s, part->queued_s);
      add_stay(detector, job, part->node, part->queued_s, part->finish_s);
      add_stay(detector, job, transfer_queue, part->finish_s, part->returned_s);
    }
  }
}

void overload_detector_add_job(OverloadDetector *detector, const Job *job) {
  if (count_samples(detector, job->arrival_s) != count_samples(detector, job->finish_s)) add_stays(detector, job);
}

// The backlog of one queue or of several together.
typedef struct {
  double samples[SAMPLE_COUNT + 1];
  int64_t saturated_count, queue_count; // `saturated_count` is over the queues and the second half of the samples
  Finding largest;
} Series;

// Tasks that have a core are not waiting.
static double get_service_capacity(const Scenario *scenario, int32_t queue) {
  if (queue >= scenario->node_count) return 1;
  const NodeGroup *group = get_node_group(scenario, queue);
  return get_cpu_scheduler(group)->has_unlimited_cores ? INFINITY : (double)group->cores;
}

static void add_to_series(Series *series, const OverloadDetector *detector, int32_t queue) {
  double capacity = get_service_capacity(detector->scenario, queue), count = 0;
  for (int i = 1; i <= SAMPLE_COUNT; i++) {
    count += (double)detector->backlogs[queue]->samples[i];
    series->samples[i] += fmax(0, count - capacity);
    series->saturated_count += i > SAMPLE_COUNT / 2 && count >= capacity;
  }
  series->queue_count++;
  if (count > series->largest.task_count) series->largest = (Finding){queue, count};
}

static bool is_candidate(const Series *series) {
  double last = series->samples[SAMPLE_COUNT];
  return last >= MIN_BACKLOG && last - series->samples[SAMPLE_COUNT / 2] >= MIN_SECOND_HALF_GROWTH * last &&
         (double)series->saturated_count >= MIN_SATURATED_FRACTION * (double)series->queue_count * SAMPLE_COUNT / 2;
}

static bool is_growth_significant(const Series *series, int32_t test_count) {
  double increments[SAMPLE_COUNT];
  for (int i = 0; i < SAMPLE_COUNT; i++) increments[i] = series->samples[i + 1] - series->samples[i];
  double standard_error = gsl_stats_sd(increments, 1, SAMPLE_COUNT) / sqrt(SAMPLE_COUNT);
  return gsl_stats_mean(increments, 1, SAMPLE_COUNT) >
         gsl_cdf_tdist_Qinv(SIGNIFICANCE / test_count, SAMPLE_COUNT - 1) * standard_error;
}

// Tests each queue, and each group of nodes as a whole, in which a balanced overload is significant sooner.
void overload_detector_end_episode(OverloadDetector *detector) {
  if (!detector->used_queues.count) return;
  const Scenario *scenario = detector->scenario;
  Arena *arena = detector->episode_arena;
  Series *groups = NEW(arena, Series, scenario->group_count);
  LIST(Series) candidates = {};
  int32_t test_count = 0;
  for (int32_t i = 0; i < detector->used_queues.count; i++) {
    int32_t queue = detector->used_queues.items[i];
    Series series = {};
    add_to_series(&series, detector, queue);
    test_count += series.samples[SAMPLE_COUNT] >= MIN_BACKLOG;
    if (is_candidate(&series)) LIST_PUSH(arena, candidates, series);
    if (queue < scenario->node_count) add_to_series(&groups[scenario->nodes[queue].group], detector, queue);
    detector->backlogs[queue] = nullptr;
  }
  for (Series *group = groups; group < groups + scenario->group_count; group++)
    if (group->queue_count > 1 && is_candidate(group)) {
      LIST_PUSH(arena, candidates, *group);
      test_count++;
    }

  Finding largest = {};
  for (int32_t i = 0; i < candidates.count; i++)
    if (candidates.items[i].largest.task_count > largest.task_count &&
        is_growth_significant(&candidates.items[i], test_count))
      largest = candidates.items[i].largest;
  detector->overloaded_episode_count += largest.task_count > 0;
  if (largest.task_count > detector->largest.task_count) detector->largest = largest;
  detector->used_queues.count = 0;
  detector->episode_arena = nullptr;
  arena_destroy(arena);
}

static void keep_busiest_link(void *context, const LinkUsage *link) {
  LinkUsage *busiest = context;
  if (link->utilization > busiest->utilization) *busiest = *link;
}

// Returns NULL if no link is busy: transfers that are merely long, or whose link is down, are no overload.
static const char *find_busiest_link(Arena *arena, const Sim *sim) {
  LinkUsage busiest = {};
  sim_visit_links(sim, keep_busiest_link, &busiest);
  if (busiest.utilization < MIN_BOTTLENECK_UTILIZATION) return nullptr;
  return arena_printf(arena, "%s (%s)", format_graph_link_name(&sim_get_scenario(sim)->graph, busiest.id).text,
                      busiest.direction == UP ? "up" : "down");
}

// A policy that holds tasks until a core is free moves a node's backlog to itself. Returns the busy node that does the
// most work.
static const char *find_busiest_node(Arena *arena, const Sim *sim) {
  const Scenario *scenario = sim_get_scenario(sim);
  int32_t busiest = -1;
  double max_rate_hz = 0;
  for (int32_t node = 0; node < scenario->node_count; node++) {
    const NodeGroup *group = get_node_group(scenario, node);
    double utilization = sim_get_node_usage(sim, node).utilization,
           rate_hz = utilization * group->cores * group->speed_hz;
    if (utilization < MIN_BOTTLENECK_UTILIZATION || rate_hz <= max_rate_hz) continue;
    busiest = node;
    max_rate_hz = rate_hz;
  }
  return busiest < 0 ? "dispatcher" : arena_copy_string(arena, format_node_name(scenario, busiest).text);
}

Overload overload_detector_get_result(const OverloadDetector *detector, const Sim *sim) {
  const Scenario *scenario = detector->scenario;
  Arena *arena = detector->arena;
  if (2 * detector->overloaded_episode_count < scenario->episodes) return (Overload){};
  int32_t queue = detector->largest.queue;
  const char *resource = queue < scenario->node_count ? arena_copy_string(arena, format_node_name(scenario, queue).text)
                         : queue == get_dispatcher_queue(scenario) ? find_busiest_node(arena, sim)
                                                                   : find_busiest_link(arena, sim);
  if (!resource) return (Overload){};
  return (Overload){
      resource, arena_printf(arena,
                             "overloaded: the backlog at %s keeps growing, to %.0f tasks after %g s, so the results "
                             "depend on the length of the run; "
                             "add capacity there, lower the arrival rate, or drop work with queue_limit or on_deadline",
                             resource, detector->largest.task_count, detector->span_s)};
}
