#include "rl/agent_file.h"

#include "rl/safetensors.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define FORMAT_KEY "mecsim_agent_version"
#define FORMAT_VERSION "2" // the layout of version 1, which has other networks

typedef struct {
  char text[128];
} TensorKey;

static TensorKey format_network_key(const RlNamedNetwork *entry, const char *suffix) {
  TensorKey key;
  snprintf(key.text, sizeof key.text, "%s.%s", entry->name, suffix);
  return key;
}

// In an nn.Sequential the ReLU layers have the odd indices.
static TensorKey format_layer_key(const RlNamedNetwork *entry, int layer, const char *suffix) {
  TensorKey key;
  snprintf(key.text, sizeof key.text, "%s.%d.%s", entry->name, 2 * layer, suffix);
  return key;
}

// Metadata values must be strings, so a list is stored as its JSON text.
static bool store_list(RlTensors *tensors, TensorKey key, const char *const *names, const float *numbers, int count) {
  json_t *list = json_array();
  bool stored = true;
  for (int i = 0; stored && i < count; i++)
    stored = !json_array_append_new(list, numbers ? json_real(numbers[i]) : json_string(names[i]));
  char *text = stored ? json_dumps(list, JSON_COMPACT | JSON_REAL_PRECISION(FLT_DECIMAL_DIG)) : nullptr;
  stored = text && rl_tensors_set_metadata(tensors, key.text, text);
  free(text);
  json_decref(list);
  return stored;
}

static bool store_network(RlTensors *tensors, const RlNamedNetwork *entry) {
  const RlNetwork *network = entry->network;
  for (int index = 0; index < network->layer_count; index++) {
    RlLayer layer = network->layers[index];
    float *values =
        rl_tensors_add(tensors, format_layer_key(entry, index, "weight").text, layer.output_count, layer.input_count);
    if (!values) return false;
    for (int output = 0; output < layer.output_count; output++)
      for (size_t input = 0; input < (size_t)layer.input_count; input++)
        *values++ = network->parameters[layer.weights + input * layer.output_count + output];
    values = rl_tensors_add(tensors, format_layer_key(entry, index, "bias").text, layer.output_count, 0);
    if (!values) return false;
    memcpy(values, network->parameters + layer.biases, layer.output_count * sizeof *values);
  }
  int input_count = network->shape.input_count;
  return store_list(tensors, format_network_key(entry, "features"), entry->features, nullptr, input_count) &&
         store_list(tensors, format_network_key(entry, "input_shift"), nullptr, network->input_shift, input_count) &&
         store_list(tensors, format_network_key(entry, "input_scale"), nullptr, network->input_scale, input_count);
}

static bool check_finite(const RlNamedNetwork *entry, RlError *error) {
  return rl_network_is_finite(entry->network) ||
         rl_set_error(error, "network '%s' has weights that are infinite or NaN, or whose squares overflow",
                      entry->name);
}

bool rl_agent_save(const char *path, const char *policy, const RlNamedNetwork *entries, int count, RlError *error) {
  for (int i = 0; i < count; i++)
    if (!check_finite(&entries[i], error)) return false;
  RlTensors tensors = {0};
  bool stored = rl_tensors_set_metadata(&tensors, FORMAT_KEY, FORMAT_VERSION) &&
                rl_tensors_set_metadata(&tensors, "policy", policy);
  for (int i = 0; stored && i < count; i++) stored = store_network(&tensors, &entries[i]);
  bool saved = stored ? rl_tensors_write(&tensors, path, error) : rl_set_error(error, "out of memory");
  rl_tensors_release(&tensors);
  return saved;
}

static json_t *load_list(const RlTensors *tensors, TensorKey key) {
  const char *text = rl_tensors_get_metadata(tensors, key.text);
  return text ? json_loads(text, 0, nullptr) : nullptr;
}

static bool check_features(const RlTensors *tensors, const RlNamedNetwork *entry, RlError *error) {
  json_t *list = load_list(tensors, format_network_key(entry, "features"));
  size_t count = json_array_size(list);
  bool matches = count > 0 || rl_set_error(error, "it has no network '%s', or does not name its features", entry->name);
  if (matches && count != (size_t)entry->inputs)
    matches =
        rl_set_error(error, "network '%s' was trained on %zu features, expected %d", entry->name, count, entry->inputs);
  for (size_t i = 0; matches && i < count; i++) {
    const char *name = json_string_value(json_array_get(list, i));
    if (!name || strcmp(name, entry->features[i]) != 0)
      matches = rl_set_error(error, "feature %zu of network '%s' is '%.80s', expected '%s'", i, entry->name,
                             name ? name : "", entry->features[i]);
  }
  json_decref(list);
  return matches;
}

static bool load_numbers(const RlTensors *tensors, TensorKey key, float *numbers, size_t count, RlError *error) {
  json_t *list = load_list(tensors, key);
  bool loaded = json_array_size(list) == count;
  for (size_t i = 0; loaded && i < count; i++) {
    const json_t *item = json_array_get(list, i);
    loaded = json_is_number(item) && fabs(json_number_value(item)) <= FLT_MAX;
    if (loaded) numbers[i] = json_number_value(item);
  }
  json_decref(list);
  return loaded || rl_set_error(error, "'%s' is not a list of %zu numbers", key.text, count);
}

static bool infer_shape(const RlTensors *tensors, const RlNamedNetwork *entry, RlShape *shape, RlError *error) {
  *shape = (RlShape){.input_count = entry->inputs, .hidden_layer_count = -1};
  for (RlTensor weights;
       rl_tensors_find(tensors, format_layer_key(entry, shape->hidden_layer_count + 1, "weight").text, &weights);) {
    if (++shape->hidden_layer_count == 0) shape->width = weights.rows;
    shape->output_count = weights.rows;
  }
  if (!rl_shape_is_valid(*shape))
    return rl_set_error(error, "network '%s' must have 1 to %d hidden layers of at most %d units", entry->name,
                        RL_MAX_HIDDEN_LAYERS, RL_MAX_WIDTH);
  return shape->output_count == entry->outputs || rl_set_error(error, "network '%s' has %d outputs, expected %d",
                                                               entry->name, shape->output_count, entry->outputs);
}

static bool find_tensor(const RlTensors *tensors, TensorKey key, size_t rows, size_t columns, RlTensor *tensor,
                        RlError *error) {
  if (rl_tensors_find(tensors, key.text, tensor) && tensor->rows == rows && tensor->columns == columns) return true;
  rl_set_error(error, "tensor '%s' is missing, or its shape does not match the adjacent layers", key.text);
  return false;
}

static bool load_layer(const RlTensors *tensors, const RlNamedNetwork *entry, int index, RlError *error) {
  RlLayer layer = entry->network->layers[index];
  float *parameters = entry->network->parameters;
  RlTensor weights, biases;
  if (!find_tensor(tensors, format_layer_key(entry, index, "weight"), layer.output_count, layer.input_count, &weights,
                   error) ||
      !find_tensor(tensors, format_layer_key(entry, index, "bias"), layer.output_count, 0, &biases, error))
    return false;
  for (size_t output = 0; output < weights.rows; output++)
    for (size_t input = 0; input < weights.columns; input++, weights.bytes += sizeof(float))
      memcpy(&parameters[layer.weights + input * layer.output_count + output], weights.bytes, sizeof(float));
  memcpy(parameters + layer.biases, biases.bytes, layer.output_count * sizeof(float));
  return true;
}

static bool load_network(const RlTensors *tensors, RlNamedNetwork *entry, RlError *error) {
  RlShape shape;
  if (!check_features(tensors, entry, error) || !infer_shape(tensors, entry, &shape, error)) return false;
  RlNetwork *network = entry->network = rl_network_create(shape);
  if (!network) return rl_set_error(error, "out of memory");
  for (int index = 0; index < network->layer_count; index++)
    if (!load_layer(tensors, entry, index, error)) return false;
  return load_numbers(tensors, format_network_key(entry, "input_shift"), network->input_shift, shape.input_count,
                      error) &&
         load_numbers(tensors, format_network_key(entry, "input_scale"), network->input_scale, shape.input_count,
                      error) &&
         check_finite(entry, error);
}

static bool check_version_and_policy(const RlTensors *tensors, const char *policy, RlError *error) {
  const char *version = rl_tensors_get_metadata(tensors, FORMAT_KEY),
             *trained_policy = rl_tensors_get_metadata(tensors, "policy");
  if (!version || !trained_policy) return rl_set_error(error, "it is a safetensors file, but not a mecsim agent");
  if (strcmp(version, FORMAT_VERSION) != 0 && strcmp(version, "1") != 0)
    return rl_set_error(error, "its format version is %.20s, and this mecsim reads versions 1 to " FORMAT_VERSION,
                        version);
  return strcmp(trained_policy, policy) == 0 ||
         rl_set_error(error, "its policy is '%.80s', expected '%s'", trained_policy, policy);
}

// Releases the tensors.
static bool load_networks(RlTensors *tensors, bool parsed, const char *policy, RlNamedNetwork *entries, int count,
                          RlError *error) {
  for (int i = 0; i < count; i++) entries[i].network = nullptr;
  bool loaded = parsed && check_version_and_policy(tensors, policy, error);
  for (int i = 0; loaded && i < count; i++) loaded = load_network(tensors, &entries[i], error);
  for (int i = 0; !loaded && i < count; i++) {
    rl_network_free(entries[i].network);
    entries[i].network = nullptr;
  }
  rl_tensors_release(tensors);
  return loaded;
}

bool rl_agent_load(const char *path, const char *policy, RlNamedNetwork *entries, int count, RlError *error) {
  RlTensors tensors = {0};
  return load_networks(&tensors, rl_tensors_read(&tensors, path, error), policy, entries, count, error);
}

bool rl_agent_parse(const void *bytes, size_t size, const char *policy, RlNamedNetwork *entries, int count,
                    RlError *error) {
  RlTensors tensors = {0};
  return load_networks(&tensors, rl_tensors_parse(&tensors, bytes, size, error), policy, entries, count, error);
}

bool rl_agent_lacks_network(const char *path, const char *name) {
  RlTensors tensors = {0};
  RlError error;
  bool is_missing =
      rl_tensors_read(&tensors, path, &error) &&
      !rl_tensors_get_metadata(&tensors, format_network_key(&(RlNamedNetwork){.name = name}, "features").text);
  rl_tensors_release(&tensors);
  return is_missing;
}
