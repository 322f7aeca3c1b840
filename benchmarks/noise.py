"""Draws seeded samples of findings for blind labelling, and scores the labels.

    python benchmarks/noise.py draw FOLDER --seed 7 NAME=ROOT...
    python benchmarks/noise.py score FOLDER LABELS...

`draw` takes 100 high-confidence findings and 100 of any rank from all the trees together. It
shuffles them into FOLDER/sample.txt, which shows no rank and no witness. LABELS are CSV files with
the columns `number`, `verdict` and `reason`. `score` writes noise_labels.csv, or `--out`.
"""

import argparse
import csv
import json
import random
import tempfile
from collections import Counter
from pathlib import Path

from measuring import CPPREWRITE, measured

SIZE = 100
LINES_AROUND = 4
LABELS = Path(__file__).with_name("noise_labels.csv")
QUESTION = """\
Each item is a place where a 32-bit value or a launch limit is said to be passed. Read it in its
source, with its callers, and give one verdict:
  plausible  A large tensor of a shape that this code really gets passes the limit there.
  odd        Only an unusual shape does, such as one axis of 2^31 beside others.
  outside    Some arguments of the C++ entry point do, but code outside the C++ call never gives
             them: a Python wrapper, the operator that made the input, or a model file.
  none       No arguments of any C++ entry point do, or nothing can run the code.
"""


def findings_in(name: str, root: Path, scratch: Path) -> list[dict]:
    command = [CPPREWRITE, "check", "--format", "json", "--jobs", 1, "--root", ".", "."]
    run = measured(*command, cwd=root, scratch=scratch)
    found = json.loads(run.stdout)["findings"]
    for key in ("confidence", "fix"):
        print(name, f"{run.cpu:.0f} CPU s", dict(Counter(each[key] for each in found)), flush=True)
    return [{**each, "tree": name, "root": str(root)} for each in found]


def shown(number: int, finding: dict) -> str:
    path, line = Path(finding["root"], finding["path"]), finding["line"]
    lines = list(enumerate(path.read_text(errors="replace").split("\n"), 1))
    near = lines[max(line - 1 - LINES_AROUND, 0) : line + LINES_AROUND]
    code = "".join(f"{'>' if n == line else ' '} {text[:140]}\n" for n, text in near)
    return f"\n{number}. {path}:{line}: {finding['message']}\n{code}"


def draw(arguments: argparse.Namespace) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        trees = (spec.split("=", 1) for spec in arguments.trees)
        every = [f for name, root in trees for f in findings_in(name, Path(root), Path(scratch))]
    chance = random.Random(arguments.seed)
    populations = {"high": [f for f in every if f["confidence"] == "high"], "any": every}
    drawn = [
        {**finding, "sample": sample}
        for sample, population in populations.items()
        for finding in chance.sample(population, min(SIZE, len(population)))
    ]
    chance.shuffle(drawn)
    arguments.folder.mkdir(exist_ok=True)
    items = "".join(shown(*pair) for pair in enumerate(drawn, 1))
    (arguments.folder / "sample.txt").write_text(QUESTION + items)
    (arguments.folder / "key.json").write_text(json.dumps(drawn))


def score(arguments: argparse.Namespace) -> None:
    drawn = json.loads((arguments.folder / "key.json").read_text())
    rows = []
    for path in arguments.labels:
        for label in csv.DictReader(path.read_text().splitlines()):
            found = drawn[int(label["number"]) - 1]
            site = f"{found['path']}:{found['line']}"
            described = (found["sample"], found["tree"], site, found["rule"], found["confidence"])
            rows.append((*described, label["verdict"], label["reason"]))
    with arguments.out.open("w", newline="") as file:
        heading = ("sample", "tree", "site", "rule", "confidence", "verdict", "reason")
        csv.writer(file, lineterminator="\n").writerows([heading, *sorted(rows)])
    for (sample, verdict), count in sorted(Counter((row[0], row[5]) for row in rows).items()):
        print(f"{sample}, {verdict}: {count}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    commands = parser.add_subparsers(required=True)
    drawing, scoring = commands.add_parser("draw"), commands.add_parser("score")
    drawing.add_argument("folder", type=Path)
    drawing.add_argument("trees", nargs="+", metavar="NAME=ROOT")
    drawing.add_argument("--seed", type=int, required=True)
    drawing.set_defaults(run=draw)
    scoring.add_argument("folder", type=Path)
    scoring.add_argument("labels", nargs="+", type=Path)
    scoring.add_argument("--out", type=Path, default=LABELS)
    scoring.set_defaults(run=score)
    arguments = parser.parse_args()
    arguments.run(arguments)


if __name__ == "__main__":
    main()
