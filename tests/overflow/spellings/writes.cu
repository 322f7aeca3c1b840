// case: pointer_alias
void f(at::Tensor t) {
  int64_t n = 0;
  int64_t* p = &n;
  *p = t.numel();
  vendor(n);  // HAZARD
}

// case: ref_to_field
struct P {
  int64_t n;
};
void f(at::Tensor t) {
  P p;
  p.n = 0;
  int64_t& r = p.n;
  r = t.numel();
  vendor(p.n);  // HAZARD
}

// case: const_ref_sees_write
void f(at::Tensor t) {
  int64_t n = 0;
  const int64_t& r = n;
  n = t.numel();
  vendor(r);  // HAZARD
}

// case: array_out
static void fill(int64_t* d, at::Tensor t) { d[0] = t.numel(); }
void f(at::Tensor t) {
  int64_t sizes[2] = {1, 1};
  fill(sizes, t);
  vendor(sizes[0]);  // HAZARD
}

// case: array_copy
void f(at::Tensor t) {
  int64_t sizes[4] = {1, 1, 1, 1};
  std::copy(t.sizes().begin(), t.sizes().end(), sizes);
  vendor(sizes[0] * sizes[1]);  // HAZARD
}

// case: cast_address
void f(std::istream& in) {
  int64_t count = 0;
  in.read(reinterpret_cast<char*>(&count), 8);
  vendor(count);  // HAZARD
}

// case: stream
void f(std::istream& in) {
  int64_t count = 0;
  in >> count;
  vendor(count);  // HAZARD
}

// case: own_method
struct A {
  int64_t n_;
  void load(at::Tensor t) { n_ = t.numel(); }
  void f(at::Tensor t) {
    n_ = 0;
    load(t);
    vendor(n_);  // HAZARD
  }
};

// case: method_with_result
struct A {
  int64_t n;
  bool load(at::Tensor t) {
    n = t.numel();
    return true;
  }
};
void f(at::Tensor t) {
  A a;
  a.n = 0;
  if (!a.load(t)) return;
  vendor(a.n);  // HAZARD
}

// case: global
int64_t total;
void load(at::Tensor t) { total = t.numel(); }
void f(at::Tensor t) {
  total = 0;
  load(t);
  vendor(total);  // HAZARD
}

// case: global_initialised
static int64_t total = 0;
void load(at::Tensor t) { total = t.numel(); }
void f() {
  vendor(total);  // HAZARD
}

// case: static_local
void f(at::Tensor t) {
  static int64_t total = 0;
  vendor(total);  // HAZARD
  total = t.numel();
}

// case: lambda_early_return
void f(at::Tensor t, bool all) {
  int64_t n = 1;
  auto set = [&] { if (all) { n = t.numel(); return; } n = 2; };
  set();
  vendor(n);  // HAZARD
}

// case: lambda_copy
void f(at::Tensor t) {
  int64_t n = t.numel();
  auto go = [=] { vendor(n); };  // HAZARD
  n = 1;
  go();
}

// case: lambda_later
void f(at::Tensor t) {
  int64_t n = 1;
  std::function<void()> go = [&] { vendor(n); };  // HAZARD
  n = t.numel();
  go();
}

// case: lambda_writes_in_loop
void f(at::Tensor t, int k) {
  int64_t n = 1;
  auto grow = [&] { n = t.numel(); };
  for (int i = 0; i < k; ++i) {
    vendor(n);  // HAZARD
    grow();
  }
}

// case: status_macro
static int prepare(at::Tensor t) { return 0; }
void f(at::Tensor t) {
  C10_CUDA_CHECK(prepare(t));
  vendor(t.numel());  // HAZARD
}

// case: throw_macro f=breaks
#define CUDA_THROW_ON_ERROR(e) \
  do {                         \
    if ((e) != 0) throw 1;     \
  } while (0)
void f(at::Tensor t, bool all) {
  int64_t n = 1;
  if (all) {
    CUDA_THROW_ON_ERROR(cudaDeviceSynchronize());
    n = t.numel();
  }
  vendor(n);  // HAZARD
}

// case: throw_if_undefined
void f(at::Tensor t, bool all) {
  int64_t n = 1;
  if (all) {
    THROW_IF(t.dim() != 2, "rank");
    n = t.numel();
  }
  vendor(n);  // HAZARD
}

// case: warning_check
#define SOFT_CHECK_LE(a, b) \
  if ((a) > (b)) printf("large\n")
void f(at::Tensor t) {
  SOFT_CHECK_LE(t.numel(), INT_MAX);
  vendor(t.numel());  // HAZARD
}

// case: contiguous_fine
void f(at::Tensor x) {
  x = x.contiguous();
  TORCH_CHECK(x.numel() <= INT_MAX);
  vendor(x.stride(0));  // FINE
}

// case: resize_as
void f(at::Tensor x, at::Tensor y) {
  TORCH_CHECK(x.numel() <= INT_MAX);
  x.resize_as_(y);
  vendor(x.numel());  // HAZARD
}

// case: out_variant
void f(at::Tensor x, at::Tensor a, at::Tensor b) {
  TORCH_CHECK(x.numel() <= INT_MAX);
  x = at::cat({a, b});
  vendor(x.numel());  // HAZARD
}

// case: expand_as
void f(at::Tensor x, at::Tensor y) {
  TORCH_CHECK(x.numel() <= INT_MAX);
  auto z = x.expand_as(y);
  vendor(z.numel());  // HAZARD
}

// case: uint_to_int
void f(at::Tensor t) {
  TORCH_CHECK(t.numel() <= UINT32_MAX);
  uint32_t n = t.numel();
  vendor(n);  // HAZARD
}

// case: check_wrapped f=breaks
void f(at::Tensor t) {
  const float* p = t.data_ptr<float>();
  int r = t.size(0), c = t.size(1);
  TORCH_CHECK(r * c <= INT_MAX);
  printf("%f", p[r * c - 1]);  // HAZARD
}

// case: or_check
void f(at::Tensor t, bool big) {
  TORCH_CHECK(big || t.numel() <= INT_MAX);
  vendor(t.numel());  // HAZARD
}

// case: check_caught
void f(at::Tensor t) {
  try {
    TORCH_CHECK(t.numel() <= INT_MAX);
  } catch (...) {}
  vendor(t.numel());  // HAZARD
}

// case: check_in_loop
void f(at::Tensor t, int k) {
  for (int i = 0; i < k; ++i) TORCH_CHECK(t.numel() <= INT_MAX);
  vendor(t.numel());  // HAZARD
}

// case: while_goto
void f(at::Tensor t) {
  int64_t n = t.numel();
  while (n > 100) {
    if (t.dim() == 1) goto done;
    n /= 2;
  }
done:
  vendor(n);  // HAZARD
}

// case: switch_break
void f(at::Tensor t, int mode) {
  int64_t n = 1;
  switch (mode) {
    case 0:
      if (t.dim()) {
        n = t.numel();
        break;
      }
      n = 2;
      break;
    default:
      n = 3;
  }
  vendor(n);  // HAZARD
}

// case: helper_returns_early
static void check(at::Tensor t) {
  if (t.numel() > INT_MAX) return;
  printf("ok");
}
void f(at::Tensor t) {
  check(t);
  vendor(t.numel());  // HAZARD
}

// case: store_alias
void f(at::Tensor t, int64_t* sizes, int k) {
  sizes[0] = 1;
  sizes[k] = t.numel();
  vendor(sizes[0]);  // HAZARD
}

// case: vector_ref_loop
void f(at::Tensor t) {
  std::vector<int64_t> sizes = {1, 1};
  for (auto& s : sizes) s = t.numel();
  vendor(sizes[0]);  // HAZARD
}

// case: vector_back
void f(at::Tensor t) {
  std::vector<int64_t> sizes = {1, 1};
  sizes.back() = t.numel();
  vendor(sizes[1]);  // HAZARD
}

// case: tie
void f(at::Tensor t) {
  int64_t count = 0, b = 0;
  std::tie(count, b) = std::make_pair(t.numel(), 1);
  vendor(count);  // HAZARD
}

// case: struct_pointer
struct P {
  int64_t n;
};
static void set(P* p, at::Tensor t) { p->n = t.numel(); }
void f(at::Tensor t) {
  P p{};
  p.n = 0;
  set(&p, t);
  vendor(p.n);  // HAZARD
}

// case: struct_in_loop
struct P {
  int64_t n;
};
static void set(P& p, at::Tensor t) { p.n = t.numel(); }
void f(at::Tensor t, int k) {
  P p;
  p.n = 0;
  for (int i = 0; i < k; ++i) set(p, t);
  vendor(p.n);  // HAZARD
}

// case: struct_forwarded
struct P {
  int64_t n;
};
static void inner(P& p, at::Tensor t) { p.n = t.numel(); }
static void outer(P& p, at::Tensor t) { inner(p, t); }
void f(at::Tensor t) {
  P p;
  p.n = 0;
  outer(p, t);
  vendor(p.n);  // HAZARD
}

// case: lambda_ref_param
void f(at::Tensor t) {
  auto set = [&](int64_t& out) { out = t.numel(); };
  int64_t n = 0;
  set(n);
  vendor(n);  // HAZARD
}

// case: unsigned_under
void f(at::Tensor t, float* p) {
  TORCH_CHECK(t.numel() - 1 <= INT_MAX);
  vendor(t.numel());  // HAZARD
}

// case: bytes
void f(at::Tensor t) {
  TORCH_CHECK(t.numel() <= INT_MAX);
  vendor(t.nbytes());  // HAZARD
  vendor(t.numel() * t.element_size());  // HAZARD
}

// case: round_mask
void f(at::Tensor t) {
  TORCH_CHECK(t.numel() <= INT_MAX);
  vendor((t.numel() + 255) & ~255LL);  // HAZARD
}

// case: min_int
void f(at::Tensor t) {
  vendor(std::min<int>(t.numel(), 4096));  // HAZARD
  vendor(std::min<int64_t>(t.numel(), 4096));  // FINE
}

// case: sum_check
void f(at::Tensor a, at::Tensor b) {
  TORCH_CHECK(a.numel() <= INT_MAX && b.numel() <= INT_MAX);
  int n = a.numel(), m = b.numel();
  TORCH_CHECK(n + m <= INT_MAX);
  at::empty({n + m});  // HAZARD
}

// case: float_check
void f(at::Tensor t) {
  TORCH_CHECK(t.numel() < 2e9);
  vendor(t.numel());  // FINE
}

// case: plus_one
void f(at::Tensor t) {
  int64_t n = t.numel();
  vendor(n * +1);  // HAZARD
}

// case: nonascii
void f(at::Tensor t) {
  int64_t é = t.numel();
  int64_t è = 1;
  vendor(é);  // HAZARD
}

// case: negated_tensor
void f(at::Tensor t) {
  TORCH_CHECK(t.numel() <= INT_MAX);
  auto u = -at::ones({t.size(0), t.size(1)});
  auto v = t * 2;
  vendor(u.numel());  // FINE
  vendor(v.numel());  // FINE
}

// case: broadcast
void f(at::Tensor t, at::Tensor u) {
  TORCH_CHECK(t.numel() <= INT_MAX);
  auto v = t + u;
  vendor(v.numel());  // HAZARD
}

// case: zero_or_small
void f(at::Tensor t, int pad) {
  TORCH_CHECK(pad == 0 || t.numel() <= INT_MAX);
  vendor(t.numel());  // HAZARD
}

// case: escaping_function
using Run = void (*)(float*, int64_t);
__global__ void k(float* p);
static void rows(float* p, int64_t batch) {
  k<<<dim3(1, batch), 32>>>(p);  // HAZARD
}
void one(float* p) { rows(p, 1); }
Run pick() { return rows; }

// case: field_in_loop
struct P {
  int64_t n;
};
void f(at::Tensor t, int k) {
  P p;
  p.n = 0;
  for (int i = 0; i < k; ++i) {
    if (i) {
      vendor(p.n);  // HAZARD
    }
    p.n = t.numel();
  }
}

// case: macro_writes_in_loop
#define GROW() n = t.numel()
void f(at::Tensor t, int k) {
  int64_t n = 0;
  for (int i = 0; i < k; ++i) {
    vendor(n);  // HAZARD
    GROW();
  }
}

// case: continue
void f(std::vector<at::Tensor> ts) {
  int64_t most = 0;
  for (auto& t : ts) {
    if (t.numel() <= most) continue;
    most = t.numel();
  }
  vendor(most);  // HAZARD
}

// case: check_previous_round
void f(std::vector<at::Tensor> ts) {
  for (size_t i = 1; i < ts.size(); ++i) {
    TORCH_CHECK(ts[i].numel() <= INT_MAX);
    vendor(ts[i - 1].numel());  // HAZARD
  }
}

// case: check_then_index_moves
void f(std::vector<at::Tensor> ts, int i) {
  TORCH_CHECK(ts[i].numel() <= INT_MAX);
  ++i;
  vendor(ts[i].numel());  // HAZARD
}

// case: do_while
void f(at::Tensor t) {
  int64_t n = t.numel();
  do {
    vendor(n);  // HAZARD
    n /= 2;
  } while (n < 100);
}

// case: loop_exit_test
void f(at::Tensor t, bool stop) {
  int64_t n = t.numel();
  while (n > 100 && !stop) n /= 2;
  vendor(n);  // HAZARD
}

// case: halved
void f(at::Tensor t) {
  int64_t n = t.numel();
  while (n > 100) n /= 2;
  vendor(n);  // FINE
}

// case: macro_break
#define STOP_IF(c) \
  if (c) break
void f(at::Tensor t, bool stop) {
  int64_t n = t.numel();
  while (n > 100) {
    STOP_IF(stop);
    n /= 2;
  }
  vendor(n);  // HAZARD
}

// case: ifdef_check
void f(at::Tensor t) {
#ifdef DEBUG
  TORCH_CHECK(t.numel() <= INT_MAX);
#endif
  vendor(t.numel());  // HAZARD
}

// case: debug_only
void f(at::Tensor t) {
  TORCH_INTERNAL_ASSERT_DEBUG_ONLY(t.numel() <= INT_MAX);
  vendor(t.numel());  // HAZARD
}

// case: struct_copy
struct P {
  int64_t n;
};
void f(at::Tensor t) {
  P a;
  a.n = 1;
  P b = a;
  b.n = t.numel();
  vendor(a.n);  // FINE
  vendor(b.n);  // HAZARD
}

// case: nested_field
struct In {
  int64_t n;
};
struct Out {
  In in;
};
void f(at::Tensor t) {
  Out o;
  o.in.n = 1;
  In& in = o.in;
  in.n = t.numel();
  vendor(o.in.n);  // HAZARD
}

// case: default_argument
static void go(int64_t n, int64_t times = 1) {
  vendor(n * times);  // HAZARD
}
void f(at::Tensor t) {
  TORCH_CHECK(t.numel() <= INT_MAX);
  go(t.numel());
  go(t.numel(), 3);
}

// case: virtual
struct B {
  virtual int64_t count(at::Tensor t) { return 1; }
};
struct D : B {
  int64_t count(at::Tensor t) override { return t.numel(); }
};
void f(B& b, at::Tensor t) {
  vendor(b.count(t));  // HAZARD
}

// case: specialised_constant
template <int N>
int64_t items(at::Tensor t) { return 1; }
template <>
int64_t items<2>(at::Tensor t) { return t.numel(); }
void f(at::Tensor t) {
  vendor(items<2>(t));  // HAZARD
}

// case: flatten
void f(at::Tensor t) {
  TORCH_CHECK(t.size(0) <= 1024);
  auto u = t.view({-1});
  vendor(u.size(0));  // HAZARD
}

// case: in_place_transpose
void f(at::Tensor t) {
  TORCH_CHECK(t.size(0) <= 1024);
  t.transpose_(0, 1);
  k<<<dim3(1, t.size(0)), 1>>>();  // HAZARD
}

// case: unsqueeze
void f(at::Tensor t) {
  TORCH_CHECK(t.size(1) <= 1024);
  t.unsqueeze_(0);
  k<<<dim3(1, t.size(1)), 1>>>();  // HAZARD
}

// case: repeat
void f(at::Tensor t) {
  TORCH_CHECK(t.numel() <= INT_MAX);
  vendor(t.repeat({4, 1}).numel());  // HAZARD
}

// case: shadow
void f(at::Tensor t, bool c) {
  int64_t n = t.numel();
  if (c) {
    int64_t n = 1;
    TORCH_CHECK(n < 5);
  }
  vendor(n);  // HAZARD
}

// case: unsigned_subtraction
void f(at::Tensor t, size_t skip) {
  size_t n = 10;
  size_t left = n - skip;
  for (int i = 0; i < n; ++i) vendor(i);  // FINE
}

// case: atomic_slot
__global__ void k(float* out, unsigned long long* cursor, int w) {
  int slot = atomicAdd(cursor, 1ull);
  out[slot * w] = 0;  // HAZARD
}
void f(at::Tensor o, at::Tensor c) { k<<<o.size(0), 1>>>(o.data_ptr<float>(), (unsigned long long*)c.data_ptr(), o.size(1)); }

// case: shared_scalar
__global__ void k(float* p, int64_t w) {
  __shared__ int64_t base;
  if (threadIdx.x == 0) base = blockIdx.x * w;
  __syncthreads();
  int at = base + threadIdx.x;  // HAZARD
  p[at] = 0;
}
void f(at::Tensor t) { k<<<t.size(0), 32>>>(t.data_ptr<float>(), t.size(1)); }
