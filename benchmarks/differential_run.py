"""The differential test of tests/differential.py, on many more programs than CI runs."""

import argparse
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
from differential import run_programs, run_uses

BATCH = 250
# Each generator, and what the count that it returns means.
GENERATORS = {
    "uses": (run_uses, "edited by safe fixes"),
    "arithmetic": (run_programs, "large inputs"),
}


def run_batch(run, seeds):
    with tempfile.TemporaryDirectory() as folder:
        return run(seeds, Path(folder))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--programs", type=int, default=10_000)
    parser.add_argument("--generator", choices=GENERATORS, default="uses")
    parser.add_argument("--jobs", type=int, default=1, help="batches at once")
    parser.add_argument("--first-seed", type=int, default=1000)
    parser.add_argument("--show", type=int, default=3, help="shortest failures of each kind")
    options = parser.parse_args()
    seeds = range(options.first_seed, options.first_seed + options.programs)
    failures, judged = [], 0
    run, counted = GENERATORS[options.generator]
    batches = [seeds[start : start + BATCH] for start in range(0, len(seeds), BATCH)]
    with ThreadPoolExecutor(options.jobs) as pool:
        for found, count in pool.map(partial(run_batch, run), batches):
            failures, judged = failures + found, judged + count
    kinds = Counter(failure.kind for failure in failures)
    for kind in kinds:
        alike = sorted((f for f in failures if f.kind == kind), key=lambda f: len(f.before))
        print(*alike[: options.show], sep="\n")
    print(f"{len(seeds)} programs, {judged} {counted}, {len(failures)} failures {dict(kinds)}")
    return bool(failures)


if __name__ == "__main__":
    sys.exit(main())
