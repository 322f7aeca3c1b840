"""Sizes that reach a library's 32-bit parameters, and a 32-bit `long`."""

import pytest

from support import analysis_of, write_tree


def findings_of(root, statement, **settings):
    source = f"void f(at::Tensor t, void* h, size_t bytes, float* x) {{\n  {statement};\n}}\n"
    return analysis_of(write_tree(root, {"a.cu": source}), **settings).report().findings


@pytest.mark.parametrize(
    "call",
    [
        "cublasScalEx(h, t.numel(), x, T, x, T, 1, T)",
        "cusparseXcoo2csr(h, x, t.numel(), 1, x, B)",
        "cub::DeviceSegmentedRadixSort::SortKeys(h, bytes, x, x, 9, 1, x, x, 0, t.numel())",
    ],
)
def test_a_size_is_checked_before_an_int_parameter(tmp_path, call):
    [finding] = findings_of(tmp_path, call)
    assert finding.rule == "narrowing"
    assert any(b"CHECK" in edit.text for edit in finding.fix.edits if edit.path == "a.cu")


@pytest.mark.parametrize(
    "call",
    [
        "cublasSscal_64(h, t.numel(), x, x, 1)",
        "cub::DeviceScan::ExclusiveSum(h, bytes, x, x, t.numel())",
    ],
)
def test_a_parameter_that_can_be_64_bit_is_left_alone(tmp_path, call):
    assert not findings_of(tmp_path, call)


@pytest.mark.parametrize(("model", "count"), [("LP64", 0), ("LLP64", 1)])
def test_long_truncates_where_it_is_32_bits(tmp_path, model, count):
    additions = {"target": {"data_model": model}}
    statement = "long n = t.numel(); x[n] = 0"
    assert len(findings_of(tmp_path, statement, profile_additions=additions)) == count
