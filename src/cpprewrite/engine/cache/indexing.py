"""Reads one file for the index."""

from contextlib import suppress

from cpprewrite.engine.cache.index import IndexShard, packed_declarations
from cpprewrite.engine.cache.tables import digest
from cpprewrite.engine.config.discovery import is_generated
from cpprewrite.semantics.project.symbols import summarize, words_in
from cpprewrite.semantics.project.view import HUGE_BYTES
from cpprewrite.syntax.masking import Dialect
from cpprewrite.syntax.tree import SourceFile, UnreadableSource


def index_file(
    path: str, data: bytes, dialect: Dialect, *, is_target: bool
) -> tuple[IndexShard, bytes]:
    """The index shard of a file's outline, and for a target its packed tree too."""
    generated = is_generated(data)
    # One such file can cost as much as a thousand others, and it is never edited.
    if generated and len(data) > HUGE_BYTES:
        return IndexShard(digest(data), generated, {}, words_in(data)), b""
    file, tree = None, b""
    if is_target and not generated:
        with suppress(UnreadableSource):
            whole = SourceFile(path, data, dialect)
            is_enough = whole.declares_as_its_outline()
            tree = whole.packed()
            file = whole if is_enough else None
    file = file or SourceFile(path, data, dialect, outline=True)
    summary = summarize(file)
    file.release_nodes()
    return IndexShard(
        digest(data), generated, packed_declarations(path, summary), summary.words
    ), tree
