// Widening across functions and files. The format is described in tests/rewrite_cases.py.

//== static_callee: exact N + 1 | safe
static int64_t after(int count) { return count + 1; }
int64_t run(const Tensor& t) { return after(t.numel()); }

//== declared_then_defined: exact N + 1 | safe
namespace {
int64_t after(int);
}
int64_t run(const Tensor& t) { return after(t.numel()); }
namespace {
int64_t after(const int count) { return count + 1; }
}

//== header_and_source: exact 2 * N + 3 | review
#include "api.h"
int64_t run(const Tensor& t) { return ops::padded_size(t.numel()) + other_caller(t); }
//-- api.h
namespace ops {
int64_t padded_size(int count, int padding = 1);
}
int64_t other_caller(const Tensor& t);
//-- api.cc
#include "api.h"
int64_t ops::padded_size(int count, int padding) { return count + padding; }
//-- other.cc
#include "api.h"
int64_t other_caller(const Tensor& t) { return ops::padded_size(t.numel(), 2); }

//== result_in_other_files: exact N + 8 | review
#include "api.h"
int64_t run(const Tensor& t) { return element_total(t) + capped_total(t); }
//-- api.h
int element_total(const Tensor& t);
int64_t capped_total(const Tensor& t);
//-- api.cc
#include "api.h"
int element_total(const Tensor& t) { return t.numel(); }
//-- other.cc
#include "api.h"
int64_t capped_total(const Tensor& t) { return std::min(element_total(t), 8); }

//== chain_of_calls: exact N - 1
static int64_t third(const char* data, int at) { return at + data[at > 0 ? at : 0]; }
static int64_t second(const char* data, int count) { return third(data, count - 1); }
static int64_t first(const char* data, int count) { return second(data, count); }
int64_t run(const Tensor& t) { return first(t.data(), t.numel()); }

//== recursion: exact N
static int64_t halves(int count, int depth) {
  return depth ? halves(count / 2, depth - 1) + halves(count - count / 2, depth - 1) : count;
}
int64_t run(const Tensor& t) { return halves(t.numel(), 2); }

//== every_overload: exact 2 * N
static int64_t extent_of(const float*, int count) { return count; }
static int64_t extent_of(const char*, int count) { return count; }
int64_t run(const Tensor& t) {
  const float* none = nullptr;
  return extent_of(none, t.numel()) + extent_of(t.data(), t.numel());
}

//== overload_of_another_length: exact N + 1
static int64_t length(int count, int extra) { return count + extra; }
static int64_t length(int count) { return length(count, 1); }
int64_t run(const Tensor& t) { return length(t.numel()); }

//== overload_with_a_default_steals_calls: checked N + 1
static int64_t steal(int count) { return count; }
static int64_t steal(double, int = 0) { return -1; }
int64_t run(const Tensor& t) { return steal(static_cast<int>(t.numel())) + steal(1); }

//== overload_with_a_pointer_steals_zero: checked N
static int64_t zero(int count) { return count; }
static int64_t zero(const char*) { return -1; }
int64_t run(const Tensor& t) { return zero(t.numel()) + zero(0); }

//== overrides: exact N + 1 | review
struct Stage {
  virtual int64_t consume(int count) const = 0;
};
struct Adder : Stage {
  int64_t consume(int count) const override { return count + 1; }
};
struct Silent : Stage {
  int64_t consume(int) const { return 0; }
};
int64_t run(const Tensor& t) {
  Adder adder;
  Silent silent;
  const Stage &a = adder, &b = silent;
  return a.consume(t.numel()) + b.consume(1);
}

//== overridden_result: exact N
struct Source {
  virtual int produced(const Tensor&) const { return 0; }
};
struct Whole : Source {
  int produced(const Tensor& t) const override;
};
int Whole::produced(const Tensor& t) const { return t.numel(); }
int64_t run(const Tensor& t) {
  Whole whole;
  const Source& source = whole;
  return std::max(source.produced(t), 1);
}

//== override_in_a_local_class: checked N
struct Visitor {
  virtual int64_t visit_items(int count) const { return count - 1; }
};
int64_t run(const Tensor& t) {
  struct Local : Visitor {
    int64_t visit_items(int count) const override { return count; }
  } local;
  const Visitor& visitor = local;
  return visitor.visit_items(t.numel());
}

//== override_of_a_library_class: checked N
struct Buffer : std::stringbuf {
  int overflow(int count) override { return seen = count, 0; }
  int64_t seen = 0;
};
int64_t run(const Tensor& t) {
  Buffer buffer;
  buffer.overflow(t.numel());
  return buffer.seen;
}

//== explicit_instantiation: exact N
#include "api.h"
int64_t run(const Tensor& t) { return scaled_count<char>(t.data(), t.numel()); }
//-- api.h
template <typename T>
int64_t scaled_count(const T* data, int count);
extern template int64_t scaled_count<float>(const float*, int);
//-- api.cc
#include "api.h"
template <typename T>
int64_t scaled_count(const T*, int count) { return count * sizeof(T); }
template int64_t scaled_count<char>(const char*, int);
template int64_t scaled_count(const float* data, int count);

//== instantiation_in_a_macro: checked N
template <typename T>
int64_t listed_count(const T*, int count) { return count; }
#define INSTANTIATE(T) template int64_t listed_count<T>(const T*, int);
INSTANTIATE(char)
int64_t run(const Tensor& t) { return listed_count(t.data(), t.numel()); }

//== specialisation: exact N
template <typename T>
int64_t special_count(const T*, int) { return -1; }
template <>
int64_t special_count<char>(const char*, int count) { return count; }
int64_t run(const Tensor& t) { return special_count(t.data(), t.numel()); }

//== specialised_functor: exact N
template <typename T>
struct CountFunctor {
  int64_t operator()(const T*, int count) const;
};
template <typename T>
int64_t CountFunctor<T>::operator()(const T*, int) const { return -1; }
template <>
struct CountFunctor<char> {
  int64_t operator()(const char*, int count) const { return count; }
};
template struct CountFunctor<float>;
int64_t run(const Tensor& t) {
  CountFunctor<char> functor;
  return functor(t.data(), t.numel());
}

//== friend_declaration: exact N
class Vault {
  int64_t hidden = 0;
  friend int64_t open_vault(const Vault& vault, int count);
};
int64_t open_vault(const Vault& vault, int count) { return vault.hidden + count; }
int64_t run(const Tensor& t) { return open_vault(Vault(), t.numel()); }

//== declaration_in_a_body: checked N
int64_t run(const Tensor& t) {
  int64_t late_count(int count);
  return late_count(t.numel());
}
int64_t late_count(int count) { return count; }

//== definition_in_each_branch: exact N
#ifdef NEVER
static int64_t branch_count(int count) { return -count; }
#else
static int64_t branch_count(int count) { return count; }
#endif
int64_t run(const Tensor& t) { return branch_count(t.numel()); }

//== const_reference_parameter: exact N
static int64_t by_reference(const int& count) { return count; }
int64_t run(const Tensor& t) { return by_reference(t.numel()); }

//== out_parameter: checked N
static void measure(const Tensor& t, int* count) { *count = t.numel(); }
int64_t run(const Tensor& t) {
  int n;
  measure(t, &n);
  return n;
}

//== out_reference: checked N
static void measure(const Tensor& t, int& count) { count = t.numel(); }
int64_t run(const Tensor& t) {
  int n;
  measure(t, n);
  return n;
}

//== result_by_reference: checked N + 1
struct Tally {
  int tally_count;
  int& counted() { return tally_count; }
};
int64_t run(const Tensor& t) {
  Tally tally;
  tally.tally_count = t.numel();
  ++tally.counted();
  return tally.tally_count;
}

//== result_by_const_reference: checked N
struct Shown {
  int shown_count;
  const int& counted() const { return shown_count; }
};
int64_t run(const Tensor& t) {
  Shown shown;
  const int& counted = shown.counted();
  shown.shown_count = t.numel();
  return counted;
}

//== trailing_result: exact N
static auto total(const Tensor& t) -> int { return t.numel(); }
int64_t run(const Tensor& t) { return total(t); }

//== result_shares_its_declaration: checked N
static int first_total(const Tensor& t), second_total();
static int first_total(const Tensor& t) { return t.numel(); }
static int second_total() { return 0; }
int64_t run(const Tensor& t) { return first_total(t) + second_total(); }

//== conversion_operator: checked N
struct AsCount {
  const Tensor& converted;
  operator int() const { return static_cast<int>(converted.numel()); }
};
int64_t run(const Tensor& t) { return vendor_count(AsCount{t}); }

//== unsigned_parameter_given_minus_one: checked N + 4294967295
static int64_t limited(unsigned count) { return count; }
int64_t run(const Tensor& t) { return limited(t.numel()) + limited(-1); }

//== unsigned_parameter_defaults_to_minus_one: checked N + 4294967295
static int64_t limited(unsigned count = -1) { return count; }
int64_t run(const Tensor& t) { return limited(t.numel()) + limited(); }

//== signed_parameter_given_all_ones: checked N - 1
static int64_t limited(int count) { return count; }
int64_t run(const Tensor& t) { return limited(t.numel()) + limited(0xFFFFFFFF); }

//== function_pointer: checked N
static int64_t pointed(int count) { return count; }
int64_t run(const Tensor& t) {
  int64_t (*call)(int) = pointed;
  return pointed(t.numel()) + call(0);
}

//== call_through_a_pointer: checked N
static int64_t target(int count) { return count; }
int64_t run(const Tensor& t) {
  int64_t (*call)(int) = &target;
  int n = t.numel();
  return call(n);
}

//== method_pointer: checked N
struct Meter {
  int64_t metered(int count) const { return count; }
};
int64_t run(const Tensor& t) {
  int64_t (Meter::*call)(int) const = &Meter::metered;
  Meter meter;
  return meter.metered(t.numel()) + (meter.*call)(0);
}

//== static_method_as_a_callback: checked N
struct Hooks {
  static int64_t hooked(int count) { return count; }
  static int64_t use(const Tensor& t) {
    int64_t (*call)(int) = hooked;
    return hooked(t.numel()) + call(0);
  }
};
int64_t run(const Tensor& t) { return Hooks::use(t); }

//== extern_c_callee: checked N
extern "C" int64_t plain_c_count(int count) { return count; }
int64_t run(const Tensor& t) { return plain_c_count(t.numel()); }
//+ plain_c_count(int count)

//== extern_c_in_the_header_only: checked N
#include "api.h"
int64_t guarded_c_count(int count) { return count; }
int64_t run(const Tensor& t) { return guarded_c_count(t.numel()); }
//+ guarded_c_count(int count);
//-- api.h
#ifdef __cplusplus
extern "C" {
#endif
int64_t guarded_c_count(int count);
#ifdef __cplusplus
}
#endif

//== defined_outside_the_root: checked N
return closed_count(t.numel());

//== frozen_callee: checked N
#include "frozen/api.h"
int64_t run(const Tensor& t) { return frozen_count(t.numel()); }
//-- frozen/api.h
inline int64_t frozen_count(int count) { return count; }

//== frozen_caller: checked N + 8
#include "api.h"
#include "frozen/user.h"
int64_t run(const Tensor& t) { return thawed_total(t) + frozen_user(t); }
//-- api.h
inline int thawed_total(const Tensor& t) { return t.numel(); }
//-- frozen/user.h
#include "../api.h"
inline int64_t frozen_user(const Tensor& t) { return std::min(thawed_total(t), 8); }

//== frozen_field: checked N
#include "frozen/params.h"
int64_t run(const Tensor& t) {
  FrozenParams params;
  params.frozen_size = t.numel();
  return params.frozen_size;
}
//-- frozen/params.h
struct FrozenParams {
  int frozen_size;
};

//== callee_checks_on_one_path: exact N
static int64_t either(int count, bool vendor) { return vendor ? vendor_count(count) : count; }
int64_t run(const Tensor& t) { return either(t.numel(), false); }

//== callee_splits_it: exact N
static int64_t in_pieces(int count) { return 1024 * vendor_count(count / 1024) + count % 1024; }
int64_t run(const Tensor& t) { return in_pieces(t.numel()); }

//== wide_callee_of_a_narrow_local: exact N
static int64_t takes_wide(int64_t count) { return count; }
int64_t run(const Tensor& t) {
  int n = t.numel();
  return takes_wide(n);
}

//== wide_callee_of_a_cast: exact N
static int64_t takes_wide(size_t count) { return count; }
int64_t run(const Tensor& t) { return takes_wide(static_cast<int>(t.numel())); }

//== lambda_parameter: exact N | safe
auto identity = [](int count) -> int64_t { return count; };
return identity(t.numel());

//== lambda_parameter_and_result: exact N + 1
auto after = [](int count) { return count + 1; };
return after(t.numel());

//== lambda_result: exact N
auto total = [&]() -> int { return t.numel(); };
return total();

//== lambda_handed_on: checked N
auto identity = [](int count) -> int64_t { return count; };
int64_t (*call)(int) = identity;
return identity(t.numel()) + call(0);

//== std_function: checked N
std::function<int64_t(int)> identity = [](int count) -> int64_t { return count; };
int n = t.numel();
return identity(n);

//== constructor_and_field: exact N | review
class Extent {
 public:
  explicit Extent(int count);
  int get_count() const { return extent_count_; }

 private:
  int extent_count_;
};
Extent::Extent(int count) : extent_count_(count) {}
int64_t run(const Tensor& t) {
  Extent extent(t.numel());
  return extent.get_count();
}

//== constructor_by_new: exact N
struct Block {
  Block(int count) : block_items{count} {}
  int block_items;
};
int64_t run(const Tensor& t) { return std::unique_ptr<Block>(new Block(t.numel()))->block_items; }

//== constructor_by_make_unique: checked N
struct Made {
  Made(int count) : made_items(count) {}
  int64_t made_items;
};
int64_t run(const Tensor& t) {
  int n = t.numel();
  return std::make_unique<Made>(n)->made_items;
}

//== constructor_delegates: exact N
struct Range {
  Range(int begin, int end) : range_items(end - begin) {}
  explicit Range(int count) : Range(0, count) {}
  int64_t range_items;
};
int64_t run(const Tensor& t) { return Range(t.numel()).range_items; }

//== constructor_converts: checked N
struct Implicit {
  Implicit(int count) : implicit_items(count) {}
  int64_t implicit_items;
};
static int64_t items_of(Implicit given) { return given.implicit_items; }
int64_t run(const Tensor& t) {
  int n = t.numel();
  return items_of(n);
}

//== field_in_other_files: exact N + 8 | review
#include "params.h"
int64_t run(const Tensor& t) {
  Params params;
  params.batch_stride = t.numel();
  return params.batch_stride + capped_stride(&params);
}
//-- params.h
struct Params {
  int heads, batch_stride = 0, rank;
};
int64_t capped_stride(const Params* params);
//-- user.cc
#include "params.h"
int64_t capped_stride(const Params* params) { return std::min(params->batch_stride, 8); }

//== field_into_braces: checked N
struct From {
  int from_count;
};
struct Into {
  short tag;
  int into_count[1];
};
int64_t run(const Tensor& t) {
  From from;
  from.from_count = t.numel();
  Into into{0, {from.from_count}};
  return into.into_count[0];
}

//== field_of_asserted_size: checked N
struct Packet {
  int packet_count;
};
static_assert(sizeof(Packet) == 4, "on the wire");
int64_t run(const Tensor& t) {
  Packet packet;
  packet.packet_count = t.numel();
  return packet.packet_count;
}

//== field_by_member_pointer: checked N
struct Pointed {
  int pointed_count;
};
int64_t run(const Tensor& t) {
  Pointed pointed;
  pointed.pointed_count = t.numel();
  int Pointed::*member = &Pointed::pointed_count;
  return pointed.*member;
}

//== field_of_a_template_argument: checked N
struct Config {
  int config_count;
};
template <typename C>
int64_t at_least_one(const C& config) { return std::max(config.config_count, 1); }
int64_t run(const Tensor& t) {
  Config config;
  config.config_count = t.numel();
  return at_least_one(config);
}

//== field_named_like_another: exact N + 1
struct Big {
  int shared_count;
};
struct Little {
  int shared_count;
};
int64_t run(const Tensor& t) {
  Big big;
  Little little{2};
  big.shared_count = t.numel();
  vendor_halve(&little.shared_count);
  return big.shared_count + little.shared_count;
}

//== field_of_a_block_of_bytes: checked N
struct PushConstants {
  int pushed_count;
};
int64_t run(const Tensor& t) {
  PushConstants constants;
  constants.pushed_count = t.numel();
  int received[2] = {0, 7};
  memcpy(received, &constants, sizeof(constants));
  return received[0] + received[1] - 7;
}

//== field_of_a_zeroed_struct: exact N
struct Zeroed {
  int zeroed_count;
};
int64_t run(const Tensor& t) {
  Zeroed zeroed;
  memset(&zeroed, 0, sizeof(zeroed));
  zeroed.zeroed_count = t.numel();
  return zeroed.zeroed_count;
}

//== field_of_a_c_interface: checked N
extern "C" {
struct c_options {
  int c_option_count;
};
}
int64_t run(const Tensor& t) {
  c_options options;
  options.c_option_count = t.numel();
  return options.c_option_count;
}
//+ int c_option_count;

//== field_in_a_union: checked N
union Word {
  int word_count;
  unsigned bits;
};
int64_t run(const Tensor& t) {
  Word word;
  word.word_count = t.numel();
  return word.bits;
}

//== static_member: checked N
struct Stats {
  static int peak_count;
};
int Stats::peak_count = 0;
int64_t run(const Tensor& t) {
  Stats::peak_count = t.numel();
  return Stats::peak_count;
}

//== global: checked N
#include "state.h"
int last_count = 0;
int64_t run(const Tensor& t) {
  last_count = t.numel();
  return last_count;
}
//-- state.h
extern int last_count;

//== static_global: exact N
static int seen_count = 0;
int64_t run(const Tensor& t) {
  seen_count = t.numel();
  return std::max(seen_count, 1);
}

//== index_alias: exact N + 1 | review
using offset_t = int;
struct Layout {
  offset_t layout_stride;
};
static offset_t next_offset(offset_t at) { return std::max(at, 0) + 1; }
int64_t run(const Tensor& t) {
  Layout layout;
  layout.layout_stride = t.numel();
  return next_offset(layout.layout_stride);
}

//== index_typedef_of_elements: exact N + 1
typedef int elem_index_t;
int64_t run(const Tensor& t) {
  elem_index_t two[1] = {2};
  vendor_halve(two);
  elem_index_t n = t.numel();
  return n + two[0];
}

//== index_alias_in_a_template_argument: exact N + 1
using list_index_t = int;
int64_t run(const Tensor& t) {
  std::vector<list_index_t> two = {2};
  vendor_halve(two.data());
  list_index_t n = t.numel();
  return n + two[0];
}

//== index_alias_beside_its_type: checked N
using twin_index_t = int;
int64_t twin_count(twin_index_t count);
int64_t twin_count(int count) { return count; }
int64_t run(const Tensor& t) {
  twin_index_t n = t.numel();
  return twin_count(n);
}

//== index_alias_in_a_closed_api: exact N
using api_index_t = int;
extern "C" int64_t vendor_count(api_index_t count);
int64_t run(const Tensor& t) {
  api_index_t n = t.numel();
  return n;
}

//== index_alias_as_a_sentinel: checked N + 4294967295
using none_index_t = uint32_t;
int64_t run(const Tensor& t) {
  none_index_t n = t.numel();
  return int64_t{n} + static_cast<none_index_t>(-1);
}

//== index_alias_through_traits: exact N | review
struct AttentionParams {
  using traits_index_t = uint32_t;
  traits_index_t attention_stride;
};
struct BaseTraits {
  using traits_index_t = uint32_t;
};
template <typename Base>
struct KernelTraits {
  using traits_index_t = typename Base::traits_index_t;
};
template <typename Index>
Index batch_offset(const Index stride, const int batch) { return batch * stride; }
template <typename Traits>
int64_t second_batch(const AttentionParams& params) {
  using traits_index_t = typename Traits::traits_index_t;
  const traits_index_t offset = batch_offset(params.attention_stride, 1);
  return offset;
}
int64_t run(const Tensor& t) {
  AttentionParams params;
  params.attention_stride = t.numel();
  return second_batch<KernelTraits<BaseTraits>>(params);
}

//== namesake_classes_in_two_sources: exact N
struct Model {
  int model_parameters;
};
int64_t run(const Tensor& t) {
  Model model;
  model.model_parameters = t.numel();
  return model.model_parameters;
}
//-- other.cc
#ifdef NEVER
struct Model {
  int model_parameters;
};
#endif

//== local_alias: exact N
using index_t = int;
index_t n = t.numel();
return std::max<index_t>(n, 1);

//== array_field: exact N + 1 | review
struct Layout { int rank, counts[2]; };
static int64_t total(const Layout& layout) { return layout.counts[0] + layout.counts[1]; }
int64_t run(const Tensor& t) {
  Layout layout;
  layout.counts[0] = t.numel();
  layout.counts[1] = 1;
  return total(layout);
}
//+ int64_t counts[2];

//== array_field_that_decays: checked N
struct Extents { int counts[2]; };
static int64_t front(const int* values) { return values[0]; }
int64_t run(const Tensor& t) {
  Extents extents;
  extents.counts[0] = t.numel();
  return front(extents.counts);
}
//+ int counts[2];

//== pointer_field_keeps_its_elements: checked N
struct Slots { int* counts; };
int64_t run(const Tensor& t) {
  int one = 0;
  Slots slots{&one};
  slots.counts[0] = t.numel();
  return one;
}

//== override_below_a_template_parameter: exact 2 * N | review
struct Op { virtual int64_t room(int count) const { return count; } };
template <typename Base> struct Twice : Base {
  int64_t room(int count) const { return 2 * static_cast<int64_t>(count); }
};
static int64_t ask(const Op& op, const Tensor& t) { return op.room(t.numel()); }
int64_t run(const Tensor& t) { return ask(Twice<Op>(), t); }

//== override_below_an_alias: exact 2 * N | review
struct Op { virtual int64_t room(int count) const { return count; } };
using Parent = Op;
struct Twice : Parent { int64_t room(int count) const { return 2L * count; } };
static int64_t ask(const Op& op, const Tensor& t) { return op.room(t.numel()); }
int64_t run(const Tensor& t) { return ask(Twice(), t); }

//== declared_through_a_typedef: checked N
typedef int64_t Measure(int);
static Measure same;
int64_t run(const Tensor& t) { return same(t.numel()); }
static int64_t same(int count) { return count; }

//== overloads_whose_one_text_means_two_things: checked 4 * N
static int64_t bytes(int n) { return n * sizeof(n); }
static int64_t bytes(int64_t n) { return n * sizeof(n); }
int64_t run(const Tensor& t) {
  int count = t.numel();
  return bytes(count);
}

//== struct_that_goes_through_a_void_pointer: checked N + 3
struct Sent { int count, extra; };
struct Received { int first, second; };
static int64_t total(const void* raw) {
  Received got;
  __builtin_memcpy(&got, raw, sizeof got);
  return static_cast<int64_t>(got.first) + got.second;
}
int64_t run(const Tensor& t) {
  Sent sent;
  sent.count = t.numel();
  sent.extra = 3;
  return total(&sent);
}

//== functor_with_a_deduced_type: checked (N + 255) // 256
struct DivideUp { template <typename I> I operator()(I a, I b) const { return (a + b - 1) / b; } };
int64_t run(const Tensor& t) {
  int count = t.numel();
  DivideUp divide;
  return divide(count, 256);
}

//== unsigned_mask_in_a_macro: checked N // 32 * 32
#define WHOLE_UNITS(n, unit) ((n) & ~((unit) - 1))
int64_t run(const Tensor& t) {
  uint32_t count = t.numel();
  return WHOLE_UNITS(count, 32u);
}
