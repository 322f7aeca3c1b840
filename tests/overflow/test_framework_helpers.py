"""Sizes that pass through a framework's helpers, whose headers are outside the tree."""

import pytest

from support import analysis_of, write_tree

OPERATOR = """#include <torch/extension.h>
__global__ void each(float* x, int n) {{ CUDA_KERNEL_LOOP(i, n) {{ x[i] = 0; }} }}
__global__ void wide(float* x, int64_t n) {{ CUDA_KERNEL_LOOP_TYPE(i, n, int64_t) {{ x[i] = 0; }} }}
__global__ void mixed(float* x, int64_t n) {{ CUDA_KERNEL_LOOP(i, n) {{ x[i] = 0; }} }}
template <class I> __global__ void tagged(float* x, I n) {{
  for (I i = blockIdx.x * I(blockDim.x) + threadIdx.x; i < n; i += I(blockDim.x) * gridDim.x)
    x[i] = 0;
}}
void op(at::Tensor x, at::Tensor ids) {{
  float* p = x.data_ptr<float>();
  {}
}}
PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) {{ m.def("op", &op); }}
"""
FITS = "TORCH_CHECK(x.numel() <= INT_MAX); "
TAGS = """auto run = [&](auto tag) {
    using I = decltype(tag);
    tagged<I><<<64, 128>>>(p, x.numel());
  };
  if (x.numel() <= LIMIT) run(int32_t{}); else run(int64_t{});"""
CASES = [
    ("auto a = x.accessor<float, 1>(); for (int i = 0; i < a.size(0); ++i) a[i] = 0;", "breaks"),
    ("auto a = x.accessor<float, 2>(); int n = a.size(0) * a.size(1); p[n - 1] = 0;", "breaks"),
    (FITS + "auto a = x.accessor<float, 2>(); int n = a.size(0) * a.size(1); p[n] = 0;", "guarded"),
    (FITS + "auto a = x.accessor<float, 2>(); int n = a[0].size(0); p[n - 1] = 0;", "guarded"),
    (
        "TORCH_CHECK(x.size(1) <= 1024); int d = x.size(1);"
        "auto row = ids.accessor<int, 1>(); p[d * row[0]] = 0;",
        "breaks",
    ),
    ("int n = x.sym_numel().guard_int(__FILE__, __LINE__); p[n - 1] = 0;", "breaks"),
    ('int len = state()["len"].toInt(); p[len - 1] = 0;', "breaks"),
    ("int n = thrust::count(thrust::device, p, p + x.numel(), 0.f); p[n] = 0;", "breaks"),
    ('int n = c10::checked_convert<int>(x.numel(), "n"); p[n - 1] = 0;', "guarded"),
    (FITS + "each<<<1024, 256>>>(p, x.numel());", "guarded"),
    (FITS + "mixed<<<1024, 256>>>(p, x.numel());", "guarded"),
    ("mixed<<<1024, 256>>>(p, x.numel());", "breaks"),
    ("wide<<<std::min<int64_t>(x.numel() / 256 + 1, INT_MAX), 256>>>(p, x.numel());", "safe"),
    (TAGS.replace("LIMIT", "INT_MAX"), "breaks"),
    (TAGS.replace("LIMIT", "1 << 30"), "safe"),
    (
        "cudaLaunchConfig_t config = {dim3(1, x.size(0)), dim3(64)};"
        "cudaLaunchKernelEx(&config, wide, p, x.numel());",
        "breaks",
    ),
]


@pytest.mark.parametrize(("body", "verdict"), CASES)
def test_the_verdict(tmp_path, body, verdict):
    [operator] = analysis_of(write_tree(tmp_path, {"a.cu": OPERATOR.format(body)})).operators()
    assert operator.verdict == verdict
