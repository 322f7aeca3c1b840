// A line that ends with a rule's name has that finding. No other line has any.
#include "paddle/common/enforce.h"
#include "tensor.h"

__global__ void through_macros(float* out) {
  int i = BLOCK_ID_X * BLOCK_NUM_X + THREAD_ID_X;  // thread-index
  int lane = THREAD_ID_Y * BLOCK_NUM_X + THREAD_ID_X;
  out[i + lane] = 0;
}

__global__ void loop_macros(float* out, int64_t numel) {
  CUDA_KERNEL_LOOP(i, numel) { out[i] = 0; }  // loop-counter
  int rows = out[0], cols = out[1];
  CUDA_KERNEL_LOOP(k, rows * cols) { out[k] = 0; }  // product-overflow
  CUDA_KERNEL_LOOP_TYPE(j, numel, int64_t) { out[j] = 0; }
}

PADDLE_API void enforced(const Tensor& t, const Tensor& other) {
  PADDLE_ENFORCE_LE_INT_MAX(t.numel(), "numel");
  int n = t.numel();
  int rows = t.dims()[0];
  PADDLE_ENFORCE_EQ(other.numel() < INT_MAX, true, errors::InvalidArgument("too large"));
  int m = other.numel();
}

template <typename Context>
void allocated_with_a_context(const Context& dev_ctx, const DenseTensor& x, int slots) {
  DenseTensor flags = phi::Empty<int>(dev_ctx, {slots});
  int few = flags.numel();
  DenseTensor copy = phi::Empty<int>(dev_ctx, {x.numel()});
  int many = copy.numel();  // narrowing
}

struct ZeroAt {
  HOSTDEVICE void operator()(int i) const { out[i] = 0; }
  float* out;
};
void ByRange(const phi::GPUContext& ctx, const phi::DenseTensor& x, float* out) {
  phi::funcs::ForRange<phi::GPUContext> for_range(ctx, x.numel());
  for_range(ZeroAt{out});  // narrowing
}
void IntoAnArray(const phi::DenseTensor& x) {
  phi::Array<int, 9> sizes;
  sizes[0] = x.numel();  // narrowing
}
float LastOfTwo(const phi::DenseTensor& x, const float* data) {
  auto dims = common::vectorize<int>(x.dims());
  return data[dims[0] * dims[1] - 1];  // product-overflow
}
