// A line that ends with a rule's name has that finding. No other line has any.
#include "tensor.h"

namespace narrowing {
struct Holder {
  explicit Holder(const Tensor& t) : count_(t.numel()) {}  // narrowing
  int count_;
};

int returned(const Tensor& t) { return t.numel(); }  // narrowing

void sites(const Tensor& t, int* out, std::vector<int>& list, const std::vector<float>& samples) {
  int initialised = t.numel();  // narrowing
  int braced(t.numel());  // narrowing
  unsigned assigned;
  assigned = t.dims()[0];  // narrowing
  int product = 1;
  for (int i = 0; i < t.dims().size(); ++i) product *= t.dims()[i];  // narrowing
  vendor_count(t.numel());  // narrowing
  out[0] = t.numel();  // narrowing
  *out = t.dims()[1];  // narrowing
  list.push_back(t.numel());  // narrowing
  list[0] = t.numel();  // narrowing
  vendor_count(static_cast<int>(t.numel()));  // narrowing
  vendor_count((int)t.numel());  // narrowing
  vendor_count(int(t.numel()));  // narrowing
  int length = samples.size();  // narrowing
  int larger = std::max<int>(t.numel(), 1);  // narrowing
  if (int present = t.numel()) out[present] = 0;  // narrowing
  auto deduced = t.numel();
  int copied = deduced / 2;  // narrowing
  const int64_t* mapping = nullptr;
  int slot_idx = mapping[0];  // narrowing
  int colour = mapping[1];
  int32_t height = t.dims()[2];  // narrowing
}

int64_t accumulated(const std::vector<int64_t>& dims) {
  return std::accumulate(dims.begin(), dims.end(), 1, std::multiplies<int64_t>());  // narrowing
}

template <typename T>
void uninstantiated(const T& x) {
#ifdef NEVER_DEFINED
  int n = x.numel();  // narrowing
#endif
  DISPATCH_TYPES(x.dtype(), "op", [&] {
    int inner = x.numel();  // narrowing
  });
}

void metadata(const Tensor& t, int64_t axis, int64_t device_id, const std::vector<Tensor>& inputs,
              const std::string& name, const std::vector<int64_t>& shape) {
  int rank = t.dims().size();
  int first = axis;
  int device = device_id;
  int operands = inputs.size();
  int letters = name.size();
  int dimensions = shape.size();
  int num_heads = t.dims()[1];  // narrowing
}

void bounded(const Tensor& t, short small) {
  int least = std::min<int64_t>(t.numel(), 1024);
  int remainder = t.numel() % 256;
  int masked = t.numel() & 0xffff;
  int shifted = t.numel() >> 40;
  int flag = t.numel() > 0;
  int chosen = t.numel() < 4096 ? t.numel() : 4096;
  if (t.numel() <= INT_MAX) vendor_count(t.numel());
  vendor_count(t.numel());  // narrowing
  if (t.numel() > std::numeric_limits<int>::max()) throw 1;
  vendor_count(t.numel());
}

void checks_that_do_not_hold(const Tensor& t, const Tensor& other, bool strict) {
  int64_t n = t.numel();
  if (strict) assert(n <= INT_MAX);
  vendor_count(n);  // narrowing
  if (n > INT_MAX) puts("large");
  vendor_count(n);  // narrowing
  if (n > UINT32_MAX) return;
  vendor_count(n);  // narrowing
  if (n > INT_MAX) return;
  vendor_count(other.numel());  // narrowing
  n *= other.numel();
  vendor_count(n);  // narrowing
}

void checked_after_the_copy(int64_t m, int64_t k, int64_t rows, bool transposed) {
  const int64_t lda = transposed ? m : k;
  const int64_t ldb = transposed ? m : rows;
  if (m > INT_MAX || k > INT_MAX) throw 1;
  vendor_count(lda);
  vendor_count(ldb);  // narrowing
}

void checked_choice(const Tensor& t, bool last) {
  CHECK_LE((last ? t.dims()[1] : t.dims()[0]), INT_MAX);
  vendor_count(static_cast<int>(last ? t.dims()[1] : t.dims()[0]));
}

template <typename Op, typename Index>
void copy_rows(Index rows);
void dispatched(const Tensor& t, const Tensor& out) {
  const bool is_small = out.numel() < std::numeric_limits<int32_t>::max();
  if (is_small) {
    copy_rows<Add<float>, int32_t>(t.dims()[0]);  // narrowing
  } else {
    copy_rows<Add<float>, int64_t>(t.dims()[0]);
    vendor_count(t.dims()[0]);  // narrowing
  }
}

int find_colon(const std::string& text) {
  size_t pos = text.find(':');
  return pos == std::string::npos ? -1 : pos;
}

uint32_t hash_of(const Tensor& t) {
  uint32_t hash = t.numel();
  printf("%d\n", static_cast<int>(t.numel()));
  return hash * 16777619u;
}

static int64_t twice(int count) { return int64_t{2} * count; }
void repeated(const Tensor& t) {
  twice(t.numel());  // narrowing
  twice(t.numel() - 1);
}

void elements(const std::vector<int64_t>& shape, const std::vector<int64_t>& axes) {
  for (int extent : shape) vendor_count(extent);  // narrowing
  for (int each : axes) vendor_count(each);
}

#define DECLARE_COUNT(tensor) \
  const int rank = tensor.dims().size(); \
  const int count = tensor.numel();  // narrowing

int64_t pages(const Tensor& t) {
  if (t.numel() > INT_MAX) return -1;
  const int n = t.numel();
  int middle = (n + 0) / 2;
  return (n + 4095) / 4096;  // launch-dims
}
}  // namespace narrowing

namespace products {
void sites(float* data, int rows, int cols, int row, unsigned batch, int bits) {
  int64_t late = rows * cols;  // product-overflow
  size_t cast = static_cast<size_t>(rows * cols);  // product-overflow
  data[row * cols] = 0;  // product-overflow
  data += batch * cols;  // product-overflow
  float* block = new float[rows * cols];  // product-overflow
  malloc(rows * cols * sizeof(float));  // product-overflow
  std::vector<float> copy(rows * cols);  // product-overflow
  int offset = row * cols;  // product-overflow
  data[offset] = 1;
  int64_t power = 1 << bits;  // product-overflow
  int64_t shifted = (row * cols) << 2;  // product-overflow
}

int64_t running(const std::vector<int>& shape, int scale) {
  int volume = 1, doubled = 1;
  for (size_t i = 0; i < shape.size(); ++i) {
    volume *= shape[i];  // product-overflow
    doubled *= 2;
  }
  return volume + doubled;
}

constexpr int kTile = 32;
void harmless(float* data, int rows, int cols, int index, int rank, int pad, int num_heads, int head_dim) {
  size_t bytes = sizeof(float) * rows * cols;
  int64_t early = static_cast<int64_t>(rows) * cols;
  data[kTile * kTile] = 0;
  data[rank * 2 + pad * pad] = 0;
  data[num_heads * head_dim] = 0;
  data[index - index / cols * cols] = 0;
  int unused = rows * cols;
  float local[64];
  local[rows * cols] = 0;
  data[(rows * cols) % 16] = 0;
}

void checked(float* data, int rows, int cols) {
  if (static_cast<int64_t>(rows) * cols > INT_MAX) return;
  data[rows * cols - 1] = 0;
}
}  // namespace products

namespace loops {
void sites(const Tensor& t, size_t count, const std::vector<Tensor>& inputs, int n) {
  for (int i = 0; i < t.numel(); ++i) t.data()[i] = 0;  // loop-counter
  for (unsigned i = 0; i != count; i++) t.data()[i] = 0;  // loop-counter
  for (auto i = 0; t.dims()[0] > i; i += 4) t.data()[i] = 0;  // loop-counter
  for (int i = t.numel() - 1; i >= 0; --i) t.data()[i] = 0;  // narrowing
  for (int64_t i = 0; i < t.numel(); ++i) t.data()[i] = 0;
  for (int i = 0; i < t.dims().size(); ++i) t.data()[i] = 0;
  for (int i = 0; i < inputs.size(); ++i) t.data()[i] = 0;
  for (int i = 0; i < std::min<int64_t>(t.numel(), 8); ++i) t.data()[i] = 0;
  for (int i = 0; i < n; ++i) t.data()[i] = 0;
}

void a_name_hides_no_axis(const Tensor& t) {
  const int64_t filter_height = t.dims()[2];
  for (int i = 0; i < filter_height; ++i) t.data()[i] = 0;  // loop-counter
}
}  // namespace loops

#define BIT(k) (1u << (k))
uint64_t with_a_bit(uint64_t set, unsigned qubit) { return set | BIT(qubit); }  // product-overflow

enum { kSlab = 1 << 20 };
char* slab(char* disk, int n) { return disk + kSlab * n; }  // product-overflow

static int joined(int a, int b) { return a + b; }  // product-overflow
void* for_both(const Tensor& u, const Tensor& v) {
  if (u.numel() > INT32_MAX || v.numel() > INT32_MAX) return nullptr;
  return malloc(joined(u.numel(), v.numel()));
}
