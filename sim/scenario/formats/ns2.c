#include "sim/scenario/formats/ns2.h"

#include "sim/scenario/scenario_limits.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

constexpr int MAX_LINE_TOKENS = 9;

constexpr double UNTIMED = -1;
constexpr double MAX_VALUE = 1e15;

typedef struct {
  double time_s; // UNTIMED for a node's first position
  Point point;
  double speed_mps;
  int32_t node, line;
  enum { SET_X, SET_Y, SET_DESTINATION } kind;
} Command;

typedef LIST(Command) Commands;

[[noreturn]] static void raise_command_error(InputLocation location) {
  raise_input_error(location, "this is not an ns-2 movement command; write `$node_(0) set X_ 10` or "
                              "`$ns_ at 2.5 \"$node_(0) setdest 30 40 1.5\"`");
}

static double read_value(InputLocation location, const char *subject, const char *text, double minimum) {
  double value = parse_plain_number(location, subject, text);
  if (value < minimum || value > MAX_VALUE)
    raise_input_error(location, "%s is %g; write a value from %g to %g", subject, value, minimum, MAX_VALUE);
  return value;
}

static int32_t read_node(InputLocation location, const char *token) {
  static const char PREFIX[] = "$node_(";
  if (strncasecmp(token, PREFIX, strlen(PREFIX)) != 0) raise_command_error(location);
  token += strlen(PREFIX);
  size_t digits = strspn(token, "0123456789");
  if (!digits || digits > 9 || strcmp(token + digits, ")") != 0) raise_command_error(location);
  return (int32_t)strtol(token, nullptr, 10);
}

// Returns false for a line that does not affect x or y.
static bool read_command(char *line, InputLocation location, Command *command) {
  line[strcspn(line, "#")] = 0;
  const char *all_tokens[MAX_LINE_TOKENS], **tokens = all_tokens;
  int count = 0;
  for (const char *token; count < MAX_LINE_TOKENS && (token = strtok_r(line, " \t\";{}", &line));)
    tokens[count++] = token;
  *command = (Command){.time_s = UNTIMED, .line = location.line};
  if (count > 3 && !strcasecmp(tokens[0], "$ns_") && !strcasecmp(tokens[1], "at")) {
    command->time_s = read_value(location, "the time", tokens[2], 0);
    tokens += 3;
    count -= 3;
  }
  // ns-2's own generator adds hop counts for its `$god_`.
  if (!count || !strcasecmp(tokens[0], "$god_")) return false;
  if (count > 1 && !strcasecmp(tokens[0], "set") && !strcasecmp(tokens[1], "god_")) return false;
  command->node = read_node(location, tokens[0]);
  if (count == 5 && !strcasecmp(tokens[1], "setdest")) {
    command->kind = SET_DESTINATION;
    command->time_s = fmax(command->time_s, 0);
    command->point.x_m = read_value(location, "x", tokens[2], -MAX_VALUE);
    command->point.y_m = read_value(location, "y", tokens[3], -MAX_VALUE);
    command->speed_mps = read_value(location, "the speed", tokens[4], 0);
    return true;
  }
  if (count != 4 || strcasecmp(tokens[1], "set") != 0) raise_command_error(location);
  if (!strcasecmp(tokens[2], "Z_")) return false;
  if (strcasecmp(tokens[2], "X_") != 0 && strcasecmp(tokens[2], "Y_") != 0) raise_command_error(location);
  command->kind = strcasecmp(tokens[2], "X_") ? SET_Y : SET_X;
  command->point.x_m = command->point.y_m = read_value(location, tokens[2], tokens[3], -MAX_VALUE);
  return true;
}

static int compare_commands(const void *left, const void *right) {
  const Command *a = left, *b = right;
  if (a->node != b->node) return a->node - b->node;
  return a->time_s != b->time_s ? (a->time_s > b->time_s) - (a->time_s < b->time_s) : a->line - b->line;
}

// The last waypoint of a track may be later than the current command: it is the node's destination.
typedef struct {
  Waypoint *waypoints;
  int32_t count;
} TrackBuilder;

// Times ascend strictly, so a jump takes one ulp.
static void append_waypoint(TrackBuilder *track, double time_s, Point point) {
  double after_s = nextafter(track->waypoints[track->count - 1].time_s, INFINITY);
  track->waypoints[track->count++] = (Waypoint){fmax(time_s, after_s), point};
}

// Ends the track at `time_s`, and returns the position at that time.
static Point truncate_track(TrackBuilder *track, double time_s) {
  Waypoint *last = &track->waypoints[track->count - 1];
  if (last->time_s < time_s) {
    append_waypoint(track, time_s, last->point);
  } else if (last->time_s > nextafter(time_s, INFINITY) && track->count > 1 && last[-1].time_s < time_s) {
    double fraction = (time_s - last[-1].time_s) / (last->time_s - last[-1].time_s);
    Point from = last[-1].point, to = last->point;
    *last = (Waypoint){time_s, {from.x_m + fraction * (to.x_m - from.x_m), from.y_m + fraction * (to.y_m - from.y_m)}};
  }
  return track->waypoints[track->count - 1].point;
}

static void set_coordinate(Point *point, const Command *command) {
  if (command->kind == SET_X) point->x_m = command->point.x_m;
  if (command->kind == SET_Y) point->y_m = command->point.y_m;
}

// Applies the commands that have the same time, and returns the next command. The last destination applies.
static const Command *apply_simultaneous_commands(TrackBuilder *track, const Command *command, const Command *end) {
  double time_s = command->time_s;
  Point before = truncate_track(track, time_s), point = before;
  const Command *move = nullptr;
  for (; command < end && command->time_s == time_s; command++) {
    set_coordinate(&point, command);
    if (command->kind == SET_DESTINATION) move = command;
  }
  if (point.x_m != before.x_m || point.y_m != before.y_m) append_waypoint(track, time_s, point);
  if (!move) return command;
  double distance_m = hypot(move->point.x_m - point.x_m, move->point.y_m - point.y_m);
  if (distance_m > 0 && isfinite(distance_m / move->speed_mps))
    append_waypoint(track, time_s + distance_m / move->speed_mps, move->point);
  return command;
}

static Track create_track(Waypoint *buffer, const Command *command, const Command *end, const char *path) {
  const Command *first = command, *first_timed = command;
  while (first_timed < end && first_timed->time_s == UNTIMED) first_timed++;
  double first_s = first_timed < end ? first_timed->time_s : 0;
  Point start = {NAN, NAN};
  for (; command < end && command->kind != SET_DESTINATION; command++) {
    if (command->time_s > 0 && !isnan(start.x_m + start.y_m)) break;
    set_coordinate(&start, command);
  }
  if (isnan(start.x_m + start.y_m))
    raise_input_error((InputLocation){path, first->line},
                      "node %d has no first position; add `$node_(%d) set X_ ...` and `set Y_ ...`", first->node,
                      first->node);
  TrackBuilder track = {buffer, 1};
  buffer[0] = (Waypoint){0, start};
  while (command < end) command = apply_simultaneous_commands(&track, command, end);
  return (Track){track.waypoints, track.count, first_s, track.waypoints[track.count - 1].time_s};
}

Track *ns2_tracks_read(Arena *arena, Input *input, int32_t *count) {
  Arena *scratch = arena_create(arena);
  const char *path = input->location.file;
  Commands commands = {0};
  for (char *line; (line = input_read_line(input));) {
    if (commands.count == MAX_RESIDENT_ROWS)
      raise_input_error(input->location, "the file has more than %d commands, which is the limit; use a part of it",
                        MAX_RESIDENT_ROWS);
    Command command;
    if (read_command(line, input->location, &command)) LIST_PUSH(scratch, commands, command);
  }
  if (!commands.count)
    raise_input_error((InputLocation){path, 0},
                      "the file has no node positions; add lines such as `$node_(0) set X_ 10`");
  qsort(commands.items, commands.count, sizeof(Command), compare_commands);
  // Each command adds at most two waypoints.
  Waypoint *buffer = NEW(arena, Waypoint, 2 * (size_t)commands.count);
  LIST(Track) tracks = {0};
  for (const Command *first = commands.items, *end = first + commands.count, *next; first < end; first = next) {
    for (next = first; next < end && next->node == first->node;) next++;
    LIST_PUSH(arena, tracks, create_track(buffer, first, next, path));
    buffer += tracks.items[tracks.count - 1].count;
  }
  arena_destroy(scratch);
  *count = tracks.count;
  return tracks.items;
}
