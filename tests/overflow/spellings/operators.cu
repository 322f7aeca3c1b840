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
