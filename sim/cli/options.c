#include "sim/cli/options.h"

#include <argp.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const struct argp_option all_options[] = {
    {"output", OPTION_OUTPUT, "FILE", 0, nullptr, 0},
    {"policy", OPTION_POLICY, "NAME", 0, "Run this policy: a label in the file, or any policy's name. May be repeated",
     0},
    {"set", OPTION_SET, "PATH=VALUE", 0, "Override a key, as in cells.0.devices.count=32. May be repeated", 0},
    {"seed", OPTION_SEED, "N", 0, "Short for --set seed=N", 0},
    {"network", OPTION_NETWORK, "flow|ns3", 0, "Simulate transfers as flows, or as packets on ns-3", 0},
    {"log", OPTION_LOG, "tasks|summary", 0,
     "Store every job, task and part (the default, except in a search), or only summaries", 0},
    {"jobs", OPTION_JOBS, "N", 0, "Execute N runs in parallel (default: all cores). Results do not depend on N", 0},
    {"resume", OPTION_RESUME, nullptr, 0, "Finish the stored study of this scenario, and repeat no finished run", 0},
    {"require-slo", OPTION_REQUIRE_SLO, nullptr, 0, "Exit with status 3 unless every service level objective passes",
     0},
    {"minimize", OPTION_MINIMIZE, "cost|energy|carbon", 0, "The quantity to minimize (default: cost)", 0},
    {"max-runs", OPTION_MAX_RUNS, "N", 0, "After N runs, only confirm the best point (default: 2000)", 0},
    {"pcap", OPTION_PCAP, "DIR", 0, "Write ns-3's packet captures into this directory", 0},
    {"quiet", OPTION_QUIET, nullptr, 0, "Print only warnings and errors", 0},
    {"study", OPTION_STUDY, "N", 0, "Use this study (default: the latest)", 0},
    {"baseline", OPTION_BASELINE, "NAME", 0, "Pair the other policies with this one (default: the first)", 0},
    {"csv", OPTION_CSV, nullptr, 0, "Write CSV", 0},
    {"json", OPTION_JSON, nullptr, 0, "Write JSON", 0},
    {"folder", OPTION_FOLDER, "DIR", 0,
     "Read the scenario's input files from this directory (default: the original one)", 0},
    {"plugin", OPTION_PLUGIN, "FILE", 0, "Allow the run to load this plug-in", 0},
    {"from", OPTION_FROM, "TIME", 0, "Start the window at this time, as in 90s (default: 0s)", 0},
    {"to", OPTION_TO, "TIME", 0, "End the window at this time (default: after about 20,000 tasks)", 0},
    {"episode", OPTION_EPISODE, "N", 0, "Use this episode (default: 0)", 0},
};

constexpr int OPTION_COUNT = sizeof all_options / sizeof *all_options;

typedef struct {
  const Command *command;
  Options options;
} ParserState;

static void *check_allocation(void *memory) {
  if (memory) return memory;
  fputs("mecsim: out of memory\n", stderr);
  exit(MECSIM_FAILURE);
}

int64_t parse_index(const char *string, int64_t max_value) {
  char *end = nullptr;
  errno = 0;
  long long number = strtoll(string, &end, 10);
  return errno || *end || end == string || number < 0 || number > max_value ? -1 : number;
}

int64_t parse_positive_integer(const char *string, int64_t max_value) {
  int64_t number = parse_index(string, max_value);
  return number < 0 ? 0 : number;
}

static int32_t read_episode(struct argp_state *state, const char *string) {
  int64_t episode = parse_index(string, INT32_MAX);
  if (episode < 0) argp_error(state, "--episode takes an integer from 0 on, not '%s'", string);
  return (int32_t)episode;
}

static int64_t read_count(struct argp_state *state, const char *option, const char *string) {
  int64_t number = parse_positive_integer(string, INT32_MAX);
  if (!number) argp_error(state, "%s takes a positive integer, not '%s'", option, string);
  return number;
}

static void add_override(Options *options, const char *prefix, const char *string) {
  char *override = check_allocation(malloc(strlen(prefix) + strlen(string) + 1));
  stpcpy(stpcpy(override, prefix), string);
  options->overrides[options->scenario.override_count++] = override;
}

static mecsim_log read_log(struct argp_state *state, const char *string) {
  if (!strcasecmp(string, "summary")) return MECSIM_LOG_SUMMARY;
  if (strcasecmp(string, "tasks") != 0) argp_error(state, "--log takes tasks or summary, not '%s'", string);
  return MECSIM_LOG_TASKS;
}

static mecsim_minimize read_minimized_quantity(struct argp_state *state, const char *string) {
  if (!strcasecmp(string, "energy")) return MECSIM_MINIMIZE_ENERGY;
  if (!strcasecmp(string, "carbon")) return MECSIM_MINIMIZE_CARBON;
  if (strcasecmp(string, "cost") != 0) argp_error(state, "--minimize takes cost, energy or carbon, not '%s'", string);
  return MECSIM_MINIMIZE_COST;
}

static void check_operands(struct argp_state *state, const Command *command, Options *options) {
  if (options->operand_count < command->min_operand_count)
    argp_error(state, "write %s after the command", command->operands);
  if (options->operand_count > command->max_operand_count)
    argp_error(state, "'%s' is one argument too many; put quotes around a value that has spaces",
               options->operands[command->max_operand_count]);
  if (command->needs_output && !options->run.output) argp_error(state, "name the file to write with -o FILE");
  options->scenario.path = options->operands[0];
}

static error_t handle_option(int key, char *string, struct argp_state *state) {
  ParserState *parser_state = state->input;
  Options *options = &parser_state->options;
  switch (key) {
  case OPTION_OUTPUT: options->run.output = string; break;
  case OPTION_POLICY: options->policies[options->scenario.policy_count++] = string; break;
  case OPTION_SET: add_override(options, "", string); break;
  case OPTION_SEED: add_override(options, "seed=", string); break;
  case OPTION_NETWORK: add_override(options, "network=", string); break;
  case OPTION_LOG:
    options->run.log = read_log(state, string);
    options->has_log = true;
    break;
  case OPTION_JOBS: options->run.threads = read_count(state, "-j", string); break;
  case OPTION_RESUME: options->run.resume = true; break;
  case OPTION_REQUIRE_SLO: options->run.require_slo = true; break;
  case OPTION_MINIMIZE: options->search.minimize = read_minimized_quantity(state, string); break;
  case OPTION_MAX_RUNS: options->search.max_runs = read_count(state, "--max-runs", string); break;
  case OPTION_PCAP: options->run.pcap = string; break;
  case OPTION_QUIET: options->quiet = true; break;
  case OPTION_STUDY: options->studies[options->compare.study_count++] = read_count(state, "--study", string); break;
  case OPTION_BASELINE: options->compare.baseline = string; break;
  case OPTION_CSV: options->compare.format = MECSIM_CSV; break;
  case OPTION_JSON: options->compare.format = MECSIM_JSON; break;
  case OPTION_FOLDER: options->stored.folder = string; break;
  case OPTION_PLUGIN: options->stored.plugin = string; break;
  case OPTION_FROM: options->trace.from = string; break;
  case OPTION_TO: options->trace.to = string; break;
  case OPTION_EPISODE: options->trace.episode = read_episode(state, string); break;
  case ARGP_KEY_ARG: options->operands[options->operand_count++] = string; break;
  case ARGP_KEY_END: check_operands(state, parser_state->command, options); break;
  default: return ARGP_ERR_UNKNOWN;
  }
  return 0;
}

Options options_parse(const Command *command, int count, char **arguments) {
  struct argp_option accepted[OPTION_COUNT + 1] = {0};
  for (int i = 0; command->options[i]; i++) {
    for (int j = 0; j < OPTION_COUNT; j++)
      if (all_options[j].key == (int)command->options[i]) accepted[i] = all_options[j];
    if (accepted[i].key == OPTION_OUTPUT) accepted[i].doc = command->output_help;
  }
  ParserState parser_state = {command,
                              {.operands = check_allocation(calloc(count, sizeof(char *))),
                               .policies = check_allocation(calloc(count, sizeof(char *))),
                               .overrides = check_allocation(calloc(count, sizeof(char *))),
                               .studies = check_allocation(calloc(count, sizeof(int64_t)))}};
  parser_state.options.scenario.policies = parser_state.options.policies;
  parser_state.options.scenario.overrides = (const char *const *)parser_state.options.overrides;
  parser_state.options.compare.studies = parser_state.options.studies;

  char name[32], *original_name = arguments[0];
  snprintf(name, sizeof name, "mecsim %s", command->name);
  arguments[0] = name;
  argp_err_exit_status = MECSIM_BAD_INPUT;
  struct argp parser = {.options = accepted->key ? accepted : nullptr,
                        .parser = handle_option,
                        .args_doc = command->operands,
                        .doc = command->summary};
  if (argp_parse(&parser, count, arguments, 0, nullptr, &parser_state)) check_allocation(nullptr);
  arguments[0] = original_name;
  return parser_state.options;
}

void options_free(Options *options) {
  for (int32_t i = 0; i < options->scenario.override_count; i++) free(options->overrides[i]);
  free(options->operands);
  free(options->policies);
  free(options->overrides);
  free(options->studies);
}
