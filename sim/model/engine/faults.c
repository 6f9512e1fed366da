#include "sim/model/engine/faults.h"

#include "sim/model/engine/compute_events.h"
#include "sim/model/engine/decisions.h"
#include "sim/model/engine/job_transfers.h"
#include "sim/model/engine/jobs.h"
#include "sim/model/engine/radio_events.h"
#include "sim/model/engine/serving.h"
#include "sim/model/network/links.h"
#include "sim/model/network/radio_access.h"

#include <math.h>

// Stalled jobs wait for a random repair for this multiple of its mean time.
constexpr int STALL_TIMEOUT_PER_REPAIR_TIME = 30;

struct FaultProcess {
  Timer timer;
  const Fault *spec;
  bool is_down;
  Random random;
};

static bool is_random(const Fault *fault) {
  return fault->mean_time_to_failure_s > 0;
}

static bool has_source_transfer(const Job *job) {
  for (const JobTransfer *record = job->transfers; record; record = record->next)
    if (transfer_involves_node(&record->transfer, job->source)) return true;
  return false;
}

static void notify_battery(Sim *sim, int32_t node, bool is_up) {
  Battery *battery = batteries_find(&sim->batteries, node);
  if (battery) battery_set_device_up(battery, &sim->clock, is_up);
}

void fail_node(Sim *sim, int32_t id, IncidentKind cause) {
  Node *node = compute_get_or_create_node(&sim->compute, id);
  if (compute_add_fault(&sim->compute, node) || cause == INCIDENT_BATTERY_EMPTY)
    report_incident(sim, (Incident){.kind = cause, .node = id});
  notify_battery(sim, id, false);
  if (sim->has_serving) serving_update_node(sim, id, false);
  const DeviceRecord *device = find_device_record(sim, id);
  for (Job *job = device ? device->newest_job : nullptr; job; job = job->older_of_device)
    if (has_source_transfer(job)) job_abort(sim, job, get_node_loss_reason(sim, id));
  fail_admitted_parts(sim, node);
}

void repair_node(Sim *sim, int32_t id) {
  if (!compute_remove_fault(&sim->compute, compute_find_node(&sim->compute, id))) return;
  notify_battery(sim, id, compute_draws_idle_power(compute_find_node(&sim->compute, id)));
  if (sim->has_serving) serving_update_node(sim, id, true);
  report_incident(sim, (Incident){.kind = INCIDENT_NODE_UP, .node = id});
}

static void update_link_fault(Sim *sim, LinkId id, bool is_failure) {
  if (!links_update_fault(&sim->network, id, is_failure)) return;
  report_incident(sim, (Incident){.kind = is_failure ? INCIDENT_LINK_DOWN : INCIDENT_LINK_UP, .node = -1, .link = id});
  if (id.kind == LINK_RADIO) {
    radio_set_station_down(&sim->radio, id.cell, is_failure);
    radio_access_set_station_down(&sim->network, id.cell, is_failure);
    apply_handovers(sim);
  }
  reroute_all_transfers(sim);
}

static void update_vertex_fault(Sim *sim, int32_t vertex, bool is_failure) {
  if (!links_update_vertex_fault(&sim->network, vertex, is_failure)) return;
  report_incident(
      sim, (Incident){.kind = is_failure ? INCIDENT_VERTEX_DOWN : INCIDENT_VERTEX_UP, .node = -1, .vertex = vertex});
  reroute_all_transfers(sim);
}

static void schedule_transition(Sim *sim, FaultProcess *process) {
  const Fault *fault = process->spec;
  double time_s = process->is_down ? fault->at_s + fault->for_s : fault->at_s;
  if (is_random(fault)) {
    double mean_s = process->is_down ? fault->mean_time_to_repair_s : fault->mean_time_to_failure_s;
    time_s = isfinite(mean_s) ? sim->clock.now_s + random_draw_exponential(&process->random, mean_s) : INFINITY;
  }
  timer_set(&sim->clock, &process->timer, TIMER_BACKGROUND, time_s);
}

static void toggle_fault(Clock *clock, Timer *timer) {
  Sim *sim = get_clock_sim(clock);
  FaultProcess *process = CONTAINER_OF(timer, FaultProcess, timer);
  const Fault *fault = process->spec;
  process->is_down = !process->is_down;
  if (fault->vertex != NO_VERTEX)
    update_vertex_fault(sim, fault->vertex, process->is_down);
  else if (fault->node < 0)
    update_link_fault(sim, fault->link, process->is_down);
  else if (process->is_down)
    fail_node(sim, fault->node, INCIDENT_NODE_DOWN);
  else
    repair_node(sim, fault->node);
  request_dispatch(sim);
  if (process->is_down || is_random(fault)) schedule_transition(sim, process);
}

static const TimerType FAULT_TIMER = {.fire = toggle_fault};

void faults_create(Sim *sim) {
  const Scenario *scenario = sim->scenario;
  sim->faults = NEW(sim->arena, FaultProcess, scenario->fault_count);
  for (const Fault *fault = scenario->faults; fault < scenario->faults + scenario->fault_count; fault++) {
    if (is_random(fault) && isfinite(fault->mean_time_to_repair_s))
      sim->stall_timeout_s =
          max_double(sim->stall_timeout_s, STALL_TIMEOUT_PER_REPAIR_TIME * fault->mean_time_to_repair_s);
    else if (!is_random(fault) && isfinite(fault->for_s))
      sim->script_end_s = max_double(sim->script_end_s, fault->at_s + fault->for_s);
  }
}

// Samples the stationary distribution. The remaining time in either state is exponential, as the whole time is.
static bool draw_is_initially_down(FaultProcess *process) {
  const Fault *fault = process->spec;
  double repair_s = fault->mean_time_to_repair_s;
  if (!is_random(fault) || !isfinite(repair_s)) return false;
  return gsl_rng_uniform(&process->random.gsl) < repair_s / (fault->mean_time_to_failure_s + repair_s);
}

void faults_begin_episode(Sim *sim) {
  for (int32_t i = 0; i < sim->scenario->fault_count; i++) {
    FaultProcess *process = &sim->faults[i];
    *process = (FaultProcess){.timer.type = &FAULT_TIMER, .spec = &sim->scenario->faults[i]};
    random_seed(&process->random, derive_stream_seed(sim->episode_seed, STREAM_FAULTS, process->spec->stream));
    if (draw_is_initially_down(process))
      timer_set(&sim->clock, &process->timer, TIMER_BACKGROUND, 0);
    else
      schedule_transition(sim, process);
  }
}
