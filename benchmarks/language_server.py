"""Time the language server as an editor sees it: python benchmarks/language_server.py PROJECT

Nothing is saved. A keystroke's time runs from sending the text to the arrival of its diagnostics.
"""

import asyncio
import re
import sys
import time
from collections.abc import Awaitable, Callable
from pathlib import Path
from statistics import median, quantiles

from lsprotocol import types
from pygls.lsp.client import LanguageClient

FILES = 8
KEYSTROKES = 6
PAUSE = 0.1


class Editor(LanguageClient):
    def __init__(self) -> None:
        super().__init__("benchmark", "0")
        self._version = 0
        self._opened: set[Path] = set()
        self._checked = asyncio.Event()

        @self.feature(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)
        def published(params: types.PublishDiagnosticsParams) -> None:
            if params.version == self._version:
                self._checked.set()

    def send(self, file: Path, text: str) -> None:
        self._version += 1
        self._checked.clear()
        if file in self._opened:
            document = types.VersionedTextDocumentIdentifier(self._version, file.as_uri())
            change = types.TextDocumentContentChangeWholeDocument(text)
            self.text_document_did_change(types.DidChangeTextDocumentParams(document, [change]))
        else:
            item = types.TextDocumentItem(file.as_uri(), "sql", self._version, text)
            self.text_document_did_open(types.DidOpenTextDocumentParams(item))
        self._opened.add(file)

    async def type(self, file: Path, text: str) -> None:
        self.send(file, text)
        await self._checked.wait()

    async def complete(self, file: Path, text: str, after: str) -> None:
        """Right after the keystroke, while that is being checked."""
        self.send(file, text)
        lines = text[: text.index(after) + len(after)].split("\n")
        cursor = types.Position(len(lines) - 1, len(lines[-1]))
        await self.text_document_completion_async(
            types.CompletionParams(types.TextDocumentIdentifier(file.as_uri()), cursor)
        )


def edited(file: Path, text: str, count: int) -> str:
    """So that it means something else: a new column, other words in a description, or in a macro."""
    if file.suffix == ".yml":
        return re.sub(r"description: ['\"]?", rf"\g<0>{'x' * count} ", text, count=1)
    if "endmacro" in text:
        return text.replace("%}", "%}" + " " * count, 1)
    return text.replace("select", f"select 1 as typed_{count},", 1)


async def report(
    label: str, editor: Editor, files: list[Path], action: Callable[[Path, str], Awaitable[None]]
) -> None:
    times = []
    for file in files:
        text = file.read_text()
        await editor.type(file, text)
        for count in range(1, KEYSTROKES + 1):
            await asyncio.sleep(PAUSE)
            began = time.perf_counter()
            await action(file, edited(file, text, count))
            times.append((time.perf_counter() - began) * 1000)
        await editor.type(file, text)
    print(
        f"| {label} | {median(times):.0f} | {quantiles(times, n=20, method='inclusive')[-1]:.0f} |",
        flush=True,
    )


async def main(project: Path) -> None:
    models = sorted(file for file in project.glob("models/**/*.sql") if "ref('" in file.read_text())
    models = models[:: max(len(models) // FILES, 1)]
    editor = Editor()
    began = time.perf_counter()
    await editor.start_io(sys.executable, "-m", "tui_transform", "lsp")
    await editor.initialize_async(types.InitializeParams(types.ClientCapabilities()))
    await editor.type(models[0], models[0].read_text())
    print(f"\nFirst diagnostics after {time.perf_counter() - began:.1f} s\n")
    print("| | Median ms | 95th percentile |\n|---|---:|---:|")
    await report("Diagnostics in a model, during the first check of all", editor, models[:3], editor.type)
    await report("Diagnostics in a model", editor, models, editor.type)
    await report("Completing a ref", editor, models, lambda *typed: editor.complete(*typed, "ref('"))
    await report("Completing a column", editor, models, lambda *typed: editor.complete(*typed, "select"))
    for kind, pattern in (("YAML", "models/**/*.yml"), ("a macro", "macros/**/*.sql")):
        await report(f"Diagnostics in {kind}", editor, sorted(project.glob(pattern))[:1], editor.type)
    await editor.shutdown_async(None)
    editor.exit(None)
    await editor.stop()


asyncio.run(main(Path(sys.argv[1]).resolve()))
