"""Reads tests/rewrites/cases/, and compiles and runs all of its cases as one program.

A case defines `int64_t run(const Tensor& t)`, or is just that function's body. It starts with

    //== NAME: WANT VALUE | OPTIONS

At small shapes the rewritten case must give what it gave before. At ROWS x COLS it must give:

    exact    VALUE, a Python expression in N (the number of elements), R and C
    checked  VALUE, or an exception
    aborts   VALUE, or an abort; a framework's checks throw, so they must leave such a site
    kept     anything

OPTIONS are a shape such as `70000x8`, `safe` or `review` for the least safe of the fixes, `-DNAME`
and `constant` (a framework's checks cannot go there). `//-- PATH` starts another file. The result
under the default profile must hold the text after `//+`, and not that after `//!`.
"""

import re
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

import emulation

HERE = Path(__file__).with_name("rewrites")
SMALL_SHAPES = [(6, 7), (0, 3)]
FLAGS = [
    "-fsanitize=undefined",
    "-fno-sanitize-recover",
    "-fno-sanitize=vptr,null,alignment,pointer-overflow",
]
FLAGS += ["-Werror=format", "-Werror=return-type", "-Werror=unknown-pragmas", "-fopenmp-simd"]


@dataclass
class Case:
    name: str
    want: str
    formula: str
    options: list
    files: dict = field(default_factory=dict)
    present: list = field(default_factory=list)
    absent: list = field(default_factory=list)

    @property
    def shape(self):
        given = re.search(r"(\d+)x(\d+)", " ".join(self.options))
        return (int(given[1]), int(given[2])) if given else (70_000, 70_000)

    @property
    def value(self):
        rows, cols = self.shape
        return str(eval(self.formula, {"N": rows * cols, "R": rows, "C": cols}))


def _case(text, suffix):
    title, _, rest = text.partition("\n")
    name, want, formula, options = re.fullmatch(r"(\w+): (\w+)([^|]*)\|?(.*)", title).groups()
    case = Case(name, want, formula.strip(), options.split())
    case.present = re.findall(r"(?m)^//\+ (.*)", rest)
    case.absent = re.findall(r"(?m)^//! (.*)", rest)
    main, *others = re.split(r"(?m)^//-- (.*)\n", re.sub(r"(?m)^//[+!] .*\n", "", rest))
    if " run(" not in main:
        body = re.sub(r"(?m)^(?=[^#\n])", "  ", main.strip("\n"))
        main = f"int64_t run(const Tensor{'*' if suffix == '.c' else '&'} t) {{\n{body}\n}}"
    for path, source in [*zip(others[::2], others[1::2], strict=True), (name + suffix, main)]:
        head = "#pragma once\n" * path.endswith(".h") + '#include "tensor.h"\n\n'
        case.files[f"{name}/{path}"] = head + source.strip("\n") + "\n"
    return case


def read_cases():
    return [
        _case(text, path.suffix)
        for path in sorted((HERE / "cases").iterdir())
        for text in path.read_text().split("//== ")[1:]
    ]


def tree_of(cases):
    library = (path for path in (HERE / "tree").rglob("*.h"))
    files = {path.relative_to(HERE / "tree").as_posix(): path.read_text() for path in library}
    return files | {path: text for case in cases for path, text in case.files.items()}


def _sources(cases):
    """A C++ program that holds each case in a namespace, and a C file for the cases in C."""
    cpp, c, calls = ['#include "driver.h"'], [], []
    for case in cases:
        includes = [f'#include "{path}"' for path in case.files if not path.endswith(".h")]
        includes = [f"#define {o[2:]}" for o in case.options if o.startswith("-D")] + includes
        if includes[-1].endswith('.c"'):
            c += [f"#define run c_{case.name}", *includes, "#undef run"]
            includes = [
                f'extern "C" int64_t c_{case.name}(const Tensor*);',
                f"int64_t run(const Tensor& t) {{ return c_{case.name}(&t); }}",
            ]
        cpp += [f"namespace case_{case.name} {{", *includes, "}"]
        calls += [f"show(case_{case.name}::run, {r}, {c});" for r, c in [*SMALL_SHAPES, case.shape]]
    return "\n".join([*cpp, "int main() {", *calls, "}\n"]), "\n".join([*c, ""])


def _build(cases, root):
    """The compiler's complaints."""
    cpp, c = _sources(cases)
    (root / "all.cc").write_text(cpp)
    (root / "all.c").write_text(c)
    in_c = ["gcc", "-std=c99", "-Werror=implicit-function-declaration", "-c", "all.c"]
    in_cpp = ["g++", "-std=c++17", "-Werror=narrowing", "-include", emulation.RUNTIME, "all.cc"]
    for command in (in_c, [*in_cpp, "all.o", "-static-libubsan", "-o", "all"]):
        command = [*command, *FLAGS, "-I.", f"-I{HERE / 'external'}"]
        done = subprocess.run(command, cwd=root, capture_output=True, text=True, errors="replace")
        if done.returncode:
            return done.stderr
    return ""


def _blamed(errors, names):
    """Each error goes to the case that it names, or else the last one named before it."""
    found, name = {}, None
    for line in errors.splitlines():
        if "note:" not in line:
            named = re.findall(r"case_(\w+)::|(\w+)/[\w/]+\.\w+:\d", line)
            name = next((a or b for a, b in named if (a or b) in names), name)
        if name and re.search(r"\berror: (?!ld)|undefined reference", line):
            found.setdefault(name, line)
    assert found, errors
    return found


def run_cases(cases, files, root):
    """For each case, what it gives at each shape, or the compiler's complaint."""
    for path, text in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_bytes(emulation.translate(text.encode()))
    results = {}
    while errors := _build(cases, root):
        results |= _blamed(errors, {case.name for case in cases})
        cases = [case for case in cases if case.name not in results]
    words = iter(subprocess.run(root / "all", capture_output=True).stdout.decode().split())
    return results | {c.name: [next(words) for _ in [*SMALL_SHAPES, c.shape]] for c in cases}
