#include "sim/policy/learned/weights.h"
#include "sim/scenario/node_speeds.h"
#include "sim/study/monitor.h"
#include "sim/study/study.h"
#include "sim/study/study_point.h"
#include "sim/study/training.h"

#include <errno.h>
#include <libgen.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
  Monitor monitor;
  const char *activity;
} TrainingProgress;

static void report_progress(void *context, double fraction) {
  TrainingProgress *progress = context;
  monitor_report_if_due(&progress->monitor,
                        (mecsim_progress){.runs = 1, .fraction = fraction, .activity = progress->activity});
}

static const PolicySpec *find_only_learner(const Scenario *scenario) {
  const PolicySpec *found = nullptr;
  for (int32_t i = 0; i < scenario->policy_count; i++) {
    const PolicySpec *spec = &scenario->policies[i];
    if (!get_policy_kind(spec)->learner) continue;
    if (found)
      raise_input_error(spec->location, "both '%s' and '%s' learn; select one with --policy", found->label,
                        spec->label);
    found = spec;
  }
  if (!found)
    raise_input_error(
        scenario->policy_count ? scenario->policies->location : scenario->location,
        "there is nothing to train; select a policy that learns, such as --policy hierarchical or --policy dqn");
  return found;
}

// Called before the training, which may be long. A safetensors file starts with an 8-byte length, then JSON.
static void check_destination(Arena *arena, const char *path) {
  struct stat status;
  InputLocation location = {path, 0};
  if (access(dirname(arena_copy_string(arena, path)), W_OK | X_OK))
    raise_input_error(location, "cannot write to its directory: %s", strerror(errno));
  if (stat(path, &status) || (S_ISREG(status.st_mode) && !status.st_size)) return;
  char start[9] = "";
  FILE *file = S_ISREG(status.st_mode) ? fopen(path, "re") : nullptr;
  bool is_agent = file && fread(start, sizeof start, 1, file) && !start[7] && start[8] == '{';
  if (file) fclose(file);
  if (!is_agent) raise_input_error(location, "this is not an agent file, so it is not overwritten; name another");
}

void study_train(Arena *arena, const ScenarioRequest *request, const char *agent_path,
                 const mecsim_callbacks *callbacks) {
  ScenarioFile *file = scenario_file_open(arena, request);
  const SweepPoint *point = study_read_point(arena, file, 0, &(TraceUsage){TRACES_UNDECIDED});
  const Scenario *scenario = &point->scenario;
  if (scenario_file_get_point_count(file) > 1) {
    const Setting *swept = &point->settings[point->override_count];
    raise_input_error(scenario->location,
                      "an agent is trained at one point of a sweep; give each swept path a value, as in --set '%s=%s'",
                      swept->path, swept->value);
  }
  const PolicySpec *spec = find_only_learner(scenario);
  policies_check(scenario);
  check_destination(arena, agent_path);
  Policy *policy = policy_create(arena, scenario_draw_speeds(arena, scenario, scenario->seed, 0), spec, 0);
  TrainingProgress progress = {monitor_start(callbacks), arena_printf(arena, "training %s", spec->label)};
  for (int32_t i = 0; i < scenario->warnings.count; i++) monitor_warn(&progress.monitor, scenario->warnings.items[i]);
  TrainingResult training = policy_train(policy, report_progress, &progress);
  weights_save_file(policy, policy->kind->learner->get_weights(policy), agent_path);
  if (scenario->trace_split_s)
    monitor_warn(&progress.monitor,
                 arena_printf(arena,
                              "trained on the first half of the trace, before %g s; a study with this agent "
                              "measures the second half",
                              scenario->trace_split_s));
  if (training.warning) monitor_warn(&progress.monitor, training.warning);
}
