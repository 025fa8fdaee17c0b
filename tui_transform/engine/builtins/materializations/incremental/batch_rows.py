"""Checks of the rows that a microbatch gives, before they replace those of its batch."""

from datetime import datetime

from tui_transform.engine.builtins.marks.stored import count_rows
from tui_transform.engine.builtins.registry import dispatched
from tui_transform.engine.builtins.scope import NodeScope
from tui_transform.engine.core.errors import TransformError, refusal
from tui_transform.engine.core.relation import Relation
from tui_transform.engine.core.text.phrases import count
from tui_transform.engine.core.time_windows import row_filter


@dispatched
def get_time_condition(
    scope: NodeScope, event_time: str, start: datetime | None, end: datetime | None
) -> str | None:
    """For the rows in a window, as `ref` would filter them."""
    return row_filter(event_time, start, end)


def batch_condition(scope: NodeScope) -> str:
    condition = scope.window and scope.call("get_time_condition", scope.config["event_time"], *scope.window)
    if not condition:
        raise TransformError("The microbatch strategy needs a batch to replace.")
    return str(condition)


def reads_one_batch(scope: NodeScope) -> bool:
    """False if no input is cut to the batch. Every batch then sees all rows, so a filter loses none."""
    if not scope.window:
        return False
    inputs = map(scope.runtime.manifest.nodes.get, scope.node.parents)
    event_times = [node.config["event_time"] for node in inputs if node and node.config.get("event_time")]
    if scope.language != "sql":
        return bool(event_times)
    # `ref(...).render()` reads the whole of an input that has an event time.
    return any(scope.call("get_time_condition", one, *scope.window) in scope.sql for one in event_times)


def keeps_stored_batch(scope: NodeScope, new_rows: Relation, target: Relation) -> bool:
    """Another tool may have filled an overdue batch, from inputs that have since expired."""
    stored = scope.is_overdue and count_rows(scope, target, batch_condition(scope))
    if not stored or count_rows(scope, new_rows, batch_condition(scope)) >= stored:
        return False
    text = (
        f"{target} keeps its {count(stored, 'row')} where {batch_condition(scope)}, since the query now "
        "gives fewer. To replace them, name the batch with --event-time-start and --event-time-end."
    )
    scope.inform(text)
    return True


def refuse_rows_outside_batch(scope: NodeScope, rows: str) -> None:
    """The batch of their time would delete such rows, and a rerun of their own would add them again."""
    if not reads_one_batch(scope):
        return
    event_time = scope.config["event_time"]
    query = (
        f"select count(*), cast(min({event_time}) as {scope.dialect.text_type}) from {rows}\n"
        f"where case when {batch_condition(scope)} then false else true end"
    )
    for outside, earliest in scope.query(query):
        if outside:
            raise refusal(
                f"The query gives {count(outside, 'row')} whose {event_time} is outside the batch, "
                f"such as {earliest or 'NULL'}. No other batch would give them, so they would be lost.",
                hint="Give the model and its inputs an `event_time` that means the same moment, or read the "
                "inputs whole with `.render()`. If the rows are not wanted, filter them out by "
                "`model.batch.event_time_start` and `model.batch.event_time_end`.",
            )
