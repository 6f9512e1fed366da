// When a workload's jobs arrive.
#include "sim/scenario/arrival_window.h"
#include "sim/scenario/reading.h"

#include <gsl/gsl_sort_double.h>
#include <math.h>

static const Key ARRIVALS_KEYS[] = {
    CUSTOM_KEY("poisson", "The rate of a Poisson process for each source, or `{trace: FILE}` for a time-varying rate",
               .dimension = DIMENSION_PER_SECOND, .positive = true),
    NUMBER_KEY("periodic", Arrivals, period_s, TIME, "The period of periodic arrivals, for each source",
               .positive = true),
    NUMBER_KEY("jitter", Arrivals, jitter_s, TIME,
               "The maximum deviation of a periodic arrival in either direction; at most half the period",
               .default_value = "0 s"),
    CUSTOM_KEY("phase",
               "The time of the first periodic arrival, or `random`. By default random for each device, and 0 for the "
               "controller",
               .dimension = DIMENSION_TIME),
    NUMBER_KEY("probability", Arrivals, probability, NONE, "The probability that each periodic arrival happens",
               .default_value = "1", .maximum = 1),
    DISTRIBUTION_KEY("interval", Arrivals, interval_s, TIME,
                     "The time between a source's arrivals, in a renewal process"),
    DISTRIBUTION_KEY("think_time", Arrivals, think_time_s, TIME,
                     "A closed loop: the time from the end of a source's job to the arrival of its next"),
    CUSTOM_KEY("at", "A list of times, at each of which every source has a job", .dimension = DIMENSION_TIME),
    CUSTOM_KEY("trace", "A file of arrivals; see the next table"),
    DISTRIBUTION_KEY("on_time", Arrivals, on_time_s, TIME,
                     "With `off_time`: the length of the periods in which a source has arrivals"),
    DISTRIBUTION_KEY("off_time", Arrivals, off_time_s, TIME, "The length of the silent periods between them"),
    {0},
};

const Key ARRIVAL_WINDOW_KEYS[] = {
    CUSTOM_KEY("start_time", "No job arrives before this time", .dimension = DIMENSION_TIME, .default_value = "0 s"),
    CUSTOM_KEY("end_time", "No job arrives at or after this time", .dimension = DIMENSION_TIME,
               .default_value = "unlimited", .positive = true, .unlimited = true),
    {0},
};

const Section ARRIVALS_SECTION = {"arrivals", "`workloads.N.arrivals`", {ARRIVALS_KEYS, ARRIVAL_WINDOW_KEYS}};
const Section ARRIVAL_RATE_SECTION = {"a trace of arrival rates",
                                      "`arrivals.poisson` with `trace`",
                                      {SERIES_KEYS, ARRIVAL_RATE_KEYS, TABLE_KEYS, TIME_KEYS}};

static const char *const KINDS[] = {[ARRIVALS_AT] = "at",
                                    [ARRIVALS_POISSON] = "poisson",
                                    [ARRIVALS_PERIODIC] = "periodic",
                                    [ARRIVALS_TRACE] = "trace",
                                    [ARRIVALS_RENEWAL] = "interval",
                                    [ARRIVALS_CLOSED_LOOP] = "think_time",
                                    nullptr};

static double read_optional_number(const Value *map, const char *name, double default_value) {
  const Value *value = map_find(map, name);
  return value ? read_number(section_find_key(&ARRIVALS_SECTION, name), value) : default_value;
}

void read_arrival_window(const Value *map, Arrivals *arrivals) {
  arrivals->start_s = read_optional_number(map, "start_time", 0);
  arrivals->end_s = read_optional_number(map, "end_time", INFINITY);
  if (arrivals->end_s <= arrivals->start_s)
    raise_input_error(map->location, "end_time (%g s) is not after start_time (%g s); correct one of them",
                      arrivals->end_s, arrivals->start_s);
}

static void read_times(Reader *reader, const Value *list, Arrivals *arrivals) {
  arrivals->count = list_get_count(list);
  if (!arrivals->count) raise_input_error(list->location, "at is empty; list at least one time, as in `at: [0 s]`");
  double *times = NEW(reader->arena, double, arrivals->count);
  const Key *key = section_find_key(&ARRIVALS_SECTION, "at");
  for (int32_t i = 0; i < arrivals->count; i++) times[i] = read_number(key, list_get_item(list, i));
  gsl_sort(times, 1, arrivals->count);
  arrivals->times_s = times;
  arrivals->last_s = fmin(arrivals->end_s, times[arrivals->count - 1]);
}

static void read_periodic(const Value *map, Workload *workload) {
  Arrivals *arrivals = &workload->arrivals;
  const Value *phase = map_find(map, "phase"), *jitter = map_find(map, "jitter");
  bool is_random = phase ? is_same_word(phase->text, "random") : workload->sources[0] != CONTROLLER;
  arrivals->phase_s = is_random ? NAN : read_optional_number(map, "phase", 0);
  if (arrivals->jitter_s > arrivals->period_s / 2)
    raise_input_error(jitter->location,
                      "jitter is %.60s, which would reorder arrivals; write at most %s, half the period", jitter->text,
                      quantity_format(arrivals->period_s / 2, DIMENSION_TIME).text);
}

static void read_poisson(Reader *reader, const Value *value, Arrivals *arrivals) {
  if (value->kind != VALUE_MAP) {
    arrivals->rate_per_s = read_number(section_find_key(&ARRIVALS_SECTION, "poisson"), value);
    return;
  }
  const Column column = {
      .key = "rate", .names = STRING_LIST("rate", "arrival rate", "request rate"), .dimension = DIMENSION_PER_SECOND};
  arrivals->rate_profile = read_time_series(reader, &ARRIVAL_RATE_SECTION, value, &column);
  arrivals->rate_per_s = arrivals->rate_profile.max_value;
}

static double get_positive_mean_s(const Value *map, const char *key, const Distribution *distribution) {
  double mean_s = distribution_get_mean(distribution);
  if (mean_s <= 0) raise_input_error(map_find(map, key)->location, "%s has a mean of 0 s; write a time above 0", key);
  return mean_s;
}

static void check_event_count(const Arrivals *arrivals, double count, const char *noun) {
  if (count > MAX_JOBS)
    raise_input_error(
        arrivals->location,
        "the arrivals generate %.3g %s in an episode, and the limit is %.0e; lower the rate or the duration", count,
        noun, MAX_JOBS);
}

// Sets `last_s` of a generated process, and checks that an episode of it is finite.
static void check_process_ends(const Scenario *scenario, const Value *map, Workload *workload) {
  Arrivals *arrivals = &workload->arrivals;
  arrivals->last_s = arrivals->has_presence ? 0 : arrivals->end_s;
  for (int32_t i = 0; arrivals->has_presence && i < workload->source_count; i++) {
    const Track *track = find_presence_track(scenario, workload->sources[i]);
    arrivals->last_s = fmax(arrivals->last_s, fmin(arrivals->end_s, track ? track->exit_s : INFINITY));
  }
  double total_s = workload->source_count * fmin(arrivals->last_s, get_arrivals_end_s(scenario));
  if (isinf(total_s))
    raise_input_error(arrivals->location,
                      "%s arrivals never end; add a top-level duration (or stop), as in `duration: 60 s`",
                      KINDS[arrivals->kind]);
  if (arrivals->kind == ARRIVALS_RENEWAL)
    check_event_count(arrivals, total_s / get_positive_mean_s(map, "interval", &arrivals->interval_s), "jobs");
  if (arrivals->has_on_off) {
    double cycle_s =
        get_positive_mean_s(map, "on_time", &arrivals->on_time_s) + distribution_get_mean(&arrivals->off_time_s);
    check_event_count(arrivals, total_s / cycle_s, "on periods");
  }
  if (arrivals->kind != ARRIVALS_CLOSED_LOOP)
    check_event_count(arrivals, estimate_job_count(scenario, workload), "jobs");
}

static void read_on_off(const Value *map, Arrivals *arrivals) {
  if (arrivals->kind == ARRIVALS_AT) reject_unused_key(map, "on_time", "beside `at`");
  arrivals->has_on_off = map_find(map, "on_time");
  if (!arrivals->has_on_off) reject_unused_key(map, "off_time", "without `on_time`");
  if (!map_find(map, "off_time")) reject_unused_key(map, "on_time", "without `off_time`");
}

static void read_process(Reader *reader, const Value *map, Workload *workload) {
  Arrivals *arrivals = &workload->arrivals;
  read_section(reader, &ARRIVALS_SECTION, map, arrivals);
  const char *kind = read_alternative(map, "arrivals", KINDS);
  while (KINDS[arrivals->kind] != kind) arrivals->kind++;
  read_arrival_window(map, arrivals);
  read_on_off(map, arrivals);
  if (arrivals->kind == ARRIVALS_PERIODIC) {
    read_periodic(map, workload);
  } else {
    reject_unused_key(map, "jitter", "unless arrivals are periodic");
    reject_unused_key(map, "phase", "unless arrivals are periodic");
    reject_unused_key(map, "probability", "unless arrivals are periodic");
  }
  if (arrivals->kind == ARRIVALS_POISSON) read_poisson(reader, map_find(map, "poisson"), arrivals);
  if (arrivals->kind == ARRIVALS_AT)
    read_times(reader, map_find(map, "at"), arrivals);
  else
    check_process_ends(reader->scenario, map, workload);
}

static bool has_tracked_source(const Scenario *scenario, const Workload *workload) {
  for (int32_t i = 0; scenario->has_positions && i < workload->source_count; i++)
    if (find_presence_track(scenario, workload->sources[i])) return true;
  return false;
}

void read_arrivals(Reader *reader, const Value *map, Workload *workload) {
  static const double START_TIME_S = 0;
  Arrivals *arrivals = &workload->arrivals;
  *arrivals = (Arrivals){.end_s = INFINITY,
                         .has_presence = has_tracked_source(reader->scenario, workload),
                         .location = map ? map->location : workload->location};
  if (!map) {
    arrivals->times_s = &START_TIME_S;
    arrivals->count = 1;
  } else if (map_find(map, "trace")) {
    read_alternative(map, "arrivals", KINDS);
    arrivals->kind = ARRIVALS_TRACE;
    read_arrival_trace(reader, map, workload);
  } else {
    read_process(reader, map, workload);
  }
}
