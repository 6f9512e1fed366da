// Recorded movement: ns-2 files, SUMO floating car data, and tables of id, time and position.
#pragma once

#include "sim/scenario/formats/positions.h"
#include "sim/scenario/formats/time_range.h"

typedef enum { TRACKS_AUTO, TRACKS_NS2, TRACKS_SUMO, TRACKS_TABLE } TrackFormat;

typedef struct {
  PositionOptions positions;
  ColumnOptions time, id;
  TrackFormat format;
  enum { PRESENCE_AUTO, PRESENCE_ALWAYS, PRESENCE_WHILE_TRACKED } presence;
} TrackOptions;

typedef struct {
  // In the file's times; each is present while tracked. Devices are in order of first appearance, or of ns-2 number.
  const Track *tracks;
  int32_t count;
  TrackFormat format;
  TimeRange times;
  const char *description;
} TrackFile;

// Lists `path` or, if it is a directory, its tables.
PathList tracks_list_files(Arena *arena, const char *path, InputLocation location);
// `path` is a file, or a directory with one table for each device. `files` is its list.
TrackFile tracks_read(Arena *arena, const char *path, PathList files, const TrackOptions *options, MapOrigin *map);

// Returns the tracks in episode time, with the file time `origin_s` as 0.
const Track *tracks_align(Arena *arena, const TrackFile *file, double origin_s, bool is_always_present);
// Interpolates linearly.
Point track_get_position(const Track *track, double time_s);
