"""Findings follow from what the code computes, not from how it is arranged or named."""

import random
import re
from dataclasses import dataclass

import pytest

from support import analysis_of, write_tree

OPERATORS = 14
OFFSETS = [
    "row * cols + col",
    "(row * cols + col) * 2",
    "row * 4",
    "col * rows + row",
    "row % 8 * 32 + col % 32",
    "(row * cols + col) * depth",
    "row / 64 * 64",
]
CHECKS = [
    "",
    "",
    "TORCH_CHECK(x.numel() <= INT_MAX);",
    "TORCH_CHECK(x.size(0) <= 1024 && x.size(1) <= 1024);",
    "if (x.size(1) > 4096) return;",
]
MISLEADING = {"row": "seed", "col": "rank", "rows": "num_heads", "cols": "kernel_size"}
MISLEADING |= {"depth": "padding", "out": "scales", "kernel": "rand_nchw"}


@dataclass
class Operator:
    number: int
    offset: str
    check: str
    grid: str

    def kernel(self, offset=None, before=""):
        return (
            f"__global__ void kernel_{self.number}(float* out, int rows, int cols, int depth) {{\n"
            "  const int row = blockIdx.x;\n"
            "  for (int col = threadIdx.x; col < cols; col += 32) {\n"
            f"    {before}out[{offset or self.offset}] = 0;\n  }}\n}}\n"
        )

    def launcher(self):
        return (
            f"void op_{self.number}(at::Tensor x) {{\n  {self.check}\n"
            "  const int rows = x.size(0), cols = x.size(1), depth = x.size(2);\n"
            f"  kernel_{self.number}<<<{self.grid}, 32>>>"
            "(x.data_ptr<float>(), rows, cols, depth);\n}\n"
        )


def operators():
    chooser = random.Random(7)
    grids = ["rows", "rows", "dim3(rows, depth)", "std::min(rows, 512)"]
    return [
        Operator(n, OFFSETS[n % len(OFFSETS)], chooser.choice(CHECKS), chooser.choice(grids))
        for n in range(OPERATORS)
    ]


def plain(each):
    return {"a.cu": each.kernel() + each.launcher()}


def reordered(each):
    head = each.kernel().partition(" {")[0]
    return {"a.cu": f"{head};\n{each.launcher()}{each.kernel()}"}


def moved(each):
    return {"z.cuh": each.kernel(), "a.cu": each.launcher()}


def with_temporary(each):
    return {"a.cu": each.kernel("at", f"const int at = {each.offset}; ") + each.launcher()}


def with_helper(each):
    names = "int row, int col, int rows, int cols, int depth"
    helper = f"__device__ int at_{each.number}({names}) {{ return {each.offset}; }}\n"
    call = f"at_{each.number}({names.replace('int ', '')})"
    return {"a.cu": helper + each.kernel(call) + each.launcher()}


def with_macro(each):
    body = re.sub(r"\b(row|col)\b", r"(\1_)", each.offset)
    macro = f"#define AT_{each.number}(row_, col_) ({body})\n"
    return {"a.cu": macro + each.kernel(f"AT_{each.number}(row, col)") + each.launcher()}


def renamed(each):
    pattern = rf"\b({'|'.join(MISLEADING)})(?=\b|_\d)"
    return {"a.cu": re.sub(pattern, lambda name: MISLEADING[name[0]], plain(each)["a.cu"])}


def findings(root, arrange):
    files = {}
    for each in operators():
        for path, text in arrange(each).items():
            files[path] = files.get(path, "#include <torch/extension.h>\n") + text
    report = analysis_of(write_tree(root, files), profile="pytorch").report()
    return sorted(
        (each.operator, each.rule, each.confidence, each.witness.longest_axis)
        for each in report.findings
    )


@pytest.fixture(scope="module")
def expected(tmp_path_factory):
    found = findings(tmp_path_factory.mktemp("plain"), plain)
    assert 0 < len({each[0] for each in found if each[2] == "high"}) < OPERATORS
    return found


@pytest.mark.parametrize(
    "arrange", [reordered, moved, with_temporary, with_helper, with_macro, renamed]
)
def test_findings_do_not_change(arrange, expected, tmp_path):
    assert findings(tmp_path, arrange) == expected


def test_a_header_means_the_alias_that_it_includes_even_if_it_was_never_opened(tmp_path):
    tree = write_tree(
        tmp_path,
        {
            "narrow/count.h": "typedef int count_t;\n",
            "wide/count.h": "typedef long count_t;\n",
            "api.h": '#include "narrow/count.h"\nvoid fill(float* p, count_t n);\n',
            "a.cc": '#include "api.h"\nvoid f(float* p, at::Tensor x) { fill(p, x.numel()); }\n',
        },
    )
    findings = (
        analysis_of(tree, profile="pytorch", options={"build-fixes": False}).report().findings
    )
    assert [(each.rule, each.path) for each in findings] == [("narrowing", "a.cc")]
