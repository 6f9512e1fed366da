// The uploads of each device in order, for radios with `transmit_queue: fifo`. An upload is in its device's queue from
// its creation until its last bit is sent, whatever radio the device uses meanwhile.
#pragma once

#include "sim/model/engine/transfer_record.h"

struct TransmitQueue {
  JobTransfer *first, *last;
  double bits; // the sum of their `queued_bits`
  int32_t length;
};

// Leaves `sim->transmit_queues` NULL unless some radio has `transmit_queue: fifo`.
void transmit_queues_create(Sim *sim);

// NULL unless there are queues and `node` is a device.
static inline TransmitQueue *find_transmit_queue(const Sim *sim, int32_t node) {
  return sim->transmit_queues && is_device(sim, node) ? &sim->transmit_queues[node - sim->scenario->server_count]
                                                      : nullptr;
}

void transmit_queue_append(TransmitQueue *queue, JobTransfer *record);
// Returns the upload that has become the first, or NULL. Does nothing if `record` has already left the queue.
JobTransfer *transmit_queue_remove(TransmitQueue *queue, JobTransfer *record);

// The upload that a new one of `node` would wait for; NULL if there is none, or its radio has no queue.
const JobTransfer *transmit_queue_get_blocker(const Sim *sim, int32_t node);
// How long a new upload of `node` would wait, if the queued ones get `rate_bps` while the first has no rate of its own.
double transmit_queue_estimate_wait_s(Sim *sim, int32_t node, double rate_bps);
