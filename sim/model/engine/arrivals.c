#include "sim/model/engine/arrivals.h"

#include "sim/core/clock.h"
#include "sim/core/region.h"
#include "sim/scenario/arrival_window.h"
#include "sim/scenario/formats/arrival_trace.h"

#include <assert.h>
#include <gsl/gsl_randist.h>
#include <math.h>
#include <stdlib.h>

// The position in the arrivals of one source, or of all sources of a workload.
typedef struct {
  HeapEntry entry;
  int32_t workload, source;
  int64_t index; // of the next period, trace row or listed arrival
  union {
    double phase_s, last_s; // periodic; Poisson and renewal
    struct {
      int32_t first, count; // listed: the current run of equal times
    } batch;
  };
} ArrivalCursor;

struct ArrivalProcess {
  Random random;
  TimeWindow window;  // apart from the presence of sources
  bool is_restricted; // some generated times are skipped
  int32_t cursor_count;
  ArrivalCursor *cursors;
  OnOffState *on_off_states; // by cursor, or NULL
  ArrivalReader *reader;     // of a trace
  double *last_arrivals_s;   // by cursor, or NaN; only for periodic and renewal sources, with `records_arrivals`
};

// Poisson sources that are all active at the same times merge into one process.
static int32_t count_cursors(const Workload *workload) {
  const Arrivals *arrivals = &workload->arrivals;
  switch (arrivals->kind) {
  case ARRIVALS_CLOSED_LOOP: return 0;
  case ARRIVALS_PERIODIC:
  case ARRIVALS_RENEWAL: return workload->source_count;
  case ARRIVALS_POISSON: return arrivals->has_on_off || arrivals->has_presence ? workload->source_count : 1;
  default: return 1;
  }
}

static void *create_reader(Arena *arena, const void *workload) {
  return arrival_reader_create(arena, workload);
}

void arrivals_create(Arena *arena, const Scenario *scenario, ArrivalStream *stream) {
  *stream = (ArrivalStream){
      .arena = arena, .scenario = scenario, .processes = NEW(arena, ArrivalProcess, scenario->workload_count)};
  Region *region = arena_get_region(arena);
  stream->records_arrivals = region;
  for (int32_t i = 0; i < scenario->workload_count; i++) {
    const Workload *workload = &scenario->workloads[i];
    const Arrivals *arrivals = &workload->arrivals;
    ArrivalProcess *process = &stream->processes[i];
    process->window = get_arrival_window(scenario, arrivals, CONTROLLER);
    process->is_restricted = arrivals->start_s > 0 || arrivals->has_on_off || arrivals->has_presence;
    process->cursor_count = count_cursors(workload);
    process->cursors = NEW(arena, ArrivalCursor, process->cursor_count);
    if (arrivals->has_on_off) process->on_off_states = NEW(arena, OnOffState, process->cursor_count);
    if (arrivals->kind == ARRIVALS_TRACE)
      process->reader = region ? region_get_cache(region, workload, create_reader) : create_reader(arena, workload);
    if (stream->records_arrivals && (arrivals->kind == ARRIVALS_PERIODIC || arrivals->kind == ARRIVALS_RENEWAL))
      process->last_arrivals_s = NEW(arena, double, process->cursor_count);
  }
}

// Each source takes all its arrivals of one instant before the next source has any.
[[gnu::noinline]] static double advance_listed_cursor(const Workload *workload, ArrivalCursor *cursor) {
  const Arrivals *arrivals = &workload->arrivals;
  if (!cursor->batch.count || cursor->index == (int64_t)cursor->batch.count * workload->source_count) {
    int32_t first = cursor->batch.first + cursor->batch.count, end = first + 1;
    if (first == arrivals->count) return INFINITY;
    while (end < arrivals->count && arrivals->times_s[end] == arrivals->times_s[first]) end++;
    cursor->batch.first = first;
    cursor->batch.count = end - first;
    cursor->index = 0;
  }
  cursor->source = workload->sources[cursor->index++ / cursor->batch.count];
  return arrivals->times_s[cursor->batch.first];
}

// Source indices are usually contiguous, and then a long list need not be read.
static int32_t get_source(const Workload *workload, int32_t index) {
  const int32_t *sources = workload->sources;
  return sources[workload->source_count - 1] - sources[0] < workload->source_count ? sources[0] + index
                                                                                   : sources[index];
}

static inline double advance_poisson_cursor(const Workload *workload, ArrivalProcess *process, ArrivalCursor *cursor) {
  const Arrivals *arrivals = &workload->arrivals;
  Random *random = &process->random;
  int32_t source_count = process->cursor_count == 1 ? workload->source_count : 1;
  if (process->cursor_count == 1)
    cursor->source = get_source(workload, (int32_t)(random_draw_fraction(random) * source_count));
  const TimeSeries *profile = &arrivals->rate_profile;
  if (LIKELY(!profile->count))
    return cursor->last_s += random_draw_exponential(random, 1 / (arrivals->rate_per_s * source_count));
  double integral = series_integrate(profile, cursor->last_s) + random_draw_exponential(random, 1.0 / source_count);
  return cursor->last_s = fmax(cursor->last_s, series_invert_integral(profile, integral));
}

// Far above any count of periods that fits in an episode, and safe to convert to an integer.
constexpr double MAX_PERIOD_INDEX = 0x1p62;

static inline double advance_periodic_cursor(const Arrivals *arrivals, ArrivalCursor *cursor, const gsl_rng *gsl) {
  if (arrivals->probability < 1) {
    // The number of periods without an arrival is geometric.
    double skipped_count = floor(log(gsl_rng_uniform_pos(gsl)) / log1p(-arrivals->probability));
    if (!(skipped_count >= 0 && skipped_count + (double)cursor->index < MAX_PERIOD_INDEX)) return INFINITY;
    cursor->index += (int64_t)skipped_count;
  }
  double jitter_s = arrivals->jitter_s > 0 ? gsl_ran_flat(gsl, -arrivals->jitter_s, arrivals->jitter_s) : 0;
  return fmax(0, cursor->phase_s + (double)cursor->index++ * arrivals->period_s + jitter_s);
}

// Returns the cursor's next time, whether or not its source is active then, and sets its source.
static inline double advance_cursor(const Workload *workload, ArrivalProcess *process, ArrivalCursor *cursor) {
  const Arrivals *arrivals = &workload->arrivals;
  switch (arrivals->kind) {
  case ARRIVALS_POISSON: return advance_poisson_cursor(workload, process, cursor);
  case ARRIVALS_PERIODIC: return advance_periodic_cursor(arrivals, cursor, &process->random.gsl);
  case ARRIVALS_RENEWAL:
    return cursor->last_s += cursor->index++ ? distribution_draw(&arrivals->interval_s, &process->random)
                                             : draw_residual_time_s(&arrivals->interval_s, &process->random);
  case ARRIVALS_TRACE: {
    if (cursor->index >= arrivals->trace.end_row) return INFINITY;
    assert(process->reader);
    const TraceRow *row = arrival_reader_get_row(process->reader, cursor->index++);
    cursor->source = row->source;
    return row->time_s;
  }
  default: return advance_listed_cursor(workload, cursor);
  }
}

// Skips times before `time_s` without generating them, where the process has no memory.
static void skip_cursor(const Arrivals *arrivals, ArrivalCursor *cursor, double time_s) {
  if (arrivals->kind == ARRIVALS_POISSON) cursor->last_s = fmax(cursor->last_s, time_s);
  if (arrivals->kind != ARRIVALS_PERIODIC) return;
  double index = floor((time_s - cursor->phase_s - arrivals->jitter_s) / arrivals->period_s);
  if (index > (double)cursor->index) cursor->index = (int64_t)fmin(index, MAX_PERIOD_INDEX);
}

// Returns the cursor's next time at which its source is present and on.
[[gnu::noinline]] static double advance_restricted_cursor(const Scenario *scenario, ArrivalProcess *process,
                                                          ArrivalCursor *cursor) {
  const Workload *workload = &scenario->workloads[cursor->workload];
  const Arrivals *arrivals = &workload->arrivals;
  bool has_one_source = process->cursor_count == workload->source_count;
  for (double active_s = 0;;) {
    double time_s = advance_cursor(workload, process, cursor);
    TimeWindow window =
        arrivals->has_presence ? get_arrival_window(scenario, arrivals, cursor->source) : process->window;
    if (time_s >= (has_one_source ? window : process->window).end_s) return INFINITY;
    if (time_s < window.min_s || time_s >= window.end_s || time_s < active_s) continue;
    if (!arrivals->has_on_off) return time_s;
    active_s = on_off_find_active_s(&process->on_off_states[cursor - process->cursors], arrivals, time_s);
    if (active_s == time_s) return time_s;
    if (active_s >= window.end_s) return INFINITY;
    skip_cursor(arrivals, cursor, active_s);
  }
}

static inline double draw_cursor_time_s(ArrivalStream *stream, ArrivalCursor *cursor) {
  ArrivalProcess *process = &stream->processes[cursor->workload];
  return process->is_restricted ? advance_restricted_cursor(stream->scenario, process, cursor)
                                : advance_cursor(&stream->scenario->workloads[cursor->workload], process, cursor);
}

static inline void schedule_cursor(ArrivalStream *stream, ArrivalCursor *cursor, double time_s) {
  const ArrivalProcess *process = &stream->processes[cursor->workload];
  if (time_s < process->window.end_s)
    heap_set(stream->arena, &stream->upcoming, &cursor->entry,
             time_s <= get_instant_end_s(stream->instant_s) ? stream->instant_s : time_s,
             get_arrival_rank(cursor->workload, cursor->source));
  else
    heap_remove(&stream->upcoming, &cursor->entry);
}

static void draw_next_arrival(ArrivalStream *stream, Arrival *arrival) {
  if (!stream->upcoming.count) {
    *arrival = (Arrival){.time_s = INFINITY, .source = CONTROLLER};
    return;
  }
  double time_s = stream->upcoming.items[0].key;
  if (stream->upcoming.count > 1 && time_s != stream->instant_s)
    heap_merge_ties(&stream->upcoming, get_instant_end_s(time_s), 0);
  stream->instant_s = time_s;
  ArrivalCursor *cursor = CONTAINER_OF(stream->upcoming.items[0].entry, ArrivalCursor, entry);
  *arrival = (Arrival){time_s, cursor->workload, cursor->source, nullptr};
  ArrivalReader *reader = stream->processes[cursor->workload].reader;
  if (reader) {
    TraceRow *row = &stream->rows[stream->row_count++ % COUNT_OF(stream->rows)];
    *row = *arrival_reader_get_row(reader, cursor->index - 1);
    arrival->row = row;
  }
  schedule_cursor(stream, cursor, draw_cursor_time_s(stream, cursor));
}

static double draw_phase_s(const Arrivals *arrivals, int32_t source, const gsl_rng *gsl) {
  if (!isnan(arrivals->phase_s)) return arrivals->phase_s;
  return source == CONTROLLER ? 0 : gsl_ran_flat(gsl, 0, arrivals->period_s);
}

static void start_cursor(ArrivalStream *stream, int32_t workload_index, int32_t cursor_index, uint64_t seed) {
  const Workload *workload = &stream->scenario->workloads[workload_index];
  const Arrivals *arrivals = &workload->arrivals;
  ArrivalProcess *process = &stream->processes[workload_index];
  ArrivalCursor *cursor = &process->cursors[cursor_index];
  *cursor = (ArrivalCursor){
      .workload = workload_index, .source = workload->sources[cursor_index], .index = arrivals->trace.first_row};
  if (arrivals->kind == ARRIVALS_PERIODIC)
    cursor->phase_s = draw_phase_s(arrivals, cursor->source, &process->random.gsl);
  if (process->is_restricted) {
    double start_s = get_arrival_window(stream->scenario, arrivals, cursor->source).start_s;
    if (arrivals->kind == ARRIVALS_RENEWAL) cursor->last_s = start_s;
    skip_cursor(arrivals, cursor, start_s);
    if (arrivals->has_on_off)
      process->on_off_states[cursor_index] = on_off_create(arrivals, hash_mix(~seed, cursor_index), start_s);
  }
  if (process->last_arrivals_s) process->last_arrivals_s[cursor_index] = NAN;
  schedule_cursor(stream, cursor, draw_cursor_time_s(stream, cursor));
}

static void fill_lookahead(ArrivalStream *stream) {
  stream->popped_count = 0;
  for (int i = 0; i < ARRIVAL_LOOKAHEAD; i++) draw_next_arrival(stream, &stream->lookahead[i]);
}

void arrivals_begin_episode(ArrivalStream *stream, EpisodeSeed episode_seed) {
  heap_clear(&stream->upcoming);
  stream->instant_s = stream->last_popped_s = 0;
  for (int32_t index = 0; index < stream->scenario->workload_count; index++) {
    uint64_t seed = derive_stream_seed(episode_seed, STREAM_ARRIVALS, index);
    random_seed(&stream->processes[index].random, seed);
    for (int32_t i = 0; i < stream->processes[index].cursor_count; i++) start_cursor(stream, index, i, seed);
  }
  fill_lookahead(stream);
}

// Returns the cursor and its on and off periods to a state in which nothing after `past_s` has been drawn.
static void rewind_cursor(const ArrivalStream *stream, ArrivalCursor *cursor, double past_s) {
  const Arrivals *arrivals = &stream->scenario->workloads[cursor->workload].arrivals;
  const ArrivalProcess *process = &stream->processes[cursor->workload];
  ptrdiff_t cursor_index = cursor - process->cursors;
  int32_t source = stream->scenario->workloads[cursor->workload].sources[cursor_index];
  double start_s = process->is_restricted ? get_arrival_window(stream->scenario, arrivals, source).start_s : 0;
  double last_s = process->last_arrivals_s ? process->last_arrivals_s[cursor_index] : NAN;
  cursor->entry = (HeapEntry){};
  cursor->index = 0;
  if (arrivals->has_on_off)
    process->on_off_states[cursor_index] = on_off_create(arrivals, process->on_off_states[cursor_index].seed, start_s);
  switch (arrivals->kind) {
  case ARRIVALS_POISSON: cursor->last_s = fmax(start_s, past_s); break;
  case ARRIVALS_RENEWAL:
    cursor->index = !isnan(last_s);
    cursor->last_s = cursor->index ? last_s : start_s;
    break;
  case ARRIVALS_PERIODIC:
    if (!isnan(last_s)) cursor->index = llround((last_s - cursor->phase_s) / arrivals->period_s) + 1;
    skip_cursor(arrivals, cursor, fmax(start_s, past_s));
    cursor->index += cursor->phase_s + (double)cursor->index * arrivals->period_s + arrivals->jitter_s <= past_s;
    break;
  case ARRIVALS_TRACE:
    cursor->index = arrival_reader_find_row(process->reader, nextafter(past_s, INFINITY));
    if (cursor->index < arrivals->trace.first_row) cursor->index = arrivals->trace.first_row;
    break;
  default:
    cursor->batch.first = cursor->batch.count = 0;
    while (cursor->batch.first < arrivals->count && arrivals->times_s[cursor->batch.first] <= past_s)
      cursor->batch.first++;
  }
}

// Rejection sampling conditions the next time on the absence of arrivals until `past_s`. If that is too improbable,
// the arrivals until then are skipped instead.
static void redraw_cursor(ArrivalStream *stream, ArrivalCursor *cursor, double past_s) {
  constexpr int MAX_ATTEMPTS = 10'000;
  double time_s = past_s;
  for (int attempt = 0; time_s <= past_s; attempt++) {
    if (attempt < MAX_ATTEMPTS) rewind_cursor(stream, cursor, past_s);
    time_s = draw_cursor_time_s(stream, cursor);
  }
  schedule_cursor(stream, cursor, time_s);
}

void arrivals_redraw(ArrivalStream *stream, uint64_t seed, double now_s) {
  assert(stream->records_arrivals);
  double past_s = fmax(get_instant_end_s(now_s), stream->last_popped_s);
  heap_clear(&stream->upcoming);
  stream->instant_s = 0;
  for (int32_t index = 0; index < stream->scenario->workload_count; index++) {
    ArrivalProcess *process = &stream->processes[index];
    random_seed(&process->random, hash_mix(seed, index));
    for (int32_t i = 0; i < process->cursor_count; i++) redraw_cursor(stream, &process->cursors[i], past_s);
  }
  fill_lookahead(stream);
}

static int compare_sources(const void *left, const void *right) {
  return *(const int32_t *)left - *(const int32_t *)right;
}

[[gnu::cold]] static void record_arrival(ArrivalStream *stream, const Arrival *arrival) {
  const Workload *workload = &stream->scenario->workloads[arrival->workload];
  double *last_arrivals_s = stream->processes[arrival->workload].last_arrivals_s;
  stream->last_popped_s = arrival->time_s;
  if (!last_arrivals_s) return;
  const int32_t *source =
      bsearch(&arrival->source, workload->sources, workload->source_count, sizeof *source, compare_sources);
  last_arrivals_s[source - workload->sources] = arrival->time_s;
}

Arrival arrivals_pop(ArrivalStream *stream) {
  Arrival *slot = &stream->lookahead[stream->popped_count++ % ARRIVAL_LOOKAHEAD];
  if (stream->records_arrivals) record_arrival(stream, slot);
  Arrival arrival = *slot;
  draw_next_arrival(stream, slot);
  return arrival;
}

bool arrivals_are_endless(const Scenario *scenario) {
  for (int32_t i = 0; i < scenario->workload_count; i++)
    if (isinf(scenario->workloads[i].arrivals.last_s)) return true;
  return false;
}
