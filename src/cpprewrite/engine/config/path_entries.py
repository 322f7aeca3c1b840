"""Turns the paths that users write into globs, and finds those that match nothing."""

import os
import posixpath
import re
from collections import deque
from collections.abc import Collection, Iterable, Iterator
from fnmatch import fnmatchcase
from pathlib import Path

from cpprewrite.engine.config.globs import Globs
from cpprewrite.errors import CppRewriteError

INSTALLED = frozenset({"node_modules", "site-packages"})

# Before other punctuation, a backslash is .gitignore's escape.
_SEPARATOR = re.compile(r"\\(?=[\w*]|\.\.|$)")
_ESCAPE = re.compile(r"\\(.)")
_WILDCARD = re.compile(r"[*?\[\\]")
_ON_WINDOWS = re.compile(r"[A-Za-z]:[\\/]|\\\\")
_HOMES = ("home", "Users")


def is_build_or_environment(names: Collection[str]) -> bool:
    """Whether a folder that holds `names` was filled by CMake or by `venv`."""
    return "pyvenv.cfg" in names or ("CMakeCache.txt" in names and "CMakeLists.txt" not in names)


def globs_for(entry: str, base: Path, label: str) -> list[str]:
    """The globs, relative to `base`, that mean what `entry` says. `label` starts an error."""
    negation, body = ("!", entry[1:]) if entry.startswith("!") else ("", entry)
    if re.search(r"[\x00-\x1f]", body):
        raise CppRewriteError(
            f"{label} {entry!r} holds a control character, which is what TOML makes of a "
            "backslash in double quotes; write / between folders"
        )
    if _ON_WINDOWS.match(body):
        raise CppRewriteError(
            f"{label} '{entry}' is an absolute Windows path; write it relative to {base}, with /"
        )
    if not os.path.lexists(base / _ESCAPE.sub(r"\1", body).lstrip("/")):
        body = _SEPARATOR.sub("/", body)
    if body.startswith("~/"):
        body = os.path.expanduser(body)
    if body.startswith("/"):
        body = _from_absolute(body, base, f"{label} '{entry}'")
    if {".", ".."} & set(body.split("/")) or "//" in body:
        body = _without_dots(body, base)
    return [negation + glob for glob in dict.fromkeys([body, _through_links(body, base)])]


def _split(glob: str) -> tuple[str, str]:
    """The leading folders or file that hold no wildcard, and the rest from its slash on."""
    parts = glob.strip("/").split("/")
    count = next((n for n, part in enumerate(parts) if _WILDCARD.search(part)), len(parts))
    plain = "/".join(parts[:count])
    return plain, glob.lstrip("/").removeprefix(plain) if plain else f"/{glob.lstrip('/')}"


def _anchored(path: Path, base: Path, rest: str) -> str:
    if path == base:
        return rest if rest.strip("/") else "/**"
    return "/" + _WILDCARD.sub(r"\\\g<0>", path.relative_to(base).as_posix()) + rest


def _from_absolute(glob: str, base: Path, label: str) -> str:
    """Turns an absolute path under `base` into a glob.

    A leading slash also anchors a glob at `base`. That reading wins if it names something.
    """
    plain, rest = _split(glob)
    if not plain or os.path.lexists(base / plain):
        return glob
    if glob.startswith(f"{base}/"):
        return glob.removeprefix(str(base)) if glob != f"{base}/" else "/**"
    parts = plain.split("/")
    for count in range(1, len(parts) + 1):
        if Path(os.path.realpath(Path("/", *parts[:count]))) == base:
            return _anchored(base.joinpath(*parts[count:]), base, rest)
    if (real := Path(os.path.realpath(f"/{plain}"))).is_relative_to(base):
        return _anchored(real, base, rest)
    is_absolute = parts[0] in _HOMES or os.path.isdir(Path("/", *parts[:2]))
    if is_absolute and not os.path.lexists(base / parts[0]):
        for tail in ("/".join(parts[count:]) for count in range(2, len(parts))):
            if os.path.lexists(base / tail):
                raise CppRewriteError(
                    f"{label} is an absolute path outside {base}; did you mean '/{tail}{rest}'?"
                )
    return glob


def _without_dots(glob: str, base: Path) -> str:
    """Normalises `./a`, `a//b` and `a/../b`, which match nothing in .gitignore's syntax."""
    path = Path(posixpath.normpath(base / glob.lstrip("/")))
    if not path.is_relative_to(base):
        return glob
    if path == base:
        return "/**"
    return f"/{path.relative_to(base).as_posix()}" + "/" * glob.endswith("/")


def _through_links(glob: str, base: Path) -> str:
    """The glob with its leading links resolved, since files are known by their real paths."""
    plain, rest = _split(glob)
    real = Path(os.path.realpath(base / plain))
    is_moved = real != base / plain and real.is_relative_to(base)
    return _anchored(real, base, rest) if is_moved else glob


def rebased(glob: str, below: str) -> str:
    """A glob for the config's folder, as one for a root `below` it; empty if it leads away."""
    negation, body = ("!", glob[1:]) if glob.startswith("!") else ("", glob)
    if "/" not in body.rstrip("/"):
        return glob
    parts = body.lstrip("/").split("/")
    for name in below.split("/"):
        if not any(parts) or parts[0] == "**":
            break
        if not fnmatchcase(name, parts.pop(0)):
            return ""
    return f"{negation}/{'/'.join(parts) or '**'}"


def unmatched(globs: Iterable[str], base: Path) -> set[str]:
    """The globs that match no file or folder under `base`, be it a source or not."""
    pending = {}
    for glob in globs:
        body = glob.removeprefix("!")
        is_plain = body and not _WILDCARD.search(body) and ".." not in body.split("/")
        if not (is_plain and os.path.lexists(f"{base}/{body}")):
            pending[glob] = Globs([body])
    for paths in _listings(base) if pending else ():
        pending = {glob: spec for glob, spec in pending.items() if not spec.matching(paths)}
        if not pending:
            break
    return set(pending)


def _listings(base: Path) -> Iterator[list[str]]:
    """The entries of each folder, the upper ones first. Folders end in a slash."""
    queue = deque([""])
    while queue:
        prefix = queue.popleft()
        try:
            with os.scandir(f"{base}/{prefix}") as listing:
                entries = {entry.name: entry.is_dir(follow_symlinks=False) for entry in listing}
        except OSError:
            continue
        yield [prefix + name + "/" * is_folder for name, is_folder in entries.items()]
        if not prefix or not is_build_or_environment(entries):
            queue += [
                f"{prefix}{name}/"
                for name, is_folder in entries.items()
                if is_folder and not name.startswith(".") and name not in INSTALLED
            ]
