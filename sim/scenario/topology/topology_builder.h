// Collects the vertices and edges of a topology file from the reader of its format.
#pragma once

#include "sim/core/suggestion.h"
#include "sim/scenario/topology/topology_file.h"

typedef enum {
  ATTRIBUTE_UNUSED,
  ATTRIBUTE_ID,
  ATTRIBUTE_LABEL,
  ATTRIBUTE_NAME, // the label of a vertex without a `label`
  ATTRIBUTE_LATITUDE,
  ATTRIBUTE_LONGITUDE,
  ATTRIBUTE_RATE,
  ATTRIBUTE_LATENCY,
  ATTRIBUTE_DISTANCE,
} AttributeRole;

typedef struct {
  const char *name; // of the attribute
  const char *text; // NULL for a number. An empty string is an absent value
  double number;    // NaN is an absent value
  InputLocation location;
} AttributeValue;

typedef struct {
  const char *id, *label, *name; // NULL if absent
  double latitude_deg, longitude_deg;
} BuilderVertex;

typedef struct {
  TopologyEdge edge;
  double distance_m;
} BuilderLink;

typedef struct {
  Arena *scratch;
  const char *path;
  const TopologyOptions *options;
  bool is_directed;
  LIST(BuilderVertex) vertices;
  LIST(BuilderLink) links;
  bool has_rate_attribute, has_latency_attribute;
  Suggestion rate_suggestion, latency_suggestion;
} TopologyBuilder;

// Both append an item without attributes, and raise an input error beyond the size limit.
void topology_builder_add_vertex(TopologyBuilder *builder);
void topology_builder_add_edge(TopologyBuilder *builder, int32_t source, int32_t target);

AttributeRole get_vertex_attribute_role(const char *name);
// Also records `name` as a candidate for the error about a missing attribute.
AttributeRole get_edge_attribute_role(TopologyBuilder *builder, const char *name);
// `index` is that of a vertex or an edge, according to `role`.
void topology_builder_set_attribute(TopologyBuilder *builder, int32_t index, AttributeRole role, AttributeValue value);

// The readers of the formats.
void read_topology_with_igraph(TopologyBuilder *builder, TopologyFormat format);
void read_topology_json(TopologyBuilder *builder);
