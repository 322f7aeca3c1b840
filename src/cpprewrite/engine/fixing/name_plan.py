"""The editable plan of `--names`: which numbers become constants, and under which names."""

import json
import re
import tomllib
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import Any

from cpprewrite.engine.analysis.analysis import Analysis
from cpprewrite.engine.config.settings import Settings
from cpprewrite.errors import CppRewriteError
from cpprewrite.rewrite.constants.planned_names import site_text

VERSION = 1
_RULE = "magic-number"
_HEADER = f"""\
# Edit the names, then run the same command again to apply them.
# - name = "" leaves those numbers as they are.
# - To merge two constants of a file, give them one name. To split one, copy it and share out
#   its sites.
# - The name of an existing constant of the same value reuses that constant.
version = {VERSION}
"""
_SITE = re.compile(r"(\d{1,9}): (.*`.+`.*)")
_KEYWORDS = re.compile(
    r"align(as|of)|and|asm|auto|bool|break|case|catch|char|class|concept|const(expr|eval|init)?"
    r"|continue|decltype|default|delete|do|double|else|enum|explicit|export|extern|false|float|for"
    r"|friend|goto|if|inline|int|long|mutable|namespace|new|noexcept|not|nullptr|operator|or"
    r"|private|protected|public|register|requires|return|short|(un)?signed|sizeof|static|struct"
    r"|switch|template|this|throw|true|try|type(def|id|name)|union|using|virtual|void|volatile"
    r"|while|xor|(const|static|dynamic|reinterpret)_cast|static_assert|thread_local|NULL"
)


def with_name_plan(settings: Settings, file: Path) -> Settings | None:
    """Settings that apply the plan in `file`. If there is none, writes one and returns None."""
    try:
        if not file.exists():
            file.write_text(_proposal(settings), encoding="utf-8", errors="replace")
            return None
        plan = _rows(tomllib.loads(file.read_text("utf-8-sig")))
    except OSError as error:
        raise CppRewriteError(f"{file}: {error.strerror}") from error
    except ValueError as error:
        raise CppRewriteError(f"{file}: {error}") from error
    return replace(
        settings,
        select=tuple(dict.fromkeys((*settings.select, _RULE))),
        options={**settings.options, "names": plan},
    )


def _proposal(settings: Settings) -> str:
    options = {key: value for key, value in settings.options.items() if key != "names"}
    analysis = Analysis(replace(settings, select=(_RULE,), ignore=(), options=options))
    sites: dict[tuple[str, str], list[str]] = defaultdict(list)
    path, data = "", b""
    for finding in analysis.report().findings:
        if finding.fix is None:
            continue
        if finding.path != path:
            path, data = finding.path, analysis.read(finding.path)
        name = finding.fix.summary.split("`")[1]
        text = site_text(data, finding.start, finding.end)
        sites[path, name].append(f"{finding.line}: {text}")
    tables = [
        f"\n[[constant]]\nname = {_string(name)}\npath = {_string(path)}\nsites = [\n"
        + "".join(f"    {_string(site)},\n" for site in listed)
        + "]\n"
        for (path, name), listed in sites.items()
    ]
    return _HEADER + "".join(tables)


def _string(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def _rows(document: dict[str, Any]) -> dict[str, list[list[Any]]]:
    if document.get("version") != VERSION:
        raise ValueError(f"not a name plan that this release reads: expected version = {VERSION}")
    if unknown := sorted(document.keys() - {"version", "constant"}):
        raise ValueError(f"unknown key '{unknown[0]}'")
    constants = document.get("constant", [])
    if not isinstance(constants, list):
        raise ValueError("write each constant as a [[constant]] table")
    rows: dict[str, list[list[Any]]] = defaultdict(list)
    for number, constant in enumerate(constants, 1):
        match constant:
            case {"name": str(name), "path": str(path), "sites": list(sites), **rest} if not rest:
                pass
            case _:
                raise ValueError(f"constant {number} must have just a name, a path and sites")
        if not re.fullmatch(r"(?:[A-Za-z_]\w*)?", name, re.ASCII) or _KEYWORDS.fullmatch(name):
            raise ValueError(f"{name!r} cannot be the name of a C++ constant")
        for site in sites:
            if not (parts := _SITE.fullmatch(str(site))):
                raise ValueError(f"{site!r} is not a site: expected 'LINE: code with a `number`'")
            rows[path].append([int(parts[1]), parts[2], name])
    return dict(rows)
