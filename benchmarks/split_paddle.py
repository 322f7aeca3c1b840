"""Splits the fixes of Paddle's headers, then checks the parts' sizes, their merge and the time.

python benchmarks/split_paddle.py [--fixes safe|all] [--max-files 30] [--keep FOLDER]
"""

import argparse
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from corpora import paddle_headers

PROGRAM = str(Path(sys.executable).with_name("cpprewrite"))


def run(repository, *command):
    done = subprocess.run(command, cwd=repository, capture_output=True, text=True, errors="replace")
    if done.returncode:
        sys.exit(f"{' '.join(command)} failed:\n{done.stdout}{done.stderr}")
    return done


def timed(repository, *arguments):
    """The run, its CPU seconds with those of its children, and its wall seconds."""
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.monotonic()
    done = run(repository, PROGRAM, *arguments)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return done, cpu, time.monotonic() - start


def measure(repository, fixes, max_files):
    def git(*arguments):
        return run(repository, "git", *arguments).stdout.strip()

    shutil.copytree(paddle_headers(), repository)
    git("init", "--quiet", "--initial-branch=main")
    git("config", "user.name", "benchmark")
    git("config", "user.email", "benchmark@example.com")
    git("add", ".")
    git("commit", "--quiet", "--message=Add the headers")

    shared = ("--fixes", fixes, "--no-cache")
    _, diff_cpu, diff_wall = timed(repository, "diff", *shared)
    split, cpu, wall = timed(repository, "split", *shared, "--max-files", str(max_files))
    print(split.stdout, split.stderr, sep="\n")
    branches = git("for-each-ref", "--format=%(refname:short)", "refs/heads/cpprewrite").split()
    sizes = {
        name: len(git("diff", "--name-only", f"{name}^", name).split("\n")) for name in branches
    }
    over = [name for name in branches if sizes[name] > max_files]
    unexcused = [name for name in over if f"{name} exceeds a cap" not in split.stderr]

    git("switch", "--quiet", "--create", "merged")
    for name in reversed(branches):
        git("merge", "--quiet", "--no-edit", name)
    git("switch", "--quiet", "main")
    run(repository, PROGRAM, "apply", *shared, "--branch", "applied")
    is_same = git("rev-parse", "merged^{tree}") == git("rev-parse", "applied^{tree}")
    git("switch", "--quiet", "main")

    print(f"{len(branches)} parts; the largest has {max(sizes.values())} files")
    print(f"over the cap: {len(over)}, of which {len(unexcused)} could have been divided")
    print(f"merged without conflict; the tree equals apply's: {is_same}")
    print(f"CPU seconds:  diff {diff_cpu:.1f}, split {cpu:.1f}, ratio {cpu / diff_cpu:.2f}")
    print(f"wall seconds: diff {diff_wall:.1f}, split {wall:.1f}, ratio {wall / diff_wall:.2f}")
    return is_same and not unexcused and cpu <= 1.3 * diff_cpu


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--fixes", choices=("safe", "all"), default="all")
    parser.add_argument("--max-files", type=int, default=30)
    parser.add_argument("--keep", type=Path, help="a new folder to leave the repository in")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        repository = options.keep or Path(scratch, "paddle")
        sys.exit(not measure(repository, options.fixes, options.max_files))


if __name__ == "__main__":
    main()
