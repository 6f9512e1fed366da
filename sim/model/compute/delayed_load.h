// The loads of the servers as they were a fixed time ago. Each change is recorded, and becomes visible after the delay.
#pragma once

#include "sim/model/compute/node_load.h"

typedef struct DelayedLoads DelayedLoads;

// When a timer of `timer_type` fires, call delayed_loads_publish.
DelayedLoads *delayed_loads_create(Compute *compute, double delay_s, const TimerType *timer_type);
// Makes every server appear idle.
void delayed_loads_reset(DelayedLoads *loads);
// Call when the rates of a server that has changed are up to date.
void delayed_loads_record(DelayedLoads *loads, const Node *server);
void delayed_loads_publish(DelayedLoads *loads);
NodeLoad delayed_loads_get(const DelayedLoads *loads, int32_t server);
// The rate at which that load falls.
double delayed_loads_get_busy_cores(const DelayedLoads *loads, int32_t server);
