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
