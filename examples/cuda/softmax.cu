#include <cfloat>

#include "../ops.h"
#include "launch.h"

namespace tinyops {

constexpr int kWarpSize = 32;
constexpr int kRowsPerBlock = 4;

__device__ __forceinline__ float warp_max(float value) {
  for (int mask = kWarpSize / 2; mask > 0; mask /= 2) {
    value = fmaxf(value, __shfl_xor_sync(0xffffffff, value, mask));
  }
  return value;
}

__device__ __forceinline__ float warp_sum(float value) {
  for (int mask = kWarpSize / 2; mask > 0; mask /= 2) {
    value += __shfl_xor_sync(0xffffffff, value, mask);
  }
  return value;
}

// One warp a row.
__global__ void softmax_kernel(const float* __restrict__ x, float* __restrict__ y, int rows,
                               int cols) {
  const int lane = threadIdx.x;
  const int row = blockIdx.x * blockDim.y + threadIdx.y;
  if (row >= rows) return;
  const int base = row * cols;

  float peak = -FLT_MAX;
  for (int c = lane; c < cols; c += kWarpSize) peak = fmaxf(peak, x[base + c]);
  peak = warp_max(peak);

  float total = 0.0f;
  for (int c = lane; c < cols; c += kWarpSize) total += expf(x[base + c] - peak);
  const float scale = 1.0f / warp_sum(total);

  for (int c = lane; c < cols; c += kWarpSize) y[base + c] = expf(x[base + c] - peak) * scale;
}

void softmax(const Tensor& x, Tensor& out) {
  require(x.dims() == out.dims(), "softmax: x and out differ in shape");
  if (x.numel() == 0) return;
  const int cols = x.size(-1);
  const int rows = x.numel() / cols;
  const dim3 block(kWarpSize, kRowsPerBlock);
  softmax_kernel<<<ceil_div(rows, kRowsPerBlock), block>>>(x.data<float>(), out.data<float>(), rows,
                                                           cols);
  check_launch("softmax");
}

}  // namespace tinyops
