// Each scenario key and policy parameter is declared once, as a Key. The reader, its messages, `mecsim policies`
// and the reference pages all come from these tables.
#pragma once

#include <stddef.h>

typedef enum {
  DIMENSION_NONE,
  DIMENSION_TIME,           // s
  DIMENSION_SIZE,           // bit
  DIMENSION_RATE,           // bit/s
  DIMENSION_SPEED,          // cycles/s, and Hz
  DIMENSION_WORK,           // cycles
  DIMENSION_WORK_PER_BIT,   // cycles/bit
  DIMENSION_ENERGY,         // J
  DIMENSION_ENERGY_PER_BIT, // J/bit
  DIMENSION_ENERGY_PER_CYCLE,
  DIMENSION_POWER,            // W
  DIMENSION_PER_SECOND,       // 1/s
  DIMENSION_LENGTH,           // m
  DIMENSION_VELOCITY,         // m/s
  DIMENSION_DECIBELS,         // dB
  DIMENSION_CARBON_INTENSITY, // g/kWh
  DIMENSION_ENERGY_PRICE,     // money/kWh
} Dimension;

// The comment gives the type of the field that a key fills.
typedef enum {
  KEY_NUMBER,       // double, in the base unit of `dimension`
  KEY_COUNT,        // int32_t
  KEY_FLAG,         // bool
  KEY_CHOICE,       // an int-sized enum: the index in `choices`
  KEY_STRING,       // const char *
  KEY_PATH,         // const char *, made relative to the scenario; listed among the scenario's input files
  KEY_DISTRIBUTION, // Distribution
  KEY_CUSTOM,       // nothing: the table's owner reads it
} KeyType;

// A table of keys ends with one that has no name.
typedef struct {
  const char *name;
  KeyType type;
  size_t offset;
  Dimension dimension;
  const char *default_value; // the default, as a user would write it; without one the field keeps its value
  double minimum, maximum;   // inclusive; a maximum of 0 means none
  bool positive;             // 0 is an error
  bool unlimited;            // `unlimited` is accepted, as infinity
  bool required;
  const char *const *choices; // ends with NULL
  const char *help;
} Key;

// Describes a policy type to the reader. Its parameters fill a zeroed struct of `settings_size` bytes.
typedef struct {
  const char *name, *help;
  const Key *keys[4]; // tables, so that policies can share some; unused ones are NULL
  size_t settings_size;
} PolicySchema;
