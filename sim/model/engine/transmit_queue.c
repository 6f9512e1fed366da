#include "sim/model/engine/transmit_queue.h"

#include "sim/model/network/transfers.h"

void transmit_queues_create(Sim *sim) {
  for (int32_t i = 0; i < sim->radio.specs.count && !sim->transmit_queues; i++)
    if (sim->radio.specs.items[i]->transmit_queue == TRANSMIT_QUEUE_FIFO)
      sim->transmit_queues = NEW(sim->arena, TransmitQueue, sim->radio.device_count);
}

void transmit_queue_append(TransmitQueue *queue, JobTransfer *record) {
  record->queued_bits = record->transfer.bits;
  record->ahead = queue->last;
  *(queue->last ? &queue->last->behind : &queue->first) = record;
  queue->last = record;
  queue->bits += record->queued_bits;
  queue->length++;
}

JobTransfer *transmit_queue_remove(TransmitQueue *queue, JobTransfer *record) {
  if (record->queued_bits == 0) return nullptr;
  *(record->ahead ? &record->ahead->behind : &queue->first) = record->behind;
  *(record->behind ? &record->behind->ahead : &queue->last) = record->ahead;
  queue->bits = --queue->length ? queue->bits - record->queued_bits : 0;
  record->queued_bits = 0;
  return record->ahead ? nullptr : queue->first;
}

const JobTransfer *transmit_queue_get_blocker(const Sim *sim, int32_t node) {
  const TransmitQueue *queue = find_transmit_queue(sim, node);
  if (!queue || !queue->first) return nullptr;
  const LinkSpec *radio = sim->scenario->cells[sim_get_cell(sim, node)].radio;
  return radio && radio->transmit_queue == TRANSMIT_QUEUE_FIFO ? queue->first : nullptr;
}

double transmit_queue_estimate_wait_s(Sim *sim, int32_t node, double rate_bps) {
  const JobTransfer *first = transmit_queue_get_blocker(sim, node);
  if (!first) return 0;
  const Transfer *transfer = &first->transfer;
  double sent_bits = first->queued_bits - transfer->bits + transfer_get_sent_bits(&sim->network, transfer);
  double unsent_bits = max_double(0, find_transmit_queue(sim, node)->bits - sent_bits);
  double current_bps = transfer->route ? transfer_get_rate_bps(&sim->network, transfer) : 0;
  if (current_bps > 0) rate_bps = current_bps;
  return rate_bps > 0 ? unsent_bits / rate_bps : 0;
}
