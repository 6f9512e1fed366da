// Writes the data of a report as one JSON object, which data/report/script/study.js reads.
#pragma once

#include "sim/mecsim.h"
#include "sim/store/database.h"

void html_data_write(Arena *arena, Database *database, const mecsim_report_options *options, FILE *out);
