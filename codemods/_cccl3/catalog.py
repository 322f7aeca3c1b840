"""Joins what changed in CCCL's headers (changes.toml) with what to do about it (removals.toml).

The tables of changes.toml:

    gone             headers, macros and names, under the first release that lacks them
    moved            where such a name is now
    lost-members     members that went from a class that stays
    lacking-members  members of a class that went, which its replacement does not have
    parameters       the first template parameter that went or changed, and the list that is `now`
    calls            numbers of arguments: those that end in the debug `flag`, those of them that
                     are `ambiguous`, and others that a release has `refused`
"""

import re
import tomllib
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

FOLDER = Path(__file__).parent
Row = Mapping[str, Any]
Version = tuple[int, ...]


def version_of(text: str) -> Version:
    return tuple(map(int, text.split(".")))


class Catalog:
    """The names, headers, members and calls that CCCL changed, each as a row.

    A row has the keys that removals.toml explains, and `gone`: the first release to break it. A row
    with no fix has `advice`, which is empty if removals.toml has none for it.
    """

    def __init__(self, removals: Row, changes: Row) -> None:
        self._advice = [(re.compile(key), text) for key, text in removals["advice"].items()]
        self._moved = changes["moved"]
        self.lacking: Mapping[str, list[str]] = changes["lacking-members"]
        self.calls: Mapping[str, Row] = changes["calls"]
        self.parameters: Mapping[str, Row] = changes["parameters"]
        self.reshaped: Mapping[str, Row] = removals["templates"]
        self.names: dict[str, Row] = dict(removals["names"])
        self.headers: dict[str, Row] = {
            old: {"header": new} for old, new in removals["headers"].items()
        }
        for version, gone in changes["gone"].items():
            for rows, names in (
                (self.names, gone["names"] + gone["macros"]),
                (self.headers, gone["headers"]),
            ):
                for name in names:
                    rows[name] = {"gone": version, **(rows.get(name) or self._advised(name))}
        self.members: dict[str, Row] = {
            name: {"gone": version, **(removals["members"].get(name) or self._advised(name))}
            for owner, members in changes["lost-members"].items()
            for member, version in members.items()
            for name in [f"{owner}::{member}"]
        }

    def advice(self, name: str) -> str:
        """The first advice that matches `name`. A name that has only moved needs none."""
        text = next((text for pattern, text in self._advice if pattern.fullmatch(name)), "")
        text = text.replace("$name", name.rpartition("::")[2])
        if (place := self._moved.get(name)) is None:
            return text
        if place.startswith("::cuda::"):
            return f"use `{place}`"
        moved = f"it is now the internal `{place}`: choose by `#if CUB_VERSION`"
        return f"{moved}, or {text}" if text else moved

    def by_kind(self) -> dict[str, dict[str, Row]]:
        """Every change, for counting."""
        return {
            "headers": self.headers,
            "macros": {name: row for name, row in self.names.items() if "::" not in name},
            "names": {name: row for name, row in self.names.items() if "::" in name},
            "members": self.members,
            "template parameters": {
                name: self._reshaping(name, change) for name, change in self.parameters.items()
            },
            "calls": {
                name: self._advised(f"{name}()") if "refused" in row else {}
                for name, row in self.calls.items()
            },
        }

    def _reshaping(self, name: str, change: Row) -> Row:
        row = self.reshaped.get(name)
        if row and max(row.get("arity", [len(change["now"])])) > change["position"]:
            return row
        return {} if change["is-dropped"] else self._advised(f"{name}<>")

    def _advised(self, name: str) -> Row:
        return {"advice": self.advice(name)}


@cache
def catalog() -> Catalog:
    texts = ((FOLDER / name).read_text("utf-8") for name in ("removals.toml", "changes.toml"))
    return Catalog(*map(tomllib.loads, texts))
