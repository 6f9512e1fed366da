#include "sim/model/network/server_order.h"

#include <math.h>
#include <stdlib.h>

// A list grows fourfold whenever a search reaches its end, within these limits.
constexpr int32_t INITIAL_LISTED_SERVERS = 8;
constexpr int32_t MAX_LISTED_SERVERS = 512;
constexpr int64_t MAX_STORED_RUNS = 1 << 19;

typedef struct ServerRunList {
  ServerRun *runs;
  int32_t run_count, server_count;
  double unlisted_latency_s; // no other server is nearer; infinite if there is none
} ServerRunList;

typedef struct ReachedServer {
  double latency_ps;
  int32_t node;
} ReachedServer;

// Each link's latency was rounded to 1 ps, which is far below any difference that decides a search.
static double convert_to_seconds(double latency_ps) {
  return latency_ps / 1e12;
}

static int compare_servers(const void *one, const void *other) {
  const ReachedServer *a = one, *b = other;
  return a->latency_ps != b->latency_ps ? (a->latency_ps < b->latency_ps ? -1 : 1) : a->node - b->node;
}

// Collects at least `min_count` servers, and all that are as near as the last. Returns the latency of the next vertex.
static double collect_servers(ServerOrders *orders, const NearestServers *servers, int32_t source, int32_t min_count) {
  Router *router = servers->router;
  graph_search_begin(&router->search, (SearchOptions){.is_intact = true});
  graph_search_add_source(&router->search, source, (Distance){});
  orders->scratch.count = 0;
  double last_ps = 0;
  for (int32_t vertex; (vertex = graph_search_next(&router->search)) != NO_VERTEX;) {
    double latency_ps = graph_search_get_distance(&router->search, vertex).latency_ps;
    if (orders->scratch.count >= min_count && latency_ps > last_ps) return latency_ps;
    for (int32_t node = servers->first_at_vertex[vertex]; node >= 0; node = servers->next_at_vertex[node])
      LIST_PUSH(router->arena, orders->scratch, (ReachedServer){latency_ps, node});
    last_ps = latency_ps;
  }
  return INFINITY;
}

static bool continues_run(const ReachedServer *reached, int32_t index) {
  return index && reached[index].latency_ps == reached[index - 1].latency_ps &&
         reached[index].node == reached[index - 1].node + 1;
}

static void extend_list(ServerOrders *orders, const NearestServers *servers, int32_t source, ServerRunList *list) {
  double next_ps =
      collect_servers(orders, servers, source, list->runs ? 4 * list->server_count : INITIAL_LISTED_SERVERS);
  ReachedServer *reached = orders->scratch.items;
  int32_t count = orders->scratch.count, run_count = 0;
  if (count) qsort(reached, count, sizeof *reached, compare_servers);
  for (int32_t i = 0; i < count; i++) run_count += !continues_run(reached, i);
  orders->stored_run_count += run_count - list->run_count;
  *list = (ServerRunList){.runs = arena_resize(servers->router->arena, list->runs, run_count + 1, sizeof(ServerRun)),
                          .server_count = count,
                          .unlisted_latency_s = convert_to_seconds(next_ps)};
  for (int32_t i = 0; i < count; i++) {
    if (!continues_run(reached, i))
      list->runs[list->run_count++] =
          (ServerRun){.first_node = reached[i].node, .latency_s = convert_to_seconds(reached[i].latency_ps)};
    list->runs[list->run_count - 1].end_node = reached[i].node + 1;
  }
}

// In a large mesh, a search would cost each of its vertices the size of the mesh.
static bool is_in_large_mesh(const RouteGraph *graph, int32_t vertex) {
  int32_t mesh = graph->vertices[vertex].mesh;
  return mesh != NO_MESH && graph->spec->meshes[mesh].vertex_count > INITIAL_LISTED_SERVERS;
}

bool server_order_next(ServerOrders *orders, NearestServers *servers, ServerCursor *cursor, ServerRun *run) {
  const RouteGraph *graph = &servers->router->graph;
  const RouteVertex *start = &graph->vertices[cursor->vertex];
  if (cursor->run_index < 0) return false;
  // The leaves of one parent share its list.
  bool is_leaf = start->depth && start[1].first_arc - start->first_arc == 1;
  int32_t source = is_leaf ? start->parent : cursor->vertex;
  double offset_s = is_leaf ? graph->spec->links[start->parent_link].spec->latency_s : 0, unlisted_latency_s = 0;
  if (!is_in_large_mesh(graph, source)) {
    if (!orders->lists) orders->lists = NEW(servers->router->arena, ServerRunList, graph->spec->vertex_count);
    nearest_servers_index(servers);
    ServerRunList *list = &orders->lists[source];
    while (!list->runs || (cursor->run_index == list->run_count && list->unlisted_latency_s < INFINITY &&
                           list->server_count < MAX_LISTED_SERVERS && orders->stored_run_count < MAX_STORED_RUNS))
      extend_list(orders, servers, source, list);
    if (cursor->run_index < list->run_count) {
      *run = list->runs[cursor->run_index++];
      run->latency_s += offset_s;
      return true;
    }
    unlisted_latency_s = list->unlisted_latency_s;
  }
  cursor->run_index = -1;
  *run = (ServerRun){servers->first_node, servers->end_node, unlisted_latency_s + offset_s};
  return unlisted_latency_s < INFINITY;
}
