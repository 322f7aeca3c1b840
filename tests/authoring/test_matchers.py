import pytest

from cpprewrite.api import SourceFile, matchers, pattern

m = matchers


def found(matcher, code):
    file = SourceFile("a.cu", f"void f() {{ {code} }}".encode())
    assert not file.unparsed
    return [
        (node.text, {name: value.text for name, value in captures.items()})
        for node, captures in matcher.find_all(file.root)
    ]


@pytest.mark.parametrize(
    ("matcher", "code", "texts"),
    [
        (m.binary("*", "+"), "a * b - c; d + e;", ["a * b", "d + e"]),
        (m.binary("*", right=m.literal()), "a * 2; a * (3); a * b;", ["a * 2", "a * (3)"]),
        (m.binary("*", right=~m.literal()), "a * 2; x = a * b;", ["a * b"]),
        (m.binary("*", right=~m.literal()), "x = a * (2);", []),
        (m.call("g"), "g(); n::g<int>(1); x.g(); h();", ["g()", "n::g<int>(1)", "x.g()"]),
        (m.call("g", m.ANY, m.literal()), "g(a); g(a, 1); g(a, b); g(a, 1, 2);", ["g(a, 1)"]),
        (m.subscript(m.identifier("p"), m.binary()), "p[i]; p[i + 1]; q[i + 1];", ["p[i + 1]"]),
        (m.identifier("a") | m.literal(), "g(a, b, 1);", ["a", "1"]),
        (m.literal() & m.inside(m.call("g")), "g(1 + h(2)); h(3);", ["1", "2"]),
        (m.call() & m.has(m.literal()), "g(h(1)); k(a);", ["g(h(1))", "h(1)"]),
        (
            m.kind("if_statement", alternative=m.ANY),
            "if (a) b; if (c) d; else e;",
            ["if (c) d; else e;"],
        ),
        (m.kind("if_statement", condition=m.call("g")), "if (g()) b;", ["if (g()) b;"]),
        (pattern("g($X)") & ~m.inside(pattern("h($_)")), "g(1); h(g(2));", ["g(1)"]),
    ],
)
def test_matches(matcher, code, texts):
    assert [text for text, _ in found(matcher, code)] == texts


def test_captures_come_from_the_alternative_that_matched():
    product = m.binary("*", left=m.capture("factor"))
    either = m.call("malloc", product, m.capture("never")) | m.subscript(index=product)
    assert found(either, "malloc(a * b); p[c * d];") == [("p[c * d]", {"factor": "c"})]


def test_captures_of_ancestors():
    matcher = m.literal() & m.inside(m.capture("call", m.call()))
    assert found(matcher, "g(h(1));") == [("1", {"call": "h(1)"})]


def test_kinds_limit_the_traversal_without_losing_matches():
    assert (m.call() | m.literal()).kinds == {"call_expression", "number_literal"}
    assert (m.call() | m.where(bool)).kinds is None
    assert (m.where(bool) & m.call()).kinds == {"call_expression"}
    assert (~m.call()).kinds is None
