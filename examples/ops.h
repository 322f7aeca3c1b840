// The library's operators. Tensors hold floats unless noted, and the caller allocates `out`.
#pragma once

#include "tensor.h"

namespace tinyops {

// A square sliding window.
struct Window {
  int size;
  int stride;
  int pad;
};

// On the CPU.

// out[batch, out_features] = x[batch, in_features] * weight[out_features, in_features]^T + bias
void linear(const Tensor& x, const Tensor& weight, const Tensor& bias, Tensor& out);

// Normalises the last axis to zero mean and unit variance.
void layer_norm(const Tensor& x, float epsilon, Tensor& out);

// On the GPU, in the default stream.

// out = alpha * x + y
void axpy(float alpha, const Tensor& x, const Tensor& y, Tensor& out);

// Adds up all of x into the one element of out.
void sum(const Tensor& x, Tensor& out);

// out[cols, rows] = x[rows, cols]^T
void transpose(const Tensor& x, Tensor& out);

// x is [n, c, h, w] and out is [n, c, out_h, out_w].
void max_pool2d(const Tensor& x, Window window, Tensor& out);

// image is [c, h, w] and out is [c * window.size^2, out_h, out_w].
void im2col(const Tensor& image, Window window, Tensor& out);

// out[i, :] = table[indices[i], :], where indices holds int64_t.
void gather(const Tensor& table, const Tensor& indices, Tensor& out);

// Softmax over the last axis.
void softmax(const Tensor& x, Tensor& out);

// out[b, ...] = x[b, ...] * scale[b] + shift[b]
void batched_affine(const Tensor& x, const Tensor& scale, const Tensor& shift, Tensor& out);

// Reverses one axis.
void flip(const Tensor& x, int axis, Tensor& out);

}  // namespace tinyops
