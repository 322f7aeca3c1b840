from pathlib import Path
from typing import Annotated

import typer

from cpprewrite.cli.console import tell, warn_if_half_edited
from cpprewrite.engine.config.starter import write_starter_config


def init(
    root: Annotated[
        Path, typer.Option(metavar="DIR", help="Where to write it. Default: the working directory.")
    ] = Path(),
    profile: Annotated[
        str | None, typer.Option(metavar="NAME", help="Default: detected from the tree.")
    ] = None,
) -> None:
    """Write a starting cpprewrite.toml."""
    warn_if_half_edited(root)
    file, name = write_starter_config(root, profile)
    tell(f"Wrote {file}, with the {name} profile. Next: cpprewrite check")
