#include "sim/core/string_table.h"
#include "sim/scenario/formats/input.h"
#include "sim/scenario/topology/topology_builder.h"

#include <iconv.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

constexpr double FIBER_LATENCY_S_PER_M = 5e-9;
constexpr double EARTH_RADIUS_M = 6'371'000;
constexpr int MAX_LABEL_BYTES = 100; // leaves room for the suffix of a repeated label

static TopologyFormat get_format(const char *path, const TopologyOptions *options) {
  static const struct {
    const char *extension;
    TopologyFormat format;
  } formats[] = {
      {".gml", TOPOLOGY_GML}, {".graphml", TOPOLOGY_GRAPHML}, {".xml", TOPOLOGY_GRAPHML}, {".json", TOPOLOGY_JSON}};
  if (options->format != TOPOLOGY_BY_EXTENSION) return options->format;
  for (int i = 0; i < COUNT_OF(formats); i++)
    if (has_extension(path, formats[i].extension)) return formats[i].format;
  raise_input_error(options->location, "'%.300s' does not end in .gml, .graphml or .json; add `format`", path);
}

static void check_attribute(const TopologyBuilder *builder, const char *key, bool is_present, Suggestion *suggestion) {
  if (!suggestion->typed || is_present) return;
  raise_input_error(builder->options->location, "%s: no edge of %.300s has the attribute '%.60s'; %s", key,
                    builder->path, suggestion->typed,
                    suggestion->count ? format_suggestion(suggestion) : "remove the key");
}

// Vertex names

// Replaces the numeric character references that igraph leaves, such as `&#252;`. A reference is never
// shorter than its UTF-8 encoding.
static void decode_character_references(char *text) {
  char *out = text;
  while (*text) {
    char *end = text;
    bool is_reference = text[0] == '&' && text[1] == '#', is_hexadecimal = is_reference && text[2] == 'x';
    long code = is_reference ? strtol(text + 2 + is_hexadecimal, &end, is_hexadecimal ? 16 : 10) : 0;
    if (code <= 0 || code > 0x10ffff || *end != ';') {
      *out++ = *text++;
      continue;
    }
    int continuation_count = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    *out++ = (char)((continuation_count ? 0xff80 >> continuation_count : 0) | code >> 6 * continuation_count);
    while (continuation_count--) *out++ = (char)(0x80 | (code >> 6 * continuation_count & 0x3f));
    text = end + 1;
  }
  *out = 0;
}

static bool is_valid_utf8(char *text) {
  size_t length = strlen(text), ascii_count = 0;
  while ((signed char)text[ascii_count] > 0) ascii_count++;
  if (ascii_count == length) return true;
  char copy[MAX_LABEL_BYTES], *out = copy;
  size_t capacity = sizeof copy;
  iconv_t converter = iconv_open("UTF-8", "UTF-8");
  if (converter == (iconv_t)-1) raise_runtime_error("cannot check UTF-8: %m");
  bool is_valid = iconv(converter, &text, &length, &out, &capacity) != (size_t)-1;
  iconv_close(converter);
  return is_valid;
}

// Returns `text` on one line, trimmed, and cut to MAX_LABEL_BYTES at a character boundary.
static const char *normalize_label(Arena *arena, const char *text, TopologyFormat format, InputLocation location) {
  char *label = arena_copy_string(arena, text);
  if (format != TOPOLOGY_JSON) decode_character_references(label);
  for (char *character = label; *character; character++)
    if ((unsigned char)*character < ' ' || *character == 0x7f) *character = ' ';
  label += strspn(label, " ");
  size_t length = strnlen(label, MAX_LABEL_BYTES);
  while (length && ((label[length] & 0xc0) == 0x80 || label[length - 1] == ' ')) length--;
  label[length] = 0;
  if (!is_valid_utf8(label)) raise_input_error(location, "a vertex label is not valid UTF-8; save the file as UTF-8");
  return label;
}

static const TopologyVertex *create_vertices(Arena *arena, const TopologyBuilder *builder, TopologyFormat format) {
  InputLocation location = {builder->path, 0};
  int32_t count = builder->vertices.count;
  TopologyVertex *vertices = NEW(arena, TopologyVertex, count);
  int32_t *label_counts = NEW(builder->scratch, int32_t, 2 * (size_t)count);
  StringTable names = {0};
  for (int32_t i = 0; i < count; i++) {
    BuilderVertex *source = &builder->vertices.items[i];
    if (!source->id) source->id = arena_printf(builder->scratch, "%d", i);
    const char *label = source->label ? source->label : source->name ? source->name : "";
    label = normalize_label(arena, label, format, location);
    if (!*label) label = normalize_label(arena, source->id, format, location);
    vertices[i] = (TopologyVertex){label, label, source->latitude_deg, source->longitude_deg};
    label_counts[string_table_add(builder->scratch, &names, label)]++;
  }
  for (int32_t i = 0; i < count; i++) {
    if (label_counts[string_table_find(&names, vertices[i].label)] == 1) continue;
    const char *id = normalize_label(builder->scratch, builder->vertices.items[i].id, format, location);
    vertices[i].name = strlen(id) < 20 ? arena_printf(arena, "%s#%s", vertices[i].label, id)
                                       : arena_printf(arena, "%s#%d", vertices[i].label, i);
    if (label_counts[string_table_add(builder->scratch, &names, vertices[i].name)]++)
      raise_input_error(location, "two vertices would be named '%s'; change the label or the id of one",
                        vertices[i].name);
  }
  return vertices;
}

// Edges

// The haversine formula. NaN if a coordinate is.
static double compute_great_circle_distance_m(const TopologyVertex *one, const TopologyVertex *other) {
  constexpr double radians_per_degree = M_PI / 180;
  double latitude_sine = sin((other->latitude_deg - one->latitude_deg) * radians_per_degree / 2),
         longitude_sine = sin((other->longitude_deg - one->longitude_deg) * radians_per_degree / 2);
  double haversine = latitude_sine * latitude_sine + cos(one->latitude_deg * radians_per_degree) *
                                                         cos(other->latitude_deg * radians_per_degree) *
                                                         longitude_sine * longitude_sine;
  return 2 * EARTH_RADIUS_M * asin(sqrt(haversine > 1 ? 1 : haversine));
}

static TopologyEdge resolve_latency(const BuilderLink *link, const TopologyVertex *vertices) {
  TopologyEdge edge = link->edge;
  if (!isnan(edge.latency_s)) return edge;
  double distance_m = isnan(link->distance_m)
                          ? compute_great_circle_distance_m(&vertices[edge.ends[0]], &vertices[edge.ends[1]])
                          : link->distance_m;
  edge.latency_s = distance_m * FIBER_LATENCY_S_PER_M;
  return edge;
}

// A link has one latency, so it takes the mean, which preserves the round-trip time.
static void merge_opposite_edge(TopologyEdge *edge, const TopologyEdge *opposite) {
  edge->rate_bps[1] = opposite->rate_bps[0];
  if (isnan(edge->latency_s)) edge->latency_s = opposite->latency_s;
  if (!isnan(opposite->latency_s)) edge->latency_s = (edge->latency_s + opposite->latency_s) / 2;
}

static void create_edges(Arena *arena, const TopologyBuilder *builder, TopologyFile *file) {
  TopologyEdge *edges = NEW(arena, TopologyEdge, builder->links.count);
  bool *is_merged = NEW(builder->scratch, bool, builder->links.count);
  Map last_edge_by_ends = {0};
  for (int32_t i = 0; i < builder->links.count; i++) {
    TopologyEdge edge = resolve_latency(&builder->links.items[i], file->vertices);
    uint64_t source = edge.ends[0], target = edge.ends[1];
    if (source == target) continue;
    TopologyEdge *opposite = map_get(&last_edge_by_ends, target << 32 | source);
    if (opposite && !is_merged[opposite - edges]) {
      merge_opposite_edge(opposite, &edge);
      is_merged[opposite - edges] = true;
      continue;
    }
    if (builder->is_directed)
      map_put(builder->scratch, &last_edge_by_ends, source << 32 | target, &edges[file->edge_count]);
    edges[file->edge_count++] = edge;
  }
  file->edges = edges;
}

const TopologyFile *topology_file_read(Arena *arena, const char *path, const TopologyOptions *options) {
  TopologyFormat format = get_format(path, options);
  TopologyBuilder builder = {.scratch = arena_create(arena),
                             .path = arena_copy_string(arena, path),
                             .options = options,
                             .rate_suggestion.typed = options->rate_attribute,
                             .latency_suggestion.typed = options->latency_attribute};
  if (format == TOPOLOGY_JSON)
    read_topology_json(&builder);
  else
    read_topology_with_igraph(&builder, format);
  if (!builder.vertices.count)
    raise_input_error((InputLocation){path, 0}, "the graph has no vertices; export it again, with its `nodes`");
  check_attribute(&builder, "rate_attribute", builder.has_rate_attribute, &builder.rate_suggestion);
  check_attribute(&builder, "latency_attribute", builder.has_latency_attribute, &builder.latency_suggestion);

  TopologyFile *file = NEW(arena, TopologyFile, 1);
  file->path = builder.path;
  file->vertex_count = builder.vertices.count;
  file->vertices = create_vertices(arena, &builder, format);
  create_edges(arena, &builder, file);
  arena_destroy(builder.scratch);
  return file;
}
