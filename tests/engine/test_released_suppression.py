"""`released/baseline.json` is what the first release wrote for `released/pool.cu`."""

import json
from pathlib import Path

import pytest

FOLDER = Path(__file__).with_name("released")
SOURCE = (FOLDER / "pool.cu").read_text()
BASELINE = (FOLDER / "baseline.json").read_text()
CONFIG = 'baseline = "baseline.json"\n'


@pytest.fixture
def accepted(workspace):
    return workspace.write(
        {"pool.cu": SOURCE, "baseline.json": BASELINE, "cpprewrite.toml": CONFIG}
    )


def reported_lines(workspace, source):
    lines = source.splitlines()
    findings = workspace.write({"pool.cu": source}).report()["findings"]
    return {lines[finding["line"] - 1].strip() for finding in findings}


def test_it_accepts_sites_that_have_moved_or_been_folded(accepted):
    ran = accepted.run("check")
    assert ran.status == 0 and "in the baseline" in ran.err and "warning" not in ran.err
    assert accepted.run("diff", "--fixes", "all").out == ""


def test_it_survives_moved_lines_and_other_line_ends(accepted):
    assert not reported_lines(accepted, "\n\n" + SOURCE.replace("\n", "\r\n"))


@pytest.mark.parametrize(
    "after, added",
    [
        ("  int cols = x.size(1);\n", "int total = x.numel();"),
        ("  const int r = blockIdx.x;\n", "x[(rows - 1) * cols] = 1;"),
        (
            "height, width);\n}\n",
            "long again(at::Tensor x) { int count = x.numel(); return count; }",
        ),
    ],
)
def test_a_new_hazard_beside_accepted_ones_is_reported(accepted, after, added):
    assert added in reported_lines(accepted, SOURCE.replace(after, f"{after}{added}\n"))
    assert "`cpprewrite baseline` accepts them" in accepted.run("check").err


def test_an_entry_accepts_its_statement_under_another_overflow_rule_only(accepted):
    site = "int count = x.numel();"
    accepted.write({"baseline.json": BASELINE.replace('"narrowing"', '"launch-dims"')})
    assert not reported_lines(accepted, SOURCE)
    accepted.write({"baseline.json": BASELINE.replace('"narrowing"', '"magic-number"')})
    assert site in reported_lines(accepted, SOURCE)


def test_a_partial_renewal_keeps_the_meaning_of_the_other_entries(accepted):
    accepted.write({"b.cc": "long f(at::Tensor x) { int n = x.numel(); return n; }\n"})
    accepted.run("baseline", "b.cc")
    assert accepted.run("check").status == 0
    accepted.run("baseline")
    assert json.loads(accepted.read("baseline.json")).keys() == {"version", "findings"}
    assert accepted.run("check").status == 0


def test_a_renewed_baseline_accepts_no_new_product_of_accepted_axes(accepted):
    accepted.run("baseline")
    added = "x = at::empty({cols * rows * 2}, x.options());"
    source = SOURCE.replace("  return at::empty", f"{added}\n  return at::empty")
    assert added in reported_lines(accepted, source)


def test_a_baseline_of_the_tree_holds_for_one_of_its_files(workspace):
    kernel = SOURCE[SOURCE.index("__global__ void zero") : SOURCE.index("void clear")]
    host = '#include "zero.cuh"\n' + SOURCE[SOURCE.index("void clear") :]
    workspace.write({"zero.cuh": kernel, "clear.cu": host, "cpprewrite.toml": CONFIG})
    workspace.run("baseline", "--profile", "pytorch")
    assert workspace.paths("clear.cu", "--profile", "pytorch") == []


def commented(*ends):
    source = SOURCE
    for end in ends:
        source = source.replace(f"{end}\n", f"{end}  // NOLINT(overflow)\n")
    return source


def test_nolint_in_a_macro_silences_its_uses(workspace):
    use = "const int64_t at = THREAD();"
    assert use in reported_lines(workspace, SOURCE)
    assert use not in reported_lines(workspace, commented("+ threadIdx.x)"))


def test_nolint_on_all_the_axes_silences_their_product_in_that_function(workspace):
    product = "return at::empty({rows * cols}, x.options());"
    assert product in reported_lines(workspace, commented("x.size(0);"))
    left = reported_lines(workspace, commented("x.size(0);", "x.size(1);", "height, width);"))
    assert product not in left and any("r * cols + c" in line for line in left)
