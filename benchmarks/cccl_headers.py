"""Compares the headers of CCCL 2 and 3, and checks that `cccl3` has an answer to each change.

    python benchmarks/cccl_headers.py [--write]

Fails if a change has neither a fix nor advice in removals.toml, or if changes.toml is out of date;
`--write` brings it up to date. Needs a CUDA toolkit. Add a new release to `NEW`.
"""

import json
import re
import sys
import textwrap
import tomllib
from collections import defaultdict
from pathlib import Path
from typing import Any

from cccl_surface import CONSTRUCTOR, Entity, Surface, is_public, read_surface
from corpora import wheel_folder

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from codemods._cccl3.catalog import FOLDER, Catalog

OLD = {"2.8": "12.9.27", "2.3": "12.4.127.post1"}
NEW = {
    "3.0": "13.0.85",
    "3.1": "13.1.115",
    "3.2": "13.2.86",
    "3.3": "13.3.3.4.1",
    "3.5": "13.3.5.0.6",
}
FLAG = "debug_synchronous"
HEAD = f"""\
# What CCCL {" or ".join(sorted(OLD))} has, and one of {", ".join(NEW)} does not.
# Written by benchmarks/cccl_headers.py; catalog.py explains the tables.
"""
# The headers also define the C library's macros, where a platform lacks them.
_OWN_MACRO = re.compile(r"(?:CUDA_)?(?:CUB|THRUST|CCCL|LIBCUDACXX|NV)_(?!.*(?:DETAIL|IMPL|PP_))")
_RESERVED = re.compile(r"(?:^|::|/)_|::operator\W")

Table = dict[str, Any]


def can_be_used(name: str) -> bool:
    """Code does reach into the `detail` of CUB and Thrust, but not into that of libcu++."""
    return not _RESERVED.search(name) and (is_public(name) or name.startswith(("cub", "thrust")))


def gone(olds: list[Surface], new: Surface) -> dict[str, set[str]]:
    """Of the older releases, only what was public counts."""
    names = {
        name
        for old in olds
        for name in old.entities.keys() - new.entities.keys()
        if old.is_in_namespace(name) and can_be_used(name) and (old is olds[0] or is_public(name))
    }
    headers = {
        header
        for old in olds
        for header in old.headers - new.headers
        if can_be_used(header) and (old is olds[0] or is_public(header))
    }
    return {
        "headers": headers,
        "macros": {m for old in olds for m in old.macros - new.macros if _OWN_MACRO.match(m)},
        "names": new.undeclared(sorted(names)),
    }


def moved(names: set[str], new: Surface) -> dict[str, str]:
    """Where a public name has one internal namesake, or an internal trait one in libcu++."""
    namesakes = defaultdict(list)
    for name in filter(new.is_in_namespace, filter(can_be_used, new.entities)):
        namesakes[name.rpartition("::")[2]].append(name)
    found = {}
    for name in names:
        library, *_, last = name.split("::")
        own = [n for n in namesakes[last] if n.startswith(f"{library}::") and not is_public(n)]
        own = own if is_public(name) else []
        is_trait = re.fullmatch(r"(?:cub|thrust)::detail::\w+", name)
        if is_trait and f"cuda::std::{last}" in namesakes[last]:
            found[name] = f"::cuda::std::{last}"
        elif len(own) == 1 and not (last.isalnum() and last.islower()):
            # A short word is too likely to name something else.
            found[name] = own[0]
    return found


def lost_members(name: str, old: Surface, new: Surface, successor: str) -> set[str]:
    if any(base not in new.entities for base in new.reached(successor, "bases")):
        # It inherits from the host's library, or from a template argument.
        return set()
    lost = old.members(name) - new.members(successor, "sources")
    return {member for member in lost if is_public(member) and not re.match(r"operator\W", member)}


def changed_parameter(old: Entity, new: Entity) -> Table | None:
    """The first template parameter that went, moved or changed its type. A new name is none."""

    def plain(name: str) -> str:
        return name.replace("_", "").lower()

    before, after = ([plain(name) for name, _ in each.parameters] for each in (old, new))
    for position, (name, type_) in enumerate(old.parameters if new.parameters else ()):
        if position < len(after):
            new_type = new.parameters[position][1]
            has_moved = before[position] != after[position] and (
                before[position] in after or after[position] in before
            )
            is_retyped = type_ != new_type and {"typename", "bool"} & {type_, new_type}
            if not (name and has_moved) and not is_retyped:
                continue
        rest = [*old.parameters[:position], *old.parameters[position + 1 :]]
        return {
            "position": position,
            "parameter": name,
            "is-dropped": [t for _, t in rest] == [t for _, t in new.parameters],
            "now": [f"{type_} {name}".strip() for name, type_ in new.parameters],
        }
    return None


def counts(entity: Entity | None, *, with_flag: bool) -> set[int]:
    """How many arguments a call may have, where the last one is the debug flag or is not."""
    return {
        count
        for overload in (entity.overloads if entity else ())
        for count in overload.counts
        if with_flag == (overload.last == FLAG and count == overload.counts[-1])
    }


def changed_call(name: str, old: Surface, news: dict[str, Surface]) -> Table:
    entity = old.entities[name]
    flagged, plain = counts(entity, with_flag=True), counts(entity, with_flag=False)
    later = {version: new.entities.get(name) for version, new in news.items()}
    taken = {version: counts(each, with_flag=False) for version, each in later.items()}
    refused: dict[str, list[int]] = {}
    for version, each in later.items():
        # A using-declaration may bring in more overloads.
        if each and each.overloads and not each.bases:
            lost = plain - taken[version] - {n for earlier in refused.values() for n in earlier}
            refused |= {version: sorted(lost)} if lost else {}
    record = {
        "flag": sorted(flagged),
        "ambiguous": sorted(flagged & plain.union(*taken.values())),
        "refused": refused,
    }
    return {key: value for key, value in record.items() if value}


def lacking_members(olds: list[Surface], news: list[Surface], rows: Table) -> Table:
    """For each class that a fix replaces, what the new class lacks in any release."""
    old, found = olds[0], {}
    for name, row in rows.items():
        successor = re.match(r"(?:::)?((?:cuda|thrust)[\w:]+)(?:<.*>)?$", row.get("new", ""))
        if not successor or not old.members(name):
            continue
        if any(base.startswith("std::") for base in old.reached(successor[1], "bases")):
            continue
        lacking = {
            member.replace("operator", "")
            for new in (old, *news)
            for member in old.members(name) - new.members(successor[1], "sources")
            if member == "operator->" or (is_public(member) and not member.startswith("operator"))
            if member in old.entities[name].members or not old.entities[name].members
        }
        found |= {name: sorted(lacking)} if lacking else {}
    return found


def compare(olds: list[Surface], news: dict[str, Surface], rows: Table) -> dict[str, Table]:
    tables: dict[str, Table] = defaultdict(dict)
    old, seen = olds[0], set()
    public = sorted(name for name in old.entities if "::" in name and is_public(name))
    for version, new in news.items():
        fresh = {kind: names - seen for kind, names in gone(olds, new).items()}
        seen.update(*fresh.values())
        tables[f'gone."{version}"'] = {kind: sorted(names) for kind, names in fresh.items()}
        tables["moved"] |= moved(fresh["names"], new)
        for name in filter(old.is_in_namespace, filter(new.entities.__contains__, public)):
            if old.entities[name].kind == "namespace":
                continue
            for member in sorted(lost_members(name, old, new, name)):
                tables["lost-members"].setdefault(name, {}).setdefault(member, version)
            change = changed_parameter(old.entities[name], new.entities[name])
            earlier = tables["parameters"].get(name)
            if change and (not earlier or change["position"] < earlier["position"]):
                tables["parameters"][name] = {"gone": version, **change}
    for name in public:
        is_named = name.endswith(CONSTRUCTOR) or not _RESERVED.search(name)
        stays = any(name in new.entities for new in news.values())
        if is_named and stays and (change := changed_call(name, old, news)):
            tables["calls"][name.removesuffix(f"::{CONSTRUCTOR}")] = change
    tables["lacking-members"] = lacking_members(olds, list(news.values()), rows)
    return tables


def inline(value: object) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{json.dumps(k)} = {inline(v)}" for k, v in value.items()) + " }"
    return f"[{', '.join(map(inline, value))}]" if isinstance(value, list) else json.dumps(value)


def as_toml(tables: dict[str, Table]) -> str:
    lines = [HEAD]
    for title, table in sorted(tables.items()):
        lines.append(f"[{title}]")
        for key, value in sorted(table.items()):
            text = inline(value)
            if title.startswith("gone") and value:
                pieces = textwrap.wrap(text[1:-1], 96, break_long_words=False)
                text = "[\n" + "".join(f"    {piece}\n" for piece in pieces) + "]"
            lines.append(f"{json.dumps(key)} = {text}")
        lines.append("")
    return "\n".join(lines)


def main() -> int:
    olds = [
        read_surface(wheel_folder(f"nvidia-cuda-cccl-cu12=={wheel}", "nvidia/cuda_cccl/include"))
        for wheel in OLD.values()
    ]
    news = {
        version: read_surface(
            wheel_folder(f"nvidia-cuda-cccl=={wheel}", "nvidia/cu13/include") / "cccl"
        )
        for version, wheel in NEW.items()
    }
    removals = tomllib.loads((FOLDER / "removals.toml").read_text())
    text, stored = as_toml(compare(olds, news, removals["names"])), FOLDER / "changes.toml"
    if "--write" in sys.argv:
        stored.write_text(text)
    catalog = Catalog(removals, tomllib.loads(text))
    left_over = []
    for kind, rows in catalog.by_kind().items():
        public = {name: row for name, row in rows.items() if is_public(name)}
        advised = sum("advice" in row for row in public.values())
        left_over += [f"{kind}: {name}" for name, row in rows.items() if row.get("advice") == ""]
        print(
            f"{kind}: {len(public)} public, of which {len(public) - advised} have a fix and "
            f"{advised} advice; {len(rows) - len(public)} internal"
        )
    print(f"{len(left_over)} left over", *left_over, sep="\n")
    if stored.read_text() != text:
        print(f"{stored.name} is out of date; run with --write")
    return bool(left_over) or stored.read_text() != text


if __name__ == "__main__":
    sys.exit(main())
