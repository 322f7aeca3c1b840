"""The plan as a file that a person can edit, and the parts that such a file asks for."""

import json
import tomllib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cpprewrite.errors import CppRewriteError
from cpprewrite.vcs.grouping import Part
from cpprewrite.vcs.units import Unit

FORMAT_VERSION = 1
_PREAMBLE = """\
# A plan for `cpprewrite split --plan FILE`. Each [[part]] becomes one branch.
# Rename, reorder, add or delete parts, give one a `title`, and move entries between them.
# `files` takes all the fixes in those files, except the ones that a `fixes` list names.
# A fix that no part takes is left out. Which part stacks on which is worked out anew.
"""


@dataclass(frozen=True)
class PlannedPart:
    name: str
    title: str
    files: tuple[str, ...]
    # By key, what the plan says of each fix that it names.
    keys: Mapping[str, str]


@dataclass(frozen=True)
class Plan:
    """The parts that a plan file lists.

    `scope` and `layout` digest the options of the run that a remembered plan comes from.
    """

    parts: tuple[PlannedPart, ...] = ()
    scope: str = ""
    layout: str = ""
    # The grouping that it was made by, if titles depend on that.
    by: str = ""


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False).replace("\x7f", "\\u007f")


def plan_text(parts: Sequence[Part], label: Callable[[Unit], str], **header: str) -> bytes:
    owner = {path: part for part in parts for unit in part.units for path in unit.paths}
    lines = [f"{_PREAMBLE}version = {FORMAT_VERSION}"]
    lines += [f"{key} = {_quoted(value)}" for key, value in header.items()]
    for part in parts:
        lines += ["", "[[part]]", f"name = {_quoted(part.name)}"]
        lines += [f"title = {_quoted(part.title)}"] * bool(part.title)
        files = sorted(path for path in owner if owner[path] is part)
        fixes = [
            f"{unit.key} {label(unit)}"
            for unit in part.units
            if any(owner[path] is not part for path in unit.paths)
        ]
        for key, entries in (("files", files), ("fixes", fixes)):
            if entries:
                lines += [f"{key} = [", *(f"    {_quoted(entry)}," for entry in entries), "]"]
    return "\n".join([*lines, ""]).encode(errors="surrogateescape")


def read_plan(file: Path) -> Plan:
    try:
        data = file.read_bytes()
        if b"\0" in data:
            raise ValueError("it is UTF-16 or binary; save it as UTF-8")
        table = tomllib.loads(data.decode("utf-8-sig", errors="surrogateescape"))
        _require_keys(table, {"version": int, "scope": str, "layout": str, "by": str, "part": list})
        if table.get("version") != FORMAT_VERSION:
            raise ValueError(f"this release reads plans with `version = {FORMAT_VERSION}`")
        parts = tuple(_planned_part(entry) for entry in table.get("part", []))
        _require_once("the part", [part.name.casefold() for part in parts])
        _require_unnested([part.name for part in parts])
        _require_once("the file", [path for part in parts for path in set(part.files)])
        _require_once("the fix", [key for part in parts for key in set(part.keys)])
    except OSError as error:
        raise CppRewriteError(f"{file}: {error.strerror}") from error
    except ValueError as error:
        raise CppRewriteError(f"{file}: {error}") from error
    return Plan(parts, table.get("scope", ""), table.get("layout", ""), table.get("by", ""))


def require_replaceable(file: Path) -> None:
    """Refuses to overwrite a file that is no plan, so a slip cannot cost a source file."""
    if file.is_file() and (data := file.read_bytes()) and b"[[part]]" not in data:
        raise CppRewriteError(f"{file} exists and is not a plan; choose another name")


def _require_keys(table: Any, kinds: dict[str, type]) -> None:
    if not isinstance(table, dict):
        raise ValueError("each part must be a [[part]] table")
    for key, value in table.items():
        if key not in kinds:
            raise ValueError(f"unknown key '{key}'")
        if not isinstance(value, kinds[key]):
            wanted = {int: "a number", str: "a string", list: "a list"}[kinds[key]]
            raise ValueError(f"'{key}' must be {wanted}")


def _require_once(noun: str, names: Sequence[str]) -> None:
    seen = set()
    for name in names:
        if name in seen:
            raise ValueError(f"{noun} '{name}' is listed twice")
        seen.add(name)


def _require_unnested(names: Sequence[str]) -> None:
    for name in names:
        if inner := next((other for other in names if other.startswith(f"{name}/")), None):
            raise ValueError(f"git cannot hold the branches of both '{name}' and '{inner}'")


def _planned_part(table: Any) -> PlannedPart:
    _require_keys(table, {"name": str, "title": str, "files": list, "fixes": list})
    files, fixes = table.get("files", []), table.get("fixes", [])
    if not table.get("name"):
        raise ValueError("a part has no name")
    if not all(isinstance(entry, str) for entry in (*files, *fixes)):
        raise ValueError(f"the lists of the part '{table['name']}' must hold strings")
    keys = {entry.strip().partition(" ")[0]: entry.strip() for entry in fixes}
    return PlannedPart(table["name"], table.get("title", ""), tuple(files), keys)


def follow(plan: Plan, units: Sequence[Unit]) -> tuple[list[Part], list[Unit]]:
    """The plan's parts, and the units that it leaves out.

    A unit whose files are in several parts goes whole into the first of them.
    """
    parts = [Part(planned.name, [], planned.title) for planned in plan.parts]
    by_key = {key: index for index, part in enumerate(plan.parts) for key in part.keys}
    by_file = {path: index for index, part in enumerate(plan.parts) for path in part.files}
    left_out = []
    for unit in units:
        if unit.key in by_key:
            parts[by_key[unit.key]].units.append(unit)
        elif all(path in by_file for path in unit.paths):
            parts[min(by_file[path] for path in unit.paths)].units.append(unit)
        else:
            left_out.append(unit)
    return parts, left_out
