"""The header of checks for a tree that has no macros: where it goes, and how files include it."""

from functools import lru_cache
from pathlib import PurePosixPath

from cpprewrite.rewrite.checks.providers import may_be_installed_without, public_folder
from cpprewrite.rewrite.edits.fix import CannotFix, FixBuilder
from cpprewrite.rewrite.edits.habits import Habits
from cpprewrite.semantics.project.symbols import file_key
from cpprewrite.semantics.typesys.facts import Facts
from cpprewrite.syntax.tree import SourceFile, is_header
from cpprewrite.templating import render

NAME = "cpprewrite_checks.h"


def include_checks(fix: FixBuilder, file: SourceFile, declared: str, facts: Facts) -> None:
    """Adds the header too, at the `declared` path if there is one."""
    defined = facts.symbols("CPPREWRITE_CHECKED_CAST", "macro")
    path = defined[0].path if defined else declared or str(_shared_folder(facts) / NAME)
    if not defined:
        fix.add_file(path, render(facts.profile, "checks.h") + "\n")
    if PurePosixPath(path).name.encode() not in file.data and may_be_installed_without(
        file, path, facts
    ):
        fix.needs_review(f"this header may be installed, and would need {path} with it")
    is_beside = PurePosixPath(path).parent == PurePosixPath(file.path).parent
    public = None if is_beside else public_folder(path)
    facts.provider(Habits).include(fix, file, path, [public] if public else [])


def refuse_fragment(file: SourceFile, facts: Facts) -> None:
    """Raises if the file is included between braces, where it can include no header itself."""
    if not is_header(file.path) or any(each.name == "include" for each in file.directives):
        return
    suffix, view = "/" + file.path, facts.view
    for user in filter(None, map(view.open, view.few_files_mentioning(file_key(file.path)))):
        for each in (d for d in user.directives if d.name == "include"):
            is_nested = user.code.count("{", 0, each.start) > user.code.count("}", 0, each.start)
            if is_nested and suffix.endswith("/" + each.argument.strip('"<>')):
                raise CannotFix(f"{user.path} includes this file between braces; check it by hand")


def _shared_folder(facts: Facts) -> PurePosixPath:
    """The folder for the header: `include/NAME` if most headers are there, else the root."""
    return _folder_of_most(tuple(facts.view.files_mentioning("namespace")))


@lru_cache(maxsize=1)
def _folder_of_most(paths: tuple[str, ...]) -> PurePosixPath:
    headers = map(PurePosixPath, filter(is_header, paths))
    public = (each for each in headers if public_folder(str(each)) == PurePosixPath(each.parts[0]))
    folders = [PurePosixPath(*each.parent.parts[:2]) for each in public]
    most = max(sorted(set(folders)), key=folders.count, default=PurePosixPath())
    return most if 2 * folders.count(most) > len(folders) else PurePosixPath()
