"""An indexed tree with unsaved texts laid over it, for questions about one file at a time."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from typing import cast

from cpprewrite.engine.analysis.analysis import Analysis, Progress
from cpprewrite.engine.analysis.oracle import oracle_fingerprint, type_oracle
from cpprewrite.engine.cache.index import IndexShard, TreeIndex, packed_declarations
from cpprewrite.engine.cache.tables import digest
from cpprewrite.engine.config.globs import Globs
from cpprewrite.engine.config.settings import Settings
from cpprewrite.semantics.project.symbols import summarize
from cpprewrite.semantics.project.view import Project, ProjectView
from cpprewrite.semantics.typesys.facts import Facts
from cpprewrite.syntax.tree import SOURCE_SUFFIXES, SourceFile, UnreadableSource


class _LiveProject(Project):
    """A project that outlives edits, so the files that a buffer consults are parsed once."""

    def __init__(self, indexed: Project) -> None:
        self.texts: dict[str, bytes] = {}
        self.parsed_texts: dict[str, SourceFile] = {}
        self.is_behind_disk = False
        super().__init__(indexed.root, indexed.profile, indexed.index, None, indexed.is_frozen)
        self.overlay, self.copies = self.texts, indexed.copies

    def read(self, path: str) -> bytes:
        data, indexed = super().read(path), cast(TreeIndex, self.index).files.get(path)
        if path not in self.texts and indexed and indexed.digest != digest(data):
            self.is_behind_disk = True
        return data

    def parse(self, path: str) -> SourceFile:
        if path not in self.texts:
            return super().parse(path)
        if path not in self.parsed_texts:
            self.parsed_texts[path] = SourceFile(path, self.texts[path], self.profile.dialect)
        return self.parsed_texts[path]

    def set_text(self, path: str, data: bytes | None) -> None:
        if earlier := self.parsed_texts.pop(path, None):
            earlier.release_nodes()
        if data is None:
            del self.texts[path]
        else:
            self.texts[path] = data
        self._lookups = None
        self.answers.clear()


class LiveTree:
    """An indexed tree that takes unsaved texts.

    It starts from the index that `check` keeps in the cache, and never writes a text to it.
    """

    def __init__(self, settings: Settings, progress: Progress | None = None) -> None:
        indexed = Analysis(replace(settings, paths=(), since=None), progress)
        self.settings = settings
        self.rules = indexed.rules
        self.notes = indexed.notes
        self.project = _LiveProject(indexed.project)
        self.index = cast(TreeIndex, self.project.index)
        self.uses_compiler = bool(oracle_fingerprint(settings))
        self._targets = set(indexed.targets)
        self._left_out = indexed.left_out

    def why_left_out(self, path: str) -> str:
        """Why `check` of the whole tree does not report on the file; empty if it does."""
        if path in self._targets or path in self._left_out:
            return self._left_out.get(path, "")
        if not path.endswith(SOURCE_SUFFIXES):
            return "not a C++ or CUDA source"
        include, exclude = self.settings.include, self.settings.exclude
        if Globs(exclude).matches(path) or (include and not Globs(include).matches(path)):
            return "excluded"
        return "ignored" if os.path.lexists(self.settings.root / path) else ""

    def set_overlay(self, path: str, data: bytes) -> None:
        """Makes `data` the file's text. The file need not be on disk."""
        self.project.set_text(path, data)
        self._reindex(path)

    def remove_overlay(self, path: str) -> None:
        """Drops the unsaved text, and goes back to the file on disk."""
        self.project.set_text(path, None)
        if (self.settings.root / path).is_file():
            was_behind = self.project.is_behind_disk
            self._reindex(path)
            self.project.is_behind_disk = was_behind
        else:
            self.index.replace([(path, None)])

    def _reindex(self, path: str) -> None:
        self.project.oracle = None
        known, shard = self.index.files.get(path), IndexShard(self.digest_of(path), False, {}, "")
        if known and known.digest == shard.digest:
            return
        with suppress(UnreadableSource):
            summary = summarize(self._outline(path))
            shard = IndexShard(
                shard.digest, False, packed_declarations(path, summary), summary.words
            )
        self.index.replace([(path, shard)])

    def _outline(self, path: str) -> SourceFile:
        """The tree to index. An unsaved text is parsed whole anyway, and that mostly serves."""
        if path in self.project.texts and self.project.parse(path).declares_as_its_outline():
            return self.project.parse(path)
        return SourceFile(path, self.project.read(path), self.project.profile.dialect, outline=True)

    def digest_of(self, path: str) -> str:
        try:
            return digest(self.project.read(path))
        except UnreadableSource:
            return ""

    @contextmanager
    def facts(self, path: str) -> Iterator[tuple[SourceFile, Facts]]:
        """The parsed file, and fresh facts for it. No node may outlive the block."""
        project = self.project
        if self.uses_compiler and project.oracle is None:
            project.oracle = type_oracle(self.settings, project.read)
        view = ProjectView(project, path)
        try:
            with closing(Facts(view)) as facts:
                yield view.open(path) or project.parse(path), facts
        finally:
            project.release()
