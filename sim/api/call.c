#include "sim/api/call.h"

#include "sim/api/examples.h"
#include "sim/policy/external/registry.h"

#include <errno.h>
#include <gsl/gsl_errno.h>
#include <locale.h>
#include <pthread.h>
#include <string.h>

static_assert((int)MECSIM_FAILURE == ERROR_FAILURE && (int)MECSIM_BAD_INPUT == ERROR_INPUT &&
                  (int)MECSIM_INTERRUPTED == ERROR_INTERRUPTED && (int)MECSIM_SLO_UNMET == ERROR_SLO_UNMET,
              "mecsim_status and ErrorKind must have equal values");

const char *mecsim_version() {
  return MECSIM_VERSION;
}

static void disable_gsl_default_handler() {
  gsl_error_handler_t *previous_handler = gsl_set_error_handler_off();
  if (previous_handler) gsl_set_error_handler(previous_handler);
}

typedef struct {
  void (*body)(Arena *arena, void *arguments);
  void *arguments;
  FILE *out;
  Arena *arena;
} Call;

static void free_locale(void *locale) {
  freelocale(locale);
}

static void restore_locale(void *locale) {
  uselocale(locale);
}

static void run_call_body(void *context) {
  Call *call = context;
  call->arena = arena_create(nullptr);
  locale_t c_locale = arena_register_cleanup(call->arena, newlocale(LC_ALL_MASK, "C", nullptr), free_locale);
  arena_register_cleanup(call->arena, uselocale(c_locale), restore_locale);
  call->body(call->arena, call->arguments);
  if (call->out && fflush(call->out)) raise_runtime_error("cannot write the output: %s", strerror(errno));
  if (call->out && ferror(call->out)) raise_runtime_error("cannot write the output");
}

mecsim_status api_call(void (*body)(Arena *arena, void *arguments), void *arguments, FILE *out, mecsim_error *error) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, disable_gsl_default_handler);
  Call call = {body, arguments, out, nullptr};
  Error raised_error;
  bool succeeded = error_guard(&raised_error, run_call_body, &call);
  arena_destroy(call.arena);
  if (error) {
    error->message[0] = '\0';
    if (!succeeded) snprintf(error->message, sizeof error->message, "%s", raised_error.message);
    memset(error->reserved, 0, sizeof error->reserved);
  }
  return (mecsim_status)raised_error.kind;
}

void api_require(const void *argument, const char *name) {
  if (!argument) raise_input_error((InputLocation){}, "the required argument `%s` is NULL", name);
}

ScenarioRequest api_scenario_request(Arena *arena, const mecsim_scenario *scenario) {
  api_require(scenario, "scenario");
  CHECK_RESERVED(scenario, "mecsim_scenario");
  if (!scenario->text) api_require(scenario->path, "path");
  const char *path = scenario->text ? scenario->path : resolve_scenario_path(arena, scenario->path);
  return (ScenarioRequest){.path = path ? path : "scenario.yaml",
                           .text = scenario->text,
                           .overrides = scenario->overrides,
                           .override_count = scenario->override_count,
                           .policies = scenario->policies,
                           .policy_count = scenario->policy_count,
                           .catalog = catalog_add_callback_policies(arena, policy_catalog, scenario->own_policies,
                                                                    scenario->own_policy_count)};
}

StudyRequest api_study_request(ScenarioRequest scenario, const mecsim_run_options *options) {
  StudyRequest request = {.scenario = scenario};
  if (options) request.options = *options;
  CHECK_RESERVED(&request.options, "mecsim_run_options");
  CHECK_RESERVED(&request.options.callbacks, "mecsim_callbacks");
  if (request.options.cluster) CHECK_RESERVED(request.options.cluster, "mecsim_cluster");
  if (!request.options.output) request.options.output = MECSIM_DEFAULT_DATABASE;
  return request;
}
