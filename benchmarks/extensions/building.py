"""Builds the needed operators of each variant into one library for each package.

PyTorch's headers take most of a file's time, so several files are compiled as one unit. Objects
are kept under a digest of their sources: variants share them, and a later run reuses them.
"""

import hashlib
import json
import re
import shutil
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass, field, replace
from pathlib import Path

import toolchain
from packages import SCATTER, BenchmarkError, Package, read, with_local_headers

FILES_PER_UNIT = 12
# These define the same private names, and have many instantiations.
COMPILED_ALONE = ("bias_act", "upfirdn2d")

# Of torch-scatter's ten element types, the benchmark runs one.
FLOAT_ONLY = """\
#include <ATen/Dispatch.h>
#undef AT_DISPATCH_ALL_TYPES_AND2
#define AT_DISPATCH_ALL_TYPES_AND2(FIRST, SECOND, TYPE, NAME, ...) \\
  AT_DISPATCH_SWITCH(TYPE, NAME, AT_DISPATCH_CASE(at::ScalarType::Float, __VA_ARGS__))
"""


def scatter_namespace(variant: str) -> str:
    """PyTorch registers a name once, and timing loads all variants into one process."""
    return f"torch_scatter_{variant}"


def library_path(directory: Path, variant: str, package: Package) -> Path:
    return directory / "libraries" / f"{variant}-{package.name}.so"


def is_built(directory: Path, variant: str, package: Package, stem: str) -> bool:
    """Whether the variant's library has the operators of those source files."""
    library = library_path(directory, variant, package)
    files = {package.host_file(stem), package.kernel_file(package.root(directory, variant), stem)}
    return library.exists() and files.isdisjoint(library.with_suffix(".failed").read_text().split())


@dataclass
class Unit:
    package: Package
    variant: str
    root: Path
    files: list[str]
    all_types: bool = False

    def of(self, files: list[str]) -> "Unit":
        return replace(self, files=files)

    def text(self) -> str:
        float_only = self.package is SCATTER and not self.all_types
        parts = [FLOAT_ONLY] if float_only and self.files[0].endswith(".cu") else []
        for number, file in enumerate(self.files):
            text = read(self.root / file)
            if self.package is SCATTER:
                text = text.replace('"torch_scatter::', f'"{scatter_namespace(self.variant)}::')
                text = text.replace("static auto registry", f"static auto registry_{number}")
            parts += [f'#line 1 "{file}"', text]
            parts += [f"#undef {name}" for name in re.findall(r"(?m)^#define (\w+)[ (]", text)]
        return "\n".join(parts) + "\n"

    def digest(self, arch: str) -> str:
        sources = sorted(with_local_headers(self.package, self.root, self.files).items())
        command = toolchain.compile_command(self.package, self.files[0], arch)
        return hashlib.sha256(json.dumps([self.text(), sources, command]).encode()).hexdigest()[:20]


@dataclass
class Build:
    """One library, and what it cost."""

    package: Package
    variant: str
    objects: list[Path] = field(default_factory=list)
    cpu_seconds: float = 0
    size: int = 0
    left_out: set[str] = field(default_factory=set)
    errors: list[str] = field(default_factory=list)
    # Files that do not compile. The library is linked without their operators.
    failed: list[str] = field(default_factory=list)


def units_of(directory: Path, package: Package, variant: str, stems: list[str]) -> list[Unit]:
    root = package.root(directory, variant)
    kernels = [package.kernel_file(root, stem) for stem in stems if stem not in COMPILED_ALONE]
    count = -(-len(kernels) // FILES_PER_UNIT)
    groups = [[package.kernel_file(root, stem)] for stem in stems if stem in COMPILED_ALONE]
    groups += [kernels[start::count] for start in range(count)]
    groups += [[package.host_file(stem) for stem in stems], *([file] for file in package.bindings)]
    return [Unit(package, variant, root, files) for files in groups]


def compile_unit(unit: Unit, arch: str, folder: Path) -> toolchain.Finished:
    stem = folder / unit.digest(arch)
    receipt = stem.with_suffix(".seconds")
    if receipt.exists():
        return toolchain.Finished(True, float(receipt.read_text()), "")
    source = stem.with_suffix(Path(unit.files[0]).suffix)
    source.write_bytes(unit.text().encode("latin-1"))
    command = toolchain.compile_command(unit.package, unit.files[0], arch)
    finished = toolchain.run([*command, "-c", source, "-o", stem.with_suffix(".o")], unit.root)
    source.unlink()
    if finished.ok:
        receipt.write_text(str(finished.cpu_seconds))
    return finished


def compile_each(
    units: list[Unit], arch: str, folder: Path, jobs: int
) -> Iterator[tuple[Unit, toolchain.Finished]]:
    """Each unit as soon as it is done. Equal ones are compiled once."""
    alike: dict[str, list[Unit]] = {}
    for unit in sorted(units, key=lambda unit: not unit.files[0].endswith(".cu")):
        alike.setdefault(unit.digest(arch), []).append(unit)
    with ThreadPoolExecutor(jobs) as pool:
        runs = {pool.submit(compile_unit, same[0], arch, folder): same for same in alike.values()}
        for run in as_completed(runs):
            yield from ((unit, run.result()) for unit in runs[run])


def link(build: Build, target: Path) -> None:
    """The bindings name operators that are not built. Those become a function that aborts."""
    libraries = toolchain.torch_folder() / "lib"
    script, stub = target.with_suffix(".map"), target.with_suffix(".cpp")
    # With nothing else exported, one variant cannot call into another.
    script.write_text("{ global: PyInit__ext; local: *; };\n")
    stub.write_text('extern "C" void not_built() { __builtin_abort(); }\n')
    command = [toolchain.program("nvcc"), "-shared", "-Xcompiler=-fPIC", "-o", target, stub]
    command += [
        *sorted(build.objects),
        f"-L{libraries}",
        f"-Xlinker=-rpath={libraries}",
        "-Xlinker=-s",
    ]
    command += [f"-Xlinker=--version-script={script}", "-lc10", "-lc10_cuda", "-ltorch"]
    command += ["-ltorch_cpu", "-ltorch_cuda", "-ltorch_python"]
    toolchain.output_of(*command)
    pattern = rf"undefined symbol: (_Z\w+)\s+\({re.escape(str(target))}\)"
    missing = sorted(set(re.findall(pattern, toolchain.output_of("ldd", "-r", target))))
    if missing:
        toolchain.output_of(*command, *(f"-Xlinker=--defsym={name}=not_built" for name in missing))
        build.left_out = set(toolchain.output_of("c++filt", "--no-params", *missing).splitlines())
    script.unlink()
    stub.unlink()
    build.size = target.stat().st_size


def build_all(
    directory: Path, variants: list[str], stems: dict[Package, list[str]], arch: str, jobs: int
) -> list[Build]:
    folder = directory / "objects"
    folder.mkdir(exist_ok=True)
    shutil.rmtree(directory / "libraries", ignore_errors=True)
    (directory / "libraries").mkdir()
    builds = {(p, variant): Build(p, variant) for variant in variants for p in stems}
    units = [unit for p, variant in builds for unit in units_of(directory, p, variant, stems[p])]
    while units:
        retries = []
        for unit, finished in compile_each(units, arch, folder, jobs):
            build = builds[unit.package, unit.variant]
            if finished.ok:
                build.objects.append(folder / f"{unit.digest(arch)}.o")
                build.cpu_seconds += finished.cpu_seconds
            elif len(unit.files) > 1:
                # One file is at fault, or names that are private to two files clash.
                print(f"Compiling file by file after:\n{toolchain.first_errors(finished.log)}")
                retries += [unit.of([file]) for file in unit.files]
            else:
                build.failed += unit.files
                build.errors.append(toolchain.first_errors(finished.log))
        units = retries

    def finish(build: Build) -> None:
        target = library_path(directory, build.variant, build.package)
        target.with_suffix(".failed").write_text("\n".join(build.failed))
        try:
            link(build, target)
        except BenchmarkError as error:
            build.errors.append(str(error))

    with ThreadPoolExecutor(jobs) as pool:
        bound = [b for b in builds.values() if set(b.failed).isdisjoint(b.package.bindings)]
        list(pool.map(finish, bound))
    for build in builds.values():
        original = builds[build.package, "original"]
        lost = build.left_out - original.left_out
        if lost and not (original.errors or build.errors):
            build.errors.append(f"declared, but not defined with that signature: {sorted(lost)}")
    return list(builds.values())
