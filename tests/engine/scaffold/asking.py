from tui_transform.engine.core.cancellation import Cancellation
from tui_transform.engine.core.events import ignore
from tui_transform.engine.workspace.workspace import Workspace


def asked(project, query):
    """The answer. If it is a scaffold, it has been written."""
    workspace = Workspace(project.options())
    try:
        workspace.load()
        answer = workspace.query(query, Cancellation(), ignore)
    finally:
        workspace.release()
    workspace.apply_edits(getattr(answer, "files", []))
    return answer
