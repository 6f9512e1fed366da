// A task graph whose nodes and edges have freely named attributes, as in node-link JSON and GraphML.
#pragma once

#include "sim/scenario/formats/workflow_builder.h"

constexpr int32_t UNKNOWN_TASK = -1;

typedef struct {
  WorkflowBuilder *builder;
  double cycles_per_unit, bits_per_unit;
  // The current node or edge. The format sets `task`, or the endpoints of `edge`.
  int32_t task;
  BuilderEdge edge;
  InputLocation location;
  BuilderTask values;
  bool has_value;                           // its work or data
  bool has_size, has_result, has_edge_data; // anywhere in the file
  const char *numeric_attribute;            // an attribute of an edge that might be its data
} AttributedGraph;

AttributedGraph attributed_graph_create(WorkflowBuilder *builder);
// Starts a node or an edge.
void attributed_graph_begin_item(AttributedGraph *graph, InputLocation location);
// `text` is NULL for a list. Returns whether it is a list of run times, whose items the caller then adds.
bool attributed_graph_set_node_value(AttributedGraph *graph, const char *name, const char *text,
                                     InputLocation location);
void attributed_graph_add_run_time(AttributedGraph *graph, const char *text, InputLocation location);
void attributed_graph_set_edge_value(AttributedGraph *graph, const char *name, const char *text, bool is_number,
                                     InputLocation location);
void attributed_graph_end_node(AttributedGraph *graph);
void attributed_graph_end_edge(AttributedGraph *graph);
// Each raises an input error if an attribute that should have been found was not.
void attributed_graph_check_nodes(const AttributedGraph *graph);
void attributed_graph_check_edges(const AttributedGraph *graph);
