"""Lists the literals that a project's commits replaced with a constant of the same value.

python benchmarks/named_literals.py GIT_DIR [--without LABELS] > labels.jsonl

A row is one literal: the commit, its parent, and the path, line, value and new name in the parent.
"""

import argparse
import json
import re
import subprocess
from difflib import SequenceMatcher
from itertools import chain, groupby

SOURCES = ("*.c", "*.cc", "*.cpp", "*.cu", "*.cuh", "*.h", "*.hpp")
TOKEN = re.compile(r'//.*|/\*.*?\*/|"(?:\\.|[^"\\])*"|\.?\d(?:[eE][-+]|[\w.\'])*|\w+(?:::\w+)*|\S')
CONSTANT = re.compile(r"(?:\w+::)*(k[A-Z]\w*|[A-Z][A-Z\d_]+)")
LONGEST_HUNK = 3000


def git(directory, *arguments):
    done = subprocess.run(["git", "-C", directory, *arguments], capture_output=True, check=False)
    return done.stdout.decode(errors="replace")


def value_of(literal):
    digits = literal.replace("'", "").lower()
    try:
        return int(digits.rstrip("ul"), 16) if "x" in digits else float(digits.rstrip("ulf"))
    except ValueError:
        return None


def hunks(directory):
    """(commit, parent, path, removed tokens, added tokens); a token is (text, line, its line)."""
    command = ["git", "-C", directory, "log", "--no-merges", "--reverse", "--diff-filter=M", "-U0"]
    command += ["--no-renames", "--format=commit %H %P", "--", *SOURCES]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as log:
        commits, path, line, removed, added = [], "", 0, [], []
        for raw in chain(log.stdout, [b"diff"]):
            text = raw.decode(errors="replace").rstrip()
            if text.startswith(("commit ", "diff", "@@")):
                if removed and added:
                    yield *commits, path, removed, added
                removed, added = [], []
            if text.startswith("commit "):
                commits = text.split()[1:]
            elif text.startswith(("--- a/", "+++ b/")):
                path = text[6:]
            elif start := re.match(r"@@ -(\d+)", text):
                line = int(start[1])
            elif text.startswith(("-", "+")):
                tokens = [t for t in TOKEN.findall(text[1:]) if not t.startswith(("//", "/*"))]
                whole = "".join(tokens)
                (removed if text[0] == "-" else added).extend((t, line, whole) for t in tokens)
                line += text[0] == "-"


def replacements(removed, added):
    """The (token, name) pairs where a name took a literal's place between unchanged tokens."""
    old, new = [t[0] for t in removed], [t[0] for t in added]
    is_candidate = any(t[0].isdigit() for t in old) and any(map(CONSTANT.fullmatch, new))
    if not is_candidate or max(len(old), len(new)) > LONGEST_HUNK:
        return
    for kind, start, end, new_start, new_end in SequenceMatcher(
        None, old, new, autojunk=False
    ).get_opcodes():
        is_swap = kind == "replace" and end - start == new_end - new_start == 1
        name = CONSTANT.fullmatch(new[new_start]) if is_swap else None
        if name and value_of(old[start]) is not None and old[start][0] in ".0123456789":
            yield removed[start], name[1]


def values_of(directory, commit, names):
    """The (name, value) pairs of the constants of those names."""
    wanted = "|".join(sorted(names))
    found = git(
        directory, "grep", "-hwE", rf"({wanted}) *=|define +({wanted})", commit, "--", *SOURCES
    )
    pairs = re.findall(
        rf"\b({wanted})\s*[=\s]\s*\(?(\.?\d(?:[eE][-+]|[\w.'])*)\)?\s*(?:[;,/]|$)", found, re.M
    )
    return {(name, value_of(literal)) for name, literal in pairs}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory")
    parser.add_argument("--repo", default="hicann/ops-math", help="the name that the rows get")
    parser.add_argument("--without", type=argparse.FileType(), help="labels whose commits to omit")
    args = parser.parse_args()

    # By their sites, since a commit that was picked onto another branch has another hash.
    rows = map(json.loads, args.without or ())
    omitted = {(s["path"], s["line"], s["name"]) for row in rows for s in row["sites"]}
    seen = set()
    for (commit, parent), group in groupby(hunks(args.directory), key=lambda hunk: hunk[:2]):
        found = [(h[2], *pair) for h in group for pair in replacements(*h[3:])]
        values = values_of(args.directory, commit, {f[2] for f in found}) if found else set()
        # A change that was reverted and made again counts once.
        new = [f for f in found if (f[0], f[1][2], f[2]) not in seen]
        seen.update((path, token[2], name) for path, token, name in found)
        if any((path, token[1], name) in omitted for path, token, name in found):
            continue
        for path, (literal, line, _), name in new:
            if (name, value_of(literal)) in values:
                site = {"path": path, "line": line, "value": literal, "name": name}
                row = {"repo": args.repo, "fix": commit, "parent": parent, "sites": [site]}
                print(json.dumps(row), flush=True)


if __name__ == "__main__":
    main()
