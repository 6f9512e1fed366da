#include "sim/report/search_answer.h"

#include "sim/report/json_writer.h"
#include "sim/report/slo_table.h"
#include "sim/report/table.h"
#include "sim/scenario/units.h"

#include <math.h>
#include <string.h>

typedef struct {
  Arena *arena;
  Database *database;
  int64_t study_id;
  bool is_found;
  const char *minimize, *policy, *notes;
  int32_t point;
  long long run_count, space_size, measured_count, replication_count;
  double value, low, high, measured_s;
} Answer;

static bool read_answer(Answer *answer) {
  sqlite3_stmt *row = sql_prepare(
      answer->arena, answer->database,
      "SELECT status = 'found', minimize, policy, notes, point, run_count, point_count * policy_count,"
      " (SELECT count(*) FROM (SELECT DISTINCT point, policy FROM planned_runs WHERE study_id = ?1)),"
      " (SELECT replications FROM slo_verdicts v WHERE v.study_id = ?1 AND v.point = s.point AND v.policy = s.policy),"
      " value, low, high,"
      " (SELECT avg(measured_s) FROM summary r WHERE r.study_id = ?1 AND r.point = s.point AND r.policy = s.policy)"
      " FROM searches s WHERE study_id = ?1 AND status <> 'running'",
      SQL_VALUES(SQL_INT(answer->study_id)));
  if (!sql_step(answer->database, row)) return false;
  int column = 0;
  answer->is_found = sqlite3_column_int(row, column++);
  answer->minimize = sql_get_string(answer->arena, row, column++);
  answer->policy = sql_get_string(answer->arena, row, column++);
  answer->notes = sql_get_string(answer->arena, row, column++);
  answer->point = sqlite3_column_int(row, column++);
  answer->run_count = sqlite3_column_int64(row, column++);
  answer->space_size = sqlite3_column_int64(row, column++);
  answer->measured_count = sqlite3_column_int64(row, column++);
  answer->replication_count = sqlite3_column_int64(row, column++);
  answer->value = sql_get_number(row, column++);
  answer->low = sql_get_number(row, column++);
  answer->high = sql_get_number(row, column++);
  answer->measured_s = sql_get_number(row, column);
  return true;
}

static sqlite3_stmt *select_swept_values(const Answer *answer) {
  return sql_prepare(answer->arena, answer->database,
                     "SELECT path, value FROM settings WHERE study_id = ? AND point = ? AND swept ORDER BY position",
                     SQL_VALUES(SQL_INT(answer->study_id), SQL_INT(answer->point)));
}

// Returns the first line of `*text`, and advances that past it. Returns NULL at its end.
static const char *take_line(Arena *arena, const char **text) {
  if (!**text) return nullptr;
  size_t length = strcspn(*text, "\n");
  const char *line = arena_printf(arena, "%.*s", (int)length, *text);
  *text += length + ((*text)[length] == '\n');
  return line;
}

// Text

static const char *format_value(const Answer *answer, double value) {
  if (!strcmp(answer->minimize, "energy"))
    return arena_copy_string(answer->arena, quantity_format(value, DIMENSION_ENERGY).text);
  return arena_printf(answer->arena, value < 9999.5 ? "%.4g%s" : "%.0f%s", value,
                      strcmp(answer->minimize, "carbon") ? "" : " g");
}

static const char *describe_value(const Answer *answer) {
  if (isnan(answer->value)) return "unknown";
  const char *text = format_value(answer, answer->value);
  if (answer->high - answer->low > 1e-9 * answer->value)
    text = arena_printf(answer->arena, "%s ± %s", text, format_value(answer, answer->high - answer->value));
  if (!(answer->measured_s > 0)) return text;
  return arena_printf(answer->arena, "%s in %s, or %s an hour", text,
                      quantity_format(answer->measured_s, DIMENSION_TIME).text,
                      format_value(answer, answer->value * 3600 / answer->measured_s));
}

static void write_text(const Answer *answer, int width, FILE *out) {
  if (answer->is_found)
    fprintf(out, "Study %lld: the lowest %s that meets every objective\n\n", (long long)answer->study_id,
            answer->minimize);
  else
    fprintf(out, "Study %lld: no point meets every objective. This one is the nearest\n\n",
            (long long)answer->study_id);
  Table *table = table_create(answer->arena, 2, 2);
  for (sqlite3_stmt *row = select_swept_values(answer); sql_step(answer->database, row);)
    for (int column = 0; column < 2; column++) table_add_string(table, sql_get_string(answer->arena, row, column));
  const char *const cells[] = {"policy", answer->policy, answer->minimize, describe_value(answer)};
  for (int i = 0; i < COUNT_OF(cells); i++) table_add_string(table, cells[i]);
  table_print(table, out, INT32_MAX);
  slo_table_write(answer->arena, answer->database, answer->study_id, answer->point, answer->policy, out, width);
  fprintf(out, "\nRuns: %lld, at %lld of %lld points and policies.", answer->run_count, answer->measured_count,
          answer->space_size);
  if (answer->is_found) fprintf(out, " The figures above are from %lld fresh replications.", answer->replication_count);
  fputc('\n', out);
  for (const char *notes = answer->notes, *line; (line = take_line(answer->arena, &notes));)
    fprintf(out, "- %s\n", line);
}

// JSON

static void write_number_field(JsonWriter *json, const char *key, double number) {
  json_write_string(json, key);
  json_write_number(json, number, 0);
}

static void write_string_field(JsonWriter *json, const char *key, const char *string) {
  json_write_string(json, key);
  json_write_string(json, string);
}

static void write_integer_field(JsonWriter *json, const char *key, int64_t integer) {
  json_write_string(json, key);
  json_write_integer(json, integer);
}

// A plain number is a JSON number. Any other value is a string that --set accepts.
static void write_point(const Answer *answer, JsonWriter *json) {
  json_begin_object(json);
  for (sqlite3_stmt *row = select_swept_values(answer); sql_step(answer->database, row);) {
    const char *path = sql_get_string(answer->arena, row, 0), *value = sql_get_string(answer->arena, row, 1);
    double number = 0;
    const char *unit = number_scan(value, &number);
    if (!unit || *unit)
      write_string_field(json, path, value);
    else if (number == floor(number) && fabs(number) < 1e15)
      write_integer_field(json, path, (int64_t)number);
    else
      write_number_field(json, path, number);
  }
  json_end_object(json);
}

static void write_objectives(const Answer *answer, JsonWriter *json) {
  constexpr int STRING_COLUMN_COUNT = 4;
  sqlite3_stmt *row =
      sql_prepare(answer->arena, answer->database,
                  "SELECT workload, metric, verdict, reason, threshold, value, low, high FROM slo_results"
                  " WHERE study_id = ? AND point = ? AND policy = ?",
                  SQL_VALUES(SQL_INT(answer->study_id), SQL_INT(answer->point), SQL_STRING(answer->policy)));
  json_begin_array(json);
  while (sql_step(answer->database, row)) {
    json_begin_object(json);
    for (int column = 0; column < sqlite3_column_count(row); column++)
      if (column < STRING_COLUMN_COUNT)
        write_string_field(json, sqlite3_column_name(row, column), (const char *)sqlite3_column_text(row, column));
      else
        write_number_field(json, sqlite3_column_name(row, column), sql_get_number(row, column));
    json_end_object(json);
  }
  json_end_array(json);
}

static void write_json(const Answer *answer, FILE *out) {
  JsonWriter *json = json_writer_create(answer->arena, out, false);
  json_begin_object(json);
  json_write_string(json, "point");
  write_point(answer, json);
  write_string_field(json, "policy", answer->policy);
  write_number_field(json, "value", answer->value);
  write_integer_field(json, "run_count", answer->run_count);
  write_string_field(json, "status", answer->is_found ? "found" : "none");
  write_string_field(json, "minimize", answer->minimize);
  write_number_field(json, "low", answer->low);
  write_number_field(json, "high", answer->high);
  write_integer_field(json, "study_id", answer->study_id);
  json_write_string(json, "objectives");
  write_objectives(answer, json);
  json_write_string(json, "assumptions");
  json_begin_array(json);
  for (const char *notes = answer->notes, *line; (line = take_line(answer->arena, &notes));)
    json_write_string(json, line);
  json_end_array(json);
  json_end_object(json);
  fputc('\n', out);
}

bool search_answer_write(Arena *parent, Database *database, int64_t study_id, mecsim_format format, int width,
                         FILE *out) {
  Answer answer = {.arena = arena_create(parent), .database = database, .study_id = study_id};
  bool has_answer = read_answer(&answer);
  if (has_answer && format == MECSIM_JSON) write_json(&answer, out);
  if (has_answer && format != MECSIM_JSON) write_text(&answer, width, out);
  arena_destroy(answer.arena);
  return has_answer;
}
