// A line that ends with a rule's name has that finding. No other line has any.
#include <torch/extension.h>

void sizes(const torch::Tensor& x, const at::Tensor& small) {
  int rows = x.size(0);  // narrowing
  int pitch = x.stride(0);  // narrowing
  int last = x.sizes().back();  // narrowing
  use(x.packed_accessor32<float, 2>());  // narrowing
  int rank = x.dim();
  int device = x.get_device();
  int width = x.element_size();
  if (at::cuda::detail::canUse32BitIndexMath(small)) {
    int fits = small.numel();
    use(small.packed_accessor32<float, 2>());
  }
  TORCH_CHECK(x.numel() <= std::numeric_limits<int32_t>::max(), "x is too large");
  int n = x.numel();
}
