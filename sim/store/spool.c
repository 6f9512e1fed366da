#include "sim/store/spool.h"

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

constexpr size_t BLOCK_BYTES = 1 << 20;

struct Spool {
  Arena *arena;
  const char *database_path;
  FILE *file; // length-prefixed blocks; NULL while all rows fit in `buffer`
  char *buffer;
  size_t size, capacity, file_bytes, taken_bytes;
  void (*on_progress)(void *context, double fraction);
  void *context;
  bool is_reading, has_failed;
  const RowShape *shapes[SPOOL_MAX_SHAPES];
  int shape_count, last_shape;
};

Spool *spool_create(Arena *arena, const char *database_path) {
  Spool *spool = NEW(arena, Spool, 1);
  spool->arena = arena;
  spool->database_path = arena_copy_string(arena, database_path);
  return spool;
}

bool spool_has_failed(const Spool *spool) {
  return spool->has_failed;
}

[[noreturn]] static void raise_spool_error(Spool *spool, int error_number) {
  spool->has_failed = true;
  if (error_number == ENOSPC) raise_runtime_error("%s: the disk is full", spool->database_path);
  raise_runtime_error("%s: cannot spool rows to a temporary file in its directory: %s", spool->database_path,
                      strerror(error_number));
}

static void close_file(void *file) {
  fclose(file);
}

static void open_file(Spool *spool) {
  const char *directory = dirname(arena_copy_string(spool->arena, spool->database_path));
  char *name = arena_printf(spool->arena, "%s/.mecsim-XXXXXX", directory);
  int descriptor = open(directory, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
  if (descriptor < 0) { // NFS has no O_TMPFILE
    descriptor = mkostemp(name, O_CLOEXEC);
    if (descriptor >= 0) unlink(name);
  }
  if (descriptor < 0) raise_spool_error(spool, errno);
  FILE *file = fdopen(descriptor, "w+");
  if (!file) close(descriptor);
  spool->file = arena_register_cleanup(spool->arena, file, close_file);
  setvbuf(file, nullptr, _IONBF, 0);
}

static void flush_buffer(Spool *spool) {
  if (!spool->size) return;
  if (!spool->file) open_file(spool);
  if (!fwrite(&spool->size, sizeof spool->size, 1, spool->file) || !fwrite(spool->buffer, spool->size, 1, spool->file))
    raise_spool_error(spool, errno);
  spool->file_bytes += spool->size;
  spool->size = 0;
}

static void reserve_buffer(Spool *spool, size_t size) {
  flush_buffer(spool);
  if (size <= spool->capacity) return;
  size_t capacity = size > BLOCK_BYTES ? size : BLOCK_BYTES;
  spool->buffer = arena_resize(spool->arena, spool->buffer, capacity, 1);
  spool->capacity = capacity;
}

static char *extend_buffer(Spool *spool, size_t size) {
  if (spool->size + size > spool->capacity) reserve_buffer(spool, size);
  spool->size += size;
  return spool->buffer + spool->size - size;
}

static void append_row(Spool *spool, SpooledRow row, const char *const *strings, const double *numbers) {
  size_t size = sizeof row + row.number_count * sizeof(double);
  for (int i = 0; i < row.string_count; i++) size += strings[i] ? strlen(strings[i]) + 2 : 1;
  row.size = (size + 7) & ~(size_t)7;
  char *end = extend_buffer(spool, row.size);
  memset(end + row.size - 8, 0, 8);
  end = mempcpy(end, &row, sizeof row);
  if (numbers) end = mempcpy(end, numbers, row.number_count * sizeof(double));
  for (int i = 0; i < row.string_count; i++) {
    *end++ = (char)(strings[i] != nullptr);
    if (strings[i]) end = stpcpy(end, strings[i]) + 1;
  }
}

static int get_shape_index(Spool *spool, const RowShape *shape) {
  for (int i = spool->shape_count - 1; i >= 0; i--)
    if (spool->shapes[i] == shape) return i;
  assert(spool->shape_count < SPOOL_MAX_SHAPES);
  append_row(spool, (SpooledRow){.shape = spool->shape_count, .string_count = 3, .defines_shape = true},
             (const char *[]){shape->table, shape->strings, shape->numbers}, nullptr);
  spool->shapes[spool->shape_count] = shape;
  return spool->shape_count++;
}

void spool_add_row(Spool *spool, const RowShape *shape, const char *const *strings, int string_count,
                   const double *numbers, int number_count) {
  assert(!spool->is_reading);
  assert(string_count <= SPOOL_MAX_STRINGS && number_count <= SPOOL_MAX_NUMBERS);
  if (spool->shapes[spool->last_shape] != shape) spool->last_shape = get_shape_index(spool, shape);
  SpooledRow row = {.shape = spool->last_shape, .string_count = string_count, .number_count = number_count};
  append_row(spool, row, strings, numbers);
}

void spool_add_block(Spool *spool, SpoolBlock block) {
  memcpy(extend_buffer(spool, block.size), block.bytes, block.size);
}

void spool_set_progress_callback(Spool *spool, void (*on_progress)(void *context, double fraction), void *context) {
  spool->on_progress = on_progress;
  spool->context = context;
}

// A short read sets no errno.
static void read_bytes(Spool *spool, void *bytes, size_t size) {
  if (!fread(bytes, size, 1, spool->file)) raise_spool_error(spool, feof(spool->file) ? EIO : errno);
}

SpoolBlock spool_take_block(Spool *spool) {
  if (spool->file && !spool->is_reading) {
    flush_buffer(spool);
    if (fseek(spool->file, 0, SEEK_SET)) raise_spool_error(spool, errno);
    spool->is_reading = true;
  }
  size_t size = spool->size;
  spool->size = 0;
  if (spool->file && spool->taken_bytes < spool->file_bytes) {
    read_bytes(spool, &size, sizeof size);
    assert(size <= spool->capacity);
    read_bytes(spool, spool->buffer, size);
  }
  if (spool->file && spool->on_progress)
    spool->on_progress(spool->context, (double)spool->taken_bytes / spool->file_bytes);
  spool->taken_bytes += size;
  return (SpoolBlock){spool->buffer, size};
}
