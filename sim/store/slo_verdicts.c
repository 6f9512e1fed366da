#include "sim/store/slo_verdicts.h"

#include <math.h>
#include <string.h>

void slo_limits_write(Spool *spool, int32_t point, const Scenario *scenario) {
  static const RowShape shape = {"slo_limits", "workload, metric",
                                 "point, position, threshold, statistic, tail_fraction, omits_lost_jobs"};
  int32_t position = 0;
  for (const Workload *workload = scenario->workloads; workload < scenario->workloads + scenario->workload_count;
       workload++)
    for (int32_t i = 0; i < workload->slo_count; i++, position++) {
      const Slo *slo = &workload->slos[i];
      spool_add_row(spool, &shape, STRINGS(workload->name, slo->metric),
                    NUMBERS(point, position, slo->threshold, slo->statistic, slo->tail_fraction, slo->omits_lost_jobs));
    }
}

typedef struct {
  Arena *arena; // of the result
  Database *database;
  LIST(int64_t) run_ids; // that are done
  sqlite3_stmt *sample, *ranges;
} Assessor;

static Verdict parse_verdict(const char *name) {
  return !strcmp(name, VERDICT_NAMES[VERDICT_PASS])   ? VERDICT_PASS
         : !strcmp(name, VERDICT_NAMES[VERDICT_FAIL]) ? VERDICT_FAIL
                                                      : VERDICT_INCONCLUSIVE;
}

static SloEstimate read_own_estimate(Arena *arena, sqlite3_stmt *row) {
  const char *reason = sql_get_string(arena, row, 7);
  return (SloEstimate){sql_get_number(row, 3), sql_get_number(row, 4), sql_get_number(row, 5),
                       parse_verdict(sql_get_string(arena, row, 6)), *reason ? reason : nullptr};
}

static void add_ranges(const Assessor *assessor, SloSample *sample, int group, const SqlValue *key) {
  sqlite3_stmt *row = assessor->ranges;
  sql_bind(assessor->database, row, key);
  while (sql_step(assessor->database, row))
    slo_sample_add_range(sample, group, sql_get_number(row, 0), sql_get_number(row, 1), sql_get_number(row, 2));
}

// One run has the verdict of its own batches.
static void assess_limit(const Assessor *assessor, int32_t position, SloResult *result) {
  Arena *scratch = arena_create(assessor->arena);
  SloSample sample = {.arena = scratch, .slo = &result->slo};
  bool is_single_run = assessor->run_ids.count == 1;
  result->estimate = (SloEstimate){NAN, NAN, NAN, VERDICT_INCONCLUSIVE, nullptr};
  for (int32_t i = 0; i < assessor->run_ids.count; i++) {
    const SqlValue *key = SQL_VALUES(SQL_INT(assessor->run_ids.items[i]), SQL_INT(position));
    sqlite3_stmt *row = assessor->sample;
    sql_bind(assessor->database, row, key);
    if (!sql_step(assessor->database, row)) continue;
    SloTotals *totals = &sample.groups[i % MAX_SLO_GROUPS];
    totals->job_count += sql_get_number(row, 0);
    totals->lost_count += sql_get_number(row, 1);
    totals->total += sql_get_number(row, 2);
    if (is_single_run)
      result->estimate = read_own_estimate(assessor->arena, row);
    else
      add_ranges(assessor, &sample, i % MAX_SLO_GROUPS, key);
  }
  if (assessor->run_ids.count > 1) result->estimate = slo_sample_estimate(&sample);
  result->totals = slo_sample_sum_totals(&sample);
  arena_destroy(scratch);
}

SloAssessment slo_assess_runs(Arena *arena, Database *database, RunGroup group) {
  Arena *scratch = arena_create(arena);
  SloAssessment assessment = {};
  Assessor assessor = {.arena = arena, .database = database};
  bool has_failure = false;
  sqlite3_stmt *run = sql_prepare(scratch, database,
                                  "SELECT run_id, status = 'done', overloaded NOT NULL OR " SQL_STOPPED_AS_OVERLOADED
                                  " FROM planned_runs LEFT JOIN run_totals USING (run_id) WHERE " SQL_IN_RUN_GROUP
                                  " ORDER BY replication",
                                  SQL_VALUES(SQL_RUN_GROUP_VALUES(group)));
  while (sql_step(database, run)) {
    if (sqlite3_column_int(run, 1)) LIST_PUSH(scratch, assessor.run_ids, sqlite3_column_int64(run, 0));
    has_failure |= !sqlite3_column_int(run, 1);
    assessment.is_overloaded |= sqlite3_column_int(run, 2);
  }
  assessment.done_count = assessor.run_ids.count;
  assessor.sample = sql_prepare(
      scratch, database,
      "SELECT jobs, lost, total, value, low, high, verdict, reason FROM slo_samples WHERE run_id = ? AND position = ?",
      nullptr);
  assessor.ranges = sql_prepare(
      scratch, database, "SELECT min_s, max_s, jobs FROM slo_buckets WHERE run_id = ? AND position = ?", nullptr);
  sqlite3_stmt *limit = sql_prepare(scratch, database,
                                    "SELECT statistic, tail_fraction, threshold, omits_lost_jobs FROM slo_limits"
                                    " WHERE study_id = ? AND point = ? ORDER BY position",
                                    SQL_VALUES(SQL_INT(group.study_id), SQL_INT(group.point)));
  while (sql_step(database, limit)) {
    SloResult result = {.slo = {.statistic = (SloStatistic)sqlite3_column_int(limit, 0),
                                .tail_fraction = sql_get_number(limit, 1),
                                .threshold = sql_get_number(limit, 2),
                                .omits_lost_jobs = sqlite3_column_int(limit, 3)}};
    assess_limit(&assessor, assessment.results.count, &result);
    if (assessment.is_overloaded || has_failure) {
      result.estimate.verdict = assessment.is_overloaded ? VERDICT_FAIL : VERDICT_INCONCLUSIVE;
      result.estimate.reason = assessment.is_overloaded ? "overloaded" : "a run failed";
    }
    LIST_PUSH(arena, assessment.results, result);
  }
  arena_destroy(scratch);
  return assessment;
}

static void update_group(Arena *arena, Database *database, RunGroup group) {
  sql_execute(database, "DELETE FROM slo_verdicts WHERE study_id = ? AND point = ? AND policy = ?",
              SQL_VALUES(SQL_INT(group.study_id), SQL_INT(group.point), SQL_STRING(group.policy)));
  // Runs start in order, so that a pending one is found soonest from the end.
  if (sql_execute(database,
                  "SELECT 1 FROM planned_runs WHERE " SQL_IN_RUN_GROUP
                  " AND status = 'pending' ORDER BY replication DESC",
                  SQL_VALUES(SQL_RUN_GROUP_VALUES(group))))
    return;
  RunGroup confirmation = group;
  confirmation.first_replication = FIRST_CONFIRMATION_REPLICATION;
  if (sql_execute(database,
                  "SELECT 1 FROM searches JOIN planned_runs r USING (study_id) WHERE study_id = ?1"
                  " AND r.point = ?2 AND r.policy = ?3 AND replication >= ?4 AND replication < ?5",
                  SQL_VALUES(SQL_RUN_GROUP_VALUES(confirmation))))
    group = confirmation;
  SloAssessment assessment = slo_assess_runs(arena, database, group);
  sqlite3_stmt *insert = sql_prepare(arena, database,
                                     "INSERT INTO slo_verdicts (study_id, point, policy, position, replications,"
                                     " verdict, reason, value, low, high) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                                     nullptr);
  for (int32_t i = 0; i < assessment.results.count; i++) {
    SloEstimate estimate = assessment.results.items[i].estimate;
    sql_bind(database, insert,
             SQL_VALUES(SQL_INT(group.study_id), SQL_INT(group.point), SQL_STRING(group.policy), SQL_INT(i),
                        SQL_INT(assessment.done_count), SQL_STRING(VERDICT_NAMES[estimate.verdict]),
                        SQL_STRING(estimate.reason)));
    sqlite3_bind_double(insert, 8, estimate.value);
    sqlite3_bind_double(insert, 9, estimate.low);
    sqlite3_bind_double(insert, 10, estimate.high);
    sql_step(database, insert);
  }
}

// `condition` selects rows of `planned_runs` by `id`.
static void update_groups(Arena *parent, Database *database, const char *condition, int64_t id) {
  Arena *arena = arena_create(parent);
  sqlite3_stmt *row =
      sql_prepare(arena, database,
                  arena_printf(arena,
                               "SELECT DISTINCT study_id, point, policy FROM planned_runs r WHERE %s AND EXISTS"
                               " (SELECT 1 FROM slo_limits l WHERE l.study_id = r.study_id AND l.point = r.point)",
                               condition),
                  SQL_VALUES(SQL_INT(id)));
  while (sql_step(database, row)) {
    Arena *scratch = arena_create(arena);
    update_group(scratch, database,
                 (RunGroup){sqlite3_column_int64(row, 0), sqlite3_column_int(row, 1), sql_get_string(scratch, row, 2),
                            0, INT32_MAX});
    arena_destroy(scratch);
  }
  arena_destroy(arena);
}

void slo_verdicts_update(Arena *parent, Database *database, int64_t run_id) {
  update_groups(parent, database, "run_id = ?", run_id);
}

void slo_verdicts_update_study(Arena *parent, Database *database, int64_t study_id) {
  update_groups(parent, database, "study_id = ?", study_id);
}
