"""Calls into libraries whose headers are not under the root."""

import pytest

from cpprewrite.semantics.graph.destinations import Flow
from cpprewrite.semantics.project.libraries import library_functions

SIGNATURE = "void f(void* h, size_t bytes, float* x, int* ends, int64_t HERE, Api* api)"


@pytest.fixture
def taker(facts_of):
    """The parameter that takes `HERE` as `BITS NAME`; None for a call that is not resolved."""

    def run(statement, declarations="", additions=None):
        facts = facts_of({"a.cu": f"{declarations}\n{SIGNATURE} {{ {statement}; }}"}, additions)
        *_, value = (n for n in facts.view.open("a.cu").root.walk() if n.code == "HERE")
        found = facts.provider(Flow).destination(value)
        names = {s.parameters[found.position].name for s in found.symbols if not s.path}
        return f"{found.type.bits or '?'} {'/'.join(sorted(names))}" if names else None

    return run


@pytest.mark.parametrize(
    ("statement", "parameter"),
    [
        ("cublasSscal(h, HERE, x, x, 1)", "32 n"),
        ("cublasSscal_v2(h, HERE, x, x, 1)", "32 n"),
        ("cublasSscal_64(h, HERE, x, x, 1)", "64 n"),
        ("cublasSscal(HERE, 2.f, x, 1)", "32 n"),
        ("dynload::cublasScalEx(h, HERE, x, T, x, T, 1, T)", "32 n"),
        ("api->cublasSscal(h, HERE, x, x, 1)", "32 n"),
        ("cublasLtMatrixLayoutCreate(&l, T, HERE, 1, 1)", "64 rows"),
        ("cusolverDnSpotrf(h, U, HERE, x, 1, x, 1, ends)", "32 n"),
        ("cusparseXcoo2csr(h, ends, HERE, 1, ends, B)", "32 nnz"),
        ("cusparseCreateDnVec(&d, HERE, x, T)", "64 size"),
        ("cudnnSetTensor4dDescriptor(d, F, T, HERE, 1, 1, 1)", "32 n"),
        ("cblas_sscal(HERE, 2.f, x, 1)", "32 N"),
        ("cub::DeviceScan::ExclusiveSum(h, bytes, x, x, HERE)", "? num_items"),
        ("::cub::DeviceRadixSort::SortKeys(h, bytes, x, x, 9, 0, HERE, s)", "32 begin_bit/end_bit"),
        ("cub::BlockReduce<float, 64> block(s); block.Sum(x[0], HERE)", "32 num_valid"),
        ("cub::DeviceHistogram::HistogramEven(h, bytes, x, ends, HERE, 0, 9, 9)", "32 num_levels"),
        ("thrust::uninitialized_fill_n(x, HERE, 0)", "? n"),
        # `int` in CCCL 2, and 64-bit in CCCL 3.
        ("cub::DeviceSegmentedReduce::Sum(h, bytes, x, x, HERE, ends, ends)", "32 num_segments"),
        ("std::uninitialized_fill_n(x, HERE, 0)", None),
        ("uninitialized_fill_n(x, HERE, 0)", None),
        ("hipcub::DeviceScan::ExclusiveSum(h, bytes, x, x, HERE)", None),
        ("api->Sum(x[0], HERE)", None),
        ("cublasSscal(h, HERE)", None),
    ],
)
def test_the_parameter_that_takes_a_value(taker, statement, parameter):
    assert taker(statement) == parameter


@pytest.mark.parametrize(
    "own",
    [
        "void cblas_sscal(long n, float alpha, float* x, long step);",
        "#define cblas_sscal(n, alpha, x, step) scale(x, n, alpha)",
    ],
)
def test_the_projects_own_declaration_comes_first(taker, own):
    assert taker("cblas_sscal(HERE, 2.f, x, 1)", own) is None


def test_a_64_bit_parameter_stays_so_where_long_is_32_bits(taker):
    windows = {"target": {"data_model": "LLP64"}}
    assert taker("cublasSscal_64(h, HERE, x, x, 1)", additions=windows) == "64 n"


def test_results_are_typed(mistyped):
    source = """void f(float* x) {
  is("u64", cblas_isamax(4, x, 1)); is("float", cblas_snrm2(4, x, 1));
  is("float*", thrust::copy_n(x, 4, x));
}"""
    assert not mistyped(source)


def test_twins_and_templated_counts_are_on_record():
    assert all("has_64_twin" in s.flags for s in library_functions("cublasSgemm"))
    assert not any("has_64_twin" in s.flags for s in library_functions("cblas_sgemm"))
    scans = [s for s in library_functions("InclusiveSum") if s.owner == "DeviceScan"]
    assert scans and all("count:num_items" in s.flags for s in scans)
