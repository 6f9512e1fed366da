// A job's tasks and the edges between them.
#pragma once

#include "sim/core/arena.h"
#include "sim/core/error.h"
#include "sim/core/random.h"

typedef enum { TIER_LOCAL, TIER_EDGE, TIER_CLOUD, TIER_COUNT } Tier;

// A set of nodes. All zeros is every node. The only device that a task may run on is its job's source.
typedef struct {
  enum { TARGET_ANY, TARGET_TIER, TARGET_GROUP, TARGET_NODE } kind;
  int32_t index; // a Tier, a NodeGroup's `name_id`, or a node
} Target;

typedef struct {
  Target target;
  double run_s;                       // with a distribution, its mean
  const Distribution *distribution_s; // NULL for a constant
} RunTime;

// The resources of one part. A field that is 0 selects the default: the task's key, or else as stated.
typedef struct {
  double speed_hz;  // one of the node's levels, or any in its continuous range; by default the highest
  double cpu_share; // of the capacity of a node that shares its cores; by default an equal share of the rest
  double bandwidth_share, transmit_power_w; // of the uploads of a part
} Allocation;

// A smaller share would overflow the virtual time.
constexpr double MIN_ALLOCATED_SHARE = 1e-12;

typedef struct ServiceDemand ServiceDemand; // services.h

typedef struct {
  const char *name;
  Distribution work; // cycles, or cycles per bit of `size`
  Distribution size_bits, result_bits;
  bool work_per_bit;
  bool has_work_error; // otherwise its workload's applies
  double work_error;
  Target pin;
  const ServiceDemand *service; // NULL if it needs none
  Allocation allocation;        // the defaults of its parts
  // If there are any, they replace `work`: the first that matches a node applies, and other nodes cannot run the task.
  const RunTime *times;
  int32_t time_count;
  int32_t line;
} TaskSpec;

typedef struct {
  int32_t from, to;
  Distribution data_bits;
  int32_t line;
} EdgeSpec;

typedef struct {
  const char *file; // the file that each `line` refers to
  TaskSpec *tasks;  // in file order; NULL in a random graph
  EdgeSpec *edges;  // sorted by `from`, then `to`; no pair twice
  int32_t task_count, edge_count;

  // Filled by graph_build_index. Task t's outgoing edges are edges[first_out[t]] up to edges[first_out[t + 1]]; its
  // incoming ones are edges[incoming[i]] for i from first_in[t] up to first_in[t + 1].
  int32_t *first_out, *first_in, *incoming;
  int32_t *order; // every task after its predecessors
  int32_t *depth; // edges on the longest path from an entry task
} Graph;

// Sorts the edges and fills the index arrays, in linear time. Raises an input error for a cycle or a duplicate edge.
void graph_build_index(Arena *arena, Graph *graph);
