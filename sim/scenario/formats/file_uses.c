// An edge carries the files that its parent writes and its child reads, at the parent's sizes. Files that no other task
// writes are a task's input, and files that no other task reads are its result.
#include "sim/scenario/formats/workflow_builder.h"

#include <stdlib.h>

// The reads or the writes of one file, by ascending task.
typedef struct {
  const FileUse *uses;
  int32_t count;
} UseRange;

static int compare_tasks(const void *left, const void *right) {
  return ((const FileUse *)left)->task - ((const FileUse *)right)->task;
}

static int compare_uses(const void *left, const void *right) {
  const FileUse *a = left, *b = right;
  if (a->file != b->file) return a->file - b->file;
  if (a->writes != b->writes) return b->writes - a->writes;
  return a->task != b->task ? a->task - b->task : (a->bits < b->bits) - (a->bits > b->bits);
}

static int compare_child(const void *child, const void *edge) {
  return *(const int32_t *)child - ((const EdgeSpec *)edge)->to;
}

// A task that lists a file twice uses it once, at the larger size.
static int32_t sort_unique(FileUse *uses, int32_t count) {
  qsort(uses, count, sizeof *uses, compare_uses);
  int32_t unique_count = 1;
  for (int32_t i = 1; i < count; i++) {
    const FileUse *last = &uses[unique_count - 1];
    if (uses[i].file != last->file || uses[i].writes != last->writes || uses[i].task != last->task)
      uses[unique_count++] = uses[i];
  }
  return unique_count;
}

// Iterates over the shorter of the two lists, since thousands of tasks may write files of one name.
static void add_file_to_edges(Graph *graph, const FileUse *written, UseRange readers) {
  EdgeSpec *edges = &graph->edges[graph->first_out[written->task]];
  int32_t edge_count = graph->first_out[written->task + 1] - graph->first_out[written->task];
  if (edge_count < readers.count) {
    for (EdgeSpec *edge = edges; edge < edges + edge_count; edge++)
      if (bsearch(&(FileUse){.task = edge->to}, readers.uses, readers.count, sizeof(FileUse), compare_tasks))
        edge->data_bits.a += written->bits;
    return;
  }
  for (int32_t i = 0; i < readers.count; i++) {
    EdgeSpec *edge = bsearch(&readers.uses[i].task, edges, edge_count, sizeof *edges, compare_child);
    if (edge) edge->data_bits.a += written->bits;
  }
}

static bool has_other_task(UseRange range, int32_t task) {
  return range.count > 1 || (range.count == 1 && range.uses->task != task);
}

static UseRange read_use_range(const FileUse **next, const FileUse *end, int32_t file, bool writes) {
  UseRange range = {*next, 0};
  for (; *next < end && (*next)->file == file && (*next)->writes == writes; ++*next) range.count++;
  return range;
}

void add_implied_edges(WorkflowBuilder *builder) {
  if (!builder->uses.count) return;
  builder->uses.count = sort_unique(builder->uses.items, builder->uses.count);
  for (const FileUse *next = builder->uses.items, *end = next + builder->uses.count; next < end;) {
    int32_t file = next->file;
    UseRange writers = read_use_range(&next, end, file, true), readers = read_use_range(&next, end, file, false);
    for (const FileUse *use = readers.uses; writers.count == 1 && use < next; use++)
      if (use->task != writers.uses->task)
        builder_add_edge(builder, (BuilderEdge){writers.uses->task, use->task, use->line, 0});
  }
}

void file_uses_apply(WorkflowBuilder *builder, Graph *graph) {
  const FileUse *next = builder->uses.items, *end = next + sort_unique(builder->uses.items, builder->uses.count);
  while (next < end) {
    int32_t file = next->file;
    UseRange writers = read_use_range(&next, end, file, true), readers = read_use_range(&next, end, file, false);
    for (const FileUse *use = readers.uses; use < next; use++)
      if (!has_other_task(writers, use->task)) graph->tasks[use->task].size_bits.a += use->bits;
    for (const FileUse *use = writers.uses; use < readers.uses; use++)
      if (has_other_task(readers, use->task))
        add_file_to_edges(graph, use, readers);
      else
        graph->tasks[use->task].result_bits.a += use->bits;
  }
}
