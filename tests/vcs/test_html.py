"""The review page, in headless Chromium."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from cpprewrite.engine.results import Finding, Related, Report, Skipped, Unparsed
from cpprewrite.report.html import html_report
from cpprewrite.rewrite.edits.fix import Fix
from cpprewrite.semantics.project.profile import Profile
from cpprewrite.syntax.edits import Edit

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")
MARKUP = '</script><!--<img src=x onerror="document.title=1">{{ 1 }}'
SOURCE = b"\xef\xbb\xbfvoid f() {\r\n  int n = size(); // %s \xd6\xd0\r\n}" % MARKUP.encode()


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def show(browser, tmp_path):
    page, trouble = browser.new_page(), []
    page.on("pageerror", lambda error: trouble.append(error))
    page.on("console", lambda message: trouble.append(message.text))
    page.on("request", lambda sent: sent.url.endswith("/report.html") or trouble.append(sent.url))

    def load(report, title="library", modules=()):
        text = html_report(report, lambda _: SOURCE, Profile(), title, dict(modules))
        (tmp_path / "report.html").write_bytes(text.encode())
        page.goto((tmp_path / "report.html").as_uri())
        return page

    yield load
    page.close()
    assert trouble == []


def finding(path, rule="narrowing", message="`n` is narrow", safety="safe", **rest):
    at = SOURCE.index(b"int")
    edits = (
        Edit(path, at, at + 3, 0, b"int64_t"),
        Edit("api.h", len(SOURCE), len(SOURCE), 0, b";"),
    )
    fix = safety and Fix(edits, safety, "widen `n`")
    return Finding(rule, path, 2, 3, 2, at, at + 3, message, fix, **rest)


def test_a_finding_shows_its_diff_and_all_text_stays_text(show):
    hostile = finding(f"{MARKUP}/\udcff.cc", MARKUP, MARKUP, trace=(Related(MARKUP, 1, MARKUP),))
    page = show(Report([hostile, finding("b.cc", safety=None)]), MARKUP)
    assert page.title() == f"cpprewrite: {MARKUP}"
    assert page.locator("img").count() == 0
    fixed, unfixed = page.locator(".finding").all()
    assert (
        fixed.locator(".added")
        .first.text_content()
        .startswith(f"  int64_t n = size(); // {MARKUP}")
    )
    assert fixed.locator("mark").all_text_contents()[:2] == ["int", "int64_t"]
    assert fixed.locator(".file").text_content() == "api.h"
    assert unfixed.locator(".site").get_attribute("data-gutter") == "2 >"


def test_chart_filters_and_tabs_with_5000_findings(show):
    rules, safeties = ("narrowing", "thread-index"), ("safe", "review", None, "safe", "safe")
    findings = [
        finding(f"ops/m{n % 25}/f{n}.cu", rules[n % 2], safety=safeties[n // 1000])
        for n in range(5000)
    ]
    skipped = [Skipped("narrowing", "ops/m1/a.cc", 9, "a rank, not a size")]
    page = show(Report(findings, skipped, [Unparsed("ops/m2/b.cc", 4, 6)], 5000))
    count = page.locator("[data-tab=findings] span")
    shown = page.locator(".finding").count()
    assert 0 < shown < 100
    page.locator(".finding").last.scroll_into_view_if_needed()
    expect(page.locator(".finding")).not_to_have_count(shown)

    page.click("#all-modules")
    assert page.locator(".bar").count() == 25
    page.get_by_title("ops/m1: 100 thread-index").click()
    expect(count).to_have_text("100 of 5,000")
    page.select_option("[name=fix]", "review")
    expect(count).to_have_text("20 of 5,000")
    page.fill("[name=text]", "F1001.cu int64_t")
    expect(page.locator(".finding")).to_have_count(1)
    page.click("#clear")
    page.click("[data-tab=skipped]")
    expect(page.locator("#list")).to_contain_text("a rank, not a size")
    page.click("[data-tab=unparsed]")
    expect(page.locator("#list")).to_contain_text("lines 4 to 6")


def test_the_chart_uses_the_named_modules(show):
    findings = [finding(path) for path in ("ops/a.cu", "nn/b.cu", "nn/c.cc")]
    page = show(Report(findings), modules={"GPU": ["*.cu"], "operators": ["ops/"]})
    assert page.locator(".bar-name").all_text_contents() == ["GPU", "nn"]


def test_a_clean_tree(show):
    page = show(Report(files_checked=3))
    assert page.text_content("#totals") == "No findings in 3 files."
    assert not page.is_visible("#chart")
