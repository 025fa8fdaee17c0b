"""The column under the cursor, and a node's columns as the warehouse has them."""

import re
from collections.abc import Callable, Iterable
from functools import partial

from tui_transform.engine.core.errors import TransformError
from tui_transform.engine.core.nodes import Model, Seed, Snapshot, Source
from tui_transform.engine.core.reports.column_lineage import ColumnFacts, ColumnId
from tui_transform.engine.core.reports.queries import Answer
from tui_transform.engine.core.reports.scaffolds import ListColumns, Listing
from tui_transform.tui.actions import queries
from tui_transform.tui.dialogs.picker import Picker
from tui_transform.tui.errors import Unavailable
from tui_transform.tui.model.facts import Asked, Facts
from tui_transform.tui.model.lineage import column_of
from tui_transform.tui.panes.table import TablePane
from tui_transform.tui.workbench import Workbench

Tabular = Model | Seed | Snapshot | Source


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


def column_on_line(bench: Workbench, names: Iterable[str]) -> str | None:
    """Of these, the last that the source's line names: the alias, if it has one."""
    source = bench.panes.source
    known = {name.lower(): name for name in names}
    words = (
        re.findall(r"\w+", source.code.texts[source.cursor].lower()) if bench.layout.focus == "source" else []
    )
    return next((known[word] for word in reversed(words) if word in known), None)


def with_column(bench: Workbench, title: str, then: Callable[[ColumnId], None]) -> None:
    """The one under the cursor, or else one from a list."""
    if column := column_here(bench):
        then(column)
    else:
        choose_column(bench, required_node(bench), title, then)


def choose_column(
    bench: Workbench, node: Tabular, title: str, then: Callable[[ColumnId], None], likely: str | None = None
) -> None:
    """The warehouse is asked only if the code does not name them all."""
    columns: list[ColumnFacts] = []

    def offer(facts: Facts) -> None:
        columns[:] = [column for column in facts.columns if not facts.lacks(column)]
        names = [column.name for column in columns]
        wanted = likely or column_on_line(bench, names)
        picker.offer(names, start=names.index(wanted) if wanted in names else 0)

    def read(facts: Facts) -> None:
        def failed(error: TransformError) -> None:
            if facts.columns:
                offer(facts)
            elif bench.dialog is picker:
                bench.show_error(error)

        if facts.real is None:
            _ask_for_types(bench, node, lambda types: offer(facts.with_types(types, True)), failed)
        else:
            offer(facts)

    bench.dialog = picker = Picker(
        f"{title}: a column of {node.label}",
        None,
        choose=lambda index: then(ColumnId(node.unique_id, columns[index].name)),
        describe=lambda index: [(columns[index].data_type.lower(), "muted")],
    )
    bench.background.start("columns", partial(bench.reader.facts, node.unique_id), read, bench.show_error)
    bench.hold_keys("columns")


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

    def answered(types: dict[str, str]) -> None:
        bench.panes.info.asked[node.unique_id] = Asked(catalog, node.unique_id, types)

    _ask_for_types(bench, node, answered, failed)


def _ask_for_types(
    bench: Workbench,
    node: Tabular,
    done: Callable[[dict[str, str]], None],
    failed: Callable[[TransformError], None],
) -> None:
    def answered(answer: Answer) -> None:
        if isinstance(answer, Listing):
            done({column.name: column.kind for column in answer.items})

    queries.ask(bench, ListColumns(node.unique_id), answered, failed)
