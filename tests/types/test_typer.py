from pathlib import Path

from cpprewrite.semantics.clang import adapter
from cpprewrite.semantics.clang.build import Unit
from cpprewrite.semantics.clang.flags import Flags
from cpprewrite.semantics.typesys.types import builtin_type

HERE = Path(__file__).parent


def test_integer_expressions_get_the_types_that_libclang_gives(facts_of):
    unit = Unit("expressions.cc", Flags(language="c++"))
    exact = adapter.parse(HERE, unit, {}, describe=unit.path)
    assert not exact.diagnostics
    facts = facts_of({"a.cc": (HERE / unit.path).read_text()})
    wrong, compared = [], 0
    for node in facts.view.open("a.cc").root.walk():
        wanted = builtin_type(exact.types.get((node.start, node.end), "").removeprefix("const "))
        is_expression = node.kind.endswith(("_expression", "literal")) or node.kind == "identifier"
        if wanted and wanted.is_integer and is_expression:
            found, compared = facts.type_of(node), compared + 1
            if not found.is_integer or (found.bits, found.signed) != (wanted.bits, wanted.signed):
                wrong.append(f"{node!r}: {found}, not {wanted}")
    assert not wrong, "\n".join(wrong)
    assert compared > 250


def test_what_rests_on_a_template_parameter_or_a_missing_header_is_unknown(mistyped):
    source = """
template <class T, int N> void f(T t, typename T::size_type n, missing_t m, Missing holder) {
  is("?", t + 1); is("?", n); is("?", m * 2); is("?", holder.field); is("?", missing(1));
  is("i32", N); is("i64", static_cast<long>(t)); is("u64", sizeof(T));
}"""
    assert not mistyped(source)


def test_declarations_that_disagree_give_no_type(mistyped):
    header = "#ifdef BIG\nusing Index = long;\n#else\nusing Index = int;\n#endif\n"
    headers = {"i.h": header, "x.h": "extern int count;", "y.h": "extern long count;"}
    assert not mistyped('void f(Index i) { is("?", i); is("?", count); }', headers)


def test_the_included_header_is_preferred_to_a_namesake(mistyped):
    headers = {"x.h": "extern int count;", "y.h": "extern long count;"}
    assert not mistyped('#include "y.h"\nvoid f() { is("i64", count); }', headers)


def test_cycles_end(mistyped):
    source = """using A = B; using B = A; struct C : C {}; constexpr auto k = k;
auto g() { return g(); }
void f(A a, C c) { auto x = x; is("?", a); is("?", c.n); is("?", k); is("?", g()); is("?", x); }"""
    assert not mistyped(source)


def test_cuda(mistyped):
    source = """__global__ void k(int i, longlong2 pair, dim3 grid) {
  is("u32", blockIdx.x * i); is("i32", warpSize); is("i64", pair.y); is("u32", grid.z);
  is("i64", __shfl_down_sync(~0u, pair.x, 1)); is("i32", atomicAdd(&i, 1u));
}"""
    assert not mistyped(source)


def test_a_profile_types_a_framework_that_is_not_under_the_root(mistyped):
    additions = {
        "types": {"fw::Index": "ptrdiff_t"},
        "results": {"int": ["View32::size"], "View32": ["view32"], "size_t": ["fw::bytes"]},
    }
    source = """void f(fw::Tensor t, fw::Index i, other::Index j) {
  auto view = t.view32<float, 2>();
  is("i64", t.numel()); is("i64", t.size(0)); is("i64", t.sizes()[1]); is("?", t.size());
  is("i32", view.size(0)); is("i16", t.data_ptr<short>()[0]); is("i64", i); is("Index", j);
  is("u64", fw::bytes(t)); is("?", other::bytes(t));
}"""
    assert not mistyped(source, additions=additions)


def test_an_alias_that_passes_on_a_name_has_the_type_that_it_leads_to(mistyped):
    source = """struct Base { using Offset = unsigned; };
struct Derived { using Offset = Base::Offset; void f(Offset n) { is("u32", n); } };
template <class Traits> struct Open { using Id = typename Traits::Id; int f(Id n) { is("?", n); } };
using Shape = outside::Shape;
void f(Shape shape) { is("Shape", shape); }"""
    assert not mistyped(source)
