#pragma once

#include <cuda_runtime.h>

#include <stdexcept>
#include <string>

#define CUDA_KERNEL_LOOP(i, n) \
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < (n); i += blockDim.x * gridDim.x)

namespace tinyops {

constexpr int kThreads = 256;
// Enough to fill any device; kernels with a grid-stride loop launch no more than this.
constexpr int kMaxBlocks = 4096;

inline int ceil_div(int a, int b) { return (a + b - 1) / b; }

inline void check_launch(const char* name) {
  cudaError_t error = cudaGetLastError();
  if (error != cudaSuccess) {
    throw std::runtime_error(std::string(name) + ": " + cudaGetErrorString(error));
  }
}

}  // namespace tinyops
