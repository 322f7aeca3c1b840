"""Times extreme sources at two sizes. Linear time shows as a ratio near 1."""

import argparse
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from cpprewrite.engine.analysis.analysis import Analysis
from cpprewrite.engine.config.settings import Settings
from cpprewrite.engine.fixing.rewriting import rewrite

GROWTH = 4


def function(body: str) -> str:
    return (
        "#include <cstdint>\n#include <vector>\n"
        f"static void f(const std::vector<float>& v, float* p, int a, int b) {{\n{body}\n}}\n"
    )


def kernel(body: str) -> str:
    return (
        "__global__ void k(float* p, int b) {\n"
        f"  int i = blockIdx.x * blockDim.x + threadIdx.x;\n{body}\n}}\n"
    )


def lines(count: int, line: str) -> str:
    return "\n".join(line.format(n=n, next=n + 1) for n in range(count))


# Each has its full size, and makes the source for a size.
SHAPES: dict[str, tuple[int, Callable[[int], str]]] = {
    "sum": (2_000, lambda n: function(f"int n = {' + '.join(['v.size()'] * n)}; p[n] = 0;")),
    "product": (2_000, lambda n: function(f"p[{' * '.join(['a'] * n)}] = 0;")),
    "sum-of-products": (2_000, lambda n: function(f"p[{' + '.join(['a * b'] * n)}] = 0;")),
    "conjunction": (2_000, lambda n: function(f"if ({' && '.join(['a * b < 9'] * n)}) p[a] = 0;")),
    "parentheses": (2_000, lambda n: function(f"int n = {'(' * n}v.size(){')' * n};")),
    "else-if": (2_000, lambda n: function(lines(n, "if (a == {n}) p[a * b] = 0; else") + ";")),
    "literals": (2_000, lambda n: function(f"p[a{' + 7' * n}] = 0;")),
    "subscripts": (2_000, lambda n: function(f"p[a{' + dims[2] * b' * n}] = 0;")),
    "ternaries": (2_000, lambda n: function(f"p[{lines(n, 'a == {n} ? a * b :')} 0] = 0;")),
    "calls": (2_000, lambda n: function(f"int n = {'g(7, ' * n}v.size(){')' * n};")),
    "arguments": (2_000, lambda n: function(f"g({lines(n, 'a * b + {n}, ')}v.size());")),
    "methods": (2_000, lambda n: function(f"int n = v{'.at(7)' * n}.size();")),
    "stream": (2_000, lambda n: function(f"std::cout{' << a * 7' * n};")),
    "cases": (20_000, lambda n: function(f"switch (a) {{{lines(n, 'case {n}: p[a * b] = 7;')}}}")),
    "statements": (20_000, lambda n: function(lines(n, "  p[{n}] = p[a] + {n};"))),
    "axes": (20_000, lambda n: function(lines(n, "  p[a] = dims[{n}] * strides[{n}];"))),
    "findings": (20_000, lambda n: function(lines(n, "  int n{n} = v.size(); p[n{n}] = 0;"))),
    "one-variable": (20_000, lambda n: function("int n = v.size();\n" + lines(n, "  p[n] = {n};"))),
    "reassigned": (20_000, lambda n: function("int n = 0;\n" + lines(n, "  n += v.size();"))),
    "chain": (
        20_000,
        lambda n: function("int n0 = v.size();\n" + lines(n, "  int n{next} = n{n} + 1;")),
    ),
    "comments": (20_000, lambda n: function(lines(n, "  p[a] = 0;  // p[{n}] = g(a);"))),
    "branches": (20_000, lambda n: function(lines(n // 3, "#if A{n}\n  p[a * b] = 7;\n#endif"))),
    "loops": (
        20_000,
        lambda n: function(lines(n, "  for (int i = 0; i < v.size(); ++i) p[i] = 0;")),
    ),
    "lambdas": (20_000, lambda n: function(lines(n, "  g([&] {{ p[a * b] = 7; }});"))),
    "kernel": (20_000, lambda n: kernel(lines(n, "  p[i * b + {n}] = 0.5 * p[i];"))),
    "guards": (20_000, lambda n: function(lines(n, "  if (a == {n}) return; p[a * b] = 0;"))),
}


def cpu_seconds(source: str, select: str) -> tuple[float, str]:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "extreme.cc").write_text(source)
        start = time.process_time()
        settings = Settings(Path(folder), select=(select,), fixes="all", jobs=1, cache=False)
        result = rewrite(Analysis(settings))
        seconds = time.process_time() - start
    refusal = "".join(gap.reason or "did not parse" for gap in result.report.unparsed[:1])
    return seconds, refusal or f"{len(result.report.findings):,} findings"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shapes", nargs="*", help=f"default: {', '.join(SHAPES)}")
    parser.add_argument("--scale", type=float, default=1, help="of the full sizes")
    parser.add_argument("--select", default="all")
    options = parser.parse_args()
    cpu_seconds(function("int n = v.size();"), options.select)
    print(f"| Shape | Size | CPU s | Time a unit, against 1/{GROWTH} the size | |")
    print("|---|---|---|---|---|")
    for name in options.shapes or SHAPES:
        full, source = SHAPES[name]
        size = int(full * options.scale)
        small, _ = cpu_seconds(source(size // GROWTH), options.select)
        large, outcome = cpu_seconds(source(size), options.select)
        ratio = large / small / GROWTH
        print(f"| {name} | {size:,} | {large:.2f} | {ratio:.1f} | {outcome} |", flush=True)


if __name__ == "__main__":
    main()
