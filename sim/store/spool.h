// A buffer of rows for the database. A run appends rows without a lock and in constant memory, and they are inserted in
// one transaction when it finishes. The overflow file is unlinked, so a crash leaves no file behind.
#pragma once

#include "sim/store/database.h"

// The columns of a table that a row fills. spool_insert adds the run_id or study_id.
typedef struct {
  const char *table;
  const char *strings, *numbers; // comma-separated column names; `strings` may be NULL
} RowShape;

constexpr int SPOOL_MAX_STRINGS = 4;
constexpr int SPOOL_MAX_NUMBERS = 48;
constexpr int SPOOL_MAX_SHAPES = 256;

typedef struct Spool Spool;

// Rows that do not fit in memory go to a temporary file in the directory of `database_path`.
Spool *spool_create(Arena *arena, const char *database_path);
// Whether an I/O error on the temporary file has been raised.
bool spool_has_failed(const Spool *spool);

// Appends one row. A NULL string and a NaN are stored as SQL NULL.
void spool_add_row(Spool *spool, const RowShape *shape, const char *const *strings, int string_count,
                   const double *numbers, int number_count);

#define SPOOL_ARRAY(Type, ...) (Type const[]){__VA_ARGS__}, COUNT_OF(((Type const[]){__VA_ARGS__}))
#define STRINGS(...) SPOOL_ARRAY(const char *, __VA_ARGS__)
#define NO_STRINGS nullptr, 0
#define NUMBERS(...) SPOOL_ARRAY(double, __VA_ARGS__)

// Serialized rows; no row spans two blocks.
typedef struct {
  const char *bytes;
  size_t size;
} SpoolBlock;

// Removes and returns the oldest block, which is valid until the next call, or an empty block at the end. No row may be
// added afterwards.
SpoolBlock spool_take_block(Spool *spool);
// Makes spool_take_block call `on_progress` with the fraction of the bytes returned so far.
void spool_set_progress_callback(Spool *spool, void (*on_progress)(void *context, double fraction), void *context);
// Appends a block of another spool. Do not mix with spool_add_row.
void spool_add_block(Spool *spool, SpoolBlock block);

// A serialized row is this header, its numbers, then its strings. A string is byte 1, its characters and byte 0; NULL
// is byte 0.
typedef struct {
  uint32_t size; // in bytes, including the header; a multiple of 8
  uint8_t shape, string_count, number_count;
  bool defines_shape; // its strings are the fields of a RowShape
} SpooledRow;

// Moves all rows into the database, with `id` in the column `id_name`. Their order is not kept.
void spool_insert(Arena *parent, Spool *spool, Database *database, const char *id_name, int64_t id);
