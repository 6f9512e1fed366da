#include "sim/cli/diagnosis_commands.h"
#include "sim/cli/mpi_session.h"
#include "sim/cli/optimize.h"
#include "sim/cli/options.h"
#include "sim/cli/terminal.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

static mecsim_status print_comparison(const char *database, Options *options, mecsim_error *error) {
  options->compare.width = get_terminal_width(stdout);
  return mecsim_compare(database, &options->compare, stdout, error);
}

// Shows the finished runs also if others failed.
static mecsim_status show_study(Options *options, mecsim_outcome outcome, mecsim_status status, mecsim_error *error) {
  if (options->quiet || !outcome.done || status == MECSIM_INTERRUPTED) return status;
  options->studies[0] = outcome.study_id;
  options->compare.study_count = 1;
  options->compare.omit_warnings = true;
  mecsim_status compare_status = print_comparison(options->run.output, options, status ? nullptr : error);
  return status ? status : compare_status;
}

static mecsim_status execute_run(Options *options, mecsim_error *error) {
  MpiSession session;
  if (!mpi_session_open(&session, error)) return MECSIM_FAILURE;
  Terminal terminal;
  mecsim_outcome outcome;
  options->run.cluster = session.cluster.size > 1 ? &session.cluster : nullptr;
  options->run.callbacks = terminal_install_callbacks(&terminal, options->quiet || session.cluster.rank);
  if (!options->run.output) options->run.output = MECSIM_DEFAULT_DATABASE;
  mecsim_status status = mecsim_run(&options->scenario, &options->run, &outcome, error);
  terminal_clear(&terminal);
  status = show_study(options, outcome, status, error);
  mpi_session_close(&session);
  return status;
}

static mecsim_status execute_validate(Options *options, mecsim_error *error) {
  Terminal terminal;
  options->run.callbacks = terminal_install_callbacks(&terminal, false);
  // Buffer the table until the progress bar has been cleared.
  char *string = nullptr;
  size_t size = 0;
  FILE *out = open_memstream(&string, &size);
  mecsim_status status = mecsim_validate(&options->scenario, &options->run, out, error);
  terminal_clear(&terminal);
  if (out && !fclose(out)) fputs(string, stdout);
  free(string);
  return status;
}

static mecsim_status execute_repeat(Options *options, mecsim_error *error) {
  options->stored.database = options->operands[0];
  options->stored.run_id = read_run_id(options, "repeat", error);
  if (!options->stored.run_id) return MECSIM_BAD_INPUT;
  Terminal terminal;
  mecsim_outcome outcome;
  options->run.callbacks = terminal_install_callbacks(&terminal, options->quiet);
  if (!options->run.output) options->run.output = options->stored.database;
  mecsim_status status = mecsim_repeat(&options->stored, &options->run, &outcome, error);
  terminal_clear(&terminal);
  return show_study(options, outcome, status, error);
}

static mecsim_status execute_check(Options *options, mecsim_error *error) {
  mecsim_status status = mecsim_check(&options->scenario, stdout, error);
  if (status != MECSIM_BAD_INPUT) return status;
  char *errors = nullptr;
  size_t size = 0;
  FILE *buffer = open_memstream(&errors, &size);
  if (!buffer) return status;
  mecsim_list_errors(&options->scenario, buffer, nullptr);
  if (!fclose(buffer) && size > 1) {
    // The caller prints the last error, as that of any command.
    errors[size - 1] = '\0';
    const char *newline = strrchr(errors, '\n'), *last = newline ? newline + 1 : errors;
    fwrite(errors, 1, last - errors, stderr);
    snprintf(error->message, sizeof error->message, "%s", last);
  }
  free(errors);
  return status;
}

static mecsim_status execute_policies(Options *options, mecsim_error *error) {
  return mecsim_policies(options->operands[0], stdout, error);
}

static mecsim_status execute_train(Options *options, mecsim_error *error) {
  Terminal terminal;
  mecsim_callbacks callbacks = terminal_install_callbacks(&terminal, options->quiet);
  mecsim_status status = mecsim_train(&options->scenario, options->run.output, &callbacks, error);
  terminal_clear(&terminal);
  if (!status && !options->quiet)
    printf("Saved the agent. To use it, give its policy `agent: %s`.\n", options->run.output);
  return status;
}

static mecsim_status execute_compare(Options *options, mecsim_error *error) {
  return print_comparison(options->operands[0], options, error);
}

static bool check_single_study(const Options *options, const char *command, mecsim_error *error) {
  if (options->compare.study_count < 2) return true;
  snprintf(error->message, sizeof error->message,
           "mecsim %s: a %s covers one study; give --study once, or pair studies with `mecsim compare`", command,
           command);
  return false;
}

// Follows a table of the named queries with the views of the database, if one is given.
static mecsim_status list_queries_and_views(const Options *options, mecsim_error *error) {
  mecsim_status status = mecsim_queries(options->compare.format, stdout, error);
  if (status || !options->operand_count || options->compare.format != MECSIM_TABLE) return status;
  putchar('\n');
  return mecsim_query(options->operands[0], "views", MECSIM_TABLE, stdout, error);
}

static mecsim_status execute_query(Options *options, mecsim_error *error) {
  if (options->operand_count < 2) return list_queries_and_views(options, error);
  if (!check_single_study(options, "query", error)) return MECSIM_BAD_INPUT;
  return mecsim_query_study(options->operands[0], options->studies[0], options->operands[1], options->compare.format,
                            stdout, error);
}

static mecsim_status execute_report(Options *options, mecsim_error *error) {
  if (!check_single_study(options, "report", error)) return MECSIM_BAD_INPUT;
  const char *output = options->run.output ? options->run.output : MECSIM_DEFAULT_REPORT;
  mecsim_report_options report_options = {
      .output = output, .study = options->studies[0], .baseline = options->compare.baseline};
  mecsim_status status = mecsim_report(options->operands[0], &report_options, error);
  if (!status && !options->quiet) printf("Wrote %s.\n", output);
  return status;
}

static mecsim_status execute_merge(Options *options, mecsim_error *error) {
  Terminal terminal;
  mecsim_outcome added;
  mecsim_callbacks callbacks = terminal_install_callbacks(&terminal, options->quiet);
  mecsim_status status = mecsim_merge(options->run.output, (const char *const *)options->operands,
                                      options->operand_count, &callbacks, &added, error);
  terminal_clear(&terminal);
  if (!status && !options->quiet)
    printf("Copied %d finished run%s into %s.\n", added.done, added.done == 1 ? "" : "s", options->run.output);
  return status;
}

#define SCENARIO_OPTIONS OPTION_POLICY, OPTION_SET, OPTION_SEED
#define STUDY_OPTIONS OPTION_OUTPUT, OPTION_LOG, OPTION_PCAP
#define DATABASE_HELP "Add to this database (default: " MECSIM_DEFAULT_DATABASE ")"

const Command commands[] = {
    {.name = "run",
     .operands = "SCENARIO",
     .summary = "Train and evaluate a scenario's policies, and compare them"
                "\vAll policies get the same jobs. Each call adds a study to the database, and overwrites nothing. "
                "Under mpirun or srun, the ranks share the runs.",
     .min_operand_count = 1,
     .max_operand_count = 1,
     .options = {SCENARIO_OPTIONS, STUDY_OPTIONS, OPTION_NETWORK, OPTION_JOBS, OPTION_RESUME, OPTION_REQUIRE_SLO,
                 OPTION_QUIET},
     .output_help = DATABASE_HELP,
     .execute = execute_run},
    {.name = "optimize",
     .operands = "SCENARIO",
     .summary = "Find the cheapest sweep point and policy that meet every SLO"
                "\vIt runs few of the points, confirms its answer on fresh replications, and adds its runs to the "
                "database as a study. "
                "If no point passes, it names the nearest and exits with status 3.",
     .min_operand_count = 1,
     .max_operand_count = 1,
     .options = {OPTION_MINIMIZE, OPTION_MAX_RUNS, OPTION_JSON, SCENARIO_OPTIONS, OPTION_OUTPUT, OPTION_LOG,
                 OPTION_NETWORK, OPTION_JOBS, OPTION_RESUME, OPTION_QUIET},
     .output_help = DATABASE_HELP,
     .execute = execute_optimize},
    {.name = "check",
     .operands = "SCENARIO",
     .summary = "Validate a scenario, and describe its topology and load",
     .min_operand_count = 1,
     .max_operand_count = 1,
     .options = {SCENARIO_OPTIONS, OPTION_NETWORK},
     .execute = execute_check},
    {.name = "policies",
     .operands = "[NAME]",
     .summary = "List the policies and their parameters",
     .max_operand_count = 1,
     .execute = execute_policies},
    {.name = "train",
     .operands = "SCENARIO",
     .summary = "Train one policy, and save the agent",
     .min_operand_count = 1,
     .max_operand_count = 1,
     .options = {SCENARIO_OPTIONS, OPTION_OUTPUT, OPTION_QUIET},
     .output_help = "Save the agent here, as in agent.safetensors (required)",
     .needs_output = true,
     .execute = execute_train},
    {.name = "compare",
     .operands = "DB",
     .summary = "Show means, 95% intervals and paired differences"
                "\vWith --study given more than once, the later studies are paired with the first.",
     .min_operand_count = 1,
     .max_operand_count = 1,
     .options = {OPTION_STUDY, OPTION_BASELINE, OPTION_CSV, OPTION_JSON},
     .execute = execute_compare},
    {.name = "query",
     .operands = "[DB [SQL|NAME]]",
     .summary = "Run a named query or an SQL statement on a database"
                "\vWithout a query, it lists the named ones, and the views and columns of DB. A query cannot change "
                "the database.",
     .max_operand_count = 2,
     .options = {OPTION_STUDY, OPTION_CSV, OPTION_JSON},
     .execute = execute_query},
    {.name = "explain",
     .operands = "DB RUN_ID [JOB_ID]",
     .summary =
         "Show where a job, or the slowest 1% of a run, spent its time"
         "\vIt lists each step of the critical path with its node or bottleneck link, and the time lost to sharing.",
     .min_operand_count = 2,
     .max_operand_count = 3,
     .options = {OPTION_CSV, OPTION_JSON},
     .execute = execute_explain},
    {.name = "trace",
     .operands = "DB RUN_ID",
     .summary = "Write a time window of a run as a trace for Perfetto"
                "\vThe file has a track for each node and link. It replaces an earlier trace, and no other file.",
     .min_operand_count = 2,
     .max_operand_count = 2,
     .options = {OPTION_OUTPUT, OPTION_FROM, OPTION_TO, OPTION_EPISODE, OPTION_QUIET},
     .output_help = "Write this file (default: " MECSIM_DEFAULT_TRACE ")",
     .execute = execute_trace},
    {.name = "report",
     .operands = "DB",
     .summary = "Write a study's tables and figures as one HTML file"
                "\vThe file works offline. It replaces an earlier report, and no other file.",
     .min_operand_count = 1,
     .max_operand_count = 1,
     .options = {OPTION_OUTPUT, OPTION_STUDY, OPTION_BASELINE, OPTION_QUIET},
     .output_help = "Write this file (default: " MECSIM_DEFAULT_REPORT ")",
     .execute = execute_report},
    {.name = "validate",
     .operands = "SCENARIO",
     .summary = "Measure the flow model's error against ns-3 on a scenario"
                "\vIt adds two studies to the database, with the same agents and jobs.",
     .min_operand_count = 1,
     .max_operand_count = 1,
     .options = {SCENARIO_OPTIONS, STUDY_OPTIONS, OPTION_JOBS},
     .output_help = DATABASE_HELP,
     .execute = execute_validate},
    {.name = "repeat",
     .operands = "DB RUN_ID",
     .summary = "Repeat a stored run, and check that its results are the same"
                "\vThe scenario comes from the database, and the run is added as a new study.",
     .min_operand_count = 2,
     .max_operand_count = 2,
     .options = {STUDY_OPTIONS, OPTION_FOLDER, OPTION_PLUGIN, OPTION_QUIET},
     .output_help = "Add to this database (default: DB)",
     .execute = execute_repeat},
    {.name = "merge",
     .operands = "DB...",
     .summary = "Merge results databases\vA study that is already present only gains the finished runs that it lacks.",
     .min_operand_count = 1,
     .max_operand_count = INT_MAX,
     .options = {OPTION_OUTPUT, OPTION_QUIET},
     .output_help = "Add to this database (required)",
     .needs_output = true,
     .execute = execute_merge},
    {0}};

static_assert(sizeof commands / sizeof *commands <= MAX_COMMAND_COUNT);
