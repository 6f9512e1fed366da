// Standard Task Graphs: a count, then `id time count predecessor...` for each task. In the form with communication
// costs each predecessor is followed by its cost, usually on a line of its own.
#include "sim/scenario/formats/workflow_builder.h"

#include <math.h>
#include <string.h>

typedef struct {
  WorkflowBuilder *builder;
  Input *input;
  double cycles_per_unit, bits_per_unit;
  char *rest; // of the line
} StgReader;

static const char SPACES[] = " \t";

static int32_t count_remaining_tokens(const StgReader *stg) {
  int32_t count = 0;
  for (const char *next = stg->rest; *(next += strspn(next, SPACES)); next += strcspn(next, SPACES)) count++;
  return count;
}

// Skips comments and empty lines.
static bool read_data_line(StgReader *stg) {
  while ((stg->rest = input_read_line(stg->input))) {
    stg->rest[strcspn(stg->rest, "#")] = 0;
    if (count_remaining_tokens(stg)) return true;
  }
  return false;
}

static double read_number(StgReader *stg, const char *subject) {
  const char *token = strtok_r(stg->rest, SPACES, &stg->rest);
  if (!token)
    raise_input_error(stg->input->location, "the line ends before %s; write `id time count predecessor...`", subject);
  return parse_plain_number(stg->input->location, subject, token);
}

static int32_t read_count(StgReader *stg, const char *subject) {
  double number = read_number(stg, subject);
  if (number < 0 || number > INT32_MAX / 2 || number != floor(number))
    raise_input_error(stg->input->location, "%s is %g; write an integer from 0 to %d", subject, number, INT32_MAX / 2);
  return (int32_t)number;
}

static int32_t read_task_id(StgReader *stg, const char *subject) {
  char name[16];
  snprintf(name, sizeof name, "%d", read_count(stg, subject));
  return builder_intern_task(stg->builder, name, stg->input->location.line);
}

[[noreturn]] static void raise_truncation_error(const StgReader *stg) {
  raise_input_error(stg->input->location,
                    "the file ends before its last task, so it may be truncated; copy it again, or correct its count");
}

static void read_predecessors(StgReader *stg, int32_t task) {
  int32_t count = read_count(stg, "the number of predecessors"), token_count = count_remaining_tokens(stg);
  if (token_count && token_count != count && token_count != 2 * count)
    raise_input_error(stg->input->location, "%d predecessors are declared, but %d numbers follow; make them agree",
                      count, token_count);
  for (int32_t i = 0; i < count; i++) {
    if (!token_count && !read_data_line(stg)) raise_truncation_error(stg);
    if (!token_count && count_remaining_tokens(stg) != 2)
      raise_input_error(stg->input->location,
                        "the task above still lacks predecessors; write `predecessor cost` on this line");
    BuilderEdge edge = {read_task_id(stg, "a predecessor"), task, stg->input->location.line, 0};
    if (token_count != count) edge.bits = stg->bits_per_unit * read_number(stg, "an edge's cost");
    builder_add_edge(stg->builder, edge);
  }
}

void stg_read(WorkflowBuilder *builder, Input *input) {
  builder->configurable = CONFIGURABLE_UNITS;
  StgReader stg = {builder, input, builder_get_work_scale(builder, "s"), builder_get_data_scale(builder), nullptr};
  if (!read_data_line(&stg)) return;
  if (count_remaining_tokens(&stg) != 1)
    raise_input_error(
        input->location,
        "an STG file starts with its number of tasks; write that, or set `format` if it is of another kind");
  int32_t stated_count = read_count(&stg, "an STG file's number of tasks");
  bool has_entry = false, has_exit = false;
  while (read_data_line(&stg)) {
    int32_t task = read_task_id(&stg, "a task's id");
    double time = read_number(&stg, "a task's time");
    has_exit = time == 0;
    if (!builder->declared_count) has_entry = has_exit;
    builder_declare_task(builder, task, input->location.line);
    builder_set_work(builder, task, stg.cycles_per_unit * time, input->location.line);
    read_predecessors(&stg, task);
  }
  // The count may leave out the dummy entry and exit, which take no time.
  int32_t extra_count = builder->declared_count - stated_count;
  if (extra_count > 2)
    raise_input_error(input->location, "%d tasks are declared, but %d are listed; correct the count", stated_count,
                      builder->declared_count);
  if (extra_count < 0 || extra_count == 1 || (extra_count == 0 && has_entry && !has_exit)) raise_truncation_error(&stg);
}
