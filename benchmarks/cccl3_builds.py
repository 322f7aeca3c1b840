"""Migrates code that was written for CCCL 2, and compiles it with nvcc's own CCCL 3.

    python benchmarks/cccl3_builds.py {xgboost,flashinfer} [--before] [--cccl2] [--together]

Prints each line that still has an error, and whether `cccl3` has a finding there. `--before` leaves
the code as it is; `--cccl2` compiles against 2.8; `--together` puts most sources into one
translation unit, which is far faster but hides a missing include. Only the front ends run, so it
needs no GPU; micromamba fetches the headers of NVIDIA's libraries.
"""

import argparse
import json
import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from corpora import CACHE, source_folder, wheel_folder
from measuring import CPPREWRITE
from paddle_recipe import gpu_flags

NVCC = [
    *("nvcc", "-std=c++17", "-w", "-arch=compute_80", "-x", "cu", "-c"),
    *("--expt-relaxed-constexpr", "--extended-lambda", "-fdevice-syntax-only"),
    *("-Xcompiler", "-fopenmp,-fsyntax-only", "-Xcudafe", "--error_limit=1000"),
]
_PLACE = re.compile(r"([^\s:(]+)(?:\((\d+)\)|:(\d+):)|at line (\d+) of (\S+)")
# Its kernels are templates, which PyTorch's bindings instantiate.
SAMPLING = """\
#include <flashinfer/sampling.cuh>
using namespace flashinfer::sampling;
void Instantiate(float* p, int* ids, int* k) {
  SamplingFromProb<float, int>(p, ids, ids, 1, 8, true, 0, 0);
  TopKSamplingFromProb<float, int>(p, ids, ids, p, 1, 1, 8, true, 0, 0);
  TopPSamplingFromProb<float, int>(p, ids, ids, p, 1, 0.5f, 8, true, 0, 0);
  MinPSamplingFromProb<float, int>(p, p, ids, ids, 1, 0.5f, 8, true, 0, 0);
  TopKTopPSamplingFromProb<float, int>(p, k, p, ids, ids, 1, 1, 0.5f, 8, true, 0, 0);
  TopPRenormProb<float>(p, p, p, 1, 0.5f, 8);
  TopKRenormProb<float, int>(p, p, k, 1, 1, 8);
  TopKMaskLogits<float, int>(p, p, k, 1, 1, 8);
}
"""


class Project(NamedTuple):
    """`folder` of the source distribution is the root; `driver` is a source to add there.

    Sources whose names match `apart` clash with others in one translation unit.
    """

    package: str
    version: str
    folder: str
    sources: str
    flags: str
    driver: str = ""
    apart: str = ""


PROJECTS = {
    "xgboost": Project(
        "xgboost",
        "2.1.4",
        "cpp_src",
        "src/**/*.cu",
        "-DXGBOOST_USE_CUDA=1 -DDMLC_LOG_CUSTOMIZE=1 "
        "-Iinclude -Idmlc-core/include -Irabit/include -Igputreeshap",
        apart="fit_stump|sparse_page_source|iterative_dmatrix",
    ),
    "flashinfer": Project("flashinfer-python", "0.2.5", "include", "driver.cu", "-I.", SAMPLING),
}


def errors(tree: Path, source: Path, flags: list[str]) -> dict[tuple[str, int], str]:
    """An error inside a library counts at the first of the project's lines that led to it."""
    command = [*NVCC, *flags, source.relative_to(tree), "-o", tree / "unused.o"]
    result = subprocess.run(command, cwd=tree, capture_output=True, text=True, errors="replace")
    found = {}
    for report in re.split(r"\n(?=\S.*\berror\b.*:)", "\n" + result.stderr)[1:]:
        for place in _PLACE.finditer(report):
            path = (tree / (place[1] or place[5])).resolve()
            if path.is_relative_to(tree) and path.is_file():
                line = int(place[2] or place[3] or place[4])
                found[path.relative_to(tree).as_posix(), line] = report.partition("\n")[0]
                break
    if result.returncode and not found:
        found[source.relative_to(tree).as_posix(), 0] = result.stderr[:300]
    return found


def cccl3(tree: Path, *arguments: str) -> str:
    command = [CPPREWRITE, *arguments, "--select", "cccl3", "--no-cache", "--root", ".", "."]
    result = subprocess.run(command, cwd=tree, capture_output=True, text=True)
    if result.returncode > 1:
        sys.exit(result.stderr)
    return result.stdout or result.stderr


def main() -> int:
    parser = argparse.ArgumentParser()
    parser.add_argument("project", choices=PROJECTS)
    parser.add_argument("--before", action="store_true")
    parser.add_argument("--cccl2", action="store_true")
    parser.add_argument("--together", action="store_true")
    options = parser.parse_args()
    project, tree = PROJECTS[options.project], (CACHE / f"cccl3-{options.project}").resolve()
    shutil.rmtree(tree, ignore_errors=True)
    shutil.copytree(source_folder(project.package, project.version) / project.folder, tree)
    if project.driver:
        (tree / "driver.cu").write_text(project.driver)
    if not options.before:
        print(cccl3(tree, "apply"))
    findings = json.loads(cccl3(tree, "check", "--format", "json"))["findings"]
    reported = {(f["path"], n) for f in findings for n in range(f["line"], f["end_line"] + 1)}

    flags = project.flags.split() + [flag for flag in gpu_flags() if "cuda-libraries" in flag]
    if options.cccl2:
        old = wheel_folder("nvidia-cuda-cccl-cu12==12.9.27", "nvidia/cuda_cccl/include")
        flags.append(f"-I{old}")
    sources = sorted(tree.glob(project.sources))
    if options.together:
        apart = [source for source in sources if re.fullmatch(project.apart, source.stem)]
        joined = "".join(f'#include "{source}"\n' for source in sources if source not in apart)
        (tree / "together.cu").write_text(joined)
        print(f"{len(sources) - len(apart)} sources are in together.cu")
        sources = [tree / "together.cu", *apart]
    results = [errors(tree, source, flags) for source in sources]
    failed = {place: message for result in results for place, message in result.items()}
    for (path, line), message in sorted(failed.items()):
        print(f"{path}:{line}", "reported" if (path, line) in reported else "MISSED", message[:200])
    missed = failed.keys() - reported
    print(
        f"{results.count({})} of {len(results)} sources compile; {len(failed)} lines have errors, "
        f"{len(missed)} of them with no finding; {len(findings)} findings are left"
    )
    return bool(missed)


if __name__ == "__main__":
    sys.exit(main())
