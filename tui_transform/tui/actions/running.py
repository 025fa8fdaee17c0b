"""Starting and stopping runs."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from msgspec.structs import replace

from tui_transform.engine.core.phrases import count
from tui_transform.engine.core.request import ProjectOptions, RunRequest
from tui_transform.engine.worker.jobs import Job
from tui_transform.engine.worker.retry import RetryPlan
from tui_transform.tui.actions.base import Actions
from tui_transform.tui.dialogs.question import Question, Reply
from tui_transform.tui.model.catalog import is_production
from tui_transform.tui.model.selection import works_on
from tui_transform.tui.paint.view import Unavailable

if TYPE_CHECKING:
    from tui_transform.tui.workbench import Workbench

_PRODUCTION = "This is a production target."
_FULL_REFRESH = (
    "Incremental models and seeds are made from scratch: rows that their sources no longer hold are lost."
)


class Running(Actions):
    def __init__(self, bench: "Workbench") -> None:
        super().__init__(bench)
        self._last: tuple[RunRequest, str] | None = None

    @property
    def busy(self) -> bool:
        """A run counts from the key press, which is a little before its first event."""
        return self.background.is_busy("start") or self.bench.watching.live_id is not None

    def build(self) -> None:
        self._on_selection("build")

    def run(self) -> None:
        self._on_selection("run")

    def test(self) -> None:
        self._on_selection("test")

    def seed(self) -> None:
        self._on_selection("seed")

    def snapshot(self) -> None:
        self._on_selection("snapshot")

    def full_refresh(self) -> None:
        self._on_selection("build", full_refresh=True)

    def build_everything(self) -> None:
        self._request(RunRequest(command="build"), "Build the whole project")

    def freshness(self) -> None:
        self._request(RunRequest(command="freshness"), "Check the freshness of all sources")

    def repeat(self) -> None:
        if self._last is None:
            raise Unavailable("There is no command to repeat yet.")
        self._request(*self._last)

    def _on_selection(self, command: str, full_refresh: bool = False) -> None:
        self.check_ready()
        selection, about = self.board.selection, (self.board.catalog, self.board.subject)
        title, selected = selection.title(*about), selection.resolve(*about)
        if not any(works_on(command, id) for id in selected.ids):
            where = f"in {title}" if title else "yet. a adds a model"
            raise Unavailable(selected.complaint or f"There is nothing to {command} {where}.")
        request = replace(selection.request(command, *about), full_refresh=full_refresh)
        self._request(request, f"{command.capitalize()} {title} ({selected.summary})")

    def _request(self, request: RunRequest, words: str) -> None:
        def go() -> None:
            self._last = (request, words)
            self.start(self.bench.loading.options, request)

        self.check_ready()
        self.confirm(words, go, request.full_refresh)

    def check_ready(self) -> None:
        if self.busy:
            raise Unavailable("A run is going. x cancels it.")
        if errors := len(self.board.catalog.manifest.problems) + bool(self.board.load_problem):
            raise Unavailable(f"The project has {count(errors, 'error')}, so nothing can run. n goes there.")

    def confirm(
        self, words: str, go: Callable[[], None], full_refresh: bool = False, target: str | None = None
    ) -> None:
        """Go ahead, but ask first if data could be lost or the target is production."""
        target = target or self.board.catalog.project.target_name
        warnings = [_FULL_REFRESH] * full_refresh + [_PRODUCTION] * is_production(target)
        if warnings:
            text = "\n\n".join([f"{words} on {target}?", *warnings])
            self.bench.open(
                Question("Full refresh" if full_refresh else "Production", text, Reply("y", "go ahead", go))
            )
        else:
            go()

    def start(self, options: ProjectOptions, request: RunRequest) -> None:
        client = self.bench.watching.client
        self._launch(lambda: client.start_run(options, request))

    def start_retry(self, plan: RetryPlan, secrets: dict[str, str]) -> None:
        client = self.bench.watching.client
        self._launch(lambda: client.start_retry(plan, secrets))

    def start_job(self, job: Job) -> None:
        self.check_ready()
        client, options = self.bench.watching.client, self.bench.loading.options

        def go() -> None:
            self._launch(lambda: client.start_job(options, job.name))

        self.confirm(f"Run the job {job.name}", go, job.refreshes_in_full(), job.target)

    def _launch(self, start: Callable[[], str]) -> None:
        self.board.say("Starting…", "muted")
        self.background.start("start", start, self.bench.watching.expect, self.bench.show_error)
        self._show_run()

    def _show_run(self) -> None:
        layout, focus = self.layout, self.layout.focus
        if focus == "log" or (layout.main == "lineage" and not layout.stacked):
            return  # these show a run too
        layout.show("run")
        if layout.focus != focus and not layout.zoomed:
            layout.focus = "tree"  # in the run pane, the next key would act on whichever node came first

    def cancel(self) -> None:
        if not self.bench.querying.stop():
            self.cancel_run()

    def cancel_run(self) -> None:
        if self.background.is_busy("start"):
            self.bench.hold_keys("start", then=self.cancel_run)
        elif run_id := self.bench.watching.live_id:
            self.bench.watching.client.cancel(run_id)
            self.bench.rebuilding.forget_saves()
            self.board.say("Cancelling…", "warning")
        else:
            raise Unavailable("Nothing is running. q quits.")
