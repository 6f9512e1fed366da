// The entry points that read and merge results.
#include "sim/api/call.h"
#include "sim/report/comparison.h"
#include "sim/report/record_writer.h"
#include "sim/report/slo_table.h"
#include "sim/store/interval.h"
#include "sim/store/merge.h"
#include "sim/store/queries.h"
#include "sim/store/studies.h"
#include "sim/study/monitor.h"

#include <string.h>

typedef struct {
  const char *database, *name_or_sql;
  const mecsim_compare_options *options;
  int64_t study_id;
  mecsim_format format;
  FILE *out;
} ReadArguments;

static Database *open_database(Arena *arena, const ReadArguments *arguments) {
  api_require(arguments->database, "database");
  api_require(arguments->out, "out");
  return database_open_reader(arena, arguments->database);
}

static void write_comparison(Arena *arena, void *context) {
  const ReadArguments *arguments = context;
  const mecsim_compare_options *options = arguments->options ? arguments->options : &(mecsim_compare_options){};
  CHECK_RESERVED(options, "mecsim_compare_options");
  Database *database = open_database(arena, arguments);
  comparison_write(arena, database, options, arguments->out);
  if (options->format != MECSIM_TABLE || options->study_count > 1) return;
  slo_table_write(arena, database, studies_find(database, options->study_count ? *options->studies : 0), 0, nullptr,
                  arguments->out, options->width);
}

mecsim_status mecsim_compare(const char *database, const mecsim_compare_options *options, FILE *out,
                             mecsim_error *error) {
  return api_call(write_comparison, &(ReadArguments){.database = database, .options = options, .out = out}, out, error);
}

static void write_column(RecordWriter *writer, sqlite3_stmt *statement, int column) {
  switch (sqlite3_column_type(statement, column)) {
  case SQLITE_INTEGER: record_write_integer(writer, sqlite3_column_int64(statement, column)); break;
  case SQLITE_FLOAT: record_write_number(writer, sqlite3_column_double(statement, column)); break;
  default: record_write_string(writer, (const char *)sqlite3_column_text(statement, column));
  }
}

static void write_query_rows(Arena *arena, void *context) {
  const ReadArguments *arguments = context;
  api_require(arguments->name_or_sql, "name_or_sql");
  Database *database = open_database(arena, arguments);
  sqlite3_stmt *statement = query_prepare(arena, database, arguments->study_id, arguments->name_or_sql);
  bool has_row = query_step(database, statement);
  int column_count = sqlite3_column_count(statement);
  const char **names = NEW(arena, const char *, column_count);
  for (int i = 0; i < column_count; i++) {
    names[i] = sqlite3_column_name(statement, i);
    if (!names[i]) raise_runtime_error("out of memory");
  }
  RecordWriter *writer = record_writer_create(arena, arguments->out, arguments->format, names, column_count);
  for (; has_row; has_row = query_step(database, statement))
    for (int i = 0; i < column_count; i++) write_column(writer, statement, i);
  record_writer_finish(writer);
}

mecsim_status mecsim_query_study(const char *database, int64_t study_id, const char *name_or_sql, mecsim_format format,
                                 FILE *out, mecsim_error *error) {
  ReadArguments arguments = {
      .database = database, .name_or_sql = name_or_sql, .study_id = study_id, .format = format, .out = out};
  return api_call(write_query_rows, &arguments, out, error);
}

mecsim_status mecsim_query(const char *database, const char *name_or_sql, mecsim_format format, FILE *out,
                           mecsim_error *error) {
  return mecsim_query_study(database, 0, name_or_sql, format, out, error);
}

static void list_queries(Arena *arena, void *context) {
  static const char *const names[] = {"name", "what it gives"};
  const ReadArguments *arguments = context;
  api_require(arguments->out, "out");
  RecordWriter *writer = record_writer_create(arena, arguments->out, arguments->format, names, COUNT_OF(names));
  for (const NamedQuery *query = named_queries; query->name; query++) {
    const char *purpose = query->sql + strspn(query->sql, "- ");
    record_write_string(writer, query->name);
    record_write_string(writer, arena_printf(arena, "%.*s", (int)strcspn(purpose, "\n"), purpose));
  }
  record_writer_finish(writer);
}

mecsim_status mecsim_queries(mecsim_format format, FILE *out, mecsim_error *error) {
  return api_call(list_queries, &(ReadArguments){.format = format, .out = out}, out, error);
}

typedef struct {
  const char *output;
  const char *const *inputs;
  int32_t input_count, merged_input_count;
  Monitor monitor;
  mecsim_outcome added;
} MergeState;

static mecsim_progress get_merge_progress(const MergeState *merge) {
  return (mecsim_progress){.runs = merge->added.runs,
                           .done = merge->added.done,
                           .fraction = (double)merge->merged_input_count / merge->input_count,
                           .activity = "merging"};
}

static void report_merge_progress(void *context) {
  MergeState *merge = context;
  monitor_report_if_due(&merge->monitor, get_merge_progress(merge));
}

static bool should_retry_when_busy(void *context, double /*waited_s*/) {
  MergeState *merge = context;
  return !monitor_is_due(&merge->monitor) || monitor_report(&merge->monitor, get_merge_progress(merge));
}

static void merge_databases(Arena *arena, void *context) {
  MergeState *merge = context;
  api_require(merge->output, "output");
  CHECK_RESERVED(&merge->monitor.callbacks, "mecsim_callbacks");
  api_require(merge->input_count > 0 ? merge->inputs : nullptr, "inputs");
  for (int32_t i = 0; i < merge->input_count; i++) {
    Arena *check_arena = arena_create(arena);
    database_open_reader(check_arena, merge->inputs[i]);
    arena_destroy(check_arena);
  }
  Database *target = database_open_writer(arena, merge->output, (BusyHandler){merge, should_retry_when_busy});
  for (; merge->merged_input_count < merge->input_count; merge->merged_input_count++) {
    MergeCounts merged =
        database_merge(arena, target, merge->inputs[merge->merged_input_count], report_merge_progress, merge);
    merge->added.runs += merged.run_count;
    merge->added.done += merged.copied_count;
    merge->added.study_id = sql_execute(target, "SELECT max(study_id) FROM studies", nullptr);
  }
  if (sql_execute(target, "SELECT min(format) < max(format) FROM studies", nullptr))
    monitor_warn(
        &merge->monitor,
        arena_printf(arena,
                     "%s has studies of several formats, which define met_fraction, energy and reward differently; "
                     "do not aggregate across values of the column `format`",
                     merge->output));
}

mecsim_status mecsim_merge(const char *output, const char *const *inputs, int32_t input_count,
                           const mecsim_callbacks *callbacks, mecsim_outcome *added, mecsim_error *error) {
  MergeState merge = {
      .output = output, .inputs = inputs, .input_count = input_count, .monitor = monitor_start(callbacks)};
  mecsim_status status = api_call(merge_databases, &merge, nullptr, error);
  if (added) *added = merge.added;
  return status;
}

double mecsim_estimate_mean(double *values, int32_t count, double *low, double *high) {
  Estimate estimate = estimate_mean(values, count);
  *low = estimate.low;
  *high = estimate.high;
  return estimate.value;
}
