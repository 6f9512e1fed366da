#include "sim/model/engine/closed_loop.h"

#include "sim/core/clock.h"
#include "sim/scenario/arrival_window.h"

#include <math.h>
#include <stdlib.h>

// A source that has this many jobs at one instant would never let time advance.
constexpr int32_t MAX_SIMULTANEOUS_JOBS = 10'000;

struct ClosedLoopSource {
  HeapEntry entry;
  int32_t workload, node;
  int32_t simultaneous_count; // of its jobs that arrived at `arrival_s`
  int64_t job_count;
  uint64_t think_seed, job_seed;
  double arrival_s, end_s;
  OnOffState on_off;
};

ClosedLoop *closed_loop_create(Arena *arena, const Scenario *scenario) {
  ClosedLoop *loop = nullptr;
  for (int32_t i = 0; i < scenario->workload_count; i++) {
    if (scenario->workloads[i].arrivals.kind != ARRIVALS_CLOSED_LOOP) continue;
    if (!loop) {
      loop = NEW(arena, ClosedLoop, 1);
      *loop = (ClosedLoop){arena, scenario, NEW(arena, ClosedLoopSource *, scenario->workload_count), {}, 0};
    }
    loop->sources[i] = NEW(arena, ClosedLoopSource, scenario->workloads[i].source_count);
  }
  return loop;
}

static void start_thinking(ClosedLoop *loop, ClosedLoopSource *source, double now_s) {
  const Workload *workload = &loop->scenario->workloads[source->workload];
  Random random;
  random_seed(&random, hash_mix(source->think_seed, source->job_count));
  double time_s = now_s + distribution_draw(&workload->arrivals.think_time_s, &random);
  if (workload->arrivals.has_on_off && time_s < source->end_s)
    time_s = on_off_find_active_s(&source->on_off, &workload->arrivals, time_s);
  if (time_s >= source->end_s) return;
  source->simultaneous_count = time_s == source->arrival_s ? source->simultaneous_count + 1 : 1;
  if (source->simultaneous_count > MAX_SIMULTANEOUS_JOBS)
    raise_runtime_error("the jobs of %s in workload '%s' end as they arrive, at %g s, so its closed loop would never "
                        "advance; give it a think_time above 0",
                        format_node_name(loop->scenario, source->node).text, workload->name, time_s);
  source->arrival_s = time_s;
  heap_set(loop->arena, &loop->thinking, &source->entry,
           time_s <= get_instant_end_s(loop->instant_s) ? loop->instant_s : time_s,
           get_arrival_rank(source->workload, source->node));
}

void closed_loop_begin_episode(ClosedLoop *loop, EpisodeSeed episode_seed) {
  heap_clear(&loop->thinking);
  loop->instant_s = 0;
  for (int32_t index = 0; index < loop->scenario->workload_count; index++) {
    const Workload *workload = &loop->scenario->workloads[index];
    uint64_t arrival_seed = derive_stream_seed(episode_seed, STREAM_ARRIVALS, index);
    uint64_t job_seed = derive_stream_seed(episode_seed, STREAM_JOBS, index);
    for (int32_t i = 0; loop->sources[index] && i < workload->source_count; i++) {
      ClosedLoopSource *source = &loop->sources[index][i];
      TimeWindow window = get_arrival_window(loop->scenario, &workload->arrivals, workload->sources[i]);
      *source = (ClosedLoopSource){.workload = index,
                                   .node = workload->sources[i],
                                   .think_seed = hash_mix(arrival_seed, 2 * (uint64_t)i),
                                   .job_seed = hash_mix(job_seed, i),
                                   .end_s = window.end_s};
      if (workload->arrivals.has_on_off)
        source->on_off =
            on_off_create(&workload->arrivals, hash_mix(arrival_seed, 2 * (uint64_t)i + 1), window.start_s);
      start_thinking(loop, source, window.start_s);
    }
  }
}

void closed_loop_redraw(ClosedLoop *loop, uint64_t seed) {
  for (int32_t index = 0; index < loop->scenario->workload_count; index++)
    for (int32_t i = 0; loop->sources[index] && i < loop->scenario->workloads[index].source_count; i++) {
      ClosedLoopSource *source = &loop->sources[index][i];
      source->think_seed = hash_mix(source->think_seed, seed);
      source->job_seed = hash_mix(source->job_seed, seed);
    }
}

bool closed_loop_precedes(ClosedLoop *loop, const Arrival *arrival) {
  if (!loop->thinking.count) return false;
  const HeapSlot *first = loop->thinking.items;
  if (first->key > get_instant_end_s(arrival->time_s)) return false;
  if (first->key != loop->instant_s) heap_merge_ties(&loop->thinking, get_instant_end_s(first->key), 0);
  loop->instant_s = first->key;
  return get_instant_end_s(first->key) < arrival->time_s ||
         first->tie_breaker < get_arrival_rank(arrival->workload, arrival->source);
}

Arrival closed_loop_pop(ClosedLoop *loop, Random *job_streams) {
  ClosedLoopSource *source = CONTAINER_OF(heap_pop(&loop->thinking), ClosedLoopSource, entry);
  random_seed(&job_streams[source->workload], hash_mix(source->job_seed, source->job_count++));
  return (Arrival){.time_s = source->arrival_s, .workload = source->workload, .source = source->node};
}

static int compare_node(const void *node, const void *source) {
  return *(const int32_t *)node - ((const ClosedLoopSource *)source)->node;
}

void closed_loop_end_job(ClosedLoop *loop, const Workload *workload, int32_t source, double now_s) {
  ClosedLoopSource *sources = loop->sources[workload - loop->scenario->workloads];
  if (sources)
    start_thinking(loop, bsearch(&source, sources, workload->source_count, sizeof *sources, compare_node), now_s);
}
