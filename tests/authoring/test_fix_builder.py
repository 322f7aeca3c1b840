import pytest

from cpprewrite.api import CannotFix, FixBuilder, SourceFile, pattern, substitute
from cpprewrite.syntax.edits import apply_edits


def edited(source, target, edit):
    """The result of `edit` at the first match of `target`; CRLF must give the same."""
    results = []
    for newline in ("\n", "\r\n"):
        file, fix = SourceFile("ops/a.h", source.replace("\n", newline).encode()), FixBuilder()
        edit(fix, next(pattern(target).find_all(file.root))[0])
        results.append(apply_edits(file.data, fix.build("edit").edits).decode())
    assert results[1] == results[0].replace("\n", "\r\n")
    return results[0]


@pytest.mark.parametrize(
    ("before", "new", "after"),
    [
        ("2 * x", "a + b", "2 * (a + b)"),
        ("2 + x", "a * b", "2 + a * b"),
        ("2 - x", "a - b", "2 - (a - b)"),
        ("x - 2", "a - b", "a - b - 2"),
        ("x.y", "*p", "(*p).y"),
        ("p[x]", "a + b", "p[a + b]"),
        ("g(x)", "a, b", "g((a, b))"),
        ("x ? 1 : 2", "a ? b : c", "(a ? b : c) ? 1 : 2"),
        ("(int)x", "a + b", "(int)(a + b)"),
        ("x++", "*p", "(*p)++"),
        ("-x", "-a", "-(-a)"),
        ("x = 1", "c ? a : b", "(c ? a : b) = 1"),
    ],
)
@pytest.mark.parametrize("replace", [substitute, FixBuilder.replace_expression])
def test_a_replacement_gets_the_parentheses_it_needs(before, new, after, replace):
    result = edited(f"int v = ({before});", "x", lambda fix, node: replace(fix, node, new))
    assert result == f"int v = ({after});"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("  go();", "  check();\n  go();"),
        ("  a(); go();", "  a(); check(); go();"),
        ("  if (c) go();", "  if (c) { check(); go(); }"),
        ("  if (c)\n    go();  // why", "  if (c) {\n    check();\n    go();  // why\n  }"),
        ("  if (c) a();\n  else go();", "  if (c) a();\n  else { check(); go(); }"),
        ("#pragma omp atomic\n  go();", "  check();\n#pragma omp atomic\n  go();"),
        ("  if (c)  // why\n    go();", "  if (c) {  // why\n    check();\n    go();\n  }"),
    ],
)
def test_insert_before(before, after):
    result = edited(
        f"void f() {{\n{before}\n}}\n",
        "go();",
        lambda fix, node: fix.insert_before(node, "check();"),
    )
    assert result == f"void f() {{\n{after}\n}}\n"


@pytest.mark.parametrize(
    "after",
    [
        "#include <array>\n@#include <vector>\n",
        "// Licence.\n\n@",
        "#pragma once\n@",
        "#ifndef A_H\n#define A_H\n@",
        "#include <array>\n@#ifdef X\n#include <cstdint>\n#endif\n",
        "\ufeff@",
        "#include <cstdint>\n",
    ],
)
def test_include_goes_where_a_person_would_put_it(after):
    tail = "int v = x;\n" + "#endif\n" * after.startswith("#ifndef")
    result = edited(after.replace("@", "") + tail, "x", lambda f, n: f.include(n.file, "<cstdint>"))
    assert result == after.replace("@", "#include <cstdint>\n") + tail


def test_include_file_is_relative():
    result = edited("int v = x;\n", "x", lambda fix, node: fix.include_file(node.file, "util/b.h"))
    assert result.startswith('#include "../util/b.h"\n')


def test_wraps_nest_around_a_replacement():
    def edit(fix, node):
        fix.wrap(node.children[0], "inner(", ")")
        fix.wrap(node, "outer(", ")")
        fix.replace(node.children[0], "z")
        assert fix.edited_text(node) == "outer(inner(z) + y)"

    assert edited("int v = x + y;", "x + y", edit) == "int v = outer(inner(z) + y);"


def test_new_lines_follow_the_indentation():
    result = edited("void f() {\n\tgo();\n}", "go();", lambda fix, n: fix.replace(n, "a();\nb();"))
    assert result == "void f() {\n\ta();\n\tb();\n}"


def test_copied_lines_keep_their_indentation():
    source = "void f() {\n  go(1,\n     2);\n}"
    result = edited(source, "go(1, 2)", lambda fix, node: substitute(fix, node, "!$X", X=node))
    assert result == source.replace("go", "!go")


def test_overlap_and_unparsed_code_are_refused():
    def overlap(fix, node):
        fix.replace(node, "a")
        fix.replace(node.children[0], "b")

    with pytest.raises(CannotFix, match="overlap"):
        edited("int v = x + y;", "x + y", overlap)
    with pytest.raises(CannotFix, match="does not parse"):
        edited("void f() { g(x + y, 1 2); }", "x + y", lambda fix, node: fix.replace(node, "a"))


def test_safety_and_paths():
    fix = FixBuilder()
    fix.add_file("new.h", "int a;\n")
    assert (fix.build("add").safety, fix.build("add").paths) == ("safe", {"new.h"})
    fix.needs_review("a guess")
    assert (fix.build("add").safety, fix.build("add").summary) == (
        "review",
        "add (review: a guess)",
    )
