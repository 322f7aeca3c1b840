"""Reports stay within what GitHub takes, and say what they leave out."""

import gzip
import json
import random
from pathlib import Path

from cpprewrite.engine.results import Finding, Related, Report
from cpprewrite.errors import CppRewriteError
from cpprewrite.report import sarif
from cpprewrite.report.github import github_report
from workspace import HEAD, function


def findings(count, confidence, **rest):
    return [
        Finding("narrowing", "a.cc", n, 1, n, 0, 0, "m", confidence=confidence, **rest)
        for n in range(1, count + 1)
    ]


def run_of(found):
    def gone(path):
        raise CppRewriteError(path)

    written = sarif.sarif_report(Report(found), gone, {"narrowing": "doc"}, Path("/tree"), "")
    return json.loads(written.text)["runs"][0], written


def test_the_surest_findings_get_the_annotations_and_the_log_places_the_rest():
    found = findings(12, "low") + findings(3, "medium") + findings(10, "high")
    *lines, notice = github_report(Report(found), "lib/").splitlines()
    warnings = [line for line in lines if line.startswith("::warning")]
    shown = [int(line.split("line=")[1].split(",")[0]) for line in warnings[:10]]
    assert len(lines) == 25 and shown == [1, 2, 3, 1, 2, 3, 4, 5, 6, 7]
    assert warnings[10].endswith("::lib/a.cc:8: m") and warnings[9].endswith("::m")
    assert notice.startswith("::notice ") and "5 more" in notice
    assert "::notice" not in github_report(Report(findings(10, "high")), "")


def test_sarif_keeps_the_surest_results_that_code_scanning_accepts():
    run, written = run_of(findings(25_000, "low") + findings(2, "high"))
    assert len(run["results"]) == 25_000 and run["results"][-1]["level"] == "error"
    assert "leaves out the 2 least certain" in written.warnings[0]
    assert "5,000" in written.warnings[1]
    (notification,) = run["invocations"][0]["toolExecutionNotifications"]
    assert notification["message"]["text"] == written.warnings[0]


def test_sarif_cuts_long_lists_of_places():
    places = tuple(Related("a.cc", n, "step") for n in range(1, 10_002))
    (result,) = run_of(findings(1, "high", related=places, trace=places))[0]["results"]
    steps = result["codeFlows"][0]["threadFlows"][0]["locations"]
    assert (len(result["relatedLocations"]), len(steps)) == (100, 1000)
    assert steps[-1]["location"]["physicalLocation"]["region"] == {"startLine": 10_001}


def test_a_large_sarif_file_loses_its_fixes_before_any_result(workspace, monkeypatch):
    names = (f"f{random.Random(n).randbytes(20).hex()}" for n in range(40))
    workspace.write({"a.cc": HEAD + "".join(map(function, names))})

    def within(limit):
        monkeypatch.setattr(sarif, "MAX_GZIP_BYTES", limit)
        ran = workspace.run("check", "--format", "sarif")
        size = len(gzip.compress(ran.raw, 6))
        assert size <= limit
        return size, json.loads(ran.raw)["runs"][0]["results"], ran.err

    size, results, said = within(10**7)
    assert "fixes" in results[0] and "warning" not in said
    size, results, said = within(size - 1)
    assert len(results) == 40 and "fixes" not in results[0] and "leaves out the fixes" in said
    size, results, said = within(size - 500)
    assert 0 < len(results) < 40 and "least certain" in said


def test_the_sample_workflow_may_upload_from_a_private_repository():
    workflow = (Path(__file__).parents[2] / "docs/github-workflow.yml").read_text()
    assert "      actions: read\n" in workflow.partition("\njobs:")[2]
