// Size limits of a scenario. docs/scenario.md lists them.
#pragma once

#include <stdint.h>

constexpr int32_t MAX_SCENARIO_BYTES = 16'000'000;
constexpr int32_t MAX_NESTING_DEPTH = 32;
constexpr int32_t MAX_VALUE_COUNT = 2'000'000; // keys, items and values, with aliases expanded
constexpr int32_t MAX_STRING_BYTES = 4096;
constexpr int32_t MAX_SWEEP_POINTS = 100'000;
constexpr int32_t MAX_SETTINGS = 1000; // swept paths, and overrides
constexpr int32_t MAX_POLICIES = 1000;
constexpr int32_t MAX_CELLS = 1'000'000;
constexpr int32_t MAX_SWITCHES = 1'000'000; // with those of the topology file
constexpr int32_t MAX_LINKS = 5'000'000;    // wired; the links of an implicit mesh do not count
constexpr int32_t MAX_NODES = 10'000'000;
constexpr int32_t MAX_CORES = 100'000;
constexpr int32_t MAX_WORKLOADS = 10'000;
constexpr int32_t MAX_SOURCES = 30'000'000; // over all workloads
constexpr int32_t MAX_RANDOM_TASKS = 1'000'000;
constexpr int32_t MAX_RANDOM_EDGES = 10'000'000;
constexpr int32_t MAX_FAULTS = 2'000'000; // one for each node or link that an entry names

// Rows of one file that are held in memory: of an unsorted trace, a time series, positions or tracks.
constexpr int32_t MAX_RESIDENT_ROWS = 50'000'000;

// The expected job count of one workload in one episode.
constexpr double MAX_JOBS = 1e12;
