// The packet transport backend: synchronizes the worker's clock with the simulation's, and exchanges transfers with it.
#include "sim/packets/mirror.h"

#include <math.h>

// ns-3 counts nanoseconds in 64 bits, and its timers are set some time ahead.
constexpr double MAX_TIME_S = 9e9;
constexpr double MAX_TRANSFER_BITS = 8e15;
// Once no transfer runs, only acknowledgements are left to count; idle Wi-Fi and LTE are not worth running longer.
constexpr int64_t LINGER_NS = 1000000000;

typedef struct {
  Arena *arena, *episode_arena;
  const Clock *clock;
  const Scenario *scenario;
  Process *process;
  Mirror *mirror;
  Heap transfers; // by the earliest time in ns at which each could arrive
  int64_t last_end_ns;
  uint64_t episode;
} PacketTransport;

// The bits that the transfers of a route would have left at their fair rates. Querying the worker would cost too much.
typedef struct {
  uint64_t episode;
  int32_t count;
  double bits, rate_bps, updated_s;
} Backlog;

static int64_t convert_to_ns(double time_s) {
  if (time_s > MAX_TIME_S) raise_runtime_error("ns-3 cannot count time past %g s; shorten the run", MAX_TIME_S);
  return llround(time_s * 1e9);
}

static int64_t get_time_ns(const PacketTransport *packets) {
  return convert_to_ns(packets->clock->now_s);
}

static Backlog *update_backlog(PacketTransport *packets, Route *route, double time_s) {
  if (!route->transport_data) route->transport_data = NEW(packets->arena, Backlog, 1);
  Backlog *backlog = route->transport_data;
  if (backlog->episode != packets->episode || !backlog->count) *backlog = (Backlog){.episode = packets->episode};
  backlog->bits = fmax(0, backlog->bits - backlog->count * backlog->rate_bps * (time_s - backlog->updated_s));
  backlog->updated_s = time_s;
  return backlog;
}

static void *open_worker(Clock *clock, const Scenario *scenario, const void *options) {
  packets_check(scenario);
  Arena *arena = clock->arena;
  PacketTransport *packets = NEW(arena, PacketTransport, 1);
  *packets = (PacketTransport){.arena = arena,
                               .clock = clock,
                               .scenario = scenario,
                               .process = process_start(arena, options ?: &(PacketOptions){0})};
  return packets;
}

static void begin_episode(void *state, EpisodeSeed episode_seed) {
  PacketTransport *packets = state;
  arena_destroy(packets->episode_arena);
  packets->episode_arena = nullptr;
  packets->episode_arena = arena_create(packets->arena);
  packets->transfers.count = 0;
  packets->last_end_ns = 0;
  packets->episode++;
  packets->mirror = mirror_open(packets->episode_arena, packets->process, packets->scenario, episode_seed);
}

static Reply query_worker(PacketTransport *packets, Request request) {
  process_queue_request(packets->process, &request);
  return process_await_reply(packets->process);
}

static void mark_measurement_boundary(void *state, bool is_episode_end) {
  PacketTransport *packets = state;
  int64_t time_ns = get_time_ns(packets), idle_ns = packets->last_end_ns + LINGER_NS;
  mirror_collect_counts(packets->mirror, !packets->transfers.count && idle_ns < time_ns ? idle_ns : time_ns,
                        is_episode_end);
  if (is_episode_end) query_worker(packets, (Request){.kind = REQUEST_CLOSE});
}

static Request make_transfer_request(const PacketTransport *packets, RequestKind kind, const Transfer *transfer) {
  return (Request){.kind = kind, .time_ns = get_time_ns(packets), .transfer.id = (uintptr_t)transfer};
}

static void start_transfer(void *state, Transfer *transfer) {
  PacketTransport *packets = state;
  if (transfer->bits > MAX_TRANSFER_BITS)
    raise_runtime_error("a transfer of %g bits is too large for ns-3", transfer->bits);
  Request request = make_transfer_request(packets, REQUEST_START, transfer);
  const MirroredPath *path = mirror_get_path(packets->mirror, transfer, request.time_ns);
  request.transfer.path = path->number;
  request.transfer.bytes = (uint64_t)ceil(transfer->bits / 8);
  process_queue_request(packets->process, &request);

  // The margin covers the rounding of each packet's time to nanoseconds.
  double earliest_ns = floor(request.time_ns + path->latency_ns + 0.9e9 * transfer->bits / path->rate_bps);
  transfer->entry.position = 0;
  heap_set(packets->arena, &packets->transfers, &transfer->entry, earliest_ns, 0);
  Backlog *backlog = update_backlog(packets, transfer->route, packets->clock->now_s);
  backlog->count++;
  backlog->bits += transfer->bits;
}

static double get_sent_bits(void *state, const Transfer *transfer) {
  return fmin(transfer->bits,
              8.0 * query_worker(state, make_transfer_request(state, REQUEST_RECEIVED_BYTES, transfer)).bytes);
}

static Backlog *remove_transfer(PacketTransport *packets, Transfer *transfer, double time_s) {
  heap_remove(&packets->transfers, &transfer->entry);
  packets->last_end_ns = convert_to_ns(time_s);
  Backlog *backlog = update_backlog(packets, transfer->route, time_s);
  backlog->count--;
  return backlog;
}

static void cancel_transfer(void *state, Transfer *transfer) {
  PacketTransport *packets = state;
  Request request = make_transfer_request(packets, REQUEST_CANCEL, transfer);
  process_queue_request(packets->process, &request);
  Backlog *backlog = remove_transfer(packets, transfer, packets->clock->now_s);
  backlog->bits -= fmin(transfer->bits, backlog->bits / (backlog->count + 1));
}

static double get_unsent_bits(void *state, const Route *route) {
  PacketTransport *packets = state;
  return update_backlog(packets, (Route *)route, packets->clock->now_s)->bits;
}

static void update_route_rate(PacketTransport *packets, Route *route) {
  if (route->transfer_count)
    update_backlog(packets, route, packets->clock->now_s)->rate_bps = route_get_rate_bps(route);
}

static void update_rates(void *state, const RateChanges *changes) {
  for (int32_t i = 0; i < changes->routes.count; i++) update_route_rate(state, changes->routes.items[i]);
  for (int32_t i = 0; i < changes->links.count; i++)
    for (const Hop *hop = changes->links.items[i]->active_hops; hop; hop = hop->next)
      update_route_rate(state, hop->route);
}

static bool advance_worker(void *state, double until_s, Delivery *delivery) {
  PacketTransport *packets = state;
  int64_t until_ns = until_s > MAX_TIME_S ? INT64_MAX : convert_to_ns(until_s);
  // While nothing can arrive, the worker may lag: later requests carry their own times.
  if ((double)until_ns < heap_get_min_key(&packets->transfers)) return false;
  Ns3Step step = query_worker(packets, (Request){.kind = REQUEST_ADVANCE, .time_ns = until_ns}).step;
  if (!step.arrived_transfer_id) return false;
  Transfer *transfer = (Transfer *)(uintptr_t)step.arrived_transfer_id;
  double time_s = fmin(until_s, fmax(packets->clock->now_s, step.time_ns / 1e9));
  remove_transfer(packets, transfer, time_s);
  *delivery = (Delivery){.transfer = transfer, .sent_s = time_s};
  return true;
}

const TransportBackend packet_transport = {
    .open = open_worker,
    .begin_episode = begin_episode,
    .mark_measurement_boundary = mark_measurement_boundary,
    .start_transfer = start_transfer,
    .get_sent_bits = get_sent_bits,
    .cancel_transfer = cancel_transfer,
    .get_unsent_bits = get_unsent_bits,
    .update_rates = update_rates,
    .advance = advance_worker,
};
