"""Finding the run that a retry resumes: in history, or else in a run_results.json."""

from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from tui_transform.engine.core.commands import Command, Trait
from tui_transform.engine.core.errors import TransformError, refusal
from tui_transform.engine.core.events import AppendNoted, RunStarted, results_in
from tui_transform.engine.core.reports.run_records import Outcome, RunRecord
from tui_transform.engine.core.request import ProjectOptions
from tui_transform.engine.history.past_results import PastRun, read_run_results
from tui_transform.engine.history.store import History
from tui_transform.engine.history.stored_flags import restored_inputs
from tui_transform.engine.project.project import Project, ProjectFolder


def last_run(options: ProjectOptions, state: str | None) -> PastRun:
    project = ProjectFolder(options)
    history = History(project.root)
    if state:
        return _with_recorded_appends(_from_artifact(project.root / state, options), history)
    if (recorded := last_recorded(history, options)) is None:
        return _with_recorded_appends(_from_artifact(project.target_path, options), history)
    written = None
    with suppress(TransformError):  # a missing or damaged artifact takes nothing from history
        written = _from_artifact(project.target_path, options)
    if written and _supersedes(written, recorded, history):
        return written
    try:
        return _from_history(history, recorded)
    except TransformError:
        is_over = recorded.outcome is not Outcome.RUNNING
        if is_over and written and written.invocation_id == recorded.invocation_id:
            return written  # it stands in for a damaged journal
        raise


def last_recorded(history: History, options: ProjectOptions) -> RunRecord | None:
    """A job that went on to its end leaves only its last resumable step, and without the job."""
    finished_jobs = set()
    for run in history.runs():
        if not _is_in_place(run, options):
            continue
        if run.job and run.job.is_last and run.outcome is Outcome.SUCCEEDED:
            finished_jobs.add(run.job.name)
        if run.job and run.job.name not in finished_jobs:
            return run
        if run.request.command.has(Trait.RESUMED):
            return replace(run, job=None, job_options=None)
    return None


def _is_in_place(run: RunRecord, options: ProjectOptions) -> bool:
    same_target = options.target in (None, run.target or run.options.target)
    return same_target and options.target_path == (run.job_options or run.options).target_path


def _supersedes(written: PastRun, recorded: RunRecord, history: History) -> bool:
    """Whether something that records no history, such as dbt, has run since."""
    return (
        written.step.request.command.has(Trait.RESUMED)
        and written.time > recorded.started_at
        and _record_of(written, history) is None
    )


def _record_of(written: PastRun, history: History) -> RunRecord | None:
    runs = history.runs() if written.invocation_id else ()
    return next((run for run in runs if run.invocation_id == written.invocation_id), None)


def _with_recorded_appends(written: PastRun, history: History) -> PastRun:
    """The journal of the run's latest retry, or else its own, knows which appends landed."""
    record = _record_of(written, history)
    origin = (record and record.origin) or written.invocation_id
    written = replace(written, step=replace(written.step, origin=origin))
    with suppress(TransformError):
        if run := next((run for run in history.runs() if origin and run.origin == origin), record):
            return replace(written, appends=_from_history(history, run).appends)
    return written


def _from_history(history: History, run: RunRecord) -> PastRun:
    if run.outcome is Outcome.RUNNING:
        hint = "`tui-transform attach` follows it, and `tui-transform cancel` stops it."
        raise refusal(f"The last run, `{run.title}`, is still going.", hint)
    events = history.events(run)
    started = next((event for event in events if isinstance(event, RunStarted)), None)
    planned = [node.unique_id for node in started.nodes] if started else None
    if not run.request.command.has(Trait.RESUMED):
        planned = [] if run.outcome is Outcome.SUCCEEDED else None
    results = results_in(events)
    if len(results) < sum(run.counts.values()) or (results and not started) or history.lost_an_append(run.id):
        raise refusal(
            f"The journal of the last run, `{run.title}`, is damaged, so what is left of it is not known.",
            "Run the command again, with --select for the nodes that still need it.",
        )
    noted = {event.unique_id: event.append for event in events if isinstance(event, AppendNoted)}
    appends = run.request.previous_appends | noted
    return PastRun(restored_inputs(run), planned, results, run.invocation_id, run.started_at, appends, run.id)


def _from_artifact(folder: Path, options: ProjectOptions) -> PastRun:
    past = read_run_results(folder)
    if past is None or not (
        past.step.request.command.has(Trait.RESUMED) or past.step.request.command is Command.COMPILE
    ):
        raise refusal(f"'{folder.name}' holds no run to retry.")
    if options.target:
        ran_on = past.step.options.target or Project(replace(options, target=None)).target_name
        if ran_on != options.target:
            message = f"The last run was on the target '{ran_on}', not on '{options.target}'."
            raise refusal(message)
    return past
