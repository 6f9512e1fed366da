#include "sim/scenario/formats/keys.h"

#include "sim/scenario/formats/arrival_trace.h"
#include "sim/scenario/formats/tracks.h"
#include "sim/scenario/formats/workflow.h"

static_assert(!offsetof(ArrivalTraceOptions, table) && !offsetof(SeriesOptions, table) &&
              !offsetof(PositionOptions, table) && !offsetof(TrackOptions, positions));

// The first choice is the default.
#define CHOICE_KEY(key, Options, field, text, first, ...)                                                              \
  {.name = key,                                                                                                        \
   .type = KEY_CHOICE,                                                                                                 \
   .offset = offsetof(Options, field),                                                                                 \
   .default_value = first,                                                                                             \
   .choices = STRING_LIST(first, __VA_ARGS__),                                                                         \
   .help = text}

#define REFERENCE_SPEED_KEY(Options)                                                                                   \
  {.name = "reference_speed",                                                                                          \
   .type = KEY_NUMBER,                                                                                                 \
   .offset = offsetof(Options, reference_speed_hz),                                                                    \
   .dimension = DIMENSION_SPEED,                                                                                       \
   .default_value = "1 GHz",                                                                                           \
   .positive = true,                                                                                                   \
   .help = "The speed at which the file's run times were measured"}

#define TIME_COLUMN_KEYS(Options, field)                                                                               \
  COLUMN_KEYS("time", Options, field, "The column of times or dates; by default `time` or `timestamp`",                \
              "The unit of times, if the header gives none")

const Key TABLE_KEYS[] = {
    {.name = "where",
     .type = KEY_CUSTOM,
     .help = "Keeps the rows that match: a map from a column to a value, a list of values or `{min, max}`"},
    CHOICE_KEY("decimal", TableOptions, decimal, "The decimal mark, if the file's numbers are ambiguous", "auto",
               "point", "comma"),
    {0},
};

const Key TIME_KEYS[] = {
    STRING_KEY("date_format", TableOptions, date_format, "How dates are written, such as `%d/%m/%Y %H:%M:%S`"),
    STRING_KEY("time_origin", TableOptions, time_origin, "The file's date or time that is time 0 of an episode"),
    {0},
};

const Key WORKFLOW_KEYS[] = {
    CHOICE_KEY("format", WorkflowOptions, format, "The file's format; `auto` uses its extension", "auto", "json", "dax",
               "dot", "stg", "graphml"),
    REFERENCE_SPEED_KEY(WorkflowOptions),
    CHOICE_KEY("negative", WorkflowOptions, negative, "How a negative run time or size is handled", "refuse", "zero",
               "absolute"),
    STRING_KEY("work_attribute", WorkflowOptions, work_attribute,
               "In DOT, GraphML, node-link and SAGA files, the node attribute that holds a task's work or run time"),
    STRING_KEY("work_unit", WorkflowOptions, work_unit,
               "In those and STG files, the unit of that value: a time, or work such as `Gflop`"),
    {.name = "default_work",
     .type = KEY_NUMBER,
     .offset = offsetof(WorkflowOptions, default_work_cycles),
     .dimension = DIMENSION_WORK,
     .positive = true,
     .help = "The work of a task that lacks the work attribute"},
    STRING_KEY("data_attribute", WorkflowOptions, data_attribute, "The edge attribute that holds the data"),
    STRING_KEY("size_attribute", WorkflowOptions, size_attribute, "The node attribute that holds a task's input size"),
    STRING_KEY("result_attribute", WorkflowOptions, result_attribute,
               "The node attribute that holds a task's result size"),
    STRING_KEY("data_unit", WorkflowOptions, data_unit, "The unit of edge data, inputs and results; by default bytes"),
    {0},
};

const Key ARRIVAL_TRACE_KEYS[] = {
    CHOICE_KEY("format", ArrivalTraceOptions, format,
               "The file's format; `auto` is `swf` for that extension, else `table`", "auto", "table", "swf",
               "azure-functions", "alibaba-batch"),
    TIME_COLUMN_KEYS(ArrivalTraceOptions, columns[TRACE_TIME]),
    {.name = "time_is_end",
     .type = KEY_FLAG,
     .offset = offsetof(ArrivalTraceOptions, is_time_end),
     .default_value = "false",
     .help = "Whether the time column holds each job's end, so that it arrives its run time earlier"},
    STRING_KEY("device_column", ArrivalTraceOptions, columns[TRACE_DEVICE].name,
               "The column of sources; by default `device`"),
    CHOICE_KEY("device_ids", ArrivalTraceOptions, device_ids,
               "With `text`, numbers in that column are arbitrary ids too, and not device numbers", "auto", "text"),
    COLUMN_KEYS("size", ArrivalTraceOptions, columns[TRACE_SIZE], "The column of input sizes; by default `size`",
                "The unit of sizes, if the header gives none"),
    COLUMN_KEYS("work", ArrivalTraceOptions, columns[TRACE_WORK], "The column of work; by default `work`",
                "The unit of work, if the header gives none: work, work for each bit, or a run time"),
    REFERENCE_SPEED_KEY(ArrivalTraceOptions),
    COLUMN_KEYS("result", ArrivalTraceOptions, columns[TRACE_RESULT],
                "The column of result sizes; by default `result_size` or `output_size`",
                "The unit of result sizes, if the header gives none"),
    COLUMN_KEYS("deadline", ArrivalTraceOptions, columns[TRACE_DEADLINE],
                "The column of deadlines, relative to arrival; by default `deadline`",
                "The unit of deadlines, if the header gives none"),
    STRING_KEY("service_column", ArrivalTraceOptions, columns[TRACE_SERVICE].name,
               "The column of each task's service: names of services, or any ids, which take the members of the task's "
               "`service` in order"),
    STRING_KEY("prompt_tokens_column", ArrivalTraceOptions, columns[TRACE_PROMPT_TOKENS].name,
               "For a language model: the column of prompt lengths"),
    STRING_KEY("output_tokens_column", ArrivalTraceOptions, columns[TRACE_OUTPUT_TOKENS].name,
               "For a language model: the column of output lengths"),
    {0},
};

const Key SERIES_KEYS[] = {
    {.name = "trace", .type = KEY_CUSTOM, .required = true, .help = "A table of times and values"},
    TIME_COLUMN_KEYS(SeriesOptions, time),
    {.name = "repeat",
     .type = KEY_FLAG,
     .offset = offsetof(SeriesOptions, repeats),
     .default_value = "true",
     .help = "Whether the trace restarts at its end; if not, its last value stays"},
    {0},
};

#define RATE_COLUMN_KEYS                                                                                               \
  COLUMN_KEYS("rate", SeriesOptions, value, "The column of rates; by default `rate`",                                  \
              "The unit of rates, if the header gives none")

const Key LINK_RATE_KEYS[] = {
    RATE_COLUMN_KEYS,
    CHOICE_KEY("format", SeriesOptions, format, "With `mahimahi`, each line is the millisecond of a 1,500 B packet",
               "table", "mahimahi"),
    {0},
};

const Key ARRIVAL_RATE_KEYS[] = {RATE_COLUMN_KEYS, {0}};

const Key POSITION_KEYS[] = {
    COLUMN_KEYS("x", PositionOptions, x, "The column of x; by default `x`", "The unit of x; by default metres"),
    COLUMN_KEYS("y", PositionOptions, y, "The column of y; by default `y`", "The unit of y; by default metres"),
    STRING_KEY("latitude_column", PositionOptions, latitude.name,
               "The column of latitudes, in degrees; by default `latitude` or `lat`"),
    STRING_KEY("longitude_column", PositionOptions, longitude.name,
               "The column of longitudes, in degrees; by default `longitude`, `lon`, `lng` or `long`"),
    {.name = "within",
     .type = KEY_CUSTOM,
     .help = "Keeps the rows in a circle: `{center: [LATITUDE, LONGITUDE], radius: 50 km}`"},
    {0},
};

const Key TRACK_KEYS[] = {
    CHOICE_KEY("format", TrackOptions, format, "The file's format; `auto` uses its first line", "auto", "ns2", "sumo",
               "table"),
    CHOICE_KEY("presence", TrackOptions, presence,
               "When a device exists; `auto` is `always` for ns-2 files, else `while_tracked`", "auto", "always",
               "while_tracked"),
    STRING_KEY("id_column", TrackOptions, id.name, "The column that identifies devices; by default `id`"),
    TIME_COLUMN_KEYS(TrackOptions, time),
    {0},
};
