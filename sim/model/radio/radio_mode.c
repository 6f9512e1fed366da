#include "sim/model/radio/radio_mode.h"

#include "sim/core/arena.h"

#include <math.h>

static void update_nearest_mode(RadioMode *best, RadioMode other, double rate_bps) {
  if (!best->rate_bps || fabs(other.rate_bps - rate_bps) < fabs(best->rate_bps - rate_bps)) *best = other;
}

// 802.11ac with the long guard interval: data subcarriers x bits on each, every 4 us.
static RadioMode find_wifi_mode(double rate_bps) {
  static const int32_t SUBCARRIERS[] = {52, 108, 234, 468};
  static const int32_t SIXTHS_OF_BITS[] = {3, 6, 9, 12, 18, 24, 27, 30, 36, 40};
  RadioMode best = {0};
  for (int32_t antennas = 1; antennas <= 2; antennas++)
    for (int width = 0; width < COUNT_OF(SUBCARRIERS); width++)
      for (int32_t mcs = 0; mcs < COUNT_OF(SIXTHS_OF_BITS); mcs++) {
        int32_t sixths = antennas * SUBCARRIERS[width] * SIXTHS_OF_BITS[mcs], symbol_bits = sixths / 6;
        // The standard leaves out modes whose symbols would hold a fraction of a bit.
        if (sixths % 6 == 0)
          update_nearest_mode(&best, (RadioMode){symbol_bits * 250e3, 20 << width, mcs, antennas, 0}, rate_bps);
      }
  return best;
}

// The largest transport block of each bandwidth, once a millisecond.
static RadioMode find_lte_mode(double rate_bps) {
  static const int32_t BLOCKS[] = {6, 15, 25, 50, 75, 100};
  static const int32_t BLOCK_BITS[] = {4392, 11064, 18336, 36696, 55056, 75376};
  RadioMode best = {0};
  for (int i = 0; i < COUNT_OF(BLOCKS); i++)
    update_nearest_mode(&best, (RadioMode){.rate_bps = BLOCK_BITS[i] * 1e3, .resource_blocks = BLOCKS[i]}, rate_bps);
  return best;
}

RadioMode find_radio_mode(Technology technology, double rate_bps) {
  return technology == TECHNOLOGY_WIFI ? find_wifi_mode(rate_bps) : find_lte_mode(rate_bps);
}
