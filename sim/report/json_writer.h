// Streams one JSON value to a file, through YAJL's generator. Write errors are left in the stream's error flag.
#pragma once

#include "sim/core/arena.h"

#include <stdio.h>

typedef struct JsonWriter JsonWriter;

// With `escapes_html`, `<` is written as \u003c, so that the output is safe inside a script element.
JsonWriter *json_writer_create(Arena *arena, FILE *out, bool escapes_html);

void json_begin_array(JsonWriter *writer);
void json_end_array(JsonWriter *writer);
// The contents of an object alternate between keys, written as strings, and values.
void json_begin_object(JsonWriter *writer);
void json_end_object(JsonWriter *writer);

// Writes null if `string` is NULL.
void json_write_string(JsonWriter *writer, const char *string);
void json_write_integer(JsonWriter *writer, int64_t integer);
// Writes `number` exactly if `significant_digits` is 0. NaN becomes null. An infinity becomes 9e999 or -9e999, which
// JSON parsers read as infinite.
void json_write_number(JsonWriter *writer, double number, int significant_digits);

// Starts a new line before the next token, after its separating comma.
void json_break_line(JsonWriter *writer);

constexpr int NUMBER_STRING_SIZE = 32;
// Formats a finite number with 15 significant digits, or with 17 if 15 do not round-trip.
void format_exact_number(char buffer[static NUMBER_STRING_SIZE], double number);
