"""The review page, in headless Chromium."""

import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from cpprewrite.engine.results import (
    AppliedFix,
    Covered,
    FileChange,
    Finding,
    Fix,
    Operator,
    Related,
    Report,
    Rewrite,
    Skipped,
    Span,
    Unparsed,
    Withdrawn,
    Witness,
)
from cpprewrite.report.html import html_report
from cpprewrite.report.page.document import Review
from cpprewrite.semantics.project.profile import Profile
from cpprewrite.syntax.edits import Edit, apply_edits
from workspace import CLEAN, HAZARD

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")
EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
MARKUP = '</script><!--<img src=x onerror="document.title=1">{{ 1 }}'
SOURCE = b"void f() {\n  int n = size();\n  use(n);\n}\n"
GIB = 2**30
FIXES = ("safe", "all")
# The file, mark and text of each changed line within the elements.
CHANGED_LINES = """elements => elements
  .flatMap(each => [...each.querySelectorAll(".added, .removed")])
  .map(row => [row.parentNode.dataset.path, row.dataset.gutter.at(-1), row.textContent])"""


@pytest.fixture(scope="module")
def tab():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM).new_page()


@pytest.fixture
def load(tab, tmp_path):
    trouble, file = [], tmp_path / "report.html"
    listeners = {
        "pageerror": lambda error: trouble.append(error),
        "console": lambda message: trouble.append(message.text),
        "request": lambda sent: sent.url.startswith(tmp_path.as_uri()) or trouble.append(sent.url),
    }
    for event, listener in listeners.items():
        tab.on(event, listener)

    def loaded(data, address="", width=1200):
        file.write_bytes(data)
        tab.set_viewport_size({"width": width, "height": 700})
        tab.goto(file.as_uri() + address)
        return tab

    yield loaded
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert trouble == []


@pytest.fixture
def show(load):
    """The page of made-up results, in a tree where every file has the same text."""

    def shown(report, address="", source=SOURCE, width=1200, rewrites=None, **rest):
        rewrites = rewrites or {fixes: rewritten(report, source, fixes) for fixes in FIXES}
        review = Review(report, rewrites, ["narrowing"], **rest)
        return load(html_report(review, lambda _: source, Profile()).encode(), address, width)

    return shown


@pytest.fixture
def check(load, workspace):
    return lambda *arguments: load(workspace.run("check", "--format", "html", *arguments).raw)


def finding(path, rule="narrowing", safety="safe", source=SOURCE, also=(), **rest):
    at = source.index(b"int")
    edits = tuple(Edit(each, at, at + 3, 0, b"int64_t") for each in (path, *also))
    fix = safety and Fix(edits, safety, "widen `n`")
    return replace(Finding(rule, path, 2, 3, 2, at, at + 3, "`n` is narrow", fix), **rest)


def rewritten(report, source, fixes):
    result, edits = Rewrite(report, "default"), {}
    for each in report.findings:
        if each.fix and (fixes == "all" or each.fix.safety == "safe"):
            result.applied.append(AppliedFix(each, each.fix, 1))
            for edit in each.fix.edits:
                edits.setdefault(edit.path, []).append(edit)
        else:
            result.remaining.append(each)
    result.changes = [FileChange(p, source, apply_edits(source, own)) for p, own in edits.items()]
    return result


def operator(name, gibibytes=None, verdict="breaks"):
    witness = gibibytes and Witness((("x.numel()", 2**31),), gibibytes * GIB, 2**31 // gibibytes)
    path = f"{name}.cu"
    return Operator(name, path, 1, (), verdict, witness, "why", functions=((path, 1, 4),))


def many_findings(count):
    rules, safeties = ("narrowing", "thread-index"), ("safe", "review", None, "safe", "safe")
    return [
        finding(f"ops/m{n % 25}/f{n}.cu", rules[n % 2], safeties[5 * n // count])
        for n in range(count)
    ]


def texts(page, selector):
    return page.locator(selector).all_text_contents()


def changed_lines(page, selector):
    page.evaluate("""() => {
      const next = () => document.querySelector("#more:not([hidden]), .expander");
      while (next()) next().click();
    }""")
    return [tuple(row) for row in page.eval_on_selector_all(selector, CHANGED_LINES)]


def lines_of_patch(patch):
    lines, path = [], None
    for line in patch.splitlines():
        if line.startswith("+++ b/"):
            path = line.removeprefix("+++ b/")
        elif line[0] in "+-" and not line.startswith("--- "):
            lines.append((path, line[0], line[1:]))
    return lines


def test_the_page_shows_what_diff_prints(workspace, check):
    files = ("ops.h", "tensor.h", "cpu/layer_norm.cc", "cuda/launch.h", "cuda/im2col.cu")
    workspace.write({path: (EXAMPLES / path).read_text() for path in files})
    workspace.write({".clang-format": "BasedOnStyle: Google\nColumnLimit: 60\n"})
    # A change of signature is a fix to review.
    callee = "long area(int rows, int columns) { return rows * columns; }\n"
    caller = "long all(const std::vector<float>& v) { return area(v.size(), v.size()); }\n"
    workspace.write({"area.cc": f"#include <vector>\n{callee}\n{caller}"})
    page = check()
    assert "im2col" in texts(page, ".operator .name")
    patches = {f: lines_of_patch(workspace.run("diff", "--fixes", f).out) for f in FIXES}
    assert patches["safe"] and patches["safe"] != patches["all"]

    for fixes, command in (("safe", "apply"), ("all", "apply --fixes all")):
        page.click("#tab-diff")
        page.select_option("[name=fixes]", fixes)
        assert changed_lines(page, ".changed-file") == patches[fixes]
        page.click("#tab-findings")
        cards = f".finding:has(.outcome > .command:text-is('{command}'))"
        assert set(changed_lines(page, cards)) == set(patches[fixes])


def test_later_passes_and_the_formatter_are_shown_on_the_cards_of_their_causes(show):
    source = b"int a;\n\n\n\n\nint b;\n\n\n\n\nint c;\n"

    def step(line, start, text, number, new_files=()):
        fix = Fix((Edit("a.cc", start, start + 3, 0, text),), "safe", f"pass {number}", new_files)
        found = Finding("narrowing", "a.cc", line, 1, line, start, start + 3, "narrow", fix)
        return AppliedFix(found, fix, number)

    first = step(1, 0, b"check();\nlong", 1, (("check.h", b"void check();\n"),))
    waited, caused = step(7, 21, b"long", 2), step(12, 32, b"long", 2)
    report = Report([first.finding, step(6, 11, b"short", 1).finding])
    after = b"check();\nlong a;\n\n\n\n\nlong\n    b;\n\n\n\n\nlong c;\n"
    changes = [FileChange("a.cc", source, after), FileChange("check.h", None, b"void check();\n")]
    rewrite = Rewrite(report, "default", changes, [first, waited, caused])
    page = show(report, source=source, rewrites=dict.fromkeys(FIXES, rewrite))
    added = [card.locator(".added").all_text_contents() for card in page.locator(".finding").all()]
    assert added == [["check();", "long a;", "void check();"], ["long", "    b;"], ["long c;"]]
    assert texts(page, ".follow-up .heading .place") == ["a.cc:11"]
    assert page.text_content("#tab-findings") == "Findings 2"


def test_the_fix_of_a_site_with_the_same_cause_is_on_the_finding_s_card(show):
    member = finding("b.cc")
    alike = (Covered(member.rule, Span(member.path, member.start, member.end)),)
    leader = finding("a.cc", safety="review", alike=alike)
    rewrites = {fixes: rewritten(Report([leader, member]), SOURCE, fixes) for fixes in FIXES}
    page = show(Report([leader]), rewrites=rewrites)
    assert "leaves the rest of the finding to apply --fixes all" in page.text_content(".outcome")
    assert {path for path, *_ in changed_lines(page, ".finding")} == {"b.cc"}
    page.click(".outcome a")
    assert {path for path, *_ in changed_lines(page, ".finding")} == {"a.cc", "b.cc"}


def test_a_card_says_what_becomes_of_a_fix_that_is_not_made(show):
    made, settled = finding("a.cc"), finding("a.cc", "loop-counter")
    withdrawn, unfixed = finding("b.cc"), finding("c.cc", safety=None)
    rewrite = rewritten(Report([made]), SOURCE, "safe")
    rewrite.withdrawn = [Withdrawn(withdrawn, "it does not compile")]
    rewrite.remaining = [withdrawn, unfixed]
    page = show(Report([made, settled, withdrawn, unfixed]), rewrites=dict.fromkeys(FIXES, rewrite))
    assert texts(page, ".outcome") == [
        "apply makes this change",
        "apply does away with this finding through its other fixes",
        "apply withdraws this fix: it does not compile",
        "apply does not fix this",
    ]
    assert [card.locator(".added").count() for card in page.locator(".finding").all()] == [
        1,
        1,
        0,
        0,
    ]


def test_a_long_fix_to_review_names_its_command_and_opens_in_place(show):
    others = [f"callers/c{n}.cc" for n in range(40)]
    page = show(Report([finding("a.cc", safety="review", also=others), finding("b.cc")]))
    assert texts(page, ".command") == ["apply --fixes all", "apply"]
    assert page.locator(".added").count() < 20
    page.click(".finding > .expander")
    assert page.locator(".added").count() == 42


def test_a_skipped_site_shows_its_code_and_any_fix_that_rewrites_it(show):
    skipped = [Skipped("loop-counter", path, 2, "a rank, not a size") for path in ("a.cc", "b.cc")]
    page = show(Report([finding("a.cc")], skipped), "#tab=skipped")
    rewritten_site, untouched = page.locator(".site-card").all()
    assert untouched.locator(".site").text_content() == "  int n = size();"
    assert untouched.locator(".outcome").count() == 0
    assert rewritten_site.locator(".added").text_content() == "  int64_t n = size();"
    rewritten_site.locator(".outcome a").click()
    assert texts(page, ".finding .heading .place") == ["a.cc:2"]


def test_the_operators_sort_plot_and_lead_to_their_findings_and_diff(show):
    operators = [operator("pool", 8), operator("conv", 60), operator("add", verdict="safe")]
    in_macro = finding("macros.h", trace=(Related("conv.cu", 3, "from `n`"),))
    page = show(Report([finding("pool.cu"), finding("conv.cu"), in_macro]), operators=operators)
    assert texts(page, ".operator .name") == ["pool", "conv", "add"]
    lines = [each.bounding_box()["x"] for each in page.locator(".device").all()[:5]]
    dots = [each.bounding_box()["x"] for each in page.locator(".reach").all()]
    assert [sum(line < dot for line in lines) for dot in dots] == [0, 3]

    for column, names in (
        ("name", ["add", "conv", "pool"]),
        ("memory", ["pool", "conv", "add"]),
        ("memory", ["conv", "pool", "add"]),
    ):
        page.click(f"#sort-{column}")
        assert texts(page, ".operator .name") == names
    page.click(".chip:has-text('A100')")
    assert texts(page, ".operator .name") == ["pool"]
    page.go_back()
    page.click(".name:text-is('conv')")
    assert "x.numel() = 2,147,483,648 (60 GiB)" in page.text_content(".panel")
    assert texts(page, ".finding .heading .place") == ["conv.cu:2", "macros.h:2"]
    page.click("text='2 changes by apply'")
    assert texts(page, ".changed-file .heading .place") == ["conv.cu", "macros.h"]


def test_the_selection_outlasts_a_reload_and_going_back(show, tmp_path):
    page = show(Report(many_findings(50)))
    page.select_option("[name=rule]", "thread-index")
    page.locator("[name=text]").press_sequentially("m7/")

    def assert_selected(text, count):
        expect(page.locator("#tab-findings span")).to_have_text(f"{count} of 50")
        assert page.input_value("[name=rule]") == "thread-index"
        assert page.input_value("[name=text]") == text

    page.reload()
    assert_selected("m7/", 1)
    (tmp_path / "other.html").write_text("elsewhere")
    page.goto((tmp_path / "other.html").as_uri())
    page.go_back()
    assert_selected("m7/", 1)
    assert texts(page, ".finding .heading .place") == ["ops/m7/f7.cu:2"]
    page.go_back()
    assert_selected("", 25)
    page.go_forward()
    assert_selected("m7/", 1)


def test_each_operator_and_finding_has_a_link_of_its_own(show):
    odd = "a b&c#d+\udcff.cu"
    twins = [operator("pool", 8), replace(operator("pool", 9), path=odd, functions=((odd, 1, 4),))]
    findings = [finding("pool.cu"), finding(odd), finding(odd, safety=None)]
    page = show(Report(findings), operators=twins)

    def cards_behind(selector):
        for address in page.eval_on_selector_all(selector, "links => links.map(a => a.href)"):
            page.goto(address)
            page.reload()
            yield texts(page, ".finding strong")

    assert list(cards_behind(".operator .name")) == [["safe fix"], ["safe fix", "no fix"]]
    assert list(cards_behind(".finding .heading .place")) == [["safe fix"], ["no fix"]]


def test_an_address_from_another_report_selects_nothing_and_can_be_cleared(show):
    page = show(
        Report([finding("a.cc")]), "#tab=constructor&operator=gone&sort=x&fixes=y&encoding=z"
    )
    assert page.text_content(".empty") == "Nothing matches this selection."
    page.click("#clear")
    assert page.locator(".finding").count() == 1


def test_a_new_list_starts_at_its_top_and_back_returns_to_the_place(show):
    page = show(Report(many_findings(100)))
    first_batch = page.locator(".finding").count()
    assert first_batch < 50
    page.locator(".finding").last.scroll_into_view_if_needed()
    far = page.locator(".finding").nth(first_batch + 10)
    far.scroll_into_view_if_needed()
    page.select_option("[name=fix]", "safe")
    expect(page.locator("#chart")).to_be_in_viewport(ratio=1)
    page.go_back()
    expect(far).to_be_in_viewport()
    page.reload()
    expect(far).to_be_in_viewport()
    page.click("#tab-diff")
    expect(page.locator(".changed-file").first).to_be_in_viewport(ratio=1)


def test_the_chart_and_the_filters_narrow_the_list(show):
    page = show(Report(many_findings(500)))
    count = page.locator("#tab-findings span")
    page.click("#chart .expander")
    assert page.locator(".bar").count() == 25
    page.get_by_title("ops/m1: 10 thread-index").click()
    expect(count).to_have_text("10 of 500")
    page.select_option("[name=fix]", "review")
    expect(count).to_have_text("2 of 500")
    page.click("#clear")
    expect(count).to_have_text("500")


def test_the_chart_uses_the_named_modules(show):
    findings = [finding(path) for path in ("ops/a.cu", "nn/b.cu", "nn/c.cc")]
    page = show(Report(findings), modules={"GPU": ["*.cu"], "operators": ["ops/"]})
    assert texts(page, ".bar-name") == ["GPU", "nn"]


def test_search_is_the_first_stop_and_finds_rules_code_and_other_files(show):
    findings = [finding("a.cc", also=["api.h"]), finding("b.cc", "thread-index", safety=None)]
    page = show(Report(findings))
    page.keyboard.press("Tab")
    expect(page.locator("[name=text]")).to_be_focused()
    for words, found in (
        ("thread-index", ["b.cc:2"]),
        ("API.h", ["a.cc:2"]),
        ("int64_t narrow", ["a.cc:2"]),
        ("size()", ["a.cc:2", "b.cc:2"]),
    ):
        page.fill("[name=text]", words)
        assert texts(page, ".finding .heading .place") == found
    page.click("#tab-diff")
    page.keyboard.press("/")
    expect(page.locator("[name=text]")).to_be_focused()


def test_a_clean_page_owns_up_to_all_that_it_leaves_out(workspace, check):
    workspace.write(
        {"a.cc": HAZARD, "made.cc": f"// @generated\n{HAZARD}", "bad.cc": CLEAN.encode("utf-16")}
    )
    workspace.run("baseline", "--baseline", "known.json")
    page = check("--baseline", "known.json")
    assert "No findings in the 1 file checked." in page.text_content("#totals")
    assert texts(page, "#caveats a") == [
        "1 file not analysed",
        "1 file left out (generated)",
        "1 finding in the baseline",
    ]
    for caveat, place in (("generated", "made.cc"), ("baseline", "a.cc:4")):
        page.click(f"#caveats a:has-text('{caveat}')")
        assert texts(page, ".site-card .place") == [place]


def test_a_verdict_shows_its_declared_bounds_and_the_run_its_warnings(show):
    bounded = replace(operator("add", verdict="safe"), bounds=("head_dim",))
    report = Report(notes=["the bound `typo` matches nothing"])
    page = show(report, operators=[bounded], bounds={"head_dim": 1024, "typo": 1})
    assert "head_dim <= 1,024" in page.text_content(".operator")
    assert page.inner_text("#warnings") == "Warning: the bound typo matches nothing"


def test_lines_that_did_not_parse_are_named_and_shown(show):
    page = show(Report(unparsed=[Unparsed("a.cc", 2, 3)], files_checked=1))
    page.click("text=2 lines that did not parse")
    assert texts(page, ".site") == ["  int n = size();", "  use(n);"]


def test_a_clean_tree(show):
    page = show(Report(files_checked=3))
    assert page.text_content("#totals") == "No findings in the 3 files checked."
    assert not any(map(page.is_visible, ("#caveats", "#chart", "#encodings")))


def test_all_text_stays_text(show):
    source = b"\xef\xbb\xbfvoid f() {\r\n  int n = size(); // %s\r\n}" % MARKUP.encode()
    trace = (Related(MARKUP, 1, MARKUP),)
    found = finding(f"{MARKUP}/a.cc", MARKUP, source=source, message=MARKUP, trace=trace)
    page = show(Report([found]), source=source, title=MARKUP, operators=[operator(MARKUP, 8)])
    assert page.title() == f"cpprewrite: {MARKUP}"
    assert texts(page, ".name") == [MARKUP]
    page.click("#tab-findings")
    assert page.locator("img").count() == 0
    assert texts(page, ".code > div") == [
        "void f() {",
        f"  int n = size(); // {MARKUP}",
        f"  int64_t n = size(); // {MARKUP}",
        "}",
    ]
    assert texts(page, "mark") == ["int", "int64_t"]


def test_a_gbk_comment_keeps_its_bytes_and_can_be_read(show):
    source = SOURCE.replace(b"size();", "size(); // 元素的数量".encode("gbk"))
    page = show(Report([finding("a.cc")]), source=source)
    assert page.text_content(".added").endswith(r"// \xd4\xaa\xcb\xd8\xb5\xc4\xca\xfd\xc1\xbf")
    page.select_option("[name=encoding]", "gbk")
    page.reload()
    page.fill("[name=text]", "数量")
    assert page.text_content(".added") == "  int64_t n = size(); // 元素的数量"


def test_at_phone_width_a_far_change_and_every_label_are_in_view(show):
    source = SOURCE.replace(b"int", b"f(x); " * 500 + b"int")
    folders = [f"project/library/kernels/functions/details/{name}" for name in ("cpu", "gpu")]
    findings = [finding(f"{folder}/a.cc", source=source) for folder in folders]
    page = show(Report(findings), source=source, width=360, operators=[operator("a" * 80, 8)])
    overflowing = """() => [...document.querySelectorAll("html, .bar-name, .code, .operator")]
      .filter(each => each.scrollWidth > each.clientWidth).map(each => each.className)"""
    assert page.evaluate(overflowing) == []
    page.click("#tab-findings")
    assert page.evaluate(overflowing) == []
    line = page.locator(".added").first
    assert line.locator("mark").text_content() == "int64_t"
    assert len(line.text_content()) < 400
    line.locator(".expander").click()
    assert line.text_content() == "  " + "f(x); " * 500 + "int64_t n = size();"


def test_released_overrides_apply_or_are_named(workspace, load):
    overrides = {"own/report.css.j2": "h1 { color: rgb(1, 2, 3); }", "own/report.js.j2": "old();"}
    workspace.write({"a.cc": CLEAN, "cpprewrite.toml": 'templates = "own"', **overrides})
    ran = workspace.run("check", "--format", "html")
    assert "report.js.j2 is not used" in ran.err and "review/page.js.j2" in ran.err
    expect(load(ran.raw).locator("h1")).to_have_css("color", "rgb(1, 2, 3)")
