"""References and renames, of whatever is under the cursor."""

from lsprotocol import types

from tui_transform.engine.core.edits import FileEdit
from tui_transform.engine.core.errors import ErrorKind, TransformError
from tui_transform.engine.core.reports.editing import Symbol
from tui_transform.engine.core.reports.renames import RenamePlan, Usage
from tui_transform.engine.workspace.workspace import Workspace
from tui_transform.lsp.projects import Project

_MAX_REMARKS = 10
_RENAMED = ("model.", "seed.", "snapshot.")


def usages(workspace: Workspace, symbol: Symbol) -> list[Usage]:
    if symbol.kind == "var":
        return workspace.var_usages(symbol.name)
    if not symbol.unique_id:
        return []
    if symbol.kind == "column":
        return workspace.column_usages(symbol.unique_id, symbol.name)
    return workspace.usages(symbol.unique_id)


def renamed_node(symbol: Symbol) -> str:
    """The one that is renamed, or whose column is."""
    if not (symbol.unique_id and symbol.unique_id.startswith(_RENAMED)):
        raise TransformError(
            "Only models, seeds, snapshots and their columns can be renamed.", ErrorKind.RUNTIME
        )
    return symbol.unique_id


def plan_rename(workspace: Workspace, symbol: Symbol, new: str) -> RenamePlan:
    unique_id = renamed_node(symbol)
    if symbol.kind == "column":
        return workspace.rename_column(unique_id, symbol.name, new)
    return workspace.rename_model(unique_id, new)


def remarks(plan: RenamePlan) -> str:
    lines = [*(f"Not rewritten: {remark}" for remark in plan.missed), *map(str, plan.notes)]
    more = [f"And {len(lines) - _MAX_REMARKS} more."] * (len(lines) > _MAX_REMARKS)
    return "\n".join([*lines[:_MAX_REMARKS], *more])


def workspace_edit(
    plan: RenamePlan, project: Project, client: types.ClientCapabilities
) -> types.WorkspaceEdit:
    """Files are edited under their old names, and then moved."""
    edits = [_document_edit(file, project) for file in plan.files if file.edits]
    moves = [
        types.RenameFile(project.document(file.path).uri, project.document(file.moved_to).uri)
        for file in plan.files
        if file.moved_to
    ]
    able = (client.workspace and client.workspace.workspace_edit) or types.WorkspaceEditClientCapabilities()
    if moves and types.ResourceOperationKind.Rename not in (able.resource_operations or ()):
        hint = "Run `tui-transform rename` instead."
        raise TransformError("This editor cannot rename files.", ErrorKind.RUNTIME, hint=hint)
    if moves or able.document_changes:
        return types.WorkspaceEdit(document_changes=[*edits, *moves])
    return types.WorkspaceEdit(changes={edit.text_document.uri: _text_edits(edit) for edit in edits})


def _document_edit(file: FileEdit, project: Project) -> types.TextDocumentEdit:
    document = project.document(file.path, file.before if file.is_partial else None)
    if not (document.text.startswith(file.before or "") if file.is_partial else document.text == file.before):
        raise TransformError(f"{file.path} changed meanwhile. Try again.", ErrorKind.RUNTIME)
    edits = [types.TextEdit(document.between(edit.start, edit.end), edit.text) for edit in file.edits]
    identifier = types.OptionalVersionedTextDocumentIdentifier(document.uri, document.version)
    return types.TextDocumentEdit(identifier, edits)


def _text_edits(edit: types.TextDocumentEdit) -> list[types.TextEdit]:
    return [one for one in edit.edits if isinstance(one, types.TextEdit)]
