// The safetensors container, for float32 vectors and matrices: 8 bytes that give the header's length, a JSON header,
// then the tensors' bytes.
#pragma once

#include "rl/error.h"

#include <jansson.h>
#include <stddef.h>

constexpr int RL_MAX_FILE_BYTES = 256 << 20;
constexpr int RL_MAX_HEADER_BYTES = 4 << 20;
constexpr int RL_MAX_TENSORS = 256;

// Must be zero-initialized.
typedef struct {
  json_t *header;
  unsigned char *data;
  size_t data_bytes;
} RlTensors;

// A vector has 0 columns. The bytes may be unaligned.
typedef struct {
  size_t rows, columns;
  const unsigned char *bytes;
} RlTensor;

void rl_tensors_release(RlTensors *tensors);

// Both check that the tensors fill the data exactly, each with the bytes that its shape needs.
[[nodiscard]] bool rl_tensors_parse(RlTensors *tensors, const void *bytes, size_t size, RlError *error);
[[nodiscard]] bool rl_tensors_read(RlTensors *tensors, const char *path, RlError *error);

[[nodiscard]] bool rl_tensors_find(const RlTensors *tensors, const char *name, RlTensor *tensor);
const char *rl_tensors_get_metadata(const RlTensors *tensors, const char *key);

// Both fail only if allocation fails. The first returns the buffer for the values, valid until the next call.
[[nodiscard]] float *rl_tensors_add(RlTensors *tensors, const char *name, size_t rows, size_t columns);
[[nodiscard]] bool rl_tensors_set_metadata(RlTensors *tensors, const char *key, const char *value);

// Replaces `path` atomically. On failure it returns false and leaves `path` unchanged.
[[nodiscard]] bool rl_tensors_write(const RlTensors *tensors, const char *path, RlError *error);
