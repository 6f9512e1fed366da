// Agent files: a hand-written one, round trips, and corrupt ones.
#include "rl/agent_file.h"
#include "sim/core/random.h"
#include "tests/unit/support/check.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *const features[] = {"size", "load"};

static const char header[] = "{\"__metadata__\":{\"mecsim_agent_version\":\"1\",\"policy\":\"mine\",\"q.features\":\"["
                             "\\\"size\\\",\\\"load\\\"]\","
                             "\"q.input_shift\":\"[1,0]\",\"q.input_scale\":\"[2,1.0]\"},"
                             "\"q.0.weight\":{\"dtype\":\"F32\",\"shape\":[2,2],\"data_offsets\":[0,16]},"
                             "\"q.0.bias\":{\"dtype\":\"F32\",\"shape\":[2],\"data_offsets\":[16,24]},"
                             "\"q.2.weight\":{\"dtype\":\"F32\",\"shape\":[1,2],\"data_offsets\":[24,32]},"
                             "\"q.2.bias\":{\"dtype\":\"F32\",\"shape\":[1],\"data_offsets\":[32,36]}}";
static const float values[] = {1, 2, -3, -4, 0.5F, 0, 10, 100, 7};

typedef struct {
  char bytes[1024];
  size_t size;
} File;

static File create_edited_file(const char *old, const char *replacement) {
  File file;
  const char *match = strstr(header, old);
  uint64_t length =
      sprintf(file.bytes + 8, "%.*s%s%s", (int)(match - header), header, replacement, match + strlen(old));
  memcpy(file.bytes, &length, 8);
  memcpy(file.bytes + 8 + length, values, sizeof values);
  file.size = 8 + length + sizeof values;
  return file;
}

static RlNamedNetwork create_entry(int output_count) {
  return (RlNamedNetwork){.name = "q", .features = features, .inputs = 2, .outputs = output_count};
}

static void assert_parse_error(File file, int output_count, const char *expected_message) {
  RlNamedNetwork entry = create_entry(output_count);
  RlError error;
  assert_false(rl_agent_parse(file.bytes, file.size, "mine", &entry, 1, &error));
  assert_null(entry.network);
  if (!strstr(error.message, expected_message)) fail_msg("'%s' does not contain '%s'", error.message, expected_message);
}

// The inputs scale to (2, 3), the hidden layer is relu(8.5, -18), and the output is 85 + 7.
static void test_weights_are_outputs_by_inputs(void **) {
  File file = create_edited_file("", "");
  RlNamedNetwork entry = create_entry(1);
  RlError error;
  assert_true(rl_agent_parse(file.bytes, file.size, "mine", &entry, 1, &error));
  assert_near(*rl_network_forward(entry.network, (float[]){2, 3}, 1), 92, 0);
  rl_network_free(entry.network);
}

static void test_invalid_file_messages(void **) {
  const char *const edits[][3] = {
      {"{", "[", "not a safetensors file"},
      {"}}", "}", "header is invalid JSON"},
      {"q.0.bias", "q.0.weight", "duplicate"},
      {"mecsim_agent", "other", "not a mecsim agent"},
      {"\"1\"", "\"3\"", "format version is 3"},
      {"mine", "yours", "policy is 'yours', expected 'mine'"},
      {"load", "speed", "feature 1 of network 'q' is 'speed', expected 'load'"},
      {"\\\"size\\\",", "", "trained on 1 features, expected 2"},
      {"q.features", "r.features", "no network 'q'"},
      {"[1,0]", "[1,1e300]", "'q.input_shift' is not a list of 2 numbers"},
      {"F32", "I32", "not a float32"},
      {"[2,2]", "[2,3]", "offsets match its shape"},
      {"[2,2]", "[4611686018427387905,4]", "offsets match its shape"},
      {"[0,16]", "[-16,0]", "offsets match its shape"},
      {"[16,24]", "[12,20]", "overlap"},
      {"[1,2]", "[1,1,2]", "not a float32 vector or matrix"},
      {"[2,2]", "[4,1]", "'q.0.weight' is missing, or its shape"},
      {"q.2.bias", "q.2.other", "'q.2.bias' is missing"},
      {"q.2.weight", "q.4.weight", "1 to 8 hidden layers"},
  };
  for (size_t i = 0; i < sizeof edits / sizeof *edits; i++)
    assert_parse_error(create_edited_file(edits[i][0], edits[i][1]), 1, edits[i][2]);
  File file = create_edited_file("", "");
  assert_parse_error(file, 3, "has 1 outputs, expected 3");
  memcpy(file.bytes + file.size - sizeof(float), &(float){NAN}, sizeof(float));
  assert_parse_error(file, 1, "infinite or NaN");
  for (file = create_edited_file("", ""); file.size-- > 0;)
    assert_parse_error(file, 1, file.size > 8 ? "truncated" : "not a safe");
}

static void test_round_trip_and_atomic_save(void **) {
  char directory[] = "/tmp/mecsim-agent-XXXXXX", path[64];
  assert_non_null(mkdtemp(directory));
  snprintf(path, sizeof path, "%s/agent.safetensors", directory);
  Random random;
  random_seed(&random, 1);
  RlNamedNetwork saved = create_entry(3), loaded = saved;
  RlNetwork *network = saved.network = rl_network_create((RlShape){2, 3, 3, 5});
  rl_network_randomize(network, &random.gsl, 1);
  rl_network_fit_scaling(network, network->parameters, 5);
  RlError error;
  assert_true(rl_agent_save(path, "mine", &saved, 1, &error));
  assert_false(rl_agent_save(directory, "mine", &saved, 1, &error));
  float first = network->parameters[0];
  network->parameters[0] = INFINITY;
  assert_false(rl_agent_save(path, "mine", &saved, 1, &error));
  network->parameters[0] = first;

  assert_true(rl_agent_load(path, "mine", &loaded, 1, &error));
  assert_memory_equal(&loaded.network->shape, &network->shape, sizeof network->shape);
  assert_memory_equal(loaded.network->parameters, network->parameters, network->parameter_count * sizeof(float));
  assert_memory_equal(loaded.network->input_shift, network->input_shift, 2 * sizeof(float));
  assert_memory_equal(loaded.network->input_scale, network->input_scale, 2 * sizeof(float));
  rl_network_free(loaded.network);
  assert_int_equal(unlink(path) + rmdir(directory), 0); // No temporary file is left.
  assert_false(rl_agent_save(path, "mine", &saved, 1, &error));
  assert_false(rl_agent_load(path, "mine", &loaded, 1, &error));
  assert_string_equal(error.message, "No such file or directory");
  rl_network_free(network);
}

int main() {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(test_weights_are_outputs_by_inputs),
      cmocka_unit_test(test_invalid_file_messages),
      cmocka_unit_test(test_round_trip_and_atomic_save),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
