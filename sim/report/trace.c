// Each node and link direction is a process. The events of a thread must nest, so concurrent steps get one thread each.
#include "sim/report/trace.h"

#include "sim/core/heap.h"
#include "sim/core/map.h"
#include "sim/core/random.h"
#include "sim/report/json_writer.h"
#include "sim/report/output_file.h"
#include "sim/scenario/units.h"
#include "sim/store/critical_path.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// The default window ends after this many rows of the log, each a job or an attempt of a task.
constexpr int DEFAULT_ROW_COUNT = 20'000;
constexpr int MAX_SLICES = 2'000'000;
// Viewers count nanoseconds in 64 bits.
constexpr double MAX_TIME_S = 9e9;

typedef struct {
  const char *name, *direction;
  int32_t id;   // its `pid`, from 1
  int category; // jobs and waits without a resource, then nodes, then links
} Track;

typedef struct {
  const Track *track;
  int64_t start_ns, end_ns, job_id;
  int32_t order, attempt; // `attempt` is 0 for a whole job
  bool is_wait;
  const char *name, *category, *task, *node;
  double slowdown_s;
} Slice;

typedef struct {
  Arena *arena;
  Database *database;
  int64_t run_id;
  int32_t episode;
  double from_s, to_s;
  int64_t job_count;
  Map tracks_by_name;
  LIST(Track *) tracks;
  LIST(Slice) slices;
  JsonWriter *json;
} Trace;

static int64_t convert_to_ns(double time_s) {
  return llround(time_s * 1e9);
}

// Collecting

// Equal names have one address.
static const Track *get_or_create_track(Trace *trace, const char *name, const char *direction, int category) {
  uint64_t key = hash_mix(hash_mix(0, (uintptr_t)name), direction ? *direction : 0);
  Track *track = map_get(&trace->tracks_by_name, key);
  if (track) return track;
  track = NEW(trace->arena, Track, 1);
  *track = (Track){name, direction, trace->tracks.count + 1, category};
  map_put(trace->arena, &trace->tracks_by_name, key, track);
  LIST_PUSH(trace->arena, trace->tracks, track);
  return track;
}

// Something without a duration is in the window if its time is.
static bool is_in_window(const Trace *trace, double start_s, double end_s) {
  return start_s < trace->to_s && (end_s > trace->from_s || start_s == trace->from_s);
}

static void add_slice(Trace *trace, Slice slice, double start_s, double end_s) {
  if (trace->slices.count == MAX_SLICES)
    raise_input_error((InputLocation){trace->database->path, 0},
                      "the window from %g s to %g s has more than %d events; shorten it with --from and --to",
                      trace->from_s, trace->to_s, MAX_SLICES);
  slice.start_ns = convert_to_ns(fmax(start_s, trace->from_s));
  slice.end_ns = convert_to_ns(fmin(end_s, trace->to_s));
  slice.order = trace->slices.count;
  LIST_PUSH(trace->arena, trace->slices, slice);
}

static void add_job(Trace *trace, const LoggedJob *job, Steps *steps) {
  static const char jobs_name[] = "jobs", waits_name[] = "other waits";
  trace->job_count++;
  add_slice(trace,
            (Slice){.track = get_or_create_track(trace, jobs_name, nullptr, 0),
                    .job_id = job->id,
                    .name = job->workload,
                    .category = job->status,
                    .task = job->loss_reason,
                    .node = job->source},
            job->arrival_s, job->end_s);
  job_list_all_steps(trace->arena, job, steps);
  for (const Step *step = steps->items; step < steps->items + steps->count; step++) {
    if (!is_in_window(trace, step->start_s, step->end_s)) continue;
    const Track *track = step->resource
                             ? get_or_create_track(trace, step->resource, step->direction, step->direction ? 2 : 1)
                             : get_or_create_track(trace, waits_name, nullptr, 0);
    bool is_compute = step->kind == STEP_COMPUTE;
    add_slice(trace,
              (Slice){.track = track,
                      .job_id = job->id,
                      .attempt = step->part->attempt,
                      .is_wait = !is_compute && !step->direction,
                      .name = is_compute ? step->part->task : get_step_name(step->kind),
                      .category = get_step_name(step->kind),
                      .task = step->part->task,
                      .node = step->part->node,
                      .slowdown_s = step->slowdown_s},
              step->start_s, step->end_s);
  }
}

// Returns the first job from `first_id` up to `end_id` that arrives at or after `time_s`, or `end_id`.
static int64_t find_arrival(const Trace *trace, int64_t first_id, int64_t end_id, double time_s) {
  sqlite3_stmt *row =
      sql_prepare(trace->arena, trace->database, "SELECT arrival_s FROM jobs WHERE run_id = ? AND job_id = ?", nullptr);
  while (first_id < end_id) {
    int64_t middle_id = first_id + (end_id - first_id) / 2;
    sql_bind(trace->database, row, SQL_VALUES(SQL_INT(trace->run_id), SQL_INT(middle_id)));
    if (sql_step(trace->database, row) && sqlite3_column_double(row, 0) < time_s)
      first_id = middle_id + 1;
    else
      end_id = middle_id;
  }
  return first_id;
}

typedef struct {
  int64_t first_job_id, end_job_id;
  double max_lifetime_s, end_s;
} EpisodeExtent;

static EpisodeExtent read_episode(const Trace *trace) {
  Database *database = trace->database;
  InputLocation location = {database->path, 0};
  long long run_id = trace->run_id;
  long long episode_count =
      sql_execute(database, "SELECT episodes FROM run_totals WHERE run_id = ?", SQL_VALUES(SQL_INT(run_id)));
  if (trace->episode < 0 || trace->episode >= episode_count)
    raise_input_error(location, "run %lld has no episode %d; write one from 0 to %lld", run_id, trace->episode,
                      episode_count - 1);
  sqlite3_stmt *row = sql_prepare(
      trace->arena, database,
      "SELECT first_job_id, last_job_id + 1, max_lifetime_s, end_s FROM log_episodes WHERE run_id = ? AND episode = ?",
      SQL_VALUES(SQL_INT(run_id), SQL_INT(trace->episode)));
  if (!sql_step(database, row))
    raise_input_error(location, "episode %d of run %lld has no jobs; name another run or episode", trace->episode,
                      run_id);
  EpisodeExtent extent = {sqlite3_column_int64(row, 0), sqlite3_column_int64(row, 1), sqlite3_column_double(row, 2),
                          sqlite3_column_double(row, 3)};
  if (trace->from_s > extent.end_s)
    raise_input_error(location,
                      "the window starts at %g s, but the last job of run %lld ends at %g s; start it earlier",
                      trace->from_s, run_id, extent.end_s);
  return extent;
}

// Returns infinity if the rest of the episode is small enough.
static double find_default_end_s(const Trace *trace, EpisodeExtent extent) {
  int64_t first_id = find_arrival(trace, extent.first_job_id, extent.end_job_id, trace->from_s);
  sqlite3_stmt *row =
      sql_prepare(trace->arena, trace->database,
                  "SELECT arrival_s FROM jobs WHERE run_id = ?1 AND job_id < ?3 AND job_id >"
                  " (SELECT job_id FROM task_log WHERE run_id = ?1 AND job_id >= ?2 ORDER BY job_id LIMIT 1 OFFSET ?4)"
                  " ORDER BY job_id",
                  SQL_VALUES(SQL_INT(trace->run_id), SQL_INT(first_id), SQL_INT(extent.end_job_id),
                             SQL_INT(DEFAULT_ROW_COUNT - 1)));
  while (sql_step(trace->database, row))
    if (sqlite3_column_double(row, 0) > trace->from_s) return sqlite3_column_double(row, 0);
  return INFINITY;
}

static void collect_jobs(Trace *trace, JobReader *reader, EpisodeExtent extent) {
  double earliest_s = trace->from_s * (1 - 1e-9) - extent.max_lifetime_s;
  sqlite3_stmt *row = sql_prepare(
      trace->arena, trace->database,
      "SELECT job_id, arrival_s, end_s FROM jobs WHERE run_id = ? AND job_id >= ? AND job_id < ? ORDER BY job_id",
      SQL_VALUES(SQL_INT(trace->run_id),
                 SQL_INT(find_arrival(trace, extent.first_job_id, extent.end_job_id, earliest_s)),
                 SQL_INT(extent.end_job_id)));
  for (Steps steps = {}; sql_step(trace->database, row) && sqlite3_column_double(row, 1) < trace->to_s;)
    if (is_in_window(trace, sqlite3_column_double(row, 1), sqlite3_column_double(row, 2)))
      add_job(trace, job_reader_read(reader, sqlite3_column_int64(row, 0)), &steps);
}

// Writing

// Writes nothing for NULL.
static void write_string_field(JsonWriter *json, const char *key, const char *value) {
  if (!value) return;
  json_write_string(json, key);
  json_write_string(json, value);
}

static void write_integer_field(JsonWriter *json, const char *key, int64_t value) {
  json_write_string(json, key);
  json_write_integer(json, value);
}

static void write_number_field(JsonWriter *json, const char *key, double value) {
  json_write_string(json, key);
  json_write_number(json, value, 0);
}

static void begin_event(JsonWriter *json, const char *phase, const char *name, int32_t track_id, int32_t lane_id) {
  json_break_line(json);
  json_begin_object(json);
  write_string_field(json, "ph", phase);
  write_string_field(json, "name", name);
  write_integer_field(json, "pid", track_id);
  write_integer_field(json, "tid", lane_id);
}

static void begin_arguments(JsonWriter *json) {
  json_write_string(json, "args");
  json_begin_object(json);
}

static void end_event(JsonWriter *json) {
  json_end_object(json);
  json_end_object(json);
}

static void write_name(JsonWriter *json, const char *kind, int32_t track_id, int32_t lane_id, const char *name) {
  begin_event(json, "M", kind, track_id, lane_id);
  begin_arguments(json);
  write_string_field(json, "name", name);
  end_event(json);
}

static int compare_tracks(const void *one, const void *other) {
  const Track *a = *(Track *const *)one, *b = *(Track *const *)other;
  int order = a->category != b->category ? a->category - b->category : strverscmp(a->name, b->name);
  return order || !a->direction ? order : strcmp(b->direction, a->direction);
}

// Viewers order processes by their id.
static void write_tracks(Trace *trace) {
  if (trace->tracks.count) qsort(trace->tracks.items, trace->tracks.count, sizeof(Track *), compare_tracks);
  for (int32_t i = 0; i < trace->tracks.count; i++) {
    Track *track = trace->tracks.items[i];
    track->id = i + 1;
    write_name(trace->json, "process_name", track->id, 0,
               track->direction ? arena_printf(trace->arena, "%s (%s)", track->name, track->direction) : track->name);
  }
}

static void write_slice(JsonWriter *json, const Slice *slice, int32_t lane_id) {
  begin_event(json, "X", slice->name, slice->track->id, lane_id);
  write_string_field(json, "cat", slice->attempt ? slice->category : "job");
  write_number_field(json, "ts", (double)slice->start_ns / 1e3);
  write_number_field(json, "dur", (double)(slice->end_ns - slice->start_ns) / 1e3);
  begin_arguments(json);
  write_integer_field(json, "job_id", slice->job_id);
  write_string_field(json, slice->attempt ? "task" : "loss_reason", slice->task);
  write_string_field(json, slice->attempt ? "node" : "source", slice->node);
  if (!slice->attempt) write_string_field(json, "status", slice->category);
  if (slice->attempt > 1) write_integer_field(json, "attempt", slice->attempt);
  if (slice->slowdown_s > 0) write_number_field(json, "slowdown_s", slice->slowdown_s);
  end_event(json);
}

static int compare_slices(const void *one, const void *other) {
  const Slice *a = one, *b = other;
  if (a->track != b->track) return a->track->id - b->track->id;
  if (a->is_wait != b->is_wait) return a->is_wait - b->is_wait;
  return a->start_ns != b->start_ns ? (a->start_ns < b->start_ns ? -1 : 1) : a->order - b->order;
}

typedef struct {
  HeapEntry entry;
  int32_t id;
} Lane;

// Gives each slice the first lane that is free at its start. Returns the next unused lane id.
static int32_t write_lanes(const Trace *trace, const Slice *first, const Slice *end, int32_t first_id) {
  Arena *arena = arena_create(trace->arena);
  Heap busy_lanes = {}, free_lanes = {};
  int32_t next_id = first_id;
  for (const Slice *slice = first; slice < end; slice++) {
    while (busy_lanes.count && busy_lanes.items[0].key <= (double)(slice->start_ns - first->start_ns)) {
      Lane *lane = CONTAINER_OF(heap_pop(&busy_lanes), Lane, entry);
      heap_set(arena, &free_lanes, &lane->entry, lane->id, 0);
    }
    Lane *lane = free_lanes.count ? CONTAINER_OF(heap_pop(&free_lanes), Lane, entry) : NEW(arena, Lane, 1);
    if (!lane->id) {
      lane->id = next_id++;
      write_name(trace->json, "thread_name", slice->track->id, lane->id, slice->is_wait ? "waiting" : "active");
    }
    heap_set(arena, &busy_lanes, &lane->entry, (double)(slice->end_ns - first->start_ns), 0);
    write_slice(trace->json, slice, lane->id);
  }
  arena_destroy(arena);
  return next_id;
}

// Lane ids follow the track ids, because a thread with the id of its process is the main thread.
static void write_slices(Trace *trace) {
  Slice *slices = trace->slices.items;
  if (trace->slices.count) qsort(slices, trace->slices.count, sizeof *slices, compare_slices);
  for (int32_t first = 0, end = 0, lane_id = trace->tracks.count + 1; first < trace->slices.count; first = end) {
    while (end < trace->slices.count && slices[end].track == slices[first].track &&
           slices[end].is_wait == slices[first].is_wait)
      end++;
    lane_id = write_lanes(trace, slices + first, slices + end, lane_id);
  }
}

static void write_faults(const Trace *trace) {
  sqlite3_stmt *row = sql_prepare(trace->arena, trace->database,
                                  "SELECT time_s, kind || ' ' || coalesce(node, link) FROM incidents"
                                  " WHERE run_id = ? AND episode = ? AND kind <> 'handover'",
                                  SQL_VALUES(SQL_INT(trace->run_id), SQL_INT(trace->episode)));
  while (sql_step(trace->database, row)) {
    double time_s = sqlite3_column_double(row, 0);
    if (!is_in_window(trace, time_s, time_s)) continue;
    begin_event(trace->json, "i", sql_get_string(trace->arena, row, 1), 0, 0);
    write_string_field(trace->json, "cat", "incident");
    write_string_field(trace->json, "s", "g");
    write_number_field(trace->json, "ts", (double)convert_to_ns(time_s) / 1e3);
    json_end_object(trace->json);
  }
}

static void write_file(Trace *trace, FILE *stream) {
  JsonWriter *json = trace->json = json_writer_create(trace->arena, stream, false);
  json_begin_object(json);
  json_write_string(json, "traceEvents");
  json_begin_array(json);
  begin_event(json, "M", "mecsim_trace", 0, 0);
  begin_arguments(json);
  write_integer_field(json, "run_id", trace->run_id);
  write_integer_field(json, "episode", trace->episode);
  end_event(json);
  write_tracks(trace);
  write_slices(trace);
  write_faults(trace);
  json_break_line(json);
  json_end_array(json);
  write_string_field(json, "displayTimeUnit", "ms");
  json_end_object(json);
  fputc('\n', stream);
}

static double read_time_s(const char *option, const char *string, double default_s) {
  InputLocation location = {option, 0};
  double time_s = string ? quantity_read(location, "the time", string, DIMENSION_TIME) : default_s;
  if (time_s < 0) raise_input_error(location, "the time is %s; write one from 0 s on", string);
  return time_s;
}

void trace_write(Arena *arena, Database *database, int64_t run_id, const mecsim_trace_options *options, FILE *out) {
  static const OutputKind kind = {"trace", MECSIM_DEFAULT_TRACE, "\"name\":\"mecsim_trace\""};
  Trace trace = {.arena = arena, .database = database, .run_id = run_id, .episode = options->episode};
  trace.from_s = read_time_s("--from", options->from, 0);
  trace.to_s = read_time_s("--to", options->to, INFINITY);
  if (trace.to_s <= trace.from_s)
    raise_input_error((InputLocation){"--to", 0}, "the window from %g s to %g s is empty; end it after its start",
                      trace.from_s, trace.to_s);
  JobReader *reader = job_reader_create(arena, database, run_id);
  EpisodeExtent extent = read_episode(&trace);
  if (!options->to) trace.to_s = find_default_end_s(&trace, extent);
  double end_s = fmin(trace.to_s, extent.end_s);
  if (end_s > MAX_TIME_S)
    raise_input_error((InputLocation){"--to", 0},
                      "the window ends at %g s, and a trace holds times up to %g s; end it earlier", end_s, MAX_TIME_S);
  trace.to_s = fmin(trace.to_s, MAX_TIME_S);
  OutputFile *file = output_file_prepare(arena, options->output, &kind);
  collect_jobs(&trace, reader, extent);
  write_file(&trace, output_file_create_stream(file));
  output_file_commit(file);
  if (!out) return;
  fprintf(out, "Wrote %s: %lld job%s from %g s to %g s. Open it in Perfetto.\n", options->output,
          (long long)trace.job_count, trace.job_count == 1 ? "" : "s", trace.from_s, end_s);
  if (!options->to && end_s < extent.end_s)
    fprintf(out, "The episode lasts until %g s; select another window with --from and --to.\n", extent.end_s);
}
