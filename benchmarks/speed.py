"""Times `cpprewrite check` beside ast-grep and clang-tidy, on Paddle's headers.

Needs `pip install ast-grep-cli clang-tidy`, and for clang-tidy the headers of Eigen, glog and
OpenBLAS. Wall times mean little unless the machine is idle; if it is not, pass --busy.
"""

import argparse
import json
import os
import random
import shutil
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from corpora import paddle_headers
from measuring import CPPREWRITE, Run, compile_bytecode, measured

SIZE_CALL = {"kind": "call_expression", "regex": r"(numel|size|dims|strides)\(\)$"}
PRODUCT = {"pattern": "$A * $B"}
INT_TYPE = {"field": "type", "regex": "^(unsigned )?int$"}
WIDE_TYPE = {"field": "type", "regex": "^(int64_t|size_t)$"}


def holding(rule: dict) -> dict:
    return {"has": {"stopBy": "end", **rule}}


# As near as a matcher without types comes to each of our five rules.
AST_GREP_RULES = {
    "narrowing": {"kind": "declaration", "all": [{"has": INT_TYPE}, holding(SIZE_CALL)]},
    "product-overflow": {"kind": "declaration", "all": [{"has": WIDE_TYPE}, holding(PRODUCT)]},
    "thread-index": {"pattern": "blockIdx.$AXIS * blockDim.$AXIS"},
    "loop-counter": {
        "kind": "for_statement",
        "all": [
            {"has": {"field": "initializer", "has": INT_TYPE}},
            {"has": {"field": "condition", **holding(SIZE_CALL)}},
        ],
    },
    "launch-dims": {"kind": "declaration", "has": {"field": "type", "regex": "^dim3$"}},
}
CLANG_TIDY_CHECKS = (
    "-*,bugprone-narrowing-conversions,bugprone-implicit-widening-of-multiplication-result,"
    "bugprone-misplaced-widening-cast,bugprone-too-small-loop-variable"
)
PADDLE_FLAGS = (
    "-x c++ -std=c++17 -I. -I/usr/include/eigen3 -DPADDLE_USE_OPENBLAS -include climits "
    "-include glog/logging.h -include paddle/phi/backends/cpu/cpu_context.h "
    "-include paddle/phi/core/tensor_utils.h"
)


def program(name: str) -> str:
    found = shutil.which(
        name, path=f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    )
    return found or sys.exit(f"{name} is missing: pip install ast-grep-cli clang-tidy")


def median_run(run: Callable[[], Run], times: int) -> Run:
    return sorted((run() for _ in range(times)), key=lambda one: one.cpu)[times // 2]


def ast_grep(tree: Path, scratch: Path) -> Run:
    (scratch / "rules").mkdir()
    for name, rule in AST_GREP_RULES.items():
        document = {"id": name, "language": "cpp", "rule": rule}
        (scratch / "rules" / f"{name}.yml").write_text(json.dumps(document))
    config = {"ruleDirs": ["rules"], "languageGlobs": {"cpp": ["*.h", "*.cuh", "*.cu"]}}
    (scratch / "sgconfig.yml").write_text(json.dumps(config))
    command = [program("ast-grep"), "scan", "-c", scratch / "sgconfig.yml", "--json=stream", "."]
    return median_run(lambda: measured(*command, cwd=tree, scratch=scratch), 3)


def row(name: str, run: Run, outcome: str = "") -> None:
    print(
        f"| {name} | {run.wall:.2f} | {run.cpu:.2f} | {run.megabytes:.0f} | {outcome} |", flush=True
    )


def verdict(ratio: float, limit: float, of: str) -> str:
    return f"{ratio:.2f} x {of}; target {limit}: {'met' if ratio <= limit else 'MISSED'}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sample", type=int, default=5, help="headers for clang-tidy; 0 skips it")
    parser.add_argument("--copies", type=int, default=10, help="for the large tree; 0 skips it")
    parser.add_argument("--every", type=int, default=1, help="copy only one header in so many")
    parser.add_argument("--busy", action="store_true", help="judge by CPU time alone")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        tree = Path(shutil.copytree(paddle_headers(), scratch / "tree"))
        kernels = sorted(p.relative_to(tree) for p in tree.glob("paddle/phi/kernels/impl/*.h"))

        def check(*arguments: object, cwd: Path = tree) -> Run:
            return measured(CPPREWRITE, "check", *arguments, cwd=cwd, scratch=scratch)

        print(f"Load before the run: {os.getloadavg()[0]:.1f}")
        print("| Run | Wall s | CPU s | Peak MB | |\n|---|---|---|---|---|")
        rival = ast_grep(tree, scratch)
        row("ast-grep, five rules", rival, f"{len(rival.stdout.splitlines()):,} matches")
        if options.sample:
            tidy = [program("clang-tidy"), "--quiet", f"--checks={CLANG_TIDY_CHECKS}"]
            runs = [
                measured(*tidy, header, "--", *PADDLE_FLAGS.split(), cwd=tree, scratch=scratch)
                for header in random.Random(0).sample(kernels, options.sample)
            ]
            mean = Run(*(statistics.mean(run[n] for run in runs) for n in range(3)), 0, b"", b"")
            failed = sum(run.status for run in runs)
            row("clang-tidy, one header", mean, f"mean of {len(runs)}; {failed} did not compile")

        compile_bytecode(scratch)
        cold = check()
        row("Cold", cold, verdict(cold.cpu / rival.cpu, 5, "ast-grep's CPU"))

        def against_wall(run: Run, limit: float) -> str:
            """On idle cores, our wall time is about our CPU time, and ast-grep's its share."""
            if not options.busy:
                return verdict(run.wall / rival.wall, limit, "ast-grep's wall")
            cores = os.cpu_count() or 1
            return verdict(run.cpu / (rival.cpu / cores), limit, f"ast-grep's CPU / {cores}")

        warm = median_run(check, 5)
        assert warm.stdout == cold.stdout, "the cache changed the output"
        row("Nothing changed", warm, against_wall(warm, 0.5))

        edited = iter(random.Random(1).sample(kernels, 14))

        def after_an_edit(*, only_that_file: bool) -> Run:
            header = next(edited)
            added = f"inline int added_{time.time_ns()}(const long& n) {{ return 0; }}\n"
            (tree / header).write_bytes(added.encode() + (tree / header).read_bytes())
            return check(*[header] * only_that_file)

        hook = median_run(lambda: after_an_edit(only_that_file=True), 9)
        row("One file changed, that file", hook, against_wall(hook, 0.25))
        whole = median_run(lambda: after_an_edit(only_that_file=False), 5)
        row("One file changed, whole tree", whole, against_wall(whole, 0.25))

        if options.copies:
            headers = sorted(p.relative_to(tree) for p in tree.rglob("*") if p.is_file())
            for header in headers[:: options.every]:
                for number in range(options.copies):
                    copy = scratch / "large" / f"copy{number}" / header
                    copy.parent.mkdir(parents=True, exist_ok=True)
                    shutil.copy(tree / header, copy)
            small = check(cwd=scratch / "large" / "copy0") if options.every > 1 else cold
            row(f"Cold, one header in {options.every}", small)
            large = check(cwd=scratch / "large")
            outcome = verdict(large.cpu / small.cpu, round(1.1 * options.copies, 1), "that CPU")
            row(f"Cold, {options.copies} copies of those", large, outcome)


if __name__ == "__main__":
    main()
