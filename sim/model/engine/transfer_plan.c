#include "sim/model/engine/transfer_plan.h"

#include "sim/model/engine/route_view.h"
#include "sim/model/network/paths.h"
#include "sim/model/network/routes.h"

#include <math.h>
#include <string.h>

constexpr double MAX_HOLD_FACTOR = 2;

// The planned transfers of one direction of a link. The heaps are ordered by planned start.
struct LinkQueue {
  Heap expected, ready; // without and with their data
  const PlannedTransfer *holder;
  double pending_s; // the planned durations of those in the heaps
  // For its backlog. `link` is NULL for a link of a mesh, which may not exist yet.
  const Link *link;
  WiredHop mesh_hop;
  int32_t device; // the last to use a radio
};

struct LinkQueues {
  Map by_key;
  LIST(SharedLink) path; // the result of sim_list_shared_links
};

typedef struct {
  HeapEntry entry;
  LinkQueue *queue;
  PlannedTransfer *plan;
} QueueEntry;

struct PlannedTransfer {
  Timer timer;
  enum { PLAN_EXPECTED, PLAN_READY, PLAN_HOLDING, PLAN_ENDED } state;
  JobTransfer *record; // while it is PLAN_READY
  double start_s, duration_s;
  uint64_t sequence;
  PlannedTransfer *next_of_job;
  // Transfers with equal ends, task and size are interchangeable. The last two fields are set in the first of them.
  PlannedTransfer *next_equal, *first_expected, *last_equal;
  int32_t entry_count;
  QueueEntry entries[];
};

struct TransferPlan {
  Map by_hash; // the first of the transfers with each hash_transfer
  PlannedTransfer *transfers;
};

// Queries

// The keys of links that have no Link of their own. No address has these bits.
constexpr uint64_t MESH_KEY_FLAG = 1ULL << 63;
constexpr uint64_t DEVICE_KEY_FLAG = 1ULL << 62;

static LinkQueue *get_or_create_queue(Sim *sim, uint64_t key) {
  LinkQueue *queue = map_get(&sim->link_queues->by_key, key);
  if (queue) return queue;
  queue = NEW(sim->arena, LinkQueue, 1);
  map_put(sim->arena, &sim->link_queues->by_key, key, queue);
  return queue;
}

// `hop` is NULL for a radio.
static LinkQueue *get_link_queue(Sim *sim, const Link *link, const WiredHop *hop, int32_t device) {
  bool is_in_mesh = hop && hop->link == NO_LINK;
  uint64_t key = is_in_mesh                               ? MESH_KEY_FLAG | (uint64_t)hop->from << 31 | hop->to
                 : link->spec->sharing == LINK_PER_DEVICE ? DEVICE_KEY_FLAG | (uint64_t)device << 1 | link->direction
                                                          : (uintptr_t)link;
  LinkQueue *queue = get_or_create_queue(sim, key);
  queue->link = is_in_mesh ? nullptr : link;
  queue->device = device;
  if (is_in_mesh) queue->mesh_hop = *hop;
  return queue;
}

const SharedLink *sim_list_shared_links(Sim *sim, int32_t from, int32_t to, double path_rate_bps, int32_t *count) {
  Network *network = &sim->network;
  *count = 0;
  if (are_nodes_colocated(sim->scenario, from, to)) return nullptr;
  Endpoint sender = network_get_endpoint(network, from), receiver = network_get_endpoint(network, to);
  if (!routes_are_connected(network, sender, receiver, false)) return nullptr;
  if (!sim->link_queues) sim->link_queues = NEW(sim->arena, LinkQueues, 1);
  LinkQueues *queues = sim->link_queues;
  int32_t device = select_device_end(from, to);
  double radio_bps =
      is_device(sim, device) ? paths_get_radio(network, device, from > to ? UP : DOWN, RADIO_UNSHARED).rate_bps : 0;
  routes_trace_path(network, sender, receiver, false, false);
  double min_fixed_bps = INFINITY;
  for (int32_t i = 0; i < network->path.count; i++)
    if (!network->path.items[i]->uses_airtime)
      min_fixed_bps = min_double(min_fixed_bps, network->path.items[i]->rate_state->rate_bps);
  queues->path.count = 0;
  for (int32_t i = 0; i < network->path.count; i++) {
    const Link *link = network->path.items[i];
    // A transfer that no other link limits takes all the airtime, at any transmit power.
    double rate_bps = !link->uses_airtime             ? link->rate_state->rate_bps
                      : path_rate_bps < min_fixed_bps ? path_rate_bps
                                                      : radio_bps;
    if (link->spec->sharing == LINK_UNSHARED || !(rate_bps > 0 && rate_bps < INFINITY)) continue;
    bool is_radio = (sender.on_radio && !i) || (receiver.on_radio && i + 1 == network->path.count);
    const WiredHop *hop = is_radio ? nullptr : &network->router.path.items[i - sender.on_radio];
    LIST_PUSH(sim->arena, queues->path, (SharedLink){get_link_queue(sim, link, hop, device), rate_bps, is_radio});
  }
  *count = queues->path.count;
  return queues->path.items;
}

double sim_get_link_load_s(const Sim *sim, const LinkQueue *queue) {
  const Network *network = &sim->network;
  const Link *link = queue->link;
  if (!link) {
    const Link *pair = map_get(&network->mesh_links, make_mesh_link_key(queue->mesh_hop.from, queue->mesh_hop.to));
    if (!pair) return queue->pending_s;
    link = &pair[get_hop_direction(&sim->scenario->graph, queue->mesh_hop)];
  }
  double backlog_s = paths_get_link_congestion(network, link, queue->device).backlog_s;
  return queue->pending_s + (isfinite(backlog_s) ? backlog_s : 0);
}

// Planning

static uint64_t hash_transfer(const Task *task, int32_t from, int32_t to, double bits) {
  uint64_t size;
  memcpy(&size, &bits, sizeof size);
  return hash_mix(hash_mix(hash_mix(0, task->index), (uint64_t)from << 32 | (uint32_t)to), size);
}

void sim_plan_transfer(Sim *sim, const Task *task, TransferReservation reservation) {
  Job *job = task->job;
  if (job->status != JOB_RUNNING || !reservation.link_count) return;
  Arena *arena = job_get_arena(sim, job);
  if (!job->transfer_plan) job->transfer_plan = NEW(arena, TransferPlan, 1);
  PlannedTransfer *plan = arena_alloc(arena, 1, sizeof *plan + reservation.link_count * sizeof(QueueEntry));
  *plan = (PlannedTransfer){.start_s = reservation.start_s,
                            .duration_s = reservation.duration_s,
                            .sequence = sim->clock.sequence++,
                            .next_of_job = job->transfer_plan->transfers,
                            .entry_count = reservation.link_count};
  job->transfer_plan->transfers = plan;
  for (int32_t i = 0; i < plan->entry_count; i++) {
    LinkQueue *queue = reservation.links[i];
    plan->entries[i] = (QueueEntry){.queue = queue, .plan = plan};
    heap_set(sim->arena, &queue->expected, &plan->entries[i].entry, plan->start_s, plan->sequence);
    queue->pending_s += plan->duration_s;
  }
  uint64_t hash = hash_transfer(task, reservation.from, reservation.to, reservation.bits);
  PlannedTransfer *first = map_get(&job->transfer_plan->by_hash, hash);
  if (first)
    first->last_equal->next_equal = plan;
  else
    map_put(arena, &job->transfer_plan->by_hash, hash, first = plan);
  first->last_equal = plan;
  if (!first->first_expected) first->first_expected = plan;
}

// Sending

static PlannedTransfer *get_first_plan(const Heap *heap) {
  return heap->count ? CONTAINER_OF(heap->items[0].entry, QueueEntry, entry)->plan : nullptr;
}

static void remove_from_heaps(PlannedTransfer *plan) {
  for (QueueEntry *entry = plan->entries; entry < plan->entries + plan->entry_count; entry++) {
    LinkQueue *queue = entry->queue;
    heap_remove(plan->state == PLAN_READY ? &queue->ready : &queue->expected, &entry->entry);
    queue->pending_s = queue->ready.count || queue->expected.count ? queue->pending_s - plan->duration_s : 0;
  }
}

// Takes the links of a ready transfer if it may start. Otherwise its timer or transfer_plan_release will retry.
static bool try_acquire_links(Sim *sim, PlannedTransfer *plan) {
  Clock *clock = &sim->clock;
  bool awaits_earlier_data = false;
  for (const QueueEntry *entry = plan->entries; entry < plan->entries + plan->entry_count; entry++) {
    if (entry->queue->holder || get_first_plan(&entry->queue->ready) != plan) return false;
    awaits_earlier_data |= heap_get_min_key(&entry->queue->expected) < plan->start_s;
  }
  if (awaits_earlier_data && !clock_is_due(clock, plan->start_s)) {
    timer_set(clock, &plan->timer, TIMER_FINISH, plan->start_s);
    return false;
  }
  remove_from_heaps(plan);
  for (int32_t i = 0; i < plan->entry_count; i++) plan->entries[i].queue->holder = plan;
  plan->state = PLAN_HOLDING;
  timer_set(clock, &plan->timer, TIMER_FINISH, clock->now_s + MAX_HOLD_FACTOR * plan->duration_s);
  return true;
}

bool transfer_plan_defer(Sim *sim, JobTransfer *record, const TimerType *timer_type) {
  const Task *task = record->part->task;
  const Transfer *transfer = &record->transfer;
  PlannedTransfer *first =
      map_get(&task->job->transfer_plan->by_hash, hash_transfer(task, transfer->from, transfer->to, transfer->bits));
  PlannedTransfer *plan = first ? first->first_expected : nullptr;
  if (!plan) return false;
  assert(plan->state == PLAN_EXPECTED);
  first->first_expected = plan->next_equal;
  for (QueueEntry *entry = plan->entries; entry < plan->entries + plan->entry_count; entry++) {
    heap_remove(&entry->queue->expected, &entry->entry);
    heap_set(sim->arena, &entry->queue->ready, &entry->entry, plan->start_s, plan->sequence);
  }
  plan->state = PLAN_READY;
  plan->timer.type = timer_type;
  plan->record = record;
  record->plan = plan;
  return !try_acquire_links(sim, plan);
}

JobTransfer *transfer_plan_handle_timer(Sim *sim, Timer *timer) {
  PlannedTransfer *plan = CONTAINER_OF(timer, PlannedTransfer, timer);
  if (plan->state == PLAN_READY) return try_acquire_links(sim, plan) ? plan->record : nullptr;
  transfer_plan_release(sim, plan);
  return nullptr;
}

bool transfer_plan_is_deferred(const PlannedTransfer *plan) {
  return plan->state == PLAN_READY;
}

void transfer_plan_release(Sim *sim, PlannedTransfer *plan) {
  if (plan->state == PLAN_ENDED) return;
  if (plan->state != PLAN_HOLDING) remove_from_heaps(plan);
  plan->state = PLAN_ENDED;
  timer_cancel(&sim->clock, &plan->timer, TIMER_FINISH);
  for (int32_t i = 0; i < plan->entry_count; i++) {
    LinkQueue *queue = plan->entries[i].queue;
    if (queue->holder == plan) queue->holder = nullptr;
    PlannedTransfer *next = queue->holder ? nullptr : get_first_plan(&queue->ready);
    if (next) timer_set(&sim->clock, &next->timer, TIMER_FINISH, sim->clock.now_s);
  }
}

void transfer_plan_end_job(Sim *sim, const Job *job) {
  for (PlannedTransfer *plan = job->transfer_plan->transfers; plan; plan = plan->next_of_job)
    transfer_plan_release(sim, plan);
}
