// Reads the sweep points of a study. If any policy of the study is trained, every point's arrival traces are split.
#pragma once

#include "sim/scenario/reader.h"

// Start with TRACES_UNDECIDED, and pass the same variable for every point of the study.
typedef enum { TRACES_UNDECIDED, TRACES_WHOLE, TRACES_SPLIT } TraceUsage;

// As scenario_file_read, followed by scenario_split_traces if `*usage` is or becomes TRACES_SPLIT.
const SweepPoint *study_read_point(Arena *arena, ScenarioFile *file, int32_t index, TraceUsage *usage);
