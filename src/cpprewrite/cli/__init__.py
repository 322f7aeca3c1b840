"""The command line. Each module in `commands` defines the command of its own name."""

import importlib
import os
import pkgutil
import sys
from collections.abc import Sequence
from typing import Annotated, NoReturn

import typer

from cpprewrite.cli import commands
from cpprewrite.errors import CppRewriteError

_FAILED = 2
_INTERRUPTED = 130
_LISTED_FIRST = (
    "check",
    "operators",
    "diff",
    "apply",
    "split",
    "rules",
    "explain",
    "init",
    "baseline",
)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"cpprewrite {version('cpprewrite')}")
        raise typer.Exit


def _top_level(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Finds and fixes 32-bit overflow in C++ and CUDA, with no build."""


def build_app(arguments: Sequence[str] = ()) -> typer.Typer:
    """Builds the typer app. For a quick start it loads only the command in `arguments`."""
    found = {module.name for module in pkgutil.iter_modules(commands.__path__)}
    names = [*_LISTED_FIRST, *sorted(found.difference(_LISTED_FIRST))]
    app = typer.Typer(
        callback=_top_level,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    for name in found.intersection(arguments[:1]) or [name for name in names if name in found]:
        app.command(name)(getattr(importlib.import_module(f"{commands.__name__}.{name}"), name))
    return app


def _fail(message: str) -> NoReturn:
    print("error:", " ".join(message.splitlines()), file=sys.stderr)
    sys.exit(_FAILED)


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    arguments = sys.argv[1:] or ["--help"]
    try:
        status = build_app(arguments)(arguments, "cpprewrite", standalone_mode=False)
        sys.stdout.flush()
    except (KeyboardInterrupt, typer.Abort):
        sys.exit(_INTERRUPTED)
    except CppRewriteError as error:
        _fail(str(error))
    except OSError as error:
        # What is still buffered would fail again, and loudly, as the interpreter exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except Exception as error:
        # Usage errors: where their base class lives depends on typer's version.
        if hasattr(error, "format_message"):
            _fail(error.format_message())
        if os.environ.get("CPPREWRITE_DEBUG"):
            raise
        _fail(f"internal error: {error!r}; set CPPREWRITE_DEBUG=1 for a traceback")
    sys.exit(status if isinstance(status, int) else 0)
