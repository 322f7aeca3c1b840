// Stands in for the CUDA toolkit where none is installed: enough to type ordinary kernels.
#pragma once
#pragma clang system_header

#define __CUDACC__ 1
#define __host__ __attribute__((host))
#define __device__ __attribute__((device))
#define __global__ __attribute__((global))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))
#define __managed__ __attribute__((device))
#define __grid_constant__
#define __forceinline__ inline
#define __align__(n) __attribute__((aligned(n)))
#define __launch_bounds__(...) __attribute__((launch_bounds(__VA_ARGS__)))

#include <stddef.h>

// clang's wrapper of <new> calls these.
extern "C" __device__ void* malloc(size_t);
extern "C" __device__ void free(void*);
extern "C" __device__ int printf(const char*, ...);
extern "C" __device__ void __assert_fail(const char*, const char*, unsigned, const char*);
extern "C" __device__ void* memcpy(void*, const void*, size_t);
extern "C" __device__ void* memset(void*, int, size_t);

#include <stdlib.h>

#define CPPREWRITE_VECTORS(name, T)                      \
  struct name##2 { T x, y; };                            \
  struct name##3 { T x, y, z; };                         \
  struct name##4 { T x, y, z, w; };                      \
  __host__ __device__ name##2 make_##name##2(T, T);      \
  __host__ __device__ name##3 make_##name##3(T, T, T);   \
  __host__ __device__ name##4 make_##name##4(T, T, T, T);
CPPREWRITE_VECTORS(char, signed char)
CPPREWRITE_VECTORS(uchar, unsigned char)
CPPREWRITE_VECTORS(short, short)
CPPREWRITE_VECTORS(ushort, unsigned short)
CPPREWRITE_VECTORS(int, int)
CPPREWRITE_VECTORS(uint, unsigned)
CPPREWRITE_VECTORS(longlong, long long)
CPPREWRITE_VECTORS(float, float)
CPPREWRITE_VECTORS(double, double)

struct dim3 {
  unsigned x, y, z;
  __host__ __device__ constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1)
      : x(x), y(y), z(z) {}
};
extern const __device__ uint3 threadIdx, blockIdx;
extern const __device__ dim3 blockDim, gridDim;
constexpr int warpSize = 32;

enum cudaError_t { cudaSuccess, cudaErrorInvalidValue, cudaErrorInvalidConfiguration };
enum cudaMemcpyKind {
  cudaMemcpyHostToHost,
  cudaMemcpyHostToDevice,
  cudaMemcpyDeviceToHost,
  cudaMemcpyDeviceToDevice,
  cudaMemcpyDefault
};
typedef struct CUstream_st* cudaStream_t;
// Which of these a launch calls depends on the CUDA version that clang assumes.
extern "C" int cudaConfigureCall(dim3, dim3, size_t = 0, cudaStream_t = 0);
extern "C" int __cudaPushCallConfiguration(dim3, dim3, size_t = 0, cudaStream_t = 0);
template <class T> cudaError_t cudaMalloc(T**, size_t);
template <class T> cudaError_t cudaMallocManaged(T**, size_t, unsigned = 1);
cudaError_t cudaFree(void*);
cudaError_t cudaMemcpy(void*, const void*, size_t, cudaMemcpyKind);
cudaError_t cudaMemcpyAsync(void*, const void*, size_t, cudaMemcpyKind, cudaStream_t = 0);
cudaError_t cudaMemset(void*, int, size_t);
cudaError_t cudaMemsetAsync(void*, int, size_t, cudaStream_t = 0);
cudaError_t cudaDeviceSynchronize();
cudaError_t cudaStreamSynchronize(cudaStream_t);
cudaError_t cudaGetLastError();
const char* cudaGetErrorString(cudaError_t);

__device__ void __syncwarp(unsigned = ~0u);
__device__ void __threadfence();
__device__ void __trap();
__device__ unsigned __activemask();
__device__ unsigned __ballot_sync(unsigned, int);
__device__ int __popc(unsigned);
__device__ int __ffs(int);
__device__ int __clz(int);
template <class T> __device__ T __ldg(const T*);
template <class T> __device__ T __shfl_sync(unsigned, T, int, int = 32);
template <class T> __device__ T __shfl_up_sync(unsigned, T, unsigned, int = 32);
template <class T> __device__ T __shfl_down_sync(unsigned, T, unsigned, int = 32);
template <class T> __device__ T __shfl_xor_sync(unsigned, T, int, int = 32);

// Overloads, not templates: a widened argument must fail here just where it fails in the toolkit.
#define CPPREWRITE_EXTREMES(R, A, B) \
  __host__ __device__ R min(A, B);   \
  __host__ __device__ R max(A, B);
#define CPPREWRITE_INTEGER_EXTREMES(T)            \
  CPPREWRITE_EXTREMES(T, T, T)                    \
  CPPREWRITE_EXTREMES(unsigned T, unsigned T, T)  \
  CPPREWRITE_EXTREMES(unsigned T, T, unsigned T)  \
  CPPREWRITE_EXTREMES(unsigned T, unsigned T, unsigned T)
CPPREWRITE_INTEGER_EXTREMES(int)
CPPREWRITE_INTEGER_EXTREMES(long)
CPPREWRITE_INTEGER_EXTREMES(long long)
CPPREWRITE_EXTREMES(float, float, float)
CPPREWRITE_EXTREMES(double, double, double)
CPPREWRITE_EXTREMES(double, float, double)
CPPREWRITE_EXTREMES(double, double, float)

#define CPPREWRITE_ATOMICS(T)     \
  __device__ T atomicAdd(T*, T);  \
  __device__ T atomicExch(T*, T); \
  __device__ T atomicMin(T*, T);  \
  __device__ T atomicMax(T*, T);  \
  __device__ T atomicAnd(T*, T);  \
  __device__ T atomicOr(T*, T);   \
  __device__ T atomicCAS(T*, T, T);
CPPREWRITE_ATOMICS(int)
CPPREWRITE_ATOMICS(unsigned)
CPPREWRITE_ATOMICS(unsigned long long)
__device__ int atomicSub(int*, int);
__device__ unsigned atomicSub(unsigned*, unsigned);
__device__ float atomicAdd(float*, float);
__device__ double atomicAdd(double*, double);
__device__ float atomicExch(float*, float);

#define CPPREWRITE_MATH(name) \
  __device__ float name##f(float); \
  __device__ float name(float);    \
  __device__ double name(double);
CPPREWRITE_MATH(sqrt)
CPPREWRITE_MATH(rsqrt)
CPPREWRITE_MATH(exp)
CPPREWRITE_MATH(log)
CPPREWRITE_MATH(sin)
CPPREWRITE_MATH(cos)
CPPREWRITE_MATH(tanh)
CPPREWRITE_MATH(erf)
CPPREWRITE_MATH(fabs)
CPPREWRITE_MATH(floor)
CPPREWRITE_MATH(ceil)
CPPREWRITE_MATH(round)
__device__ float __expf(float);
__device__ float __logf(float);
__device__ float fmaxf(float, float);
__device__ float fminf(float, float);
__device__ float powf(float, float);
__device__ float fmaf(float, float, float);
__device__ int abs(int);

#include <math.h>
