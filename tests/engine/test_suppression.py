import json

import pytest

from workspace import HAZARD, HEAD, function

SITE = "  int f_count = v.size();"


def around_the_site(template):
    return HAZARD.replace(SITE, template.replace("@", SITE))


@pytest.mark.parametrize(
    "template",
    [
        "@  // NOLINT",
        "@  // NOLINT(narrowing)",
        "@  /* NOLINT(readability-x, overflow): sizes are small */",
        "@  // NOLINT(cpprewrite-*)",
        "// NOLINTNEXTLINE(narrowing)\n@",
        "// NOLINTNEXTLINE\r\n@",
        "// NOLINTBEGIN(narrowing)\n\n@\n// NOLINTEND(narrowing)",
        "  int f_count =\n      v.size();  // NOLINT(narrowing)",
    ],
)
def test_nolint_hides_the_finding_and_its_fix(workspace, template):
    report = workspace.write({"a.cc": around_the_site(template)}).report()
    assert report["findings"] == []
    assert "silenced by NOLINT" in [site["reason"] for site in report["skipped"]]
    assert workspace.run("diff").out == ""


@pytest.mark.parametrize(
    "template",
    [
        "@  // NOLINT(thread-index)",
        "@  // NOLINT()",
        '\n#define HINT "use NOLINTNEXTLINE here"\n@',
        "@  // NOLINTNEXTLINE",
        "// NOLINTNEXTLINE\n\n@",
        '@ const char* s = "// NOLINT";',
        "// NOLINTBEGIN\n@",
        "// NOLINTBEGIN(narrowing)\n// NOLINTEND(narrowing)\n@",
    ],
)
def test_nolint_covers_no_more_than_it_says(workspace, template):
    assert workspace.write({"a.cc": around_the_site(template)}).paths() == ["a.cc"]


def test_the_baseline_survives_moved_and_reformatted_lines(workspace):
    workspace.write({"a.cc": HEAD + function("f") + function("g")})
    assert "Wrote 2 findings" in workspace.run("baseline").err
    workspace.write({"cpprewrite.toml": 'baseline = "cpprewrite-baseline.json"'})
    assert workspace.run("check").status == 0
    moved = HEAD + function("g") + function("new") + "\n" + function("f").replace(" = ", "=")
    workspace.write({"a.cc": moved.replace("\n", "\r\n")})
    assert workspace.places() == ["a.cc:8"]
    workspace.run("apply")
    assert b"int64_t new_count" in workspace.read("a.cc")
    assert b"int g_count" in workspace.read("a.cc") and b"int f_count" in workspace.read("a.cc")


def test_a_copy_of_an_accepted_line_is_new(workspace):
    workspace.write({"a.cc": HAZARD}).run("baseline")
    workspace.write({"a.cc": HEAD + function().replace("long f(", "long copy(") + function()})
    assert workspace.places("--baseline", "cpprewrite-baseline.json") == ["a.cc:4"]


def test_renewing_a_part_of_the_baseline_keeps_the_rest(workspace):
    workspace.write({"a.cc": HAZARD, "b.cc": HAZARD, "c.cc": HAZARD}).run("baseline")
    (workspace.write({"a.cc": ""}).root / "c.cc").unlink()
    workspace.run("baseline", "a.cc")
    entries = json.loads(workspace.read("cpprewrite-baseline.json"))["findings"]
    assert [entry["path"] for entry in entries] == ["b.cc"]


@pytest.mark.parametrize(
    "text, message",
    [("{", "not JSON"), ("[]", "not a baseline"), ('{"version": 9}', "upgrade"), (None, "No such")],
)
def test_a_faulty_baseline_is_an_error(workspace, text, message):
    workspace.write({"b.json": text} if text else {})
    assert message in workspace.error("check", "--baseline", "b.json")


def test_since_keeps_the_lines_changed_on_this_branch(workspace):
    old = HEAD + function("old") + function("older")
    workspace.commit({"a.cc": old, "same.cc": HAZARD, "moved.cc": HEAD + function("moved")})
    workspace.git("switch", "--quiet", "--create", "topic")
    workspace.git("mv", "moved.cc", "renamed.cc")
    workspace.commit({"a.cc": old + function("committed"), 'sp ace "中".cc': HAZARD + "\n" * 9})
    workspace.git("switch", "--quiet", "main")
    workspace.commit({"same.cc": HAZARD.replace("f_count", "changed_on_main")})
    workspace.git("switch", "--quiet", "topic")
    workspace.write({"a.cc": old + function("committed") + function("dirty"), "new.cc": HAZARD})
    workspace.git("config", "diff.noprefix", "true")
    expected = ["a.cc:12", "a.cc:16", "new.cc:4", 'sp ace "中".cc:4']
    assert workspace.places("--since", "main") == expected


def test_since_limits_fixes_too_under_a_root_below_the_top(workspace):
    workspace.commit({"lib/a.cc": HAZARD})
    workspace.write({"lib/a.cc": HEAD + function("new") + function()})
    patch = workspace.run("diff", "--root", "lib", "--since", "HEAD").out
    assert "+  int64_t new_count" in patch and "int64_t f_count" not in patch


def test_since_needs_a_repository_and_a_revision(workspace):
    assert "not a git repository" in workspace.error("check", "--since", "main")
    workspace.commit({"a.cc": HAZARD})
    assert "no revision 'nope'" in workspace.error("check", "--since", "nope")
    assert "no revision" in workspace.error("check", "--since=--output=x")


def test_renewing_the_baseline_keeps_its_link_and_its_mode(workspace):
    workspace.write({"a.cc": HAZARD, "ci/accepted.json": '{"version": 1, "findings": []}'})
    link, real = workspace.root / "cpprewrite-baseline.json", workspace.root / "ci/accepted.json"
    link.symlink_to("ci/accepted.json")
    real.chmod(0o660)
    assert workspace.run("baseline").status == 0
    assert link.is_symlink() and real.stat().st_mode & 0o777 == 0o660
    assert workspace.paths("--baseline", real) == []
