// The transfers of jobs, and the energy that they cost parts and batteries.
#pragma once

#include "sim/model/engine/transfer_record.h"

static inline JobTransfer *get_job_transfer(Transfer *transfer) {
  return CONTAINER_OF(transfer, JobTransfer, transfer);
}

static inline bool transfer_involves_node(const Transfer *transfer, int32_t node) {
  return transfer->from == node || transfer->to == node;
}

typedef enum {
  SEND_DELIVERED, // nothing has to cross a link
  SEND_PENDING,   // a transfer has started, or waits for a route
  SEND_FAILED,    // the device is down, or there will never be a route; the caller aborts the job
} SendResult;

[[nodiscard]] SendResult job_transfer_send(Sim *sim, Part *part, int32_t from, int32_t to, double bits);
// Call when the transport backend has sent the last bit.
void job_transfer_finish_sending(Sim *sim, Delivery delivery);
// `record` has arrived or has been cancelled.
void job_transfer_free(Sim *sim, JobTransfer *record);

// Cancels the transfers of `task` or, if that is NULL, of the whole job.
void job_cancel_transfers(Sim *sim, Job *job, const Task *task);
// Restarts the transfers whose route is stale, and starts those that wait.
void job_reroute_transfers(Sim *sim, Job *job);
void reroute_all_transfers(Sim *sim);
