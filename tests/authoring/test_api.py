"""The API can never shrink, so its reference page and the module must agree."""

import ast
import inspect
import re
import sys
from pathlib import Path

import pytest

from cpprewrite import api
from cpprewrite.resources import bundled

PAGE = (Path(__file__).parents[2] / "docs/codemod-api.md").read_text()
PROMISED = {
    name: re.findall(r"`(\w+)`", members)
    for name, members in re.findall(r"^\| `(\w+)` \|([^|]*)\|", PAGE, re.MULTILINE)
}


def test_the_page_lists_exactly_what_is_exported():
    assert sorted(PROMISED) == sorted(api.__all__)


@pytest.mark.parametrize("name", [name for name, members in PROMISED.items() if members])
def test_each_promised_member_exists(name):
    holder = getattr(api, name)
    assigned = re.findall(r"self\.(\w+)(?:: [^=\n]+)? = ", inspect.getsource(holder))
    known = {*dir(holder), *vars(holder), *getattr(holder, "__annotations__", ()), *assigned}
    assert set(PROMISED[name]) <= known


def test_the_bundled_rules_import_only_the_api():
    imported = set()
    for path in bundled("codemods").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                imported |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and not node.level:
                imported.add(node.module)
    outside = {name for name in imported if name.partition(".")[0] not in sys.stdlib_module_names}
    assert outside == {"cpprewrite.api"}
