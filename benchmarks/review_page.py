"""Times the review page in headless Chromium, on the results of examples/ copied to 5,000 findings.

python benchmarks/review_page.py [SCREENSHOT]

With SCREENSHOT, writes there how the page of examples/ itself opens.
"""

import shutil
import sys
import tempfile
import time
from dataclasses import fields, is_dataclass, replace
from math import ceil
from pathlib import Path

from playwright.sync_api import sync_playwright

from cpprewrite.engine.analysis.analysis import Analysis
from cpprewrite.engine.config.loading import load_settings
from cpprewrite.report.html import html_report, review_of

EXAMPLES = Path(__file__).resolve().parents[1] / "examples"
FINDINGS = 5000
CHOICES = (("text", "numel"), ("rule", "narrowing"), ("text", ""), ("fixes", "all"))
# Reading a size makes the browser lay the page out, so that is counted too.
SET_FILTER = """([name, value]) => {
  const field = document.querySelector(`[name=${name}]`);
  field.value = value;
  field.dispatchEvent(new Event("input", {bubbles: true}));
  return document.body.offsetHeight;
}"""


def moved(value, folder):
    """A copy of a result with every path in it under `folder`."""

    def part(name):
        old = getattr(value, name)
        return f"{folder}/{old}" if name == "path" else moved(old, folder)

    if is_dataclass(value):
        return replace(value, **{each.name: part(each.name) for each in fields(value)})
    if hasattr(value, "_fields"):
        return value._make(map(part, value._fields))
    return tuple(moved(each, folder) for each in value) if isinstance(value, tuple) else value


def multiplied(review, copies):
    def repeated(results):
        return [moved(each, f"copy{copy}") for each in results for copy in range(copies)]

    def with_copies(result, *names):
        return replace(result, **{name: repeated(getattr(result, name)) for name in names})

    return replace(
        with_copies(review, "operators"),
        report=with_copies(review.report, "findings", "skipped"),
        rewrites={
            fixes: with_copies(rewrite, "changes", "applied", "remaining")
            for fixes, rewrite in review.rewrites.items()
        },
    )


def time_page(page, file):
    devtools = page.context.new_cdp_session(page)
    devtools.send("Performance.enable", {"timeDomain": "threadTicks"})

    def busy_milliseconds():
        """The CPU time of the page's main thread, which other processes do not inflate."""
        metrics = devtools.send("Performance.getMetrics")["metrics"]
        return next(1000 * each["value"] for each in metrics if each["name"] == "TaskDuration")

    page.goto(f"{file.as_uri()}#tab=findings")
    print(f"loaded in {busy_milliseconds():.0f} CPU ms")
    for choice in CHOICES:
        start = busy_milliseconds()
        page.evaluate(SET_FILTER, choice)
        print(f"filter {choice}: {busy_milliseconds() - start:.0f} CPU ms")


def main():
    analysis = Analysis(load_settings([EXAMPLES], root=EXAMPLES))
    review = review_of(analysis, analysis.report())
    large = multiplied(review, ceil(FINDINGS / len(review.report.findings)))
    start = time.process_time()
    text = html_report(large, lambda path: analysis.read(path.partition("/")[2]), analysis.profile)
    print(f"written in {time.process_time() - start:.1f} CPU seconds: {len(text) / 1e6:.1f} MB")

    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        file = Path(scratch, "report.html")
        file.write_bytes(text.encode())
        time_page(browser.new_page(), file)
        for screenshot in sys.argv[1:2]:
            file.write_bytes(html_report(review, analysis.read, analysis.profile).encode())
            page = browser.new_page(viewport={"width": 1100, "height": 830})
            page.goto(file.as_uri())
            page.screenshot(path=screenshot)


if __name__ == "__main__":
    main()
