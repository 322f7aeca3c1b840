"""The differential test of tests/differential.py, on many more programs than CI runs."""

import argparse
import sys
import tempfile
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
from differential import run_programs

BATCH = 250


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--programs", type=int, default=3000)
    parser.add_argument("--first-seed", type=int, default=1000)
    parser.add_argument("--show", type=int, default=3, help="shortest failures of each kind")
    options = parser.parse_args()
    seeds = range(options.first_seed, options.first_seed + options.programs)
    failures, judged = [], 0
    for start in range(0, len(seeds), BATCH):
        with tempfile.TemporaryDirectory() as folder:
            found, count = run_programs(seeds[start : start + BATCH], Path(folder))
        failures, judged = failures + found, judged + count
    kinds = Counter(failure.kind for failure in failures)
    for kind in kinds:
        alike = sorted((f for f in failures if f.kind == kind), key=lambda f: len(f.before))
        print(*alike[: options.show], sep="\n")
    print(f"{len(seeds)} programs, {judged} large inputs, {len(failures)} failures {dict(kinds)}")
    return bool(failures)


if __name__ == "__main__":
    sys.exit(main())
