"""Looking through the warehouse's schemas and tables, for one to start from."""

from collections.abc import Callable
from functools import partial

from tui_transform.engine.core.errors import TransformError
from tui_transform.engine.core.reports.scaffolds import AddSource, Listed, Listing, ListWarehouse
from tui_transform.tui.actions import queries
from tui_transform.tui.actions.cursor import jump
from tui_transform.tui.actions.query_box import run_query
from tui_transform.tui.actions.writing import scaffold
from tui_transform.tui.dialogs.picker import MENU_WIDTH, Choice, Picker
from tui_transform.tui.dialogs.prompt import Prompt
from tui_transform.tui.workbench import Workbench


def browse(bench: Workbench, database: str | None = None) -> None:
    def ask_for_database() -> None:
        bench.dialog = Prompt("Another database", "Its name.", "", lambda name: browse(bench, name or None))

    def choice(schema: Listed) -> Choice:
        look_inside = partial(_browse_schema, bench, schema, partial(browse, bench, database))
        return Choice(schema.name, look_inside, schema.database or "")

    title = f"Schemas of {database}" if database else "Schemas"
    _list(bench, title, ListWarehouse(database), choice, Choice("Another database…", ask_for_database))


def _browse_schema(bench: Workbench, schema: Listed, back: Callable[[], None]) -> None:
    catalog = bench.board.catalog
    offer = partial(_offer, bench, schema, back=partial(_browse_schema, bench, schema, back))

    def choice(table: Listed) -> Choice:
        node = catalog.resource(table.owner or "")
        known = f"{node.resource_type} {catalog.label(node.unique_id)}  " if node else ""
        return Choice(table.name, partial(offer, table), mark=[(known, "secondary"), (table.kind, "muted")])

    every_table = Choice("Every table that is not in the project…", partial(offer, None))
    query = ListWarehouse(schema.database, schema.name)
    _list(bench, f"Tables in {schema.name}", query, choice, every_table).back = back


def _offer(bench: Workbench, schema: Listed, table: Listed | None, back: Callable[[], None]) -> None:
    def add(staging: bool) -> None:
        tables = (table.name,) if table else ()
        scaffold(bench, AddSource(schema.name, tables, schema.database, staging=staging))

    def preview(table: Listed) -> None:
        name = f"{schema.name}.{table.name}"
        run_query(bench, "select * from " + table.sql.replace("{", "{{ '{' }}"), name)
        bench.previewed_table = (name, partial(_offer, bench, schema, table, back))

    bench.previewed_table = None
    if table and table.owner:
        owner = bench.board.catalog.label(table.owner)
        choices = [Choice(f"Go to {owner}", partial(jump, bench, table.owner, focus="tree"))]
        if table.owner.startswith("source."):
            choices.append(Choice("Add a staging model", partial(add, staging=True)))
    else:
        choices = [
            Choice("Add a source and a staging model", partial(add, staging=True)),
            Choice("Add only a source", partial(add, staging=False)),
        ]
    if table:
        choices.append(Choice("Preview the rows", partial(preview, table)))
    bench.dialog = picker = Picker(
        f"{schema.name}.{table.name if table else '*'}", choices, widest=MENU_WIDTH
    )
    picker.back = back


def _list(
    bench: Workbench, title: str, query: ListWarehouse, choice: Callable[[Listed], Choice], last: Choice
) -> Picker:
    """The list opens at once, and takes typing while the warehouse is asked."""

    def listed(listing: Listing) -> None:
        picker.offer([*map(choice, listing.items), last])

    def failed(error: TransformError) -> None:
        if bench.dialog is picker:
            bench.show_error(error)

    bench.dialog = picker = Picker(title, None, widest=MENU_WIDTH)
    picker.on_cancel = partial(queries.stop, bench)
    queries.ask(bench, query, listed, failed)
    return picker
