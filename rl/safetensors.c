#include "rl/safetensors.h"

#include <errno.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "safetensors files are little-endian");

#define METADATA "__metadata__"

typedef struct {
  json_int_t rows, columns, begin, end;
} Entry;

void rl_tensors_release(RlTensors *tensors) {
  json_decref(tensors->header);
  free(tensors->data);
  *tensors = (RlTensors){0};
}

// False unless it describes a float32 vector or matrix whose offsets span exactly its values.
static bool unpack_entry(json_t *description, Entry *entry) {
  const char *type;
  json_t *shape;
  *entry = (Entry){0};
  if (json_unpack(description, "{s:s, s:o, s:[II!]}", "dtype", &type, "shape", &shape, "data_offsets", &entry->begin,
                  &entry->end))
    return false;
  bool is_matrix = json_array_size(shape) == 2;
  if (strcmp(type, "F32") != 0 || json_unpack(shape, is_matrix ? "[II!]" : "[I!]", &entry->rows, &entry->columns))
    return false;
  json_int_t width = is_matrix ? entry->columns : 1;
  return entry->rows > 0 && entry->rows <= RL_MAX_FILE_BYTES && width > 0 && width <= RL_MAX_FILE_BYTES &&
         entry->begin >= 0 && entry->end >= entry->begin &&
         entry->end - entry->begin == entry->rows * width * (json_int_t)sizeof(float);
}

static int compare_offsets(const void *left, const void *right) {
  const Entry *a = left, *b = right;
  return (a->begin > b->begin) - (a->begin < b->begin);
}

static bool check_entries(const RlTensors *tensors, RlError *error) {
  Entry entries[RL_MAX_TENSORS];
  size_t count = 0;
  const char *name;
  json_t *description;
  json_object_foreach(tensors->header, name, description) {
    if (strcmp(name, METADATA) == 0) continue;
    if (count == RL_MAX_TENSORS) return rl_set_error(error, "it has more than %d tensors", RL_MAX_TENSORS);
    if (!unpack_entry(description, &entries[count++]))
      return rl_set_error(error, "tensor '%.80s' is not a float32 vector or matrix whose offsets match its shape",
                          name);
  }
  qsort(entries, count, sizeof *entries, compare_offsets);
  json_int_t end_offset = 0;
  for (size_t i = 0; i < count; end_offset = entries[i++].end)
    if (entries[i].begin != end_offset)
      return rl_set_error(error, "its tensors overlap or leave a gap at byte %lld", end_offset);
  if ((uint64_t)end_offset != tensors->data_bytes)
    return rl_set_error(error, "its tensors need %lld bytes but it has %zu; it is truncated or corrupt", end_offset,
                        tensors->data_bytes);
  return true;
}

static bool report_file_too_large(RlError *error) {
  return rl_set_error(error, "it is larger than the limit of %d MiB", RL_MAX_FILE_BYTES >> 20);
}

bool rl_tensors_parse(RlTensors *tensors, const void *bytes, size_t size, RlError *error) {
  uint64_t header_bytes;
  if (size > RL_MAX_FILE_BYTES) return report_file_too_large(error);
  if (size <= sizeof header_bytes || ((const char *)bytes)[sizeof header_bytes] != '{')
    return rl_set_error(error, "it is not a safetensors file");
  const char *header = (const char *)bytes + sizeof header_bytes;
  memcpy(&header_bytes, bytes, sizeof header_bytes);
  if (header_bytes > size - sizeof header_bytes) return rl_set_error(error, "its header is truncated");
  if (header_bytes > RL_MAX_HEADER_BYTES)
    return rl_set_error(error, "its header is larger than the limit of %d MiB", RL_MAX_HEADER_BYTES >> 20);
  json_error_t json_error;
  tensors->header = json_loadb(header, header_bytes, JSON_REJECT_DUPLICATES, &json_error);
  if (!tensors->header) return rl_set_error(error, "its header is invalid JSON: %s", json_error.text);
  tensors->data_bytes = size - sizeof header_bytes - header_bytes;
  if (!check_entries(tensors, error)) return false;
  // NOLINTNEXTLINE(clang-analyzer-optin.taint.TaintedAlloc): `data_bytes` < `size` <= RL_MAX_FILE_BYTES
  tensors->data = malloc(tensors->data_bytes + 1);
  if (!tensors->data) return rl_set_error(error, "out of memory");
  memcpy(tensors->data, header + header_bytes, tensors->data_bytes);
  return true;
}

static bool read_open_file(RlTensors *tensors, FILE *file, RlError *error) {
  struct stat status;
  if (fstat(fileno(file), &status) || !S_ISREG(status.st_mode)) return rl_set_error(error, "it is not a regular file");
  if (status.st_size > RL_MAX_FILE_BYTES) return report_file_too_large(error);
  void *bytes = malloc(status.st_size + 1);
  if (!bytes) return rl_set_error(error, "out of memory");
  size_t size = fread(bytes, 1, status.st_size, file);
  bool parsed =
      ferror(file) ? rl_set_error(error, "%s", strerror(errno)) : rl_tensors_parse(tensors, bytes, size, error);
  free(bytes);
  return parsed;
}

bool rl_tensors_read(RlTensors *tensors, const char *path, RlError *error) {
  FILE *file = fopen(path, "rbe");
  if (!file) return rl_set_error(error, "%s", strerror(errno));
  bool parsed = read_open_file(tensors, file, error);
  fclose(file);
  return parsed;
}

bool rl_tensors_find(const RlTensors *tensors, const char *name, RlTensor *tensor) {
  Entry entry;
  if (!unpack_entry(json_object_get(tensors->header, name), &entry)) return false;
  *tensor = (RlTensor){entry.rows, entry.columns, tensors->data + entry.begin};
  return true;
}

const char *rl_tensors_get_metadata(const RlTensors *tensors, const char *key) {
  return json_string_value(json_object_get(json_object_get(tensors->header, METADATA), key));
}

static json_t *get_or_create_header(RlTensors *tensors) {
  if (!tensors->header) tensors->header = json_pack("{s:{}}", METADATA);
  return tensors->header;
}

float *rl_tensors_add(RlTensors *tensors, const char *name, size_t rows, size_t columns) {
  json_int_t begin = tensors->data_bytes, end = begin + rows * (columns ? columns : 1) * sizeof(float);
  unsigned char *data = realloc(tensors->data, end);
  if (!data) return nullptr;
  tensors->data = data;
  tensors->data_bytes = end;
  json_t *shape = json_pack(columns ? "[II]" : "[I]", (json_int_t)rows, (json_int_t)columns);
  json_t *entry = json_pack("{s:s, s:o, s:[II]}", "dtype", "F32", "shape", shape, "data_offsets", begin, end);
  return json_object_set_new(get_or_create_header(tensors), name, entry) ? nullptr : (float *)(data + begin);
}

bool rl_tensors_set_metadata(RlTensors *tensors, const char *key, const char *value) {
  return !json_object_set_new(json_object_get(get_or_create_header(tensors), METADATA), key, json_string(value));
}

static bool write_contents(const RlTensors *tensors, const char *header, FILE *file) {
  uint64_t header_bytes = (strlen(header) + 7) / 8 * 8; // Padded, so that the data is aligned.
  return fwrite(&header_bytes, sizeof header_bytes, 1, file) && fprintf(file, "%-*s", (int)header_bytes, header) > 0 &&
         fwrite(tensors->data, 1, tensors->data_bytes, file) == tensors->data_bytes && !fflush(file) &&
         !fsync(fileno(file));
}

static bool replace_file(const RlTensors *tensors, const char *header, const char *temporary_path, const char *path,
                         RlError *error) {
  FILE *file = fopen(temporary_path, "wbxe");
  if (!file) return rl_set_error(error, "%s", strerror(errno));
  bool written = write_contents(tensors, header, file) || rl_set_error(error, "%s", strerror(errno));
  if (fclose(file) && written) written = rl_set_error(error, "%s", strerror(errno));
  if (written && rename(temporary_path, path)) written = rl_set_error(error, "%s", strerror(errno));
  if (!written) unlink(temporary_path);
  return written;
}

bool rl_tensors_write(const RlTensors *tensors, const char *path, RlError *error) {
  struct stat status;
  if (!stat(path, &status) && !S_ISREG(status.st_mode)) return rl_set_error(error, "it is not a regular file");
  char *header = json_dumps(tensors->header, JSON_COMPACT), *temporary_path;
  if (asprintf(&temporary_path, "%s.%d.tmp", path, gettid()) < 0) temporary_path = nullptr;
  bool written = header && temporary_path ? replace_file(tensors, header, temporary_path, path, error)
                                          : rl_set_error(error, "out of memory");
  free(header);
  free(temporary_path);
  return written;
}
