"""Seeds: a table that follows a CSV file."""

from tui_transform.engine.builtins import ddl
from tui_transform.engine.builtins.context.results import store_raw_result
from tui_transform.engine.builtins.macros.columns import select_nulls
from tui_transform.engine.builtins.materializations import steps
from tui_transform.engine.builtins.materializations.seed.loading import column_definitions, read_seed
from tui_transform.engine.builtins.registry import dispatched, materialization
from tui_transform.engine.builtins.scope import NodeScope
from tui_transform.engine.core.errors import ErrorKind, TransformError
from tui_transform.engine.core.relation import Relation
from tui_transform.engine.seeds.agate_tables import to_agate
from tui_transform.engine.seeds.table import SeedTable


@materialization("seed")
def seed(scope: NodeScope) -> dict[str, list[Relation]]:
    target = scope.this.incorporate(type="table")
    table = read_seed(scope)
    existing = scope.warehouse.find_relation(target)
    if existing is not None and not existing.is_table:
        raise TransformError(f"A seed needs a table, and {target} is a {existing.type}. Drop it first.")
    full_refresh = scope.call("should_full_refresh")
    # A table that still suits the file is kept, and with it its indexes, grants and comments.
    refills = existing is not None and not full_refresh and _has_columns_of(scope, target, table)
    with steps.building(scope, target, replaces=not refills):
        try:
            scope.call("load_seed_table", target, table, refills)
        except TransformError as error:
            if error.kind is ErrorKind.DATABASE:
                error.location = table.locate(error.message) or error.location
            raise
        code = "CREATE" if full_refresh else "INSERT"
        store_raw_result(scope, "main", f"{code} {len(table)}", code, len(table))
    return {"relations": [target]}


def _has_columns_of(scope: NodeScope, target: Relation, table: SeedTable) -> bool:
    query = select_nulls(scope, column_definitions(scope, scope.resolve("model"), table))
    present = [(one.name, one.data_type) for one in scope.call("get_columns_in_relation", target)]
    with ddl.unless_refused():
        return present == [(one.name, one.data_type) for one in scope.warehouse.query_columns(query)]
    return False  # a type that only CREATE TABLE takes, such as `int not null`


@dispatched
def load_seed_table(scope: NodeScope, target: Relation, table: SeedTable, refills: bool) -> None:
    """A failure leaves the old table. `refills` says that it has the right columns already."""
    model = scope.resolve("model")
    ours = scope.uses_builtin("create_csv_table", "reset_csv_table", "load_csv_rows")
    rows = table if ours else to_agate(table)

    def fill(first_statement: str) -> None:
        inserts = scope.call("load_csv_rows", model, rows) if len(table) else ""
        scope.call("write", scope.call("get_csv_sql", first_statement, inserts))

    def create(relation: Relation) -> None:
        scope.bind(this=relation)  # which is where these macros write
        try:
            fill(scope.call("create_csv_table", model, rows))
        finally:
            del scope.bindings["this"]

    if refills:
        with scope.warehouse.transaction():
            fill(scope.call("reset_csv_table", model, False, target, rows))
    elif scope.warehouse.ddl_blocks_readers and ours:
        steps.replace(scope, target, create, in_place=False)
    elif scope.warehouse.transactional_ddl:
        with scope.warehouse.transaction():
            if scope.warehouse.find_relation(target) is not None:
                ddl.drop(scope, target)
            create(target)
    else:
        steps.through_a_draft(scope, target, create)
