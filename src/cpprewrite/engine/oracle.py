"""Connects a run's settings to libclang."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from cpprewrite.engine.discovery import source_files
from cpprewrite.engine.settings import Settings
from cpprewrite.semantics.clang.database import find_database
from cpprewrite.semantics.project import TypeOracle

if TYPE_CHECKING:
    from cpprewrite.semantics.clang.build import Build


def build_of(settings: Settings) -> "Build":
    from cpprewrite.semantics.clang.build import Build

    return Build(settings.root, settings.compile_commands, settings.compile_flags)


def type_oracle(settings: Settings, read: Callable[[str], bytes]) -> TypeOracle | None:
    """None without flags. `read` gives the current text of a file under the root."""
    if not oracle_fingerprint(settings):
        return None
    from platformdirs import user_cache_path

    from cpprewrite.semantics.clang.oracle import ClangOracle

    store = user_cache_path("cpprewrite") / "types" if settings.cache else None
    return ClangOracle(build_of(settings), lambda: source_files(settings.root), read, store)


def oracle_fingerprint(settings: Settings) -> str:
    """Changes whenever the flags may have. Empty without flags."""
    database = find_database(settings.root, settings.compile_commands)
    if database is None and not settings.compile_flags:
        return ""
    return repr((settings.compile_flags, database and _version(database)))


def _version(file: Path) -> tuple[str, int, int]:
    status = file.stat()
    return str(file), status.st_mtime_ns, status.st_size
