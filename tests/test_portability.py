"""Faults that show only on another interpreter than the one that runs the tests."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[1]
POSSESSIVE_GROUP = re.compile(r"^\s*[^#\s].*(?<!\\)\)[*+?]\+", re.MULTILINE)


def test_no_pattern_repeats_a_group_possessively():
    """Python 3.11.0 to 3.11.4 end such a match in the wrong place."""
    assert POSSESSIVE_GROUP.search('_LINES = r"(?:.*\\n)*+"')
    patterns = ("src/**/*.py", "codemods/**/*.py", "templates/*/*.toml")
    files = [path for pattern in patterns for path in ROOT.glob(pattern)]
    assert [path.name for path in files if POSSESSIVE_GROUP.search(path.read_text("utf-8"))] == []
