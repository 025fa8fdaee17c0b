"""Looking through the warehouse's schemas and tables, for one to start from."""

from collections.abc import Callable
from functools import partial

from tui_transform.engine.core.errors import TransformError
from tui_transform.engine.core.reports.queries import Answer
from tui_transform.engine.core.reports.scaffolds import AddSource, Listed, Listing, ListWarehouse
from tui_transform.tui.actions import queries
from tui_transform.tui.actions.cursor import jump
from tui_transform.tui.actions.query_box import run_query
from tui_transform.tui.actions.writing import scaffold
from tui_transform.tui.dialogs.picker import MENU_WIDTH, Picker, menu
from tui_transform.tui.dialogs.prompt import Prompt
from tui_transform.tui.paint.lines import Line
from tui_transform.tui.workbench import Workbench


def browse(bench: Workbench, database: str | None = None) -> None:
    def ask_for_database() -> None:
        bench.dialog = Prompt("Another database", "Its name.", "", lambda name: browse(bench, name or None))

    _list(
        bench,
        f"Schemas of {database}" if database else "Schemas",
        ListWarehouse(database),
        choose=partial(_browse_schema, bench, back=partial(browse, bench, database)),
        describe=lambda schema: [(schema.database or "", "muted")],
        last=("Another database…", ask_for_database),
    )


def _browse_schema(bench: Workbench, schema: Listed, back: Callable[[], None]) -> None:
    catalog = bench.board.catalog

    def describe(table: Listed) -> Line:
        node = catalog.resource(table.owner or "")
        known = f"{node.resource_type} {catalog.label(node.unique_id)}  " if node else ""
        return [(known, "secondary"), (table.kind, "muted")]

    choose = partial(_offer, bench, schema, back=partial(_browse_schema, bench, schema, back))
    every_table = ("Every table that is not in the project…", partial(choose, None))
    query = ListWarehouse(schema.database, schema.name)
    _list(bench, f"Tables in {schema.name}", query, choose, describe, every_table).back = back


def _offer(bench: Workbench, schema: Listed, table: Listed | None, back: Callable[[], None]) -> None:
    def add(staging: bool) -> None:
        tables = (table.name,) if table else ()
        scaffold(bench, AddSource(schema.name, tables, schema.database, staging=staging))

    def preview(table: Listed) -> None:
        name = f"{schema.name}.{table.name}"
        run_query(bench, "select * from " + table.sql.replace("{", "{{ '{' }}"), name)
        bench.previewed_table = (name, partial(_offer, bench, schema, table, back))

    bench.previewed_table = None
    choices: dict[str, Callable[[], None]] = {}
    if table and table.owner:
        choices[f"Go to {bench.board.catalog.label(table.owner)}"] = partial(
            jump, bench, table.owner, focus="tree"
        )
        if table.owner.startswith("source."):
            choices["Add a staging model"] = partial(add, staging=True)
    else:
        choices["Add a source and a staging model"] = partial(add, staging=True)
        choices["Add only a source"] = partial(add, staging=False)
    if table:
        choices["Preview the rows"] = partial(preview, table)
    bench.dialog = picker = menu(f"{schema.name}.{table.name if table else '*'}", choices)
    picker.back = back


def _list(
    bench: Workbench,
    title: str,
    query: ListWarehouse,
    choose: Callable[[Listed], None],
    describe: Callable[[Listed], Line],
    last: tuple[str, Callable[[], None]],
) -> Picker:
    """The list opens at once, and takes typing while the warehouse is asked."""
    items: list[Listed] = []

    def listed(answer: Answer) -> None:
        assert isinstance(answer, Listing)
        items[:] = answer.items
        picker.offer([*(item.name for item in items), last[0]])

    def failed(error: TransformError) -> None:
        if bench.dialog is picker:
            bench.show_error(error)

    def cancel() -> None:
        queries.stop(bench)

    bench.dialog = picker = Picker(
        title,
        None,
        choose=lambda index: choose(items[index]) if index < len(items) else last[1](),
        describe=lambda index: describe(items[index]) if index < len(items) else [],
    )
    picker.widest = MENU_WIDTH
    picker.on_cancel = cancel
    queries.ask(bench, query, listed, failed)
    return picker
