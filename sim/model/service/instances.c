#include "sim/model/service/instances.h"

#include "sim/scenario/service_limits.h"

#include <math.h>

// A host that has more than 1 in this many services indexes them by an array, which is then smaller than their records.
constexpr int DENSE_HOST_RATIO = 16;

void instances_begin_episode(InstanceTable *table, Clock *clock, const Scenario *scenario, size_t record_size) {
  arena_destroy(table->arena);
  *table = (InstanceTable){.clock = clock, .scenario = scenario, .record_size = record_size};
  table->arena = arena_create(clock->arena);
  table->hosts = NEW(table->arena, Host *, scenario->node_count);
}

Host *instances_get_or_create_host(InstanceTable *table, int32_t node) {
  if (table->hosts[node]) return table->hosts[node];
  ServiceSpace space = get_unreserved_space(table->scenario, node);
  Host *host = table->hosts[node] = slab_allocate(table->arena, &table->slab, sizeof *host);
  *host = (Host){.table = table,
                 .group = get_node_group(table->scenario, node),
                 .node = node,
                 .free_memory_bits = space.memory_bits,
                 .free_storage_bits = space.storage_bits,
                 .up_since_s = -INFINITY};
  TAILQ_INIT(&host->waiting);
  TAILQ_INIT(&host->blocked_models);
  TAILQ_INIT(&host->idle_list);
  return host;
}

static uint64_t get_instance_key(int32_t node, int32_t service) {
  return (uint64_t)node << 32 | (uint32_t)service;
}

Instance *instances_find(const InstanceTable *table, int32_t node, int32_t service) {
  const Host *host = table->hosts[node];
  if (!host) return nullptr;
  return host->instances_by_service ? host->instances_by_service[service]
                                    : map_get(&table->instances, get_instance_key(node, service));
}

static void index_instance(InstanceTable *table, Host *host, Instance *instance) {
  int32_t service_count = table->scenario->services->service_count;
  LIST_PUSH(table->arena, host->instances, instance);
  if (host->instances_by_service) {
    host->instances_by_service[instance->service] = instance;
  } else if (host->instances.count > service_count / DENSE_HOST_RATIO) {
    host->instances_by_service = NEW(table->arena, Instance *, service_count);
    for (int32_t i = 0; i < host->instances.count; i++)
      host->instances_by_service[host->instances.items[i]->service] = host->instances.items[i];
  } else {
    map_put(table->arena, &table->instances, get_instance_key(host->node, instance->service), instance);
  }
}

void instances_mark_changed(InstanceTable *table, Host *host) {
  if (host->has_changed) return;
  host->has_changed = true;
  LIST_PUSH(table->arena, table->changed_hosts, host);
}

// Call when more memory or storage may be available.
static void notify_waiters(InstanceTable *table, Host *host) {
  if (!TAILQ_EMPTY(&host->waiting) || (host->models.count && host->group->memory_bits < INFINITY))
    instances_mark_changed(table, host);
}

// Returns the change in the size of the heap's entries.
static double set_evictable(InstanceTable *table, const Instance *instance, Heap *heap, HeapEntry *entry, double bits,
                            bool is_evictable) {
  if ((is_evictable && bits > 0) == (entry->position != 0)) return 0;
  if (entry->position) {
    heap_remove(heap, entry);
    return -bits;
  }
  double key = instance->host->group->eviction == EVICTION_LFU ? (double)instance->use_count : 0;
  heap_set(table->arena, heap, entry, key, instance->last_use_order);
  return bits;
}

// As set_evictable. An instance that becomes idle is the most recently used one, so LRU needs no heap.
static double set_memory_evictable(InstanceTable *table, Instance *instance, bool is_evictable) {
  Host *host = instance->host;
  double bits = instance->group->memory_bits;
  if (host->group->eviction == EVICTION_LFU)
    return set_evictable(table, instance, &host->idle_heap, &instance->memory_entry, bits, is_evictable);
  if ((is_evictable && bits > 0) == instance->is_in_idle_list) return 0;
  instance->is_in_idle_list = !instance->is_in_idle_list;
  if (instance->is_in_idle_list)
    TAILQ_INSERT_TAIL(&host->idle_list, instance, link);
  else
    TAILQ_REMOVE(&host->idle_list, instance, link);
  return instance->is_in_idle_list ? bits : -bits;
}

// NULL if no idle instance uses memory.
static Instance *find_next_to_evict(const Host *host) {
  return host->idle_heap.count ? CONTAINER_OF(host->idle_heap.items[0].entry, Instance, memory_entry)
                               : TAILQ_FIRST(&host->idle_list);
}

// The image of a waiting instance can be evicted, since it could otherwise block the instances ahead of it forever.
static void update_eviction_order(InstanceTable *table, Instance *instance) {
  Host *host = instance->host;
  if (instance->is_preloaded) return;
  bool is_idle = instance->state == INSTANCE_WARM && !instance->user_count;
  if (host->group->memory_bits < INFINITY) host->idle_memory_bits += set_memory_evictable(table, instance, is_idle);
  if (host->group->storage_bits < INFINITY)
    host->unused_storage_bits +=
        set_evictable(table, instance, &host->unused_images, &instance->storage_entry, instance->group->image_bits,
                      instance->has_image && (is_idle || instance->state <= INSTANCE_WAITING));
}

static void release_storage(Instance *instance) {
  if (instance->holds_storage) instance->host->free_storage_bits += instance->group->image_bits;
  instance->holds_storage = instance->has_image = false;
}

static void enqueue_start(InstanceTable *table, Instance *instance) {
  instance->state = INSTANCE_WAITING;
  // A preloaded instance needs no memory, so no other delays it.
  if (instance->is_preloaded)
    TAILQ_INSERT_HEAD(&instance->host->waiting, instance, link);
  else
    TAILQ_INSERT_TAIL(&instance->host->waiting, instance, link);
  instances_mark_changed(table, instance->host);
}

void instance_stop(InstanceTable *table, Instance *instance) {
  assert(instance->state >= INSTANCE_STARTING);
  if (!instance->is_preloaded) instance->host->free_memory_bits += instance->group->memory_bits;
  if (!instance->has_image) release_storage(instance);
  instance->state = INSTANCE_STOPPED;
  instance->stops_when_idle &= instance->user_count > 0;
  if (instance->user_count) enqueue_start(table, instance);
  update_eviction_order(table, instance);
  notify_waiters(table, instance->host);
}

static double get_expiry_s(const Instance *instance) {
  return instance->idle_since_s + (instance->stops_when_idle ? 0 : instance->group->keep_alive_s);
}

// The timer is not moved at each use, so it may fire early.
static void check_keep_alive(Clock *clock, Timer *timer) {
  Instance *instance = CONTAINER_OF(timer, Instance, keep_alive_timer);
  if (instance->state != INSTANCE_WARM || instance->user_count) return;
  double expiry_s = get_expiry_s(instance);
  if (clock_is_due(clock, expiry_s))
    instance_stop(instance->host->table, instance);
  else
    timer_set(clock, timer, TIMER_BACKGROUND, expiry_s);
}

static const TimerType KEEP_ALIVE_TIMER = {.fire = check_keep_alive};

static void begin_idle_period(InstanceTable *table, Instance *instance) {
  Clock *clock = table->clock;
  if (instance->is_preloaded) return;
  instance->idle_since_s = clock->now_s;
  instance->last_use_order = clock->sequence++;
  if (instance->stops_when_idle || (!instance->keep_alive_timer.location && instance->group->keep_alive_s < INFINITY))
    timer_set(clock, &instance->keep_alive_timer, TIMER_BACKGROUND, get_expiry_s(instance));
  update_eviction_order(table, instance);
  notify_waiters(table, instance->host);
}

[[gnu::noinline]] static Instance *create_instance(InstanceTable *table, int32_t node, int32_t service) {
  const ServiceGroup *group = get_service_group(table->scenario->services, service);
  Host *host = instances_get_or_create_host(table, node);
  Instance *instance = slab_allocate(table->arena, &table->slab, table->record_size);
  bool is_preloaded = service_is_preloaded(table->scenario, group, node);
  *instance = (Instance){.group = group,
                         .host = host,
                         .service = service,
                         .is_preloaded = is_preloaded,
                         .holds_storage = is_preloaded,
                         .has_image = is_preloaded,
                         .keep_alive_timer.type = &KEEP_ALIVE_TIMER};
  index_instance(table, host, instance);
  if (group->batching == BATCHING_CONTINUOUS) LIST_PUSH(table->arena, host->models, instance);
  return instance;
}

Instance *instances_get_or_create(InstanceTable *table, int32_t node, int32_t service) {
  Instance *instance = instances_find(table, node, service);
  return instance ? instance : create_instance(table, node, service);
}

Instance *instance_acquire(InstanceTable *table, int32_t node, int32_t service) {
  Instance *instance = instances_get_or_create(table, node, service);
  instance->use_count++;
  if (instance->user_count++) return instance;
  if (instance->state == INSTANCE_STOPPED) {
    const Host *host = instance->host;
    if (instance->is_preloaded && !host->is_down &&
        clock_is_due(table->clock, host_get_preload_ready_s(host, instance->group)))
      instance->state = INSTANCE_WARM;
    else
      enqueue_start(table, instance);
  }
  update_eviction_order(table, instance);
  return instance;
}

void instance_release(InstanceTable *table, Instance *instance) {
  assert(instance->user_count > 0);
  if (--instance->user_count) return;
  if (instance->state == INSTANCE_WARM) begin_idle_period(table, instance);
  if (instance->state == INSTANCE_WAITING) instance_cancel_start(table, instance);
}

void instance_request_start(InstanceTable *table, Instance *instance) {
  assert(!instance->is_preloaded);
  instance->stops_when_idle = false;
  if (instance->state == INSTANCE_STOPPED) enqueue_start(table, instance);
  if (instance->state != INSTANCE_WARM || instance->user_count) return;
  // A temporary user moves it to the end of the order of eviction.
  instance->user_count++;
  update_eviction_order(table, instance);
  instance_release(table, instance);
}

void instance_cancel_start(InstanceTable *table, Instance *instance) {
  assert(instance->state == INSTANCE_WAITING && !instance->user_count);
  TAILQ_REMOVE(&instance->host->waiting, instance, link);
  instance->state = INSTANCE_STOPPED;
  instance->stops_when_idle = false;
  notify_waiters(table, instance->host);
}

void instance_set_warm(InstanceTable *table, Instance *instance) {
  assert(instance->state == INSTANCE_STARTING && instance->has_image);
  instance->state = INSTANCE_WARM;
  if (!instance->user_count) begin_idle_period(table, instance);
}

void host_reserve_memory(InstanceTable *table, Host *host, double bits) {
  assert(bits <= host_get_available_bits(host));
  for (Instance *evicted; host->free_memory_bits < bits && (evicted = find_next_to_evict(host));) {
    instance_stop(table, evicted);
    prefetch(find_next_to_evict(host));
  }
  host->free_memory_bits -= bits;
}

void host_release_memory(InstanceTable *table, Host *host, double bits) {
  host->free_memory_bits += bits;
  notify_waiters(table, host);
}

static void reserve_storage(InstanceTable *table, Host *host, double bits) {
  while (host->free_storage_bits < bits && host->unused_images.count) {
    Instance *evicted = CONTAINER_OF(host->unused_images.items[0].entry, Instance, storage_entry);
    if (evicted->state == INSTANCE_WARM) instance_stop(table, evicted);
    release_storage(evicted);
    update_eviction_order(table, evicted);
  }
  host->free_storage_bits -= bits;
}

// Memory and storage are reserved together, so no instance holds one while it waits for the other.
Instance *host_start_next(InstanceTable *table, Host *host) {
  Instance *instance = TAILQ_FIRST(&host->waiting);
  if (!instance || host->is_down) return nullptr;
  double memory_bits = instance->is_preloaded ? 0 : instance->group->memory_bits;
  double storage_bits = instance->holds_storage ? 0 : instance->group->image_bits;
  if (memory_bits > 0 && !TAILQ_EMPTY(&host->blocked_models)) return nullptr;
  if (memory_bits > host_get_available_bits(host) || storage_bits > host->free_storage_bits + host->unused_storage_bits)
    return nullptr;
  TAILQ_REMOVE(&host->waiting, instance, link);
  instance->state = INSTANCE_STARTING;
  update_eviction_order(table, instance);
  reserve_storage(table, host, storage_bits);
  host_reserve_memory(table, host, memory_bits);
  instance->holds_storage = true;
  return instance;
}
