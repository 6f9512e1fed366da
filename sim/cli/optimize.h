// The command `optimize`.
#pragma once

#include "sim/cli/options.h"

mecsim_status execute_optimize(Options *options, mecsim_error *error);
