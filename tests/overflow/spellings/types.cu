// case: bitfield
struct S {
  uint64_t rows : 20;
  uint64_t cols : 20;
};
int64_t f(S s) {
  return s.rows * s.cols;  // HAZARD
}

// case: enum_plain
enum { kRow = 1 << 20 };
char* f(char* b, int rows) {
  return b + rows * kRow;  // HAZARD
}

// case: short
int64_t f(uint16_t rows, uint16_t cols) {
  return rows * cols;  // HAZARD
}

// case: u8
int64_t f(uint8_t rows, uint8_t cols) {
  return rows * cols;  // FINE
}

// case: sizeof_order
void f(at::Tensor t, void** p) {
  int r = t.size(0), c = t.size(1);
  cudaMalloc(p, r * c * sizeof(float));  // HAZARD
  cudaMalloc(p, sizeof(float) * r * c);  // FINE
}

// case: auto
void f(at::Tensor t, float* p) {
  int r = t.size(0), c = t.size(1);
  auto n = r * c;  // HAZARD
  p[n - 1] = 0;
}

// case: decltype
void f(at::Tensor t, int k) {
  decltype(k) n = t.numel();  // HAZARD
  vendor(n);
}

// case: ceil_double
void f(at::Tensor t) {
  int n = std::ceil(t.numel() / 2.0);  // HAZARD
  vendor(n);
}

// case: compound
int64_t f(at::Tensor t) {
  int n = 1;
  for (int i = 0; i < t.dim(); ++i) n *= t.size(i);  // HAZARD
  return n;
}

// case: running_offset
void f(at::Tensor t, float* p) {
  int rows = t.size(0), cols = t.size(1);
  int offset = 0;
  for (int r = 0; r < rows; ++r) {
    p[offset] = 0;
    offset += cols;  // HAZARD
  }
}

// case: running_index
void f(at::Tensor t) {
  float* p = t.data_ptr<float>();
  int rows = t.size(0), cols = t.size(1);
  int k = 0;
  for (int r = 0; r < rows; ++r)
    for (int c = 0; c < cols; ++c)
      p[k++] = 0;  // HAZARD
}

// case: sum_list
at::Tensor f(std::vector<at::Tensor> ts) {
  int total = 0;
  for (auto& t : ts) total += t.numel();  // HAZARD
  return at::empty({total});
}

// case: pointer_difference
void f(const float* begin, const float* end) {
  int n = end - begin;  // HAZARD
  vendor(n);
}

// case: structured
static std::pair<int64_t, int64_t> split(at::Tensor t) { return {t.size(0), t.numel() / t.size(0)}; }
void f(at::Tensor t) {
  auto [a, b] = split(t);
  vendor(a * b);  // HAZARD
}

// case: optional
void f(c10::optional<at::Tensor> t) {
  vendor(t.has_value() ? t->numel() : 0);  // HAZARD
  vendor(t.value().numel());  // HAZARD
}

// case: shift_size
size_t f(int bits) {
  return 1 << bits;  // HAZARD
}

// case: shift_row
__global__ void k(float* p) {
  p[(blockIdx.x << 10) + threadIdx.x] = 0;  // HAZARD
}
void f(at::Tensor t) { k<<<t.numel() / 1024, 1024>>>(t.data_ptr<float>()); }

// case: constants
#define MB (1024 * 1024)
constexpr size_t kPool = 4096 * MB;  // HAZARD
constexpr size_t kSmall = 64 * MB;  // FINE
constexpr size_t kWide = 4096ull * MB;  // FINE
void f(void** p) {
  cudaMalloc(p, 3 << 30);  // HAZARD
}

// case: item
void f(at::Tensor lengths, float* p) {
  int total = lengths.sum().item<int64_t>();  // HAZARD
  int flag = lengths[0].item<int>();  // FINE
  p[total] = flag;
}

// case: named_conversion
__device__ __half down(const at::Half value, int64_t n) {
  int count = n;  // HAZARD
  return __shfl_down_sync(0xffffffff, value.operator __half(), count);
}

// case: library_classes_that_take_a_size
void f(at::Tensor x, int rows, int cols) {
  thrust::device_vector<float> scratch(rows * cols);  // HAZARD
  std::pair<int, int> first(x.numel(), 1);  // HAZARD
  std::pair<int, int> second = {1, x.numel()};  // HAZARD
  int_least32_t n = c10::multiply_integers(x.sizes());  // HAZARD
}

// case: masks
size_t f(at::Tensor x, unsigned alignment, int step) {
  size_t padded = (x.nbytes() + alignment - 1) & ~(alignment - 1);  // HAZARD
  size_t stepped = x.nbytes() & ~(step - 1);  // FINE
  size_t low = x.nbytes() & ~0u;  // FINE
  return padded + stepped + low;
}
// case: a_specialisation_has_fields_of_its_own
template <typename T> struct Divider {
  Divider(int64_t count) : divisor(count) {}  // HAZARD
  uint32_t divisor;
};
template <> struct Divider<int64_t> {
  Divider(int64_t count) : divisor(count) {}  // FINE
  void reset(int64_t count) { divisor = count; }  // FINE
  uint64_t divisor;
};
// case: a_vector_carries_its_checked_members
uint3 packed(int64_t d) { return make_uint3(1, 2, d); }
static __global__ void k(float* x, uint3 d) { x[threadIdx.x * d.z * d.z] = 0; }  // FINE
void f(at::Tensor x) {
  TORCH_CHECK(x.size(0) < 1000);
  k<<<1, 32>>>(x.data_ptr<float>(), packed(x.size(0)));
}
// case: a_multiplier_is_no_size
uint32_t multiplier() {
  for (int shift = 0; shift < 40; ++shift) vendor(int64_t{1} << shift);  // FINE
  return 0;
}
// case: a_static_constant_is_read_through_an_object
template <typename T> struct Packed { static constexpr size_t size = 16 / sizeof(T); T items[size]; };
__global__ void k(const Packed<float>* in, float* out) {
  const Packed<float> packed = in[0];
  for (int i = 0; i < packed.size; ++i) out[i] = 0;  // FINE
}
// case: a_call_for_other_types_does_not_reach_a_specialisation
template <typename T, typename Index> __global__ void k(T* x, Index n) {}
template <> __global__ void k<float, int>(float* x, int n) {
  for (int i = threadIdx.x; i < n; i += blockDim.x * gridDim.x) x[i] = 0;  // FINE
}
template <typename T> void f(at::Tensor x) {
  if (x.numel() > (1 << 30)) k<T, int64_t><<<64, 256>>>(x.data_ptr<T>(), x.numel());
  else k<T, int><<<64, 256>>>(x.data_ptr<T>(), x.numel());
}
// case: each_branch_of_an_if_gives_its_own_type
void f(float* p, int narrow, int64_t numel) {
#ifdef SMALL_DEVICE
  const int count = narrow;
#else
  const int64_t count = numel;
  p[count * 4] = 0;  // FINE
  vendor(count);  // HAZARD
#endif
}
// case: a_constant_expression_out_of_view_is_small
template <int Tile> __global__ void k(float* x) {
  constexpr int stride = stride_for(Tile);
  x[threadIdx.x * blockDim.y * stride] = 0;  // FINE
}
// case: tiles_are_not_all_at_their_largest
template <int Warps, int Splits> __device__ float* past(float* x, int groups_in_use, int rows) {
  x[rows * Warps * Splits] = 0;  // HAZARD
  return x + groups_in_use * Warps * Splits;  // FINE
}
// case: a_macro_chooses_the_index_type op=breaks
template <typename Index> __global__ void k(float* x, Index cols) {
  const Index row = blockIdx.x;
  x[row * cols] = 0;  // HAZARD
}
#define BY_WIDTH(SMALL, ...) if (SMALL) { using at_t = int32_t; __VA_ARGS__(); } else { using at_t = int64_t; __VA_ARGS__(); }
void op(at::Tensor x) {
  TORCH_CHECK(x.size(0) <= INT_MAX && x.size(1) <= INT_MAX);
  BY_WIDTH(x.numel() <= UINT32_MAX, [&] { k<at_t><<<x.size(0), 1>>>(x.data_ptr<float>(), x.size(1)); });
}
// case: a_default_template_argument_has_its_value
template <int Rows = 4> void f(float* x, short cols) {
  x[Rows * cols * 1024] = 0;  // FINE
}
void g(float* x, short cols) { f(x, cols); }
// case: a_range_of_numbers_counts_in_the_type_of_its_end
void narrow(float* x, int rows, int cols) {
  for (const auto row : c10::irange(rows)) x[row * cols] = 0;  // HAZARD
}
void wide(float* x, int64_t rows, int cols) {
  for (const auto row : c10::irange(rows)) x[row * cols] = 0;  // FINE
}
// case: a_functional_cast_to_a_short_name
template <typename I> __global__ void k(float* x, I cols) { x[I(blockIdx.x) * cols] = 0; }  // HAZARD
template <typename I> __global__ void w(float* x, I cols) { x[I(blockIdx.x) * cols] = 0; }  // FINE
void f(at::Tensor t) {
  k<int><<<t.size(0), 1>>>(t.data_ptr<float>(), t.size(1));
  w<int64_t><<<t.size(0), 1>>>(t.data_ptr<float>(), t.size(1));
}
// case: the_type_of_a_member
struct Shape { int small; int64_t large; };
void f(at::Tensor x, Shape s) {
  decltype(s.small) a = x.numel();  // HAZARD
  decltype(Shape::small) b = x.numel();  // HAZARD
  decltype(s.large) c = x.numel();  // FINE
}
// case: an_optional_number
void f(at::Tensor x, at::Tensor y, std::optional<int64_t> k) {
  std::optional<int> narrow = x.numel();  // HAZARD
  std::optional<int64_t> wide = y.numel() % 8;
  vendor(*wide);  // FINE
  vendor(k.value_or(y.numel()));  // HAZARD
}
// case: a_type_that_a_flag_chooses a=safe|guarded b=breaks
#define WITH_FLAG(test, NAME, ...) \
  [&] { if (test) { constexpr bool NAME = true; __VA_ARGS__(); } else { constexpr bool NAME = false; __VA_ARGS__(); } }()
template <typename I> __global__ void k(float* p, I n) { if (n > 0) p[n - 1] = 0; }
void a(at::Tensor x) {
  WITH_FLAG(x.numel() <= INT_MAX, kSmall, [&] {
    using I = std::conditional_t<kSmall, int32_t, int64_t>;
    k<I><<<1, 1>>>(x.data_ptr<float>(), static_cast<I>(x.numel()));  // FINE
  });
}
void b(at::Tensor x) {
  WITH_FLAG(x.size(0) <= INT_MAX, kSmall, [&] {
    using I = std::conditional_t<kSmall, int32_t, int64_t>;
    k<I><<<1, 1>>>(x.data_ptr<float>(), static_cast<I>(x.numel()));  // HAZARD
  });
}
// case: a_library_copies_into_32_bits
static std::tuple<int64_t, int64_t> measure(const at::Tensor& t) { return {t.numel(), t.dim()}; }
void f(at::Tensor x, at::Tensor y) {
  int n, rank;
  int64_t count;
  std::tie(n, rank) = measure(x);  // HAZARD
  std::tie(count, rank) = measure(x);  // FINE
  std::vector<int> narrow(y.sizes().begin(), y.sizes().end());  // HAZARD
  std::vector<int64_t> wide(y.sizes().begin(), y.sizes().end());  // FINE
}
// case: a_mask_in_a_macro
#define ROUND_DOWN(n, unit) ((n) & ~((unit) - 1))
int64_t f(at::Tensor x) { return ROUND_DOWN(x.numel(), 32u); }  // HAZARD
int64_t g(at::Tensor x) { return ROUND_DOWN(x.numel(), 32); }  // FINE
// case: a_vector_of_one_pointer_twice
void f(at::Tensor x, int* p) {
  std::vector<int> none(p, p);  // FINE
}
