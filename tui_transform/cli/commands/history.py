"""`history`: past runs, one run's results, log or timeline, and one model's trend."""

import shutil
from collections.abc import Iterable, Iterator
from itertools import islice

import click
import msgspec

from tui_transform.cli.console.choice import console
from tui_transform.cli.console.lines import status_word
from tui_transform.cli.console.tables import aligned
from tui_transform.cli.options import project_flags
from tui_transform.engine.core.events import NodeResult, RunFinished, Status, results_in
from tui_transform.engine.core.reports.run_records import RunRecord
from tui_transform.engine.core.reports.timeline import LEGEND, Timeline, gist
from tui_transform.engine.core.text.phrases import seconds
from tui_transform.engine.core.text.terminal import printable
from tui_transform.engine.workspace.runs import Runs

_BAR_WIDTH = 30
_SLOWEST = 10


@click.command("history")
@click.argument("run_name", metavar="[RUN]", required=False)
@click.option("--log", "view", flag_value="log", help="The run's log. With --debug, its SQL too.")
@click.option(
    "--timeline", "view", flag_value="timeline", help="Its threads, critical path and slowest models."
)
@click.option("--trend", "node", metavar="MODEL", help="How long a node took, run by run.")
@click.option("-n", "--limit", type=click.IntRange(min=1), default=20, help="How many runs to list.")
@click.option(
    "--json", "as_json", is_flag=True, help="Print the runs, the results or the trend as JSON lines."
)
@project_flags
def show_history(
    run_name: str | None,
    view: str | None,
    node: str | None,
    limit: int,
    as_json: bool,
    project_dir: str | None,
    target: str | None,
    **_: object,
) -> None:
    """List the project's runs, newest first, or show the results of one. RUN is an id, or `last`."""
    if (node and (run_name or view)) or (view and as_json):
        raise click.UsageError("--trend takes no run, and --log and --timeline have no JSON form.")
    history = Runs.of_project(project_dir)
    if node:
        _trend(list(islice(history.trend(history.find_node(node), target), limit)), as_json)
    elif run_name or view:
        _one_run(history, history.find(run_name or "last", target), "json" if as_json else view)
    else:
        _list(list(islice(history.all(target), limit)), as_json)


def _list(runs: list[RunRecord], as_json: bool) -> None:
    if as_json:
        _print_json(runs)
        return
    rows = [
        [
            run.short_id,
            run.local_time,
            run.outcome,
            _took(run.elapsed),
            run.target or "",
            run.revision,
            run.title,
        ]
        for run in runs
    ]
    heading = ["RUN", "STARTED", "OUTCOME", "TIME", "TARGET", "COMMIT", "COMMAND"]
    click.echo(aligned([heading, *rows]) if rows else "No run is recorded yet.")


def _one_run(history: Runs, run: RunRecord, view: str | None) -> None:
    events = history.events(run)
    if view == "json":
        _print_json(results_in(events))
    elif view == "log":
        with console() as emit:
            for event in events:
                emit(event)
    else:
        timeline = Timeline(run, events)
        problems = [
            str(each) for event in events[-1:] if isinstance(event, RunFinished) for each in event.problems
        ]
        parts = _timeline(timeline) if view else [_results(timeline), *problems]
        click.echo(printable("\n\n".join(filter(None, [_facts(run), *parts]))))


def _facts(run: RunRecord) -> str:
    counts = ", ".join(f"{number} {status}" for status, number in run.counts.items())
    facts = {
        "Run": run.id,
        "Command": run.title,
        "Vars": run.vars,
        "Target": run.target,
        "Commit": run.revision,
        "Started": run.local_time,
        "Outcome": ", ".join(filter(None, [run.outcome, _took(run.elapsed), counts])),
    }
    return aligned([[name, value] for name, value in facts.items() if value])


def _results(timeline: Timeline) -> str:
    results = sorted(
        timeline.results.values(),
        key=lambda result: (not result.status.is_failure, result.status is Status.REUSED),
    )
    rows = [
        [status_word(result), _took(result.execution_time), timeline.label(result.unique_id), gist(result)]
        for result in results
    ]
    unfinished = [
        ["-", "", node.label, "unfinished"]
        for id, node in timeline.planned.items()
        if id not in timeline.results
    ]
    return aligned(rows + unfinished)


def _timeline(timeline: Timeline) -> Iterator[str]:
    if not timeline.threads:
        yield "No node ran."
        return
    width = max(shutil.get_terminal_size().columns - max(map(len, timeline.threads)) - 9, 20)
    lanes = [
        [
            thread,
            "".join(map(timeline.mark, timeline.lane(thread, width))),
            f"{timeline.busy_share(thread):4.0%}",
        ]
        for thread in timeline.threads
    ]
    yield f"{aligned([['', '0s' + _took(timeline.seconds).rjust(width - 2), 'busy'], *lanes])}\n{LEGEND}"
    if path := timeline.critical_path:
        total = _took(sum(result.execution_time for result in path))
        yield f"Critical path: {total}, however many threads\n{_ranking(timeline, path)}"
    yield f"Slowest\n{_ranking(timeline, timeline.slowest(_SLOWEST))}"


def _ranking(timeline: Timeline, results: list[NodeResult]) -> str:
    return "\n".join(
        f"{_took(result.execution_time):>10}  {timeline.label(result.unique_id)}" for result in results
    )


def _trend(points: list[tuple[RunRecord, NodeResult]], as_json: bool) -> None:
    if as_json:
        _print_json([{"run": run, "result": result} for run, result in points])
        return
    longest = max((result.execution_time for _, result in points), default=0) or 1
    rows = [
        [
            *(run.short_id, run.local_time, run.target or "", (run.git_commit or "")[:7]),
            *(status_word(result), _took(result.execution_time)),
            "█" * round(result.execution_time / longest * _BAR_WIDTH),
        ]
        for run, result in points
    ]
    click.echo(aligned([["RUN", "STARTED", "TARGET", "COMMIT", "STATUS", "TIME", ""], *rows]))


def _took(duration: float | None) -> str:
    return "" if duration is None else seconds(duration)


def _print_json(items: Iterable[object]) -> None:
    for item in items:
        click.echo(msgspec.json.encode(item))
