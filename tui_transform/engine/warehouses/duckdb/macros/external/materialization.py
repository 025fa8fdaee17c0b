"""Writing a model's rows to files, and making the view that reads them."""

from contextlib import nullcontext
from pathlib import Path

from tui_transform.engine.adapters.column import Column
from tui_transform.engine.builtins import ddl
from tui_transform.engine.builtins.materializations import steps
from tui_transform.engine.builtins.registry import builtin, materialization
from tui_transform.engine.builtins.scope import NodeScope
from tui_transform.engine.core.errors import TransformError, refusal
from tui_transform.engine.core.nodes import Model
from tui_transform.engine.core.relation import Relation
from tui_transform.engine.warehouses.duckdb.macros.adapter_methods import location_exists
from tui_transform.engine.warehouses.duckdb.macros.external.column_types import (
    record_columns,
    recorded_columns,
)
from tui_transform.engine.warehouses.duckdb.macros.external.files import ExternalFiles
from tui_transform.engine.warehouses.duckdb.macros.external.overwrites import refuse_overwrites
from tui_transform.engine.warehouses.duckdb.macros.external.replacing import (
    ExternalFolder,
    OldFile,
    leftover_error,
)
from tui_transform.engine.warehouses.duckdb.profile import is_local, located, make_folder_for
from tui_transform.engine.warehouses.duckdb.syntax import text_literal


@materialization("external", "duckdb", languages=("sql", "python"))
def external(scope: NodeScope) -> dict[str, list[Relation]]:
    if plugins := [key for key in ("plugin", "glue_register") if scope.config.get(key)]:
        raise TransformError(f"The `{plugins[0]}` config of external models is not supported.")
    files = ExternalFiles(scope)
    refuse_overwrites(scope, files)
    target = scope.this.incorporate(type="view")
    path = located(files.location, scope.warehouse.root)
    on_disk = is_local(path) and not scope.warehouse.is_dry_run
    folder = ExternalFolder(scope, files) if on_disk and files.is_folder else None
    with (
        folder.drafting() if folder else nullcontext(),
        steps.building(scope, target),
        steps.atomically(scope),
    ):
        staged = _staged_rows(scope, target)
        columns = scope.warehouse.query_columns(f"from {staged}")
        if files.format == "parquet":
            _refuse_rounding(scope, staged, columns)
        if on_disk and not folder:
            scope.warehouse.on_rollback(OldFile(Path(path)).restore)
        scope.call(
            "write_to_file", staged, str(folder.draft) if folder else files.location, files.copy_options()
        )
        if folder:
            folder.swap_in()
        query = _query_of(scope, files, staged, columns)
        if files.is_folder and not is_local(path) and not (files.appends or files.keeps_partitions):
            _refuse_remote_leftovers(scope, files, query, staged)
        _create_view(scope, target, query)
        ddl.drop(scope, staged)
    record_columns(scope, files, columns)
    return {"relations": [target]}


def _staged_rows(scope: NodeScope, target: Relation) -> Relation:
    """Not every file can be put back, so the query and its constraints must pass before one is written."""
    temporary = not scope.has_contract
    staged: Relation = scope.call("make_temp_relation" if temporary else "make_intermediate_relation", target)
    staged = staged.incorporate(type="table")
    steps.create_table(scope, staged, temporary=temporary)
    return staged


def _refuse_rounding(scope: NodeScope, staged: Relation, columns: list[Column]) -> None:
    """Parquet has no integers of 128 bits, such as `sum` gives, so DuckDB writes them as doubles."""
    for column in columns:
        if column.dtype in ("HUGEINT", "UHUGEINT"):
            value = column.quoted
            rounded = f"try_cast(cast({value} as double) as {column.dtype}) is distinct from {value}"
            query = f"select {value} from {staged} where {rounded} limit 1"
            if rows := ddl.execute(scope, query, fetch=True).rows:
                raise refusal(
                    f"Parquet would round {rows[0][0]} in the {column.dtype} column {value}.",
                    hint="Cast it to `decimal(38, 0)` to keep every digit, or to `double` to round it.",
                )


@builtin
def write_to_file(scope: NodeScope, relation: Relation, location: str, options: str) -> str:
    path = located(location, scope.runtime.adapter.root)
    if scope.execute and not scope.runtime.adapter.is_dry_run:
        make_folder_for(path)
    ddl.send(scope, f"copy {relation} to {text_literal(path)} ({options})", "write_to_file")
    return ""


def _query_of(scope: NodeScope, files: ExternalFiles, staged: Relation, columns: list[Column]) -> str:
    """Without rows, only a lone Parquet file can tell what the columns are."""
    has_rows = ddl.execute(scope, f"select 1 from {staged} limit 1", fetch=True).rows
    if has_rows or (location_exists(scope, files.pattern) if files.is_folder else files.format == "parquet"):
        return f"select * from {files.reader(columns)}"
    nulls = ", ".join(f"cast(null as {files.read_type(one)}) as {one.quoted}" for one in columns)
    return f"select {nulls} where false"


def _refuse_remote_leftovers(scope: NodeScope, files: ExternalFiles, query: str, staged: Relation) -> None:
    surplus = f"select 1 where (select count(*) from ({query})) > (select count(*) from {staged})"
    if not scope.runtime.request.empty and ddl.execute(scope, surplus, fetch=True).rows:
        raise leftover_error(f"another file in {files.location}", may_be_ours=True)


def _create_view(scope: NodeScope, target: Relation, query: str) -> None:
    def create(view: Relation) -> None:
        ddl.send(scope, f"create or replace view {view} as {query}")

    steps.replace(scope, target, create, in_place=True)


@builtin
def register_upstream_external_models(scope: NodeScope) -> str:
    """For a database in memory: views of the files that earlier runs wrote and this one reads."""
    if not scope.execute:
        return ""
    runtime = scope.runtime
    for model in _unselected_parents(scope):
        if model.materialized == "external":
            own = NodeScope(runtime, model)
            files = ExternalFiles(own)
            view = own.this.incorporate(type="view")
            if location_exists(scope, files.pattern):
                ddl.create_schema(scope, view)
                _create_view(scope, view, f"select * from {files.reader(recorded_columns(own, files))}")
                scope.warehouse.remember(view)
    scope.warehouse.commit()
    return ""


def _unselected_parents(scope: NodeScope) -> list[Model]:
    """The models that the selection reads, directly or through ephemeral ones."""
    nodes = scope.runtime.manifest.nodes
    seen = set(scope.runtime.selected)
    readers = [nodes[unique_id] for unique_id in scope.runtime.selected]
    parents: list[Model] = []
    for reader in readers:
        for parent in (nodes[unique_id] for unique_id in reader.parents if unique_id not in seen):
            seen.add(parent.unique_id)
            if isinstance(parent, Model):
                (readers if parent.is_ephemeral else parents).append(parent)
    return parents
