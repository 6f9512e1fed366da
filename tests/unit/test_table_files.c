// Arrival traces, time series, positions and tracks, as a scenario reads them.
#include "sim/scenario/formats/arrival_trace.h"
#include "sim/scenario/reader.h"
#include "tests/unit/support/sample_files.h"

#include <stdio.h>
#include <string.h>

// Each kind of file has a scenario, with %s for further keys, and prints what was read.
typedef struct {
  const char *scenario;
  void (*print)(Arena *arena, FILE *out, const Scenario *scenario);
} FileKind;

static void print_arrivals(Arena *arena, FILE *out, const Scenario *scenario) {
  const TraceBinding *trace = &scenario->workloads->arrivals.trace;
  ArrivalReader *reader = arrival_reader_create(arena, scenario->workloads);
  for (int64_t index = trace->first_row; index < trace->end_row; index++) {
    const TraceRow *row = arrival_reader_get_row(reader, index);
    fprintf(out, "%.9g@%d", row->time_s, row->source);
    if (!isnan(row->size_bits)) fprintf(out, ",%.9gB", row->size_bits / 8);
    if (!isnan(row->work_cycles)) fprintf(out, ",%.9gc%s", row->work_cycles, row->is_work_per_bit ? "/bit" : "");
    if (!isnan(row->result_bits)) fprintf(out, ",%.9gB out", row->result_bits / 8);
    if (!isnan(row->deadline_s)) fprintf(out, ",%.9gs", row->deadline_s);
    const Graph *graph = row->graph < 0 ? nullptr : &scenario->workloads->graphs[row->graph];
    for (int32_t i = 0; graph && i < graph->task_count; i++)
      fprintf(out, ",%s:%g", graph->tasks[i].name, graph->tasks[i].work.a);
    for (int32_t i = 0; graph && i < graph->edge_count; i++)
      fprintf(out, ",%d>%d", graph->edges[i].from, graph->edges[i].to);
    fputc(' ', out);
  }
  for (int32_t i = 0; i < scenario->warnings.count; i++)
    fprintf(out, "(%s)", strstr(scenario->warnings.items[i], "skipped"));
}

static void print_rates(Arena *, FILE *out, const Scenario *scenario) {
  const TimeSeries *trace = &scenario->cells->radio->trace[UP];
  for (int32_t i = 0; i < trace->count; i++) fprintf(out, "%g:%g ", trace->points[i].time_s, trace->points[i].value);
  fprintf(out, "period %g, highest %g", trace->period_s, trace->max_value);
}

static void print_positions(Arena *, FILE *out, const Scenario *scenario) {
  for (const CellSpec *cell = scenario->cells; cell < scenario->cells + scenario->cell_count; cell++)
    fprintf(out, "%g,%g ", round(cell->position.x_m) + 0.0, round(cell->position.y_m) + 0.0);
}

static void print_tracks(Arena *, FILE *out, const Scenario *scenario) {
  for (int32_t i = 0; i < scenario->node_count; i++) {
    const Track *track = &scenario->groups->movement.tracks[i];
    for (const Waypoint *point = track->waypoints; point < track->waypoints + track->count; point++) {
      assert_true(point == track->waypoints || point->time_s > point[-1].time_s);
      fprintf(out, "%g:%g,%g ", point->time_s, round(point->point.x_m) + 0.0, round(point->point.y_m) + 0.0);
    }
    if (isfinite(track->exit_s)) fprintf(out, "from %g to %g", track->entry_s, track->exit_s);
    fputc('|', out);
  }
}

#define TRACED_WORKLOAD                                                                                                \
  "cells: {devices: {count: 3, speed: 1 GHz}}\nworkloads: {name: w, from: [device0, device1], arrivals: {trace: "      \
  "t.csv, %s}"
#define ANY_WORKLOAD "\nworkloads: {task: {work: 1 MI}}"

static const FileKind ARRIVALS = {TRACED_WORKLOAD ", task: {size: 1 B, work: 1 MI}}", print_arrivals};
static const FileKind ARRIVALS_FOR_10_S = {TRACED_WORKLOAD ", task: {work: 1 MI}}\nduration: 10 s", print_arrivals};
static const FileKind ARRIVALS_WITHOUT_TASK = {TRACED_WORKLOAD "}", print_arrivals};
static const FileKind DAG_ARRIVALS = {TRACED_WORKLOAD ", dag: {random: {tasks: 3, work: 1 MI}}}", print_arrivals};
static const FileKind RATES = {"cells: {devices: {speed: 1 GHz}, radio: {rate: {trace: t.csv, %s}}}" ANY_WORKLOAD,
                               print_rates};
static const FileKind POSITIONS = {"cells: {devices: {speed: 1 GHz}, positions: {file: t.csv, %s}}" ANY_WORKLOAD,
                                   print_positions};
static const FileKind TRACKS = {"cells: {radio: {rate: 1 Mbps}, positions: {grid: 1 m}}\n"
                                "devices: {speed: 1 GHz, movement: {file: t.csv, %s}}" ANY_WORKLOAD,
                                print_tracks};

typedef struct {
  Arena *arena;
  const char *path;
  const FileKind *kind;
  FILE *out;
} ReadCall;

static void read_and_print(void *context) {
  const ReadCall *call = context;
  ScenarioFile *file = scenario_file_open(call->arena, &(ScenarioRequest){.path = call->path});
  call->kind->print(call->arena, call->out, &scenario_file_read(call->arena, file, 0)->scenario);
}

// `expected` is what is printed or, after a `!`, part of the error message.
static void assert_reads(void **state, FileKind kind, const char *keys, const char *text, const char *expected) {
  const SampleDirectory *samples = *state;
  char actual[1000] = "";
  write_sample_file(samples, "t.csv", text);
  const char *keys_position = strstr(kind.scenario, "%s");
  const char *scenario = arena_printf(samples->arena, "%.*s%s%s", (int)(keys_position - kind.scenario), kind.scenario,
                                      keys, keys_position + 2);
  ReadCall call = {samples->arena, write_sample_file(samples, "s.yaml", scenario), &kind,
                   fmemopen(actual, sizeof actual, "w")};
  assert_outcome(read_and_print, &call, *expected == '!' ? expected + 1 : nullptr);
  fclose(call.out);
  if (*expected != '!') assert_string_equal(actual, expected);
}

static void test_csv_dialects(void **state) {
  static const char *const TEXTS[] = {
      "time (s),device,size (kB)\n0.5,device0,1200.5\n1.25,device1,300\n",
      "\ufeffTIME_S;Device;Size_KB\r\n0,5;DEVICE0;1200,5\r\n1,25;Device1;300",
      "size [kB]\tnote\ttime [ms]\tdevice\r1200.5\t`two\rlines`\t500\t0\r\r300\t\t1250\t1.0\r",
      "Log; 3 May\nTime,12:00\n\n`time (s)`, `device` ,size in kB,\n1.25,1,3e2,\n,,,\n.5, 0 ,`1,200.5`,\n",
      "sep=;\ntime/s;device_id;size (kB)\n0,5;0;1.200,5\n# a comment\n1,250;1;300\n",
      "  time (s)   device size_kB\n  0.5   0  1200.5\n1.25\t1 300\n",
      "{`size_kB`: 1200.5, `device`: 0, `time (s)`: 0.5}\n{`time (s)`: 1.25, `device`: `device1`, `size_kB`: 300}",
      "timeMs,deviceId,sizeKB,sizeClass\n500,0,1200.5,a\n1250,1,300,b\n",
      "# time;source;size\n500 ms;0;1\u00a0200,5 kB\n1,25s;1;0,3 MB\n",
  };
  for (int i = 0; i < COUNT_OF(TEXTS); i++)
    assert_reads(state, ARRIVALS, "", TEXTS[i], "0.5@0,1200500B 1.25@1,300000B ");
}

static void test_column_options(void **state) {
  assert_reads(state, ARRIVALS, "time_column: At, time_unit: ms, work_column: cpu, work_unit: MI, deadline_unit: s",
               "at,cpu,deadline\n30,2,-\n10,NA,4\n20,1,\n", "0.01@0,4s 0.02@1,1000000c 0.03@0,2000000c ");
  assert_reads(state, ARRIVALS, "", "time_s,device\n1,1\n1,0\n", "1@0 1@1 ");
  assert_reads(state, ARRIVALS, "", "time (s)\n0,5\n2\n", "0.5@0 2@1 ");
}

static void test_ambiguous_decimal_mark(void **state) {
  assert_reads(state, ARRIVALS, "", "time_s;size_B\n1;1.500\n2,5;1,500\n", "1@0,1500B 2.5@1,1.5B ");
  assert_reads(state, ARRIVALS, "", "time_s;size_B\n1;1.500\n2.5;1,500\n", "1@0,1.5B 2.5@1,1500B ");
  assert_reads(state, ARRIVALS, "", "time_s,size_B\n1,1.500\n", "1@0,1.5B ");
  assert_reads(state, ARRIVALS, "", "time_s;size_B\n1;1.500\n",
               "!t.csv:2: the '.' in the size could mark decimals or thousands");
  assert_reads(state, ARRIVALS, "", "time_s,size_B\n1,`1,500`\n", "!t.csv:2: the ','");
  assert_reads(state, ARRIVALS, "decimal: comma", "time_s;size_B\n1;1.500\n", "1@0,1500B ");
}

static void test_date_formats(void **state) {
  static const char *const TEXTS[] = {
      "Timestamp\n2020.02.29_23.59.30\n2020.03.01_00.01.00\n",
      "time\n2020-03-01T01:01:00.250+01:00\n2020-02-29T23:59:30.250Z\n",
      "date\n29.02.2020 23:59:30\n01.03.2020 00:01\n",
      "time,x\n2/29/2020 11:59:00 AM\n2/29/2020 12:00:30 PM\n",
      "Date,Time\n2020-02-29,23:59:30\n2020-03-01,0:01:00\n",
      "time\n2020-02-29 10:00:00.5\n2020-02-29 10:01:30.500\n",
      "time\n09:59:30\n10:01:00\n",
      "time (ms)\n1583020770000\n1583020860000\n",
  };
  for (int i = 0; i < COUNT_OF(TEXTS); i++) assert_reads(state, ARRIVALS, "", TEXTS[i], "0@0 90@1 ");
  const char *ambiguous = "time\n01/02/2024 00:00:00\n02/02/2024 00:00:00\n";
  assert_reads(state, ARRIVALS, "", ambiguous, "!t.csv:2: in '01/02/2024 00:00:00' the day could be first or second");
  assert_reads(state, ARRIVALS, "date_format: '%d/%m/%Y %H:%M:%S'", ambiguous, "0@0 86400@1 ");
}

static void test_invalid_tables(void **state) {
  static const char *const CASES[][2] = {
      {"time\n1\n", "!t.csv:2: the time has no unit"},
      {"when,size\n1,2\n", "!t.csv:1: no column is named 'time' (this row has: when, size)"},
      {"time_s,size_mb\n1,2\n", "!t.csv:1: column 'size_mb' looks like the size"},
      {"time_s,Time (ms)\n1,2\n", "!could both be the time"},
      {"time_s\n", "!t.csv:1: no rows"},
      {"time_s,size_B\n1,2,5\n", "!t.csv:2: this row has more cells"},
      {"time_s,size_B\n1,2\n,3\n", "!t.csv:3: this row has no time"},
      {"time_s,size_B\n1,-2\n", "!t.csv:2: the size is negative"},
      {"time_s,size_B\n1,2 s\n", "!t.csv:2: size must be a size"},
      {"time_s,size_B\n1,#DIV/0!\n", "!t.csv:2: the size '#DIV/0!' is not a number"},
      {"time_s,note\n1,`open\n2,x\n", "!t.csv:2: a quote that opens on this line"},
      {"id,time_s\na,1\nTotal,1\n", "!t.csv:3: this is a row of totals"},
      {"time_s,device\n1,device2\n", "!t.csv:2: 'device2' is not a source of workload 'w'"},
      {"time_s\n1\n2020-01-01\n", "!t.csv:3: '2020-01-01' is not written like"},
      {"time\n2021-02-30 10:00\n", "!t.csv:2: the time '2021-02-30 10:00' is not a number or a date"},
      {"time\n23:59:59\n00:00:01\n", "!t.csv:3: the time of day goes back"},
      {"time,size\n[s],kB\n1,1\n", "!t.csv:2: this is a row of units"},
      {"PK\3\4", "!workbook"},
      {"time_s,size_B,n\n1,2,3\n2,2", "!t.csv:3: the last row has 2 of 3 cells"},
      {"time_s\n1700000000\n0\n", "!t.csv:3: the time 0 s is among Unix times"},
      {"time\n24-03-01 10:00:00\n", "!t.csv:2: '24-03-01 10:00:00' has a two-digit year"},
      {"time\n31.03.24 10:00\n", "!two-digit year"},
      {"time_s;size_B\n1;1.500\n2,5;1\n3.5;1\n", "!t.csv:2: the '.' in the size"},
  };
  for (int i = 0; i < COUNT_OF(CASES); i++) assert_reads(state, ARRIVALS, "", CASES[i][0], CASES[i][1]);
  assert_reads(state, ARRIVALS, "time_unit: ms", "time_s\n1\n", "!but `time_unit` says ms");
  assert_reads(state, DAG_ARRIVALS, "", "time_s,work_MI\n1,1\n", "!is for jobs of one task");
}

static void test_rate_gaps_and_duplicate_times(void **state) {
  assert_reads(
      state, RATES, "rate_column: DL_bitrate, rate_unit: kbps",
      "Timestamp,UL_bitrate,DL_bitrate\n2020.02.14_13.21.26,1,90\n2020.02.14_13.21.26,1,20\n2020.02.14_13.21.27,1,-\n"
      "2020.02.14_13.21.28,1,0\n2020.02.14_13.21.32,1,5\n",
      "0:20000 2:0 6:5000 period 9, highest 20000");
  assert_reads(state, RATES, "rate_column: up_kB/s, repeat: false", "time_s,up_kB/s\n5,1\n2,3\n",
               "0:24000 5:8000 period 0, highest 24000");
  assert_reads(state, RATES, "", "time_s,rate_bps\n0,0\n", "!no rate is above 0");
  assert_reads(state, RATES, "", "TIME (S),RATE (KBPS)\n0,2\n", "0:2000 period 0, highest 2000");
}

// On WGS 84 a degree at latitude 45 is 111,132 m northward and 78,847 m eastward; at the equator 111,319 m eastward.
static void test_coordinate_projection(void **state) {
  assert_reads(state, POSITIONS, "", "SITE,LATITUDE,,Longitude\r\n1,44.99,,7\r\n2,45.01,,7\r\n", "0,-1111 0,1111 ");
  assert_reads(state, POSITIONS, "", "lon (deg);lat (deg)\n6,99;45\n7,01;45\n", "-788,0 788,0 ");
  assert_reads(state, POSITIONS, "", "lat,lng\n0,179.99\n0,-179.99\n", "-1113,0 1113,0 ");
  assert_reads(state, POSITIONS, "", "Y,x (km)\n\u22123,1.5\n", "1500,-3 ");
  assert_reads(state, POSITIONS, "", "lat,lon\n144.9,-37.8\n", "!t.csv:2: the latitude 144.9 is out of range");
  assert_reads(state, POSITIONS, "", "lat,height\n1,2\n", "!no column is named 'longitude'");
}

static void test_ns2_waypoints(void **state) {
  assert_reads(
      state, TRACKS, "",
      "# made by hand\r\nset god_ [God instance]\r\n$ns_ at 20 `$node_(7) setdest 0 0 0`\r\n$node_(7) set X_ "
      "0\r\n$node_(7) set Y_ 0\r\n$node_(7) "
      "set Z_ 0\r\n"
      "$ns_ at 12.0 `$node_(7) setdest 30 140 5`\r\n$ns_ at 1 `$node_(7) setdest 30 40 10`\r\n$god_ set-dist 0 1 2\r\n"
      "#$ns_ at 2 `$node_(7) setdest 9 9 9`\r\n$node_(2) set X_ 5\r\n$node_(2) set Y_ -6\r\n"
      "$ns_ at 3 `$node_(2) set X_ 8`\r\n$ns_ at 3 `$node_(2) setdest 8 0 2`\r\n",
      "0:5,-6 3:5,-6 3:8,-6 6:8,0 |0:0,0 1:0,0 6:30,40 12:30,40 20:30,80 |");
  assert_reads(state, TRACKS, "", "$ns_ at 1 `$node_(0) setdest 1 1 1`\n", "!t.csv:1: node 0 has no first position");
  assert_reads(state, TRACKS, "", "\n$ns_ at 1 `$node_(0) setdest 1 1",
               "!t.csv:2: this is not an ns-2 movement command");
  assert_reads(state, TRACKS, "", "$ns_ at 1 `$node_(0) setdest 1 1 -1`", "!the speed is -1");
}

static void test_numbered_columns(void **state) {
  static const char *const TEXTS[] = {
      "0.5 x 20\n  1.25\t y   300\n",
      "\ufeff0.5,x,20\r\n1.25,y,300",
      "0,5;x;20\n1,25;y;300\n",
      "a,b,c\n0.5,x,20\n1.25,y,300\n",
      "Log of 3 May\n\n0.5|x|20\n1.25|y|300\n",
      "# when who what\n0.5 x 20\n#1 z 1\n1.25 y 300\n",
  };
  for (int i = 0; i < COUNT_OF(TEXTS); i++)
    assert_reads(state, ARRIVALS, "time_column: 1, time_unit: s, size_column: 3, size_unit: B", TEXTS[i],
                 "0.5@0,20B 1.25@1,300B ");
  assert_reads(state, ARRIVALS, "time_column: 2", "id,start (ms)\n7,250\n", "0.25@0 ");
  assert_reads(state, ARRIVALS, "time_column: 1", "2024-01-01 10:00:00\n2024-01-01 10:00:30\n", "0@0 30@1 ");
  assert_reads(state, ARRIVALS, "time_column: 1, time_unit: s, size_column: 3, size_unit: B", "1,2\n",
               "!t.csv:1: the size column is number 3");
  assert_reads(state, ARRIVALS, "time_column: 1, time_unit: s", "1\n2x\n3\n",
               "!t.csv:2: the time '2x' is not a number");
}

static void test_json_lines(void **state) {
  assert_reads(
      state, ARRIVALS, "size_unit: B",
      "{`time_s`: 1.500, `tags`: [1, {`size`: 9}], `size`: 7}\n\n{`size`: null, `deadline (s)`: 3, `time_s`: `2`}\n",
      "1.5@0,7B 2@1,3s ");
  assert_reads(state, ARRIVALS, "", "{`time_s`: 1}\n{`time_s`: 2",
               "!t.csv:2: this line is not one complete JSON object");
  assert_reads(state, ARRIVALS, "", "{`time_s`: 1} {`time_s`: 2}\n", "!t.csv:1: this line is not one");
  assert_reads(state, ARRIVALS, "", "# a comment\n{`time_s`: 1}\n", "1@0 ");
  assert_reads(state, ARRIVALS, "", "[\n{`time_s`: 1}]\n", "!t.csv:1: this is a JSON array");
  assert_reads(state, ARRIVALS, "", "{`time_s`: [1]}\n", "!t.csv:1: the time '[]' is not a number");
  Arena *arena = ((SampleDirectory *)*state)->arena;
  const char *text = "{`time_s`: 2, `deadline_s`: 1}\n";
  for (int i = 0; i < 200; i++) text = arena_printf(arena, "{`time_s`: 1}\n%s", text);
  assert_reads(state, ARRIVALS, "", text, "!t.csv:201: the key 'deadline_s' may hold the deadline");
}

static void test_row_filters(void **state) {
  const char *text =
      "time (s),event,load (%),day\n1,a,10,2024-01-01\n2,b,20.0,2024-01-02\n3,c,-,2024-01-03\n4,a,40,2024-01-04\n";
  assert_reads(state, ARRIVALS, "where: {Event: A}", text, "1@0 4@1 ");
  assert_reads(state, ARRIVALS, "where: {2: [c, b]}", text, "2@0 3@1 ");
  assert_reads(state, ARRIVALS, "where: {load: [40, 20]}", text, "2@0 4@1 ");
  assert_reads(state, ARRIVALS, "where: {load: {min: 10, max: 20}, event: [b, c]}", text, "2@0 ");
  assert_reads(state, ARRIVALS, "where: {day: {min: 2024-01-03}}", text, "3@0 4@1 ");
  assert_reads(state, ARRIVALS, "where: {event: z}", text, "!none of the 4 rows");
  assert_reads(state, ARRIVALS, "where: {kind: a}", text, "!has no column 'kind'");
  assert_reads(state, ARRIVALS, "where: {event: {max: 3}}", text, "!t.csv:2: `where` has a range for event");
}

static void test_work_and_scaled_units(void **state) {
  assert_reads(state, ARRIVALS,
               "size_column: in, size_unit: 4 B, result_column: out, result_unit: 0.5 kB, time_unit: 10 ms",
               "time,in (tokens),out\n300,5,2\n", "3@0,20B,1000B out ");
  assert_reads(state, ARRIVALS, "work_column: run, reference_speed: 2 kHz", "time_s,run (ms)\n1,500\n", "1@0,1000c ");
  assert_reads(state, ARRIVALS, "", "time_s,size_B,work (cycles/bit)\n1,2,10\n2,,10\n", "1@0,2B,160c 2@1,10c/bit ");
  assert_reads(state, ARRIVALS_WITHOUT_TASK, "", "time_s,work (cycles/bit)\n1,10\n", "!work per bit without a size");
  assert_reads(state, ARRIVALS, "time_is_end: true, reference_speed: 1 Hz", "time_s,work_s\n5,1\n6,4\n",
               "2@0,4c 4@1,1c ");
  assert_reads(state, ARRIVALS, "time_is_end: true", "time_s\n5\n", "!no column is named 'work'");
  assert_reads(state, ARRIVALS, "", "time_s,result\n1,ok\n", "1@0 ");
}

static void test_device_ids(void **state) {
  assert_reads(state, ARRIVALS, "", "time_s,device\n1,x\n2,17\n3,z\n4,17\n", "1@0 2@1 3@0 4@1 ");
  assert_reads(state, ARRIVALS, "device_ids: text", "time_s,device\n2,9\n1,0\n", "1@1 2@0 ");
  assert_reads(state, ARRIVALS, "", "time_s,device\n1,9\n", "!`device_ids: text`");
  assert_reads(state, ARRIVALS, "", "time_s,device\n1,device0\n2,devcie1\n", "!t.csv:3: 'devcie1' is not a source");
}

static void test_ignored_columns(void **state) {
  static const char *const CASES[][2] = {{"data_size (MB)", "!`size_column: data_size (MB)`"},
                                         {"TaskSize", "!size_column"},
                                         {"CPU cycles", "!work_column"},
                                         {"rel_deadline_ms", "!deadline_column"},
                                         {"network", "1@0 "},
                                         {"worker", "1@0 "},
                                         {"resized", "1@0 "}};
  for (int i = 0; i < COUNT_OF(CASES); i++)
    assert_reads(state, ARRIVALS, "", arena_printf(((SampleDirectory *)*state)->arena, "time_s,%s\n1,2\n", CASES[i][0]),
                 CASES[i][1]);
  assert_reads(state, ARRIVALS, "size_column: none", "time_s,size_B,data_size\n1,2,3\n", "1@0 ");
}

static void test_hash_prefixes(void **state) {
  assert_reads(state, ARRIVALS, "time_column: '#When (ms)'", "#When (ms)\n5\n", "0.005@0 ");
  assert_reads(state, ARRIVALS, "", "ticket,time_s\n# 1,5\n# a comment\n# 2,6\n", "5@0 6@1 ");
  assert_reads(state, ARRIVALS, "", "time_s,ticket\n# 1,5\n2,6\n", "2@0 ");
}

static void test_time_origin_and_skipped_rows(void **state) {
  const char *dates = "time\n2024-05-01 08:00:00\n2024-05-01 08:00:05\n2024-05-01 08:00:12\n";
  assert_reads(state, ARRIVALS, "time_origin: 2024-05-01 07:59:00", dates, "60@0 65@1 72@0 ");
  assert_reads(state, ARRIVALS_FOR_10_S, "time_origin: 2024-05-01 08:00:02", dates,
               "3@1 (skipped 1 of 3 jobs, which arrive before time 0)(skipped 1 of 3 jobs, which arrive at or after "
               "`duration`)");
  assert_reads(state, ARRIVALS, "start_time: 5 s, end_time: 12 s", dates, "5@1 ");
  assert_reads(state, ARRIVALS, "time_origin: 5 s", dates, "!write a date such as");
  assert_reads(state, ARRIVALS, "time_origin: 1 min", "time_s\n61\n", "1@0 ");
  assert_reads(state, RATES, "time_origin: 3 s", "time_s,rate_bps\n0,1\n2,2\n4,3\n", "0:2 1:3 period 3, highest 3");
}

static void test_standard_workload_format(void **state) {
  const char *text =
      "; Note: x\n;\n 1 10 -1 100 1 -1 -1 -1 -1 -1 1 7 -1 -1 0 -1 -1 -1\n"
      " 2 20 -1 -1 1 -1 -1 -1 -1 -1 5 8 -1 -1 0 -1 -1 -1\n 3 30 -1 4 1 -1 -1 -1 50 -1 0 7 -1 -1 0 -1 -1 -1\n";
  assert_reads(state, ARRIVALS_WITHOUT_TASK, "format: swf, reference_speed: 2 Hz, deadline_column: requested_time",
               text, "10@0,200c 30@1,8c,50s (skipped 1 of 3 jobs, which have no valid start or run time)");
  assert_reads(state, ARRIVALS_WITHOUT_TASK, "format: swf, where: {status: 0}", text, "30@0,4e+09c ");
}

static void test_azure_functions(void **state) {
  assert_reads(state, ARRIVALS, "format: azure-functions",
               "HashApp,HashFunction,Trigger,1,2,3\na,f,http,3,0,0\na,g,timer,2,0,1\n",
               "0@0 0@1 20@0 30@1 40@0 120@1 ");
  assert_reads(state, ARRIVALS, "format: azure-functions", "HashFunction,1\nf,1.5\n",
               "!t.csv:2: the count of minute 1");
  assert_reads(state, ARRIVALS, "format: azure-functions", "HashFunction,3.0,4.0\nf,0,1\n", "180@0 ");
  assert_reads(state, ARRIVALS, "format: azure-functions", "HashFunction,1,x,3\nf,1,1,1\n",
               "!where minute 2 is expected");
  assert_reads(state, ARRIVALS, "format: azure-functions, time_unit: s", "HashFunction,1\nf,1\n",
               "!time_unit has no effect");
}

static void test_alibaba_batch(void **state) {
  const char *rows =
      "R3_1_2_,1,j_1,1,Terminated,14,19,100,0.2\ntask_Ab,1,j_2,1,Terminated,5,6,100,0.2\n"
      "M1,9,j_1,1,Terminated,10,12,100,0.2\nM2_7,1,j_1,1,Terminated,11,14,100,0.2\nM1,,j_3,1,Waiting,0,0,,\n";
  const char *header = "task_name,instance_num,job_name,task_type,status,start_time,end_time,plan_cpu,plan_mem\n";
  for (int i = 0; i < 2; i++)
    assert_reads(state, ARRIVALS_WITHOUT_TASK, "format: alibaba-batch, reference_speed: 1 Hz",
                 arena_printf(((SampleDirectory *)*state)->arena, "%s%s", i ? header : "", rows),
                 "5@0,task_Ab:1 10@1,M1:2,M2_7:3,R3_1_2_:5,0>2,1>2 (skipped 1 of 3 jobs, which have no valid start or "
                 "run time)");
  assert_reads(state, ARRIVALS, "format: alibaba-batch", rows, "!task has no effect");
  assert_reads(state, ARRIVALS_WITHOUT_TASK, "format: alibaba-batch", "Tasks\nM1;1;j;1;T;2;3;1;0,2\n", "2@0,M1:1e+09 ");
  assert_reads(state, ARRIVALS_WITHOUT_TASK, "format: alibaba-batch, reference_speed: 1 Hz",
               "R1_5,1,j,1,T,2,3,1,1\nM5_14_17_28_30_40_42_52_54_64_66_76_78_88_90_100_1,1,j,1,T,1,2,1,1\n",
               "1@0,R1_5:1,M5_14_17_28_30_40_42_52_54_64_66_76_78_88_90_100_1:1,1>0 ");
}

// 12,000 bits in each packet: 3 by 2 ms, 1 more by 3 ms, and 1 more by 7 ms.
static void test_mahimahi(void **state) {
  assert_reads(state, RATES, "format: mahimahi", "0\n2\n2\n3\n7\n",
               "0:1.8e+07 0.002:1.2e+07 0.003:3e+06 period 0.007, highest 1.8e+07");
  assert_reads(state, RATES, "format: mahimahi", "5\n4\n", "!t.csv:2: the time is 4");
  assert_reads(state, RATES, "format: mahimahi", "0\n", "!must end after 0 ms");
}

static void test_position_selection(void **state) {
  const char *text = "lat,lon\n44.99,7\n10,100\n45.01,7\n45,7.5\n-30,20\n";
  assert_reads(state, POSITIONS, "within: {center: [45, 7], radius: 2 km}", text, "0,-1111 0,1111 ");
  assert_reads(state, POSITIONS, "", text, "!t.csv:3: 2 of 5 positions (lines 3, 6) are too far");
  assert_reads(state, POSITIONS, "within: {center: [7, 45], radius: 2 km}", text, "!no position in the circle");
  assert_reads(state, POSITIONS, "within: {center: [0 m, 3 m], radius: 4 m}", "x,y\n0,7\n0,8\n", "0,7 ");
  const char *degrees = "X,Y\n7.001,44.99\n7.001,45.01\n";
  assert_reads(state, POSITIONS, "", degrees, "!look like degrees");
  assert_reads(state, POSITIONS, "latitude_column: y, longitude_column: x", degrees, "0,-1111 0,1111 ");
  assert_reads(state, POSITIONS, "x_unit: m", degrees, "7,45 7,45 ");
  assert_reads(state, POSITIONS, "", "x,y\n0.123,4.567\n8.912,1.234\n", "0,5 9,1 ");
}

static void test_track_tables(void **state) {
  const char *text = "id,time (s),x,y\nb,10,100,0\na,4,0,5\nb,0,0,0\na,6,1,1\na,6,20,5\n";
  assert_reads(state, TRACKS, "", text, "0:0,0 10:100,0 from 0 to 10|4:0,5 6:20,5 from 4 to 6|");
  assert_reads(state, TRACKS, "time_origin: 5 s, presence: always", text, "0:50,0 5:100,0 |0:10,5 1:20,5 |");
  assert_reads(state, TRACKS, "", "taxi,time_s,x,y\na,1,0,0\n", "!`id_column`");
  assert_reads(state, TRACKS, "id_column: none, latitude_column: 1, longitude_column: 2, time_column: 4, time_unit: s",
               "45.01 7 0 1211033590\n44.99 7 1 1211033530\n", "0:0,-1111 60:0,1111 from 0 to 60|");
}

static void test_sumo(void **state) {
  const char *text = "\n<fcd-export><timestep time=`1.00`><vehicle id=`0` x=`1` y=`2` type=`car`/></timestep>\n"
                     "<timestep time=`00:01:00`><person id=`0` x=`500` y=`6`/><vehicle id=`0` x=`3` y=`4` type=`car`/>"
                     "</timestep></fcd-export>";
  assert_reads(state, TRACKS, "", text, "1:1,2 60:3,4 from 1 to 60|60:500,6 from 60 to 60|");
  assert_reads(state, TRACKS, "where: {type: car}", text, "1:1,2 60:3,4 from 1 to 60|");
  assert_reads(state, TRACKS, "", "<fcd-export><timestep time=`1`>", "!may be truncated");
  assert_reads(state, TRACKS, "", "<routes/>", "!starts with <routes>");
}

int main() {
  const struct CMUnitTest tests[] = {
      SAMPLES_TEST(test_csv_dialects),
      SAMPLES_TEST(test_column_options),
      SAMPLES_TEST(test_ambiguous_decimal_mark),
      SAMPLES_TEST(test_date_formats),
      SAMPLES_TEST(test_numbered_columns),
      SAMPLES_TEST(test_json_lines),
      SAMPLES_TEST(test_row_filters),
      SAMPLES_TEST(test_work_and_scaled_units),
      SAMPLES_TEST(test_device_ids),
      SAMPLES_TEST(test_ignored_columns),
      SAMPLES_TEST(test_hash_prefixes),
      SAMPLES_TEST(test_time_origin_and_skipped_rows),
      SAMPLES_TEST(test_standard_workload_format),
      SAMPLES_TEST(test_azure_functions),
      SAMPLES_TEST(test_alibaba_batch),
      SAMPLES_TEST(test_mahimahi),
      SAMPLES_TEST(test_position_selection),
      SAMPLES_TEST(test_track_tables),
      SAMPLES_TEST(test_sumo),

      SAMPLES_TEST(test_invalid_tables),
      SAMPLES_TEST(test_rate_gaps_and_duplicate_times),
      SAMPLES_TEST(test_coordinate_projection),
      SAMPLES_TEST(test_ns2_waypoints),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
