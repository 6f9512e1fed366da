// The verdicts of service level objectives, from stored runs.
#pragma once

#include "sim/scenario/scenario.h"
#include "sim/store/slo_sample.h"
#include "sim/store/spool.h"

// A search confirms its answer on the replications from this one on, and then they alone give the stored verdict.
constexpr int32_t FIRST_CONFIRMATION_REPLICATION = 1000;

// An SQL condition on `planned_runs`: the run was stopped at `backlog_limit`.
#define SQL_STOPPED_AS_OVERLOADED "(status = 'failed' AND message LIKE 'overloaded:%')"

// Writes the rows of `slo_limits`. Their positions count the limits of all workloads in order.
void slo_limits_write(Spool *spool, int32_t point, const Scenario *scenario);

// Replications of one policy at one point.
typedef struct {
  int64_t study_id;
  int32_t point;
  const char *policy;
  int32_t first_replication, end_replication;
} RunGroup;

// A condition on `planned_runs`, and its parameters.
#define SQL_IN_RUN_GROUP "study_id = ?1 AND point = ?2 AND policy = ?3 AND replication >= ?4 AND replication < ?5"
#define SQL_RUN_GROUP_VALUES(group)                                                                                    \
  SQL_INT((group).study_id), SQL_INT((group).point), SQL_STRING((group).policy), SQL_INT((group).first_replication),   \
      SQL_INT((group).end_replication)

typedef struct {
  Slo slo; // without its `metric` and `quantity`
  SloEstimate estimate;
  SloTotals totals;
} SloResult;

typedef struct {
  LIST(SloResult) results; // by position
  int32_t done_count;
  bool is_overloaded;
} SloAssessment;

// The result is in `arena`.
SloAssessment slo_assess_runs(Arena *arena, Database *database, RunGroup group);

// Rewrites the verdicts of the point and policy of `run_id`, unless a run of them is pending. Call it in a transaction.
void slo_verdicts_update(Arena *parent, Database *database, int64_t run_id);
// The same for every point and policy of a study.
void slo_verdicts_update_study(Arena *parent, Database *database, int64_t study_id);
