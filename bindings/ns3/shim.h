// A C API over ns-3 for links, paths and TCP transfers. The caller advances the simulation time.
// ns-3 has global state, so a process can have one network at a time, used from one thread.
#pragma once

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct Ns3Network Ns3Network;

typedef enum : uint8_t { NS3_NEWRENO, NS3_CUBIC, NS3_BBR } Ns3Congestion;

typedef struct {
  uint64_t seed;
  int64_t episode; // part of the names of capture files
  Ns3Congestion congestion;
  bool fresh_connections, uses_codel;
} Ns3Settings;

typedef struct {
  void *context;
  void (*send_heartbeat)(void *context);                       // called every few thousand events
  void (*exit_with_error)(void *context, const char *message); // must not return
  const char *capture_prefix;                                  // nullptr disables packet captures
} Ns3HostCallbacks;

typedef enum : uint8_t { NS3_POINT_TO_POINT, NS3_WIFI, NS3_LTE } Ns3Medium;

// Direction 0 is from sites[0] to sites[1]. A site is an arbitrary host ID. On a wireless link, each device is a
// separate host that replaces sites[0].
typedef struct {
  char name[40];
  int32_t sites[2];
  double rate_bps[2];
  int64_t latency_ns;
  double packet_loss;
  Ns3Medium medium;
  int32_t device_count;             // Wi-Fi and LTE only
  int32_t width_mhz, mcs, antennas; // Wi-Fi only
  int32_t resource_blocks[2];       // LTE only
} Ns3Link;

typedef struct {
  int32_t link, direction;
} Ns3Hop;

typedef struct {
  int64_t packets, drops, retransmissions;
} Ns3Counts;

constexpr int NS3_MAX_HOPS = 250;

Ns3Network *ns3_open_network(Ns3Settings settings, Ns3HostCallbacks host);
void ns3_close_network(Ns3Network *network);

// Links and paths are indexed from 0 in the order in which they are added. Wired links may be added at any time.
void ns3_add_link(Ns3Network *network, const Ns3Link *spec);
// Simulates until the devices of every Wi-Fi and LTE link are associated, then resets the time origin to 0.
void ns3_associate_devices(Ns3Network *network);
// If the path has a wireless link, `device` is the index of the device on that link.
void ns3_add_path(Ns3Network *network, const Ns3Hop *hops, int32_t hop_count, int32_t device);

// Starts a transfer. `transfer` is a nonzero ID that no active transfer has; `path` is a path index.
void ns3_start_transfer(Ns3Network *network, uint64_t transfer, int32_t path, uint64_t bytes);
void ns3_cancel_transfer(Ns3Network *network, uint64_t transfer);
// Returns UINT64_MAX if the transfer has arrived but ns3_run_step has not yet reported it.
uint64_t ns3_get_received_bytes(const Ns3Network *network, uint64_t transfer);

typedef struct {
  int64_t time_ns;
  uint64_t arrived_transfer_id; // the ID of the transfer that arrived, or 0
} Ns3Step;

// Simulates until `until_ns` (INT64_MAX for no limit) or until a transfer arrives. Reports at most one arrival.
Ns3Step ns3_run_step(Ns3Network *network, int64_t until_ns);

// Simulates until `time_ns` if that is in the future. Later calls of ns3_run_step report the intervening arrivals.
void ns3_advance_clock(Ns3Network *network, int64_t time_ns);

// Returns the counters of one link direction, accumulated since ns3_open_network.
Ns3Counts ns3_get_counts(const Ns3Network *network, Ns3Hop hop);

#ifdef __cplusplus
}
#endif
