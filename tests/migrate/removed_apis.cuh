// Uses each API that cccl3 rewrites. The test includes several copies, each in its own namespace.
#include <cub/cub.cuh>
#include <cub/host/mutex.cuh>
#include <cub/iterator/constant_input_iterator.cuh>
#include <cub/iterator/counting_input_iterator.cuh>
#include <cub/iterator/discard_output_iterator.cuh>
#include <cub/iterator/transform_input_iterator.cuh>
#include <cub/thread/thread_sort.cuh>
#include <cub/util_compiler.cuh>
#include <cub/util_math.cuh>
#include <thrust/functional.h>
#include <thrust/limits.h>
#include <thrust/optional.h>
#include <thrust/system/cuda/detail/util.h>
#include <thrust/type_traits/logical_metafunctions.h>
#include <thrust/type_traits/remove_cvref.h>
#include <thrust/type_traits/void_t.h>

#include <cstdio>
#include <type_traits>

#define VARIANT_LARGER(a, b) CUB_MAX(a, b)
#define VARIANT_ADD(a, b) \
  cub::Sum()(a, b)

namespace VARIANT {
namespace cuda {}

struct Halve : thrust::unary_function<int, double> {
  __host__ __device__ double operator()(int x) const { return x / 2.0; }
};
struct Tag {};
struct Less : public thrust::binary_function<int, int, bool>, Tag {
  __host__ __device__ bool operator()(int a, int b) const { return a < b; }
};
struct Limits {
  THRUST_INLINE_INTEGRAL_MEMBER_CONSTANT int rank = 4;
  THRUST_NODISCARD int get() const { return 1; }
};

template <bool... Bs>
constexpr bool all = thrust::conjunction_value<Bs...>::value;
template <bool... Bs>
constexpr bool some = thrust::disjunction_value_v<false, Bs...>;
static_assert(all<true, true> && !all<true, false> && some<false, true> && !some<>);
static_assert(thrust::disjunction_value<false, 1 == 1>::value);
static_assert(thrust::conjunction_value_v<true, false || true>);
static_assert(thrust::negation_value<1 == 2>::value && thrust::negation_value_v<false>);
static_assert(std::is_same_v<thrust::remove_cvref_t<const int&>, int>);
static_assert(std::is_same_v<thrust::remove_cvref<int&&>::type, int>);
static_assert(std::is_void_v<thrust::void_t<int>>);
static_assert(cub::Int2Type<3>::VALUE == 3);
static_assert(!cub::BinaryOpHasIdxParam<int, Less>::HAS_PARAM);
static_assert(std::is_same_v<decltype(cub::DivideAndRoundUp(1, 1L)), int>);

static_assert(std::is_class_v<thrust::bad_optional_access>);
static_assert(std::is_convertible_v<decltype(thrust::in_place), thrust::in_place_t>);
static_assert(std::is_convertible_v<decltype(thrust::nullopt), thrust::nullopt_t>);
THRUST_INLINE_CONSTANT int kAnswer = 42;
#ifdef THRUST_HOST_BACKEND
#endif

__thrust_exec_check_disable__
template <typename F>
__host__ __device__ int call(F f) { return f(); }

struct Point { int x, y; };
template <typename Iterator>
int second(Iterator points) { return points->y; }
template <int N>
int last(cub::ArrayWrapper<int, N> values) { return values.array[N - 1]; }
template <typename Tag>
constexpr int value_of() { return Tag::VALUE; }

template <typename T>
__device__ T lowest() {
  return cub::FpLimits<T>::Lowest();
}

__global__ void kernel(unsigned* words, float* values, int lane) {
  using Reduce = cub::BlockReduce<float, 32, cub::BLOCK_REDUCE_RAKING, 1, 1, 0>;
  __shared__ Reduce::TempStorage storage;
  values[0] = Reduce(storage).Reduce(values[1], cub::Max()) + lowest<float>();
  unsigned mask = words[0];
  cub::CTA_SYNC();
  cub::WARP_SYNC(mask);
  words[1] = cub::CTA_SYNC_AND(lane) + cub::CTA_SYNC_OR(lane);
  words[2] = cub::WARP_ALL(lane > 1, mask) + cub::WARP_ANY(lane < 1, mask);
  static_assert(std::is_same_v<decltype(cub::WARP_BALLOT(lane, mask)), int>);
  static_assert(std::is_same_v<decltype(cub::SHFL_IDX_SYNC(lane, 0, mask)), unsigned>);
  static_assert(std::is_same_v<decltype(cub::PRMT(mask, mask, 1)), int>);
  words[3] = cub::SHFL_IDX_SYNC(words[3], lane, mask) + cub::PRMT(mask, 1, lane);
  words[4] = cub::LaneId() + cub::WarpId() + cub::LaneMaskLt() + cub::LaneMaskLe() +
             cub::LaneMaskGt() + cub::LaneMaskGe();
  cub::BFI(words[5], mask, 3, lane, 2);
  cub::Swap(words[6], words[7]);
  values[2] = cub::FMUL_RZ(values[0], 2) + cub::FFMA_RZ(values[0], 2, 3);
  if (lane < 0) cub::ThreadTrap();
  if (lane > 99) thrust::cuda_cub::terminate();
}

inline void show(double value) { std::printf("%g\n", value); }

inline void run() {
  int calls = 0, seven = 7, data[] = {3, 5};
  show(cub::Sum()(1, 2.5) + cub::Difference()(5, 1) * cub::Division{}(9, 2));
  show(cub::Equality()(1, 1) + 2 * cub::Inequality()(1, 1));
  show(cub::Max()(1, 2.5) + cub::Min()(4L, 3));
  show(2 * cub::max(seven, 9L) + cub::min(++calls, 2.5));
  show(calls);
  show(-CUB_MAX(seven & 3, CUB_MIN(2, 1.5)) + 2 * VARIANT_LARGER(1 | 4, 2) + VARIANT_ADD(1, 2));
  show(cub::DivideAndRoundUp(10, 4));
  show(100 / CUB_QUOTIENT_CEILING(seven + 3, 2 + 2) + CUB_QUOTIENT_FLOOR(seven + 3, 4));
  show(CUB_ROUND_UP_NEAREST(seven, 4) + 100 * CUB_ROUND_DOWN_NEAREST(seven, 4));

  cub::TransformInputIterator<int, Halve, const int*> halves(data, Halve());
  show(halves[0]);
  cub::CountingInputIterator<long, int> counting(5);
  cub::TransformInputIterator<float,
                              Halve,
                              cub::CountingInputIterator<long, int>>
      nested(counting, Halve());
  show(nested[2]);
  show(cub::ConstantInputIterator<int>(4)[9]);
  cub::DiscardOutputIterator<> discard;
  *discard = 1;

  show(cub::FpLimits<float>::Max());
  show(thrust::numeric_limits<int>::max());
  cub::ArrayWrapper<int, 2> pair;
  pair.array[1] = 8;
  show(*(pair.array + 1) + last(pair) + value_of<cub::Int2Type<2>>());
  cub::ConstantInputIterator<Point> points(Point{3, 4});
  show(points->x + 10 * second(points));
  thrust::cuda_cub::counting_iterator_t<int> from(3);
  using Halves = thrust::cuda_cub::transform_input_iterator_t<double, int*, Halve>;
  show(from[1] + Halves(data, Halve())[1] + thrust::cuda_cub::identity()(seven));
  show(thrust::identity<int>()(2.5) + thrust::identity<>()(0.25));
  show(thrust::not2(thrust::less<int>())(1, 2));
  thrust::optional<int> maybe = thrust::nullopt;
  show(maybe.value_or(6) + *thrust::make_optional(2));
  show(thrust::not1(thrust::logical_not<int>())(kAnswer));
  cub::Mutex mutex;
  mutex.Lock();
  mutex.Unlock();
  show(Limits::rank + Limits().get());
}

}  // namespace VARIANT
