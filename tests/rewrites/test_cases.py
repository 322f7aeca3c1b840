"""Rewrites every case under each profile, then compiles and runs it under UBSan."""

import os
import re
from typing import NamedTuple

import pytest

from rewrite_cases import read_cases, run_cases, tree_of
from support import apply_fixes, write_tree

CASES = [case for case in read_cases() if re.search(os.environ.get("CASES", ""), case.name)]
FILES = tree_of(CASES)
PROVIDERS = {
    "CPPREWRITE_": "cpprewrite_checks.h",
    "PADDLE_ENFORCE": "paddle/common/enforce.h",
    "TORCH_CHECK": "c10/util/Exception.h",
}
# One worker builds each program.
pytestmark = pytest.mark.xdist_group("rewrite cases")


class Outcome(NamedTuple):
    profile: str
    rewrite: object
    files: dict
    results: dict


def rewritten(root, files, profile):
    # PyTorch's dispatch needs ATen, which these programs are built without.
    options = {"kernel-index": "widen" if profile == "pytorch" else "auto"}
    root = write_tree(root, files)
    rewrite = apply_fixes(root, profile=profile, frozen=("frozen/",), options=options)
    return rewrite, files | {change.path: change.after.decode() for change in rewrite.changes}


@pytest.fixture(scope="module")
def results_of(tmp_path_factory):
    """Builds only the cases whose text it has not seen: most are alike under every profile."""
    known = {}

    def results(files):
        keys = {case.name: tuple(files[path] for path in case.files) for case in CASES}
        new = [case for case in CASES if (case.name, keys[case.name]) not in known]
        found = run_cases(new, files, tmp_path_factory.mktemp("build"))
        known.update({(name, keys[name]): result for name, result in found.items()})
        return {name: known[name, key] for name, key in keys.items()}

    return results


@pytest.fixture(scope="module")
def before(results_of):
    return results_of(FILES)


@pytest.fixture(scope="module", params=["default", "paddle", "pytorch"])
def after(request, results_of, tmp_path_factory):
    rewrite, files = rewritten(tmp_path_factory.mktemp("root"), FILES, request.param)
    return Outcome(request.param, rewrite, files, results_of(files))


def fault_in_behaviour(case, old, after):
    new = after.results[case.name]
    if isinstance(new, str):
        return new
    if any(was not in (now, "undefined") for was, now in zip(old[:-1], new[:-1], strict=True)):
        return f"small results were {old[:-1]}, and are {new[:-1]}"
    if case.want == "kept":
        return None
    if after.profile != "default" and (case.want == "aborts" or "constant" in case.options):
        is_reported = any(finding.path in case.files for finding in after.rewrite.remaining)
        if is_reported and new[-1] == old[-1]:
            return None
    failure = {"checked": "throw", "aborts": "abort"}.get(case.want)
    return None if new[-1] in (case.value, failure) else f"wanted {case.value}, got {new[-1]}"


def fault_in_text(case, after):
    text = "".join(after.files[path] for path in case.files)
    if any(after.files[path] != FILES[path] for path in case.files if "/frozen/" in path):
        return "a frozen file changed"
    for macro, header in PROVIDERS.items():
        if any(macro in after.files[p] and header not in after.files[p] for p in case.files):
            return f"{header} is not included"
    if after.profile != "default":
        return None
    labels = {a.fix.safety for a in after.rewrite.applied if a.finding.path in case.files}
    for label in {"safe", "review"}.intersection(case.options):
        if label != min(labels, default=None):
            return f"wanted {label}, got {labels}"
    wrong = [f"lacks {part}" for part in case.present if part not in text]
    return "; ".join(wrong + [f"holds {part}" for part in case.absent if part in text])


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_case(case, before, after):
    assert not isinstance(before[case.name], str), before[case.name]
    if fault := fault_in_behaviour(case, before[case.name], after) or fault_in_text(case, after):
        text = "".join(after.files[path].partition("\n\n")[2] for path in case.files)
        pytest.fail(f"{fault}\n{text}", pytrace=False)


def test_no_fix_is_withdrawn(after):
    assert [(each.finding.path, each.reason) for each in after.rewrite.withdrawn] == []


def test_bom_crlf_and_tabs_keep_their_layout(after, tmp_path):
    def disguised(text):
        tabbed = re.sub(r"(?m)^(?:  )+", lambda indent: "\t" * (len(indent[0]) // 2), text)
        return "\ufeff" + tabbed.replace("\n", "\r\n")

    def unwrapped(text):
        return "".join(text.split()).replace('""', "")

    checked = [c for c in CASES if c.want != "exact"][::3]
    originals = {path: disguised(text) for path, text in tree_of(checked).items()}
    _, files = rewritten(tmp_path, originals, after.profile)
    for path in (path for path, text in originals.items() if "{\r\n\t" in text):
        assert unwrapped(files[path]) == unwrapped(disguised(after.files[path]))
        assert not re.search(r"(?<!\r)\n|\r(?!\n)|\n {2,8}\S", files[path]), files[path]
