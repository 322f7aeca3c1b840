// What a macro or a template argument spells. The format is described in tests/rewrite_cases.py.

//== loop_macro_is_widened_once: exact 2 | safe
//+ EACH_ONCE(i, n) { out[i] += 1; }
//+ for (int64_t i = static_cast<int64_t>(blockIdx.x) * blockDim.x + threadIdx.x; i < (n); \
#define EACH_ONCE(i, n)                                        \
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < (n); \
       i += blockDim.x * gridDim.x)
static __global__ void add(char* out, int64_t n) {
  EACH_ONCE(i, n) { out[i] += 1; }
}
static __global__ void twice(char* out, int64_t n) {
  EACH_ONCE(j, n) { out[j] *= 2; }
}
int64_t run(const Tensor& t) {
  if (t.numel() == 0) return 0;
  t.data()[t.numel() - 1] = 0;
  add<<<(t.numel() + 31) / 32, 32>>>(t.data(), t.numel());
  twice<<<(t.numel() + 31) / 32, 32>>>(t.data(), t.numel());
  return t.data()[t.numel() - 1];
}

//== loop_macro_gets_a_twin: exact 1 | safe
//+ #define SHARED_KERNEL_LOOP_TYPE(i, n, index_t)
//+ SHARED_KERNEL_LOOP_TYPE(i, n, int64_t) { out[i] = 1; }
//+ SHARED_KERNEL_LOOP(i, 4) { vendor_halve(&i); }
#define SHARED_KERNEL_LOOP(i, n) \
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < (n); i += blockDim.x * gridDim.x)
static __global__ void mark(char* out, int64_t n) {
  SHARED_KERNEL_LOOP(i, n) { out[i] = 1; }
}
__global__ void stays_narrow() {
  SHARED_KERNEL_LOOP(i, 4) { vendor_halve(&i); }
}
int64_t run(const Tensor& t) {
  if (t.numel() == 0) return 0;
  mark<<<(t.numel() + 31) / 32, 32>>>(t.data(), t.numel());
  return t.data()[t.numel() - 1];
}

//== product_in_a_macro: exact N - 1
//+ #define PLACE_OF(row, column, width) (static_cast<int64_t>(row) * (width) + (column))
#define PLACE_OF(row, column, width) ((row) * (width) + (column))
static int64_t last(const char* data, int rows, int cols) {
  int place = PLACE_OF(rows - 1, cols - 1, cols);
  return &data[place] - data;
}
int64_t run(const Tensor& t) {
  if (t.numel() == 0 || t.dims()[0] > 100000 || t.dims()[1] > 100000) return 0;
  return last(t.data(), t.dims()[0], t.dims()[1]);
}

//== thread_index_in_a_macro: exact 1
//+ #define GLOBAL_THREAD (static_cast<int64_t>(blockIdx.x) * blockDim.x + threadIdx.x)
#define GLOBAL_THREAD (blockIdx.x * blockDim.x + threadIdx.x)
static __global__ void mark(char* out, int64_t n) {
  int i = GLOBAL_THREAD;
  if (i < n) out[i] = 1;
}
int64_t run(const Tensor& t) {
  if (t.numel() == 0) return 0;
  mark<<<(t.numel() + 31) / 32, 32>>>(t.data(), t.numel());
  return t.data()[t.numel() - 1];
}

//== index_type_argument: exact 1 | review
//+ Steps<char, int64_t>::of(i, 1)
template <typename T, typename Index>
struct Steps {
  static __device__ Index of(Index linear, Index step) { return linear * step; }
};
static __global__ void mark(char* out, int64_t n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) out[Steps<char, int>::of(i, 1)] = 1;
}
int64_t run(const Tensor& t) {
  if (t.numel() == 0) return 0;
  mark<<<(t.numel() + 31) / 32, 32>>>(t.data(), t.numel());
  return t.data()[t.numel() - 1];
}
