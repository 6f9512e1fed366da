// Detects a backlog that keeps growing while jobs arrive, from the records of the ended jobs. docs/studies.md states
// the test.
#pragma once

#include "sim/model/engine/sim.h"

typedef struct OverloadDetector OverloadDetector;

OverloadDetector *overload_detector_create(Arena *arena, const Scenario *scenario);
// Call it for every job, including those of the warm-up.
void overload_detector_add_job(OverloadDetector *detector, const Job *job);
void overload_detector_end_episode(OverloadDetector *detector);

typedef struct {
  const char *resource; // a node, a link or "dispatcher"; NULL if the run is not overloaded
  const char *warning;
} Overload;

// Call it after the last episode. The strings are in the detector's arena.
Overload overload_detector_get_result(const OverloadDetector *detector, const Sim *sim);
