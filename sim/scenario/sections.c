#include "sim/scenario/sections.h"

#include <string.h>

const Section *const SECTIONS[] = {
    &SCENARIO_SECTION,
    &CELL_SECTION,
    &SERVER_SECTION,
    &CLOUD_SECTION,
    &DEVICE_SECTION,
    &ROAMING_SECTION,
    &HARVEST_TRACE_SECTION,
    &PRICE_TRACE_SECTION,
    &CARBON_TRACE_SECTION,
    &UPLINK_SECTION,
    &RADIO_SECTION,
    &MEC_SECTION,
    &SWITCH_SECTION,
    &LINK_GROUP_SECTION,
    &TOPOLOGY_SECTION,
    &RATE_TRACE_SECTION,
    &POSITIONS_SECTION,
    &POSITION_FILE_SECTION,
    &CIRCLE_SECTION,
    &MOVEMENT_SECTION,
    &MOVEMENT_FILE_SECTION,
    &WAYPOINT_SECTION,
    &HANDOVER_SECTION,
    &FAULT_SECTION,
    &AUTOSCALING_SECTION,
    &SERVICE_SECTION,
    &BATCHING_SECTION,
    &LLM_SECTION,
    &WORKLOAD_SECTION,
    &SLO_SECTION,
    &ARRIVALS_SECTION,
    &ARRIVAL_TRACE_SECTION,
    &ARRIVAL_RATE_SECTION,
    &TASK_SECTION,
    &SERVICE_CHOICE_SECTION,
    &DAG_SECTION,
    &EDGE_SECTION,
    &RANDOM_DAG_SECTION,
    &WORKFLOW_SECTION,
    &DISTRIBUTION_SECTION,
    &OBJECTIVE_SECTION,
    &OBSERVATION_SECTION,
    &TCP_SECTION,
    &RANGE_SECTION,
    &POLICY_SECTION,
    nullptr,
};

const Key *section_find_key(const Section *section, const char *name) {
  for (int table = 0; table < SECTION_TABLES; table++)
    for (const Key *key = section->keys[table]; key && key->name; key++)
      if (!strcmp(key->name, name)) return key;
  return nullptr;
}
