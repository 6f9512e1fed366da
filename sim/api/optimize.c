// The entry point of searches.
#include "sim/study/optimize.h"

#include "sim/api/call.h"
#include "sim/report/search_answer.h"

#include <math.h>

typedef struct {
  const mecsim_scenario *scenario;
  const mecsim_run_options *options;
  const mecsim_search_options *search;
  FILE *out;
  mecsim_optimum optimum;
} Arguments;

static void check_search_options(const mecsim_search_options *search) {
  CHECK_RESERVED(search, "mecsim_search_options");
  if ((unsigned)search->minimize > MECSIM_MINIMIZE_CARBON)
    raise_input_error((InputLocation){}, "`minimize` is %d; expected a value of mecsim_minimize",
                      (int)search->minimize);
  if (search->max_runs < 0 || search->max_runs > MAX_RUN_COUNT)
    raise_input_error((InputLocation){}, "the limit of runs is %d; expected a value from 1 to %d", search->max_runs,
                      MAX_RUN_COUNT);
  if (search->format != MECSIM_TABLE && search->format != MECSIM_JSON)
    raise_input_error((InputLocation){}, "`format` is %d; expected MECSIM_TABLE or MECSIM_JSON", (int)search->format);
}

static void run_search(Arena *arena, void *context) {
  Arguments *arguments = context;
  StudyRequest request = api_study_request(api_scenario_request(arena, arguments->scenario), arguments->options);
  const mecsim_search_options *search = request.search =
      arguments->search ? arguments->search : &(mecsim_search_options){};
  check_search_options(search);
  bool is_found = study_optimize(arena, &request, &arguments->optimum);
  if (!arguments->optimum.study_id) return;
  if (arguments->out)
    search_answer_write(arena, database_open_reader(arena, request.options.output), arguments->optimum.study_id,
                        search->format, search->width, arguments->out);
  if (is_found) return;
  if (arguments->out) fflush(arguments->out);
  error_raise(&(Error){ERROR_SLO_UNMET,
                       "no point passes every service level objective; widen the sweep or relax a limit or, "
                       "if the verdicts are inconclusive, raise `duration`"});
}

mecsim_status mecsim_optimize(const mecsim_scenario *scenario, const mecsim_run_options *options,
                              const mecsim_search_options *search, FILE *out, mecsim_optimum *optimum,
                              mecsim_error *error) {
  Arguments arguments = {scenario, options, search, out, {.point = -1, .value = NAN, .low = NAN, .high = NAN}};
  mecsim_status status = api_call(run_search, &arguments, out, error);
  if (optimum) *optimum = arguments.optimum;
  return status;
}
