// The radio module: the position, serving cell and rates of each device. It has no timers. Its caller advances it,
// and takes the handovers that result.
#pragma once

#include "sim/model/radio/coverage.h"
#include "sim/model/radio/mobility.h"
#include "sim/model/radio/patch_cache.h"

typedef struct {
  Point position;                 // cached; read it with radio_get_position
  int32_t cell;                   // the serving cell or, out of coverage, the last one
  bool in_coverage, is_connected; // a handover interrupts the connection
  bool is_paused;                 // see radio_pause_devices
  float max_radius_m;             // see Association
  int32_t moving_index;           // in `moving_devices`; -1 if it is stationary
  double rates_bps[2];            // cached; read it with radio_get_rates_bps
  double gain;                    // cached; read it with radio_get_gain
  int64_t rates_tick;             // for which `rates_bps` and `gain` are valid; -1 for none
} Device;

// `to_cell` is NO_CELL on leaving coverage, and `from_cell` on regaining it.
typedef struct {
  int32_t node, from_cell, to_cell;
} Handover;

// Read-only outside this module.
typedef struct {
  Device *devices;      // by node - first_device; NULL unless devices are tracked
  int32_t first_device; // the node index of the first device
  int32_t device_count;
  const Scenario *scenario; // with the random positions of the current replication
  const Scenario *base_scenario;
  Arena *arena;
  Arena *layout_arena; // owns `scenario` and `coverage` once they differ from those of replication 0
  uint64_t layout_seed;
  int32_t layout_replication;
  LIST(const LinkSpec *) specs; // of the cells' radios, each once
  Coverage *coverage;
  LIST(MobilityState) moving_devices; // by ascending node
  LIST(int32_t) active_devices;       // the indices of those that are not paused
  int64_t
      *due_ticks; // by that index: the device keeps its cell before this tick, unless a station fails or is repaired
  int32_t *due_devices; // scratch for those indices
  PatchCache *patch_cache;
  LIST(Handover) handovers; // the result of the last radio_advance_tick or radio_set_station_down
  int64_t tick;             // counts updates of positions and fading
  uint64_t fading_seed;
  double max_device_power_w;   // of the groups that have their own; 0 if none has
  bool needs_ticks;            // some device moves, or some channel fades
  bool has_unattached_devices; // until the first tick or fault, each device is attached on its first use
  bool can_change;             // `needs_ticks`, or some device has started an episode out of coverage
  double script_end_s;         // the time of the last waypoint of any track
} Radio;

// Without `tracks_devices` there is no state for each device, and every device stays in its cell.
void radio_create(Radio *radio, Arena *arena, const Scenario *scenario, bool tracks_devices);
void radio_begin_episode(Radio *radio, EpisodeSeed episode_seed);

// Both fill `radio->handovers`. A device that hands over is disconnected until radio_reconnect_device.
void radio_advance_tick(Radio *radio);
void radio_set_station_down(Radio *radio, int32_t cell, bool is_down);
void radio_reconnect_device(Radio *radio, int32_t node);

// Stops updating the position and the serving cell of each moving device for which `is_idle` returns true.
void radio_pause_devices(Radio *radio, bool (*is_idle)(const void *context, int32_t node), const void *context);
// Sets the number of the last tick. Every moving device must be paused.
void radio_skip_to_tick(Radio *radio, int64_t tick);
// Does a bounded part of the work of bringing a paused device to the current tick. Call it until it returns true. The
// device is then connected if it is in coverage. Handovers that it missed are not listed.
[[nodiscard]] bool radio_resume_device(Radio *radio, int32_t node);

// At the last tick or, for a paused device, at the last one before it was paused.
Point radio_get_position(const Radio *radio, Device *device);
// By Direction, without interference; zeros on a radio that has no bandwidth.
const double *radio_get_rates_bps(const Radio *radio, Device *device);
// The ratio of received to transmitted power between `device` and its station, fading included; NaN on a radio that
// has no bandwidth.
double radio_get_gain(const Radio *radio, Device *device);
// The power of the transmitter in `direction`. The device's cell must have a radio.
double radio_get_transmit_power_w(const Radio *radio, const Device *device, Direction direction);
// An upper bound of the rate of any device on `spec`.
double radio_compute_peak_rate_bps(const Radio *radio, const LinkSpec *spec, Direction direction);

// Sets the position and the cell that a device has at the start of the episode, unless that is done.
void radio_attach_device(const Radio *radio, Device *device);

// NULL if `node` is not a device, or devices are not tracked.
static inline Device *radio_get_device(const Radio *radio, int32_t node) {
  if (!radio->devices || node < radio->first_device) return nullptr;
  Device *device = &radio->devices[node - radio->first_device];
  if (radio->has_unattached_devices) radio_attach_device(radio, device);
  return device;
}
