#include "../ops.h"
#include "launch.h"

namespace tinyops {

// Sees the tensor as [outer, length, inner], and reverses the middle axis.
__global__ void flip_kernel(const float* in, float* out, int64_t numel, int length, int inner) {
  int idx = blockDim.x * blockIdx.x + threadIdx.x;
  if (idx < numel) {
    int k = idx % inner;
    int j = idx / inner % length;
    int i = idx / (inner * length);
    out[idx] = in[(i * length + (length - 1 - j)) * inner + k];
  }
}

void flip(const Tensor& x, int axis, Tensor& out) {
  require(axis >= 0 && axis < x.rank(), "flip: no such axis");
  auto numel = x.numel();
  if (numel == 0) return;
  int inner = 1;
  for (int d = axis + 1; d < x.rank(); d++) inner *= x.size(d);

  dim3 grid((numel + kThreads - 1) / kThreads);
  flip_kernel<<<grid, kThreads>>>(x.data<float>(), out.data<float>(), numel, x.size(axis), inner);
  check_launch("flip");
}

}  // namespace tinyops
