// `mecsim trace`: the jobs of a time window in the Trace Event Format.
#pragma once

#include "sim/mecsim.h"
#include "sim/store/database.h"

// `options->output` is not NULL. Writes one line about the file to `out`, unless that is NULL.
void trace_write(Arena *arena, Database *database, int64_t run_id, const mecsim_trace_options *options, FILE *out);
