"""`R`: what the last run left, together with the edits that were meant to mend it."""

from functools import partial

from tui_transform.engine.core.nodes import Buildable
from tui_transform.engine.core.request import ProjectOptions
from tui_transform.engine.workspace.retry import Retry
from tui_transform.tui.actions.runs import check_ready, confirm, launch
from tui_transform.tui.dialogs.prompt import Prompt
from tui_transform.tui.errors import Unavailable
from tui_transform.tui.model.catalog import Catalog, is_test
from tui_transform.tui.model.selection import works_on
from tui_transform.tui.workbench import Workbench


def retry(bench: Workbench) -> None:
    def planned(plan: Retry) -> None:
        if plan.is_empty:
            raise Unavailable("Nothing is left to retry. The . key repeats the last command.")
        words = f"Retry the {plan.resumes.removesuffix(f' on {plan.target}')}"
        confirm(bench, words, lambda: _start(bench, plan, {}), plan.refreshes_in_full)

    check_ready(bench)
    bench.wait_for("plan", partial(_plan, bench.options, bench.board.baseline, bench.board.catalog), planned)


def _plan(options: ProjectOptions, before: Catalog | None, now: Catalog) -> Retry:
    """A retry of `test` builds no model, and a full refresh reaches only the nodes agreed to."""
    plan = Retry(options)
    if (left := plan.left) and before:
        fixes = sorted(_fixes_for(set(left), before, now))
        plan.include(
            id for id in fixes if works_on(plan.command, id) and (is_test(id) or not plan.is_full_refresh)
        )
    return plan


def _fixes_for(left: set[str], before: Catalog, now: Catalog) -> set[str]:
    """What a retry must also run for the user's edits to count: the edited nodes upstream of what is
    left, the nodes in between, and edited tests, which get a new id when their arguments change."""
    graph = now.graph
    edited = now.edited_since(before)
    tested = {parent for id in left if is_test(id) for parent in before.graph.parents.get(id, ())}
    upstream = graph.ancestors(now.nodes.keys() & (left | tested)) | (now.nodes.keys() & tested)
    stale = upstream & (edited | graph.descendants(edited & upstream))
    tests = {id for id in edited if is_test(id) and not tested.isdisjoint(graph.parents[id])}
    rebuilt = {id for id in stale if isinstance(n := now.nodes[id], Buildable) and not n.is_ephemeral}
    return (rebuilt | tests) - left


def _start(bench: Workbench, plan: Retry, answers: dict[str, str]) -> None:
    name = next((name for name in plan.missing_secrets if name not in answers), None)
    if name is None:
        launch(bench, partial(bench.monitor.worker.start_retry, plan, answers))
    else:
        advice = f"The last run had a secret, {name}, which was not stored."
        bench.dialog = Prompt(
            "Retry", advice, "", lambda text: _start(bench, plan, answers | {name: text}), secret=True
        )
