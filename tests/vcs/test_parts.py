"""Random rewrites of several passes, divided without git."""

import random
import re

import pytest

from cpprewrite.engine.results import AppliedFix, FileChange, Finding, Report, Rewrite
from cpprewrite.rewrite.edits.fix import Fix
from cpprewrite.syntax.edits import Edit, apply_edits
from cpprewrite.syntax.masking import Dialect
from cpprewrite.vcs import grouping
from cpprewrite.vcs.hunks import hunks_by_file, text_with
from cpprewrite.vcs.modules import by_module
from cpprewrite.vcs.outline import outlines
from cpprewrite.vcs.plan import follow, plan_text, read_plan
from cpprewrite.vcs.units import find_units


def rewrite_of(files, passes, formatter=lambda text: text):
    """Each of `passes` takes the texts so far and gives a list of fixes, each a list of edits."""
    texts, applied = dict(files), []
    for number, fixes_for in enumerate(passes, 1):
        fixes = [Fix(tuple(edits), "safe", "") for edits in fixes_for(texts)]
        applied += [
            AppliedFix(Finding("r", fix.edits[0].path, 1, 1, 1, 0, 0, "", fix), fix, number)
            for fix in fixes
        ]
        edits = [edit for fix in fixes for edit in fix.edits]
        texts = {p: apply_edits(texts[p], [e for e in edits if e.path == p]) for p in texts}
    changes = [FileChange(p, files[p], formatter(texts[p])) for p in files if files[p] != texts[p]]
    return Rewrite(Report(), "default", changes, applied)


def units_of(rewrite):
    return find_units(rewrite, hunks_by_file(rewrite), outlines(rewrite, Dialect()))


def random_rewrite(rng):
    """Each edit writes the mark `m<fix>_<edit>`, which shows in which part it has come."""
    newline, marks = rng.choice([b"\n", b"\r\n"]), []
    function = b"void f%d(int x) {\n  g(x, x);\n\n  f%d(x);\n}\n"
    files = {
        f"{rng.choice(['a', 'a/b', 'c', 'd/e'])}/{n}.cc": b"".join(
            function % (rng.randrange(60), rng.randrange(60)) for _ in range(6)
        )
        .replace(b"\n", newline)
        .removesuffix(rng.choice([b"", newline]))
        for n in range(12)
    }

    def one_pass(texts):
        sites = [(p, m.start()) for p in texts for m in re.finditer(rb"\bx\b", texts[p])]
        rng.shuffle(sites)
        shared = []
        for _ in range(rng.randrange(1, 14)):
            marks.append([])
            edits = []
            for path, at in (sites.pop() for _ in range(rng.choice([1, 1, 1, 2, 4]))):
                marks[-1].append(mark := b"m%d_%d_" % (len(marks), len(edits)))
                line = texts[path].rfind(b"\n", 0, at) + 1
                replaced = Edit(path, at, at + 1, 1, mark)
                edits.append(
                    rng.choice([replaced, Edit(path, line, line, 0, mark + b";" + newline)])
                )
            shared.append(edits[-1])
            if rng.random() < 0.4:
                edits.append(rng.choice(shared))
            if rng.random() < 0.3:
                edits.append(Edit(edits[0].path, 0, 0, -1, b"#include <cstdint>" + newline))
            yield edits

    def reflowed(text):
        return re.sub(rb"(m\d+_\d+_,) ", rb"\1" + newline + b"    ", text)

    formatter = rng.choice([reflowed, lambda text: text])
    return rewrite_of(files, [one_pass] * rng.randint(1, 3), formatter), marks


@pytest.mark.parametrize("seed", range(60))
def test_parts_hold_whole_fixes_within_the_caps_and_add_up(seed, tmp_path):
    rng = random.Random(seed)
    rewrite, marks = random_rewrite(rng)
    caps = grouping.Caps(rng.randint(1, 8), rng.randint(2, 40))
    hunks = hunks_by_file(rewrite)
    units = find_units(rewrite, hunks, outlines(rewrite, Dialect()))
    parts = grouping.stack(
        grouping.divide(grouping.group_by_module(units, by_module({}), caps), caps)
    )

    assert len({part.name for part in parts}) == len(parts)
    assert sorted(id(hunk) for part in parts for hunk in part.hunks) == sorted(
        id(hunk) for own in hunks.values() for hunk in own
    )
    for change in rewrite.changes:
        assert text_with(change, hunks[change.path], set()) == change.before
        holders = [part for part in parts if change.path in part.paths]
        assert set(holders) <= set(holders[-1].lineage())
    for part in parts:
        assert caps.load(part.units) <= 1 or len(part.units) == 1
        chosen = {hunk for each in part.lineage() for hunk in each.hunks}
        text = b"".join(text_with(c, hunks[c.path], chosen) for c in rewrite.changes)
        present = {fix for each in part.lineage() for unit in each.units for fix in unit.fixes}
        for fix, own in enumerate(marks):
            assert {mark in text for mark in own} == {fix in present}
        for edit in (edit for fix in present for edit in rewrite.applied[fix].fix.edits):
            assert all(mark in text for mark in re.findall(rb"m\d+_\d+_", edit.text))
        assert all(set(need.fixes) <= present for unit in part.units for need in unit.needs)

    (tmp_path / "plan.toml").write_bytes(plan_text(parts, lambda _: 'a "label"\n'))
    replayed, left_out = follow(read_plan(tmp_path / "plan.toml"), units)
    assert not left_out
    assert [set(part.units) for part in replayed] == [set(part.units) for part in parts]


def test_fixes_that_each_widen_one_signature_stack_on_the_first():
    callers = [f"{module}/{n}.cc" for module in "ab" for n in range(3)]
    header = [
        Edit("core/f.h", 0, 0, 0, b"#include <cstdint>\n"),
        Edit("core/f.h", 8, 11, 0, b"long"),
    ]
    rewrite = rewrite_of(
        {"core/f.h": b"\nvoid f(int n);\n"} | dict.fromkeys(callers, b"int n;\n"),
        [lambda _: [[Edit(path, 0, 3, 0, b"long"), *header] for path in callers]],
    )
    units = units_of(rewrite)
    base, *rest = grouping.stack(
        grouping.group_by_module(units, by_module({}), grouping.Caps(3, 99))
    )
    assert base.paths == ["a/0.cc", "core/f.h"]
    assert [(part.name, part.parent) for part in rest] == [("a", base), ("b", base)]


def test_a_later_fix_needs_only_the_first_of_those_that_widened_a_signature():
    files = {"f.h": b"void f(int n);\n", "c.cc": b"void g() {\n  f(OLD);\n}\n"}
    signature = Edit("f.h", 7, 10, 0, b"long")
    rewrite = rewrite_of(
        files | {"a.cc": b"int a;\n", "b.cc": b"int b;\n"},
        [
            lambda _: [[Edit(path, 0, 3, 0, b"long"), signature] for path in ("a.cc", "b.cc")],
            replacing("c.cc", b"OLD", b"1"),
        ],
    )
    first, second, later = units_of(rewrite)
    assert second.needs == later.needs == [first]


def replacing(path, old, new):
    return lambda texts: [[Edit(path, at := texts[path].index(old), at + len(old), 0, new)]]


@pytest.mark.parametrize(
    ("declaration", "use", "is_needed"),
    [
        (b"namespace n { template <class T> void f(OLD n); }", b"f(1);", True),
        (b"struct S { struct { OLD n; } inner; };", b"g(s.inner.n);", True),
        (b"struct S {\n  OLD n;\n};", b"S s{1};", True),
        (b"struct S {\n  void operator()(OLD n) {}\n};", b"S()(1);", True),
        (b"using Index = OLD;", b"Index i;", True),
        (b"#if A\ntypedef OLD Index;\n#endif", b"Index i;", True),
        (b"auto f() {\n  OLD n = 0;\n  return n;\n}", b"f();", True),
        (b"void f() {\n  OLD n = 0;\n}", b"f(n);", False),
        (b"void other(OLD n);", b"f(n);", False),
    ],
)
def test_a_later_fix_needs_the_declarations_that_its_function_names(declaration, use, is_needed):
    files = {"a.h": declaration + b"\n", "b.cc": b"void g() {\n  OLD x;\n\n  %s\n}\n" % use}
    rewrite = rewrite_of(files, [replacing(path, b"OLD", b"long") for path in files])
    first, second = units_of(rewrite)
    assert second.needs == [first] * is_needed


def test_a_file_that_the_edits_do_not_explain_stays_whole():
    files = {"a.cc": b"int a;\n\nint b;\n"}

    def both(texts):
        return replacing("a.cc", b"a", b"x")(texts) + replacing("a.cc", b"b", b"y")(texts)

    rewrite = rewrite_of(files, [both], lambda text: text + b"// more\n")
    (unit,) = units_of(rewrite)
    assert unit.fixes == [0, 1]
