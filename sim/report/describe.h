// The output of `mecsim check` and `mecsim policies`, and the key reference.
#pragma once

#include "sim/scenario/scenario.h"

#include <stdio.h>

// Prints the topology, the workloads, the offered load and the saturated resources.
void describe_scenario(FILE *out, const Scenario *scenario);

// Prints each policy and its parameters. `catalog` is NULL-terminated.
void describe_policies(FILE *out, const PolicySchema *const *catalog);

// Prints every scenario key and policy parameter as Markdown.
void describe_keys(FILE *out, const PolicySchema *const *catalog);
