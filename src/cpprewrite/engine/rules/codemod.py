"""The base class of rules, and the one traversal that they share."""

import inspect
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any, ClassVar, TypeVar

from cpprewrite.engine.results import Confidence, Finding, Related, Report, Skipped
from cpprewrite.rewrite.edits.fix import CannotFix, Fix
from cpprewrite.semantics.typesys.facts import Facts
from cpprewrite.syntax.matchers import Matcher
from cpprewrite.syntax.tree import Node, SourceFile
from cpprewrite.templating import render

Visitor = TypeVar("Visitor", bound=Callable[..., None])
Place = Node | tuple[int, int]


def on(matcher: Matcher) -> Callable[[Visitor], Visitor]:
    """Calls the method for each matching node, with the captures as keyword arguments."""

    def register(method: Visitor) -> Visitor:
        method.matcher = matcher  # type: ignore[attr-defined]
        return method

    return register


class Codemod:
    """A rule. Its docstring is its manual, and the first line of that its summary.

    One instance is made for each file. `needs` lists bytes of which a file must hold one for the
    rule to run on it; it only saves time.
    """

    name: ClassVar[str]
    group: ClassVar[str] = "custom"
    default: ClassVar[bool] = False
    needs: ClassVar[tuple[bytes, ...]] = ()

    def __init__(
        self, file: SourceFile, facts: Facts, options: Mapping[str, Any], report: Report
    ) -> None:
        self.file = file
        self.facts = facts
        self.profile = facts.profile
        self.options = options
        self._report = report

    @classmethod
    def doc(cls) -> str:
        return inspect.cleandoc(cls.__doc__ or cls.name)

    def finish(self) -> None:
        """A hook that is called after the file's last node."""

    def render(self, template: str, /, **values: object) -> str:
        return render(self.profile, template, **values)

    def report(
        self,
        place: Place,
        message: str,
        fix: Fix | Callable[[], Fix] | None = None,
        *,
        related: Iterable[Related] = (),
        confidence: Confidence = "high",
        breaks_when: str = "",
        trace: Iterable[Related] = (),
    ) -> None:
        """Records a finding at a node or a byte span.

        `fix` may be a function; if that raises `CannotFix`, the reason joins the message.
        """
        start, end = _span(place)
        if not self.file.is_parsed(start, end):
            return
        if callable(fix) and self.options.get("build-fixes") is False:
            fix = None
        try:
            made = fix() if callable(fix) else fix
            if made and (frozen := sorted(filter(self.facts.view.is_frozen, made.paths))):
                raise CannotFix(f"{frozen[0]} is frozen")
        except CannotFix as obstacle:
            made, message = None, f"{message}; no automatic fix: {obstacle}"
        except RecursionError:
            made, message = None, f"{message}; no automatic fix: it flows through too many values"
        file = self.file
        self._report.findings.append(
            Finding(
                self.name,
                file.path,
                file.line_of(start),
                file.column_of(start),
                file.line_of(max(start, end - 1)),
                start,
                end,
                message,
                made,
                tuple(dict.fromkeys(related)),
                confidence,
                breaks_when,
                tuple(dict.fromkeys(trace)),
            )
        )

    def skip(self, place: Place, reason: str) -> None:
        """Records why a site that looks like a fault was left alone."""
        line = self.file.line_of(_span(place)[0])
        self._report.skipped.append(Skipped(self.name, self.file.path, line, reason))


def _span(place: Place) -> tuple[int, int]:
    return (place.start, place.end) if isinstance(place, Node) else place


def _parsed_nodes(file: SourceFile, kinds: frozenset[str] | None) -> Iterator[Node]:
    """The nodes outside unparsed code, in source order. Inside it, a node has any shape."""

    def is_parsed(node: Node) -> bool:
        before = bisect_left(file.unparsed, (node.start + 1, 0))
        return not before or node.end > file.unparsed[before - 1][1]

    nodes = file.root.walk() if kinds is None else file.find(kinds)
    return filter(is_parsed, nodes) if file.unparsed else nodes


@lru_cache(maxsize=256)
def _visitors_of(rule: type[Codemod]) -> list[tuple[str, Matcher]]:
    marked = ((name, getattr(getattr(rule, name), "matcher", None)) for name in dir(rule))
    return [(name, matcher) for name, matcher in marked if matcher]


def run_codemods(
    rules: Sequence[type[Codemod]], file: SourceFile, facts: Facts, options: Mapping[str, Any]
) -> Report:
    report = Report(files_checked=1)
    codemods = [
        rule(file, facts, options, report)
        for rule in rules
        if not rule.needs or any(needle in file.data for needle in rule.needs)
    ]
    by_kind: dict[str | None, list[tuple[Matcher, Callable[..., None]]]] = defaultdict(list)
    for codemod in codemods:
        for name, matcher in _visitors_of(type(codemod)):  # type: ignore[arg-type]
            for kind in matcher.kinds or [None]:
                by_kind[kind].append((matcher, getattr(codemod, name)))
    for_all = by_kind.pop(None, [])
    visitors = {kind: own + for_all for kind, own in by_kind.items()}
    for node in _parsed_nodes(file, None if for_all else frozenset(filter(None, visitors))):
        for matcher, visit in visitors.get(node.kind, for_all):
            if matcher.is_kind_enough:
                visit(node)
            elif (captures := matcher.match(node)) is not None:
                visit(node, **captures)
    for codemod in codemods:
        codemod.finish()
    report.findings.sort(key=lambda finding: (finding.start, finding.rule, finding.end))
    report.skipped = sorted(set(report.skipped), key=lambda s: (s.line, s.rule, s.reason))
    return report
