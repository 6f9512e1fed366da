#include "sim/store/pooled_delays.h"

#include "sim/core/random.h"

#include <math.h>
#include <string.h>

static const double stored_percents[] = {50, 95, 99, 99.9};

// The rows of `delay_buckets` divide each octave into 2^RANGE_BITS ranges, except that one row holds all tiny delays.
constexpr int RANGE_BITS = 5;
constexpr double MIN_RESOLVED_DELAY_S = 0x1p-48;

struct DelayPooler {
  Arena *arena;
  Database *database;
  sqlite3_stmt *run_summary, *workload_summary, *ranges;
};

typedef struct {
  int64_t job_counts[MAX_JACKKNIFE_GROUPS];
  double min_s, max_s;
} Range;

// A pooled percentile lies between the runs' own percentiles, so only the ranges between those are resolved.
typedef struct {
  int per_mille;
  double min_s, max_s; // of the runs' own percentiles
  int32_t run_count;   // that have jobs
  int64_t job_counts[MAX_JACKKNIFE_GROUPS], counts_below_ranges[MAX_JACKKNIFE_GROUPS];
  LIST(Range) ranges;
} Pool;

#define SUMMARY_COLUMNS "p50_delay_s, p95_delay_s, p99_delay_s, p999_delay_s, replication, jobs - censored, done + late"
typedef enum { REPLICATION_COLUMN = COUNT_OF(stored_percents), JOBS_COLUMN, COMPLETED_COLUMN } SummaryColumn;

DelayPooler *delay_pooler_create(Arena *arena, Database *database) {
  DelayPooler *pooler = NEW(arena, DelayPooler, 1);
  *pooler = (DelayPooler){.arena = arena, .database = database};
  pooler->run_summary = sql_prepare(arena, database,
                                    "SELECT " SUMMARY_COLUMNS
                                    " FROM run_totals JOIN planned_runs USING (run_id) WHERE run_id = ?1 AND ?2 < 0",
                                    nullptr);
  pooler->workload_summary =
      sql_prepare(arena, database,
                  "SELECT " SUMMARY_COLUMNS
                  " FROM workload_summary JOIN planned_runs USING (run_id) WHERE run_id = ? AND position = ?",
                  nullptr);
  pooler->ranges =
      sql_prepare(arena, database,
                  "SELECT low_s, b.jobs, coalesce(min_s, low_s), coalesce(max_s, min_s, high_s)"
                  " FROM workload_summary w CROSS JOIN delay_buckets b USING (run_id, position)"
                  " WHERE w.run_id = ?1 AND w.position BETWEEN ?2 AND iif(?2 < 0, 1e9, ?2) AND low_s >= ?3",
                  nullptr);
  return pooler;
}

static int find_percent(double percent) {
  for (int i = 0; i < COUNT_OF(stored_percents); i++)
    if (stored_percents[i] == percent) return i;
  raise_input_error((InputLocation){}, "invalid percentile %g; expected 50, 95, 99 or 99.9", percent);
}

// Returns the run's jackknife group, or -1 if it has no job to rank.
static int add_run_summary(DelayPooler *pooler, Pool *pool, int64_t run_id, int32_t workload, int percentile_column) {
  sqlite3_stmt *row = workload == ALL_WORKLOADS ? pooler->run_summary : pooler->workload_summary;
  sql_bind(pooler->database, row, SQL_VALUES(SQL_INT(run_id), SQL_INT(workload)));
  if (!sql_step(pooler->database, row) || sqlite3_column_int64(row, JOBS_COLUMN) <= 0) return -1;
  int group = (int)((unsigned)sqlite3_column_int(row, REPLICATION_COLUMN) % MAX_JACKKNIFE_GROUPS);
  pool->job_counts[group] += sqlite3_column_int64(row, JOBS_COLUMN);
  pool->counts_below_ranges[group] += sqlite3_column_int64(row, COMPLETED_COLUMN);
  pool->min_s = fmin(pool->min_s, sql_get_number(row, percentile_column));
  pool->max_s = fmax(pool->max_s, sql_get_number(row, percentile_column));
  pool->run_count++;
  return group;
}

static int64_t get_range_index(double delay_s) {
  int64_t bits = 0;
  delay_s = fmax(delay_s, MIN_RESOLVED_DELAY_S);
  memcpy(&bits, &delay_s, sizeof bits);
  return bits >> (52 - RANGE_BITS);
}

static void add_run_ranges(Arena *arena, DelayPooler *pooler, Pool *pool, int64_t run_id, int32_t workload, int group) {
  double first_s = pool->min_s < 4 * MIN_RESOLVED_DELAY_S ? 0 : pool->min_s * (1 - 2.0 / (1 << RANGE_BITS));
  sqlite3_stmt *row = pooler->ranges;
  sql_bind(pooler->database, row, SQL_VALUES(SQL_INT(run_id), SQL_INT(workload)));
  sqlite3_bind_double(row, 3, first_s);
  while (sql_step(pooler->database, row)) {
    int64_t index = get_range_index(sqlite3_column_double(row, 0)) - get_range_index(first_s);
    if (index < 0) continue;
    while (pool->ranges.count <= index) LIST_PUSH(arena, pool->ranges, (Range){.min_s = INFINITY});
    Range *range = &pool->ranges.items[index];
    range->job_counts[group] += sqlite3_column_int64(row, 1);
    pool->counts_below_ranges[group] -= sqlite3_column_int64(row, 1);
    range->min_s = fmin(range->min_s, sqlite3_column_double(row, 2));
    range->max_s = fmax(range->max_s, sqlite3_column_double(row, 3));
  }
}

static int64_t sum_counts(const int64_t counts[static MAX_JACKKNIFE_GROUPS], int omitted_group) {
  int64_t sum = 0;
  for (int group = 0; group < MAX_JACKKNIFE_GROUPS; group++) sum += group == omitted_group ? 0 : counts[group];
  return sum;
}

// Interpolates within a range. `omitted_group` may be -1.
static double compute_percentile_s(const Pool *pool, int omitted_group) {
  int64_t rank = (sum_counts(pool->job_counts, omitted_group) * pool->per_mille + 999) / 1000;
  rank -= sum_counts(pool->counts_below_ranges, omitted_group);
  if (rank <= 0 || pool->min_s == pool->max_s) return pool->min_s;
  for (int32_t i = 0; i < pool->ranges.count; i++) {
    const Range *range = &pool->ranges.items[i];
    int64_t count = sum_counts(range->job_counts, omitted_group);
    if (rank <= count) {
      double fraction = count > 1 ? (double)(rank - 1) / (double)(count - 1) : 0.5;
      return fmin(pool->max_s, fmax(pool->min_s, range->min_s + fraction * (range->max_s - range->min_s)));
    }
    rank -= count;
  }
  return INFINITY;
}

// Leaves the interval to add_interval.
static PooledPercentile compute_partial_values(DelayPooler *pooler, const int64_t *run_ids, int32_t run_count,
                                               int32_t workload, int percentile_column) {
  Arena *arena = arena_create(pooler->arena);
  Pool pool = {.per_mille = (int)lround(10 * stored_percents[percentile_column]), .min_s = INFINITY};
  int *groups = NEW(arena, int, run_count);
  for (int32_t i = 0; i < run_count; i++)
    groups[i] = add_run_summary(pooler, &pool, run_ids[i], workload, percentile_column);
  for (int32_t i = 0; i < run_count && pool.min_s < pool.max_s; i++)
    if (groups[i] >= 0) add_run_ranges(arena, pooler, &pool, run_ids[i], workload, groups[i]);

  PooledPercentile result = {.estimate = NO_ESTIMATE};
  for (int group = 0; group < MAX_JACKKNIFE_GROUPS; group++)
    if (pool.job_counts[group]) result.partial_values_s[result.group_count++] = compute_percentile_s(&pool, group);
  if (pool.run_count) result.estimate = (Estimate){compute_percentile_s(&pool, -1), NAN, NAN, pool.run_count};
  result.run_spread_s = pool.min_s < pool.max_s ? pool.max_s - pool.min_s : 0;
  arena_destroy(arena);
  return result;
}

// The jackknife alone is too narrow whenever a study happens to lack the rare long busy periods that dominate a high
// percentile: on M/M/1 it covers the p99 in 85 to 89% of small studies. The next lower percentile depends on many more
// jobs, so its scaled margin is a minimum. That minimum is limited where the runs agree on the percentile itself.
static Estimate add_interval(const PooledPercentile *percentile) {
  constexpr double MAX_MARGIN_PER_SPREAD = 3;
  double value_s = percentile->estimate.value;
  Estimate estimate = estimate_by_jackknife(value_s, percentile->partial_values_s, percentile->group_count);
  estimate.count = percentile->estimate.count;
  if (isnan(estimate.low)) return estimate;
  Estimate implied = estimate_by_jackknife(value_s, percentile->scaled_lower_values_s, percentile->group_count);
  double min_margin_s = fmin(estimate_get_margin(implied), MAX_MARGIN_PER_SPREAD * percentile->run_spread_s);
  estimate.low = fmin(estimate.low, value_s - min_margin_s);
  estimate.high = fmax(estimate.high, value_s + min_margin_s);
  return estimate;
}

PooledPercentile pool_delay_percentile(DelayPooler *pooler, const int64_t *run_ids, int32_t run_count, int32_t workload,
                                       double percent) {
  int column = find_percent(percent);
  PooledPercentile result = compute_partial_values(pooler, run_ids, run_count, workload, column);
  if (column && result.run_spread_s > 0) {
    PooledPercentile lower = compute_partial_values(pooler, run_ids, run_count, workload, column - 1);
    // In an exponential tail, a percentile's standard error grows as one over the square root of the mass above it.
    double factor = sqrt((100 - stored_percents[column - 1]) / (100 - percent));
    for (int i = 0; i < lower.group_count; i++) result.scaled_lower_values_s[i] = factor * lower.partial_values_s[i];
  }
  result.estimate = add_interval(&result);
  if (result.estimate.low < 0) result.estimate.low = 0;
  return result;
}

Estimate estimate_percentile_difference(const PooledPercentile *percentile, const PooledPercentile *reference) {
  if (percentile->group_count != reference->group_count) return NO_ESTIMATE;
  PooledPercentile difference = *percentile;
  difference.estimate.value -= reference->estimate.value;
  difference.run_spread_s += reference->run_spread_s;
  for (int i = 0; i < difference.group_count; i++) {
    difference.partial_values_s[i] -= reference->partial_values_s[i];
    difference.scaled_lower_values_s[i] -= reference->scaled_lower_values_s[i];
  }
  return add_interval(&difference);
}

// SQL aggregates

// The three functions of one percentile are usually called for the same runs.
typedef struct {
  uint64_t arguments_digest;
  Estimate estimate;
} CachedEstimate;

typedef struct {
  DelayPooler *pooler;
  CachedEstimate *cache; // by stored percentile
  size_t field_offset;   // in Estimate
} SqlFunction;

typedef struct {
  const SqlFunction *function;
  LIST(int64_t) run_ids;
  int64_t next_run_id;
  int32_t workload;
  double percent;
  Estimate estimate;
} Aggregate;

// An error must not unwind through SQLite.
static void call_from_sql(sqlite3_context *context, void (*body)(void *aggregate), Aggregate *aggregate) {
  Error error;
  if (error_guard(&error, body, aggregate)) return;
  sqlite3_result_error(context, error.message, -1);
  if (error.kind != ERROR_INPUT) sqlite3_result_error_code(context, SQLITE_INTERNAL);
}

static void append_run_id(void *context) {
  Aggregate *aggregate = context;
  LIST_PUSH(aggregate->function->pooler->arena, aggregate->run_ids, aggregate->next_run_id);
}

static void step_aggregate(sqlite3_context *context, int argument_count, sqlite3_value **arguments) {
  Aggregate *aggregate = sqlite3_aggregate_context(context, sizeof *aggregate);
  if (!aggregate) {
    sqlite3_result_error_nomem(context);
    return;
  }
  aggregate->function = sqlite3_user_data(context);
  aggregate->next_run_id = sqlite3_value_int64(arguments[0]);
  aggregate->percent = sqlite3_value_double(arguments[1]);
  aggregate->workload = argument_count > 2 ? sqlite3_value_int(arguments[2]) : ALL_WORKLOADS;
  call_from_sql(context, append_run_id, aggregate);
}

static void compute_aggregate(void *context) {
  Aggregate *aggregate = context;
  uint64_t digest = hash_mix(1, (uint64_t)aggregate->workload);
  for (int32_t i = 0; i < aggregate->run_ids.count; i++)
    digest = hash_mix(digest, (uint64_t)aggregate->run_ids.items[i]);
  CachedEstimate *cached = &aggregate->function->cache[find_percent(aggregate->percent)];
  if (cached->arguments_digest != digest) {
    PooledPercentile percentile =
        pool_delay_percentile(aggregate->function->pooler, aggregate->run_ids.items, aggregate->run_ids.count,
                              aggregate->workload, aggregate->percent);
    *cached = (CachedEstimate){digest, percentile.estimate};
  }
  aggregate->estimate = cached->estimate;
}

static void finish_aggregate(sqlite3_context *context) {
  Aggregate *aggregate = sqlite3_aggregate_context(context, 0);
  if (!aggregate || !aggregate->run_ids.count) return;
  aggregate->estimate = NO_ESTIMATE;
  call_from_sql(context, compute_aggregate, aggregate);
  arena_free(aggregate->run_ids.items);
  double result = *(const double *)((const char *)&aggregate->estimate + aggregate->function->field_offset);
  if (!isnan(result)) sqlite3_result_double(context, result);
}

void register_pooled_delay_functions(Arena *arena, Database *database) {
  static const char *const names[] = {"pooled_delay_s", "pooled_delay_low_s", "pooled_delay_high_s"};
  static const size_t offsets[] = {offsetof(Estimate, value), offsetof(Estimate, low), offsetof(Estimate, high)};
  DelayPooler *pooler = delay_pooler_create(arena_create(arena), database);
  CachedEstimate *cache = NEW(arena, CachedEstimate, COUNT_OF(stored_percents));
  SqlFunction *functions = NEW(arena, SqlFunction, COUNT_OF(names));
  for (int i = 0; i < COUNT_OF(names); i++) {
    functions[i] = (SqlFunction){pooler, cache, offsets[i]};
    for (int argument_count = 2; argument_count <= 3; argument_count++)
      if (sqlite3_create_function(database->handle, names[i], argument_count, SQLITE_UTF8 | SQLITE_DIRECTONLY,
                                  &functions[i], nullptr, step_aggregate, finish_aggregate))
        database_raise_error(database);
  }
}
