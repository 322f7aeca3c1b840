"""Finds the CUDA toolkit."""

import os
import shutil
from pathlib import Path


def find_nvcc() -> str | None:
    return shutil.which("nvcc") or shutil.which("nvcc", path=os.path.join(_home(), "bin"))


def find_toolkit() -> str:
    """The toolkit's folder, or empty. The nvcc on PATH may be a script from elsewhere."""
    return toolkit_of(find_nvcc() or "") or toolkit_of(os.path.join(_home(), "bin/nvcc"))


def toolkit_of(nvcc: str) -> str:
    """The toolkit that the program at an absolute path belongs to; empty if there is none."""
    if not os.path.isabs(nvcc):
        return ""
    prefix = Path(os.path.realpath(nvcc)).parent.parent
    # conda keeps the headers under `targets` alone.
    folders = [prefix, *sorted(prefix.glob("targets/*"))]
    return next((str(folder) for folder in folders if is_toolkit(folder)), "")


def is_toolkit(folder: Path) -> bool:
    return folder.is_absolute() and os.path.isfile(folder / "include/cuda_runtime.h")


def _home() -> str:
    return os.environ.get("CUDA_HOME") or os.environ.get("CUDA_PATH") or "/usr/local/cuda"
