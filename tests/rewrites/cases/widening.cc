// What a widened value must survive. The format is described in tests/rewrite_cases.py.

//== min_with_literal: exact N - 1024 | safe
int n = t.numel();
return n - std::min(n, 1024);
//+ std::min<int64_t>(n, 1024)

//== unsigned_mask_of_a_wide_size: exact (N + 15) // 16 * 16 | safe
unsigned alignment = 16;
return (t.numel() + alignment - 1) & ~(alignment - 1);

//== min_of_two_widened: exact N
int n = t.numel();
int m = t.numel() + 1;
return std::min(n, m);

//== max_with_explicit_type: exact N
int n = t.numel();
return std::max<int>(n, 1);

//== min_of_a_lifted_long_long: exact N
long long count = t.numel();
int n = t.numel();
return std::min(static_cast<int>(count), n);

//== own_min_takes_ints: checked N
static int max(int a, int b) { return a > b ? a : b; }
int64_t run(const Tensor& t) {
  int n = t.numel();
  return max(n, 1);
}

//== max_nested: exact N
int n = t.numel();
int low = 3;
return std::max(1, std::max(low, std::min(n, n + 1)));

//== max_of_a_list: exact N
int n = t.numel();
return std::max({n, 2, 3});

//== min_of_a_list_with_type: exact N + 2
int n = t.numel();
return n + std::min<int>({n, 2, 3});

//== max_unqualified: exact N
using std::max;
int n = t.numel();
return max(n, 1);

//== max_in_parentheses: exact N
int n = t.numel();
return (std::max)(n, 1);

//== max_with_comparator: checked N
int n = t.numel();
return std::max(n, 1, [](auto a, auto b) { return a < b; });

//== max_with_narrow_comparator: checked N
int n = t.numel();
return std::max(n, 1 << 30, [](int a, int b) { return a < b; });

//== clamp: exact N + 100
int n = t.numel();
return n + std::clamp(n, 1, 100);

//== minmax: checked N
int n = t.numel();
return std::minmax({n, 1}).second;

//== max_of_long_long: exact N
int n = t.numel();
long long floor = 1;
return std::max(n * 1LL, floor);

//== max_against_a_cast: exact N
int n = t.numel();
return std::max(1, static_cast<int>(t.numel())) + n - n;

//== min_of_unsigned: exact N + 64
unsigned n = t.numel();
return n + std::min(n, 64u);

//== min_of_size_t_cast: exact N
size_t bytes = t.numel();
return std::max(static_cast<int>(bytes), 16);

//== min_with_wide_sum: exact N + 1
int n = t.numel();
size_t one = 1;
return std::max(n + one, one);

//== max_macro: exact N
#define MAX(a, b) ((a) > (b) ? (a) : (b))
int n = t.numel();
return MAX(n, 1);

//== abs: exact N
int n = t.numel();
return std::abs(-n);

//== abs_unqualified: exact N
int n = t.numel();
return std::max(abs(-n), 0);

//== negated: exact -N
int n = t.numel();
int back = -n;
return back;

//== gcd: checked 7
int n = t.numel();
return std::gcd(n, 77);

//== own_template_of_two: exact (N + 255) // 256 + N
template <typename T>
T blocks_for(T a, T b) { return (a + b - 1) / b; }
int64_t run(const Tensor& t) {
  int n = t.numel();
  return blocks_for(n, 256) + n;
}

//== own_template_with_explicit_type: checked N
template <typename T>
T same(T a) { return a; }
int64_t run(const Tensor& t) {
  int n = t.numel();
  return same<int>(n);
}

//== own_template_with_pointer: checked N
template <typename T>
void store(T* to, T from) { *to = from; }
int64_t run(const Tensor& t) {
  int n = t.numel(), out = 0;
  store(&out, n);
  return out;
}

//== own_template_with_narrow_local: checked N
template <typename T>
int64_t through(T a) {
  int kept = a;
  return kept;
}
int64_t run(const Tensor& t) {
  int n = t.numel();
  return through(n);
}

//== own_template_with_min: checked N + 8
template <typename T>
int64_t capped(T a) { return a + std::min(a, 8); }
int64_t run(const Tensor& t) {
  int n = t.numel();
  return capped(n);
}

//== own_template_with_narrow_result: checked N
template <typename T>
int half_sum(T a) { return a / 2 + a / 2; }
int64_t run(const Tensor& t) {
  int n = t.numel();
  return half_sum(n);
}

//== own_template_by_forwarding_reference: checked N + 1
template <typename T>
void bump(T&& a) { ++a; }
int64_t run(const Tensor& t) {
  int n = t.numel();
  bump(n);
  return n;
}

//== own_template_by_width: checked N + 4
template <typename T>
int64_t plus_width(T a) { return a + sizeof(a); }
int64_t run(const Tensor& t) {
  int n = t.numel();
  return plus_width(n);
}

//== variadic_forwarding: checked N
template <typename... Args>
int64_t forwarded(Args... args) { return vendor_count(args...); }
int64_t run(const Tensor& t) {
  int n = t.numel();
  return forwarded(n);
}

//== generic_lambda: exact N + 1
auto after = [](auto v) { return v + 1; };
int n = t.numel();
return after(n);

//== class_template_deduction: checked N
int n = t.numel();
std::pair both(n, 1);
std::pair<int, int>& same = both;
return same.first;

//== make_pair: checked N
int n = t.numel();
std::pair<int, int> both = std::make_pair(n, 1);
return both.first;

//== accumulate_seed: checked N + 3
int n = t.numel();
std::vector<int> more = {1, 2};
return std::accumulate(more.begin(), more.end(), n);

//== accumulate_operation: exact N
std::vector<int64_t> s = {t.dims()[0], t.dims()[1]};
return std::accumulate(s.begin(), s.end(), int64_t{1}, [](int a, int b) { return a * b; });

//== decomposed_struct: exact N - 1
struct Plane { int rows, cols; };
int64_t run(const Tensor& t) {
  Plane plane{int(t.dims()[0] % 100000), int(t.dims()[1] % 100000)};
  auto [rows, cols] = plane;
  int64_t last = rows * cols - 1;
  return last;
}

//== decomposed_and_assigned: checked N
std::pair<int, int> sides{1, 2};
auto [count, other] = sides;
count = t.numel();
return count;

//== offset_in_a_deduced_type: exact 2 * (R - 1) * C + 1 | review
template <typename Index>
int64_t last_row(char* data, Index rows, Index cols) {
  const Index row = rows - 1;
  const Index start = row * cols + 1;
  return (data + start - data) + (&data[row * cols] - data);
}
int64_t run(const Tensor& t) {
  if (t.numel() == 0) return 0;
  int rows = t.dims()[0] % 100000, cols = t.dims()[1] % 100000;
  return last_row(t.data(), rows, cols);
}

//== view_coordinates: exact N - 1
struct EigenView {
  template <typename... Indices>
  int64_t operator()(Indices... at) const { return (at + ...); }
};
int64_t run(const Tensor& t) {
  int n = t.numel();
  auto view = EigenView();
  return view(0, n - 1);
}

//== fill_n_count: exact N
int n = t.numel();
std::fill_n(t.data() + n / 2, n > 0, 'x');
return n;

//== to_string: exact N
int n = t.numel();
return std::stoll(std::to_string(n));

//== stream: exact N
int n = t.numel();
std::ostringstream text;
text << "" << n;
return std::stoll(text.str());

//== read_from_stream: checked 5
int n = t.numel();
std::istringstream text("9999999999");
text >> n;
return n == INT_MAX ? 5 : n;

//== overloads_that_differ: checked N + 1
static int64_t tagged(int v) { return v + 1; }
static int64_t tagged(int64_t v) { return v + 2; }
int64_t run(const Tensor& t) {
  int n = t.numel();
  return tagged(n);
}

//== overloads_that_agree: exact N + 1
static int next_of(int v) { return v + 1; }
static int64_t next_of(int64_t v) { return v + 1; }
int64_t run(const Tensor& t) {
  int n = t.numel();
  return next_of(n);
}

//== overloads_would_be_ambiguous: checked N
static int64_t pick(int v) { return v; }
static int64_t pick(float) { return -1; }
int64_t run(const Tensor& t) {
  int n = t.numel();
  return pick(n);
}

//== overloads_of_both_signs: checked N
static int64_t sign(int v) { return v; }
static int64_t sign(unsigned) { return -1; }
int64_t run(const Tensor& t) {
  int n = t.numel();
  return sign(n);
}

//== overloads_for_a_small_value: exact N + 1
static int64_t small(int) { return 1; }
static int64_t small(unsigned) { return -1; }
int64_t run(const Tensor& t) {
  int n = t.numel();
  return n + small(n % 8);
}

//== overloads_both_wide: exact N
static int64_t wide(long long v) { return v; }
static int64_t wide(int v) { return v; }
int64_t run(const Tensor& t) {
  int n = t.numel();
  return n + wide(n & 0);
}

//== overload_beside_a_template: checked N
template <typename T>
int64_t which(T) { return -1; }
static int64_t which(int v) { return v; }
int64_t run(const Tensor& t) {
  int n = t.numel();
  return which(n);
}

//== overloaded_constructors: checked N
struct Either {
  explicit Either(int v) : held(v) {}
  explicit Either(double) : held(-1) {}
  int64_t held;
};
int64_t run(const Tensor& t) {
  int n = t.numel();
  return Either(n).held;
}

//== overloaded_operator: checked N
struct Sink {
  int64_t got = 0;
  Sink& operator<<(int v) { got = v; return *this; }
  Sink& operator<<(int64_t) { got = -1; return *this; }
};
int64_t run(const Tensor& t) {
  int n = t.numel();
  Sink sink;
  sink << n;
  return sink.got;
}

//== narrow_subscript_operator: checked N - 1
struct Iota {
  int64_t operator[](int i) const { return i; }
};
int64_t run(const Tensor& t) {
  int n = t.numel();
  Iota iota;
  return iota[n - 1];
}

//== narrow_arithmetic_operator: checked N
struct Cursor {
  int64_t operator+(int step) const { return step; }
};
int64_t run(const Tensor& t) {
  int n = t.numel();
  return Cursor() + n;
}

//== auto_copy: exact N + 8
int n = t.numel();
auto m = n;
return m + std::min(m, 8);

//== auto_whose_address_is_taken: checked N // 2
int n = t.numel();
auto m = n;
vendor_halve(&m);
return m;

//== auto_of_two: exact N + 1
int n = t.numel();
auto a = n, b = 1;
return a + b;

//== auto_second_of_two: exact N + 1
int n = t.numel();
auto a = 1, b = n;
return a + b;

//== auto_assigned_later: exact N
auto total = 0;
total = t.numel();
return total;

//== auto_in_braces: exact N
int n = t.numel();
auto m{n};
return m;

//== auto_reference: exact N + 1
int n = t.numel();
auto& same = n;
++same;
return n;

//== auto_from_a_cast: exact N
auto n = static_cast<int>(t.numel());
return std::max(n, 1);

//== auto_list: checked N + 1
int n = t.numel();
int64_t sum = 0;
for (auto v : {n, 1}) sum += v;
return sum;

//== auto_result_of_two: checked N
int n = t.numel();
auto pick = [&](bool all) {
  if (all) return n;
  return 0;
};
return pick(true);

//== auto_result_of_function: checked N
static auto count_or_zero(const Tensor& t) {
  int n = t.numel();
  if (n == 42) return 0;
  return n;
}
int64_t run(const Tensor& t) { return count_or_zero(t); }

//== auto_result_into_min: checked N + 8
int n = t.numel();
auto get = [&] { return n; };
return get() + std::min(get(), 8);

//== auto_result_called_at_once: checked N
int n = t.numel();
return std::max([&] { return n; }(), 8);

//== init_capture: exact N + 8
int n = t.numel();
auto get = [m = n]() -> int64_t { return m + std::min(m, 8); };
return get();

//== decltype_of_it: checked N // 2
int n = t.numel();
decltype(n) m = n;
vendor_halve(&m);
return m;

//== decltype_counter: exact (N - 1) // 1048576 * 1048576
const int n = t.numel();
int m = n;
int64_t last = 0;
for (decltype(m) i = 0; i < m; i += 1048576) last = std::max(i, 0);
return last;

//== reference_whose_address_is_taken: checked N // 2
int n = t.numel();
int& same = n;
vendor_halve(&same);
return n;

//== reference_is_assigned_a_size: checked N
int n = 0;
int& same = n;
same = t.numel();
return n;

//== printf_in_a_check_macro: exact N
#define SOFT_CHECK(holds, ...) if (!(holds)) snprintf(text, sizeof text, __VA_ARGS__)
int n = t.numel();
char text[64];
SOFT_CHECK(n < 0, "%d", n);
return atoll(text);

//== decltype_of_a_sum: checked N
int n = t.numel();
static_assert(std::is_same<decltype(n + 1), int>::value, "");
return n;

//== sizeof_it: checked N + 4
int n = t.numel();
return n + sizeof(n);

//== sizeof_without_parentheses: checked N + 4
int n = t.numel();
return n + sizeof n;

//== memcpy_from_it: checked N
int n = t.numel(), copy;
memcpy(&copy, &n, 4);
return copy;

//== reference_to_it: exact N + 1
int n = t.numel();
int& same = n;
++same;
return n;

//== const_reference_sees_writes: exact N + 1
int n = t.numel();
const int& seen = n;
++n;
return seen;

//== reference_in_parentheses: checked N + 1
int n = t.numel();
int& same(n);
++same;
return n;

//== reference_to_either: checked N + 1
int n = t.numel(), other = 0;
int& same = t.dims().size() == 2 ? n : other;
++same;
return n;

//== assignment_to_either: checked N + 1
int n = t.numel(), other = 0;
(t.dims().size() == 2 ? n : other) += 1;
return n;

//== reference_parameter: checked 2 * N
int n = t.numel();
closed_double(n);
return n;

//== reference_parameter_in_parentheses: checked 2 * N
int n = t.numel();
closed_double((n));
return n;

//== reference_member: checked N + 1
struct Counter {
  int& count;
};
int64_t run(const Tensor& t) {
  int n = t.numel();
  Counter counter{n};
  ++counter.count;
  return n;
}

//== reference_kept_by_a_constructor: checked N + 1
struct Watcher {
  explicit Watcher(const int& v) : watched(v) {}
  const int& watched;
};
int64_t run(const Tensor& t) {
  int n = t.numel();
  Watcher watcher(n);
  ++n;
  return watcher.watched;
}

//== reference_in_a_lambda: checked N + 1
auto bump = [](int& v) { ++v; };
int n = t.numel();
bump(n);
return n;

//== swap: checked N
int n = t.numel(), m = 0;
std::swap(n, m);
return m;

//== tie: checked N
int n = t.numel(), m = 0;
std::tie(n, m) = std::make_tuple(0, n);
return m;

//== addressof: checked N // 2
int n = t.numel();
vendor_halve(std::addressof(n));
return n;

//== move: exact N
int n = t.numel();
int64_t m = std::move(n);
return m;

//== braces_scalar: exact N
int n = t.numel();
int m{n};
return m;

//== braces_array: checked N
int n = t.numel();
int shape[] = {n, 1};
return shape[0];

//== braces_vector: checked N
int n = t.numel();
std::vector<int> shape = {1, n};
return shape[1];

//== braces_wide_vector: exact N
int n = t.numel();
std::vector<int64_t> shape{1, n};
return shape[1];

//== braces_nested: checked N
int n = t.numel();
int table[2][2] = {{1, n}, {2, 3}};
std::array<int, 2> pair = {{n, 1}};
return table[0][1] + pair[0] - n;

//== braces_small_value: exact N + 4
int n = t.numel();
int parts[] = {n % 6, std::min(n, 0)};
return n + parts[0] + parts[1];

//== braces_in_parentheses: checked N
int n = t.numel();
return std::vector<int>({n, 1})[0] + std::array<int, 1>({{static_cast<int>(t.numel())}})[0] - n;

//== braces_pair: checked N
int n = t.numel();
std::pair<int, int> both{n, 1};
return both.first;

//== braces_returned: checked N
struct Span {
  int begin;
  int end;
};
static Span whole(const Tensor& t) {
  int n = t.numel();
  return {0, n};
}
int64_t run(const Tensor& t) { return whole(t).end; }

//== braces_argument: checked N
static int64_t first_of(const std::vector<int>& shape) { return shape[0]; }
int64_t run(const Tensor& t) {
  int n = t.numel();
  return first_of({n, 1});
}

//== braces_constructor: checked N
struct Length {
  Length(int given) : held_length(given) {}
  int64_t held_length;
};
int64_t run(const Tensor& t) {
  int n = t.numel();
  return Length{n}.held_length;
}

//== braces_designated: checked N
struct Options {
  int first_item;
  int item_limit;
};
int64_t run(const Tensor& t) {
  int n = t.numel();
  Options options = {.first_item = 0, .item_limit = n};
  return options.item_limit;
}

//== braces_functional_cast: checked N
int n = t.numel();
return int{n};

//== braces_of_a_wider_type: exact N
unsigned n = t.numel();
int64_t shape[] = {n, n / 2};
return shape[0];

//== braces_of_double: exact N
unsigned n = t.numel();
return n + size_t{n} - uint64_t{n};

//== printf_plain: exact N
int n = t.numel();
char text[64];
snprintf(text, sizeof text, "%d", n);
return atoll(text);

//== printf_among_others: exact N + 1
int n = t.numel();
char text[64];
snprintf(text, sizeof text, "%s%%%*d %5.1f" " %-3i", "", 1, 7, 2.0, n + 1);
return atoll(text + 9);

//== printf_twice: exact N
int n = t.numel();
char text[64];
snprintf(text, sizeof text, "%d %d", n, n / 2);
return atoll(text);

//== printf_of_two_widened: exact N
int n = t.numel();
int m = t.numel() * 2;
char text[64];
snprintf(text, sizeof text, "%d %d", n, m);
return atoll(text);

//== printf_unsigned: exact N
unsigned n = t.numel();
char text[64];
std::snprintf(text, sizeof text, "%u", n);
return atoll(text);

//== printf_hex_of_negative: kept
int n = t.numel();
char text[64];
return snprintf(text, sizeof text, "%x", -n) + n;

//== printf_width_argument: checked N
int n = t.numel();
char text[64];
snprintf(text, sizeof text, "%.*s", n, "abc");
return n;

//== printf_macro_conversion: checked N
int n = t.numel();
char text[64];
snprintf(text, sizeof text, "%" PRId32, n);
return atoll(text);

//== printf_after_macro_conversion: exact N
int n = t.numel();
char text[64];
snprintf(text, sizeof text, "%" PRId64 " %d", int64_t{1}, n);
return atoll(text + 2);

//== printf_positional: checked N
int n = t.numel();
char text[64];
snprintf(text, sizeof text, "%2$d %1$d", 1, n);
return atoll(text);

//== printf_format_elsewhere: checked N
static const char kFormat[] = "%d";
int n = t.numel();
char text[64];
snprintf(text, sizeof text, kFormat, n);
return atoll(text);

//== printf_through_a_macro: exact N
#define PRINT_TO(text, ...) snprintf(text, sizeof text, __VA_ARGS__)
int n = t.numel();
char text[64];
PRINT_TO(text, "%d", n);
return atoll(text);

//== printf_inside_a_macro: checked N
#define SHOW(text, v) snprintf(text, sizeof text, "%d", v)
int n = t.numel();
char text[64];
SHOW(text, n);
return atoll(text);

//== printf_of_a_product: exact N
int rows = t.dims()[0], cols = t.dims()[1];
int total = rows * cols;
char text[64];
snprintf(text, sizeof text, "%d %d", total, rows);
return atoll(text) + t.data()[total];

//== declarators_first: exact N + 1
int n = t.numel(), two = 2;
vendor_halve(&two);
return n + two;

//== declarators_middle: exact N + 2
int a = 2, n = t.numel(), b = 2;
vendor_halve(&a);
vendor_halve(&b);
return n + a + b;

//== declarators_with_pointer: exact N + 1
int one = 1;
const int *p = &one, n = t.numel(), q[1] = {0};
return n + *p + q[0];

//== declarators_static_const: exact 2 * N
static const int zero = 0, n = t.numel(), m = t.numel();
return zero + n + m;

//== declarators_in_for: exact N // 1048576 * 1048576
int64_t last = 0;
for (int i = 0, n = t.numel(); i < n; i += 1048576) last = i;
return last;

//== declarators_in_for_with_pointer: checked N
int64_t last = 0;
int one = 1;
for (int n = t.numel(), *p = &one; *p; --*p) last = n;
return last;

//== declarators_in_if: exact N
if (int a = 1, n = t.numel(); a) return n;
return 0;

//== declarators_after_a_label: exact N
switch (t.dims().size()) {
  default:
    int a = 0, n = t.numel();
    return n + a;
}

//== declarators_with_comments: exact N + 1
int a = 1,  // one, or so
    n = t.numel();
return n + a;

//== declarators_across_if: checked N + 1
int n = t.numel(),
#ifdef NEVER
    a = 2;
#else
    a = 1;
#endif
return n + a;

//== declaration_of_two_words: exact N
unsigned const int n = t.numel();
return n;

//== declaration_const_last: exact N
int const n = t.numel();
return n;

//== unsigned_countdown: checked N
unsigned n = t.numel();
int64_t steps = 0;
for (unsigned i = n - 1; i != ~0u && steps < 100; --i) ++steps;
return steps < 100 ? steps : t.numel();

//== unsigned_sentinel: checked N
unsigned n = t.numel();
if (n == 0) n = -1;
return n;

//== unsigned_difference_into_int: exact N - 100
unsigned n = t.numel();
int rest = n - 100;
return rest;

//== unsigned_plus_negative: exact N - 1
unsigned n = t.numel();
int back = -1;
return n > 0 ? n + back : 0;

//== unsigned_complement_mask: exact (N + 63) // 64 * 64
int n = t.numel();
return (n + 63) & ~63u;

//== unsigned_mask_variable: exact (N + 63) // 64 * 64
unsigned n = t.numel();
const unsigned align = 64;
return (n + align - 1) & ~(align - 1);

//== signed_against_unsigned: exact N
int n = t.numel();
unsigned limit = 50;
return n - 100 < limit ? 0 : n;

//== unsigned_against_a_negative: exact N
unsigned n = t.numel();
int64_t none = -1;
return n > none ? n : 0;

//== unsigned_from_a_wide_difference: exact (100 - N) // 2
unsigned n = t.numel();
int64_t budget = 100;
return (budget - n) / 2;

//== mask_with_the_top_bit: checked N // 64 * 64
int n = t.numel();
return n & 0xFFFFFFC0;

//== signed_from_size_t_difference: exact N - 100
size_t size = t.numel();
int rest = size - 100;
return rest < 0 ? -1 : rest;

//== signed_cast_of_size_t: exact N - 100
size_t size = t.numel();
return static_cast<int>(size) - 100 < 0 ? -1 : static_cast<int>(size) - 100;

//== shift_by_it: exact N + 1
int n = t.numel();
return n + (1 << (n % 1));

//== shift_to_the_sign: kept
int n = t.numel();
return ((n - 100) >> 31) + n;

//== shift_out_the_top: kept
unsigned n = t.numel();
return ((n << 28) >> 28) + n;

//== complement: kept
unsigned n = t.numel();
return ~n / 2 + n;

//== hash_of_it: kept
unsigned n = t.numel();
return (n * 2654435761u >> 16) + n;

//== into_float: exact N
int n = t.numel();
double scaled = n * 2.0;
return scaled / 2;

//== into_short: exact N
int n = t.numel();
short low = n % 1;
bool any = n;
return n + low - !any;

//== switch_on_it: exact N
int n = t.numel();
switch (n) {
  case 42: return 1;
  default: return n;
}

//== chained_assignment: exact 2 * N
int n, m;
n = m = t.numel();
return n + m;

//== assignment_as_a_value: exact N
int n;
return std::max(n = t.numel(), 1);

//== increment_as_a_value: exact N + 1
int n = t.numel();
return std::max(++n, 1);

//== compound_product: exact N
int n = 1;
for (int axis = 0; axis < t.dims().size(); ++axis) n *= t.dims()[axis];
return n;

//== thrown: checked N
int n = t.numel();
try {
  throw n;
} catch (int caught) {
  return caught;
}

//== branches_both_narrow: exact N | -DBRANCH_A
#ifdef BRANCH_A
int n = t.numel();
#else
int n = 1;
#endif
return std::max(n, 1);

//== branches_other_is_built: exact 1
#ifdef NEVER
int n = t.numel();
#else
int n = 1;
#endif
return std::max(n, 1);

//== branches_one_is_wide: exact N
#ifdef NEVER
int64_t n = t.numel();
#else
int n = t.numel();
#endif
return std::max<int64_t>(n, 1);

//== branches_narrow_one_first: exact N
#ifndef NEVER
int n = t.numel();
return std::max(n, 1);
#else
int64_t n = t.numel();
return n;
#endif

//== branches_narrow_first_shared_use: checked N
#ifndef NEVER
int n = t.numel();
#else
int64_t n = t.numel();
#endif
return vendor_count(n);

//== branches_use_the_address: checked N // 2
int n = t.numel();
#ifndef NEVER
vendor_halve(&n);
#else
n /= 2;
#endif
return n;

//== branches_inside_a_call: checked N
int n = t.numel();
return std::max(
#ifdef NEVER
    1,
#else
    n,
#endif
    2);

//== macro_body_uses_it: checked N // 2
#define HALVE_N() vendor_halve(&n)
int n = t.numel();
HALVE_N();
return n;

//== macro_takes_its_address: checked N // 2
#define HALVE(v) vendor_halve(&v)
int n = t.numel();
HALVE(n);
return n;

//== macro_passes_a_reference: checked N * 2
#define DOUBLE(v) closed_double(v)
int n = t.numel();
DOUBLE(n);
return n;

//== macro_of_arithmetic: exact (N + 7) // 8 * 8
#define ALIGN8(v) (((v) + 7) / 8 * 8)
int n = t.numel();
return ALIGN8(n);

//== macro_with_min: checked N + 8
#define AT_MOST_8(v) std::min(v, 8)
int n = t.numel();
return n + AT_MOST_8(n);

//== assertion: exact N
int n = t.numel();
assert(n >= 0 && std::min(n, 1) < 2);
return n;

//== limit_as_a_sentinel: checked N
int best = INT_MAX;
best = std::min<int64_t>(best, t.dims()[0]);
int n = t.numel();
return n + best - t.dims()[0];

//== variable_length_array: exact N
int n = t.numel();
char* bytes = new char[n % 7 + 1];
delete[] bytes;
return n;

//== shadowed: exact N + 1
int n = t.numel();
{
  int n = 2;
  vendor_halve(&n);
  if (n != 1) return 0;
}
return n + 1;

//== structured_binding: checked N
struct Sides {
  int long_side;
  int short_side;
};
int64_t run(const Tensor& t) {
  Sides sides;
  sides.long_side = t.numel();
  sides.short_side = 0;
  auto [a, b] = sides;
  return std::max(a, b);
}

//== openmp_clause: exact N
int n = t.numel();
int64_t last = 0;
#pragma omp simd lastprivate(last)
for (int i = 0; i < 4; ++i) last = n;
return last;

//== product_in_a_condition: exact N
int rows = t.dims()[0], cols = t.dims()[1];
int64_t total = rows > 0 ? rows * cols : 0;
return total;

//== product_of_sums: exact (R + 1) * (C - 1)
int rows = t.dims()[0], cols = t.dims()[1];
int64_t total = (rows + 1) * (cols - 1);
return total;

//== product_with_negative_into_size_t: exact N - 100
int rows = t.dims()[0], cols = t.dims()[1];
size_t half = (rows * cols - 100) / 2;
return half * 2;

//== product_into_min: exact N
int rows = t.dims()[0], cols = t.dims()[1];
return t.data()[std::max(rows * cols, 1) - 1] + static_cast<int64_t>(rows * cols);

//== product_negated: exact -N
int rows = t.dims()[0], cols = t.dims()[1];
int64_t back = -rows * cols;
return back;

//== product_of_mixed_signs: exact N
unsigned rows = t.dims()[0];
int cols = t.dims()[1];
int64_t total = rows * cols;
return total;

//== product_of_casts: exact N
extern "C" int64_t c_area(int32_t rows, int32_t cols) { return static_cast<int>(rows) * cols; }
int64_t run(const Tensor& t) { return c_area(t.dims()[0], t.dims()[1]); }
//! static_cast<int>

//== product_chain_starts_with_the_cast: exact 6 * N
extern "C" int64_t c_volume(int rank, int rows, int cols) { return rank * 3 * rows * cols; }
int64_t run(const Tensor& t) { return c_volume(2, t.dims()[0], t.dims()[1]); }
//+ static_cast<int64_t>(rank) * 3 * rows * cols

//== unsigned_among_signed_sizes: exact R
const uint32_t n = t.numel();
return n / t.dims()[1];
//+ const int64_t n = t.numel();

//== unsigned_with_a_reference: exact R + 1
unsigned n = t.numel();
auto& same = n;
same += t.dims()[1];
return n / t.dims()[1];

//== template_result_stays_narrow: checked N + 1
template <typename T>
T plus_count(T base, int count) { return base + count; }
int64_t run(const Tensor& t) { return plus_count(1, t.numel()); }

//== product_by_sizeof: exact 4 * N
int rows = t.dims()[0], cols = t.dims()[1];
size_t bytes = rows * cols * sizeof(float);
return bytes;

//== factor_of_one_goes: exact N
extern "C" int64_t c_plane(int rows, int cols) { return 1 * rows * cols; }
int64_t run(const Tensor& t) { return c_plane(t.dims()[0], t.dims()[1]); }
//+ return static_cast<int64_t>(rows) * cols;

//== declaration_is_grouped_by_type: exact N + 3
int first = 1, total, second = 2, *none;
total = t.numel();
none = &first;
return total + *none + second;
//+ int first = 1, second = 2, *none;
//+ int64_t total;

//== copies_in_two_headers_change_apart: exact N
#include "near.h"
int64_t run(const Tensor& t) { return same_count(t.numel()); }
//-- near.h
inline int same_count(int n) { return n; }
//-- far.h
inline int same_count(int n) { return n + 0; }
//+ inline int64_t same_count(int64_t n) { return n; }
//+ inline int same_count(int n) { return n + 0; }

//== mask_loses_its_suffix: exact (N + 15) // 16 * 16
int n = t.numel();
return (n + 15) & ~15u;
//+ return (n + 15) & ~15;

//== sum_of_checked_sizes: exact N // 4 * 4
if (t.numel() / 4 > 2147483647) return t.numel() / 4 * 4;
int half = t.numel() / 4;
int64_t twice = half + half;
return twice * 2;

//== lambda_of_a_helper: exact N - 1 | review
template <typename F>
void with_last(int64_t n, F work) { work(n - 1); }
int64_t run(const Tensor& t) {
  int64_t seen = 0;
  with_last(t.numel(), [&](int last) { seen = last; });
  return seen;
}

//== mebibytes_to_bytes: exact N >> 18 << 20 | safe
const int size_mb = (t.numel() >> 18) & 0xfffff;
const int64_t bytes = size_mb << 20;
return bytes;

//== list_of_widened_values_needs_no_casts: exact N
int whole = t.numel();
int half = t.numel() / 2;
return std::max({whole, half, 1});
//+ return std::max({whole, half, int64_t{1}});

//== sizes_declared_together_stay_together: exact N // 4 * 4
const int rows = t.numel() / 4, cols = t.numel() / (t.numel() / 4 + 1) + 1;
return rows * cols;
//+ const int64_t rows = t.numel() / 4, cols =

//== unsigned_term_that_steps_back: exact (R - 2) * C
static int64_t above(unsigned row, unsigned width, int step) {
  const char* const base = reinterpret_cast<const char*>(4096);
  return base + (row * width + step * width) - base;
}
int64_t run(const Tensor& t) { return t.dims()[0] < 2 ? 0 : above(t.dims()[0] - 1, t.dims()[1], -1); }
