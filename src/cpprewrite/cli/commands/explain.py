import sys
from dataclasses import replace
from typing import Annotated

import typer

from cpprewrite.cli.console import wants_colour, write_result
from cpprewrite.cli.options import complete_rule, with_settings
from cpprewrite.engine.config.settings import Settings
from cpprewrite.engine.rules.registry import selected_rules


@with_settings("plugins", "root", "config", paths=False)
def explain(
    settings: Settings,
    rule: Annotated[
        str, typer.Argument(metavar="RULE", help="A rule or a group.", autocompletion=complete_rule)
    ],
) -> None:
    """Show what a rule finds, and how it fixes it."""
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
