"""A temporary copy of the tree, in which other programs see files that are not yet written."""

import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from cpprewrite.syntax.tree import MAX_FILE_BYTES

_LEFT_OUT = (".git", ".o", ".obj", ".gch", ".pch")


class Shadow:
    def __init__(self, original: Path, scratch: Path) -> None:
        self.scratch = scratch
        self.root = scratch / "tree" / original.relative_to(original.anchor)
        self._original = original
        self._shown: set[str] = set()
        self.root.mkdir(parents=True)
        self._copy(original, self.root)
        # So that `-I../elsewhere` leads where it did.
        for real, copied in zip(original.parents, self.root.parents, strict=False):
            with suppress(OSError):
                for name in set(os.listdir(real)) - set(os.listdir(copied)):
                    (copied / name).symlink_to(real / name)

    def place_of(self, path: str | Path) -> Path:
        """Where an absolute path is in the copy; itself if it is outside the tree."""
        real = Path(os.path.realpath(path))
        is_inside = real.is_relative_to(self._original)
        return self.root / real.relative_to(self._original) if is_inside else Path(path)

    def show(self, texts: Mapping[str, bytes]) -> None:
        """Lays `texts` over the copy, in place of those shown before."""
        for path in self._shown | texts.keys():
            file = self.root / path
            self._make_real(file.parent)
            file.unlink(missing_ok=True)
            if path in texts:
                file.write_bytes(texts[path])
            elif (self._original / path).exists():
                shutil.copyfile(self._original / path, file)
        self._shown = set(texts)

    def _make_real(self, folder: Path) -> None:
        """Makes `folder` a real folder of the copy: a link would lead back to the user's files."""
        if folder != self.root:
            self._make_real(folder.parent)
            target = folder.resolve() if folder.is_symlink() else None
            if target is None:
                folder.mkdir(exist_ok=True)
            elif not target.is_relative_to(self.root.resolve()):
                folder.unlink()
                folder.mkdir()
                self._copy(target, folder)

    def _copy(self, source: Path, target: Path) -> None:
        """Copies a folder. Hidden folders and large files are linked; unreadable ones left out."""
        for entry in os.scandir(source):
            copy = target / entry.name
            if entry.name.endswith(_LEFT_OUT) or entry.path == str(self.scratch):
                continue
            with suppress(OSError):
                if entry.is_symlink():
                    copy.symlink_to(self.place_of(os.path.realpath(entry.path)))
                elif entry.is_dir() and not entry.name.startswith("."):
                    copy.mkdir()
                    self._copy(Path(entry.path), copy)
                elif entry.is_file() and entry.stat().st_size <= MAX_FILE_BYTES:
                    shutil.copy2(entry.path, copy)
                else:
                    copy.symlink_to(entry.path)


@contextmanager
def shadow_of(root: Path) -> Iterator[Shadow]:
    with TemporaryDirectory(prefix="cpprewrite-") as scratch:
        yield Shadow(root.resolve(), Path(scratch).resolve())
