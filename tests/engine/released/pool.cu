#include <torch/extension.h>

#define EACH(i, n) \
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < (n); i += blockDim.x * gridDim.x)
#define THREAD() (blockIdx.x * blockDim.x + threadIdx.x)
#define CUDA_1D_KERNEL_LOOP(i, n) EACH(i, n)

__global__ void scale(float* x, int count) {
  CUDA_1D_KERNEL_LOOP(index, count) { x[index] *= 2; }
}

void scale_all(at::Tensor x) {
  int count = x.numel();
  scale<<<1024, 256>>>(x.data_ptr<float>(), count);
}

__global__ void fill(float* x, int64_t total) {
  const int64_t at = THREAD();
  if (at < total) x[at] = 1;
}

void fill_all(at::Tensor x) {
  fill<<<(x.numel() + 255) / 256, 256>>>(x.data_ptr<float>(), x.numel());
}

at::Tensor flat_copy(at::Tensor x) {
  int rows = x.size(0);
  int cols = x.size(1);
  return at::empty({rows * cols}, x.options());
}

__global__ void zero(float* x, int rows, int cols) {
  const int r = blockIdx.x;
  for (int c = threadIdx.x; c < cols; c += blockDim.x) x[r * cols + c] = 0;
}

void clear(at::Tensor x) {
  int height = x.size(0);
  int width = x.size(1);
  zero<<<height, 256>>>(x.data_ptr<float>(), height, width);
}
