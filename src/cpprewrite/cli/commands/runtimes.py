import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from cpprewrite.cli.console import tell, warn_if_half_edited, write_result
from cpprewrite.errors import CppRewriteError

FORMAT_VERSION = 1


def runtimes(
    files: Annotated[
        list[Path] | None,
        typer.Argument(metavar="ELF...", help="Programs, and libraries that they load or open."),
    ] = None,
    compile_commands: Annotated[
        Path | None,
        typer.Option(
            "-p",
            "--compile-commands",
            metavar="PATH",
            help="compile_commands.json, or its folder. Default: found in the working directory.",
        ),
    ] = None,
    library_path: Annotated[
        list[Path] | None,
        typer.Option("-L", "--library-path", metavar="DIR", help="Look here for libraries too."),
    ] = None,
    format: Annotated[str, typer.Option(metavar="text|json", help="How to print.")] = "text",
) -> None:
    """Explain why `catch (const std::exception&)` misses what a library throws. Runs nothing."""
    from cpprewrite.runtimes.loader import processes
    from cpprewrite.runtimes.verdicts import judge_database, judge_process
    from cpprewrite.semantics.clang.database import find_database

    if format not in ("text", "json"):
        raise CppRewriteError(f"--format must be text or json, not '{format}'")
    if not files and not compile_commands:
        raise CppRewriteError("give a program or a shared library, or -p with a compile database")
    warn_if_half_edited(Path.cwd())
    loaded = processes(files, library_path or ()) if files else []
    verdicts = list(dict.fromkeys(v for process in loaded for v in judge_process(process)))
    if database := find_database(Path(), compile_commands):
        verdicts += judge_database(database)
    if format == "json":
        document = {"version": FORMAT_VERSION, "findings": [asdict(v) for v in verdicts]}
        write_result(json.dumps(document, indent=1) + "\n")
    else:
        for verdict in verdicts:
            write_result(f"{verdict.path}: {verdict.severity}: {verdict.message}\n")
            write_result(f"  fix: {verdict.remedy}\n")
    severities = {verdict.severity for verdict in verdicts}
    read = len({binary.path for process in loaded for binary in process.binaries})
    outcome = "" if severities - {"note"} else " No clash between C++ runtimes."
    tell(
        f"Read {read} ELF file{'s' * (read != 1)}{f' and {database}' if database else ''}.{outcome}"
    )
    raise typer.Exit("error" in severities)
