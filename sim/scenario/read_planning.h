// Reads the prices of servers, and the service level objectives of workloads.
#pragma once

#include "sim/scenario/reading.h"

// They are all custom keys.
extern const Key TARIFF_KEYS[], LINK_TARIFF_KEYS[];

// Returns NULL if the server's `map` has none of TARIFF_KEYS. The cores and the energy of `group` must be set.
const Tariff *read_tariff(Reader *reader, const Value *map, const NodeGroup *group);
// Reads LINK_TARIFF_KEYS. The energy of `link` must be set.
void read_link_tariff(Reader *reader, const Value *map, LinkSpec *link);
// Warns if the objective weighs a charge that no placement changes.
void check_charge_weights(Reader *reader, const Value *objective);

// `map` may be NULL.
void read_slos(Reader *reader, const Value *map, Workload *workload);
