// Stands in for the CUDA runtime, so that kernels run on the CPU. See tests/emulation.py.
//
// Blocks run one after another. Each thread of a block is a fiber that runs until it returns or
// waits at a barrier, so results are deterministic and atomics need no locks.
#pragma once

#include <math.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <vector>

#define __global__
#define __device__
#define __host__
#define __constant__
#define __forceinline__ inline
#define __launch_bounds__(...)
#define __shared__ static

// Unsigned and 32 bits wide as on the device, so index arithmetic wraps in the same places.
struct uint3 {
  unsigned x, y, z;
};
struct dim3 {
  unsigned x, y, z;
  constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
};
inline uint3 threadIdx, blockIdx;
inline dim3 blockDim, gridDim;
constexpr int warpSize = 32;

enum cudaError_t { cudaSuccess = 0, cudaErrorInvalidConfiguration = 9 };
enum cudaMemcpyKind {
  cudaMemcpyHostToHost,
  cudaMemcpyHostToDevice,
  cudaMemcpyDeviceToHost,
  cudaMemcpyDeviceToDevice,
  cudaMemcpyDefault
};
using cudaStream_t = struct CUstream_st*;

namespace emulation {

// Set this to run a launch over billions of elements in moments.
inline bool last_block_only = false;

// Zeroed memory that costs nothing until it is touched. It is never freed.
template <typename T>
T* lazy_array(size_t count) {
  // An index that wraps to a negative int lands in the guard before the array, and faults.
  const size_t guard = sizeof(T) << 31, bytes = count * sizeof(T);
  void* region =
      mmap(nullptr, bytes + 2 * guard, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  char* array = static_cast<char*>(region) + guard;
  if (region == MAP_FAILED || mprotect(array, bytes, PROT_READ | PROT_WRITE) != 0) {
    std::perror("emulation: cannot map an array");
    std::abort();
  }
  madvise(array, bytes, MADV_NOHUGEPAGE);
  return reinterpret_cast<T*>(array);
}

// Calls visit(index) for each element of a lazy array that lies in a page in use.
template <typename T, typename Visit>
void for_each_touched(T* array, size_t count, Visit visit) {
  const size_t per_page = sysconf(_SC_PAGESIZE) / sizeof(T);
  std::vector<unsigned char> resident((count + per_page - 1) / per_page);
  if (mincore(array, count * sizeof(T), resident.data()) != 0) {
    std::perror("emulation: cannot list an array's pages");
    std::abort();
  }
  for (size_t page = 0; page < resident.size(); ++page) {
    if (!(resident[page] & 1)) continue;
    for (size_t i = page * per_page; i < (page + 1) * per_page && i < count; ++i) visit(i);
  }
}

constexpr unsigned kMaxThreads = 1024;
constexpr size_t kStackBytes = 64 << 10;

enum class State { kReady, kAtWarpBarrier, kAtBlockBarrier, kDone };
struct Thread {
  ucontext_t context;
  State state;
  uint64_t shuffled;
};

inline Thread threads[kMaxThreads];
inline unsigned current_thread;
inline ucontext_t scheduler;
inline std::function<void()> kernel_call;
inline cudaError_t last_error = cudaSuccess;
alignas(16) inline char dynamic_shared[48 << 10];

inline void suspend(State state) {
  threads[current_thread].state = state;
  swapcontext(&threads[current_thread].context, &scheduler);
}

inline void thread_main() {
  kernel_call();
  suspend(State::kDone);
}

inline bool release(State barrier, unsigned count) {
  bool any = false;
  for (unsigned t = 0; t < count; ++t) {
    if (threads[t].state != barrier) continue;
    threads[t].state = State::kReady;
    any = true;
  }
  return any;
}

inline void run_block() {
  static char* stacks = lazy_array<char>(kMaxThreads * kStackBytes);
  const unsigned count = blockDim.x * blockDim.y * blockDim.z;
  for (unsigned t = 0; t < count; ++t) {
    ucontext_t& context = threads[t].context;
    getcontext(&context);
    context.uc_stack.ss_sp = stacks + t * kStackBytes;
    context.uc_stack.ss_size = kStackBytes;
    makecontext(&context, thread_main, 0);
    threads[t].state = State::kReady;
  }
  do {
    for (unsigned t = 0; t < count; ++t) {
      if (threads[t].state != State::kReady) continue;
      current_thread = t;
      threadIdx = {t % blockDim.x, t / blockDim.x % blockDim.y, t / blockDim.x / blockDim.y};
      swapcontext(&scheduler, &threads[t].context);
    }
  } while (release(State::kAtWarpBarrier, count) || release(State::kAtBlockBarrier, count));
}

// `kernel<<<grid, block>>>(arguments)` is spelled `Launch(grid, block).of(kernel)(arguments)`.
class Launch {
 public:
  Launch(dim3 grid, dim3 block, size_t shared_bytes = 0, cudaStream_t = nullptr)
      : grid_(grid), block_(block), shared_bytes_(shared_bytes) {}

  template <typename Kernel>
  auto of(Kernel kernel) const {
    return [launch = *this, kernel](auto... arguments) {
      kernel_call = [&] { kernel(arguments...); };
      launch.run();
    };
  }

 private:
  static bool within(dim3 size, dim3 limit) {
    return size.x && size.y && size.z && size.x <= limit.x && size.y <= limit.y &&
           size.z <= limit.z;
  }

  void run() const {
    if (!within(grid_, {INT32_MAX, 65535, 65535}) || !within(block_, {1024, 1024, 64}) ||
        block_.x * block_.y * block_.z > kMaxThreads || shared_bytes_ > sizeof dynamic_shared) {
      last_error = cudaErrorInvalidConfiguration;
      return;
    }
    gridDim = grid_;
    blockDim = block_;
    const uint64_t count = uint64_t{grid_.x} * grid_.y * grid_.z;
    for (uint64_t b = last_block_only ? count - 1 : 0; b < count; ++b) {
      blockIdx = {unsigned(b % grid_.x), unsigned(b / grid_.x % grid_.y),
                  unsigned(b / grid_.x / grid_.y)};
      run_block();
    }
  }

  dim3 grid_, block_;
  size_t shared_bytes_;
};

inline unsigned lane() { return current_thread % warpSize; }

// A lane outside the warp gives the caller's own value back.
template <typename T>
T shuffle(T value, unsigned source_lane) {
  static_assert(sizeof(T) <= sizeof(Thread::shuffled));
  std::memcpy(&threads[current_thread].shuffled, &value, sizeof value);
  suspend(State::kAtWarpBarrier);
  if (source_lane < warpSize) {
    std::memcpy(&value, &threads[current_thread - lane() + source_lane].shuffled, sizeof value);
  }
  suspend(State::kAtWarpBarrier);
  return value;
}

}  // namespace emulation

inline void __syncthreads() { emulation::suspend(emulation::State::kAtBlockBarrier); }
inline void __syncwarp(unsigned = ~0u) { emulation::suspend(emulation::State::kAtWarpBarrier); }

template <typename T>
T __shfl_sync(unsigned, T value, int lane) {
  return emulation::shuffle(value, unsigned(lane) % warpSize);
}
template <typename T>
T __shfl_down_sync(unsigned, T value, unsigned delta) {
  return emulation::shuffle(value, emulation::lane() + delta);
}
template <typename T>
T __shfl_up_sync(unsigned, T value, unsigned delta) {
  return emulation::shuffle(value, emulation::lane() - delta);
}
template <typename T>
T __shfl_xor_sync(unsigned, T value, int mask) {
  return emulation::shuffle(value, emulation::lane() ^ mask);
}
template <typename T>
T __ldg(const T* address) {
  return *address;
}

// Overloads and not templates, so a call that nvcc would refuse (an atomic on an int64_t, or
// max of an int64_t and an int) is refused here too.
#define EMULATED_ATOMIC_ADD(T)              \
  inline T atomicAdd(T* address, T value) { \
    T old = *address;                       \
    *address += value;                      \
    return old;                             \
  }
EMULATED_ATOMIC_ADD(int)
EMULATED_ATOMIC_ADD(unsigned)
EMULATED_ATOMIC_ADD(unsigned long long)
EMULATED_ATOMIC_ADD(float)
EMULATED_ATOMIC_ADD(double)

#define EMULATED_MIN_MAX(R, A, B)                        \
  inline R min(A a, B b) { return std::min<R>(a, b); } \
  inline R max(A a, B b) { return std::max<R>(a, b); }
#define EMULATED_MIN_MAX_PAIR(Weak, Strong) \
  EMULATED_MIN_MAX(Weak, Weak, Weak)        \
  EMULATED_MIN_MAX(Strong, Strong, Strong)  \
  EMULATED_MIN_MAX(Strong, Weak, Strong)    \
  EMULATED_MIN_MAX(Strong, Strong, Weak)
EMULATED_MIN_MAX_PAIR(int, unsigned)
EMULATED_MIN_MAX_PAIR(long, unsigned long)
EMULATED_MIN_MAX_PAIR(long long, unsigned long long)
EMULATED_MIN_MAX_PAIR(float, double)

inline cudaError_t cudaGetLastError() {
  cudaError_t error = emulation::last_error;
  emulation::last_error = cudaSuccess;
  return error;
}
inline const char* cudaGetErrorString(cudaError_t error) {
  return error == cudaSuccess ? "no error" : "invalid configuration argument";
}
inline cudaError_t cudaDeviceSynchronize() { return cudaSuccess; }
inline cudaError_t cudaStreamSynchronize(cudaStream_t) { return cudaSuccess; }

template <typename T>
cudaError_t cudaMalloc(T** pointer, size_t bytes) {
  *pointer = static_cast<T*>(static_cast<void*>(emulation::lazy_array<uint64_t>((bytes + 7) / 8)));
  return cudaSuccess;
}
inline cudaError_t cudaFree(void*) { return cudaSuccess; }
inline cudaError_t cudaMemcpy(void* to, const void* from, size_t bytes, cudaMemcpyKind) {
  std::memcpy(to, from, bytes);
  return cudaSuccess;
}
inline cudaError_t cudaMemset(void* to, int byte, size_t bytes) {
  std::memset(to, byte, bytes);
  return cudaSuccess;
}
inline cudaError_t cudaMemsetAsync(void* to, int byte, size_t bytes, cudaStream_t = nullptr) {
  return cudaMemset(to, byte, bytes);
}
