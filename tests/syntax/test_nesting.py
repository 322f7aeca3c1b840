import pytest

from cpprewrite.syntax import parsing
from cpprewrite.syntax.tree import SourceFile, UnreadableSource

MANY = 150_000


@pytest.mark.parametrize(
    "lead, piece, end",
    [
        ("return a", "+a", ";"),
        ("return a", " - b * g(a, T{1})", ";"),
        ("return a", " + T{1}", ";"),
        ("out", '<<";"', ";"),
        ("a", ".b()", ";"),
        ("return ", "a?1:", "0;"),
        ("", "if (a) { b; } else ", ";"),
        ("", "((", ""),
    ],
)
def test_a_long_chain_is_refused_unparsed(monkeypatch, lead, piece, end):
    monkeypatch.setattr(parsing, "parse", lambda _: pytest.fail("it was parsed"))
    file = SourceFile("a.cc", f"int f() {{ {lead}{piece * MANY}{end} }}".encode())
    with pytest.raises(UnreadableSource, match="levels deep"):
        file.packed()


@pytest.mark.parametrize(
    "text",
    [
        "float t[] = {" + "-1.5e-3, " * 40_000 + "};",
        "void f() {" + "a = b + c; if (a) b; else if (c) d;" * 25_000 + "}",
        "std::vector<int>* f() {}\n" * 25_000,
        "bool b = " + " && ".join(["a" + " + a" * 300] * 300) + ";",
        'auto s = R"(\n' + "a + (" * 60_000 + ')", t = "' + "+a" * 60_000 + '";',
    ],
    ids=["table", "statements", "functions", "shallow sums", "strings"],
)
def test_long_flat_code_is_parsed(monkeypatch, text):
    empty = parsing.parse("")
    monkeypatch.setattr(parsing, "parse", lambda _: empty)
    assert parsing.parse_with_repair(text, []) is empty
