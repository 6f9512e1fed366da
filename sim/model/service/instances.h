// The service module: which instances and images each node holds, and which to evict. It calls nothing above it: the
// engine downloads images, times start-ups and runs batches.
#pragma once

#include "sim/core/clock.h"
#include "sim/core/map.h"
#include "sim/core/pool.h"
#include "sim/scenario/scenario.h"

#include <sys/queue.h>

typedef enum : uint8_t {
  INSTANCE_STOPPED,
  INSTANCE_WAITING,  // waits for memory or storage, or for its node to come up
  INSTANCE_STARTING, // has its memory and storage; downloads its image or starts up
  INSTANCE_WARM,
} InstanceState;

typedef struct Instance Instance;
typedef struct InstanceTable InstanceTable;
typedef TAILQ_HEAD(InstanceList, Instance) InstanceList;

// A node's memory and storage. The free amounts exclude what preloaded services use, and may be infinite.
typedef struct {
  InstanceTable *table;
  const NodeGroup *group;
  int32_t node;
  bool is_down;
  bool has_changed; // is in `changed_hosts`
  double free_memory_bits, free_storage_bits;
  double idle_memory_bits, unused_storage_bits; // of the entries of the three collections below
  // In order of eviction; empty where the capacity is unlimited. Idle instances are in the first under LRU, and in the
  // second under LFU.
  InstanceList idle_list;
  Heap idle_heap, unused_images;
  InstanceList waiting;            // in order of their first request
  double up_since_s;               // when it came up after a fault; otherwise -infinity
  LIST(Instance *) instances;      // all that have a record
  Instance **instances_by_service; // replaces the table's map once it has many; otherwise NULL
  LIST(Instance *) models;         // the language models among them
  // Kept by the engine: models with no batch, whose first request waits for KV cache. They precede `waiting`.
  InstanceList blocked_models;
} Host;

// A service on a node. The record lasts for the episode, through stops and starts.
struct Instance {
  const ServiceGroup *group;
  Host *host;
  int32_t service;
  int32_t user_count; // parts that are assigned to it and not yet computed
  InstanceState state;
  bool is_preloaded;
  bool stops_when_idle; // its owner may set it while it has users; a stop without users clears it
  bool is_in_idle_list;
  bool holds_storage, has_image; // an image that is being downloaded holds storage
  HeapEntry memory_entry, storage_entry;
  int64_t use_count;
  uint64_t last_use_order;
  double idle_since_s;
  Timer keep_alive_timer;
  TAILQ_ENTRY(Instance) link; // in `waiting`, `blocked_models` or `idle_list`
};

struct InstanceTable {
  Clock *clock;
  const Scenario *scenario;
  size_t record_size;
  Arena *arena; // of the current episode
  Slab slab;
  Host **hosts; // by node; each is created when it first has a user or a fault
  Map instances;
  LIST(Host *) changed_hosts; // have released memory or gained a waiting instance; the engine empties the list
};

// Discards all instances; their timers must not be set. Each instance is the start of a zeroed record of
// `record_size` bytes, which its owner may extend.
void instances_begin_episode(InstanceTable *table, Clock *clock, const Scenario *scenario, size_t record_size);
Host *instances_get_or_create_host(InstanceTable *table, int32_t node);
// NULL if the instance has no record yet.
Instance *instances_find(const InstanceTable *table, int32_t node, int32_t service);
Instance *instances_get_or_create(InstanceTable *table, int32_t node, int32_t service);
void instances_mark_changed(InstanceTable *table, Host *host);

// When a preloaded instance that is stopped would be warm: at once, except just after a repair.
static inline double host_get_preload_ready_s(const Host *host, const ServiceGroup *group) {
  return host->up_since_s + group->startup_s;
}

// Adds a user, which protects the instance from eviction. A stopped instance becomes warm if it is preloaded and
// ready, and otherwise waits.
Instance *instance_acquire(InstanceTable *table, int32_t node, int32_t service);
void instance_release(InstanceTable *table, Instance *instance);
// Without adding a user: a stopped instance waits to start, and an idle one counts as just used. It is not preloaded.
void instance_request_start(InstanceTable *table, Instance *instance);
// Stops a waiting instance that has no user.
void instance_cancel_start(InstanceTable *table, Instance *instance);

// Reserves the memory and storage of the host's next waiting instance, evicting as needed, and returns it in the state
// INSTANCE_STARTING. Returns NULL if none waits, or the first does not fit yet.
Instance *host_start_next(InstanceTable *table, Host *host);
void instance_set_warm(InstanceTable *table, Instance *instance);
// Frees its memory, and the storage of an incomplete image. If it has users, it waits to start again.
void instance_stop(InstanceTable *table, Instance *instance);

// The memory that is free, or that evicting idle instances would free.
static inline double host_get_available_bits(const Host *host) {
  return host->free_memory_bits + host->idle_memory_bits;
}

// `bits` is at most host_get_available_bits.
void host_reserve_memory(InstanceTable *table, Host *host, double bits);
void host_release_memory(InstanceTable *table, Host *host, double bits);
