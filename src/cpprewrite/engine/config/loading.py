"""Finds and reads `cpprewrite.toml`, and lays the caller's options over it."""

import os
import re
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from cpprewrite.engine.config.path_entries import globs_for, rebased, unmatched
from cpprewrite.engine.config.replaced_templates import override_warnings
from cpprewrite.engine.config.settings import Settings
from cpprewrite.errors import CppRewriteError

CONFIG_NAME = "cpprewrite.toml"
FORMAT_VERSION = 1
CHOICES = {
    "fixes": ("safe", "all"),
    "min-confidence": ("high", "medium", "low"),
    "kernel-index": ("widen", "dispatch", "auto"),
    "strategy": ("widen", "guard"),
    "data-model": ("LP64", "LLP64"),
}

_TEXT = "a string"
_TEXTS = "a list of strings"
_SWITCH = "true or false"
_COUNT = "a whole number, 0 or more"
_TABLE = "a table"
_TABLES = "an array of tables"
_GLOB_TABLE = "a table of lists of globs"
_BOUND_TABLE = "a table of whole numbers, 1 or more"
_KEYS = {
    "version": _COUNT,
    "select": _TEXTS,
    "ignore": _TEXTS,
    "fixes": _TEXT,
    "min-confidence": _TEXT,
    "include": _TEXTS,
    "exclude": _TEXTS,
    "default-excludes": _SWITCH,
    "force-exclude": _SWITCH,
    "frozen": _TEXTS,
    "baseline": _TEXT,
    "since": _TEXT,
    "jobs": _COUNT,
    "cache": _SWITCH,
    "profile": _TEXT,
    "profile-additions": _TABLE,
    "templates": _TEXT,
    "check-header": _TEXT,
    "kernel-index": _TEXT,
    "strategy": _TEXT,
    "strategies": _GLOB_TABLE,
    "data-model": _TEXT,
    "memory": _TEXT,
    "bounds": _BOUND_TABLE,
    "patterns": _TABLES,
    "options": _TABLE,
    "compile-commands": _TEXT,
    "compile-flags": _TEXTS,
    "verify": _SWITCH,
    "format-edits": _SWITCH,
    "register-cost": _SWITCH,
    "modules": _GLOB_TABLE,
}
# These run code, and a config file comes with whatever repository was checked out.
_FLAG_ONLY = {
    "plugins": "--plugin",
    "verify-command": "--verify-command",
    "scheduler": "--scheduler",
}
_PATH_KEYS = ("baseline", "templates", "compile-commands")
_GLOB_KEYS = ("include", "exclude", "frozen")
_ADDED_TO = ("ignore", "exclude", "frozen", "compile-flags")
_RULE_OPTIONS = ("check-header", "kernel-index", "strategy", "strategies")


def load_settings(
    paths: Iterable[str | Path] = (),
    *,
    root: str | Path | None = None,
    config: str | Path | None = None,
    **options: Any,
) -> Settings:
    """The settings of a run: the config file with `options` laid over it.

    `options` are the config's keys with `_` for `-`. One that is None was not given.
    """
    paths = tuple(paths)
    for each in (*paths, *(each for each in (root, config) if each is not None)):
        if not isinstance(each, str | os.PathLike):
            raise CppRewriteError(f"a path must be a string or a `Path`, not {each!r}")
    targets = tuple(map(_existing, paths))
    top = None if root is None else Path(os.path.realpath(root))
    if top and not top.is_dir():
        raise CppRewriteError(f"the root is not a folder: {root}")
    start = top or _common_folder(targets)
    file = Path(config).absolute() if config else find_config(start)
    top = top or (file.parent.resolve() if file else _default_root(start))
    warnings: list[str] = []
    values = _read_config(file, top, warnings) if file else {}

    given = {key.replace("_", "-"): value for key, value in options.items() if value is not None}
    flag_only = {key: given.pop(key) for key in _FLAG_ONLY if key in given}
    given = _checked({key: _plain(key, value) for key, value in given.items()}, "", Path.cwd())
    given = _with_globs(given, "", top, top, warnings)
    if "select" in given:
        values["ignore"] = [n for n in values.get("ignore", ()) if n not in given["select"]]
    if "strategy" in given:
        values.pop("strategies", None)
    for key, value in given.items():
        values[key] = [*values.get(key, ()), *value] if key in _ADDED_TO else value
    values |= flag_only
    plugins = values.get("plugins", ())
    plugins = [plugins] if isinstance(plugins, str | Path) else plugins
    values["plugins"] = [Path(plugin).absolute() for plugin in plugins]
    values["options"] = values.get("options", {}) | {
        key: values.pop(key) for key in _RULE_OPTIONS if key in values
    }
    values["modules"] = {name: tuple(globs) for name, globs in values.get("modules", {}).items()}
    values.pop("version", None)
    if not targets and root is None and start != top and start.is_relative_to(top):
        targets = (start,)
    fields: dict[str, Any] = {
        key.replace("-", "_"): tuple(value) if isinstance(value, list) else value
        for key, value in values.items()
    }
    warnings += override_warnings(fields.get("templates"))
    return Settings(top, targets, warnings=tuple(warnings), **fields)


def _existing(path: str | Path) -> Path:
    if not os.path.lexists(path):
        raise CppRewriteError(f"no such file or folder: {path}")
    if os.path.isdir(path):
        return Path(os.path.realpath(path))
    # A link to a file belongs to the tree that it stands in.
    return Path(os.path.realpath(Path(path).parent), Path(path).name)


def _common_folder(paths: tuple[Path, ...]) -> Path:
    common = Path(os.path.commonpath(paths)) if paths else Path.cwd()
    return common if os.path.isdir(common) else common.parent


def _upward(start: Path) -> list[Path]:
    """`start` and the folders above it, up to the top of its repository."""
    folders = [start, *start.parents]
    tops = (n for n, folder in enumerate(folders, 1) if os.path.exists(folder / ".git"))
    return folders[: next(tops, None)]


def git_top_level(start: Path) -> Path | None:
    top = _upward(start)[-1]
    return top if os.path.exists(top / ".git") else None


def _default_root(start: Path) -> Path:
    """The root when no config gives one: the git top level here, or that of `start`'s tree."""
    here = git_top_level(Path.cwd()) or Path.cwd()
    return here if start.is_relative_to(here) else git_top_level(start) or start


def find_config(start: Path) -> Path | None:
    for folder in _upward(start):
        if os.path.isfile(folder / CONFIG_NAME):
            return folder / CONFIG_NAME
        shared = folder / "pyproject.toml"
        # Another tool's faulty file is none of our business.
        is_ours = os.path.isfile(shared) and b"cpprewrite" in shared.read_bytes()
        if is_ours and _table_in(shared) is not None:
            return shared
    return None


def _table_in(file: Path) -> Any:
    try:
        document = tomllib.loads(file.read_bytes().decode("utf-8-sig"))
    except OSError as error:
        raise CppRewriteError(f"{file}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise CppRewriteError(f"{file}: TOML must be UTF-8; save it in that encoding") from error
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise CppRewriteError(f"{file}: {error}") from error
    tools = document.get("tool")
    if isinstance(tools, dict) and "cpprewrite" in tools:
        if file.name == CONFIG_NAME and (stray := sorted(document.keys() & _GLOB_KEYS)):
            raise CppRewriteError(f"{file}: '{stray[0]}' stands outside [tool.cpprewrite]")
        return tools["cpprewrite"]
    return None if file.name == "pyproject.toml" else document


def _read_config(file: Path, root: Path, warnings: list[str]) -> dict[str, Any]:
    table = _table_in(file)
    if not isinstance(table, dict):
        raise CppRewriteError(f"{file} has no [tool.cpprewrite] table")
    if _fits(table.get("version"), _COUNT) and table["version"] > FORMAT_VERSION:
        raise CppRewriteError(f"{file} is of version {table['version']}; upgrade cpprewrite")
    folder, where = file.parent.resolve(), f"{file}: "
    base = folder if root.is_relative_to(folder) else root
    for name, inner in table.items():
        if _KEYS.get(name) in (_TABLE, _GLOB_TABLE, _BOUND_TABLE) and isinstance(inner, dict):
            warnings += _misplaced_keys(inner, name, where, base)
    return _with_globs(_checked(table, where, folder), where, base, root, warnings)


def _misplaced_keys(table: Mapping[str, Any], name: str, where: str, base: Path) -> Iterator[str]:
    """Warns of top-level keys that stand under a table's heading.

    TOML gives a key that is added at the end of a file to the last table. The table may have a use
    for that name, so only a list of the tree's own paths is an error.
    """
    for key, value in table.items():
        message = (
            f"{where}'{key}' stands under [{name}], so it is not the setting of that name; "
            "move it above that heading"
        )
        value = [value] if key in _GLOB_KEYS and isinstance(value, str) else value
        is_profile = name.startswith("profile-additions")
        if isinstance(value, dict):
            yield from _misplaced_keys(value, f"{name}.{key}", where, base)
        elif key in _KEYS and key not in _RULE_OPTIONS and _fits(value, _KEYS[key]):
            if key in _GLOB_KEYS and _names_paths(key, value, name, base):
                raise CppRewriteError(f"{message}, or rename it")
            if not is_profile:
                yield message


def _names_paths(key: str, entries: list[str], table: str, base: Path) -> bool:
    if table == "modules":
        # A module may well be named after the folder `include`.
        return key != "include" or not all("include" in entry for entry in entries)
    if table.startswith("profile-additions."):
        # A profile has keys of these names, for functions and for headers.
        entries = [entry for entry in entries if "/" in entry and entry[0] not in '<"']
    globs = {glob for entry in entries for glob in globs_for(entry, base, f"'{key}':")}
    return bool(globs - unmatched(globs, base))


def _with_globs(
    values: Mapping[str, Any], where: str, base: Path, root: Path, warnings: list[str]
) -> dict[str, Any]:
    """`values` with each list of paths, which start at `base`, as globs that start at `root`."""
    written: dict[str, list[str]] = {}

    def globs(label: str, entries: list[str]) -> list[str]:
        found = []
        for entry in entries:
            found += (own := globs_for(entry, base, f"{where}{label}:"))
            written[f"{where}{label}: '{entry}'"] = own
        if root == base:
            return found
        below = root.relative_to(base).as_posix()
        return [moved for glob in found if (moved := rebased(glob, below))]

    result = {key: globs(key, v) if key in _GLOB_KEYS else v for key, v in values.items()}
    for key in (key for key in values if _KEYS.get(key) == _GLOB_TABLE):
        result[key] = {name: globs(f"{key}.{name}", v) for name, v in values[key].items()}
    idle = unmatched((glob for own in written.values() for glob in own), base)
    warnings += [
        f"{entry} matches nothing under {base}"
        for entry, own in written.items()
        if idle.issuperset(own)
    ]
    return result


def _plain(key: str, value: Any) -> Any:
    """An option from a flag or from Python, as TOML would give it."""
    if _KEYS.get(key) == _TEXTS and isinstance(value, str):
        value = [value]
    if isinstance(value, tuple):
        value = list(value)
    if key in ("select", "ignore") and _fits(value, _TEXTS):
        return [name.strip() for names in value for name in names.split(",") if name.strip()]
    if key == "memory" and type(value) is int:
        return str(value)
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def _fits(value: Any, kind: str) -> bool:
    if kind == _TEXTS:
        return isinstance(value, list) and all(_fits(item, _TEXT) for item in value)
    if kind == _TABLES:
        return isinstance(value, list) and all(_fits(item, _TABLE) for item in value)
    if kind == _GLOB_TABLE:
        return _fits(value, _TABLE) and all(_fits(item, _TEXTS) for item in value.values())
    if kind == _BOUND_TABLE:
        return _fits(value, _TABLE) and all(type(n) is int and n > 0 for n in value.values())
    if kind == _COUNT:
        return type(value) is int and value >= 0
    if kind == _TEXT:
        return isinstance(value, str) and "\0" not in value
    return isinstance(value, bool if kind == _SWITCH else dict)


def _checked(table: Mapping[str, Any], where: str, folder: Path) -> dict[str, Any]:
    for key, value in table.items():
        if key in _FLAG_ONLY:
            raise CppRewriteError(
                f"{where}'{key}' can run code, so it is not read from a file; use {_FLAG_ONLY[key]}"
            )
        if key not in _KEYS:
            from difflib import get_close_matches

            hint = "".join(f"; did you mean '{near}'?" for near in get_close_matches(key, _KEYS, 1))
            raise CppRewriteError(f"{where}unknown key '{key}'{hint}")
        if not _fits(value, _KEYS[key]):
            raise CppRewriteError(f"{where}'{key}' must be {_KEYS[key]}")
        if key in CHOICES and value not in CHOICES[key]:
            allowed = ", ".join(CHOICES[key])
            raise CppRewriteError(f"{where}'{key}' must be one of {allowed}, not '{value}'")
    for name in table.get("strategies", ()):
        if name not in CHOICES["strategy"]:
            raise CppRewriteError(f"{where}[strategies] takes 'widen' and 'guard', not '{name}'")
    header = Path(table.get("check-header", "inside"))
    if header.is_absolute() or ".." in header.parts or not header.name:
        raise CppRewriteError(
            f"{where}'check-header' must be a path under the root, relative to it"
        )
    values = dict(table)
    if "memory" in values:
        values["memory"] = _bytes_in(values["memory"], where)
    for key in values.keys() & _PATH_KEYS:
        values[key] = folder / values[key]
    return values


def _bytes_in(size: str, where: str) -> int:
    parts = re.fullmatch(
        r"(\d{1,18}(?:\.\d{1,9})?) ?(?:([KMGTP])(i?))?B?", size.strip(), re.IGNORECASE
    )
    # `80` is far likelier to be a slip than to mean 80 bytes.
    if not parts or float(parts[1]) <= (0 if parts[2] else 2**20 - 1):
        raise CppRewriteError(f"{where}'memory' must be a size such as 80GiB, not '{size}'")
    # `80G` is what device makers mean by it.
    base = 1000 if not parts[3] and size.strip()[-1] in "Bb" else 1024
    power = "KMGTP".index(parts[2].upper()) + 1 if parts[2] else 0
    return int(float(parts[1]) * base**power)
