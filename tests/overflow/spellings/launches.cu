// case: cg_block
namespace cg = cooperative_groups;
__global__ void k(float* p, int64_t n) {
  auto b = cg::this_thread_block();
  int i = b.group_index().x * b.size() + b.thread_rank();  // HAZARD
  if (i < n) p[i] = 0;
}
void f(at::Tensor t) { k<<<(t.numel() + 255) / 256, 256>>>(t.data_ptr<float>(), t.numel()); }

// case: cg_grid_var
namespace cg = cooperative_groups;
__global__ void k(float* p, int64_t n) {
  auto g = cg::this_grid();
  int i = g.thread_rank();  // HAZARD
  if (i < n) p[i] = 0;
}
void f(at::Tensor t) { k<<<(t.numel() + 255) / 256, 256>>>(t.data_ptr<float>(), t.numel()); }

// case: cg_warp
namespace cg = cooperative_groups;
__global__ void k(float* p, int C) {
  cg::thread_block block = cg::this_thread_block();
  cg::thread_block_tile<32> warp = cg::tiled_partition<32>(block);
  int idx = blockIdx.x * warp.meta_group_size() + warp.meta_group_rank();
  float* x = p + idx * C;  // HAZARD
  int lane = warp.thread_rank();  // FINE
  x[lane] = 0;
}
void f(at::Tensor t) { k<<<t.size(0) / 4, 128>>>(t.data_ptr<float>(), t.size(1)); }

// case: cg_stride
namespace cg = cooperative_groups;
__global__ void k(float* p, int64_t n) {
  cg::grid_group g = cg::this_grid();
  for (int64_t i = g.thread_rank(); i < n; i += g.size()) p[i] = 0;
}
void f(at::Tensor t) {
  k<<<std::min<int64_t>((t.numel() + 255) / 256, 65535), 256>>>(t.data_ptr<float>(), t.numel());  // FINE
}

// case: sycl
void k(float* p, int64_t n, const sycl::nd_item<3>& item) {
  const int i = item.get_local_range(2) * item.get_group(2) + item.get_local_id(2);  // HAZARD
  const int lane = item.get_local_id(2);  // FINE
  if (i < n) p[i] = lane;
}

// case: macro_launch
#define LAUNCH(kern, g, ...) kern<<<g, 256, 0, stream>>>(__VA_ARGS__)
__global__ void k(float* p, int w) {
  p[blockIdx.x * w] = 0;  // FINE
}
void f(at::Tensor t) {
  TORCH_CHECK(t.numel() <= INT_MAX);
  LAUNCH(k, t.size(0), t.data_ptr<float>(), t.size(1));
}

// case: pointer_choice f=breaks
__global__ void a(float* p, int64_t w) { p[blockIdx.x * w] = 0; }
__global__ void b(float* p, int64_t w) {
  int v = w;
  p[blockIdx.x * v] = 0;  // HAZARD
}
void f(at::Tensor t, bool fast) {
  auto kernel = fast ? a : b;
  kernel<<<t.size(0), 1>>>(t.data_ptr<float>(), t.size(1));
}

// case: args_array f=breaks:8-17
__global__ void k(float* p, int w) {
  p[blockIdx.x * w] = 0;  // HAZARD
}
void f(at::Tensor t) {
  float* p = t.data_ptr<float>();
  int w = t.size(1);
  void* args[] = {&p, &w};
  cudaLaunchKernel((void*)k, dim3(t.size(0)), dim3(1), args, 0, 0);
}

// case: args_array_guarded f=guarded
__global__ void k(float* p, int w) {
  p[blockIdx.x * w] = 0;  // FINE
}
void f(at::Tensor t) {
  TORCH_CHECK(t.numel() <= INT_MAX);
  float* p = t.data_ptr<float>();
  int w = t.size(1);
  void* args[] = {&p, &w};
  cudaLaunchKernel((void*)k, dim3(t.size(0)), dim3(1), args, 0, 0);
}

// case: config_braces
__global__ void k(float* p);
void f(at::Tensor t) {
  cudaLaunchConfig_t c = {dim3(1, t.size(0)), dim3(32), 0, 0};  // HAZARD
  cudaLaunchKernelEx(&c, k, t.data_ptr<float>());
}

// case: grid_helper
__global__ void k(float* p);
static dim3 shape_for(at::Tensor t) { return dim3(1, t.size(0)); }  // HAZARD
void f(at::Tensor t) { k<<<shape_for(t), 32>>>(t.data_ptr<float>()); }

// case: grid_struct
__global__ void k(float* p);
struct Cfg {
  dim3 a, b;
};
static Cfg plan(at::Tensor t) {
  Cfg c;
  c.a.y = t.size(0);  // HAZARD
  c.b.x = 32;
  return c;
}
void f(at::Tensor t) {
  Cfg c = plan(t);
  k<<<c.a, c.b>>>(t.data_ptr<float>());
}

// case: block_axis
__global__ void k(float* p);
void f(at::Tensor t) {
  k<<<1, t.size(1)>>>(t.data_ptr<float>());  // HAZARD
}

// case: block_const
__global__ void k(float* p);
void f(at::Tensor t) {
  dim3 b(64, 32);
  k<<<1, b>>>(t.data_ptr<float>());  // HAZARD
}

// case: block_2048
__global__ void k(float* p);
void f(at::Tensor t) {
  k<<<1, 2048>>>(t.data_ptr<float>());  // HAZARD
}

// case: block_balanced
__global__ void k(float* p);
void f(at::Tensor t) {
  int x = std::min<int64_t>(t.size(1), 1024);
  int y = 1024 / x;
  k<<<1, dim3(x, y)>>>(t.data_ptr<float>());  // FINE
}

// case: clamp_if
__global__ void zero(float* x, int64_t n) {
  int64_t i = (int64_t)blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) x[i] = 0;
}
void f(at::Tensor t) {
  int64_t b = (t.numel() + 255) / 256;
  if (b > 65535) b = 65535;
  zero<<<b, 256>>>(t.data_ptr<float>(), t.numel());  // HAZARD
}

// case: clamp_helper f=breaks
__global__ void zero(float* x, int64_t n) {
  int64_t i = (int64_t)blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) x[i] = 0;
}
static int GET_BLOCKS(int64_t n) { return std::max<int64_t>(std::min<int64_t>((n + 511) / 512, 4096), 1); }
void f(at::Tensor t) {
  zero<<<GET_BLOCKS(t.numel()), 512>>>(t.data_ptr<float>(), t.numel());  // HAZARD
}

// case: clamp_small f=breaks
__global__ void zero(float* x, int64_t n) {
  int64_t i = (int64_t)blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) x[i] = 0;
}
void f(at::Tensor t) {
  zero<<<std::min<int64_t>((t.numel() + 255) / 256, 512), 256>>>(t.data_ptr<float>(), t.numel());  // HAZARD
}

// case: clamp_device f=breaks|unknown
__global__ void zero(float* x, int64_t n) {
  int64_t i = (int64_t)blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) x[i] = 0;
}
void f(at::Tensor t) {
  int64_t most = at::cuda::getCurrentDeviceProperties()->maxGridSize[1];
  zero<<<std::min<int64_t>((t.numel() + 255) / 256, most), 256>>>(t.data_ptr<float>(), t.numel());
}

// case: clamp_chunks
__global__ void zero(float* x, int64_t n) {
  int64_t i = (int64_t)blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) x[i] = 0;
}
void f(at::Tensor t) {
  int64_t n = t.numel();
  for (int64_t o = 0; o < n; o += 65535 * 256)
    zero<<<std::min<int64_t>((n - o + 255) / 256, 65535), 256>>>(t.data_ptr<float>() + o, n - o);  // FINE
}

// case: clamp_row_per_block
__global__ void k(float* p) { p[(int64_t)blockIdx.y * 32 + threadIdx.x] = 0; }
void f(at::Tensor t) {
  k<<<dim3(1, std::min<int64_t>(t.size(0), 65535)), 32>>>(t.data_ptr<float>());  // HAZARD
}

// case: float_ceilf
__global__ void zero(float* x, int64_t n) {
  int64_t i = (int64_t)blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) x[i] = 0;
}
void f(at::Tensor t) {
  zero<<<ceilf(t.numel() / 256.0f), 256>>>(t.data_ptr<float>(), t.numel());  // HAZARD
}

// case: float_helper
__global__ void zero(float* x, int64_t n) {
  int64_t i = (int64_t)blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) x[i] = 0;
}
static int blocks(int64_t n) { return (int)ceil((float)n / 256); }  // HAZARD
void f(at::Tensor t) { zero<<<blocks(t.numel()), 256>>>(t.data_ptr<float>(), t.numel()); }

// case: double_fine
__global__ void zero(float* x, int64_t n) {
  int64_t i = (int64_t)blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) x[i] = 0;
}
void f(at::Tensor t) {
  TORCH_CHECK(t.numel() <= INT_MAX);
  zero<<<(int)ceil((double)t.numel() / 256), 256>>>(t.data_ptr<float>(), t.numel());  // FINE
}

// case: headroom_round
template <typename I>
__global__ void k(float* p, I n) {
  I i = (I)blockIdx.x * 384 + (I)threadIdx.x;  // HAZARD
  if (i < n) p[i] = 0;
}
void f(at::Tensor t) {
  int64_t n = t.numel(), g = (n + 383) / 384;
  if (n <= INT_MAX)
    k<int><<<g, 384>>>(t.data_ptr<float>(), n);
  else
    k<int64_t><<<g, 384>>>(t.data_ptr<float>(), n);
}

// case: headroom_fine f=safe|guarded
template <typename I>
__global__ void k(float* p, I n) {
  for (I i = (I)blockIdx.x * blockDim.x + threadIdx.x; i < n; i += (I)gridDim.x * blockDim.x) p[i] = 0;  // FINE
}
void f(at::Tensor t) {
  int64_t n = t.numel();
  if (n <= INT_MAX / 2)
    k<int><<<1024, 256>>>(t.data_ptr<float>(), n);
  else
    k<int64_t><<<1024, 256>>>(t.data_ptr<float>(), n);
}

// case: headroom_unsigned f=breaks
template <typename I>
__global__ void k(float* p, I n) {
  for (I i = (I)blockIdx.x * blockDim.x + threadIdx.x; i < n; i += (I)gridDim.x * blockDim.x) p[i] = 0;  // HAZARD
}
void f(at::Tensor t) {
  int64_t n = t.numel();
  if (n <= UINT32_MAX)
    k<uint32_t><<<1024, 256>>>(t.data_ptr<float>(), n);
  else
    k<int64_t><<<1024, 256>>>(t.data_ptr<float>(), n);
}

// case: uint_step f=breaks
__global__ void k(float* p, uint32_t n) {
  for (uint32_t i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) p[i] = 0;  // HAZARD
}
void f(at::Tensor t) {
  TORCH_CHECK(t.numel() <= UINT32_MAX);
  k<<<1024, 256>>>(t.data_ptr<float>(), t.numel());
}

// case: using_index
template <typename I>
__global__ void k(float* p, I w) {
  p[(I)blockIdx.x * w] = 0;  // FINE
}
void f(at::Tensor t) {
  if (t.numel() < INT_MAX) {
    using I = int;
    k<I><<<t.size(0), 1>>>(t.data_ptr<float>(), t.size(1));
  } else {
    using I = int64_t;
    k<I><<<t.size(0), 1>>>(t.data_ptr<float>(), t.size(1));
  }
}

// case: warp_per_row
__global__ void k(float* p, int64_t rows) {
  int64_t row = (blockIdx.x * blockDim.x + threadIdx.x) / 32;  // HAZARD
  if (row < rows) p[row] = 0;
}
void f(at::Tensor t) { k<<<(t.numel() + 7) / 8, 256>>>(t.data_ptr<float>(), t.numel()); }

// case: flat_block
__global__ void k(float* p) {
  int b = blockIdx.y * gridDim.x + blockIdx.x;  // HAZARD
  p[b] = 0;
}
void f(at::Tensor t) {
  TORCH_CHECK(t.size(0) <= 65535);
  k<<<dim3(t.size(1), t.size(0)), 1>>>(t.data_ptr<float>());
}

// case: index_helper
__device__ inline int global_id() { return blockIdx.x * blockDim.x + threadIdx.x; }  // HAZARD
__global__ void k(float* p, int64_t n) {
  int64_t i = global_id();
  if (i < n) p[i] = 0;
}
void f(at::Tensor t) { k<<<(t.numel() + 255) / 256, 256>>>(t.data_ptr<float>(), t.numel()); }

// case: guarded_round f=guarded
__global__ void k(float* p, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;  // FINE
  if (i < n) p[i] = 0;
}
void f(at::Tensor t) {
  TORCH_CHECK(t.numel() <= INT_MAX);
  k<<<(t.numel() + 255) / 256, 256>>>(t.data_ptr<float>(), t.numel());
}

// case: guarded_axes f=guarded
__global__ void k(float* p, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;  // FINE
  if (i >= n) return;
  p[i] = 0;
}
void f(at::Tensor t) {
  TORCH_CHECK(t.numel() <= INT_MAX);
  int64_t n = t.size(0) * t.size(1);
  k<<<(n + 255) / 256, 256>>>(t.data_ptr<float>(), n);
}

// case: ternary_clamp
__global__ void zero(float* x, int64_t n) {
  int64_t i = (int64_t)blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) x[i] = 0;
}
void f(at::Tensor t) {
  int64_t b = (t.numel() + 255) / 256;
  zero<<<(b < 65535 ? b : 65535), 256>>>(t.data_ptr<float>(), t.numel());  // HAZARD
}

// case: clamp_stride_macro
#define MY_KERNEL_LOOP(i, n) for (int64_t i = (int64_t)blockIdx.x * blockDim.x + threadIdx.x; i < n; i += (int64_t)blockDim.x * gridDim.x)
__global__ void k(float* p, int64_t n) { MY_KERNEL_LOOP(i, n)
                                         p[i] = 0; }
void f(at::Tensor t) {
  k<<<std::min<int64_t>((t.numel() + 255) / 256, 128), 256>>>(t.data_ptr<float>(), t.numel());  // FINE
}

// case: clamp_work_queue
__global__ void k(float* p, unsigned long long* next, int64_t n) {
  for (int64_t i = blockIdx.x; i < n; i = atomicAdd(next, 1ull)) p[i] = 0;
}
void f(at::Tensor t, unsigned long long* next) {
  k<<<std::min<int64_t>(t.numel(), 132), 1>>>(t.data_ptr<float>(), next, t.numel());  // FINE
}

// case: split_grid
__global__ void k(float* p, int64_t n) {
  int64_t b = (int64_t)blockIdx.y * 65535 + blockIdx.x;
  if (b < n) p[b] = 0;
}
void f(at::Tensor t) {
  TORCH_CHECK(t.size(0) <= INT_MAX);
  dim3 h(std::min<int64_t>(t.size(0), 65535), (t.size(0) + 65534) / 65535);
  k<<<h, 1>>>(t.data_ptr<float>(), t.size(0));  // FINE
}

// case: shared_bytes
void f(at::Tensor t) {
  int w = t.size(1);
  k<<<1, 32, 32 * w * sizeof(float)>>>();  // HAZARD
}

// case: hip_ggl f=breaks
__global__ void k(float* p, int w) { p[blockIdx.x * w] = 0; }  // HAZARD
void f(at::Tensor t) { hipLaunchKernelGGL(k, dim3(t.size(0)), dim3(1), 0, 0, t.data_ptr<float>(), t.size(1)); }

// case: grid_z_product
void f(at::Tensor t) {
  dim3 g;
  g.x = 4;
  g.z = t.size(0) * t.size(1);  // HAZARD
  k<<<g, 32>>>();
}

// case: grid_checked_later
void f(at::Tensor t) {
  dim3 g(1, t.size(0));  // FINE
  TORCH_CHECK(t.size(0) <= 65535);
  k<<<g, 32>>>();
}

// case: torch_dispatch_tight
template <typename index_t>
__global__ void k(float* p, index_t n) {
  for (index_t i = (index_t)blockIdx.x * 256 + threadIdx.x; i < n; i += (index_t)gridDim.x * 256) p[i] = 0;  // HAZARD
}
void f(at::Tensor t) {
  AT_DISPATCH_INDEX_TYPES(at::native::canUse32BitIndexMath(t) ? at::kInt : at::kLong, "k", [&] { k<index_t><<<1024, 256>>>(t.data_ptr<float>(), t.numel()); });
}

// case: torch_dispatch_roomy f=safe|guarded
template <typename index_t>
__global__ void k(float* p, index_t n) {
  for (index_t i = (index_t)blockIdx.x * 256 + threadIdx.x; i < n; i += (index_t)gridDim.x * 256) p[i] = 0;  // FINE
}
void f(at::Tensor t) {
  AT_DISPATCH_INDEX_TYPES(at::native::canUse32BitIndexMath(t, INT_MAX / 2) ? at::kInt : at::kLong, "k", [&] { k<index_t><<<1024, 256>>>(t.data_ptr<float>(), t.numel()); });
}

// case: dispatch_wrong_tensor f=breaks
template <typename I>
__global__ void k(float* o, I n) { o[(I)blockIdx.x * n] = 0; }  // HAZARD
void f(at::Tensor t, at::Tensor o) {
  if (t.numel() < INT_MAX)
    k<int><<<o.size(0), 1>>>(o.data_ptr<float>(), o.size(1));
  else
    k<int64_t><<<o.size(0), 1>>>(o.data_ptr<float>(), o.size(1));
}

// case: block_from_a_list_of_extents
struct Array {
  int64_t dims[4];
};
__global__ void k();
void f(const Array* a, int64_t threads) {
  k<<<1, a->dims[2]>>>();  // HAZARD
  k<<<1, threads>>>();  // FINE
}

// case: loop_macro_with_no_braces
#define FOR_ALL(i, n) for (int i = threadIdx.x; i < (n); i += blockDim.x)  // HAZARD
__global__ void k(float* x, int64_t n) {
  FOR_ALL(i, n) x[i] = 0;
}
void f(at::Tensor x) { k<<<1, 256>>>(x.data_ptr<float>(), x.numel()); }

// case: loop_macro_with_a_computed_bound
#define LOOP(i, n) for (int i = threadIdx.x; i < (n); i += blockDim.x)  // HAZARD
__global__ void k(float* x, int64_t n) {
  LOOP(i, n / 2) { x[i] = 0; }
}
void f(at::Tensor x) { k<<<1, 256>>>(x.data_ptr<float>(), x.numel()); }

// case: tiles_of_two_tensors_past_any_device
__global__ void k() {}
void f(at::Tensor a, at::Tensor b) {
  k<<<(a.size(0) + 63) / 64 * ((b.size(1) + 63) / 64), 256>>>();  // FINE
}
// case: a_loop_macro_copies_its_wide_index
#define GRID_LOOP(i, n) \
  int64_t index = static_cast<int64_t>(blockIdx.x) * blockDim.x + threadIdx.x; \
  for (int i = index; index < (n); index += static_cast<int64_t>(blockDim.x) * gridDim.x, i = index)
__global__ void narrow_bound(float* x, int n) { GRID_LOOP(i, n) { x[i] = 0; } }  // FINE
__global__ void wide_bound(float* x, int64_t n) { GRID_LOOP(i, n) { x[i] = 0; } }  // HAZARD
// case: a_new_struct_has_flat_grids
struct Config { dim3 block; int threads() const { return block.x * block.y * block.z; } };
Config flat() { Config made; made.block.x = 512; return made; }
Config square() { Config made; made.block.x = 512; made.block.y = 4; return made; }
__global__ void k();
void f() {
  k<<<1, flat().threads()>>>();  // FINE
  k<<<1, square().threads()>>>();  // HAZARD
}
// case: a_pair_of_grid_and_block
std::pair<dim3, dim3> shape_for(int n) { return {dim3(std::min(n, 1024)), dim3(128)}; }
__global__ void k(float* x) { x[blockIdx.x * 4096] = 0; }  // FINE
void f(float* x, int n) {
  const std::pair<dim3, dim3> shape = shape_for(n);
  k<<<shape.first, shape.second>>>(x);
}
// case: tiles_of_sizes_out_of_view_take_their_memory
__global__ void k();
void f(int64_t rows, int64_t cols) {
  k<<<(rows * cols + 255) / 256, 256>>>();  // FINE
  k<<<rows * cols, 256>>>();  // HAZARD
}
// case: a_constructor_sets_the_grid op=breaks
__global__ void k(float* x) { x[blockIdx.z] = 0; }
struct Plan {
  dim3 blocks;
  explicit Plan(int64_t batch) : blocks(1, 1, batch) {}  // HAZARD
};
void op(at::Tensor x) {
  Plan plan(x.size(0));
  k<<<plan.blocks, 1>>>(x.data_ptr<float>());
}
// case: a_block_that_a_loop_doubles
__global__ void k(float* p) { p[threadIdx.x] = 0; }
void f(at::Tensor x, at::Tensor y) {
  TORCH_CHECK(x.size(1) <= 4096 && y.size(1) <= 512);
  int wide = 32, narrow = 32;
  while (wide < x.size(1)) wide *= 2;
  while (narrow < y.size(1)) narrow *= 2;
  k<<<1, wide>>>(x.data_ptr<float>());  // HAZARD
  k<<<1, narrow>>>(y.data_ptr<float>());  // FINE
}
// case: a_block_that_a_loop_doubles_up_to_the_limit
__global__ void k(float* p) { p[threadIdx.x] = 0; }
void f(at::Tensor x) {
  int n = 32;
  while (n < x.size(1) && n < 1024) n *= 2;
  k<<<1, n>>>(x.data_ptr<float>());  // FINE
  int m = 1;
  while (m < std::min<int64_t>(x.size(1), 1024)) m <<= 1;
  k<<<1, m>>>(x.data_ptr<float>());  // FINE
}
// case: a_block_whose_product_a_loop_bounds
__global__ void k(float* p) { p[threadIdx.x] = 0; }
void f(at::Tensor x) {
  const unsigned inner = std::min<int64_t>(x.size(1), 64);
  unsigned outer = 1;
  while (inner * outer <= 1024 && outer <= x.size(0)) outer *= 2;
  k<<<1, dim3(outer / 2, inner)>>>(x.data_ptr<float>());  // FINE
}
