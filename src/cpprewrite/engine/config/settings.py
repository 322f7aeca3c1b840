"""The settings of a run."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal


@dataclass(frozen=True)
class Settings:
    """A run's config and options, merged.

    `root` and `paths` are absolute. Globs are in .gitignore's syntax, relative to the root.
    """

    root: Path
    paths: tuple[Path, ...] = ()
    select: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    fixes: str = "safe"
    min_confidence: Literal["high", "medium", "low"] = "low"
    jobs: int = 0
    cache: bool = True
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    # Whether third-party and generated files are left out.
    default_excludes: bool = True
    # Whether files are left out even when `paths` names them.
    force_exclude: bool = False
    frozen: tuple[str, ...] = ()
    baseline: Path | None = None
    since: str | None = None

    # The most bytes that the user's buffers can take, and what the user knows of named values.
    memory: int | None = None
    bounds: Mapping[str, int] = field(default_factory=dict)
    data_model: str | None = None

    profile: str | None = None
    # Tables in the form of a profile.toml, and a folder of templates that override the profile's.
    profile_additions: Mapping[str, Any] = field(default_factory=dict)
    templates: Path | None = None
    # Python files that hold codemods, and pattern rules as their TOML tables.
    plugins: tuple[Path, ...] = ()
    patterns: tuple[Mapping[str, Any], ...] = ()
    # What codemods read as `self.options`: plain JSON values, so they can key the cache.
    options: Mapping[str, Any] = field(default_factory=dict)

    compile_commands: Path | None = None
    compile_flags: tuple[str, ...] = ()
    verify: bool | None = None
    verify_command: str | None = None
    format_edits: bool = True
    register_cost: bool = False
    scheduler: str | None = None

    # For `split`: module name to its globs.
    modules: Mapping[str, tuple[str, ...]] = field(default_factory=dict)

    # What looks like a slip in the config or the options, but need not stop the run.
    warnings: tuple[str, ...] = ()

    @property
    def profile_layer(self) -> dict[str, Any]:
        """All that the user lays over the profile."""
        given = {"memory": self.memory, "data_model": self.data_model}
        target = {key: value for key, value in given.items() if value is not None}
        target = {**self.profile_additions.get("target", {}), **target}
        return {**self.profile_additions, "target": target, "bounds": self.bounds}
