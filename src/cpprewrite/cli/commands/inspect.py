from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from cpprewrite.cli.console import start_analysis, warn, warn_if_half_edited, write_result
from cpprewrite.engine.analysis.inspection import describe_place, parse_location
from cpprewrite.engine.config.loading import load_settings
from cpprewrite.errors import CppRewriteError
from cpprewrite.semantics.project.view import ProjectView
from cpprewrite.semantics.typesys.facts import Facts
from cpprewrite.syntax.tree import UnreadableSource


def inspect(
    location: Annotated[str, typer.Argument(metavar="FILE:LINE[:COLUMN]", show_default=False)],
    root: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The tree whose declarations are known.")
    ] = None,
    profile: Annotated[str | None, typer.Option(metavar="NAME", help="Default: detected.")] = None,
    config: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Default: found upward.")
    ] = None,
    compile_commands: Annotated[
        Path | None,
        typer.Option("-p", "--compile-commands", metavar="PATH", help="For libclang's types."),
    ] = None,
    cache: Annotated[bool | None, typer.Option(help="Reuse the index. Default: on.")] = None,
) -> None:
    """Print the syntax tree and the types at a place, as a codemod sees them."""
    name, line, column = parse_location(location)
    options = {"profile": profile, "compile_commands": compile_commands, "cache": cache}
    settings = load_settings([name], root=root, config=config, **options)
    if not settings.paths[0].is_file() or not settings.paths[0].is_relative_to(settings.root):
        raise CppRewriteError(f"{name} is not a file under the root {settings.root}")
    warn(settings.warnings)
    warn_if_half_edited(settings.root)
    path = settings.paths[0].relative_to(settings.root).as_posix()
    project = start_analysis(replace(settings, paths=(), select=(), since=None)).project
    view = ProjectView(project, path)
    try:
        lines = list(
            describe_place(view.open(path) or project.parse(path), Facts(view), line, column)
        )
    except UnreadableSource as cause:
        raise CppRewriteError(f"{name}: {cause}") from cause
    write_result("".join(f"{text}\n" for text in lines))
