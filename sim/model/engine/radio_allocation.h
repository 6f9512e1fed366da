// The bandwidth share and the transmit power of a part.
#pragma once

#include "sim/model/engine/state.h"
#include "sim/scenario/radio_channels.h"

// Returns `allocation` if it sets either value, and otherwise NULL.
static inline const Allocation *select_radio_allocation(const Allocation *allocation) {
  return allocation->bandwidth_share != 0 || allocation->transmit_power_w != 0 ? allocation : nullptr;
}

// Returns true if both values are valid for a job of `source`. Otherwise writes the invalid one and its range to
// `reason`.
[[nodiscard]] bool validate_radio_allocation(const Sim *sim, int32_t source, Allocation allocation, char *reason,
                                             size_t reason_size);
// Whether the keys of `task`, or any of its parts, set a transmit power.
bool task_has_transmit_power(const Task *task);
