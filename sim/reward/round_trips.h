// The paths between a job's source and a server that rewards are scaled and bounded by. Unless the source has a radio
// rate of its own, they depend only on its cell, so they are cached.
#pragma once

#include "sim/model/engine/view.h"

typedef enum { ROUND_TRIP_INTACT, ROUND_TRIP_BEST } RoundTripKind; // as sim_get_intact_path and sim_get_best_path

typedef struct {
  Path up, down;
} RoundTrip;

typedef struct RoundTripEntry RoundTripEntry;

// All zeros is an empty cache. One cache serves the simulations of one scenario.
typedef struct {
  RoundTripEntry *entries;
  int index_bits;
} RoundTripCache;

RoundTrip round_trip_cache_get(RoundTripCache *cache, Arena *arena, Sim *sim, const Job *job, int32_t node,
                               RoundTripKind kind);
