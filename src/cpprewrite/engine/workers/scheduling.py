"""Runs independent jobs in local processes, or on a Dask cluster."""

import gc
import os
import signal
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any, TypeVar

from cpprewrite.engine.config.settings import Settings
from cpprewrite.errors import CppRewriteError

if TYPE_CHECKING:
    from multiprocessing.connection import Connection

Item = TypeVar("Item")
Result = TypeVar("Result")

_CONNECT_SECONDS = 10
_FIRST_WORKER_SECONDS = 300


def worker_count(settings: Settings) -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return settings.jobs or cores or 1


def run_jobs(
    function: Callable[[Item], Result],
    items: Sequence[Item],
    settings: Settings,
    crashed: Callable[[Item, str], Result] | None = None,
) -> list[Result]:
    """The results of `function` in the order of `items`, none of it run in this process.

    If an item kills its worker twice, `crashed(item, cause)` stands in for its result; without
    `crashed` that is an error. For a cluster, the function, items and results must pickle.
    """
    if settings.scheduler and items:
        return _run_on_cluster(function, items, settings.scheduler, crashed or _give_up)
    results = dict(run_forked(function, items, worker_count(settings), crashed or _give_up))
    return [results[index] for index in range(len(items))]


def _give_up(item: object, cause: str) -> Any:
    raise CppRewriteError(cause)


def run_forked(
    function: Callable[[Item], Result],
    items: Sequence[Item],
    workers: int,
    crashed: Callable[[Item, str], Result],
    batch_size: int = 1,
    meanwhile: Iterable[object] = (),
) -> Iterator[tuple[int, Result]]:
    """Runs `function` on each item in forked workers. Yields (index, result) as they come.

    `meanwhile` is run through, in this process, once the first workers have their work.
    The standard pools hang or fail as a whole when a worker dies, and cannot tell on which item.
    """
    from multiprocessing.connection import wait

    indices = range(len(items))
    waiting = deque(indices[start : start + batch_size] for start in indices[::batch_size])
    busy: dict[Connection, tuple[int, range]] = {}
    retried: set[int] = set()
    chores = iter(meanwhile)

    def assign(channel: "Connection", process: int) -> None:
        batch = waiting.popleft()
        busy[channel] = (process, batch)
        # A worker that has just died shows as the end of its channel.
        with suppress(OSError):
            channel.send(batch)

    try:
        while waiting or busy:
            while waiting and len(busy) < workers:
                assign(*_fork(lambda batch: [function(items[index]) for index in batch], busy))
            deque(chores, maxlen=0)
            ready = wait(list(busy))
            for channel in [channel for channel in busy if channel in ready]:
                process, batch = busy[channel]
                try:
                    answer = channel.recv()
                except (EOFError, OSError):
                    cause = _stop(channel, busy.pop(channel)[0])
                    if batch[0] in retried:
                        yield batch[0], crashed(items[batch[0]], cause)
                    else:
                        retried.update(batch)
                        waiting.extend(range(index, index + 1) for index in batch)
                    continue
                if isinstance(answer, BaseException):
                    raise answer
                if waiting:
                    assign(channel, process)
                else:
                    _stop(channel, busy.pop(channel)[0])
                yield from zip(batch, answer, strict=True)
    finally:
        for channel, (process, _) in busy.items():
            _stop(channel, process)


def _fork(work: Callable[[range], Any], others: Iterable["Connection"]) -> tuple["Connection", int]:
    from multiprocessing.connection import Pipe

    ours, theirs = Pipe()
    if process := os.fork():
        theirs.close()
        return ours, process
    try:
        # Ctrl-C ends a worker without a word; so does the death of its parent, through the pipe.
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        # Collections then leave the pages that are shared with the parent alone.
        gc.freeze()
        for channel in (ours, *others):
            channel.close()
        while True:
            batch = theirs.recv()
            try:
                theirs.send(work(batch))
            except Exception as error:
                theirs.send(error)
    finally:
        os._exit(1)


def _stop(channel: "Connection", process: int) -> str:
    """Ends a worker, and says how it ended."""
    channel.close()
    os.kill(process, signal.SIGKILL)
    code = os.waitstatus_to_exitcode(os.waitpid(process, 0)[1])
    return f"a worker process ended ({signal.strsignal(-code) if code < 0 else f'status {code}'})"


def _check_reachable(address: str) -> None:
    """Checks that a Dask scheduler answers at `address`.

    A Dask client waits for ever on a port that accepts but is silent, such as a dashboard's.
    """
    import asyncio

    from distributed import Security
    from distributed.comm import connect

    async def shake_hands() -> None:
        async with asyncio.timeout(_CONNECT_SECONDS):
            channel = await connect(address, **Security().get_connection_args("client"))
            await channel.close()

    asyncio.run(shake_hands())


def _run_on_cluster(
    function: Callable[[Item], Result],
    items: Sequence[Item],
    address: str,
    crashed: Callable[[Item, str], Result],
) -> list[Result]:
    try:
        from distributed import Client, KilledWorker
    except ImportError as error:
        raise CppRewriteError("--scheduler needs Dask: install the `cluster` extra") from error
    try:
        _check_reachable(address)
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        cause = str(error) or "it does not answer"
        raise CppRewriteError(f"cannot reach a Dask scheduler at {address}: {cause}") from error
    with client:
        try:
            client.wait_for_workers(1, timeout=_FIRST_WORKER_SECONDS)
        except TimeoutError as error:
            raise CppRewriteError(f"the Dask scheduler at {address} has no workers") from error
        results = []
        for item, future in zip(items, client.map(function, list(items), pure=False), strict=True):
            try:
                results.append(future.result())
            except KilledWorker:
                results.append(crashed(item, "the job killed its Dask workers"))
        return results
