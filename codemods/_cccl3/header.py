"""The includes that a CCCL migration adds, and its header of version-guarded aliases."""

import posixpath
import re
from collections.abc import Callable, Iterable
from functools import cache, cached_property

from cpprewrite.api import CannotFix, Directive, FixBuilder, SourceFile, layout, shapes

from .catalog import Row, Version, catalog, version_of
from .imports import may_name_cccl
from .usage import CcclUsage

HEADER_NAME = "cccl_compat.h"


def alias_definition(name: str, row: Row) -> str:
    """The compatibility header's definition of `name`; empty if it has none."""
    parts = name.split("::")
    if len(parts) != 2 or not ("alias" in row or row.get("new", "").endswith("<>")):
        return ""
    definition: str = row.get("alias", f"using {parts[1]} = $new;")
    return definition.replace("$new", row.get("new", ""))


@cache
def _aliased() -> dict[str, Row]:
    rows = {**catalog().names, **catalog().reshaped}
    return {name: row for name, row in rows.items() if alias_definition(name, row)}


def _includes_before(usage: CcclUsage, offset: int) -> list[Directive]:
    outermost = ("translation_unit", *shapes.BRANCHES)
    return [
        directive
        for directive in usage.includes
        for node in [usage.file.node_at(directive.start)]
        if directive.start < offset and all(n.kind in outermost for n in (node, *node.ancestors()))
    ]


def _insert_among(fix: FixBuilder, file: SourceFile, others: list[Directive], header: str) -> None:
    start = file.line_start(others[0].start)
    if before := [d for d in others if d.argument[1:-1] < header[1:-1]]:
        start = layout.next_line(file, before[-1].end)
    fix.insert_lines(file, start, f"#include {header}")


def include_for(fix: FixBuilder, usage: CcclUsage, header: str, offset: int) -> None:
    """Includes a CCCL header only in the builds that have CCCL: beside the file's others."""
    file, branches = usage.file, layout.branches_of(usage.file)
    earlier = _includes_before(usage, offset)
    others = [d for d in earlier if d.argument[1:].startswith(("cub/", "thrust/", "cuda/"))]
    # Outside the site's own branches, `#ifdef __NVCC__` will do, but a version test will not.
    anchors = [d for d in others if branches.covers(d.start, offset)] or [
        d
        for d in others
        if not any("VER" in line.argument for b in branches.at(d.start) for line in b)
    ]
    if any(d.argument[1:-1] == header for d in anchors):
        return
    if anchors and "/" in header:
        _insert_among(fix, file, anchors, f"<{header}>")
    elif branches.at(offset) and "/" in header and not file.path.endswith((".cu", ".cuh")):
        unguarded = FixBuilder()
        unguarded.include(file, f"<{header}>")
        for edit in unguarded.edits:
            fix.insert_lines(file, edit.start, f"#ifdef __CUDACC__\n#include <{header}>\n#endif")
    else:
        fix.include(file, f"<{header}>")


def _tokens(text: str) -> list[str]:
    """The tokens outside comments, for comparing a header that may have been formatted."""
    return re.findall(r"\w+|\S", re.sub(r"//.*", "", text))


class CompatHeader:
    """The header of version-guarded aliases.

    Its text depends on the whole tree, so that every fix of a pass writes the same one.
    """

    def __init__(
        self,
        usage: CcclUsage,
        oldest: Version,
        path: str | None,
        aliases_in: Callable[[SourceFile], set[str]],
        render: Callable[..., str],
    ) -> None:
        self._render = render
        self._aliases_in = aliases_in
        self.usage = usage
        self.file = usage.file
        self.view = usage.facts.view
        self.oldest = oldest
        self._chosen_path = path

    @cached_property
    def path(self) -> str:
        namespaces = ("cub_compat", "thrust_compat")
        made = [p for word in namespaces for p in self.view.files_mentioning(word)]
        existing = next((p for p in made if posixpath.basename(p) == HEADER_NAME), None)
        users = [posixpath.dirname(path) for path in self._needs] or [""]
        common = posixpath.commonpath(users)
        return self._chosen_path or existing or posixpath.join(common, HEADER_NAME)

    @cached_property
    def _needs(self) -> dict[str, set[str]]:
        """Each file that needs the header, with the names that it needs."""
        words = {name.rpartition("::")[2] for name in _aliased()}
        candidates = {path for word in words for path in self.view.files_mentioning(word)}
        needs = {}
        for path in may_name_cccl(self.usage.facts, candidates) | {self.file.path}:
            file = self.view.open(path)
            if file and (names := self._aliases_in(file)):
                needs[path] = names
        return needs

    def has(self, name: str) -> bool:
        """Whether the header defines `name`, or will."""
        return any(name in names for names in self._needs.values()) or name in self._defined()

    def provide(self, fix: FixBuilder, name: str, offset: int) -> None:
        """Makes sure that the header defines `name`, and that the file includes the header."""
        existing = self.view.open(self.path)
        wanted = (name for names in self._needs.values() for name in names)
        if existing is None:
            fix.add_file(self.path, self._text(wanted))
        elif name not in (present := self._defined()):
            start = existing.directives[0].start if existing.directives else 0
            body = self._without_comment(self._text(present))
            if _tokens(existing.text(start, len(existing.data))) != _tokens(body):
                raise CannotFix(f"{self.path} was edited, so add `{name}` to it by hand")
            body = self._without_comment(self._text({*present, *wanted}))
            fix.replace_span(existing, start, len(existing.data), body)
        self._include(fix, f'"{self._spelling()}"', offset)

    def _include(self, fix: FixBuilder, header: str, offset: int) -> None:
        quoted = [d for d in _includes_before(self.usage, offset) if d.argument[0] == '"']
        anchors = [d for d in quoted if layout.branches_of(self.file).covers(d.start, offset)]
        if not anchors:
            fix.include(self.file, header)
        elif all(d.argument != header for d in anchors):
            _insert_among(fix, self.file, anchors, header)

    def _defined(self) -> set[str]:
        return {
            name
            for name in _aliased()
            if self.path in self.view.files_mentioning(name.rpartition("::")[2])
            and self._declares(*name.split("::"))
        }

    def _declares(self, library: str, name: str) -> bool:
        file = self.view.open(self.path)
        blocks = re.findall(
            rf"namespace {library}_compat {{(.*?)(?=namespace|#|\Z)",
            file.code if file else "",
            re.S,
        )
        declaration = rf"(?:using [\w:]*|struct |(?:void|int|float|auto|N) ?\(?)\b{name}\b"
        return any(re.search(declaration, " ".join(block.split())) for block in blocks)

    @staticmethod
    def _without_comment(text: str) -> str:
        return text[text.index("#") :]

    def _text(self, names: Iterable[str]) -> str:
        records = []
        for name in sorted(set(names)):
            row, (library, member) = _aliased()[name], name.split("::")
            since = version_of(row.get("since", "2.3"))
            records.append(
                {
                    "library": library,
                    "name": member,
                    "definition": alias_definition(name, row),
                    "header": row.get("header", ""),
                    "version": since[0] * 100_000 + since[1] * 100 if since > self.oldest else 0,
                }
            )
        return self._render("cccl_compat", names=records).rstrip("\n") + "\n"

    def _spelling(self) -> str:
        """The header's path as the file should include it.

        It starts at the folder that the file's other includes start at, else at the file's own.
        """
        folder = posixpath.dirname(self.file.path)
        quoted = [d.argument[1:-1] for d in self.file.directives if d.name == "include"]
        bases = [folder[: slash.end()] for slash in re.finditer("^|/", folder)] if folder else []
        for base in filter(self.path.startswith, bases):
            if any(
                self.view.open(base + name) for name in quoted if "/" in name and ".." not in name
            ):
                return self.path.removeprefix(base)
        return posixpath.relpath(self.path, folder or ".")
