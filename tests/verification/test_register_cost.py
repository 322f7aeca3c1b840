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


@needs_nvcc
def test_relocatable_code_shows_its_static_kernels(blunt):
    source = "static __global__ void k(float* x, int wide_n) { x[wide_n] = 1; }\nauto p = k;\n"
    result = blunt({"k.cu": source}, {"k.cu": "-rdc=true"}, register_cost=True, verify=False)
    assert [cost.kernel for cost in result.kernel_costs] == ["k"]


@needs_nvcc
def test_a_kernel_that_is_never_instantiated_is_not_passed_over_in_silence(blunt):
    result = blunt({"k.cu": KERNELS}, {"k.cu": "-DNAME=1"}, register_cost=True, verify=False)
    assert result.notes == ["no register cost to show: nvcc compiled no kernel that changed"]
