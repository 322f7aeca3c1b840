"""Times the review page in headless Chromium, on the findings of examples/ repeated to 5,000.

python benchmarks/review_page.py
"""

import shutil
import tempfile
import time
from dataclasses import replace
from pathlib import Path

from playwright.sync_api import sync_playwright

from cpprewrite.engine.analysis.analysis import Analysis
from cpprewrite.engine.config.loading import load_settings
from cpprewrite.report.html import html_report

EXAMPLES = Path(__file__).resolve().parents[1] / "examples"
FINDINGS = 5000
# Reading a size makes the browser lay the page out, so that is counted too.
SET_FILTER = """([name, value]) => {
  const field = document.querySelector(`[name=${name}]`);
  field.value = value;
  field.dispatchEvent(new Event("input", {bubbles: true}));
  return document.body.offsetHeight;
}"""


def moved(finding, folder):
    fix = finding.fix
    if fix:
        fix = replace(fix, edits=tuple(replace(e, path=f"{folder}/{e.path}") for e in fix.edits))
    return replace(finding, path=f"{folder}/{finding.path}", fix=fix)


def write_page(file):
    analysis = Analysis(load_settings([EXAMPLES], root=EXAMPLES, cache=False))
    report = analysis.report()
    copies = (divmod(number, len(report.findings)) for number in range(FINDINGS))
    report.findings = [moved(report.findings[index], f"copy{copy}") for copy, index in copies]
    start = time.process_time()
    text = html_report(report, lambda path: analysis.read(path.partition("/")[2]), analysis.profile)
    print(f"written in {time.process_time() - start:.1f} CPU seconds: {len(text) / 1e6:.1f} MB")
    file.write_bytes(text.encode())


def main():
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        file = Path(scratch, "report.html")
        write_page(file)
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        devtools = page.context.new_cdp_session(page)
        devtools.send("Performance.enable", {"timeDomain": "threadTicks"})

        def busy_milliseconds():
            """The CPU time of the page's main thread, which other processes do not inflate."""
            metrics = devtools.send("Performance.getMetrics")["metrics"]
            return next(1000 * each["value"] for each in metrics if each["name"] == "TaskDuration")

        page.goto(file.as_uri())
        print(f"loaded in {busy_milliseconds():.0f} CPU ms")
        for choice in (("text", "numel"), ("rule", "narrowing"), ("text", ""), ("fix", "review")):
            start = busy_milliseconds()
            page.evaluate(SET_FILTER, choice)
            print(f"filter {choice}: {busy_milliseconds() - start:.0f} CPU ms")


if __name__ == "__main__":
    main()
