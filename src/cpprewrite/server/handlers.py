"""Answers the editor's messages, and decides when to analyse."""

import asyncio
import gc
import logging
import os
import signal
import sys
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from lsprotocol import types as lsp
from pygls.exceptions import JsonRpcContentModified
from pygls.lsp.server import LanguageServer
from pygls.uris import to_fs_path

from cpprewrite.engine.config.loading import CONFIG_NAME
from cpprewrite.errors import CppRewriteError
from cpprewrite.report.terminal import printable
from cpprewrite.server.actions import actions_for
from cpprewrite.server.forking import described, in_a_fork
from cpprewrite.server.presenting import (
    NAME,
    SHOW_VERDICT,
    Presenter,
    capability,
    problem_diagnostic,
)
from cpprewrite.server.queries import operators_in, value_at
from cpprewrite.server.roots import Root, real_path, root_of
from cpprewrite.server.session import Session
from cpprewrite.syntax.tree import SOURCE_SUFFIXES

Result = TypeVar("Result")

# Long enough to read the messages that came during an analysis, so that only the last is analysed.
_GATHERING_SECONDS = 0.005
# A whole analysis starts once typing pauses for this long.
_PAUSE_SECONDS = 0.1
# Garbage is collected in a pause, or else after so many answers.
_MAX_UNCOLLECTED = 32
_WATCHED = [*(f"**/*{suffix}" for suffix in SOURCE_SUFFIXES), f"**/{CONFIG_NAME}", "**/*.json"]


class _Opened(NamedTuple):
    root: Root
    path: str


class Server(LanguageServer):
    """The language server. `options` are the command's, as `load_settings` takes them."""

    def __init__(self, options: Mapping[str, Any]) -> None:
        # pygls applies a partial change by Python's idea of lines, in which a form feed ends one.
        super().__init__(NAME, version("cpprewrite"), lsp.TextDocumentSyncKind.Full)
        self._options = options
        self._roots: dict[Path, Root] = {}
        self._opened: dict[str, _Opened] = {}
        self._published: dict[str, list[lsp.Diagnostic]] = {}
        self._unanswered: set[str] = set()
        self._loaded: object = None
        self._uncollected = 0
        self._refreshing: asyncio.Task[None] | None = None
        self._queries: set[asyncio.Task[Any]] = set()
        quick_fixes = lsp.CodeActionOptions(code_action_kinds=[lsp.CodeActionKind.QuickFix])
        handlers: list[tuple[str, Callable[..., Any], object]] = [
            (lsp.INITIALIZED, Server._on_initialized, None),
            (lsp.TEXT_DOCUMENT_DID_OPEN, Server._on_open, None),
            (lsp.TEXT_DOCUMENT_DID_CHANGE, Server._on_change, None),
            (lsp.TEXT_DOCUMENT_DID_CLOSE, Server._on_close, None),
            (lsp.TEXT_DOCUMENT_DID_SAVE, Server._on_disk_change, None),
            (lsp.WORKSPACE_DID_CHANGE_WATCHED_FILES, Server._on_disk_change, None),
            (lsp.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS, Server._on_folders_change, None),
            (lsp.TEXT_DOCUMENT_HOVER, Server._on_hover, None),
            (lsp.TEXT_DOCUMENT_CODE_LENS, Server._on_code_lens, lsp.CodeLensOptions()),
            (lsp.TEXT_DOCUMENT_CODE_ACTION, Server._on_code_action, quick_fixes),
        ]
        for method, handler, details in handlers:
            self.feature(method, details)(partial(handler, self))
        self.command(SHOW_VERDICT)(lambda text: self._tell(str(text), lsp.MessageType.Info))

    def _tell(self, text: str, level: lsp.MessageType = lsp.MessageType.Warning) -> None:
        self.window_show_message(lsp.ShowMessageParams(level, f"{NAME}: {printable(text)}"))

    def _can(self, name: str) -> bool:
        return bool(capability(self.client_capabilities, name))

    def _on_initialized(self, _: lsp.InitializedParams) -> None:
        if self._can("workspace.did_change_watched_files.dynamic_registration"):
            watchers = [lsp.FileSystemWatcher(glob) for glob in _WATCHED]
            options = lsp.DidChangeWatchedFilesRegistrationOptions(watchers)
            wanted = lsp.Registration(NAME, lsp.WORKSPACE_DID_CHANGE_WATCHED_FILES, options)
            self.client_register_capability(lsp.RegistrationParams([wanted]))

    def _on_open(self, params: lsp.DidOpenTextDocumentParams) -> None:
        self._open(params.text_document.uri)

    def _on_folders_change(self, _: lsp.DidChangeWorkspaceFoldersParams) -> None:
        for document in list(self.workspace.text_documents.values()):
            if document.uri not in self._opened:
                self._open(document.uri)

    def _open(self, uri: str) -> None:
        name = to_fs_path(uri)
        if not name or not name.endswith(SOURCE_SUFFIXES):
            return
        names = [to_fs_path(each.uri) for each in self.workspace.folders.values()]
        folders = [Path(each).resolve() for each in names or [self.workspace.root_path] if each]
        file = real_path(name)
        if (folder := root_of(file, folders, self._options)) is None:
            return
        # A link to a source under the root is checked under that source's name.
        file = real if (real := Path(os.path.realpath(file))).is_relative_to(folder) else file
        root = self._roots.setdefault(folder, Root(folder, self._options, self._tell))
        root.needs_rescan = True
        self._opened[uri] = _Opened(root, file.relative_to(folder).as_posix())
        self._take_text(uri)

    def _on_change(self, params: lsp.DidChangeTextDocumentParams) -> None:
        if params.text_document.uri in self._opened:
            self._take_text(params.text_document.uri)

    def _take_text(self, uri: str) -> None:
        root, path = self._opened[uri]
        root.texts[path] = self.workspace.get_text_document(uri).source.encode(errors="replace")
        self._unanswered.add(uri)
        for query in self._queries:
            query.cancel()
        self._schedule()

    def _on_close(self, params: lsp.DidCloseTextDocumentParams) -> None:
        uri = params.text_document.uri
        if opened := self._opened.pop(uri, None):
            if opened not in self._opened.values():
                del opened.root.texts[opened.path]
            self._published.pop(uri, None)
            self.text_document_publish_diagnostics(lsp.PublishDiagnosticsParams(uri, []))
            self._on_disk_change(params)

    def _on_disk_change(self, _: object) -> None:
        for root in self._roots.values():
            root.needs_rescan = True
        self._schedule()

    def _schedule(self) -> None:
        if self._refreshing:
            self._refreshing.cancel()
        self._refreshing = asyncio.create_task(self._refresh())

    async def _refresh(self) -> None:
        await asyncio.sleep(_GATHERING_SECONDS)
        try:
            self._catch_up()
            await asyncio.sleep(_PAUSE_SECONDS)
            self._collect_garbage()
            for root in list(self._roots.values()):
                if root.session:
                    await self._analyse_stale(root, root.session)
        except Exception as error:
            self._tell(described(error))

    def _catch_up(self) -> None:
        for root in self._roots.values():
            if root.texts:
                self._publish(root, root.catch_up())
        self._uncollected += 1
        if self._uncollected >= _MAX_UNCOLLECTED:
            self._collect_garbage()

    def _collect_garbage(self) -> None:
        """Runs a full collection, as an analysis leaves cycles that outlive the young ones.

        What loading a tree or a file leaves is frozen, which keeps the collection short.
        """
        self._uncollected = 0
        loaded = [(id(root.session), *root.texts) for root in self._roots.values()]
        has_loaded, self._loaded = loaded != self._loaded, loaded
        if has_loaded:
            gc.unfreeze()
        gc.collect()
        if has_loaded:
            gc.freeze()
        # pygls keeps a record of each notification for ever.
        records = self.protocol._request_futures
        for key in [key for key, future in records.items() if future.done()]:
            del records[key]

    async def _analyse_stale(self, root: Root, session: Session) -> None:
        """Analyses the open files that the changes so far can bear on, one after another."""
        stale = session.stale()
        for path in stale:
            analysed = await in_a_fork(partial(session.analyse, [path]))
            if root.session is not session:
                break
            session.adopt(analysed)
            self._publish(root, {path})
        if session.tree.project.is_behind_disk:
            self._catch_up()
        elif not stale:
            session.adopt(session.analyse([]))
        self._publish(root, set(root.texts))
        if self._can("workspace.code_lens.refresh_support"):
            self.workspace_code_lens_refresh(None)

    def _presenter(self, root: Root, session: Session) -> Presenter:
        documents = {
            opened.path: self.workspace.get_text_document(uri)
            for uri, opened in self._opened.items()
            if opened.root is root
        }
        encoding = lsp.PositionEncodingKind(self.workspace.position_encoding).value
        read = session.tree.project.read
        return Presenter(root.folder, read, documents, encoding, self.client_capabilities)

    def _publish(self, root: Root, paths: set[str]) -> None:
        """Publishes diagnostics: once for each new text, and again only if they change."""
        for uri, (owner, path) in self._opened.items():
            if owner is root and (path in paths or uri in self._unanswered):
                found = self._diagnostics(root, path)
                if uri in self._unanswered or found != self._published.get(uri):
                    self._unanswered.discard(uri)
                    self._published[uri] = found
                    number = self.workspace.get_text_document(uri).version
                    params = lsp.PublishDiagnosticsParams(uri, found, number)
                    self.text_document_publish_diagnostics(params)

    def _diagnostics(self, root: Root, path: str) -> list[lsp.Diagnostic]:
        if (session := root.session) is None:
            return [problem_diagnostic(root.problem)]
        presenter, report = self._presenter(root, session), session.reports.get(path)
        gaps = presenter.gaps(report.unparsed if report else [])
        return [*map(presenter.diagnostic, session.shown(path)), *gaps]

    def _current(self, uri: str) -> tuple[Session, str, Presenter] | None:
        """The file's session, path and presenter, up to date; None if it is not checked."""
        if uri not in self._opened:
            return None
        if self._unanswered:
            self._catch_up()
        root, path = self._opened[uri]
        if root.session is None or path not in root.session.reports:
            return None
        return root.session, path, self._presenter(root, root.session)

    async def _run_query(self, work: Callable[[], Result]) -> Result | None:
        """Runs a query in a fork. None if it fails: the diagnostics already say why."""
        query = asyncio.create_task(in_a_fork(work))
        self._queries.add(query)
        try:
            await asyncio.wait([query])
            if query.cancelled():
                raise JsonRpcContentModified
            return query.result()
        except CppRewriteError as error:
            self.window_log_message(lsp.LogMessageParams(lsp.MessageType.Warning, str(error)))
            return None
        finally:
            query.cancel()
            self._queries.discard(query)

    async def _on_hover(self, params: lsp.HoverParams) -> lsp.Hover | None:
        if not (current := self._current(params.text_document.uri)):
            return None
        session, path, presenter = current
        offset = presenter.text(path).offset(params.position)
        value = await self._run_query(partial(value_at, session.tree, path, offset))
        return presenter.hover(path, value) if value else None

    async def _on_code_lens(self, params: lsp.CodeLensParams) -> list[lsp.CodeLens]:
        if not (current := self._current(params.text_document.uri)):
            return []
        session, path, presenter = current
        operators = await self._run_query(partial(operators_in, session.tree, path))
        return list(map(presenter.lens, operators or ()))

    async def _on_code_action(self, params: lsp.CodeActionParams) -> list[lsp.CodeAction]:
        only = params.context.only
        current = self._current(params.text_document.uri)
        if not current or (only and lsp.CodeActionKind.QuickFix not in only):
            return []
        session, path, presenter = current
        first, last = params.range.start.line, params.range.end.line
        last -= last > first and params.range.end.character == 0
        findings = [
            finding
            for finding in session.shown(path)
            if finding.line - 1 <= last and first <= presenter.diagnostic(finding).range.end.line
        ]
        offset = presenter.text(path).offset(params.range.start)
        actions = await self._run_query(partial(actions_for, session.tree, path, findings, offset))
        return list(filter(None, map(presenter.code_action, actions or ())))


def serve(options: Mapping[str, Any]) -> int:
    """Speaks the protocol on stdin and stdout until the editor leaves. Returns the exit status."""
    if (root := options.get("root")) and not os.path.isdir(root):
        raise CppRewriteError(f"the root is not a folder: {root}")
    # What a plugin prints, or a forked worker reads, must not reach the protocol's streams.
    reader, writer = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    os.dup2(sys.stderr.fileno(), 1)
    # pygls logs a traceback for each request that an edit overtakes. Faults reach the editor.
    logging.getLogger("pygls").setLevel(logging.CRITICAL)
    # After Ctrl-C, pygls would wait for the thread that reads stdin.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    server = Server(options)
    with suppress(BrokenPipeError):
        server.start_io(reader, writer)
    return int(not server.protocol._shutdown)
