// Reads a whole text file.
#pragma once

#include "sim/core/arena.h"
#include "sim/core/error.h"

// The text as UTF-8, without a byte order mark. `location` is where the file was named.
char *text_file_read(Arena *arena, const char *path, InputLocation location, size_t max_bytes);
