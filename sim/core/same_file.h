#pragma once

#include <sys/stat.h>

// Whether both paths resolve to the same existing file.
static inline bool is_same_file(const char *path, const char *other_path) {
  struct stat one, other;
  return !stat(path, &one) && !stat(other_path, &other) && one.st_dev == other.st_dev && one.st_ino == other.st_ino;
}
