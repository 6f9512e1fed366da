// Builds the links and the adjacency arrays of a scenario's NetworkGraph.
#pragma once

#include "sim/scenario/scenario.h"

typedef struct {
  Arena *arena;       // owns the graph
  Scenario *scenario; // its cells and the vertices of its graph are set before links are added
  LIST(LinkGroup) groups;
  LIST(WiredLink) links;
  LIST(Mesh) meshes;
  InputLocation location; // of the current group, for error messages
} GraphBuilder;

// Cells or switches, by their own numbers. With `items` NULL they are the `count` numbers from `first` on.
typedef struct {
  const int32_t *items;
  int32_t first, count;
} VertexList;

static inline int32_t vertex_list_get(VertexList list, int32_t index) {
  return list.items ? list.items[index] : list.first + index;
}

// Returns the vertex that a cell or a switch uses: the site of a cell that has one, otherwise the argument.
static inline int32_t resolve_site(const Scenario *scenario, int32_t cell_or_switch) {
  return cell_or_switch < scenario->cell_count ? scenario->cells[cell_or_switch].vertex : cell_or_switch;
}

typedef enum { LAYOUT_MESH, LAYOUT_RING, LAYOUT_LINE, LAYOUT_STAR } LinkLayout;

// Starts the group to which the following links belong. Ignores its `first_link` and `link_count`.
void graph_builder_begin_group(GraphBuilder *builder, LinkGroup group, InputLocation location);
// Adds a link, unless both ends are at one site. Raises an input error beyond MAX_LINKS.
void graph_builder_add_link(GraphBuilder *builder, int32_t end, int32_t other_end, const LinkSpec *spec);
// Links `members`, which are distinct, with the current group's LinkSpec. A star's hub is the first member.
void graph_builder_add_layout(GraphBuilder *builder, VertexList members, LinkLayout layout);
// Stores the links and their adjacency arrays in the scenario's graph, in O(links × log links) time.
void graph_builder_finish(GraphBuilder *builder);
