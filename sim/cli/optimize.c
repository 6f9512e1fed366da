#include "sim/cli/optimize.h"

#include "sim/cli/mpi_session.h"
#include "sim/cli/terminal.h"

#include <stdlib.h>

mecsim_status execute_optimize(Options *options, mecsim_error *error) {
  MpiSession session;
  if (!mpi_session_open(&session, error)) return MECSIM_FAILURE;
  Terminal terminal;
  options->run.cluster = session.cluster.size > 1 ? &session.cluster : nullptr;
  options->run.callbacks = terminal_install_callbacks(&terminal, options->quiet || session.cluster.rank);
  if (!options->has_log) options->run.log = MECSIM_LOG_SUMMARY;
  options->search.format = options->compare.format;
  options->search.width = get_terminal_width(stdout);
  // Buffer the answer until the progress bar has been cleared.
  char *string = nullptr;
  size_t size = 0;
  bool is_silent = options->quiet && options->search.format == MECSIM_TABLE;
  FILE *buffer = is_silent ? nullptr : open_memstream(&string, &size);
  mecsim_status status = mecsim_optimize(&options->scenario, &options->run, &options->search,
                                         buffer || is_silent ? buffer : stdout, nullptr, error);
  terminal_clear(&terminal);
  if (buffer && !fclose(buffer)) fputs(string, stdout);
  free(string);
  mpi_session_close(&session);
  return status;
}
