"""Downloads the packages and writes their variants. Needs cpprewrite, and no GPU or PyTorch."""

import difflib
import json
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from packages import PACKAGES, SOURCE_SUFFIXES, BenchmarkError, read
from wide import widen_everything

HARNESS = Path(__file__).resolve().parent


def cpprewrite(root: Path, *arguments: str) -> subprocess.CompletedProcess:
    program = shutil.which("cpprewrite", path=Path(sys.executable).parent)
    program = program or shutil.which("cpprewrite")
    if not program:
        raise BenchmarkError("cpprewrite is not installed; run `make setup` and use .venv's Python")
    command = [program, *arguments, "--root", ".", "."]
    return subprocess.run(command, cwd=root, capture_output=True, text=True, errors="replace")


def save_operators(root: Path, target: Path) -> None:
    result = cpprewrite(root, "operators", "--format", "json")
    try:
        operators = json.loads(result.stdout)["operators"]
    except ValueError:
        print(f"  `cpprewrite operators` gave no report (status {result.returncode})")
        return
    target.parent.mkdir(exist_ok=True)
    target.write_text(result.stdout)
    verdicts = [operator["verdict"] for operator in operators]
    print("  operators:", ", ".join(f"{verdicts.count(v)} {v}" for v in sorted(set(verdicts))))


def added_lines(before: Path, after: Path) -> int:
    count = 0
    for path in after.rglob("*"):
        if path.suffix in SOURCE_SUFFIXES:
            old_path = before / path.relative_to(after)
            old, new = read(old_path) if old_path.exists() else "", read(path)
            diff = difflib.unified_diff(old.splitlines(), new.splitlines(), n=0)
            count += sum(line.startswith("+") for line in list(diff)[2:])
    return count


def prepare(directory: Path, rewrites: dict[str, str]) -> None:
    """`rewrites` gives the flags of `cpprewrite apply` for each rewritten variant."""
    if not (HARNESS.parent / "corpora.py").exists():
        raise BenchmarkError("run `prepare` from the repository's benchmarks/extensions")
    sys.path.append(str(HARNESS.parent))
    from corpora import source_folder

    marker = directory / ".extensions"
    if directory.is_dir() and any(directory.iterdir()) and not marker.exists():
        raise BenchmarkError(f"{directory} holds other files; name a new or empty folder")
    shutil.rmtree(directory, ignore_errors=True)
    shutil.copytree(HARNESS, directory / "harness", ignore=shutil.ignore_patterns("__pycache__"))
    marker.touch()
    for package in PACKAGES:
        source = source_folder(package.name, package.version)
        for variant in ("original", "wide", *rewrites):
            print(f"{package.name}, {variant}", flush=True)
            root = directory / "variants" / variant / package.name
            shutil.copytree(source, root)
            if variant == "wide":
                widen_everything(package.root(directory, variant))
                continue
            if variant in rewrites:
                flags = shlex.split(rewrites[variant])
                result = cpprewrite(root, "apply", "--fixes", "all", *flags)
                root.with_suffix(".log").write_text(result.stdout + result.stderr)
                if result.returncode not in (0, 1):
                    shutil.rmtree(directory / "variants")
                    raise BenchmarkError(f"cpprewrite apply failed:\n{result.stderr[-2000:]}")
                print(f"  {added_lines(source, root)} lines added")
            save_operators(root, directory / "operators" / f"{variant}-{package.name}.json")


def run_own_tests(directory: Path, variants: list[str]) -> bool:
    """The tests in the source distributions. Whether each variant does as the original does."""
    same = True
    for package in PACKAGES:
        outcomes = {}
        for variant in variants:
            root = directory / "variants" / variant / package.name
            files = sorted(str(path.relative_to(root)) for path in root.glob("test*/**/test_*.py"))
            if not files:
                print(f"{package.name}: its source distribution has no tests")
                break
            command = [sys.executable, "-B", "-m", "pytest", "-q", "-rA", "--tb=no", "-c/dev/null"]
            command += ["--rootdir=.", "-p", "no:cacheprovider", *files]
            result = subprocess.run(command, cwd=root, capture_output=True, text=True)
            lines = result.stdout.splitlines()
            if result.returncode not in (0, 1) or not lines:
                raise BenchmarkError(f"pytest could not run {files}; it needs mmengine and OpenCV")
            kinds = ("PASSED", "FAILED", "ERROR")
            outcomes[variant] = {tuple(x.split()[:2]) for x in lines if x.startswith(kinds)}
            print(f"{package.name}, {variant}, {' '.join(files)}: {lines[-1]}")
            same &= outcomes[variant] == outcomes["original"]
    return same
