"""Types into open files, and times the language server's answers from the editor's side."""

import asyncio
import os
import random
import re
import subprocess
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from lsprotocol import types as lsp
from pygls.lsp.client import LanguageClient

from measuring import CPPREWRITE

STATEMENT_END = re.compile(r"^  +(?!return|using|typedef|static)\w[^\n#\\/]* = [^\n\\/]*;$", re.M)
PATIENCE_SECONDS = 300
# After so many edits the typist moves to another place, or waits for the whole analysis.
EDITS_A_PLACE, EDITS_A_PAUSE = 5, 25


class Typing(NamedTuple):
    """Seconds to each edit's diagnostics, and to the end of the analysis at each pause."""

    answers: list[float]
    settlings: list[float]
    megabytes: list[float]


def typed_into(files: Sequence[Path], tree: Path, scratch: Path, edits: int) -> Typing:
    return asyncio.run(_typed_into(files, tree, scratch, edits))


def _resident_megabytes(process: int) -> float:
    return int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(process)])) / 1024


async def _typed_into(files: Sequence[Path], tree: Path, scratch: Path, edits: int) -> Typing:
    client, published, settled = LanguageClient("benchmark", "1"), asyncio.Queue(), asyncio.Event()
    client.feature(lsp.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)(lambda sent: published.put_nowait(sent))
    # The server asks for this once it has analysed all that an edit bears on.
    client.feature(lsp.WORKSPACE_CODE_LENS_REFRESH)(lambda _: settled.set())

    async def answer_to(uri: str, version: int) -> None:
        async with asyncio.timeout(PATIENCE_SECONDS):
            while (sent := await published.get()).uri != uri or sent.version != version:
                pass
        failures = [each.message for each in sent.diagnostics if "internal error" in each.message]
        assert not failures, (uri, failures)

    environment = {**os.environ, "CPPREWRITE_CACHE_DIR": str(scratch / "cache")}
    await client.start_io(str(CPPREWRITE), "server", cwd=tree, env=environment)
    lenses = lsp.CodeLensWorkspaceClientCapabilities(refresh_support=True)
    capabilities = lsp.ClientCapabilities(lsp.WorkspaceClientCapabilities(code_lens=lenses))
    await client.initialize_async(lsp.InitializeParams(capabilities, root_uri=tree.as_uri()))
    client.initialized(lsp.InitializedParams())
    texts = {file.as_uri(): file.read_text() for file in files}
    for uri, text in texts.items():
        opened = lsp.TextDocumentItem(uri, "cpp", 0, text)
        client.text_document_did_open(lsp.DidOpenTextDocumentParams(opened))
        await answer_to(uri, 0)

    typing, chance = Typing([], [], []), random.Random(0)
    for version in range(1, edits + 1):
        if version % EDITS_A_PLACE == 1:
            uri = chance.choice(list(texts))
            place = chance.choice(list(STATEMENT_END.finditer(texts[uri]))).end()
        line = f"\n  int typed_{version} = blockIdx.x * 256 + threadIdx.x;"
        text = texts[uri][:place] + line + texts[uri][place:]
        change = lsp.DidChangeTextDocumentParams(
            lsp.VersionedTextDocumentIdentifier(version, uri),
            [lsp.TextDocumentContentChangeWholeDocument(text)],
        )
        start = time.perf_counter()
        client.text_document_did_change(change)
        await answer_to(uri, version)
        typing.answers.append(time.perf_counter() - start)
        settled.clear()
        if version % EDITS_A_PLACE == 0:
            texts[uri] = text
        if version % EDITS_A_PAUSE == 0:
            await asyncio.wait_for(settled.wait(), PATIENCE_SECONDS)
            typing.settlings.append(time.perf_counter() - start)
        if version % max(edits // 10, 1) == 0:
            typing.megabytes.append(_resident_megabytes(client._server.pid))
    await client.shutdown_async(None)
    client.exit(None)
    await client.stop()
    return typing
