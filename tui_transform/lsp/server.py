"""The protocol's requests and notifications, each handed to the project of its file."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO, NamedTuple

from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.lsp.server import LanguageServer

from tui_transform import __version__
from tui_transform.engine.core.errors import TransformError, from_os_error
from tui_transform.engine.core.reports.editing import Symbol
from tui_transform.engine.core.reports.findings import with_hint
from tui_transform.engine.core.request import ProjectOptions
from tui_transform.engine.workspace.workspace import Workspace
from tui_transform.lsp import renames, symbols
from tui_transform.lsp.compiled import CompiledFile, write_compiled
from tui_transform.lsp.diagnostics import SOURCE
from tui_transform.lsp.documents import path_of
from tui_transform.lsp.projects import OpenFile, Project, Projects

SHOW_COMPILED = "tui-transform.showCompiled"


class Cursor(NamedTuple):
    """What is named at a request's position."""

    workspace: Workspace
    project: Project
    symbol: Symbol
    range: types.Range


class Server(LanguageServer):
    projects: Projects

    def file(self, uri: str) -> OpenFile | None:
        """None for what is no part of a project, such as a workflow's YAML. Any SQL in its folder is."""
        file = self.projects.files.get(uri)
        if file and file.project.checking.info and file.path.suffix != ".sql":
            return file if file.project.reads(file.path) else None
        return file

    async def compiled(self, uri: str, line: int) -> CompiledFile | None:
        if not (file := self.file(uri)):
            return None
        with _refusals():
            return await file.project.when_loaded.ask(lambda workspace: write_compiled(workspace, file, line))


# Whole texts, since pygls counts lines differently from editors where a file holds a form feed.
server = Server(SOURCE, __version__, text_document_sync_kind=types.TextDocumentSyncKind.Full)


def serve(options: ProjectOptions, output: BinaryIO) -> None:
    server.projects = Projects(server, options)
    try:
        server.start_io(stdout=output)
    finally:
        for project in server.projects.all:
            project.checking.close()


@contextmanager
def _refusals() -> Iterator[None]:
    try:
        yield
    except (TransformError, OSError) as raised:
        error = from_os_error(raised) if isinstance(raised, OSError) else raised
        message = (f"{error.location}: " if error.location else "") + with_hint(error.message, error.hint)
        raise JsonRpcException(message, types.LSPErrorCodes.RequestFailed.value) from None


def _at_cursor(feature: str) -> Callable[[Callable[[Cursor, Any], object]], None]:
    """A request about a name. It is answered once the text is loaded, and with None if there is no name."""

    def register(answer: Callable[[Cursor, Any], object]) -> None:
        @server.feature(feature)
        async def handle(params: types.TextDocumentPositionParams) -> object:
            if not (file := server.file(params.text_document.uri)):
                return None
            document = file.document

            def look(workspace: Workspace) -> object:
                if not (
                    named := workspace.mention(document.text, document.offset(params.position), file.name)
                ):
                    return None
                place = document.between(named.start, named.end)
                return answer(Cursor(workspace, file.project, named.symbol, place), params)

            with _refusals():
                return await file.project.when_loaded.ask(look)

    return register


@server.feature(types.INITIALIZED)
def initialized(params: types.InitializedParams) -> None:
    """Loading can begin before the first file is opened."""
    for uri in filter(None, (server.workspace.root_uri, *server.workspace.folders)):
        if folder := path_of(uri):
            server.projects.at(folder.resolve())


@server.feature(types.TEXT_DOCUMENT_DID_OPEN)
@server.feature(types.TEXT_DOCUMENT_DID_CHANGE)
def edited(params: types.DidOpenTextDocumentParams | types.DidChangeTextDocumentParams) -> None:
    uri = params.text_document.uri
    server.projects.edit(uri, server.workspace.get_text_document(uri).source, params.text_document.version)


@server.feature(types.TEXT_DOCUMENT_DID_SAVE)
def saved(params: types.DidSaveTextDocumentParams) -> None:
    if file := server.projects.files.get(params.text_document.uri):
        file.project.checking.save([file.project.root / file.name])


@server.feature(types.TEXT_DOCUMENT_DID_CLOSE)
def closed(params: types.DidCloseTextDocumentParams) -> None:
    server.projects.close(params.text_document.uri)


@server.feature(
    types.TEXT_DOCUMENT_COMPLETION, types.CompletionOptions(trigger_characters=["'", '"', ".", "("])
)
async def completion(params: types.CompletionParams) -> types.CompletionList | None:
    if not (file := server.file(params.text_document.uri)):
        return None
    document = file.document
    offset = document.offset(params.position)
    found = await file.project.at_once.ask(lambda ready: ready.completions(document.text, offset, file.name))
    return symbols.completion_list(found, document) if found else None


@_at_cursor(types.TEXT_DOCUMENT_HOVER)
def hover(cursor: Cursor, _: types.HoverParams) -> types.Hover:
    return types.Hover(symbols.hover_text(cursor.symbol), cursor.range)


@_at_cursor(types.TEXT_DOCUMENT_DEFINITION)
def definition(cursor: Cursor, _: types.DefinitionParams) -> list[types.Location]:
    return cursor.project.locations([cursor.symbol.location] if cursor.symbol.location else [])


@_at_cursor(types.TEXT_DOCUMENT_REFERENCES)
def references(cursor: Cursor, params: types.ReferenceParams) -> list[types.Location]:
    found = renames.usages(cursor.workspace, cursor.symbol)
    wanted = [use.location for use in found if params.context.include_declaration or not use.is_definition]
    return cursor.project.locations(wanted)


@_at_cursor(types.TEXT_DOCUMENT_PREPARE_RENAME)
def prepare_rename(cursor: Cursor, _: types.PrepareRenameParams) -> types.PrepareRenamePlaceholder:
    renames.renamed_node(cursor.symbol)
    return types.PrepareRenamePlaceholder(cursor.range, cursor.symbol.name)


@_at_cursor(types.TEXT_DOCUMENT_RENAME)
def rename(cursor: Cursor, params: types.RenameParams) -> types.WorkspaceEdit:
    cursor.project.checking.require_load()
    plan = renames.plan_rename(cursor.workspace, cursor.symbol, params.new_name)
    edit = renames.workspace_edit(plan, cursor.project, server.client_capabilities)
    if remarks := renames.remarks(plan):
        cursor.project.warn(remarks)
    return edit


@server.feature(types.TEXT_DOCUMENT_DOCUMENT_SYMBOL)
async def document_symbols(params: types.DocumentSymbolParams) -> list[types.DocumentSymbol] | None:
    if not (file := server.file(params.text_document.uri)):
        return None
    document = file.document
    found = await file.project.at_once.ask(lambda workspace: workspace.outline(document.text, file.name))
    return [symbols.document_symbol(symbol, document) for symbol in found or ()]


@server.feature(types.WORKSPACE_SYMBOL)
async def workspace_symbols(params: types.WorkspaceSymbolParams) -> list[types.SymbolInformation]:
    answers: list[types.SymbolInformation] = []
    for project in server.projects.all:
        found = await project.at_once.ask(lambda workspace: workspace.symbols(params.query)) or []
        places = project.locations([symbol.location for symbol in found if symbol.location])
        answers += map(symbols.symbol_information, (one for one in found if one.location), places)
    return answers


@server.feature(types.TEXT_DOCUMENT_DECLARATION)
async def declaration(params: types.DeclarationParams) -> types.Location | None:
    """The compiled SQL. Every editor can follow a location, but not all can be asked to show a file."""
    if not (written := await server.compiled(params.text_document.uri, params.position.line)):
        return None
    start = types.Position(written.line_of(params.position.line), 0)
    return types.Location(written.path.as_uri(), types.Range(start, start))


@server.command(SHOW_COMPILED)
async def show_compiled(*arguments: Any) -> dict[str, str] | None:
    """It takes a URI, and then perhaps a line."""
    uri, line, *_ = (*arguments, 0)
    if not (written := await server.compiled(uri, line)):
        return None
    window = server.client_capabilities.window
    if window and window.show_document and window.show_document.support:
        server.window_show_document(types.ShowDocumentParams(written.path.as_uri(), take_focus=True))
    else:
        text = f"The compiled SQL is in {written.path}."
        server.window_show_message(types.ShowMessageParams(types.MessageType.Info, text))
    return {"uri": written.path.as_uri(), "sql": written.compiled.sql}


@server.feature(types.TEXT_DOCUMENT_CODE_ACTION)
def code_actions(params: types.CodeActionParams) -> list[types.CodeAction]:
    """A fix is for the text that was checked: in a later one, its range may hold anything."""
    uri = params.text_document.uri
    if not (file := server.file(uri)):
        return []
    actions = [
        types.CodeAction(
            f"Change to '{fix['suggestion']}'",
            types.CodeActionKind.QuickFix,
            [diagnostic],
            edit=types.WorkspaceEdit({uri: [types.TextEdit(diagnostic.range, fix["suggestion"])]}),
        )
        for diagnostic in params.context.diagnostics
        if diagnostic.source == SOURCE
        and (fix := diagnostic.data)
        and fix["version"] == file.document.version
    ]
    if file.path.suffix == ".sql" and not params.context.only:
        title = "Show the compiled SQL"
        command = types.Command(title, SHOW_COMPILED, arguments=[uri, params.range.start.line])
        actions.append(types.CodeAction(title, command=command))
    return actions
