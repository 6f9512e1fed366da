// Streams a JSON file, and passes only the values that match a table of rules to callbacks.
#pragma once

#include "sim/scenario/formats/input.h"

// JSON_END closes an object or an array.
typedef enum {
  JSON_END,
  JSON_OBJECT = 1,
  JSON_ARRAY = 2,
  JSON_STRING = 4,
  JSON_NUMBER = 8,
  JSON_BOOLEAN = 16
} JsonType;
enum { JSON_NAME = JSON_STRING | JSON_NUMBER, JSON_ANY = 31, JSON_ROOT = 0 };

// Within the object or array `parent`, the value at `key` is `element` and has one of `types`. A NULL key matches any
// key, and array items. The first matching rule applies; a table ends with one that has no types.
typedef struct {
  int parent;
  const char *key;
  int element;
  unsigned types;
} JsonRule;

// A null is skipped, like an absent value.
typedef struct {
  int element;
  JsonType type;
  const char *key;  // the last one read
  const char *text; // of a string, number or flag
  InputLocation location;
} JsonValue;

// One kind of document. A member of the top object goes to the first dialect that has a rule for it.
typedef struct {
  const JsonRule *rules;
  void (*begin)(void *context, const JsonValue *value);
  void (*end)(void *context, const JsonValue *value); // of an object or array; only `element` and `location` are set
  void *context;
} JsonDialect;

void json_read(Input *input, const JsonDialect *dialects, int dialect_count);
