// Compiled once for each copy of the library, with -Dtinyops=NAME so that all link together.
#include "ops.h"
#include "problem.h"

namespace tinyops {

void call_operator(const Problem& problem, void* const* inputs, float* output) {
  std::vector<Tensor> in;
  for (size_t k = 0; k < problem.inputs.size(); ++k) in.emplace_back(inputs[k], problem.inputs[k]);
  Tensor out(output, problem.output);
  const int64_t* p = problem.spec.p;
  auto window = [](const int64_t* w) { return Window{int(w[0]), int(w[1]), int(w[2])}; };

  switch (problem.spec.op) {
    case Op::kAxpy: return axpy(0.5f, in[0], in[1], out);
    case Op::kSum: return sum(in[0], out);
    case Op::kTranspose: return transpose(in[0], out);
    case Op::kMaxPool: return max_pool2d(in[0], window(p + 4), out);
    case Op::kIm2col: return im2col(in[0], window(p + 3), out);
    case Op::kGather: return gather(in[0], in[1], out);
    case Op::kSoftmax: return softmax(in[0], out);
    case Op::kAffine: return batched_affine(in[0], in[1], in[2], out);
    case Op::kFlip: return flip(in[0], 1, out);
  }
}

}  // namespace tinyops
