"""The names that a person chose for numbers, as codemods get them in `options["names"]`."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from cpprewrite.syntax.tree import Node

_CONTEXT = 100


def site_text(data: bytes, start: int, end: int) -> str:
    """A number in backticks, in its line. A plan knows a site by this, so lines may move."""
    before = data[max(0, start - _CONTEXT) : start].rpartition(b"\n")[2]
    after = re.split(rb"\n|//|/\*", data[end : end + _CONTEXT])[0]
    marked = b"%s`%s`%s" % (before, data[start:end], after)
    return " ".join(re.sub(rb"[^ -~\s]+", b"?", marked).decode().split())


class PlannedNames:
    """The names that a plan gives to sites.

    `plan` maps a path to its [line, site text, name] rows. An empty name leaves the site.
    """

    def __init__(self, plan: Mapping[str, Sequence[Sequence[Any]]]) -> None:
        self._plan = plan

    def assign(self, sites: Sequence[Node], words: set[str]) -> dict[Node, str]:
        """The name for each site of one file that has a row. `words` are the file's identifiers."""
        by_text: dict[str, list[Node]] = {}
        for site in sites:
            by_text.setdefault(site_text(site.file.data, site.start, site.end), []).append(site)
        names: dict[Node, str] = {}
        moved = []
        rows = self._plan.get(sites[0].file.path, ()) if sites else ()
        for line, text, name in sorted(map(tuple, rows)):
            exact = [site for site in by_text.get(text, ()) if site.line == line]
            if exact:
                names[exact[0]] = name
            # A name that is in the file has been applied: a like line is then another site.
            elif name not in words:
                moved.append((text, name))
        for text, name in moved:
            if free := [site for site in by_text.get(text, ()) if site not in names]:
                names[free[0]] = name
        return names

    def files_naming(self, name: str) -> list[str]:
        return [path for path, rows in self._plan.items() if any(row[2] == name for row in rows)]
