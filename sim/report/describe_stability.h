// The last section of `mecsim check`.
#pragma once

#include "sim/report/describe_printer.h"

// Prints the load that each tier would get if it ran all tasks, and whether the backlog would stay bounded.
void describe_stability(const Printer *printer);
