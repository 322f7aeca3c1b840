#include <algorithm>

#include "../ops.h"
#include "launch.h"

namespace tinyops {
namespace {

template <int BlockSize>
__global__ void sum_kernel(const float* __restrict__ x, float* __restrict__ total, int n) {
  __shared__ float partial[BlockSize];
  const int tid = threadIdx.x;
  const int stride = gridDim.x * BlockSize;

  float acc = 0.0f;
  for (int i = blockIdx.x * BlockSize + tid; i < n; i += stride) {
    acc += x[i];
  }
  partial[tid] = acc;
  __syncthreads();

  for (int half = BlockSize / 2; half > 0; half >>= 1) {
    if (tid < half) partial[tid] += partial[tid + half];
    __syncthreads();
  }
  if (tid == 0) atomicAdd(total, partial[0]);
}

}  // namespace

void sum(const Tensor& x, Tensor& out) {
  require(out.numel() == 1, "sum: out must have one element");
  cudaMemsetAsync(out.data<float>(), 0, sizeof(float));
  const int n = static_cast<int>(x.numel());
  if (n == 0) return;
  const int blocks = std::min(ceil_div(n, kThreads), kMaxBlocks);
  sum_kernel<kThreads><<<blocks, kThreads>>>(x.data<float>(), out.data<float>(), n);
  check_launch("sum");
}

}  // namespace tinyops
