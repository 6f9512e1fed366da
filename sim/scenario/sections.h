// The kinds of map in a scenario, each with its keys.
#pragma once

#include "sim/scenario/key.h"

constexpr int SECTION_TABLES = 6;

typedef struct {
  const char *name;                // for messages, as "a radio"
  const char *path;                // its path in a scenario, as "cells.N.radio"
  const Key *keys[SECTION_TABLES]; // they all fill one struct; unused ones are NULL
} Section;

extern const Section SCENARIO_SECTION, OBJECTIVE_SECTION, OBSERVATION_SECTION, HARVEST_TRACE_SECTION, TCP_SECTION,
    HANDOVER_SECTION, CELL_SECTION, SERVER_SECTION, DEVICE_SECTION, ROAMING_SECTION, UPLINK_SECTION, RADIO_SECTION,
    MEC_SECTION, RATE_TRACE_SECTION, POSITIONS_SECTION, POSITION_FILE_SECTION, MOVEMENT_SECTION, WAYPOINT_SECTION,
    FAULT_SECTION, WORKLOAD_SECTION, ARRIVALS_SECTION, ARRIVAL_TRACE_SECTION, ARRIVAL_RATE_SECTION, CIRCLE_SECTION,
    MOVEMENT_FILE_SECTION, TASK_SECTION, DAG_SECTION, EDGE_SECTION, RANDOM_DAG_SECTION, WORKFLOW_SECTION,
    POLICY_SECTION, DISTRIBUTION_SECTION;

extern const Section CLOUD_SECTION, SWITCH_SECTION, LINK_GROUP_SECTION, TOPOLOGY_SECTION;

extern const Section SERVICE_SECTION, BATCHING_SECTION, LLM_SECTION, SERVICE_CHOICE_SECTION, AUTOSCALING_SECTION;

extern const Section PRICE_TRACE_SECTION, CARBON_TRACE_SECTION, SLO_SECTION, RANGE_SECTION;

// All of them, in the manual's order. Ends with NULL.
extern const Section *const SECTIONS[];

// NULL if it has no such key.
const Key *section_find_key(const Section *section, const char *name);
