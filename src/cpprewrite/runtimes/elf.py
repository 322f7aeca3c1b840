"""Reads what an ELF file needs, and what it holds of a C++ runtime. Nothing is ever run."""

import mmap
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from elftools.elf.elffile import ELFFile
from elftools.elf.hash import GNUHashTable

from cpprewrite.errors import CppRewriteError

_TYPEINFO = "_ZTISt9exception"
_PERSONALITY = "__gxx_personality_v0"
# The name inside the typeinfo survives `strip`. In a symbol's name, a letter comes before it.
_TYPE_NAME = re.compile(rb"St9exception\0(?<![A-Za-z_]St9exception\0)")
# A class that libc++abi has and libstdc++ lacks.
_LIBCXXABI_MARK = b"N10__cxxabiv116__shim_type_infoE\0"
_DF_SYMBOLIC = 0x2
_DF_1_PIE = 0x8000000
_MAX_TAGS = 10_000


@dataclass(frozen=True)
class Binary:
    """A program or a shared library.

    `runtime` is the C++ runtime that the file itself holds: libstdc++, libc++abi or none.
    `hidden_by` says why its typeinfo for `std::exception` is private, if it is.
    """

    path: Path
    machine: tuple[int, str]
    is_program: bool
    soname: str = ""
    needed: tuple[str, ...] = ()
    rpath: tuple[str, ...] = ()
    runpath: tuple[str, ...] = ()
    runtime: str = ""
    hidden_by: str = ""
    exports_personality: bool = False
    uses_exceptions: bool = False

    @property
    def name(self) -> str:
        return self.soname or self.path.name


def read_binary(path: Path) -> Binary:
    if not path.is_file():
        raise CppRewriteError(f"{path}: {'not a file' if path.exists() else 'no such file'}")
    try:
        with path.open("rb") as stream:
            if stream.read(4) != b"\x7fELF":
                raise CppRewriteError(f"{path}: not an ELF file")
            with mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) as data:
                return _read(path, ELFFile(stream), data)
    except CppRewriteError:
        raise
    except OSError as error:
        raise CppRewriteError(f"{path}: cannot be read: {error.strerror}") from error
    except Exception as error:  # pyelftools raises many kinds on a damaged file.
        raise CppRewriteError(f"{path}: a damaged or truncated ELF file") from error


def _read(path: Path, elf: Any, data: mmap.mmap) -> Binary:
    if elf["e_type"] not in ("ET_EXEC", "ET_DYN"):
        raise CppRewriteError(f"{path}: not linked yet; give a program or a shared library")
    segments = list(elf.iter_segments())
    loaded = [
        (segment["p_offset"], segment["p_offset"] + segment["p_filesz"])
        for segment in segments
        if segment["p_type"] == "PT_LOAD"
    ]
    if not loaded or max(end for _, end in loaded) > len(data):
        raise ValueError("truncated")
    dynamic = next((segment for segment in segments if segment["p_type"] == "PT_DYNAMIC"), None)
    tags: dict[str, list[Any]] = {}
    for _, tag in zip(range(_MAX_TAGS), dynamic.iter_tags() if dynamic else (), strict=False):
        tags.setdefault(tag["d_tag"], []).append(tag)

    def has_flag(name: str, flag: int) -> bool:
        return any(tag["d_val"] & flag for tag in tags.get(name, ()))

    def folders(name: str) -> tuple[str, ...]:
        listed = (getattr(tag, name) for tag in tags.get(f"DT_{name.upper()}", ()))
        return tuple(folder for text in listed for folder in text.split(":") if folder)

    def holds(text: bytes) -> bool:
        return any(data.find(text, start, end) >= 0 for start, end in loaded)

    has_interpreter = any(segment["p_type"] == "PT_INTERP" for segment in segments)
    is_program = (
        elf["e_type"] == "ET_EXEC"
        or has_flag("DT_FLAGS_1", _DF_1_PIE)
        or (has_interpreter and "DT_SONAME" not in tags)
    )
    has_copy = any(_TYPE_NAME.search(data, *span) for span in loaded)
    has_copy = has_copy and holds(b"N10__cxxabiv117__class_type_infoE\0")
    typeinfo = _exported(elf, dynamic, _TYPEINFO) if has_copy else None
    hidden_by = ""
    if has_copy and typeinfo is None:
        hidden_by = "visibility"
    elif has_copy and not is_program and typeinfo is not None:
        is_protected = typeinfo["st_other"]["visibility"] != "STV_DEFAULT"
        is_symbolic = "DT_SYMBOLIC" in tags or has_flag("DT_FLAGS", _DF_SYMBOLIC)
        hidden_by = "binding" * (is_protected or is_symbolic)
    return Binary(
        path,
        (elf.elfclass, str(elf["e_machine"])),
        is_program,
        next((tag.soname for tag in tags.get("DT_SONAME", ())), ""),
        tuple(tag.needed for tag in tags.get("DT_NEEDED", ())),
        folders("rpath"),
        folders("runpath"),
        ("libc++abi" if holds(_LIBCXXABI_MARK) else "libstdc++") * has_copy,
        hidden_by,
        has_copy and _exported(elf, dynamic, _PERSONALITY) is not None,
        has_copy or holds(_PERSONALITY.encode()) or holds(b"__cxa_throw\0"),
    )


def _exported(elf: Any, dynamic: Any, name: str) -> Any:
    """The exported symbol `name`, or None.

    It is found through the dynamic segment, as the loader finds it: section headers may be gone.
    """
    if dynamic is None:
        return None
    if offset := dynamic.get_table_offset("DT_GNU_HASH")[1]:
        symbol = GNUHashTable(elf, offset, dynamic).get_symbol(name)
    else:
        symbol = next(iter(dynamic.get_symbol_by_name(name) or ()), None)
    return symbol if symbol and symbol["st_shndx"] != "SHN_UNDEF" else None
