// case: lambda clear=breaks:8-17
__global__ void k(float* p, int w) { p[blockIdx.x * w] = 0; }
PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) {
  m.def("clear", [](at::Tensor t) { k<<<t.size(0), 1>>>(t.data_ptr<float>(), t.size(1)); });
}

// case: lambda_two a=breaks b=guarded
__global__ void k(float* p, int w) { p[blockIdx.x * w] = 0; }
static void go(at::Tensor t) { k<<<t.size(0), 1>>>(t.data_ptr<float>(), t.size(1)); }
TORCH_LIBRARY(x, m) {
  m.def("a", [](at::Tensor t) { go(t); });
  m.def("b", [](at::Tensor t) { TORCH_CHECK(t.numel() <= INT_MAX); go(t); });
}

// case: function_pointer f=unknown
void f(at::Tensor t, void (*run)(float*, int64_t)) { run(t.data_ptr<float>(), t.numel()); }
PYBIND11_MODULE(x, m) { m.def("f", &f); }

// case: method_unseen f=unknown
void f(at::Tensor t) {
  Runner r;
  r.run(t.data_ptr<float>(), t.numel());
}
PYBIND11_MODULE(x, m) { m.def("f", &f); }

// case: namespace_unseen f=unknown
void f(at::Tensor t) { other::run(t.data_ptr<float>(), t.numel()); }
PYBIND11_MODULE(x, m) { m.def("f", &f); }

// case: tensor_unseen f=unknown
void f(at::Tensor t) { run_cuda(t); }
PYBIND11_MODULE(x, m) { m.def("f", &f); }

// case: declared_method f=unknown
struct R {
  void run(float* p, int64_t n);
};
void f(at::Tensor t) {
  R r;
  r.run(t.data_ptr<float>(), t.numel());
}
PYBIND11_MODULE(x, m) { m.def("f", &f); }

// case: aten_only f=safe
at::Tensor f(at::Tensor t) { return at::relu(t).sum(0) + torch::ones_like(t); }
PYBIND11_MODULE(x, m) { m.def("f", &f); }

// case: functor f=breaks
struct Z {
  float* p;
  int w;
  __device__ void operator()(int r) const { p[r * w] = 0; }
};
void f(at::Tensor t) {
  TORCH_CHECK(t.size(0) < INT_MAX && t.size(1) < INT_MAX);
  thrust::for_each_n(thrust::device, thrust::counting_iterator<int64_t>(0), t.size(0), Z{t.data_ptr<float>(), (int)t.size(1)});
}
PYBIND11_MODULE(x, m) { m.def("f", &f); }

// case: template_functor f=breaks
struct Z {
  __device__ void operator()(float* p, int r, int w) const { p[r * w] = 0; }
};
template <typename F>
__global__ void each(F fn, float* p, int w) { fn(p, blockIdx.x, w); }
void f(at::Tensor t) {
  TORCH_CHECK(t.size(0) < INT_MAX && t.size(1) < INT_MAX);
  each<<<t.size(0), 1>>>(Z{}, t.data_ptr<float>(), t.size(1));
}
PYBIND11_MODULE(x, m) { m.def("f", &f); }

// case: function_argument f=breaks|unknown
static void body(float* p, int r, int w) { p[r * w] = 0; }
template <typename F>
void each(F fn, float* p, int h, int w) {
  for (int r = 0; r < h; ++r) fn(p, r, w);
}
void f(at::Tensor t) {
  TORCH_CHECK(t.size(0) < INT_MAX && t.size(1) < INT_MAX);
  each(body, t.data_ptr<float>(), t.size(0), t.size(1));
}
PYBIND11_MODULE(x, m) { m.def("f", &f); }

// case: running f=breaks
void f(at::Tensor t) {
  TORCH_CHECK(t.size(0) < INT_MAX && t.size(1) < INT_MAX);
  float* p = t.data_ptr<float>();
  int h = t.size(0), w = t.size(1), k = 0;
  for (int r = 0; r < h; ++r)
    for (int c = 0; c < w; ++c) p[k++] = 0;
}
PYBIND11_MODULE(x, m) { m.def("f", &f); }

// case: bytes_half f=breaks:4-4.5
__global__ void k(at::Half* p, int w) {
  int r = blockIdx.x;
  p[r * w] = 0;
}
void f(at::Tensor t) { k<<<t.size(0), 1>>>(t.data_ptr<at::Half>(), t.size(1)); }

// case: bytes_double f=breaks:16-17
__global__ void k(double* p, int w) {
  int r = blockIdx.x;
  p[r * w] = 0;
}
void f(at::Tensor t) { k<<<t.size(0), 1>>>(t.data_ptr<double>(), t.size(1)); }

// case: output_larger f=breaks
__global__ void k(float* o, int n) {
  int r = blockIdx.x;
  for (int c = threadIdx.x; c < n; c += 256) o[r * n + c] = 0;
}
at::Tensor f(at::Tensor t) {
  TORCH_CHECK(t.numel() <= INT_MAX);
  auto o = at::empty({t.size(0), t.size(0)});
  k<<<t.size(0), 256>>>(o.data_ptr<float>(), t.size(0));
  return o;
}

// case: strided f=breaks|unknown
__global__ void k(float* p, int64_t s) {
  int r = blockIdx.x;
  int o = r * s;
  p[o] = 0;
}
void f(at::Tensor t) {
  TORCH_CHECK(t.numel() <= INT_MAX);
  k<<<t.size(0), 1>>>(t.data_ptr<float>(), t.stride(0));
}

// case: second_launch f=breaks
__global__ void k(float* p, int w) { p[blockIdx.x * w] = 0; }
void f(at::Tensor a, at::Tensor b) {
  TORCH_CHECK(a.numel() <= INT_MAX);
  k<<<a.size(0), 1>>>(a.data_ptr<float>(), a.size(1));
  k<<<b.size(0), 1>>>(b.data_ptr<float>(), b.size(1));
}

// case: recursion f=breaks|unknown
static void walk(float* p, int h, int w, int d) {
  if (d == 0) {
    p[h * w - 1] = 0;
    return;
  }
  walk(p, h * 2, w, d - 1);
}
void f(at::Tensor t, at::Tensor u) {
  TORCH_CHECK(t.size(0) < 1024 && t.size(1) < 65536);
  walk(u.data_ptr<float>(), t.size(0), t.size(1), 12);
}

// case: method_registered run=breaks
__global__ void k(float* p, int w) { p[blockIdx.x * w] = 0; }
struct Op {
  void run(at::Tensor t) { k<<<t.size(0), 1>>>(t.data_ptr<float>(), t.size(1)); }
};
PYBIND11_MODULE(x, m) { py::class_<Op>(m, "Op").def("run", &Op::run); }

// case: kernel_table f=breaks|unknown
__global__ void k(float* p, int w) { p[blockIdx.x * w] = 0; }
static void (*table[])(float*, int) = {k};
void f(at::Tensor t, int i) { table[i]<<<t.size(0), 1>>>(t.data_ptr<float>(), t.size(1)); }
PYBIND11_MODULE(x, m) { m.def("f", &f); }

// case: driver_launch f=unknown
void f(at::Tensor t, CUfunction fn) {
  float* p = t.data_ptr<float>();
  void* args[] = {&p};
  cuLaunchKernel(fn, 1, 1, 1, 1, 1, 1, 0, 0, args, 0);
}
PYBIND11_MODULE(x, m) { m.def("f", &f); }

// case: struct_to_unseen f=unknown
struct P {
  float* p;
};
void run(P& q);
void f(at::Tensor t) {
  P q;
  q.p = t.data_ptr<float>();
  run(q);
}
PYBIND11_MODULE(x, m) { m.def("f", &f); }

// case: unknown_macro f=unknown
void f(at::Tensor t) { LAUNCH_ALL(t.data_ptr<float>(), t.numel()); }
PYBIND11_MODULE(x, m) { m.def("f", &f); }

// case: overloaded_subscript f=breaks
struct M {
  float* p;
  int w;
  float* operator[](int r) { return p + r * w; }
};
void f(at::Tensor t) {
  TORCH_CHECK(t.size(0) < INT_MAX && t.size(1) < INT_MAX);
  M m{t.data_ptr<float>(), (int)t.size(1)};
  for (int r = 0; r < t.size(0); ++r) m[r][0] = 0;
}
PYBIND11_MODULE(x, m) { m.def("f", &f); }

// case: refuses_by_rank f=safe
__global__ void zero(float* x, int64_t n) {
  int64_t i = (int64_t)blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) x[i] = 0;
}
void f(at::Tensor t) {
  TORCH_CHECK(t.dim() == 2);
  zero<<<(t.numel() + 255) / 256, 256>>>(t.data_ptr<float>(), t.numel());
}

// case: head_size f=guarded
__global__ void k(float* p, int64_t w) { p[blockIdx.x * w + threadIdx.x] = 0; }
void f(at::Tensor t) {
  TORCH_CHECK(t.size(0) <= INT_MAX);
  TORCH_CHECK(t.size(1) == 64 || t.size(1) == 128);
  k<<<t.size(0), t.size(1)>>>(t.data_ptr<float>(), t.size(1));
}

// case: cublas f=breaks:8-9
void f(at::Tensor t, cublasHandle_t h, float* a) { cublasSscal(h, t.numel(), a, t.data_ptr<float>(), 1); }

// case: template_parameters_alone run=safe
template <int A, int B, int C, int D>
__global__ void mark(float* x) { x[A * B * C * D] = 0; }  // FINE
template <int A, int B, int C, int D>
void run(at::Tensor x) { mark<A, B, C, D><<<1, 1>>>(x.data_ptr<float>()); }
// case: results_that_are_no_larger_than_their_input
void f(at::Tensor x, at::Tensor y, int k) {
  TORCH_CHECK(x.numel() <= INT_MAX);
  vendor(std::get<1>(x.sort(0)).numel());  // FINE
  auto [values, places] = at::max(x, 1);
  vendor(places.numel());  // FINE
  vendor(x.nonzero().size(0));  // FINE
  vendor(x.nonzero().numel());  // HAZARD
  vendor(at::arange(k, x.options()).numel());  // FINE
  vendor(at::arange(k, y.numel()).numel());  // HAZARD
  vendor(at::max(x, y).numel());  // HAZARD
  vendor(std::get<0>(y.sort()).numel());  // HAZARD
}
// case: a_template_that_the_extension_never_names
template <typename T> void left_over(T* p, int rows, int cols) { p[rows * cols] = 0; }  // FINE
template <typename T> void used(T* p, int rows, int cols) { p[rows * cols] = 0; }  // HAZARD
void exported(float* p, int rows, int cols) { p[rows * cols] = 0; }  // HAZARD
void f(at::Tensor x) { used(x.data_ptr<float>(), x.size(0), x.size(1)); }
PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) { m.def("f", &f); }
// case: a_launcher_that_the_extension_only_instantiates
__global__ void idle(float* x, int cols) { x[blockIdx.x * cols] = 0; }  // FINE
template <typename T> void launch_idle(T* x, int rows, int cols);
template <> void launch_idle<float>(float* x, int rows, int cols) { idle<<<rows, 1>>>(x, cols); }
template <typename T> __global__ void by_name(T* x, int cols) { x[blockIdx.x * cols] = 0; }  // HAZARD
void f() { compile("by_name<float>"); }
PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) { m.def("f", &f); }
// case: a_wide_loop_is_listed op=safe
void op(at::Tensor x) {
  float* p = x.data_ptr<float>();
  for (int64_t i = 0; i < x.numel(); ++i) p[i] = 0;
}
// case: an_overloaded_operator_is_reached op=breaks other=safe
struct Bias {};
void operator+=(at::Tensor& x, Bias) { vendor(x.numel()); }
void op(at::Tensor x) { x += Bias{}; }
void other(at::Tensor x, int64_t n) { n += x.numel(); }
PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) { m.def("op", &op); m.def("other", &other); }
// case: one_name_in_two_namespaces old=breaks new=safe
namespace v1 { void run(at::Tensor x) { vendor(x.numel()); } }
namespace v2 { void run(at::Tensor x) { vendor(x.numel() % 2); } }
PYBIND11_MODULE(x, m) { m.def("old", &v1::run); m.def("new", &v2::run); }
// case: a_body_that_is_included f=unknown
__global__ void k(float* p, int64_t n) {
#include "body.inc"
}
void f(at::Tensor x) { k<<<1, 1>>>(x.data_ptr<float>(), x.numel()); }
// case: a_destructor_runs f=breaks
struct Flush { at::Tensor t; ~Flush() { vendor(t.numel()); } };
void f(at::Tensor x) { Flush later{x}; }
PYBIND11_MODULE(x, m) { m.def("f", &f); }
