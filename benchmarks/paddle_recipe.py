"""How to compile Paddle 3.3.1's headers outside Paddle's build.

Needs g++ and Debian's libeigen3-dev, libgoogle-glog-dev and libopenblas-dev; for the GPU headers,
nvcc and micromamba, which fetches the headers of NVIDIA's libraries.
"""

import shutil
import subprocess
import sys
from pathlib import Path

from corpora import CACHE, paddle_headers, wheel_folder

KERNELS = "paddle/phi/kernels"
CPU_PRELUDE = [
    "climits",
    "glog/logging.h",
    "paddle/phi/backends/cpu/cpu_context.h",
    "paddle/phi/core/tensor_utils.h",
]
GPU_PRELUDE = [*CPU_PRELUDE, "paddle/phi/backends/gpu/gpu_context.h", "thrust/pair.h"]
CPU_FLAGS = ["-std=c++17", "-DPADDLE_USE_OPENBLAS", "-I/usr/include/eigen3"]
_LIBRARIES = ["cublas", "curand", "cusolver", "cusparse", "cufft", "cudnn"]


def gpu_flags() -> list[str]:
    cccl = wheel_folder("nvidia-cuda-cccl-cu12==12.9.27", "nvidia/cuda_cccl/include")
    libraries = CACHE / "cuda-libraries"
    if not libraries.exists():
        packages = [*(f"lib{name}-dev" for name in _LIBRARIES), "cuda-nvrtc-dev"]
        create = ["micromamba", "create", "-qy", "--no-deps", "-c", "conda-forge", "-p", libraries]
        subprocess.run([*create, *packages], check=True)
    folders = [cccl, libraries / "include", *libraries.glob("targets/*/include")]
    return [
        *CPU_FLAGS,
        *("-arch=sm_80", "--expt-relaxed-constexpr", "--extended-lambda"),
        *("-DPADDLE_WITH_CUDA", "-DEIGEN_USE_GPU"),
        *(f"-I{folder}" for folder in folders),
    ]


def includes(headers: list[str]) -> str:
    return "".join(f"#include <{header}>\n" for header in headers)


def fresh_copy(folder: Path) -> Path:
    shutil.rmtree(folder, ignore_errors=True)
    return shutil.copytree(paddle_headers(), folder)


def cpprewrite(*arguments: object, cwd: Path) -> subprocess.CompletedProcess[str]:
    command = [Path(sys.executable).with_name("cpprewrite"), *map(str, arguments)]
    return subprocess.run(command, cwd=cwd, capture_output=True, text=True, check=True)
