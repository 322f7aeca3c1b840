"""The `cpprewrite` program, and `python -m cpprewrite`."""

import signal


def main() -> None:
    # Loading takes a moment, in which Ctrl-C must not give a traceback either.
    handler = signal.getsignal(signal.SIGINT)
    if handler is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    from cpprewrite import cli

    signal.signal(signal.SIGINT, handler)
    cli.main()


if __name__ == "__main__":
    main()
