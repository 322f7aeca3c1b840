"""The options that commands share, and the decorator that turns them into `Settings`."""

import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from cpprewrite.cli.console import warn, warn_if_half_edited
from cpprewrite.engine.config.loading import CHOICES, load_settings
from cpprewrite.engine.config.settings import Settings

Command = Callable[..., None]


def _complete_profile(incomplete: str) -> list[str]:
    from cpprewrite.semantics.project.profile import profile_names

    return [name for name in profile_names() if name.startswith(incomplete)]


def complete_rule(incomplete: str) -> list[str]:
    from cpprewrite.engine.rules.registry import available_rules

    done, comma, last = incomplete.rpartition(",")
    rules = available_rules(Settings(Path.cwd()))
    names = {name for rule in rules for name in (rule.name, rule.group)}
    return [done + comma + name for name in sorted(names) if name.startswith(last)]


def _option(kind: Any, flags: str, metavar: str | None, text: str, **details: Any) -> Any:
    option = typer.Option(*flags.split(), metavar=metavar, help=text, show_default=False, **details)
    return Annotated[kind | None, option]


def _choice(key: str, text: str) -> Any:
    def complete(incomplete: str) -> list[str]:
        return [value for value in CHOICES[key] if value.startswith(incomplete)]

    return _option(str, f"--{key}", "|".join(CHOICES[key]), text, autocompletion=complete)


# Keyed by the keywords of `load_settings`.
_SHARED: dict[str, Any] = {
    "select": _option(
        list[str],
        "--select",
        "RULES",
        "Rules or groups to run, comma-separated. Default: overflow.",
        autocompletion=complete_rule,
    ),
    "ignore": _option(
        list[str], "--ignore", "RULES", "Rules or groups not to run.", autocompletion=complete_rule
    ),
    "fixes": _choice("fixes", "Make only the safe fixes (the default), or those to review too."),
    "min_confidence": _choice("min-confidence", "Neither report nor fix less certain findings."),
    "since": _option(str, "--since", "REF", "Only lines changed since this git revision."),
    "baseline": _option(Path, "--baseline", "FILE", "Leave out the findings that FILE lists."),
    "exclude": _option(list[str], "--exclude", "GLOB", "Leave out these files. Can be repeated."),
    "force_exclude": _option(
        bool, "--force-exclude", None, "Leave out excluded files even if PATHS names them."
    ),
    "profile": _option(
        str,
        "--profile",
        "NAME",
        "Whose macros and size APIs to use. Default: detected.",
        autocompletion=_complete_profile,
    ),
    "root": _option(
        Path,
        "--root",
        "DIR",
        "The tree whose declarations are known. Default: the config file's folder, else the git "
        "top level, else the working directory.",
    ),
    "config": _option(Path, "--config", "FILE", "The config file. Default: found upward."),
    "plugins": _option(list[Path], "--plugin", "FILE", "Load the codemods in this Python file."),
    "names": _option(
        Path, "--names", "FILE", "Write a plan of names for constants, or apply the edited plan."
    ),
    "memory": _option(str, "--memory", "SIZE", "The most that buffers can take. Default: 256GiB."),
    "strategy": _choice("strategy", "Make large inputs work (the default), or raise an error."),
    "kernel_index": _choice("kernel-index", "How to fix a kernel's index type. Default: auto."),
    "compile_commands": _option(
        Path, "-p --compile-commands", "PATH", "compile_commands.json, or its folder."
    ),
    "compile_flags": _option(list[str], "--extra-arg", "FLAG", "A compiler flag. Can be repeated."),
    "verify": _option(
        bool, "--verify/--no-verify", None, "Reparse changed files. Default: if flags are known."
    ),
    "verify_command": _option(
        str, "--verify-command", "'CMD {file}'", "Verify with this command instead of libclang."
    ),
    "format_edits": _option(
        bool, "--format-edits/--no-format-edits", None, "Run clang-format on the edited lines."
    ),
    "register_cost": _option(
        bool, "--register-cost", None, "Report the registers that changed kernels need."
    ),
    "scheduler": _option(str, "--scheduler", "ADDRESS", "Verify on this Dask cluster."),
    "jobs": _option(int, "-j --jobs", "N", "Worker processes. Default: one a core."),
    "cache": _option(bool, "--cache/--no-cache", None, "Reuse earlier results. Default: on."),
}
_PATHS = Annotated[
    list[Path] | None,
    typer.Argument(help="Files or folders. Default: the working directory.", show_default=False),
]


def with_settings(
    *only: str, paths: bool = True, recovers: bool = False
) -> Callable[[Command], Command]:
    """Gives a command PATHS and the shared options, or `only` those named, as its first argument.

    @with_settings()
    def apply(settings: Settings, branch: Annotated[str, typer.Option()] = "") -> None: ...
    """
    shared = {"paths": _PATHS} if paths else {}
    shared |= {name: _SHARED[name] for name in only or _SHARED}

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def run(**arguments: Any) -> None:
            settings = _settings({name: arguments.pop(name) for name in shared}, recovers)
            command(settings, **arguments)

        keyword = inspect.Parameter.KEYWORD_ONLY
        own = list(inspect.signature(command, eval_str=True).parameters.values())[1:]
        parameters = [parameter.replace(kind=keyword) for parameter in own] + [
            inspect.Parameter(name, keyword, default=None, annotation=annotation)
            for name, annotation in shared.items()
        ]
        run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return run

    return decorate


def _settings(given: dict[str, Any], recovers: bool) -> Settings:
    names = given.pop("names", None)
    settings = load_settings(given.pop("paths", None) or (), **given)
    warn(settings.warnings)
    warn_if_half_edited(settings.root, recovers=recovers)
    if names is None:
        return settings
    from cpprewrite.engine.fixing.name_plan import with_name_plan

    named = with_name_plan(settings, names)
    if named is None:
        typer.echo(f"Wrote {names}. Edit the names in it, then run this again.", err=True)
        raise typer.Exit
    return named
