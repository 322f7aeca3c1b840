// A line that ends with a rule's name has that finding. No other line has any.
#include "tensor.h"

constexpr int kTile = 16;

__global__ void indices(float* out, int64_t n) {
  int classic = blockIdx.x * blockDim.x + threadIdx.x;  // thread-index
  int64_t declared_wide = threadIdx.x + blockDim.x * blockIdx.x;  // thread-index
  size_t stride = gridDim.x * blockDim.x;  // thread-index
  int tiled = blockIdx.x * kTile + threadIdx.x;  // thread-index
  int64_t right = static_cast<int64_t>(blockIdx.x) * blockDim.x + threadIdx.x;
  int row = blockIdx.y * blockDim.y + threadIdx.y;
  int lane = threadIdx.y * blockDim.x + threadIdx.x;
  int warp = threadIdx.x / 32 * kTile;
  out[classic + declared_wide + stride + tiled + right + row + lane + warp] = 0;
}

__device__ int place_in_tile(int lane);
__device__ int wrapped(int block);

template <int Width>
__global__ void on_chip(float* out, int cols, int stride) {
  __shared__ float tile[kTile * kTile];
  extern __shared__ float scratch[];
  tile[threadIdx.y * kTile + threadIdx.x] = 0;
  scratch[blockIdx.y * cols] = 0;
  out[blockIdx.y * Width + threadIdx.x * stride] = 0;
  out[blockIdx.x * cols] = 0;  // product-overflow
  constexpr int steps = step_count<Width>();
  out[steps * stride] = 0;
  out[place_in_tile(threadIdx.x) * stride] = 0;
  out[wrapped(blockIdx.x) * stride] = 0;  // product-overflow
  int seed = blockIdx.x * blockDim.x + threadIdx.x;
  curand_init(1, seed, 0, nullptr);
}
template __global__ void on_chip<8>(float*, int, int);

__global__ void bounded_launches(float* out) { out[blockIdx.x * blockDim.x + threadIdx.x] = 0; }

__global__ void checked_count(float* out, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) out[i] = 0;
}

__global__ void one_open_launch(float* out) {
  out[blockIdx.x * blockDim.x + threadIdx.x] = 0;  // thread-index
}

__global__ void capped_grid(float* out, int64_t n) {
  const int first = blockIdx.x * blockDim.x + threadIdx.x;
  for (int i = first; i < n; i += gridDim.x * blockDim.x) out[i] = 0;  // loop-counter
}

template <typename IndexT>
__global__ void dispatched(float* out, IndexT n) {
  const IndexT i = static_cast<IndexT>(blockIdx.x) * blockDim.x + threadIdx.x;
  if (i < n) out[i] = 0;
}

__global__ void per_head(float* out) { out[blockIdx.x * kTile + threadIdx.x] = 0; }

__global__ void counts(int* total, int64_t n) {
  const int64_t i = static_cast<int64_t>(blockIdx.x) * blockDim.x + threadIdx.x;
  if (i < n) atomicMax(total, i);  // narrowing
}

void kernels_take_their_ranges_from_launches(const Tensor& t, float* out, int num_heads) {
  bounded_launches<<<64, 256>>>(out);
  bounded_launches<<<std::min<int64_t>(t.numel(), 4096), 256>>>(out);  // launch-dims
  one_open_launch<<<64, 256>>>(out);
  one_open_launch<<<(t.numel() + 255) / 256, 256>>>(out);
  capped_grid<<<1024, 256>>>(out, t.numel());
  per_head<<<num_heads, kTile>>>(out);
  if (t.numel() < INT_MAX - 256) {
    dispatched<int><<<(t.numel() + 255) / 256, 256>>>(out, t.numel());
  } else {
    dispatched<int64_t><<<(t.numel() + 255) / 256, 256>>>(out, t.numel());
  }
  const int64_t n = t.numel();
  if (n > INT_MAX - 256) return;
  checked_count<<<(n + 255) / 256, 256>>>(out, n);
}

void launches(const Tensor& t, void** arguments, int batch, int n, int rank) {
  other<<<t.numel(), 1>>>();  // launch-dims
  other<<<dim3(1, batch), 1>>>();  // launch-dims
  dim3 braced{1, 1, static_cast<unsigned>(t.dims()[0])};  // launch-dims
  other<<<braced, 1>>>();
  dim3 assigned;
  assigned.y = t.dims()[0];  // launch-dims
  other<<<assigned, 1>>>();
  other<<<1, t.dims()[1]>>>();  // launch-dims
  cudaLaunchKernel(other, dim3(1, batch), dim3(32), arguments, 0, 0);  // launch-dims
  hipLaunchKernelGGL(other, dim3(1, 1, batch), dim3(32), 0, 0);  // launch-dims
  other<<<(n + 255) / 256, 256>>>();  // launch-dims
  other<<<batch, 256>>>();
  other<<<dim3(1, rank), 256>>>();
  other<<<dim3(1, std::min(batch, 65535)), 256>>>();
  if (batch <= 65535) other<<<dim3(1, batch), 256>>>();
  if (t.numel() <= UINT32_MAX) other<<<t.numel(), 1>>>();  // launch-dims
}

static dim3 shape_of_launch(int64_t rows) { return dim3(1, rows); }  // launch-dims
static void start(dim3 where) { other<<<where, 1>>>(); }
struct Config { dim3 grid, block; };

void grids_built_elsewhere(const Tensor& t, Config* config) {
  other<<<shape_of_launch(t.dims()[0]), 1>>>();
  start(dim3(1, t.dims()[0]));  // launch-dims
  dim3 copied(1, t.dims()[0]);  // launch-dims
  start(copied);
  config->grid.y = t.dims()[0];  // launch-dims
  config->grid = dim3(1, 1, t.dims()[0]);  // launch-dims
  other<<<config ? dim3(1, t.dims()[0]) : dim3(1), 1>>>();  // launch-dims
  other<<<dim3(1, std::min<int64_t>(t.dims()[0], properties.maxGridSize[1])), 1>>>();
  dim3 validated(1, t.dims()[0]);
  if (VerifyLaunchConfig(validated)) other<<<validated, 1>>>();
  dim3 extents(1, t.dims()[0]);
  other<<<1, 1>>>(extents);
}

__global__ void per_channel(float* out) { out[blockIdx.x * blockDim.x + threadIdx.x] = 0; }
__global__ void resident(float* out) { out[blockIdx.x * blockDim.x + threadIdx.x] = 0; }

void short_launches(float* out, int64_t channels) {
  per_channel<<<(channels + 255) / 256, 256>>>(out);
  int grid_size = 0;
  cudaOccupancyMaxActiveBlocksPerMultiprocessor(&grid_size, other, 256, 0);
  resident<<<grid_size, 256>>>(out);
}

__global__ void fill_small(float* out) { out[blockIdx.x * blockDim.x + threadIdx.x] = 0; }

void dispatched_by_hand(float* out, int64_t blocks) {
  if (blocks * 256 > std::numeric_limits<unsigned int>::max()) {
    fill_large<<<1024, 256>>>(out);
  } else {
    fill_small<<<blocks, 256>>>(out);
  }
}

#define GLOBAL_INDEX (blockIdx.x * blockDim.x + threadIdx.x)  // thread-index
#define WIDE_INDEX (static_cast<int64_t>(blockIdx.x) * blockDim.x + threadIdx.x)

template <typename Index, int kUnroll>
__global__ void through_a_local_array(float* out, const Index* rows, int cols) {
  Index starts[kUnroll];
  for (int i = 0; i < kUnroll; ++i) starts[i] = rows[i] * cols;  // product-overflow
  for (int i = 0; i < kUnroll; ++i) out[starts[i] + threadIdx.x] = 0;
}
void gather_rows(const Tensor& t, float* out, const int* rows) {
  assert(t.dims()[1] <= INT_MAX);
  through_a_local_array<int, 4><<<1, 32>>>(out, rows, t.dims()[1]);
}

__device__ float* tile_start(float* p, int stride, const cutlass::MatrixCoord& tile) {
  return p + tile.row() * stride;  // product-overflow
}
