"""Structs that carry a tensor's sizes and strides: the project's own, and PyTorch's."""

from support import analysis_of, apply_fixes, write_tree

OWN = """#include <torch/extension.h>
struct TensorInfo {
  TensorInfo(int rank, const int* lengths, const int* steps) : dims(rank) {
    for (int i = 0; i < rank; ++i) {
      sizes[i] = lengths[i];
      strides[i] = steps[i];
    }
  }
  int dims, sizes[8], strides[8];
};
static TensorInfo getTensorInfo(const at::Tensor& t) {
  int sizes[8], strides[8];
  for (int i = 0; i < t.dim(); ++i) {
    sizes[i] = t.size(i);
    strides[i] = t.stride(i);
  }
  return TensorInfo(t.dim(), sizes, strides);
}
static int offset_of(int at, const TensorInfo& info) {
  int offset = 0;
  for (int i = info.dims - 1; i >= 0; --i) {
    offset += (at % info.sizes[i]) * info.strides[i];
    at /= info.sizes[i];
  }
  return offset;
}
void clear(at::Tensor x) {
  const TensorInfo info = getTensorInfo(x);
  for (int at = 0; at < x.numel(); ++at) x.data_ptr<float>()[offset_of(at, info)] = 0;
}
PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) { m.def("clear", &clear); }
"""
ATEN = """#include <torch/extension.h>
__global__ void first(at::cuda::detail::TensorInfo<float, INDEX> info) {
  info.data[blockIdx.x * info.strides[0]] = 0;
}
void head(at::Tensor x) {
  auto info = at::cuda::detail::getTensorInfo<float, INDEX>(x);
  first<<<4, 1>>>(info);
}
PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) { m.def("head", &head); }
"""


def verdicts(root):
    return {each.name: each.verdict for each in analysis_of(root).operators()}


def test_a_guard_of_the_tensor_covers_the_copies_of_its_strides(tmp_path):
    write_tree(tmp_path, {"a.cc": OWN})
    assert verdicts(tmp_path) == {"clear": "breaks"}
    apply_fixes(tmp_path, options={"strategy": "guard"})
    assert verdicts(tmp_path) == {"clear": "guarded"}


def test_the_librarys_struct_has_the_index_type_that_it_is_given(tmp_path):
    write_tree(tmp_path, {"a.cu": ATEN.replace("INDEX", "int")})
    assert verdicts(tmp_path) == {"head": "breaks"}
    apply_fixes(tmp_path, options={"strategy": "guard"})
    assert "canUse32BitIndexMath(x)" in (tmp_path / "a.cu").read_text()
    assert verdicts(tmp_path) == {"head": "guarded"}


def test_the_librarys_struct_is_not_the_projects_namesake(tmp_path):
    write_tree(tmp_path, {"a.cc": OWN, "b.cu": ATEN.replace("INDEX", "int64_t")})
    assert verdicts(tmp_path) == {"clear": "breaks", "head": "safe"}
