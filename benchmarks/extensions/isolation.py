"""Runs GPU work in child processes, since a fault ends a process's use of CUDA.

The children are forked, which spares each the import of PyTorch. So the parent never starts CUDA.
"""

import multiprocessing
import os
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from multiprocessing.connection import wait
from typing import NamedTuple

from checking import Outcome, first_line

FORK = multiprocessing.get_context("fork")
MOST_AT_ONCE = 6


class Job(NamedTuple):
    """`work(announce)` returns the result, and announces each phase as it begins."""

    work: Callable
    memory: int = 0


def failed(result: object) -> bool:
    return isinstance(result, Outcome) and result.kind != "right"


def serve(jobs: list[Job], pipe) -> None:
    # A failed assertion in a kernel prints a line for each thread.
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    os.dup2(1, 2)
    for job in jobs:
        try:
            result = job.work(lambda phase: pipe.send(("phase", phase)))
        except Exception as error:
            result = Outcome("error", first_line(error))
        pipe.send(("result", result))
        if failed(result):
            break
    os._exit(0)


@dataclass
class Child:
    """A process that does its jobs in turn, until one fails."""

    numbers: list[int]
    jobs: list[Job]
    seconds: float
    phase: str = "start"

    def __post_init__(self) -> None:
        self.memory = max(job.memory for job in self.jobs)
        self.pipe, theirs = FORK.Pipe(duplex=False)
        self.process = FORK.Process(target=serve, args=(self.jobs, theirs), daemon=True)
        self.process.start()
        theirs.close()
        self.deadline = time.monotonic() + self.seconds

    def poll(self) -> object | None:
        """The current job's result, once it has one."""
        if not self.pipe.poll():
            if time.monotonic() < self.deadline:
                return None
            self.process.kill()
            return Outcome("timeout", f"{self.seconds:.0f} s in the {self.phase}")
        self.deadline = time.monotonic() + self.seconds
        try:
            kind, value = self.pipe.recv()
        except EOFError:
            self.process.join()
            kind = "crashed" if self.phase == "operator" else "error"
            return Outcome(kind, f"exit status {self.process.exitcode} in the {self.phase}")
        self.phase = value if kind == "phase" else "start"
        return value if kind == "result" else None


def run_batches(
    jobs: list[Job], batches: list[list[int]], memory: int, seconds: float, stop_at: float
) -> Iterator[tuple[int, object]]:
    """Each job's number and result. A batch has a process, and a new one after a failure.

    Batches run side by side while they fit in `memory`. Nothing runs after `stop_at`.
    """
    pending = [batch for batch in batches if batch]
    children: list[Child] = []
    while (pending or children) and time.monotonic() < stop_at:
        for batch in pending[: 2 * MOST_AT_ONCE]:
            need = max(jobs[number].memory for number in batch)
            fits = need + sum(child.memory for child in children) <= memory
            if not children or (fits and len(children) < MOST_AT_ONCE):
                pending.remove(batch)
                children.append(Child(list(batch), [jobs[number] for number in batch], seconds))
        busy = [child for child in children if child.numbers]
        ending = [child.process.sentinel for child in children if not child.numbers]
        wait([*(child.pipe for child in busy), *ending], timeout=0.1)
        for child in busy:
            if (result := child.poll()) is not None:
                yield child.numbers.pop(0), result
                if failed(result) and child.numbers:
                    pending.insert(0, child.numbers)
                    child.numbers = []
        # A child's memory is free only once it has exited.
        children = [child for child in children if child.numbers or child.process.is_alive()]
    for child in children:
        child.process.kill()
        child.process.join()
