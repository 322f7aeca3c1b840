"""Results in the protocol's terms."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from lsprotocol import types as lsp
from pygls.workspace import TextDocument

from cpprewrite.engine.analysis.values import ValueFacts
from cpprewrite.engine.results import FileChange, Finding, Operator, Related, Unparsed
from cpprewrite.errors import CppRewriteError
from cpprewrite.report.explanation import (
    finding_details,
    value_details,
    value_heading,
)
from cpprewrite.report.terminal import printable
from cpprewrite.report.witnesses import witness_text
from cpprewrite.server.actions import Action
from cpprewrite.server.positions import Text
from cpprewrite.syntax.tree import UnreadableSource

NAME = "cpprewrite"
SHOW_VERDICT = "cpprewrite.showVerdict"
_SEVERITIES = {
    "high": lsp.DiagnosticSeverity.Warning,
    "medium": lsp.DiagnosticSeverity.Warning,
    "low": lsp.DiagnosticSeverity.Information,
}
_MAX_GAPS = 5
_FILE_START = lsp.Range(lsp.Position(0, 0), lsp.Position(0, 0))


def capability(capabilities: lsp.ClientCapabilities, name: str) -> object:
    """The value at a dotted name. A client may leave out any level."""
    found: object = capabilities
    for part in name.split("."):
        found = getattr(found, part, None)
    return found


def problem_diagnostic(problem: str) -> lsp.Diagnostic:
    message = f"not checked: {printable(problem)}"
    return lsp.Diagnostic(_FILE_START, message, lsp.DiagnosticSeverity.Warning, source=NAME)


class Presenter:
    """Converts results for one reply about one root. `documents` are its open files, by path."""

    def __init__(
        self,
        root: Path,
        read: Callable[[str], bytes],
        documents: Mapping[str, TextDocument],
        encoding: str,
        capabilities: lsp.ClientCapabilities,
    ) -> None:
        self._root = root
        self._read = read
        self._documents = documents
        self._encoding = encoding
        self._capabilities = capabilities
        self._texts: dict[str, Text] = {}

    def text(self, path: str) -> Text:
        if path not in self._texts:
            is_open = path in self._documents
            self._texts[path] = Text(self._read(path), self._encoding, is_open=is_open)
        return self._texts[path]

    def _uri(self, path: str) -> str:
        document = self._documents.get(path)
        return document.uri if document else (self._root / path).as_uri()

    def _line_range(self, path: str, line: int) -> lsp.Range:
        return self.text(path).range(*self.text(path).line_span(line))

    def diagnostic(self, finding: Finding) -> lsp.Diagnostic:
        text = self.text(finding.path)
        # The body of a loop is not at fault.
        brace = text.data.find(b"{", finding.start + 1, finding.end)
        end = brace if brace >= 0 and finding.end_line > finding.line else finding.end
        lines = [finding.message, *(f"{label}: {said}" for label, said in finding_details(finding))]
        return lsp.Diagnostic(
            text.range(finding.start, end),
            "\n".join(map(printable, lines)),
            _SEVERITIES[finding.confidence],
            code=finding.rule,
            source=NAME,
            related_information=list(self._related((*finding.related, *finding.trace))),
        )

    def _related(self, notes: tuple[Related, ...]) -> Iterator[lsp.DiagnosticRelatedInformation]:
        for note in dict.fromkeys(notes):
            # A library's declaration is in no file.
            with suppress(UnreadableSource):
                place = lsp.Location(self._uri(note.path), self._line_range(note.path, note.line))
                yield lsp.DiagnosticRelatedInformation(place, printable(note.message))

    def gaps(self, unparsed: list[Unparsed]) -> Iterator[lsp.Diagnostic]:
        for gap in unparsed[:_MAX_GAPS]:
            if gap.reason:
                yield problem_diagnostic(gap.reason)
                continue
            through = f", through line {gap.end_line}" * (gap.end_line > gap.line)
            message = f"not checked: this code does not parse{through}"
            place = self._line_range(gap.path, gap.line)
            yield lsp.Diagnostic(place, message, lsp.DiagnosticSeverity.Hint, source=NAME)

    def hover(self, path: str, value: ValueFacts) -> lsp.Hover:
        details = (f"- {label}: {said}" for label, said in value_details(value))
        text = "\n".join(map(printable, [value_heading(value), "", *details]))
        content = lsp.MarkupContent(lsp.MarkupKind.Markdown, text)
        return lsp.Hover(content, self.text(path).range(value.start, value.end))

    def lens(self, operator: Operator) -> lsp.CodeLens:
        witness = operator.witness
        title = operator.verdict + (
            f" at {witness_text(witness)}" if witness else f": {operator.reason}"
        )
        whole = [f"{operator.name}: {title}", *[operator.reason] * bool(witness)]
        whole += [f"it rests on `{bound}` in [bounds]" for bound in operator.bounds]
        command = lsp.Command(
            printable(title), SHOW_VERDICT, arguments=[printable("; ".join(whole))]
        )
        return lsp.CodeLens(self._line_range(operator.path, operator.line), command)

    def code_action(self, action: Action) -> lsp.CodeAction | None:
        """The action as the protocol's. None if it is disabled and the client cannot say so."""
        # In front, since a menu cuts a long title short.
        marks = ["needs review"] * action.needs_review
        marks += [f"{len(action.changes)} files"] * (len(action.changes) > 1)
        title = action.kind.capitalize() + f" ({', '.join(marks)})" * bool(marks)
        made = lsp.CodeAction(
            printable(f"{title}: {action.summary}"),
            lsp.CodeActionKind.QuickFix,
            [self.diagnostic(action.finding)] if action.finding else None,
        )
        obstacle = action.obstacle
        if not obstacle:
            try:
                made.edit = self._workspace_edit(action.changes)
                made.is_preferred = action.kind == "fix" and not action.needs_review
                return made
            except CppRewriteError as error:
                obstacle = str(error)
        made.disabled = lsp.CodeActionDisabled(printable(obstacle))
        return made if self._can("text_document.code_action.disabled_support") else None

    def _can(self, name: str) -> object:
        return capability(self._capabilities, name)

    def _workspace_edit(self, changes: list[FileChange]) -> lsp.WorkspaceEdit:
        def edits(change: FileChange) -> list[lsp.TextEdit]:
            if change.before is None:
                return [lsp.TextEdit(_FILE_START, change.after.decode())]
            return self.text(change.path).edits_to(change.after)

        new = [change.path for change in changes if change.before is None]
        operations = self._can("workspace.workspace_edit.resource_operations")
        if new and not (isinstance(operations, list | tuple) and "create" in operations):
            raise CppRewriteError(f"it adds {new[0]}, and this editor cannot add files")
        if not new and not self._can("workspace.workspace_edit.document_changes"):
            return lsp.WorkspaceEdit({self._uri(change.path): edits(change) for change in changes})
        steps: list[lsp.TextDocumentEdit | lsp.CreateFile] = []
        steps += [lsp.CreateFile(self._uri(path)) for path in new]
        for change in changes:
            document = self._documents.get(change.path)
            # With the version, the editor refuses the edit if the text has changed meanwhile.
            version = document.version if document else None
            named = lsp.OptionalVersionedTextDocumentIdentifier(self._uri(change.path), version)
            steps.append(lsp.TextDocumentEdit(named, edits(change)))
        return lsp.WorkspaceEdit(document_changes=steps)
