import functools
import inspect
import os.path
import sys
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from cpprewrite.cli.console import wants_colour, write_result
from cpprewrite.cli.options import complete_rule, with_settings
from cpprewrite.engine.analysis.inspection import parse_location
from cpprewrite.engine.config.settings import Settings
from cpprewrite.engine.rules.registry import selected_rules
from cpprewrite.errors import CppRewriteError
from cpprewrite.syntax.tree import UnreadableSource

_OPTIONS = (
    "select", "ignore", "exclude", "min_confidence", "since", "baseline", "profile", "memory",
    "plugins", "root", "config", "compile_commands", "compile_flags", "cache",
)  # fmt: skip


@with_settings(*_OPTIONS)
def _explain(
    settings: Settings,
    subject: Annotated[
        str,
        typer.Argument(
            metavar="RULE|FILE:LINE",
            help="A rule, a group, or a line with an optional :COLUMN.",
            autocompletion=complete_rule,
        ),
    ],
) -> None:
    """Show what a rule finds and how it fixes it, or why a line is or is not reported."""
    if _is_place(subject):
        _explain_line(settings, subject)
    else:
        _explain_rule(settings, subject)


@functools.wraps(_explain)
def explain(**arguments: Any) -> None:
    # The file takes the place of PATHS, so it is judged by its own tree's config.
    subject = arguments["subject"]
    _explain(paths=[parse_location(subject)[0]] if _is_place(subject) else [], **arguments)


_parameters = inspect.signature(_explain).parameters
explain.__signature__ = inspect.Signature(  # type: ignore[attr-defined]
    [parameter for name, parameter in _parameters.items() if name != "paths"]
)


def _is_place(subject: str) -> bool:
    """Whether the subject is FILE:LINE. No rule's name has a colon, a dot or a slash."""
    return any(mark in subject for mark in ":./")


def _explain_line(settings: Settings, location: str) -> None:
    from cpprewrite.engine.analysis.explanation import explain_line
    from cpprewrite.engine.analysis.live_tree import LiveTree
    from cpprewrite.report.explanation import explanation_text

    name, line, column = parse_location(location)
    root, file = settings.root, settings.paths[0]
    if not file.is_file() or not file.is_relative_to(root):
        raise CppRewriteError(f"{name} is not a file under the root {root}")
    # A link to a source under the root is checked under that source's name.
    file = file.resolve() if file.resolve().is_relative_to(root) else file
    try:
        found = explain_line(LiveTree(settings), file.relative_to(root).as_posix(), line, column)
    except UnreadableSource as cause:
        raise CppRewriteError(f"{name}: {cause}") from cause
    here = Path.cwd() if Path.cwd().is_relative_to(root) else root
    write_result(explanation_text(found, lambda path: os.path.relpath(root / path, here)))


def _explain_rule(settings: Settings, rule: str) -> None:
    manual = "\n".join(
        f"# {found.name}\n\nGroup {found.group}, {'on' if found.default else 'off'} by default."
        f"\n\n{found.doc()}\n"
        for found in selected_rules(replace(settings, select=(rule,), ignore=()))
    )
    if not wants_colour(sys.stdout):
        write_result(manual)
        return
    from rich.console import Console
    from rich.markdown import Markdown

    Console().print(Markdown(manual))
