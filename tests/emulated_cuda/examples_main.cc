// Runs one operator of examples/ on the CPU, for tests/test_examples.py.
//
//   program whole PROBLEM       prints the number of wrong elements and the output's digest
//   program last-block PROBLEM  prints the last index written and the digest of what was written
//   program cpu                 prints the results of the CPU operators
#include "cpu/blas.h"
#include "ops.h"
#include "problem.h"

// Only the form that `linear` uses.
extern "C" void cblas_sgemm(CBLAS_ORDER, CBLAS_TRANSPOSE, CBLAS_TRANSPOSE, int m, int n, int k,
                            float alpha, const float* a, int lda, const float* b, int ldb,
                            float beta, float* c, int ldc) {
  for (int64_t i = 0; i < m; ++i) {
    for (int64_t j = 0; j < n; ++j) {
      float dot = 0;
      for (int64_t p = 0; p < k; ++p) dot += a[i * lda + p] * b[j * ldb + p];
      c[i * ldc + j] = alpha * dot + beta * c[i * ldc + j];
    }
  }
}

static void run_cpu_operators() {
  float x[] = {1, 3, 8, 4}, weight[] = {1, 0, 0, 1, 1, 1}, bias[] = {10, 20, 30};
  float product[6], normal[4];
  tinyops::Tensor product_view(product, {2, 3}), normal_view(normal, {2, 2});
  tinyops::linear({x, {2, 2}}, {weight, {3, 2}}, {bias, {3}}, product_view);
  tinyops::layer_norm({x, {2, 2}}, 0, normal_view);
  for (float value : product) printf("%g ", value);
  for (float value : normal) printf("%g ", value);
}

// Fills only the ends of a huge input, which is enough for the last block to read some of it.
static std::vector<void*> make_inputs(const Problem& problem) {
  constexpr int64_t kFilledHead = 4096, kFilledTail = 3 << 20;
  std::vector<void*> inputs;
  for (size_t k = 0; k < problem.inputs.size(); ++k) {
    const int64_t count = element_count(problem.inputs[k]);
    const int64_t first = std::max<int64_t>(0, count - kFilledTail);
    if (problem.holds_indices(k)) {
      auto* data = emulation::lazy_array<int64_t>(count);
      const int64_t rows = problem.inputs[0][0], filled_rows = kFilledTail / problem.inputs[0][1];
      for (int64_t i = first; i < count; ++i) {
        data[i] = rows - 1 - (rows - 1 - index_value(problem.spec, i)) % filled_rows;
      }
      inputs.push_back(data);
    } else {
      auto* data = emulation::lazy_array<float>(count);
      for (int64_t i = 0; i < std::min(first, kFilledHead); ++i) {
        data[i] = input_value(problem.spec, k, i);
      }
      for (int64_t i = first; i < count; ++i) data[i] = input_value(problem.spec, k, i);
      inputs.push_back(data);
    }
  }
  return inputs;
}

static void run_whole_grid(const Problem& problem) {
  std::vector<float> out(element_count(problem.output), NAN);
  tinyops::call_operator(problem, make_inputs(problem).data(), out.data());
  std::vector<double> totals(problem.reduced_rows);
  for (int64_t i = 0; i < problem.reduced_rows * problem.reduced_cols; ++i) {
    totals[i / problem.reduced_cols] += reduced_term(problem.spec, i);
  }
  uint64_t wrong = 0, digest = 0;
  for (size_t i = 0; i < out.size(); ++i) {
    wrong += !is_right(problem.spec, totals.data(), i, out[i]);
    digest += digest_term(i, out[i]);
  }
  printf("%lu %lx", wrong, digest);
}

static void run_last_block(const Problem& problem) {
  const int64_t count = element_count(problem.output);
  float* out = emulation::lazy_array<float>(count);
  emulation::last_block_only = true;
  tinyops::call_operator(problem, make_inputs(problem).data(), out);
  int64_t last = -1;
  uint64_t digest = 0;
  emulation::for_each_touched(out, count, [&](int64_t i) {
    if (out[i] != 0) last = i, digest += digest_term(i, out[i]);
  });
  printf("%ld %lx", last, digest);
}

int main(int, char** argv) try {
  const std::string mode = argv[1];
  if (mode == "cpu") run_cpu_operators();
  if (mode == "whole") run_whole_grid(Problem(argv[2]));
  if (mode == "last-block") run_last_block(Problem(argv[2]));
} catch (const std::overflow_error& error) {
  printf("refused %s", error.what());
}
