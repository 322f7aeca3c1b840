"""Hazards and their sound twins, in the many ways that kernel code spells them.

Each `// case: NAME` is a program of its own. A line marked HAZARD is reported or related to a
finding, and one marked FINE is not reported. `operator=verdict` after the name gives the verdicts
that are right, parted by `|`, and after a colon the range of the witness's GiB.
"""

from pathlib import Path

import pytest

from support import analysis_of, write_tree

PRELUDE = '#include <torch/extension.h>\nextern "C" void vendor(int n);\n'
CASES = [
    pytest.param(*case.split("\n", 1), id=f"{path.stem}-{case.split()[0]}")
    for path in sorted(Path(__file__).with_name("spellings").iterdir())
    for case in path.read_text("utf-8").split("// case: ")[1:]
]


@pytest.mark.parametrize(("head", "code"), CASES)
def test_a_case(head, code, tmp_path):
    analysis = analysis_of(write_tree(tmp_path, {"a.cu": PRELUDE + code}))
    report, lines = analysis.report(merges_alike=False), (PRELUDE + code).split("\n")
    hazards, fine = (
        {number for number, line in enumerate(lines, 1) if line.endswith(mark)}
        for mark in ("// HAZARD", "// FINE")
    )
    reported = {n for each in report.findings for n in range(each.line, each.end_line + 1)}
    related = {note.line for each in report.findings for note in each.related}
    expected = dict(each.split("=") for each in head.split()[1:])
    assert hazards or fine or expected
    assert not report.unparsed
    assert hazards <= reported | related
    assert not fine & reported
    operators = {each.name: each for each in analysis.operators()} if expected else {}
    for name, wanted in expected.items():
        verdicts, _, gib = wanted.partition(":")
        assert operators[name].verdict in verdicts.split("|")
        if gib:
            least, most = map(float, gib.split("-"))
            assert least <= operators[name].witness.bytes / 2**30 <= most
