// A line that ends with a rule's name has that finding. No other line has any.
#include "tensor.h"

struct Grid { int64_t ne[4]; };
int64_t grid_nrows(const Grid& grid);
void keep(int value) {}

// Part of an offset is small where the operator shows that there are more axes.

__device__ float bilinear(const float* plane, int h_low, int w_low, int data_width) {
  return plane[h_low * data_width + w_low];
}

__device__ float any_matrix(const float* data, int y, int x, int width) {
  return data[y * width + x];  // product-overflow
}

__device__ float nchw(const float* data, int c, int in_h, int in_w, int h, int w) {
  return data[(c * in_h + h) * in_w + w];  // product-overflow
}

__global__ void attend(float* out, const int* lengths, int seq_len, int num_heads, int head_dim,
                       int batch_stride, int rest) {
  const int bi = blockIdx.y;
  const int first = blockIdx.x * 64;
  out[0] = lengths[bi * seq_len + first];
  out[bi * seq_len * head_dim] = 0;
  out[bi * seq_len * num_heads * head_dim] = 0;  // product-overflow
  out[bi * batch_stride] = 0;  // product-overflow
  out[bi * rest] = 0;  // product-overflow
}

__global__ void gru_step(float* gates, int frame_size, int batch_size) {
  const int frame_idx = blockIdx.x * blockDim.x + threadIdx.x;
  int batch_idx = 0;
  batch_idx = blockIdx.y * blockDim.y + threadIdx.y;
  if (frame_idx < frame_size) gates[batch_idx * frame_size + frame_idx] = 0;
}

__global__ void by_token(float* out, int hidden_size, int dim) {
  out[blockIdx.y * hidden_size] = 0;
  const int row = blockIdx.x;
  out[row * hidden_size] = 0;  // product-overflow
  out[row * dim] = 0;  // product-overflow
}

void attention_of_tensors(const Tensor& t, float* out, int num_heads) {
  const int64_t rows = t.dims()[0];
  keep(rows);
  for (int i = 0; i < rows; ++i) out[i] = 0;
  const int batch_size = t.dims()[0];  // narrowing
}

void cholesky(const Tensor& t) { vendor_count(t.dims()[1]); }
void flatten(const Tensor& t) { vendor_count(t.dims()[1]); }  // narrowing

// A local that takes one axis is left alone, so its products must not be.

void named_axes(float* out, int64_t rows, int64_t cols, int64_t index) {
  int height = rows;
  int width = cols;
  out[height * width] = 0;  // product-overflow
  int row = index / cols;
  out[row * width] = 0;  // product-overflow
}

static void step_by(float* out, int row, int stride) {
  out[row * stride] = 0;  // product-overflow
}
void named_stride(float* out, int row, int64_t row_stride) { step_by(out, row, row_stride); }

void total_of_axes(const int64_t* sizes, int n) {
  int64_t total = 0;
  for (int i = 0; i < n; ++i) total += sizes[i];
  int kept = total;  // narrowing
}

void rows_of(const Grid& grid, float* out, int ne0, int64_t ne1, int64_t ne2) {
  int count = grid_nrows(grid);
  out[count * ne0] = 0;  // product-overflow
  keep(ne1 * ne2);
}

void negative_axes(const Tensor& t, const int64_t* dims) {
  int chosen = dims[0] + t.dims().extents.size();
}

// Products that cannot outgrow what they came from, or that are no number of elements.

void quotients(float* out, int n, int step, int rows, int cols, int index) {
  for (int i = 0; i < n / step; ++i) out[i * step] = 0;
  out[index / (rows * cols)] = 0;
}

int64_t work(int ntiles_x, int ntiles_y, int rows) { return ntiles_x * ntiles_y * rows; }

void tables(const float* scales, const float* filter, const float* data, int rows, int cols) {
  keep(scales[rows * cols]);
  keep(filter[rows * cols]);
  keep(data[rows * cols]);  // product-overflow
}

template <int Tile>
__device__ void clamped(float* out, int last, int stride) {
  for (int turn = 0; turn < 4; ++turn) {
    int i = (turn + threadIdx.x) % Tile;
    if (last) i = min(i, last);
    out[i * stride] = 0;
  }
}

// Grids that stay on a short axis, or that just fill the device.

__global__ void per_channel(float* means, int channels) {
  const int64_t first = static_cast<int64_t>(blockIdx.x) * blockDim.x + threadIdx.x;
  const int step = blockDim.x * gridDim.x;
  for (int i = first; i < channels; i += step) means[i] = 0;
}

template <int RowsEach>
__global__ void per_row(float* out, int rows, int cols) {
  for (int row = blockIdx.x * RowsEach; row < rows; row += gridDim.x * RowsEach) {
    out[row * cols] = 0;  // product-overflow
  }
}

__global__ void per_column(float* out, int cols) {
  const int col = blockIdx.x * blockDim.x + threadIdx.x;  // thread-index
  if (col < cols) out[col] = 0;
}

__device__ void store_partial(float* partial) { partial[blockIdx.x * 128] = 0; }
__global__ void shared_out(float* partial, int64_t total) {
  partial[blockIdx.x * total / gridDim.x] = 0;
  store_partial(partial);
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

void launch_im2col(int output_height, int output_width) {
  nothing<<<dim3(1, output_height), 32>>>();
  nothing<<<dim3(1, output_width), 32>>>();  // launch-dims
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

void sparse_axes(const Tensor& indices, const Tensor& t, const int64_t* dims, int64_t grid_size) {
  const int64_t ndim = indices.dims()[0];
  for (int i = 0; i < ndim; ++i) keep(i);
  int chosen = dims[0] >= 0 ? dims[0] : t.dims().size() + dims[0];
  int grid = grid_size;
}

void vectors(int count) {
  const int packs = count / 2;
  nothing<<<(packs + 127) / 128, 128>>>();
  nothing<<<(count + 127) / 128, 128>>>();  // launch-dims
  const int threads = 1024 / 4;
  nothing<<<(count + threads - 1) / threads, threads>>>();  // launch-dims
}

static __global__ void block_a_row(float* out, int cols) {
  const int row = blockDim.x * blockIdx.x + threadIdx.x;
  out[row * cols] = 0;  // product-overflow
}
void launch_rows(const Grid& grid, float* out, int cols) {
  block_a_row<<<grid_nrows(grid), dim3(1, 64)>>>(out, cols);
}
