// Co-channel interference. Its caller adds and removes connections, and takes those whose interference has changed.
//
// A receiver sums all sources when it starts to receive, and each later change of a source is added to the receivers
// in the neighbouring cells. With a tolerance of 0 every cell on the channel is a neighbour, and the result is exact.
// Otherwise only the nearest cells are neighbours, the sums are
// renewed when the channel's activity has changed, and a change within the tolerance is not reported.
#pragma once

#include "sim/model/radio/radio.h"
#include "sim/scenario/radio_channels.h"

typedef struct Interference Interference;

typedef struct {
  double current_w;
  double reported_w, tolerance_w; // a difference of more than `tolerance_w` from `current_w` is reported
  bool needs_evaluation, is_pending;
} Receiver;

// A device that has transfers in one direction. It is embedded in its owner's record.
typedef struct Connection {
  // Set by the caller, and constant while the connection is added.
  Point position;
  double power_w; // of an uplink
  int32_t device; // by node - first_device
  int32_t cell;
  Direction direction;

  int32_t source_index;
  struct Connection *next, *previous; // in its cell and direction
  Receiver receiver;                  // of a downlink; uplinks share the station's
} Connection;

// Call after radio_begin_episode, with no connections left. `interference` is NULL at first, and afterwards the last
// result; it is replaced if the stations have other positions now.
[[nodiscard]] Interference *interference_begin_episode(Interference *interference, Arena *arena, const Radio *radio);
// Whether another cell has the channel of `cell`. `interference` may be NULL. The functions below need such a cell.
bool interference_affects_cell(const Interference *interference, int32_t cell);

// The memory of a removed connection must stay valid until the next interference_report_changes.
void interference_add_connection(Interference *interference, Connection *connection);
void interference_remove_connection(Interference *interference, Connection *connection);
// A station that is down does not transmit under `full_buffer`.
void interference_set_station_down(Interference *interference, int32_t cell, bool is_down);

// Calls `report` for each connection that is new or whose interference has changed. `report` must not add or remove.
void interference_report_changes(Interference *interference,
                                 void (*report)(void *context, Connection *connection, double interference_w),
                                 void *context);
// The interference that a connection of `device`, which must be attached to an affected cell, would have now.
double interference_get_current_w(Interference *interference, Device *device, Direction direction);
