// Agent files: named networks in a safetensors file, with the names and the scaling of their inputs.
// The tensors are those of a PyTorch nn.Sequential of Linear and ReLU layers: NAME.0.weight, NAME.0.bias,
// NAME.2.weight.
#pragma once

#include "rl/error.h"
#include "rl/network.h"

typedef struct {
  const char *name;
  const char *const *features; // One name for each input.
  int inputs, outputs;
  RlNetwork *network;
} RlNamedNetwork;

// Replaces `path` atomically. On failure it returns false and leaves `path` unchanged.
[[nodiscard]] bool rl_agent_save(const char *path, const char *policy, const RlNamedNetwork *entries, int count,
                                 RlError *error);

// Both set each entry's network, which the caller frees; the file determines the hidden layers. They reject a file
// whose policy, features or outputs differ from those given, and then set every network to null.
[[nodiscard]] bool rl_agent_load(const char *path, const char *policy, RlNamedNetwork *entries, int count,
                                 RlError *error);
[[nodiscard]] bool rl_agent_parse(const void *bytes, size_t size, const char *policy, RlNamedNetwork *entries,
                                  int count, RlError *error);

// Whether `path` is a readable safetensors file without the network `name`.
[[nodiscard]] bool rl_agent_lacks_network(const char *path, const char *name);
