// An LD_PRELOAD library that makes the main executable's allocations fail, starting with number FAIL_ALLOCATION.
// Allocations by shared libraries are unaffected, because their handling of failure is not under test.
#include <stdatomic.h>
#include <stdlib.h>

#include <link.h>

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *block, size_t size);

static const char *program_start, *program_end;
static atomic_long remaining_allocations;

static int record_text_segment(struct dl_phdr_info *object, size_t, void *) {
  for (const ElfW(Phdr) *segment = object->dlpi_phdr; segment < object->dlpi_phdr + object->dlpi_phnum; segment++) {
    if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_X)) continue;
    program_start = (const char *)(object->dlpi_addr + segment->p_vaddr);
    program_end = program_start + segment->p_memsz;
  }
  return 1;
}

[[gnu::constructor]] static void initialize_fault_injection(void) {
  const char *number = getenv("FAIL_ALLOCATION");
  remaining_allocations = number ? strtol(number, nullptr, 10) : 0;
  if (number) dl_iterate_phdr(record_text_segment, nullptr);
}

static bool should_fail_allocation(const char *caller) {
  return caller >= program_start && caller < program_end && --remaining_allocations <= 0;
}

void *malloc(size_t size) {
  return should_fail_allocation(__builtin_return_address(0)) ? nullptr : __libc_malloc(size);
}

void *calloc(size_t nmemb, size_t size) {
  return should_fail_allocation(__builtin_return_address(0)) ? nullptr : __libc_calloc(nmemb, size);
}

void *realloc(void *ptr, size_t size) {
  return should_fail_allocation(__builtin_return_address(0)) ? nullptr : __libc_realloc(ptr, size);
}
