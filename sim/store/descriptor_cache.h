// Opens and closes files that other code in this process may have locked. Closing any descriptor of a file releases
// all POSIX locks of the process on it, such as those of a host program's own SQLite connection. A descriptor
// therefore stays open, for reuse, while its file has locks. All functions are thread-safe.
#pragma once

#include <sys/types.h>

// As open(2) with O_CLOEXEC. Never returns a standard descriptor, to which the host might write text.
int descriptor_cache_open(const char *path, int flags, mode_t mode);
// Releases the open file description locks of `descriptor`, and closes it now or in a later call.
void descriptor_cache_close(int descriptor);
