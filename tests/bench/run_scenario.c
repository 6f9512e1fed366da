// Runs a scenario through the C API, on one thread and with summaries alone: run_scenario FILE DATABASE [OVERRIDE]...
#include "sim/mecsim.h"

int main(int argc, char **argv) {
  if (argc < 3) return 2;
  mecsim_scenario scenario = {.path = argv[1], .overrides = (const char *const *)argv + 3, .override_count = argc - 3};
  mecsim_run_options options = {.output = argv[2], .log = MECSIM_LOG_SUMMARY, .threads = 1};
  mecsim_error error;
  mecsim_status status = mecsim_run(&scenario, &options, nullptr, &error);
  if (status) fprintf(stderr, "%s\n", error.message);
  return status;
}
