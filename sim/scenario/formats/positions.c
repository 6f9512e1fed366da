#include "sim/scenario/formats/positions.h"

#include "sim/scenario/scenario_limits.h"

#include <gsl/gsl_statistics_double.h>
#include <math.h>

// WGS 84.
constexpr double EQUATOR_RADIUS_M = 6378137;
constexpr double ECCENTRICITY_SQUARED = 6.69437999014e-3;
constexpr double MEAN_RADIUS_M = 6371008.8;
// Up to this distance the projection shortens no distance by more than 1.3%.
constexpr double MAX_DISTANCE_M = 1e6;

// From the Earth's centre, or a direction.
typedef struct {
  double x, y, z;
} Vector;

static double to_radians(double degrees) {
  return degrees * M_PI / 180;
}

static Vector compute_normal(double latitude_rad, double longitude_rad) {
  double horizontal = cos(latitude_rad);
  return (Vector){horizontal * cos(longitude_rad), horizontal * sin(longitude_rad), sin(latitude_rad)};
}

static Vector compute_normal_at(Point degrees) {
  return compute_normal(to_radians(degrees.y_m), to_radians(degrees.x_m));
}

static Vector compute_ellipsoid_point(Vector normal) {
  double radius_m = EQUATOR_RADIUS_M / sqrt(1 - ECCENTRICITY_SQUARED * normal.z * normal.z);
  return (Vector){radius_m * normal.x, radius_m * normal.y, radius_m * (1 - ECCENTRICITY_SQUARED) * normal.z};
}

static Vector subtract(Vector a, Vector b) {
  return (Vector){a.x - b.x, a.y - b.y, a.z - b.z};
}

static double get_length(Vector vector) {
  return sqrt(vector.x * vector.x + vector.y * vector.y + vector.z * vector.z);
}

static double compute_great_circle_m(Point a, Point b) {
  return 2 * MEAN_RADIUS_M * asin(fmin(1, get_length(subtract(compute_normal_at(a), compute_normal_at(b))) / 2));
}

TableSpec create_position_table_spec(const char *path, const PositionOptions *options, unsigned further_required_set) {
  static const char *const NAMES[POSITION_COLUMN_COUNT][5] = {
      {"x"}, {"y"}, {"latitude", "lat"}, {"longitude", "lon", "lng", "long"}};
  const ColumnOptions column_options[] = {options->x, options->y, options->latitude, options->longitude};
  TableSpec spec = {.path = path,
                    .options = options->table,
                    .column_count = POSITION_COLUMN_COUNT,
                    .required_sets = {further_required_set | 1U << POSITION_X | 1U << POSITION_Y,
                                      further_required_set | 1U << POSITION_LATITUDE | 1U << POSITION_LONGITUDE}};
  for (int32_t i = 0; i < POSITION_COLUMN_COUNT; i++)
    spec.columns[i] = (Column){.key = NAMES[i][0],
                               .names = NAMES[i],
                               .dimension = i <= POSITION_Y ? DIMENSION_LENGTH : DIMENSION_NONE,
                               .default_unit = i <= POSITION_Y ? "m" : "",
                               .options = column_options[i]};
  if (options->latitude.name && options->longitude.name && !options->x.name && !options->y.name)
    spec.columns[POSITION_X].options.name = spec.columns[POSITION_Y].options.name = "none";
  return spec;
}

// A file that has both kinds of column follows the scenario's keys, then the files before it.
static bool has_degrees(const PositionSet *set, const Table *table) {
  const PositionOptions *options = set->options;
  if (!table_has_column(table, POSITION_X) || !table_has_column(table, POSITION_Y)) return true;
  if (!table_has_column(table, POSITION_LATITUDE) || !table_has_column(table, POSITION_LONGITUDE) || options->x.name ||
      options->y.name)
    return false;
  return options->latitude.name || options->longitude.name || set->map->kind != MAP_METRES;
}

void position_set_select_columns(PositionSet *set, const Table *table) {
  bool is_in_degrees = has_degrees(set, table);
  if (set->samples.count && is_in_degrees != set->is_in_degrees)
    raise_input_error(table->schema.header.location, "this file is in %s, unlike %.200s; use one kind for all",
                      is_in_degrees ? "degrees" : "metres", set->samples.items->file);
  set->is_in_degrees = is_in_degrees;
  const bool *has_explicit_unit = table->schema.header.has_explicit_unit;
  set->is_unit_assumed = !has_explicit_unit[POSITION_X] && !has_explicit_unit[POSITION_Y];
}

Point position_set_read_point(const PositionSet *set, const Table *table) {
  double y = table_require_value(table, set->is_in_degrees ? POSITION_LATITUDE : POSITION_Y);
  return (Point){table_require_value(table, set->is_in_degrees ? POSITION_LONGITUDE : POSITION_X), y};
}

bool position_set_includes(const PositionSet *set, Point point) {
  const Circle *circle = &set->options->within;
  if (!circle->radius_m) return true;
  if (circle->is_in_degrees != set->is_in_degrees)
    raise_input_error(set->options->table.location, "the file is in %s; write the center of `within` as %s",
                      set->is_in_degrees ? "degrees" : "metres",
                      set->is_in_degrees ? "[LATITUDE, LONGITUDE]" : "two lengths, such as [500 m, 2 km]");
  return circle->radius_m >= (set->is_in_degrees
                                  ? compute_great_circle_m(point, circle->centre)
                                  : hypot(point.x_m - circle->centre.x_m, point.y_m - circle->centre.y_m));
}

void position_set_add(PositionSet *set, PositionSample sample) {
  if (set->samples.count == MAX_RESIDENT_ROWS)
    raise_input_error((InputLocation){sample.file, sample.line},
                      "there are more than %d positions, which is the limit; select some with `where` or `within`",
                      MAX_RESIDENT_ROWS);
  LIST_PUSH(set->arena, set->samples, sample);
}

static void check_angle(const PositionSample *sample, const char *name, double degrees, double limit) {
  if (fabs(degrees) > limit)
    raise_input_error((InputLocation){sample->file, sample->line},
                      "the %s %g is out of range; write degrees from -%g to %g, and check the order of the columns",
                      name, degrees, limit, limit);
}

// Degrees look like a small cluster, far from the origin, with more digits than centimetres would have.
static void check_is_not_in_degrees(const PositionSet *set) {
  const PositionSample *first = set->samples.items;
  Point low = first->point, high = low;
  bool has_fine_digits = false;
  for (const PositionSample *sample = first; sample < first + set->samples.count; sample++) {
    Point point = sample->point;
    low = (Point){fmin(low.x_m, point.x_m), fmin(low.y_m, point.y_m)};
    high = (Point){fmax(high.x_m, point.x_m), fmax(high.y_m, point.y_m)};
    has_fine_digits |= fabs(remainder(point.x_m, 0.01)) + fabs(remainder(point.y_m, 0.01)) > 1e-9;
  }
  double max_x = fmax(-low.x_m, high.x_m), max_y = fmax(-low.y_m, high.y_m);
  double extent = fmax(high.x_m - low.x_m, high.y_m - low.y_m);
  if (fmax(max_x, max_y) <= 180 && fmin(max_x, max_y) <= 90 && extent > 0 &&
      (has_fine_digits ? extent < fmax(max_x, max_y) / 4 : extent < 0.5 && fmax(max_x, max_y) > 10))
    raise_input_error((InputLocation){first->file, first->line},
                      "x and y (%.9g, %.9g) look like degrees; if they are, write `latitude_column: %s, "
                      "longitude_column: %s`, and otherwise `x_unit: m`",
                      first->point.x_m, first->point.y_m, max_y > 90 ? "x" : "y", max_y > 90 ? "y" : "x");
}

// The mean direction, which is also right across the 180th meridian.
static MapOrigin compute_centre(const PositionSet *set) {
  Vector sum = {0};
  for (int32_t i = 0; i < set->samples.count; i++) {
    Vector normal = compute_normal_at(set->samples.items[i].point);
    sum = (Vector){sum.x + normal.x, sum.y + normal.y, sum.z + normal.z};
  }
  return (MapOrigin){MAP_DEGREES, atan2(sum.z, hypot(sum.x, sum.y)), atan2(sum.y, sum.x)};
}

static Point compute_median(const PositionSet *set) {
  int32_t count = set->samples.count;
  double *values = NEW(set->arena, double, 2 * (size_t)count);
  for (int32_t i = 0; i < count; i++) {
    values[i] = set->samples.items[i].point.x_m;
    values[count + i] = set->samples.items[i].point.y_m;
  }
  return (Point){gsl_stats_median(values, 1, count), gsl_stats_median(values + count, 1, count)};
}

// Outliers displace the mean, so a new map's distant rows are those far from the median, if there are any.
static void check_distances(const PositionSet *set, Point centre, double max_distance_m) {
  constexpr int MAX_LISTED_LINES = 8;
  const PositionSample *first = nullptr;
  const char *lines = "";
  int32_t count = 0;
  for (const PositionSample *sample = set->samples.items; sample < set->samples.items + set->samples.count; sample++) {
    if (compute_great_circle_m(sample->point, centre) <= max_distance_m) continue;
    if (!first) first = sample;
    if (++count <= MAX_LISTED_LINES && sample->file == first->file)
      lines = arena_printf(set->arena, "%s%s%d", lines, *lines ? ", " : "", sample->line);
  }
  if (first)
    raise_input_error((InputLocation){first->file, first->line},
                      "%d of %d positions (lines %s%s) are too far from the centre of the map, which reaches %.0f km; "
                      "select an area, as with `within: {center: [%.4f, %.4f], radius: 50 km}`",
                      count, set->samples.count, lines, count > MAX_LISTED_LINES ? ", ..." : "", MAX_DISTANCE_M / 1e3,
                      centre.y_m, centre.x_m);
}

// East and north, on the plane that touches the Earth at the map's origin.
static void project_degrees(PositionSet *set, bool is_new_map) {
  double latitude_rad = set->map->latitude_rad, longitude_rad = set->map->longitude_rad;
  Vector origin = compute_ellipsoid_point(compute_normal(latitude_rad, longitude_rad));
  Point *points = NEW(set->arena, Point, set->samples.count);
  double cos_longitude = cos(longitude_rad), sin_longitude = sin(longitude_rad);
  double cos_latitude = cos(latitude_rad), sin_latitude = sin(latitude_rad);
  for (int32_t i = 0; i < set->samples.count; i++) {
    Vector offset = subtract(compute_ellipsoid_point(compute_normal_at(set->samples.items[i].point)), origin);
    if (get_length(offset) > MAX_DISTANCE_M) {
      if (is_new_map) check_distances(set, compute_median(set), MAX_DISTANCE_M);
      // The sphere's distances are within 1% of the ellipsoid's.
      check_distances(set, (Point){longitude_rad * 180 / M_PI, latitude_rad * 180 / M_PI}, 0.99 * MAX_DISTANCE_M);
    }
    double outward = cos_longitude * offset.x + sin_longitude * offset.y;
    points[i] =
        (Point){cos_longitude * offset.y - sin_longitude * offset.x, cos_latitude * offset.z - sin_latitude * outward};
  }
  for (int32_t i = 0; i < set->samples.count; i++) set->samples.items[i].point = points[i];
  arena_free(points);
}

void position_set_project(PositionSet *set, const char *path) {
  InputLocation location = set->options->table.location;
  if (!set->samples.count && !set->options->max_count) return;
  if (!set->samples.count)
    raise_input_error(location, "'%.200s' has no position%s", path,
                      set->options->within.radius_m ? " in the circle of `within`; check its center, or widen it"
                                                    : "; check the file and any `where`");
  for (const PositionSample *sample = set->samples.items;
       set->is_in_degrees && sample < set->samples.items + set->samples.count; sample++) {
    check_angle(sample, "latitude", sample->point.y_m, 90);
    check_angle(sample, "longitude", sample->point.x_m, 360);
  }
  if (!set->is_in_degrees && set->is_unit_assumed) check_is_not_in_degrees(set);
  bool is_new_map = set->map->kind == MAP_UNSET;
  if (is_new_map) *set->map = set->is_in_degrees ? compute_centre(set) : (MapOrigin){.kind = MAP_METRES};
  if (set->is_in_degrees != (set->map->kind == MAP_DEGREES))
    raise_input_error(location, "'%s' is in %s, but the positions before it are in %s; use one kind for all", path,
                      set->is_in_degrees ? "degrees" : "metres", set->is_in_degrees ? "metres" : "degrees");
  if (set->is_in_degrees) project_degrees(set, is_new_map);
}

PositionFile positions_read(Arena *arena, const char *path, const PositionOptions *options, MapOrigin *map) {
  PositionSet set = {.arena = arena_create(arena), .options = options, .map = map};
  TableSpec spec = create_position_table_spec(path, options, 0);
  Table *table = table_open(set.arena, set.arena, &spec, nullptr);
  position_set_select_columns(&set, table);
  while (set.samples.count != options->max_count && table_read_row(table)) {
    Point point = position_set_read_point(&set, table);
    if (position_set_includes(&set, point))
      position_set_add(&set, (PositionSample){.point = point, .file = path, .line = table->location.line});
  }
  input_check_integrity(table->records->input);
  position_set_project(&set, path);
  Point *points = NEW(arena, Point, set.samples.count);
  for (int32_t i = 0; i < set.samples.count; i++) points[i] = set.samples.items[i].point;
  PositionFile file = {
      points, set.samples.count,
      arena_printf(arena, "%d positions; %s", set.samples.count, table_describe_columns(set.arena, table))};
  arena_destroy(set.arena);
  return file;
}
