// Reads services, the keys of tasks that use them, and autoscaling.
#pragma once

#include "sim/scenario/reading.h"

// Reads `services`. The nodes must have been read.
void read_services(Reader *reader, const Value *list);
// Reads `autoscaling` from the map of a group of `count` servers. Returns NULL if it has none.
const Autoscaling *read_autoscaling(Reader *reader, const Value *map, int32_t count);
// Returns the index of the service named `name`, or -1.
int32_t find_service(const Reader *reader, const char *name);
// Returns the group named `name`, or NULL.
const ServiceGroup *find_service_group(const Reader *reader, const char *name);

extern const Key SERVICE_TASK_KEYS[];
// Reads SERVICE_TASK_KEYS for each task of a workload whose job and arrivals have been read. Returns true if the
// workload has one task and that is a request to a language model, which needs no `work`.
bool read_service_demands(Reader *reader, const Value *map, const Workload *workload);
// Whether the `service` of a task's map names a language model.
bool names_language_model(const Reader *reader, const Value *task_map);
