"""`R`: what the last run left, together with the edits that were meant to mend it."""

from msgspec.structs import replace

from tui_transform.engine.core.request import RunRequest
from tui_transform.engine.worker.retry import RetryPlan
from tui_transform.tui.actions.base import Actions
from tui_transform.tui.dialogs.prompt import Prompt
from tui_transform.tui.model.catalog import is_test
from tui_transform.tui.model.edits import fixes_for
from tui_transform.tui.model.selection import works_on
from tui_transform.tui.paint.view import Unavailable


class Retrying(Actions):
    def retry(self) -> None:
        self.bench.running.check_ready()
        client, options = self.bench.watching.client, self.bench.loading.options
        self.background.start(
            "plan", lambda: client.plan_retry(options), self._planned, self.bench.show_error
        )
        self.bench.hold_keys("plan")

    def _planned(self, plan: RetryPlan) -> None:
        if plan.is_empty:
            raise Unavailable("Nothing is left to retry. The . key repeats the last command.")
        plan = replace(plan, request=self._with_fixes(plan.request))
        words = f"Retry the {plan.resumes.removesuffix(f' on {plan.options.target}')}"
        self.bench.running.confirm(words, lambda: self._start(plan, {}), plan.refreshes_in_full)

    def _with_fixes(self, request: RunRequest) -> RunRequest:
        """A retry of `test` builds no model, and a full refresh reaches only the nodes agreed to."""
        if not (request.only and self.board.baseline):
            return request
        fixes = sorted(fixes_for(set(request.only), self.board.baseline, self.board.catalog))
        wanted = [
            id for id in fixes if works_on(request.command, id) and (is_test(id) or not request.full_refresh)
        ]
        return replace(request, only=(*request.only, *wanted))

    def _start(self, plan: RetryPlan, secrets: dict[str, str]) -> None:
        name = next((name for name in plan.masked if name not in secrets), None)
        if name is None:
            self.bench.running.start_retry(plan, secrets)
        else:
            advice = f"The last run had a secret, {name}, which was not stored."
            prompt = Prompt(
                "Retry", advice, "", lambda text: self._start(plan, secrets | {name: text}), secret=True
            )
            self.bench.open(prompt)
