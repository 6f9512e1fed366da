// Files that are built or installed with the program or the shared library, under any prefix.
#pragma once

#include <limits.h>

// Searches the directory of the binary, as in a build tree, then PREFIX/`directory`/mecsim. Returns false if `name` is
// in neither. `path` receives the canonical path.
bool find_installed_file(const char *directory, const char *name, char path[PATH_MAX]);
