// case: an_own_function_with_a_librarys_name a=breaks b=breaks c=breaks
namespace net { void forward(at::Tensor x) { vendor(x.numel()); } }
at::Tensor softmax(const at::Tensor& x) { vendor(x.numel()); return x; }
struct Layer { void select(const at::Tensor& x) { vendor(x.numel()); } };
void a(at::Tensor x) { net::forward(x); }
void b(at::Tensor x) { auto y = softmax(x); }
void c(at::Tensor x) { Layer layer; layer.select(x); }
PYBIND11_MODULE(x, m) { m.def("a", &a); m.def("b", &b); m.def("c", &c); }
// case: a_broadcast_keeps_an_axis_of_minus_one
void f(at::Tensor row, int64_t copies) {
  TORCH_CHECK(row.numel() <= 70000 && copies <= 70000);
  vendor(row.expand({copies, -1}).numel());  // HAZARD
  vendor(row.expand({16, -1}).numel());  // FINE
}
// case: pieces_of_one_axis
void f(at::Tensor x, at::Tensor m, int64_t from) {
  vendor(x.flatten().narrow(0, from, 1 << 20).numel());  // FINE
  vendor(x.view({-1}).slice(0, from, from + 4096).numel());  // FINE
  for (const auto& part : x.flatten().split(1 << 24)) vendor(part.numel());  // FINE
  vendor(m.narrow(1, 0, 8).size(1));  // FINE
  vendor(m.narrow(1, 0, 8).numel());  // HAZARD
  vendor(x.flatten().slice(0, 1, -1).numel());  // HAZARD
}
// case: a_check_of_a_piece_leaves_the_whole_open
void f(at::Tensor x) {
  auto head = x.narrow(1, 0, 8);
  TORCH_CHECK(head.size(-1) <= 8);
  vendor(x.size(-1));  // HAZARD
}
// case: a_chunk_needs_its_whole f=breaks:31-33
void f(at::Tensor x) { vendor(x.flatten().chunk(4, 0)[0].numel()); }
// case: a_branch_for_a_device_that_is_refused a=safe b=breaks c=breaks
static void run(const at::Tensor& x) { if (!x.device().is_cuda()) vendor(x.numel()); }
void a(at::Tensor x) { TORCH_CHECK(x.is_cuda()); run(x); }
void b(at::Tensor x, at::Tensor y) { TORCH_CHECK(y.is_cuda()); run(x); }
void c(at::Tensor x) { TORCH_CHECK(x.is_cuda()); run(x.cpu()); }
PYBIND11_MODULE(x, m) { m.def("a", &a); m.def("b", &b); m.def("c", &c); }
// case: an_optional_is_tested_in_two_spellings
void f(c10::optional<at::Tensor> mask) {
  if (mask.has_value()) { TORCH_CHECK(mask->numel() <= INT_MAX); }
  if (mask) vendor(mask->numel());  // FINE
}
// case: an_output_from_axes_is_priced f=breaks:31-33
void f(at::Tensor x) {
  auto wide = at::empty({x.numel(), 3}, x.options());
  vendor(x.numel());
}
// case: a_square_output_does_not_fit f=safe
void f(at::Tensor points) {
  auto pairs = at::empty({points.size(0), points.size(0)}, points.options());
  vendor(points.size(0));
}
// case: an_output_shrinks_with_the_size_that_wraps f=breaks:8-8.1
void f(at::Tensor points) {
  int n = points.size(0);
  auto pairs = at::empty({n, n}, points.options());
}
// case: memory_in_a_helper_is_priced f=breaks:23-25
static void run(int64_t n) { void* scratch; cudaMalloc(&scratch, n * 8); vendor(n); }
void f(at::Tensor x) { run(x.numel()); }
// case: a_copy_in_a_branch_is_not_priced f=breaks:8-8.1
void f(at::Tensor x, bool in_place) {
  at::Tensor y = in_place ? x : at::empty_like(x);
  vendor(x.numel());
}
// case: an_allocation_after_a_return_is_not_priced f=breaks:8-8.1
void f(at::Tensor x, bool is_quick) {
  if (is_quick) { vendor(x.numel()); return; }
  auto pairs = at::empty({x.numel(), x.numel()}, x.options());
}
// case: several_sizes_may_have_a_cheaper_shape f=unknown|breaks
void f(at::Tensor x) {
  int rows = x.size(0), cols = x.size(1);
  auto scores = at::empty({rows, cols, cols}, x.options());
  x.data_ptr<float>()[rows * cols - 1] = 0;
}
// case: an_element_type_through_a_template a=breaks:2-2.1 b=breaks:16-16.1
template <typename T> void run(const at::Tensor& x) { T* p = x.data_ptr<T>(); vendor(x.numel()); }
void a(at::Tensor x) { run<uint8_t>(x); }
void b(at::Tensor x) { run<double>(x); }
PYBIND11_MODULE(x, m) { m.def("a", &a); m.def("b", &b); }
// case: a_type_dispatch_in_the_projects_macro f=breaks:2-2.1
#define EVERY_TYPE(t, ...) AT_DISPATCH_ALL_TYPES(t.scalar_type(), "f", __VA_ARGS__)
void f(at::Tensor x) { EVERY_TYPE(x, [&] { auto* p = x.data_ptr<scalar_t>(); vendor(x.numel()); }); }
// case: a_loaded_row_reaches_the_end_of_its_buffer f=breaks:8-9
__global__ void k(float* cache, const int* slots, int width) { cache[slots[blockIdx.x] * width] = 0; }
void f(at::Tensor cache, at::Tensor slots) {
  TORCH_CHECK(cache.dim() == 3 && cache.size(1) == 16 && cache.size(2) <= 1024);
  k<<<1, 1>>>(cache.data_ptr<float>(), slots.data_ptr<int>(), cache.size(2));
}
// case: a_new_tensor_of_bytes f=breaks:2-2.1
void f(at::Tensor like, int rows, int cols) {
  auto grid = at::zeros({rows, cols}, like.options().dtype(at::kByte));
  uint8_t* p = grid.data_ptr<uint8_t>();
  for (int r = 0; r < rows; ++r) p[r * cols] = 1;
}
