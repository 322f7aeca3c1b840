// The shapes that merged overflow fixes have. The format is described in tests/rewrite_cases.py.

//== shape_size_in_a_result: exact N
static int element_count(const Tensor& t) { return t.numel(); }
int64_t run(const Tensor& t) { return element_count(t); }

//== shape_stride_in_a_local: exact (R - 1) * C
const int64_t strides[] = {t.dims()[1], 1};
int last_row = strides[0] * (t.dims()[0] - 1);
return t.numel() ? last_row : 0;

//== shape_product_assigned_to_64_bits: exact N
static int64_t total(int rows, int cols) {
  int64_t sum = 0;
  sum += rows * cols;
  return sum;
}
int64_t run(const Tensor& t) { return total(t.dims()[0], t.dims()[1]); }

//== shape_product_before_sizeof: exact N * 2 * 4
static size_t bytes(int B, int H, int Q) { return B * H * Q * sizeof(float); }
int64_t run(const Tensor& t) { return bytes(t.dims()[0], 2, t.dims()[1]); }

//== shape_function_parameter: exact N - 1
static int64_t last_index(int n) { return n - 1; }
int64_t run(const Tensor& t) { return last_index(t.numel()); }

//== shape_kernel_parameter: exact 1
static __global__ void mark_last(char* out, int n) {
  if (n > 0) out[n - 1] = 1;
}
int64_t run(const Tensor& t) {
  mark_last<<<1, 1>>>(t.data(), t.numel());
  return t.numel() ? t.data()[t.numel() - 1] : 0;
}

//== shape_lambda_parameter: exact N // 2
auto half = [](int n) { return n / 2; };
return half(t.numel());

//== shape_constructor_parameter: exact N
struct Range {
  explicit Range(int count) : end(count) {}
  int64_t end;
};
int64_t run(const Tensor& t) { return Range(t.numel()).end; }

//== shape_plain_int_in_grid_y: checked 1 | 70000x8
static __global__ void per_sample(char* out, int64_t cols) { out[blockIdx.y * cols] = 1; }
static void launch(char* out, int batch, int64_t cols) {
  per_sample<<<dim3(1, batch), 1>>>(out, cols);
}
int64_t run(const Tensor& t) {
  if (t.numel() == 0) return 0;
  launch(t.data(), t.dims()[0], t.dims()[1]);
  return t.data()[t.numel() - t.dims()[1]];
}

//== shape_rows_in_grid_z: checked 1 | 70000x8
static __global__ void per_row(char* out, int64_t cols) { out[blockIdx.z * cols] = 1; }
int64_t run(const Tensor& t) {
  if (t.numel() == 0) return 0;
  dim3 grid;
  grid.z = t.dims()[0];
  per_row<<<grid, 1>>>(t.data(), t.dims()[1]);
  return t.data()[t.numel() - t.dims()[1]];
}

//== shape_product_in_a_subscript: exact 1
static void mark(char* out, int row, int col, int cols) { out[row * cols + col] = 1; }
int64_t run(const Tensor& t) {
  if (t.numel() == 0) return 0;
  mark(t.data(), t.dims()[0] - 1, t.dims()[1] - 1, t.dims()[1]);
  return t.data()[t.numel() - 1];
}

//== shape_product_in_an_offset_through_a_local: exact (R - 1) * C
static char* row_start(char* data, int row, int cols) {
  const int skipped = row * cols;
  return data + skipped;
}
int64_t run(const Tensor& t) {
  return t.numel() ? row_start(t.data(), t.dims()[0] - 1, t.dims()[1]) - t.data() : 0;
}

//== shape_operands_declared_elsewhere: exact N
#include "params.h"
int64_t run(const Tensor& t) {
  Params params = describe(t);
  return params.rows * params.row_stride;
}
//-- params.h
struct Params {
  int rows;
  int row_stride;
};
inline Params describe(const Tensor& t) {
  Params params;
  params.rows = t.dims()[0];
  params.row_stride = t.dims()[1];
  return params;
}

//== shape_block_number_times_a_stride: exact 1
static __device__ char* row_of(char* data, int row, int stride) { return data + row * stride; }
static __global__ void end_of_row(char* out, int stride) {
  int row = blockIdx.x;
  row_of(out, row, stride)[stride - 1] = 1;
}
int64_t run(const Tensor& t) {
  if (t.numel() == 0) return 0;
  end_of_row<<<t.dims()[0], 1>>>(t.data(), t.dims()[1]);
  return t.data()[t.numel() - 1];
}

//== shape_index_alias: exact N | review
using shape_index_t = uint32_t;
struct Strides {
  shape_index_t batch_stride;
};
int64_t run(const Tensor& t) {
  Strides strides;
  strides.batch_stride = t.numel();
  return strides.batch_stride;
}

//== shape_count_field: exact N | review
struct Model {
  int num_weights;
};
int64_t run(const Tensor& t) {
  Model model;
  model.num_weights = t.numel();
  return model.num_weights;
}

//== shape_32_bit_view: exact 1 | review
#include "frozen/view.h"
static __global__ void mark_corner(PackedTensorAccessor32<char> out) {
  const int last = out.size(0) - 1;
  if (last >= 0) out[std::max(last, 0)][out.size(1) - 1] = 1;
}
int64_t run(const Tensor& t) {
  mark_corner<<<1, 1>>>(Matrix{t}.packed_accessor32<char>());
  return t.numel() ? t.data()[t.numel() - 1] : 0;
}
//+ PackedTensorAccessor64<char> out
//-- frozen/view.h
template <typename T, typename Index>
struct Accessor {
  T* data;
  Index extents[2];
  Index size(int axis) const { return extents[axis]; }
  T* operator[](Index row) const { return data + row * extents[1]; }
};
template <typename T> using PackedTensorAccessor32 = Accessor<T, int32_t>;
template <typename T> using PackedTensorAccessor64 = Accessor<T, int64_t>;
struct Matrix {
  const Tensor& t;
  template <typename T, typename Index> Accessor<T, Index> view() const {
    return {t.data(), {Index(t.dims()[0]), Index(t.dims()[1])}};
  }
  template <typename T> auto packed_accessor32() const { return view<T, int32_t>(); }
  template <typename T> auto packed_accessor64() const { return view<T, int64_t>(); }
};

//== shape_32_bit_getter: exact N
class View {
 public:
  explicit View(const Tensor& t) : length_(t.numel()) {}
  int extent_count() const { return length_; }

 private:
  int64_t length_;
};
int64_t run(const Tensor& t) { return View(t).extent_count(); }

//== shape_classic_thread_index: exact 1
static __global__ void fill(char* out, int n) {
  int i = threadIdx.x + blockDim.x * blockIdx.x;
  if (i < n) out[i] = 1;
}
int64_t run(const Tensor& t) {
  const int n = t.numel();
  if (n == 0) return 0;
  const int blocks = (n + 31) / 32;
  fill<<<blocks, 32>>>(t.data(), n);
  return t.data()[t.numel() - 1];
}

//== shape_counter: exact (N + 2**24 - 1) // 2**24
int64_t chunks = 0;
unsigned done = 0;
while (done < t.numel() && chunks < 1000) {
  done += 1 << 24;
  ++chunks;
}
return chunks;

//== shape_product_then_division: exact N // 1000
static int share(int rows, int cols, int parts) { return rows * cols / parts; }
int64_t run(const Tensor& t) { return share(t.dims()[0], t.dims()[1], 1000); }

//== shape_round_up_near_the_limit: exact 1 | 1x2147483647
static __global__ void touch(char* out, int64_t n) {
  const int64_t i = static_cast<int64_t>(blockIdx.x) * blockDim.x + threadIdx.x;
  if (i < n) out[i] = 1;
}
static void launch(char* out, int n) { touch<<<(n + 31) / 32, 32>>>(out, n); }
int64_t run(const Tensor& t) {
  if (t.numel() == 0 || t.numel() > INT_MAX) return 0;
  launch(t.data(), t.numel());
  return t.data()[t.numel() - 1];
}

//== shape_all_int_api: exact N - 1
#include "api.h"
int64_t run(const Tensor& t) { return last_offset(t.dims()[0], t.dims()[1]); }
//-- api.h
int last_offset(int rows, int cols);
//-- api.cc
#include "api.h"
int last_offset(int rows, int cols) { return rows * cols - 1; }
