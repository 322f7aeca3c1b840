"""Times `check`, `diff` and `server` beside ast-grep and clang-tidy, on Paddle's headers.

Needs `pip install ast-grep-cli clang-tidy`, and for clang-tidy the headers of Eigen, glog and
OpenBLAS. Wall times mean little unless the machine is idle.
"""

import argparse
import json
import os
import platform
import random
import shutil
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from corpora import paddle_headers
from editing import typed_into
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


def median_run(runs: Sequence[Run]) -> Run:
    return sorted(runs, key=lambda one: one.cpu)[len(runs) // 2]


def mean_run(runs: Sequence[Run]) -> Run:
    return Run(*(statistics.mean(run[n] for run in runs) for n in range(3)), 0, b"", b"")


def ast_grep(tree: Path, scratch: Path) -> Callable[[], Run]:
    (scratch / "rules").mkdir()
    for name, rule in AST_GREP_RULES.items():
        document = {"id": name, "language": "cpp", "rule": rule}
        (scratch / "rules" / f"{name}.yml").write_text(json.dumps(document))
    config = {"ruleDirs": ["rules"], "languageGlobs": {"cpp": ["*.h", "*.cuh", "*.cu"]}}
    (scratch / "sgconfig.yml").write_text(json.dumps(config))
    command = [program("ast-grep"), "scan", "-c", scratch / "sgconfig.yml", "--json=stream", "."]
    return lambda: measured(*command, cwd=tree, scratch=scratch)


def row(name: str, run: Run, outcome: str = "") -> None:
    print(
        f"| {name} | {run.wall:.2f} | {run.cpu:.2f} | {run.megabytes:.0f} | {outcome} |", flush=True
    )


def verdict(ratios: Sequence[float], limit: float, of: str) -> str:
    ratio = statistics.median(ratios)
    spread = f" ({min(ratios):.2f} to {max(ratios):.2f})" * (len(ratios) > 1)
    return f"{ratio:.2f} x {of}{spread}; target {limit}: {'met' if ratio <= limit else 'MISSED'}"


def clang_tidy(headers: Sequence[Path], tree: Path, scratch: Path) -> None:
    tidy = [program("clang-tidy"), "--quiet", f"--checks={CLANG_TIDY_CHECKS}"]
    runs = [
        measured(*tidy, header, "--", *PADDLE_FLAGS.split(), cwd=tree, scratch=scratch)
        for header in headers
    ]
    failed = sum(run.status for run in runs)
    row("clang-tidy, one header", mean_run(runs), f"mean of {len(runs)}; {failed} did not compile")


def percentile(values: Sequence[float], rank: int) -> float:
    return sorted(values)[min(len(values) - 1, len(values) * rank // 100)]


def server(tree: Path, scratch: Path, rival: Callable[[], Run], edits: int) -> None:
    """Types into every header of about 1,000 lines that defines a kernel, all open at once."""
    texts = {file: file.read_bytes() for file in sorted(tree.rglob("*.h"))}
    files = [f for f, t in texts.items() if b"__global__" in t and 900 <= t.count(b"\n") <= 1200]
    before = rival()
    typing = typed_into(files, tree, scratch, edits)
    wall = statistics.mean([before.wall, rival().wall])
    print(f"\nThe server: {edits:,} edits in {len(files)} files; ast-grep takes {wall:.2f} s")
    print("| From an edit to | Median s | 95th percentile s | |\n|---|---|---|---|")
    for name, seconds, limit in (
        ("Its diagnostics", typing.answers, 0.1),
        ("The end of all analysis", typing.settlings, None),
    ):
        if not seconds:
            continue
        slow = percentile(seconds, 95)
        outcome = verdict([slow / wall], limit, "ast-grep's wall") if limit else ""
        print(f"| {name} | {percentile(seconds, 50):.3f} | {slow:.3f} | {outcome} |")
    sizes = ", ".join(f"{megabytes:.0f}" for megabytes in typing.megabytes)
    print(f"Resident MB after each tenth of the edits: {sizes}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=7, help="times to take each ratio")
    parser.add_argument("--sample", type=int, default=5, help="headers for clang-tidy; 0 skips it")
    parser.add_argument("--copies", type=int, default=10, help="for the large tree; 0 skips it")
    parser.add_argument("--every", type=int, default=1, help="copy only one header in so many")
    parser.add_argument("--edits", type=int, default=1000, help="for the server; 0 skips it")
    parser.add_argument("--only-server", action="store_true", help="skip all the commands")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        tree = Path(shutil.copytree(paddle_headers(), scratch / "tree"))
        kernels = sorted(p.relative_to(tree) for p in tree.glob("paddle/phi/kernels/impl/*.h"))
        edits = random.Random(1)

        def check(*arguments: object, cwd: Path = tree) -> Run:
            return measured(CPPREWRITE, "check", *arguments, cwd=cwd, scratch=scratch)

        def cold_check(cwd: Path = tree) -> Run:
            shutil.rmtree(scratch / "cache", ignore_errors=True)
            return check(cwd=cwd)

        def cold_diff() -> Run:
            shutil.rmtree(scratch / "cache", ignore_errors=True)
            return measured(CPPREWRITE, "diff", "--fixes", "all", cwd=tree, scratch=scratch)

        def after_an_edit(*, only_that_file: bool) -> Run:
            header = edits.choice(kernels)
            added = f"inline int added_{time.time_ns()}(const long& n) {{ return 0; }}\n"
            (tree / header).write_bytes(added.encode() + (tree / header).read_bytes())
            return check(*[header] * only_that_file)

        print(f"Python {platform.python_version()}; load before the run: {os.getloadavg()[0]:.1f}")
        compile_bytecode(scratch)
        rival, rounds = ast_grep(tree, scratch), []
        if options.edits:
            server(tree, scratch, rival, options.edits)
        if options.only_server:
            return
        print("\n| Run | Wall s | CPU s | Peak MB | |\n|---|---|---|---|---|")
        # A shared machine's speed drifts, so each ratio is of runs that follow one another.
        for _ in range(options.rounds):
            diff = cold_diff()
            before, cold, after, warm = rival(), cold_check(), rival(), check()
            assert warm.stdout == cold.stdout, "the cache changed the output"
            hook, whole = (after_an_edit(only_that_file=alone) for alone in (True, False))
            rounds.append((before, cold, after, warm, hook, whole, diff))
        befores, colds, afters, warms, hooks, wholes, diffs = zip(*rounds, strict=True)

        matches = len(befores[0].stdout.splitlines())
        row("ast-grep, five rules", median_run(befores + afters), f"{matches:,} matches")
        ratios = [2 * cold.cpu / (before.cpu + after.cpu) for before, cold, after, *_ in rounds]
        row("Cold", median_run(colds), verdict(ratios, 3, "ast-grep's CPU"))
        ratios = [diff.cpu / cold.cpu for diff, cold in zip(diffs, colds, strict=True)]
        row(
            "Cold `diff --fixes all`", median_run(diffs), verdict(ratios, 1.5, "a cold check's CPU")
        )
        for name, runs, limit in (
            ("Nothing changed", warms, 0.2),
            ("One file changed, that file", hooks, 0.25),
            ("One file changed, whole tree", wholes, 0.25),
        ):
            ratios = [run.wall / after.wall for run, after in zip(runs, afters, strict=True)]
            row(name, median_run(runs), verdict(ratios, limit, "ast-grep's wall"))
        if options.sample:
            clang_tidy(random.Random(0).sample(kernels, options.sample), tree, scratch)

        if options.copies:
            headers = sorted(p.relative_to(tree) for p in tree.rglob("*") if p.is_file())
            for header in headers[:: options.every]:
                for number in range(options.copies):
                    copy = scratch / "large" / f"copy{number}" / header
                    copy.parent.mkdir(parents=True, exist_ok=True)
                    shutil.copy(tree / header, copy)
            # One short run is no match for a long one, which averages the drift out.
            copies = sorted((scratch / "large").iterdir())
            alone = [cold_check(copy) for copy in copies[::2]]
            large = cold_check(scratch / "large")
            alone += [cold_check(copy) for copy in copies[1::2]]
            small = mean_run(alone)
            row(f"Cold, one header in {options.every}", small, f"mean of {len(alone)}")
            outcome = verdict([large.cpu / small.cpu], round(1.1 * options.copies, 1), "that CPU")
            row(f"Cold, {options.copies} copies of those", large, outcome)


if __name__ == "__main__":
    main()
