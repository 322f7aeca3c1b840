"""Compiles the rewritten code against CCCL 2.8 and nvcc's own 3.x, and runs its host part."""

import importlib.util
import re
import subprocess
from pathlib import Path

import pytest

from cccl_catalog import CATALOG
from support import NVCC, analysis_of, apply_fixes, needs_nvcc, write_tree

SAMPLE = Path(__file__).with_name("removed_apis.cuh").read_text()
VARIANTS = ("plain", "shared", "recent")
# Gone before 2.8, so the original gets it from the command line.
OLDER_MACRO = "__thrust_exec_check_disable__"
# Template arguments that no call can deduce from `Any`.
EXPLICIT = {
    r"Device(Segmented)?(Radix)?Sort::\w*Keys\w*": "<int>",
    r"Device(Segmented)?(Radix)?Sort::\w*Pairs\w*": "<int, int>",
    r"DeviceHistogram::Multi\w+": "<4, 3, Any, int, int, Any>",
    r"DeviceHistogram::\w+": "<Any, int, int, Any>",
}
CLASS_ARGUMENTS = {
    "DeviceRleDispatch": "int*, int*, int*, int*, Same, int",
    "DispatchAdjacentDifference": "int*, int*, Add, int, MAY_ALIAS, READ_LEFT",
    "DispatchMergeSort": "int*, int*, int*, int*, unsigned, Same",
    "DispatchRadixSort": "true, int, int, unsigned",
    "DispatchReduce": "int*, int*, unsigned, Add",
    "DispatchReduceByKey": "int*, int*, int*, int*, int*, Same, Add, int",
    "DispatchScan": "int*, int*, Add, cub::NullType, long",
    "DispatchScanByKey": "int*, int*, int*, Same, Add, int, int",
    "DispatchSegmentedRadixSort": "false, int, int, int*, int*, int",
    "DispatchSegmentedReduce": "int*, int*, int*, int*, int, Add",
    "DispatchSegmentedSort": "true, int, int, int, int*, int*",
    "DispatchSelectIf": "int*, int*, int*, int*, cub::NullType, cub::NullType, int, SELECT",
    "DispatchThreeWayPartitionIf": "int*, int*, int*, int*, int*, Same, Same, int",
    "DispatchUniqueByKey": "int*, int*, int*, int*, int*, Same, int",
}
SIGNATURES = """\
#include <cub/cub.cuh>
#include <cub/block/block_raking_layout.cuh>
#include <cub/block/block_shuffle.cuh>
namespace VARIANT {
#if CUB_VERSION < 300000
constexpr bool MAY_ALIAS = true, READ_LEFT = true, SELECT = false;
#else
constexpr auto MAY_ALIAS = cub::MayAlias::Yes;
constexpr auto READ_LEFT = cub::ReadOption::Left;
constexpr auto SELECT = cub::SelectImpl::Select;
#endif
struct Any { template <typename T> operator T&() const; };
using Same = ::cuda::std::equal_to<>;
using Add = ::cuda::std::plus<>;
extern Any any;
extern cudaStream_t stream;
extern int* pointer;
extern cub::DoubleBuffer<int> buffer;
%s
}
"""


def with_architecture(name, change):
    def argument(parameter):
        type_ = parameter.split()[0]
        return {"typename": "int", "int": "32"}.get(type_, f"{qualified(type_)}{{}}")

    def qualified(type_):
        return f"cub::{type_}" if type_[0].isupper() else type_

    return f"{name}<{', '.join(map(argument, change['now'][: change['position']]))}, 800>"


def with_flag(name, count):
    """An unevaluated call, which picks its overload and instantiates no kernel."""
    owner, _, function = name.removeprefix("cub::").partition("::")
    callee = f"cub::{owner}"
    callee += f"<{CLASS_ARGUMENTS[owner]}>" if owner in CLASS_ARGUMENTS else ""
    callee += f"::{function}" * bool(function)
    callee += next((text for key, text in EXPLICIT.items() if re.search(key, name)), "")
    values = [*["any"] * (count - 3), "Same()" if function == "If" else "any"]
    if "<int" in callee and owner not in CLASS_ARGUMENTS:
        keys = 1 + ("Pairs" in function)
        is_buffered = count == min(CATALOG.calls[name]["flag"])
        given = ["buffer"] * keys if is_buffered else ["pointer"] * 2 * keys
        values[2 : 3 + len(given)] = [*given, "1"]
    if function.startswith("Multi"):
        values[3] = "&pointer"
    return f"decltype({callee}({', '.join(values)}, stream, false))"


def signatures():
    """A use of each trailing argument that the headers say went."""
    types = [
        with_architecture(name, change)
        for name, change in CATALOG.parameters.items()
        if "ARCH" in change["parameter"]
    ]
    types += [
        with_flag(name, n) for name, row in CATALOG.calls.items() for n in row.get("flag", ())
    ]
    return [f"using Type{number} = {type_};" for number, type_ in enumerate(types)]


@pytest.fixture(scope="module")
def cccl_2():
    spec = importlib.util.find_spec("nvidia") and importlib.util.find_spec("nvidia.cuda_cccl")
    if not spec:
        pytest.skip("nvidia-cuda-cccl-cu12 is not installed")
    return f"-I{spec.submodule_search_locations[0]}/include"


def output_of(root, names, *flags):
    headers = [path.relative_to(root) for name in names for path in root.glob(f"{name}/s*.cuh")]
    includes = "".join(f'#include "{header}"\n' for header in headers)
    calls = "".join(f"{name}::run();" for name in names)
    (root / "main.cu").write_text(f"{includes}int main() {{ {calls} }}\n")
    command = [NVCC, "-std=c++17", "-arch=compute_80", "-w", *flags, "main.cu", "-o", "main"]
    built = subprocess.run(command, cwd=root, capture_output=True, text=True)
    assert built.returncode == 0, "\n".join(re.findall(".*error.*\n.*", built.stderr)[:30])
    return subprocess.run([root / "main"], capture_output=True, text=True, check=True).stdout


def test_the_compiled_samples_hold_every_fix(tmp_path):
    files = {"sample.cuh": SAMPLE, "signatures.cuh": SIGNATURES % "\n".join(signatures())}
    found = analysis_of(write_tree(tmp_path, files), select=("cccl3",)).report().findings
    fixed = [finding for finding in found if finding.fix]
    texts = {re.sub(r"#include|[\s<>]", "", files[f.path][f.start : f.end]) for f in fixed}
    rows = {**CATALOG.names, **CATALOG.headers, **CATALOG.reshaped}
    rows |= {name.rpartition("::")[2]: row for name, row in CATALOG.members.items()}
    assert {name for name, row in rows.items() if "advice" not in row} <= texts
    lines = {finding.line for finding in fixed if finding.path == "signatures.cuh"}
    assert len(lines) == len(signatures())


@needs_nvcc
def test_results_are_the_same_on_both_versions(tmp_path, cccl_2):
    for name in ("original", *VARIANTS):
        # HIP has no form of that macro.
        text = SAMPLE.replace(OLDER_MACRO, "") if name == "shared" else SAMPLE
        write_tree(tmp_path, {f"{name}/sample.cuh": text.replace("VARIANT", name)})
    for name in ("original", "plain"):
        text = SIGNATURES.replace("VARIANT", name) % "\n".join(signatures())
        write_tree(tmp_path, {f"{name}/signatures.cuh": text})

    options = {"shared": {"cccl-hip": True}, "recent": {"cccl-oldest": "3.0"}}
    for name in VARIANTS:
        result = apply_fixes(tmp_path / name, select=("cccl3",), options=options.get(name, {}))
        assert result.remaining == []
        # Each variant has a header of its own, and all go into one program.
        for path in (tmp_path / name).iterdir():
            path.write_text(re.sub(r"(cub|thrust)_compat", rf"\1_{name}", path.read_text()))

    on_cccl_2 = output_of(
        tmp_path, ["original", *VARIANTS[:2]], cccl_2, f"-D{OLDER_MACRO}="
    ).splitlines()
    expected = on_cccl_2[: len(on_cccl_2) // 3]
    assert len(expected) == SAMPLE.count("  show(")
    assert on_cccl_2 == expected * 3
    assert output_of(tmp_path, VARIANTS).splitlines() == expected * 3


ITERATOR = "cub::ConstantInputIterator<P>"
PAIR = "cub::ArrayWrapper<int, 2>"
# Each is a project of its own, since a class is replaced in all of a project or none of it.
SPELLINGS = [
    f"int f({ITERATOR} a, bool c) {{ auto b = a + 1; return b->x + a++->x + (c ? a : b)->x; }}",
    f"int f(P p) {{ auto it = {ITERATOR}(p); return it->next->x + std::move(it)->x; }}",
    f"#define ITERATOR {ITERATOR}\nint f(ITERATOR it) {{ return it->x; }}",
    "using namespace cub;\nint f(ConstantInputIterator<P> it) { return it->x; }",
    "template <int32_t N> void g(cub::ArrayWrapper<int, N>);\nvoid f(PAIR a) { g(a); }",
    "template <template <class, int> class W> void g(W<int, 2>);\nvoid f(PAIR a) { g(a); }",
    "int f(std::vector<PAIR> pairs) { return pairs[0].array[1]; }",
    "#define TWO_INTS PAIR\nint f(TWO_INTS pair) { return pair.array[1]; }",
    "struct D : PAIR { int first() { return array[0]; } };",
    "struct D : cub::Int2Type<2> { int two() { return VALUE; } };",
    "using cub::WarpExchange;\nconstexpr int kSm = 800;\nWarpExchange<int, 4, 32, kSm>* p;",
]


@needs_nvcc
def test_safe_fixes_compile_however_the_class_is_spelled(tmp_path, cccl_2):
    names = [f"project{number}" for number in range(len(SPELLINGS))]
    for name, code in zip(names, SPELLINGS, strict=True):
        text = f"#include <cub/cub.cuh>\n#include <vector>\nnamespace {name} {{\n"
        text += f"struct P {{ int x; P* next; }};\n{code.replace('PAIR', PAIR)}\n}}\n"
        write_tree(tmp_path, {f"{name}/a.cuh": text})
    write_tree(tmp_path, {"main.cu": "".join(f'#include "{name}/a.cuh"\n' for name in names)})
    command = [NVCC, "-std=c++17", "-arch=compute_80", "-w", "-ptx", "main.cu"]
    subprocess.run([*command, cccl_2], cwd=tmp_path, check=True)
    for name in names:
        assert apply_fixes(tmp_path / name, select=("cccl3",), fixes="safe").remaining == []
        for path in (tmp_path / name).iterdir():
            path.write_text(path.read_text().replace("cub_compat", f"cub_{name}"))
    subprocess.run([*command, cccl_2], cwd=tmp_path, check=True)
    subprocess.run(command, cwd=tmp_path, check=True)


def test_hip_still_gets_hipcub(tmp_path):
    source = """\
#ifdef __HIPCC__
#include <hipcub/hipcub.hpp>
namespace cub = hipcub;
#else
#include <cub/cub.cuh>
#endif
static_assert(cub::TransformInputIterator<int, cub::Sum, int*>::is_hip);
"""
    stand_in = """namespace hipcub {
struct Sum {};
template <class V, class Op, class It> struct TransformInputIterator { enum { is_hip = 1 }; };
}
"""
    root = write_tree(tmp_path, {"src/a.cu": source, "rocm/hipcub/hipcub.hpp": stand_in})
    apply_fixes(root / "src", select=("cccl3",))
    assert (
        "cub_compat::TransformInputIterator<int, cub_compat::Sum" in (root / "src/a.cu").read_text()
    )
    command = ["g++", "-std=c++17", "-fsyntax-only", "-D__HIPCC__", "-Irocm", "-xc++", "src/a.cu"]
    subprocess.run(command, cwd=root, check=True)
