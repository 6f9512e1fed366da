// Fills the PartHistory of parts. Call these functions only with `records_history`.
#pragma once

#include "sim/model/engine/transfer_record.h"
#include "sim/model/network/transfers.h"

// Call after each attempt to start the transfer. `is_queued` if its transmit queue holds it back.
[[gnu::noinline]] void history_record_start(Sim *sim, JobTransfer *record, bool is_queued);
// Call when the transfer has left a route.
[[gnu::noinline]] void history_record_transmission(Sim *sim, JobTransfer *record, Transmission transmission);
// Call when the transfer has arrived or has been cancelled. Frees `record->history`.
[[gnu::noinline]] void history_record_end(Sim *sim, JobTransfer *record);
// Call before the current attempt of `task` is cancelled for a retry.
void history_record_failure(Sim *sim, Task *task);
