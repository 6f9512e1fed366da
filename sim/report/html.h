// Writes a study as one self-contained HTML page.
#pragma once

#include "sim/mecsim.h"
#include "sim/store/database.h"

// Replaces `options->output` atomically, and only if it is absent, empty or a report.
void html_write(Arena *arena, Database *database, const mecsim_report_options *options);
