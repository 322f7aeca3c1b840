#include <algorithm>

#include "../ops.h"
#include "blas.h"

namespace tinyops {

void linear(const Tensor& x, const Tensor& weight, const Tensor& bias, Tensor& out) {
  require(x.rank() == 2 && weight.rank() == 2, "linear: x and weight must be matrices");
  require(x.size(1) == weight.size(1), "linear: x and weight differ in their number of features");
  const int batch = x.size(0);
  const int in_features = x.size(1);
  const int out_features = weight.size(0);

  // Start from the bias, and let the product accumulate onto it.
  float* result = out.data<float>();
  for (int row = 0; row < batch; ++row) {
    std::copy_n(bias.data<float>(), out_features, result + row * out_features);
  }
  cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasTrans, batch, out_features, in_features, 1.0f,
              x.data<float>(), in_features, weight.data<float>(), in_features, 1.0f, result,
              out_features);
}

}  // namespace tinyops
