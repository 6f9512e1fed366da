// Workflow files: WfFormat, Pegasus DAX, DOT, STG, GraphML, and node-link JSON from NetworkX or SAGA.
#pragma once

#include "sim/scenario/formats/input.h"
#include "sim/scenario/scenario.h"

typedef enum {
  WORKFLOW_AUTO,
  WORKFLOW_JSON,
  WORKFLOW_DAX,
  WORKFLOW_DOT,
  WORKFLOW_STG,
  WORKFLOW_GRAPHML
} WorkflowFormat;

typedef struct {
  WorkflowFormat format;
  double reference_speed_hz;
  enum { NEGATIVE_ERROR, NEGATIVE_ZERO, NEGATIVE_ABSOLUTE } negative;
  // Each is NULL if not given.
  const char *work_attribute, *work_unit, *data_attribute, *data_unit, *size_attribute, *result_attribute;
  double default_work_cycles; // for tasks without a work attribute; 0 if not given
  InputLocation location;     // of the entry that names the file
} WorkflowOptions;

// Appends `path` or, if it is a directory, the workflow files in it, ordered by name.
void workflow_list_files(Arena *arena, const char *path, const WorkflowOptions *options, PathList *paths);

// Returns an indexed graph. A task's list of run times is for servers 0, 1, ..., and must have `server_count` items.
Graph workflow_read(Arena *arena, const char *path, const WorkflowOptions *options, int32_t server_count);
