#include "sim/scenario/topology/topology_builder.h"

#include "sim/scenario/scenario_limits.h"
#include "sim/scenario/units.h"

#include <math.h>
#include <string.h>

static const char DEFAULT_RATE_ATTRIBUTE[] = "LinkSpeedRaw";

void topology_builder_add_vertex(TopologyBuilder *builder) {
  if (builder->vertices.count == MAX_SWITCHES)
    raise_input_error((InputLocation){builder->path, 0},
                      "the graph has more than %d vertices, which is the limit; use a part of it", MAX_SWITCHES);
  LIST_PUSH(builder->scratch, builder->vertices, (BuilderVertex){.latitude_deg = NAN, .longitude_deg = NAN});
}

void topology_builder_add_edge(TopologyBuilder *builder, int32_t source, int32_t target) {
  if (builder->links.count == MAX_LINKS)
    raise_input_error((InputLocation){builder->path, 0},
                      "the graph has more than %d edges, which is the limit; use a part of it", MAX_LINKS);
  LIST_PUSH(builder->scratch, builder->links, (BuilderLink){{{source, target}, {NAN, NAN}, NAN}, NAN});
}

AttributeRole get_vertex_attribute_role(const char *name) {
  static const struct {
    const char *name;
    AttributeRole role;
  } roles[] = {{"id", ATTRIBUTE_ID},         {"label", ATTRIBUTE_LABEL},        {"name", ATTRIBUTE_NAME},
               {"lat", ATTRIBUTE_LATITUDE},  {"latitude", ATTRIBUTE_LATITUDE},  {"lon", ATTRIBUTE_LONGITUDE},
               {"lng", ATTRIBUTE_LONGITUDE}, {"longitude", ATTRIBUTE_LONGITUDE}};
  for (int i = 0; i < COUNT_OF(roles); i++)
    if (is_same_word(name, roles[i].name)) return roles[i].role;
  return ATTRIBUTE_UNUSED;
}

AttributeRole get_edge_attribute_role(TopologyBuilder *builder, const char *name) {
  const char *rate_attribute = builder->options->rate_attribute,
             *latency_attribute = builder->options->latency_attribute;
  if (is_same_word(name, rate_attribute ? rate_attribute : DEFAULT_RATE_ATTRIBUTE)) {
    builder->has_rate_attribute = true;
    return ATTRIBUTE_RATE;
  }
  if (latency_attribute && is_same_word(name, latency_attribute)) {
    builder->has_latency_attribute = true;
    return ATTRIBUTE_LATENCY;
  }
  // A JSON file repeats the names for each edge, so those of the first are enough.
  if (builder->links.count <= 1) {
    const char *copy = arena_copy_string(builder->scratch, name);
    if (rate_attribute) suggestion_add_candidate(&builder->rate_suggestion, copy);
    if (latency_attribute) suggestion_add_candidate(&builder->latency_suggestion, copy);
  }
  return is_same_word(name, "dist") ? ATTRIBUTE_DISTANCE : ATTRIBUTE_UNUSED;
}

static const char *copy_text(TopologyBuilder *builder, AttributeValue value) {
  if (value.text) return arena_copy_string(builder->scratch, value.text);
  return value.number == floor(value.number) ? arena_printf(builder->scratch, "%.0f", value.number)
                                             : arena_printf(builder->scratch, "%g", value.number);
}

// Returns whether `value` is a number without a unit, and stores it in `value->number`.
static bool convert_to_number(AttributeValue *value) {
  const char *rest = value->text ? number_scan(value->text, &value->number) : "";
  return rest && !*rest;
}

typedef struct {
  Dimension dimension;
  const char *unit_key, *unit; // `unit` may be NULL
  const char *example_unit;
  double minimum, maximum;
} QuantityRule;

static double read_edge_quantity(TopologyBuilder *builder, int32_t edge, AttributeValue value, QuantityRule rule) {
  InputLocation options_location = builder->options->location;
  double quantity = 0;
  if (!convert_to_number(&value))
    quantity = quantity_read(value.location, value.name, value.text, rule.dimension);
  else if (rule.unit)
    quantity = unit_apply(unit_read(options_location, rule.unit_key, rule.unit, rule.dimension), value.number);
  else
    raise_input_error(options_location, "the attribute '%.60s' in %.300s has no unit; add one, as in `%s: %s`",
                      value.name, builder->path, rule.unit_key, rule.example_unit);
  if (!(quantity >= rule.minimum && quantity <= rule.maximum))
    raise_input_error(value.location, "'%.60s' of edge number %d is %.60s; write a value from %s to %s", value.name,
                      edge + 1, copy_text(builder, value), quantity_format(rule.minimum, rule.dimension).text,
                      quantity_format(rule.maximum, rule.dimension).text);
  return quantity;
}

static double read_degrees(TopologyBuilder *builder, int32_t vertex, AttributeValue value, double limit_deg) {
  if (!convert_to_number(&value) || fabs(value.number) > limit_deg)
    raise_input_error(value.location, "'%.60s' of vertex number %d is %.60s; write degrees from -%g to %g", value.name,
                      vertex + 1, copy_text(builder, value), limit_deg, limit_deg);
  return value.number;
}

static void set_edge_attribute(TopologyBuilder *builder, int32_t index, AttributeRole role, AttributeValue value) {
  const TopologyOptions *options = builder->options;
  BuilderLink *link = &builder->links.items[index];
  if (role == ATTRIBUTE_RATE) {
    const char *default_unit = is_same_word(value.name, DEFAULT_RATE_ATTRIBUTE) ? "bps" : nullptr;
    QuantityRule rule = {DIMENSION_RATE, "rate_unit", options->rate_unit ? options->rate_unit : default_unit,
                         "Mbps",         1e-3,        1e18};
    link->edge.rate_bps[0] = link->edge.rate_bps[1] = read_edge_quantity(builder, index, value, rule);
  } else if (role == ATTRIBUTE_LATENCY) {
    QuantityRule rule = {DIMENSION_TIME, "latency_unit", options->latency_unit, "ms", 0, 1e12};
    link->edge.latency_s = read_edge_quantity(builder, index, value, rule);
  } else {
    link->distance_m =
        read_edge_quantity(builder, index, value, (QuantityRule){DIMENSION_LENGTH, "dist", "km", "km", 0, 1e12});
  }
}

void topology_builder_set_attribute(TopologyBuilder *builder, int32_t index, AttributeRole role, AttributeValue value) {
  if (role == ATTRIBUTE_UNUSED || (value.text ? !*value.text : isnan(value.number))) return;
  if (role >= ATTRIBUTE_RATE) {
    set_edge_attribute(builder, index, role, value);
    return;
  }
  BuilderVertex *vertex = &builder->vertices.items[index];
  if (role == ATTRIBUTE_LATITUDE)
    vertex->latitude_deg = read_degrees(builder, index, value, 90);
  else if (role == ATTRIBUTE_LONGITUDE)
    vertex->longitude_deg = read_degrees(builder, index, value, 360);
  else
    *(role == ATTRIBUTE_ID      ? &vertex->id
      : role == ATTRIBUTE_LABEL ? &vertex->label
                                : &vertex->name) = copy_text(builder, value);
}
