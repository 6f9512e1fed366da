// Services in the output of `mecsim check`.
#pragma once

#include "sim/scenario/scenario.h"

#include <stdio.h>

// Prints a line for each of the first `max_line_count` groups.
void describe_services(FILE *out, const ServiceCatalog *catalog, int max_line_count);

typedef struct {
  double prompt_tokens, output_tokens, token_cycles; // 0 unless the service is a language model
  double fixed_cycles;                               // its share of the fixed work, if every batch is full
} ServiceWork;

// The mean work of a task that follows from its service. `demand` is NULL without one, and `row` without a trace row.
ServiceWork estimate_service_work(const ServiceCatalog *catalog, const ServiceDemand *demand, const TraceRow *row);
