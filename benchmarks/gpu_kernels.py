"""Checks and times the rewritten example kernels on an NVIDIA GPU.

    python benchmarks/gpu_kernels.py prepare build/gpu [flags for cpprewrite apply]
    python benchmarks/gpu_kernels.py run build/gpu [--stages timing] [--kernels flip,gather]

`prepare` needs cpprewrite and no GPU. It writes three copies of examples/: `original`,
`rewritten` (by `cpprewrite apply --fixes all`, unedited) and `wide` (every int in the CUDA code
made 64-bit). `run` needs Linux, a GPU and the CUDA toolkit, and no Python package. Its stages:

    registers  registers and spills of each kernel
    same       at ordinary sizes, all copies match the reference, and each other bit for bit
    timing     at ordinary sizes, rewritten / original is at most 1.05, and 1.02 as a geometric mean
    large      around 2^31 and past 2^32 elements, the original fails and the other copies match the
               reference; past a launch limit the rewritten copy may throw std::overflow_error
    sanitizer  compute-sanitizer finds nothing in the rewritten copy, at a small and a large size

The largest case takes 60 GB; a case that does not fit the card is reported as skipped.
Exit status: 0 every target was met, 1 one was missed, 2 an error.
"""

import argparse
import os
import re
import shutil
import signal
import statistics
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

EXAMPLES = Path(__file__).resolve().parents[1] / "examples"
DRIVER_SOURCES = Path(__file__).resolve().with_name("gpu")
COPIES = ("original", "rewritten", "wide")
MAX_RATIO, MAX_MEAN_RATIO = 1.05, 1.02
CHECK_SECONDS, SANITIZER_SECONDS = 20, 90


class Sizes(NamedTuple):
    """A kernel's problems. gpu/problem.h says what each number means."""

    small: str  # Fills no block or tile exactly.
    ordinary: str  # Larger than any L2 cache.
    brink: str  # Just under 2^31 elements, where a rounded-up grid or `i += stride` wraps.
    past_31: str
    past_32: str
    # Shapes in which only some of the counts and offsets pass 32 bits.
    lopsided: tuple[str, ...] = ()
    # Shapes that need a larger grid than the hardware has.
    past_limit: tuple[str, ...] = ()


KERNELS = {
    "axpy": Sizes("1003", "50000000", "2147483647", "2200000003", "5000000003"),
    "sum": Sizes("3001", "100000000", "2147483647", "2200000003", "5000000003"),
    "transpose": Sizes(
        "45,70",
        "8192,6144",
        "42966,49981",
        "47001,46999",
        "70001,71999",
        past_limit=("2200001,1000",),
    ),
    "max_pool2d": Sizes(
        "2,3,13,17,3,2,1",
        "64,64,112,112,3,2,1",
        "154,279,151,331,3,1,1",
        "171,256,225,223,3,1,1",
        "390,256,225,223,3,1,1",
        lopsided=("390,256,225,223,3,2,1",),
    ),
    "im2col": Sizes(
        "3,13,17,3,2,1",
        "128,224,224,3,1,1",
        "42966,151,331,1,1,0",
        "245,1001,999,3,1,1",
        "556,1001,999,3,1,1",
        lopsided=("5001,1001,999,1,1,0",),
    ),
    "gather": Sizes(
        "19,37,41",
        "50000,768,65536",
        "42966,49981,42966",
        "2200001,1001,2200001",
        "5000001,1001,5000001",
        lopsided=("5000001,1001,4096", "4096,1001,5000001"),
    ),
    "softmax": Sizes("7,75", "65536,1000", "6487866,331", "2200001,1001", "5000001,1001"),
    "batched_affine": Sizes(
        "3,301",
        "256,200704",
        "42966,49981",
        "2201,1000003",
        "5001,1000003",
        lopsided=("2,2200000003",),
        past_limit=("70000,32003",),
    ),
    "flip": Sizes(
        "5,13,11",
        "1000,224,224",
        "42966,151,331",
        "2201,1001,999",
        "5001,1001,999",
        lopsided=("1,5000001,999",),
    ),
}


class BenchmarkError(Exception):
    pass


def widen_everything(root):
    """The blunt alternative to cpprewrite: all index arithmetic in the CUDA code is 64-bit."""
    for path in (root / "cuda").iterdir():
        # An axis is part of the public signatures, which all copies share.
        text = re.sub(r"\bint\b(?! axis\b)", "int64_t", path.read_text())
        text = re.sub(r"\b(threadIdx|blockIdx|blockDim|gridDim)\.[xyz]", r"int64_t{\g<0>}", text)
        path.write_text(re.sub(r"\bmax\((\w+), 0\)", r"max(\1, int64_t{0})", text))


def prepare(directory, flags):
    program = shutil.which("cpprewrite", path=Path(sys.executable).parent)
    program = program or shutil.which("cpprewrite")
    if not program:
        raise BenchmarkError("cpprewrite is not installed; run `make setup` and use .venv's Python")
    marker = directory / ".gpu_kernels"
    if directory.is_dir() and any(directory.iterdir()) and not marker.exists():
        raise BenchmarkError(f"{directory} holds other files; name a new or empty folder")
    directory.mkdir(parents=True, exist_ok=True)
    marker.touch()
    for copy in COPIES:
        shutil.rmtree(directory / copy, ignore_errors=True)
        shutil.copytree(EXAMPLES, directory / copy)
    widen_everything(directory / "wide")
    root = directory / "rewritten"
    if subprocess.run(
        [program, "apply", "--fixes", "all", "--root", root, *flags, root]
    ).returncode:
        shutil.rmtree(root)
        raise BenchmarkError("cpprewrite apply failed")


def toolkit_program(name):
    toolkit = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda"))
    program = shutil.which(name) or shutil.which(name, path=toolkit / "bin")
    if not program:
        raise BenchmarkError(f"{name} is neither on PATH nor in {toolkit / 'bin'}")
    return program


def output_of(command):
    result = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    if result.returncode:
        raise BenchmarkError(f"{' '.join(map(str, command))} failed:\n{result.stdout}")
    return result.stdout


def print_table(rows):
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print("  ".join(map(str.ljust, row, widths)).rstrip())


class Verdict(NamedTuple):
    kind: str  # right, wrong, refused, error, fault, hang or skipped
    detail: str

    def __str__(self):
        return self.kind if self.kind == "right" else f"{self.kind}: {self.detail}"


class Driver:
    """The three copies and gpu/driver.cu, built into one program."""

    def __init__(self, directory, arch):
        for copy in COPIES:
            if not (directory / copy).is_dir():
                raise BenchmarkError(f"{directory / copy} is missing; run `prepare` first")
        objects = directory / "objects"
        objects.mkdir(exist_ok=True)
        nvcc = [toolkit_program("nvcc"), "-std=c++17", "-O3", f"-arch={arch}"]
        units = {("driver", "main"): [DRIVER_SOURCES / "driver.cu"]}
        for copy in COPIES:
            rename = f"-Dtinyops=tinyops_{copy}"
            units[copy, "call"] = [
                DRIVER_SOURCES / "call_operator.cc",
                rename,
                "-I",
                directory / copy,
            ]
            for kernel in KERNELS:
                units[copy, kernel] = [directory / copy / f"cuda/{kernel}.cu", rename, "-Xptxas=-v"]
        outputs = {unit: objects / f"{'_'.join(unit)}.o" for unit in units}
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            commands = [[*nvcc, "-c", *units[unit], "-o", outputs[unit]] for unit in units]
            self.compiler_logs = dict(zip(units, pool.map(output_of, commands), strict=True))
        self.program = objects / "driver"
        output_of([*nvcc, *outputs.values(), "-o", self.program])

    def check(self, copy, problems):
        """A verdict for each problem. A fault spoils its process, so the rest get a new one."""
        verdicts = []
        while pending := problems[len(verdicts) :]:
            command = [self.program, "check", str(CHECK_SECONDS), copy, *pending]
            result = subprocess.run(command, capture_output=True, text=True)
            lines = result.stdout.splitlines()
            verdicts += [Verdict(*line.split(" ", 1)) for line in lines]
            if result.returncode == -signal.SIGALRM:
                verdicts.append(Verdict("hang", f"stopped after {CHECK_SECONDS} s"))
            elif result.returncode < 0:
                verdicts.append(Verdict("fault", signal.Signals(-result.returncode).name))
            elif not lines:
                raise BenchmarkError(f"the driver gave no verdict: {result.stderr}")
        return dict(zip(problems, verdicts, strict=False))


# Each stage prints a table and yields the targets that it finds missed.


def registers(driver, kernels):
    def usage(log):
        entries = re.findall(r"(\d+) bytes spill stores.*?Used (\d+) registers", log, re.DOTALL)
        entries.sort(key=lambda entry: int(entry[1]))
        return " / ".join(
            count if spilled == "0" else f"{count} ({spilled} B spilled)"
            for spilled, count in entries
        )

    def spills(log):
        return any(map(int, re.findall(r"(\d+) bytes spill stores", log)))

    logs = driver.compiler_logs
    print_table(
        [["kernel", *COPIES]] + [[k, *(usage(logs[c, k]) for c in COPIES)] for k in kernels]
    )
    print("A kernel with several instantiations has a figure for each, lowest first.")
    for kernel in kernels:
        if spills(logs["rewritten", kernel]) and not spills(logs["original", kernel]):
            yield f"{kernel} now spills registers"


def same(driver, kernels):
    problems = [f"{k}:{size}" for k in kernels for size in (KERNELS[k].small, KERNELS[k].ordinary)]
    verdicts = {copy: driver.check(copy, problems) for copy in COPIES}
    rows = [["problem", *COPIES, "identical"]]
    for problem in problems:
        found = [verdicts[copy][problem] for copy in COPIES]
        identical = len(set(found)) == 1 and found[0].kind == "right"
        rows.append([problem, *map(str, found), "yes" if identical else "NO"])
        if not identical:
            yield f"{problem} is not right and identical in all copies"
    print_table(rows)


def timing(driver, kernels):
    problems = [f"{kernel}:{KERNELS[kernel].ordinary}" for kernel in kernels]
    lines = output_of([driver.program, "time", ",".join([*COPIES, "original"]), *problems])
    rows = [["problem", "original", "rewritten", "wide", "original again"]]
    all_ratios = []
    for problem, line in zip(problems, lines.splitlines(), strict=True):
        rounds = [list(map(float, times.split())) for times in line.split(";")]
        ratios = [statistics.median(times[k] / times[0] for times in rounds) for k in (1, 2, 3)]
        all_ratios.append(ratios)
        microseconds = 1000 * statistics.median(times[0] for times in rounds)
        rows.append([problem, f"{microseconds:.1f} us", *(f"{ratio:.3f}" for ratio in ratios)])
        if ratios[0] > MAX_RATIO:
            yield f"{problem} takes {ratios[0]:.3f} times as long (at most {MAX_RATIO})"
    means = [statistics.geometric_mean(column) for column in zip(*all_ratios, strict=True)]
    print_table([*rows, ["geometric mean", "", *(f"{mean:.3f}" for mean in means)]])
    print(f"Median ratios over {len(rounds)} interleaved rounds; the last column shows the noise.")
    if means[0] > MAX_MEAN_RATIO:
        yield f"the geometric mean is {means[0]:.3f} (at most {MAX_MEAN_RATIO})"


def large(driver, kernels):
    labels = {}
    for kernel in kernels:
        sizes = KERNELS[kernel]
        cases = [(sizes.brink, "< 2^31"), (sizes.past_31, "> 2^31"), (sizes.past_32, "> 2^32")]
        cases += [(size, "lopsided") for size in sizes.lopsided]
        cases += [(size, "grid limit") for size in sizes.past_limit]
        labels |= {f"{kernel}:{size}": label for size, label in cases}
    rewritten = driver.check("rewritten", list(labels))
    wide = driver.check("wide", [p for p in labels if labels[p] != "grid limit"])
    # An original may write anywhere without faulting, so each has a process to itself.
    original = {p: driver.check("original", [p])[p] for p in labels if labels[p] != "< 2^31"}

    rows = [["problem", "size", "original", "wide", "rewritten"]]
    for problem, label in labels.items():
        before = str(original.get(problem, "-")).replace(" was encountered", "")
        rows.append([problem, label, before, str(wide.get(problem, "-")), str(rewritten[problem])])
        allowed = {"right", "skipped", "refused"} if label == "grid limit" else {"right", "skipped"}
        for copy, verdicts in (("rewritten", rewritten), ("wide", wide)):
            if problem in verdicts and verdicts[problem].kind not in allowed:
                yield f"{copy} {problem}: {verdicts[problem].kind}"
    print_table(rows)
    for kernel in kernels:
        sizes = KERNELS[kernel]
        kinds = {original[f"{kernel}:{size}"].kind for size in (sizes.past_31, sizes.past_32)}
        if kinds <= {"right", "skipped"}:
            yield f"the original {kernel} did not fail at any size that fits this card"


def sanitize(driver, tool, problem):
    # Only the library's kernels are instrumented, which spares the slow reference.
    command = [toolkit_program("compute-sanitizer"), "--tool", tool, "--error-exitcode", "1"]
    command += ["--kernel-name", "kns=tinyops", "--print-limit", "1"]
    if tool == "memcheck":  # A case that does not fit the card is not an error.
        command += ["--report-api-errors", "no"]
    command += [driver.program, "check", str(SANITIZER_SECONDS), "rewritten", problem]
    result = subprocess.run(command, capture_output=True, text=True)
    if re.search(r"^skipped ", result.stdout, re.MULTILINE):
        return "skipped"
    if result.returncode == 0 and re.search(r"^right ", result.stdout, re.MULTILINE):
        return "clean"
    lines = [line.strip("= ") for line in (result.stdout + result.stderr).splitlines()]
    return next((line for line in lines if line not in ("", "COMPUTE-SANITIZER")), "no output")


def sanitizer(driver, kernels):
    rows = [["problem", "tool", "result"]]
    for kernel in kernels:
        sizes = KERNELS[kernel]
        for tool, choices in (
            ("racecheck", [sizes.small]),
            ("memcheck", [sizes.small]),
            ("memcheck", [sizes.past_32, sizes.past_31]),
        ):
            for size in choices:
                problem = f"{kernel}:{size}"
                if (result := sanitize(driver, tool, problem)) != "skipped":
                    break
            rows.append([problem, tool, result])
            if result not in ("clean", "skipped"):
                yield f"{tool} {problem}: {result}"
    print_table(rows)


STAGES = {stage.__name__: stage for stage in (registers, same, timing, large, sanitizer)}


def run(directory, stages, kernels, arch):
    started = time.monotonic()
    driver = Driver(directory, arch)
    if stages != ["registers"]:
        print(output_of([driver.program, "card"]), end="")
    print(f"Built in {time.monotonic() - started:.0f} s")
    missed = []
    for stage in stages:
        print(f"\n== {stage}", flush=True)
        started = time.monotonic()
        missed += STAGES[stage](driver, kernels)
        print(f"({time.monotonic() - started:.0f} s)", flush=True)
    print("", *([f"MISSED: {miss}" for miss in missed] or ["Every target was met."]), sep="\n")
    return 1 if missed else 0


def some_of(choices):
    def parse(text):
        names = text.split(",")
        if not set(names) <= set(choices):
            raise argparse.ArgumentTypeError(f"choose from {','.join(choices)}")
        return names

    return {"type": parse, "default": list(choices), "help": f"some of {','.join(choices)}"}


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    steps = parser.add_subparsers(dest="step", required=True)
    preparing = steps.add_parser("prepare", help="write the three copies")
    preparing.add_argument("directory", type=Path)
    preparing.add_argument("flags", nargs=argparse.REMAINDER, help="passed to cpprewrite apply")
    running = steps.add_parser("run", help="build, check and time them")
    running.add_argument("directory", type=Path)
    running.add_argument("--stages", **some_of(STAGES))
    running.add_argument("--kernels", **some_of(KERNELS))
    running.add_argument("--arch", default="native", help="with no GPU, name one to see registers")
    args = parser.parse_args()
    try:
        if args.step == "prepare":
            return prepare(args.directory.resolve(), args.flags)
        return run(args.directory.resolve(), args.stages, args.kernels, args.arch)
    except (BenchmarkError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2


if __name__ == "__main__":
    sys.exit(main())
