// Every integer expression here must get libclang's type from the build-free facts.
#include <stddef.h>
#include <stdint.h>

#include <algorithm>
#include <functional>
#include <limits>
#include <map>
#include <memory>
#include <string>
#include <tuple>
#include <vector>

#define LANES 32u
#define ROUND_UP(x, n) (((x) + (n) - 1) / (n) * (n))

namespace host {
struct Dims {
  int size() const;
  int64_t operator[](int axis) const;
};
using Index = int64_t;
}  // namespace host

namespace device {
struct Dims {
  size_t size() const;
  unsigned operator[](int axis) const;
};
using Index = int;
Index last(Index count) { return count - 1; }
}  // namespace device

template <class T, int N>
struct Array {
  T items[N];
  T front() const;
};

struct Base {
  uint16_t flags;
  virtual int64_t numel() const;
};

struct Tensor : Base {
  typedef uint64_t Bytes;
  static constexpr int kMaxRank = 9;
  const host::Dims& dims() const;
  template <class T>
  T* data();
  void* data();
  auto bytes() const -> Bytes;
  auto twice() const { return 2 * numel(); }
  int rank() const { return dims().size() + this->flags; }
  Array<short, 4> strides;
};

template <class T>
T divide(T a, T b);
long pick(long a);
int pick(int a, int b);
unsigned convert(unsigned a);
long convert(long a);
constexpr auto kLimit = 1L << 40;

long literals(int i, unsigned u, long l, size_t z, short s, char c) {
  l = i + 1u + (i + 2147483648) + (i + 0x80000000) + (i + 1'000ULL) + (c + 'a');
  l = (s * s) + (i * u) + (u * l) + (l * z) + (s << l) + (u >> 1) + -s + ~u;
  l = (i ? s : u) + (i, z) + (i += l) + s++ + (l) - 1 + ((l) * i);
  l = (unsigned)i + static_cast<int64_t>(i) + size_t(i) + int64_t{i} + sizeof(i) * i;
  return kLimit + LANES + ROUND_UP(i, z) + INT32_MAX + std::numeric_limits<uint32_t>::max();
}

long members(Tensor& t, const Tensor* p, device::Dims d, host::Index a, device::Index b) {
  auto dims = t.dims();
  const auto* data = t.data<int8_t>();
  long l = dims.size() + dims[0] + d.size() + d[0] + a + b + device::last(b);
  l = p->numel() + p->flags + t.bytes() + t.twice() + Tensor::kMaxRank + *data + data[1];
  l = t.strides.items[0] + t.strides.front() + (data + 1 - data);
  return divide(a, a) + divide<unsigned>(b, b) + pick(a) + pick(b, b) + convert(a) + convert(LANES);
}

long library(std::vector<int64_t>& v, std::map<int, unsigned> m, std::string text) {
  auto shared = std::make_shared<Tensor>();
  std::vector<std::vector<short>> rows;
  long l = v.size() + v[0] + v.back() + *v.begin() + (v.end() - v.begin()) + v.data()[1];
  l = m[1] + m.at(1) + m.find(1)->second + text.find('x') + text[0] + rows[0][1];
  for (auto extent : v) l += extent;
  for (const auto& entry : m) l += entry.first;
  for (const auto& [key, value] : m) l += key + value;
  return shared->numel() + std::min(l, 2L) + std::max<size_t>(l, 1);
}

long scopes(int n) {
  using Wide = uint64_t;
  Wide wide = n;
  decltype(wide) same = wide;
  auto half = [&](short n) { return n + same; };
  auto typed = [count = wide](int) -> unsigned { return count; };
  {
    long n = 0;
    wide += n;
  }
  return n + half(1) + typed(2);
}

struct Backend {
  size_t (*alignment)(int device);
};
std::tuple<int, int64_t> split();

long indirect(Backend backend, unsigned (*score)(), std::function<int64_t(int)> count) {
  const auto [axis, extent] = split();
  return backend.alignment(axis) + score() + count(1) + extent + std::get<1>(split());
}
