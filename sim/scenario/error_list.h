// Lets the reader continue after input errors, so that `check` can list them all. Outside error_list_collect, every
// function here lets an error propagate.
#pragma once

#include "sim/core/error.h"
#include "sim/core/string_table.h"

// Runs `body`, and returns the distinct messages of its input errors, in order. There are at most 100.
StringTable error_list_collect(Arena *arena, void (*body)(void *context), void *context);

bool error_list_is_active();
bool error_list_is_full();
// Counts repeated and omitted errors too.
int64_t error_list_count_raised();
// Forgets the effects of earlier replacements.
void error_list_begin_point();

// Reads a part of a scenario, and returns false if an input error ends it. The error is omitted if it may follow from a
// replacement.
bool try_reading(void (*body)(void *context), void *context);

// How far the replacement of an invalid value or key can cause further errors.
typedef enum {
  REPLACEMENT_HARMLESS,
  REPLACEMENT_LOCAL,  // within the enclosing try_reading
  REPLACEMENT_GLOBAL, // as with a count or a name, to which other parts refer
} Replacement;

// Checks one value or key. Returns false if that raises an input error, and the caller then replaces it.
bool try_checking(void (*body)(void *context), void *context, Replacement replacement);
