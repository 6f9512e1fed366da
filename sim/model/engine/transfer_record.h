// The engine's record of one transfer.
#pragma once

#include "sim/model/engine/state.h"

typedef struct TransferHistory TransferHistory;

typedef struct PlannedTransfer PlannedTransfer;

struct JobTransfer {
  Transfer transfer;
  Part *part; // its result if the part is returning, and otherwise one of its inputs
  JobTransfer *next, *previous;
  PlannedTransfer *plan;       // NULL unless it takes turns on its links; see transfer_plan.h
  JobTransfer *ahead, *behind; // in its device's transmit queue
  double queued_bits;          // its size when it joined that queue; 0 if it is in none
  double snr, snr_since_s;     // of an upload that sends on airtime without a RadioFlow; otherwise 0
  TransferHistory *history;    // NULL unless history is recorded
};
