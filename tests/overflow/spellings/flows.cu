// case: class_template
template <typename I>
struct View {
  float* p;
  I ld;
  __device__ float& at(I r, I c) { return p[r * ld + c]; }  // HAZARD
};
__global__ void k(View<int> v) { v.at(blockIdx.x, threadIdx.x) = 0; }
void f(at::Tensor t) {
  View<int> v{t.data_ptr<float>(), (int)t.size(1)};
  k<<<t.size(0), 32>>>(v);
}

// case: class_template_wide
template <typename I>
struct View {
  float* p;
  I ld;
  __device__ float& at(I r, I c) { return p[r * ld + c]; }  // FINE
};
__global__ void k(View<int64_t> v) { v.at(blockIdx.x, threadIdx.x) = 0; }
void f(at::Tensor t) {
  View<int64_t> v{t.data_ptr<float>(), t.size(1)};
  k<<<t.size(0), 32>>>(v);
}

// case: template_plain_name
template <typename T, typename I>
__global__ void k(T* p, I a, I b) {
  I r = blockIdx.x;
  I o = r * b;  // HAZARD
  p[o] = 0;
}
void f(at::Tensor t) { k<float, int><<<t.size(0), 1>>>(t.data_ptr<float>(), t.size(0), t.size(1)); }

// case: dispatch_index_types
template <typename index_t>
__global__ void k(float* p, const index_t* ids, index_t w) {
  p[ids[blockIdx.x] * w] = 0;  // HAZARD
}
void f(at::Tensor t, at::Tensor ids) {
  AT_DISPATCH_INDEX_TYPES(ids.scalar_type(), "k", [&] { k<index_t><<<ids.numel(), 1>>>(t.data_ptr<float>(), ids.data_ptr<index_t>(), t.size(1)); });
}

// case: generic_lambda
void f(at::Tensor t) {
  float* p = t.data_ptr<float>();
  int w = t.size(1), h = t.size(0);
  auto at = [&](auto r, auto c) { return r * w + c; };  // HAZARD
  p[at(h - 1, 0)] = 0;
}

// case: parallel_for
void f(at::Tensor t) {
  float* p = t.data_ptr<float>();
  at::parallel_for(0, t.numel(), 1, [&](int64_t begin, int64_t end) {
    for (int i = begin; i < end; ++i) p[i] = 0;  // HAZARD
  });
}

// case: irange
void f(at::Tensor t) {
  float* p = t.data_ptr<float>();
  int h = t.size(0), w = t.size(1);
  for (const auto r : c10::irange(h))
    p[r * w] = 0;  // HAZARD
}

// case: params_struct f=breaks:16-17
struct Params {
  float* p;
  int a, b;
};
__global__ void k(const __grid_constant__ Params q) {
  q.p[blockIdx.x * q.b + threadIdx.x] = 0;  // HAZARD
}
static void set(Params& q, at::Tensor t) {
  q.p = t.data_ptr<float>();
  q.a = t.size(0);
  q.b = t.size(1);
}
void f(at::Tensor t) {
  Params q;
  set(q, t);
  k<<<q.a, 32>>>(q);
}

// case: params_struct_guarded f=guarded
struct Params {
  float* p;
  int a, b;
};
__global__ void k(Params q) {
  q.p[blockIdx.x * q.b + threadIdx.x] = 0;  // FINE
}
static void set(Params& q, at::Tensor t) {
  q.p = t.data_ptr<float>();
  q.a = t.size(0);
  q.b = t.size(1);
}
void f(at::Tensor t) {
  TORCH_CHECK(t.numel() <= INT_MAX);
  Params q;
  set(q, t);
  k<<<q.a, 32>>>(q);
}

// case: ctor
struct Op {
  int a_, b_;
  Op(at::Tensor t) : a_(t.size(0)), b_(t.size(1)) {}
  size_t bytes() const { return a_ * b_ * sizeof(float); }  // HAZARD
};

// case: offset_through_division
__global__ void k(const char* x, float* y, int ncols) {
  int row = blockIdx.x;
  const int ib = (row * ncols + threadIdx.x) / 32;  // HAZARD
  y[row] = x[ib];
}
void f(at::Tensor t, at::Tensor y) { k<<<t.size(0), 32>>>((char*)t.data_ptr(), y.data_ptr<float>(), t.size(1)); }

// case: packed_bits
__global__ void k(uint8_t* mask, int ncols) {
  int row = blockIdx.x;
  const int bit = row * ncols + threadIdx.x;  // HAZARD
  mask[bit >> 3] = 1;
}
void f(at::Tensor t) {
  TORCH_CHECK(t.numel() <= INT_MAX && t.size(1) < (1 << 20));
  k<<<t.size(0), 32>>>(t.data_ptr<uint8_t>(), t.size(1) * 8);
}

// case: byte_offset
__global__ void k(char* p, int pitch) {
  *(float*)(p + blockIdx.x * pitch) = 0;  // HAZARD
}
void f(at::Tensor t) {
  TORCH_CHECK(t.numel() <= INT_MAX && t.size(1) < 65536);
  k<<<t.size(0), 1>>>((char*)t.data_ptr<float>(), t.size(1) * 4);
}

// case: void_byte_offset
__global__ void k(void* p, int pitch) {
  *(float*)((char*)p + (int)blockIdx.x * pitch) = 0;  // HAZARD
}
void f(at::Tensor t) {
  TORCH_CHECK(t.numel() <= INT_MAX && t.size(1) < 65536);
  k<<<t.size(0), 1>>>(t.data_ptr(), t.size(1) * 4);
}

// case: uintptr
__global__ void k(float* p, int w) {
  uintptr_t a = (uintptr_t)p + blockIdx.x * w * 4;  // HAZARD
  *(float*)a = 0;
}
void f(at::Tensor t) { k<<<t.size(0), 1>>>(t.data_ptr<float>(), t.size(1)); }

// case: complex_as_real
__global__ void k(float* p, int n) {
  int i = blockIdx.x * 256 + threadIdx.x;
  if (i < n)
    p[2 * i + 1] = 0;  // HAZARD
}
void f(at::Tensor t) {
  TORCH_CHECK(t.numel() < 2000000000);
  k<<<(t.numel() + 255) / 256, 256>>>(reinterpret_cast<float*>(t.data_ptr<c10::complex<float>>()), t.numel());
}

// case: other_tensor f=breaks
__global__ void k(const float* x, float* y, int w) {
  int o = blockIdx.x * w;  // HAZARD
  y[o] = x[blockIdx.x];
}
void f(at::Tensor x, at::Tensor y) {
  TORCH_CHECK(x.numel() <= INT_MAX);
  k<<<x.size(0), 1>>>(x.data_ptr<float>(), y.data_ptr<float>(), y.size(1));
}

// case: conditional_offset
__global__ void k(float* small, float* big, int w, int n) {
  int o = blockIdx.x * w;  // HAZARD
  if (o < n) small[o] = 0;
}
void f(at::Tensor x, at::Tensor y) {
  TORCH_CHECK(x.numel() <= INT_MAX);
  k<<<y.size(0), 1>>>(x.data_ptr<float>(), y.data_ptr<float>(), y.size(1), x.numel());
}

// case: offset_also_passed
__device__ void put(float* p, int o) { p[o] = 0; }
__global__ void k(float* small, float* big, int w) {
  int o = blockIdx.x * w;  // HAZARD
  if (blockIdx.x == 0) small[o] = 0;
  put(big, o);
}
void f(at::Tensor x, at::Tensor y) {
  TORCH_CHECK(x.numel() <= INT_MAX);
  k<<<y.size(0), 1>>>(x.data_ptr<float>(), y.data_ptr<float>(), y.size(1));
}

// case: shared
__global__ void k(int a, int b) {
  extern __shared__ float buf[];
  float* mine = buf + 32;
  mine[a * b] = 0;  // FINE
}

// case: accessor
__global__ void k(at::PackedTensorAccessor64<float, 2> a) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;  // HAZARD
  if (i < a.size(0)) a[i][0] = 0;
}
void f(at::Tensor t) { k<<<(t.size(0) + 255) / 256, 256>>>(t.packed_accessor64<float, 2>()); }

// case: unknown_callee f=breaks|unknown
__global__ void k(float* p, int w) {
  cub::LoadDirectBlocked(threadIdx.x, p + blockIdx.x * w, p);  // HAZARD
}
void f(at::Tensor t) { k<<<t.size(0), 32>>>(t.data_ptr<float>(), t.size(1)); }

// case: iterator_template
template <typename It>
__global__ void k(It p, int w) {
  *(p + blockIdx.x * w) = 0;  // HAZARD
}
void f(at::Tensor t) { k<<<t.size(0), 32>>>(t.data_ptr<float>(), t.size(1)); }

// case: vector_begin
void f(std::vector<float>& v, int rows, int cols) {
  std::fill(v.begin(), v.begin() + rows * cols, 0.f);  // HAZARD
}

// case: unique_ptr
void f(std::unique_ptr<float[]>& v, int rows, int cols) {
  float* e = v.get() + rows * cols;  // HAZARD
  *e = 0;
}

// case: auto_unknown_pointer
void f(Buffer& b, int rows, int cols) {
  auto* p = b.raw();
  use(p + rows * cols);  // HAZARD
}

// case: pointer_walk
__global__ void k(float* p, int h, int w) {
  p += blockIdx.x * h * w;  // HAZARD
  for (int r = 0; r < h; ++r, p += w) p[threadIdx.x] = 0;  // FINE
}
void f(at::Tensor t) { k<<<t.size(0), 32>>>(t.data_ptr<float>(), t.size(1), t.size(2)); }

// case: address_of
__global__ void k(float* p, int w) {
  float4 v = *reinterpret_cast<float4*>(&p[blockIdx.x * w]);  // HAZARD
}
void f(at::Tensor t) { k<<<t.size(0), 32>>>(t.data_ptr<float>(), t.size(1)); }

// case: late_cast
__global__ void k(float* p, int w) {
  p[(int64_t)(blockIdx.x * w)] = 0;  // HAZARD
  p[(int64_t)blockIdx.x * w] = 0;  // FINE
  p[1LL * blockIdx.x * w] = 0;  // FINE
  p[size_t{blockIdx.x} * w] = 0;  // FINE
}
void f(at::Tensor t) { k<<<t.size(0), 32>>>(t.data_ptr<float>(), t.size(1)); }

// case: strides_array
struct S {
  int v[4];
};
__global__ void k(float* p, S s) {
  p[blockIdx.x * s.v[0] + threadIdx.x * s.v[1]] = 0;  // HAZARD
}
void f(at::Tensor t) {
  S s;
  for (int i = 0; i < 2; ++i) {
    TORCH_CHECK(t.stride(i) <= INT_MAX);
    s.v[i] = t.stride(i);
  }
  k<<<t.size(0), 32>>>(t.data_ptr<float>(), s);
}

// case: int4_shape
__global__ void k(float* p, int4 d) {
  p[blockIdx.x * d.y * d.z] = 0;  // HAZARD
}
void f(at::Tensor t) { k<<<t.size(0), 32>>>(t.data_ptr<float>(), make_int4(t.size(0), t.size(1), t.size(2), 1)); }

// case: make_int2
void f(at::Tensor t) {
  int2 d = make_int2(t.numel(), 1);  // HAZARD
}

// case: int2_guarded f=guarded
__global__ void k(float* p, int2 d) {
  int o = blockIdx.x * d.y;  // FINE
  if (o < d.x * d.y) p[o] = 0;
}
void f(at::Tensor t) {
  TORCH_CHECK(t.numel() <= INT_MAX);
  k<<<t.size(0), 32>>>(t.data_ptr<float>(), make_int2(t.size(0), t.size(1)));
}

// case: offset_struct_method
struct Info {
  int start;
  __device__ Info(const int* cu, int b) : start(cu[b]) {}
  __device__ int64_t offset(int stride) const { return start * stride; }  // HAZARD
};
__global__ void k(float* p, const int* cu, int s) {
  Info info(cu, blockIdx.x);
  p[info.offset(s)] = 0;
}
void f(at::Tensor t, at::Tensor cu) { k<<<cu.size(0), 32>>>(t.data_ptr<float>(), cu.data_ptr<int>(), t.size(1)); }

// case: out_parameter_offset
__device__ void locate(int r, int w, int* at) { *at = r * w; }  // HAZARD
__global__ void k(float* p, int w) {
  int at;
  locate(blockIdx.x, w, &at);
  p[at] = 0;
}
void f(at::Tensor t) { k<<<t.size(0), 32>>>(t.data_ptr<float>(), t.size(1)); }

// case: reference_offset
__device__ void locate(int r, int w, int& at) { at = r * w; }  // HAZARD
__global__ void k(float* p, int w) {
  int at;
  locate(blockIdx.x, w, at);
  p[at] = 0;
}
void f(at::Tensor t) { k<<<t.size(0), 32>>>(t.data_ptr<float>(), t.size(1)); }

// case: field_offset
struct Cursor {
  int at;
};
__device__ Cursor locate(int r, int w) {
  Cursor c;
  c.at = r * w;  // HAZARD
  return c;
}
__global__ void k(float* p, int w) { p[locate(blockIdx.x, w).at] = 0; }
void f(at::Tensor t) { k<<<t.size(0), 32>>>(t.data_ptr<float>(), t.size(1)); }

// case: member_for_later
struct Op {
  int plane;
  void init(at::Tensor t) {
    int h = t.size(1), w = t.size(2);
    plane = h * w;  // HAZARD
  }
  float at(float* p, int64_t n) { return p[n * plane]; }
};

// case: local_array_offsets
__global__ void k(float* p, int w) {
  int at[4];
  for (int i = 0; i < 4; ++i) at[i] = (blockIdx.x * 4 + i) * w;  // HAZARD
  for (int i = 0; i < 4; ++i) p[at[i]] = 0;
}
void f(at::Tensor t) { k<<<t.size(0) / 4, 32>>>(t.data_ptr<float>(), t.size(1)); }

// case: stored_index
__global__ void k(int64_t* arg, int w) {
  arg[blockIdx.x] = blockIdx.x * w + threadIdx.x;  // HAZARD
}
void f(at::Tensor t, at::Tensor a) { k<<<t.size(0), 32>>>(a.data_ptr<int64_t>(), t.size(1)); }

// case: paged_cache
__global__ void k(float* cache, const int* table, int page_stride) {
  const int page = table[blockIdx.x];
  float* at = cache + page * page_stride;  // HAZARD
  *at = 0;
}
void f(at::Tensor c, at::Tensor tb) { k<<<tb.numel(), 32>>>(c.data_ptr<float>(), tb.data_ptr<int>(), c.stride(0)); }

// case: variadic_forward
template <typename... A>
void call(A... a) { inner(a...); }
void inner(float* p, int h, int w) {
  p[h * w - 1] = 0;  // HAZARD
}
void f(at::Tensor t) { call(t.data_ptr<float>(), t.size(0), t.size(1)); }

// case: dispatch_macro
#define BOOL_SWITCH(c, NAME, ...) [&] { if (c) { constexpr bool NAME = true; return __VA_ARGS__(); } else { constexpr bool NAME = false; return __VA_ARGS__(); } }()
template <bool B>
__global__ void k(float* p, int w) {
  p[blockIdx.x * w] = 0;  // FINE
}
void f(at::Tensor t, bool c) {
  TORCH_CHECK(t.numel() <= INT_MAX);
  BOOL_SWITCH(c, kB, [&] { k<kB><<<t.size(0), 1>>>(t.data_ptr<float>(), t.size(1)); });
}

// case: immediate_lambda
void f(at::Tensor t) {
  const int64_t a = [&] { return t.numel(); }();
  vendor(a);  // HAZARD
}

// case: immediate_lambda_small
void f(at::Tensor t) {
  const int64_t count = [&] { return std::min<int64_t>(t.numel(), 64); }();
  vendor(count);  // FINE
}

// case: memset
void f(at::Tensor t, float* p) {
  int h = t.size(0), w = t.size(1);
  C10_CUDA_CHECK(cudaMemsetAsync(p, 0, h * w * sizeof(float), 0));  // HAZARD
}

// case: fill_n
void f(at::Tensor t, float* p) {
  int h = t.size(0), w = t.size(1);
  std::vector<float> v(h * w);  // HAZARD
}

// case: omp
void f(at::Tensor t) {
  float* p = t.data_ptr<float>();
  int h = t.size(0), w = t.size(1);
#pragma omp parallel for
  for (int i = 0; i < h * w; ++i) p[i] = 0;  // HAZARD
}

// case: countdown
void f(at::Tensor t) {
  float* p = t.data_ptr<float>();
  for (int i = t.numel() - 1; i >= 0; --i) p[i] = 0;  // HAZARD
}

// case: while_counter
void f(at::Tensor t) {
  float* p = t.data_ptr<float>();
  int i = 0;
  while (i < t.numel()) p[i++] = 0;  // HAZARD
}

// case: auto_counter
void f(at::Tensor t) {
  float* p = t.data_ptr<float>();
  for (auto i = 0; i < t.numel(); i++) p[i] = 0;  // HAZARD
}

// case: tile_fine
template <int BM, int BK>
__global__ void k(float* p) {
  __shared__ float s[BM * BK];
  int r = threadIdx.x / BK, c = threadIdx.x % BK;
  s[r * BK + c] = p[r * BK + c];  // FINE
}

// case: weights_fine
__global__ void k(const float* wt, float* o, int kh, int kw) {
  for (int i = 0; i < kh; ++i)
    for (int j = 0; j < kw; ++j)
      *o += wt[i * kw + j];  // FINE
}

// case: hash_fine
__device__ uint32_t mix(uint32_t key, uint32_t n) {
  return (key * 2654435761u) % n;  // FINE
}
__global__ void k(float* p, uint32_t n) { p[mix(blockIdx.x, n)] = 0; }

// case: strided_fine f=safe
__global__ void k(float* p, int64_t s0, int64_t n) {
  for (int64_t r = blockIdx.x; r < n; r += gridDim.x)
    for (int c = threadIdx.x; c < 32; c += blockDim.x)
      p[r * s0 + c] = 0;  // FINE
}
void f(at::Tensor t) { k<<<1024, 32>>>(t.data_ptr<float>(), t.stride(0), t.size(0)); }

// case: bindings f=breaks
static std::pair<int64_t, int64_t> split(at::Tensor t) { return {t.size(0), t.size(1)}; }
void f(at::Tensor t, float* p) {
  auto [pad, lane] = split(t);
  const int a = pad, b = lane;
  p[a * b - 1] = 0;  // HAZARD
}

// case: index_for_a_callback
template <void (*load)(const void*, int)>
__global__ void k(const void* x, int w) {
  load(x, blockIdx.x * w / 32);  // HAZARD
}
void f(at::Tensor t) { k<load_q4><<<t.size(0), 1>>>(t.data_ptr(), t.size(1)); }

// case: parameter_that_is_never_read f=safe
static float first(const float* p, int index) { return p[0]; }
void f(at::Tensor t) { first(t.data_ptr<float>(), t.numel()); }  // FINE
PYBIND11_MODULE(x, m) { m.def("f", &f); }

// case: cast_as_a_template_argument
template <int Tile>
__global__ void k(float* p) {
  p[blockIdx.x * Tile] = 0;  // FINE
}
void f(float* p) {
  constexpr int n = 64;
  k<int(n)><<<1024, 1>>>(p);
}

// case: explicit_instantiation
template <typename IdType>
float row(const IdType* indices, const float* x, int width) {
  return x[indices[0] * width];  // HAZARD
}
template float row<int32_t>(const int32_t*, const float*, int);

// case: explicit_wide_instantiation
template <typename IdType>
float row(const IdType* indices, const float* x, int width) {
  return x[indices[0] * width];  // FINE
}
template float row<int64_t>(const int64_t*, const float*, int);

// case: partial_specialisation
template <typename Device, typename Index, int Rank> struct Fill;
template <typename Index, int Rank>
struct Fill<Gpu, Index, Rank> {
  void operator()(float* p, int64_t n) {
    for (Index i = 0; i < n; ++i) p[i] = 0;  // FINE
    p[Rank * 4096] = 0;  // FINE
  }
};
void f(at::Tensor x) {
  Fill<Gpu, int64_t, 2> fill;
  fill(x.data_ptr<float>(), x.numel());
}

// case: narrow_partial_specialisation
template <typename Device, typename Index, typename Value> struct Fill;
template <typename Index, typename Value>
struct Fill<Gpu, Index, Value> {
  void operator()(float* p, int64_t n) {
    for (Index i = 0; i < n; ++i) p[i] = 0;  // HAZARD
  }
};
void f(at::Tensor x) {
  Fill<Gpu, int, int64_t> fill;
  fill(x.data_ptr<float>(), x.numel());
}
// case: a_loop_that_never_comes_round
float first(const float* p, int64_t n) {
  for (int i = 0; i < n; ++i) { if (p[i] > 0) return 1; else return 0; }  // FINE
  for (int i = 0; i < n; ++i) { if (p[i] > 0) continue; return 0; }  // HAZARD
  return 0;
}
// case: an_index_less_the_start_of_its_group
void f(int64_t numel) {
  const int64_t start = numel - numel % 64;
  vendor(numel - start);  // FINE
  vendor(start);  // HAZARD
}
// case: the_rest_after_the_whole_tiles
void f(float* x, int64_t numel) {
  const int64_t whole = numel / 128 * 128;
  int64_t at = 0;
  for (; at < whole; at += 128) x[at] = 0;
  if (numel - at > 0) vendor(numel - at);  // FINE
}
// case: a_chunk_that_is_taken_off_its_count
void f(at::Tensor x) {
  int64_t left = x.numel();
  while (left > 0) {
    const int now = left < 4096 ? static_cast<int>(left) : 4096;  // FINE
    vendor(now);
    left -= now;
  }
}
// case: two_checked_counts_are_added_in_a_helper
static int64_t both(int p, int q) { return p + q; }  // HAZARD
static int count(const at::Tensor& t) { TORCH_CHECK(t.numel() <= INT_MAX); return t.numel(); }
int64_t f(at::Tensor a, at::Tensor b) { return both(count(a), count(b)); }
// case: an_unsigned_index_goes_into_an_int
__global__ void k(float* x, unsigned n) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;  // FINE
  if (i >= n) return;
  const int j = i;  // HAZARD
  x[j] = 0;
}
void f(at::Tensor x) {
  TORCH_CHECK(x.numel() <= UINT32_MAX - 255);
  k<<<(x.numel() + 255) / 256, 256>>>(x.data_ptr<float>(), x.numel());
}
// case: an_offset_grows_from_a_checked_index f=breaks
__global__ void k(float* parts, int n, int splits) {
  const int i = blockIdx.x * 256 + threadIdx.x;
  if (i >= n) return;
  int at = i;
  for (int s = 0; s < splits; ++s) { parts[at] = 0; at += n; }
}
void f(at::Tensor parts, at::Tensor out) {
  TORCH_CHECK(out.numel() <= (1 << 30) && parts.size(0) <= 16);
  k<<<(out.numel() + 255) / 256, 256>>>(parts.data_ptr<float>(), out.numel(), parts.size(0));
}
// case: a_place_in_one_row
void f(at::Tensor x, int64_t row) {
  TORCH_CHECK(x.size(1) <= 200000);
  const float* p = x.data_ptr<float>() + row * x.size(1);
  vendor(std::max_element(p, p + x.size(1)) - p);  // FINE
}
// case: a_sum_that_cancels_is_divided
void f(int n, int pad) {
  vendor((n + pad - pad) / 2);  // FINE
}
// case: a_limit_on_bytes_that_are_joined
static uint32_t number_at(const uint8_t* p) { return uint32_t(p[0]) << 24 | p[1] << 16 | p[2] << 8 | p[3]; }
void* f(const uint8_t* head) {
  const uint32_t wide = number_at(head), high = number_at(head + 4);
  if (wide > 500000 || high > 500000) return nullptr;
  return malloc(wide * high);  // HAZARD
}
// case: a_shift_that_its_check_lets_past_32_bits
void f(std::vector<float>& states, std::vector<float>& table, int qubits, int level) {
  if (qubits > 36 || level > 20) return;
  states.resize(1 << qubits);  // HAZARD
  table.resize(1 << level);  // FINE
}
// case: a_cursor_in_two_loops
void f(float* out, int height, int width) {
  int at = 0;  // HAZARD
  for (int y = 0; y < height; ++y) for (int x = 0; x < width; ++x) out[at++] = 0;
}
// case: a_page_below_a_quotient
char* f(char* file, uint64_t nbytes, uint32_t page) {
  if (page >= nbytes / 4096) return nullptr;
  return file + page * 4096;  // HAZARD
}
// case: a_member_called_dim_that_is_a_factor
class Rows {
 public:
  float first(uint32_t id) const { return *row(id); }
 private:
  const float* row(uint32_t id) const { return data_ + id * dim_; }  // HAZARD
  const float* data_;
  uint32_t dim_;
};
// case: a_cursor_beside_a_loop_with_a_stride
void f(at::Tensor x) {
  int done = 0;  // HAZARD
  for (int64_t i = 0; i < x.numel(); i += 4096) { x.data_ptr<float>()[done] = 0; done += 4096; }
}
// case: a_cursor_that_adds_up_what_is_taken_off
void f(at::Tensor x) {
  int done = 0;  // HAZARD
  int64_t left = x.numel();
  while (left > 0) {
    const int now = std::min<int64_t>(left, 4096);
    x.data_ptr<float>()[done] = 0;
    done += now;
    left -= now;
  }
}
// case: a_size_that_a_real_number_scales
void f(at::Tensor x) {
  int kept = 0.75 * x.numel();  // HAZARD
}
void g(at::Tensor x) {
  int middle = static_cast<int>(std::floor(0.5 * x.numel()));  // HAZARD
}
// case: an_own_function_with_an_algorithms_name
static void reduce(float* p, int first, int last) { p[last - first] = 0; }
void f(at::Tensor x) { reduce(x.data_ptr<float>(), 0, x.numel()); }  // HAZARD
// case: a_member_that_its_maker_indexes_by
struct Plane {
  int area, seed;
  Plane(int h, int w) : area(h * w),  // HAZARD
                        seed(h * w * 3) {}  // FINE
};
void f(float* p, int height, int width) { Plane plane(height, width); p[plane.area] = 0; }
// case: a_product_comes_back_through_a_reference
template <typename T> void halve(T whole, T& half) { half = whole / 2; }
void f(float* p, int rows, int cols) {
  int middle;
  halve(rows * cols, middle);  // HAZARD
  p[middle] = 0;
}
// case: an_offset_goes_to_a_templates_callable
template <class F> void each_row(int rows, int cols, F visit) {
  for (int r = 0; r < rows; ++r) visit(r * cols);  // HAZARD
}
// case: a_count_in_a_classs_default_index_type
template <class T, class I = int> struct Grid { I rows, cols; I size() const { return rows * cols; } };  // HAZARD
template <class T, class I = int> struct Wide { I rows, cols; I size() const { return rows * cols; } };  // FINE
void f(int rows, int cols) {
  Grid<float> a{rows, cols};
  Wide<float, int64_t> b{rows, cols};
  malloc(a.size());
  malloc(b.size());
}
// case: a_product_with_a_minus
int64_t f(int height, int width) { return -height * width; }  // HAZARD
