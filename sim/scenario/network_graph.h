// The wired network of a scenario, as an immutable undirected multigraph. Radios are not part of it.
//
// Vertices are numbered cells first, then switches, and last the cloud vertex at which all uplinks end. A cell with a
// `site` uses the vertex of that site (CellSpec.vertex), and the vertex with its own number has no links.
#pragma once

#include <stdint.h>

typedef struct LinkSpec LinkSpec;
typedef struct TopologyVertex TopologyVertex;

constexpr int32_t NO_VERTEX = -1;
constexpr int32_t NO_LINK = -1;
constexpr int32_t MAX_GRAPH_NAME_BYTES = 120; // of a vertex, a vertex group or a link group

// On a radio, up is away from the device. On a wired link it is from its first vertex to its second.
typedef enum { UP, DOWN } Direction;

// Identifies both directions of a link.
typedef struct {
  enum {
    LINK_RADIO,
    LINK_WIRED, // one of NetworkGraph.links
    LINK_MESH,  // a link of a Mesh
  } kind;
  union {
    int32_t cell;   // LINK_RADIO
    int32_t index;  // LINK_WIRED
    int32_t vertex; // LINK_MESH: the lower-numbered end
  };
  int32_t other_vertex; // LINK_MESH: the higher-numbered end; otherwise 0
} LinkId;

// Consecutive vertices: one entry of `cells` or `switches`, or the vertices of the topology file.
typedef struct {
  int32_t first_vertex, vertex_count;
  const char *name;     // NULL if it has none
  int32_t first_member; // the index in its first member's name, or -1 if its only member has the bare name
  const TopologyVertex *file_vertices; // the names and coordinates of a topology file's vertices; otherwise NULL
} VertexGroup;

typedef enum { ORIGIN_UPLINK, ORIGIN_MEC_LINKS, ORIGIN_LINKS, ORIGIN_TOPOLOGY_FILE } LinkOrigin;

// Consecutive links from one entry of the scenario.
typedef struct {
  LinkOrigin origin;
  const char *name;               // NULL if it has none
  const LinkSpec *spec;           // NULL for a topology file, whose links differ
  int32_t first_link, link_count; // `link_count` is 0 if the group is a Mesh
} LinkGroup;

typedef struct {
  const LinkSpec *spec;
  int32_t vertices[2];   // distinct; an uplink's second is the cloud vertex
  int32_t named_ends[2]; // the same, except that a cell with a `site` stands here in place of that site
  int32_t group;
  int32_t parallel_number; // counts parallel links that are named by their ends, from 1; otherwise 0
} WiredLink;

// Consecutive vertices of which every pair is linked. These links are in neither `links` nor `arcs`.
typedef struct {
  const LinkSpec *spec;
  int32_t first_vertex, vertex_count; // at least 2
  int32_t group;
} Mesh;

// One direction of a WiredLink.
typedef struct {
  int32_t target, link;
} Arc;

typedef struct {
  bool is_explicit;                 // the scenario has `switches`, `links`, `topology` or a `site`
  int32_t vertex_count, cell_count; // the switches are the vertices from `cell_count` up to `cloud_vertex`
  int32_t cloud_vertex;             // vertex_count - 1
  const VertexGroup *vertex_groups; // ascending; they cover every vertex but the cloud vertex
  int32_t vertex_group_count;
  const LinkGroup *link_groups;
  int32_t link_group_count;
  const WiredLink *links; // uplinks by cell, `mec_links` by their ends, then the topology file's and `links` in order
  int32_t link_count;
  const Mesh *meshes; // ascending and disjoint
  int32_t mesh_count;
  // The arcs from vertex v are arcs[first_arc[v]] up to arcs[first_arc[v + 1]], by ascending target. Parallel arcs are
  // in order of preference: least latency, then highest rate, then lowest link index.
  const int32_t *first_arc;
  const Arc *arcs;
} NetworkGraph;

static inline Direction get_arc_direction(const NetworkGraph *graph, Arc arc) {
  return graph->links[arc.link].vertices[1] == arc.target ? UP : DOWN;
}

// The arguments are distinct vertices of one Mesh, in either order.
static inline LinkId make_mesh_link_id(int32_t vertex, int32_t other_vertex) {
  return (LinkId){.kind = LINK_MESH,
                  .vertex = vertex < other_vertex ? vertex : other_vertex,
                  .other_vertex = vertex < other_vertex ? other_vertex : vertex};
}

// Returns the mesh that contains `vertex`, or NULL. Takes logarithmic time in the mesh count.
const Mesh *find_vertex_mesh(const NetworkGraph *graph, int32_t vertex);
// Returns the first arc from `source` to `target`, or NULL. Takes logarithmic time in the degree of `source`.
const Arc *find_arc(const NetworkGraph *graph, int32_t source, int32_t target);
// Returns the link that `id` identifies, which is not a radio. A link of a mesh is computed.
WiredLink get_wired_link(const NetworkGraph *graph, LinkId id);

typedef struct {
  char text[2 * MAX_GRAPH_NAME_BYTES + 48];
} GraphName;

GraphName format_vertex_name(const NetworkGraph *graph, int32_t vertex); // cell0, agg2, Chicago, cloud
GraphName format_graph_link_name(const NetworkGraph *graph, LinkId id);  // radio0, uplink0, mec0-1, agg0-agg1, trunk
