#include "sim/model/engine/network_events.h"

#include "sim/model/engine/decisions.h"
#include "sim/model/engine/job_transfers.h"
#include "sim/model/engine/prefetch.h"
#include "sim/model/engine/tasks.h"
#include "sim/model/network/flow.h"
#include "sim/model/network/links.h"
#include "sim/model/network/radio_access.h"

static inline void finish_deliveries(Sim *sim, Route *route) {
  for (Delivery delivery; flow_pop_delivery(&sim->clock, &sim->scenario->tcp, route, &delivery);)
    job_transfer_finish_sending(sim, delivery);
}

static void complete_transmissions(Clock *clock, Timer *timer) {
  finish_deliveries(get_clock_sim(clock), flow_begin_completion(clock, timer));
}

static void complete_group_transmissions(Clock *clock, Timer *timer) {
  Sim *sim = get_clock_sim(clock);
  finish_deliveries(sim, flow_begin_group_completion(sim->network.transport_state, timer));
}

static void complete_transfer(Clock *clock, Timer *timer) {
  Sim *sim = get_clock_sim(clock);
  JobTransfer *record = CONTAINER_OF(timer, JobTransfer, transfer.timer);
  Part *part = record->part;
  job_transfer_free(sim, record);
  part_receive_transfer(sim, part);
}

static void change_link_rate(Clock *clock, Timer *timer) {
  Sim *sim = get_clock_sim(clock);
  links_advance_rate_trace(&sim->network, timer);
  radio_access_refresh(&sim->network);
  request_dispatch(sim);
}

const NetworkTimerTypes NETWORK_TIMER_TYPES = {
    .transmission_end = &(const TimerType){complete_transmissions, prefetch_route},
    .group_transmission_end = &(const TimerType){.fire = complete_group_transmissions},
    .transfer_arrival = &(const TimerType){complete_transfer, prefetch_transfer},
    .rate_change = &(const TimerType){.fire = change_link_rate},
};

bool advance_transport(Sim *sim, double until_s) {
  const Network *network = &sim->network;
  Delivery delivery;
  if (!network->transport->advance(network->transport_state, until_s, &delivery)) return false;
  sim->clock.now_s = max_double(sim->clock.now_s, min_double(delivery.sent_s, until_s));
  job_transfer_finish_sending(sim, delivery);
  return true;
}
