"""Asks nvcc what the changed kernels need of the GPU, before and after."""

import re
import shutil
import subprocess
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from elftools.elf.elffile import ELFFile

from cpprewrite.engine.analysis.analysis import Analysis
from cpprewrite.engine.analysis.oracle import build_of, include_graph
from cpprewrite.engine.results import KernelCost
from cpprewrite.engine.verification.draft import Draft, changed_paths, originals, texts
from cpprewrite.engine.verification.shadow import Shadow, shadow_of
from cpprewrite.engine.workers.scheduling import run_jobs
from cpprewrite.semantics.clang.adapter import DEFAULT_GPU
from cpprewrite.semantics.clang.build import Unit
from cpprewrite.semantics.clang.toolkit import find_nvcc
from cpprewrite.semantics.project.profile import Profile
from cpprewrite.semantics.typesys.execution import execution_space
from cpprewrite.semantics.typesys.types import parse_spelling
from cpprewrite.syntax import shapes
from cpprewrite.syntax.edits import encode
from cpprewrite.syntax.tree import SourceFile, UnreadableSource

_TIMEOUT_SECONDS = 1800
_UNITS_PER_FILE = 2
_CODE = ".text."
_PLAIN = re.compile(r"[\w.+=/-]+", re.ASCII)
_USAGE = re.compile(
    r"Compiling entry function '(\S+)'.*?Function properties for \1\s.*?"
    r"(\d+) bytes spill stores, (\d+) bytes spill loads.*?Used (\d+) registers",
    re.DOTALL,
)
# Under -rdc, a kernel with internal linkage gets this, then a tag of that length and a `_`.
_STATIC_PREFIX = re.compile(r"__nv_static_(\d+)_")


class _Usage(NamedTuple):
    """Of one compiled kernel. `arguments` are its template's."""

    scope: str
    name: str
    arguments: tuple[str, ...]
    parameters: tuple[str, ...]
    registers: int
    spill_bytes: int
    code: bytes

    @property
    def label(self) -> str:
        return self.name + (f"<{', '.join(self.arguments)}>" if self.arguments else "")


@dataclass(frozen=True)
class _Job:
    root: Path
    unit: Unit
    draft: Draft


class _NvccFailed(Exception):
    pass


def kernel_costs(draft: Draft, analysis: Analysis, notes: list[str]) -> list[KernelCost]:
    """A kernel is listed if its text changed, or its machine code did through what it calls."""
    settings, changed = analysis.settings, changed_paths(draft)
    build, graph = build_of(settings), include_graph(settings, analysis.read, changed)
    units: dict[Unit, list[str]] = {}
    for path in (path for path in changed if not draft[path].is_new):
        cuda = [u for u in build.units(path, graph, guess=True) if u.flags.language == "cuda"]
        units |= {unit: build.files_read(unit, graph) for unit in cuda[:_UNITS_PER_FILE]}
    if not units or not (find_nvcc() and shutil.which("c++filt")):
        cause = "it needs nvcc and c++filt" if units else "no CUDA file changed"
        notes.append(f"no register cost to show: {cause}")
        return []
    jobs = [
        _Job(settings.root, unit, {path: draft[path] for path in files if path in draft})
        for unit, files in units.items()
    ]
    costs: dict[tuple[str, str], KernelCost] = {}
    results = list(run_jobs(_measure, jobs, settings, lambda _, cause: cause))
    for job, result in zip(jobs, results, strict=True):
        if isinstance(result, str):
            notes.append(f"no register cost for {job.unit.path}: {result}")
            continue
        homes = _kernel_homes(job.draft, analysis.profile)
        for old, new in _pairs(*result):
            path, is_edited = homes.get(new.name, (job.unit.path, False))
            registers, spills = (old.registers, new.registers), (old.spill_bytes, new.spill_bytes)
            is_identical = bool(old.code) and old.code == new.code
            if is_edited or not is_identical:
                key = (path, f"{new.scope}{new.label}{new.parameters}")
                costs.setdefault(key, KernelCost(path, new.label, registers, spills, is_identical))
    if not costs and not any(isinstance(result, str) for result in results):
        notes.append("no register cost to show: nvcc compiled no kernel that changed")
    return sorted(costs.values(), key=lambda cost: (cost.path, cost.kernel))


def _kernel_homes(draft: Draft, profile: Profile) -> dict[str, tuple[str, bool]]:
    """For the name of each kernel in the draft, its file and whether it was edited."""
    homes: dict[str, tuple[str, bool]] = {}
    for path, revision in draft.items():
        try:
            nodes = SourceFile(path, revision.text, profile.dialect).root.walk()
        except UnreadableSource:
            continue
        for node in nodes:
            if node.kind == "function_definition" and execution_space(node, profile) == "kernel":
                name = shapes.function_name(node)
                if not homes.get(name, ("", False))[1]:
                    text = revision.text[node.start : node.end]
                    homes[name] = (path, text not in revision.original)
    return homes


def _pairs(before: list[_Usage], after: list[_Usage]) -> Iterator[tuple[_Usage, _Usage]]:
    """A rewrite changes a kernel's parameter types, and may give it one more template argument."""
    for new in after:
        given = new.arguments
        shorter = [given[:at] + given[at + 1 :] for at in reversed(range(len(given)))]
        # A specialisation that became an overload ends in a `void` too.
        shorter += [each[:-1] for each in shorter if each[-1:] == ("void",)]
        named = [old for old in before if old[:2] == new[:2]]
        matches = ([old for old in named if old.arguments == each] for each in (given, *shorter))
        # A specialisation that became a plain overload has lost its arguments.
        if alike := next(filter(None, matches), named):
            yield min(alike, key=lambda old: _differences(old, new)), new


def _differences(old: _Usage, new: _Usage) -> tuple[int, int]:
    unlike = sum(a != b for a, b in zip(old.parameters, new.parameters, strict=False))
    return abs(len(old.parameters) - len(new.parameters)), unlike


def _measure(job: _Job) -> tuple[list[_Usage], list[_Usage]] | str:
    with shadow_of(job.root) as shadow:
        command = _nvcc_command(job.unit, shadow)
        try:
            before = _usages(command, shadow, originals(job.draft))
            return before, _usages(command, shadow, texts(job.draft))
        except _NvccFailed as cause:
            return str(cause).replace(f"{shadow.root}/", "")


def _nvcc_command(unit: Unit, shadow: Shadow) -> list[str]:
    """nvcc hands its arguments to a shell, so names and values go through links and a file."""
    flags = unit.flags
    command = [find_nvcc() or "nvcc", "-cubin", "-Xptxas=-v", "-w", "-o", "unit.cubin", "unit.cu"]
    command += [f"-arch={flags.gpu or DEFAULT_GPU}", *flags.nvcc]
    command += [f"-std={flags.standard.replace('gnu', 'c')}"] * bool(flags.standard)
    command += [f"-Xcompiler={flag}" for flag in flags.general if flag.startswith("-m")]
    macros, includes = [], []
    for number, (flag, value) in enumerate(flags.preprocessor):
        if flag in ("-D", "-U") and _PLAIN.fullmatch(value):
            command.append(flag + value)
        elif flag == "-D":
            macros.append("#define " + value.replace("=", " ", 1))
        elif flag in ("-include", "-imacros"):
            includes.append(shadow.place_of(value) if Path(value).is_absolute() else Path(value))
        elif flag not in ("-U", "-isysroot"):
            (shadow.scratch / f"include{number}").symlink_to(shadow.place_of(value))
            command += ["-I" if flag in ("-I", "-iquote") else "-isystem", f"include{number}"]
    lines = [*macros, *(f'#include "{path}"' for path in (*includes, shadow.root / unit.path))]
    (shadow.scratch / "unit.cu").write_bytes(encode("\n".join(lines) + "\n"))
    return command


def _usages(command: list[str], shadow: Shadow, contents: Mapping[str, bytes]) -> list[_Usage]:
    shadow.show(contents)
    try:
        done = subprocess.run(
            command, cwd=shadow.scratch, capture_output=True, timeout=_TIMEOUT_SECONDS
        )
    except subprocess.TimeoutExpired as error:
        raise _NvccFailed(f"nvcc took more than {_TIMEOUT_SECONDS} s") from error
    output = (done.stdout + done.stderr).decode(errors="replace")
    if done.returncode:
        said = re.search(r".*(?:error|fatal).*", output)
        raise _NvccFailed(f"nvcc says: {said[0] if said else f'status {done.returncode}'}")
    rows = _USAGE.findall(output)
    symbols = "\n".join(_mangled_name(row[0]) for row in rows)
    names = subprocess.run(["c++filt"], input=symbols, capture_output=True, text=True).stdout
    code = _machine_code(shadow.scratch / "unit.cubin")
    return [
        _Usage(*_taken_apart(name), int(registers), int(stores) + int(loads), code.get(symbol, b""))
        for name, (symbol, stores, loads, registers) in zip(names.splitlines(), rows, strict=True)
    ]


def _machine_code(cubin: Path) -> dict[str, bytes]:
    """By mangled name. Each function has a section of its own."""
    with cubin.open("rb") as stream:
        sections = ELFFile(stream).iter_sections("SHT_PROGBITS")
        return {s.name.removeprefix(_CODE): s.data() for s in sections if s.name.startswith(_CODE)}


def _mangled_name(symbol: str) -> str:
    prefix = _STATIC_PREFIX.match(symbol)
    return symbol[prefix.end() + int(prefix[1]) + 1 :] if prefix else symbol


def _taken_apart(signature: str) -> tuple[str, str, tuple[str, ...], tuple[str, ...]]:
    """Of `void a::f<int>(float*)`: the scope, the name, the template arguments, the parameters."""
    signature = signature.removeprefix("void ").replace("(anonymous namespace)::", "")
    depth, opening = 0, len(signature)
    for at in reversed(range(len(signature) * signature.endswith(")"))):
        depth += (signature[at] == ")") - (signature[at] == "(")
        if depth == 0:
            opening = at
            break
    scope, name, arguments, _ = parse_spelling(signature[:opening])
    return scope, name, arguments, parse_spelling(signature[opening:]).arguments
