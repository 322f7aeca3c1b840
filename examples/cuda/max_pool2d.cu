#include <cfloat>

#include "../ops.h"
#include "launch.h"

namespace tinyops {

template <typename T>
__global__ void max_pool2d_kernel(const int count, const T* input, const int channels,
                                  const int height, const int width, const int out_height,
                                  const int out_width, const int ksize, const int stride,
                                  const int pad, T* output) {
  const int index = blockIdx.x * blockDim.x + threadIdx.x;
  if (index >= count) return;

  const int ox = index % out_width;
  const int oy = (index / out_width) % out_height;
  const int c = (index / out_width / out_height) % channels;
  const int n = index / out_width / out_height / channels;

  int top = oy * stride - pad;
  int left = ox * stride - pad;
  const int bottom = min(top + ksize, height);
  const int right = min(left + ksize, width);
  top = max(top, 0);
  left = max(left, 0);

  const T* plane = input + (n * channels + c) * height * width;
  T best = -FLT_MAX;
  for (int y = top; y < bottom; ++y) {
    for (int x = left; x < right; ++x) {
      const T value = plane[y * width + x];
      if (value > best) best = value;
    }
  }
  output[index] = best;
}

void max_pool2d(const Tensor& x, Window window, Tensor& out) {
  require(x.rank() == 4 && out.rank() == 4, "max_pool2d: x and out must be [n, c, h, w]");
  if (out.numel() == 0) return;
  const int batch = x.dims()[0];
  const int channels = x.dims()[1];
  const int height = x.dims()[2];
  const int width = x.dims()[3];
  const int out_height = out.dims()[2];
  const int out_width = out.dims()[3];

  const int count = batch * channels * out_height * out_width;
  max_pool2d_kernel<float><<<ceil_div(count, kThreads), kThreads>>>(
      count, x.data<float>(), channels, height, width, out_height, out_width, window.size,
      window.stride, window.pad, out.data<float>());
  check_launch("max_pool2d");
}

}  // namespace tinyops
