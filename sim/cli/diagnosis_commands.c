#include "sim/cli/diagnosis_commands.h"

int64_t read_run_id(const Options *options, const char *command, mecsim_error *error) {
  int64_t run_id = parse_positive_integer(options->operands[1], INT64_MAX);
  if (!run_id)
    snprintf(error->message, sizeof error->message,
             "mecsim %s: '%s' is not a positive integer; write a run_id from the view `runs`", command,
             options->operands[1]);
  return run_id;
}

mecsim_status execute_explain(Options *options, mecsim_error *error) {
  int64_t run_id = read_run_id(options, "explain", error);
  if (!run_id) return MECSIM_BAD_INPUT;
  bool has_job = options->operand_count > 2;
  int64_t job_id = has_job ? parse_index(options->operands[2], INT64_MAX) : MECSIM_SLOWEST_JOBS;
  if (has_job && job_id < 0) {
    snprintf(error->message, sizeof error->message,
             "mecsim explain: '%s' is not an integer from 0 on; write a job_id from the view `jobs`",
             options->operands[2]);
    return MECSIM_BAD_INPUT;
  }
  return mecsim_explain(options->operands[0], run_id, job_id, options->compare.format, stdout, error);
}

mecsim_status execute_trace(Options *options, mecsim_error *error) {
  int64_t run_id = read_run_id(options, "trace", error);
  if (!run_id) return MECSIM_BAD_INPUT;
  options->trace.output = options->run.output;
  return mecsim_trace(options->operands[0], run_id, &options->trace, options->quiet ? nullptr : stdout, error);
}
