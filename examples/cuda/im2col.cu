#include <algorithm>

#include "../ops.h"
#include "launch.h"

namespace tinyops {

// Each step of the loop copies one window of one channel.
__global__ void im2col_kernel(int num_windows, const float* image, int height, int width, int ksize,
                              int stride, int pad, int out_h, int out_w, float* columns) {
  CUDA_KERNEL_LOOP(index, num_windows) {
    int out_x = index % out_w;
    int line = index / out_w;
    int out_y = line % out_h;
    int channel = line / out_h;
    int y0 = out_y * stride - pad;
    int x0 = out_x * stride - pad;

    const float* src = image + channel * height * width;
    float* dst = columns + (channel * ksize * ksize * out_h + out_y) * out_w + out_x;
    for (int dy = 0; dy < ksize; ++dy) {
      for (int dx = 0; dx < ksize; ++dx) {
        int y = y0 + dy;
        int x = x0 + dx;
        bool inside = y >= 0 && y < height && x >= 0 && x < width;
        *dst = inside ? src[y * width + x] : 0.0f;
        dst += out_h * out_w;
      }
    }
  }
}

void im2col(const Tensor& image, Window window, Tensor& out) {
  require(image.rank() == 3, "im2col: image must be [c, h, w]");
  if (out.numel() == 0) return;
  int channels = image.size(0);
  int height = image.size(1);
  int width = image.size(2);
  int out_h = (height + 2 * window.pad - window.size) / window.stride + 1;
  int out_w = (width + 2 * window.pad - window.size) / window.stride + 1;

  int num_windows = channels * out_h * out_w;
  int blocks = std::min(ceil_div(num_windows, kThreads), kMaxBlocks);
  im2col_kernel<<<blocks, kThreads>>>(num_windows, image.data<float>(), height, width, window.size,
                                      window.stride, window.pad, out_h, out_w, out.data<float>());
  check_launch("im2col");
}

}  // namespace tinyops
