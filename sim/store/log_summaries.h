// Sums of the logged jobs by episode, by source and by node, so that common questions need no scan of the log.
#pragma once

#include "sim/model/engine/job.h"
#include "sim/store/spool.h"

typedef struct LogSummaries LogSummaries;

LogSummaries *log_summaries_create(Arena *arena, Spool *spool, const Scenario *scenario);
// Jobs come in order of `episode`.
void log_summaries_add_job(LogSummaries *summaries, int32_t episode, const Job *job);
// `part` has been computed.
void log_summaries_add_part(LogSummaries *summaries, const Part *part, double slowdown_s);
// Writes the remaining rows of `log_episodes`, `log_slowest`, `source_summary` and `node_summary`.
void log_summaries_finish(LogSummaries *summaries);
