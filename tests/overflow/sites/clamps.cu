#include "tensor.h"
__global__ void other() {}

void cut_down(const Tensor& t, bool wide) {
  int64_t rows1 = t.dims()[0], rows2 = rows1, rows3 = rows1, rows4 = rows1, rows5 = rows1, layers = 1;
  if (rows1 >= 65536) rows1 = 65535;
  other<<<dim3(1, rows1), 32>>>();
  if (65535 < rows2) rows2 = 65535;
  other<<<dim3(1, rows2), 32>>>();
  if (rows3 > 65535) {
    layers = 1024;
    rows3 = (rows3 + layers - 1) / layers;
    rows3 = rows3 > 65535 ? 65535 : rows3;
  }
  other<<<dim3(1, rows3), 32>>>();
  while (rows4 > 65535) rows4 /= 2;
  other<<<dim3(1, rows4), 32>>>();
  if (rows5 >= 65536) rows5 = wide ? 1024 : 256;
  other<<<dim3(1, rows5), 32>>>();
}

void still_too_large(const Tensor& t, bool wide) {
  int64_t rows1 = t.dims()[0], rows2 = rows1, rows3 = rows1, rows4 = rows1, rows5 = rows1, rows6 = rows1, rows7 = rows1, rows8 = rows1;
  if (rows1 > 65535) rows1 = rows1 / 2;
  other<<<dim3(1, rows1), 32>>>();  // launch-dims
  if (rows2 > 65536) rows2 = 65535;
  other<<<dim3(1, rows2), 32>>>();  // launch-dims
  if (rows3 < 65535) rows3 = 65535;
  other<<<dim3(1, rows3), 32>>>();  // launch-dims
  if (rows4 > 65535) {
    if (wide) rows4 = 65535;
  }
  other<<<dim3(1, rows4), 32>>>();  // launch-dims
  while (rows5 > 65535) {
    if (rows5 % 2) break;
    rows5 /= 2;
  }
  other<<<dim3(1, rows5), 32>>>();  // launch-dims
  if (wide)
    if (rows6 > 65535) rows6 = 1;
  other<<<dim3(1, rows6), 32>>>();  // launch-dims
  if (rows7 > 65535) rows7 = 1;
  rows7 *= 4;
  other<<<dim3(1, rows7), 32>>>();  // launch-dims
  if (rows8 >= 65536) rows8 = 65536;
  other<<<dim3(1, rows8), 32>>>();  // launch-dims
}

int devices(const std::vector<int>& dev_ids) { return dev_ids.size(); }

__device__ int64_t own_index() { return int64_t{blockIdx.x} * blockDim.x + threadIdx.x; }
__global__ void by_a_helper(float* out, int64_t n) {
  if (int64_t i = own_index(); i < n) out[i] = 0;
}
void launches_by_a_helper(const Tensor& t, float* out) {
  by_a_helper<<<std::min<int64_t>(8192, (t.numel() + 127) / 128), 128>>>(out, t.numel());  // launch-dims
}
