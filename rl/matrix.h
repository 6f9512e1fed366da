// Matrix products, on LIBXSMM or OpenBLAS. Matrices are dense and row-major.
#pragma once

// c = a b, where a is rows x inner and b is inner x columns.
// If transposed, c += a' b, where b is rows x columns and c is inner x columns.
typedef struct {
  bool transposed;
  int inner, column_count;

  // The kernel last used, cached because dispatch costs as much as a small product. Initially zero.
  void (*kernel)();
  int kernel_rows;
} RlProduct;

// `row_count` is the batch size, which may differ from call to call.
void rl_multiply(RlProduct *product, int row_count, const float *a, const float *b, float *c);

// `source` is `row_count` x `column_count`.
void rl_transpose(int row_count, int column_count, const float *source, float *destination);
