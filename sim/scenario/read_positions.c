// Where stations and devices are, and how devices move.
#include "sim/scenario/formats/tracks.h"
#include "sim/scenario/layout.h"
#include "sim/scenario/reading.h"

#include <math.h>
#include <string.h>

typedef struct {
  double spacing_m, hexagonal_spacing_m;
  int32_t columns;
} Grid;

static const Key POSITIONS_KEYS[] = {
    NUMBER_KEY("grid", Grid, spacing_m, LENGTH, "The spacing of a grid, filled row by row", .positive = true),
    KEY_AT("columns", KEY_COUNT, Grid, columns,
           "The grid's column count; by default the square root of the count, rounded up", .minimum = 1),
    NUMBER_KEY("hexagonal", Grid, hexagonal_spacing_m, LENGTH,
               "The distance between neighbours in a hexagonal grid, filled ring by ring around `origin`: 7, 19 or 37 "
               "points complete a ring",
               .positive = true),
    CUSTOM_KEY("random",
               "`[width, height]` of an area over which they are uniformly distributed, drawn for each replication"),
    CUSTOM_KEY("seed", "With `random`: an integer that fixes one layout for all replications and scenario seeds"),
    CUSTOM_KEY("origin", "The lowest corner of the grid or the area, or the centre of a hexagonal grid",
               .default_value = "[0 m, 0 m]"),
    CUSTOM_KEY("at", "A list of points, such as `[[0 m, 0 m], [1 km, 0 m]]`"),
    CUSTOM_KEY("file", "A table of points; see the next table"),
    {0},
};

static const Key FILE_KEYS[] = {
    CUSTOM_KEY("file",
               "A table with x and y in metres, or latitude and longitude. A lower `count` takes its first rows"),
    {0},
};

static const Key MOVEMENT_KEYS[] = {
    CUSTOM_KEY("random_waypoint", "Each device moves to a random point, pauses, and selects the next"),
    CUSTOM_KEY("file", "Recorded tracks; see the next table"),
    {0},
};

static const Key TRACK_FILE_KEYS[] = {
    CUSTOM_KEY(
        "file",
        "An ns-2 file, SUMO floating car data, a table of id, time and position, or a directory with a table for "
        "each device. It gives the count and the positions"),
    {0},
};

static const Key CIRCLE_KEYS[] = {
    CUSTOM_KEY("center", "`[LATITUDE, LONGITUDE]` in degrees or, for a file in metres, two lengths", .required = true),
    NUMBER_KEY("radius", Circle, radius_m, LENGTH, "The radius of the circle", .positive = true, .required = true),
    {0},
};

static const Key WAYPOINT_KEYS[] = {
    DISTRIBUTION_KEY("speed", Movement, speed_mps, VELOCITY, "Drawn for each leg", .positive = true, .required = true),
    DISTRIBUTION_KEY("pause", Movement, pause_s, TIME, "Drawn at each waypoint", .default_value = "0 s"),
    CUSTOM_KEY("area", "`[width, height]` from (0, 0), or two opposite corners; by default the bounding box of all "
                       "stations, devices and `random` areas"),
    {0},
};

const Section POSITIONS_SECTION = {"positions", "`cells.N.positions`, `devices.positions`", {POSITIONS_KEYS}};
const Section POSITION_FILE_SECTION = {
    "positions from a file", "`positions` with `file`", {FILE_KEYS, POSITION_KEYS, TABLE_KEYS}};
const Section MOVEMENT_SECTION = {"a movement", "`devices.movement`", {MOVEMENT_KEYS}};
const Section MOVEMENT_FILE_SECTION = {"movement from a file",
                                       "`movement` with `file`",
                                       {TRACK_FILE_KEYS, TRACK_KEYS, POSITION_KEYS, TABLE_KEYS, TIME_KEYS}};
const Section CIRCLE_SECTION = {"a circle", "`within`", {CIRCLE_KEYS}};
const Section WAYPOINT_SECTION = {"random waypoint movement", "`devices.movement.random_waypoint`", {WAYPOINT_KEYS}};

constexpr int MAX_DISTANCE_M = 1'000'000'000;
constexpr int MIN_AREA_SIDE_M = 1;

static Point read_pair(const char *subject, const Value *pair, double minimum) {
  if (pair->kind != VALUE_LIST || pair->count != 2)
    raise_input_error(pair->location, "%s needs a pair of lengths here; write one such as [500 m, 2 km]", subject);
  Key key = {.name = subject, .dimension = DIMENSION_LENGTH, .minimum = minimum};
  double x_m = read_number(&key, pair->items[0]);
  return (Point){x_m, read_number(&key, pair->items[1])};
}

static Point read_point(const char *subject, const Value *pair) {
  return read_pair(subject, pair, -MAX_DISTANCE_M);
}

static bool is_list_of_lists(const Value *value) {
  return value->kind == VALUE_LIST && value->count && value->items[0]->kind == VALUE_LIST;
}

static void resolve_count(int32_t *count, int32_t position_count, InputLocation location) {
  if (*count > position_count)
    raise_input_error(location, "count is %d, but only %d positions are given; lower it, or omit it to use them all",
                      *count, position_count);
  if (*count < 0) *count = position_count;
}

static const Point *read_position_list(Reader *reader, const Value *list, int32_t *count) {
  int32_t position_count = is_list_of_lists(list) ? list->count : 1;
  Point *points = NEW(reader->scratch, Point, position_count);
  for (int32_t i = 0; i < position_count; i++)
    points[i] = read_point("at", is_list_of_lists(list) ? list->items[i] : list);
  resolve_count(count, position_count, list->location);
  return points;
}

static Circle read_circle(Reader *reader, const Value *map) {
  Circle circle = {0};
  if (!map) return circle;
  read_section(reader, &CIRCLE_SECTION, map, &circle);
  const Value *centre = map_find(map, "center");
  if (centre->kind != VALUE_LIST || centre->count != 2)
    raise_input_error(centre->location, "center needs a pair of values; write one such as [-37.81, 144.96]");
  circle.is_in_degrees = !value_has_dimension(centre, DIMENSION_LENGTH);
  if (!circle.is_in_degrees) {
    circle.centre = read_point("center", centre);
    return circle;
  }
  circle.centre.y_m = read_number(&(Key){.name = "the latitude", .minimum = -90, .maximum = 90}, centre->items[0]);
  circle.centre.x_m = read_number(&(Key){.name = "the longitude", .minimum = -360, .maximum = 360}, centre->items[1]);
  return circle;
}

static const Point *read_position_file(Reader *reader, const Value *map, int32_t *count) {
  PositionOptions options = {.table.location = map->location, .max_count = *count};
  read_section(reader, &POSITION_FILE_SECTION, map, &options);
  read_row_filters(reader->scratch, map, &options.table);
  options.within = read_circle(reader, map_find(map, "within"));
  const char *path = read_path(reader, "file", map_find(map, "file"));
  register_input_file(reader, path);
  PositionFile file = positions_read(reader->scratch, path, &options, &reader->map);
  add_input_note(reader, path, file.description);
  resolve_count(count, file.count, map->location);
  return file.points;
}

// Each ring runs counterclockwise, and its first side ends on the positive x axis.
static void fill_hexagonal_grid(Point *points, int32_t count, Point centre, double spacing_m) {
  // In half spacings along x, and in rows along y.
  static const int CORNERS[][2] = {{1, -1}, {2, 0}, {1, 1}, {-1, 1}, {-2, 0}, {-1, -1}, {1, -1}};
  if (count) points[0] = centre;
  for (int32_t i = 1, ring = 1; i < count; ring++)
    for (int32_t index = 0; index < 6 * ring && i < count; index++, i++) {
      const int *from = CORNERS[index / ring], *to = CORNERS[index / ring + 1];
      int32_t step = index % ring + 1;
      points[i] = (Point){centre.x_m + (from[0] * (ring - step) + to[0] * step) * spacing_m / 2,
                          centre.y_m + (from[1] * (ring - step) + to[1] * step) * spacing_m * sqrt(3) / 2};
    }
}

static void fill_grid(Point *points, int32_t count, Point corner, Grid grid) {
  int32_t columns = grid.columns ? grid.columns : (int32_t)ceil(sqrt(count));
  for (int32_t i = 0; i < count; i++) {
    int32_t row = i / columns, column = i % columns;
    points[i] = (Point){corner.x_m + column * grid.spacing_m, corner.y_m + row * grid.spacing_m};
  }
}

// Draws the points of replication 0 or, with a `seed` in `map`, those of every replication.
static void read_random_layout(Reader *reader, const Value *map, RandomLayout layout, Point *points) {
  Scenario *scenario = reader->scenario;
  const Value *seed = map_find(map, "seed");
  layout.size = read_pair("random", map_find(map, "random"), 0);
  layout_draw_points(&layout, seed ? read_seed(seed) : scenario->seed, 0, points);
  if (seed || !layout.count) return;
  RandomLayout *stored = NEW(reader->arena, RandomLayout, 1);
  *stored = layout;
  stored->next = scenario->random_layouts;
  scenario->random_layouts = stored;
}

const Point *read_positions(Reader *reader, const Value *map, int32_t *count, RandomLayout layout) {
  static const char *const kinds[] = {"grid", "hexagonal", "random", "at", "file", nullptr};
  if (map_find(map, "file")) {
    read_alternative(map, "positions", kinds);
    return read_position_file(reader, map, count);
  }
  Grid grid = {0};
  read_section(reader, &POSITIONS_SECTION, map, &grid);
  const char *kind = read_alternative(map, "positions", kinds);
  if (!grid.spacing_m) reject_unused_key(map, "columns", "without `grid`");
  if (strcmp(kind, "random") != 0) reject_unused_key(map, "seed", "without `random`");
  if (!strcmp(kind, "at")) {
    reject_unused_key(map, "origin", "beside `at`");
    return read_position_list(reader, map_find(map, "at"), count);
  }
  const Value *origin = map_find(map, "origin");
  layout.corner = origin ? read_point("origin", origin) : (Point){0};
  if (*count < 0) *count = 1;
  layout.count = *count;
  Point *points = NEW(reader->scratch, Point, *count);
  if (grid.spacing_m)
    fill_grid(points, *count, layout.corner, grid);
  else if (grid.hexagonal_spacing_m)
    fill_hexagonal_grid(points, *count, layout.corner, grid.hexagonal_spacing_m);
  else
    read_random_layout(reader, map, layout, points);
  return points;
}

static void extend_bounds(Point *low, Point *high, Point point) {
  *low = (Point){fmin(low->x_m, point.x_m), fmin(low->y_m, point.y_m)};
  *high = (Point){fmax(high->x_m, point.x_m), fmax(high->y_m, point.y_m)};
}

// In a smaller area, a device would reach an unbounded number of waypoints.
static bool has_area(const Movement *movement) {
  return fmax(movement->high.x_m - movement->low.x_m, movement->high.y_m - movement->low.y_m) >= MIN_AREA_SIDE_M;
}

static void read_random_waypoint(Reader *reader, const Value *map, Movement *movement) {
  movement->kind = MOVEMENT_RANDOM_WAYPOINT;
  read_section(reader, &WAYPOINT_SECTION, map, movement);
  const Value *area = map_find(map, "area");
  if (!area) return;
  if (is_list_of_lists(area) && area->count == 2) {
    movement->low = movement->high = read_point("area", area->items[0]);
    extend_bounds(&movement->low, &movement->high, read_point("area", area->items[1]));
  } else {
    movement->high = read_pair("area", area, 0);
  }
  if (!has_area(movement))
    raise_input_error(area->location, "area is %g m by %g m; make it at least %d m across",
                      movement->high.x_m - movement->low.x_m, movement->high.y_m - movement->low.y_m, MIN_AREA_SIDE_M);
}

typedef struct {
  TrackFile file;
  MapOrigin map; // after the file was read
} CachedTracks;

static const TrackFile *read_track_file(Reader *reader, const Value *map, const char *path, TrackOptions *options) {
  PathList files = tracks_list_files(reader->arena, path, map->location);
  for (int32_t i = 0; i < files.count; i++) register_input_file(reader, files.items[i]);
  const char *kind = arena_printf(reader->scratch, "%d tracks on map %d %a %a", options->positions.max_count,
                                  reader->map.kind, reader->map.latitude_rad, reader->map.longitude_rad);
  const void **cache_slot = get_cache_slot(reader, kind, path, map);
  if (!*cache_slot) {
    Arena *cache_arena = reader->cache->arena;
    read_row_filters(reader->scratch, map, &options->positions.table);
    options->positions.within = read_circle(reader, map_find(map, "within"));
    CachedTracks *cached = NEW(cache_arena, CachedTracks, 1);
    cached->map = reader->map;
    cached->file = tracks_read(cache_arena, arena_copy_string(cache_arena, path), files, options, &cached->map);
    *cache_slot = cached;
  }
  const CachedTracks *cached = *cache_slot;
  reader->map = cached->map;
  return &cached->file;
}

static const Point *read_tracks(Reader *reader, const Value *map, Movement *movement, int32_t *count) {
  TrackOptions options = {.positions = {.table.location = map->location, .max_count = *count}};
  read_section(reader, &MOVEMENT_FILE_SECTION, map, &options);
  const char *path = read_path(reader, "file", map_find(map, "file"));
  const TrackFile *file = read_track_file(reader, map, path, &options);
  if (file->format == TRACKS_NS2)
    reject_keys_except(map, STRING_LIST("file", "format", "presence", "time_origin"), "on an ns-2 file");
  if (file->format == TRACKS_SUMO)
    reject_keys_except(map,
                       STRING_LIST("file", "format", "presence", "time_origin", "where", "within", "latitude_column",
                                   "longitude_column", "x_unit", "y_unit"),
                       "on a SUMO file");
  add_input_note(reader, path, file->description);
  resolve_count(count, file->count, map->location);
  double origin_s =
      file->times.kind ? shared_clock_get_origin_s(reader->clock, path, &file->times, &options.positions.table) : 0;
  bool is_always_present = options.presence ? options.presence == PRESENCE_ALWAYS : file->format == TRACKS_NS2;
  movement->kind = MOVEMENT_TRACKS;
  movement->tracks = tracks_align(reader->arena, file, origin_s, is_always_present);
  Point *starts = NEW(reader->scratch, Point, *count);
  for (int32_t i = 0; i < *count; i++) starts[i] = movement->tracks[i].waypoints[0].point;
  return starts;
}

const Point *read_movement(Reader *reader, const Value *map, Movement *movement, int32_t *count) {
  static const char *const kinds[] = {"random_waypoint", "file", nullptr};
  movement->location = map->location;
  if (!map_find(map, "file")) read_section(reader, &MOVEMENT_SECTION, map, nullptr);
  const char *kind = read_alternative(map, "movement", kinds);
  if (!strcmp(kind, "file")) return read_tracks(reader, map, movement, count);
  read_random_waypoint(reader, map_find(map, kind), movement);
  return nullptr;
}

void set_default_movement_areas(const Scenario *scenario, NodeGroup *groups) {
  Point low = scenario->cells[0].position, high = low;
  for (int32_t cell = 0; cell < scenario->cell_count; cell++)
    extend_bounds(&low, &high, scenario->cells[cell].position);
  for (int32_t i = 0; i < scenario->node_count - scenario->server_count; i++)
    extend_bounds(&low, &high, scenario->device_positions[i]);
  for (const RandomLayout *layout = scenario->random_layouts; layout; layout = layout->next) {
    extend_bounds(&low, &high, layout->corner);
    extend_bounds(&low, &high, (Point){layout->corner.x_m + layout->size.x_m, layout->corner.y_m + layout->size.y_m});
  }
  for (int32_t i = 0; i < scenario->group_count; i++) {
    Movement *movement = &groups[i].movement;
    if (movement->kind != MOVEMENT_RANDOM_WAYPOINT || has_area(movement)) continue;
    movement->low = low;
    movement->high = high;
    if (!has_area(movement))
      raise_input_error(movement->location,
                        "all stations and devices have the same position; add an `area`, as in `area: [1 km, 1 km]`");
  }
}
