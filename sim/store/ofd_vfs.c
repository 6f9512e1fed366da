#include "sim/store/ofd_vfs.h"

#include "sim/store/descriptor_cache.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

// The lock bytes of SQLite's file format: in the database file,
constexpr off_t PENDING_BYTE = 0x40000000;
constexpr off_t RESERVED_BYTE = PENDING_BYTE + 1;
constexpr off_t FIRST_SHARED_BYTE = PENDING_BYTE + 2;
constexpr off_t SHARED_BYTE_COUNT = 510;
// and in the WAL index, which is the file DB-shm. Every connection holds a read lock on IN_USE_BYTE.
constexpr off_t FIRST_INDEX_LOCK_BYTE = 120;
constexpr off_t IN_USE_BYTE = FIRST_INDEX_LOCK_BYTE + SQLITE_SHM_NLOCK;
constexpr unsigned WRITER_AND_CHECKPOINT_LOCKS = 0b11;

typedef struct {
  int descriptor; // -1 if the index is not open
  bool is_read_only, is_in_use;
  unsigned exclusive_locks; // a bit for each lock that SQLite has requested
  char **regions;
  int region_count, region_size;
} WalIndex;

typedef struct {
  sqlite3_file base;
  const char *path; // owned by SQLite
  int descriptor, lock_level;
  WalIndex index;
} DatabaseFile;

static int set_lock(int descriptor, short type, off_t start, off_t length) {
  if (!fcntl(descriptor, F_OFD_SETLK, &(struct flock){.l_type = type, .l_start = start, .l_len = length}))
    return SQLITE_OK;
  return errno == EAGAIN || errno == EACCES || errno == EINTR ? SQLITE_BUSY : SQLITE_IOERR_LOCK;
}

// Stores the type of another connection's lock on `byte`, or F_UNLCK.
static int get_lock(int descriptor, off_t byte, short *type) {
  struct flock lock = {.l_type = F_WRLCK, .l_start = byte, .l_len = 1};
  int code = fcntl(descriptor, F_OFD_GETLK, &lock) ? SQLITE_IOERR_LOCK : SQLITE_OK;
  *type = lock.l_type;
  return code;
}

// The database file

static int close_file(sqlite3_file *file) {
  descriptor_cache_close(((DatabaseFile *)file)->descriptor);
  return SQLITE_OK;
}

static int read_file(sqlite3_file *file, void *buffer, int size, sqlite3_int64 offset) {
  for (ssize_t done = 0; done < size;) {
    ssize_t count = pread(((DatabaseFile *)file)->descriptor, (char *)buffer + done, size - done, offset + done);
    if (count < 0 && errno != EINTR) return SQLITE_IOERR_READ;
    if (count > 0) done += count;
    if (count) continue;
    memset((char *)buffer + done, 0, size - done);
    return SQLITE_IOERR_SHORT_READ;
  }
  return SQLITE_OK;
}

static int write_file(sqlite3_file *file, const void *buffer, int size, sqlite3_int64 offset) {
  for (ssize_t done = 0; done < size;) {
    ssize_t count = pwrite(((DatabaseFile *)file)->descriptor, (const char *)buffer + done, size - done, offset + done);
    if (count > 0)
      done += count;
    else if (!count || errno != EINTR)
      return !count || errno == ENOSPC ? SQLITE_FULL : SQLITE_IOERR_WRITE;
  }
  return SQLITE_OK;
}

static int truncate_file(sqlite3_file *file, sqlite3_int64 size) {
  return TEMP_FAILURE_RETRY(ftruncate(((DatabaseFile *)file)->descriptor, size)) ? SQLITE_IOERR_TRUNCATE : SQLITE_OK;
}

static int sync_file(sqlite3_file *file, int) {
  return TEMP_FAILURE_RETRY(fdatasync(((DatabaseFile *)file)->descriptor)) ? SQLITE_IOERR_FSYNC : SQLITE_OK;
}

static int get_file_size(sqlite3_file *file, sqlite3_int64 *size) {
  struct stat status;
  if (fstat(((DatabaseFile *)file)->descriptor, &status)) return SQLITE_IOERR_FSTAT;
  *size = status.st_size;
  return SQLITE_OK;
}

// A writer holds PENDING_BYTE while it waits for the readers, which keeps new readers out.
static int lock_shared(int descriptor) {
  int code = set_lock(descriptor, F_RDLCK, PENDING_BYTE, 1);
  if (code) return code;
  code = set_lock(descriptor, F_RDLCK, FIRST_SHARED_BYTE, SHARED_BYTE_COUNT);
  int unlock_code = set_lock(descriptor, F_UNLCK, PENDING_BYTE, 1);
  return code ? code : unlock_code;
}

static int lock_exclusive(DatabaseFile *database) {
  int code = set_lock(database->descriptor, F_WRLCK, PENDING_BYTE, 1);
  if (code) return code;
  database->lock_level = SQLITE_LOCK_PENDING;
  return set_lock(database->descriptor, F_WRLCK, FIRST_SHARED_BYTE, SHARED_BYTE_COUNT);
}

static int lock_file(sqlite3_file *file, int level) {
  DatabaseFile *database = (DatabaseFile *)file;
  if (level <= database->lock_level) return SQLITE_OK;
  int code = level == SQLITE_LOCK_SHARED     ? lock_shared(database->descriptor)
             : level == SQLITE_LOCK_RESERVED ? set_lock(database->descriptor, F_WRLCK, RESERVED_BYTE, 1)
                                             : lock_exclusive(database);
  if (!code) database->lock_level = level;
  return code;
}

static int unlock_file(sqlite3_file *file, int level) {
  DatabaseFile *database = (DatabaseFile *)file;
  if (level >= database->lock_level) return SQLITE_OK;
  bool keeps_shared = level == SQLITE_LOCK_SHARED;
  if (set_lock(database->descriptor, keeps_shared ? F_RDLCK : F_UNLCK, FIRST_SHARED_BYTE, SHARED_BYTE_COUNT) ||
      set_lock(database->descriptor, F_UNLCK, PENDING_BYTE, 2))
    return SQLITE_IOERR_UNLOCK;
  database->lock_level = level;
  return SQLITE_OK;
}

static int check_reserved_lock(sqlite3_file *file, int *is_reserved) {
  const DatabaseFile *database = (DatabaseFile *)file;
  short type = F_UNLCK;
  int code = get_lock(database->descriptor, RESERVED_BYTE, &type);
  *is_reserved = database->lock_level > SQLITE_LOCK_SHARED || type != F_UNLCK;
  return code;
}

static int control_file(sqlite3_file *file, int operation, void *argument) {
  if (operation != SQLITE_FCNTL_HAS_MOVED) return SQLITE_NOTFOUND;
  const DatabaseFile *database = (DatabaseFile *)file;
  struct stat opened, named;
  *(int *)argument =
      fstat(database->descriptor, &opened) || stat(database->path, &named) || opened.st_ino != named.st_ino;
  return SQLITE_OK;
}

static int get_sector_size(sqlite3_file *) {
  return 4096;
}

static int get_device_characteristics(sqlite3_file *) {
  return SQLITE_IOCAP_POWERSAFE_OVERWRITE;
}

// The WAL index

static void format_index_path(const DatabaseFile *database, char path[static PATH_MAX]) {
  snprintf(path, PATH_MAX, "%s-shm", database->path);
}

// A new index gets the owner and the permissions of the database, so that the same users can open both.
static int open_index(DatabaseFile *database) {
  WalIndex *index = &database->index;
  char path[PATH_MAX];
  format_index_path(database, path);
  struct stat status;
  if (fstat(database->descriptor, &status)) return SQLITE_IOERR_FSTAT;
  index->descriptor = descriptor_cache_open(path, O_RDWR | O_CREAT | O_NOFOLLOW, status.st_mode & 0777);
  index->is_read_only = index->descriptor < 0;
  if (index->is_read_only) index->descriptor = descriptor_cache_open(path, O_RDONLY | O_NOFOLLOW, 0);
  if (index->descriptor < 0) return SQLITE_CANTOPEN;
  if (index->is_read_only) return SQLITE_OK;
  fchmod(index->descriptor, status.st_mode & 0777);
  [[maybe_unused]] int ignored = geteuid() ? 0 : fchown(index->descriptor, status.st_uid, status.st_gid);
  return SQLITE_OK;
}

// The first connection clears the index, which may be left from a crash; SQLite then rebuilds it from the log.
static int mark_index_in_use(WalIndex *index) {
  short type = F_UNLCK;
  int code = get_lock(index->descriptor, IN_USE_BYTE, &type);
  if (code) return code;
  if (type == F_WRLCK) return SQLITE_BUSY;
  if (type == F_UNLCK) {
    if (index->is_read_only) return SQLITE_READONLY_CANTINIT;
    code = set_lock(index->descriptor, F_WRLCK, IN_USE_BYTE, 1);
    if (code) return code;
    if (TEMP_FAILURE_RETRY(ftruncate(index->descriptor, 0))) return SQLITE_IOERR_SHMOPEN;
  }
  code = set_lock(index->descriptor, F_RDLCK, IN_USE_BYTE, 1);
  index->is_in_use = !code;
  return code;
}

// The offset of a region within its first page, which is not 0 where pages are larger than regions.
static size_t get_page_offset(const WalIndex *index, int region) {
  return (size_t)region * index->region_size % sysconf(_SC_PAGESIZE);
}

static int map_next_region(WalIndex *index) {
  char **regions = realloc(index->regions, (index->region_count + 1) * sizeof *regions);
  if (!regions) return SQLITE_IOERR_NOMEM;
  index->regions = regions;
  size_t offset = get_page_offset(index, index->region_count);
  char *memory = mmap(nullptr, offset + index->region_size, PROT_READ | (index->is_read_only ? 0 : PROT_WRITE),
                      MAP_SHARED, index->descriptor, (off_t)index->region_count * index->region_size - (off_t)offset);
  if (memory == MAP_FAILED) return SQLITE_IOERR_SHMMAP;
  regions[index->region_count++] = memory + offset;
  return SQLITE_OK;
}

// Maps all regions up to `region`, unless the file is too short and `may_extend` is false.
static int map_regions(WalIndex *index, int region, bool may_extend) {
  struct stat status;
  off_t size = (off_t)(region + 1) * index->region_size;
  if (fstat(index->descriptor, &status)) return SQLITE_IOERR_SHMSIZE;
  if (status.st_size < size) {
    if (!may_extend) return SQLITE_OK;
    // A hole would turn a full disk into SIGBUS.
    int error_number = EINTR;
    while (error_number == EINTR)
      error_number = posix_fallocate(index->descriptor, status.st_size, size - status.st_size);
    errno = error_number;
    if (error_number) return SQLITE_IOERR_SHMSIZE;
  }
  int code = SQLITE_OK;
  while (!code && index->region_count <= region) code = map_next_region(index);
  return code;
}

static int map_index(sqlite3_file *file, int region, int region_size, int may_extend, volatile void **memory) {
  WalIndex *index = &((DatabaseFile *)file)->index;
  index->region_size = region_size;
  int code = index->descriptor < 0 ? open_index((DatabaseFile *)file) : SQLITE_OK;
  if (!code && !index->is_in_use) code = mark_index_in_use(index);
  if (!code && region >= index->region_count) code = map_regions(index, region, may_extend);
  *memory = region < index->region_count ? index->regions[region] : nullptr;
  return !code && index->is_read_only ? SQLITE_READONLY : code;
}

// SQLite before 3.51.3 can lose a commit that overlaps the start of another connection's checkpoint (the WAL-reset
// bug). Here the writer lock and the checkpoint lock are held together, so the two never overlap.
static unsigned add_coupled_locks(unsigned locks) {
  return locks & WRITER_AND_CHECKPOINT_LOCKS ? locks | WRITER_AND_CHECKPOINT_LOCKS : locks;
}

// The bits of `locks` are consecutive.
static int set_index_locks(const WalIndex *index, short type, unsigned locks) {
  if (!locks) return SQLITE_OK;
  return set_lock(index->descriptor, type, FIRST_INDEX_LOCK_BYTE + __builtin_ctz(locks), __builtin_popcount(locks));
}

static int lock_index(sqlite3_file *file, int first, int count, int flags) {
  WalIndex *index = &((DatabaseFile *)file)->index;
  unsigned locks = ((1U << count) - 1) << first;
  if (index->descriptor < 0) return SQLITE_IOERR_SHMLOCK;
  if (flags & SQLITE_SHM_SHARED) return set_index_locks(index, flags & SQLITE_SHM_UNLOCK ? F_UNLCK : F_RDLCK, locks);
  if (flags & SQLITE_SHM_UNLOCK) {
    index->exclusive_locks &= ~locks;
    return set_index_locks(index, F_UNLCK, add_coupled_locks(locks) & ~add_coupled_locks(index->exclusive_locks));
  }
  int code = set_index_locks(index, F_WRLCK, add_coupled_locks(locks));
  if (!code) index->exclusive_locks |= locks;
  return code;
}

static void order_index_accesses(sqlite3_file *) {
  __sync_synchronize();
}

static int close_index(sqlite3_file *file, int should_delete) {
  WalIndex *index = &((DatabaseFile *)file)->index;
  if (index->descriptor < 0) return SQLITE_OK;
  for (int region = 0; region < index->region_count; region++) {
    size_t offset = get_page_offset(index, region);
    munmap(index->regions[region] - offset, offset + index->region_size);
  }
  free(index->regions);
  char path[PATH_MAX];
  format_index_path((DatabaseFile *)file, path);
  if (should_delete) unlink(path);
  descriptor_cache_close(index->descriptor);
  *index = (WalIndex){.descriptor = -1};
  return SQLITE_OK;
}

// Registration

static const sqlite3_io_methods methods = {.iVersion = 2,
                                           .xClose = close_file,
                                           .xRead = read_file,
                                           .xWrite = write_file,
                                           .xTruncate = truncate_file,
                                           .xSync = sync_file,
                                           .xFileSize = get_file_size,
                                           .xLock = lock_file,
                                           .xUnlock = unlock_file,
                                           .xCheckReservedLock = check_reserved_lock,
                                           .xFileControl = control_file,
                                           .xSectorSize = get_sector_size,
                                           .xDeviceCharacteristics = get_device_characteristics,
                                           .xShmMap = map_index,
                                           .xShmLock = lock_index,
                                           .xShmBarrier = order_index_accesses,
                                           .xShmUnmap = close_index};

static const char vfs_name[] = "mecsim-ofd";
static sqlite3_vfs ofd_vfs, *unix_vfs;

// Journals and temporary files are never locked, so the default VFS handles them.
static int open_file(sqlite3_vfs *, const char *path, sqlite3_file *file, int flags, int *actual_flags) {
  if (!path || !(flags & SQLITE_OPEN_MAIN_DB)) return unix_vfs->xOpen(unix_vfs, path, file, flags, actual_flags);
  int descriptor = -1;
  if (flags & SQLITE_OPEN_READWRITE)
    descriptor = descriptor_cache_open(path, O_RDWR | (flags & SQLITE_OPEN_CREATE ? O_CREAT : 0), 0644);
  struct stat status;
  int open_errno = errno;
  if (descriptor < 0 && !stat(path, &status)) {
    descriptor = descriptor_cache_open(path, O_RDONLY, 0);
    flags = (flags & ~(SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE)) | SQLITE_OPEN_READONLY;
  } else
    errno = open_errno;
  *(DatabaseFile *)file = (DatabaseFile){.base.pMethods = descriptor < 0 ? nullptr : &methods,
                                         .path = path,
                                         .descriptor = descriptor,
                                         .index.descriptor = -1};
  if (actual_flags) *actual_flags = flags;
  return descriptor < 0 ? SQLITE_CANTOPEN : SQLITE_OK;
}

static void register_vfs() {
  unix_vfs = sqlite3_vfs_find("unix");
  if (!unix_vfs) return;
  ofd_vfs = *unix_vfs;
  ofd_vfs.zName = vfs_name;
  ofd_vfs.xOpen = open_file;
  if (ofd_vfs.szOsFile < (int)sizeof(DatabaseFile)) ofd_vfs.szOsFile = sizeof(DatabaseFile);
  sqlite3_vfs_register(&ofd_vfs, false);
}

// SQLite may stay loaded after this library is unloaded.
[[gnu::destructor]] static void unregister_vfs() {
  if (unix_vfs) sqlite3_vfs_unregister(&ofd_vfs);
}

const char *ofd_vfs_register() {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, register_vfs);
  return vfs_name;
}
