// The entry points that train and run policies.
#include "sim/api/call.h"
#include "sim/policy/external/registry.h"
#include "sim/report/comparison.h"
#include "sim/study/study.h"

typedef struct {
  const mecsim_scenario *scenario;
  const mecsim_stored_run *stored;
  const mecsim_run_options *options;
  const mecsim_callbacks *callbacks;
  const char *agent_path;
  FILE *out;
  mecsim_outcome outcome;
} Arguments;

static mecsim_status call_with_outcome(void (*body)(Arena *, void *), Arguments *arguments, mecsim_outcome *outcome,
                                       mecsim_error *error) {
  mecsim_status status = api_call(body, arguments, nullptr, error);
  if (outcome) *outcome = arguments->outcome;
  return status;
}

static void run_study(Arena *arena, void *context) {
  Arguments *arguments = context;
  StudyRequest request = api_study_request(api_scenario_request(arena, arguments->scenario), arguments->options);
  study_run(arena, &request, &arguments->outcome);
}

mecsim_status mecsim_run(const mecsim_scenario *scenario, const mecsim_run_options *options, mecsim_outcome *outcome,
                         mecsim_error *error) {
  return call_with_outcome(run_study, &(Arguments){.scenario = scenario, .options = options}, outcome, error);
}

static void repeat_run(Arena *arena, void *context) {
  Arguments *arguments = context;
  api_require(arguments->stored, "stored");
  CHECK_RESERVED(arguments->stored, "mecsim_stored_run");
  api_require(arguments->stored->database, "database");
  const mecsim_policy *callback_policy = arguments->stored->own_policy;
  ScenarioRequest scenario = {
      .catalog = catalog_add_callback_policies(arena, policy_catalog, callback_policy, callback_policy != nullptr)};
  StudyRequest request = api_study_request(scenario, arguments->options);
  if (!arguments->options || !arguments->options->output) request.options.output = arguments->stored->database;
  study_repeat(arena, arguments->stored, request, &arguments->outcome);
}

mecsim_status mecsim_repeat(const mecsim_stored_run *stored, const mecsim_run_options *options, mecsim_outcome *outcome,
                            mecsim_error *error) {
  return call_with_outcome(repeat_run, &(Arguments){.stored = stored, .options = options}, outcome, error);
}

static StudyRequest create_network_request(Arena *arena, const Arguments *arguments, const char *override) {
  StudyRequest request = api_study_request(api_scenario_request(arena, arguments->scenario), arguments->options);
  ScenarioRequest *scenario = &request.scenario;
  const char **overrides = NEW(arena, const char *, scenario->override_count + 1);
  for (int32_t i = 0; i < scenario->override_count; i++) overrides[i] = scenario->overrides[i];
  overrides[scenario->override_count++] = override;
  scenario->overrides = overrides;
  request.options.cluster = nullptr;
  request.options.resume = false;
  return request;
}

// Both studies train on the flow model from the same seed, so their agents are identical. The ns-3 study runs first
// because it rejects more scenarios.
static void validate_network_model(Arena *arena, void *context) {
  const Arguments *arguments = context;
  api_require(arguments->out, "out");
  StudyRequest packet_request = create_network_request(arena, arguments, "network=ns3"),
               flow_request = create_network_request(arena, arguments, "network=flow");
  flow_request.options.pcap = nullptr;
  mecsim_outcome packet_outcome = {}, flow_outcome = {};
  study_run(arena, &packet_request, &packet_outcome);
  study_run(arena, &flow_request, &flow_outcome);
  comparison_write_validation(arena, database_open_reader(arena, flow_request.options.output), flow_outcome.study_id,
                              packet_outcome.study_id, arguments->out);
}

mecsim_status mecsim_validate(const mecsim_scenario *scenario, const mecsim_run_options *options, FILE *out,
                              mecsim_error *error) {
  return api_call(validate_network_model, &(Arguments){.scenario = scenario, .options = options, .out = out}, out,
                  error);
}

static void train_agent(Arena *arena, void *context) {
  const Arguments *arguments = context;
  api_require(arguments->agent_path, "agent_path");
  if (arguments->callbacks) CHECK_RESERVED(arguments->callbacks, "mecsim_callbacks");
  ScenarioRequest request = api_scenario_request(arena, arguments->scenario);
  study_train(arena, &request, arguments->agent_path, arguments->callbacks);
}

mecsim_status mecsim_train(const mecsim_scenario *scenario, const char *agent_path, const mecsim_callbacks *callbacks,
                           mecsim_error *error) {
  return api_call(train_agent, &(Arguments){.scenario = scenario, .agent_path = agent_path, .callbacks = callbacks},
                  nullptr, error);
}
