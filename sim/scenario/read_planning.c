#include "sim/scenario/read_planning.h"

#include <stdio.h>
#include <string.h>

constexpr double BITS_PER_GB = 8e9;
constexpr int MAX_SLO_LIMITS = 32;

// Prices

const Key TARIFF_KEYS[] = {
    CUSTOM_KEY("price_per_hour", "The price of each server while it is on, as a number in your currency"),
    CUSTOM_KEY("price_per_core_hour", "The price of each core while its server is on"),
    CUSTOM_KEY("price_per_busy_core_hour", "The price of computing on one core for an hour"),
    CUSTOM_KEY("electricity_price",
               "The price of a kWh: a number, a price with a unit as `85 EUR/MWh`, or `{trace: FILE}`"),
    CUSTOM_KEY("carbon_intensity", "The emissions of its energy, as `400 g/kWh`, or `{trace: FILE}`",
               .dimension = DIMENSION_CARBON_INTENSITY),
    CUSTOM_KEY("pue", "Multiplies the energy to which `electricity_price` and `carbon_intensity` apply",
               .default_value = "1", .minimum = 1, .maximum = 100),
    {0},
};

const Key LINK_TARIFF_KEYS[] = {
    CUSTOM_KEY("price_per_gb", "The price of 10⁹ bytes in either direction, as a number in your currency"),
    CUSTOM_KEY("carbon_intensity", "The emissions of the link's `energy`", .dimension = DIMENSION_CARBON_INTENSITY),
    {0},
};

static const Key PRICE_TRACE_KEYS[] = {
    COLUMN_KEYS("price", SeriesOptions, value, "The column of prices; by default `price`",
                "Their unit, as `/MWh`, unless the header or the cells give it; by default `/kWh`"),
    {0}};

static const Key CARBON_TRACE_KEYS[] = {COLUMN_KEYS("intensity", SeriesOptions, value,
                                                    "The column of carbon intensities; by default `carbon_intensity`",
                                                    "Their unit, unless the header or the cells give it"),
                                        {0}};

const Section PRICE_TRACE_SECTION = {
    "a price trace", "`electricity_price` with `trace`", {SERIES_KEYS, PRICE_TRACE_KEYS, TABLE_KEYS, TIME_KEYS}};
const Section CARBON_TRACE_SECTION = {"a trace of carbon intensity",
                                      "`carbon_intensity` with `trace`",
                                      {SERIES_KEYS, CARBON_TRACE_KEYS, TABLE_KEYS, TIME_KEYS}};

// Returns 0 if `map` lacks the key.
static double read_rate(const Section *section, const Value *map, const char *name) {
  const Value *value = map_find(map, name);
  return value ? read_number(section_find_key(section, name), value) : 0;
}

static EnergyRate read_energy_rate(Reader *reader, const Value *map, const char *name, const Section *trace_section,
                                   const Column *column) {
  const Value *value = map_find(map, name);
  if (value && quantity_has_dimension(value->text, column->dimension))
    return (EnergyRate){.constant = read_number(&(Key){.name = name, .dimension = column->dimension}, value)};
  if (!value || value->kind != VALUE_MAP) return (EnergyRate){.constant = read_rate(&SERVER_SECTION, map, name)};
  const Value *format = map_find(value, "format");
  if (format && is_same_word(format->text, "mahimahi"))
    raise_input_error(format->location, "a Mahimahi trace has link rates, not %s; use a table", name);
  return (EnergyRate){.trace = read_time_series(reader, trace_section, value, column)};
}

static bool uses_energy(const NodeGroup *group) {
  return group->busy_power_w > 0 || group->energy_j_per_bit > 0 || group->energy_j_per_cycle > 0 ||
         group->capacitance > 0;
}

const Tariff *read_tariff(Reader *reader, const Value *map, const NodeGroup *group) {
  const Key *given = TARIFF_KEYS;
  while (given->name && !map_find(map, given->name)) given++;
  if (!given->name) return nullptr;
  const Column price = {.key = "price",
                        .names = STRING_LIST("price", "electricity price"),
                        .dimension = DIMENSION_ENERGY_PRICE,
                        .default_unit = "/kWh"};
  const Column intensity = {.key = "intensity",
                            .names = STRING_LIST("carbon intensity", "intensity", "carbon"),
                            .dimension = DIMENSION_CARBON_INTENSITY};
  Tariff *tariff = NEW(reader->arena, Tariff, 1);
  tariff->price_per_hour = read_rate(&SERVER_SECTION, map, "price_per_hour");
  tariff->price_per_hour += group->cores * read_rate(&SERVER_SECTION, map, "price_per_core_hour");
  tariff->price_per_busy_core_hour = read_rate(&SERVER_SECTION, map, "price_per_busy_core_hour");
  tariff->electricity_price = read_energy_rate(reader, map, "electricity_price", &PRICE_TRACE_SECTION, &price);
  tariff->carbon_intensity = read_energy_rate(reader, map, "carbon_intensity", &CARBON_TRACE_SECTION, &intensity);
  tariff->pue = map_find(map, "pue") ? read_rate(&SERVER_SECTION, map, "pue") : 1;

  bool has_electricity_price = map_find(map, "electricity_price"), has_intensity = map_find(map, "carbon_intensity");
  if (!has_electricity_price && !has_intensity)
    reject_unused_key(map, "pue", "without `electricity_price` or `carbon_intensity`");
  else if (!uses_energy(group))
    reject_unused_key(map, has_intensity ? "carbon_intensity" : "electricity_price",
                      "without `idle_power`, `busy_power`, `energy` or `capacitance`");
  reader->scenario->has_prices |= has_electricity_price || strstr(given->name, "price");
  reader->scenario->has_carbon_intensities |= has_intensity;
  return tariff;
}

void read_link_tariff(Reader *reader, const Value *map, LinkSpec *link) {
  if (!map_find(map, "energy")) reject_unused_key(map, "carbon_intensity", "without `energy`");
  link->charges_per_bit.cost = read_rate(&UPLINK_SECTION, map, "price_per_gb") / BITS_PER_GB;
  link->charges_per_bit.carbon_g =
      read_rate(&UPLINK_SECTION, map, "carbon_intensity") * link->energy_j_per_bit / JOULES_PER_KWH;
  reader->scenario->has_prices |= map_find(map, "price_per_gb") != nullptr;
  reader->scenario->has_carbon_intensities |= map_find(map, "carbon_intensity") != nullptr;
}

static Charges add_link_rates(Charges sum, const LinkSpec *link) {
  return link ? add_charges(sum, 1, link->charges_per_bit) : sum;
}

// Each field of the result is above 0 if some computation or transfer has that charge.
static Charges sum_usage_rates(const Scenario *scenario) {
  Charges sum = {};
  for (const NodeGroup *group = scenario->groups; group < scenario->groups + scenario->group_count; group++) {
    const Tariff *tariff = group->tariff;
    if (!tariff) continue;
    sum.cost += tariff->price_per_busy_core_hour;
    sum = add_charges(sum,
                      group->busy_power_w - group->idle_power_w + group->energy_j_per_bit + group->energy_j_per_cycle +
                          group->capacitance,
                      (Charges){tariff->electricity_price.constant + tariff->electricity_price.trace.max_value,
                                tariff->carbon_intensity.constant + tariff->carbon_intensity.trace.max_value});
  }
  for (int32_t i = 0; i < scenario->cell_count; i++) sum = add_link_rates(sum, scenario->cells[i].radio);
  for (int32_t i = 0; i < scenario->graph.link_count; i++) sum = add_link_rates(sum, scenario->graph.links[i].spec);
  for (int32_t i = 0; i < scenario->graph.mesh_count; i++) sum = add_link_rates(sum, scenario->graph.meshes[i].spec);
  return sum;
}

static void warn_of_weight(Reader *reader, InputLocation location, const char *name, const char *remedy) {
  const char *origin =
      location.line ? arena_printf(reader->scratch, "%s:%d", location.file, location.line) : location.file;
  LIST_PUSH(reader->arena, reader->scenario->warnings,
            arena_printf(reader->arena, "%s: the objective weighs %s, but no placement changes it; set %s", origin,
                         name, remedy));
}

void check_charge_weights(Reader *reader, const Value *objective) {
  const Objective *weights = &reader->scenario->objective;
  if (!weights->weighs_charges) return;
  Charges rates = sum_usage_rates(reader->scenario);
  if (weights->cost > 0 && rates.cost == 0)
    warn_of_weight(reader, objective->location, "cost",
                   "`price_per_busy_core_hour`, `price_per_gb`, or `electricity_price` with `busy_power`");
  if (weights->carbon > 0 && rates.carbon_g == 0)
    warn_of_weight(reader, objective->location, "carbon", "`carbon_intensity` with `busy_power` or `energy`");
}

// Service level objectives

static const char *const QUANTITY_NAMES[] = {"delay", "time_to_first_token", "time_per_output_token"};

// For the reference page and for suggestions: read_slo accepts any percentile.
static const Key SLO_KEYS[] = {
    CUSTOM_KEY("p99_delay",
               "The maximum of a percentile of the delay. Any other is written alike: `p50_delay`, "
               "or `p999_delay` for the 99.9th",
               .dimension = DIMENSION_TIME, .positive = true),
    CUSTOM_KEY("mean_delay", "The maximum mean delay. A lost job fails it, unless a fraction below is limited too",
               .dimension = DIMENSION_TIME, .positive = true),
    CUSTOM_KEY("met_fraction", "The minimum fraction of the jobs that are on time", .positive = true, .maximum = 1),
    CUSTOM_KEY("lost_fraction", "The maximum fraction of the jobs that are lost", .maximum = 1),
    CUSTOM_KEY("p99_time_to_first_token", "As `p99_delay`, for a language model; also with `mean_`",
               .dimension = DIMENSION_TIME, .positive = true),
    CUSTOM_KEY("p99_time_per_output_token", "Likewise", .dimension = DIMENSION_TIME, .positive = true),
    {0},
};

const Section SLO_SECTION = {"a service level objective", "`workloads.N.slo`", {SLO_KEYS}};

// Parses `p50_`, `p999_` or `p99.9_`. Returns the text after it, or NULL.
static const char *scan_percentile(const char *name, double *tail_fraction) {
  constexpr int MAX_DIGIT_COUNT = 9;
  if (*name++ != 'p') return nullptr;
  double numerator = 0, denominator = 100;
  int digit_count = 0;
  for (bool has_point = false; *name != '_'; name++) {
    if (*name == '.' && !has_point && digit_count && digit_count <= 2) {
      has_point = true;
      continue;
    }
    if (*name < '0' || *name > '9' || ++digit_count > MAX_DIGIT_COUNT) return nullptr;
    numerator = 10 * numerator + (*name - '0');
    if (has_point || digit_count > 2) denominator *= 10;
  }
  *tail_fraction = (denominator - numerator) / denominator;
  return numerator > 0 ? name + 1 : nullptr;
}

[[noreturn]] static void raise_unknown_metric_error(const Value *key, const char *quantity) {
  if (!strncmp(key->text, "max_", strlen("max_")) || !strncmp(key->text, "p100_", strlen("p100_")))
    raise_input_error(
        key->location,
        "slo: no simulation can bound the maximum in '%.60s'; limit a percentile such as `p999_delay`, or "
        "set a `deadline` and limit `met_fraction`",
        key->text);
  Suggestion suggestion = {.typed = quantity ? quantity : key->text};
  for (int i = 0; quantity && i < COUNT_OF(QUANTITY_NAMES); i++)
    suggestion_add_candidate(&suggestion, QUANTITY_NAMES[i]);
  for (const Key *known = SLO_KEYS; !quantity && known->name; known++)
    suggestion_add_candidate(&suggestion, known->name);
  if (quantity)
    raise_input_error(key->location, "slo: '%.60s' ends with an unknown quantity; %s", key->text,
                      format_suggestion(&suggestion));
  raise_input_error(key->location, "'%.60s' is not a key of slo; %s", key->text, format_suggestion(&suggestion));
}

static bool has_language_model(const ServiceCatalog *catalog) {
  for (int32_t i = 0; catalog && i < catalog->group_count; i++)
    if (catalog->groups[i].batching == BATCHING_CONTINUOUS) return true;
  return false;
}

static Slo read_slo(Reader *reader, const Value *key, const Value *value) {
  Slo slo = {.metric = key->text};
  if (!strcmp(key->text, "met_fraction") || !strcmp(key->text, "lost_fraction")) {
    slo.statistic = *key->text == 'm' ? SLO_MET_FRACTION : SLO_LOST_FRACTION;
    slo.threshold = read_number(section_find_key(&SLO_SECTION, key->text), value);
    slo.tail_fraction = slo.statistic == SLO_MET_FRACTION ? 1 - slo.threshold : slo.threshold;
    return slo;
  }
  slo.statistic = strncmp(key->text, "mean_", strlen("mean_")) ? SLO_PERCENTILE : SLO_MEAN;
  const char *quantity =
      slo.statistic == SLO_MEAN ? key->text + strlen("mean_") : scan_percentile(key->text, &slo.tail_fraction);
  if (!quantity || !strncmp(key->text, "p100_", strlen("p100_"))) raise_unknown_metric_error(key, nullptr);
  while (strcmp(quantity, QUANTITY_NAMES[slo.quantity]) != 0) {
    if (slo.quantity == SLO_TIME_PER_OUTPUT_TOKEN) raise_unknown_metric_error(key, quantity);
    slo.quantity++;
  }
  if (slo.quantity != SLO_DELAY && !has_language_model(reader->scenario->services))
    raise_input_error(key->location, "slo: %s needs a service with `llm`; add one, or limit the delay", key->text);
  slo.threshold = read_number(&(Key){.name = key->text, .dimension = DIMENSION_TIME, .positive = true}, value);
  return slo;
}

typedef struct {
  const Value *value;
  Slo *slo;
} SloCursor;

static void add_slo(Reader *reader, const Value *key, void *context) {
  const SloCursor *cursor = context;
  Slo slo = read_slo(reader, key, cursor->value);
  slo.metric = arena_copy_string(reader->arena, slo.metric);
  *cursor->slo = slo;
}

void read_slos(Reader *reader, const Value *map, Workload *workload) {
  if (!map) return;
  if (map->kind != VALUE_MAP || !map->count || map->count > MAX_SLO_LIMITS)
    raise_input_error(map->location, "slo maps 1 to %d metrics to limits; write it as {p99_delay: 50 ms}",
                      MAX_SLO_LIMITS);
  Slo *slos = NEW(reader->arena, Slo, map->count);
  for (int32_t entry = 0; entry < map->count; entry++) {
    const Value *value = map_get_value(map, entry);
    if (value->kind == VALUE_NULL && *value->text) continue;
    Slo *slo = &slos[workload->slo_count++];
    try_reading_value(reader, add_slo, map_get_key(map, entry), &(SloCursor){value, slo});
    slo->omits_lost_jobs = map_find(map, "met_fraction") || map_find(map, "lost_fraction");
  }
  workload->slos = slos;
}
