#include "sim/model/network/couplings.h"

#include "sim/core/min_max.h"

#include <math.h>

constexpr double INITIAL_HEADROOM = 1.25;

// Knuth's TwoSum.
static inline void add_to_sum(CompensatedSum *sum, double term) {
  double value = sum->value + term, rounded_term = value - sum->value;
  sum->error += (sum->value - (value - rounded_term)) + (term - rounded_term);
  sum->value = value;
}

// Allocation

static void acquire_load(Couplings *couplings, Link *link) {
  if (link->load) return;
  LinkLoad *load = couplings->free_loads ?: slab_allocate(couplings->arena, &couplings->slab, sizeof *load);
  couplings->free_loads = load->next_free;
  load->headroom = INITIAL_HEADROOM;
  load->is_tight = link->own_transfer_count && link_is_contended(link);
  load->solve_id = -1;
  link->load = load;
}

static void release_unused_load(Couplings *couplings, Link *link) {
  LinkLoad *load = link->load;
  if (load->couplings || load->tight_couplings.count || load->slack_couplings.count) return;
  load->next_free = couplings->free_loads;
  couplings->free_loads = load;
  link->load = nullptr;
}

static Coupling **get_bucket(const Couplings *couplings, const Link *bottleneck, const Link *link) {
  uint64_t hash = ((uintptr_t)bottleneck * 0x9e3779b97f4a7c15U + (uintptr_t)link) * 0xbf58476d1ce4e5b9U;
  return &couplings->buckets[hash >> 32 & (couplings->bucket_count - 1)];
}

static void insert_in_bucket(const Couplings *couplings, Coupling *coupling) {
  Coupling **bucket = get_bucket(couplings, coupling->bottleneck, coupling->link);
  coupling->next_in_bucket = *bucket;
  *bucket = coupling;
}

static void grow_buckets(Couplings *couplings) {
  Coupling **old_buckets = couplings->buckets;
  uint32_t old_count = couplings->bucket_count, count = old_count ? 4 * old_count : 256;
  couplings->buckets = NEW(couplings->arena, Coupling *, count);
  couplings->bucket_count = count;
  for (uint32_t i = 0; i < old_count; i++)
    for (Coupling *coupling = old_buckets[i], *next; coupling; coupling = next) {
      next = coupling->next_in_bucket;
      insert_in_bucket(couplings, coupling);
    }
  arena_free(old_buckets);
}

// A new coupling must be reserved at once.
static Coupling *get_or_create_coupling(Couplings *couplings, Link *bottleneck, Link *link) {
  if (2 * couplings->coupling_count >= couplings->bucket_count) grow_buckets(couplings);
  Coupling **bucket = get_bucket(couplings, bottleneck, link);
  for (Coupling *coupling = *bucket; coupling; coupling = coupling->next_in_bucket)
    if (coupling->bottleneck == bottleneck && coupling->link == link) return coupling;
  acquire_load(couplings, bottleneck);
  acquire_load(couplings, link);
  Coupling *coupling = couplings->free_couplings ?: slab_allocate(couplings->arena, &couplings->slab, sizeof *coupling);
  couplings->free_couplings = coupling->next;
  couplings->coupling_count++;
  coupling->bottleneck = bottleneck;
  coupling->link = link;
  coupling->usage = (CompensatedSum){};
  coupling->reserved_level = coupling->reserved_usage = 0;
  coupling->next_in_bucket = *bucket;
  *bucket = coupling;
  coupling->previous = nullptr;
  coupling->next = link->load->couplings;
  if (coupling->next) coupling->next->previous = coupling;
  return link->load->couplings = coupling;
}

static void remove_from_tight_list(Coupling *coupling) {
  if (!coupling->tight_position) return;
  LinkLoad *load = coupling->bottleneck->load;
  Coupling *last = load->tight_couplings.items[--load->tight_couplings.count];
  load->tight_couplings.items[coupling->tight_position - 1] = last;
  last->tight_position = coupling->tight_position;
  coupling->tight_position = 0;
}

static void free_coupling(Couplings *couplings, Coupling *coupling) {
  Link *link = coupling->link, *bottleneck = coupling->bottleneck;
  LinkLoad *load = link->load;
  Coupling **cursor = get_bucket(couplings, bottleneck, link);
  while (*cursor != coupling) cursor = &(*cursor)->next_in_bucket;
  *cursor = coupling->next_in_bucket;
  *(coupling->previous ? &coupling->previous->next : &load->couplings) = coupling->next;
  if (coupling->next) coupling->next->previous = coupling->previous;
  remove_from_tight_list(coupling);
  heap_remove(&bottleneck->load->slack_couplings, &coupling->slack_entry);
  if (load->couplings) {
    add_to_sum(&load->reserved_usage, -coupling->reserved_usage);
  } else {
    load->reserved_usage = (CompensatedSum){};
    load->max_foreign_level = 0;
  }
  if (link->own_transfer_count && link->is_shared) couplings_mark_unsolved(couplings, link);
  coupling->next = couplings->free_couplings;
  couplings->free_couplings = coupling;
  couplings->coupling_count--;
  release_unused_load(couplings, link);
  release_unused_load(couplings, bottleneck);
}

// Reservations

static inline bool is_top_hop_weighted(const Coupling *coupling) {
  return coupling->weighted_hops.count && (!coupling->unit_hops || coupling->weighted_hops.items[0].key < 1);
}

Hop *coupling_get_top_hop(const Coupling *coupling) {
  return is_top_hop_weighted(coupling) ? CONTAINER_OF(coupling->weighted_hops.items[0].entry, Hop, coupling_entry)
                                       : coupling->unit_hops;
}

double coupling_get_top_level(const Coupling *coupling) {
  double level = coupling->bottleneck->level;
  return is_top_hop_weighted(coupling) ? level / coupling->weighted_hops.items[0].key : level;
}

double link_compute_foreign_usage(const Link *link) {
  double usage = 0;
  for (const Coupling *coupling = link->load ? link->load->couplings : nullptr; coupling; coupling = coupling->next)
    usage += coupling->bottleneck->level * compensated_sum_get(coupling->usage);
  return usage;
}

// An infinite level counts as no usage. The link is marked, and the solver then moves those transfers to it.
static inline void reserve_usage(Couplings *couplings, Coupling *coupling) {
  Link *link = coupling->link;
  LinkLoad *load = link->load;
  bool is_finite = coupling->reserved_level < INFINITY;
  double usage = is_finite ? coupling->reserved_level * compensated_sum_get(coupling->usage) : 0;
  add_to_sum(&load->reserved_usage, -coupling->reserved_usage);
  add_to_sum(&load->reserved_usage, usage);
  coupling->reserved_usage = usage;
  if (!is_finite) load->max_foreign_level = INFINITY;
  if (link->own_transfer_count || !is_finite || compensated_sum_get(load->reserved_usage) > link->capacity)
    couplings_mark_unsolved(couplings, link);
}

static inline void reserve_tight(Couplings *couplings, Coupling *coupling) {
  LinkLoad *load = coupling->link->load;
  coupling->reserved_level = coupling->bottleneck->level;
  load->max_foreign_level = max_double(load->max_foreign_level, coupling_get_top_level(coupling));
  reserve_usage(couplings, coupling);
}

static void set_slack_level(const Couplings *couplings, Coupling *coupling, double level) {
  if (coupling->slack_entry.position && coupling->reserved_level == level) return;
  remove_from_tight_list(coupling);
  coupling->reserved_level = level;
  heap_set(couplings->arena, &coupling->bottleneck->load->slack_couplings, &coupling->slack_entry, level, 0);
}

// A link without contention limits each transfer, not their sum.
static void reserve_uncontended(Couplings *couplings, Coupling *coupling) {
  Link *link = coupling->link;
  double level = coupling->bottleneck->level;
  double max_level = link->capacity * (is_top_hop_weighted(coupling) ? coupling->weighted_hops.items[0].key : 1);
  if (level > max_level) couplings_mark_unsolved(couplings, link);
  coupling->reserved_usage = 0;
  set_slack_level(couplings, coupling, max_double(level, max_level));
}

// With `keeps_level`, a reserved level that still suffices is not recomputed.
static void reserve(Couplings *couplings, Coupling *coupling, bool keeps_level) {
  const Link *link = coupling->link;
  LinkLoad *source = coupling->bottleneck->load;
  if (!link_is_contended(link)) {
    reserve_uncontended(couplings, coupling);
  } else if (link->load->is_tight) {
    if (!coupling->tight_position) {
      heap_remove(&source->slack_couplings, &coupling->slack_entry);
      LIST_PUSH(couplings->arena, source->tight_couplings, coupling);
      coupling->tight_position = source->tight_couplings.count;
    }
    reserve_tight(couplings, coupling);
  } else {
    double level = coupling->bottleneck->level;
    if (!keeps_level || !coupling->slack_entry.position || level > coupling->reserved_level)
      set_slack_level(couplings, coupling, level * link->load->headroom);
    reserve_usage(couplings, coupling);
  }
}

void couplings_renew_reservations(Couplings *couplings, Link *link) {
  LinkLoad *load = link->load;
  load->reserved_usage = (CompensatedSum){};
  load->max_foreign_level = 0;
  for (Coupling *coupling = load->couplings; coupling; coupling = coupling->next) {
    coupling->reserved_usage = 0;
    reserve(couplings, coupling, false);
  }
}

void couplings_propagate_level(Couplings *couplings, const Link *bottleneck) {
  const LinkLoad *load = bottleneck->load;
  if (!load) return;
  for (int32_t i = 0; i < load->tight_couplings.count; i++) reserve_tight(couplings, load->tight_couplings.items[i]);
  while (heap_get_min_key(&load->slack_couplings) < bottleneck->level)
    reserve(couplings, CONTAINER_OF(load->slack_couplings.items[0].entry, Coupling, slack_entry), false);
}

// Routes

static inline void add_usage(const Hop *hop, int32_t transfer_count) {
  double weight = hop->route->bottleneck->weight;
  add_to_sum(&hop->coupling->usage, weight == hop->weight ? transfer_count : transfer_count * (weight / hop->weight));
}

void couplings_add_route(Couplings *couplings, Route *route) {
  const Hop *bottleneck = route->bottleneck;
  for (Hop *hop = route->hops; hop < route->hops + route->constraint_count; hop++) {
    if (hop == bottleneck) continue;
    Coupling *coupling = hop->coupling = get_or_create_coupling(couplings, bottleneck->link, hop->link);
    if (hop->weight == bottleneck->weight) {
      hop->previous_coupled = nullptr;
      hop->next_coupled = coupling->unit_hops;
      if (hop->next_coupled) hop->next_coupled->previous_coupled = hop;
      coupling->unit_hops = hop;
    } else {
      heap_set(couplings->arena, &coupling->weighted_hops, &hop->coupling_entry, hop->weight / bottleneck->weight, 0);
    }
    add_usage(hop, route->transfer_count);
    reserve(couplings, coupling, true);
  }
}

void couplings_remove_route(Couplings *couplings, Route *route) {
  for (Hop *hop = route->hops; hop < route->hops + route->constraint_count; hop++) {
    if (hop == route->bottleneck) continue;
    Coupling *coupling = hop->coupling;
    if (hop->coupling_entry.position) {
      heap_remove(&coupling->weighted_hops, &hop->coupling_entry);
    } else {
      *(hop->previous_coupled ? &hop->previous_coupled->next_coupled : &coupling->unit_hops) = hop->next_coupled;
      if (hop->next_coupled) hop->next_coupled->previous_coupled = hop->previous_coupled;
    }
    if (coupling->unit_hops || coupling->weighted_hops.count) {
      add_usage(hop, -route->transfer_count);
      reserve(couplings, coupling, true);
    } else {
      free_coupling(couplings, coupling);
    }
  }
}

void couplings_change_transfer_count(Couplings *couplings, const Route *route, int32_t change) {
  for (const Hop *hop = route->hops; hop < route->hops + route->constraint_count; hop++) {
    if (hop == route->bottleneck) continue;
    add_usage(hop, change);
    reserve(couplings, hop->coupling, true);
  }
}
