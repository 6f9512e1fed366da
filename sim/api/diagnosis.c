// The entry points that examine the jobs of one run.
#include "sim/api/call.h"
#include "sim/report/explain.h"
#include "sim/report/trace.h"

typedef struct {
  const char *database;
  int64_t run_id, job_id;
  mecsim_format format;
  mecsim_trace_options trace;
  FILE *out;
} DiagnosisArguments;

static void write_explanation(Arena *arena, void *context) {
  const DiagnosisArguments *arguments = context;
  api_require(arguments->database, "database");
  api_require(arguments->out, "out");
  Database *database = database_open_reader(arena, arguments->database);
  if (arguments->job_id == MECSIM_SLOWEST_JOBS)
    explain_slowest_jobs(arena, database, arguments->run_id, arguments->format, arguments->out);
  else
    explain_job(arena, database, arguments->run_id, arguments->job_id, arguments->format, arguments->out);
}

mecsim_status mecsim_explain(const char *database, int64_t run_id, int64_t job_id, mecsim_format format, FILE *out,
                             mecsim_error *error) {
  DiagnosisArguments arguments = {
      .database = database, .run_id = run_id, .job_id = job_id, .format = format, .out = out};
  return api_call(write_explanation, &arguments, out, error);
}

static void write_trace(Arena *arena, void *context) {
  DiagnosisArguments *arguments = context;
  api_require(arguments->database, "database");
  CHECK_RESERVED(&arguments->trace, "mecsim_trace_options");
  if (!arguments->trace.output) arguments->trace.output = MECSIM_DEFAULT_TRACE;
  trace_write(arena, database_open_reader(arena, arguments->database), arguments->run_id, &arguments->trace,
              arguments->out);
}

mecsim_status mecsim_trace(const char *database, int64_t run_id, const mecsim_trace_options *options, FILE *out,
                           mecsim_error *error) {
  DiagnosisArguments arguments = {.database = database, .run_id = run_id, .out = out};
  if (options) arguments.trace = *options;
  return api_call(write_trace, &arguments, out, error);
}
