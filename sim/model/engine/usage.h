// The usage of nodes and links, over a simulation's finished episodes. engine/measurement.h defines the window.
#pragma once

#include "sim/model/compute/load_log.h"
#include "sim/model/engine/sim.h"
#include "sim/model/network/link_usage.h"

typedef struct {
  double measured_s;
  double node_energy_j, link_energy_j;
  double device_energy_j; // all that would drain the devices' batteries: computation, idle power and radio
  double load_std_s;      // of the edge servers' busy seconds, averaged over episodes; NaN without edge servers
  Charges charges;        // of all servers and links
} Usage;

Usage sim_get_usage(const Sim *sim);
// The total length of the measurement windows, in constant time.
double sim_get_measured_s(const Sim *sim);

// Starts of instances that are not preloaded, after the warm-up.
int64_t sim_get_cold_start_count(const Sim *sim);

typedef struct {
  double busy_s, utilization, energy_j;
  double on_s; // the measured time in which it was neither down nor switched off
} NodeUsage;

NodeUsage sim_get_node_usage(const Sim *sim, int32_t node);

// For its uptime, its busy time and its energy.
Charges sim_get_node_charges(const Sim *sim, int32_t node);

// Every radio and uplink, then the MEC links; of a mesh, only those that carried data.
void sim_visit_links(const Sim *sim, void (*visit)(void *context, const LinkUsage *link), void *context);

// For each server, by time. Needs `samples_load`.
void sim_visit_load(const Sim *sim, void (*visit)(void *context, const LoadSample *sample), void *context);
