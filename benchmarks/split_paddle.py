"""Splits the fixes of Paddle's headers, then checks the parts' sizes, their merge and the time.

python benchmarks/split_paddle.py [--fixes safe|all] [--max-files 30] [--jobs N] [--keep FOLDER]
"""

import argparse
import shutil
import sys
import tempfile
from pathlib import Path

from corpora import paddle_headers
from measuring import CPPREWRITE, measured

TARGET_RATIO = 1.3


def measure(repository, scratch, options):
    def run(*command):
        return measured(*command, cwd=repository, scratch=scratch, ok=(0,))

    def git(*arguments):
        return run("git", *arguments).stdout.decode().strip()

    def cpprewrite(*arguments):
        jobs = ("--jobs", options.jobs) if options.jobs else ()
        return run(CPPREWRITE, *arguments, "--fixes", options.fixes, *jobs)

    shutil.copytree(paddle_headers(), repository)
    git("init", "--quiet", "--initial-branch=main")
    git("config", "user.name", "benchmark")
    git("config", "user.email", "benchmark@example.com")
    git("add", ".")
    git("commit", "--quiet", "--message=Add the headers")

    # Both start with an empty cache, and `apply` profits from what the second leaves.
    diff = cpprewrite("diff")
    shutil.rmtree(scratch / "cache")
    split = cpprewrite("split", "--max-files", options.max_files)
    print(split.stdout.decode(), split.stderr.decode(), sep="\n")
    branches = git("for-each-ref", "--format=%(refname:short)", "refs/heads/cpprewrite").split()
    sizes = [len(git("diff", "--name-only", f"{name}^", name).split("\n")) for name in branches]
    over = sum(size > options.max_files for size in sizes)

    git("switch", "--quiet", "--create", "merged")
    for name in reversed(branches):
        git("merge", "--quiet", "--no-edit", name)
    git("switch", "--quiet", "main")
    cpprewrite("apply", "--branch", "applied")
    is_same = git("rev-parse", "merged^{tree}") == git("rev-parse", "applied^{tree}")
    git("switch", "--quiet", "main")

    print(f"{len(branches)} parts; the largest has {max(sizes)} files; {over} over the cap")
    print(f"merged without conflict; the tree equals apply's: {is_same}")
    for unit, one, other in (("CPU", diff.cpu, split.cpu), ("wall", diff.wall, split.wall)):
        print(f"{unit} seconds: diff {one:.1f}, split {other:.1f}, ratio {other / one:.2f}")
    return is_same and not over and split.cpu <= TARGET_RATIO * diff.cpu


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--fixes", choices=("safe", "all"), default="all")
    parser.add_argument("--max-files", type=int, default=30)
    parser.add_argument("--jobs", type=int)
    parser.add_argument("--keep", type=Path, help="a new folder to leave the repository in")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        repository = options.keep or Path(scratch, "paddle")
        sys.exit(not measure(repository, Path(scratch), options))


if __name__ == "__main__":
    main()
