import re

from cpprewrite.engine.results import (
    AppliedFix,
    FileChange,
    Finding,
    KernelCost,
    Report,
    Rewrite,
    Skipped,
    Withdrawn,
)
from cpprewrite.rewrite.edits.fix import Fix
from cpprewrite.semantics.project.profile import Profile
from cpprewrite.syntax.edits import Edit
from cpprewrite.vcs.description import MAX_BODY, Describer


def finding(message="too narrow", path="ops/a.cu", fix=None):
    return Finding("narrowing", path, 1, 1, 1, 0, 0, message, fix)


def applied(verification="verified", safety="safe", summary="s", **phrases):
    fix = Fix((), safety, summary, **phrases)
    return AppliedFix(finding(fix=fix), fix, 1, verification)


def describe(fixes, profile=None, report=None, **rest):
    rewrite = Rewrite(report or Report(), "default", applied=fixes, **rest)
    profile = profile or Profile()
    describer = Describer(rewrite, profile, profile.dialect, lambda _: b"")
    return describer.describe(fixes, ["ops/a.cu"], name="ops", base="cpprewrite/base")


def test_the_body_answers_the_reviewers_questions_for_its_own_files():
    taken_back = finding("`m` is narrow", fix=Fix((), "safe", "s"))
    text = describe(
        [
            applied(widened=("`n` in `pool`",)),
            applied("not verified", "review", "check `k` (review: exported)", checked=("`k` > 9",)),
        ],
        report=Report(
            skipped=[Skipped("r", "ops/a.cu", 1, "a rank"), Skipped("r", "b.cu", 1, "Z")]
        ),
        remaining=[finding("in a macro"), finding("Z", "b.cu"), taken_back],
        withdrawn=[Withdrawn(taken_back, "no matching call")],
        kernel_costs=[
            KernelCost(p, k, (30, 38), (0, 8)) for p, k in (("ops/a.cu", "K"), ("b", "Z"))
        ],
    )
    sections = dict(part.split("\n", 1) for part in text.body.split("### ")[1:])
    assert "exported" in sections["Look at these first"]
    assert "`n` in `pool`" in sections["What was widened"]
    assert "`k`" in sections["Checks added: inputs that now raise an error"]
    assert "| `K` | 30 → 38 | 0 → 8 |" in sections["Cost of the changed kernels"]
    for reason in ("a rank", "in a macro", "withdrawn: no matching call"):
        assert reason in sections["What was left alone, and why"]
    assert "1 fix was not compiled" in sections["What was verified"]
    assert "stacks on `cpprewrite/base`" in text.body and "Z" not in text.body
    assert text.commit_message.startswith("Fix 32-bit overflow in ops/a.cu\n\nSizes")


def test_names_are_listed_once_under_their_functions_whatever_the_pass(project):
    source = """#include <vector>
struct Rows {
  long operator()(const std::vector<float>& v) const {
    int width = v.size();
    int rows = v.size() / width;
    return rows;
  }
};
long hushed(const std::vector<float>& v) {
  int n = v.size();  // NOLINT
  return n;
}
void gemm(int m);
void call(const std::vector<float>& v, const std::vector<float>& w) {
  gemm(v.size());
  gemm(w.size());
}
"""
    project.commit({"ops/a.cc": source})
    project.run("split")
    body = (project.root / ".git/cpprewrite/cpprewrite/ops.md").read_text()
    assert "- `a.cc`, in `Rows::operator()`: `width`, `rows`\n" in body
    assert "- `a.cc`, in `call`: `v.size()`, `w.size()` above 2,147,483,647\n" in body
    assert "not fixed: 1 silenced by NOLINT" in body
    message = project.git("log", "-1", "--format=%B", "cpprewrite/ops")
    assert "Widened to 64 bits:\n- Rows::operator(): width, rows\n" in message
    assert "Not verified with a compiler." in " ".join(message.split())


def test_a_later_pass_is_placed_in_the_text_that_it_saw():
    before, added = b"void f() {\n}\nvoid g() {\n  h(a * b);\n}\n", b"// 1\n// 2\n"
    first = Fix((Edit("ops/a.cu", 0, 0, 0, added),), "safe", "s", widened=("`n` (ops/a.cu:2)",))
    at, second = (added + before).index(b"a * b"), Fix((), "safe", "compute it in 64 bits")
    site = Finding("product-overflow", "ops/a.cu", 6, 1, 6, at, at + 5, "wraps", second)
    fixes = [AppliedFix(finding(fix=first), first, 1), AppliedFix(site, second, 2)]
    body = describe(fixes, changes=[FileChange("ops/a.cu", before, added + before)]).body
    assert "  - in `f`: `n`\n  - in `g`: `a * b`\n" in body


def test_the_paddle_profile_uses_its_headings_and_no_others():
    body = describe([applied(widened=("`n`",))], Profile("paddle")).body
    assert body.startswith("### PR Category\nOperator Mechanism\n\n### PR Types\nBug fixes\n")
    assert re.findall("^### (.*)", body, re.M)[2:] == ["Description", "是否引起精度变化"]


def test_source_text_makes_no_markup_or_mention():
    body = describe([applied(widened=("`a<b>` and <img> for @team, fixes #1\n# x \udcff",))]).body
    assert "`a<b>` and \\<img\\>" in body
    assert not re.search(r"@team|#1|^# x", body, re.M)
    body.encode()


def test_a_long_body_is_cut_to_what_github_takes():
    body = describe([applied(widened=(f"{n} " + "x" * 900,)) for n in range(3000)]).body
    assert len(body) < MAX_BODY and "and 2970 more" in body


def test_a_project_overrides_the_templates(tmp_path):
    (tmp_path / "commit_message.j2").write_text("[{{ name }}] {{ fix_count }} fixes")
    (tmp_path / "pull_request.j2").write_text("{{ title }}!")
    assert describe([applied()], Profile(template_folder=tmp_path)).body == "[ops] 1 fixes!\n"


def test_neighbouring_functions_keep_their_own_checks(project):
    source = """#include <vector>
void gemm(int m);
void first(const std::vector<float>& v) { gemm(v.size()); }
void größe(const std::vector<float>& w) { gemm(w.size()); }
void third(const std::vector<float>& x) { gemm(x.size()); }
"""
    project.commit({"a.cc": source})
    project.run("apply", "--branch", "b")
    listed = re.findall(r"^- (.+): (\w)\.size", project.git("log", "-1", "--format=%B"), re.M)
    assert listed == [("first", "v"), ("größe", "w"), ("third", "x")]


def test_a_message_is_quoted_whole_whatever_it_says():
    text = "odd (review: a; b); no automatic fix: c"
    skipped = [Skipped("r", "ops/a.cu", 1, "widening `n` is needless")]
    fixes = [applied(safety="review", summary=text, widened=("`n`",))]
    body = describe(fixes, report=Report(skipped=skipped), remaining=[finding(text)]).body
    assert body.count(text) == 2 and "is needless" in body
