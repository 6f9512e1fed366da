#include "sim/scenario/units.h"

#include "sim/core/arena.h"
#include "sim/scenario/decimal.h"

#include <errno.h>
#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
  const char *names; // separated by spaces; the first is the one that is printed
  double multiplier, divisor;
  bool is_printed;
} Spelling;

typedef struct {
  const char *name, *example, *unit_list;
  Spelling units[16]; // those that are printed ascend
} DimensionUnits;

static const DimensionUnits DIMENSIONS[] = {
    [DIMENSION_NONE] = {"a plain number", "0.5", "no unit, or %", {{"%", 1, 100, false}}},
    [DIMENSION_TIME] = {"a time",
                        "20 ms",
                        "ns, us, ms, s, min, h or d",
                        {{"ns nsec nanosecond nanoseconds", 1, 1e9, true},
                         {"us µs μs usec microsecond microseconds", 1, 1e6, true},
                         {"ms msec millisecond milliseconds", 1, 1e3, true},
                         {"s sec secs second seconds", 1, 1, true},
                         {"min mins minute minutes", 60, 1, false},
                         {"h hr hrs hour hours", 3600, 1, false},
                         {"d day days", 86400, 1, false}}},
    [DIMENSION_SIZE] = {"a size",
                        "2 MB",
                        "B, kB, MB, GB, KiB, MiB, GiB, bit, kbit, Mbit or Gbit",
                        {{"B byte bytes", 8, 1, true},
                         {"kB kbyte kbytes", 8e3, 1, true},
                         {"MB Mbyte Mbytes", 8e6, 1, true},
                         {"GB Gbyte Gbytes", 8e9, 1, true},
                         {"TB Tbyte Tbytes", 8e12, 1, true},
                         {"KiB", 0x1p13, 1, false},
                         {"MiB", 0x1p23, 1, false},
                         {"GiB", 0x1p33, 1, false},
                         {"TiB", 0x1p43, 1, false},
                         {"bit bits", 1, 1, false},
                         {"kbit kbits", 1e3, 1, false},
                         {"Mbit Mbits", 1e6, 1, false},
                         {"Gbit Gbits", 1e9, 1, false},
                         {"Tbit Tbits", 1e12, 1, false}}},
    [DIMENSION_RATE] = {"a data rate",
                        "100 Mbps",
                        "bps, kbps, Mbps, Gbps, or a size per second such as MB/s",
                        {{"bps", 1, 1, true},
                         {"kbps kb/s Kb/s", 1e3, 1, true},
                         {"Mbps Mb/s", 1e6, 1, true},
                         {"Gbps Gb/s", 1e9, 1, true},
                         {"Tbps Tb/s", 1e12, 1, true},
                         {"Bps", 8, 1, false},
                         {"kBps KBps", 8e3, 1, false},
                         {"MBps", 8e6, 1, false},
                         {"GBps", 8e9, 1, false}}},
    [DIMENSION_SPEED] = {"a speed or frequency",
                         "2 GHz",
                         "Hz, kHz, MHz, GHz, MIPS or GFLOPS",
                         {{"Hz FLOPS", 1, 1, true},
                          {"kHz kFLOPS", 1e3, 1, true},
                          {"MHz MIPS MFLOPS MOPS", 1e6, 1, true},
                          {"GHz GIPS GFLOPS GOPS", 1e9, 1, true},
                          {"THz TFLOPS TOPS", 1e12, 1, true},
                          {"PFLOPS POPS", 1e15, 1, false}}},
    [DIMENSION_WORK] = {"an amount of work",
                        "500 Mcycles",
                        "cycles, Mcycles, Gcycles, MI or Gflop",
                        {{"cycles cycle flop instruction instructions", 1, 1, true},
                         {"kcycles kcycle kflop", 1e3, 1, true},
                         {"Mcycles Mcycle Mflop MI megacycles", 1e6, 1, true},
                         {"Gcycles Gcycle Gflop GI gigacycles", 1e9, 1, true},
                         {"Tcycles Tcycle Tflop", 1e12, 1, true},
                         {"Pflop", 1e15, 1, false}}},
    [DIMENSION_WORK_PER_BIT] = {"work per bit",
                                "100 cycles/bit",
                                "cycles/bit or cycles/B",
                                {{"cycles/bit", 1, 1, true}}},
    [DIMENSION_ENERGY] = {"an energy",
                          "10 Wh",
                          "nJ, uJ, mJ, J, kJ, mWh, Wh or kWh",
                          {{"pJ", 1, 1e12, true},
                           {"nJ", 1, 1e9, true},
                           {"uJ µJ μJ", 1, 1e6, true},
                           {"mJ", 1, 1e3, true},
                           {"J joule joules", 1, 1, true},
                           {"kJ", 1e3, 1, true},
                           {"mWh", 3600, 1e3, false},
                           {"Wh", 3600, 1, false},
                           {"kWh", 3.6e6, 1, false}}},
    [DIMENSION_ENERGY_PER_BIT] = {"an energy per bit", "20 nJ/bit", "nJ/bit or J/MB", {{"nJ/bit", 1, 1e9, true}}},
    [DIMENSION_ENERGY_PER_CYCLE] = {"an energy per cycle",
                                    "1 nJ/cycle",
                                    "nJ/cycle or J/Gcycle",
                                    {{"nJ/cycle", 1, 1e9, true}}},
    [DIMENSION_POWER] = {"a power",
                         "200 mW",
                         "uW, mW, W, kW or dBm",
                         {{"pW", 1, 1e12, true},
                          {"nW", 1, 1e9, true},
                          {"uW µW μW", 1, 1e6, true},
                          {"mW dBm", 1, 1e3, true},
                          {"W watt watts dBW", 1, 1, true},
                          {"kW", 1e3, 1, true}}},
    [DIMENSION_PER_SECOND] = {"a number per time",
                              "2/s",
                              "/s, /min, /h, Hz, fps or rps",
                              {{"/s fps rps qps", 1, 1, true}}},
    [DIMENSION_LENGTH] = {"a length",
                          "500 m",
                          "m or km",
                          {{"cm", 1, 100, false}, {"m metre metres meter meters", 1, 1, true}, {"km", 1e3, 1, true}}},
    [DIMENSION_VELOCITY] = {"a velocity",
                            "1.5 m/s",
                            "m/s, km/h or mph",
                            {{"m/s", 1, 1, true}, {"kph kmh", 1e3, 3600, false}, {"mph", 1609.344, 3600, false}}},
    [DIMENSION_DECIBELS] = {"a level in decibels", "3 dB", "dB", {{"dB", 1, 1, true}}},
    [DIMENSION_CARBON_INTENSITY] = {"a carbon intensity",
                                    "400 g/kWh",
                                    "g/kWh, kg/kWh, kg/MWh or lb/MWh",
                                    {{"g/kWh gCO2/kWh gCO2e/kWh gCO2eq/kWh kg/MWh kgCO2/MWh kgCO2e/MWh", 1, 1, true},
                                     {"kg/kWh kgCO2/kWh kgCO2e/kWh t/MWh", 1e3, 1, false},
                                     {"lb/MWh lbs/MWh", 453.59237, 1e3, false}}},
    [DIMENSION_ENERGY_PRICE] = {"a price of energy",
                                "0.2/kWh",
                                "/kWh or /MWh, after any currency",
                                {{"/kWh", 1, 1, true}}},
};

static const struct {
  Dimension numerator, denominator, result;
} QUOTIENTS[] = {
    {DIMENSION_NONE, DIMENSION_TIME, DIMENSION_PER_SECOND},
    {DIMENSION_SIZE, DIMENSION_TIME, DIMENSION_RATE},
    {DIMENSION_WORK, DIMENSION_TIME, DIMENSION_SPEED},
    {DIMENSION_LENGTH, DIMENSION_TIME, DIMENSION_VELOCITY},
    {DIMENSION_ENERGY, DIMENSION_TIME, DIMENSION_POWER},
    {DIMENSION_WORK, DIMENSION_SIZE, DIMENSION_WORK_PER_BIT},
    {DIMENSION_ENERGY, DIMENSION_SIZE, DIMENSION_ENERGY_PER_BIT},
    {DIMENSION_ENERGY, DIMENSION_WORK, DIMENSION_ENERGY_PER_CYCLE},
};

constexpr int MAX_UNIT_LENGTH = 40;
constexpr int MAX_NUMBER_LENGTH = 400;

// These are ambiguous if case is ignored: bits from bytes, or mega from milli.
static const char BITS_OR_BYTES[] = "b kb Kb mb Mb gb Gb tb Tb Kib Mib Gib Tib kb/s mb/s gb/s BPS KBPS MBPS GBPS";
static const char MEGA_OR_MILLI[] = "MW MJ MWh";

// tolower depends on the locale.
static char to_lower(char character) {
  return character >= 'A' && character <= 'Z' ? character - 'A' + 'a' : character;
}

static bool is_listed(const char *names, const char *name, bool ignore_case) {
  while (*names) {
    size_t length = strcspn(names, " "), matched = 0;
    while (matched < length &&
           (ignore_case ? to_lower(names[matched]) == to_lower(name[matched]) : names[matched] == name[matched]))
      matched++;
    if (matched == length && !name[length]) return true;
    names += length + (names[length] == ' ');
  }
  return false;
}

static bool find_spelling(const char *name, bool ignore_case, Unit *unit) {
  for (int dimension = 0; dimension < COUNT_OF(DIMENSIONS); dimension++)
    for (const Spelling *spelling = DIMENSIONS[dimension].units; spelling->names; spelling++)
      if (is_listed(spelling->names, name, ignore_case)) {
        *unit = (Unit){dimension, spelling->multiplier, spelling->divisor, is_listed("dBm dBW", name, true)};
        return true;
      }
  return false;
}

static bool find_simple_unit(const char *name, Unit *unit) {
  *unit = (Unit){DIMENSION_NONE, 1, 1, false};
  if (!*name || find_spelling(name, false, unit)) return true;
  if (is_listed(BITS_OR_BYTES, name, false) || is_listed(MEGA_OR_MILLI, name, false)) return false;
  return !strchr(name, '/') && find_spelling(name, true, unit);
}

static const char *skip_spaces(const char *text) {
  for (;;) {
    if (*text == ' ' || *text == '\t')
      text++;
    else if (!strncmp(text, "\u00a0", 2))
      text += 2;
    else if (!strncmp(text, "\u2009", 3) || !strncmp(text, "\u202f", 3))
      text += 3;
    else
      return text;
  }
}

// Copies a name without its spaces. A longer name is truncated, and then matches no unit.
static void copy_without_spaces(const char *name, char copy[MAX_UNIT_LENGTH]) {
  int length = 0;
  for (name = skip_spaces(name); *name && length < MAX_UNIT_LENGTH - 1; name = skip_spaces(name + 1))
    copy[length++] = *name;
  copy[length] = 0;
}

// A currency is a symbol or three capital letters, and is not converted. Cents are.
static bool find_price_unit(const char *currency, const char *energy_name, Unit *unit) {
  Unit energy;
  bool is_cent = is_listed("c ct cent cents p ¢", currency, true);
  bool is_code = strlen(currency) == 3 && strspn(currency, "ABCDEFGHIJKLMNOPQRSTUVWXYZ") == 3;
  if (!is_cent && !is_code && *currency && !is_listed("$ € £ ¥ ₹ eur usd gbp", currency, true)) return false;
  if (is_listed("MWh MWH mwh", energy_name, false))
    energy = (Unit){DIMENSION_ENERGY, 3.6e9, 1, false};
  else if (!is_listed("kWh", energy_name, true) || !find_simple_unit(energy_name, &energy))
    return false;
  *unit = (Unit){DIMENSION_ENERGY_PRICE, 1, energy.multiplier / 3.6e6 * (is_cent ? 100 : 1), false};
  return true;
}

bool unit_find(const char *name, Unit *unit) {
  char copy[MAX_UNIT_LENGTH] = {0};
  copy_without_spaces(name, copy);
  if (find_simple_unit(copy, unit)) return true;
  char *slash = strchr(copy, '/');
  if (!slash) return false;
  if (find_spelling(copy, true, unit) && unit->dimension == DIMENSION_CARBON_INTENSITY) return true;
  *slash = 0;
  if (find_price_unit(copy, slash + 1, unit)) return true;
  Unit numerator, denominator;
  if (!find_simple_unit(copy, &numerator) || !find_simple_unit(slash + 1, &denominator)) return false;
  for (int i = 0; i < COUNT_OF(QUOTIENTS); i++)
    if (QUOTIENTS[i].numerator == numerator.dimension && QUOTIENTS[i].denominator == denominator.dimension) {
      *unit = (Unit){QUOTIENTS[i].result, numerator.multiplier * denominator.divisor,
                     numerator.divisor * denominator.multiplier, false};
      return true;
    }
  return false;
}

bool unit_find_for(const char *name, Dimension dimension, Unit *unit) {
  if (!unit_find(name, unit)) return false;
  if (dimension == DIMENSION_PER_SECOND && unit->dimension == DIMENSION_SPEED && strcasestr(name, "hz"))
    unit->dimension = dimension;
  return true;
}

// Returns the text after a leading positive factor, or `text` if there is none.
static const char *scan_factor(const char *text, double *factor) {
  const char *name = number_scan(text, factor);
  if (name && *factor > 0 && isfinite(*factor)) return name;
  *factor = 1;
  return text;
}

bool unit_find_scaled(const char *text, Unit *unit) {
  double factor = 1;
  if (!unit_find(scan_factor(text, &factor), unit)) return false;
  unit->multiplier *= factor;
  return true;
}

Unit unit_read_scaled(InputLocation location, const char *subject, const char *text, Dimension dimension) {
  double factor = 1;
  Unit unit = unit_read(location, subject, scan_factor(text, &factor), dimension);
  unit.multiplier *= factor;
  return unit;
}

bool integer_parse(const char *text, uint64_t *integer) {
  int base = !strncmp(text, "0x", 2) ? 16 : !strncmp(text, "0o", 2) ? 8 : 10;
  text += base == 10 ? *text == '+' : 2;
  if (!*text || text[strspn(text, base == 16 ? "0123456789abcdefABCDEF" : base == 8 ? "01234567" : "0123456789")])
    return false;
  errno = 0;
  *integer = strtoull(text, nullptr, base);
  return !errno;
}

Unit unit_read(InputLocation location, const char *subject, const char *name, Dimension dimension) {
  const DimensionUnits *expected = &DIMENSIONS[dimension];
  Unit unit;
  if (!unit_find_for(name, dimension, &unit)) {
    char copy[MAX_UNIT_LENGTH] = {0};
    copy_without_spaces(name, copy);
    if (is_listed(BITS_OR_BYTES, copy, false))
      raise_input_error(location, "%s: '%s' could mean bits or bytes; write %s", subject, copy, expected->unit_list);
    raise_input_error(location, "%s: '%.40s' is not a known unit; write %s", subject, name, expected->unit_list);
  }
  if (unit.dimension == dimension) return unit;
  if (!*name)
    raise_input_error(location, "%s needs a unit: %s, as in %s", subject, expected->unit_list, expected->example);
  raise_input_error(location, "%s must be %s, but '%.40s' measures %s; write %s, as in %s", subject, expected->name,
                    name, DIMENSIONS[unit.dimension].name, expected->unit_list, expected->example);
}

// glibc returns one static object for the C locale, so this allocates nothing there.
static locale_t get_c_locale() {
  locale_t locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
  if (!locale) raise_runtime_error("out of memory");
  return locale;
}

static bool is_digit(char character) {
  return character >= '0' && character <= '9';
}

const char *number_scan(const char *text, double *number) {
  text = skip_spaces(text);
  DecimalDigits decimal;
  const char *rest = decimal_scan(text + (*text == '-'), &decimal);
  if (rest && (!*rest || *rest == ' ') && decimal_convert(decimal, number)) {
    if (*text == '-') *number = 0 - *number;
    return skip_spaces(rest);
  }
  char digits[MAX_NUMBER_LENGTH];
  int length = 0;
  // Only these characters are passed to strtod, which also accepts hexadecimal, `inf` and `nan`.
  const char *next = text;
  for (; *next && length < MAX_NUMBER_LENGTH - 1; next++) {
    if (*next == '_' && length && is_digit(next[-1]) && is_digit(next[1])) continue;
    if (!is_digit(*next) && !strchr("+-.eE", *next)) break;
    digits[length++] = *next;
  }
  digits[length] = 0;
  char *end = nullptr;
  locale_t locale = get_c_locale();
  *number = strtod_l(digits, &end, locale) + 0.0; // never -0
  freelocale(locale);
  if (end == digits || length == MAX_NUMBER_LENGTH - 1) return nullptr;
  for (const char *used = digits; used < end; text++) used += *text != '_';
  return skip_spaces(text);
}

double quantity_read(InputLocation location, const char *subject, const char *text, Dimension dimension) {
  double number = 0;
  uint64_t integer = 0;
  if (dimension == DIMENSION_NONE && integer_parse(text, &integer)) return (double)integer;
  const char *unit = number_scan(text, &number);
  if (!unit)
    raise_input_error(location, "%s must be %s, such as %s, not '%.60s'", subject, get_dimension_name(dimension),
                      get_dimension_example(dimension), text);
  if (is_digit(*unit) || (strchr(",.'", *unit) && *unit && is_digit(unit[1])))
    raise_input_error(location, "%s: write '%.60s' with a point for decimals and no separator between thousands",
                      subject, text);
  double value = unit_apply(unit_read(location, subject, unit, dimension), number);
  if (!isfinite(value)) raise_input_error(location, "%s: '%.60s' is too large; write a smaller value", subject, text);
  return value;
}

bool quantity_has_dimension(const char *text, Dimension dimension) {
  double number = 0;
  const char *name = number_scan(text, &number);
  Unit unit;
  return name && unit_find(name, &unit) && unit.dimension == dimension;
}

QuantityString quantity_format(double value, Dimension dimension) {
  QuantityString out = {"unlimited"};
  if (value == INFINITY) return out;
  Spelling best = {"", 1, 1, false};
  // From 999.95 on, four digits round to the next unit.
  double magnitude = value == 0 ? 1 : fabs(value) * (1 + 5e-5);
  for (const Spelling *spelling = DIMENSIONS[dimension].units; spelling->names; spelling++)
    if (spelling->is_printed && (!best.is_printed || magnitude >= spelling->multiplier / spelling->divisor))
      best = *spelling;
  double number = value * best.divisor / best.multiplier;
  locale_t locale = get_c_locale(), previous = uselocale(locale);
  bool is_integer = fabs(number) >= 9999.5 && fabs(number) < 1e15;
  int length = snprintf(out.text, sizeof out.text, is_integer ? "%.0f" : "%.4g", number);
  uselocale(previous);
  freelocale(locale);
  snprintf(out.text + length, sizeof out.text - length, "%s%.*s", best.is_printed && *best.names != '/' ? " " : "",
           (int)strcspn(best.names, " "), best.names);
  return out;
}

const char *get_dimension_name(Dimension dimension) {
  return DIMENSIONS[dimension].name;
}

const char *get_dimension_example(Dimension dimension) {
  return DIMENSIONS[dimension].example;
}
