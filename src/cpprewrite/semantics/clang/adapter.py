"""Parses with libclang, in a process of its own, so that a crash or a hang costs one file."""

import marshal
import signal
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from cpprewrite.semantics.clang.build import Unit
from cpprewrite.semantics.clang.toolkit import find_toolkit, is_toolkit
from cpprewrite.semantics.project.answers import Callee

TIMEOUT_SECONDS = 180
DEFAULT_GPU = "sm_80"
_HERE = Path(__file__).parent
# What gcc and nvcc accept, and clang by default does not.
_LENIENCY = (
    "-Wno-unknown-warning-option",
    "-Wno-error=c++11-narrowing",
    "-Wno-error=implicit-function-declaration",
    "-Wno-error=missing-template-arg-list-after-template-kw",
    "-Wno-error=register",
)


class ClangFailure(Exception):
    """libclang crashed, hung or refused the flags."""


class Diagnostic(NamedTuple):
    """One error or warning from libclang.

    `option` is the warning's flag, and empty for a plain error. Columns count bytes.
    """

    path: str
    line: int
    column: int
    is_error: bool
    option: str
    message: str


class Parse(NamedTuple):
    """What libclang found in one translation unit.

    `types` and `callees` are keyed by byte span. Paths are absolute.
    """

    diagnostics: list[Diagnostic]
    files: list[str]
    types: dict[tuple[int, int], str]
    callees: dict[tuple[int, int], Callee]

    def to_bytes(self) -> bytes:
        callees = {span: tuple(callee) for span, callee in self.callees.items()}
        return marshal.dumps(([*map(tuple, self.diagnostics)], self.files, self.types, callees))

    @classmethod
    def from_bytes(cls, data: bytes) -> "Parse":
        diagnostics, files, types, callees = marshal.loads(data)
        return cls(
            [Diagnostic(*row) for row in diagnostics],
            files,
            types,
            {span: Callee(*row) for span, row in callees.items()},
        )


def parse(
    root: Path,
    unit: Unit,
    texts: Mapping[str, bytes],
    *,
    warnings: tuple[str, ...] = ("-w",),
    describe: str | None = None,
) -> Parse:
    """Parses `unit` with `texts` in place of the files on disk; types the file `describe`."""
    request = {
        "file": str(root / unit.path),
        "arguments": [*_arguments(unit), *warnings, *_LENIENCY],
        "texts": {str(root / path): text for path, text in texts.items()},
        "describe": describe and str(root / describe),
    }
    return Parse.from_bytes(_ask_worker(request))


def _ask_worker(request: dict[str, Any]) -> bytes:
    # -P keeps the worker's folder and the user's tree off its import path.
    command = [sys.executable, "-P", str(_HERE / "worker.py")]
    try:
        done = subprocess.run(
            command, input=marshal.dumps(request), capture_output=True, timeout=TIMEOUT_SECONDS
        )
    except subprocess.TimeoutExpired as error:
        raise ClangFailure(f"libclang took more than {TIMEOUT_SECONDS} s") from error
    if done.returncode < 0:
        raise ClangFailure(f"libclang crashed ({signal.strsignal(-done.returncode)})")
    if done.returncode:
        last_words = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise ClangFailure(f"libclang failed ({last_words})")
    return done.stdout


def _arguments(unit: Unit) -> list[str]:
    flags = unit.flags
    arguments = ["-x", flags.language, "-ferror-limit=0", "-fno-spell-checking", *flags.general]
    if flags.language != "c" or flags.standard:
        arguments.append(f"-std={flags.standard or 'gnu++17'}")
    late: list[str] = []
    if flags.language == "cuda":
        late = _cuda_arguments(unit)
    for flag, value in flags.preprocessor:
        if value.startswith(("@", "-")):
            continue
        # Given to the driver, -include would pick up another compiler's precompiled header.
        arguments += ["-Xclang", flag, "-Xclang", value] if flag == "-include" else [flag, value]
    # Headers that come with gcc, and that libclang lacks.
    return [*arguments, *late, "-idirafter", str(_HERE / "gcc")]


def _cuda_arguments(unit: Unit) -> list[str]:
    side = "--cuda-device-only" if unit.device_side else "--cuda-host-only"
    gpu = unit.flags.gpu or DEFAULT_GPU
    # libclang does not know nvcc's names for a family of GPUs, such as sm_100f.
    arguments = [side, f"--cuda-gpu-arch={gpu.removesuffix('f')}", "-nocudalib"]
    if gpu.endswith("f") and unit.device_side:
        arguments.append(f"-D__CUDA_ARCH_FAMILY_SPECIFIC__={gpu[3:-1]}0")
    toolkit = Path(unit.flags.cuda_path or find_toolkit())
    if not is_toolkit(toolkit):
        stand_ins = _HERE / "cuda"
        prelude = ["-include", str(stand_ins / "cuda_runtime.h"), "-idirafter", str(stand_ins)]
        return [*arguments, "-nocudainc", *prelude]
    # nvcc searches include/cccl. clang's own headers need cuRAND's, which a toolkit may lack.
    folders = [toolkit / "include/cccl", _HERE / "cuda/optional"]
    searched = [word for folder in folders for word in ("-idirafter", str(folder))]
    return [*arguments, f"--cuda-path={toolkit}", *searched]
