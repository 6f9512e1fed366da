#include "sim/model/engine/radio_events.h"

#include "sim/model/engine/decisions.h"
#include "sim/model/engine/job_transfers.h"
#include "sim/model/engine/radio_ticks.h"

#include <math.h>

// The devices that have handed over at one time, and so share a timer.
struct Reconnection {
  Timer timer;
  LIST(int32_t) nodes;
  int32_t pending_count; // those of `nodes` that have not handed over again
};

static void reconnect_devices(Clock *clock, Timer *timer) {
  Sim *sim = get_clock_sim(clock);
  Reconnection *reconnection = CONTAINER_OF(timer, Reconnection, timer);
  for (int32_t i = 0; i < reconnection->nodes.count; i++) {
    int32_t node = reconnection->nodes.items[i];
    DeviceRecord *device = &sim->devices[node - sim->scenario->server_count];
    if (device->reconnection != reconnection) continue;
    device->reconnection = nullptr;
    radio_reconnect_device(&sim->radio, node);
    for (Job *job = device->newest_job; job; job = job->older_of_device) job_reroute_transfers(sim, job);
  }
  reconnection->pending_count = 0;
  request_dispatch(sim);
}

static const TimerType RECONNECTION_TIMER = {.fire = reconnect_devices};

// Returns an empty one, whose timer is set.
static Reconnection *start_reconnection(Sim *sim) {
  int32_t index = 0;
  while (index < sim->reconnections.count && sim->reconnections.items[index]->pending_count) index++;
  if (index == sim->reconnections.count) LIST_PUSH(sim->arena, sim->reconnections, NEW(sim->arena, Reconnection, 1));
  Reconnection *reconnection = sim->reconnections.items[index];
  reconnection->nodes.count = 0;
  reconnection->timer.type = &RECONNECTION_TIMER;
  timer_set(&sim->clock, &reconnection->timer, TIMER_BACKGROUND,
            sim->clock.now_s + sim->scenario->handover.interruption_s);
  return reconnection;
}

void apply_handovers(Sim *sim) {
  Reconnection *reconnection = nullptr;
  for (int32_t i = 0; i < sim->radio.handovers.count; i++) {
    Handover handover = sim->radio.handovers.items[i];
    int32_t index = handover.node - sim->scenario->server_count;
    report_incident(sim, (Incident){.kind = INCIDENT_HANDOVER,
                                    .node = handover.node,
                                    .from_cell = handover.from_cell,
                                    .to_cell = handover.to_cell,
                                    .position = radio_get_position(&sim->radio, &sim->radio.devices[index])});
    Reconnection *previous = sim->devices[index].reconnection;
    if (previous && !--previous->pending_count) timer_cancel(&sim->clock, &previous->timer, TIMER_BACKGROUND);
    sim->devices[index].reconnection = nullptr;
    if (handover.to_cell == NO_CELL) continue;
    if (!reconnection) reconnection = start_reconnection(sim);
    LIST_PUSH(sim->arena, reconnection->nodes, handover.node);
    reconnection->pending_count++;
    sim->devices[index].reconnection = reconnection;
  }
}

static void advance_radio_tick(Clock *clock, Timer *) {
  Sim *sim = get_clock_sim(clock);
  radio_advance_tick(&sim->radio);
  apply_handovers(sim);
  reroute_all_transfers(sim);
  request_dispatch(sim);
  sim->steps_until_progress -= sim->radio.active_devices.count + sim->jobs.task_count;
  if (pause_idle_devices(sim)) set_tick_timer(sim);
}

static const TimerType TICK_TIMER = {.fire = advance_radio_tick};

void schedule_radio_tick(Sim *sim) {
  for (int32_t i = 0; i < sim->reconnections.count; i++) sim->reconnections.items[i]->pending_count = 0;
  for (int32_t i = 0; sim->reconnections.count && i < sim->radio.device_count; i++)
    sim->devices[i].reconnection = nullptr;
  if (!sim->radio.needs_ticks) return;
  sim->drain_start_tick = 0;
  sim->tick_timer.type = &TICK_TIMER;
  set_tick_timer(sim);
}
