"""When a base offset is hoisted into a pointer, and when it must not be."""

import subprocess

import pytest

from support import apply_fixes, write_tree

HEAD = "__global__ void k(float* x, const int* rows, int row, int cols) {\n"
LOOP = """  for (int i = 0; i < 8; ++i) {
    x[row * cols + i] = x[row * cols + 7];
  }
"""


def rewritten(root, body, head=HEAD):
    result = apply_fixes(write_tree(root, {"k.cu": f"#include <cstdint>\n{head}{body}}}\n"}))
    assert result.remaining == []
    return (root / "k.cu").read_text()


def test_a_shared_base_goes_before_the_loop(tmp_path):
    expected = """  auto* x_base = x + static_cast<int64_t>(row) * cols;
  for (int i = 0; i < 8; ++i) {
    x_base[i] = x_base[7];
"""
    assert expected in rewritten(tmp_path, LOOP)


def test_a_nested_product_gets_one_cast(tmp_path):
    body = LOOP.replace("row * cols", "(blockIdx.x * cols + threadIdx.x) * 8")
    text = rewritten(tmp_path, body)
    assert (text.count("x_base["), text.count("static_cast")) == (2, 1)


def test_it_stays_in_a_loop_that_changes_it(tmp_path):
    body = LOOP.replace("    x[", "    row += 1;\n    x[")
    assert "    row += 1;\n    auto* x_base = " in rewritten(tmp_path, body)


@pytest.mark.parametrize(
    "body",
    [
        "  x[row * cols + 1] = 0;\n",
        "  x[row * cols + 1] = 0;\n  row += 1;\n  x[row * cols + 2] = 0;\n",
        "  x[row * cols + 1] = 0;\n  x += 1;\n  x[row * cols + 2] = 0;\n",
        "  x[row * cols + 1] = 0;\n  { int row = blockIdx.x; x[row * cols + 2] = 0; }\n",
        "  x[row * cols + (threadIdx.x - 1)] = x[row * cols + (threadIdx.x - 2)];\n",
        "  switch (row) { case 1: x[row * cols + 1] = 0; default: x[row * cols + 2] = 0; }\n",
        "#if A\n  x[row * cols + 1] = 0;\n#else\n  x[row * cols + 2] = 0;\n#endif\n",
        "  float x_base = 1;\n  x[row * cols + 1] = x[row * cols + 2] + x_base;\n",
    ],
)
def test_a_base_that_differs_or_has_no_place_is_not_hoisted(body, tmp_path):
    assert "auto*" not in rewritten(tmp_path, body)


def test_the_hoisted_code_reaches_past_2_31(tmp_path):
    text = rewritten(tmp_path, LOOP).replace("__global__", "").replace("float", "char")
    assert "x_base" in text
    text += """#include <cstdlib>
int main() {
  int64_t start = int64_t{50000} * 50000;
  char* x = static_cast<char*>(calloc(start + 8, 1));
  x[start + 7] = 42;
  k(x, nullptr, 50000, 50000);
  return x[start];
}
"""
    write_tree(tmp_path, {"k.cc": text})
    subprocess.run(["g++", "k.cc", "-o", "k"], cwd=tmp_path, check=True)
    assert subprocess.run([tmp_path / "k"]).returncode == 42
