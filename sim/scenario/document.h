// Parses YAML into values, with aliases and merge keys resolved.
#pragma once

#include "sim/scenario/value.h"

// `start` is the location of the first line of `text`, which is UTF-8. If its line is 0, no value has a line.
const Value *document_parse(Arena *arena, const char *text, InputLocation start);
