"""Draws a seeded sample of hunks from patches, for labelling blind to their author.

    cpprewrite diff --fixes all > PATCH          # in each ROOT
    python benchmarks/hunk_sample.py --seed 7 ROOT=PATCH... > sample.txt

hunk_labels.csv holds the verdicts on the sample that docs/figures.md reports.
"""

import argparse
import random
import re
from pathlib import Path

SIZE = 75
QUESTION = """\
Each item is one hunk of a pull request that makes a project right past 2^31 elements. Read it with
its source and the rest of its patch, as that project's maintainer, and give one verdict:
  merge       You would merge it unedited.
  needless    It is harmless, but nothing needs it.
  ugly        It is right and needed, but you would ask for it in another form.
  incomplete  It leaves the value that it widens or checks still wrapping.
  wrong       It breaks the build, or changes the result of an input that works.
"""


def hunks_of(root: str, patch: str) -> list[str]:
    files = re.split(r"^--- .*\n\+\+\+ b/(.*)\n", Path(patch).read_text("latin-1"), flags=re.M)
    return [
        f"{Path(root, path)} (in {patch})\n{hunk}"
        for path, body in zip(files[1::2], files[2::2], strict=True)
        for hunk in re.split(r"^(?=@@ )", body, flags=re.M)[1:]
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("patches", nargs="+", metavar="ROOT=PATCH")
    parser.add_argument("--seed", type=int, required=True)
    arguments = parser.parse_args()
    hunks = [hunk for spec in arguments.patches for hunk in hunks_of(*spec.split("=", 1))]
    print(QUESTION)
    for number, hunk in enumerate(random.Random(arguments.seed).sample(hunks, SIZE), 1):
        print(f"{number}. {hunk}")


if __name__ == "__main__":
    main()
