"""The `cpprewrite` program, and `python -m cpprewrite`."""

import gc
import signal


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
        cli.main()
    finally:
        gc.freeze()


if __name__ == "__main__":
    main()
