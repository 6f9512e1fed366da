// The worker's copy of the model's links and routes. Each episode has its own, built as transfers need it.
#pragma once

#include "sim/packets/process.h"

typedef struct Mirror Mirror;

typedef struct {
  int32_t number;
  double rate_bps; // of its slowest link
  int64_t latency_ns;
} MirroredPath;

// The cell's radio if it is Wi-Fi or LTE, and otherwise NULL.
const LinkSpec *get_wireless_radio(const Scenario *scenario, int32_t cell);

// Opens a network in the worker.
Mirror *mirror_open(Arena *arena, Process *process, const Scenario *scenario, EpisodeSeed episode_seed);
const MirroredPath *mirror_get_path(Mirror *mirror, const Transfer *transfer, int64_t now_ns);
// Queries the packet counts. With `accumulate`, their increase since the last call is added to the model's links.
void mirror_collect_counts(Mirror *mirror, int64_t time_ns, bool accumulate);
