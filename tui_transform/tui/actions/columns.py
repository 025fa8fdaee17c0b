"""The column under the cursor, and a node's columns as the warehouse has them."""

import re
from collections.abc import Callable, Iterable
from functools import partial

from tui_transform.engine.core.errors import TransformError
from tui_transform.engine.core.reports.column_lineage import ColumnFacts, ColumnId
from tui_transform.engine.core.reports.scaffolds import ListColumns, Listing
from tui_transform.tui.actions import queries
from tui_transform.tui.dialogs.picker import Choice, Picker
from tui_transform.tui.errors import Unavailable
from tui_transform.tui.model.catalog import Tabular
from tui_transform.tui.model.facts import Asked, Facts
from tui_transform.tui.model.lineage import column_of
from tui_transform.tui.panes.table import TablePane
from tui_transform.tui.workbench import Workbench


def node_here(bench: Workbench) -> Tabular | None:
    """In the data, the node whose rows are shown. A test stands for its model."""
    catalog = bench.board.catalog
    table = bench.panes.data
    shown = table.unique_id if bench.layout.focus == "data" and isinstance(table, TablePane) else None
    id = shown or bench.settle_cursor()
    node = catalog.nodes.get(catalog.tested(id) or id)
    return node if isinstance(node, Tabular) else None


def required_node(bench: Workbench) -> Tabular:
    if (node := node_here(bench)) is None:
        raise Unavailable("Move to a model, source, seed or snapshot first.")
    return node


def column_here(bench: Workbench) -> ColumnId | None:
    """In the info, the data or a column's path."""
    panes = bench.panes
    name = None
    match bench.layout.focus:
        case "info" if isinstance(target := panes.info.target, ColumnFacts):
            name = target.name
        case "data" if isinstance(panes.data, TablePane):
            name = panes.data.column_name if panes.data.unique_id else None
        case "lineage" if panes.lineage.traced:
            name = column_of(panes.lineage.at)
    node = node_here(bench)
    return ColumnId(node.unique_id, name) if node and name else None


def column_on_line(bench: Workbench, names: Iterable[str]) -> str:
    """Of these, the last that the source's line names: the alias, if it has one."""
    source = bench.panes.source
    known = {name.lower(): name for name in names}
    line = source.code.texts[source.cursor] if bench.layout.focus == "source" else ""
    return next((known[word] for word in reversed(re.findall(r"\w+", line.lower())) if word in known), "")


def with_column(bench: Workbench, title: str, then: Callable[[ColumnId], None]) -> None:
    """The one under the cursor, or else one from a list."""
    if column := column_here(bench):
        then(column)
    else:
        choose_column(bench, required_node(bench), title, then)


def choose_column(
    bench: Workbench, node: Tabular, title: str, then: Callable[[ColumnId], None], likely: str = ""
) -> None:
    """The warehouse is asked only if the code does not name them all."""

    def offer(facts: Facts) -> None:
        choices = [
            Choice(
                column.name, partial(then, ColumnId(node.unique_id, column.name)), column.data_type.lower()
            )
            for column in facts.columns
            if not facts.lacks(column)
        ]
        picker.offer(choices, start=likely or column_on_line(bench, (one.name for one in choices)))

    def read(facts: Facts) -> None:
        def answered(listing: Listing) -> None:
            offer(facts.with_types(_types(listing), is_complete=True))

        def failed(error: TransformError) -> None:
            if facts.columns:
                offer(facts)
            elif bench.dialog is picker:
                bench.show_error(error)

        if facts.real is None:
            queries.ask(bench, ListColumns(node.unique_id), answered, failed)
        else:
            offer(facts)

    bench.dialog = picker = Picker(f"{title}: a column of {node.label}", None)
    bench.wait_for("columns", partial(bench.reader.facts, node.unique_id), read)


def complete_info(bench: Workbench) -> None:
    _ask_for_info(bench, required_node(bench), bench.show_error)
    bench.board.say("Asking the warehouse… x cancels.", "muted")


def complete_info_unasked(bench: Workbench) -> None:
    """Only once this sitting has used the warehouse: reading docs must not bring up a login."""
    node = bench.board.catalog.nodes.get(bench.board.current)

    def read(node: Tabular, facts: Facts) -> None:
        if not (facts.is_whole or bench.background.is_busy("query")):
            _ask_for_info(bench, node, lambda _: None)

    if isinstance(node, Tabular) and (bench.last_command or isinstance(bench.panes.data, TablePane)):
        bench.background.start("columns", partial(bench.reader.facts, node.unique_id), partial(read, node))


def _ask_for_info(bench: Workbench, node: Tabular, failed: Callable[[TransformError], None]) -> None:
    catalog = bench.board.catalog

    def answered(listing: Listing) -> None:
        bench.panes.info.asked[node.unique_id] = Asked(catalog, node.unique_id, _types(listing))

    queries.ask(bench, ListColumns(node.unique_id), answered, failed)


def _types(listing: Listing) -> dict[str, str]:
    return {column.name: column.kind for column in listing.items}
