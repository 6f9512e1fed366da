#include "sim/scenario/text_file.h"

#include <errno.h>
#include <iconv.h>
#include <stdio.h>
#include <string.h>

static void close_file(void *file) {
  fclose(file);
}

static char *convert_from_utf16(Arena *arena, const char *path, char *bytes, size_t *length) {
  size_t capacity = 2 * *length;
  char *text = NEW(arena, char, capacity + 1), *end = text;
  iconv_t converter = iconv_open("UTF-8", "UTF-16");
  if (converter == (iconv_t)-1) raise_runtime_error("%s: cannot convert UTF-16 here; save the file as UTF-8", path);
  size_t result = iconv(converter, &bytes, length, &end, &capacity);
  iconv_close(converter);
  if (result == (size_t)-1)
    raise_input_error((InputLocation){path, 0}, "this is not valid UTF-16; save the file as UTF-8");
  *length = end - text;
  return text;
}

char *text_file_read(Arena *arena, const char *path, InputLocation location, size_t max_bytes) {
  Arena *scratch = arena_create(arena);
  FILE *file = fopen(path, "rbe");
  if (!file) raise_input_error(location, "cannot open %.500s: %s; check the path", path, strerror(errno));
  arena_register_cleanup(scratch, file, close_file);
  char *bytes = NEW(scratch, char, max_bytes + 2);
  size_t length = fread(bytes, 1, max_bytes + 1, file);
  if (ferror(file)) raise_input_error(location, "cannot read %.500s: %s; check the path", path, strerror(errno));
  if (length > max_bytes)
    raise_input_error((InputLocation){path, 0}, "the file is larger than %zu bytes, which is the limit; shorten it",
                      max_bytes);
  if (!strncmp(bytes, "\xff\xfe", 2) || !strncmp(bytes, "\xfe\xff", 2))
    bytes = convert_from_utf16(scratch, path, bytes, &length);
  if (strlen(bytes) != length) raise_input_error((InputLocation){path, 0}, "this is not a text file; save it as UTF-8");
  char *text = arena_copy_string(arena, strncmp(bytes, "\ufeff", 3) ? bytes : bytes + 3);
  arena_destroy(scratch);
  return text;
}
