// The servers of one tier that have the least latency from a vertex.
#pragma once

#include "sim/model/network/router.h"

typedef struct {
  const int32_t *nodes; // ascending
  int32_t count;
} ServerList;

// For the intact or the live network. The arrays are by vertex, and are allocated on first use.
typedef struct {
  Distance *distances; // to the nearest server; `origin` is the lowest-numbered one among those with the fewest hops
  ServerList *lists;   // `nodes` is NULL until it is computed
  Map lists_by_hash;   // so that vertices with equal lists share one
  Arena *list_arena;
  int32_t generation;
} NearestServerCache;

typedef struct {
  Router *router;
  int32_t first_node, end_node;
  int32_t *first_at_vertex, *next_at_vertex; // linked lists of its servers, which end with -1
  bool *has_server_in_subtree;               // by vertex: itself, or the pendant tree below it
  NearestServerCache caches[2];              // live, then intact
  LIST(int32_t) scratch;
} NearestServers;

// The servers are the nodes from `first_node` up to `end_node`.
void nearest_servers_create(NearestServers *servers, Router *router, int32_t first_node, int32_t end_node);

// Fills the linked lists, unless that is done.
void nearest_servers_index(NearestServers *servers);

// Considers no path over an uplink. The latency is infinite and `origin` is -1 if there is no such server.
Distance nearest_servers_get_distance(NearestServers *servers, const Connectivity *connectivity, int32_t vertex);
// Every server at the least latency, without paths that cross the cloud vertex. Valid until the next fault or repair.
ServerList nearest_servers_list(NearestServers *servers, Connectivity *connectivity, int32_t vertex);
