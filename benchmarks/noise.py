"""Draws a seeded sample of findings, or of skipped sites, to be read in context.

    python benchmarks/noise.py --seed 7 PADDLE GGML:src/ggml-cuda TENSORVIA
    python benchmarks/noise.py --seed 7 --skipped --size 50 ...

Each argument is a root, with an optional folder to check. The sample is drawn from all of them
together. noise_labels.csv holds the verdicts on the samples that docs/figures.md reports.
"""

import argparse
import json
import random
import tempfile
from pathlib import Path

from measuring import CPPREWRITE, measured


def sites(tree: str, key: str, scratch: Path) -> list[tuple[Path, dict]]:
    root, _, folder = tree.partition(":")
    command = [CPPREWRITE, "check", "--format", "json", "--show-skipped", "--root", "."]
    report = json.loads(measured(*command, folder or ".", cwd=Path(root), scratch=scratch).stdout)
    return [(Path(root), site) for site in report[key]]


def show(number: int, root: Path, site: dict, context: int) -> None:
    what = site.get("message") or site["reason"]
    print(f"\n{number}. {site['path']}:{site['line']} {site['rule']}: {what}")
    for step in site.get("trace", []):
        print(f"   {step['message']} ({Path(step['path']).name}:{step['line']})")
    lines = (root / site["path"]).read_text(errors="replace").split("\n")
    for line in range(max(site["line"] - context, 1), min(site["line"] + context, len(lines)) + 1):
        print(f"{'>' if line == site['line'] else ' '} {lines[line - 1]}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("trees", nargs="+", metavar="ROOT[:FOLDER]")
    parser.add_argument("--seed", type=int, required=True)
    parser.add_argument("--size", type=int, default=100)
    parser.add_argument("--context", type=int, default=6, help="lines shown on each side")
    parser.add_argument("--skipped", action="store_true")
    arguments = parser.parse_args()
    key = "skipped" if arguments.skipped else "findings"
    with tempfile.TemporaryDirectory() as scratch:
        population = [each for tree in arguments.trees for each in sites(tree, key, Path(scratch))]
    print(f"{arguments.size} of {len(population):,} {key}")
    drawn = random.Random(arguments.seed).sample(range(len(population)), arguments.size)
    for number, index in enumerate(sorted(drawn), 1):
        show(number, *population[index], arguments.context)


if __name__ == "__main__":
    main()
