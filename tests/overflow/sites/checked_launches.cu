#include "tensor.h"

static __global__ void by_product(float* p, int cols) {
  const int row = blockIdx.x;
  for (int col = threadIdx.x; col < cols; col += blockDim.x) p[row * cols + col] = 0;
}
static __device__ void clear(float* p, int row, int cols) { p[row * cols] = 0; }
static __global__ void by_tensor(float* p, int rows, int cols) {
  for (int row = 0; row < rows; ++row) clear(p, row, cols);
}
static __global__ void once_unchecked(float* p, int cols) {
  const int row = blockIdx.x;
  p[row * cols] = 0;  // product-overflow
}
static __global__ void on_another_axis(float* p, int cols) {
  const int row = blockIdx.x;
  p[row * cols] = 0;  // product-overflow
}

void launch(float* p, int rows, int cols, int batch) {
  once_unchecked<<<rows, 256>>>(p, cols);
  assert(static_cast<int64_t>(rows) * cols <= INT_MAX);
  by_product<<<rows, 256>>>(p, cols);
  once_unchecked<<<rows, 256>>>(p, cols);
  on_another_axis<<<batch, 256>>>(p, cols);
}
void launch_on(float* p, const Tensor& t) {
  assert(t.numel() <= INT_MAX);
  const int rows = t.dims()[0], cols = t.dims()[1];
  by_tensor<<<1, 1>>>(p, rows, cols);
}
