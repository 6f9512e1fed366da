#include "sim/scenario/formats/tracks.h"

#include "sim/scenario/formats/column_names.h"
#include "sim/scenario/formats/ns2.h"
#include "sim/scenario/formats/time_series.h"
#include "sim/scenario/formats/xml.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { TIME = POSITION_COLUMN_COUNT, ID, COLUMN_COUNT };

constexpr int MAX_FILE_MB = 100'000;

typedef struct {
  PositionSet set;
  const TrackOptions *options;
  StringTable device_ids;
  TimeRange times;
  double timestep_s; // of the open <timestep>, or NaN
  const char *column_description;
} TrackReader;

static bool is_full(const TrackReader *reader) {
  return reader->device_ids.starts.count == reader->options->positions.max_count;
}

// Returns the device index of a sample, or -1 if `within` or `count` excludes it.
static int32_t select_device(TrackReader *reader, const char *id, Point point) {
  if (!position_set_includes(&reader->set, point)) return -1;
  return is_full(reader) ? string_table_find(&reader->device_ids, id)
                         : string_table_add(reader->set.arena, &reader->device_ids, id);
}

// Tables

static void read_table(TrackReader *reader, const char *path, bool is_one_device) {
  const TrackOptions *options = reader->options;
  Column id_column = {.key = "id",
                      .names = STRING_LIST("id", "device", "device id", "vehicle", "vehicle id", "user id", "node id",
                                           "track id", "taxi id"),
                      .type = COLUMN_STRING,
                      .options = is_one_device ? (ColumnOptions){.name = "none"} : options->id};
  is_one_device = is_column_disabled(&id_column);
  TableSpec spec = create_position_table_spec(path, &options->positions, 1U << TIME);
  spec.columns[TIME] = create_time_column(options->time);
  spec.columns[ID] = id_column;
  spec.column_count = COLUMN_COUNT;
  Arena *scratch = arena_create(reader->set.arena);
  Table *table = table_open(scratch, scratch, &spec, nullptr);
  if (!is_one_device && !table_has_column(table, ID))
    raise_input_error(table->schema.header.location,
                      "no column is named 'id'; name the devices' column with `id_column`, or write `id_column: none` "
                      "if the file has one device");
  position_set_select_columns(&reader->set, table);
  while (table_read_row(table)) {
    const char *id = is_one_device ? path : table_require_string(table, ID);
    if (is_full(reader) && string_table_find(&reader->device_ids, id) < 0) continue;
    Point point = position_set_read_point(&reader->set, table);
    int32_t device = select_device(reader, id, point);
    if (device < 0) continue;
    double time_s = time_range_add_row(&reader->times, table, table_require_value(table, TIME));
    position_set_add(&reader->set, (PositionSample){point, time_s, path, table->location.line, device});
  }
  if (!reader->column_description) reader->column_description = table_describe_columns(reader->set.arena, table);
  arena_destroy(scratch);
}

// SUMO floating car data

static double read_number_attribute(const XmlElement *element, const char *name) {
  double value = parse_plain_number(element->location, name, xml_require_attribute(element, name));
  if (fabs(value) > 1e15) raise_input_error(element->location, "%s is %g, which is too large; correct it", name, value);
  return value;
}

static bool passes_filters(const TableOptions *options, const XmlElement *element) {
  for (const RowFilter *filter = options->filters; filter && filter < options->filters + options->filter_count;
       filter++) {
    const char *text = xml_find_attribute(element, filter->column);
    double number = 0;
    const char *rest = text ? number_scan(text, &number) : nullptr;
    if (!row_filter_matches(filter, text ? text : "", rest && !*rest ? number : NAN)) return false;
  }
  return true;
}

static void read_sumo_sample(TrackReader *reader, const XmlElement *element) {
  const PositionOptions *options = &reader->options->positions;
  if (!passes_filters(&options->table, element)) return;
  // With --fcd-output.geo, x is the longitude and y the latitude.
  Point point = {read_number_attribute(element, options->longitude.name ? options->longitude.name : "x"), 0};
  point.y_m = read_number_attribute(element, options->latitude.name ? options->latitude.name : "y");
  // A vehicle and a person may have the same id.
  char id[256];
  snprintf(id, sizeof id, "%c%s", *element->name, xml_require_attribute(element, "id"));
  int32_t device = select_device(reader, id, point);
  if (device < 0) return;
  time_range_add(&reader->times, reader->timestep_s, element->location);
  position_set_add(&reader->set,
                   (PositionSample){point, reader->timestep_s, element->location.file, element->location.line, device});
}

// With --human-readable-time, a time is [days:]hours:minutes:seconds.
static double read_sumo_time_s(const XmlElement *element) {
  const char *text = xml_require_attribute(element, "time");
  if (!strchr(text, ':')) return read_number_attribute(element, "time");
  double parts[4] = {0};
  int count = 0;
  const char *rest = number_scan(text, &parts[count++]);
  while (rest && *rest == ':' && count < COUNT_OF(parts)) rest = number_scan(rest + 1, &parts[count++]);
  double time_s = count < 3 ? NAN : 3600 * parts[count - 3] + 60 * parts[count - 2] + parts[count - 1];
  if (count == 4) time_s += 86400 * parts[0];
  if (!rest || *rest || !(fabs(time_s) <= 1e15))
    raise_input_error(element->location, "the time '%.40s' is not valid; write seconds or hh:mm:ss", text);
  return time_s;
}

static void begin_sumo_element(void *context, const XmlElement *element) {
  TrackReader *reader = context;
  if (element->depth == 1 && !xml_has_name(element, "fcd-export"))
    raise_input_error(element->location,
                      "this XML starts with <%.40s>; name the output of `sumo --fcd-output`, which starts with "
                      "<fcd-export>",
                      element->name);
  if (element->depth == 2) reader->timestep_s = xml_has_name(element, "timestep") ? read_sumo_time_s(element) : NAN;
  if (element->depth == 3 && !isnan(reader->timestep_s) &&
      (xml_has_name(element, "vehicle") || xml_has_name(element, "person") || xml_has_name(element, "container")))
    read_sumo_sample(reader, element);
}

static void read_sumo(TrackReader *reader, Input *input) {
  const PositionOptions *options = &reader->options->positions;
  if (!options->latitude.name != !options->longitude.name)
    raise_input_error(options->table.location, "give both `latitude_column: y` and `longitude_column: x`, or neither");
  reader->set.is_in_degrees = options->latitude.name;
  reader->set.is_unit_assumed = !options->x.unit && !options->y.unit;
  if ((options->x.unit && strcmp(options->x.unit, "m") != 0) || (options->y.unit && strcmp(options->y.unit, "m") != 0))
    raise_input_error(options->table.location,
                      "SUMO's x and y are in metres or degrees; write `x_unit: m`, or remove it");
  xml_read(input, (XmlHandler){.begin = begin_sumo_element, .context = reader});
}

// All formats

static bool is_table_name(const char *name) {
  return *name != '_' && strncasecmp(name, "README", strlen("README")) != 0 &&
         strncasecmp(name, "LICENSE", strlen("LICENSE")) != 0;
}

PathList tracks_list_files(Arena *arena, const char *path, InputLocation location) {
  PathList files = {0};
  if (is_directory(path))
    list_directory(arena, path, location, is_table_name, &files);
  else
    LIST_PUSH(arena, files, path);
  if (!files.count) raise_input_error(location, "the directory '%.200s' has no tables; name one that has", path);
  return files;
}

static TrackFormat detect_format(Input *input) {
  int byte = 0;
  while ((byte = input_read_byte(input)) != EOF && byte <= ' ') continue;
  input_rewind(input);
  if (byte == '<') return TRACKS_SUMO;
  const char *line = nullptr;
  while ((line = input_read_line(input)) && (!*(line += strspn(line, " \t")) || *line == '#')) continue;
  bool is_ns2 = line && (*line == '$' || !strncasecmp(line, "set ", 4));
  input_rewind(input);
  return is_ns2 ? TRACKS_NS2 : TRACKS_TABLE;
}

static int compare_samples(const void *left, const void *right) {
  const PositionSample *a = left, *b = right;
  if (a->device != b->device) return a->device - b->device;
  return a->time_s != b->time_s ? (a->time_s > b->time_s) - (a->time_s < b->time_s) : a->line - b->line;
}

// Of a device's samples with equal times, the last in the file applies.
static Track *create_tracks(Arena *arena, const TrackReader *reader) {
  PositionSample *samples = reader->set.samples.items;
  int32_t count = reader->set.samples.count;
  if (count) qsort(samples, count, sizeof *samples, compare_samples);
  Track *tracks = NEW(arena, Track, reader->device_ids.starts.count);
  Waypoint *next = NEW(arena, Waypoint, count);
  for (int32_t i = 0; i < count; i++) {
    const PositionSample *sample = &samples[i];
    if (i + 1 < count && sample[1].device == sample->device && sample[1].time_s == sample->time_s) continue;
    Track *track = &tracks[sample->device];
    if (!track->count++) *track = (Track){next, 1, sample->time_s, sample->time_s};
    track->exit_s = sample->time_s;
    *next++ = (Waypoint){sample->time_s, sample->point};
  }
  return tracks;
}

static void read_ns2(Arena *arena, Input *input, TrackFile *file) {
  file->tracks = ns2_tracks_read(arena, input, &file->count);
  time_range_add(&file->times, 0, input->location);
  file->description = arena_printf(arena, "%d ns-2 nodes", file->count);
}

TrackFile tracks_read(Arena *arena, const char *path, PathList files, const TrackOptions *options, MapOrigin *map) {
  Arena *scratch = arena_create(arena);
  TrackReader reader = {.set = {.arena = scratch, .options = &options->positions, .map = map}, .options = options};
  InputLocation location = options->positions.table.location;
  bool has_directory = is_directory(path);
  if (has_directory && options->format && options->format != TRACKS_TABLE)
    raise_input_error(location, "'%.200s' is a directory, which may hold only tables; remove `format`", path);
  Input *input = has_directory ? nullptr : input_open(scratch, path, location, MAX_FILE_MB);
  TrackFile file = {.format = has_directory ? TRACKS_TABLE : options->format ? options->format : detect_format(input)};
  if (file.format == TRACKS_NS2) {
    read_ns2(arena, input, &file);
  } else {
    if (file.format == TRACKS_SUMO) read_sumo(&reader, input);
    for (int32_t i = 0; file.format == TRACKS_TABLE && i < files.count && !is_full(&reader); i++)
      read_table(&reader, arena_copy_string(arena, files.items[i]), has_directory);
    position_set_project(&reader.set, path);
    file.tracks = create_tracks(arena, &reader);
    file.count = reader.device_ids.starts.count;
    file.times = reader.times;
    file.description =
        arena_printf(arena, "%d devices, %d samples%s%s", file.count, reader.set.samples.count,
                     reader.column_description ? "; " : "", reader.column_description ? reader.column_description : "");
  }
  arena_destroy(scratch);
  return file;
}

Point track_get_position(const Track *track, double time_s) {
  const Waypoint *from = track->waypoints, *last = from + track->count - 1;
  while (from < last && from[1].time_s <= time_s) from++;
  if (from == last || time_s <= from->time_s) return from->point;
  double fraction = (time_s - from->time_s) / (from[1].time_s - from->time_s);
  return (Point){from->point.x_m + fraction * (from[1].point.x_m - from->point.x_m),
                 from->point.y_m + fraction * (from[1].point.y_m - from->point.y_m)};
}

// The result starts at time 0 or later.
static void shift_waypoints(Arena *arena, Track *track, double origin_s) {
  Waypoint *waypoints = NEW(arena, Waypoint, track->count);
  int32_t count = 0;
  if (track->waypoints->time_s <= origin_s) waypoints[count++] = (Waypoint){0, track_get_position(track, origin_s)};
  for (const Waypoint *waypoint = track->waypoints; waypoint < track->waypoints + track->count; waypoint++)
    if (waypoint->time_s > origin_s && (!count || waypoint->time_s - origin_s > waypoints[count - 1].time_s))
      waypoints[count++] = (Waypoint){waypoint->time_s - origin_s, waypoint->point};
  track->waypoints = waypoints;
  track->count = count;
}

const Track *tracks_align(Arena *arena, const TrackFile *file, double origin_s, bool is_always_present) {
  Track *tracks = NEW(arena, Track, file->count);
  for (int32_t i = 0; i < file->count; i++) {
    Track *track = &tracks[i];
    *track = file->tracks[i];
    if (origin_s != 0 || track->waypoints->time_s < 0) shift_waypoints(arena, track, origin_s);
    track->entry_s = is_always_present ? 0 : track->entry_s - origin_s;
    track->exit_s = is_always_present ? INFINITY : track->exit_s - origin_s;
  }
  return tracks;
}
