#include "../ops.h"
#include "launch.h"

namespace tinyops {

__global__ void axpy_kernel(int n, float alpha, const float* x, const float* y, float* out) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) out[i] = alpha * x[i] + y[i];
}

void axpy(float alpha, const Tensor& x, const Tensor& y, Tensor& out) {
  require(x.dims() == y.dims(), "axpy: x and y differ in shape");
  int n = x.numel();
  if (n == 0) return;
  int blocks = (n + kThreads - 1) / kThreads;
  axpy_kernel<<<blocks, kThreads>>>(n, alpha, x.data<float>(), y.data<float>(), out.data<float>());
  check_launch("axpy");
}

}  // namespace tinyops
