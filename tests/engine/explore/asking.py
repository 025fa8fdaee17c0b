from tui_transform.engine.core.cancellation import Cancellation
from tui_transform.engine.core.events import ignore
from tui_transform.engine.core.reports.queries import AdHoc
from tui_transform.engine.worker.query_dispatch import answer


def ask(project, kind, name, *, emit=ignore, cancellation=None, **fields):
    """Answer a query about the node whose name starts with `name`; or, for AdHoc, the query `name`."""
    workspace = project.workspace()
    nodes = sorted(workspace.manifest.nodes.values(), key=lambda node: len(node.name))
    subject = name if kind is AdHoc else next(node.unique_id for node in nodes if node.name.startswith(name))
    try:
        return answer(workspace, kind(subject, **fields), cancellation or Cancellation(), emit)
    finally:
        workspace.release()


def answered(project, query):
    """For a query that is about no one node."""
    workspace = project.workspace()
    try:
        return answer(workspace, query, Cancellation(), ignore)
    finally:
        workspace.release()
