"""The lines that `--since` keeps."""

import codecs
import os
import re
import sys
from pathlib import Path

from cpprewrite.errors import CppRewriteError
from cpprewrite.syntax.tree import SOURCE_SUFFIXES

_HUNK = re.compile(rb"@@ -\S+ \+(\d+)(?:,(\d+))? @@")
_SOURCES = [f"*{suffix}" for suffix in SOURCE_SUFFIXES]
# Each of these overrides a setting that a user's git config may hold.
_PLAIN_DIFF = (
    "--unified=0 --inter-hunk-context=0 --no-color --no-ext-diff --no-textconv --text --relative "
    "--find-renames --ignore-cr-at-eol --src-prefix=a/ --dst-prefix=b/"
)


def _git(root: Path, *arguments: str, failure: str = "") -> bytes:
    import subprocess

    try:
        done = subprocess.run(["git", *arguments], cwd=root, capture_output=True, check=False)
    except FileNotFoundError as error:
        raise CppRewriteError("--since needs git, which is not installed") from error
    if done.returncode:
        said = os.fsdecode(done.stderr).strip().partition("\n")[0].removeprefix("fatal: ")
        raise CppRewriteError(f"--since: {said or failure}")
    return done.stdout


def changed_lines(root: Path, revision: str) -> dict[str, list[range]]:
    """The lines that the working tree has changed since it parted from `revision`."""
    unknown = f"git knows no revision '{revision}'; a shallow clone may lack it"
    query = ["rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}"]
    commit = _git(root, *query, failure=unknown).decode().strip()
    try:
        base = _git(root, "merge-base", commit, "HEAD").decode().strip()
    except CppRewriteError:
        base = commit  # A shallow clone has no common history.
    changes: dict[str, list[range]] = {}
    for section in (b"\n" + _git(root, "diff", *_PLAIN_DIFF.split(), base, "--", *_SOURCES)).split(
        b"\ndiff --git "
    ):
        if name := re.search(rb'\n\+\+\+ (?:b/(.*?)|"b/(.*)")\t?\n', section):
            path = name[1] or codecs.escape_decode(name[2])[0]
            hunks = filter(None, map(_HUNK.match, section.split(b"\n")))
            changes[os.fsdecode(path)] = [
                range(int(hunk[1]), int(hunk[1]) + int(hunk[2] or 1)) for hunk in hunks
            ]
    untracked = _git(root, "ls-files", "-z", "--others", "--exclude-standard", "--", *_SOURCES)
    return changes | {os.fsdecode(p): [range(sys.maxsize)] for p in untracked.split(b"\0") if p}
