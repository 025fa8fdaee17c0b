"""The tools for runs. An agent reads each docstring as the tool's description."""

from itertools import islice
from typing import Annotated

from msgspec.structs import replace
from pydantic import Field

from tui_transform.agents.code_tools import Limit, Selector
from tui_transform.agents.replies import Reply, present
from tui_transform.agents.served_project import ServedProject, current_call, refusal
from tui_transform.engine.core.commands import Command
from tui_transform.engine.core.events import NodeResult, RunFinished, Status, results_in
from tui_transform.engine.core.reports.run_records import RunRecord
from tui_transform.engine.core.request import RunRequest, deferring
from tui_transform.engine.core.targets import is_production

_WAIT_SECONDS = 0.2


class RunTools:
    def __init__(self, project: ServedProject) -> None:
        self._project = project
        self._runs = project.runs

    def history(
        self,
        run: Annotated[str, Field(description="An id, or `last`: that run's results, failures first.")] = "",
        name: Annotated[str, Field(description="A node: its status and time, run by run.")] = "",
        limit: Limit = 20,
    ) -> Reply:
        """The project's past and current runs, newest first, whoever started them."""
        if run:
            return self._details(self._runs.find(run), limit)
        if name:
            points = islice(self._runs.trend(self._runs.find_node(name)), limit)
            return {"runs": [_summary(record) | {"result": _result(result)} for record, result in points]}
        return {"runs": list(map(_summary, islice(self._runs.all(), limit)))}

    def build(self, select: Selector, exclude: Selector = "", limit: Limit = 50) -> Reply:
        """Build and test the selected nodes, parents first, and wait for the result. This writes to the
        warehouse."""
        project = self._project
        if is_production(project.info.target_name):
            raise refusal(f"'{project.info.target_name}' is a production target, where agents never build.")
        if not select.strip():
            raise refusal("Say what to build.", "`*` selects everything.")
        with project.now():
            project.selected(select, exclude)
        excluded = (exclude,) if exclude else ()
        request = RunRequest(command=Command.BUILD, select=(select,), exclude=excluded, state=project.state)
        # A build must have the true secrets, and be able to write.
        options = replace(project.options, confinement=None)
        run_id = project.worker.start_run(options, deferring(request, project.deferral))
        while not self._runs.wait(run_id, _WAIT_SECONDS):
            if current_call.get().requested:
                self._runs.cancel(run_id)
                break
        return self._details(self._runs.find(run_id), limit)

    def _details(self, run: RunRecord, limit: int) -> Reply:
        events = self._runs.events(run)
        results = sorted(
            results_in(events), key=lambda one: (not one.status.is_failure, one.status != Status.WARN)
        )
        problems = [str(one) for event in events if isinstance(event, RunFinished) for one in event.problems]
        return _summary(run) | present(errors=problems, results=list(map(_result, results[:limit])))


def _summary(run: RunRecord) -> Reply:
    return present(
        run=run.short_id,
        command=run.title,
        target=run.target,
        started=run.started_at.isoformat(timespec="seconds"),
        outcome=run.outcome,
        seconds=run.elapsed and round(run.elapsed, 2),
        counts=run.counts,
        commit=run.revision,
    )


def _result(result: NodeResult) -> Reply:
    return present(
        id=result.unique_id,
        status=result.status,
        seconds=round(result.execution_time, 2),
        message=str(result.problem or result.message or ""),
    )
