"""Draws seeded samples of findings and of skipped sites, to be read in context.

    python benchmarks/noise.py --seed 7 PADDLE GGML:src/ggml-cuda TENSORVIA

Each argument is a root, with an optional folder to check. The samples are drawn from all of them
together. noise_labels.csv holds the verdicts on the samples that docs/figures.md reports.
"""

import argparse
import json
import random
import tempfile
from pathlib import Path

from measuring import CPPREWRITE, measured

SIZES = {"findings": 100, "skipped": 50}


def checked(tree: str, scratch: Path) -> tuple[Path, dict]:
    root, _, folder = tree.partition(":")
    command = [CPPREWRITE, "check", "--format", "json", "--root", ".", folder or "."]
    return Path(root), json.loads(measured(*command, cwd=Path(root), scratch=scratch).stdout)


def show(number: int, root: Path, site: dict, context: int) -> None:
    what = site.get("message") or site["reason"]
    kind = " ".join(filter(None, (site["rule"], site.get("confidence"))))
    print(f"\n{number}. {site['path']}:{site['line']} [{kind}] {what}")
    for step in site.get("trace", []):
        print(f"   {step['message']} ({Path(step['path']).name}:{step['line']})")
    lines = (root / site["path"]).read_text(errors="replace").split("\n")
    for line in range(max(site["line"] - context, 1), min(site["line"] + context, len(lines)) + 1):
        print(f"{'>' if line == site['line'] else ' '} {lines[line - 1]}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("trees", nargs="+", metavar="ROOT[:FOLDER]")
    parser.add_argument("--seed", type=int, required=True)
    parser.add_argument("--context", type=int, default=6, help="lines shown on each side")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        reports = [checked(tree, Path(scratch)) for tree in arguments.trees]
    for key, size in SIZES.items():
        population = [(root, site) for root, report in reports for site in report[key]]
        print(f"\n== {size} of {len(population):,} {key}")
        drawn = random.Random(arguments.seed).sample(range(len(population)), size)
        for number, index in enumerate(sorted(drawn), 1):
            show(number, *population[index], arguments.context)


if __name__ == "__main__":
    main()
