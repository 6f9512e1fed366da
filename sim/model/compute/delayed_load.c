#include "sim/model/compute/delayed_load.h"

#include "sim/core/min_max.h"

#include <string.h>

typedef struct {
  NodeLoad load;
  double visible_s;  // from this time on
  double busy_cores; // the rate at which the load falls until the next record
  int32_t server;
} LoadRecord;

struct DelayedLoads {
  Timer timer;
  Compute *compute;
  double delay_s;
  LoadRecord *visible;      // by server
  LIST(LoadRecord) pending; // a FIFO queue, from `first_pending`
  int32_t first_pending;
};

DelayedLoads *delayed_loads_create(Compute *compute, double delay_s, const TimerType *timer_type) {
  DelayedLoads *loads = NEW(compute->arena, DelayedLoads, 1);
  *loads = (DelayedLoads){.timer.type = timer_type,
                          .compute = compute,
                          .delay_s = delay_s,
                          .visible = NEW(compute->arena, LoadRecord, compute->server_count)};
  return loads;
}

void delayed_loads_reset(DelayedLoads *loads) {
  memset(loads->visible, 0, loads->compute->server_count * sizeof *loads->visible);
  loads->pending.count = loads->first_pending = 0;
}

// The timer is early by a rounding error. Otherwise it could advance the clock within an instant, and the times of
// that instant's faults and handovers would depend on the policy.
static void schedule_publication(DelayedLoads *loads, double visible_s) {
  Clock *clock = loads->compute->clock;
  timer_set(clock, &loads->timer, TIMER_BACKGROUND, max_double(clock->now_s, visible_s * (1 - TIME_TOLERANCE / 4)));
}

void delayed_loads_record(DelayedLoads *loads, const Node *server) {
  Compute *compute = loads->compute;
  double visible_s = compute->clock->now_s + loads->delay_s;
  if (loads->first_pending == loads->pending.count) schedule_publication(loads, visible_s);
  LIST_PUSH(
      compute->arena, loads->pending,
      (LoadRecord){compute_get_node_load(compute, server->id), visible_s, node_get_busy_cores(server), server->id});
}

void delayed_loads_publish(DelayedLoads *loads) {
  Clock *clock = loads->compute->clock;
  LoadRecord *record = loads->pending.items + loads->first_pending, *end = loads->pending.items + loads->pending.count;
  for (; record < end && clock_is_due(clock, record->visible_s); record++) {
    loads->visible[record->server] = *record;
    compute_invalidate_index(loads->compute, &loads->compute->servers[record->server]);
  }
  if (record < end) schedule_publication(loads, record->visible_s);
  loads->first_pending = (int32_t)(record - loads->pending.items);
  if (loads->first_pending < end - record) return;
  loads->pending.count = (int32_t)(end - record);
  loads->first_pending = 0;
  memmove(loads->pending.items, record, loads->pending.count * sizeof *record);
}

NodeLoad delayed_loads_get(const DelayedLoads *loads, int32_t server) {
  const LoadRecord *record = &loads->visible[server];
  double elapsed_s = loads->compute->clock->now_s - record->visible_s;
  NodeLoad load = record->load;
  load.load_s = max_double(0, load.load_s - record->busy_cores * elapsed_s);
  load.first_finish_s -= elapsed_s;
  return load;
}

double delayed_loads_get_busy_cores(const DelayedLoads *loads, int32_t server) {
  return loads->visible[server].busy_cores;
}
