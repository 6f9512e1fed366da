// A transport backend moves the bits of transfers, as flows or as packets. The network chooses routes and records
// usage.
#pragma once

#include "sim/model/network/link.h"

// The last bit of `transfer` was sent at `sent_s`, and arrives `latency_s` later.
typedef struct {
  Transfer *transfer;
  double sent_s, latency_s;
} Delivery;

// What the solver has changed since the last update.
typedef struct {
  LIST(Route *) routes; // their transfer counts, bottlenecks or weights
  LIST(Link *) links;   // their levels, and so the rates of the routes whose bottleneck they are
} RateChanges;

// `state` is the result of `open`. Any operation may raise an error. Those marked optional may be NULL.
typedef struct TransportBackend {
  void *(*open)(Clock *clock, const Scenario *scenario, const void *options);
  // Optional. Time restarts from 0, with no transfers.
  void (*begin_episode)(void *state, EpisodeSeed episode_seed);
  // Optional. Called at the end of the warm-up, and at the end of the episode.
  void (*mark_measurement_boundary)(void *state, bool is_episode_end);

  // Starts to send `transfer->bits`, which is above 0, over `transfer->route`, which has at least one hop.
  void (*start_transfer)(void *state, Transfer *transfer);
  void (*cancel_transfer)(void *state, Transfer *transfer);
  double (*get_sent_bits)(void *state, const Transfer *transfer);
  // The bits that the transfers on `route` have still to send. Only policies read it, so an estimate suffices.
  double (*get_unsent_bits)(void *state, const Route *route);

  // Max-min fair rates have changed; see route_get_rate_bps. Routes in `changes` may have no transfers.
  void (*update_rates)(void *state, const RateChanges *changes);
  // Optional, for a backend with its own clock; called only while it has transfers. Runs until `until_s`, which may be
  // infinite, and returns false; or until it has sent a transfer, and returns true with `delivery` filled.
  bool (*advance)(void *state, double until_s, Delivery *delivery);
} TransportBackend;
