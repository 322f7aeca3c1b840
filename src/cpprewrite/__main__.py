"""The `cpprewrite` program, and `python -m cpprewrite`."""

import gc
import signal
from collections.abc import Callable


def _with_room_for_frames(work: Callable[[], None]) -> None:
    """Runs `work` with all its frames in one block of memory.

    CPython keeps frames in blocks of 16 KiB. It maps a new block for each call that does not fit,
    and unmaps it on return, so a loop at the edge of one is many times slower. This function's
    frame is declared to be huge: it gets a block of twice its size, and `work` the other half.
    """
    work()


_with_room_for_frames.__code__ = _with_room_for_frames.__code__.replace(co_stacksize=2**16)


def main() -> None:
    # Modules are no garbage: searching them, as they load and at exit, slows every short run.
    gc.set_threshold(200_000)
    # Loading takes a moment, in which Ctrl-C must not give a traceback either.
    handler = signal.getsignal(signal.SIGINT)
    if handler is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    from cpprewrite import cli

    signal.signal(signal.SIGINT, handler)
    try:
        _with_room_for_frames(cli.main)
    finally:
        gc.freeze()


if __name__ == "__main__":
    main()
