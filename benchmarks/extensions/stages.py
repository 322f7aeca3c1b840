"""The stages of a run on a GPU. Each prints a table, and records its data and its summary."""

import statistics
import tarfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from building import build_all, is_built, library_path
from calling import operator
from checking import Outcome, check
from chunks import memory_needed
from isolation import Job, run_batches
from offline import compared, disassembled
from packages import PACKAGES, BenchmarkError, kernel_names
from planning import SOUND, Case, plan, reported_operators, sampled
from recipes import Recipe
from tables import print_table
from timing import ROUNDS, time_kernels

MAX_RATIO, MAX_MEAN_RATIO, LEAST_KERNELS = 1.03, 1.01, 30
WITNESS_SAMPLE, LEAST_BROKEN, SOUND_SAMPLE, LEAST_FIXED = 30, 0.9, 10, 20
NOISE = "original again"
PHASE_SECONDS = 25
FAILURES = ("wrong", "crashed")


@dataclass
class Run:
    directory: Path
    out: Path
    variants: list[str]
    recipes: list[Recipe]
    arch: str
    memory: int
    jobs: int
    seed: int
    sample: int | None
    stop_at: float
    data: dict = field(default_factory=dict)
    summary: list[str] = field(default_factory=list)
    missed: bool = False

    def conclude(self, text: str, met: bool = True) -> None:
        self.summary.append(text if met else f"MISSED: {text}")
        self.missed |= not met

    def built(self, recipe: Recipe) -> list[str]:
        """The variants that have the operator. The others are no use without the original."""
        place = (recipe.package, recipe.stem)
        exist = [v for v in self.variants if is_built(self.directory, v, *place)]
        return exist if "original" in exist else []

    def rewrites(self) -> list[str]:
        return [variant for variant in self.variants if variant not in ("original", "wide")]

    def checking(self, variant: str, recipe: Recipe, sizes: dict) -> Job:
        def work(announce):
            functions = (operator(self.directory, name, recipe) for name in (variant, "original"))
            return check(*functions, recipe, sizes, announce=announce)

        return Job(work, memory_needed(recipe, sizes))

    def results(self, jobs: list[Job], batches: list[list[int]]) -> list:
        found = dict(run_batches(jobs, batches, self.memory, PHASE_SECONDS, self.stop_at))
        return [found.get(number, Outcome("not run", "out of time")) for number in range(len(jobs))]


def label(recipe: Recipe) -> str:
    source = recipe.parameters.get("src")
    return f"{recipe.name}[{source.axes}]" if source else recipe.name


def build(run: Run) -> None:
    stems = {p: sorted({r.stem for r in run.recipes if r.package is p}) for p in PACKAGES}
    stems = {package: names for package, names in stems.items() if names}
    builds = build_all(run.directory, run.variants, stems, run.arch, run.jobs)
    originals = {each.package: each for each in builds if each.variant == "original"}
    run.data["build"] = []
    for each in builds:
        name, before = f"{each.package.name}, {each.variant}", originals[each.package]
        run.data["build"].append([name, each.cpu_seconds, each.size, each.errors])
        if each.errors:
            run.conclude(f"{name} does not build:\n" + "\n".join(each.errors), met=False)
        elif not before.errors:
            run.conclude(
                f"{name}: builds in {each.cpu_seconds:.0f} CPU s"
                f" ({each.cpu_seconds / before.cpu_seconds:.3f}), to {each.size} bytes"
                f" ({each.size / before.size:.3f})"
            )
    for variant in run.variants:
        with tarfile.open(run.out / f"libraries-{variant}.tar.gz", "w:gz", compresslevel=3) as tar:
            for path in run.directory.glob(f"libraries/{variant}-*"):
                tar.add(path, f"libraries/{path.name}")


def unpack_libraries(run: Run) -> None:
    """Takes up the archives of an earlier `build`, which may have run on another machine."""
    if not (run.directory / "libraries").exists():
        for archive in run.directory.glob("libraries-*.tar.gz"):
            with tarfile.open(archive) as tar:
                tar.extractall(run.directory, filter="data")
    for variant in run.variants:
        if not any(run.directory.glob(f"libraries/{variant}-*.so")):
            raise BenchmarkError(f"{variant} is not built; run the stage `build`")


def same(run: Run) -> None:
    """On the original this tests the recipe too: the whole must agree with its chunks."""
    pairs = [(recipe, variant) for recipe in run.recipes for variant in run.built(recipe)]
    jobs = [run.checking(variant, recipe, recipe.at("ordinary")) for recipe, variant in pairs]
    outcomes = run.results(jobs, [list(range(start, len(jobs), 3)) for start in range(3)])
    rows = [[label(r), variant, *o] for (r, variant), o in zip(pairs, outcomes, strict=True)]
    run.data["same"] = rows
    print_table([row for row in rows if row[2] != "right"])
    for variant in run.variants:
        kinds = [row[2] for row in rows if row[1] == variant]
        text = f"{variant}: right in {kinds.count('right')} of {len(kinds)} ordinary calls"
        run.conclude(text, set(kinds) == {"right"})


def timing(run: Run) -> None:
    recipes = [recipe for recipe in run.recipes if recipe.timed and run.built(recipe)]
    kernels = {p: kernel_names(p.root(run.directory, "original")) for p in PACKAGES}

    def work(recipe, announce):
        functions = {name: operator(run.directory, name, recipe) for name in run.built(recipe)}
        functions[NOISE] = functions["original"]
        return time_kernels(functions, recipe, kernels[recipe.package])

    jobs = [Job(partial(work, recipe)) for recipe in recipes]
    found = {}
    for recipe, result in zip(recipes, run.results(jobs, [list(range(len(jobs)))]), strict=True):
        if isinstance(result, Outcome) or not result:
            run.conclude(f"{label(recipe)} was not timed: {result or 'no kernel'}", met=False)
            continue
        # A kernel that several operators launch counts once.
        for kernel, times in result.items():
            found.setdefault(kernel, times | {"operator": label(recipe)})
    run.data["timing"] = found
    columns = [*run.variants[1:], NOISE]
    rows = [["kernel", "original, us", *columns]]
    for kernel, times in found.items():
        ratios = (times["ratios"].get(variant) for variant in columns)
        rows.append([kernel, f"{times['microseconds']:.0f}", *(r and f"{r:.3f}" for r in ratios)])
    print_table(rows)
    print(f"Median ratios to the original over {ROUNDS} interleaved rounds.")
    for variant in columns:
        ratios = {k: ratio for k in found if (ratio := found[k]["ratios"].get(variant))}
        if not ratios:
            run.conclude(f"{variant}: no kernel was timed", met=False)
            continue
        mean, worst = statistics.geometric_mean(ratios.values()), max(ratios, key=ratios.get)
        slow = sum(ratio > MAX_RATIO for ratio in ratios.values())
        met = mean <= MAX_MEAN_RATIO and not slow and len(ratios) == len(found) >= LEAST_KERNELS
        run.conclude(
            f"{variant}: {len(ratios)} of {len(found)} kernels, geometric mean {mean:.3f},"
            f" worst {ratios[worst]:.3f} ({worst}), {slow} over {MAX_RATIO}",
            met or variant not in run.rewrites(),
        )


def tally(kinds) -> str:
    return ", ".join(f"{count} {kind}" for kind, count in Counter(kinds).most_common()) or "none"


def at_large_shapes(run: Run, pairs: list[tuple[Case, str]]) -> list[Outcome]:
    jobs = [run.checking(variant, case.recipe, case.sizes) for case, variant in pairs]
    fitting = [number for number, job in enumerate(jobs) if job.memory <= run.memory]
    outcomes = run.results(jobs, [[number] for number in fitting])
    for number, job in enumerate(jobs):
        if number not in fitting:
            outcomes[number] = Outcome("no room", f"needs {job.memory / 2**30:.0f} GiB")
        elif outcomes[number].kind in ("no room", "timeout") and time.monotonic() < run.stop_at:
            outcomes[number] = run.results([job], [[0]])[0]  # Now with the device to itself.
    return outcomes


def sound(run: Run) -> None:
    """Operators that cpprewrite calls `safe` or `guarded` in a variant, run past 2^31 there."""
    run.data["sound"] = []
    for variant in ("original", *run.rewrites()):
        cases = plan(run.recipes, reported_operators(run.directory, variant), run.memory, run.seed)
        cases = [c for c in cases if c.verdict in SOUND and variant in run.built(c.recipe)]
        pairs = [(case, variant) for case in cases[:SOUND_SAMPLE]]
        outcomes = at_large_shapes(run, pairs)
        rows = [
            [case.recipe.name, variant, case.verdict, case.shape(), *outcome]
            for (case, _), outcome in zip(pairs, outcomes, strict=True)
        ]
        run.data["sound"] += rows
        print_table(rows)
        kinds = [outcome.kind for outcome in outcomes]
        text = f"{variant}, safe or guarded, past 2^31: {tally(kinds)}"
        run.conclude(text, not set(kinds) & set(FAILURES))


def large(run: Run) -> None:
    planned = plan(run.recipes, reported_operators(run.directory), run.memory, run.seed)
    cases = sampled([case for case in planned if run.built(case.recipe)], run.sample)
    variants = ["original", *run.rewrites()]
    pairs = [(case, v) for case in cases for v in run.built(case.recipe) if v in variants]
    outcomes = at_large_shapes(run, pairs)
    found = {case.recipe.name: {} for case in cases}
    for (case, variant), outcome in zip(pairs, outcomes, strict=True):
        found[case.recipe.name][variant] = outcome
    run.data["large"] = [
        dict(operator=case.recipe.name, outcomes=found[case.recipe.name], **case._asdict())
        | {"recipe": label(case.recipe)}
        for case in cases
    ]
    rows = [["operator", "verdict", "shape", *variants]]
    for case in cases:
        results = (str(found[case.recipe.name].get(variant, "-"))[:48] for variant in variants)
        shape = "witness" if case.at_witness else "fall-back"
        rows.append([case.recipe.name, case.verdict, shape, *results])
    print_table(rows)
    if unusable := [case for case in planned if case.note]:
        run.conclude(f"{len(unusable)} witnesses could not be run; `plan` says why")
    judge_large(run, cases, found)


def judge_large(run: Run, cases: list[Case], found: dict[str, dict[str, Outcome]]) -> None:
    def kinds(some: list[Case], variant: str) -> list[str]:
        return [found[case.recipe.name].get(variant, Outcome("not built")).kind for case in some]

    witnesses = [case for case in cases if case.at_witness]
    others = [case for case in cases if not case.at_witness]
    sample = kinds(witnesses[:WITNESS_SAMPLE], "original")
    broken = sum(kind in FAILURES for kind in sample)
    met = broken >= LEAST_BROKEN * WITNESS_SAMPLE
    run.conclude(f"original, at a sample of {len(sample)} witnesses: {tally(sample)}", met)
    for some, where in ((witnesses, "witnesses"), (others, "fall-back shapes")):
        if not some:
            continue
        before = kinds(some, "original")
        run.conclude(f"original, at all {len(some)} {where}: {tally(before)}")
        failing = [case for case, kind in zip(some, before, strict=True) if kind in FAILURES]
        for variant in run.rewrites():
            after = kinds(failing, variant)
            # Only the default strategy is meant to make large inputs work.
            has_target = some is witnesses and variant == "rewritten"
            met = not has_target or after.count("right") >= LEAST_FIXED
            run.conclude(f"{variant}, at the {len(after)} {where} that fail: {tally(after)}", met)
    worked = [case for case in cases if kinds([case], "original") == ["right"]]
    for variant in run.rewrites():
        after = kinds(worked, variant)
        text = f"{variant}, at the {len(after)} large shapes that worked: {tally(after)}"
        run.conclude(text, not set(after) & set(FAILURES))


def code(run: Run) -> None:
    """Which of the built kernels still have an instance with the original's instructions."""
    paths = {
        (variant, package): path
        for variant in ("original", *run.rewrites())
        for package in PACKAGES
        if (path := library_path(run.directory, variant, package)).exists()
    }
    with ThreadPoolExecutor(run.jobs) as pool:
        kernels = dict(zip(paths, pool.map(disassembled, paths.values()), strict=True))
    run.data["code"] = {}
    for variant in run.rewrites():
        found = {}
        for package in PACKAGES:
            if (variant, package) in kernels and ("original", package) in kernels:
                found |= compared(kernels["original", package], kernels[variant, package])
        changed = run.data["code"][variant] = sorted(k for k in found if not all(found[k]))
        print(f"Changed in {variant}: {' '.join(changed) or 'none'}")
        kept = len(found) - len(changed)
        run.conclude(f"{variant}: {kept} of {len(found)} kernels keep their machine code")


STAGES = {
    "build": build,
    "same": same,
    "timing": timing,
    "large": large,
    "sound": sound,
    "code": code,
}
