"""Every name that a model may know, called with arguments that its library would not take.

A project can have a function of its own by any such name. FUZZ_SEEDS=1:20 tries other arguments.
"""

import os
import random
import re
from pathlib import Path

import pytest

import cpprewrite
from support import write_tree

ROOT = Path(__file__).parents[2]
SEEDS = range(*map(int, os.environ.get("FUZZ_SEEDS", "0:1").split(":")))
ARGUMENTS = [
    *("n", "t", "p", "v", "0", "{}", "{n, 2}", "&n", "*p", "t.numel()", "v.begin()", "p + n"),
    *('"text"', "n * n", "[&](int i) { p[i * n] = 0; }", "[] {}", "f<int>()", "(n)", "n < 9"),
]
FORMS = ["{}({});", "int k = {}({}); p[k * n] = 0;", "int k = t.{}({}); p[k] = 0;"]
FORMS += ["v.{}({});", "auto k = {}<int>({}); p[k * n] = 0;", "if ({}({})) p[n * n] = 0;"]


def known_names(profile):
    models = [*ROOT.glob("src/cpprewrite/semantics/[gt]*/*.py")]
    words = {word for path in models for word in re.findall(r'"(\w{3,})"', path.read_text())}
    tables = (ROOT / "templates" / profile / "profile.toml").read_text()
    listed = re.sub(r"(?ms)^#.*?$|^\[names\].*?(?=^\[)|\\w", "", tables)
    return sorted(words | set(re.findall(r"[A-Za-z_]\w{2,}", listed)))


@pytest.mark.parametrize("profile", ["default", "pytorch", "paddle"])
def test_no_call_crashes_the_analysis(profile, tmp_path):
    for seed in SEEDS:
        chance, functions = random.Random(f"{profile} {seed}"), []
        for number, name in enumerate(known_names(profile)):
            given = ", ".join(chance.choices(ARGUMENTS, k=chance.randrange(5)))
            head = f"void f{number}(Tensor t, std::vector<int64_t> v, float* p, int n)"
            call = chance.choice(FORMS).format(name, given)
            functions.append(f"{head} {{\n  {call}\n  p[n * n] = 1;\n}}\n")
        files = {f"{n}.cc": "".join(functions[n::20]) for n in range(20)}
        root = write_tree(tmp_path / str(seed), files)
        report = cpprewrite.check(root, root=root, profile=profile, jobs=1, cache=False)
        assert [gap for gap in report.unparsed if gap.reason] == []
        assert len(report.findings) > len(functions) // 2
