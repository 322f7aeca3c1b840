"""Real code parses with no preprocessor, and the tree keeps every byte's place."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cpprewrite.semantics.project.profile import Profile
from cpprewrite.semantics.project.symbols import summarize
from cpprewrite.syntax import shapes
from cpprewrite.syntax.tree import MAX_DEPTH, MAX_FILE_BYTES, SourceFile, UnreadableSource

DIALECT = Profile("paddle").dialect
LAST = "int last(int n) {\n  return n;\n}\n"
PARSES = {
    "attribute macros": "PADDLE_API HOSTDEVICE inline int f(int* __restrict p UNUSED);",
    "lower-case attribute": "void f(const _ptr_ float* p) { g<_ptr_ float*>(p); }",
    "launch bounds": "__global__ void __launch_bounds__(256, 2) k(int n) { f<<<1, n>>>(); }",
    "loop macro": "__global__ void k(int n) {\n  CUDA_KERNEL_LOOP(i, n) {\n    f(i);\n  }\n}",
    "return as an argument": "int f(int n) {\n  CHECK_IF(n < 0, LOG(n), return -1);\n}",
    "type as an argument": "void f() {\n  LOCALS(const int64_t, ne)\n  LOCALS(size_t, nb)\n}",
    "macro as a type": "void f(RAND(State_t) * state) { RAND(State_t) own; }",
    "capitalised function": "void f();\nBEGIN_BLOCK\n"
    "template <> void GEMM_EX(int m, const float* a, int n);",
    "temporary of a dependent type": "void f() {\n  g();\n  typename K::Scan(s).Sum(x);\n}",
    "format macro": 'void f(long n) { printf("%" PRId64 " of %" PRId64 "\\n", n, n); }',
    "array designators": "static const T all[2] = {\n  [A] = {.n = 1},\n  [B] = {.n = 2},\n};",
    "braced defaults": "void f(const V& a = {}, V b = {1, 2});",
    "deprecation wrapper": 'X_DEPRECATED(X_API struct t* f(struct c* c, int n), "use g");',
    "dependent construction": "void f() { g(typename T::Params{1}, typename T::Coord{2}); }",
    "nested templates": "void f(std::optional<std::vector<std::unique_ptr<W>>> w, int a) {}",
    "nested templates in a constructor": "A::A(std::vector<std::unique_ptr<W>> w, int a) {}",
    "nested templates in a result": "std::vector<std::vector<std::pair<std::string, float>>>\n"
    "A::f(std::map<P, std::shared_future<std::unique_ptr<D>>>* p, const S& s) {}",
    "unknown attributes": "static __own_inline__ T f(T x) { __own_aligned__ int a[4]; }\n"
    "LIB_HOST Sizes g() { return {}; }\nstatic void LIB_CB h(int status) {}",
    "macro with no semicolon": 'int f() {\n  if (a) g();\n  else\n    FAIL("no")\n  return 1;\n}',
    "last statement of a macro": "void f() {\n  DISPATCH(t,\n    int a = 1;\n    g(a));\n}",
    "nested templates of a library": "void f() { using A = lib::L<lib::S<lib::I<4>, lib::I<8>>,"
    " lib::T<lib::_1, lib::I<4>>>; g(p, lib::L<lib::S<lib::I<4>, lib::I<8>>>{}); }",
    "attributes inside declarations": "class LIB_PUBLIC A : B { void f() LIB_FINAL {} };\n"
    "__global__ LIB_BOUNDS(256) void k(LIB_GRID_CONST const P p, float* LIB_NO_ALIAS q) {}",
    "attributes of lambdas": "void f() { g([&] LIB_GPU(int i) {}, [&](int i) LIB_HOT { h(); }); }",
    "cases as one argument": "void f() {\n  SWITCH(t, name,\n    TYPE_CASE(A, [&] { g(); })\n"
    "    TYPE_CASE(B, [&] { g(); })\n    TYPE_CASE(C, [&] { g(); }));\n}",
    "branch as an argument": "void f() {\n  SWITCH(t,\n    if (a) { g(); } else { h(); });\n}",
    "conditional argument": "void f() {\n  g(1,\n#ifdef A\n    2,\n#endif\n    3);\n}",
    "conditional else": "void f() {\n  if (a) {\n#if A\n  } else {\n    g();\n#endif\n  }\n}",
}


def parsed(source):
    return SourceFile("a.cu", source if isinstance(source, bytes) else source.encode(), DIALECT)


def functions(file):
    return [node.text for node in file.root.walk() if node.kind == "function_definition"]


@pytest.mark.parametrize("source", PARSES.values(), ids=PARSES)
def test_code_as_projects_write_it_parses(source):
    file = parsed(f"{source}\n{LAST}")
    assert file.unparsed == []
    assert functions(file)[-1] == LAST.strip()


def test_a_variable_with_a_product_is_no_prototype():
    file = parsed("void f(int n, int m) { dim3 grid(n * m); }")
    assert [n.text for n in file.root.walk() if n.kind == "binary_expression"] == ["n * m"]


def test_the_second_branch_of_a_split_statement_is_reported_as_unparsed():
    file = parsed("void f() {\n#if A\n  if (a) {\n#else\n  if (b) {\n#endif\n  }\n}\n")
    assert [file.text(*span).strip() for span in file.unparsed] == ["if (b) {"]


def test_unmatched_braces_cost_one_function_only():
    later = "".join(f"int f{i}(int n) {{\n  return n;\n}}\n" for i in range(200))
    file = parsed(f"void broken() {{\n  if (a) {{ {{\n  g();\n}}\n{later}")
    assert len(functions(file)) == 201
    assert file.line_of(file.unparsed[-1][1]) <= 4


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ("int a;".encode("utf-16"), "UTF-16"),
        (b"\x7fELF\0\0", "binary"),
        (b"// one\rint a;\r", "CR alone"),
        (b" " * (MAX_FILE_BYTES + 1), "larger than"),
    ],
    ids=["utf-16", "binary", "cr", "large"],
)
def test_a_file_that_cannot_be_read_names_the_cause(data, cause):
    with pytest.raises(UnreadableSource, match=cause):
        parsed(data)


def test_a_body_that_is_too_deep_is_refused_each_time():
    file = parsed(f"int f() {{ return {'(' * MAX_DEPTH}1{')' * MAX_DEPTH}; }}")
    for _ in range(2):
        with pytest.raises(UnreadableSource, match="nested"):
            functions(file)


PIECES = [*PARSES.values(), "/*", "*/", "//", '"', "'", "\\", "{", "}", "(", "#if A", "#endif"]


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(
    st.lists(st.sampled_from([p.encode() for p in PIECES] + ["注释".encode("gbk")]), max_size=8),
    st.sampled_from([b"\n", b"\r\n", b" "]),
)
def test_masking_keeps_offsets_and_names(pieces, separator):
    data = separator.join(pieces)
    file = parsed(data)
    assert len(file.code) == len(data)
    for node in file.root.walk():
        assert all(map(node.contains, node.children))


def test_an_outline_declares_what_the_whole_file_does():
    method = "struct S {\n  int f() const {\n    return inner;\n  }\n  int count;\n};\n"
    aligned = "struct alignas(8) Pair {\n  int first;\n};\n"
    for source in [*PARSES.values(), method, aligned]:
        data = f"{source}\n{LAST}".encode()
        outline = SourceFile("a.cu", data, DIALECT, outline=True)
        assert "return n" not in outline.code
        assert summarize(outline).symbols == summarize(parsed(data)).symbols
        assert set(summarize(parsed(data)).words.split()) <= set(summarize(outline).words.split())


def described(nodes):
    return [(n.kind, n.role, n.operator, n.start, n.end, len(n.children)) for n in nodes]


def by_children(node):
    return [node, *(below for child in node.children for below in by_children(child))]


@pytest.mark.parametrize("source", PARSES.values(), ids=PARSES)
def test_the_nodes_are_the_same_however_they_are_reached(source):
    data = f"// note\n{source}\nvoid g(int n) {{ dim3 grid(n * n, -n); }}".encode()
    file, kinds = parsed(data), frozenset({"identifier", "binary_expression"})
    expected = described(by_children(file.root))
    copy = SourceFile.unpacked("a.cu", data, file.packed())
    assert (copy.comments, copy.directives) == (file.comments, file.directives)
    found = list(copy.find(kinds))
    assert found == [node for node in copy.root.walk() if node.kind in kinds]
    assert described(copy.root.walk()) == expected
    copy.release_nodes()
    assert described(copy.root.walk()) == expected


def test_a_line_comment_goes_on_past_a_backslash():
    file = parsed(b"// a \\\r\nb \\\nc\r\nint n;")
    assert [file.text(*span) for span in file.comments] == ["// a \\\r\nb \\\nc"]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("", True),
        (PARSES["conditional argument"], True),
        ("void f() {\n  g(;\n}", True),
        (PARSES["deprecation wrapper"], False),
        ("struct alignas(8) {\n  int first;\n} pair;", False),
    ],
)
def test_the_whole_tree_stands_in_for_the_outline_only_where_they_agree(source, expected):
    data = f"{source}\n{LAST}".encode()
    whole = parsed(data)
    assert whole.declares_as_its_outline() == expected
    if expected:
        assert summarize(whole) == summarize(SourceFile("a.cu", data, DIALECT, outline=True))


def test_what_encloses_a_node_does_not_depend_on_its_depth():
    inner = " + ".join(["g(a)"] * 80)
    source = f"int f(int a) {{ return h([&] {{ return {inner}; }}){' * a' * 80}; }}"
    nodes = list(SourceFile("a.cc", source.encode()).root.walk())
    for kinds in (("function_definition",), shapes.FUNCTIONS, ("call_expression",), ("ERROR",)):
        for node in (*nodes[::7], *reversed(nodes)):
            expected = [outer for outer in node.ancestors() if outer.kind in kinds]
            assert list(shapes.around(node, *kinds)) == expected
    statements = [shapes.statement_of(node).code[:8] for node in nodes if node.code == "g"]
    assert statements == ["return g"] * 80


@pytest.mark.parametrize(
    ("test", "operators"),
    [
        ("i < size<0, 1>(tile)", ["<"]),
        ("i < std::min<T>(a, b) && j <= n", ["&&", "<", "<="]),
        ("i < Tile<4>::rows && j < size<1>(tile)", ["&&", "<", "<"]),
        ("i < n && j > (k)", ["&&", "<", ">"]),
        ("make < pair<int, int> > (k)", []),
    ],
)
def test_a_comparison_is_told_from_template_arguments(test, operators):
    file = SourceFile("a.cu", f"void f() {{ if ({test}) g(); }}".encode())
    assert not file.unparsed
    assert [each.operator for each in file.find(frozenset({"binary_expression"}))] == operators


@pytest.mark.parametrize(
    ("expression", "operators", "casts"),
    [
        ("(a) + (b) * (c)", ["+", "*"], 0),
        ("(a) - (b) * (c)", ["-", "*"], 0),
        ("(a) & (b)", ["&"], 0),
        ("(index_t) - b * c", ["*"], 1),
    ],
)
def test_a_bracketed_operand_is_told_from_a_cast(expression, operators, casts):
    file = SourceFile("a.cu", f"int f() {{ return {expression}; }}".encode())
    assert [each.operator for each in file.find(frozenset({"binary_expression"}))] == operators
    assert len(list(file.find(frozenset({"cast_expression"})))) == casts
    assert "b" in [each.code for each in file.find(frozenset({"identifier"}))]
