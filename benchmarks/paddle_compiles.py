"""Rewrites paddle/phi/kernels without verification, then compiles the changed headers.

Every changed CPU header goes through g++, and a seeded sample of those with kernels through
`nvcc -c`, with its templates instantiated (for nvcc, those that changed). A failure counts as a
break if the original compiles with the same instantiations; else those at fault are left out. The
instantiations that are left are remembered, and so is each header that passed with the same text.
"""

import argparse
import hashlib
import itertools
import json
import random
import re
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import paddle_recipe as recipe
from corpora import CACHE, paddle_headers
from cpprewrite.semantics.clang.includes import IncludeGraph
from cpprewrite.semantics.clang.toolkit import find_nvcc
from cpprewrite.semantics.project.profile import Profile
from cpprewrite.syntax import shapes
from cpprewrite.syntax.tree import SourceFile

WORK = CACHE / "paddle-compiles"
NOT_FOR_CPU = re.compile(r"/(gpu|gpudnn|xpu|kps|onednn|cutlass)/|\.cu\.h$|\.cuh$")
DIALECT = Profile("paddle").dialect
SEED = 0
ATTEMPTS = 4
# The parser serves one thread at a time.
PARSING = threading.Lock()


def template_argument(parameter, device):
    """A plausible argument, going by the parameter's name. The compiler sorts out bad guesses."""
    name = shapes.template_parameter_name(parameter)
    if "type_parameter" not in parameter.kind:
        return "true" if parameter.code.startswith("bool") else "2"
    if re.search("Context|Ctx|Place", name):
        return f"phi::{device}Context"
    return "int64_t" if re.search("Ind|Idx|Int|Label|Size", name) else "float"


def instantiations(root, header, device):
    """One line for each template at namespace scope, mapped to the template."""
    lines = {}
    for node in SourceFile(header, (root / header).read_bytes(), DIALECT).root.walk():
        if node.kind != "template_declaration" or node.enclosing(*shapes.CLASSES):
            continue
        declared, parameters = node.children[-1], node.children[0].children
        if not declared.field("body"):
            continue
        spaces = [a.field("name") for a in node.ancestors() if a.kind == "namespace_definition"]
        scope = "".join(f"{name.code}::" for name in reversed(spaces) if name)
        given = {
            shapes.template_parameter_name(p): template_argument(p, device) for p in parameters
        }
        is_class = declared.kind in shapes.CLASSES
        name = (
            declared.field("name")
            if is_class
            else shapes.declared_name(declared.field("declarator"))[0]
        )
        if name is None or not parameters:
            continue
        if "<" in name.code:
            words = re.split(r"(\w+)", " ".join(name.code.split()))
            instance = "".join(given.get(word, word) for word in words)
        else:
            required = [p for p in parameters if "optional" not in p.kind]
            instance = f"{name.code}<{', '.join(template_argument(p, device) for p in required)}>"
        opening = "".join(f"namespace {space} {{ " for space in scope.split("::")[:-1])
        line = f"template struct {instance};" if is_class else f"USE(&{instance});"
        lines[opening + line + " }" * opening.count("{")] = node
    return lines


class Compiler:
    def __init__(self, root, device):
        self.root, self.device = root, device
        self.folder = WORK / f"{root.name}-{device}"
        self.folder.mkdir(parents=True, exist_ok=True)
        self.flags = [*(recipe.gpu_flags() if device == "GPU" else recipe.CPU_FLAGS), f"-I{root}"]
        prelude = recipe.GPU_PRELUDE if device == "GPU" else recipe.CPU_PRELUDE
        (self.folder / "prelude.h").write_text(
            recipe.includes([*prelude, "unsupported/Eigen/CXX11/Tensor"])
            + "#define NAMED(line, ...) auto* used_##line = __VA_ARGS__\n"
            + "#define AT(line, ...) NAMED(line, __VA_ARGS__)\n"
            + "#define USE(...) AT(__LINE__, __VA_ARGS__)\n"
        )
        is_precompiled = root == paddle_headers() and (self.folder / "prelude.h.gch").exists()
        if device == "CPU" and not is_precompiled:
            precompile = ["g++", *self.flags, "-w", "-x", "c++-header", "prelude.h"]
            subprocess.run(precompile, cwd=self.folder, check=True)

    def errors(self, header, lines):
        """The compiler's output if it fails. Line `n` of `lines` is line `n + 3` of the source."""
        stem = "unit_" + re.sub(r"\W", "_", header)
        source = self.folder / (stem + (".cu" if self.device == "GPU" else ".cc"))
        source.write_text('#include "prelude.h"\n' + recipe.includes([header]) + "\n".join(lines))
        if self.device == "GPU":
            command = [find_nvcc(), "-c", "-Xcicc", "-O0", "-Xptxas", "-O0", "-o", f"{stem}.o"]
        else:
            command = ["g++", "-fsyntax-only"]
        command += [*self.flags, "-w", source.name]
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True)
        (self.folder / f"{stem}.o").unlink(missing_ok=True)
        return done.stdout + done.stderr if done.returncode else ""


def without_culprits(lines, output):
    places = re.findall(r"unit_\w+\.c[cu][:(](\d+)|line (\d+) of unit_", output)
    blamed = {int(first or second) - 3 for first, second in places}
    kept = [line for number, line in enumerate(lines) if number not in blamed]
    if kept == lines:
        # nvcc's later stages name the template, but not the line that asked for it.
        kept = [line for line in lines if re.search(r"(\w+)<", line)[1] not in output]
    return kept if kept != lines else []


def check(before, after, header, graph):
    """(instantiations, errors), or None if the header compiles neither before nor after."""
    with PARSING:
        old, new = (instantiations(c.root, header, c.device) for c in (before, after))
    record = before.folder / (header.replace("/", ".") + ".json")
    known = json.loads(record.read_text()) if record.exists() else list(old)
    if known is None:
        return None
    # A kernel that gained an index-type parameter is instantiated by its launchers instead.
    lines = [line for line in known if line in new]
    if after.device == "GPU":
        lines = [line for line in lines if old[line].code != new[line].code]
    texts = [graph.text(path) for path in graph.closure([header, *recipe.GPU_PRELUDE])]
    for attempt in itertools.count(1):
        passed = after.folder / hashlib.sha256(repr((header, lines, texts)).encode()).hexdigest()
        errors = "" if passed.exists() else after.errors(header, lines)
        if not errors:
            passed.touch()
            print(f"compiles: {after.device} {header}", file=sys.stderr)
            return len(lines), ""
        if not (output := before.errors(header, lines)):
            first = [line for line in errors.splitlines() if re.search(r"\berror\b", line)][:3]
            print(f"BROKEN {after.device} {header}", *(line[:300] for line in first), sep="\n  ")
            return len(lines), errors
        if not lines or "fatal error" in output:
            record.write_text(json.dumps(None))
            return None
        kept = without_culprits(lines, output) if attempt < ATTEMPTS else []
        known, lines = [line for line in known if line in kept or line not in lines], kept
        record.write_text(json.dumps(known))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gpu-sample", type=int, default=15, help="0 skips nvcc")
    parser.add_argument("--only", default="", help="compile only headers that match this pattern")
    parser.add_argument("--no-cpu", action="store_true")
    parser.add_argument("--reuse", action="store_true", help="keep the last run's rewritten tree")
    parser.add_argument("--jobs", type=int, default=2)
    options = parser.parse_args()
    sys.stdout.reconfigure(line_buffering=True)

    original, rewritten = paddle_headers(), WORK / "after"
    if not options.reuse:
        recipe.fresh_copy(rewritten)
        arguments = ["--fixes", "all", "--no-verify", "--root", ".", "--jobs", options.jobs]
        print(recipe.cpprewrite("apply", *arguments, recipe.KERNELS, cwd=rewritten).stderr[-400:])
    paths = sorted(p.relative_to(rewritten).as_posix() for p in rewritten.rglob("*") if p.is_file())
    graph = IncludeGraph(paths, lambda path: (rewritten / path).read_bytes())
    changed = [
        path
        for path in paths
        if (original / path).exists() and (original / path).read_bytes() != graph.text(path)
    ]
    with_kernels = [
        p for p in paths if p.startswith(recipe.KERNELS) and b"__global__" in graph.text(p)
    ]
    random.Random(SEED).shuffle(with_kernels)
    candidates = {
        "CPU": [] if options.no_cpu else [p for p in changed if not NOT_FOR_CPU.search(p)],
        "GPU": [p for p in with_kernels if p in changed and options.gpu_sample],
    }
    print(f"{len(changed)} headers changed")
    broken = 0
    for device, headers in candidates.items():
        if not (headers := [header for header in headers if re.search(options.only, header)]):
            continue
        before, after = Compiler(original, device), Compiler(rewritten, device)
        wanted = options.gpu_sample if device == "GPU" else len(headers)
        results, tried = [], 0
        with ThreadPoolExecutor(options.jobs) as pool:
            while batch := headers[tried : tried + wanted - len(results)]:
                jobs = [pool.submit(check, before, after, header, graph) for header in batch]
                results += [job.result() for job in jobs if job.result()]
                tried += len(batch)
        failures = sum(bool(errors) for _, errors in results)
        broken += failures
        print(
            f"{device}: of {tried} changed headers {len(results)} can be compiled, with "
            f"{sum(count for count, _ in results)} instantiations; {failures} broke"
        )
    return bool(broken)


if __name__ == "__main__":
    sys.exit(main())
