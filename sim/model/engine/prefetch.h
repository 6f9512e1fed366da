// In a network of a million devices nearly every pointer dereference misses the cache. These prefetch what an event
// will access while earlier events run. They change no result.
#pragma once

#include "sim/model/engine/state.h"

// Each is the `prefetch` of a TimerType.
void prefetch_route(Clock *clock, Timer *timer, int step);
void prefetch_transfer(Clock *clock, Timer *timer, int step);
void prefetch_node(Clock *clock, Timer *timer, int step);

void prefetch_arrivals(const Sim *sim);
