import asyncio
import os
from contextlib import asynccontextmanager

import pytest
import pytest_lsp
from lsprotocol import types

from tests.background import PATIENCE
from tests.editing import SHOP
from tests.support import COMMAND


class Editor:
    """Files are named from the project's folder, and positions by the text that stands there."""

    def __init__(self, client, root):
        self.client = client
        self.root = root
        self.texts = {}
        self._version = 0

    def uri(self, name):
        return (self.root / name).as_uri()

    def type(self, name, text=None):
        """Open the file if need be, and give it this text without saving."""
        text = (self.root / name).read_bytes().decode() if text is None else text
        self._version += 1
        if name in self.texts:
            document = types.VersionedTextDocumentIdentifier(self._version, self.uri(name))
            change = types.TextDocumentContentChangeWholeDocument(text)
            self.client.text_document_did_change(types.DidChangeTextDocumentParams(document, [change]))
        else:
            item = types.TextDocumentItem(self.uri(name), "sql", self._version, text)
            self.client.text_document_did_open(types.DidOpenTextDocumentParams(item))
        self.texts[name] = text

    def save(self, name):
        (self.root / name).write_bytes(self.texts[name].encode())
        self.client.text_document_did_save(types.DidSaveTextDocumentParams(self.document(name)))

    def close(self, name):
        del self.texts[name]
        self.client.text_document_did_close(types.DidCloseTextDocumentParams(self.document(name)))

    def document(self, name):
        return types.TextDocumentIdentifier(self.uri(name))

    def after(self, name, text):
        """The arguments of a request with the cursor just after the last such text."""
        if name not in self.texts:
            self.type(name)
        before = self.texts[name][: self.texts[name].rindex(text) + len(text)]
        units = len(before.rpartition("\n")[2].encode("utf-16-le")) // 2
        return {"text_document": self.document(name), "position": types.Position(before.count("\n"), units)}

    def text_in(self, uri, place):
        name = os.path.relpath(uri.removeprefix("file://"), self.root)
        text = self.texts.get(name) or (self.root / name).read_text()
        line = text.split("\n")[place.start.line].encode("utf-16-le")
        end = place.end.character * 2 if place.end.line == place.start.line else None
        return name, line[place.start.character * 2 : end].decode("utf-16-le")

    async def until(self, condition):
        async with asyncio.timeout(PATIENCE):
            while not (value := condition()):
                await asyncio.sleep(0.01)
        return value

    async def findings(self, name):
        """Waits until there are any. Each is the text that it marks, and its message."""
        found = await self.until(lambda: self.client.diagnostics.get(self.uri(name)))
        return [(self.text_in(self.uri(name), one.range)[1], one.message) for one in found]

    async def clean(self, name):
        await self.until(
            lambda: (found := self.client.diagnostics.get(self.uri(name))) is not None and not found
        )

    async def fixes(self, name, diagnostics=None):
        """Each is the text that it replaces, and with what."""
        diagnostics = diagnostics or self.client.diagnostics[self.uri(name)]
        context = types.CodeActionContext(diagnostics, only=[types.CodeActionKind.QuickFix])
        asked = types.CodeActionParams(self.document(name), diagnostics[0].range, context)
        actions = await self.client.text_document_code_action_async(asked)
        edits = [edit for action in actions for edit in action.edit.changes[self.uri(name)]]
        return [(self.text_in(self.uri(name), edit.range)[1], edit.new_text) for edit in edits]

    async def completions(self, name, text):
        found = await self.client.text_document_completion_async(
            types.CompletionParams(**self.after(name, text))
        )
        return found and [item.text_edit.new_text for item in found.items]

    async def hover(self, name, text):
        found = await self.client.text_document_hover_async(types.HoverParams(**self.after(name, text)))
        return found and found.contents.value

    async def definition(self, name, text):
        found = await self.client.text_document_definition_async(
            types.DefinitionParams(**self.after(name, text))
        )
        return [self.text_in(one.uri, one.range) for one in found or ()]


@asynccontextmanager
async def editing(root, client_name="visual-studio-code", command=COMMAND):
    """The editor's own folder is the one above the project."""
    client = await pytest_lsp.ClientServerConfig([*command, "lsp"]).start()
    try:
        capabilities = pytest_lsp.client_capabilities(client_name)
        await client.initialize_session(types.InitializeParams(capabilities, root_uri=root.parent.as_uri()))
        yield Editor(client, root)
    finally:
        await client.shutdown_session()
        await client.stop()


@pytest.fixture
def start():
    return editing


@pytest.fixture
async def editor(project):
    project.write(SHOP).configure({"vars": {"start_day": "2024-01-01"}})
    async with editing(project.root) as editor:
        yield editor
