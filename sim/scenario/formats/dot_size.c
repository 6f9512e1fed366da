// Measures a DOT file before cgraph parses it. cgraph is slow, and cannot be stopped within `{a b ...} -> {c d ...}`.
#include "sim/scenario/formats/workflow_builder.h"

#include <ctype.h>
#include <string.h>

constexpr int MAX_DOT_EDGES = 2'000'000;
constexpr int MAX_DEPTH = 64;
constexpr int MAX_NAME_LENGTH = 200;

// The current statement, within one pair of braces. Sizes count mentions of nodes.
typedef struct {
  int64_t tails, heads; // before and after its latest arrow
  int64_t mentions;     // within the braces
  bool is_continued;    // after an arrow or a comma
  int32_t subgraph;     // by its name, or -1
} Scope;

typedef struct {
  WorkflowBuilder *builder;
  Input *input;
  Scope scopes[MAX_DEPTH + 1];
  int depth;
  int64_t edge_count;
  bool in_attributes;
  enum { NEXT_NODE, NEXT_VALUE, NEXT_GRAPH } next; // the role of the next identifier
  int32_t next_subgraph;
  StringTable nodes, subgraphs;
  LIST(int64_t) subgraph_mentions; // a subgraph keeps its nodes when it is opened again
  char name[MAX_NAME_LENGTH];
} DotSizeCounter;

static int read_character(DotSizeCounter *counter) {
  int character = input_read_byte(counter->input);
  if (character == '\r') character = input_peek_byte(counter->input) == '\n' ? input_read_byte(counter->input) : '\n';
  counter->input->location.line += character == '\n';
  return character;
}

static int peek_character(DotSizeCounter *counter) {
  return input_peek_byte(counter->input);
}

static bool accept_character(DotSizeCounter *counter, int character) {
  return peek_character(counter) == character && read_character(counter);
}

static bool is_identifier_character(int character) {
  return isalnum(character) || character == '_' || character == '.' || character >= 0x80;
}

static void read_name(DotSizeCounter *counter, int first) {
  int length = 0, open_count = first == '"' || first == '<';
  if (!open_count) counter->name[length++] = (char)first;
  while (open_count ? peek_character(counter) != EOF : is_identifier_character(peek_character(counter))) {
    int character = read_character(counter);
    if (first == '<') open_count += (character == '<') - (character == '>');
    if (first == '"' ? character == '"' : first == '<' && !open_count) break;
    if (first == '"' && character == '\\') character = read_character(counter);
    if (length < MAX_NAME_LENGTH - 1) counter->name[length++] = (char)character;
  }
  counter->name[length] = 0;
}

static void add_nodes(DotSizeCounter *counter, int64_t count) {
  Scope *scope = &counter->scopes[counter->depth];
  if (!scope->is_continued) scope->tails = scope->heads = 0;
  scope->is_continued = false;
  scope->heads += count;
  scope->mentions += count;
  counter->edge_count += scope->tails * count;
  builder_check_limit(counter->builder, counter->edge_count, MAX_DOT_EDGES, "edges in DOT",
                      counter->input->location.line);
}

// As in `node [...]` and `rank = same`.
static bool starts_attributes(DotSizeCounter *counter, bool is_quoted) {
  const char *name = counter->name;
  while (accept_character(counter, ' ')) continue;
  return peek_character(counter) == '=' ||
         (!is_quoted && (!strcasecmp(name, "node") || !strcasecmp(name, "edge") || !strcasecmp(name, "graph")));
}

static void count_name(DotSizeCounter *counter, bool is_quoted) {
  Arena *arena = counter->builder->arena;
  const char *name = counter->name;
  if (counter->next == NEXT_GRAPH) {
    counter->next_subgraph = string_table_add(arena, &counter->subgraphs, name);
    if (counter->next_subgraph == counter->subgraph_mentions.count) LIST_PUSH(arena, counter->subgraph_mentions, 0);
  } else if (counter->next == NEXT_VALUE) {
    counter->next = NEXT_NODE;
  } else if (!is_quoted && !strcasecmp(name, "subgraph")) {
    counter->next = NEXT_GRAPH;
  } else if (counter->depth && !starts_attributes(counter, is_quoted)) {
    int32_t tasks = string_table_add(arena, &counter->nodes, name) + 1;
    builder_check_limit(counter->builder, tasks, MAX_WORKFLOW_TASKS, "tasks", counter->input->location.line);
    add_nodes(counter, 1);
  }
}

static void open_braces(DotSizeCounter *counter) {
  if (counter->depth == MAX_DEPTH)
    raise_input_error(counter->input->location, "braces are nested more than %d deep; flatten them", MAX_DEPTH);
  int32_t subgraph = counter->next_subgraph;
  counter->scopes[++counter->depth] =
      (Scope){.mentions = subgraph < 0 ? 0 : counter->subgraph_mentions.items[subgraph], .subgraph = subgraph};
  counter->next = NEXT_NODE;
  counter->next_subgraph = -1;
}

static void close_braces(DotSizeCounter *counter) {
  const Scope *inner = &counter->scopes[counter->depth--];
  // No subgraph has more nodes than the graph.
  int64_t nodes = inner->mentions < counter->nodes.starts.count ? inner->mentions : counter->nodes.starts.count;
  if (inner->subgraph >= 0) counter->subgraph_mentions.items[inner->subgraph] = nodes;
  add_nodes(counter, nodes);
}

static void count_punctuation(DotSizeCounter *counter, int punctuation) {
  Scope *scope = &counter->scopes[counter->depth];
  if (punctuation == '-' && (accept_character(counter, '>') || accept_character(counter, '-'))) {
    scope->tails = scope->heads;
    scope->heads = 0;
    scope->is_continued = true;
  }
  if (punctuation == ',') scope->is_continued = true;
  if (punctuation == '=' || punctuation == ':' || punctuation == '+') counter->next = NEXT_VALUE;
  if (punctuation == '{') open_braces(counter);
  if (punctuation == '}' && counter->depth) close_braces(counter);
}

void dot_check_size(WorkflowBuilder *builder, Input *input) {
  DotSizeCounter counter = {.builder = builder, .input = input, .next_subgraph = -1};
  input->location.line = 1;
  for (int character; (character = read_character(&counter)) != EOF;) {
    if (character == '#' || (character == '/' && accept_character(&counter, '/'))) {
      while (character != EOF && character != '\n') character = read_character(&counter);
    } else if (character == '/' && accept_character(&counter, '*')) {
      do character = read_character(&counter);
      while (character != EOF && !(character == '*' && accept_character(&counter, '/')));
    } else if (character == '"' || character == '<' || is_identifier_character(character)) {
      read_name(&counter, character);
      if (!counter.in_attributes) count_name(&counter, !is_identifier_character(character));
    } else if (character == '[' || character == ']') {
      counter.in_attributes = character == '[';
    } else if (!counter.in_attributes) {
      count_punctuation(&counter, character);
    }
  }
  input_rewind(input);
}
