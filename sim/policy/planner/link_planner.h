// Reserves time on shared links for a planner's transfers (Sinnen and Sousa, 2005). A transfer has the links that limit
// its rate to itself, all at once. On a faster link it reserves the time that its bits take there.
#pragma once

#include "sim/model/engine/route_view.h"
#include "sim/policy/planner/schedule.h"

typedef struct LinkPlanner LinkPlanner;
typedef struct LinkReservation LinkReservation;

LinkPlanner *link_planner_create(Arena *arena, ScheduleSet *schedules);

typedef struct {
  int32_t from, to;
  double bits, ready_s;
  Path path; // unshared, with a finite rate above 0
} TransferRequest;

// Starts a series of transfers. Each follows the earlier ones of the series on the links that they have in common.
void link_planner_begin_series(LinkPlanner *planner, Sim *sim);
// Returns the time at which a transfer of `task` would arrive. Unless `reservations` is null, it also reserves that
// time, passes it to sim_plan_transfer, and adds to that list from the job's arena.
double link_planner_add_transfer(LinkPlanner *planner, const Task *task, const TransferRequest *request,
                                 LinkReservation **reservations);
void link_planner_release(LinkPlanner *planner, const LinkReservation *reservations, double now_s);
