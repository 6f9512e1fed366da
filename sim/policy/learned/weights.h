// The networks of a learning policy, with their checkpoint and their agent file.
#pragma once

#include "rl/agent_file.h"
#include "rl/learner.h"
#include "sim/policy/policy.h"

constexpr int MAX_AGENT_PARTS = 4;

// Zero-initialize it.
struct Weights {
  RlNamedNetwork parts[MAX_AGENT_PARTS];
  RlNetwork *checkpoints[MAX_AGENT_PARTS];
  int count;
};

// The part's network belongs to its learner, and may be null if it will be loaded. Returns the address of the network
// pointer, which weights_load_file replaces.
RlNetwork *const *weights_add_network(Weights *weights, RlNamedNetwork part);

void weights_save_checkpoint(Policy *policy, Weights *weights);
void weights_restore_checkpoint(Weights *weights);
// The networks have the same shapes.
void weights_copy(Weights *destination, const Weights *source);
void weights_save_file(const Policy *policy, const Weights *weights, const char *path);
void weights_load_file(Policy *policy, Weights *weights, const char *path);

// Raises an error if the learner ran out of memory. Returns a warning if it diverged, and otherwise null.
const char *get_learner_warning(RlStatus status);
