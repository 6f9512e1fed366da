// The table of a task's nodes that is passed to an external policy.
#pragma once

#include "sim/mecsim.h"
#include "sim/model/engine/view.h"

// `buffer` has `server_count` + 1 elements, whose `reserved` arrays are zero.
mecsim_nodes build_node_table(Sim *sim, const Task *task, bool nearest_only, mecsim_node *buffer);
