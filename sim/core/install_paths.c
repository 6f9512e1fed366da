#include "sim/core/install_paths.h"

#include <dlfcn.h>
#include <libgen.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>

// From an install's bin/ or lib/, and from its lib/ARCHITECTURE/.
static const char *const PREFIX_PATHS[] = {"..", "../..", nullptr};

static const char *get_binary_path() {
  Dl_info info;
  struct link_map *object = nullptr;
  bool is_library = dladdr1(PREFIX_PATHS, &info, (void **)&object, RTLD_DL_LINKMAP) && object->l_name[0];
  return is_library ? object->l_name : "/proc/self/exe";
}

bool find_installed_file(const char *directory, const char *name, char path[PATH_MAX]) {
  char binary_path[PATH_MAX], candidate[2 * PATH_MAX];
  if (!realpath(get_binary_path(), binary_path)) return false;
  const char *binary_directory = dirname(binary_path);
  snprintf(candidate, sizeof candidate, "%s/%s", binary_directory, name);
  for (const char *const *prefix = PREFIX_PATHS; !realpath(candidate, path); prefix++) {
    if (!*prefix) return false;
    snprintf(candidate, sizeof candidate, "%s/%s/%s/mecsim/%s", binary_directory, *prefix, directory, name);
  }
  return true;
}
