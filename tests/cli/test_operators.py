import json

import pytest

import cpprewrite
from cpprewrite.engine.analysis import operators as searches
from support import analysis_of, write_tree
from workspace import HAZARD

TORCH = "#include <torch/extension.h>\n"
GRID = """\
__global__ void zero(float* x, int rows, int cols) {
  const int r = blockIdx.x;
  for (int c = threadIdx.x; c < cols; c += blockDim.x) x[r * cols + c] = 0;
}
void clear(at::Tensor x) {
  TORCH_CHECK(x.dim() == 2 && x.is_contiguous());
  zero<<<x.size(0), 256>>>(x.data_ptr<float>(), x.size(0), x.size(1));
}
"""
LAUNCH = """\
__global__ void row(float* x) { x[static_cast<int64_t>(blockIdx.y) * 32 + threadIdx.x] = 0; }
void by_row(at::Tensor x) {
  TORCH_CHECK(x.dim() == 2 && x.is_contiguous() && x.size(1) == 32);
  row<<<dim3(1, x.size(0)), 32>>>(x.data_ptr<float>());
}
"""
REFUSES = """\
__global__ void narrow(float* x, int n) {
  const int i = blockIdx.x * 256 + threadIdx.x;
  if (i < n) x[i] = 0;
}
void refuses(at::Tensor x) {
  TORCH_CHECK(x.numel() > 0 && x.numel() <= (1 << 30));
  narrow<<<(x.numel() + 255) / 256, 256>>>(x.data_ptr<float>(), x.numel());
}
"""
COPES = """\
__global__ void wide(float* x, int64_t n) {
  for (int64_t i = blockIdx.x * 256 + threadIdx.x; i < n; i += 1024 * 256) x[i] = 0;
}
void copes(at::Tensor x) { wide<<<1024, 256>>>(x.data_ptr<float>(), x.numel()); }
"""
HANDS_ON = "void hands_on(at::Tensor x) { elsewhere<<<1, 1>>>(x.data_ptr<float>()); }\n"
LAST = "float last(const float* p, int rows, int cols) { return p[rows * cols - 1]; }\n"


def bound(*names):
    lines = "".join(f'  m.def("{name}_op", &{name});\n' for name in names)
    return f"PYBIND11_MODULE(ext, m) {{\n{lines}}}\n"


def rows(workspace, *arguments):
    ran = workspace.run("operators", "--format", "json", *arguments)
    assert ran.status != 2, ran.err
    return json.loads(ran.raw)["operators"]


def verdicts(workspace, *arguments):
    return [(row["name"], row["verdict"]) for row in rows(workspace, *arguments)]


@pytest.fixture
def extension(workspace):
    source = TORCH + COPES + REFUSES + HANDS_ON + GRID + LAUNCH
    return workspace.write(
        {"a.cu": source + bound("copes", "refuses", "hands_on", "clear", "by_row")}
    )


def test_the_four_verdicts_come_worst_first(extension):
    assert verdicts(extension) == [
        ("by_row_op", "breaks"),
        ("clear_op", "breaks"),
        ("hands_on_op", "unknown"),
        ("refuses_op", "guarded"),
        ("copes_op", "safe"),
    ]


def test_text_gives_the_witness_and_a_summary(extension):
    ran = extension.run("operators")
    assert ran.status == 1
    assert "a.cu:19: clear_op: breaks at 8 GiB\n     witness: x.size(0) = 46," in ran.out
    assert "kernels: zero\n" in ran.out and "`elsewhere` is out of view" in ran.out
    assert "5 operators: 2 breaks, 1 unknown, 1 guarded, 1 safe." in ran.err
    assert extension.run("operators", "--exit-zero").status == 0


def test_only_an_operator_that_breaks_fails_the_run(workspace):
    assert "No operator is defined" in workspace.write({"a.cc": "int x;\n"}).run("operators").err
    workspace.write({"a.cu": TORCH + COPES + HANDS_ON + bound("copes", "hands_on")})
    assert workspace.run("operators").status == 0


def test_markdown_has_one_row_an_operator_whatever_the_file_is_called(workspace):
    ran = workspace.write({"a|b.cu": TORCH + GRID}).run("operators", "--format", "markdown")
    _, _, row = ran.out.splitlines()
    assert row.startswith("| `clear` | breaks at 8 GiB | `x.size(0)` = 46,")
    assert row.replace("\\|", "").count("|") == 6


@pytest.mark.parametrize(
    "registration",
    [
        'PYBIND11_MODULE(ext, m) { m.def("wipe", &clear, "Zeroes it", py::arg("x")); }',
        'TORCH_LIBRARY(ext, m) { m.def("wipe", clear); }',
        'TORCH_LIBRARY_IMPL(ext, CUDA, m) { m.impl("wipe", TORCH_FN(clear)); }',
        'TORCH_LIBRARY(ext, m) {\n  m.def("wipe(Tensor x) -> ()");\n'
        '  m.impl("wipe", torch::kCUDA, &clear);\n}',
        'static auto registry = torch::RegisterOperators().op("ext::wipe", &clear);',
        'PYBIND11_MODULE(ext, m) { m.def("wipe", torch::wrap_pybind_function(clear), "doc"); }',
        'PYBIND11_MODULE(ext, m) { m.def("wipe", static_cast<void (*)(at::Tensor)>(&clear)); }',
        'TORCH_LIBRARY(ext, m) { m.def("wipe(Tensor x) "\n "-> ()", &clear); }',
        'void bind(torch::Library& m) { m.impl("wipe.out", dispatch(kCUDA, TORCH_FN(clear))); }',
    ],
)
def test_pytorch_entry_points(workspace, registration):
    binding = f"{TORCH}void clear(at::Tensor x);\n{registration}\n"
    (row,) = rows(workspace.write({"a.cu": TORCH + GRID + COPES, "bind.cc": binding}))
    assert (row["name"], row["path"], row["verdict"]) == ("wipe", "a.cu", "breaks")


@pytest.mark.parametrize(
    "registration, name",
    [
        ("PD_REGISTER_KERNEL(wipe, CPU, ALL_LAYOUT, phi::WipeKernel, float) {}", "wipe"),
        (
            "PD_REGISTER_KERNEL_FOR_ALL_BACKEND_DTYPE(wipe,\n ALL_LAYOUT, WipeKernel) {}",
            "wipe",
        ),
        ('PD_BUILD_OP(wipe)\n  .Inputs({"X"})\n  .SetKernelFn(PD_KERNEL(WipeKernel));', "wipe"),
        ("PD_BUILD_GRAD_OP(wipe).SetKernelFn(PD_KERNEL(WipeKernel));", "WipeKernel"),
    ],
)
def test_paddle_entry_points(workspace, registration, name):
    source = """\
void WipeKernel(const DenseTensor& x, float* out) {
  int n = x.numel();
  for (int i = 0; i < n; ++i) out[i] = 0;
}
void Unregistered(const DenseTensor& x, float* out) { int n = x.numel(); out[n - 1] = 0; }
"""
    workspace.write({"a.cc": f"{source}{registration}\n"})
    assert verdicts(workspace, "--profile", "paddle") == [(name, "breaks")]


@pytest.mark.parametrize(
    "registration",
    [
        "IMPL_OP_OPTILING(Wipe).Tiling(Plan).TilingParse<Info>(Prepare);",
        "IMPL_OP_OPTILING(Wipe)\n    .TilingParse<Info>(Prepare)\n    .Tiling(optiling::Plan);",
        "IMPL_OP_INFERSHAPE(Wipe).InputsDataDependency({0, 1}).InferShape(Plan);",
        "IMPL_OP(Other).InferDataType(Prepare);\nIMPL_OP(Wipe).Tiling(Plan);",
    ],
)
def test_cann_entry_points(workspace, registration):
    source = """\
static ge::graphStatus Plan(gert::TilingContext* context) {
  uint32_t total = context->GetInputShape(0)->GetStorageShape().GetShapeSize();
  context->SetBlockDim(total / 256);
  return ge::GRAPH_SUCCESS;
}
static ge::graphStatus Prepare(gert::TilingParseContext* context) { return ge::GRAPH_SUCCESS; }
"""
    assert verdicts(workspace.write({"a.cpp": f"{source}{registration}\n"})) == [("Wipe", "breaks")]


def test_a_tiling_class_that_is_chosen_at_run_time_is_out_of_view(workspace):
    source = """\
ge::graphStatus Plan(gert::TilingContext* context) {
  return TilingRegistry::GetInstance().DoTilingImpl(context);
}
IMPL_OP_OPTILING(Wipe).Tiling(Plan);
"""
    assert verdicts(workspace.write({"a.cpp": source})) == [("Wipe", "unknown")]


@pytest.mark.parametrize(
    "code",
    [
        "void run(at::Tensor x);",
        "void work(at::Tensor x);\nvoid run(at::Tensor x) { work(x); }",
        "void run(at::Tensor x) { stranger(x.data_ptr<float>(), x.numel()); }",
        "void run(at::Tensor x) { x.size(0) @ ) ]; }",
        "void f(float* p) { p[0] = @ ) 1; }\nvoid run(at::Tensor x) { f(x.data_ptr<float>()); }",
    ],
)
def test_code_that_cannot_be_seen_is_never_safe(workspace, code):
    workspace.write({"a.cu": f"{TORCH}{code}\n", "bind.cc": TORCH + bound("run")})
    assert verdicts(workspace) == [("run_op", "unknown")]


def test_a_file_that_cannot_be_read_is_listed_as_unknown(workspace):
    workspace.write({"a.cu": TORCH + COPES, "b.cu": GRID.encode("utf-16")})
    assert verdicts(workspace) == [("b.cu", "unknown"), ("copes", "safe")]


def test_a_site_past_the_memory_is_skipped_with_its_figure(workspace):
    workspace.write({"a.cu": TORCH + GRID})
    (row,) = rows(workspace, "--memory", "4GiB")
    assert row["verdict"] == "safe" and "more than 4 GiB" in row["reason"]
    report = workspace.report("--memory", "4GiB")
    assert report["findings"] == []
    assert any("takes 8 GiB" in site["reason"] for site in report["skipped"])
    assert verdicts(workspace, "--memory", "16GiB") == [("clear", "breaks")]
    assert "memory" in workspace.error("operators", "--memory", "plenty")
    assert "80GiB" in workspace.error("check", "--memory", "80")


def test_a_verdict_shows_the_bounds_that_it_rests_on(workspace):
    assert verdicts(workspace.write({"a.cc": LAST})) == [("last", "breaks")]
    workspace.write({"cpprewrite.toml": "[bounds]\nrows = 4096\ncols = 8192\n"})
    (row,) = rows(workspace)
    assert (row["verdict"], row["bounds"]) == ("safe", ["cols", "rows"])
    for format in ("text", "markdown"):
        ran = workspace.run("operators", "--format", format)
        assert "8,192, `rows`" in ran.out and "warning" not in ran.err


@pytest.mark.parametrize(
    "key, why",
    [
        ("batch", ""),
        ("Params::batch", ""),
        ("bacth", "the tree has no `bacth`"),
        ("commented", "the tree has no `commented`"),
        ("Other::batch", "no class `Other` declares a member `batch`; try `Params`"),
        ("p.batch", "a key is a name, or `Class::member`"),
    ],
)
def test_a_bound_that_matches_nothing_gets_a_warning(workspace, key, why):
    source = "struct Params { int batch; };\nstruct Other { int rows; };  // commented\n"
    workspace.write({"a.cc": source, "cpprewrite.toml": f'[bounds]\n"{key}" = 8\n'})
    notes = [f"`{key}` in [bounds] matches nothing: {why}"] * bool(why)
    assert cpprewrite.check(jobs=1).notes == cpprewrite.diff(jobs=1).notes == notes
    for command in ("check", "operators", "diff"):
        warnings = [line for line in workspace.run(command).err.splitlines() if "warning" in line]
        assert warnings == [f"warning: {note}" for note in notes]


def test_verdicts_are_cached_until_what_they_rest_on_changes(workspace, monkeypatch):
    kernel, host = GRID.split("void clear")
    files = {"k.cuh": kernel, "a.cu": f'{TORCH}#include "k.cuh"\nvoid clear{host}{bound("clear")}'}
    workspace.write(files | {"b.cu": TORCH + COPES})
    judged, search = [], searches.registered

    def registered(file, facts):
        judged.append(file.path)
        return search(file, facts)

    monkeypatch.setattr(searches, "registered", registered)
    first = cpprewrite.operators(jobs=1)
    assert [(each.name, each.verdict) for each in first] == [("clear_op", "breaks")]
    judged.clear()
    assert cpprewrite.operators(jobs=1) == first and not judged
    workspace.write({"k.cuh": "\n" + kernel})
    (moved,) = cpprewrite.operators(jobs=1)
    assert "k.cuh:4" in moved.reason and "b.cu" not in judged
    assert [moved] == cpprewrite.operators(jobs=1, cache=False)


def test_findings_are_grouped_by_operator_worst_first(workspace):
    workspace.write({"a.cu": TORCH + GRID + LAUNCH})
    lines = workspace.run("check").out.splitlines()
    headings = [line.partition(":")[0] for line in lines if line.startswith("==")]
    assert headings == ["== by_row", "== clear"]
    by_path = workspace.run("check", "--sort", "path").out
    assert "==" not in by_path and by_path.index("a.cu:4:") < by_path.index("a.cu:13:")
    assert workspace.places()[-1] == "a.cu:13"


def test_findings_of_other_rules_have_no_headings(workspace):
    workspace.write({"a.cc": HAZARD + "struct S {\n  S() {}\n  int n;\n};\n"})
    assert workspace.run("check", "--select", "member-init").out.startswith("a.cc:")


def test_every_format_carries_the_witness(workspace):
    workspace.write({"a.cu": TORCH + LAUNCH})
    assert "witness: x.size(0) = 65,536" in workspace.run("check").out
    annotation = workspace.run("check", "--format", "github").out
    assert "%0AOperator: by_row%0AWitness: x.size(0) = 65,536" in annotation
    (result,) = json.loads(workspace.run("check", "--format", "sarif").raw)["runs"][0]["results"]
    assert "\nWitness: x.size(0) = 65,536" in result["message"]["text"]
    assert result["properties"]["witness"] == workspace.report()["findings"][0]["witness"]


def test_the_project_may_register_through_its_own_macros(tmp_path):
    macros = """\
#define EXPORT(name) m.def(#name, &name)
#define EXPORT_BOTH(first, second) EXPORT(first); m.def("as_" #second, &second)
"""
    module = '#include "macros.h"\nPYBIND11_MODULE(ops, m) { EXPORT_BOTH(clear, copes); }\n'
    write_tree(tmp_path, {"macros.h": macros, "ops.cu": TORCH + GRID + COPES, "module.cc": module})
    found = analysis_of(tmp_path, profile="pytorch").operators()
    assert [(each.name, each.verdict) for each in found] == [
        ("clear", "breaks"),
        ("as_copes", "safe"),
    ]


@pytest.mark.parametrize(
    "above",
    [
        "#define FAIL_UNLESS(test) \\\n  STRANGERS_CHECK(test)\n",
        "// " + "long " * 30 + "REMARK\n",
        "/* A remark\n   in CAPITALS */\n",
    ],
)
def test_what_stands_above_an_operator_is_no_part_of_its_head(tmp_path, above):
    source = f"{TORCH}{above}void count(at::Tensor x) {{ int n = x.numel(); }}\n{bound('count')}"
    found = analysis_of(write_tree(tmp_path, {"a.cu": source}), profile="pytorch").operators()
    assert [(each.name, each.verdict) for each in found] == [("count_op", "breaks")]


def test_a_kernel_is_followed_through_a_variable_and_a_cast(tmp_path):
    source = f"""{TORCH}template <typename T> __global__ void fill(T* x) {{ x[threadIdx.x] = 0; }}
void run(float* x) {{
  auto kernel = fill<float>;
  void* arguments[] = {{&x}};
  cudaLaunchKernel((void*)kernel, dim3(1), dim3(128), arguments, 0, 0);
}}
"""
    [found] = analysis_of(write_tree(tmp_path, {"a.cu": source}), profile="pytorch").operators()
    assert (found.verdict, found.kernels) == ("safe", ("fill",))


@pytest.mark.parametrize("typed", ["if (x.dim() > 2) {", "/*"])
def test_a_half_typed_operator_is_unknown(workspace, typed):
    code = COPES.replace("{ wide<<<", f"{{\n  {typed}\n  wide<<<")
    workspace.write({"a.cu": TORCH + code, "bind.cc": bound("copes")})
    assert verdicts(workspace) == [("copes_op", "unknown")]


@pytest.mark.parametrize(
    "body, verdict",
    [
        ("LAUNCH_KERNEL(x);", "unknown"),
        ("Engine engine; engine.run(x);", "unknown"),
        ("Engine engine(x.data_ptr<float>(), x.numel());", "unknown"),
        ("CHECK_INPUT(x);", "safe"),
        ("std::vector<at::Tensor> kept; kept.push_back(x);", "safe"),
        ("at::Tensor y = at::empty_like(x); y.copy_(x);", "safe"),
    ],
)
def test_a_macro_or_a_class_out_of_view_may_do_anything(workspace, body, verdict):
    workspace.write({"a.cu": f"{TORCH}void op(at::Tensor x) {{ {body} }}\n{bound('op')}"})
    assert verdicts(workspace) == [("op_op", verdict)]


def test_each_name_of_a_function_is_an_operator(workspace):
    binding = 'PYBIND11_MODULE(ext, m) { m.def("wipe", &clear); m.def("blank", &clear); }\n'
    workspace.write({"a.cu": TORCH + GRID + binding})
    assert verdicts(workspace) == [("blank", "breaks"), ("wipe", "breaks")]


def test_a_bound_on_a_parameter_holds_of_its_argument(workspace):
    code = """\
static void fill(float* p, int head_dim) { for (int i = 0; i < head_dim; ++i) p[i] = 0; }
void op(at::Tensor x) { fill(x.data_ptr<float>(), x.size(1)); }
"""
    workspace.write({"a.cc": TORCH + code + bound("op")})
    assert verdicts(workspace) == [("op_op", "breaks")]
    (found,) = cpprewrite.operators(bounds={"head_dim": 512})
    assert (found.verdict, found.bounds) == ("safe", ("head_dim",))


def test_an_alias_goes_with_the_size_that_it_cuts(workspace):
    code = '#include "a.h"\nint64_t op(at::Tensor x) {\n  idx_t n = x.numel();\n  return n;\n}\n'
    workspace.write({"a.h": TORCH + "using idx_t = int;\n", "a.cc": code + bound("op")})
    assert [each.path for each in cpprewrite.check().findings] == ["a.cc"]
    (alone,) = cpprewrite.check("a.h").findings
    assert alone.witness.bytes == 8 << 30
    assert cpprewrite.check(memory="1GiB").findings == []
