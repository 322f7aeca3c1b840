"""The two packages: where their sources are, and how their setup.py compiles them."""

import re
from dataclasses import dataclass
from pathlib import Path

SOURCE_SUFFIXES = {".cu", ".cuh", ".cpp", ".h", ".hpp"}


class BenchmarkError(Exception):
    pass


@dataclass(frozen=True)
class Package:
    name: str
    version: str
    sources: str  # The folder of C++ and CUDA. The paths below are relative to it.
    includes: tuple[str, ...]
    flags: tuple[str, ...]
    host_folder: str
    kernel_folder: str
    bindings: tuple[str, ...] = ()

    def root(self, directory: Path, variant: str) -> Path:
        return directory / "variants" / variant / self.name / self.sources

    def host_file(self, stem: str) -> str:
        return str(Path(self.host_folder, f"{stem}.cpp"))

    def kernel_file(self, root: Path, stem: str) -> str:
        names = (f"{self.kernel_folder}/{stem}{ending}.cu" for ending in ("_cuda", "_kernel", ""))
        return next(name for name in names if (root / name).exists())


MMCV = Package(
    name="mmcv",
    version="2.2.0",
    sources="mmcv/ops/csrc",
    includes=("pytorch", "common", "common/cuda"),
    flags=("-DMMCV_WITH_CUDA", "-DTORCH_EXTENSION_NAME=_ext"),
    host_folder="pytorch",
    kernel_folder="pytorch/cuda",
    bindings=("pytorch/pybind.cpp", "pytorch/cuda/cudabind.cpp"),
)
SCATTER = Package(
    name="torch-scatter",
    version="2.1.2",
    sources="csrc",
    includes=(".",),
    flags=("-DWITH_CUDA", "-DWITH_PYTHON"),
    host_folder=".",
    kernel_folder="cuda",
)
PACKAGES = (MMCV, SCATTER)


def read(path: Path) -> str:
    """Latin-1 takes any bytes, and gives them back unchanged."""
    return path.read_bytes().decode("latin-1")


def variant_names(directory: Path) -> list[str]:
    """The prepared variants, the original first."""
    if not (directory / "variants/original").is_dir():
        raise BenchmarkError(f"{directory} holds no variants; run `prepare` first")
    names = [path.name for path in (directory / "variants").iterdir()]
    return sorted(names, key=lambda name: (name != "original", name == "wide", name))


def with_local_headers(package: Package, root: Path, files: list[str]) -> dict[str, str]:
    """The text of the files, and of each header of the package that they reach."""
    texts: dict[str, str] = {}
    root = root.resolve()
    pending = [root / file for file in files]
    while pending:
        path = pending.pop().resolve()
        name = str(path.relative_to(root)) if path.is_relative_to(root) else str(path)
        if name in texts:
            continue
        texts[name] = read(path)
        folders = [path.parent, *(root / folder for folder in package.includes)]
        for header in re.findall(r'#\s*include\s*["<]([^">]+)', texts[name]):
            pending += [folder / header for folder in folders if (folder / header).is_file()][:1]
    return texts


def kernel_names(root: Path) -> set[str]:
    """The `__global__` functions under a folder."""
    pattern = r"__global__\s+void\s+(?:__launch_bounds__\([^)]*\)\s*)?(\w+)"
    return {name for path in root.rglob("*.cu*") for name in re.findall(pattern, read(path))}
