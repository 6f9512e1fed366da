// Queries of the network that let a policy search the edge servers without a path to each.
#pragma once

#include "sim/model/engine/view.h"

// The first edge server at `vertex`, and the next one at the vertex of `node`; -1 if there is none.
int32_t sim_get_first_edge_at(Sim *sim, int32_t vertex);
int32_t sim_get_next_edge_at(const Sim *sim, int32_t node);

// Fills `run` with the next edge servers by wired latency from `cursor->vertex`, or returns false. Start `run_index` at
// 0. Servers that only uplinks reach may be missing, and a server may come again with a higher latency. The latency of
// those at the vertex itself is meaningless.
[[nodiscard]] bool sim_next_server_run(Sim *sim, ServerCursor *cursor, ServerRun *run);

typedef struct {
  double wait_s, slowdown;
} LoadBound;

// Lower bounds of sim_estimate_wait_s and sim_estimate_slowdown on a server, which cost less than those.
LoadBound sim_bound_server_load(const Sim *sim, const Task *task, int32_t node);
// A server from `first` up to `end` with the lowest such bounds, where waits up to `free_wait_s` count as equal.
// NO_NODE if no index applies.
int32_t sim_find_lightest_server(Sim *sim, const Task *task, int32_t first, int32_t end, double free_wait_s);
// Skips servers by an index of their load. Returns the first from `node` up to `end` that is up, and on which `task`
// may have a forecast wait of at most `max_wait_s` and a slowdown of at most `max_slowdown`; otherwise `end`. It may
// also return a server that fails these conditions.
int32_t sim_skip_loaded_servers(Sim *sim, const Task *task, int32_t node, int32_t end, double max_wait_s,
                                double max_slowdown);

// The same for a server that is up, and whose load may be at most `max_load_s`.
int32_t sim_skip_servers_above_load(Sim *sim, int32_t node, int32_t end, double max_load_s);

// An edge server with the highest speed. There must be one.
int32_t sim_get_fastest_edge(const Sim *sim);

// Whether some cells are joined by uplinks alone now, or not at all.
bool sim_has_separate_components(Sim *sim);

// No wired path between `vertex` and an edge server at another vertex is better in any field. `rate_bps` is 0 if there
// is none. Without `includes_uplinks`, only paths that use no uplink count.
Path sim_get_best_hop(Sim *sim, int32_t vertex, bool includes_uplinks);

// Whether no transfer is on the wired path between two connected vertices, in either direction. A new transfer over it
// then changes other rates only through its radio.
bool sim_is_wired_path_idle(Sim *sim, int32_t vertex, int32_t other_vertex);

// Returns equal values only for servers whose paths from and to `vertex` now have equal properties and forecasts: those
// at one vertex, and those behind equal links that are idle, in a mesh or as their own uplinks.
uint64_t sim_get_path_class(Sim *sim, int32_t vertex, int32_t server);

// The radio of `device` alone, as sim_get_path sees it.
Path sim_get_radio_path(Sim *sim, int32_t device, Direction direction, RadioEstimate estimate);

// The end of the range of servers from `server` on that are of one group, and have equal intact paths to and from the
// source of `job`.
int32_t sim_find_equivalent_servers(Sim *sim, const Job *job, int32_t server);

// The intact paths between the station of `cell` and all servers, by server, at the cost of one search. Valid until the
// next call. NULL if a link has `packet_loss`.
const WiredPath *sim_list_server_paths(Sim *sim, int32_t cell);
// The radio of the job's device as sim_get_intact_path sees it, to be joined with those paths.
WiredPath sim_get_intact_radio_path(const Sim *sim, const Job *job);

// Planned transfers

// One direction of a link or, with `sharing: per_device`, of one device's radio. It lives as long as the simulation.
typedef struct LinkQueue LinkQueue;

typedef struct {
  LinkQueue *queue;
  double rate_bps; // at which the transfer would use its whole capacity
  bool is_radio;
} SharedLink;

// The links of the current path that are shared and have a finite rate; none if there is no path. `path_rate_bps` is
// the transfer's rate without competition. Valid until the next call.
const SharedLink *sim_list_shared_links(Sim *sim, int32_t from, int32_t to, double path_rate_bps, int32_t *count);
// The time that a link needs for the transfers that it carries now, and for those that are planned to hold it.
double sim_get_link_load_s(const Sim *sim, const LinkQueue *queue);

typedef struct {
  int32_t from, to;
  double bits, start_s, duration_s;
  LinkQueue *const *links; // those that it is to have to itself
  int32_t link_count;
} TransferReservation;

// Makes an input or the result of `task` take turns with the other planned transfers on its links, in order of
// `start_s`. Call it before sim_plan for that task.
void sim_plan_transfer(Sim *sim, const Task *task, TransferReservation reservation);
