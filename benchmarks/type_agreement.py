"""Compares the build-free types with libclang's, on seeded samples of real code.

An expression counts if libclang gives it an integer type, in a file that parses without an error.
Literals and truth values are left out, being too easy. Types agree if their width and sign do.
"""

import argparse
import gc
import hashlib
import random
import re
import sys
import sysconfig
from collections import Counter
from functools import partial
from pathlib import Path
from typing import NamedTuple

import paddle_recipe
from corpora import CACHE, paddle_headers, wheel_folder
from cpprewrite.semantics.clang import adapter
from cpprewrite.semantics.clang.build import Build, Unit
from cpprewrite.semantics.clang.flags import Flags, read_flags
from cpprewrite.semantics.clang.includes import IncludeGraph
from cpprewrite.semantics.project.lookups import MemoryIndex
from cpprewrite.semantics.project.profile import Profile, detect_profile
from cpprewrite.semantics.project.symbols import summarize
from cpprewrite.semantics.project.view import Project, ProjectView
from cpprewrite.semantics.typesys.facts import Facts
from cpprewrite.semantics.typesys.types import builtin_type, promoted
from cpprewrite.syntax import shapes
from cpprewrite.syntax.tree import SOURCE_SUFFIXES
from ggml_recipe import llama_cpp

STORE = CACHE / "type-agreement"
MIN_BYTES = 4000
TRUTH_OPERATORS = shapes.COMPARISONS | {"&&", "||", "!"}
NAMES = ("identifier", "qualified_identifier")


def sources(root, *folders):
    found = (p for folder in folders for p in (root / folder).rglob("*"))
    return sorted(p.relative_to(root).as_posix() for p in found if p.name.endswith(SOURCE_SUFFIXES))


def unit(root, path, language, words, prelude=()):
    words = [*words, *(word for header in prelude for word in ("-include", header))]
    standard = "gnu11" if language == "c" else "c++17"
    return Unit(path, read_flags(words, str(root)) + Flags(language=language, standard=standard))


class Corpus(NamedTuple):
    """`indexed` are the files whose declarations are known; `count` of `units` are compared."""

    root: Path
    profile: str
    indexed: list[str]
    units: list[Unit]
    count: int


def paddle(language):
    root = paddle_headers()
    texts = {path: (root / path).read_bytes() for path in sources(root, paddle_recipe.KERNELS)}
    gpu = [path for path, text in texts.items() if b"__global__" in text]
    cpu = [p for p in texts if p not in gpu and not re.search(r"gpu|xpu|onednn|\.cu", p)]
    if language == "cuda":
        paths, words, prelude = gpu, paddle_recipe.gpu_flags(), paddle_recipe.GPU_PRELUDE
    else:
        paths, words, prelude = cpu, paddle_recipe.CPU_FLAGS, paddle_recipe.CPU_PRELUDE
    units = [
        unit(root, p, language, [*words, "-I."], prelude) for p in paths if b"for (" in texts[p]
    ]
    return Corpus(root, "paddle", sources(root, "paddle"), units, 5 if language == "cuda" else 20)


def llama(language):
    root = llama_cpp()
    words = ["-Iinclude", "-Iggml/include", "-Iggml/src", "-Iggml/src/ggml-cpu", "-Isrc"]
    words += ["-D_GNU_SOURCE", "-mavx2", "-mfma", "-mf16c", '-DGGML_VERSION=""', '-DGGML_COMMIT=""']
    everything = sources(root, "include", "src", "ggml")
    if language == "cuda":
        words += cuda_libraries()
        units = [unit(root, p, "cuda", words) for p in everything if re.search(r"cuda/\w+\.cu$", p)]
        return Corpus(root, "default", everything, units, 8)
    cpu = [p for p in everything if re.fullmatch(r"(src|ggml/src(/ggml-cpu)?)/[^/]+\.c(pp)?", p)]
    units = [unit(root, p, "c" if p.endswith(".c") else "c++", words) for p in cpu]
    return Corpus(root, "default", everything, units, 15)


def pytorch_extensions():
    """PyTorch's headers are outside the root, so only libclang sees them."""
    root = wheel_folder("transformers==4.46.3", "transformers/kernels")
    # This wheel has the same headers as those for Linux, at a tenth of the size.
    torch = wheel_folder("torch==2.5.1", "torch/include", platform="macosx_11_0_arm64")
    words = [f"-I{torch}", f"-I{torch}/torch/csrc/api/include", *cuda_libraries()]
    words += [f"-I{sysconfig.get_path('include')}", "-DC10_CUDA_NO_CMAKE_CONFIGURE_FILE"]
    everything = sources(root, ".")
    # The deta folder repeats deformable_detr.
    units = [
        unit(root, p, "cuda", [*words, f"-I{p.partition('/')[0]}"])
        for p in everything
        if p.endswith((".cu", ".cuh")) and not p.startswith("deta/")
    ]
    return Corpus(root, "pytorch", everything, units, 5)


def own_tree(root):
    build, everything = Build(root, None, ()), sources(root, ".")
    graph = IncludeGraph(everything, lambda path: (root / path).read_bytes())
    units = [next(build.units(path, graph, guess=False)) for path in sorted(build.entries)]
    return Corpus(root, detect_profile(everything, graph.text), everything, units, 15)


def cuda_libraries():
    return [word for word in paddle_recipe.gpu_flags() if "cuda-libraries" in word]


CORPORA = {
    "Paddle, CPU": partial(paddle, "c++"),
    "llama.cpp, CPU": partial(llama, "c++"),
    "Paddle, CUDA": partial(paddle, "cuda"),
    "llama.cpp, CUDA": partial(llama, "cuda"),
    "PyTorch extensions, CUDA": pytorch_extensions,
}


def indexed_project(root, profile, paths):
    project = Project(root, Profile(profile), MemoryIndex({}))
    project.index = MemoryIndex({path: summarize(project.parse(path)) for path in paths})
    return project


def clang_types(root, unit):
    stored = STORE / hashlib.sha256(repr(unit).encode()).hexdigest()
    if not stored.exists():
        STORE.mkdir(exist_ok=True)
        stored.write_bytes(adapter.parse(root, unit, {}, describe=unit.path).to_bytes())
    parse = adapter.Parse.from_bytes(stored.read_bytes())
    return None if any(diagnostic.is_error for diagnostic in parse.diagnostics) else parse.types


def compare(project, path, exact, totals, misses):
    view = ProjectView(project)
    facts, file = Facts(view), view.open(path)
    # Children first, so that a miss can be listed where it starts.
    failed = set()
    for node in reversed(list(file.root.walk())):
        if not (node.kind.endswith("_expression") or node.kind in NAMES):
            continue
        if node.parent.kind == "qualified_identifier" or not file.is_parsed(node.start, node.end):
            continue
        spelled = re.sub(r"\b(const|volatile) ", "", exact.get((node.start, node.end), ""))
        wanted = builtin_type(spelled)
        if wanted is None or not wanted.is_integer:
            continue
        if shapes.unparenthesized(node).operator in TRUTH_OPERATORS:
            continue
        found = facts.type_of(node)
        # C gives an enumerator the type that C++ promotes it to.
        found = promoted(found) if found.kind == "enum" else found
        agrees = found.is_integer and (found.bits, found.signed) == (wanted.bits, wanted.signed)
        verdict = "agree" if agrees else "differ" if found.is_known else "unknown"
        totals[verdict] += 1
        if not agrees:
            if not any(child in failed for child in node.children):
                text = shapes.one_line(node.code, 70)
                misses.setdefault((verdict, text, str(found), spelled), []).append(node)
            failed.add(node)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--show", type=int, default=0, help="list this many misses of each kind")
    parser.add_argument("--only", default="", help="corpora whose name matches this pattern")
    parser.add_argument("--tree", type=Path, help="measure this tree, by its compile database")
    options = parser.parse_args()
    sys.setrecursionlimit(100_000)
    gc.set_threshold(200_000, 10, 10)
    is_met, projects = True, {}
    corpora = {name: make for name, make in CORPORA.items() if re.search(options.only, name)}
    if options.tree:
        corpora = {options.tree.name: partial(own_tree, options.tree.resolve())}
    for name, make in corpora.items():
        root, profile, indexed, units, wanted = make()
        if root not in projects:
            projects[root] = indexed_project(root, profile, indexed)
        units = [each for each in units if (root / each.path).stat().st_size >= MIN_BYTES]
        random.Random(options.seed).shuffle(units)
        totals, misses, files = Counter(), {}, 0
        for each in units:
            if files < wanted and (exact := clang_types(root, each)):
                compare(projects[root], each.path, exact, totals, misses)
                files += 1
        for kind in ("differ", "unknown"):
            listed = [(key, nodes) for key, nodes in misses.items() if key[0] == kind]
            for key, nodes in sorted(listed, key=lambda pair: -len(pair[1]))[: options.show]:
                place = f"{nodes[0].file.path.rpartition('/')[2]}:{nodes[0].line}"
                print(f"  {len(nodes)} {kind} `{key[1]}`: {key[2]}, not {key[3]} ({place})")
        if not totals:
            sys.exit(f"{name}: no file parses without an error")
        both = totals["agree"] + totals["differ"]
        agreement, coverage = totals["agree"] / both, both / totals.total()
        is_met &= agreement >= 0.99 and coverage >= 0.9
        print(
            f"{name}: {files} files, {totals.total()} expressions, "
            f"{coverage:.1%} covered, {agreement:.2%} of those agree",
            flush=True,
        )
    return not is_met


if __name__ == "__main__":
    sys.exit(main())
