#include "rl/matrix.h"

#include "rl/vector.h"

#include <pthread.h>
#include <stddef.h>

#ifdef RL_XSMM
#include <libxsmm.h>

// LIBXSMM compiles and keeps a kernel for each shape, so batches are split into blocks to bound their number.
constexpr int BLOCK_ROWS = 64;
constexpr int SIMD_WIDTH = 8;
constexpr int MAX_TRANSPOSED_INNER = 128;

// Lazy, because it takes milliseconds that a run without learners does not need.
static void initialize_libxsmm() {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, libxsmm_init);
}

// For systems that forbid generated code.
static void multiply_by_loops(const RlProduct *product, int row_count, const float *a, const float *b, float *c) {
  int inner = product->inner, column_count = product->column_count;
  if (!product->transposed) memset(c, 0, sizeof *c * row_count * column_count);
  for (int row = 0; row < row_count; row++)
    for (int k = 0; k < inner; k++)
      for (int column = 0; column < column_count; column++)
        c[(product->transposed ? k : row) * column_count + column] +=
            a[row * inner + k] * b[(product->transposed ? row : k) * column_count + column];
}

// Kernels vectorize along the rows of c. Where those are short, as in an output layer, c' is computed instead.
static bool needs_transposed_kernel(const RlProduct *product, int row_count) {
  return product->column_count < SIMD_WIDTH && product->inner <= MAX_TRANSPOSED_INNER &&
         (product->transposed || row_count >= SIMD_WIDTH);
}

// Both libraries are column-major, so row-major c is computed as b' a'.
static libxsmm_smmfunction find_kernel(const RlProduct *product, int row_count) {
  initialize_libxsmm();
  int c_rows = product->transposed ? product->inner : row_count, k = product->transposed ? row_count : product->inner;
  bool is_kernel_transposed = needs_transposed_kernel(product, row_count);
  int flags = is_kernel_transposed || product->transposed ? LIBXSMM_GEMM_FLAG_TRANS_B : LIBXSMM_GEMM_FLAG_NONE;
  int prefetch = LIBXSMM_GEMM_PREFETCH_NONE;
  float beta = product->transposed;
  return libxsmm_smmdispatch(is_kernel_transposed ? c_rows : product->column_count,
                             is_kernel_transposed ? product->column_count : c_rows, k, nullptr, nullptr, nullptr,
                             nullptr, &beta, &flags, &prefetch);
}

// For matrices this small, the call overhead of libxsmm_otrans exceeds the cost of these loops.
static void transpose_narrow(int row_count, int column_count, const float *source, float *destination) {
  for (int column = 0; column < column_count; column++)
    for (int row = 0; row < row_count; row++)
      destination[column * row_count + row] = source[row * column_count + column];
}

static void transpose_wide(int row_count, int column_count, const float *source, float *destination) {
  for (int column = 0; column < column_count; column++)
    for (int row = 0; row < row_count; row++)
      destination[row * column_count + column] = source[column * row_count + row];
}

static void multiply_with_transposed_kernel(const RlProduct *product, int row_count, const float *a, const float *b,
                                            float *c) {
  alignas(64) float transposed_a[BLOCK_ROWS * MAX_TRANSPOSED_INNER], transposed_c[SIMD_WIDTH * MAX_TRANSPOSED_INNER];
  if (product->transposed)
    transpose_narrow(product->inner, product->column_count, c, transposed_c);
  else
    rl_transpose(row_count, product->inner, a, transposed_a);
  ((libxsmm_smmfunction)product->kernel)(product->transposed ? a : transposed_a, b, transposed_c);
  transpose_wide(product->transposed ? product->inner : row_count, product->column_count, transposed_c, c);
}

static void multiply_block(RlProduct *product, int row_count, const float *a, const float *b, float *c) {
  if (row_count != product->kernel_rows) {
    product->kernel = (void (*)())find_kernel(product, row_count);
    product->kernel_rows = row_count;
  }
  if (!product->kernel)
    multiply_by_loops(product, row_count, a, b, c);
  else if (needs_transposed_kernel(product, row_count) && product->transposed &&
           product->column_count == 1) // A column is also a row.
    ((libxsmm_smmfunction)product->kernel)(a, b, c);
  else if (needs_transposed_kernel(product, row_count))
    multiply_with_transposed_kernel(product, row_count, a, b, c);
  else
    ((libxsmm_smmfunction)product->kernel)(b, a, c);
}

void rl_multiply(RlProduct *product, int row_count, const float *a, const float *b, float *c) {
  if (product->column_count == 1 && !product->transposed) { // A kernel would use one lane of each vector.
    rl_dot_rows(row_count, product->inner, a, b, c);
    return;
  }
  for (ptrdiff_t first_row = 0; first_row < row_count; first_row += BLOCK_ROWS) {
    ptrdiff_t offset = first_row * product->column_count;
    multiply_block(product, row_count - first_row < BLOCK_ROWS ? row_count - first_row : BLOCK_ROWS,
                   a + first_row * product->inner, product->transposed ? b + offset : b,
                   product->transposed ? c : c + offset);
  }
}

void rl_transpose(int row_count, int column_count, const float *source, float *destination) {
  initialize_libxsmm();
  libxsmm_otrans(destination, source, sizeof *destination, column_count, row_count, column_count, row_count);
}

#else
// The Fortran names, because GSL's slow BLAS defines the cblas_ ones too and may be linked first.
void sgemm_(const char *transpose_a, const char *transpose_b, const int *m, const int *n, const int *k,
            const float *alpha, const float *a, const int *lda, const float *b, const int *ldb, const float *beta,
            float *c, const int *ldc);
void somatcopy_(const char *order, const char *transpose, const int *row_count, const int *column_count,
                const float *alpha, const float *a, const int *lda, float *b, const int *ldb);
void openblas_set_num_threads(int count);

static void use_one_thread() {
  openblas_set_num_threads(1);
}

void rl_multiply(RlProduct *product, int row_count, const float *a, const float *b, float *c) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, use_one_thread);
  const int inner = product->inner, column_count = product->column_count;
  const float one = 1, beta = product->transposed;
  if (product->transposed)
    sgemm_("N", "T", &column_count, &inner, &row_count, &one, b, &column_count, a, &inner, &beta, c, &column_count);
  else
    sgemm_("N", "N", &column_count, &row_count, &inner, &one, b, &column_count, a, &inner, &beta, c, &column_count);
}

void rl_transpose(int row_count, int column_count, const float *source, float *destination) {
  const float one = 1;
  somatcopy_("R", "T", &row_count, &column_count, &one, source, &column_count, destination, &row_count);
}
#endif
