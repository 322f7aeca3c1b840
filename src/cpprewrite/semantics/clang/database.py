"""Finds and reads compile_commands.json."""

import json
import os.path
import platform
import re
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path

from cpprewrite.errors import CppRewriteError
from cpprewrite.semantics.clang.flags import Flags, read_flags, split_command
from cpprewrite.semantics.clang.toolkit import toolkit_of

NAME = "compile_commands.json"
_USUAL_PLACES = (NAME, f"build/{NAME}", f"*/{NAME}", f"build*/*/{NAME}", f"out/*/*/{NAME}")
_CROSS_COMPILER = re.compile(r"((\w+)(?:-\w+)?-linux(?:-\w+)?)-(?:g?cc|[gc]\+\+)(?:-[\d.]+)?")
# JSON can spell these, and no path or argument can hold them.
_UNUSABLE = re.compile("[\0\ud800-\udc7f\udd00-\udfff]")


@dataclass(frozen=True)
class Entry:
    directory: str
    file: str
    command: str | tuple[str, ...]

    @cached_property
    def flags(self) -> Flags:
        words = split_command(self.command) if isinstance(self.command, str) else self.command
        # The compiler may stand behind a launcher such as ccache.
        programs = {os.path.basename(word): word for word in words[:2] if not word.startswith("-")}
        nvcc = programs.get("nvcc") or programs.get("nvcc.exe")
        compiles_c_as_cpp = any("++" in name for name in programs) and self.file.endswith(".c")
        flags = read_flags(words, self.directory, is_nvcc=bool(nvcc))
        # libclang may not find a cross compiler's headers, so it parses for the host if it can.
        names_a_cpu = any(flag.startswith(("-march", "-mcpu")) for flag in flags.general)
        targets = filter(None, map(_target, programs)) if names_a_cpu else ()
        implied = Flags(
            general=tuple(f"--target={target}" for target in targets),
            language="c++" * compiles_c_as_cpp,
            cuda_path=toolkit_of(nvcc or ""),
        )
        return implied + flags


def _target(program: str) -> str:
    """The target of a cross compiler such as `aarch64-linux-gnu-g++`; else empty."""
    parts = _CROSS_COMPILER.fullmatch(program)
    return parts[1] if parts and parts[2] != platform.machine() else ""


def find_database(root: Path, given: Path | None) -> Path | None:
    """The compile database at `given` (a file or its folder), else in a usual place."""
    if given is None:
        found = (path for place in _USUAL_PLACES for path in sorted(root.glob(place)))
        return next((path for path in found if path.is_file()), None)
    path = given / NAME if given.is_dir() else given
    if not path.is_file():
        raise CppRewriteError(f"no compile database at {path}")
    return path


def read_database(path: Path) -> list[Entry]:
    status = path.stat()
    return _read(path, status.st_mtime_ns, status.st_size)


@lru_cache(maxsize=1)
def _read(path: Path, *_version: int) -> list[Entry]:
    try:
        records = json.loads(path.read_bytes())
    except OSError as error:
        raise CppRewriteError(f"{path} cannot be read: {error.strerror}") from error
    except (ValueError, RecursionError) as error:
        raise CppRewriteError(f"{path} is not valid JSON: {error}") from error
    if not isinstance(records, list):
        raise CppRewriteError(f"{path} must hold a list of compile commands")
    return [_entry(record, path, number) for number, record in enumerate(records, 1)]


def _entry(record: object, database: Path, number: int) -> Entry:
    where = f"{database}: entry {number}"
    if not isinstance(record, dict):
        raise CppRewriteError(f"{where} must be an object")
    file, directory = record.get("file"), record.get("directory", ".")
    if not isinstance(file, str) or not isinstance(directory, str):
        raise CppRewriteError(f'{where} needs "file" and "directory" as strings')
    command = record.get("arguments") or record.get("command")
    if isinstance(command, list) and all(isinstance(word, str) for word in command):
        command = tuple(command)
    elif not isinstance(command, str):
        raise CppRewriteError(f'{where} needs "command" as a string, or "arguments" as a list')
    if unusable := _UNUSABLE.search("".join((file, directory, *command))):
        raise CppRewriteError(f"{where} holds the character {unusable[0]!a}")
    directory = os.path.normpath(database.resolve().parent / directory)
    return Entry(directory, os.path.normpath(os.path.join(directory, file)), command)
