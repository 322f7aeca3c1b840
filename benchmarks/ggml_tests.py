"""Rewrites ggml through its compile database, builds it, and runs its tests before and after."""

import argparse
import json
import subprocess
import sys

from corpora import CACHE
from ggml_recipe import TESTS, configured_copy
from paddle_recipe import cpprewrite

WORK = CACHE / "ggml-tests"


def passing_tests(tree, jobs):
    built = subprocess.run(
        ["ninja", "-C", "build", f"-j{jobs}", "-k0"], cwd=tree, capture_output=True, text=True
    )
    if built.returncode:
        errors = [line for line in built.stdout.splitlines() if "error" in line]
        sys.exit("\n".join([f"{tree} does not build:", *errors[:40]]))
    warnings = built.stdout.count("warning:")
    runs = {
        test: subprocess.run([tree / "build" / test, *arguments], capture_output=True)
        for test, arguments in TESTS.items()
    }
    return {"passed": [t for t, run in runs.items() if not run.returncode], "warnings": warnings}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--no-verify", action="store_true", help="judge the rules without the net")
    parser.add_argument("--jobs", type=int, default=2)
    options = parser.parse_args()
    record = WORK / "before.json"
    if not record.exists():
        found = passing_tests(configured_copy(WORK / "before"), options.jobs)
        record.write_text(json.dumps(found))
    before = json.loads(record.read_text())
    print("before:", before, flush=True)

    tree = configured_copy(WORK / "after")
    arguments = ["--fixes", "all", "--root", ".", "--jobs", options.jobs]
    arguments += ["--no-verify"] * options.no_verify
    print(cpprewrite("apply", *arguments, "ggml", cwd=tree).stderr, flush=True)
    after = passing_tests(tree, options.jobs)
    print("after: ", after)
    return after["passed"] != before["passed"]


if __name__ == "__main__":
    sys.exit(main())
