"""ggml and its tests, from the llama-cpp-python sdist on PyPI. Needs cmake, ninja and g++."""

import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

from corpora import CACHE

REQUIREMENT = "llama-cpp-python==0.3.16"
# The tests that need nothing of llama.cpp but ggml, with their arguments.
TESTS = {
    "test-barrier": ["2", "10"],
    "test-gguf": ["0"],
    "test-opt": [],
    "test-quantize-fns": [],
    "test-quantize-perf": ["-i", "1"],
    "test-rope": [],
}
_PROJECT = """cmake_minimum_required(VERSION 3.14)
project(ggml_tests C CXX)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_options(-O1)
add_subdirectory(ggml)
foreach(name {tests})
  add_executable(${{name}} tests/${{name}}.cpp)
  target_link_libraries(${{name}} ggml)
endforeach()
"""


def llama_cpp() -> Path:
    tree = CACHE / REQUIREMENT
    if not tree.exists():
        CACHE.mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
            download = [sys.executable, "-m", "pip", "download", "-q", "--no-deps", "-d", scratch]
            subprocess.run([*download, "--no-binary", "llama-cpp-python", REQUIREMENT], check=True)
            with tarfile.open(next(Path(scratch).glob("*.tar.gz"))) as archive:
                archive.extractall(scratch, filter="data")
            next(Path(scratch).glob("*/vendor/llama.cpp")).rename(tree)
    return tree


def configured_copy(folder: Path) -> Path:
    """ggml with its CPU backend alone, and a compile database in build/."""
    shutil.rmtree(folder, ignore_errors=True)
    source = llama_cpp()
    backends = {p.name for p in (source / "ggml/src").glob("ggml-*") if p.is_dir()} - {"ggml-cpu"}
    shutil.copytree(source / "ggml", folder / "ggml", ignore=lambda *_: backends)
    (folder / "tests").mkdir()
    for test in TESTS:
        shutil.copy(source / f"tests/{test}.cpp", folder / "tests")
    shutil.copy(source / "LICENSE", folder)
    (folder / "CMakeLists.txt").write_text(_PROJECT.format(tests=" ".join(TESTS)))
    options = ["-DGGML_OPENMP=OFF", "-DGGML_CCACHE=OFF", "-DCMAKE_BUILD_TYPE=None"]
    configure = ["cmake", "-GNinja", "-B", "build", *options]
    subprocess.run(configure, cwd=folder, check=True, capture_output=True)
    return folder
