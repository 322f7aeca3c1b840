"""Finds the root that a file belongs to, and keeps one session for each root."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from cpprewrite.engine.config.loading import (
    CONFIG_NAME,
    find_config,
    git_top_level,
    load_settings,
)
from cpprewrite.errors import CppRewriteError
from cpprewrite.server.forking import described
from cpprewrite.server.session import Session, Stamp, stamp_of


def real_path(file: str) -> Path:
    """The file's path as `check` names it: links among the folders above are resolved."""
    return Path(os.path.realpath(os.path.dirname(file)), os.path.basename(file))


def root_of(file: Path, folders: Sequence[Path], options: Mapping[str, Any]) -> Path | None:
    """A file's root, found as by `check` with the editor's folder as the working directory.

    None for a file outside `folders`, such as a system header.
    """
    if options.get("root"):
        root = Path(os.path.realpath(options["root"]))
        return root if file.is_relative_to(root) else None
    holder = max((folder for folder in folders if file.is_relative_to(folder)), default=None)
    if folders and holder is None:
        return None
    try:
        config = options.get("config") or find_config(file.parent)
    except CppRewriteError:
        # Loading the settings meets the same fault, and tells of it.
        config = None
    if config and file.is_relative_to(folder := Path(config).absolute().parent.resolve()):
        return folder
    return git_top_level(holder or file.parent) or holder or file.parent


@dataclass
class Root:
    """One root, with its open files and its session.

    `texts` are the editor's. `session` is None while `problem` keeps one from starting.
    """

    folder: Path
    options: Mapping[str, Any]
    warn: Callable[[str], None]
    texts: dict[str, bytes] = field(default_factory=dict)
    session: Session | None = None
    problem: str = ""
    # Whether files may have changed on disk since the last look.
    needs_rescan: bool = False
    _watched: dict[Path, Stamp] = field(default_factory=dict)
    _warned: set[str] = field(default_factory=set)

    def catch_up(self) -> set[str]:
        """Brings the session up to the editor's texts. Returns the files to publish again."""
        session, needs_rescan, self.needs_rescan = self.session, self.needs_rescan, False
        for path in list(session.texts.keys() - self.texts.keys()) if session else ():
            assert session
            session.close(path)
        if (
            not self._watched
            or any(stamp_of(file) != stamp for file, stamp in self._watched.items())
            or (needs_rescan and (session is None or session.is_behind_disk()))
            or (session and session.tree.project.is_behind_disk)
        ):
            self._restart()
        if (session := self.session) is None:
            return set(self.texts)
        changed = {path for path, data in self.texts.items() if session.texts.get(path) != data}
        for path in sorted(changed):
            (session.edit if path in session.texts else session.open)(path, self.texts[path])
        return changed

    def _restart(self) -> None:
        given = self.options.get("config")
        files = [given] if given else [self.folder / n for n in (CONFIG_NAME, "pyproject.toml")]
        self._watched = {file: stamp_of(file) for file in files}
        self.session = None
        try:
            settings = load_settings(**{**self.options, "root": self.folder})
            if settings.baseline:
                self._watched[settings.baseline] = stamp_of(settings.baseline)
            # The lines that git knows as changed are those of the saved file.
            self.session, self.problem = Session(replace(settings, since=None)), ""
            warnings = {*settings.warnings, *self.session.tree.notes}
            for warning in sorted(warnings - self._warned):
                self.warn(warning)
            self._warned = warnings
        except Exception as error:
            if described(error) != self.problem:
                self.warn(described(error))
            self.problem = described(error)
