// What a check must survive. The format is described in tests/rewrite_cases.py.

//== plain_argument: checked N | safe
return vendor_count(t.numel());

//== unsigned_argument: exact N | 60000x60000
return vendor_unsigned(t.numel());

//== at_the_limit: exact N | 2147483647x1
return vendor_count(t.numel());

//== just_past_the_limit: checked N | 2147483648x1
return vendor_count(t.numel());

//== existing_cast: checked N
return vendor_count(static_cast<int>(t.numel()));
//! static_cast

//== existing_c_cast: checked N + 1
return vendor_count((int)(t.numel() + 1));

//== existing_cast_in_a_sum: checked N + 1
return vendor_count(int(t.numel()) + 1);

//== cast_to_another_sign: checked N | 60000x60000
return vendor_count(static_cast<unsigned>(t.numel()));

//== negative_value: checked N - 100
return vendor_count(t.numel() - 100);

//== size_t_below_zero: checked N - 1
size_t size = t.numel();
return vendor_count(size - 1);

//== size_t_below_zero_in_a_variable: checked N - 1
size_t size = t.numel();
size_t last = size - 1;
return vendor_count(last);

//== call_with_an_effect: checked N + 1
static int64_t calls = 0;
static int64_t next_numel(const Tensor& t) { return ++calls, t.numel(); }
int64_t run(const Tensor& t) {
  const int64_t counted = vendor_count(next_numel(t));
  return counted + calls;
}

//== getter_with_an_effect: checked N + 1
struct Reader {
  int64_t reads = 0, base;
  int64_t size() { return ++reads, base; }
  int64_t numel() { return size(); }
};
int64_t run(const Tensor& t) {
  Reader reader;
  reader.base = t.numel();
  const int64_t counted = vendor_count(reader.numel());
  return counted + reader.reads;
}

//== increment: checked 2 * N + 1
int64_t n = t.numel();
const int64_t counted = vendor_count(n++);
return counted + n;

//== assignment_inside: checked 2 * N + 2
int64_t n = t.numel();
const int64_t counted = vendor_count(n += 1);
return counted + n;

//== comma_inside: checked N + 1
int64_t calls = 0;
const int64_t counted = vendor_count((++calls, t.numel()));
return counted + calls;

//== changed_earlier_in_the_statement: exact 5
static int64_t reset(int64_t* size) { return *size = 5, 0; }
int64_t run(const Tensor& t) {
  int64_t size = t.numel();
  const int64_t zero = reset(&size), counted = vendor_count(size);
  return zero + counted;
}

//== changed_before_a_comma: exact 5
std::vector<int64_t> sizes = {t.numel()};
return sizes[0] = 5, vendor_count(sizes[0]);

//== changed_in_an_init_statement: exact 5
Tensor view = t;
if (view = Tensor(Dims{{1, 5}}); vendor_count(view.numel()) == 5) return 5;
return 0;

//== declared_in_the_statement: checked N
const int64_t size = t.numel(), counted = vendor_count(size);
return counted;

//== right_of_and: exact 0
return t.dims().size() == 3 && vendor_count(t.numel()) > 0;

//== right_of_or: exact 1
return t.dims().size() == 2 or vendor_count(t.numel()) > 0;

//== left_of_and: checked 1
return vendor_count(t.numel()) == t.numel() && t.dims().size() == 2;

//== guarded_by_a_null_test: exact 0
const Tensor* bias = nullptr;
return bias && vendor_count(bias->numel());

//== arm_not_taken: exact N
return t.dims().size() == 3 ? vendor_count(t.numel()) : t.numel();

//== arm_of_the_argument: exact 1
return vendor_count(t.dims().size() == 3 ? t.numel() : 1);

//== arm_taken: checked N
return t.dims().size() == 3 ? 0 : vendor_count(t.numel());

//== else_if_not_reached: exact N
if (t.dims().size() == 2) {
  return t.numel();
} else if (vendor_count(t.numel()) > 0) {
  return 1;
} else {
  return 2;
}

//== else_if_reached: checked 1
if (t.dims().size() == 3)
  return 0;
else if (vendor_count(t.numel()) == t.numel())
  return 1;
return 2;

//== body_without_braces: exact 7
int64_t counted = 7;
if (t.dims().size() == 3)
  counted = vendor_count(t.numel());
return counted;

//== body_before_else: checked N
int64_t counted = 0;
if (t.dims().size() == 2) counted = vendor_count(t.numel());
else counted = -1;
return counted;

//== body_of_else: exact 7
int64_t counted = 0;
if (t.dims().size() == 2)
  counted = 7;
else
  counted = vendor_count(t.numel());  // seldom
return counted;

//== body_dangling_else: exact 7
int64_t counted = 0;
if (t.dims().size() == 2)
  if (t.dims()[1] == 1)
    counted = vendor_count(t.numel());
  else
    counted = 7;
return counted;

//== body_of_loops: exact 0
int64_t counted = 0;
for (int axis = 2; axis < t.dims().size(); ++axis) counted += vendor_count(t.numel());
while (counted)
  counted -= vendor_count(t.numel());
return counted;

//== body_of_do: checked N
int64_t counted = 0;
do counted = vendor_count(t.numel()); while (false);
return counted;

//== body_after_a_label: exact 0
int64_t counted = 0;
if (t.dims().size() == 3) again: counted = vendor_count(t.numel());
if (counted < 0) goto again;
return counted;

//== bodies_of_both_branches: checked N
if (t.dims().size() == 2)
  return vendor_count(t.numel());
else
  return vendor_count(t.numel() + 1);

//== body_with_an_attribute: exact 0
int64_t counted = 0;
if (t.dims().size() == 3) [[unlikely]] counted = vendor_count(t.numel());
return counted;

//== body_of_a_macro_loop: exact 0
#define FOR_EXTRA_AXES(t) for (int axis = 2; axis < t.dims().size(); ++axis)
int64_t counted = 0;
FOR_EXTRA_AXES(t)
  counted += vendor_count(t.numel());
return counted;

//== body_across_if: exact 0
int64_t counted = 0;
#ifndef NEVER
if (t.dims().size() == 3)
#endif
  counted = vendor_count(t.numel());
return counted;

//== while_condition: checked 2
int64_t size = t.numel() / 1000, rounds = 0;
while (vendor_count(size) == size && ++rounds < 2) size = t.numel();
return rounds;

//== for_condition: checked 3
int64_t rounds = 0;
for (; rounds < 3 && vendor_count(rounds * t.numel()) == rounds * t.numel(); ++rounds) {
}
return rounds;

//== for_update_not_reached: exact 0
int64_t counted = 0;
for (int axis = 2; axis < t.dims().size(); counted += vendor_count(t.numel())) ++axis;
return counted;

//== for_initialiser: checked N
for (int64_t counted = vendor_count(t.numel());;) return counted;

//== do_condition: exact 5
int64_t size = t.numel();
do {
  size = 5;
} while (vendor_count(size) != 5);
return size;

//== range_for: checked N
for (int64_t counted : {vendor_count(t.numel())}) return counted;
return 0;

//== case_not_taken: exact 7
switch (t.dims().size()) {
  case 3: return vendor_count(t.numel());
  case 2: return 7;
}
return 0;

//== case_taken: checked N
int64_t counted = 0;
switch (t.dims().size()) {
  case 1:
  case 2:
    counted = vendor_count(t.numel());
    break;
  default:
    counted = -1;
}
return counted;

//== case_jumps_past_a_check: checked N
const int64_t size = t.numel();
int64_t counted = 0;
switch (t.dims().size()) {
  case 1:
    counted += vendor_count(size);
  case 2:
    counted += vendor_count(size);
}
return counted;

//== goto_jumps_past_a_check: checked N
int size = t.numel();
int64_t counted = 0;
if (t.dims().size() == 2) goto second;
counted += vendor_count(size);
second:
counted += vendor_count(size);
return counted;

//== switch_condition: checked 0
switch (vendor_count(t.numel()) - t.numel()) {
  case 0: return 0;
}
return 1;

//== member_initialiser: checked N
struct Handle {
  explicit Handle(const Tensor& t) : counted(vendor_count(t.numel())) {}
  int64_t counted;
};
int64_t run(const Tensor& t) { return Handle(t).counted; }

//== member_initialiser_of_a_fixed_field: checked N // 2
struct Halved {
  explicit Halved(const Tensor& t) : halved_count(t.numel()) { vendor_halve(&halved_count); }
  int halved_count;
};
int64_t run(const Tensor& t) { return Halved(t).halved_count; }

//== base_initialiser: checked N
struct Sized : std::pair<int, int> {
  explicit Sized(const Tensor& t) : std::pair<int, int>(static_cast<int>(t.numel()), 0) {}
};
int64_t run(const Tensor& t) { return Sized(t).first; }

//== default_member_initialiser: checked N | constant
struct Lazy {
  const Tensor& source;
  int64_t counted = vendor_count(source.numel());
};
int64_t run(const Tensor& t) { return Lazy{t}.counted; }

//== default_argument: checked N | constant
static const Tensor* current;
static int64_t given(int64_t counted = vendor_count(current->numel())) { return counted; }
int64_t run(const Tensor& t) {
  current = &t;
  return given();
}

//== static_local: exact 5
static int64_t first_count(const Tensor& t) {
  const static int64_t counted = vendor_count(t.numel());
  return counted;
}
int64_t run(const Tensor& t) { return first_count(Tensor(Dims{{1, 5}})) + first_count(t) - 5; }

//== constexpr_function: checked N | constant
struct Cell {
  int bits[1];
};
constexpr Cell cell_of(int64_t numel) { return Cell{{static_cast<int>(numel)}}; }
static_assert(cell_of(5).bits[0] == 5, "");
int64_t run(const Tensor& t) { return cell_of(t.numel()).bits[0]; }

//== constexpr_widened: exact N
constexpr int64_t area(int rows, int cols) { return rows * cols; }
static_assert(area(2, 3) == 6, "");
int64_t run(const Tensor& t) { return area(t.dims()[0], t.dims()[1]); }

//== if_constexpr: exact 0
if constexpr (sizeof(vendor_count(t.numel())) == 4) return vendor_count(t.numel());
return 0;

//== unevaluated: exact 8
decltype(vendor_count(t.numel())) width = sizeof(vendor_count(t.numel()));
return width + noexcept(vendor_count(t.numel()));

//== in_noexcept: aborts N
static int64_t quiet(const Tensor& t) noexcept { return vendor_count(t.numel()); }
int64_t run(const Tensor& t) { return quiet(t); }

//== in_noexcept_lambda: aborts N
return [&]() noexcept { return vendor_count(t.numel()); }();

//== in_noexcept_false: checked N
static int64_t loud(const Tensor& t) noexcept(false) { return vendor_count(t.numel()); }
int64_t run(const Tensor& t) { return loud(t); }

//== in_destructor: aborts N
struct Flusher {
  const Tensor& flushed;
  int64_t* out;
  ~Flusher() { *out = vendor_count(flushed.numel()); }
};
int64_t run(const Tensor& t) {
  int64_t counted = 0;
  Flusher{t, &counted};
  return counted;
}

//== in_extern_c: aborts N
extern "C" int64_t exported_count(const Tensor* t) { return vendor_count(t->numel()); }
int64_t run(const Tensor& t) { return exported_count(&t); }

//== in_extern_cpp: checked N
extern "C++" int64_t linked_count(const Tensor* t) { return vendor_count(t->numel()); }
int64_t run(const Tensor& t) { return linked_count(&t); }

//== pragma_on_the_loop: checked N
int64_t counted = 0;
#pragma GCC unroll 2
for (int64_t i = vendor_count(t.numel()); counted != i;) counted = i;
return counted;

//== pragma_then_a_comment: checked N
int64_t counted = 0;
#pragma GCC unroll 2
// Twice is enough.

for (int64_t i = vendor_count(t.numel()); counted != i;) counted = i;
return counted;

//== pragma_inside_if: checked N
int64_t counted = 0;
#ifndef NEVER
#pragma GCC unroll 2
#endif
for (int64_t i = vendor_count(t.numel()); counted != i;) counted = i;
return counted;

//== pragma_on_two_lines: checked N
int64_t counted = 0;
#pragma GCC \
    unroll 2
for (int64_t i = vendor_count(t.numel()); counted != i;) counted = i;
return counted;

//== pragma_operator: checked N
int64_t counted = 0;
_Pragma("GCC unroll 2") for (int64_t i = vendor_count(t.numel()); counted != i;) counted = i;
return counted;

//== pragma_on_a_bare_body: exact 0
int64_t counted = 0;
if (t.dims().size() == 3)
#pragma GCC unroll 2
  for (int64_t i = vendor_count(t.numel()); counted != i;) counted = i;
return counted;

//== pragma_on_nested_loops: kept
int64_t counted = 0;
#pragma omp simd collapse(2)
for (int i = 0; i < 2; ++i) {
  for (int64_t j = vendor_count(t.numel()); j < t.numel(); ++j) counted = 1;
}
return counted;

//== macro_skips_its_argument: exact 0
#define IF_VERBOSE(...) do { if (false) (void)(__VA_ARGS__); } while (0)
IF_VERBOSE(vendor_count(t.numel()));
return 0;

//== macro_skips_its_stream: exact 0
#define QUIET_LOG(level) if (level > 0) {} else text
std::ostringstream text;
QUIET_LOG(3) << vendor_count(t.numel());
return 0;

//== macro_declares_a_name: checked N
#define WITH_VIEW(t, ...) [&] { const Tensor& view = t; return __VA_ARGS__; }()
return WITH_VIEW(t, vendor_count(view.numel()));

//== macro_of_one_argument: checked N
#define SAME(v) (v)
return SAME(vendor_count(t.numel()));

//== macro_around_a_lambda: checked N
#define DISPATCH(body) body()
return DISPATCH([&] {
  return vendor_count(t.numel() * int64_t{std::is_same<int, int>::value});
});

//== macro_in_the_value: checked N + 1
static int64_t uses = 0;
#define COUNTED (++uses, 0)
int64_t run(const Tensor& t) {
  const int64_t counted = vendor_count(t.numel() + COUNTED);
  return counted + uses;
}

//== template_commas: checked N
template <typename A, typename B>
int64_t zero() { return 0; }
#define ONE_ARGUMENT(body) body()
int64_t run(const Tensor& t) {
  return ONE_ARGUMENT([&] {
    const int64_t counted = vendor_count(t.numel() + zero<int, char>());
    return counted;
  });
}

//== braces_with_commas: checked N
return vendor_count(Tensor{Dims{{t.dims()[0], t.dims()[1]}}}.numel());

//== long_initialiser: checked N // 2
int n = t.dims().size() == 2 ? t.dims()[0] * t.dims()[1] : t.dims()[0];
vendor_halve(&n);
return n;

//== two_variables_in_one_fix: checked 2 * N + 1
int n = t.numel();
int sizes[2] = {0, 0};
if (t.dims().size() == 2) {
  sizes[0] = t.dims()[1] > 0 ? n : 0;
  sizes[1] = t.dims()[1] > 0 ? n + 1 : 0;
}
return int64_t{sizes[0]} + sizes[1];

//== conditional_argument: checked 2 * N
const int64_t first = vendor_count(t.dims().size() == 2 ? t.numel() : 1);
return first + vendor_count(t.dims().size() == 2 ? t.numel() : 2);

//== quotes_in_the_text: checked N
return vendor_count(t.numel() + sizeof("\"%s\\ ??/") - sizeof("12345678") + ('"' - '\"'));

//== spaces_in_a_string: checked N + 5
return vendor_count(t.numel() + sizeof("a  b"));

//== comment_in_the_value: checked N + 1
return vendor_count(t.numel() +  // the "end", 100%
                    1 /* more */);

//== comment_in_a_one_line_body: checked N + 1
if (t.dims().size() == 2) return vendor_count(t.numel() +  // the end
                                              1);
return 0;

//== name_of_the_local: checked N + 2
int64_t value = t.numel();
return t.dims().size() == 3 ? 0 : vendor_count(value + 2);

//== nested: checked N
return vendor_count(vendor_count(t.numel()) * 0 + t.numel());

//== twice_in_a_statement: checked 2 * N
return vendor_count(t.numel()) + vendor_count(t.numel());

//== twice_in_a_row: checked 2 * N
const int64_t size = t.numel();
const int64_t first = vendor_count(size);
return first + vendor_count(size);

//== stored_in_a_buffer: checked N
int sizes[1];
sizes[0] = t.numel();
return sizes[0];

//== added_to_a_buffer: checked N + 1
int sizes[1] = {1};
sizes[0] += t.numel();
return sizes[0];

//== sum_in_a_buffer_passes_the_limit: checked 2 * N | 40000x40000
int sizes[1] = {0};
sizes[0] += t.numel();
sizes[0] += t.numel();
return sizes[0];

//== multiplied_into_a_fixed_variable: checked N // 2
int n = 1;
for (int axis = 0; axis < t.dims().size(); ++axis) n *= t.dims()[axis];
vendor_halve(&n);
return n;

//== pushed_back: checked N
std::vector<int> sizes;
sizes.push_back(t.numel());
return sizes[0];

//== product_into_a_closed_api: checked N
int rows = t.dims()[0], cols = t.dims()[1];
return closed_count(rows * cols);

//== unsigned_then_signed: checked N | 60000x60000
unsigned n = t.numel() * 1;
return vendor_count(n);

//== only_one_path_narrows: exact N
int n = t.numel();
if (t.dims().size() == 3) return vendor_count(n);
return n;

//== path_leaves_by_a_macro: exact N
#define RETURN_IF_MATRIX(t, v) if (t.dims().size() == 2) return v
int n = t.numel();
RETURN_IF_MATRIX(t, t.numel());
return vendor_count(n);

//== only_a_part_is_narrowed: exact N // 1024
int n = t.numel();
return vendor_count(n / 1024);

//== counter_into_a_closed_api: checked N // 1048576 * 1048576
int64_t last = 0;
for (int i = 0; i < t.numel(); i += 1048576) last = vendor_count(i);
return last;

//== counter_that_must_stay: checked N // 1048576 * 1048576
int64_t last = 0;
for (int i = 0; i < t.numel(); i += 1048576) last = *&i;
return last;

//== counter_narrowed_twice: checked 0
//+ for (int i = 0; i < t.numel(); ++i) {
int64_t total = 0;
for (int i = 0; i < t.numel(); ++i) {
  if (i % 5 == 0) total += vendor_count(i);
  if (i % 5 == 0) total -= vendor_count(i);
}
return total;

//== running_minimum_starts_at_the_limit: checked N
int least = INT_MAX;
for (int i = 0; i < 2; ++i) {
  int length = t.numel();
  least = std::min(least, length);
}
return least;

//== bit_smear_has_no_step_for_64_bits: checked 1 << (N - 1).bit_length()
int v = t.numel() - 1;
v |= v >> 1; v |= v >> 2; v |= v >> 4; v |= v >> 8; v |= v >> 16;
return int64_t{v} + 1;

//== power_of_two_rises_to_a_count: checked (N - 1).bit_length()
const int n = t.numel();
int level = 0;
while ((1 << level) < n) ++level;
return level;
