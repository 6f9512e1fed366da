// Estimates the load on a scenario's nodes and links from mean values.
#pragma once

#include "sim/scenario/scenario.h"

// The values below RESOURCE_RADIO are the tiers.
typedef enum {
  RESOURCE_RADIO = TIER_COUNT,
  RESOURCE_UPLINK,
  RESOURCE_MEC,
  RESOURCE_OTHER_LINK,
  RESOURCE_COUNT
} ResourceKind;

// The busiest resource of one kind.
typedef struct {
  double busy_s;                    // for one episode's jobs at full capacity; 0 if its capacity is not shared
  char name[sizeof(GraphName) + 8]; // empty if none of the kind is used
} PeakLoad;

typedef struct {
  PeakLoad peaks[RESOURCE_COUNT];
  double cycles;                  // on all nodes
  bool has_unreachable_jobs;      // some jobs cannot reach the tier, and are counted where they can run
  bool has_unknown_wired_traffic; // some traffic between servers depends on the placement, and is omitted
} OfferedLoad;

// Returns the total speed of all cores; infinite if the node has no queue.
double get_node_capacity_hz(const Scenario *scenario, int32_t node);

// Returns the first wired link that is not an uplink, or NULL.
const LinkSpec *find_backhaul_link(const NetworkGraph *graph);

// Estimates the load if every unpinned task runs on `tier`. Devices with positions are spread evenly over the radios.
// A closed loop has the rate that it would have if its jobs never waited.
OfferedLoad estimate_offered_load(Arena *arena, const Scenario *scenario, Tier tier);
// The same without closed loops, which cannot make a backlog grow.
OfferedLoad estimate_open_load(Arena *arena, const Scenario *scenario, Tier tier);
