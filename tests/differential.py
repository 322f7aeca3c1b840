"""Generates integer programs, rewrites them, and runs both versions against exact arithmetic.

Each program is written twice at once: in C++, and in Python, whose integers do not overflow.
`run_uses` runs those of differential_uses.py, which are held to their own earlier results.
"""

import random
import re
import subprocess
from dataclasses import dataclass
from typing import NamedTuple

import differential_uses
from support import run_cli, write_tree

INT_MAX = 2**31 - 1
SHAPES = [
    (1, 1, 1),
    (6, 7, 3),
    (40, 2, 33),
    (1200, 1100, 2),
    (70_000, 70_000, 1),
    (3, 50_000, 20_000),
    (2**31, 1, 1),
    (1, 2**32 + 5, 2),
    (2**31 - 1, 1, 1),
]
TENSOR = """#pragma once
#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>

struct Dims {
  int64_t extents[3];
  int size() const;
  int64_t operator[](int axis) const;
};

class Tensor {
 public:
  explicit Tensor(Dims dims);
  int64_t numel() const;
  const Dims& dims() const;

 private:
  Dims dims_;
};

extern "C" int64_t vendor_count(int n);
extern "C" void vendor_halve(int* n);
"""
# Each call runs in a child, which UBSan ends with status 1 and a failed check by abort.
DRIVER = """#include <sys/wait.h>
#include <unistd.h>
#include <exception>
#include "tensor.h"
%(includes)s
int Dims::size() const { return 3; }
int64_t Dims::operator[](int axis) const { return extents[axis]; }
Tensor::Tensor(Dims dims) : dims_(dims) {}
int64_t Tensor::numel() const { return dims_[0] * dims_[1] * dims_[2]; }
const Dims& Tensor::dims() const { return dims_; }
extern "C" int64_t vendor_count(int n) { return n; }
extern "C" void vendor_halve(int* n) { *n /= 2; }

int main() {
  for (auto run : {%(functions)s}) {
    for (Dims dims : {%(shapes)s}) {
      if (fork() == 0) {
        alarm(2);
        std::set_terminate([] { _exit(4); });
        try {
          dprintf(1, "%%ld\\n", run(Tensor(dims)));
        } catch (const std::exception&) {
          _exit(3);
        }
        _exit(0);
      }
      int status;
      wait(&status);
      bool checked = WIFSIGNALED(status) ? WTERMSIG(status) == SIGABRT : WEXITSTATUS(status) == 3;
      if (WIFEXITED(status) && WEXITSTATUS(status) == 4) dprintf(1, "terminate\\n");
      else if (status) dprintf(1, checked ? "check\\n" : "undefined\\n");
    }
  }
}
"""
CXX = ["g++", "-std=c++17", "-fsanitize=undefined", "-fno-sanitize-recover", "-static-libubsan"]
CXX += ["-Werror=format", "-Werror=narrowing", "-fopenmp"]
TYPES = ["int"] * 7 + ["int32_t", "unsigned", "uint32_t", "int64_t", "int64_t", "size_t"]


class Code(NamedTuple):
    cpp: str
    python: str


class Program:
    """Returns the sum of all its variables, so that a wrong one shows."""

    def __init__(self, seed):
        self.name = f"p{seed}"
        self._random = random.Random(seed)
        self._types = {}
        self._constant = set()
        # Read back from text, where nothing can see that they are sizes. Only the sum uses them.
        self._opaque = set()
        self._helpers, self._cpp, self._python = [], [], []
        self._declare(self._size())
        for _ in range(self._random.randint(1, 4)):
            self._random.choice(self._STATEMENTS)(self)
        body = [*self._cpp, "int64_t result = 0;", *(f"result += {v};" for v in self._types)]
        self.source = "\n".join(
            [
                '#include "tensor.h"\n',
                *self._helpers,
                f"int64_t {self.name}(const Tensor& x) {{",
                *(f"  {line}" for line in [*body, "return result;"]),
                "}\n",
            ]
        )

    def exact(self, shape):
        """The true result and every value on the way to it; None where that is undefined."""
        seen = []
        scope = {
            "dims": shape,
            "see": lambda value: seen.append(value) or value,
            "div": lambda a, b: abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1),
        }
        try:
            exec("\n".join(self._python), scope)
        except ZeroDivisionError:
            return None
        return sum(scope[name] for name in self._types), seen

    def _emit(self, cpp, python):
        self._cpp += cpp.split("\n")
        self._python.append(python)

    def _new(self, type_):
        stem = self._random.choice(["n", "count", "size", "total", "offset", "rows", "len", "v"])
        name = f"{stem}{len(self._types)}"
        self._types[name] = type_
        return name

    def _type(self):
        return self._random.choice(TYPES)

    def _variable(self, *, writable=False):
        unfit = self._opaque | self._constant if writable else self._opaque
        names = [name for name in self._types if name not in unfit]
        return self._random.choice(names) if names else None

    def _size(self):
        axis = self._random.randrange(4)
        if axis == 3:
            return Code("x.numel()", "see(dims[0] * dims[1] * dims[2])")
        return Code(f"x.dims()[{axis}]", f"see(dims[{axis}])")

    def _value(self, depth=2):
        pick = self._random.random()
        if depth == 0 or pick < 0.25:
            name = self._variable()
            return Code(name, name) if self._random.random() < 0.75 else self._size()
        a, b = self._value(depth - 1), self._value(depth - 1)
        k = self._random.choice([2, 3, 4, 7, 32, 256])
        cpp, python = self._random.choice(
            [
                *[("({a} * {b})", "{a} * {b}")] * 3,
                ("({a} + {b})", "{a} + {b}"),
                ("({a} - {b})", "{a} - {b}"),
                ("({a} * {k})", "{a} * {k}"),
                ("({a} & ~31)", "{a} & ~31"),
                ("({a} < {b} ? {k} : 1)", "{k} if {a} < {b} else 1"),
                ("({a} << 2)", "{a} * 4"),
                ("({a} / {k})", "div({a}, {k})"),
                ("({a} / {b})", "div({a}, {b})"),
                ("({a} % {k})", "{a} - div({a}, {k}) * {k}"),
                ("({a} % {b})", "{a} - div({a}, {b}) * {b}"),
                ("(({a} + {k} - 1) / {k})", "div(see({a} + {k}) - 1, {k})"),
                ("({a} > {k} ? {a} : {b})", "{a} if {a} > {k} else {b}"),
            ]
        )
        return Code(
            cpp.format(a=a.cpp, b=b.cpp, k=k), f"see({python.format(a=a.python, b=b.python, k=k)})"
        )

    def _declare(self, value=None):
        value = value or self._value()
        type_ = self._random.choice([self._type()] * 5 + ["auto"])
        name = self._new(type_)
        form = self._random.choice(
            ["{t} {n} = {v};"] * 4
            + ["const {t} {n} = {v};", "{t} {n}({v});"]
            + ["{t} {n} = static_cast<{t}>({v});", "{t} {n};\n{n} = {v};"] * (type_ != "auto")
        )
        if form.startswith("const"):
            self._constant.add(name)
        text = _bare(value.cpp)
        self._emit(form.format(t=type_, n=name, v=text), f"{name} = {value.python}")

    def _declare_two(self):
        type_, a, b = self._type(), self._value(1), self._value(1)
        first, second = self._new(type_), self._new(type_)
        self._emit(
            f"{type_} {first} = {_bare(a.cpp)}, {second} = {_bare(b.cpp)};",
            f"{first} = {a.python}; {second} = {b.python}",
        )

    def _assign(self):
        if name := self._variable(writable=True):
            value, operator = self._value(1), self._random.choice(["+", "*", ""])
            update = f"{name} {operator} " * bool(operator)
            guard = self._value(0)
            cpp = f"{name} {operator}= {_bare(value.cpp)};"
            python = f"{name} = see({update}{value.python})"
            if self._random.random() < 0.4:
                cpp, python = f"if ({guard.cpp} > 5) {cpp}", f"if {guard.python} > 5: {python}"
            self._emit(cpp, python)

    def _reference(self):
        if name := self._variable(writable=True):
            alias = f"same{len(self._cpp)}"
            self._emit(f"auto& {alias} = {name};\n{alias} += 3;", f"{name} = see({name} + 3)")

    def _extreme(self):
        a, function = self._variable(), self._random.choice(["min", "max"])
        type_ = self._types[a]
        partners = [v for v in self._types if self._types[v] == type_ != "auto" or v == a]
        partners = [name for name in partners if name not in self._opaque]
        b = self._random.choice(partners + ["1024"] * (type_ == "int"))
        self._declare(Code(f"std::{function}({a}, {b})", f"{function}({a}, {b})"))

    def _call(self):
        helper = f"{self.name}_helper{len(self._helpers)}"
        a, b, operator = self._value(1), self._value(0), self._random.choice("*+")
        result, first, second = self._type(), self._type(), self._type()
        body = f"{{ return rows {operator} cols; }}"
        kind = self._random.choice(["static", "extern", "template", "lambda"])
        if kind == "lambda":
            self._helpers.append("")
            self._cpp.append(f"auto {helper} = []({first} rows, {second} cols) {body};")
        elif kind == "template":
            self._helpers.append(f"template <class T>\nT {helper}(T rows, {second} cols) {body}\n")
        else:
            signature = f"{result} {helper}({first} rows, {second} cols)"
            self._helpers.append(f"{'static ' * (kind == 'static')}{signature} {body}\n")
        call = f"{helper}({_bare(a.cpp)}, {b.cpp})"
        self._declare(Code(call, f"see({a.python} {operator} {b.python})"))

    def _field(self):
        holder, value = f"{self.name}_Box{len(self._helpers)}", self._value(1)
        self._helpers.append(f"struct {holder} {{\n  {self._type()} length;\n}};\n")
        box = f"box{len(self._helpers)}"
        self._cpp += [f"{holder} {box};", f"{box}.length = {_bare(value.cpp)};"]
        self._declare(Code(f"{box}.length", value.python))

    def _loop(self):
        bound, counter = self._variable(), self._random.choice(["int", "int", "unsigned"])
        name = self._new("int64_t")
        self._emit(
            f"int64_t {name} = 0;\n"
            f"for ({counter} i = 0; i < {bound}; i += {bound} / 3 + 1) {name} += i;",
            f"{name} = i = 0\nwhile i < {bound}: {name} += i; i = see(i + {bound} // 3 + 1)",
        )

    def _vendor(self):
        value = self._value(1)
        self._declare(Code(f"vendor_count({_bare(value.cpp)})", value.python))

    def _address(self):
        value, name = self._value(1), self._new("int")
        self._emit(
            f"int {name} = {_bare(value.cpp)};\nvendor_halve(&{name});",
            f"{name} = div({value.python}, 2)",
        )

    def _print(self):
        if names := [name for name, type_ in self._types.items() if type_ == "int"]:
            name, buffer = self._random.choice(names), f"text{len(self._cpp)}"
            self._cpp += [f"char {buffer}[32];", f'snprintf({buffer}, 32, "%d", {name});']
            copy = self._new("int64_t")
            self._opaque.add(copy)
            self._emit(f"int64_t {copy} = atoll({buffer});", f"{copy} = {name}")

    _STATEMENTS = (
        *[_declare] * 4,
        *(_declare_two, _assign, _assign, _extreme, _call, _call),
        *(_field, _loop, _vendor, _address, _print, _reference),
    )


def _bare(text):
    """Without its outer parentheses: `_value` writes only pairs that enclose the whole."""
    return text[1:-1] if text.startswith("(") else text


@dataclass
class Failure:
    """`kind` is `does not compile`, `changed` (an input that worked) or `wrong` (a large one)."""

    kind: str
    detail: str
    before: str
    after: str

    def __str__(self):
        return f"{self.kind}: {self.detail}\n{self.before}\n--- became ---\n{self.after}"


def _results(root, names, shapes=SHAPES):
    """For each program, what it gives at each shape, or the compiler's complaint."""
    results = {}
    while names:
        driver = root.parent / f"{root.name}_driver.cc"
        driver.write_text(
            DRIVER
            % {
                "includes": "\n".join(f'#include "{name}.cc"' for name in names),
                "functions": ", ".join(names),
                "shapes": ", ".join("Dims{{{{{}, {}, {}}}}}".format(*shape) for shape in shapes),
            }
        )
        program = driver.with_suffix("")
        built = subprocess.run([*CXX, f"-I{root}", driver, "-o", program], capture_output=True)
        if not built.returncode:
            lines = iter(subprocess.run(program, capture_output=True).stdout.decode().split())
            return results | {name: [next(lines) for _ in shapes] for name in names}
        # An error in a header goes to the last program that the compiler named.
        blame = r"(p\d+)\.cc:(?:(?!p\d+\.cc:)[\s\S])*?(error: .*)"
        errors = dict(re.findall(blame, built.stderr.decode()))
        assert errors, built.stderr.decode()
        results |= errors
        names = [name for name in names if name not in errors]
    return results


def _judge(program, before, after):
    """The first fault, as (kind, detail), and the number of large inputs that were judged."""
    if isinstance(after, str):
        return ("does not compile", after), 0
    judged = 0
    for shape, old, new in zip(SHAPES, before, after, strict=True):
        value, seen = program.exact(shape) or (0, [2**63])
        if max(map(abs, seen)) >= 2**59:
            continue
        detail = f"at {shape} the result is {value}; it was {old}, and is now {new}"
        if max(map(abs, seen)) <= INT_MAX:
            # A negative value in an unsigned variable may have been wrong all along.
            if old == str(value) != new:
                return ("changed", detail), judged
        elif min(seen) >= 0:
            judged += 1
            if new not in (str(value), "check"):
                return ("wrong", detail), judged
    return None, judged


def run_programs(seeds, folder):
    """The failures, and the number of large inputs that were judged."""
    programs = [Program(seed) for seed in seeds]
    files = {"tensor.h": TENSOR} | {f"{each.name}.cc": each.source for each in programs}
    # Some shapes have one axis past 2^32.
    files["cpprewrite.toml"] = '[profile-additions.style]\nlong_axes = "fix"\n'
    old, new = write_tree(folder / "before", files), write_tree(folder / "after", files)
    run_cli("apply", "--fixes", "all", "--no-cache", "--root", ".", cwd=new, check=True)
    names = [program.name for program in programs]
    before, after = _results(old, names), _results(new, names)
    failures, judged = [], 0
    for program in programs:
        assert not isinstance(before[program.name], str), (before[program.name], program.source)
        fault, count = _judge(program, before[program.name], after[program.name])
        judged += count
        if fault:
            failures.append(
                Failure(*fault, program.source, (new / f"{program.name}.cc").read_text())
            )
    return failures, judged


def _judge_uses(program, text, before, after):
    if isinstance(after, str):
        return "does not compile", after
    if text.count("kept") < program.source.count("kept"):
        return "changed", "a comment is lost"
    for shape, old, new in zip(differential_uses.SHAPES, before, after, strict=True):
        if new == "terminate" or (max(shape) < 100 and old not in (new, "undefined")):
            return "changed", f"{program.uses} at {shape} gave {old}, and now gives {new}"
    return None


def run_uses(seeds, folder):
    """The failures of `safe` fixes, and the number of programs that those edited."""
    programs = [differential_uses.generate(seed) for seed in seeds]
    files = {"tensor.h": TENSOR, "uses.h": differential_uses.SUPPORT} | differential_uses.INCLUDED
    files |= {f"{each.name}.cc": each.source for each in programs}
    old, new = write_tree(folder / "before", files), write_tree(folder / "after", files)
    run_cli("apply", "--no-verify", "--no-cache", "--root", ".", cwd=new, check=True)
    texts = {each.name: (new / f"{each.name}.cc").read_text() for each in programs}
    edited = [each for each in programs if texts[each.name] != each.source]
    names = [each.name for each in edited]
    before, after = (_results(root, names, differential_uses.SHAPES) for root in (old, new))
    failures = []
    for program in edited:
        name = program.name
        assert not isinstance(before[name], str), (before[name], program.source)
        if fault := _judge_uses(program, texts[name], before[name], after[name]):
            failures.append(Failure(*fault, program.source, texts[name]))
    return failures, len(edited)
