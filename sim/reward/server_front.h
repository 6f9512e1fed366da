// Pareto fronts of servers by the time and the energy of a computation. The cheapest or the costliest server for any
// task is on the respective front, so a reward's bound and scale need no other.
#pragma once

#include "sim/scenario/scenario.h"

typedef enum {
  FRONT_CHEAPEST, // with the energy of each server's most economical speed level
  FRONT_COSTLIEST,
  FRONT_KIND_COUNT
} FrontKind;

typedef struct {
  const int32_t *nodes;
  int32_t count;
} ServerFront;

// Of the servers from `first` up to `end`. Among equal ones it has the first.
ServerFront server_front_create(Arena *arena, const Scenario *scenario, FrontKind kind, int32_t first, int32_t end);
// Whether a member of `front` is at least as cheap, or as costly, as `server` in every respect.
bool server_front_covers(const Scenario *scenario, FrontKind kind, ServerFront front, int32_t server);
