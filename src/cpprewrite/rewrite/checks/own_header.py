"""The header of checks for a tree that has no macros: where it goes, and how files include it."""

from pathlib import PurePosixPath

from cpprewrite.rewrite.checks.providers import may_be_installed_without, public_folder
from cpprewrite.rewrite.edits.fix import FixBuilder
from cpprewrite.rewrite.edits.habits import Habits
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
    if name := _on_include_path(file, path, facts):
        fix.include(file, f'"{name}"')
    else:
        fix.include_file(file, path)


def _shared_folder(facts: Facts) -> PurePosixPath:
    """The folder for the header: `include/NAME` if most headers are there, else the root."""
    headers = map(PurePosixPath, filter(is_header, facts.view.files_mentioning("namespace")))
    public = (each for each in headers if public_folder(str(each)) == PurePosixPath(each.parts[0]))
    folders = [PurePosixPath(*each.parent.parts[:2]) for each in public]
    most = max(sorted(set(folders)), key=folders.count, default=PurePosixPath())
    return most if 2 * folders.count(most) > len(folders) else PurePosixPath()


def _on_include_path(file: SourceFile, path: str, facts: Facts) -> str:
    """The header's name on the file's include path, if its other includes show that path."""
    folder = public_folder(path)
    if folder is None:
        return ""
    place = PurePosixPath(path)
    if place.parent == PurePosixPath(file.path).parent:
        return place.name
    shown = facts.provider(Habits).includes_from(file, folder)
    return str(place.relative_to(folder)) if shown else ""
