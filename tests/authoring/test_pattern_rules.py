import subprocess
import tomllib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cpprewrite.api import FixBuilder, SourceFile, pattern, substitute
from cpprewrite.engine.config.settings import Settings
from cpprewrite.engine.rules.extensions import check_extensions
from cpprewrite.engine.rules.pattern_rules import pattern_rules
from cpprewrite.errors import CppRewriteError
from cpprewrite.resources import bundled
from cpprewrite.syntax.edits import apply_edits
from cpprewrite.testing import assert_rewrites, assert_unchanged, findings
from support import analysis_of, apply_fixes, write_tree


def rule(match, replace=None, more=""):
    replacement = "" if replace is None else f"replace = '''{replace}'''"
    return f"name = 'mine'\nmatch = '''{match}'''\n{replacement}\n{more}"


def body(code):
    return f"void run(int a, int b, long n, int* p, Tensor t) {{\n  {code}\n}}"


@pytest.mark.parametrize(
    ("match", "replace", "before", "after"),
    [
        ("twice($X)", "$X * 2", "a = -twice(a + b);", "a = -((a + b) * 2);"),
        ("neg($X)", "-$X", "a = b -neg(-a);", "a = b -(-(-a));"),
        ("id($X)", "$X", "a = id(a + b) * id(b);", "a = (a + b) * b;"),
        ("bump($X)", "$X++", "bump(*p);", "(*p)++;"),
        ("sizeof($T) * $N", "bytes<$T>($N)", "n = sizeof(int) * a;", "n = bytes<int>(a);"),
        ("len($X)", "$X.size()", "a = len(*p);", "a = (*p).size();"),
        ("$A * $B + $A", "fma($A, $B)", "a = (a) * (b + 1) + a;", "a = fma((a), (b + 1));"),
        (
            "$A * $B + $A",
            "fma($A, $B)",
            "a = (a*b) + a; a = a*b + b;",
            "a = fma(a, b); a = a*b + b;",
        ),
        ("f($A, $B)", "g($B, $A)", "f(f(1, 2), f(3, 4));", "g(g(4, 3), g(2, 1));"),
        ("f($A, $B)", "g($B, $A)", "f(a,\n    h(1,\n      2));", "g(h(1,\n      2), a);"),
        (
            "log($R...)",
            "log_to(out, $R...)",
            "log(); log(1, 2);",
            "log_to(out); log_to(out, 1, 2);",
        ),
        ("f($R..., $L)", "g($R..., 0, $L)", "f(1); f(1, 2);", "g(0, 1); g(1, 0, 2);"),
        (
            "($T)$X",
            "static_cast<$T>($X)",
            "a = (unsigned int)n;",
            "a = static_cast<unsigned int>(n);",
        ),
        ("$O.$M(0)", "$O.$M()", "t.size(0); p->size(0);", "t.size(); p->size(0);"),
        (
            "must($X);",
            'check($X, "$X");',
            'must(a == "\\n"[0]);',
            'check(a == "\\n"[0], "a == \\"\\\\n\\"[0]");',
        ),
        ("malloc($N)", "checked(malloc($N))", "p = malloc(n);", "p = checked(malloc(n));"),
        ("drop($P);", "free($P); $P = 0;", "if (a) drop(p);", "if (a) { free(p); p = 0; }"),
        (
            "drop($P);",
            "if ($P) free($P);",
            "if (a) drop(p); else g();",
            "if (a) { if (p) free(p); } else g();",
        ),
        ("trace($_);", "", "trace(1);\n  if (a) trace(2);", "if (a) {}"),
        (
            "if ($P) free($P);",
            "free($P);",
            "if (p) free(p); if (a) free(p);",
            "free(p); if (a) free(p);",
        ),
        ("NULL", "nullptr", 'g(NULL, "NULL");', 'g(nullptr, "NULL");'),
        ("f($node, $self)", "g($node, $self)", "f(1, 2);", "g(1, 2);"),
        (
            "k<<<$G, $B>>>($R...)",
            "k<<<$G, $B, 0, s>>>($R...)",
            "k<<<a, b>>>(p);",
            "k<<<a, b, 0, s>>>(p);",
        ),
    ],
)
def test_rewrites(match, replace, before, after):
    assert_rewrites(rule(match, replace), body(before), body(after), fix="review")


@pytest.mark.parametrize(
    ("condition", "found", "missed"),
    [
        ("where.X.type = 'Tensor'", "f(t);", "f(a); f(unknown);"),
        ("where.X.not-type = 'int'", "f(n);", "f(a); f(unknown);"),
        ("where.X.is = ['64-bit', 'signed']", "f(n + a);", "f(a); f(sizeof(a));"),
        ("where.X.is = ['literal']", "f(1);", "f(a);"),
        ("where.X.is = ['pure', 'pointer']", "f(p + 1);", "f(p++);"),
        ("where.X.text = 'a|b'", "f(a);", "f(a + b);"),
        ("context.in-loop = true", "while (a) f(a);", "f(a);"),
        ("context.not-inside = 'CHECK($_...)'", "f(a);", "CHECK(1, f(a));"),
        ("context.runs-on = 'device'", "[] __device__ () { f(1); };", "f(a);"),
    ],
)
def test_conditions(condition, found, missed):
    assert len(findings(rule("f($X)", more=condition), body(found))) == 1
    assert_unchanged(rule("f($X)", more=condition), body(missed))


def test_include_and_message():
    mine = rule("swap($A, $B)", "std::swap($A, $B)", "includes = ['<utility>']\nmessage = 'of $A'")
    assert_rewrites(mine, body("swap(a, b);"), "#include <utility>\n" + body("std::swap(a, b);"))
    assert findings(mine, body("swap(a, b);"))[0].message == "of a"


def test_unknown_type_is_recorded_as_skipped(tmp_path):
    table = tomllib.loads(rule("f($X)", more="where.X.is = ['32-bit']"))
    root = write_tree(tmp_path, {"a.cc": body("f(unknown);")})
    (skipped,) = analysis_of(root, select=("mine",), patterns=(table,)).report().skipped
    assert "`unknown` is unknown" in skipped.reason


@pytest.mark.parametrize(
    ("match", "replace", "code", "reason"),
    [
        ("square($X)", "$X * $X", "square(a++);", "would run 2 times"),
        ("first($A, $B)", "$A", "first(a, g());", "would run 0 times"),
        ("trace($_);", "", "trace(a++);", "would run 0 times"),
        ("f($X)", "g($X)", "f(/*size=*/ a);", "comment"),
    ],
)
def test_unsound_fix_is_withheld(match, replace, code, reason):
    (finding,) = findings(rule(match, replace), body(code))
    assert finding.fix is None
    assert reason in finding.message


def test_template_chooses_by_type(tmp_path):
    template = "{% if type.X == 'long' %}labs($X){% else %}iabs($X){% endif %}"
    write_tree(tmp_path, {"t/abs.j2": template, "a.cc": body("abs(a); abs(n);")})
    table = tomllib.loads(rule("abs($X)", more="template = 'abs'\nfix = 'safe'"))
    apply_fixes(
        tmp_path, select=("mine",), patterns=(table,), templates=tmp_path / "t", fixes="safe"
    )
    assert (tmp_path / "a.cc").read_text() == body("iabs(a); labs(n);")


@pytest.mark.parametrize(
    ("text", "error"),
    [
        ("match = 'f()'", "pattern 1: the key 'name' is missing"),
        (rule("f(", "g()"), "no C\\+\\+ expression"),
        (rule(""), "one expression or one statement"),
        (rule("f(); g();"), "one expression or one statement"),
        (rule("$X"), "more than a hole"),
        (rule("get_$X()"), "whole node"),
        (rule("f($X)", "g($Y)"), "unknown hole 'Y'"),
        (rule("f($X)", "g($X);"), "both be expressions"),
        (rule("f($X...)", "g($X)"), "everywhere or nowhere"),
        (rule("f($A, $B)", "f($B, $A)"), "never finish"),
        (rule("f($X)", more="mesage = 'x'"), "did you mean 'message'"),
        (rule("f($X)", more="message = 2025-01-01"), "message must be a string"),
        (rule("f($X)", more="where.X = 'int'"), "where.X must be a table"),
        (rule("f($X)", more="where.X.type = 'int**'"), "no regular expression"),
        (rule("f($X)", more="where.X.is = ['pointr']"), "did you mean 'pointer'"),
        (rule("f($X)", more="context.runs-on = 'gpu'"), "use device, host"),
        (rule("f($X)", more="includes = ['a.h']"), "between <>"),
        (rule("f($X)", more="fix = 'yes'"), "use review, safe"),
    ],
)
def test_bad_pattern(text, error):
    with pytest.raises(CppRewriteError, match=error):
        pattern_rules([tomllib.loads(text)])


def expressions(*leaves):
    def grow(inner):
        binary = st.tuples(inner, st.sampled_from(["+", "-", "*", "&", "|", "==", "&&"]), inner)
        return (
            binary.map(" ".join)
            | inner.map("- {}".format)
            | inner.map("({})".format)
            | st.tuples(inner, inner, inner).map(lambda parts: "{} ? {} : {}".format(*parts))
        )

    return st.recursive(st.sampled_from(leaves), grow, max_leaves=4)


def test_substitution_means_what_full_parentheses_do(tmp_path):
    checks = []

    @settings(max_examples=150, derandomize=True, deadline=None, database=None)
    @given(expressions("@", "5"), expressions("$X", "3"), expressions("2", "7"))
    def collect(place, replacement, argument):
        source = f"int v = {place.replace('@', f'f({argument})')};"
        file, fix = SourceFile("a.cc", source.encode()), FixBuilder()
        for call, holes in pattern("f($X)").find_all(file.root):
            substitute(fix, call, replacement, **holes)
        actual = apply_edits(file.data, fix.edits).decode()[8:-1]
        meant = place.replace("@", f"({replacement.replace('$X', f'({argument})')})")
        checks.append(f"static_assert(({actual}) == ({meant}));\n")

    collect()
    write_tree(tmp_path, {"a.cc": "".join(checks)})
    subprocess.run(["g++", "-std=c++17", "-w", "-fsyntax-only", tmp_path / "a.cc"], check=True)


def test_every_bundled_template_is_accepted_as_an_override(tmp_path):
    for folder in bundled("templates").glob("*/"):
        check_extensions(Settings(tmp_path, templates=folder))
