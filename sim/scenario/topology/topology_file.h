// Reads a network topology from a GML, GraphML or node-link JSON file.
#pragma once

#include "sim/core/arena.h"
#include "sim/core/error.h"
#include "sim/scenario/key.h"

constexpr int MAX_TOPOLOGY_FILE_MB = 500;

typedef enum { TOPOLOGY_BY_EXTENSION, TOPOLOGY_GML, TOPOLOGY_GRAPHML, TOPOLOGY_JSON } TopologyFormat;

// A NULL string is an option that was not given.
typedef struct {
  TopologyFormat format;
  const char *rate_attribute, *rate_unit;
  const char *latency_attribute, *latency_unit;
  InputLocation location; // where the file was named
} TopologyOptions;

typedef struct TopologyVertex {
  const char *label;                  // its label, or else its id; other vertices may have the same
  const char *name;                   // unique: `label`, followed by `#` and the id if the label is repeated
  double latitude_deg, longitude_deg; // NaN if absent
} TopologyVertex;

// A value that the file does not give is NaN.
typedef struct {
  int32_t ends[2];    // distinct
  double rate_bps[2]; // from ends[0] and from ends[1]
  double latency_s;   // from the latency attribute, else from `dist`, else from the coordinates of the ends
} TopologyEdge;

typedef struct {
  const char *path;
  const TopologyVertex *vertices; // at least one, in file order
  const TopologyEdge *edges;      // without self-loops; two opposite edges of a directed graph are one edge
  int32_t vertex_count, edge_count;
} TopologyFile;

// The result lives as long as `arena`. Raises an input error for an invalid file. Safe to call from several threads.
const TopologyFile *topology_file_read(Arena *arena, const char *path, const TopologyOptions *options);
