#include "tensor.h"

template <typename Work>
__global__ void each(Work work, int64_t n) {
  int64_t i = int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < n) work(i);
}
struct Narrow {
  __device__ void operator()(int i) const { out[i] = 0; }
  float* out;
};
struct Wide {
  __device__ void operator()(int64_t i) const { out[i] = 0; }
  float* out;
};

void by_a_kernel(const Tensor& t, float* out) {
  each<<<(t.numel() + 1023) / 1024, 1024>>>(Narrow{out}, t.numel());  // narrowing
}
void with_room(const Tensor& t, float* out) {
  each<<<(t.numel() + 1023) / 1024, 1024>>>(Wide{out}, t.numel());
}
void checked(const Tensor& t, float* out) {
  if (t.numel() > 1 << 30) throw 1;
  each<<<(t.numel() + 1023) / 1024, 1024>>>(Narrow{out}, t.numel());
}
void by_a_library(const Tensor& t, float* out) {
  Narrow work{out};
  thrust::for_each_n(thrust::counting_iterator<int64_t>(0), t.numel(), work);  // narrowing
}
void never_called_with_an_index(const Tensor& t, float* out) {
  Narrow work{out};
  vendor_keep(work);
}
