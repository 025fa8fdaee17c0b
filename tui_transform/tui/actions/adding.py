"""The menu of things to add: a model, a source, a staging model, YAML or a test."""

from functools import partial

from tui_transform.engine.core.nodes import Source
from tui_transform.engine.core.reports.column_lineage import ColumnId
from tui_transform.engine.core.reports.scaffolds import AddStaging, AddTest, AddYaml, ColumnTest
from tui_transform.tui.actions.browsing import browse
from tui_transform.tui.actions.columns import (
    choose_column,
    column_here,
    node_here,
    required_node,
    with_column,
)
from tui_transform.tui.actions.editor import add_model
from tui_transform.tui.actions.writing import scaffold
from tui_transform.tui.dialogs.picker import MENU_WIDTH, Choice, Picker
from tui_transform.tui.errors import Unavailable
from tui_transform.tui.model.catalog import Tabular
from tui_transform.tui.workbench import Workbench

_TESTS: dict[ColumnTest, str] = {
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
    reads = f"from {label}" if node else ""
    choices = [
        Choice("Model", partial(add_model, bench), reads),
        Choice("Source: browse the warehouse", back_to_table, table),
        Choice("Staging model", partial(_add_staging, bench), reads * isinstance(node, Source)),
        Choice("YAML with the real columns", partial(_add_yaml, bench), label),
        Choice("Test on a column", partial(_add_test, bench), f"{label}.{column.name}" if column else label),
    ]
    bench.dialog = Picker("Add", choices, widest=MENU_WIDTH)


def _add_staging(bench: Workbench) -> None:
    if not isinstance(node := node_here(bench), Source):
        raise Unavailable("Move to a source table first.")
    scaffold(bench, AddStaging((node.unique_id,)))


def _add_yaml(bench: Workbench) -> None:
    scaffold(bench, AddYaml((required_node(bench).unique_id,)))


def _add_test(bench: Workbench) -> None:
    with_column(bench, "Test", partial(_choose_test, bench))


def _choose_test(bench: Workbench, column: ColumnId) -> None:
    def add(test: ColumnTest) -> None:
        if test == "relationships":
            _choose_parent(bench, column)
        else:
            scaffold(bench, AddTest(*column, test))

    choices = [Choice(test, partial(add, test), about) for test, about in _TESTS.items()]
    title = f"Test {bench.board.catalog.label(column.unique_id)}.{column.name}"
    bench.dialog = Picker(title, choices, widest=MENU_WIDTH)


def _choose_parent(bench: Workbench, column: ColumnId) -> None:
    def add(parent: ColumnId) -> None:
        scaffold(bench, AddTest(*column, "relationships", (parent.unique_id, parent.name)))

    choices = [
        Choice(
            node.label, partial(choose_column, bench, node, "Refer to", add, column.name), node.resource_type
        )
        for node in bench.board.catalog.nodes.values()
        if isinstance(node, Tabular)
    ]
    bench.dialog = Picker(f"Each {column.name} is in", choices)
