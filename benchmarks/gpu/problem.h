// The inputs and expected outputs of each example kernel, for the device and the host.
//
// An input element is a hash of its index, so the reference needs no memory and shares no
// indexing code with the kernels. Every index here is 64-bit.
#pragma once

#include <cuda_runtime.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

enum class Op { kAxpy, kSum, kTranspose, kMaxPool, kIm2col, kGather, kSoftmax, kAffine, kFlip };

// The meaning of `p` for each operator is in `Problem::Problem`.
struct Spec {
  Op op;
  int64_t p[7];
};

using Dims = std::vector<int64_t>;

inline int64_t element_count(const Dims& dims) {
  int64_t count = 1;
  for (int64_t extent : dims) count *= extent;
  return count;
}

__host__ __device__ inline int64_t window_count(int64_t extent, const int64_t* window) {
  return (extent + 2 * window[2] - window[0]) / window[1] + 1;
}

struct Problem {
  Spec spec{};
  std::vector<Dims> inputs;
  Dims output;
  // The reference of a reduction needs one total for each row of the first input.
  int64_t reduced_rows = 0, reduced_cols = 0;

  // Reads text such as "transpose:300,200".
  explicit Problem(std::string text) {
    std::replace_if(text.begin(), text.end(), [](char c) { return c == ':' || c == ','; }, ' ');
    std::istringstream words(text);
    std::string name;
    words >> name;
    for (int64_t& parameter : spec.p) words >> parameter;
    const int64_t* p = spec.p;

    if (name == "axpy") {  // n
      define(Op::kAxpy, {Dims{p[0]}, Dims{p[0]}}, {p[0]});
    } else if (name == "sum") {  // n
      define(Op::kSum, {Dims{p[0]}}, {1});
      reduced_rows = 1, reduced_cols = p[0];
    } else if (name == "transpose") {  // rows, cols
      define(Op::kTranspose, {Dims{p[0], p[1]}}, {p[1], p[0]});
    } else if (name == "max_pool2d") {  // n, c, h, w, then the window's size, stride and padding
      define(Op::kMaxPool, {Dims{p[0], p[1], p[2], p[3]}},
             {p[0], p[1], window_count(p[2], p + 4), window_count(p[3], p + 4)});
    } else if (name == "im2col") {  // c, h, w, then the window's size, stride and padding
      define(Op::kIm2col, {Dims{p[0], p[1], p[2]}},
             {p[0] * p[3] * p[3], window_count(p[1], p + 3), window_count(p[2], p + 3)});
    } else if (name == "gather") {  // table rows, row size, indices
      define(Op::kGather, {Dims{p[0], p[1]}, Dims{p[2]}}, {p[2], p[1]});
    } else if (name == "softmax") {  // rows, cols
      define(Op::kSoftmax, {Dims{p[0], p[1]}}, {p[0], p[1]});
      reduced_rows = p[0], reduced_cols = p[1];
    } else if (name == "batched_affine") {  // batch, sample size
      define(Op::kAffine, {Dims{p[0], p[1]}, Dims{p[0]}, Dims{p[0]}}, {p[0], p[1]});
    } else if (name == "flip") {  // outer, length, inner
      define(Op::kFlip, {Dims{p[0], p[1], p[2]}}, {p[0], p[1], p[2]});
    } else {
      throw std::invalid_argument("no such kernel: " + name);
    }
  }

  bool holds_indices(size_t input) const { return spec.op == Op::kGather && input == 1; }

 private:
  void define(Op op, std::vector<Dims> in, Dims out) { spec.op = op, inputs = in, output = out; }
};

// Calls the problem's operator in one copy of the library; see call_operator.cc.
using CallOperator = void(const Problem& problem, void* const* inputs, float* output);

__host__ __device__ inline uint64_t scramble(uint64_t x) {
  x = (x ^ (x >> 32)) * 0xd6e8feb86659fd93;
  x = (x ^ (x >> 32)) * 0xd6e8feb86659fd93;
  return x ^ (x >> 32);
}

// Values have few enough bits that every operator but softmax is exact in float, in any order.
__host__ __device__ inline float input_value(const Spec& spec, int input, int64_t i) {
  const uint32_t bits = uint32_t(scramble(4 * i + input + 1));
  if (spec.op == Op::kSum) return float(bits % 7) - 3;
  return (float(bits % 4095) - 2047) / 256;
}

// The last index is the table's last row, so that the farthest offset is always read.
__host__ __device__ inline int64_t index_value(const Spec& spec, int64_t i) {
  return i == spec.p[2] - 1 ? spec.p[0] - 1 : scramble(i + 1) % spec.p[0];
}

// What element i of the first input adds to its row's total.
__host__ __device__ inline double reduced_term(const Spec& spec, int64_t i) {
  const double x = input_value(spec, 0, i);
  return spec.op == Op::kSoftmax ? exp(x) : x;
}

__host__ __device__ inline double expected(const Spec& spec, const double* totals, int64_t i) {
  const int64_t* p = spec.p;
  switch (spec.op) {
    case Op::kAxpy:
      return 0.5 * input_value(spec, 0, i) + input_value(spec, 1, i);
    case Op::kSum:
      return totals[0];
    case Op::kTranspose:
      return input_value(spec, 0, i % p[0] * p[1] + i / p[0]);
    case Op::kMaxPool: {
      const int64_t h = p[2], w = p[3], size = p[4], stride = p[5], pad = p[6];
      const int64_t out_h = window_count(h, p + 4), out_w = window_count(w, p + 4);
      const int64_t plane = i / (out_h * out_w), within = i % (out_h * out_w);
      const int64_t top = within / out_w * stride - pad, left = within % out_w * stride - pad;
      float best = -INFINITY;
      for (int64_t y = top; y < top + size; ++y) {
        for (int64_t x = left; x < left + size; ++x) {
          if (y < 0 || y >= h || x < 0 || x >= w) continue;
          best = fmaxf(best, input_value(spec, 0, (plane * h + y) * w + x));
        }
      }
      return best;
    }
    case Op::kIm2col: {
      const int64_t h = p[1], w = p[2], size = p[3], stride = p[4], pad = p[5];
      const int64_t out_h = window_count(h, p + 3), out_w = window_count(w, p + 3);
      const int64_t row = i / (out_h * out_w), within = i % (out_h * out_w);
      const int64_t y = within / out_w * stride - pad + row / size % size;
      const int64_t x = within % out_w * stride - pad + row % size;
      if (y < 0 || y >= h || x < 0 || x >= w) return 0;
      return input_value(spec, 0, (row / (size * size) * h + y) * w + x);
    }
    case Op::kGather:
      return input_value(spec, 0, index_value(spec, i / p[1]) * p[1] + i % p[1]);
    case Op::kSoftmax:
      return reduced_term(spec, i) / totals[i / p[1]];
    case Op::kAffine:
      return double(input_value(spec, 0, i)) * input_value(spec, 1, i / p[1]) +
             input_value(spec, 2, i / p[1]);
    case Op::kFlip:
      return input_value(spec, 0, i + (p[1] - 1 - 2 * (i / p[2] % p[1])) * p[2]);
  }
  return NAN;
}

// False for NaN, which is what an output holds before the kernel runs.
__host__ __device__ inline bool is_right(const Spec& spec, const double* totals, int64_t i,
                                         float actual) {
  const double reference = expected(spec, totals, i);
  return fabs(actual - reference) <= (spec.op == Op::kSoftmax ? 1e-4 * reference : 0);
}

// Summed over an output, this tells whether two outputs are the same bit for bit.
__host__ __device__ inline uint64_t digest_term(int64_t i, float value) {
  uint32_t bits;
  memcpy(&bits, &value, sizeof bits);
  return scramble(scramble(i + 1) + bits);
}
