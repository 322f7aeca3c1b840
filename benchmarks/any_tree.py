"""Runs every rule over a copy of a tree: no crash, no new parse error, and no second diff."""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from corpora import wheel_folder
from measuring import CPPREWRITE, Run, measured


def unparsed_stretches(run: Run) -> Counter[str]:
    return Counter(gap["path"] for gap in json.loads(run.stdout)["unparsed"])


def faults_in(tree: Path, scratch: Path, options: list[str]) -> list[str]:
    def run(*command: str) -> Run:
        shared = ["--root", ".", "--select", "all", "--fixes", "all", *options]
        done = measured(CPPREWRITE, *command, *shared, cwd=tree, scratch=scratch)
        print(f"## {command[0]}: {done.cpu:.0f} CPU s, {done.megabytes:.0f} MB", flush=True)
        print(done.stderr.decode(), flush=True)
        return done

    before = run("check", "--format", "json")
    first = run("diff")
    if first.stdout:
        subprocess.run(
            ["git", "apply", "--whitespace=nowarn"], input=first.stdout, cwd=tree, check=True
        )
    after = run("check", "--format", "json")
    second = run("diff")
    said = b"".join(done.stderr for done in (before, first, after, second)).decode()
    faults = [s for s in said.splitlines() if "internal error" in s or "worker process" in s]
    worse = unparsed_stretches(after) - unparsed_stretches(before)
    faults += [f"a new parse error in {path}" for path in worse]
    if second.stdout:
        faults.append(f"a second diff:\n{second.stdout.decode(errors='replace')}")
    return faults


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other options go to cpprewrite.")
    parser.add_argument("tree", help="a folder, or torch==VERSION for that wheel's headers")
    known, options = parser.parse_known_args()
    source = Path(known.tree)
    if not source.is_dir():
        source = wheel_folder(known.tree, "torch/include")
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        no_git = shutil.ignore_patterns(".git")
        tree = shutil.copytree(source, scratch / "tree", symlinks=True, ignore=no_git)
        faults = faults_in(tree, scratch, options)
    print(*faults or ["No crash, no new parse error, no second diff."], sep="\n")
    sys.exit(bool(faults))


if __name__ == "__main__":
    main()
