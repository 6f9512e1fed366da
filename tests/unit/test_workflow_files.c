#include "sim/scenario/formats/workflow.h"
#include "tests/unit/support/sample_files.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

typedef struct {
  Arena *arena;
  const char *path;
  WorkflowOptions options;
  Graph graph;
} ReadCall;

static const WorkflowOptions DEFAULTS = {0};

static void read_file(void *context) {
  ReadCall *call = context;
  if (call->options.reference_speed_hz == 0) call->options.reference_speed_hz = 1;
  call->graph = workflow_read(call->arena, call->path, &call->options, 2);
}

static Graph read_workflow_string(void **state, const char *name, const char *text, WorkflowOptions options,
                                  const char *expected_error) {
  const SampleDirectory *samples = *state;
  ReadCall call = {.arena = samples->arena, .path = write_sample_file(samples, name, text), .options = options};
  assert_outcome(read_file, &call, expected_error);
  return call.graph;
}

// Tasks as name:work(input bytes,result bytes), then edges as from>to:bytes.
static void assert_graph_equal(void **state, const char *name, const char *text, WorkflowOptions options,
                               const char *expected) {
  Graph graph = read_workflow_string(state, name, text, options, nullptr);
  char actual[1000];
  FILE *out = fmemopen(actual, sizeof actual, "w");
  for (const TaskSpec *task = graph.tasks; task < graph.tasks + graph.task_count; task++) {
    fprintf(out, "%s:%.12g", task->name, task->work.a);
    if (task->size_bits.a + task->result_bits.a > 0)
      fprintf(out, "(%.12g,%.12g)", task->size_bits.a / 8, task->result_bits.a / 8);
    fputc(' ', out);
  }
  fputc('|', out);
  for (const EdgeSpec *edge = graph.edges; edge < graph.edges + graph.edge_count; edge++)
    fprintf(out, " %s>%s:%.12g", graph.tasks[edge->from].name, graph.tasks[edge->to].name, edge->data_bits.a / 8);
  fclose(out);
  assert_string_equal(actual, expected);
}

static const char FORK[] = "a:2(10,0) b:0(0,7) c:3.5 | a>b:5000000100 a>c:100";

static const char WFFORMAT[] =
    "{`workflow`: {`execution`: {`tasks`: [{`runtimeInSeconds`: 3.5, `id`: `c`, `command`: {`id`: `x`}},\n"
    "  {`id`: `b`, `runtimeInSeconds`: 0}, {`id`: `a`, `runtimeInSeconds`: 2}]},\n"
    " `specification`: {`tasks`: [\n"
    "  {`name`: `same`, `children`: [`b`, `c`], `inputFiles`: [`in`], `outputFiles`: [`x`, `y`], `id`: `a`},\n"
    "  {`name`: `same`, `id`: `b`, `parents`: [`a`], `inputFiles`: [`x`, `y`, `y`], `outputFiles`: [`out`]},\n"
    "  {`id`: `c`, `parents`: [], `inputFiles`: [`y`], `outputFiles`: null}],\n"
    " `files`: [{`id`: `in`, `sizeInBytes`: 10}, {`id`: `x`, `sizeInBytes`: 5000000000},\n"
    "  {`id`: `y`, `sizeInBytes`: 1e2}, {`id`: `out`, `sizeInBytes`: 7}]}}, `schemaVersion`: `1.5`}";

static const char DAX[] =
    "<?xml version=`1.0`?>\n<adag xmlns=`http://pegasus.isi.edu/schema/DAX` jobCount=`9`>\n"
    "<job id=`a` runtime=`2`><uses file=`in` link=`input` size=`10`/>\n"
    " <uses file=`x` link=`output` size=`5000000000`/><uses file=`y` link=`output` size=`100`/></job>\n"
    "<job id=`b` runtime=`0.00`><uses file=`x` link=`input` size=`1`/><uses file=`y` link=`input` size=`2`/>\n"
    " <uses file=`out` link=`output` size=`7`/></job>\n"
    "<job id=`c`><profile namespace=`pegasus` key=`runtime`> 3.5 </profile><uses name=`y` link=`input`/></job>\n"
    "<child ref=`b`><parent ref=`a`/><parent ref=`a`/></child><child ref=`c`><parent ref=`a`/></child></adag>";

static void test_wfformat_join_by_id(void **state) {
  assert_graph_equal(state, "w.json", WFFORMAT, DEFAULTS, FORK);
  assert_graph_equal(state, "W.JSON", arena_printf(((SampleDirectory *)*state)->arena, "\ufeff%s\r\n", WFFORMAT),
                     DEFAULTS, FORK);
}

static void test_wfformat_before_1_5(void **state) {
  static const char *const KEY_NAMES[][3] = {
      {"jobs", "runtime", "size"}, {"tasks", "runtime", "size"}, {"tasks", "runtimeInSeconds", "sizeInBytes"}};
  for (int i = 0; i < COUNT_OF(KEY_NAMES); i++)
    assert_graph_equal(
        state, "w.json",
        arena_printf(
            ((SampleDirectory *)*state)->arena,
            "{`workflow`: {`%1$s`: [{`name`: `a`, `id`: `ID1`, `%2$s`: 2, `files`: ["
            "{`link`: `input`, `name`: `in`, `%3$s`: 10}, {`link`: `output`, `name`: `x`, `%3$s`: 5e9},"
            "{`link`: `output`, `name`: `y`, `%3$s`: 100}]},"
            "{`parents`: [`a`], `%2$s`: 0, `files`: [{`link`: `input`, `name`: `x`, `%3$s`: 5e9},"
            "{`link`: `input`, `name`: `y`, `%3$s`: 100}, {`link`: `output`, `name`: `out`, `%3$s`: 7}], `name`: `b`},"
            "{`name`: `c`, `parents`: [`a`], `%2$s`: 3.5, `files`: [{`link`: `input`, `name`: `y`, `%3$s`: 100}]}]}}",
            KEY_NAMES[i][0], KEY_NAMES[i][1], KEY_NAMES[i][2]),
        DEFAULTS, FORK);
}

static void test_dax_uses_producer_sizes(void **state) {
  assert_graph_equal(state, "w.xml", DAX, DEFAULTS, FORK);
  assert_graph_equal(state, "w.dax",
                     "<adag><child ref=`c`><parent ref=`a`/><parent ref=`b`/><parent ref=`d`/></child>"
                     "<job id=`a` runtime=`1`><uses file=`fit` link=`output` size=`3`/></job>"
                     "<job id=`b` runtime=`1`><uses file=`fit` link=`output` size=`4`/></job>"
                     "<job id=`c` runtime=`1`><uses file=`fit` link=`input` size=`9`/></job>"
                     "<job id=`d` runtime=`1`><uses file=`log` link=`inout` size=`5`/></job></adag>",
                     (WorkflowOptions){.reference_speed_hz = 20}, "a:20 b:20 c:20 d:20(5,5) | a>c:3 b>c:4 d>c:0");
}

static void test_dax_implied_edges_and_metadata(void **state) {
  assert_graph_equal(state, "w.dax",
                     "<adag><file name=`in`><metadata key=`size`>9</metadata></file>"
                     "<job id=`b` runtime=`1`><uses name=`f` link=`input`/></job>"
                     "<job id=`a` runtime=`1`><metadata key=`size`>big</metadata><uses name=`in` link=`input`/>"
                     "<uses name=`f` link=`output`><metadata key=`size`> 30 </metadata></uses></job></adag>",
                     DEFAULTS, "b:1 a:1(9,0) | a>b:30");
}

static void test_size_and_result_attributes(void **state) {
  static const char *const FILES[][2] = {
      {"w.graphml", "<graphml><key id=`d0` for=`node` attr.name=`cost`><default>3</default></key><key id=`in`/>"
                    "<key id=`out`/><key id=`d1` for=`edge` attr.name=`size`/><graph edgedefault=`directed`>"
                    "<edge source=`a` target=`b`><data key=`d1`>4</data></edge>"
                    "<node id=`a`><data key=`d0`>2</data><data key=`in`>5</data></node>"
                    "<node id=`b`><data key=`out`>6</data></node></graph></graphml>"},
      {"w.json", "{`network`: {`nodes`: [{`name`: `n`}]}, `task_graph`: {`tasks`: [{`name`: `a`, `cost`: 2, `in`: 5},"
                 "{`name`: `b`, `cost`: 3, `out`: 6}], `dependencies`: [{`source`: `a`, `target`: `b`, `size`: 4}]}}"},
      {"w.dot", "digraph { a [Weight=2, in=5]; b [Weight=3, out=6]; a -> b [size=4] }"}};
  WorkflowOptions options = {
      .work_unit = "10 s", .data_unit = "2 B", .size_attribute = "in", .result_attribute = "out"};
  for (int i = 0; i < COUNT_OF(FILES); i++) {
    options.size_attribute = "in";
    assert_graph_equal(state, FILES[i][0], FILES[i][1], options, "a:20(10,0) b:30(0,12) | a>b:8");
    options.size_attribute = "input";
    read_workflow_string(state, FILES[i][0], FILES[i][1], options, "correct `size_attribute`");
  }
  assert_graph_equal(state, "w.graphml", "<graphml><graph><node id=`a`/></graph></graphml>",
                     (WorkflowOptions){.default_work_cycles = 7}, "a:7 |");
}

static void test_negative_values(void **state) {
  const char *text = "<adag>\n<job id=`a` runtime=`-2`>\n<uses file=`f` link=`input` size=`-6`/></job></adag>";
  read_workflow_string(state, "w.xml", text, DEFAULTS, "w.xml:2: task 'a' has a negative run time");
  assert_graph_equal(state, "w.xml", text, (WorkflowOptions){.negative = NEGATIVE_ZERO}, "a:0 |");
  assert_graph_equal(state, "w.xml", text, (WorkflowOptions){.negative = NEGATIVE_ABSOLUTE}, "a:2(6,0) |");
}

static void test_dot_size_and_weight(void **state) {
  WorkflowOptions fast = {.reference_speed_hz = 10};
  assert_graph_equal(state, "w.dot",
                     "digraph { a [size=`2e9`]\r\n root -> a [size=5]\r a -> end [size=1]\n a -> end [size=1] }", fast,
                     "a:2000000000 root:0 end:0 | a>end:1 root>a:5");
  assert_graph_equal(state, "w.gv", "digraph { a [Weight=2]; b [Weight=3]; a -> b [Weight=4]; a -> b [Weight=1] }",
                     fast, "a:20 b:30 | a>b:5");
  assert_graph_equal(state, "w.txt", "digraph { node [ops=3]; a -> b [kb=4] }",
                     (WorkflowOptions){.format = WORKFLOW_DOT,
                                       .work_attribute = "ops",
                                       .work_unit = "MI",
                                       .data_attribute = "kb",
                                       .data_unit = "kB"},
                     "a:3000000 b:3000000 | a>b:4000");
}

static void test_stg_dummy_tasks(void **state) {
  const char *expected = "0:0 1:4 2:5 3:0 | 0>1:0 0>2:0 1>3:0 2>3:0";
  assert_graph_equal(state, "w.stg", "  2\n0 0 0\n1 4 1 0\n2 5 1 0\n3 0 2 1 2\n# Tasks : 2\n", DEFAULTS, expected);
  assert_graph_equal(state, "w.stg", "4\r\n\r\n0 0 0\r\n1\t4 1 0\r\n2 5 1 0\r\n3 0 2 1 2", DEFAULTS, expected);
  assert_graph_equal(state, "w.stg", "1\n0 0 0\n1 4 1\n 0 6\n2 0 2 0 1 1 7\n", (WorkflowOptions){.work_unit = "min"},
                     "0:0 1:240 2:0 | 0>1:6 0>2:1 1>2:7");
}

static void test_node_link_attribute_options(void **state) {
  assert_graph_equal(
      state, "w.json",
      "{`directed`: true, `multigraph`: true, `graph`: {}, `edges`: [{`source`: 1, `target`: `b`, `mb`: 2, `key`: 0},"
      "{`source`: 1, `target`: `b`, `mb`: 2, `key`: 1}], `nodes`: [{`ops`: 3, `id`: `b`, `at`: [1, `x`]}, {`id`: 1, "
      "`ops`: 1}]}",
      (WorkflowOptions){.work_attribute = "ops", .work_unit = "kcycles", .data_attribute = "mb", .data_unit = "MB"},
      "b:3000 1:1000 | 1>b:4000000");
  Graph graph =
      read_workflow_string(state, "w.json",
                           "{`header`: {}, `graph`: {`nodes`: [{`comp`: [14, 16], `id`: 0}, {`comp`: [3, 0], `id`: 1}],"
                           "`links`: [{`transfer_data`: 18, `source`: 0, `target`: 1}]}}",
                           DEFAULTS, nullptr);
  assert_int_equal(graph.tasks[1].time_count, 2);
  assert_near(graph.tasks[1].times[0].run_s, 3, 0);
  assert_near(graph.tasks[0].times[1].run_s, 16, 0);
  assert_int_equal(graph.tasks[0].times[1].target.index, 1);
  assert_near(graph.edges[0].data_bits.a, 144, 0);
}

static void test_invalid_files(void **state) {
  static const char *const CASES[][3] = {
      {"w.dot", "digraph {\na [size=1]\na -> b [size=1]\nb -> a [size=1]\n}",
       "w.dot:3: the edge from 'a' to 'b' is part of a cycle"},
      {"w.dot", "digraph {\na [size=1]\nb [size=-1]\n}", "w.dot:3: task 'b' has a negative run time"},
      {"w.dot", "digraph {\na [size=2e9]\n}", "w.dot:2: this is not valid DOT"},
      {"w.dot", "digraph {\na [size=`1]\n}", "may be truncated"},
      {"w.dot", "digraph { a [size=1] } digraph { b }", "several graphs"},
      {"w.dot", "digraph { a [size=1] } }", "not valid DOT"},
      {"w.dot", "digraph { a [Weight=1]; b [weight=2] }", "both `Weight` and `weight`"},
      {"w.dot", "digraph { a [size=1]; a -> b [bytes=2] }", "data_attribute: bytes"},
      {"w.json", "{`nodes`: [{`id`: 1, `runtime`: 1}, {`id`: 2, `runtime`: 1}], `adjacency`: [[{`id`: 2}], []]}",
       "no `links` or `edges`"},
      {"w.dot", "graph { a [size=1] }", "not directed"},
      {"w.dot", "digraph { a -> b }", "work_attribute"},
      {"w.dot", "digraph { a [size=big] }", "w.dot:1: size must be a plain number"},
      {"w.dot", WFFORMAT, "w.dot:1: this is not valid DOT"},
      {"w.xml", "<adag><job id=`a` runtime=`1`/>\n<child ref=`a`>\n<parent ref=`z`/></child></adag>",
       "w.xml:3: task 'z' is mentioned here but never declared"},
      {"w.xml", "<adag><job id=`a` runtime=`1`/>\n<job id=`a` runtime=`1`/></adag>",
       "w.xml:2: task 'a' was already declared on line 1"},
      {"w.xml", "<adag>\n<job id=`a`/></adag>", "w.xml:2: task 'a' has no run time"},
      {"w.xml", "<adag><job id=`a` runtime=`1,5`/></adag>", "runtime must be a plain number"},
      {"w.xml", "<!DOCTYPE adag [\n<!ENTITY e SYSTEM `other.xml`>]><adag>&e;</adag>",
       "w.xml:2: an XML entity or DTD points outside"},
      {"w.xml", "<!DOCTYPE adag SYSTEM `other.dtd`><adag/>", "points outside"},
      {"w.xml", "<adag/>", "no tasks"},
      {"w.xml", "<html/>", "starts with <html>"},
      {"w.xml", WFFORMAT, "w.xml:1: this is not valid XML"},
      {"w.graphml", "<graphml><graph>\n<node id=`a`/></graph></graphml>", "w.graphml:2: task 'a' has no attribute"},
      {"w.graphml", "<graphml><graph edgedefault=`undirected`><edge source=`a` target=`b`/></graph></graphml>",
       "not directed"},
      {"w.graphml", "<graphml><graph><node id=`a`><data key=`k`>1</data></node></graph></graphml>",
       "'k' is not declared"},
      {"w.dot", "digraph {\nLoad [size=1]\nb [size=1]\nload -> b }",
       "w.dot:4: node 'load' has no `size`, and differs from 'Load'"},
      {"w.json", DAX, "w.json:1: this is not valid JSON"},
      {"w.json", "{`name`: 1}", "lists no tasks"},
      {"w.json", "[]", "write one object"},
      {"w.json", "{`workflow`:\n{`tasks`: 5}}", "w.json:2: the value of 'tasks' is a number; write a list"},
      {"w.json", "{`workflow`: {`tasks`: [{`name`: `a`, `runtime`: 1,\n`parents`: [`z`]}]}}",
       "w.json:2: task 'z' is mentioned"},
      {"w.json", "{`workflow`: {`specification`: {`tasks`: [{`id`: `a`, `inputFiles`: [`f`]}]}}}",
       "file 'f' of task 'a' has no size"},
      {"w.json", "{`nodes`: [{`id`: 1, `comp`: [1, 2, 3]}]}", "lists 3 run times"},
      {"w.json", "{`nodes`: [{`id`: 1, `comp`: 1}]}", "work_unit"},
      {"w.json", "{`nodes`: [{`id`: 1, `ops`: 1}]}", "work_attribute"},
      {"w.json", "{`links`: [{`source`: 1, `target`: 2, `mb`: 3}]}", "data_attribute: mb"},
      {"w.json", "{`directed`: false}", "not directed"},
      {"w.json", "", "is empty"},
      {"w.json", "\xff\xfe{", "UTF-16"},
      {"w.stg", "2\n0 0 0\n1 4 1 0\n", "may be truncated"},
      {"w.stg", "1\n0 0 0\n1 4 3 0\n", "w.stg:3: 3 predecessors are declared"},
      {"w.stg", "digraph { a }", "w.stg:1: an STG file starts with"},
      {"w.yaml", "a: 1", "has no known extension"},
  };
  for (int i = 0; i < COUNT_OF(CASES); i++) {
    read_workflow_string(state, CASES[i][0], CASES[i][1], DEFAULTS, CASES[i][2]);
    // cgraph keeps no state from an invalid file.
    assert_graph_equal(state, "good.dot", "digraph { a [size=1] }", DEFAULTS, "a:1 |");
  }
}

static void test_truncated_files(void **state) {
  const char *const FILES[][2] = {
      {"w.json", WFFORMAT}, {"w.xml", DAX}, {"w.dot", "digraph {\na [size=`1`]\na -> b [size=2]\n}"}};
  for (int i = 0; i < COUNT_OF(FILES); i++) {
    char *text = arena_copy_string(((SampleDirectory *)*state)->arena, FILES[i][1]);
    for (size_t length = strlen(text) - 1; length > 0; length--) {
      text[length] = 0;
      read_workflow_string(state, FILES[i][0], text, DEFAULTS, i < 2 ? "may be truncated" : "w.dot:");
    }
  }
}

static void test_nesting_limit(void **state) {
  char text[1000] = "{`a`:";
  memset(text + strlen(text), '[', 900);
  read_workflow_string(state, "w.json", text, DEFAULTS, "nested more than 64 deep");
  char *end = stpcpy(text, "<adag>");
  for (int i = 0; i < 100; i++) end = stpcpy(end, "<a>");
  read_workflow_string(state, "w.xml", text, DEFAULTS, "nested more than 64 deep");
}

static void test_unused_options(void **state) {
  read_workflow_string(state, "w.json", WFFORMAT, (WorkflowOptions){.work_unit = "ms"}, "work_unit has no effect");
  read_workflow_string(state, "w.xml", DAX, (WorkflowOptions){.data_unit = "kB"}, "data_unit has no effect");
  read_workflow_string(state, "w.stg", "1\n1 3 0\n", (WorkflowOptions){.work_attribute = "ops"},
                       "work_attribute has no effect");
}

static void test_size_limits(void **state) {
  const SampleDirectory *samples = *state;
  ReadCall call = {.arena = samples->arena, .path = write_sample_file(samples, "w.dot", "digraph {")};
  assert_int_equal(truncate(call.path, 64000001), 0);
  assert_outcome(read_file, &call, "larger than 64 MB");
  assert_int_equal(truncate(call.path, 17000000), 0);
  assert_outcome(read_file, &call, "w.dot:1: this line is longer than the limit of 16 MB");
  read_workflow_string(state, "w.dot", arena_printf(samples->arena, "digraph {\na [size=`1%200000s]}", ""), DEFAULTS,
                       "w.dot:2: no node is named in the 100 kB");
}

// 1,500 x 1,500 edges are past the limit, however they are written.
static void test_dot_edge_limit(void **state) {
  Arena *arena = ((SampleDirectory *)*state)->arena;
  char *spaced = NEW(arena, char, 20000), *listed = NEW(arena, char, 20000);
  for (int i = 0; i < 1500; i++) {
    sprintf(spaced + strlen(spaced), " n%d", i);
    sprintf(listed + strlen(listed), "%s`n%d`:port", i ? "," : "", i);
  }
  const char *const statements[] = {arena_printf(arena, "{%s} -> {%s}", spaced, spaced),
                                    arena_printf(arena, "%s /* ; */ -> %s", listed, listed),
                                    arena_printf(arena, "subgraph s {{%s}} subgraph s {} -> subgraph s {}", spaced)};
  for (int i = 0; i < COUNT_OF(statements); i++)
    read_workflow_string(state, "w.dot",
                         arena_printf(arena, "digraph {\r\nnode [label=<<b>]</b>>] // `\r%s}", statements[i]), DEFAULTS,
                         "w.dot:3: a workflow may have at most 2000000 edges in DOT");
  read_workflow_string(
      state, "w.dot",
      arena_printf(arena, "digraph { /* {%s} -> {%s} */ {%s} -> a {%s} }", spaced, spaced, spaced, spaced), DEFAULTS,
      "no node has a `size`");
  read_workflow_string(state, "w.dot", memset(NEW(arena, char, 66), '{', 65), DEFAULTS, "nested more than 64 deep");
}

static void test_line_numbers_across_chunks(void **state) {
  constexpr int LINES = 600'000;
  char *text = NEW(((SampleDirectory *)*state)->arena, char, LINES + 100);
  stpcpy((char *)memset(text, '\n', LINES) + LINES, "{`nodes`: [{`id`: 1, `runtime`: -1}]}");
  read_workflow_string(state, "w.json", text, DEFAULTS, "w.json:600001: task '1' has a negative run time");
}

static void test_directory_order(void **state) {
  const SampleDirectory *samples = *state;
  static const char *const NAMES[] = {"b.dot", "README.md", "c.json", ".a.json", "a.XML"};
  for (int i = 0; i < COUNT_OF(NAMES); i++) write_sample_file(samples, NAMES[i], "");
  PathList paths = {0};
  workflow_list_files(samples->arena, samples->directory, &DEFAULTS, &paths);
  assert_int_equal(paths.count, 3);
  for (int i = 0; i < paths.count; i++) assert_int_equal(strrchr(paths.items[i], '/')[1], 'a' + i);
}

static void *read_repeatedly(void *context) {
  ReadCall *call = context;
  Error error;
  for (int i = 0; i < 200; i++)
    if (!error_guard(&error, read_file, call) || call->graph.edge_count != 3) return nullptr;
  return call;
}

static void test_concurrent_dot_reads(void **state) {
  const SampleDirectory *samples = *state;
  const char *path = write_sample_file(samples, "w.dot", "digraph {\nnode [size=1]\na -> b\nb -> c\na -> c\n}");
  ReadCall calls[4];
  pthread_t threads[4];
  for (int i = 0; i < 4; i++) {
    calls[i] = (ReadCall){.arena = arena_create(samples->arena), .path = path};
    assert_int_equal(pthread_create(&threads[i], nullptr, read_repeatedly, &calls[i]), 0);
  }
  void *results[4];
  for (int i = 0; i < 4; i++) pthread_join(threads[i], &results[i]);
  for (int i = 0; i < 4; i++) assert_non_null(results[i]);
}

int main() {
  const struct CMUnitTest tests[] = {
      SAMPLES_TEST(test_wfformat_join_by_id),
      SAMPLES_TEST(test_wfformat_before_1_5),
      SAMPLES_TEST(test_dax_uses_producer_sizes),
      SAMPLES_TEST(test_dax_implied_edges_and_metadata),
      SAMPLES_TEST(test_size_and_result_attributes),
      SAMPLES_TEST(test_negative_values),
      SAMPLES_TEST(test_dot_size_and_weight),
      SAMPLES_TEST(test_stg_dummy_tasks),
      SAMPLES_TEST(test_node_link_attribute_options),
      SAMPLES_TEST(test_invalid_files),
      SAMPLES_TEST(test_truncated_files),
      SAMPLES_TEST(test_nesting_limit),
      SAMPLES_TEST(test_size_limits),
      SAMPLES_TEST(test_line_numbers_across_chunks),
      SAMPLES_TEST(test_directory_order),
      SAMPLES_TEST(test_dot_edge_limit),
      SAMPLES_TEST(test_unused_options),
      SAMPLES_TEST(test_concurrent_dot_reads),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
