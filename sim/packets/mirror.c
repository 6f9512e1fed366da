#include "sim/packets/mirror.h"

#include "sim/core/map.h"
#include "sim/model/radio/radio_mode.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

typedef struct {
  int32_t number;
  Ns3Link description;
  Link *pair; // by Direction; NULL until a transfer uses it
  Ns3Counts last_counts[2];
} MirroredLink;

struct Mirror {
  Arena *arena;
  Process *process;
  const Scenario *scenario;
  int32_t *index_in_cell; // by node
  Map links_by_id, paths;
  LIST(MirroredLink *) links;
};

const LinkSpec *get_wireless_radio(const Scenario *scenario, int32_t cell) {
  const LinkSpec *radio = scenario->cells[cell].radio;
  return radio && radio->technology != TECHNOLOGY_SHARED_LINK ? radio : nullptr;
}

// Each vertex is one host, with the servers there. The devices of a cell are another, as they share its radio.
static int32_t get_link_host(const Scenario *scenario, LinkId id, int end) {
  if (id.kind != LINK_RADIO) return get_wired_link(&scenario->graph, id).vertices[end];
  return end ? scenario->cells[id.cell].vertex : scenario->graph.vertex_count + id.cell;
}

static uint64_t make_link_key(LinkId id) {
  return (uint64_t)id.kind << 60 | (uint64_t)id.other_vertex << 30 | (uint64_t)id.index;
}

// The name becomes part of a file name. If it must be altered or shortened for that, a suffix keeps it unique.
static void format_capture_name(const NetworkGraph *graph, LinkId id, char *name, size_t size) {
  static const char SAFE_CHARACTERS[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-#";
  constexpr int MAX_PREFIX_BYTES = 20;
  GraphName full_name = format_graph_link_name(graph, id);
  size_t safe_length = strspn(full_name.text, SAFE_CHARACTERS);
  if (!full_name.text[safe_length] && safe_length < size) {
    memcpy(name, full_name.text, safe_length + 1);
    return;
  }
  for (char *character = full_name.text; *character; character++)
    if (!strchr(SAFE_CHARACTERS, *character)) *character = '_';
  snprintf(name, size, "%.*s.%" PRIx64, MAX_PREFIX_BYTES, full_name.text, make_link_key(id));
}

static Ns3Link describe_link(const Scenario *scenario, LinkId id, const LinkSpec *spec, int32_t device_count) {
  static const Ns3Medium MEDIA[] = {
      [TECHNOLOGY_SHARED_LINK] = NS3_POINT_TO_POINT, [TECHNOLOGY_WIFI] = NS3_WIFI, [TECHNOLOGY_LTE] = NS3_LTE};
  Ns3Link link = {.sites = {get_link_host(scenario, id, 0), get_link_host(scenario, id, 1)},
                  .rate_bps = {spec->rate_bps[UP], spec->rate_bps[DOWN]},
                  .latency_ns = llround(spec->latency_s * 1e9),
                  .packet_loss = spec->packet_loss,
                  .medium = MEDIA[spec->technology],
                  .device_count = device_count};
  format_capture_name(&scenario->graph, id, link.name, sizeof link.name);
  for (int direction = UP; link.medium != NS3_POINT_TO_POINT && direction <= DOWN; direction++) {
    RadioMode mode = find_radio_mode(spec->technology, spec->rate_bps[direction]);
    link.rate_bps[direction] = mode.rate_bps;
    link.resource_blocks[direction] = mode.resource_blocks;
    link.width_mhz = mode.width_mhz;
    link.mcs = mode.mcs;
    link.antennas = mode.antennas;
  }
  return link;
}

static MirroredLink *get_or_add_link(Mirror *mirror, LinkId id, const LinkSpec *spec, int32_t device_count,
                                     int64_t now_ns) {
  uint64_t key = make_link_key(id);
  MirroredLink *link = map_get(&mirror->links_by_id, key);
  if (link) return link;
  link = NEW(mirror->arena, MirroredLink, 1);
  link->number = mirror->links.count;
  link->description = describe_link(mirror->scenario, id, spec, device_count);
  map_put(mirror->arena, &mirror->links_by_id, key, link);
  LIST_PUSH(mirror->arena, mirror->links, link);
  process_queue_request(mirror->process,
                        &(Request){.kind = REQUEST_LINK, .time_ns = now_ns, .link = link->description});
  return link;
}

// These cannot wait for their first transfer, because their devices take time to associate.
static void add_wireless_radios(Mirror *mirror) {
  const Scenario *scenario = mirror->scenario;
  int32_t *counts = NEW(mirror->arena, int32_t, scenario->cell_count);
  mirror->index_in_cell = NEW(mirror->arena, int32_t, scenario->node_count);
  for (int32_t device = scenario->server_count; device < scenario->node_count; device++)
    if (scenario->nodes[device].cell != NO_CELL) mirror->index_in_cell[device] = counts[scenario->nodes[device].cell]++;
  for (int32_t cell = 0; cell < scenario->cell_count; cell++)
    if (counts[cell] && get_wireless_radio(scenario, cell))
      get_or_add_link(mirror, (LinkId){.kind = LINK_RADIO, .cell = cell}, scenario->cells[cell].radio, counts[cell], 0);
  process_queue_request(mirror->process, &(Request){.kind = REQUEST_ASSOCIATE});
}

Mirror *mirror_open(Arena *arena, Process *process, const Scenario *scenario, EpisodeSeed episode_seed) {
  static const Ns3Congestion ALGORITHMS[] = {
      [CONGESTION_NEWRENO] = NS3_NEWRENO, [CONGESTION_CUBIC] = NS3_CUBIC, [CONGESTION_BBR] = NS3_BBR};
  Mirror *mirror = NEW(arena, Mirror, 1);
  *mirror = (Mirror){.arena = arena, .process = process, .scenario = scenario};
  Ns3Settings settings = {.seed = derive_stream_seed(episode_seed, STREAM_PACKETS, 0),
                          .episode = episode_seed.episode,
                          .congestion = ALGORITHMS[scenario->tcp.congestion_control],
                          .fresh_connections = scenario->tcp.connections == CONNECTIONS_FRESH,
                          .uses_codel = scenario->tcp.queue == QUEUE_FQ_CODEL};
  process_queue_request(process, &(Request){.kind = REQUEST_OPEN, .settings = settings});
  add_wireless_radios(mirror);
  return mirror;
}

// The index of the transfer's device within its cell on Wi-Fi or LTE, where each device has its own path; otherwise 0.
static int32_t get_wireless_device_index(const Mirror *mirror, const Transfer *transfer) {
  const Route *route = transfer->route;
  if (route->hops[0].link->spec->technology != TECHNOLOGY_SHARED_LINK && route->hops[0].link->direction == UP)
    return mirror->index_in_cell[transfer->from];
  if (route->hops[route->hop_count - 1].link->spec->technology != TECHNOLOGY_SHARED_LINK)
    return mirror->index_in_cell[transfer->to];
  return 0;
}

static MirroredPath *add_path(Mirror *mirror, const Route *route, int32_t device, int64_t now_ns) {
  MirroredPath *path = NEW(mirror->arena, MirroredPath, 1);
  *path = (MirroredPath){.number = (int32_t)mirror->paths.count, .rate_bps = INFINITY};
  for (int32_t i = 0; i < route->hop_count; i++) {
    Link *model_link = route->hops[i].link;
    MirroredLink *link = get_or_add_link(mirror, model_link->id, model_link->spec, 0, now_ns);
    link->pair = model_link - model_link->direction;
    path->rate_bps = fmin(path->rate_bps, link->description.rate_bps[model_link->direction]);
    path->latency_ns += link->description.latency_ns;
    process_queue_request(mirror->process,
                          &(Request){.kind = REQUEST_HOP, .hop = {link->number, model_link->direction}});
  }
  process_queue_request(mirror->process, &(Request){.kind = REQUEST_PATH, .device = device});
  return path;
}

const MirroredPath *mirror_get_path(Mirror *mirror, const Transfer *transfer, int64_t now_ns) {
  int32_t device = get_wireless_device_index(mirror, transfer);
  // Addresses take 56 bits at most, and a cell has under 256 wireless devices.
  uint64_t key = (uint64_t)(uintptr_t)transfer->route << 8 | (uint64_t)device;
  MirroredPath *path = map_get(&mirror->paths, key);
  if (path) return path;
  path = add_path(mirror, transfer->route, device, now_ns);
  map_put(mirror->arena, &mirror->paths, key, path);
  return path;
}

void mirror_collect_counts(Mirror *mirror, int64_t time_ns, bool accumulate) {
  process_queue_request(mirror->process, &(Request){.kind = REQUEST_COUNTS, .time_ns = time_ns});
  for (int32_t i = 0; i < 2 * mirror->links.count; i++) {
    MirroredLink *link = mirror->links.items[i / 2];
    Ns3Counts current = process_await_reply(mirror->process).counts, previous = link->last_counts[i % 2];
    link->last_counts[i % 2] = current;
    if (!accumulate || !link->pair) continue;
    PacketCounts *total = &link->pair[i % 2].packets;
    total->packets += current.packets - previous.packets;
    total->drops += current.drops - previous.drops;
    total->retransmissions += current.retransmissions - previous.retransmissions;
  }
  process_await_reply(mirror->process);
}
