#include "../ops.h"
#include "launch.h"

namespace tinyops {

// grid.y picks the sample, and grid.x covers its elements.
static __global__ void batched_affine_kernel(const float* x, const float* scale, const float* shift,
                                             float* out, int sample_size) {
  int b = blockIdx.y;
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= sample_size) return;
  x += b * sample_size;
  out += b * sample_size;
  out[i] = x[i] * scale[b] + shift[b];
}

void batched_affine(const Tensor& x, const Tensor& scale, const Tensor& shift, Tensor& out) {
  require(scale.numel() == x.size(0) && shift.numel() == x.size(0),
          "batched_affine: scale and shift must have one element for each sample");
  if (x.numel() == 0) return;
  int batch = static_cast<int>(x.size(0));
  int sample_size = static_cast<int>(x.numel() / batch);

  dim3 grid;
  grid.x = (sample_size + kThreads - 1) / kThreads;
  grid.y = batch;
  batched_affine_kernel<<<grid, kThreads>>>(x.data<float>(), scale.data<float>(),
                                            shift.data<float>(), out.data<float>(), sample_size);
  check_launch("batched_affine");
}

}  // namespace tinyops
