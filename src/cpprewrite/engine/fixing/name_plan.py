"""The editable plan of `--names`: which numbers become constants, and under which names."""

import json
import re
import tomllib
from collections import defaultdict
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from cpprewrite.engine.analysis.analysis import Analysis
from cpprewrite.engine.config.settings import Settings
from cpprewrite.engine.results import CONFIDENCES, Confidence, Finding
from cpprewrite.errors import CppRewriteError
from cpprewrite.rewrite.constants.planned_names import site_text
from cpprewrite.syntax.layout import IDENTIFIER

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
# In the order in which they need attention.
_SECTIONS: dict[Confidence, str] = {
    "low": "These need a name: each has only a placeholder",
    "medium": "Proposed from what they limit, align or step through",
    "high": "Proposed from what the code calls them",
}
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
    findings: dict[tuple[str, str], list[Finding]] = defaultdict(list)
    for finding in analysis.report().findings:
        if name := _proposed_name(finding):
            findings[finding.path, name].append(finding)
    read = lru_cache(maxsize=1)(analysis.read)
    tables: dict[Confidence, list[str]] = {confidence: [] for confidence in _SECTIONS}
    for (path, name), found in findings.items():
        best = min(found, key=lambda finding: CONFIDENCES.index(finding.confidence))
        sites = (f"{f.line}: {site_text(read(path), f.start, f.end)}" for f in found)
        tables[best.confidence].append(
            "\n[[constant]]\n"
            + "".join(_comment(note.message) for note in best.related)
            + f"name = {_string(name)}\npath = {_string(path)}\nsites = [\n"
            + "".join(f"    {_string(site)},\n" for site in sites)
            + "]\n"
        )
    return _HEADER + "".join(
        f"\n# ---- {_SECTIONS[confidence]} ({len(listed)})\n" + "".join(listed)
        for confidence, listed in tables.items()
        if listed
    )


def _proposed_name(finding: Finding) -> str:
    """The last identifier of the code that takes the number's place."""
    place = finding.path, finding.start, finding.end
    for edit in finding.fix.edits if finding.fix else ():
        if (edit.path, edit.start, edit.end) == place:
            return str(IDENTIFIER.findall(edit.text.decode(errors="replace"))[-1])
    return ""


def _comment(text: str) -> str:
    return "# " + "".join(c if c.isprintable() else " " for c in text) + "\n"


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
