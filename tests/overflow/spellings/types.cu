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

// case: compound
int64_t f(at::Tensor t) {
  int n = 1;
  for (int i = 0; i < t.dim(); ++i) n *= t.size(i);  // HAZARD
  return n;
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
