"""The menu of things to add: a model, a source, a staging model, YAML or a test."""

from collections.abc import Callable
from functools import partial
from typing import get_args

from tui_transform.engine.core.nodes import Source
from tui_transform.engine.core.reports.column_lineage import ColumnId
from tui_transform.engine.core.reports.scaffolds import AddStaging, AddTest, AddYaml, ColumnTest
from tui_transform.tui.actions.browsing import browse
from tui_transform.tui.actions.columns import (
    Tabular,
    choose_column,
    column_here,
    node_here,
    required_node,
    with_column,
)
from tui_transform.tui.actions.editor import add_model
from tui_transform.tui.actions.writing import scaffold
from tui_transform.tui.dialogs.picker import Picker, menu
from tui_transform.tui.errors import Unavailable
from tui_transform.tui.workbench import Workbench

_ABOUT_TESTS = {
    "not_null": "every row has a value",
    "unique": "no value is repeated",
    "accepted_values": "only the values that it has now",
    "relationships": "every value is in another table",
}


def open_menu(bench: Workbench) -> None:
    node = node_here(bench)
    column = column_here(bench)
    label = node.label if node else ""
    table, back_to_table = bench.previewed_table or ("", partial(browse, bench))
    choices: dict[str, Callable[[], None]] = {
        "Model": partial(add_model, bench),
        "Source: browse the warehouse": back_to_table,
        "Staging model": partial(add_staging, bench),
        "YAML with the real columns": partial(add_yaml, bench),
        "Test on a column": partial(add_test, bench),
    }
    reads = f"from {label}" if node else ""
    about = [
        reads,
        table,
        reads * isinstance(node, Source),
        label,
        f"{label}.{column.name}" if column else label,
    ]
    bench.dialog = menu("Add", choices, about)


def add_staging(bench: Workbench) -> None:
    if not isinstance(node := node_here(bench), Source):
        raise Unavailable("Move to a source table first.")
    scaffold(bench, AddStaging((node.unique_id,)))


def add_yaml(bench: Workbench) -> None:
    scaffold(bench, AddYaml((required_node(bench).unique_id,)))


def add_test(bench: Workbench) -> None:
    with_column(bench, "Test", partial(_choose_test, bench))


def _choose_test(bench: Workbench, column: ColumnId) -> None:
    def add(test: ColumnTest) -> None:
        if test == "relationships":
            _choose_parent(bench, column)
        else:
            scaffold(bench, AddTest(*column, test))

    choices = {test: partial(add, test) for test in get_args(ColumnTest)}
    title = f"Test {bench.board.catalog.label(column.unique_id)}.{column.name}"
    bench.dialog = menu(title, choices, [_ABOUT_TESTS[test] for test in choices])


def _choose_parent(bench: Workbench, column: ColumnId) -> None:
    nodes = [node for node in bench.board.catalog.nodes.values() if isinstance(node, Tabular)]

    def add(parent: ColumnId) -> None:
        scaffold(bench, AddTest(*column, "relationships", (parent.unique_id, parent.name)))

    bench.dialog = Picker(
        f"Each {column.name} is in",
        [node.label for node in nodes],
        choose=lambda index: choose_column(bench, nodes[index], "Refer to", add, likely=column.name),
        describe=lambda index: [(nodes[index].resource_type, "muted")],
    )
