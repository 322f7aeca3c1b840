"""Runs generated functions: each value lies in its interval, and no proved site ever wraps."""

import random
import subprocess
from collections import defaultdict

from cpprewrite.semantics.bounds.estimates import Estimates
from cpprewrite.semantics.graph.body import Demand
from cpprewrite.semantics.graph.program import Program
from cpprewrite.semantics.hazards.obligations import Obligations
from cpprewrite.semantics.project.view import ProjectView
from cpprewrite.semantics.typesys.facts import Facts
from support import analysis_of, write_tree

FUNCTIONS = 120
INPUTS = [1, 2, 3, 7, 100, 1023, 46341, 70000, 2**31 - 1]
NUMBERS = [1, 2, 3, 4, 7, 32, 255, 1024, 65536]
# `seen` ends a run at the first value that differs from the exact one.
DRIVER = """
#include <algorithm>
#include <cstdint>
#include <cstdio>
struct Wrapped {};
static int64_t budget;
static void seen(int line, int64_t value, __int128 exact) {
  if (value != exact) printf("%d wrapped\\n", line);
  else if (budget > 3960 || budget % 500 == 0) printf("%d %ld\\n", line, value);
  if (value != exact || --budget < 0) throw Wrapped();
}
#include "generated.cc"
int main() {
  for (auto* function : {FUNCTIONS})
    for (auto& in : std::initializer_list<std::initializer_list<int64_t>>{INPUTS}) {
      budget = 4000;
      try { function(in.begin()[0], in.begin()[1], in.begin()[2]); } catch (...) {}
    }
}
"""


class Generator:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.lines = [
            "static int64_t half(int64_t n) { return n > 9 ? n / 2 : n; }",
            "static void grow(int64_t& n, int64_t by) { if (by > 100) throw 1; n += by; }",
        ]

    def function(self, name):
        self.lines.append(f"void {name}(int a, int b, int64_t c) {{")
        self.block({"a": "int", "b": "int", "c": "int64_t"}, depth=0)
        self.lines.append("}")

    def operand(self, names):
        return self.random.choice([*names, *names, str(self.random.choice(NUMBERS))])

    def test(self, names):
        left, right = self.random.choice(list(names)), self.operand(names)
        if self.random.random() < 0.3:
            left = f"(int64_t){left} % 70000 * {self.operand(names)} % 9000000000"
        return f"{left} {self.random.choice(['<', '<=', '>', '>=', '==', '!='])} {right}"

    def value(self, names):
        """In C's types, and exactly."""
        left, right = self.random.choice(list(names)), self.operand(names)
        op = self.random.choice("+-***/%&m?h>")
        if op in "+-*&":
            return f"{left} {op} {right}", f"(__int128){left} {op} {right}"
        text = {
            "m": f"std::{self.random.choice(['min', 'max'])}<int64_t>({left}, {right})",
            "?": f"({self.test(names)} ? {left} : {right})",
            "h": f"half({left})",
            ">": f"({left} >> {self.random.randrange(1, 9)})",
        }.get(op, f"({right} > 0 ? {left} {op} {right} : 0)")
        return text, text

    def observe(self, name, statement, exact):
        number = len(self.lines) + 1
        self.lines.append(
            f"{{ __int128 exact = {exact}; {statement}; seen({number}, {name}, exact); }}"
        )

    def block(self, outer, depth):
        names = dict(outer)
        for _ in range(self.random.randint(2, 6 - depth)):
            kind, number = self.random.random(), len(self.lines) + 1
            if kind < 0.45 or depth > 1:
                type_, (text, exact) = self.random.choice(["int", "int64_t"]), self.value(names)
                self.lines.append(
                    f"{type_} v{number} = {text}; seen({number}, v{number}, {exact});"
                )
                names[f"v{number}"] = type_
            elif kind < 0.65:
                self.write(names)
            elif kind < 0.75:
                is_in_loop = any(name[0] == "i" for name in names)
                jump = self.random.choice(["break", "continue"]) if is_in_loop else "return"
                self.lines.append(f"if ({self.test(names)}) {jump};")
            elif kind < 0.87:
                self.lines.append(f"if ({self.test(names)}) {{")
                self.block(names, depth + 1)
                self.lines.append("} else {")
                self.block(names, depth + 1)
                self.lines.append("}")
            else:
                self.loop(names, depth)

    def write(self, names):
        name = self.random.choice([each for each in names if each[0] != "i"])
        if names[name] == "int64_t" and self.random.random() < 0.3:
            by = self.operand(names)
            self.observe(name, f"grow({name}, {by})", f"(__int128){name} + {by}")
        elif self.random.random() < 0.5:
            op, by = self.random.choice("+-*/"), self.random.choice(NUMBERS)
            by = self.operand(names) if op != "/" else by
            self.observe(name, f"{name} {op}= {by}", f"(__int128){name} {op} {by}")
        else:
            text, exact = self.value(names)
            self.observe(name, f"{name} = {text}", exact)

    def loop(self, names, depth):
        counter, bound = f"i{len(self.lines) + 1}", self.operand(names)
        head = self.random.choice(
            [f"= 0; {counter} < {bound}; {counter} += {self.random.choice(NUMBERS)}",
             f"= {bound}; {counter} > 0; {counter} /= 2"]
        )  # fmt: skip
        number = len(self.lines) + 1
        self.lines.append(
            f"for (int64_t {counter} {head}) {{ seen({number}, {counter}, {counter});"
        )
        self.block(names | {counter: "int64_t"}, depth + 1)
        self.lines.append("}")


def observations(root):
    chooser = random.Random(1)
    inputs = [
        chooser.choices(INPUTS, k=2) + chooser.choices([*INPUTS, 2**33], k=1) for _ in range(40)
    ]
    listed = ", ".join("{%d, %d, %d}" % tuple(each) for each in inputs)  # noqa: UP031
    driver = DRIVER.replace("FUNCTIONS", ", ".join(f"f{n}" for n in range(FUNCTIONS)))
    (root / "driver.cpp").write_text(driver.replace("INPUTS", listed))
    subprocess.run(["g++", "-w", "-fwrapv", "driver.cpp", "-o", "driver"], cwd=root, check=True)
    (root / "driver.cpp").unlink()
    output = subprocess.run([root / "driver"], capture_output=True, check=True, text=True).stdout
    found = defaultdict(set)
    for line in set(output.splitlines()):
        number, value = line.split()
        found[int(number)].add(value if value == "wrapped" else int(value))
    return found


def faults(root, seed):
    generator = Generator(seed)
    for number in range(FUNCTIONS):
        generator.function(f"f{number}")
    write_tree(root, {"generated.cc": "\n".join(generator.lines) + "\n"})
    observed = observations(root)
    view = ProjectView(analysis_of(root).project, "generated.cc")
    facts, file = Facts(view), view.open("generated.cc")
    estimates, obligations = facts.provider(Estimates), facts.provider(Obligations)
    found, judged = [], 0
    for call in file.find(frozenset({"call_expression"})):
        if call.children[0].code != "seen":
            continue
        values = observed[call.line]
        estimate = estimates.value(call.children[-1].children[1])
        judged += bool(values)
        if outside := [v for v in values - {"wrapped"} if not estimate.low <= v <= estimate.high]:
            found.append(f"{call.line}: {outside[0]} is not in {estimate[:2]}")
        body = facts.provider(Program).body_around(call)
        sites = [s for s in body.sites if s.node.line == call.line and not call.contains(s.node)]
        sites = [s for s in sites if s.demand in (Demand.PRODUCT, Demand.CONVERSION)]
        is_positive = estimate.low >= 0 and all(estimates.value(s.node).low >= 0 for s in sites)
        goals = ((obligations.goal(s.term, s.limit, s.path), s.term) for s in sites)
        is_proved = sites and all(obligations.holds_locally(*goal) for goal in goals)
        if "wrapped" in values and is_positive and is_proved:
            found.append(f"{call.line}: it wraps, but is proved")
    return found, judged


def test_observed_values_lie_in_their_intervals_and_proved_sites_never_wrap(tmp_path):
    found, judged = faults(tmp_path, seed=1)
    assert found == []
    assert judged > 4 * FUNCTIONS
