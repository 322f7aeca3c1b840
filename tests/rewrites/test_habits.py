"""Fixes follow the project's habits, and write no more checks than are needed."""

import random
import re
import tomllib
from textwrap import dedent

import pytest

from cpprewrite.engine.config.starter import write_starter_config
from cpprewrite.engine.fixing.line_breaks import with_lines_broken
from cpprewrite.engine.verification.draft import Revision
from cpprewrite.errors import CppRewriteError
from cpprewrite.syntax.edits import Edit
from support import apply_fixes, write_tree

TYPES = """\
#include <cstdint>
namespace ops {
using dim_t = int64_t;
struct View { dim_t size() const; dim_t dim(int axis) const; };
}
"""
TORCH = '#include <torch/extension.h>\nextern "C" void vendor(int, int, int);\n'


def fixed(root, text, others=None, name="a.cu", **settings):
    apply_fixes(write_tree(root, {name: dedent(text), **(others or {})}), **settings)
    return (root / name).read_text()


def test_the_index_type_is_used_only_inside_its_namespace(tmp_path):
    body = "bool f(const ops::View& v) { int total = v.size(); return total > 1; }\n"
    inside = f'#include "types.h"\nnamespace ops {{\ndim_t rows;\n{body}}}\n'
    outside = f'#include "types.h"\nnamespace ops {{ dim_t cols; }}\n{body}'
    assert "dim_t total" in fixed(tmp_path, inside, {"types.h": TYPES, "b.cc": outside})
    assert (tmp_path / "b.cc").read_text() == outside.replace("int total", "int64_t total")


@pytest.mark.parametrize(
    ("casts", "cast"), [("c", "(dim_t)rows * cols"), ("functional", "dim_t(rows) * cols")]
)
def test_the_declared_style_wins(tmp_path, casts, cast):
    text = """\
        #include "types.h"
        namespace ops {
        int64_t f(int rows, int cols) { return rows * cols; }
        }
        """
    additions = {"style": {"index_type": "dim_t", "casts": casts}}
    assert cast in fixed(tmp_path, text, {"types.h": TYPES}, profile_additions=additions)


@pytest.mark.parametrize("key", ["casts", "line_length", "index_type", "explicit_narrowing"])
def test_a_bad_style_is_refused(tmp_path, key):
    text = "long f(int rows, int cols) { return rows * cols; }\n"
    with pytest.raises(CppRewriteError, match=f"style.{key}"):
        fixed(tmp_path, text, profile_additions={"style": {key: "a b"}})


def test_one_check_for_the_axes_of_a_tensor(tmp_path):
    body = """\
        void f(at::Tensor x, at::Tensor y) {
          int rows = x.size(0);
          int depth = y.size(1);
          int cols = x.size(1);
          vendor(rows, cols, depth);
        }
        """
    after = fixed(tmp_path, TORCH + dedent(body), profile="pytorch")
    assert re.findall(r"TORCH_CHECK\(([^,]*),", after) == [
        "x.size(0) <= INT32_MAX && x.size(1) <= INT32_MAX",
        "y.size(1) <= INT32_MAX",
    ]
    assert re.sub(r" *TORCH_CHECK[^;]*;\n", "", after) == TORCH + dedent(body)


def test_a_check_is_not_moved_above_a_change_of_its_tensor(tmp_path):
    body = """\
        void f(at::Tensor x) {
          int rows = x.size(0);
          x = grown(x);
          int cols = x.size(1);
          vendor(rows, cols, 0);
        }
        """
    after = fixed(tmp_path, TORCH + dedent(body), profile="pytorch")
    assert after.index("grown") < after.index("x.size(1) <=")


def test_an_index_type_changes_in_all_that_spells_it(tmp_path):
    text = """\
        #include <torch/extension.h>
        __global__ void pick(TensorInfo<float, int> info, float* out, int64_t n) {
          int i = blockIdx.x * blockDim.x + threadIdx.x;
          if (i >= n) return;
          int offset = IndexToOffset<float, int, -1>::get(i, info);
          out[i] = info.data[offset];
        }
        __global__ void first(TensorInfo<float, int> info, float* out) { *out = *info.data; }
        void run(at::Tensor x, float* out) {
          auto info = getTensorInfo<float, int>(x);
          pick<<<(x.numel() + 255) / 256, 256>>>(info, out, x.numel());
          first<<<1, 1>>>(info, out);
        }
        """
    after = fixed(tmp_path, text, profile="pytorch", options={"kernel-index": "widen"})
    assert after.count("<float, int64_t") == 4
    assert "int64_t offset" in after


def test_init_writes_down_the_habits(tmp_path):
    macro = "#define OPS_CHECK(ok) if (!(ok)) throw 1\n"
    macro += "#define GPU_CHECK(code) if (code != 0) throw 1\n"
    uses = "void f(dim_t n) { dim_t k = (int)n; OPS_CHECK(k); }\n" * 4 + "GPU_CHECK(g());\n" * 9
    write_tree(tmp_path, {"include/ops/types.h": TYPES + macro, "src/a.cc": uses})
    text = write_starter_config(tmp_path, None)[0].read_text()
    assert tomllib.loads(text)["profile-additions"] == {
        "style": {"index_type": "dim_t", "casts": "c", "line_length": 80},
        "checks": {"macros": ["OPS_CHECK"]},
    }
    assert '# frozen = ["include/"]' in text


def broken(text, old, new, length=50):
    data = dedent(text).encode()
    start = data.index(old.encode())
    edit = Edit("", start, start + len(old), 0, new.encode())
    return with_lines_broken(Revision(data, data).edited([edit]), length).text.decode()


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (
            "int f(int first, int second, int third, int a,\n      int b);\n",
            "int64_t f(int first, int second, int third, int a,\n          int b);\n",
        ),
        (
            "void f(int first, int second, int third, int aa,\n       int b);\n",
            "void f(int64_t first, int second, int third,\n       int aa, int b);\n",
        ),
        (
            "int place = (image * channels + channel) * width;\n",
            "int64_t place =\n    (image * channels + channel) * width;\n",
        ),
        (
            "read(first, second, base + (int)row * cols * d,\n     last);\n",
            "read(first, second,\n     base + (int64_t)row * cols * d, last);\n",
        ),
        (
            "float* at = base + (int)group * channels_of_it *\n                       rows;\n",
            "float* at =\n    base + (int64_t)group * channels_of_it *\n               rows;\n",
        ),
        (
            "int at = ids[row +\n             0];  // the first one of its own row\n",
            "int64_t at =\n    ids[row +\n        0];  // the first one of its own row\n",
        ),
        (
            "int at = row * cols +\n         col;\n",
            "int64_t at = row * cols +\n             col;\n",
        ),
        (
            "int up(int x, int y) { return (x + y - 1) / y; }\n",
            "int64_t up(int x, int y) {\n  return (x + y - 1) / y;\n}\n",
        ),
        (
            "if (row >= 0) value = int(row) * width + a_column;\n",
            "if (row >= 0)\n  value = int64_t(row) * width + a_column;\n",
        ),
        (
            "void f(int first, int second, int third, int aa,\n"
            "       int fourth, int fifth, int sixth, int bbbb,\n"
            "       int c);\n",
            "void f(int64_t first, int second, int third,\n"
            "       int aa, int fourth, int fifth, int sixth,\n"
            "       int bbbb, int c);\n",
        ),
        (
            "o = o.view({batch, query_count, int(heads) * k});\n",
            "o = o.view(\n    {batch, query_count, int64_t(heads) * k});\n",
        ),
        (
            "template <typename T, bool kIsFirst, int kLength>\n",
            "template <typename T, bool kIsFirst,\n          int64_t kLength>\n",
        ),
        (
            "sum += weighted_sample(int(the_first_argument), b,\n                       c, d);\n",
            "sum += weighted_sample(\n    int64_t(the_first_argument), b, c, d);\n",
        ),
        (
            "Table table(int(rows_of_bins) * columns_of_bins *\n            depth);\n",
            "Table table(int64_t(rows_of_bins) *\n            columns_of_bins * depth);\n",
        ),
        (
            "int n = all\n            ? rows\n            : 1;\n",
            "int64_t n = all\n                ? rows\n                : 1;\n",
        ),
        (
            "int n = 1;  // a remark that makes this line long\n",
            "int64_t n = 1;  // a remark that makes this line long\n",
        ),
    ],
)
def test_long_lines_are_broken(before, after):
    assert broken(before, "int", "int64_t") == after


def test_breaking_changes_only_blanks_outside_literals():
    pieces = [
        '"a, (b"',
        "f(",
        ")",
        ", ",
        " + ",
        "x",
        " = ",
        "/* a, b */",
        "// c, d\n",
        ";\n",
        "\n  ",
    ]
    pieces += ["#define A(b, c) b + c\n", "' '", "{", "}", "\r\n", "\t", "<<<", ">>>("]
    literals = re.compile(r"\"[^\"]*\"|' '|/\*.*?\*/|//.*")
    for seed in range(300):
        text = "int " + "".join(random.Random(seed).choices(pieces, k=40))
        data = text.encode()
        revision = Revision(data, data).edited([Edit("", 0, 3, 0, b"int64_t " * 5)])
        was, now = revision.text.decode(), with_lines_broken(revision, 40).text.decode()
        assert "".join(was.split()) == "".join(now.split())
        assert literals.findall(was) == literals.findall(now)


def test_paddle_checks_a_tensor_once_where_it_has_no_short_macro(tmp_path):
    text = """\
        #include "enforce.h"
        extern "C" void vendor(int, int);
        void f(const DenseTensor& x) {
          int rows = x.dims()[0];
          int cols = x.dims()[1];
          vendor(rows, cols);
        }
        """
    header = {"enforce.h": "#define PADDLE_ENFORCE_LE(a, b, ...) if (a > b) throw 1\n"}
    result = apply_fixes(write_tree(tmp_path, {"a.cc": dedent(text), **header}), profile="paddle")
    assert (tmp_path / "a.cc").read_text().count("PADDLE_ENFORCE") == 1
    assert result.remaining == []


def test_one_check_before_a_choice_of_instances(tmp_path):
    body = """\
        template <typename T> void inner(int rows, int cols);
        void f(at::Tensor x, bool half) {
          if (half) {
            inner<short>(x.size(0), x.size(1));
          } else {
            inner<float>(x.size(0), x.size(1));
          }
        }
        """
    after = fixed(tmp_path, TORCH + dedent(body), profile="pytorch")
    assert after.count("TORCH_CHECK") == 1
    assert after.index("x.size(1) <=") < after.index("if (half)")


def test_a_parameter_that_is_never_read_keeps_its_type(tmp_path):
    text = """\
        #include <torch/extension.h>
        static float sample(float x, int index) { return x; }
        float f(at::Tensor x) {
          int n = x.numel();
          return sample(1, n);
        }
        """
    assert fixed(tmp_path, text) == dedent(text).replace("int n", "int64_t n")


def test_a_product_of_template_parameters_is_left_alone(tmp_path):
    text = """\
        template <int H, int W, int C, int D, int E>
        __global__ void last(float* x) { x[H * W * C * D * E] = 0; }
        """
    assert fixed(tmp_path, text) == dedent(text)


def test_no_lambda_unless_the_project_has_a_template_for_one(tmp_path):
    text = (
        TORCH + "void f(at::Tensor x, bool all) { vendor(all && vendor(x.numel(), 0, 0), 0, 0); }\n"
    )
    assert "[](" not in fixed(tmp_path / "plain", text)
    own = {
        "own/check_in_place.j2": "[](int64_t {{ local }}) { {{ check }} return 0; }({{ value }})"
    }
    after = fixed(tmp_path / "own", text, own, templates=tmp_path / "own/own")
    assert "[](int64_t value) { TORCH_CHECK(value <= INT32_MAX" in after


def test_the_default_header_checks_many_values_in_one_statement(tmp_path):
    text = """\
        #include "types.h"
        extern "C" void vendor(int, int, int);
        void f(const ops::View& x) { vendor(x.size() / 2, x.size() - 1, x.size()); }
        """
    after = fixed(tmp_path, text, {"types.h": TYPES})
    assert re.findall(r"CPPREWRITE_\w+", after) == ["CPPREWRITE_CHECK"]


def test_no_check_stands_before_a_parameter_that_another_fix_widens(tmp_path):
    text = """\
static void clear(float* p, int count, bool is_short) {
  for (int64_t i = 0; i < count; ++i) p[i] = 0;
  if (is_short) vendor(count, 0, 0);
}
void row(at::Tensor x, float* p) { clear(p, x.size(1), true); }
void all(at::Tensor x, float* p) { clear(p, x.numel(), false); }
"""
    assert re.findall(r"TORCH_CHECK\((\S+)", fixed(tmp_path, TORCH + text)) == ["count"]
