// Checks batteries. A device whose battery is empty is down until its harvest, if it has one, recharges it.
#pragma once

#include "sim/model/engine/state.h"

extern const TimerType BATTERY_CHECK_TIMER;

// Sets the initial charge of every battery, and schedules its first check.
void restart_batteries(Sim *sim);
