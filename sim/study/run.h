// One run: trains a policy, then evaluates it.
#pragma once

#include "sim/policy/policy.h"
#include "sim/store/spool.h"

// Called frequently with the completed fraction of the training or the evaluation. It may raise an error.
typedef struct {
  void *context;
  void (*report)(void *context, bool is_training, double fraction);
} RunProgressCallback;

typedef struct {
  const Scenario *scenario;
  const PolicySpec *policy;
  int32_t replication;
  bool logs_tasks;
  const char *pcap_directory, *pcap_name;
  RunProgressCallback progress;
} RunRequest;

// Appends all rows of the run to `spool`. Returns a warning, or NULL.
const char *run_execute(Arena *arena, const RunRequest *request, Spool *spool);
