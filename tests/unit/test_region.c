// The allocator behind snapshots, against a model that keeps its own copy of each block.
#include "sim/core/random.h"
#include "sim/core/region.h"
#include "tests/unit/support/check.h"
#include "tests/unit/support/scenario_text.h"

#include <string.h>

constexpr int BLOCK_COUNT = 64;

// Each live block is filled with one byte value.
typedef struct {
  unsigned char *memory;
  size_t size;
  unsigned char value;
} Block;

static void assert_filled(const Block *block, size_t size) {
  for (size_t i = 0; i < size; i++)
    if (block->memory[i] != block->value) fail_msg("byte %zu is %d, expected %d", i, block->memory[i], block->value);
}

static void assert_blocks_intact(const Block blocks[BLOCK_COUNT]) {
  for (int i = 0; i < BLOCK_COUNT; i++) assert_filled(&blocks[i], blocks[i].size);
}

static void change_random_blocks(Region *region, Block blocks[BLOCK_COUNT], uint64_t seed) {
  Random random;
  random_seed(&random, seed);
  for (int step = 0; step < 300; step++) {
    Block *block = &blocks[gsl_rng_uniform_int(&random.gsl, BLOCK_COUNT)];
    if (block->memory && step % 3 == 0) {
      region_free(region, block->memory);
      *block = (Block){};
      continue;
    }
    size_t size = 1 + gsl_rng_uniform_int(&random.gsl, 1UL << gsl_rng_uniform_int(&random.gsl, 17));
    block->memory = region_resize(region, block->memory, size);
    assert_int_equal((uintptr_t)block->memory % alignof(max_align_t), 0);
    assert_filled(block, size < block->size ? size : block->size);
    block->size = size;
    block->value = (unsigned char)gsl_rng_get(&random.gsl);
    memset(block->memory, block->value, size);
  }
  assert_blocks_intact(blocks);
}

static void *save_image(Arena *arena, const Region *region) {
  void *image = arena_alloc(arena, 1, region_get_image_size(region));
  region_save_image(region, image);
  return image;
}

static void restored_image_has_its_bytes_and_repeats_its_addresses(void **state) {
  Region *region = region_create(*state);
  Block saved[BLOCK_COUNT] = {}, first[BLOCK_COUNT], second[BLOCK_COUNT], other[BLOCK_COUNT] = {};
  change_random_blocks(region, saved, 1);
  const void *image = save_image(*state, region);
  change_random_blocks(region, memcpy(first, saved, sizeof saved), 2);
  region_clear(region);
  change_random_blocks(region, other, 3);

  region_restore_image(region, image);
  assert_blocks_intact(saved);
  change_random_blocks(region, memcpy(second, saved, sizeof saved), 2);
  for (int i = 0; i < BLOCK_COUNT; i++) assert_ptr_equal(first[i].memory, second[i].memory);
}

static void freed_memory_is_reused_so_images_do_not_grow(void **state) {
  Region *region = region_create(*state);
  size_t empty_size = region_get_image_size(region);
  region_free(region, region_resize(region, nullptr, 100'000));
  size_t size = region_get_image_size(region);
  assert_in_range(size - empty_size, 100'000, 125'100);
  for (int i = 0; i < 100; i++) region_free(region, region_resize(region, nullptr, 100'000 + i));
  assert_int_equal(region_get_image_size(region), size);
  region_clear(region);
  assert_int_equal(region_get_image_size(region), empty_size);
}

static void *create_counter(Arena *arena, const void *) {
  return NEW(arena, int, 1);
}

static void cache_is_outside_images(void **state) {
  Region *region = region_create(*state);
  const void *image = save_image(*state, region);
  int *counter = region_get_cache(region, image, create_counter);
  *counter = 7;
  region_restore_image(region, image);
  assert_ptr_equal(region_get_cache(region, image, create_counter), counter);
  assert_int_equal(*counter, 7);
  assert_ptr_not_equal(region_get_cache(region, region, create_counter), counter);
}

static void allocate_too_much(void *region) {
  region_resize(region, nullptr, SIZE_MAX - 8);
}

static void oversized_request_raises_an_error(void **state) {
  Error error;
  assert_false(error_guard(&error, allocate_too_much, region_create(*state)));
  assert_string_equal(error.message, "out of memory");
}

int main() {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(restored_image_has_its_bytes_and_repeats_its_addresses),
      cmocka_unit_test(freed_memory_is_reused_so_images_do_not_grow),
      cmocka_unit_test(cache_is_outside_images),
      cmocka_unit_test(oversized_request_raises_an_error),
  };
  return cmocka_run_group_tests(tests, open_test_arena, close_test_arena);
}
