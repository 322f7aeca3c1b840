"""One cause is one finding, and each of its sites keeps its fix."""

import cpprewrite
from support import analysis_of, apply_fixes, run_cli, write_tree

KERNEL = """__global__ void zero(float* x, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) x[i * SCALE] = 0;
}
"""
HOST = """#include <torch/extension.h>
#include "zero.cuh"
void clear(at::Tensor x, at::Tensor y) {
  const int n = x.numel();COMMENT
  zero<<<(n - 1) / 256 + 1, 256>>>(y.data_ptr<float>(), n);
}
"""


def tree(root, scale="1", comment=""):
    files = {"zero.cuh": KERNEL.replace("SCALE", scale), "op.cu": HOST.replace("COMMENT", comment)}
    return write_tree(root, files)


def places(root, **settings):
    return [(each.path, each.line) for each in analysis_of(root, **settings).report().findings]


def test_a_thread_index_goes_with_the_count_that_wraps_first(tmp_path):
    (finding,) = analysis_of(tree(tmp_path)).report().findings
    assert (finding.path, finding.rule) == ("op.cu", "narrowing")
    assert any(
        (note.path, note.line) == ("zero.cuh", 2) and note.message.startswith("also, the thread")
        for note in finding.related
    )


def test_it_stands_alone_once_that_count_is_silenced(tmp_path):
    assert ("zero.cuh", 2) in places(tree(tmp_path, comment="  // NOLINT"))


def test_it_stands_alone_if_only_its_file_is_checked(tmp_path):
    assert ("zero.cuh", 2) in places(tree(tmp_path), paths=(tmp_path / "zero.cuh",))


def test_a_site_that_wraps_while_the_count_fits_is_a_finding(tmp_path):
    source = """#include <torch/extension.h>
    __global__ void spread(float* y, int n) {
      for (int i = 0; i < n; ++i) y[i * 64] = 0;
    }
    void f(at::Tensor x, at::Tensor y) { spread<<<1, 1>>>(y.data_ptr<float>(), x.numel()); }"""
    assert places(write_tree(tmp_path, {"a.cu": source})) == [("a.cu", 3), ("a.cu", 5)]


def test_both_sites_are_fixed(tmp_path):
    result = apply_fixes(tree(tmp_path))
    assert {change.path for change in result.changes} >= {"op.cu", "zero.cuh"}
    assert not result.remaining


def test_a_loaded_coordinate_goes_with_the_offset_that_it_feeds(tmp_path):
    source = """#include <torch/extension.h>
    void f(at::Tensor x, const int64_t* columns) {
      int batch = x.size(0), width = x.size(1);
      float* p = x.data_ptr<float>();
      for (int b = 0; b < batch; ++b) {
        int column = columns[b];
        p[b * width + column] = 0;
      }
    }"""
    (finding,) = analysis_of(write_tree(tmp_path, {"a.cu": source})).report().findings
    assert (finding.rule, finding.line) == ("product-overflow", 7)
    assert 6 in {note.line for note in finding.related}


def test_the_message_quotes_the_largest_term_of_an_offset(tmp_path):
    source = """float at(const float* p, int n, int c, int h, int channels, int height, int width) {
      return p[n * channels * height * width + c * height * width + h * width];
    }"""
    (finding,) = analysis_of(write_tree(tmp_path, {"a.cc": source})).report().findings
    assert finding.message.startswith("`n * channels * height * width` is computed")


def test_a_witness_never_reads_a_tensor_that_is_null(tmp_path):
    source = """#include <torch/extension.h>
    static void count(const at::Tensor* picked) { int n = picked->numel(); use(n); }
    void f(at::Tensor x, bool all) { count(all ? nullptr : &x); }"""
    (finding,) = analysis_of(write_tree(tmp_path, {"a.cu": source})).report().findings
    assert dict(finding.witness.values) == {"x.numel()": 2**31}


def test_explain_names_the_site_that_wraps_first(tmp_path):
    source = KERNEL.replace("SCALE", "1") + HOST.replace('#include "zero.cuh"\n', "")
    write_tree(tmp_path, {"op.cu": source.replace("COMMENT", "")})
    told = run_cli("explain", "op.cu:2", "--root", ".", cwd=tmp_path, text=True).stdout
    assert "Goes with line 7: narrowing" in told.replace("op.cu:", "line ")


def test_one_product_into_several_buffers_is_one_finding_and_each_is_fixed(tmp_path):
    source = """#include <torch/extension.h>
    __global__ void copy(const float* in, float* out, int width) {
      in += blockIdx.x * width;
      out += blockIdx.x * width;
      out[threadIdx.x] = in[threadIdx.x];
    }
    void f(at::Tensor x, at::Tensor y) {
      TORCH_CHECK(x.size(0) <= INT_MAX && x.size(1) <= 1024);
      copy<<<x.size(0), x.size(1)>>>(x.data_ptr<float>(), y.data_ptr<float>(), x.size(1));
    }"""
    assert places(write_tree(tmp_path, {"a.cu": source})) == [("a.cu", 3)]
    apply_fixes(tmp_path)
    assert places(tmp_path) == []


def test_a_thread_index_follows_a_count_that_a_helper_makes_the_grid_of(tmp_path):
    source = """#include <torch/extension.h>
    inline int blocks_for(int n, int threads) { return (n + threads - 1) / threads; }
    __global__ void zero(float* x, int n) {
      const int i = blockIdx.x * blockDim.x + threadIdx.x;
      if (i < n) x[i / 8] = 0;
    }
    void f(at::Tensor x) {
      const int rows = x.size(0), cols = x.size(1);
      const int n = rows * cols * 8;
      zero<<<blocks_for(n, 256), 256>>>(x.data_ptr<float>(), n);
    }"""
    assert places(write_tree(tmp_path, {"a.cu": source})) == [("a.cu", 9)]


def test_a_step_along_inner_axes_ranks_below_one_along_the_first(tmp_path):
    def ranks(axis):
        source = f"""\
#include <torch/extension.h>
float at(const float* p, int rows, int step) {{
  float total = 0;
  for (int i = 0; i < rows; ++i) total += p[i * step];
  return total;
}}
float op(at::Tensor x) {{ return at(x.data_ptr<float>(), x.size({axis}), x.stride({axis})); }}
"""
        (tmp_path / "a.cc").write_text(source)
        found = cpprewrite.check(root=tmp_path, cache=False).findings
        return [each.confidence for each in found if each.rule == "product-overflow"]

    assert (ranks(0), ranks(2)) == (["high"], ["medium"])
