// The axes of a search: the swept paths that have several values, sorted if they are numbers, and then the policies.
#pragma once

#include "sim/study/plan.h"
#include "sim/study/search.h"

typedef struct {
  SweepAxis sweep;
  const int32_t *sweep_indices; // by index in the search
  int32_t sweep_stride;
} PathAxis;

typedef struct {
  PathAxis paths[MAX_SEARCH_AXES];
  int path_count;
  int32_t point_count, policy_count;
} SearchSpace;

// Fills the axes of `problem`. Raises an input error if the sweep has a path that a search must not choose.
SearchSpace search_space_create(Arena *arena, const Plan *plan, const Scenario *scenario, SearchProblem *problem);

typedef struct {
  int32_t point; // of the sweep
  int32_t policy_index;
} SweepChoice;

SweepChoice search_space_decode(const SearchSpace *space, int64_t point);

// Returns a line for each assumption and limit of `result`. `quantity` names what was minimized.
const char *describe_assumptions(Arena *arena, const SearchSpace *space, const SearchResult *result,
                                 const char *quantity);
