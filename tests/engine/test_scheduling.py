import os
import signal
import socket
import sys
from pathlib import Path

import pytest

from cpprewrite.engine.config.settings import Settings
from cpprewrite.engine.workers import scheduling
from cpprewrite.engine.workers.scheduling import run_forked, run_jobs
from cpprewrite.errors import CppRewriteError
from workspace import HEAD, function

MANY = {f"f{n:02}.cc": HEAD + function(f"f{n}") for n in range(24)}
EXAMPLES = Path(__file__).parents[2] / "examples"
PLUGIN = """
import os, signal
from cpprewrite.api import Codemod

class Fatal(Codemod):
    name = "fatal"

    def finish(self):
        if self.file.path == "f07.cc":
            os.kill(os.getpid(), signal.SIGKILL)
"""


def die_on_three(number):
    if number == 3:
        os.kill(os.getpid(), signal.SIGKILL)
    return number * 2


def test_only_the_item_that_kills_its_worker_is_lost():
    results = dict(run_forked(die_on_three, range(9), 2, lambda _, cause: cause, batch_size=4))
    assert results.pop(3) == "a worker process ended (Killed)"
    assert results == {number: number * 2 for number in range(9) if number != 3}


def test_an_item_whose_worker_dies_once_is_tried_again(tmp_path):
    def die_once(number):
        if number == 3 and not (tmp_path / "died").exists():
            (tmp_path / "died").touch()
            die_on_three(3)
        return number

    assert run_jobs(die_once, range(6), Settings(tmp_path, jobs=2)) == list(range(6))


def test_an_error_in_a_worker_reaches_the_caller(tmp_path):
    with pytest.raises(ZeroDivisionError):
        run_jobs(lambda number: 1 / number, [1, 0], Settings(tmp_path, jobs=2))


def test_a_file_that_kills_its_worker_is_named_and_the_rest_are_checked(workspace):
    workspace.write({**MANY, "fatal.py": PLUGIN})
    for _ in range(2):
        report = workspace.report("--plugin", "fatal.py", "--jobs", "2")
        assert [gap["path"] for gap in report["unparsed"]] == ["f07.cc"]
        assert len(report["findings"]) == len(MANY) - 1


@pytest.mark.parametrize("command", [["check", "--format", "json"], ["diff", "--fixes", "all"]])
def test_the_output_is_the_same_at_any_number_of_jobs(workspace, command):
    sources = [path for path in EXAMPLES.rglob("*.*") if path.suffix != ".md"]
    workspace.write({**MANY, **{p.relative_to(EXAMPLES): p.read_bytes() for p in sources}})
    alone, together = (workspace.run(*command, "--no-cache", "--jobs", jobs) for jobs in (1, 3))
    assert alone.raw and alone == together


def test_verification_on_a_cluster_gives_what_it_gives_here(workspace):
    from distributed import Client, LocalCluster

    good = "static long good(long numel) { int n = numel; return n; }\n"
    workspace.write({"good.cc": good, "bad.cc": good.replace("return", "PIN; return")})
    # Only a compiler sees that the macro holds `n` to 32 bits.
    command = ["diff", "--extra-arg=-DPIN=static_assert(sizeof(n)==4)", "--no-cache"]
    here = workspace.run(*command)
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with LocalCluster(n_workers=1, **options) as cluster, Client(cluster) as client:
        there = workspace.run(*command, "--scheduler", cluster.scheduler_address)
        jobs_run = client.run(lambda dask_worker: dask_worker.state.executed_count)
    assert sum(jobs_run.values()) > 0
    assert there.raw == here.raw
    assert "good.cc" in there.out and "bad.cc" not in there.out and "1 verified" in there.err


def test_a_scheduler_that_does_not_answer_is_an_error(tmp_path, monkeypatch):
    monkeypatch.setattr(scheduling, "_CONNECT_SECONDS", 0.2)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        with pytest.raises(CppRewriteError, match="cannot reach a Dask scheduler"):
            run_jobs(abs, [1], Settings(tmp_path, scheduler=address))


def test_without_the_extra_the_error_names_it(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(CppRewriteError, match="`cluster` extra"):
        run_jobs(abs, [1], Settings(tmp_path, scheduler="unused"))
