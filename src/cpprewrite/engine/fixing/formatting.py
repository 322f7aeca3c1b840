"""Formats what the fixes edited: with the project's clang-format, or else by breaking lines."""

import html
import os.path
import re
import shutil
import subprocess
import sys
import sysconfig
from bisect import bisect_right
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from cpprewrite.engine.analysis.analysis import Progress
from cpprewrite.engine.config.settings import Settings
from cpprewrite.engine.fixing.comment_columns import with_comments_aligned
from cpprewrite.engine.fixing.line_breaks import with_lines_broken
from cpprewrite.engine.verification.draft import Draft, Revision, changed_paths, line_of
from cpprewrite.engine.workers.scheduling import worker_count
from cpprewrite.rewrite.edits.habits import declared_line_length
from cpprewrite.semantics.project.profile import Profile
from cpprewrite.syntax.edits import Edit, encode
from cpprewrite.syntax.masking import Dialect, mask
from cpprewrite.syntax.tree import SOURCE_SUFFIXES

_TIMEOUT_SECONDS = 60
_REPLACEMENT = re.compile(rb"<replacement offset='(\d+)' length='(\d+)'>(.*?)</replacement>", re.S)


class _FormatterFailed(Exception):
    pass


def format_edits(draft: Draft, settings: Settings, notes: list[str], progress: Progress) -> Draft:
    """Formats the edits: with clang-format if the tree has a style, else by breaking lines."""
    edited = [path for path in changed_paths(draft) if path.endswith(SOURCE_SUFFIXES)]
    paths = [path for path in edited if _has_style(settings.root, path)]
    program = _program() if paths else None
    if paths and program is None:
        notes.append("the edits were not formatted: clang-format is not installed")
    length = declared_line_length(Profile(additions=settings.profile_additions))
    unstyled = (path for path in edited if path not in paths and not draft[path].is_new)
    draft = {
        **draft,
        **{
            path: with_lines_broken(with_comments_aligned(draft[path]), length) for path in unstyled
        },
    }
    if program is None:
        return draft
    formatted, failures = dict(draft), set()
    pool = ThreadPoolExecutor(worker_count(settings))
    try:
        jobs = {p: pool.submit(_formatted, program, settings.root / p, draft[p]) for p in paths}
        for done, (path, job) in enumerate(jobs.items()):
            progress("Formatting", done, len(paths))
            try:
                formatted[path] = job.result()
            except _FormatterFailed as cause:
                failures.add(f"some edits were not formatted: {cause}")
    finally:
        pool.shutdown(cancel_futures=True)
        progress("Formatting", len(paths), len(paths))
    notes += sorted(failures)
    return formatted


def _program() -> str | None:
    beside_python = shutil.which("clang-format", path=os.path.dirname(sys.executable))
    found = shutil.which("clang-format") or beside_python
    # The wheel's command is a Python script, which takes longer to start than most files to format.
    if found and found == beside_python:
        folder = os.path.join(sysconfig.get_path("platlib"), "clang_format", "data", "bin")
        return shutil.which("clang-format", path=folder) or found
    return found


def _has_style(root: Path, path: str) -> bool:
    """Whether a .clang-format applies. One above the root must be in the same repository."""
    top = next((folder for folder in (root, *root.parents) if (folder / ".git").exists()), root)
    folders = (folder for folder in (root / path).parents if folder.is_relative_to(top))
    return any((f / name).is_file() for f in folders for name in (".clang-format", "_clang-format"))


def _formatted(program: str, file: Path, revision: Revision) -> Revision:
    text = revision.text
    # In a file that met the style, whatever now departs from it is the fixes' doing: the
    # alignment of a neighbouring comment, say, or the place of a new include.
    if revision.is_new or not _replacements(program, file, revision.original):
        return revision.edited(_replacements(program, file, text))
    spans = revision.edited_spans()
    lines = {(line_of(text, start), line_of(text, max(start, end - 1))) for start, end in spans}
    options = ["--sort-includes=false", *(f"--lines={first}:{last}" for first, last in lines)]
    # clang-format runs on past the lines it is given while it finds the indentation wrong.
    statements = _statements_around(spans, text)
    return revision.edited(
        edit
        for edit in _replacements(program, file, text, options)
        if any(start < edit.start and edit.end < end for start, end in statements)
    )


def _statements_around(spans: list[tuple[int, int]], text: bytes) -> set[tuple[int, int]]:
    """Each span, grown to whole lines that hold whole statements, less its first indentation."""
    code = mask(text, Dialect()).code
    breaks, offset = [0], 0
    for line in text.split(b"\n"):
        end = offset + len(line) + 1
        words = code[offset:end].strip()
        if not words or words[-1] in ";{}" or words[0] == "#":
            breaks.append(end)
        offset = end
    breaks.append(offset + 1)
    statements = set()
    for start, end in spans:
        first = breaks[bisect_right(breaks, start) - 1]
        statements.add((first, breaks[bisect_right(breaks, max(start, end - 1))]))
    return statements


def _replacements(
    program: str, file: Path, text: bytes, options: list[str] | None = None
) -> list[Edit]:
    command = [program, "--style=file", "--fallback-style=none", f"--assume-filename={file}"]
    command += ["--output-replacements-xml", *(options or ())]
    try:
        done = subprocess.run(command, input=text, capture_output=True, timeout=_TIMEOUT_SECONDS)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise _FormatterFailed(f"clang-format did not finish on {file.name}") from error
    if done.returncode:
        complaint = done.stderr.decode(errors="replace").strip().partition("\n")[0]
        raise _FormatterFailed(f"clang-format says: {complaint}")
    # An XML parser would refuse comments that are not UTF-8.
    newline = b"\r\n" if text.count(b"\r\n") * 2 > text.count(b"\n") else b"\n"
    edits: list[Edit] = []
    for offset, length, escaped in _REPLACEMENT.findall(done.stdout):
        start, end = int(offset), int(offset) + int(length)
        new = encode(html.unescape(escaped.decode(errors="surrogateescape"))).replace(
            b"\r\n", b"\n"
        )
        # Line ends stay as the file has them, whatever the style says.
        if new != text[start:end].replace(b"\r\n", b"\n"):
            edits.append(Edit("", start, end, len(edits), new.replace(b"\n", newline)))
    return edits
