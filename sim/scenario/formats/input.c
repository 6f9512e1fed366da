#include "sim/scenario/formats/input.h"

#include "sim/scenario/units.h"

#include <dirent.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <zlib.h>

// Real traces expand 3 to 50 times, and deflate's maximum is 1,032.
constexpr int MAX_EXPANSION_RATIO = 300;
constexpr int64_t UNCHECKED_EXPANSION_BYTES = 100'000'000;
constexpr int32_t MAX_LINES = 2'000'000'000;
constexpr int32_t MAX_LISTED_FILES = 100'000;

static void close_stream(void *stream) {
  gzclose(stream);
}

static void check_stream(const Input *input) {
  int code = Z_OK;
  gzerror(input->stream, &code);
  if (code == Z_OK) return;
  if (code == Z_ERRNO) raise_runtime_error("cannot read %s: %m", input->location.file);
  if (code == Z_MEM_ERROR) raise_runtime_error("out of memory");
  raise_input_error(input->location, "the gzip file is %s; download or compress it again",
                    code == Z_BUF_ERROR ? "truncated" : "corrupt");
}

static void check_size(const Input *input, int64_t text_bytes) {
  if (text_bytes > input->limit_mb * INT64_C(1'000'000))
    raise_input_error(input->location,
                      "the file expands to more than %d MB, the limit for its format; use a part of it",
                      input->limit_mb);
  if (text_bytes > UNCHECKED_EXPANSION_BYTES && text_bytes / MAX_EXPANSION_RATIO > input->file_bytes)
    raise_input_error(input->location,
                      "the file expands to more than %d times its size, which is the limit; decompress it first",
                      MAX_EXPANSION_RATIO);
}

static void process_checksum(Input *input, int length) {
  int64_t index = input->chunk_offset / CHUNK_BYTES;
  ChunkChecksums *recorded = input->recorded_checksums;
  const ChunkChecksums *known = recorded ? recorded : input->expected_checksums;
  uint32_t checksum = crc32(0, (const Bytef *)input->chunk, length);
  if (recorded && index == recorded->values.count) LIST_PUSH(recorded->arena, recorded->values, checksum);
  if (index >= known->values.count || known->values.items[index] != checksum)
    raise_input_error(input->location, "the text from byte %lld on differs from that read earlier",
                      (long long)input->chunk_offset);
}

// Loads the chunk that follows the current one. Returns false at the end of the file.
static bool load_chunk(Input *input) {
  input->chunk_offset += input->end - input->chunk;
  int length = gzread(input->stream, input->chunk, CHUNK_BYTES);
  check_stream(input);
  check_size(input, input->chunk_offset + length);
  input->next = input->chunk;
  input->end = input->chunk + length;
  *input->end = 0;
  if (length && (input->recorded_checksums || input->expected_checksums)) process_checksum(input, length);
  return length > 0;
}

static bool starts_with(const Input *input, const char *signature) {
  return !strncmp(input->chunk, signature, strlen(signature));
}

static void check_signature(Input *input) {
  constexpr int TAR_SIGNATURE_OFFSET = 257;
  load_chunk(input);
  if (starts_with(input, "\xef\xbb\xbf")) input->start_offset = 3;
  if (input->end - input->chunk == input->start_offset)
    raise_input_error(input->location, "the file is empty; save or export it again");
  if (starts_with(input, "\xff\xfe") || starts_with(input, "\xfe\xff"))
    raise_input_error(input->location, "the file is in UTF-16; save it as UTF-8");
  const char *tar_signature = input->chunk + TAR_SIGNATURE_OFFSET;
  if (starts_with(input, "PK\3\4") || starts_with(input, "\3757zXZ") || starts_with(input, "\x28\xb5\x2f\xfd") ||
      starts_with(input, "BZh9") || (!tar_signature[-1] && !strncmp(tar_signature, "ustar", 5)))
    raise_input_error(input->location,
                      "this is an archive or a workbook, not text or gzip; unpack it, or save the sheet as CSV");
}

Input *input_open(Arena *arena, const char *path, InputLocation reference_location, int limit_mb) {
  struct stat status;
  if (stat(path, &status))
    raise_input_error(reference_location, "cannot read '%s': %m; paths are relative to the %s", path,
                      reference_location.file && !strcmp(reference_location.file, "--set") ? "working directory"
                                                                                           : "scenario");
  if (!S_ISREG(status.st_mode)) raise_input_error(reference_location, "'%s' is not a regular file; name one", path);
  if (status.st_size > limit_mb * INT64_C(1'000'000))
    raise_input_error(reference_location, "'%s' is larger than %d MB, the limit for its format; use a part of it", path,
                      limit_mb);
  Input *input = NEW(arena, Input, 1);
  *input = (Input){.arena = arena, .location = {path, 0}, .limit_mb = limit_mb, .file_bytes = status.st_size};
  input->chunk = input->next = input->end = NEW(arena, char, CHUNK_BYTES + 1);
  errno = 0;
  gzFile stream = gzopen(path, "rbe");
  if (!stream && errno && errno != ENOMEM)
    raise_input_error(reference_location, "cannot read '%s': %m; check its permissions", path);
  input->stream = arena_register_cleanup(arena, stream, close_stream);
  check_signature(input);
  input_rewind(input);
  return input;
}

InputPosition input_get_position(const Input *input) {
  return (InputPosition){input->chunk_offset + (input->next - input->chunk), input->location.line};
}

// Chunks always start at multiples of CHUNK_BYTES, so that their checksums are comparable.
static void load_chunk_at(Input *input, int64_t offset) {
  input->chunk_offset = offset - offset % CHUNK_BYTES;
  input->next = input->end = input->chunk;
  input->skips_line_feed = false;
  if (gzseek(input->stream, input->chunk_offset, SEEK_SET) < 0)
    raise_runtime_error("cannot seek in %s: %m", input->location.file);
}

void input_seek(Input *input, InputPosition position) {
  if (!position.offset) input_rewind(input);
  input->location.line = position.line;
  if (position.offset == input_get_position(input).offset) return;
  load_chunk_at(input, position.offset);
  load_chunk(input);
  int64_t index = position.offset % CHUNK_BYTES;
  input->next = index < input->end - input->chunk ? input->chunk + index : input->end;
}

// No chunk is loaded until the first read, so that checksums can be enabled before it.
void input_rewind(Input *input) {
  load_chunk_at(input, 0);
  input->location.line = 0;
}

// Returns whether there is a byte at `next`.
static bool fill_chunk(Input *input) {
  while (input->next == input->end) {
    if (!load_chunk(input)) return false;
    if (!input->chunk_offset && input->end - input->chunk >= input->start_offset) input->next += input->start_offset;
    if (input->skips_line_feed && *input->next == '\n') input->next++;
    input->skips_line_feed = false;
  }
  return true;
}

// Returns the next line terminator, or the end of the chunk.
static char *find_line_end(const Input *input) {
  char *end = input->next;
  // Fixed-width exports pad their text with NULs.
  while (!*(end += strcspn(end, "\r\n")) && end < input->end) *end = ' ';
  return end;
}

static void append_to_spanning_line(Input *input, const char *end) {
  int32_t length = (int32_t)(end - input->next);
  if (input->spanning_line.count + length > MAX_TOKEN_BYTES)
    raise_input_error(input->location, "this line is longer than the limit of %d MB; break it up", MAX_TOKEN_MB);
  while (input->spanning_line.capacity <= input->spanning_line.count + length)
    input->spanning_line.items =
        arena_grow_list(input->arena, input->spanning_line.items, &input->spanning_line.capacity, 1);
  memcpy(input->spanning_line.items + input->spanning_line.count, input->next, length);
  input->spanning_line.count += length;
  input->next += length;
}

// Returns the line's terminator, or the end of the file.
static char *read_spanning_line(Input *input) {
  const char *end = nullptr;
  input->spanning_line.count = 0;
  do {
    end = find_line_end(input);
    append_to_spanning_line(input, end);
  } while (end == input->end && fill_chunk(input));
  input->text = input->spanning_line.items;
  input->length = input->spanning_line.count;
  return input->next;
}

char *input_read_line(Input *input) {
  if (input->next == input->end && !fill_chunk(input)) return nullptr;
  if (++input->location.line > MAX_LINES)
    raise_input_error(input->location, "the file has more than %d lines, which is the limit; use a part of it",
                      MAX_LINES);
  char *end = find_line_end(input);
  input->text = input->next;
  input->length = (int32_t)(end - input->next);
  if (end == input->end) end = read_spanning_line(input);
  input->is_line_terminated = end < input->end;
  input->next = end + input->is_line_terminated;
  if (*end == '\r') {
    input->skips_line_feed = input->next == input->end;
    input->next += *input->next == '\n';
  }
  input->text[input->length] = 0;
  return input->text;
}

bool input_read_chunk(Input *input) {
  bool has_bytes = fill_chunk(input);
  input->text = input->next;
  input->length = (int32_t)(input->end - input->next);
  input->next = input->end;
  return has_bytes;
}

int input_peek_byte(Input *input) {
  return fill_chunk(input) ? (unsigned char)*input->next : EOF;
}

int input_read_byte(Input *input) {
  return fill_chunk(input) ? (unsigned char)*input->next++ : EOF;
}

void input_check_integrity(Input *input) {
  if (gzdirect(input->stream)) return;
  while (input_read_chunk(input)) continue;
}

double parse_plain_number(InputLocation location, const char *subject, const char *text) {
  double number = 0;
  const char *rest = number_scan(text, &number);
  if (!rest || *rest || !isfinite(number))
    raise_input_error(location, "%s must be a plain number, such as 12.5, not '%.60s'", subject, text);
  return number;
}

bool is_directory(const char *path) {
  struct stat status;
  return !stat(path, &status) && S_ISDIR(status.st_mode);
}

bool has_extension(const char *path, const char *extension) {
  size_t length = strlen(path), extension_length = strlen(extension);
  if (length > 3 && !strcasecmp(path + length - 3, ".gz")) length -= 3;
  return length >= extension_length && !strncasecmp(path + length - extension_length, extension, extension_length);
}

static void close_directory(void *directory) {
  closedir(directory);
}

static int compare_paths(const void *left, const void *right) {
  return strcmp(*(const char *const *)left, *(const char *const *)right);
}

void list_directory(Arena *arena, const char *path, InputLocation reference_location,
                    bool (*accepts_name)(const char *name), PathList *paths) {
  Arena *scratch = arena_create(arena);
  DIR *directory = opendir(path);
  if (!directory) raise_input_error(reference_location, "cannot list '%s': %m; check its permissions", path);
  arena_register_cleanup(scratch, directory, close_directory);
  const char *separator = path[strlen(path) - 1] == '/' ? "" : "/";
  int32_t first = paths->count;
  for (const struct dirent *entry; (errno = 0, entry = readdir(directory));) {
    if (entry->d_name[0] == '.' || (accepts_name && !accepts_name(entry->d_name))) continue;
    if (paths->count >= MAX_LISTED_FILES)
      raise_input_error(reference_location, "`file` may name at most %d files; name fewer", MAX_LISTED_FILES);
    const char *file = arena_printf(arena, "%s%s%s", path, separator, entry->d_name);
    if (!is_directory(file)) LIST_PUSH(arena, *paths, file);
  }
  if (errno) raise_runtime_error("cannot list %s: %m", path);
  arena_destroy(scratch);
  if (paths->count > first) qsort(paths->items + first, paths->count - first, sizeof *paths->items, compare_paths);
}
