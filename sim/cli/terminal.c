#include "sim/cli/terminal.h"

#include <math.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

constexpr int BAR_WIDTH = 24;
constexpr int DEFAULT_WIDTH = 80;

// Global, because the signal handler sets it.
static atomic_bool is_interrupted;

static void handle_stop_signal(int) {
  is_interrupted = true;
}

int get_terminal_width(FILE *stream) {
  struct winsize size;
  return ioctl(fileno(stream), TIOCGWINSZ, &size) ? 0 : size.ws_col;
}

void terminal_clear(Terminal *terminal) {
  if (terminal->has_line) fputs("\r\033[K", stderr);
  terminal->has_line = false;
}

static void format_time_left(char *string, size_t size, double left_s) {
  if (isnan(left_s))
    *string = 0;
  else if (left_s < 90)
    snprintf(string, size, ", %.0f s left", ceil(left_s));
  else if (left_s < 90 * 60)
    snprintf(string, size, ", %.0f min left", left_s / 60);
  else
    snprintf(string, size, ", %.1f h left", left_s / 3600);
}

static void draw_progress_bar(Terminal *terminal, const mecsim_progress *progress) {
  char bar[BAR_WIDTH + 1] = "", left[32], runs[64] = "", line[256];
  for (int i = 0; i < BAR_WIDTH; i++) bar[i] = i + 1 <= progress->fraction * BAR_WIDTH ? '#' : '.';
  format_time_left(left, sizeof left, progress->left_s);
  if (progress->failed)
    snprintf(runs, sizeof runs, ", %d/%d runs, %d failed", progress->done, progress->runs, progress->failed);
  else if (progress->runs > 1)
    snprintf(runs, sizeof runs, ", %d/%d runs", progress->done, progress->runs);
  snprintf(line, sizeof line, "[%s] %2.0f%%%s%s, %s", bar, floor(100 * progress->fraction), left, runs,
           progress->activity);
  // A wrapped line could not be overwritten. No character is wider in columns than it is long in bytes.
  int width = get_terminal_width(stderr), length = (int)strnlen(line, (width ? width : DEFAULT_WIDTH) - 1);
  while (length > 0 && (line[length] & 0xc0) == 0x80) length--;
  fprintf(stderr, "\r%.*s\033[K", length, line);
  terminal->has_line = true;
}

static bool show_progress(void *context, const mecsim_progress *progress) {
  Terminal *terminal = context;
  if (terminal->shows_progress) draw_progress_bar(terminal, progress);
  return !is_interrupted;
}

static void show_warning(void *context, const char *message) {
  terminal_clear(context);
  fprintf(stderr, "warning: %s\n", message);
}

mecsim_callbacks terminal_install_callbacks(Terminal *terminal, bool quiet) {
  *terminal = (Terminal){.shows_progress = !quiet && isatty(STDERR_FILENO)};
  struct sigaction action = {.sa_handler = handle_stop_signal, .sa_flags = SA_RESTART | SA_RESETHAND};
  sigaction(SIGINT, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);
  return (mecsim_callbacks){.context = terminal, .progress = show_progress, .warning = show_warning};
}
