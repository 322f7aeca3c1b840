"""Runs a command and reports what it cost."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

CPPREWRITE = Path(sys.executable).with_name("cpprewrite")


class Run(NamedTuple):
    """`cpu` counts all the command's processes, and `megabytes` is the peak of the largest."""

    wall: float
    cpu: float
    megabytes: float
    status: int
    stdout: bytes
    stderr: bytes


def measured(*command: object, cwd: Path, scratch: Path, ok: tuple[int, ...] = (0, 1)) -> Run:
    """The cache is under `scratch`. So is bytecode, which an installed package has too."""
    environment = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"}
    environment["CPPREWRITE_CACHE_DIR"] = str(scratch / "cache")
    environment["PYTHONPYCACHEPREFIX"] = str(scratch / "bytecode")
    with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
        start = time.perf_counter()
        words = [str(word) for word in command]
        with subprocess.Popen(words, cwd=cwd, env=environment, stdout=out, stderr=err) as process:
            _, status, usage = os.wait4(process.pid, 0)
            process.returncode = os.waitstatus_to_exitcode(status)
        wall = time.perf_counter() - start
        out.seek(0)
        err.seek(0)
        cpu, megabytes = usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024
        run = Run(wall, cpu, megabytes, process.returncode, out.read(), err.read())
    if run.status not in ok:
        sys.exit(
            f"{' '.join(words)} ended with status {run.status}:\n{run.stderr[-2000:].decode()}"
        )
    return run


def compile_bytecode(scratch: Path) -> None:
    """pip does that when it installs. Some modules are loaded only once there is a finding."""
    examples = Path(__file__).resolve().parents[1] / "examples"
    measured(CPPREWRITE, "check", "--no-cache", "--root", ".", cwd=examples, scratch=scratch)
