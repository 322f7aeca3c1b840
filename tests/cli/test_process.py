"""The program as a process: terminals, pipes and signals."""

import os
import pty
import resource
import signal
import subprocess
import sys
from contextlib import suppress

import pytest

from cpprewrite.__main__ import _with_room_for_frames
from workspace import HAZARD, HEAD, function

PROGRAM = [sys.executable, "-m", "cpprewrite"]
MANY = {f"f{n:02}.cc": HEAD + function(f"f{n}") for n in range(20)}
STALL = """
import os, time
from cpprewrite.api import Codemod

class Stall(Codemod):
    name = "stall"

    def finish(self):
        os.write(1, b"x")
        time.sleep(SECONDS)
"""


def test_a_closed_pipe_ends_the_run_quietly(workspace):
    workspace.write({"a.cc": HAZARD})
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*PROGRAM, "diff"], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_a_full_disk_is_an_error(workspace):
    workspace.write({"a.cc": HAZARD})
    with open("/dev/full", "wb") as full:
        done = subprocess.run([*PROGRAM, "diff"], stdout=full, stderr=subprocess.PIPE)
    assert done.returncode == 2 and done.stderr.endswith(b"No space left on device\n")


def stalled(workspace, jobs, seconds):
    """An `apply` that is in the middle of its analysis."""
    workspace.write({**MANY, "stall.py": STALL.replace("SECONDS", seconds)})
    run = subprocess.Popen(
        [*PROGRAM, "apply", "--plugin", "stall.py", "--jobs", jobs],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    assert run.stdout.read(1) == b"x"
    return run


@pytest.mark.parametrize("jobs", ["1", "2"])
def test_ctrl_c_ends_every_process_and_changes_nothing(workspace, jobs):
    run = stalled(workspace, jobs, "100")
    os.killpg(run.pid, signal.SIGINT)
    # The pipes close only once the workers are gone too.
    assert run.communicate(timeout=60)[1].strip() == b"" and run.returncode == 130
    assert {path: workspace.read(path).decode() for path in MANY} == MANY


def test_workers_do_not_outlive_a_killed_parent(workspace):
    run = stalled(workspace, "2", "0.2")
    run.kill()
    assert run.communicate(timeout=60)[1] == b""


def test_a_terminal_gets_a_progress_bar_and_a_coloured_diff(workspace, monkeypatch):
    workspace.write(MANY)
    monkeypatch.setenv("TERM", "xterm")
    screen, terminal = pty.openpty()
    with subprocess.Popen([*PROGRAM, "diff"], stdout=terminal, stderr=terminal) as run:
        os.close(terminal)
        shown = b""
        with suppress(OSError):
            while chunk := os.read(screen, 65536):
                shown += chunk
    os.close(screen)
    assert run.returncode == 0
    assert b"Checking" in shown and b"\x1b[32m+  int64_t f0_count" in shown


def test_no_depth_of_calls_maps_memory_for_each_call():
    def faults_at(depth):
        if depth:
            return faults_at(depth - 1)
        before = resource.getrusage(resource.RUSAGE_SELF).ru_minflt
        for _ in range(2_000):
            (lambda a, b, c, d, e, f, g, h: None)(*range(8))
        return resource.getrusage(resource.RUSAGE_SELF).ru_minflt - before

    faults = []
    _with_room_for_frames(lambda: faults.extend(map(faults_at, range(500))))
    assert max(faults) < 1_000
