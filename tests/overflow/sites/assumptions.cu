// A line that ends with a rule's name has that finding. No other line has any.
#include "tensor.h"

void keep(int value) {}

// A name hides nothing that the code shows.

__global__ void gru_step(float* gates, int frame_size) {
  const int frame_idx = blockIdx.x * blockDim.x + threadIdx.x;  // thread-index
  if (frame_idx < frame_size) gates[frame_idx] = 0;
}

void cholesky(const Tensor& t) { vendor_count(t.dims()[1]); }  // narrowing

float random_scale(const float* scales, const Tensor& t, bool nchw) {
  const int num_heads = t.dims()[0], kernel_size = t.dims()[1];
  return scales[num_heads * kernel_size];  // product-overflow
}

// It bounds a value whose origin is out of view.

void out_of_view(float* out, int num_heads, int head_dim, int rank, int tile, int64_t axis,
                 int64_t channels, int64_t rows, int64_t numel, int64_t grid_size, int64_t other) {
  out[num_heads * head_dim] = 0;
  out[rank * tile] = 0;
  keep(axis);
  keep(channels);
  keep(grid_size);
  keep(other);
  vendor_count(rows);  // narrowing
  vendor_count(numel);  // narrowing
}

void lists(const int64_t* sizes, const int64_t* kernel_sizes, const std::vector<int64_t>& indices) {
  int64_t total = 0;
  for (int i = 0; i < 4; ++i) total += sizes[i];
  int kept = total;  // narrowing
  int window = kernel_sizes[0];
  int items = indices.size();  // narrowing
}

void quotients(float* out, int n, int step, int index, int cols) {
  for (int i = 0; i < n / step; ++i) out[i * step] = 0;
  out[index / cols * cols + index % cols] = 0;
}

int multiprocessor_count();
void pick_blocks(int* blocks) { *blocks = 4 * multiprocessor_count(); }
__global__ void resident(float* out, int64_t n) {
  for (int64_t i = threadIdx.x; i < n; i += gridDim.x * blockDim.x) out[i] = 0;
}
void launch_resident(float* out, int64_t n) {
  int blocks = 1;
  pick_blocks(&blocks);
  resident<<<blocks, 256>>>(out, n);
}

__global__ void nothing() {}
void launch_attention(int batch_size, int channels, int num_heads, int rows, int max_grid_y) {
  nothing<<<dim3(1, num_heads, channels), 32>>>();
  nothing<<<dim3(1, batch_size), 32>>>();  // launch-dims
  if (rows <= max_grid_y) nothing<<<dim3(1, rows), 32>>>();
  if (rows > max_grid_y) nothing<<<dim3(1, rows), 32>>>();  // launch-dims
}

void launch_elsewhere(dim3 grid);
void guarded_grid(int rows, int cols) {
  dim3 grid(1, rows,
            cols);  // launch-dims
  if (grid.y <= 65535) launch_elsewhere(grid);
}

// Values that look like sizes and are none.

uint32_t halves(const Tensor& t) {
  const uint64_t count = t.numel();
  const uint32_t low = static_cast<uint32_t>(count);
  const uint32_t high = static_cast<uint32_t>(count >> 32);
  return low ^ high;
}

int logarithm(const Tensor& t) {
  int bits = 0;
  while ((int64_t{1} << bits) < t.numel()) ++bits;
  return bits;
}

void vectors(int count) {
  const int packs = count / 2;
  nothing<<<(packs + 127) / 128, 128>>>();
  nothing<<<(count + 127) / 128, 128>>>();  // launch-dims
}
