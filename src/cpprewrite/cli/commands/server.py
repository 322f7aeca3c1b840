from pathlib import Path
from typing import Annotated

import typer


def server(
    root: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Default: found from each open file.")
    ] = None,
    config: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Default: found upward.")
    ] = None,
    baseline: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Leave out the findings that FILE lists.")
    ] = None,
    plugin: Annotated[
        list[Path] | None, typer.Option(metavar="FILE", help="Load the codemods in this file.")
    ] = None,
    # VS Code's client library adds it.
    stdio: Annotated[bool, typer.Option("--stdio", hidden=True)] = False,
) -> None:
    """Run the language server on stdin and stdout, for an editor."""
    from cpprewrite.server.handlers import serve

    options = {"root": root, "config": config, "baseline": baseline, "plugins": plugin}
    raise typer.Exit(serve(options))
