// The points in a task's life at which services, autoscaling, timeouts and early drops act. Callers test
// `sim->has_serving` first, so a scenario that has none of them pays for nothing else.
#pragma once

#include "sim/model/engine/state.h"

void serving_create(Sim *sim);
// Call after compute_begin_episode, and before any fault.
void serving_begin_episode(Sim *sim);
// Call before the usage of nodes is reset, and `serving_discount_usage` after it.
void serving_end_warmup(Sim *sim);
void serving_discount_usage(Sim *sim);

// Copies valid placements to `adjusted`, and returns their count. A request to a language model goes whole to the node
// with the largest share, a batched part has no CPU allocation, and a server that takes no tasks is replaced.
int serving_adjust_placements(Sim *sim, const Task *task, const Placement *placements, int count,
                              Placement adjusted[TIER_COUNT]);
// Call when a task has become both placed and ready.
void serving_begin_attempt(Sim *sim, Task *task);
// Call when a part has its inputs; sets its `queued_s`. Returns false if it is to be admitted to its node now.
[[nodiscard]] bool serving_hold_part(Sim *sim, Part *part);
// Call when the part's execution has started. Returns false if it has been cancelled instead.
[[nodiscard]] bool serving_start_part(Sim *sim, Part *part);
// Call after part_record_completion. Returns true if the part was a batch, which has no outputs of its own.
[[nodiscard]] bool serving_complete_part(Sim *sim, Part *part);
// Call when a node has failed, or has been repaired.
void serving_update_node(Sim *sim, int32_t node, bool is_up);
// Call after the admissions of an instant.
void serving_update(Sim *sim);
// Call after that and start_executions, which may drop a job or make another batch due. Returns true if they have
// caused more work in this instant.
[[nodiscard]] bool serving_finish_instant(Sim *sim);
