"""Reads a compiler's command line. Only flags known to be harmless survive.

A compile database or config can come with a checkout, so no flag that loads a plugin, writes a file
or names a program may reach a compiler. An allow list stays safe as compilers gain flags.
"""

import os.path
import re
import shlex
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from cpprewrite.errors import CppRewriteError

_PATH_FLAGS = ("-isystem", "-iquote", "-idirafter", "-isysroot", "-include", "-imacros", "-I")
_FOLDER_FLAGS = ("-I", "-isystem", "-iquote", "-idirafter")
_MACRO_FLAGS = ("-D", "-U")
_SYNONYMS = {
    "--include-path": "-I",
    "--include-directory": "-I",
    "--system-include": "-isystem",
    "--pre-include": "-include",
    "--include": "-include",
    "--define-macro": "-D",
    "--undefine-macro": "-U",
    "--std": "-std",
    "--x": "-x",
    "-target": "--target",
    "--compiler-options": "-Xcompiler",
    "--options-file": "-optf",
    "--gpu-architecture": "-arch",
    "--cuda-gpu-arch": "-arch",
    "--offload-arch": "-arch",
    "-gencode": "-arch",
    "--generate-code": "-arch",
    "--maxrregcount": "-maxrregcount",
    "--relocatable-device-code": "-rdc",
}
_TAKE_A_VALUE = frozenset(
    {*_PATH_FLAGS, *_MACRO_FLAGS, *_SYNONYMS.values(), "--sysroot", "--cuda-path"}
    # These are dropped, and their value must not pass for a flag.
    | {"-o", "-MF", "-MT", "-MQ", "-MJ", "-include-pch", "-mllvm", "-ccbin", "-load", "-plugin"}
    | {"-Xlinker", "-Xassembler", "-Xptxas", "-Xcudafe", "-Xfatbin", "-Xnvlink"}
)
_KEPT = re.compile(
    r"-O[0-3sgz]?|-pthread|-ansi|-nostdinc(\+\+)?|-stdlib=lib(std)?c\+\+|-m(32|64)"
    r"|-m(arch|cpu|fpu|float-abi)=[\w.+-]+"
    r"|-m(no-)?(s?sse|avx|amx|fma|f16c|bmi|popcnt|lzcnt|aes|pclmul|sha|gfni|vaes|xsave|crc)[\w.-]*"
    r"|-f(no-)?(exceptions|rtti|(un)?signed-char|ms-extensions|openmp(-simd)?|char8_t|coroutines"
    r"|fast-math|short-enums|short-wchar|gnu89-inline|sized-deallocation|permissive|declspec)"
    r"|-f(template-depth|constexpr-depth|bracket-depth)=\d+"
)
_WARNING = re.compile(r"-W(?!fatal-errors)[a-z][\w+-]*(=[\w+-]+)?|-pedantic(-errors)?")
_NVCC_KEPT = re.compile(
    r"--?(expt-relaxed-constexpr|(expt-)?extended-lambda|use_fast_math)"
    r"|-maxrregcount=\d+|-rdc=(true|false)"
)
_LANGUAGES = {"c": "c", "c++": "c++", "cu": "cuda", "cuda": "cuda"}
_MAX_RESPONSE_FILES = 32


@dataclass(frozen=True)
class Flags:
    """The compiler flags that were kept.

    `preprocessor` holds (flag, value) pairs, with absolute paths. An empty field is unset.
    """

    preprocessor: tuple[tuple[str, str], ...] = ()
    general: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    nvcc: tuple[str, ...] = ()
    standard: str = ""
    language: str = ""
    gpu: str = ""
    cuda_path: str = ""

    def __add__(self, later: "Flags") -> "Flags":
        return Flags(
            self.preprocessor + later.preprocessor,
            self.general + later.general,
            self.warnings + later.warnings,
            self.nvcc + later.nvcc,
            later.standard or self.standard,
            later.language or self.language,
            later.gpu or self.gpu,
            later.cuda_path or self.cuda_path,
        )

    @property
    def forced_includes(self) -> list[str]:
        return [value for flag, value in self.preprocessor if flag in ("-include", "-imacros")]

    @property
    def include_folders(self) -> list[str]:
        return [value for flag, value in self.preprocessor if flag in _FOLDER_FLAGS]


def read_flags(words: Iterable[str], directory: str, *, is_nvcc: bool = False) -> Flags:
    """The flags among `words`, which were given to a compiler that ran in `directory`."""
    preprocessor: list[tuple[str, str]] = []
    general, warnings, nvcc = [], [], []
    flags = Flags()
    for flag, value in _options(words, directory, is_nvcc):
        whole = f"{flag}={value}" if value else flag
        if flag in _MACRO_FLAGS and value:
            preprocessor.append((flag, value))
        elif flag in _PATH_FLAGS and value:
            place = os.path.abspath(os.path.join(directory, value))
            is_searched_for = flag in ("-include", "-imacros") and not os.path.isfile(place)
            preprocessor.append((flag, value if is_searched_for else place))
        elif flag == "--sysroot":
            general.append(f"--sysroot={os.path.join(directory, value)}")
        elif flag == "--cuda-path":
            flags = replace(flags, cuda_path=os.path.join(directory, value))
        elif flag == "-std" and re.fullmatch(r"(c|gnu)(\+\+)?\d\w", value):
            flags = replace(flags, standard=value)
        elif flag == "-x":
            flags = replace(flags, language=_LANGUAGES.get(value.removesuffix("-header"), ""))
        elif flag == "-arch" and (gpu := re.search(r"(?:sm|compute)_(\d+[af]?)", value)):
            flags = max(flags, replace(flags, gpu=f"sm_{gpu[1]}"), key=_gpu_generation)
        elif _KEPT.fullmatch(whole) or re.fullmatch(r"--target=[\w.-]+", whole):
            general.append(whole)
        elif _WARNING.fullmatch(whole):
            warnings.append(whole)
        elif _NVCC_KEPT.fullmatch(whole):
            nvcc.append(whole)
    return flags + Flags(tuple(preprocessor), tuple(general), tuple(warnings), tuple(nvcc))


def split_command(command: str) -> list[str]:
    try:
        return shlex.split(command)
    except ValueError as error:
        raise CppRewriteError(f"cannot read the command `{command[:60]}`: {error}") from error


def _gpu_generation(flags: Flags) -> int:
    return int(flags.gpu[3:].rstrip("af") or 0)


def _options(words: Iterable[str], directory: str, is_nvcc: bool) -> Iterator[tuple[str, str]]:
    """Each flag in one spelling, with its value. Response files and forwarded flags are opened."""
    pending = deque(word for word in words if word not in ("-Xclang", "-Xpreprocessor"))
    files_read = 0
    while pending:
        flag, value = _split(pending.popleft())
        # nvcc's -Werror names its own kinds of warning.
        takes_value = flag in _TAKE_A_VALUE or (is_nvcc and flag == "-Werror")
        if takes_value and not value and pending:
            value = pending.popleft()
        if flag == "-optf":
            pending.extendleft(f"@{name}" for name in reversed(value.split(",")))
        elif flag == "@":
            files_read += 1
            if files_read <= _MAX_RESPONSE_FILES:
                pending.extendleft(reversed(_response_file(Path(directory, value))))
        elif flag in ("-dc", "--device-c"):
            yield "-rdc", "true"
        elif flag == "-Xcompiler":
            yield from _options(re.split(r"[,\s]+", value.strip('"')), directory, False)
        elif is_nvcc and flag in ("-I", "-D", "-U", "-isystem", "-include"):
            for item in re.findall(r'(?:\\,|"[^"]*"|[^,])+', value):
                yield flag, item.replace("\\,", ",")
        elif not (is_nvcc and flag == "-Werror"):
            yield flag, value


def _split(word: str) -> tuple[str, str]:
    if word.startswith("@"):
        return "@", word[1:]
    if word.startswith("-Wp,"):
        return "-Xcompiler", word[4:]
    name, _, value = word.partition("=")
    if name in _SYNONYMS or name in _TAKE_A_VALUE:
        return _SYNONYMS.get(name, name), value
    for flag in (*_PATH_FLAGS, *_MACRO_FLAGS, "-x"):
        if word.startswith(flag):
            return flag, word[len(flag) :]
    return word, ""


def _response_file(path: Path) -> list[str]:
    """The words of a response file. Build tools delete these, so a missing one is empty."""
    return split_command(path.read_text("utf-8-sig", "surrogateescape")) if path.is_file() else []
