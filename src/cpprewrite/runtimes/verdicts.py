"""Judges a process, or a build, by the C++ runtimes that it mixes."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from cpprewrite.runtimes.elf import Binary
from cpprewrite.runtimes.loader import Process
from cpprewrite.semantics.clang.database import read_database

_CPP_SUFFIXES = (".cc", ".cpp", ".cxx", ".c++", ".C", ".cu", ".hip", ".mm")
_STDLIB = re.compile(r"-stdlib[= ](libc\+\+|libstdc\+\+)")


@dataclass(frozen=True)
class Verdict:
    """One finding, with its remedy. `severity` is error, warning or note."""

    severity: str
    check: str
    path: str
    message: str
    remedy: str


def judge_process(process: Process) -> Iterator[Verdict]:
    yield from _private_copies(process)
    yield from _both_libraries(process)
    for name, user in process.missing:
        yield Verdict(
            "note",
            "library-not-found",
            str(user.path),
            f"needs {name}, which was not found and so was not checked",
            "name its folder with -L, or give the file too",
        )


def _private_copies(process: Process) -> Iterator[Verdict]:
    """Finds the binaries with a private typeinfo for `std::exception` that breaks a `catch`.

    libc++abi matches types by address, and no runtime catches another's exceptions by type.
    """
    shared = _shared_runtime(process)
    for binary in filter(lambda b: b.hidden_by, process.binaries):
        others = [
            other
            for other in process.binaries
            if other is not binary and other.uses_exceptions and not _is_runtime(other.name)
        ]
        runtimes = {other.runtime if other.hidden_by else shared for other in others}
        if not others and not process.binaries[0].is_program and shared == "libc++abi":
            runtimes = {shared}
        if not runtimes or "libc++abi" not in {binary.runtime, *runtimes}:
            continue
        yield Verdict(
            "error",
            "private-typeinfo",
            str(binary.path),
            f"holds a private copy of std::exception's typeinfo, from a static {binary.runtime}, "
            f"while {_where_libcxxabi_is(process, binary)}; `catch (const std::exception&)` misses "
            f"what {'its libraries throw' if binary.is_program else 'it throws'}",
            _remedy(binary, runtimes),
        )


def _is_runtime(name: str) -> bool:
    return name.startswith(("libstdc++.", "libc++.", "libc++abi."))


def _shared_runtime(process: Process) -> str:
    """The runtime that wins symbol lookup. With no program given, the worse order is assumed."""
    runtimes = [b.runtime for b in process.binaries if b.exports_personality and b.runtime]
    lacks_libcxx = any(name.startswith("libc++") for name, _ in process.missing)
    if lacks_libcxx or ("libc++abi" in runtimes and not process.binaries[0].is_program):
        return "libc++abi"
    return runtimes[0] if runtimes else "libstdc++"


def _where_libcxxabi_is(process: Process, binary: Binary) -> str:
    for user in process.binaries:
        if any(name.startswith("libc++") for name in user.needed):
            return f"libc++abi is in the process (needed by {user.name})"
    holder = next((b for b in process.binaries if b.runtime == "libc++abi"), binary)
    if holder is binary:
        return "the rest of the process has another C++ runtime"
    return f"libc++abi is in the process (inside {holder.name})"


def _remedy(binary: Binary, others: set[str]) -> str:
    wanted = "libc++" if "libc++abi" in others else "libstdc++"
    static = "`-static-libstdc++`" + " or libc++abi.a" * (binary.runtime == "libc++abi")
    remedy = f"build {binary.name} with `-stdlib={wanted}`, and link it without {static}"
    if binary.is_program:
        return remedy
    if binary.hidden_by == "binding":
        return f"{remedy}; or at least drop `-Wl,-Bsymbolic`"
    return (
        f"{remedy}; or at least drop `-Wl,--exclude-libs,ALL` and any version script that hides it"
    )


def _both_libraries(process: Process) -> Iterator[Verdict]:
    gnu, llvm = (
        [b for b in process.binaries if any(name.startswith(prefix) for name in b.needed)]
        for prefix in ("libstdc++.", "libc++.")
    )
    if not (gnu and llvm):
        return
    # The side that the first file is on stays; the other is the one to rebuild.
    first = next(binary for binary in process.binaries if binary in gnu or binary in llvm)
    wanted, odd = ("libc++", gnu) if first in llvm else ("libstdc++", llvm)
    yield Verdict(
        "warning",
        "both-libraries",
        str(odd[0].path),
        f"both libstdc++ (needed by {_names(gnu)}) and libc++ (needed by {_names(llvm)}) are "
        "loaded; their standard types differ, and load order decides whose exception code runs",
        f"build and link {_names(odd)} with `-stdlib={wanted}`",
    )


def _names(binaries: list[Binary]) -> str:
    return _listed([binary.name for binary in binaries])


def _listed(names: list[str]) -> str:
    return ", ".join(names[:3]) + f" and {len(names) - 3} more" * (len(names) > 3)


def judge_database(path: Path) -> Iterator[Verdict]:
    files = defaultdict(list)
    for entry in read_database(path):
        if entry.file.endswith(_CPP_SUFFIXES):
            command = entry.command if isinstance(entry.command, str) else " ".join(entry.command)
            files[["libstdc++", *_STDLIB.findall(command)][-1]].append(Path(entry.file).name)
    if len(files) > 1:
        fewer, more = sorted(files, key=lambda library: (len(files[library]), library))
        yield Verdict(
            "warning",
            "mixed-stdlib",
            str(path),
            f"mixes `-stdlib=`: {fewer} for {_listed(files[fewer])}, but {more} for "
            f"{_listed(files[more])} (with no flag, it is libstdc++)",
            f"compile and link every target with `-stdlib={more}`",
        )
