#include "sim/api/call.h"
#include "sim/report/html.h"

typedef struct {
  const char *database;
  mecsim_report_options options;
} ReportArguments;

static void write_report(Arena *arena, void *context) {
  ReportArguments *arguments = context;
  api_require(arguments->database, "database");
  CHECK_RESERVED(&arguments->options, "mecsim_report_options");
  if (!arguments->options.output) arguments->options.output = MECSIM_DEFAULT_REPORT;
  html_write(arena, database_open_reader(arena, arguments->database), &arguments->options);
}

mecsim_status mecsim_report(const char *database, const mecsim_report_options *options, mecsim_error *error) {
  return api_call(write_report, &(ReportArguments){database, options ? *options : (mecsim_report_options){}}, nullptr,
                  error);
}
