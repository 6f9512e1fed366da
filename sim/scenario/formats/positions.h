// Positions from tables, in metres or as latitude and longitude.
#pragma once

#include "sim/scenario/formats/table.h"
#include "sim/scenario/scenario.h"

// The circle of `within`.
typedef struct {
  double radius_m; // 0 if not given
  Point centre;    // in degrees, x is the longitude and y the latitude
  bool is_in_degrees;
} Circle;

typedef struct {
  TableOptions table;
  ColumnOptions x, y, latitude, longitude;
  Circle within;
  int32_t max_count; // of rows or devices to read; -1 for all
} PositionOptions;

// Where (0, 0) lies on the Earth. All files of a scenario share one, which starts zeroed; the first file sets it.
typedef struct {
  enum { MAP_UNSET, MAP_METRES, MAP_DEGREES } kind;
  double latitude_rad, longitude_rad;
} MapOrigin;

typedef struct {
  const Point *points; // at least one, unless `max_count` is 0; in file order
  int32_t count;
  const char *description;
} PositionFile;

PositionFile positions_read(Arena *arena, const char *path, const PositionOptions *options, MapOrigin *map);

// The rest is shared with the reader of tracks.

enum { POSITION_X, POSITION_Y, POSITION_LATITUDE, POSITION_LONGITUDE, POSITION_COLUMN_COUNT };

typedef struct {
  Point point;
  double time_s;
  const char *file;
  int32_t line, device;
} PositionSample;

typedef struct {
  Arena *arena;
  const PositionOptions *options;
  MapOrigin *map;
  bool is_in_degrees;
  bool is_unit_assumed; // nothing says that x and y are in metres
  LIST(PositionSample) samples;
} PositionSet;

// Returns a table with the position columns, which also requires those of `further_required_set`.
TableSpec create_position_table_spec(const char *path, const PositionOptions *options, unsigned further_required_set);
// Chooses between metres and degrees by the columns of `table`.
void position_set_select_columns(PositionSet *set, const Table *table);
Point position_set_read_point(const PositionSet *set, const Table *table);
// Whether `point`, as the file has it, lies in the circle of `within`, if there is one.
bool position_set_includes(const PositionSet *set, Point point);
void position_set_add(PositionSet *set, PositionSample sample);
// Validates the samples, and converts them to metres on the map.
void position_set_project(PositionSet *set, const char *path);
