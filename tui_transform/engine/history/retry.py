"""Working out what is left of the last run, and of its job."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, Self

from msgspec import Struct
from msgspec.structs import replace

from tui_transform.engine.core.commands import Command, Trait
from tui_transform.engine.core.errors import TransformError, did_you_mean, refusal
from tui_transform.engine.core.events import Status
from tui_transform.engine.core.reports.jobs import JOBS_FILE
from tui_transform.engine.core.reports.run_records import JobPlace, JobPlanner, Step
from tui_transform.engine.core.request import Append, ProjectOptions, RunRequest
from tui_transform.engine.core.secret_names import MASK
from tui_transform.engine.core.text.phrases import count
from tui_transform.engine.history.last_run import last_recorded, last_run
from tui_transform.engine.history.past_results import PastRun
from tui_transform.engine.history.store import History
from tui_transform.engine.history.stored_flags import with_masks_replaced
from tui_transform.engine.history.turns import try_to_lock
from tui_transform.engine.jobs.definitions import read_jobs
from tui_transform.engine.project.project import find_project_root

_DONE = (Status.SUCCESS, Status.PASS, Status.NO_OP, Status.REUSED)


class RetryPlan(Struct):
    options: ProjectOptions
    request: RunRequest  # `only` is None where the whole command must run again
    resumes: str  # which run, in words
    run_id: str | None = None  # None if it was read from a run_results.json
    origin: str | None = None  # as in `Step`
    job: JobPlace | None = None  # if the job goes on from here
    job_options: ProjectOptions | None = None
    job_refreshes_in_full: bool = False  # in one of its later steps

    @property
    def is_empty(self) -> bool:
        return self.request.only == () and (self.job is None or self.job.is_last)

    @property
    def refreshes_in_full(self) -> bool:
        return self.request.full_refresh or self.job_refreshes_in_full

    @property
    def masked(self) -> list[str]:
        """The secrets that were not stored, such as "api_token" or "--args password"."""
        names: list[str] = []
        with_masks_replaced(self._step, names.append)
        return list(dict.fromkeys(names))

    @property
    def _step(self) -> Step:
        return Step(self.options, self.request, self.job, self.job_options, origin=self.origin)

    def decided(self, landed: Mapping[str, bool]) -> Self:
        """With the user's word, by model name, on appends whose outcome is not known."""
        appends = self.request.previous_appends
        in_doubt = {key.split(".", 2)[2]: key for key, append in appends.items() if append.landed is None}
        for name in landed.keys() - in_doubt:
            message = f"No model named '{name}' has an append in doubt."
            raise refusal(message, did_you_mean(name, in_doubt))
        told = {
            in_doubt[name]: Append(answer, hooks=appends[in_doubt[name]].hooks)
            for name, answer in landed.items()
        }
        return replace(self, request=replace(self.request, previous_appends=appends | told))

    def steps(self, answers: Mapping[str, str], plan_job: JobPlanner) -> list[Step]:
        """What to run, given a value for each name in `masked`."""
        step = self._unmasked(answers)
        if not (step.job and step.job_options) or self.is_empty:
            return [step]
        steps = plan_job(step.job_options, step.job.name, step.job_options.target)[step.job.step - 1 :]
        if not steps or steps[0].job != step.job:
            raise _edited(step.job)
        if step.request.only == ():
            return steps[1:]
        return [step, *steps[1:]] if step.request.command.has(Trait.RESUMED) else steps

    def completed(self, answers: Mapping[str, str]) -> tuple[ProjectOptions, RunRequest]:
        """What is left of the run alone, without its job."""
        step = self._unmasked(answers)
        return step.options, step.request

    def _unmasked(self, answers: Mapping[str, str]) -> Step:
        if missing := [name for name in self.masked if answers.get(name, MASK) == MASK]:
            raise refusal(
                f"The last run had secrets, which are never stored: {', '.join(missing)}.",
                "Give them again with --vars or --args, or retry on a terminal to be asked.",
            )
        return with_masks_replaced(self._step, answers.get)

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Held while the retry runs. Two retries of one run would each add the rows that it left out."""
        if self.run_id is None:
            yield
            return
        history = History(find_project_root(self.options.project_dir))
        with history.journal_path(self.run_id).open("ab") as lock:
            last = try_to_lock(lock) and last_recorded(history, self.options)
            if not last or last.id != self.run_id:
                message = "Another run has started since this retry was planned."
                raise refusal(message, "Retry again to resume that one.")
            yield


def plan_retry(
    options: ProjectOptions,
    state: str | None = None,
    warn_error: bool = False,
    macro_args: Mapping[str, Any] | None = None,
) -> RetryPlan:
    """`options` says where things are now. Its target picks the run, and its vars and threads override."""
    options = replace(options, project_dir=str(find_project_root(options.project_dir)))
    past = last_run(options, state)
    step = past.step
    request = _remainder(past, warn_error)
    merged = _overridden(step.options, options)
    resumes = f"`{request.command}` of {past.time.astimezone():%Y-%m-%d %H:%M}"
    request = replace(request, macro_args=request.macro_args | dict(macro_args or {}))
    plan = RetryPlan(merged, request, resumes, past.run_id, step.origin or past.invocation_id)
    if step.job and step.job_options:
        _add_job(plan, step.job, _overridden(step.job_options, options))
    plan.resumes += f" on {merged.target}" if merged.target else ""
    return plan


def _overridden(past: ProjectOptions, now: ProjectOptions) -> ProjectOptions:
    return replace(
        now,
        profiles_dir=now.profiles_dir or past.profiles_dir,
        profile=now.profile or past.profile,
        target=past.target or now.target,
        threads=now.threads or past.threads,
        vars=past.vars | now.vars,
    )


def _add_job(plan: RetryPlan, place: JobPlace, options: ProjectOptions) -> None:
    """The later steps are those that jobs.yml has now, provided that the earlier ones are as they were."""
    job = read_jobs(find_project_root(options.project_dir)).get(place.name)
    if job and job.place(place.step).so_far == place.so_far:
        plan.job = job.place(place.step)
        plan.job_options = options
        plan.job_refreshes_in_full = job.refreshes_in_full(after_step=place.step)
        later = len(job.steps) - place.step
        plan.resumes += f" and the {count(later, 'later step')} of the job '{job.name}'" if later else ""
    elif plan.request.command.has(Trait.RESUMED):
        plan.resumes += f" (alone: the job '{place.name}' has been edited, so it does not go on)"
    else:
        raise _edited(place)


def _edited(place: JobPlace) -> TransformError:
    message = (
        f"The job '{place.name}' has been edited in {JOBS_FILE}, so it cannot go on from step {place.step}."
    )
    return refusal(message, f"`tui-transform job run {place.name}` starts it over.")


def _remainder(past: PastRun, warn_error: bool) -> RunRequest:
    request = past.step.request
    # Finished models keep their appends too, since the screen adds edited models to a retry.
    request = replace(request, warn_error=warn_error or request.warn_error, previous_appends=past.appends)
    if past.planned is None:
        return request
    finished = _DONE if warn_error else (*_DONE, Status.WARN)
    done = {result.unique_id for result in past.results if result.status in finished}
    left = [unique_id for unique_id in past.planned if unique_id not in done]
    if request.command is Command.RUN_OPERATION:
        return replace(request, only=None if left or not past.results else ())
    nodes = tuple(unique_id for unique_id in left if not unique_id.startswith("operation."))
    if left and not nodes:
        message = "Every node of the last run is done, but its hooks are not, and they run only with nodes."
        raise refusal(message, f"Run `{request.command}` again.")
    batches = request.previous_batches | {
        result.unique_id: result.batch_results
        for result in past.results
        # With no batch done the model starts over, which matters if it was to be refreshed in full.
        if result.batch_results
        and result.batch_results.get("successful")
        and result.batch_results.get("failed")
    }
    unfinished = {unique_id: found for unique_id, found in batches.items() if unique_id not in done}
    return replace(request, only=nodes, previous_batches=unfinished)
