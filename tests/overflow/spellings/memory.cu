// case: complex_read_as_floats run=breaks
void run(at::Tensor x) {
  TORCH_CHECK(x.scalar_type() == at::kComplexFloat && x.is_contiguous() && x.numel() <= INT_MAX);
  float* p = reinterpret_cast<float*>(x.data_ptr());
  const int n = x.numel();
  for (int i = 0; i < n; ++i) p[2 * i + 1] = 0;  // HAZARD
}

// case: csr_counter_between_loaded_bounds run=breaks
void run(at::Tensor rowptr, at::Tensor val) {
  TORCH_CHECK(val.dim() == 2 && val.size(1) <= 1024);
  const int* ptr = rowptr.data_ptr<int>();
  const int k = val.size(1);
  for (int e = ptr[0]; e < ptr[1]; ++e) val.data_ptr<float>()[e * k] = 0;  // HAZARD
}

// case: parallel_for_lambda_takes_int run=breaks
void run(at::Tensor x) {
  float* p = x.data_ptr<float>();
  at::parallel_for(0, x.numel(), 2048, [&](int begin, int end) {  // HAZARD
    for (int i = begin; i < end; ++i) p[i] = 0;
  });
}

// case: cub_segmented_sort_takes_int run=breaks
void run(at::Tensor x, void* tmp, size_t bytes, int* offs, float* out) {
  cub::DeviceSegmentedRadixSort::SortKeys(tmp, bytes, x.data_ptr<float>(), out, x.numel(), 4, offs, offs + 1);  // HAZARD
}

// case: count_through_double_into_int run=breaks
void run(at::Tensor x) {
  const int n = std::ceil(x.numel() * 0.5);  // HAZARD
  float* p = x.data_ptr<float>();
  for (int64_t i = 0; i < n; ++i) p[i] = 0;
}

// case: pointer_difference_into_int run=breaks
int64_t run(at::Tensor x) {
  const float* p = x.data_ptr<float>();
  const int at = std::max_element(p, p + x.numel()) - p;  // HAZARD
  return at;
}

// case: size_into_tuple_of_int run=breaks
static std::tuple<int, int> split(const at::Tensor& x) { return std::make_tuple(x.numel() / 4, 4); }  // HAZARD
at::Tensor run(at::Tensor x) {
  auto [n, k] = split(x);
  return x.view({n, k});
}

// case: int_count_in_a_wide_loop run=breaks
int64_t run(at::Tensor x) {
  const float* p = x.data_ptr<float>();
  int count = 0;
  for (int64_t i = 0; i < x.numel(); ++i) if (p[i] > 0) ++count;  // HAZARD
  return count;
}

// case: driver_api_launch run=breaks
void run(CUfunction f, at::Tensor x, void** args) {
  cuLaunchKernel(f, 1, x.size(0), 1, 128, 1, 1, 0, nullptr, args, nullptr);  // HAZARD
}

// case: umul24_thread_index run=breaks
__global__ void zero(float* x, size_t n) {
  const size_t i = __umul24(blockIdx.x, blockDim.x) + threadIdx.x;  // HAZARD
  if (i < n) x[i] = 0;
}
void run(at::Tensor x) { zero<<<(x.numel() + 255) / 256, 256>>>(x.data_ptr<float>(), x.numel()); }

// case: range_for_with_int_variable run=breaks
void run(at::Tensor x) {
  float* p = x.data_ptr<float>();
  for (const int i : c10::irange(x.numel())) p[i] = 0;  // HAZARD
}

// case: strided_view_behind_a_numel_check run=breaks
void run(at::Tensor x) {
  TORCH_CHECK(x.dim() == 2 && x.numel() <= INT_MAX);
  const int rows = x.size(0), stride = x.stride(0);
  float* p = x.data_ptr<float>();
  for (int r = 0; r < rows; ++r) p[r * stride] = 0;  // HAZARD
}

// case: byte_tensor_witness_bytes run=breaks:2-2.2
void run(at::Tensor x) {
  uint8_t* p = x.data_ptr<uint8_t>();
  const int n = x.numel();
  for (int i = 0; i < n; ++i) p[i] = 0;
}

// case: dense_strides
void f(at::Tensor x, int up) {
  int64_t h = x.size(2) * up, w = x.size(3) * up;
  torch::Tensor y = torch::empty({x.size(0), x.size(1), h, w}, x.options(), x.suggest_memory_format());
  TORCH_CHECK(y.numel() <= INT_MAX);
  vendor((int)y.stride(3));  // FINE
}

// case: field_array
template <int N> struct V {
  int n; long items[N];
  long sum() { long s = 0; for (int i = 0; i < size_; ++i) s += items[i]; return s; }  // FINE
  size_t size_;
};

// case: shared_loop
__global__ void k(int a, int b) {
  extern __shared__ unsigned char raw[];
  float* cache = reinterpret_cast<float*>(raw);
  for (int i = threadIdx.x; i < a * b; i += blockDim.x) cache[i] = 0;  // FINE
}
void f(at::Tensor x) { k<<<1, 32>>>(x.size(0), x.size(1)); }

// case: index_alias
namespace cuda { using index_t = unsigned; }
template <class index_t> __global__ void k(float* p, index_t n) { p[n - 1] = 0; }
void f(at::Tensor x) {
  DISPATCH_INDEX_TYPE(x.numel() <= INT_MAX, k<index_t><<<1, 1>>>(x.data_ptr<float>(), x.numel()));  // FINE
}

// case: valid_launch
__global__ void k(float* p) { p[(64 * blockIdx.x + threadIdx.x) * 5] = 0; }  // FINE
void f(at::Tensor x) {
  const int64_t tiles = (x.size(0) + 63) / 64;
  k<<<dim3(tiles, tiles), 64>>>(x.data_ptr<float>());  // HAZARD
}

// case: mode_of_a_tile
template <class T> __device__ void f(T tile, float* p, int row_stride) {
  for (int m = 0; m < size<0, 1>(tile); ++m) p[m * row_stride] = 0;  // FINE
}

// case: stride_of_a_new_tensor
void f(at::Tensor x) {
  at::Tensor y = at::empty({x.size(0), 16, 4}, x.options());
  vendor(y.stride(0));  // FINE
}

// case: output_of_the_same_shape run=breaks:16-16.1
at::Tensor run(at::Tensor x) {
  auto y = torch::empty_like(x);
  const int n = x.numel();
  for (int i = 0; i < n; ++i) y.data_ptr<float>()[i] = x.data_ptr<float>()[i];
  return y;
}

// case: product_of_named_constants
#define MB (1024 * 1024)
constexpr int kPages = 4096;
const size_t kBytes = kPages * MB;  // HAZARD

// case: last_axis_of_either_tensor
void f(at::Tensor x, bool flat) {
  at::Tensor y = flat ? at::empty({x.size(0), 8}) : at::empty({x.size(0), x.size(1), 8});
  vendor(y.size(y.dim() - 1));  // FINE
}

// case: result_of_a_lambda
int f(at::Tensor x) {
  auto twice = [](int64_t n) { return 2 * n; };
  int total = twice(x.numel());  // HAZARD
  return total;
}

// case: operand_of_assembly
__global__ void k(const float* g, int ld) {
  int row = blockIdx.x;
  asm volatile("prefetch.global.L2 [%0];" ::"l"(g + row * ld));  // HAZARD
}

// case: divisor_of_a_mean run=breaks
float run(at::Tensor x, float sum) {
  TORCH_CHECK(x.size(0) <= 100000 && x.size(1) <= 100000);
  const int h = x.size(0), w = x.size(1);
  return sum / (h * w);  // HAZARD
}

// case: cursor_of_three_loops
void unfold(const float* image, int rows, int h, int w, float* columns) {
  int at = 0;  // HAZARD
  for (int c = 0; c < rows; ++c)
    for (int y = 0; y < h; ++y)
      for (int x = 0; x < w; ++x) columns[at++] = image[x];
}

// case: sizes_that_the_build_defines
extern "C" __global__ void k(float* q) {
  const int t = blockIdx.x, h = threadIdx.y;
  q[(t * NUM_HEADS + h) * HEAD_DIM] = 0;  // HAZARD
}

// case: names_that_are_factors
void f(float* p, int token_id, int device_id, int row, int dim, int width) {
  p[token_id * width] = 0;  // HAZARD
  p[row * dim] = 0;  // HAZARD
  p[device_id * width] = 0;  // FINE
}

// case: table_of_offsets
void f(const int* rows, int width, int t, int* offsets) {
  offsets[t + 1] = offsets[t] + rows[t] * width;  // HAZARD
}
// case: a_dispatch_is_as_small_as_its_smallest_type halves=breaks:3.9-4.3 integers=breaks:1.9-2.2
void halves(at::Tensor x) {
  const int n = x.numel();
  AT_DISPATCH_FLOATING_TYPES_AND_HALF(x.scalar_type(), "f", [&] { x.data_ptr<scalar_t>()[n - 1] = 0; });
}
void integers(at::Tensor x) {
  const int n = x.numel();
  AT_DISPATCH_INTEGRAL_TYPES(x.scalar_type(), "f", [&] { x.data_ptr<scalar_t>()[n - 1] = 0; });
}
// case: a_check_or_a_cast_gives_the_element_size checked=breaks:3.9-4.3 cast=breaks:3.9-4.3 tiny=breaks:1.9-2.2
void checked(at::Tensor x) {
  TORCH_CHECK(x.scalar_type() == at::kHalf);
  vendor(x.numel());
}
void cast(at::Tensor x) {
  const int n = x.numel();
  static_cast<int16_t*>(x.data_ptr())[n - 1] = 0;
}
void tiny(at::Tensor x) {
  const int n = x.numel();
  x.data_ptr<c10::Float8_e5m2>()[n - 1] = 0;
}
// case: a_copy_has_its_own_element_size op=breaks:9.9-10.4
at::Tensor op(at::Tensor x) {
  auto bytes = torch::empty_like(x, x.options().dtype(torch::kInt8));
  const int n = x.numel();
  bytes.data_ptr<int8_t>()[n - 1] = x.data_ptr<float>()[n - 1];
  return bytes;
}
// case: one_contiguous_axis_leaves_the_others_strided op=breaks
__global__ void k(float* x, int pitch) {
  const int row = blockIdx.x;
  x[row * pitch] = 0;  // HAZARD
}
void op(at::Tensor x) {
  TORCH_CHECK(x.dim() == 2 && x.stride(1) == 1 && x.numel() <= INT_MAX);
  k<<<x.size(0), 1>>>(x.data_ptr<float>(), x.stride(0));
}
// case: a_loaded_offset_needs_no_long_axis op=breaks
float op(at::Tensor x, at::Tensor starts) {
  TORCH_CHECK(x.dim() == 2 && x.size(0) <= 60000 && x.size(1) <= 1000000);
  const int start = starts.data_ptr<int64_t>()[0];  // HAZARD
  return x.data_ptr<float>()[start];
}
