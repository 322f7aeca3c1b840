"""Replaces a set of files so that each is always whole, and a run that stops can be undone.

Both versions of every file are first written to a folder under the root. The manifest appears
last, and only then are files replaced, each by one rename. Removing the manifest ends the run.
"""

import fcntl
import hashlib
import json
import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from cpprewrite.engine.results import FileChange
from cpprewrite.errors import CppRewriteError
from cpprewrite.vcs.checkouts import is_committed

FOLDER = ".cpprewrite-apply"
FORMAT_VERSION = 1


def real_path(root: Path, path: str) -> str:
    """The file that a write to `path` would reach, through any symbolic links."""
    top, target = root.resolve(), Path(os.path.realpath(root / path))
    if not target.is_relative_to(top):
        raise CppRewriteError(f"{path} leads to {target}, outside the root; nothing was changed")
    if any(part.lower() in (".git", FOLDER) for part in target.relative_to(top).parts):
        raise CppRewriteError(f"{path} is not a source file; nothing was changed")
    return target.relative_to(top).as_posix()


def real_changes(root: Path, changes: Sequence[FileChange]) -> list[FileChange]:
    """One change for each real file, however many links lead to it."""
    merged: dict[str, FileChange] = {}
    for change in changes:
        real = FileChange(real_path(root, change.path), change.before, change.after)
        if real.before != real.after and merged.setdefault(real.path, real) != real:
            raise CppRewriteError(
                f"{real.path} would be edited in two ways through links; exclude the link"
            )
    return list(merged.values())


def _digest(data: bytes | None) -> str | None:
    return None if data is None else hashlib.sha256(data).hexdigest()


def _contents(file: Path) -> bytes | None:
    return file.read_bytes() if file.exists() else None


def _write_durably(file: Path, data: bytes, like: Path | None = None) -> None:
    with file.open("xb") as stream:
        stream.write(data)
        stream.flush()
        os.fsync(stream.fileno())
    if like:
        # Only root may give a file away, but any member may keep its group.
        for owner in (like.stat().st_uid, -1):
            with suppress(OSError):
                os.chown(file, owner, like.stat().st_gid)
        shutil.copystat(like, file)


@dataclass(frozen=True)
class _Entry:
    path: str
    before: str | None
    after: str | None


class Journal:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._folder = root / FOLDER
        self._manifest = self._folder / "manifest.json"

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Locks the root, so that a second run does not take this one for an interrupted one."""
        descriptor = os.open(self._root, os.O_RDONLY)
        try:
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise CppRewriteError(f"another `apply` is writing in {self._root}") from None
            except OSError:
                pass  # NFS cannot lock a folder.
            yield
        finally:
            os.close(descriptor)

    @property
    def exists(self) -> bool:
        return os.path.lexists(self._folder)

    def write(self, changes: Sequence[FileChange], memo: Any = None) -> None:
        """Replaces the files. `close` or `undo` must follow; `memo` is kept until then."""
        self._folder.mkdir()
        (self._folder / ".gitignore").write_text("*\n")
        for number, change in enumerate(changes):
            self._require_unchanged(change)
            original = None if change.before is None else self._root / change.path
            _write_durably(self._folder / f"{number}.before", change.before or b"", original)
            _write_durably(self._folder / f"{number}.after", change.after, original)
            os.utime(self._folder / f"{number}.after")
        new_folders = {p for c in changes for p in Path(c.path).parents}
        manifest = {
            "version": FORMAT_VERSION,
            "files": [asdict(_Entry(c.path, _digest(c.before), _digest(c.after))) for c in changes],
            "new_folders": sorted(str(p) for p in new_folders if not (self._root / p).exists()),
            "memo": memo,
        }
        _write_durably(self._folder / "draft", json.dumps(manifest, indent=1).encode())
        os.replace(self._folder / "draft", self._manifest)
        for number, change in enumerate(changes):
            self._require_unchanged(change)
            (self._root / change.path).parent.mkdir(parents=True, exist_ok=True)
            os.replace(self._folder / f"{number}.after", self._root / change.path)

    def _require_unchanged(self, change: FileChange) -> None:
        if _contents(self._root / change.path) != change.before:
            raise CppRewriteError(f"{change.path} changed after it was read; run the command again")

    def _read(self) -> tuple[list[_Entry], list[str], Any]:
        if not self._folder.is_symlink() and not self._manifest.exists():
            return [], [], None
        try:
            manifest = json.loads(self._manifest.read_bytes())
            if self._folder.is_symlink() or manifest["version"] != FORMAT_VERSION:
                raise ValueError
            files = [_Entry(**entry) for entry in manifest["files"]]
            return files, list(manifest["new_folders"]), manifest["memo"]
        except (ValueError, KeyError, TypeError, FileNotFoundError):
            raise CppRewriteError(f"{self._folder} is no record of a run; remove it") from None

    def memo(self) -> Any:
        return self._read()[2]

    def _replaced(self) -> Iterator[tuple[_Entry, Path, Path]]:
        """The files that were replaced and have not been put back, each with its first text."""
        for number, entry in enumerate(self._read()[0]):
            file = self._root / real_path(self._root, entry.path)
            saved = self._folder / f"{number}.before"
            was_replaced = saved.exists() and not saved.with_suffix(".after").exists()
            if was_replaced and _digest(_contents(file)) != entry.before:
                yield entry, file, saved

    def progress(self) -> tuple[int, int]:
        """How many files stand replaced, and how many the run was to replace."""
        return len(list(self._replaced())), len(self._read()[0])

    def has_written_all(self) -> bool:
        return not any(self._folder.glob("*.after"))

    def restorable(self, *, is_own: bool = False) -> list[tuple[Path, Path | None]]:
        """The files to put back, each with its first text unless it is new.

        A file that was edited or committed since is the user's. The other files belong with it,
        so then none is put back. `is_own` says that this very process replaced them.
        """
        restorable, taken_over = [], []
        for entry, file, saved in self._replaced():
            if not is_own and is_committed(file):
                taken_over.append((entry.path, "committed", saved.name))
            elif _digest(_contents(file)) != entry.after or saved.is_symlink():
                taken_over.insert(0, (entry.path, "edited", saved.name))
            else:
                restorable.append((file, saved if entry.before else None))
        for path, how, name in taken_over[:1]:
            if restorable or how == "edited":
                raise CppRewriteError(
                    f"{path} was {how} after an `apply` was interrupted. Its first text is "
                    f"{FOLDER}/{name}: put that back, or remove {FOLDER} to keep the tree as it is"
                )
        return restorable

    def undo(self, *, is_own: bool = False) -> int:
        """Restores the files that were replaced, and counts them. Needs no free disk space."""
        restorable = self.restorable(is_own=is_own)
        for file, original in restorable:
            if original:
                # A build may have seen the replacement, and must see this as newer.
                os.utime(original)
                os.replace(original, file)
            else:
                file.unlink()
        for folder in reversed(self._read()[1]):
            with suppress(OSError):
                (self._root / real_path(self._root, folder)).rmdir()
        self.close()
        return len(restorable)

    def close(self) -> None:
        self._manifest.unlink(missing_ok=True)
        shutil.rmtree(self._folder, ignore_errors=True)
