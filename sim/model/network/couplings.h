// The solver's sums. The transfers that have one bottleneck and cross one other link form a coupling, so a change of a
// level costs the number of its couplings, not of its transfers.
//
// A link that is nearly saturated is tight: it follows every change of the levels coupled to it. Any other link
// reserves capacity for a level above the current one, and is not visited until that level is exceeded.
#pragma once

#include "sim/core/pool.h"
#include "sim/model/network/link.h"

// A sum from which terms are subtracted again. `error` keeps small terms from vanishing in the rounding of large ones.
typedef struct {
  double value, error;
} CompensatedSum;

struct Coupling {
  Link *bottleneck, *link;
  CompensatedSum usage;                  // of the capacity of `link`, for each unit of the bottleneck's level
  double reserved_level, reserved_usage; // the bottleneck's level that `link` has allowed for, times `usage`
  Hop *unit_hops;                        // those that have the weight of their route's bottleneck hop
  Heap weighted_hops;                    // the others, by their weight divided by that one
  HeapEntry slack_entry, capture_entry;
  int32_t tight_position;    // its index in `tight_couplings` plus 1, or 0
  Coupling *next, *previous; // of `link`
  Coupling *next_in_bucket;
};

// Exists while a link is part of a coupling.
struct LinkLoad {
  // As a crossed link
  Coupling *couplings;
  CompensatedSum reserved_usage;
  double max_foreign_level; // an upper bound on the capacity that one transfer of its couplings uses
  double headroom;          // reserved levels are this multiple of the actual ones, unless it `is_tight`
  bool is_tight;

  // As a bottleneck
  LIST(Coupling *) tight_couplings;
  Heap slack_couplings; // by `reserved_level`

  // rate_solver.c: the convergence of its level
  int64_t solve_id;
  double last_step, last_step_ratio;

  LinkLoad *next_free;
};

typedef struct {
  Arena *arena;
  Coupling **buckets; // a chained hash table, by both links
  uint32_t bucket_count, coupling_count;
  Coupling *free_couplings; // these keep their arrays
  LinkLoad *free_loads;
  Slab slab;
  LIST(Link *) unsolved_links;
} Couplings;

// Queues `link` for the solver, once.
static inline void couplings_mark_unsolved(Couplings *couplings, Link *link) {
  if (link->is_unsolved) return;
  link->is_unsolved = true;
  LIST_PUSH(couplings->arena, couplings->unsolved_links, link);
}

// These mark each link whose constraint may be violated, or whose level may rise, as unsolved.

// Adds the hops of `route` other than `route->bottleneck`, with all its transfers, or removes them.
void couplings_add_route(Couplings *couplings, Route *route);
void couplings_remove_route(Couplings *couplings, Route *route);
// `route` stays added, and has `change` more transfers.
void couplings_change_transfer_count(Couplings *couplings, const Route *route, int32_t change);
// Call when the level of `bottleneck` has changed.
void couplings_propagate_level(Couplings *couplings, const Link *bottleneck);

// Renews the reservations of `link`, which has a `load`, from the current levels. Call it after changing `is_tight`,
// `headroom` or the capacity.
void couplings_renew_reservations(Couplings *couplings, Link *link);
// The capacity of `link` that transfers with other bottlenecks use.
double link_compute_foreign_usage(const Link *link);

// The hop whose transfers each use the most capacity.
Hop *coupling_get_top_hop(const Coupling *coupling);
// The capacity that each transfer of that hop uses.
double coupling_get_top_level(const Coupling *coupling);

static inline double compensated_sum_get(CompensatedSum sum) {
  return sum.value + sum.error;
}

// Whether transfers compete for the capacity of `link`. Otherwise its level is its capacity.
static inline bool link_is_contended(const Link *link) {
  return link->is_shared && link->capacity < __builtin_inf();
}
