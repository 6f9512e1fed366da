#include "sim/store/descriptor_cache.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct CachedDescriptor {
  struct CachedDescriptor *next;
  int descriptor;
  pid_t owner; // a forked child must not reuse it, because it would share its parent's locks
} CachedDescriptor;

// Global, because the locks that it protects belong to the process.
static CachedDescriptor *cached_descriptors;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static int remove_entry(CachedDescriptor **link) {
  CachedDescriptor *entry = *link;
  int descriptor = entry->descriptor;
  *link = entry->next;
  free(entry);
  return descriptor;
}

static bool is_reusable(const CachedDescriptor *entry, const struct stat *file, int flags) {
  struct stat cached;
  return entry->owner == getpid() && !fstat(entry->descriptor, &cached) && cached.st_dev == file->st_dev &&
         cached.st_ino == file->st_ino && (fcntl(entry->descriptor, F_GETFL) & O_ACCMODE) == (flags & O_ACCMODE);
}

// Returns -1 if no cached descriptor matches.
static int take_cached_descriptor(const char *path, int flags) {
  struct stat file;
  if (stat(path, &file)) return -1;
  pthread_mutex_lock(&mutex);
  CachedDescriptor **link = &cached_descriptors;
  while (*link && !is_reusable(*link, &file, flags)) link = &(*link)->next;
  int descriptor = *link ? remove_entry(link) : -1;
  pthread_mutex_unlock(&mutex);
  return descriptor;
}

int descriptor_cache_open(const char *path, int flags, mode_t mode) {
  int descriptor = take_cached_descriptor(path, flags);
  if (descriptor < 0) descriptor = open(path, flags | O_CLOEXEC, mode);
  if (descriptor < 0 || descriptor > STDERR_FILENO) return descriptor;
  int duplicate = fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  close(descriptor);
  return duplicate;
}

static bool has_locks(int descriptor) {
  struct flock lock = {.l_type = F_WRLCK};
  return !fcntl(descriptor, F_OFD_GETLK, &lock) && lock.l_type != F_UNLCK;
}

void descriptor_cache_close(int descriptor) {
  fcntl(descriptor, F_OFD_SETLK, &(struct flock){.l_type = F_UNLCK});
  CachedDescriptor *entry = malloc(sizeof *entry);
  if (!entry) {
    if (!has_locks(descriptor)) close(descriptor);
    return;
  }
  pthread_mutex_lock(&mutex);
  *entry = (CachedDescriptor){cached_descriptors, descriptor, getpid()};
  cached_descriptors = entry;
  for (CachedDescriptor **link = &cached_descriptors; *link;)
    if (has_locks((*link)->descriptor))
      link = &(*link)->next;
    else
      close(remove_entry(link));
  pthread_mutex_unlock(&mutex);
}
