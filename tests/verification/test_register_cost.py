from support import needs_nvcc

KERNELS = """namespace ops {
template <class T> __global__ void flip(T* x, int wide_n, int m) {
  for (auto i = wide_n; i > m; --i) x[i / m % wide_n] += x[wide_n / i];
}
__global__ void same(float* x) { *x = sizeof(NAME); }
}
"""


@needs_nvcc
def test_changed_kernels_are_measured_and_no_flag_reaches_a_shell(blunt, tmp_path):
    files = {"a b/k.cuh": KERNELS, "k.cu": "#include <k.cuh>\nauto p = ops::flip<float>;\n"}
    flags = f"'-Ia b' '-DNAME=\"$(touch {tmp_path}/hit)\"' -ccbin ./evil"
    result = blunt(files, {"k.cu": flags}, register_cost=True, verify=False)
    (cost,) = result.kernel_costs
    assert (cost.path, cost.kernel, cost.spill_bytes) == ("a b/k.cuh", "flip<float>", (0, 0))
    assert 0 < min(cost.registers) < max(cost.registers)
    assert not (tmp_path / "hit").exists()


def test_a_run_without_kernels_says_so(blunt):
    result = blunt({"a.cc": "int wide_a;"}, register_cost=True)
    assert result.notes == ["no register cost to show: no CUDA file changed"]
