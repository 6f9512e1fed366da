#include "sim/core/suggestion.h"
#include "sim/scenario/units.h"
#include "tests/unit/support/check.h"
#include "tests/unit/support/scenario_text.h"

#include <stdlib.h>

typedef struct {
  const char *text;
  Dimension dimension;
  double value;
} Quantity;

static void read_quantity(void *context) {
  Quantity *quantity = context;
  quantity->value = quantity_read((InputLocation){"f", 3}, "x", quantity->text, quantity->dimension);
}

static double parse_quantity(const char *text, Dimension dimension) {
  Quantity quantity = {text, dimension, NAN};
  Error error;
  if (!error_guard(&error, read_quantity, &quantity)) fail_msg("%s", error.message);
  return quantity.value;
}

static void test_quantities_round_to_nearest_double(void **) {
  static const Quantity cases[] = {
      {"300 ms", DIMENSION_TIME, 0.3},
      {"100000 µs", DIMENSION_TIME, 0.1},
      {"5\u00a0μs", DIMENSION_TIME, 5e-6},
      {"1.5h", DIMENSION_TIME, 5400},
      {"2 Min", DIMENSION_TIME, 120},
      {"5e5 s", DIMENSION_TIME, 5e5},
      {"+.5 sec", DIMENSION_TIME, 0.5},
      {"1 MB", DIMENSION_SIZE, 8e6},
      {"1000KB", DIMENSION_SIZE, 8e6},
      {"1 MiB", DIMENSION_SIZE, 8388608},
      {"3 Mbit", DIMENSION_SIZE, 3e6},
      {"10_000 B", DIMENSION_SIZE, 8e4},
      {"100 mbps", DIMENSION_RATE, 1e8},
      {"2 MB/s", DIMENSION_RATE, 16e6},
      {"2 MBps", DIMENSION_RATE, 16e6},
      {"2 Mb/s", DIMENSION_RATE, 2e6},
      {"8e6 bit / s", DIMENSION_RATE, 8e6},
      {"1mhz", DIMENSION_SPEED, 1e6},
      {"5000 mips", DIMENSION_SPEED, 5e9},
      {"2 GFLOPS", DIMENSION_SPEED, 2e9},
      {"3 Gcycles/s", DIMENSION_SPEED, 3e9},
      {"5000 MI", DIMENSION_WORK, 5e9},
      {"2 Gflop", DIMENSION_WORK, 2e9},
      {"80 cycles/B", DIMENSION_WORK_PER_BIT, 10},
      {"2 Wh", DIMENSION_ENERGY, 7200},
      {"20 nJ/bit", DIMENSION_ENERGY_PER_BIT, 2e-8},
      {"1 nJ/cycle", DIMENSION_ENERGY_PER_CYCLE, 1e-9},
      {"30 dBm", DIMENSION_POWER, 1},
      {"-10 dBW", DIMENSION_POWER, 0.1},
      {"200 mw", DIMENSION_POWER, 0.2},
      {"30/min", DIMENSION_PER_SECOND, 0.5},
      {"30 fps", DIMENSION_PER_SECOND, 30},
      {"5 rps", DIMENSION_PER_SECOND, 5},
      {"2 kHz", DIMENSION_PER_SECOND, 2000},
      {"4 TOPS", DIMENSION_SPEED, 4e12},
      {"1 PFLOPS", DIMENSION_SPEED, 1e15},
      {"0x10", DIMENSION_NONE, 16},
      {"0o17", DIMENSION_NONE, 15},
      {"-2 km", DIMENSION_LENGTH, -2000},
      {"36 km/h", DIMENSION_VELOCITY, 10},
      {"3 dB", DIMENSION_DECIBELS, 3},
      {"10%", DIMENSION_NONE, 0.1},
      {"1e-27", DIMENSION_NONE, 1e-27},
  };
  for (int i = 0; i < COUNT_OF(cases); i++)
    assert_near(parse_quantity(cases[i].text, cases[i].dimension), cases[i].value, 0);
}

static void test_decimals_equal_strtod(void **) {
  Random random;
  random_seed(&random, 3);
  for (int i = 0; i < 300'000; i++) {
    char text[24] = "";
    int length = 2 + i % 20;
    for (int j = 0; j < length; j++) text[j] = (char)('0' + gsl_rng_uniform_int(&random.gsl, 10));
    text[gsl_rng_uniform_int(&random.gsl, length)] = '.';
    double number = 0;
    assert_non_null(number_scan(text, &number));
    if (number != strtod(text, nullptr)) fail_msg("%s was read as %.17g", text, number);
  }
}

static void test_ambiguous_quantities(void **) {
  static const struct {
    const char *text;
    Dimension dimension;
    const char *message;
  } cases[] = {
      {"10 mb", DIMENSION_SIZE, "f:3: x: 'mb' could mean bits or bytes"},
      {"10 Mb", DIMENSION_SIZE, "bits or bytes"},
      {"1 mb/s", DIMENSION_RATE, "bits or bytes"},
      {"1 MBPS", DIMENSION_RATE, "bits or bytes"},
      {"1 MW", DIMENSION_POWER, "not a known unit"},
      {"5", DIMENSION_TIME, "needs a unit"},
      {"5 m", DIMENSION_TIME, "measures a length"},
      {"1,5 s", DIMENSION_TIME, "a point for decimals"},
      {"1 000 s", DIMENSION_TIME, "no separator"},
      {"1.000.000 B", DIMENSION_SIZE, "no separator"},
      {"nan s", DIMENSION_TIME, "must be a time"},
      {"0x10 s", DIMENSION_TIME, "not a known unit"},
      {"1e999 s", DIMENSION_TIME, "too large"},
      {"", DIMENSION_NONE, "must be a plain number"},
      {"1 /", DIMENSION_NONE, "not a known unit"},

  };
  for (int i = 0; i < COUNT_OF(cases); i++) {
    Error error;
    assert_false(error_guard(&error, read_quantity, &(Quantity){cases[i].text, cases[i].dimension, 0}));
    assert_contains(error.message, cases[i].message);
  }
}

static void test_quantity_format(void **) {
  assert_string_equal(quantity_format(1e8, DIMENSION_SIZE).text, "12.5 MB");
  assert_string_equal(quantity_format(0.99999, DIMENSION_TIME).text, "1 s");
  assert_string_equal(quantity_format(0, DIMENSION_TIME).text, "0 s");
  assert_string_equal(quantity_format(40000, DIMENSION_TIME).text, "40000 s");
  assert_string_equal(quantity_format(0.5, DIMENSION_PER_SECOND).text, "0.5/s");
  assert_string_equal(quantity_format(INFINITY, DIMENSION_RATE).text, "unlimited");
}

static void test_quantity_round_trip(void **) {
  Random random;
  random_seed(&random, 1);
  for (int i = 0; i < 5000; i++) {
    Dimension dimension = i % (DIMENSION_DECIBELS + 1);
    double value = pow(10, 40 * gsl_rng_uniform(&random.gsl) - 20);
    assert_near(parse_quantity(quantity_format(value, dimension).text, dimension), value, 5.1e-4 * value);
  }
}

static const char *suggest_key(Suggestion *suggestion) {
  static const char *const names[] = {"count", "cores", "speed", "idle_power"};
  for (int i = 0; i < COUNT_OF(names); i++) suggestion_add_candidate(suggestion, names[i]);
  return format_suggestion(suggestion);
}

static void test_name_suggestions(void **) {
  assert_string_equal(suggest_key(&(Suggestion){.typed = "coers"}), "did you mean 'cores'?");
  assert_string_equal(suggest_key(&(Suggestion){.typed = "Idle-Power"}), "did you mean 'idle_power'?");
  assert_string_equal(suggest_key(&(Suggestion){.typed = "cpu_speed_max"}), "did you mean 'speed'?");
  assert_string_equal(suggest_key(&(Suggestion){.typed = "ram"}), "write one of: count, cores, speed, idle_power");
}

int main() {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(test_quantities_round_to_nearest_double),
      cmocka_unit_test(test_decimals_equal_strtod),
      cmocka_unit_test(test_ambiguous_quantities),
      cmocka_unit_test(test_quantity_format),
      cmocka_unit_test(test_quantity_round_trip),
      cmocka_unit_test(test_name_suggestions),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
