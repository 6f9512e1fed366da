// Pegasus DAX 2 and 3. The counts in the header are often wrong, and are not read.
#include "sim/scenario/formats/workflow_builder.h"

#include <math.h>
#include <string.h>

constexpr int NONE = -1;

typedef struct {
  WorkflowBuilder *builder;
  int32_t job, child, file; // the open element below the root: <job>, <child> or <file>
  int32_t first_use;        // of the open <uses> in the builder's `uses`, or NONE
  enum { TEXT_IGNORED, TEXT_RUN_TIME, TEXT_SIZE } text_role;
  LIST(double) catalog_bits; // sizes from <file>, by file; NaN if not given
} DaxReader;

static void set_run_time(const DaxReader *dax, InputLocation location, const char *text) {
  double run_s = parse_plain_number(location, "runtime", text);
  builder_set_work(dax->builder, dax->job, run_s * dax->builder->options->reference_speed_hz, location.line);
}

static void set_size(DaxReader *dax, InputLocation location, const char *text) {
  WorkflowBuilder *builder = dax->builder;
  double bits = 8 * parse_plain_number(location, "size", text);
  for (int32_t i = dax->first_use; i != NONE && i < builder->uses.count; i++) builder->uses.items[i].bits = bits;
  if (dax->file == NONE) return;
  while (dax->catalog_bits.count <= dax->file) LIST_PUSH(builder->arena, dax->catalog_bits, NAN);
  dax->catalog_bits.items[dax->file] = bits;
}

static void read_file_use(DaxReader *dax, const XmlElement *element) {
  const char *name = xml_find_attribute(element, "name"), *size = xml_find_attribute(element, "size");
  const char *link = xml_require_attribute(element, "link");
  FileUse use = {.task = dax->job, .line = element->location.line, .bits = NAN};
  use.file = builder_intern_file(dax->builder, name ? name : xml_require_attribute(element, "file"), use.line);
  bool is_inout = !strcasecmp(link, "inout"), reads = is_inout || !strcasecmp(link, "input");
  bool writes = is_inout || !strcasecmp(link, "output");
  if (!reads && !writes && strcasecmp(link, "none") != 0 && strcasecmp(link, "checkpoint") != 0)
    raise_input_error(element->location, "'%.40s' is not a file's link; write input, output or inout", link);
  dax->first_use = dax->builder->uses.count;
  if (reads) builder_add_file_use(dax->builder, use);
  use.writes = true;
  if (writes) builder_add_file_use(dax->builder, use);
  if (size) set_size(dax, element->location, size);
}

static void begin_top_level_element(DaxReader *dax, const XmlElement *element) {
  int line = element->location.line;
  dax->job = dax->child = dax->file = NONE;
  if (xml_has_name(element, "child"))
    dax->child = builder_intern_task(dax->builder, xml_require_attribute(element, "ref"), line);
  if (xml_has_name(element, "file") && xml_find_attribute(element, "name"))
    dax->file = builder_intern_file(dax->builder, xml_find_attribute(element, "name"), line);
  if (xml_has_name(element, "dax") || xml_has_name(element, "dag"))
    raise_input_error(element->location, "sub-workflows are not supported; list their jobs in this file");
  if (!xml_has_name(element, "job")) return;
  dax->job = builder_intern_task(dax->builder, xml_require_attribute(element, "id"), line);
  builder_declare_task(dax->builder, dax->job, line);
  const char *run_time = xml_find_attribute(element, "runtime");
  if (run_time) set_run_time(dax, element->location, run_time);
}

static void begin_element(void *context, const XmlElement *element) {
  DaxReader *dax = context;
  int line = element->location.line;
  if (element->depth == 2) begin_top_level_element(dax, element);
  const char *key = xml_find_attribute(element, "key");
  if (xml_has_name(element, "metadata") && key && !strcmp(key, "size") && (dax->first_use != NONE || dax->file != NONE))
    dax->text_role = TEXT_SIZE;
  if (element->depth != 3) return;
  if (dax->job != NONE && xml_has_name(element, "uses")) read_file_use(dax, element);
  if (dax->job != NONE && xml_has_name(element, "profile") && !strcmp(xml_require_attribute(element, "key"), "runtime"))
    dax->text_role = TEXT_RUN_TIME;
  if (dax->child != NONE && xml_has_name(element, "parent")) {
    int32_t parent = builder_intern_task(dax->builder, xml_require_attribute(element, "ref"), line);
    builder_add_edge(dax->builder, (BuilderEdge){parent, dax->child, line, 0});
  }
}

// A use without a size takes that of the file's <file> entry, else that of another use, else 0.
static void fill_missing_sizes(DaxReader *dax) {
  WorkflowBuilder *builder = dax->builder;
  FileUse *uses = builder->uses.items;
  while (dax->catalog_bits.count < builder->file_names.starts.count) LIST_PUSH(builder->arena, dax->catalog_bits, NAN);
  double *file_bits = dax->catalog_bits.items;
  for (int32_t i = 0; i < builder->uses.count; i++)
    if (isnan(file_bits[uses[i].file])) file_bits[uses[i].file] = uses[i].bits;
  for (int32_t i = 0; i < builder->uses.count; i++)
    if (isnan(uses[i].bits)) uses[i].bits = isnan(file_bits[uses[i].file]) ? 0 : file_bits[uses[i].file];
}

static void end_element(void *context, const XmlElement *element) {
  DaxReader *dax = context;
  if (dax->text_role == TEXT_RUN_TIME) set_run_time(dax, element->location, element->text);
  if (dax->text_role == TEXT_SIZE) set_size(dax, element->location, element->text);
  dax->text_role = TEXT_IGNORED;
  if (element->depth == 3) dax->first_use = NONE;
  if (element->depth > 1) return;
  fill_missing_sizes(dax);
  add_implied_edges(dax->builder);
}

XmlHandler create_dax_handler(WorkflowBuilder *builder) {
  DaxReader *dax = NEW(builder->arena, DaxReader, 1);
  *dax = (DaxReader){.builder = builder, .job = NONE, .child = NONE, .file = NONE, .first_use = NONE};
  return (XmlHandler){begin_element, end_element, dax};
}
