"""Command lines that compile against the installed PyTorch, as its extension builder does."""

import importlib.util
import os
import shutil
import subprocess
import sysconfig
import tempfile
from pathlib import Path
from typing import NamedTuple

from packages import BenchmarkError, Package

NVCC_FLAGS = (
    "-O3",
    "--expt-relaxed-constexpr",
    "-D__CUDA_NO_HALF_OPERATORS__",
    "-D__CUDA_NO_HALF_CONVERSIONS__",
    "-D__CUDA_NO_BFLOAT16_CONVERSIONS__",
    "-D__CUDA_NO_HALF2_OPERATORS__",
    "-Xcompiler=-fPIC",
)


class Finished(NamedTuple):
    ok: bool
    cpu_seconds: float
    log: str


def torch_folder() -> Path:
    spec = importlib.util.find_spec("torch")
    if spec is None:
        raise BenchmarkError("this Python has no PyTorch; install a CUDA build of it")
    folder = Path(spec.origin).parent
    if not (folder / "include/c10/cuda/impl/cuda_cmake_macros.h").exists():
        raise BenchmarkError(f"{folder} lacks the CUDA headers; install a CUDA build of PyTorch")
    return folder


def cuda_folders(kind: str) -> list[Path]:
    """`bin` or `include` of the toolkit, then of NVIDIA's wheels beside PyTorch."""
    toolkit = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda"))
    return [toolkit / kind, *sorted(torch_folder().parent.glob(f"nvidia/*/{kind}"))]


def search_path() -> str:
    return os.pathsep.join([os.environ["PATH"], *map(str, cuda_folders("bin"))])


def program(name: str) -> str:
    found = shutil.which(name, path=search_path())
    if not found:
        raise BenchmarkError(f"{name} is neither on PATH nor in the CUDA toolkit")
    return found


def compile_command(package: Package, file: str, arch: str) -> list[str]:
    """To be run in the package's root, with a mode, an input and an output added."""
    torch = torch_folder() / "include"
    flags = ["-std=c++17", "-w", *package.flags, "-DTORCH_API_INCLUDE_EXTENSION_H"]
    flags += [f"-I{folder}" for folder in (Path(file).parent, *package.includes)]
    for folder in (torch, torch / "torch/csrc/api/include", sysconfig.get_path("include")):
        flags += ["-isystem", str(folder)]
    cuda_headers = [f"-idirafter{folder}" for folder in cuda_folders("include")]
    if file.endswith(".cu"):
        flags += [f"-Xcompiler={flag}" for flag in cuda_headers]
        return [program("nvcc"), *NVCC_FLAGS, f"-arch={arch}", *flags]
    # Bindings hold no arithmetic, and optimising them takes longer than any kernel.
    level = "-O0" if file in package.bindings else "-O2"
    return [program("g++"), level, "-fPIC", *flags, *cuda_headers]


def run(command: list, cwd: Path | None = None) -> Finished:
    environment = {**os.environ, "PATH": search_path()}
    with tempfile.TemporaryFile() as log:
        with subprocess.Popen(command, cwd=cwd, env=environment, stdout=log, stderr=log) as process:
            _, status, usage = os.wait4(process.pid, 0)
            process.returncode = os.waitstatus_to_exitcode(status)
        log.seek(0)
        text = log.read().decode(errors="replace")
    return Finished(process.returncode == 0, usage.ru_utime + usage.ru_stime, text)


def output_of(*command: object) -> str:
    finished = run([str(word) for word in command])
    if not finished.ok:
        raise BenchmarkError(f"{command[0]} failed:\n{finished.log[-3000:]}")
    return finished.log


def first_errors(log: str) -> str:
    lines = [line for line in log.splitlines() if "error" in line]
    return "\n".join(lines[:8]) or log[-1000:]
