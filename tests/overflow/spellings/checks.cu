// case: own_macro
#define NEED(c)            \
  do {                     \
    if (!(c)) {            \
      fprintf(stderr, #c); \
      std::abort();        \
    }                      \
  } while (0)
void f(at::Tensor t) {
  NEED(t.numel() <= INT_MAX);
  vendor(t.numel());  // FINE
}

// case: own_fail_function
[[noreturn]] void die(const char* why);
#define NEED(c) ((c) ? (void)0 : die(#c))
void f(at::Tensor t) {
  NEED(t.numel() <= INT_MAX);
  vendor(t.numel());  // FINE
}

// case: own_thrower
static void fail(const char* why) { throw std::runtime_error(why); }
void f(at::Tensor t) {
  if (t.numel() > INT_MAX) fail("large");
  vendor(t.numel());  // FINE
}

// case: require_function
static void need(bool ok, const char* why) {
  if (!ok) throw std::runtime_error(why);
}
void f(at::Tensor t) {
  need(t.numel() <= INT_MAX, "large");
  vendor(t.numel());  // FINE
}

// case: checked_cast_function
static int to_int(int64_t v) {
  TORCH_CHECK(v <= INT_MAX);
  return static_cast<int>(v);
}  // FINE
void f(at::Tensor t) {
  int n = to_int(t.numel());
  vendor(t.numel());  // FINE
}

// case: predicate
static bool fits(at::Tensor t) { return t.numel() < std::numeric_limits<int32_t>::max(); }
void f(at::Tensor t) {
  if (!fits(t)) AT_ERROR("large");
  vendor(t.numel());  // FINE
}

// case: lambda_check
void f(at::Tensor t) {
  auto check = [](at::Tensor x) { TORCH_CHECK(x.numel() <= INT_MAX); };
  check(t);
  vendor(t.numel());  // FINE
}

// case: status
int check(at::Tensor t) {
  if (t.numel() > INT_MAX) return -1;
  return 0;
}
int f(at::Tensor t) {
  if (check(t) != 0) return -1;
  vendor(t.numel());  // FINE
  return 0;
}

// case: chunks
void f(at::Tensor t) {
  int64_t n = t.numel();
  for (int64_t o = 0; o < n; o += 1 << 30)
    vendor(std::min<int64_t>(n - o, 1 << 30));  // FINE
}

// case: switch_bound
void f(at::Tensor t) {
  int64_t d = t.size(1);
  switch (d) {
    case 64:
    case 128:
      vendor(d);  // FINE
      break;
    default:
      TORCH_CHECK(false);
  }
}

// case: one_of
void f(at::Tensor t) {
  int64_t d = t.size(1);
  TORCH_CHECK(d == 64 || d == 128);
  vendor(d * d);  // FINE
}

// case: log_fatal
void f(at::Tensor t) {
  if (t.numel() > INT_MAX) { LOG(FATAL) << "large"; }
  vendor(t.numel());  // FINE
}

// case: check_stream
void f(at::Tensor t) {
  CHECK_LE(t.numel(), INT_MAX) << "large";
  vendor(t.numel());  // FINE
}

// case: macro_return
#define TRY(x)            \
  do {                    \
    auto s = (x);         \
    if (s != 0) return s; \
  } while (0)
static int valid(at::Tensor t) { return t.numel() <= INT_MAX ? 0 : 1; }
int f(at::Tensor t) {
  TRY(valid(t));
  vendor(t.numel());  // FINE
  return 0;
}

// case: division_form
void f(at::Tensor t, float* p) {
  int64_t a = t.size(0), b = t.size(1);
  TORCH_CHECK(a <= INT_MAX / b);
  vendor(a * b);  // FINE
}

// case: bool_variable
void f(at::Tensor t) {
  const bool small = t.numel() < (int64_t(1) << 31);
  if (small)
    vendor(t.numel());  // FINE
}

// case: round_trip
void f(at::Tensor t) {
  int64_t n = t.numel();
  TORCH_CHECK(n == static_cast<int>(n));  // FINE
  vendor(n);  // FINE
}

// case: shift_test
void f(at::Tensor t) {
  int64_t n = t.numel();
  TORCH_CHECK((n >> 31) == 0);
  vendor(n);  // FINE
}

// case: check_value
void f(at::Tensor t) {
  TORCH_CHECK_VALUE(t.numel() <= INT_MAX, "large");
  vendor(t.numel());  // FINE
}

// case: constructor
struct Op {
  int64_t n;
  Op(at::Tensor t) : n(t.numel()) { TORCH_CHECK(n <= INT_MAX); }
};
void f(at::Tensor t) {
  Op op(t);
  vendor(op.n);  // FINE
}

// case: max_of_two
void f(at::Tensor a, at::Tensor b) {
  TORCH_CHECK(std::max(a.numel(), b.numel()) <= INT_MAX);
  vendor(b.numel());  // FINE
}

// case: tied f=guarded
static std::tuple<int64_t, int64_t> split(at::Tensor t) { return std::make_tuple(t.size(0), t.size(1)); }
void f(at::Tensor t) {
  TORCH_CHECK(t.numel() <= INT_MAX);
  int64_t rows, cols;
  std::tie(rows, cols) = split(t);
  vendor(rows * cols);  // FINE
}

// case: copied_shape
void f(at::Tensor t) {
  TORCH_CHECK(t.numel() <= INT_MAX);
  std::vector<int64_t> dims(t.sizes().begin(), t.sizes().end());
  vendor(dims[0] * dims[1]);  // FINE
}

// case: equal_shapes
void f(at::Tensor a, at::Tensor b, at::Tensor c) {
  TORCH_CHECK(a.numel() <= INT_MAX && a.sizes() == b.sizes() && a.sizes() != c.sizes());
  vendor(b.numel());  // FINE
  vendor(c.numel());  // HAZARD
}

// case: assertion_whose_name_ends_like_a_type
void f(at::Tensor x) {
  AT_ASSERT(x.numel() <= INT_MAX);
  vendor(x.numel());  // FINE
}
// case: labels_that_a_macro_spells
template <int D> __global__ void k(float* x, int d) { x[threadIdx.x * d] = 0; }  // FINE
#define CASE(D) case D: k<D><<<1, 32>>>(x.data_ptr<float>(), d); break
void f(at::Tensor x) {
  int64_t d = x.size(1);
  switch (d) {
    case 32: break;
    CASE(64);  // FINE
    CASE(128);  // FINE
    default: TORCH_CHECK(false, "no such size");
  }
  int kept = d;  // FINE
}
// case: a_label_in_a_macro_bounds_only_its_own_case
#define CASE(D) case D: vendor(n); break
void f(at::Tensor x) {
  int64_t n = x.numel();
  switch (n) {
    CASE(64);  // FINE
    default: vendor(n);  // HAZARD
  }
}
// case: a_switch_on_the_next_power_of_two
int64_t next_power(int64_t n) { n -= 1; n |= n >> 1; n |= n >> 2; n |= n >> 4; return n + 1; }
void f(at::Tensor x) {
  switch (next_power(x.numel())) {
    case 8: vendor(x.numel()); break;  // FINE
    default: vendor(x.numel());  // HAZARD
  }
}
// case: a_loop_checks_every_axis
void f(at::Tensor x, at::Tensor y, at::Tensor z) {
  for (int i = 0; i < x.dim(); ++i) TORCH_CHECK(x.size(i) <= INT_MAX);
  vendor(x.size(0));  // FINE
  for (auto size : y.sizes()) TORCH_CHECK(size <= INT_MAX);
  vendor(y.size(-1));  // FINE
  vendor(y.numel());  // HAZARD
  for (int i = 0; i < z.dim(); ++i) if (i != 1) TORCH_CHECK(z.size(i) < 100);
  vendor(z.size(0));  // FINE
  vendor(z.size(1));  // HAZARD
}
// case: a_loop_checks_every_tensor
void check_one(const at::Tensor& t) { TORCH_CHECK(t.numel() <= INT_MAX); }
void check_all(const std::vector<at::Tensor>& list) {
  for (size_t i = 0; i < list.size(); ++i) check_one(list[i]);
}
static void run(const at::Tensor& t) { vendor(t.numel()); }  // FINE
void f(std::vector<at::Tensor> xs, at::TensorList ys) {
  check_all(xs);
  for (auto& t : xs) run(t);
  for (const auto i : c10::irange(ys.size())) for (auto s : ys[i].sizes()) TORCH_CHECK(s < 100);
  vendor(ys[0].size(1));  // FINE
}
// case: a_loop_that_leaves_some_out
#define SKIP_IF(test) if (test) continue
void f(at::TensorList a, at::TensorList b, at::TensorList c, at::TensorList d, at::Tensor x) {
  for (size_t i = 1; i < a.size(); ++i) TORCH_CHECK(a[i].numel() < 100);
  vendor(a[0].numel());  // HAZARD
  for (auto& t : b) { SKIP_IF(t.is_cuda()); TORCH_CHECK(t.numel() < 100); }
  vendor(b[0].numel());  // HAZARD
  for (auto& t : c) { TORCH_CHECK(t.numel() < 100); if (t.is_cuda()) break; }
  vendor(c[1].numel());  // HAZARD
  for (size_t i = 0; i < a.size(); ++i) TORCH_CHECK(d[i].numel() < 100);
  vendor(d[5].numel());  // HAZARD
  for (int i = 0; i < x.dim() - 1; ++i) TORCH_CHECK(x.size(i) < 100);
  vendor(x.size(-1));  // HAZARD
}
// case: true_comes_first
void f(at::Tensor x, at::Tensor y) {
  TORCH_CHECK_EQ(true, x.numel() <= INT_MAX);
  vendor(x.numel());  // FINE
  TORCH_CHECK_EQ(false, y.numel() <= INT_MAX);
  vendor(y.numel());  // HAZARD
}
// case: a_dispatch_leaves_room_for_a_capped_grid
template <typename Index> __global__ void k(float* x, Index n) {
  for (Index i = threadIdx.x; i < n; i += blockDim.x * gridDim.x) x[i] = 0;  // FINE
}
void f(at::Tensor x) {
  int64_t n = x.numel(), grid = std::min<int64_t>((n + 1023) / 1024, 1024);
  if (n + 1024 * grid > INT_MAX) k<int64_t><<<grid, 1024>>>(x.data_ptr<float>(), n);
  else k<int><<<grid, 1024>>>(x.data_ptr<float>(), n);
}
// case: a_dispatch_on_the_count_covers_what_is_planned_from_it
struct Plan { int64_t reduced_count; };
Plan plan_for(const at::Tensor& x);
void f(at::Tensor x, at::Tensor y) {
  Plan plan = plan_for(x);
  if (x.numel() > INT_MAX) {
    vendor(plan.reduced_count);  // HAZARD
  } else {
    vendor(plan.reduced_count);  // FINE
    vendor(y.numel());  // HAZARD
  }
}
// case: a_loop_of_checks_in_a_branch
void f(at::Tensor x, bool strict) {
  if (strict) for (auto size : x.sizes()) TORCH_CHECK(size < 100);
  if (strict) vendor(x.size(0));  // FINE
  vendor(x.size(1));  // HAZARD
}
// case: a_macro_label_follows_a_plain_one op=breaks
#define ALSO(N) case N:
void op(at::Tensor x) {
  switch (x.size(0)) {
    case 64:
    ALSO(1 << 20)
      break;
    default: return;
  }
  vendor(x.size(0) * 4096);  // HAZARD
}
// case: a_helper_returns_a_status
static int fits(int64_t n) {
  if (n > 4096) return GRAPH_FAILED;
  return GRAPH_SUCCESS;
}
void heeded(at::Tensor x) {
  if (fits(x.numel()) != GRAPH_SUCCESS) return;
  vendor(x.numel());  // FINE
}
void inverted(at::Tensor x) {
  if (fits(x.numel()) == GRAPH_SUCCESS) return;
  vendor(x.numel());  // HAZARD
}
// case: a_cast_helper_checks_the_limit_of_its_type
template <typename To> To fitted(int64_t v) {
  TORCH_CHECK(v <= std::numeric_limits<To>::max());
  return static_cast<To>(v);
}
void f(const at::Tensor& x) {
  fitted<int>(x.numel());
  vendor(x.numel());  // FINE
}
// case: a_shape_stands_for_its_tensor
static int leading(at::IntArrayRef dims, int axis) {
  int product = 1;
  for (int d = 0; d < axis; ++d) product *= dims[d];  // FINE
  return product;
}
float f(const at::Tensor& x, int axis) {
  TORCH_CHECK(x.numel() <= INT_MAX);
  return x.data_ptr<float>()[leading(x.sizes(), axis) - 1];
}
// case: a_check_behind_helpers_that_only_call
static void at_most(int64_t n) { if (n > INT_MAX) throw std::length_error("n"); }
static void one(const at::Tensor& t) { at_most(t.numel()); }
static void pair(const at::Tensor& a, const at::Tensor& b) { one(a); one(b); }
void f(at::Tensor x, at::Tensor y, at::Tensor z) {
  pair(x, y);
  vendor(y.numel());  // FINE
  vendor(z.numel());  // HAZARD
}
// case: checks_in_fold_expressions
template <typename... T> void all_small(const T&... ts) { TORCH_CHECK(((ts.numel() <= INT_MAX) && ...)); }
static void small(const at::Tensor& t) { TORCH_CHECK(t.numel() <= INT_MAX); }
template <typename... T> void each_small(int, const T&... ts) { (small(ts), ...); }
template <typename... T> void any_small(const T&... ts) { TORCH_CHECK(((ts.numel() <= INT_MAX) || ...)); }
void f(at::Tensor a, at::Tensor b, at::Tensor c, at::Tensor d, at::Tensor e) {
  all_small(a, b);
  each_small(0, c, d);
  any_small(e, a);
  vendor(b.numel());  // FINE
  vendor(d.numel());  // FINE
  vendor(e.numel());  // HAZARD
}
// case: each_axis_of_a_known_rank
void f(at::Tensor x, at::Tensor y) {
  TORCH_CHECK(x.dim() == 3);
  for (int d = 0; d < 3; ++d) TORCH_CHECK(x.size(d) <= 1024 && y.size(d) <= 1024);
  vendor(x.numel());  // FINE
  vendor(y.numel());  // HAZARD
}
// case: a_status_that_a_check_returns
static bool fits(int64_t n) {
  OP_CHECK_IF(n > INT32_MAX, OP_LOGE("n"), return false);
  return true;
}
void f(at::Tensor x, at::Tensor y) {
  if (!fits(x.numel())) return;
  fits(y.numel());
  vendor(x.numel());  // FINE
  vendor(y.numel());  // HAZARD
}
// case: a_template_that_casts_there_and_back
template <typename To, typename From> To exactly(From value) {
  const To cut = static_cast<To>(value);  // FINE
  if (static_cast<From>(cut) != value) throw std::range_error("cut");
  return cut;
}
void f(at::Tensor x) {
  const int n = exactly<int>(x.numel());
  vendor(x.numel());  // FINE
}
// case: a_librarys_checked_conversion
void f(at::Tensor x, at::Tensor y, at::Tensor z) {
  const int a = gsl::narrow<int>(x.numel()), b = c10::checked_convert<int>(y.numel(), "y");
  vendor(x.numel());  // FINE
  vendor(y.numel());  // FINE
  vendor(gsl::narrow_cast<int>(z.numel()));  // HAZARD
}
// case: checks_by_all_of_and_its_kin
void f(std::vector<at::Tensor> a, std::vector<at::Tensor> b, std::vector<at::Tensor> c) {
  TORCH_CHECK(std::all_of(a.begin(), a.end(), [](const at::Tensor& t) { return t.numel() <= INT_MAX; }));
  if (std::any_of(b.begin(), b.end(), [](const at::Tensor& t) { return t.numel() > INT_MAX; })) return;
  TORCH_CHECK(std::any_of(c.begin(), c.end(), [](const at::Tensor& t) { return t.numel() <= INT_MAX; }));
  for (const auto& t : a) vendor(t.numel());  // FINE
  for (const auto& t : b) vendor(t.numel());  // FINE
  for (const auto& t : c) vendor(t.numel());  // HAZARD
}
// case: a_check_of_the_largest_and_of_the_high_bits f=guarded
void f(at::Tensor a, at::Tensor b, at::Tensor c) {
  const int64_t m = a.size(0), k = a.size(1), n = b.size(1);
  TORCH_CHECK(std::max({m * k, m * n}) <= (1 << 30) && (c.numel() >> 31) == 0);
  vendor(m * k);
  vendor(m * n);
  vendor(c.numel());
}
// case: a_fallback_refuses_nothing f=safe g=guarded
at::Tensor f(at::Tensor x) {
  if (!x.is_contiguous() || x.numel() > INT_MAX) return x * x;
  vendor(x.numel());
  return x;
}
void g(at::Tensor x) {
  if (x.numel() > INT_MAX) throw std::length_error("x");
  vendor(x.numel());
}
// case: a_stride_that_fits_is_still_multiplied f=breaks
__global__ void k(float* p, int stride) { const int row = blockIdx.x; p[row * stride] = 0; }
void f(at::Tensor x) {
  TORCH_CHECK(x.numel() <= INT_MAX && x.stride(0) <= INT_MAX);
  k<<<x.size(0), 1>>>(x.data_ptr<float>(), x.stride(0));
}
