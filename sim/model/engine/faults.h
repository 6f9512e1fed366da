// Nodes and links fail and are repaired, at scripted or random times.
#pragma once

#include "sim/model/engine/state.h"

void faults_create(Sim *sim);
void faults_begin_episode(Sim *sim);
// Adds a fault to a node, and fails the work that depends on it. `cause` is reported to the observer.
void fail_node(Sim *sim, int32_t id, IncidentKind cause);
// Removes one fault from a node, which comes up if it has no other.
void repair_node(Sim *sim, int32_t id);
