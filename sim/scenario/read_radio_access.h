// The keys that say how devices share a radio, and how radios share a channel.
#pragma once

#include "sim/scenario/reading.h"

// They fill a LinkSpec.
extern const Key RADIO_ACCESS_KEYS[];

// Call after read_section has filled `radio` from `map`.
void read_radio_access(const Value *map, LinkSpec *radio);
// Checks the keys that must agree across groups. Call it when the workloads have been read.
void check_radio_access(Reader *reader);
