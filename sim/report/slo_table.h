// The verdicts of service level objectives, for a terminal.
#pragma once

#include "sim/store/database.h"

#include <stdio.h>

// Writes an empty line and the rows of `slo_results` of a study, or only those of `point` and `policy` if `policy` is
// not NULL. Writes nothing if there are none.
void slo_table_write(Arena *parent, Database *database, int64_t study_id, int32_t point, const char *policy, FILE *out,
                     int width);
