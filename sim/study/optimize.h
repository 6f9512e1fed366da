// Runs a search as a study. Its steps depend only on stored results, so that a resumed search retraces them.
#pragma once

#include "sim/study/plan.h"

// `request->search` is set. Fills `optimum` as far as it gets, on rank 0. Returns whether it names a point that passes.
bool study_optimize(Arena *parent, const StudyRequest *request, mecsim_optimum *optimum);
