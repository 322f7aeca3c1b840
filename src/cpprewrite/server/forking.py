"""Runs slow work in a copy of this process, which the next edit can simply end."""

import asyncio
import gc
import multiprocessing
from collections.abc import Callable
from multiprocessing.connection import Connection
from typing import TypeVar

from cpprewrite.errors import CppRewriteError

Result = TypeVar("Result")


def described(error: Exception) -> str:
    return str(error) if isinstance(error, CppRewriteError) else f"internal error: {error!r:.200}"


def _answer(work: Callable[[], object], channel: Connection) -> None:
    # Collections then leave the pages that are shared with the server alone.
    gc.freeze()
    try:
        channel.send(work())
    except Exception as error:
        channel.send(CppRewriteError(described(error)))


async def in_a_fork(work: Callable[[], Result]) -> Result:
    """Runs `work` in a forked process, so it cannot change this one. Cancelling kills it."""
    ours, theirs = multiprocessing.Pipe(duplex=False)
    process = multiprocessing.get_context("fork").Process(target=_answer, args=(work, theirs))
    process.start()
    theirs.close()
    loop, ready = asyncio.get_running_loop(), asyncio.Event()
    loop.add_reader(ours, ready.set)
    try:
        await ready.wait()
        answer: Result | CppRewriteError = ours.recv()
    except EOFError as error:
        raise CppRewriteError("the analysis crashed") from error
    finally:
        loop.remove_reader(ours)
        ours.close()
        # Not waited for: multiprocessing reaps it when it next starts one.
        process.kill()
    if isinstance(answer, CppRewriteError):
        raise answer
    return answer
