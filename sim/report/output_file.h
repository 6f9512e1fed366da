// Writes a file that replaces an earlier one of its kind when it is complete, and never any other file.
#pragma once

#include "sim/core/arena.h"

#include <stdio.h>

typedef struct {
  const char *noun;      // such as "report"
  const char *example;   // a file name for messages
  const char *signature; // occurs in the first 256 bytes of every such file
} OutputKind;

typedef struct OutputFile OutputFile;

// Raises an input error if `path` must not be written.
OutputFile *output_file_prepare(Arena *arena, const char *path, const OutputKind *kind);
// Creates a temporary file, which is removed with the arena unless it is committed. A kill leaves it, so call this
// late.
FILE *output_file_create_stream(OutputFile *file);
// Raises an error if any write has failed.
void output_file_commit(OutputFile *file);
