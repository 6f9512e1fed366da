// A text file of limited size, plain or gzip-compressed, read by chunk, by line or by byte.
#pragma once

#include "sim/core/arena.h"
#include "sim/core/error.h"

#include <stdio.h>

// The maximum length of a line, JSON string or XML tag.
constexpr int MAX_TOKEN_MB = 16;
constexpr int MAX_TOKEN_BYTES = MAX_TOKEN_MB * 1'000'000;
constexpr int CHUNK_BYTES = 1 << 16;

// The CRC-32 of each chunk of a file's text.
typedef struct {
  Arena *arena;
  LIST(uint32_t) values;
} ChunkChecksums;

typedef struct {
  int64_t offset; // in the decompressed text
  int32_t line;   // the number of lines before `offset`
} InputPosition;

typedef struct {
  Arena *arena;
  InputLocation location; // of the last line read
  char *text;             // the last line or chunk read; the caller may modify it
  int32_t length;         // of `text`
  bool is_line_terminated;

  // At most one is set, before the first read. A chunk that differs from `expected_checksums` is an input error.
  ChunkChecksums *recorded_checksums;
  const ChunkChecksums *expected_checksums;

  struct gzFile_s *stream;
  int limit_mb;
  int64_t file_bytes, start_offset; // `start_offset` is past a byte order mark
  int64_t chunk_offset;
  char *chunk, *next, *end;
  bool skips_line_feed;     // the previous chunk ended in a carriage return
  LIST(char) spanning_line; // a line that crosses chunks
} Input;

// Errors in opening the file are reported at `reference_location`. `limit_mb` limits the decompressed size. The file
// is closed with `arena`.
Input *input_open(Arena *arena, const char *path, InputLocation reference_location, int limit_mb);
InputPosition input_get_position(const Input *input);
// Takes time linear in `position.offset` for a backward seek in a compressed file.
void input_seek(Input *input, InputPosition position);
void input_rewind(Input *input);

// Returns the next line without its terminator (LF, CRLF or CR), or NULL at the end of the file.
char *input_read_line(Input *input);
// Sets `text` and `length` to the next bytes. Returns false at the end of the file.
bool input_read_chunk(Input *input);
// Both return EOF at the end of the file.
int input_peek_byte(Input *input);
int input_read_byte(Input *input);
// Reads the rest of a compressed file, whose checksum is at its end.
void input_check_integrity(Input *input);

// Parses a finite number without a unit. `subject` names it in the error message.
double parse_plain_number(InputLocation location, const char *subject, const char *text);

typedef LIST(const char *) PathList;

bool is_directory(const char *path);
// Whether `path` ends in `extension`, or in `extension` and `.gz`, ignoring case.
bool has_extension(const char *path, const char *extension);
// Appends the visible regular files of the directory `path` that `accepts_name` (if not NULL) accepts, sorted by name.
void list_directory(Arena *arena, const char *path, InputLocation reference_location,
                    bool (*accepts_name)(const char *name), PathList *paths);
