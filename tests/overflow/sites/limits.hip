// A line that ends with a rule's name has that finding. No other line has any.
#include "tensor.h"
__global__ void other() {}

void launch(const Tensor& t) {
  other<<<1, dim3(1, 1, std::min<int64_t>(t.dims()[0], 1024))>>>();
  other<<<dim3(1, std::min<int64_t>(t.dims()[0], 1 << 20)), 64>>>();
  if (t.numel() > INT_MAX) throw 1;
  other<<<t.numel(), 2>>>();
  other<<<t.numel(), 256>>>();  // launch-dims
}
