// A transfer waits for a route, is sent over it, perhaps moves to another, propagates, and arrives.
#pragma once

#include "sim/model/network/radio_access.h"

// What a transfer sent on the route that it has just left. `route` is valid until the next network_update_rates.
typedef struct {
  const Route *route; // NULL if the transfer was not sending
  double sent_bits;
} Transmission;

// A waiting transfer of `bits` between two nodes that are not colocated.
static inline Transfer transfer_create(const Network *network, int32_t from, int32_t to, double bits) {
  return (Transfer){.timer.type = network->timer_types.transfer_arrival, .from = from, .to = to, .bits = bits};
}

// Starts a waiting transfer, which stays waiting if there is no route now. Returns its new state. `allocation`
// is NULL unless it is an upload with a bandwidth share or a transmit power, and must outlive the transfer.
TransferState transfer_start(Network *network, Transfer *transfer, const Allocation *allocation);
// Starts the propagation of a transfer that the transport backend has finished sending.
[[nodiscard]] Transmission transfer_finish_sending(Network *network, Delivery delivery);
// Takes a transfer off its route, if it has one. It then waits, with the bits that it has not sent.
[[nodiscard]] Transmission transfer_interrupt(Network *network, Transfer *transfer);
// Stops a transfer in any state. Its owner may then free it.
[[nodiscard]] Transmission transfer_cancel(Network *network, Transfer *transfer);

// Whether it is sending on a route that has a failed link, or on which its device's cell or rate is out of date.
bool transfer_has_stale_route(const Network *network, const Transfer *transfer);
// On its current route; 0 unless it is sending.
double transfer_get_sent_bits(const Network *network, const Transfer *transfer);
// Of a transfer that is sending, with all changes until now.
double transfer_get_rate_bps(Network *network, const Transfer *transfer);
// Usage is recorded when a transfer leaves its route, so this subtracts in advance what it has sent until now.
void transfer_discount_usage(const Network *network, const Transfer *transfer);
// At the end of the measurement window: counts what it has sent until now in the utilization of its links.
void transfer_add_window_usage(const Network *network, const Transfer *transfer);

// What a transfer costs the device at one end. The station's transmit power is not included.
typedef struct {
  double energy_j, peak_power_w;
} DeviceRadioCost;

// `transmission` is what the transfer, which has a device at one end, has sent on its current or last route.
DeviceRadioCost transfer_get_device_cost(const Network *network, const Transfer *transfer, Transmission transmission);
