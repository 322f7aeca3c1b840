"""Which check macros a file can use, and the header that gives them to it."""

import re
from collections.abc import Mapping
from pathlib import PurePosixPath
from typing import Any

from cpprewrite.semantics.project.build_scripts import scripts_above
from cpprewrite.semantics.typesys.facts import Facts
from cpprewrite.syntax.tree import SourceFile, is_header

_PUBLIC_FOLDERS = ("include", "inc", "public")
_INSTALLS_HEADERS = re.compile(
    rb"(?i:\binstall\s*\(\s*(?:DIRECTORY|FILES)\b)|PUBLIC_HEADER|FILE_SET|include_HEADERS"
    rb"|\binstall_(?:headers|subdir)\b|\bheaders\s*=|(?:install|INSTALL|\bcp\b).*(?:\.h|include)"
)


def checks_table(file: SourceFile, facts: Facts) -> Mapping[str, Any]:
    """The profile's `checks`, with the variant for this file laid over it."""
    table, mentioning = facts.profile.table("checks"), facts.view.few_files_mentioning
    for variant in table.get("variants", ()):
        if re.search(variant["files"].encode(), file.data):
            return {**table, **variant}
        if re.search(table["provided_by"].encode(), file.data):
            continue
        # A file that shows neither follows the rest of the tree.
        if any(map(mentioning, variant["macros"])) and not any(map(mentioning, table["macros"])):
            return {**table, **variant}
    return table


def public_folder(path: str) -> PurePosixPath | None:
    """The nearest folder above it whose name says that its headers are published."""
    return next((f for f in PurePosixPath(path).parents if f.name in _PUBLIC_FOLDERS), None)


def may_be_installed_without(file: SourceFile, included: str, facts: Facts) -> bool:
    """Whether `file` is a header that may be shipped where the file at `included` is not."""
    if not is_header(file.path):
        return False
    if public := public_folder(file.path):
        return public not in PurePosixPath(included).parents
    return any(map(_INSTALLS_HEADERS.search, scripts_above(file.path, facts.view)))
