// A device that exists only while it is tracked draws no idle power at other times. Its jobs are not affected.
#pragma once

#include "sim/model/engine/state.h"

void presence_create(Sim *sim);
// Call it after the batteries have been reset.
void presence_begin_episode(Sim *sim);
