"""Reads one file for the index."""

from contextlib import suppress

from cpprewrite.engine.cache import digest
from cpprewrite.engine.discovery import is_generated, is_third_party
from cpprewrite.engine.index import Share, packed_declarations
from cpprewrite.semantics.project import HUGE_BYTES
from cpprewrite.semantics.symbols import summarize, words_in
from cpprewrite.syntax.masking import Dialect
from cpprewrite.syntax.tree import SourceFile, UnreadableSource


def share_of(path: str, data: bytes, dialect: Dialect) -> tuple[Share, bytes]:
    """With the packed tree, if the whole file was parsed.

    How it is read depends on the file alone, since the index serves runs with any PATHS.
    """
    generated = is_generated(data)
    # One such file can cost as much as a thousand others, and it is never edited.
    if generated and len(data) > HUGE_BYTES:
        return Share(digest(data), generated, {}, words_in(data)), b""
    file, tree = None, b""
    if not generated and not is_third_party(path):
        with suppress(UnreadableSource):
            file = SourceFile(path, data, dialect)
            tree = file.packed()
    # An error in a body can take the declarations around it along.
    if file is None or not tree or file.unparsed:
        file = SourceFile(path, data, dialect, outline=True)
    summary = summarize(file)
    file.release_nodes()
    return Share(digest(data), generated, packed_declarations(path, summary), summary.words), tree
