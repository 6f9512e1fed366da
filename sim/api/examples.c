#include "sim/api/examples.h"

#include "sim/core/error.h"
#include "sim/core/install_paths.h"
#include "sim/core/suggestion.h"

#include <dirent.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static void close_directory(void *directory) {
  closedir(directory);
}

const char *resolve_scenario_path(Arena *arena, const char *path) {
  struct stat status;
  char directory[PATH_MAX];
  bool file_exists = !stat(path, &status) && !S_ISDIR(status.st_mode);
  if (file_exists || strpbrk(path, "/.") || !find_installed_file("share", "scenarios", directory)) return path;
  const char *local_path = arena_printf(arena, "%s.yaml", path);
  if (!access(local_path, F_OK)) return local_path; // a local file takes precedence over an example
  DIR *listing = opendir(directory);
  if (!listing) return path;
  arena_register_cleanup(arena, listing, close_directory);
  Suggestion suggestion = {.typed = path};
  for (const struct dirent *entry; (entry = readdir(listing));) {
    const char *suffix = strstr(entry->d_name, ".yaml");
    if (!suffix) continue;
    const char *name = arena_printf(arena, "%.*s", (int)(suffix - entry->d_name), entry->d_name);
    if (is_same_word(name, path)) return arena_printf(arena, "%s/%s", directory, entry->d_name);
    suggestion_add_candidate(&suggestion, name);
  }
  raise_input_error((InputLocation){path, 0}, "there is no such file or example; %s", format_suggestion(&suggestion));
}
