// Parses the command line. Each option is declared once, and each command lists the options that it accepts.
#pragma once

#include "sim/mecsim.h"

typedef enum {
  OPTION_NONE, // terminates a list
  OPTION_OUTPUT = 'o',
  OPTION_POLICY = 'p',
  OPTION_JOBS = 'j',
  OPTION_QUIET = 'q',
  OPTION_SET = 0x100,
  OPTION_SEED,
  OPTION_NETWORK,
  OPTION_LOG,
  OPTION_RESUME,
  OPTION_PCAP,
  OPTION_STUDY,
  OPTION_BASELINE,
  OPTION_CSV,
  OPTION_JSON,
  OPTION_FOLDER,
  OPTION_PLUGIN,
  OPTION_FROM,
  OPTION_TO,
  OPTION_EPISODE,
  OPTION_REQUIRE_SLO,
  OPTION_MINIMIZE,
  OPTION_MAX_RUNS,
} OptionKey;

typedef struct {
  char **operands;
  int operand_count;
  mecsim_scenario scenario; // its `path` is the first operand
  mecsim_run_options run;
  mecsim_compare_options compare;
  mecsim_stored_run stored;
  mecsim_trace_options trace;
  mecsim_search_options search;
  bool has_log; // --log was given
  bool quiet;

  // Storage for the arrays in those structs, each with capacity for every argument.
  const char **policies;
  char **overrides;
  int64_t *studies;
} Options;

typedef struct {
  const char *name, *operands;
  const char *summary; // one line, optionally followed by \v and details for the command's --help
  int min_operand_count, max_operand_count;
  OptionKey options[16];
  const char *output_help; // the help text of -o
  bool needs_output;
  mecsim_status (*execute)(Options *options, mecsim_error *error);
} Command;

constexpr int MAX_COMMAND_COUNT = 32;

// Terminated by an entry whose `name` is NULL.
extern const Command commands[];

// `arguments[0]` is the command's name. Exits after --help, and with status 2 after a usage error.
Options options_parse(const Command *command, int count, char **arguments);
void options_free(Options *options);

// Returns the integer in `string` if it is in [0, `max_value`], and otherwise -1.
int64_t parse_index(const char *string, int64_t max_value);
// Returns the integer in `string` if it is in [1, `max_value`], and otherwise 0.
int64_t parse_positive_integer(const char *string, int64_t max_value);
