#include "../ops.h"
#include "launch.h"

namespace tinyops {

template <typename T>
__global__ void GatherRowsKernel(const T* table, const int64_t* indices, T* out, int num_indices,
                                 int row_size) {
  int total = num_indices * row_size;
  for (int i = threadIdx.x + blockIdx.x * blockDim.x; i < total; i += gridDim.x * blockDim.x) {
    int out_row = i / row_size;
    int column = i - out_row * row_size;
    int table_row = indices[out_row];
    out[i] = table[table_row * row_size + column];
  }
}

void gather(const Tensor& table, const Tensor& indices, Tensor& out) {
  require(table.rank() >= 1, "gather: table must have at least one axis");
  if (out.numel() == 0) return;
  int row_size = 1;
  for (int axis = 1; axis < table.rank(); ++axis) {
    row_size *= table.size(axis);
  }
  int num_indices = indices.numel();

  int threads = 512;
  int blocks = (num_indices * row_size + threads - 1) / threads;
  if (blocks > kMaxBlocks) blocks = kMaxBlocks;
  GatherRowsKernel<<<blocks, threads>>>(table.data<float>(), indices.data<int64_t>(),
                                        out.data<float>(), num_indices, row_size);
  check_launch("gather");
}

}  // namespace tinyops
