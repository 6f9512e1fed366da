#include "sim/cli/options.h"

#include <signal.h>
#include <string.h>

constexpr int SLO_UNMET_EXIT_STATUS = 3;

static void print_usage(FILE *out) {
  fputs("Usage: mecsim COMMAND [OPTION...] [ARGUMENT...]\n"
        "Simulate edge computing, train agents in it, and store the results in SQLite.\n\n",
        out);
  for (const Command *command = commands; command->name; command++)
    fprintf(out, "  %-9s %.*s\n", command->name, (int)strcspn(command->summary, "\v"), command->summary);
  fputs("\n`mecsim COMMAND --help` gives a command's options, and `mecsim --version` the version.\n", out);
}

static const Command *find_command(const char *name) {
  const char *names[MAX_COMMAND_COUNT] = {};
  int32_t name_count = 0;
  for (const Command *command = commands; command->name; command++) {
    if (!strcmp(command->name, name)) return command;
    names[name_count++] = command->name;
  }
  char suggestion[512];
  mecsim_suggest_name(name, names, name_count, suggestion, sizeof suggestion);
  if (strstr(name, ".yaml") || strstr(name, ".yml"))
    fprintf(stderr, "mecsim: a command comes first; did you mean `mecsim run %s`?\n", name);
  else
    fprintf(stderr, "mecsim: unknown command '%s'; %s\n", name, suggestion);
  return nullptr;
}

static int execute_command(int argument_count, char **arguments) {
  const Command *command = find_command(arguments[0]);
  if (!command) return MECSIM_BAD_INPUT;
  Options options = options_parse(command, argument_count, arguments);
  mecsim_error error = {};
  mecsim_status status = command->execute(&options, &error);
  options_free(&options);
  if (status) fflush(stdout);
  if (status) fprintf(stderr, "%s%s\n", status == MECSIM_BAD_INPUT ? "" : "mecsim: ", error.message);
  if (status == MECSIM_SLO_UNMET) return SLO_UNMET_EXIT_STATUS;
  return status == MECSIM_INTERRUPTED ? MECSIM_FAILURE : (int)status;
}

static int dispatch_arguments(int argument_count, char **arguments) {
  if (!argument_count) {
    print_usage(stderr);
    return MECSIM_BAD_INPUT;
  }
  const char *first = arguments[0];
  if (!strcmp(first, "--version") || !strcmp(first, "-V"))
    printf("mecsim %s\n", mecsim_version());
  else if (strcmp(first, "--help") != 0 && strcmp(first, "-h") != 0 && strcmp(first, "help") != 0)
    return execute_command(argument_count, arguments);
  else if (argument_count > 1)
    return execute_command(2, (char *[]){arguments[1], "--help", nullptr});
  else
    print_usage(stdout);
  return MECSIM_OK;
}

int main(int argument_count, char **arguments) {
  signal(SIGXFSZ, SIG_IGN); // exceeding a file size limit then fails a write, as a full disk does
  int status = dispatch_arguments(argument_count - 1, arguments + 1);
  if (status || !fflush(stdout)) return status;
  perror("mecsim: cannot write the output");
  return MECSIM_FAILURE;
}
