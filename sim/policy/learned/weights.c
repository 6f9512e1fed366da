#include "sim/policy/learned/weights.h"

// tests/bench/pretrain.py writes it.
static const unsigned char pretrained_file[] = {
#embed "data/pretrained.safetensors"
};

static void release_network(void *network) {
  rl_network_free(network);
}

RlNetwork *const *weights_add_network(Weights *weights, RlNamedNetwork part) {
  weights->parts[weights->count] = part;
  return &weights->parts[weights->count++].network;
}

void weights_save_checkpoint(Policy *policy, Weights *weights) {
  for (int i = 0; i < weights->count; i++) {
    const RlNetwork *network = weights->parts[i].network;
    if (!weights->checkpoints[i])
      weights->checkpoints[i] =
          arena_register_cleanup(policy->arena, rl_network_create(network->shape), release_network);
    rl_network_copy(weights->checkpoints[i], network);
  }
}

void weights_restore_checkpoint(Weights *weights) {
  for (int i = 0; i < weights->count; i++)
    if (weights->checkpoints[i]) rl_network_copy(weights->parts[i].network, weights->checkpoints[i]);
}

void weights_copy(Weights *destination, const Weights *source) {
  assert(destination->count == source->count);
  for (int i = 0; i < source->count; i++) {
    assert(destination->parts[i].network->parameter_count == source->parts[i].network->parameter_count);
    rl_network_copy(destination->parts[i].network, source->parts[i].network);
  }
}

void weights_save_file(const Policy *policy, const Weights *weights, const char *path) {
  RlError error;
  if (!rl_agent_save(path, policy->kind->schema.name, weights->parts, weights->count, &error))
    raise_runtime_error("cannot write the agent file %s: %s", path, error.message);
}

void weights_load_file(Policy *policy, Weights *weights, const char *path) {
  RlError error;
  const char *name = policy->kind->schema.name;
  if (path == PRETRAINED_AGENT
          ? !rl_agent_parse(pretrained_file, sizeof pretrained_file, name, weights->parts, weights->count, &error)
          : !rl_agent_load(path, name, weights->parts, weights->count, &error))
    raise_input_error(policy->spec->location,
                      "cannot use the agent file %s: %s. Create a compatible one with `mecsim train`", path,
                      error.message);
  for (int i = 0; i < weights->count; i++)
    arena_register_cleanup(policy->arena, weights->parts[i].network, release_network);
}

const char *get_learner_warning(RlStatus status) {
  if (status == RL_OUT_OF_MEMORY) raise_runtime_error("out of memory");
  return status == RL_DIVERGED ? "training stopped early, because a gradient was infinite or NaN; try a lower "
                                 "`learning_rate`, or smaller weights in `objective`"
                               : nullptr;
}
