// What one direction of a link has carried, over finished episodes and after each one's warm-up.
#pragma once

#include "sim/scenario/scenario.h"

typedef struct {
  int64_t packets, drops, retransmissions;
} PacketCounts;

typedef struct {
  LinkId id;
  Direction direction;
  double bits, energy_j;
  Charges charges;
  double device_energy_j; // the part of `energy_j` that devices supply
  double utilization;   // the fraction of its capacity, or of its airtime, used until `duration`; 0 if it is unlimited
  PacketCounts packets; // zeros in the flow model
} LinkUsage;
