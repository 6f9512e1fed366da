// Terminal handling during a long call: the progress bar and warnings on standard error, and signals.
#pragma once

#include "sim/mecsim.h"

typedef struct {
  bool shows_progress, has_line;
} Terminal;

// Returns the callbacks, and installs signal handlers: the first SIGINT or SIGTERM requests a stop, and the second
// terminates the program.
mecsim_callbacks terminal_install_callbacks(Terminal *terminal, bool quiet);
// Erases the progress bar.
void terminal_clear(Terminal *terminal);

// Returns the width in columns; 0 if it is unknown or `stream` is not a terminal.
int get_terminal_width(FILE *stream);
