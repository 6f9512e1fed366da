// Validates and applies a mecsim_answer: a placement, a plan, a rejection or a wait.
#pragma once

#include "sim/environment/dispatcher.h"

// Raises an error that names the invalid value and its range. It leaves the simulation unchanged.
void answer_check(const Dispatcher *dispatcher, const mecsim_answer *answer);
// `answer` has passed answer_check.
void answer_apply(Dispatcher *dispatcher, const mecsim_answer *answer);
