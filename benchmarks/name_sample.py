"""Draws proposed names from name plans for blind labelling, and scores the labels.

python benchmarks/name_sample.py draw SAMPLE KEY [--count N] GROUP=ROOT=PLAN...
python benchmarks/name_sample.py score KEY LABELS

SAMPLE shows each name with its code, shuffled, and hides its GROUP. LABELS lists the numbers of the
names that would be kept. Each group is drawn from twice: N proposals, and N names of any kind,
placeholders too. They come evenly from its plans, and at most three from a file.
"""

import argparse
import json
import random
import re
import tomllib
from collections import Counter, defaultdict
from pathlib import Path

QUESTION = """\
A maintainer wants each number in backticks to have a name. Would they keep the proposed name
unedited? Keep one that is right and tells what the number is or does. Reject one that is wrong,
garbled, or says only where the number stands or what its value is.
"""
MOST_FROM_A_FILE = 3
LINES_AROUND = 3


def constants_of(root, plan):
    for table in Path(plan).read_text("utf-8").split("[[constant]]")[1:]:
        yield {**tomllib.loads(table), "root": root, "is_placeholder": "# No evidence" in table}


def shown(number, constant):
    line, text = constant["sites"][0].split(": ", 1)
    lines = Path(constant["root"], constant["path"]).read_text(errors="replace").split("\n")
    lines[int(line) - 1] = text
    around = lines[max(0, int(line) - 1 - LINES_AROUND) : int(line) + LINES_AROUND - 1]
    code = "".join(f"    {each.strip()[:130]}\n" for each in around if each.strip())
    return f"\n{number}. {constant['name']}  ({Path(constant['path']).name})\n{code}"


def chosen(constants, count, chance):
    seen, spread = Counter(), []
    for constant in chance.sample(constants, len(constants)):
        seen[constant["path"]] += 1
        spread += [constant] * (seen[constant["path"]] <= MOST_FROM_A_FILE)
    return chance.sample(spread, count)


def draw(args):
    chance, plans = random.Random(args.seed), defaultdict(list)
    for group, root, plan in (spec.split("=", 2) for spec in args.plans):
        plans[group].append(list(constants_of(root, plan)))
    drawn = []
    for group, listed in plans.items():
        numbers = Counter()
        for constants in listed:
            proposals = [each for each in constants if not each["is_placeholder"]]
            for part, among in (("proposals", proposals), ("any", constants)):
                numbers[part] += sum(len(each["sites"]) for each in among)
                found = chosen(among, args.count // len(listed), chance)
                drawn += [{**constant, "group": f"{group}, {part}"} for constant in found]
        print(f"{group}: {numbers['proposals']} of {numbers['any']} numbers have a proposal")
    chance.shuffle(drawn)
    args.sample.write_text(QUESTION + "".join(shown(*pair) for pair in enumerate(drawn, 1)))
    args.key.write_text(json.dumps(drawn))


def score(args):
    kept = set(map(int, re.findall(r"\d+", args.labels.read_text())))
    verdicts = defaultdict(list)
    for number, constant in enumerate(json.loads(args.key.read_text()), 1):
        verdicts[constant["group"]].append(number in kept)
    for group, each in sorted(verdicts.items()):
        print(f"{group}: {sum(each)} of {len(each)} kept ({sum(each) / len(each):.0%})")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)
    drawing, scoring = commands.add_parser("draw"), commands.add_parser("score")
    drawing.add_argument("sample", type=Path)
    drawing.add_argument("key", type=Path)
    drawing.add_argument("plans", nargs="+")
    drawing.add_argument("--count", type=int, default=60)
    drawing.add_argument("--seed", type=int, default=0)
    drawing.set_defaults(run=draw)
    scoring.add_argument("key", type=Path)
    scoring.add_argument("labels", type=Path)
    scoring.set_defaults(run=score)
    args = parser.parse_args()
    args.run(args)


if __name__ == "__main__":
    main()
