// The answer of a search, for a terminal or as JSON.
#pragma once

#include "sim/mecsim.h"
#include "sim/store/database.h"

// Returns false, and writes nothing, unless the study is a search that has ended. `width` is that of a table.
bool search_answer_write(Arena *parent, Database *database, int64_t study_id, mecsim_format format, int width,
                         FILE *out);
