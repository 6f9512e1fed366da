// The arrivals of all open-loop workloads, merged in order of time, then workload, then source, and drawn as time
// advances.
#pragma once

#include "sim/core/heap.h"
#include "sim/model/engine/on_off.h"
#include "sim/scenario/scenario.h"

typedef struct {
  double time_s; // infinite past the last
  int32_t workload, source;
  const TraceRow *row; // NULL unless it comes from a trace; valid until the next arrival is popped
} Arrival;

typedef struct ArrivalProcess ArrivalProcess;

constexpr int ARRIVAL_LOOKAHEAD = 4;

typedef struct {
  Arena *arena;
  const Scenario *scenario;
  Heap upcoming;
  double instant_s;          // of the last arrival drawn; times that differ from it by rounding are replaced by it
  ArrivalProcess *processes; // by workload
  Arrival lookahead[ARRIVAL_LOOKAHEAD]; // a ring buffer, so that their data can be prefetched
  unsigned popped_count;
  TraceRow rows[2 * ARRIVAL_LOOKAHEAD]; // a ring buffer of copies, since a trace holds one block at a time
  unsigned row_count;
  bool records_arrivals; // for arrivals_redraw; set in a region
  double last_popped_s;  // only with `records_arrivals`
} ArrivalStream;

void arrivals_create(Arena *arena, const Scenario *scenario, ArrivalStream *stream);
void arrivals_begin_episode(ArrivalStream *stream, EpisodeSeed episode_seed);
Arrival arrivals_pop(ArrivalStream *stream);
// Replaces the random arrivals after `now_s` by others of the same distribution, given those that have been popped.
// On and off periods and the phases of periodic sources are kept. Requires `records_arrivals`.
void arrivals_redraw(ArrivalStream *stream, uint64_t seed, double now_s);
bool arrivals_are_endless(const Scenario *scenario);

// Orders simultaneous arrivals.
static inline uint64_t get_arrival_rank(int32_t workload, int32_t source) {
  return (uint64_t)workload << 32 | (uint32_t)source;
}

static inline const Arrival *arrivals_peek(const ArrivalStream *stream) {
  return &stream->lookahead[stream->popped_count % ARRIVAL_LOOKAHEAD];
}

// Infinite when there are no more.
static inline double arrivals_peek_time_s(const ArrivalStream *stream) {
  return arrivals_peek(stream)->time_s;
}

static inline int32_t arrivals_peek_source(const ArrivalStream *stream, int offset) {
  return stream->lookahead[(stream->popped_count + offset) % ARRIVAL_LOOKAHEAD].source;
}
