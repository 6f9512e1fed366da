// The state behind radio_access.h, and the rate, share and usage of one flow. The structs are private to both.
#pragma once

#include "sim/model/network/state.h"
#include "sim/model/radio/interference.h"

// What a transfer has used of its radio since it entered its route.
typedef struct {
  double airtime_s; // under OFDMA, time multiplied by the fraction of the band
  double transmit_j;
  double sinr_integral_s, duration_s; // the linear SINR over the time in which it had any of the band
} RadioUsage;

typedef struct DeviceChannel DeviceChannel;

// The transfers that divide one capacity: a cell's in one direction or, under `per_device`, a device's. A flow with a
// share, and every OFDMA upload, has a link of its own whose capacity is its fraction. The others share the rest.
typedef struct {
  Link *common_link;
  RadioFlow *reserved_flows; // those with their own link
  bool is_changed;
} SharePool;

struct RadioFlow {
  const Transfer *transfer; // NULL for a forecast
  Hop *hop;
  DeviceChannel *channel;
  RadioFlow *next, *previous; // in `channel`
  double power_w, sinr;
  double fraction; // of the capacity, if it is reserved
  bool is_reserved, divides_band;
  RadioUsage usage; // until `settled_s`, when its transfer had sent `settled_bits`
  double settled_s, settled_bits;

  const Allocation *allocation;
  int32_t sibling_count; // flows with this allocation, itself included
  RadioFlow *next_reserved, *previous_reserved;
  Link own_link;
};

// The flows of one device in one direction.
struct DeviceChannel {
  Connection connection;
  Link *cell_link;
  RadioFlow *flows;
  SharePool *pool;
  double gain, interference_w;
  double default_power_w;
  int32_t transfer_count;     // flows that are not forecasts
  int32_t custom_power_count; // those of them whose power is not the default
  int32_t list_index;
  bool interferes;    // `connection` is added
  bool may_be_unused; // it is in `unused_channels`

  SharePool own_pool; // under `per_device`
  Link own_link;
};

struct RadioAccess {
  Interference *interference; // NULL unless `has_channel_numbers`
  DeviceChannel **channels;   // by 2 x device index + Direction
  SharePool *cell_pools;      // by 2 x cell + Direction
  bool *is_cell_controlled;   // by 2 x cell + Direction
  bool has_channel_numbers;
  bool has_device_powers; // some group has its own `transmit_power`
  LIST(DeviceChannel *) all_channels, unused_channels, changed_channels;
  LIST(SharePool *) changed_pools;
  LIST(RadioFlow *) removed_flows;
  Pool flow_pool, channel_pool;
};

static inline double compute_sinr(const LinkSpec *spec, double signal_w, double interference_w) {
  return signal_w / (spec->channel.noise_w + interference_w);
}

// Until now. `sent_bits` is what its transfer has sent until now.
RadioUsage radio_flow_get_usage(const Network *network, const RadioFlow *flow, double sent_bits);
// An upper bound of the power that the flow's device draws for it. It is constant.
double radio_flow_get_peak_power_w(const Network *network, const RadioFlow *flow);

// For a forecast: a flow that is not counted leaves its share to the others.
void radio_flow_set_counted(Network *network, RadioFlow *flow, bool is_counted);

// Sets the flow's SINR, and returns its rate for each unit of its fraction.
double radio_flow_compute_weight(RadioFlow *flow);
// Moves the usage until now, when its transfer has sent `sent_bits`, into `flow->usage`.
void radio_flow_settle_usage(const Network *network, RadioFlow *flow, double sent_bits);
// Call after the channel's gain or interference has changed.
void device_channel_update_weights(Network *network, const DeviceChannel *channel);

// Both mark the flow's pool as changed. `flow->is_reserved` is true.
void radio_flow_reserve_fraction(Network *network, RadioFlow *flow);
void radio_flow_release_fraction(Network *network, RadioFlow *flow);
void share_pool_mark_changed(Network *network, SharePool *pool);
// Sets the capacity of each of its links.
void share_pool_update(Network *network, SharePool *pool);
