// Transfers carried packet by packet, by ns-3 in a worker process.
#pragma once

#include "sim/model/network/transport.h"

// For SimOptions.transport_options. All zeros is valid. `open` copies the struct, but not the strings.
typedef struct {
  // An existing directory, or NULL. Captures are named NAME-episodeN-LINK-up.pcap and -down.pcap.
  const char *pcap_directory, *pcap_name;
  // Optional. Called about ten times a second while the worker is awaited. Raise an error in it to interrupt the run.
  void (*waiting)(void *context);
  void *context;
} PacketOptions;

// Each simulation gets one worker, which is killed and reaped with the simulation's arena. Create and destroy that
// arena on the thread that runs the simulation: the worker does not outlive the thread.
extern const TransportBackend packet_transport;

// Raises an input error, with key and line, for what ns-3 cannot express; then a runtime error if the worker is
// missing.
void packets_check(const Scenario *scenario);
