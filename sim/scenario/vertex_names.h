// The names of cells and switches, while a scenario is read.
#pragma once

#include "sim/core/string_table.h"
#include "sim/core/suggestion.h"
#include "sim/scenario/network_graph_builder.h"
#include "sim/scenario/topology/topology_file.h"
#include "sim/scenario/value.h"

// The cells or the switches of one name, which several entries may share.
typedef struct {
  bool is_switch;
  bool is_indexed;       // its members' names have an index
  LIST(int32_t) members; // counted from the first cell or the first switch
} NamedVertices;

// Switches are registered first, because a cell's `site` may name them. A switch's vertex number depends on the cell
// count, so the lookups return its final number only once all cells are registered.
typedef struct {
  Arena *arena, *scratch;
  int32_t cell_count, switch_count;
  LIST(VertexGroup) cell_groups;
  LIST(VertexGroup) switch_groups;
  StringTable group_names;
  LIST(NamedVertices) named_vertices; // by index in `group_names`
  const TopologyFile *file;           // its vertices are the first switches; NULL without one
  StringTable labels;                 // the names of the file's vertices in order, then its repeated labels
} VertexNames;

// Precedes all other registrations.
void vertex_names_add_file(VertexNames *names, const TopologyFile *file);
// `name` is NULL for unnamed cells. `is_indexed` is false for an entry that gives no count.
void vertex_names_add_cells(VertexNames *names, const Value *name, int32_t count, bool is_indexed);
void vertex_names_add_switches(VertexNames *names, const Value *name, int32_t count, bool is_indexed);
// Sets the vertex counts and the vertex groups of `graph`.
void vertex_names_finish(VertexNames *names, NetworkGraph *graph);

// Returns the vertices that `name` means, or an empty list. Raises an input error, which names `subject`, if it has
// several meanings.
VertexList vertex_names_find(const VertexNames *names, const char *subject, const char *name, InputLocation location);
// Reads a name or a list of names. An unknown name is an input error, so the result is not empty.
VertexList vertex_names_read(const VertexNames *names, const char *subject, const Value *value);
void vertex_names_add_candidates(const VertexNames *names, Suggestion *suggestion);
