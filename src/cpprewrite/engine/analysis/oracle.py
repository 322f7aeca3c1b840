"""Connects a run's settings to libclang."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from cpprewrite.engine.cache.tables import cache_folder
from cpprewrite.engine.config.discovery import source_files
from cpprewrite.engine.config.settings import Settings
from cpprewrite.semantics.clang.database import find_database
from cpprewrite.semantics.project.answers import TypeOracle

if TYPE_CHECKING:
    from cpprewrite.semantics.clang.build import Build
    from cpprewrite.semantics.clang.includes import IncludeGraph


def build_of(settings: Settings) -> "Build":
    from cpprewrite.semantics.clang.build import Build

    return Build(settings.root, settings.compile_commands, settings.compile_flags)


def include_graph(
    settings: Settings, read: Callable[[str], bytes], added: Iterable[str] = ()
) -> "IncludeGraph":
    from cpprewrite.semantics.clang.includes import IncludeGraph

    return IncludeGraph(sorted({*source_files(settings.root), *added}), read)


def type_oracle(settings: Settings, read: Callable[[str], bytes]) -> TypeOracle | None:
    """The libclang oracle, or None without compile flags. `read` gives a file's current text."""
    if not oracle_fingerprint(settings):
        return None
    from cpprewrite.semantics.clang.oracle import ClangOracle

    store = cache_folder() / "types" if settings.cache else None
    return ClangOracle(build_of(settings), lambda: include_graph(settings, read), store)


def oracle_fingerprint(settings: Settings) -> str:
    """A string that changes whenever the compile flags may have. Empty without flags."""
    database = find_database(settings.root, settings.compile_commands)
    if database is None and not settings.compile_flags:
        return ""
    return repr((settings.compile_flags, database and _version(database)))


def _version(file: Path) -> tuple[str, int, int]:
    status = file.stat()
    return str(file), status.st_mtime_ns, status.st_size
