"""Lists the source files under the root, and sorts out those to report on."""

import os
import re
import stat
from bisect import bisect_left
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from functools import cached_property, lru_cache
from itertools import accumulate
from pathlib import Path

from cpprewrite.engine.config.globs import Globs
from cpprewrite.engine.config.loading import git_top_level
from cpprewrite.engine.config.path_entries import INSTALLED, is_build_or_environment
from cpprewrite.engine.config.settings import Settings
from cpprewrite.errors import CppRewriteError
from cpprewrite.semantics.project.profile import detect_profile, even_sample
from cpprewrite.syntax.tree import SOURCE_SUFFIXES

_THIRD_PARTY = frozenset(
    {"third_party", "third-party", "thirdparty", "3rd_party", "3rd-party", "3rdparty"}
    | {"vendor", "vendored", "external", "extern", "_deps"}
)
_BULK, _FEW_FILES = 0.75, 50
_SAMPLED_BYTES = 256 * 1024
_GENERATED_SUFFIXES = (".pb.h", ".pb.cc", "_generated.h", ".generated.h")
_PREAMBLE = re.compile(rb"(?:\xef\xbb\xbf)?(?>(?:\s+|//.*|#.*|/\*(?s:.*?)(?:\*/|\Z))*)")
_GENERATED_MARK = re.compile(
    rb"@generated|auto(?:matically)?[- ]?generated|generated automatically"
    rb"|file (?:is|was|has been) generated (?:by|from)"
    rb"|generated(?s:.{0,200}?)do not (?:edit|modify)"
    rb"|do not (?:edit|modify)(?s:.{0,200}?)generated"
)

# For each .gitignore: its globs, then the text to put before a path and the length to cut from its
# start, which make it relative to that file's folder.
_Ignores = tuple[tuple[Globs, str, int], ...]


def is_generated(data: bytes) -> bool:
    """Whether the comments that open the file say that a program wrote it."""
    preamble = _PREAMBLE.match(data, 0, 4096)
    text = preamble[0].lower() if preamble else b""
    return b"generated" in text and _GENERATED_MARK.search(text) is not None


def _globs_in(file: Path) -> Globs:
    try:
        data = file.read_bytes() if file.is_file() else b""
    except OSError:
        data = b""
    return Globs(data.decode("utf-8-sig", "surrogateescape").splitlines())


class SourceTree:
    """The source files under the root.

    `files` are all the sources, whose declarations are known. `problems` cannot be read.
    """

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self.files: dict[str, os.stat_result] = {}
        self.problems: dict[str, str] = {}
        # Never written: links to files outside the root, and files that a frozen link leads to.
        self.foreign: set[str] = set()
        self._linked_folders: list[str] = []
        self._aliases: dict[str, str] = {}
        self._entered: set[str] = set()
        self._named = [self._relative(path) for path in settings.paths] or [""]
        self._walk("")
        for named in self._named:
            if named.endswith("/"):
                if named not in self._entered and not settings.force_exclude:
                    self._walk(named)
            elif named and not named.endswith(SOURCE_SUFFIXES):
                self.problems[named] = f"its suffix is none of {' '.join(SOURCE_SUFFIXES)}"
            elif named and not settings.force_exclude:
                self._add(named)
        self.files = dict(sorted(self.files.items()))
        frozen_links = Globs(settings.frozen).matching([*self._aliases])
        self.foreign.update(self._aliases[link] for link in frozen_links)

    def _relative(self, path: Path) -> str:
        """The path relative to the root. A folder's ends in a slash, and the root's is empty."""
        root = self._settings.root
        if not os.path.lexists(path):
            raise CppRewriteError(f"no such file or folder: {path}")
        if not path.is_relative_to(root):
            raise CppRewriteError(f"{path} is outside the root {root}; pass --root")
        return "" if path == root else path.relative_to(root).as_posix() + "/" * os.path.isdir(path)

    def _inherited(self, prefix: str) -> _Ignores:
        """The ignore rules of the folders above, less any that would ignore this whole folder."""
        folder = self._settings.root / prefix
        top = git_top_level(folder) or self._settings.root
        files = [(top, top / ".git" / "info" / "exclude")]
        files += [(up, up / ".gitignore") for up in folder.parents[::-1] if up.is_relative_to(top)]
        ignores = []
        for holder, file in files:
            lead = "" if holder == folder else folder.relative_to(holder).as_posix() + "/"
            globs = _globs_in(file)
            ignores.append((globs.sparing(lead) if lead else globs, lead, len(prefix)))
        return tuple(ignores)

    def _walk(self, start: str) -> None:
        pending = [(start, self._inherited(start))]
        while pending:
            prefix, ignores = pending.pop()
            try:
                with os.scandir(f"{self._settings.root}/{prefix}") as listing:
                    entries = {entry.name: entry for entry in listing}
            except OSError as error:
                self.problems[prefix or "./"] = f"cannot be listed: {error.strerror}"
                continue
            if prefix != start and is_build_or_environment(entries):
                continue
            self._entered.add(prefix)
            if ".gitignore" in entries:
                ignores = (*ignores, (_globs_in(Path(entries[".gitignore"])), "", len(prefix)))
            paths, links = [], []
            for name, entry in entries.items():
                if name.startswith(".") or name in INSTALLED:
                    continue
                if entry.is_dir(follow_symlinks=False):
                    paths.append(f"{prefix}{name}/")
                elif name.endswith(SOURCE_SUFFIXES):
                    paths.append(prefix + name)
                elif entry.is_symlink() and self._leads_out(entry.path):
                    links.append(f"{prefix}{name}/")
            self._linked_folders += _not_ignored(links, ignores)
            for path in _not_ignored(paths, ignores):
                if path.endswith("/"):
                    pending.append((path, ignores))
                else:
                    self._add(path)

    def _leads_out(self, link: str) -> bool:
        """Whether a link leads to a folder outside the root. One inside is walked in place."""
        is_inside = Path(os.path.realpath(link)).is_relative_to(self._settings.root)
        return os.path.isdir(link) and not is_inside

    def _add(self, path: str) -> None:
        root = self._settings.root
        try:
            status = os.lstat(f"{root}/{path}")
            if stat.S_ISLNK(status.st_mode):
                status, real = os.stat(root / path), (root / path).resolve()
                if not real.is_relative_to(root):
                    self.foreign.add(path)
                elif real.name.endswith(SOURCE_SUFFIXES):
                    # One file under two names would be edited twice.
                    self._aliases[path] = real.relative_to(root).as_posix()
                    path = self._aliases[path]
        except OSError as error:
            self.problems[path] = f"cannot be read: {error.strerror}"
            return
        if stat.S_ISREG(status.st_mode):
            self.files[path] = status
        else:
            self.problems[path] = "not a regular file"

    def detected_profile(self) -> str:
        def opening(path: str) -> bytes:
            with suppress(OSError), open(f"{self._settings.root}/{path}", "rb") as stream:
                return stream.read(_SAMPLED_BYTES)
            return b""

        return detect_profile(self.profile_sample, opening)

    @cached_property
    def profile_sample(self) -> Sequence[str]:
        """The files that decide the profile."""
        own = [path for path in self.files if not _is_third_party(path)]
        return even_sample(self._bulk(own or [*self.files]))

    def _bulk(self, paths: list[str]) -> list[str]:
        """The larger files, with most of the code. Hundreds of stubs would outvote them."""
        by_size = sorted(paths, key=lambda path: -self.files[path].st_size)
        totals = list(accumulate(self.files[path].st_size for path in by_size))
        count = bisect_left(totals, totals[-1] * _BULK) if totals else 0
        return sorted(by_size[: max(count + 1, _FEW_FILES)])

    def _within_paths(self) -> Callable[[str], bool]:
        named = set(self._named)
        folders = tuple(name for name in named if not name or name.endswith("/"))
        named |= {real for link, real in self._aliases.items() if link.startswith((*named,))}
        return lambda path: path in named or path.startswith(folders)

    def left_out(self, generated: Collection[str]) -> dict[str, str]:
        """The files that are neither reported on nor edited, with the reason for each.

        Naming a file, or a folder that is left out as a whole, brings it back.
        """
        named = [] if self._settings.force_exclude else [name for name in self._named if name]
        paths = [*self.files, *self.problems]
        reasons = dict.fromkeys(self._linked_folders, "linked from outside the root")
        if self._settings.default_excludes:
            reasons |= {p: "generated" for p in paths if p.endswith(_GENERATED_SUFFIXES)}
            reasons |= dict.fromkeys(generated, "generated")
            folders = tuple(name for name in named if name.endswith("/"))
            for path in paths:
                if _is_third_party(path):
                    known = max((len(name) for name in folders if path.startswith(name)), default=0)
                    if _is_third_party(path[known:]):
                        reasons[path] = "third-party"
        excludes = Globs(self._settings.exclude)
        excluded = excludes.matching(paths)
        for folder in excludes.matching([name for name in named if name.endswith("/")]):
            inside = [path for path in excluded if path.startswith(folder)]
            excluded -= set(inside) - excludes.sparing(folder).matching(inside)
        reasons |= dict.fromkeys(excluded, "excluded")
        for name in named:
            reasons.pop(self._aliases.get(name, name), None)
        return reasons

    def requested(self) -> list[str]:
        """The files under PATHS that `include` admits, readable or not."""
        paths = sorted(
            filter(self._within_paths(), {*self.files, *self.problems, *self._linked_folders})
        )
        if not self._settings.include:
            return paths
        kept = Globs(self._settings.include).matching(paths)
        kept.update(() if self._settings.force_exclude else self._named)
        return [path for path in paths if path in kept or path.endswith("/")]


def source_files(root: Path) -> list[str]:
    return list(SourceTree(Settings(root)).files)


def _is_third_party(path: str) -> bool:
    return _is_third_party_folder(path.rpartition("/")[0])


@lru_cache(maxsize=256)
def _is_third_party_folder(folder: str) -> bool:
    return not _THIRD_PARTY.isdisjoint(folder.lower().split("/"))


def _not_ignored(paths: list[str], ignores: _Ignores) -> list[str]:
    verdicts: dict[str, bool] = {}
    for globs, lead, known in ignores:
        local = {lead + path[known:]: path for path in paths}
        verdicts |= {local[path]: ignored for path, ignored in globs.verdicts([*local]).items()}
    return [path for path in paths if not verdicts.get(path)]
