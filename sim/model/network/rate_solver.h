// Max-min fair rates. Changes are collected, and solved together.
#pragma once

#include "sim/model/network/state.h"

// `change` is added to the number of transfers on `route`.
void rate_solver_change_transfer_count(Network *network, Route *route, int32_t change);
void rate_solver_set_capacity(Network *network, Link *link, double capacity);
// `weight` is above 0. The hop's route may have transfers.
void rate_solver_set_weight(Network *network, Hop *hop, double weight);
// Updates the levels of links and the bottlenecks of routes, and adds what has changed to `network->changes`.
void rate_solver_solve(Network *network);

// Whether the hop's link is saturated, and gives no transfer more than those of the hop's route. Several hops of a
// route may tie.
bool hop_is_bottleneck(const Hop *hop);
