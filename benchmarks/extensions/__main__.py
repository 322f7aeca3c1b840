"""Checks and times cpprewrite's rewrite of mmcv and torch-scatter. See README.md beside this file.

Exit status: 0 every target was met, 1 one was missed, 2 an error.
"""

import argparse
import json
import os
import re
import sys
import time
from pathlib import Path

import offline
import toolchain
import variants
from packages import BenchmarkError, variant_names
from tables import print_table

GIB = 1 << 30


def chosen_variants(options) -> list[str]:
    names = variant_names(options.directory)
    wanted = options.variants.split(",") if options.variants else names
    if unknown := set(wanted) - set(names):
        raise BenchmarkError(f"no variant {', '.join(unknown)}; there are {', '.join(names)}")
    return [name for name in names if name in wanted]


def chosen_recipes(options) -> list:
    toolchain.torch_folder()
    from catalogue import RECIPES

    recipes = [recipe for recipe in RECIPES if re.search(options.operators, recipe.name)]
    if not recipes:
        raise BenchmarkError(f"no operator of the catalogue matches {options.operators}")
    return recipes


def prepare(options) -> bool:
    rewrites = dict(text.partition("=")[::2] for text in options.variant or ["rewritten"])
    for name in rewrites:
        if not re.fullmatch("[a-z][a-z0-9]*", name) or name in ("original", "wide"):
            raise BenchmarkError(f"`{name}` cannot name a rewritten variant")
    variants.prepare(options.directory, rewrites)
    return True


def tests(options) -> bool:
    names = dict.fromkeys(["original", *chosen_variants(options)])
    return variants.run_own_tests(options.directory, list(names))


def without_gpu(options) -> bool:
    names = chosen_variants(options)
    if not options.variants:
        names = [name for name in names if name not in ("original", "wide")]
    check = offline.compiles if options.command == "compile" else offline.machine_code
    settings = (options.files, options.together, options.arch, options.jobs)
    return check(options.directory, names, *settings)


def plan(options) -> bool:
    recipes = chosen_recipes(options)
    import planning
    from chunks import has_reference, memory_needed

    variant_names(options.directory)
    operators = planning.reported_operators(options.directory)
    cases = planning.plan(recipes, operators, options.memory * GIB, options.seed)
    rows = [["operator", "verdict", "shape", "GiB", "reference", "sizes"]]
    for case in cases:
        shape = "witness" if case.at_witness else "fall-back"
        memory = memory_needed(case.recipe, case.sizes) // GIB
        reference = "yes" if has_reference(case.recipe, case.sizes) else "NO"
        rows.append([case.recipe.name, case.verdict, shape, memory, reference, case.shape()])
    print_table(rows)
    for case in cases:
        if case.note:
            print(f"The witness of {case.recipe.name} is not used: {case.note}")
    breaking = {name for name, operator in operators.items() if operator["verdict"] == "breaks"}
    left_out = sorted(breaking - {recipe.name for recipe in recipes})
    print(f"{sum(case.at_witness for case in cases)} of {len(breaking)} witnesses can be run.")
    print(f"{len(left_out)} have no recipe: {' '.join(left_out)}")
    return True


def run(options) -> bool:
    stop_at = time.monotonic() + options.seconds
    names = list(dict.fromkeys(["original", *chosen_variants(options)]))
    recipes = chosen_recipes(options)
    import stages
    import torch

    wanted = options.stages.split(",")
    if unknown := set(wanted) - set(stages.STAGES):
        raise BenchmarkError(f"no stage {', '.join(unknown)}; there are {', '.join(stages.STAGES)}")
    query = ["--query-gpu=name,compute_cap,memory.free", "--format=csv,noheader,nounits", "--id=0"]
    answer = toolchain.output_of(toolchain.program("nvidia-smi"), *query)
    device, capability, mebibytes = answer.strip().split(", ")
    out = options.out or options.directory
    out.mkdir(parents=True, exist_ok=True)
    state = stages.Run(
        directory=options.directory,
        out=out,
        variants=names,
        recipes=recipes,
        arch=f"sm_{capability.replace('.', '')}",
        memory=(int(mebibytes) << 20) - 2 * GIB,
        jobs=options.jobs,
        seed=options.seed,
        sample=options.sample,
        stop_at=stop_at,
    )
    state.conclude(f"{device}, PyTorch {torch.__version__}, seed {options.seed}")
    if "build" not in wanted:
        stages.unpack_libraries(state)
    for name in (name for name in stages.STAGES if name in wanted):
        start = time.monotonic()
        print(f"== {name}")
        stages.STAGES[name](state)
        state.conclude(f"({name} took {time.monotonic() - start:.0f} s)")
        report = json.dumps({"summary": state.summary, **state.data}, indent=1)
        (out / f"results-{'-'.join(wanted)}.json").write_text(report)
    print("== summary", *state.summary, sep="\n")
    return not state.missed


def regex(text: str) -> str:
    try:
        return re.compile(text).pattern
    except re.error as error:
        raise argparse.ArgumentTypeError(f"not a regular expression: {error}") from error


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(description=__doc__)
    commands = top.add_subparsers(dest="command", required=True)
    sub = {}
    for name, action, purpose in (
        ("prepare", prepare, "download the packages and write their variants"),
        ("plan", plan, "show the shape of each large run"),
        ("tests", tests, "run the tests that the source distributions ship"),
        ("compile", without_gpu, "compile the changed files"),
        ("sass", without_gpu, "compare each kernel's machine code with the original's"),
        ("run", run, "build, check and time on a GPU"),
    ):
        sub[name] = commands.add_parser(name, help=purpose)
        sub[name].add_argument("directory", type=lambda text: Path(text).resolve())
        sub[name].set_defaults(action=action)

    def option(names: str, flag: str, **settings) -> None:
        for name in names.split():
            sub[name].add_argument(flag, **settings)

    option("prepare", "--variant", action="append", metavar="NAME[=FLAGS]")
    option("tests compile sass run", "--variants", metavar="NAME,NAME")
    option("compile sass run", "--jobs", type=int, default=len(os.sched_getaffinity(0)))
    option("compile sass", "--files", type=regex, default="", metavar="REGEX")
    option("compile sass", "--together", action="store_true", help="several files at a time")
    option("compile sass", "--arch", default="sm_90")
    option("plan run", "--operators", type=regex, default="", metavar="REGEX")
    option("plan run", "--seed", type=int, default=0)
    option("plan", "--memory", type=int, default=77, metavar="GIB")
    option("run", "--stages", default="build,same,timing,large,sound,code")
    option("run", "--sample", type=int, help="most large runs of the stage `large`")
    option("run", "--seconds", type=float, default=3600, help="stop GPU work after this long")
    option("run", "--out", type=Path, help="folder for the results and the built libraries")
    return top


def main() -> int:
    options = parser().parse_args()
    sys.stdout.reconfigure(line_buffering=True)
    try:
        return 0 if options.action(options) else 1
    except BenchmarkError as error:
        print(f"error: {error}", file=sys.stderr)
        return 2


if __name__ == "__main__":
    sys.exit(main())
