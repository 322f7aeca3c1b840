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
