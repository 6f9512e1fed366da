#include "sim/model/engine/presence.h"

#include "sim/scenario/arrival_window.h"

#include <math.h>

struct PresenceProcess {
  Timer timer;
  const Track *track;
  int32_t node;
  bool is_present;
};

static void set_presence(Sim *sim, PresenceProcess *process, bool is_present, double next_change_s) {
  Node *node = compute_get_or_create_node(&sim->compute, process->node);
  process->is_present = is_present;
  compute_set_absent(&sim->compute, node, !is_present);
  Battery *battery = batteries_find(&sim->batteries, process->node);
  if (battery) battery_set_device_up(battery, &sim->clock, compute_draws_idle_power(node));
  timer_set(&sim->clock, &process->timer, TIMER_BACKGROUND, max_double(next_change_s, sim->clock.now_s));
}

static void toggle_presence(Clock *clock, Timer *timer) {
  PresenceProcess *process = CONTAINER_OF(timer, PresenceProcess, timer);
  set_presence(get_clock_sim(clock), process, !process->is_present,
               process->is_present ? INFINITY : process->track->exit_s);
}

static const TimerType PRESENCE_TIMER = {.fire = toggle_presence};

void presence_create(Sim *sim) {
  const Scenario *scenario = sim->scenario;
  for (int32_t node = scenario->server_count; scenario->has_positions && node < scenario->node_count; node++) {
    const Track *track = find_presence_track(scenario, node);
    if (track && get_node_group(scenario, node)->idle_power_w > 0)
      LIST_PUSH(sim->arena, sim->presences, (PresenceProcess){.track = track, .node = node});
  }
}

void presence_begin_episode(Sim *sim) {
  for (int32_t i = 0; i < sim->presences.count; i++) {
    PresenceProcess *process = &sim->presences.items[i];
    process->timer = (Timer){.type = &PRESENCE_TIMER};
    set_presence(sim, process, false, process->track->entry_s);
  }
}
