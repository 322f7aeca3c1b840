#include "../ops.h"
#include "launch.h"

namespace tinyops {

constexpr int kTile = 32;
constexpr int kTileRows = 8;

// Goes through a shared tile so that both the reads and the writes are coalesced.
__global__ void transpose_kernel(const float* in, float* out, int rows, int cols) {
  __shared__ float tile[kTile][kTile + 1];  // The extra column avoids bank conflicts.

  int col = blockIdx.x * kTile + threadIdx.x;
  int row = blockIdx.y * kTile + threadIdx.y;
#pragma unroll
  for (int j = 0; j < kTile; j += kTileRows) {
    if (col < cols && row + j < rows) {
      tile[threadIdx.y + j][threadIdx.x] = in[(row + j) * cols + col];
    }
  }
  __syncthreads();

  col = blockIdx.y * kTile + threadIdx.x;
  row = blockIdx.x * kTile + threadIdx.y;
#pragma unroll
  for (int j = 0; j < kTile; j += kTileRows) {
    if (col < rows && row + j < cols) {
      out[(row + j) * rows + col] = tile[threadIdx.x][threadIdx.y + j];
    }
  }
}

void transpose(const Tensor& x, Tensor& out) {
  require(x.rank() == 2, "transpose: x must be a matrix");
  if (x.numel() == 0) return;
  int rows = x.size(0), cols = x.size(1);
  dim3 block(kTile, kTileRows);
  dim3 grid(ceil_div(cols, kTile), ceil_div(rows, kTile));
  transpose_kernel<<<grid, block>>>(x.data<float>(), out.data<float>(), rows, cols);
  check_launch("transpose");
}

}  // namespace tinyops
