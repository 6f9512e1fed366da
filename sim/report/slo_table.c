#include "sim/report/slo_table.h"

#include "sim/report/table.h"
#include "sim/scenario/units.h"

#include <math.h>
#include <string.h>

constexpr int DEFAULT_WIDTH = 120;

static const char *format_slo_number(Arena *arena, double number, bool is_fraction) {
  if (isnan(number)) return "-";
  if (number == INFINITY) return "inf";
  if (is_fraction) return arena_printf(arena, "%.*g%%", number > 0.999 ? 6 : number > 0.1 ? 4 : 3, 100 * number);
  return arena_copy_string(arena, quantity_format(number, DIMENSION_TIME).text);
}

typedef enum { SWEEP, POLICY, WORKLOAD, METRIC, THRESHOLD, VALUE, LOW, HIGH, VERDICT, REASON } SloColumn;

static void add_result_cells(Arena *arena, Table *table, sqlite3_stmt *row) {
  const char *metric = sql_get_string(arena, row, METRIC), *reason = sql_get_string(arena, row, REASON);
  bool is_fraction = strstr(metric, "_fraction");
  double low = sql_get_number(row, LOW), high = sql_get_number(row, HIGH);
  table_add_string(table, sql_get_string(arena, row, WORKLOAD));
  table_add_string(table, arena_printf(arena, "%s %s %s", metric, strcmp(metric, "met_fraction") ? "<=" : ">=",
                                       format_slo_number(arena, sql_get_number(row, THRESHOLD), is_fraction)));
  table_add_number(table, format_slo_number(arena, sql_get_number(row, VALUE), is_fraction));
  table_add_string(table, isnan(low) ? "-"
                                     : arena_printf(arena, "%s to %s", format_slo_number(arena, low, is_fraction),
                                                    format_slo_number(arena, high, is_fraction)));
  table_add_string(table,
                   arena_printf(arena, "%s%s%s", sql_get_string(arena, row, VERDICT), *reason ? ": " : "", reason));
}

void slo_table_write(Arena *parent, Database *database, int64_t study_id, int32_t point, const char *policy, FILE *out,
                     int width) {
  static const char *const HEADINGS[] = {"swept values", "policy",       "workload", "objective",
                                         "value",        "95% interval", "verdict"};
  Arena *arena = arena_create(parent);
  sqlite3_stmt *row = sql_prepare(
      arena, database,
      "SELECT (SELECT group_concat(value, ', ') FROM settings s WHERE s.study_id = ?1 AND s.point = r.point AND swept),"
      " r.policy, workload, metric, threshold, value, low, high, verdict, reason"
      " FROM slo_results r JOIN slo_limits l USING (study_id, point, workload, metric, threshold)"
      " WHERE study_id = ?1 AND (?3 IS NULL OR r.point = ?2 AND r.policy = ?3) ORDER BY r.point,"
      " (SELECT min(run_id) FROM planned_runs p WHERE p.study_id = ?1 AND p.point = r.point AND p.policy = r.policy),"
      " l.position",
      SQL_VALUES(SQL_INT(study_id), SQL_INT(point), SQL_STRING(policy)));
  if (sql_step(database, row)) {
    int first_column = policy ? WORKLOAD : sqlite3_column_type(row, SWEEP) == SQLITE_NULL ? POLICY : SWEEP;
    Table *table = table_create(arena, COUNT_OF(HEADINGS) - first_column, THRESHOLD - first_column);
    for (int column = first_column; column < COUNT_OF(HEADINGS); column++) table_add_string(table, HEADINGS[column]);
    do {
      for (int column = first_column; column < WORKLOAD; column++)
        table_add_string(table, sql_get_string(arena, row, column));
      add_result_cells(arena, table, row);
    } while (sql_step(database, row));
    fputc('\n', out);
    table_print(table, out, width ? width : DEFAULT_WIDTH);
  }
  arena_destroy(arena);
}
