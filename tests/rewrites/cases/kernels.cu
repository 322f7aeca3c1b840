// Device code cannot throw. The format is described in tests/rewrite_cases.py.

//== device_min: exact 1
static __global__ void mark(char* out, int64_t n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  int end = min(i + 1, INT_MAX) > 0 ? i + 1 : 0;
  if (i < n) out[max(end - 1, 0)] = 1;
}
int64_t run(const Tensor& t) {
  mark<<<(t.numel() + 31) / 32, 32>>>(t.data(), t.numel());
  return t.data()[t.numel() - 1];
}

//== device_min_of_unsigned: exact 1
static __global__ void mark(char* out, int64_t n) {
  unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) out[max(i, threadIdx.x)] = 1;
}
int64_t run(const Tensor& t) {
  mark<<<(t.numel() + 31) / 32, 32>>>(t.data(), t.numel());
  return t.data()[t.numel() - 1];
}

//== device_halo: exact 1
static __global__ void mark(char* out, int64_t n) {
  int left = blockIdx.x * blockDim.x + threadIdx.x - 1;
  if (left >= 0 && left < n) out[left] = 1;
}
int64_t run(const Tensor& t) {
  mark<<<t.numel() / 32 + 1, 32>>>(t.data(), t.numel());
  return t.data()[t.numel() - 1];
}

//== device_unsigned_halo: exact 1
static __global__ void mark(char* out, int64_t n) {
  unsigned left = blockIdx.x * blockDim.x + threadIdx.x - 1;
  if (left < n) out[left] = 1;
}
int64_t run(const Tensor& t) {
  mark<<<t.numel() / 32 + 1, 32>>>(t.data(), t.numel());
  return t.data()[t.numel() - 1] + t.data()[-1 + (t.numel() > 0)] * 0;
}

//== device_auto_index: exact 1
static __global__ void mark(char* out, int64_t n) {
  auto left = blockIdx.x * blockDim.x + threadIdx.x - 1;
  if (left < n) out[left] = 1;
}
int64_t run(const Tensor& t) {
  mark<<<t.numel() / 32 + 1, 32>>>(t.data(), t.numel());
  return t.data()[t.numel() - 1];
}

//== device_helper: exact 1
static __device__ void put(char* out, int at) { out[at] = 1; }
static __device__ int global_thread() { return blockIdx.x * blockDim.x + threadIdx.x; }
static __global__ void mark(char* out, int n) {
  const int i = global_thread();
  if (i < n) put(out, i);
}
int64_t run(const Tensor& t) {
  mark<<<(t.numel() + 31) / 32, 32>>>(t.data(), t.numel());
  return t.data()[t.numel() - 1];
}

//== shuffle: exact N - 32
static __global__ void lead(int64_t* out) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  int first = __shfl_sync(0xffffffff, i, 0);
  int next = __shfl_down_sync(0xffffffff, first, i % 2);
  if (threadIdx.x == 0) *out = next;
}
int64_t run(const Tensor& t) {
  int64_t out = 0;
  lead<<<(t.numel() + 31) / 32, 32>>>(&out);
  return out;
}

//== atomic_on_a_small_value: exact 33
static __global__ void count(char* out, int* odd, int64_t n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) out[i] = 1, atomicAdd(odd, i % 2 + 1 - (i & 1));
}
int64_t run(const Tensor& t) {
  int odd = 0;
  count<<<(t.numel() + 31) / 32, 32>>>(t.data(), &odd, t.numel());
  return odd + t.data()[t.numel() - 1];
}

//== atomic_on_the_index: checked N - 1
static __global__ void last(int* out, int64_t n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n && i + 1 == n) atomicAdd(out, i);
}
int64_t run(const Tensor& t) {
  int out = 0;
  last<<<(t.numel() + 31) / 32, 32>>>(&out, t.numel());
  return out;
}

//== atomic_that_is_wide: exact N - 1
static __global__ void last(unsigned long long* out, int64_t n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n && i + 1 == n) atomicAdd(out, i);
}
int64_t run(const Tensor& t) {
  unsigned long long out = 0;
  last<<<(t.numel() + 31) / 32, 32>>>(&out, t.numel());
  return out;
}

//== atomic_on_a_local: checked N
static __global__ void total(int64_t* out, int64_t n) {
  __shared__ int sum;
  sum = n;
  atomicAdd(&sum, 0);
  *out = sum;
}
int64_t run(const Tensor& t) {
  int64_t out = 0;
  total<<<1, 1>>>(&out, t.numel());
  return out;
}

//== index_buffer: checked N - 1
static __global__ void arg_last(int* indices, int64_t n) {
  int64_t i = static_cast<int64_t>(blockIdx.x) * blockDim.x + threadIdx.x;
  if (i >= n) return;
  indices[0] = i;
}
int64_t run(const Tensor& t) {
  int index = 0;
  if (t.dims().size() == 3)
    arg_last<<<1, 32>>>(&index, t.numel());
  else
    arg_last<<<(t.numel() + 31) / 32, 32>>>(&index, t.numel());
  return index;
}

//== index_buffer_holds_the_last_index: exact N - 1 | 2147483648x1
static __global__ void arg_last(int* indices, int64_t n) {
  int64_t i = static_cast<int64_t>(blockIdx.x) * blockDim.x + threadIdx.x;
  if (i < n) indices[0] = i;
}
int64_t run(const Tensor& t) {
  int index = 0;
  arg_last<<<(t.numel() + 31) / 32, 32>>>(&index, t.numel());
  return index;
}

//== index_buffer_of_a_quotient: exact R - 1
static __global__ void row_of(int* rows, int64_t n, int64_t cols) {
  int64_t i = static_cast<int64_t>(blockIdx.x) * blockDim.x + threadIdx.x;
  if (i < n) rows[0] = i / cols;
}
int64_t run(const Tensor& t) {
  int row = 0;
  row_of<<<(t.numel() + 31) / 32, 32>>>(&row, t.numel(), t.dims()[1]);
  return row;
}

//== index_buffer_that_is_optional: exact 1
static __global__ void mark(char* out, int* indices, int64_t n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  out[i] = 1;
  if (indices != nullptr) indices[0] = i;
}
int64_t run(const Tensor& t) {
  mark<<<(t.numel() + 31) / 32, 32>>>(t.data(), nullptr, t.numel());
  return t.data()[t.numel() - 1];
}

//== index_buffer_launched_with_an_effect: kept
static __global__ void arg_last(int* indices, int64_t n) {
  int64_t i = static_cast<int64_t>(blockIdx.x) * blockDim.x + threadIdx.x;
  if (i < n) indices[0] = i;
}
int64_t run(const Tensor& t) {
  int index = 0;
  int64_t n = t.numel();
  arg_last<<<(t.numel() + 31) / 32, 32>>>(&index, n++);
  return index + n - t.numel();
}

//== index_buffer_in_a_helper: checked N - 1
static __device__ void record(int* indices, int64_t i, int64_t n) {
  if (i < n) indices[0] = i;
}
static __global__ void arg_last(int* indices, int64_t n) {
  record(indices, static_cast<int64_t>(blockIdx.x) * blockDim.x + threadIdx.x, n);
}
int64_t run(const Tensor& t) {
  int index = 0;
  arg_last<<<(t.numel() + 31) / 32, 32>>>(&index, t.numel());
  return index;
}

//== kernel_in_another_file: exact 1 | review
#include "kernel.h"
int64_t run(const Tensor& t) {
  far_fill<char><<<(t.numel() + 31) / 32, 32>>>(t.data(), t.numel());
  return t.data()[t.numel() - 1];
}
//-- kernel.h
template <typename T>
__global__ void far_fill(T* out, int n);
//-- kernel.cu
#include "kernel.h"
template <typename T>
__global__ void far_fill(T* out, int n) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += blockDim.x * gridDim.x) out[i] = 1;
}
template __global__ void far_fill<char>(char*, int);

//== grid_in_braces: checked 1
static __global__ void mark(char* out, int64_t n) {
  int64_t i = static_cast<int64_t>(blockIdx.x) * blockDim.x + threadIdx.x;
  if (i < n) out[i] = 1;
}
int64_t run(const Tensor& t) {
  unsigned n = t.numel();
  dim3 grid{(n + 31) / 32};
  mark<<<grid, 32>>>(t.data(), n);
  return t.data()[t.numel() - 1];
}

//== grid_on_a_path_without_a_launch: exact 7 | 70000x8
static __global__ void mark(char* out) { out[blockIdx.y] = 1; }
int64_t run(const Tensor& t) {
  dim3 grid(1, t.dims()[0]);
  if (t.dims()[1] == 8) return 7;
  mark<<<grid, 1>>>(t.data());
  return t.data()[0];
}

//== grid_with_an_effect: checked 2 | 70000x8
static __global__ void mark(char* out) { out[0] = 1; }
int64_t run(const Tensor& t) {
  int64_t rows = t.dims()[0];
  if (rows) mark<<<dim3(1, rows++), 1>>>(t.data());
  return t.data()[0] + rows - t.dims()[0];
}

//== grid_with_a_percent_sign: checked 1 | 70000x8
static __global__ void mark(char* out) { out[0] = 1; }
int64_t run(const Tensor& t) {
  int64_t rows = t.dims()[0], step = 2;
  mark<<<dim3(1, rows + rows %step), 1>>>(t.data());
  return t.data()[0];
}

//== grid_behind_a_cast: checked 1 | 4294967301x1
static __global__ void mark(char* out) { out[blockIdx.x] = 1; }
int64_t run(const Tensor& t) {
  mark<<<static_cast<int>(t.numel()), 1>>>(t.data());
  return t.numel() > 0 ? t.data()[t.numel() - 1] : 0;
}

//== grid_checked_once_for_a_switch: checked 1 | 70000x8
static __global__ void mark(char* out, char with) { out[0] = with; }
int64_t run(const Tensor& t) {
  const int64_t rows = t.dims()[0];
  dim3 grid(1, rows);
  if (rows == 0) return 0;
  switch (t.dims().size()) {
    case 1: mark<<<grid, 1>>>(t.data(), 2); break;
    case 2: mark<<<grid, 1>>>(t.data(), 1); break;
    default: throw std::invalid_argument("rank");
  }
  return t.data()[0];
}
//+ throw std::invalid_argument("rows is too large for grid.y");
//!     if (rows > 65535)

//== blocks_keep_their_type: exact 1
static __global__ void mark(char* out, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) out[i] = 1;
}
int64_t run(const Tensor& t) {
  const int n = t.numel();
  const int blocks = (n + 255) / 256;
  mark<<<blocks, 256>>>(t.data(), n);
  return t.data()[n - 1];
}
//+ const int blocks = CPPREWRITE_CHECKED_CAST(int, (n + 255) / 256);

//== widened_grids_are_checked_if_they_can_pass_the_limit: exact 2 | 2100000x2100
static __global__ void mark(char* out, int64_t n) { out[n - 1] += threadIdx.x == 0; }
int64_t run(const Tensor& t) {
  const int n = t.numel();
  if (n < 100) return 0;
  mark<<<(n + 255) / 256, std::min(n, 32)>>>(t.data(), n);
  dim3 grid{1, 1};
  grid.x = n / 64;
  grid.y = n / t.dims()[0];
  mark<<<grid, 1>>>(t.data(), n);
  return t.data()[n - 1];
}
//+ mark<<<(n + 255) / 256, std::min<int64_t>(n, 32)>>>
//+ grid.x = CPPREWRITE_LAUNCH_DIM(GRID_X, n / 64);

//== unsigned_index_below_a_signed_size: exact 1
static __global__ void mark(char* out, int64_t n) {
  const unsigned int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) out[i] = 1;
  if (i - 1 < n) out[i - 1] = 1;
}
int64_t run(const Tensor& t) {
  mark<<<t.numel() / 32 + 1, 32>>>(t.data(), t.numel());
  return t.numel() > 0 ? t.data()[t.numel() - 1] : 0;
}
//+ const int64_t i = static_cast<int64_t>(blockIdx.x) * blockDim.x + threadIdx.x;

//== launcher_takes_the_size: exact 1
static __global__ void mark(char* out, const int k) {
  const int i = blockDim.x * blockIdx.x + threadIdx.x;
  if (i >= k) return;
  out[i] = 1;
}
static void launch_mark(char* out, const int k) {
  const int num_blocks = (k + 255) / 256;
  mark<<<num_blocks, 256>>>(out, k);
}
int64_t run(const Tensor& t) {
  launch_mark(t.data(), t.numel());
  return t.data()[t.numel() - 1];
}

//== cast_for_a_narrow_intrinsic: checked N - 1
extern "C" inline __device__ int64_t narrow_intrinsic(uint32_t at) { return at; }
static __global__ void last(int64_t* out, int64_t n) {
  const int64_t i = (int64_t)blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) *out = narrow_intrinsic((uint32_t)i);
}
int64_t run(const Tensor& t) {
  int64_t out = 0;
  last<<<(t.numel() + 31) / 32, 32>>>(&out, t.numel());
  return out;
}
//+ narrow_intrinsic((uint32_t)i)

//== grid_in_macro_cases: checked 1 | 70000x8
#define RANK_CASE(rank, ...) case rank: __VA_ARGS__; break
static __global__ void mark(char* out) { out[0] = 1; }
int64_t run(const Tensor& t) {
  const int64_t rows = t.dims()[0];
  switch (t.dims().size()) {
    RANK_CASE(2, mark<<<dim3(1, rows), 1>>>(t.data()));
    default: break;
  }
  return t.data()[0];
}

//== wrapper_with_a_configuration: exact 1 | safe
struct Configuration {
  Configuration(const dim3& grid, const dim3& block) : grid(grid), block(block) {}
  dim3 grid, block;
};
template <typename Kernel, typename... Args>
void launch_configured(Kernel kernel, const Configuration& made, Args&&... args) {
  kernel<<<made.grid, made.block>>>(static_cast<Args&&>(args)...);
}
static __global__ void mark(char* out, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) out[i] = 1;
}
static void mark_all(char* out, int n) {
  const Configuration made = Configuration((n + 31) / 32, 32);
  launch_configured(mark, made, out, n);
}
int64_t run(const Tensor& t) {
  mark_all(t.data(), t.numel());
  return t.data()[t.numel() - 1];
}
//+ mark(char* out, int64_t n)

//== wrapper_with_a_tall_grid: checked 1 | 70000x8
struct Tall {
  Tall(dim3 grid, dim3 block) : grid(grid), block(block) {}
  dim3 grid, block;
};
template <typename Kernel, typename... Args>
void launch_tall(Kernel kernel, const Tall& made, Args... args) {
  kernel<<<made.grid, made.block>>>(args...);
}
static __global__ void mark(char* out, int64_t cols) { out[blockIdx.y * cols + blockIdx.x] = 1; }
int64_t run(const Tensor& t) {
  const dim3 shape(t.dims()[1], t.dims()[0]);
  const Tall made{shape, 1};
  if (t.numel() == 0) return 1;
  launch_tall(mark, made, t.data(), t.dims()[1]);
  return t.data()[t.numel() - 1];
}

//== wrapper_deduces_nothing: checked 1
template <typename Kernel, typename... Args>
void launch_plain(Kernel kernel, dim3 grid, dim3 block, Args... args) {
  kernel<<<grid, block>>>(args...);
}
template <typename Index>
static __global__ void mark_last(char* out, Index n) {
  if (n > 0) out[n - 1] = 1;
}
int64_t run(const Tensor& t) {
  const int n = t.numel();
  launch_plain(mark_last<int>, 1, 1, t.data(), n);
  return t.data()[t.numel() - 1];
}

//== small_product_of_a_widened_index: exact 1 | safe
static int num_heads = 2;
static __global__ void mark(char* out, int count, int num_heads) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= count) return;
  out[i] = 1;
  if (i >= num_heads) return;
  const int pair = i * 2;
  const int lane = i % 32;
  if (pair < count && lane == 0) out[pair] = 1;
}
int64_t run(const Tensor& t) {
  const int count = t.numel();
  mark<<<(count + 31) / 32, 32>>>(t.data(), count, num_heads);
  return t.data()[t.numel() - 1];
}
//+ const int64_t pair = i * 2;
//+ const int lane = i % 32;
