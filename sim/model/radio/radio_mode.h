// The settings of Wi-Fi or LTE that correspond to a radio's `rate`.
#pragma once

#include "sim/scenario/scenario.h"

typedef struct {
  double rate_bps;                  // the peak rate of the physical layer
  int32_t width_mhz, mcs, antennas; // of Wi-Fi
  int32_t resource_blocks;          // of LTE
} RadioMode;

// The mode whose rate is nearest. Among equals: one antenna, then the narrowest channel.
RadioMode find_radio_mode(Technology technology, double rate_bps);
