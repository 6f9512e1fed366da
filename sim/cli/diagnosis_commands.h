// The commands that examine the jobs of one run. Their operands are DB and RUN_ID.
#pragma once

#include "sim/cli/options.h"

mecsim_status execute_explain(Options *options, mecsim_error *error);
mecsim_status execute_trace(Options *options, mecsim_error *error);

// Returns the second operand, or 0 after writing a message to `error`.
int64_t read_run_id(const Options *options, const char *command, mecsim_error *error);
