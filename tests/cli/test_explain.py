import pytest

from editor import BOUNDED_HOST, KERNEL, OPERATOR
from workspace import CLEAN, HAZARD


def outcome(workspace, *arguments):
    ran = workspace.run("explain", *arguments)
    assert ran.status == 0, ran.err
    return ran.out.partition("\n")[0].split(": ", 1)[1]


def test_a_reported_line_has_its_witness_and_its_values(workspace):
    text = workspace.write(OPERATOR).run("explain", "zero.cuh:4").out
    assert text.startswith("zero.cuh:4: reported\n")
    assert "witness: `clear` with x.size(0) = " in text and "(8 GiB)" in text
    assert "`x.size(1)` in `clear` (clear.cu:6), at most 65,535" in text
    assert "`c` is `int`\n    bounds: 0 to 65,534" in text


def test_a_proof_names_the_checks_that_it_needs_and_no_others(workspace):
    host = BOUNDED_HOST.replace("x.dim() == 3", "x.dim() == 3 && x.size(2) > 5")
    text = workspace.write(OPERATOR | {"clear.cu": host}).run("explain", "zero.cuh:4").out
    assert "not reported: it is proved to fit" in text
    (proof,) = [line for line in text.splitlines() if "proof: in `clear`" in line]
    assert all(f"`x.size({axis}) <= 64`" in proof for axis in range(3)) and "5 <" not in proof


def test_an_axis_is_hidden_by_the_product_that_it_feeds_in_another_file(workspace):
    assert "clear.cu:5" not in workspace.write(OPERATOR).places()
    text = workspace.run("explain", "clear.cu:5").out
    assert "not reported" in text and "by its cause at zero.cuh:4" in text


def test_whatever_hides_a_finding_is_named(workspace):
    silenced = HAZARD.replace("size();", "size();  // NOLINT")
    workspace.commit({"a.cc": HAZARD, "b.cc": silenced, "third_party/c.cc": HAZARD})
    workspace.run("baseline", "--baseline", "known.json")
    assert outcome(workspace, "a.cc:4") == "reported"
    for arguments, reason in {
        "b.cc:4": "silenced by NOLINT",
        "a.cc:4 --baseline known.json": "in the baseline",
        "a.cc:4 --since HEAD": "on an unchanged line",
        "a.cc:4 --ignore narrowing": "the rule narrowing is off",
        "third_party/c.cc:4": "the file is left out (third-party)",
    }.items():
        assert outcome(workspace, *arguments.split()).startswith(f"not reported: {reason}")


def test_a_site_past_the_memory_gives_its_figure(workspace):
    text = workspace.write(OPERATOR).run("explain", "zero.cuh:4", "--memory", "1GiB").out
    assert "not reported" in text and "8 GiB of buffers, more than 1 GiB" in text


def test_lines_with_nothing_to_judge(workspace):
    workspace.write({"a.cc": "// a remark\n\n" + CLEAN, "b.cc": "void f() {\n  int n = (3 + ;\n}"})
    for line in (1, 2, 3):
        assert outcome(workspace, f"a.cc:{line}").startswith("not reported: nothing here")
    assert outcome(workspace, "b.cc:2") == "not reported: this code does not parse"


def test_a_column_picks_one_value(workspace):
    column = KERNEL.splitlines()[3].index("plane") + 1
    text = workspace.write(OPERATOR).run("explain", f"zero.cuh:4:{column}").out
    assert "`plane` is `int`" in text and "`channels` is `int`" not in text


def test_a_file_is_judged_by_its_own_config(workspace):
    workspace.write({"sub/a.cc": HAZARD, "sub/cpprewrite.toml": 'ignore = ["narrowing"]'})
    assert outcome(workspace, "sub/a.cc:4") == "not reported: the rule narrowing is off"


@pytest.mark.parametrize(
    "place, message",
    [
        ("a.cc", "is not FILE:LINE"),
        ("gone.cc:1", "no such file"),
        ("a.cc:99", "has lines 1 to 6"),
        ("a.cc:4:99", "columns"),
        ("sub:1", "not a file"),
        ("sub/b.cc:1", "NUL bytes"),
    ],
)
def test_a_bad_place_gets_one_line(workspace, place, message):
    workspace.write({"a.cc": HAZARD, "sub/b.cc": b"\0"})
    assert message in workspace.error("explain", place)
