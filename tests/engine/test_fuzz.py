"""Mutated sources, through masking and the whole rewrite loop.

The seeds are fixed. FUZZ_SEEDS=100:900 tries others.
"""

import os
import random
import re
from pathlib import Path

import pytest

from cpprewrite.semantics.project.profile import Profile
from cpprewrite.syntax.masking import mask
from cpprewrite.syntax.tree import SourceFile
from support import apply_fixes, write_tree

EXAMPLES = Path(__file__).parents[2] / "examples"
SOURCES = {
    path.relative_to(EXAMPLES).as_posix(): path.read_bytes()
    for path in sorted(EXAMPLES.rglob("*.*"))
    if path.suffix != ".md"
}
HEADERS = {path: data for path, data in SOURCES.items() if path.endswith(".h")}
SEEDS = range(*map(int, os.environ.get("FUZZ_SEEDS", "0:25").split(":")))
TOKEN = re.compile(rb"\s+|\w+|.", re.DOTALL)
FRAGMENTS = [
    *rb"""( ) { } [ ] < > ; , " ' \ * & = ? : :: ... <<< >>> /* */ // R"( )" # 0 -1 1ull<<40 0x 1e9
    int unsigned auto const return else template sizeof HOSTDEVICE CUDA_KERNEL_LOOP( []""".split(),
    *(b"\n#if A\n", b"\n#else\n", b"\n#endif\n", b"\n#define M ", b"\\\n", b"\r\n", b"\xff"),
    *(b"\xef\xbb\xbf", b"\x81\\", b"\n#pragma unroll\n", b" /* c */ ", b" // c\n", b"\n"),
]


def mutated(data, chance):
    for _ in range(chance.randint(1, 4)):
        # Whole lines and swapped words mostly still parse, and so reach the rules.
        by_line = chance.random() < 0.3
        parts = data.splitlines(keepends=True) if by_line else TOKEN.findall(data)
        at = chance.randrange(len(parts))
        alike = [part for part in parts if part[:1].isalnum() == parts[at][:1].isalnum()]
        other, fragment = chance.choice(alike), chance.choice(FRAGMENTS)
        parts[at] = chance.choice([b"", other, other, other + parts[at], fragment + parts[at]])
        data = b"".join(parts)
    return data


@pytest.mark.parametrize("profile", ["default", "paddle", "cann"])
def test_masking_and_repair_keep_every_offset(profile):
    dialect = Profile(profile).dialect
    for seed in SEEDS:
        chance = random.Random(seed)
        soup = b" ".join(chance.choices(FRAGMENTS, k=40))
        for data in (soup, mutated(chance.choice([*SOURCES.values()]), chance)):
            assert len(mask(data, dialect).code) == len(data), data
            file = SourceFile("a.cu", data, dialect)
            assert len(file.code) == len(data) and file.code.isascii(), data
            assert all(0 <= node.start <= node.end <= len(data) for node in file.root.walk()), data


@pytest.mark.parametrize("seed", SEEDS)
def test_rewriting_ends_settles_and_breaks_no_parse(tmp_path, monkeypatch, seed):
    monkeypatch.setenv("CPPREWRITE_DEBUG", "1")
    chance = random.Random(seed)
    path = chance.choice(sorted(SOURCES.keys() - HEADERS.keys()))
    files = HEADERS | {path: mutated(SOURCES[path], chance)}
    if chance.random() < 0.3:
        header = chance.choice(sorted(HEADERS))
        files[header] = mutated(files[header], chance)
    select = chance.choice([(), ("all",)])
    result = apply_fixes(write_tree(tmp_path, files), select=select, format_edits=False)
    assert not result.notes
    for change in result.changes:
        texts = (change.before or b"", change.after)
        before, after = (SourceFile(path, data, Profile().dialect) for data in texts)
        assert len(after.unparsed) <= len(before.unparsed), change.path
