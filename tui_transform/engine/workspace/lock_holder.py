"""Reading a warehouse that admits one process at a time, while the project's worker may be that process."""

from collections.abc import Callable
from contextlib import closing
from typing import TYPE_CHECKING, Any, TypeVar, cast

from tui_transform.engine.core.cancellation import Cancellation
from tui_transform.engine.core.errors import Cancelled, TransformError
from tui_transform.engine.core.events import Emit, RunFinished
from tui_transform.engine.history.state_paths import socket_path, state_folder
from tui_transform.engine.project.project import find_project_root
from tui_transform.engine.run.open_project import OpenProject

if TYPE_CHECKING:
    from tui_transform.engine.core.reports.queries import Answer, Query
    from tui_transform.engine.worker.client import WorkerClient

Found = TypeVar("Found")


def ask(open_project: OpenProject, query: "Query", cancellation: Cancellation, emit: Emit) -> "Answer":
    if worker := _lock_holder(open_project):
        with closing(worker):
            return worker.query(open_project.options, query, cancellation, emit)
    from tui_transform.engine.worker.query_dispatch import answer

    return answer(open_project, query, cancellation, emit)


def look(
    open_project: OpenProject, work: Callable[..., Found], cancellation: Cancellation, emit: Emit
) -> Found:
    """`work` takes the project, and by name the last two. It only reads, and can be pickled."""
    if worker := _lock_holder(open_project):
        with closing(worker):
            return cast(Found, worker.look(open_project.options, work, cancellation, emit))
    return work(open_project, cancellation=cancellation, emit=emit)


def look_by_command(
    open_project: OpenProject, run: Callable[..., Any], cancellation: Cancellation, emit: Emit
) -> RunFinished:
    """The same for a command, which never raises."""
    try:
        return cast(RunFinished, look(open_project, run, cancellation, emit))
    except TransformError as error:
        problems = [] if isinstance(error, Cancelled) else [error.problem()]
        emit(finished := RunFinished(2, 0.0, problems, cancellation.requested))
        return finished


def _lock_holder(open_project: OpenProject) -> "WorkerClient | None":
    """Whatever keeps this from being told is for the work itself to report."""
    try:
        root = find_project_root(open_project.options.project_dir)
        if not (state_folder(root).is_dir() and socket_path(root).exists()):
            return None
        if not open_project.load_project().new_adapter().locks_out_others:
            return None
    except (OSError, TransformError):
        return None
    from tui_transform.engine.worker.client import WorkerClient

    open_project.release()
    return WorkerClient(root)
