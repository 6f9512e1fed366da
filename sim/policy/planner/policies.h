// The planners and the dispatcher for DAG jobs that do not learn.
#pragma once

#include "sim/policy/policy.h"

// The settings of heft, cpop and peft.
typedef struct {
  bool has_link_contention;
  bool scans_all_nodes; // no key sets it: it selects the reference that tests compare the pruned search with
} ListSchedulerSettings;

extern const PolicyKind heft_policy, cpop_policy, peft_policy, shortest_job_policy;
