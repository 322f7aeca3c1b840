#include <cmath>

#include "../ops.h"

namespace tinyops {

static void normalize_row(const float* in, float* out, int length, float epsilon) {
  double mean = 0, variance = 0;
  for (int i = 0; i < length; ++i) mean += in[i];
  mean /= length;
  for (int i = 0; i < length; ++i) variance += (in[i] - mean) * (in[i] - mean);
  const double scale = 1 / std::sqrt(variance / length + epsilon);
  for (int i = 0; i < length; ++i) out[i] = (in[i] - mean) * scale;
}

void layer_norm(const Tensor& x, float epsilon, Tensor& out) {
  require(x.dims() == out.dims(), "layer_norm: x and out differ in shape");
  if (x.numel() == 0) return;
  int last_axis = x.rank() - 1;
  int width = x.size(last_axis);
  int rows = x.numel() / width;
  for (int row = 0; row < rows; ++row) {
    int offset = row * width;
    normalize_row(x.data<float>() + offset, out.data<float>() + offset, width, epsilon);
  }
}

}  // namespace tinyops
