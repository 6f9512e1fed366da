// When a node's `queue_limit` would admit one more execution.
#pragma once

// Times from now; both are 0 if the node has room for all that is assigned to it and one more.
typedef struct {
  double certain_s; // infinite if admission depends on when the inputs of other executions arrive
  double likely_s;  // if the node's load is served from now on at full capacity
} AdmissionForecast;
