#include "sim/reward/round_trips.h"

constexpr int MIN_INDEX_BITS = 6;
constexpr int MAX_INDEX_BITS = 14;
constexpr int ENTRIES_PER_CELL = 8;

// The cache is direct-mapped: an entry replaces the one that has its index.
struct RoundTripEntry {
  uint64_t key; // 0 if it is empty
  RoundTrip paths;
};

static RoundTrip find_round_trip(Sim *sim, const Job *job, int32_t node, RoundTripKind kind) {
  auto find_path = kind == ROUND_TRIP_BEST ? sim_get_best_path : sim_get_intact_path;
  return (RoundTrip){find_path(sim, job, job->source, node), find_path(sim, job, node, job->source)};
}

RoundTrip round_trip_cache_get(RoundTripCache *cache, Arena *arena, Sim *sim, const Job *job, int32_t node,
                               RoundTripKind kind) {
  const Scenario *scenario = sim_get_scenario(sim);
  // A scenario for ns-3 trains on the flow model, whose paths differ under packet loss.
  if (node == job->source || job->cell == NO_CELL || job->radio_bps[UP] > 0 || job->radio_bps[DOWN] > 0 ||
      scenario->network == NETWORK_NS3)
    return find_round_trip(sim, job, node, kind);
  if (!cache->entries) {
    int bits = MIN_INDEX_BITS;
    while (bits < MAX_INDEX_BITS && (1 << bits) / ENTRIES_PER_CELL < scenario->cell_count) bits++;
    *cache = (RoundTripCache){NEW(arena, RoundTripEntry, (size_t)1 << bits), bits};
  }
  uint64_t key = (uint64_t)(job->cell + 1) << 33 | (uint64_t)node << 1 | kind;
  RoundTripEntry *entry = &cache->entries[hash_mix(0, key) >> (64 - cache->index_bits)];
  if (entry->key != key) *entry = (RoundTripEntry){key, find_round_trip(sim, job, node, kind)};
  return entry->paths;
}
