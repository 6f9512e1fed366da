#include "sim/scenario/arrival_span.h"

#include <math.h>

double get_arrivals_end_s(const Scenario *scenario) {
  return fmin(scenario->duration_s ? scenario->duration_s : INFINITY, scenario->stop_s);
}

double get_arrival_span_s(const Scenario *scenario) {
  double span_s = 0;
  for (int32_t i = 0; i < scenario->workload_count; i++) {
    const Arrivals *arrivals = &scenario->workloads[i].arrivals;
    if (arrivals->kind != ARRIVALS_AT) span_s = fmax(span_s, arrivals->last_s);
  }
  return fmin(span_s, get_arrivals_end_s(scenario));
}
