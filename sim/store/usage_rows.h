// Writes the usage of nodes and links, and the recorded incidents.
#pragma once

#include "sim/model/engine/usage.h"
#include "sim/store/spool.h"

// Writes `nodes` and `links`. With `is_detailed`, `nodes` includes devices, and `load` is written.
void usage_rows_write(Spool *spool, const Sim *sim, bool is_detailed);

constexpr int INCIDENT_KIND_COUNT = INCIDENT_HANDOVER + 1;

// `position` increases within a run.
void usage_rows_write_incident(Spool *spool, const Scenario *scenario, int64_t position, int32_t episode,
                               const Incident *incident);
void usage_rows_write_incident_counts(Spool *spool, const int64_t counts[INCIDENT_KIND_COUNT]);
