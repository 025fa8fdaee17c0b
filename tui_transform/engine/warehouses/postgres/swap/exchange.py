"""Putting a finished draft in the place of a relation."""

from tui_transform.engine.builtins import ddl
from tui_transform.engine.builtins.context.results import store_raw_result
from tui_transform.engine.builtins.scope import NodeScope
from tui_transform.engine.core.errors import ErrorKind, TransformError
from tui_transform.engine.core.relation import BACKUP_SUFFIX, Relation
from tui_transform.engine.warehouses.postgres.adapter import PostgresAdapter, postgres_of
from tui_transform.engine.warehouses.postgres.swap import catalog
from tui_transform.engine.warehouses.postgres.swap.catalog import Dependent, Kind, Link, Shape, StoredColumn
from tui_transform.engine.warehouses.postgres.swap.detaching import Detached, refusal, with_detached
from tui_transform.engine.warehouses.postgres.swap.fittings import (
    Fitting,
    fittings_of,
    making,
    undoing,
    without,
)
from tui_transform.engine.warehouses.postgres.swap.locks import locking, succeeds_at_once

# Of the view `c`: it has nothing but a query, and perhaps grants on the whole of it.
_IS_BARE = """reloptions is null and not relhastriggers
    and not exists (select from pg_description where objoid = c.oid)
    and not exists (select from pg_rewrite where ev_class = c.oid and rulename <> '_RETURN')
    and not exists (select from pg_attribute where attrelid = c.oid and (atthasdef or attacl is not null))"""


def drop_sql(scope: NodeScope, relation: Relation) -> str:
    return str(scope.call("get_drop_sql", relation)).strip().removesuffix(";").removesuffix(" cascade")


class Exchange:
    """It takes the cheapest way that keeps every dependent.

    With none, the old relation is dropped. A view takes the draft's query. A table's dependents are moved
    to the draft, or, if one cannot be moved or holds rows of its own, the table takes the draft's rows.
    """

    def __init__(
        self, scope: NodeScope, draft: Relation, old: Relation, backup: Relation | None = None
    ) -> None:
        """With `backup`, the old relation is given that name and not dropped."""
        self._scope = scope
        self._warehouse = postgres_of(scope)
        self._draft = draft
        self._old = old
        self._name = old.render()
        self._backup = backup
        self._has_backup = False

    def perform(self) -> None:
        detached = with_detached(self._scope, self._old, self._attempt)
        ddl.note_rename(self._scope, self._draft, self._old)
        if self._backup:
            (self._warehouse.remember if self._has_backup else self._warehouse.forget)(self._backup)
        detached.conclude()

    def _attempt(self, detached: Detached, links: list[Link]) -> str:
        warehouse = self._warehouse
        self._has_backup = False
        if not links:
            return self._renaming()
        old, new = catalog.shapes(warehouse, warehouse.oid_of(self._old), warehouse.oid_of(self._draft))
        if new.query is not None and (new.query, new.kind) != (old.query, old.kind):
            self._refuse_reading_itself(old, new)
        extends_view = old.kind == new.kind == "v" and new.signature[: len(old.columns)] == old.signature
        if extends_view and not self._backup:
            return self._replace_query(old, new, links)
        dependents = catalog.describe(warehouse, links)
        fixed = [one for one in dependents if not one.is_movable]
        may_stay = not self._backup or (fixed and str(self._backup.identifier).endswith(BACKUP_SUFFIX))
        if may_stay and extends_view:
            return self._replace_query(old, new, links)
        if may_stay and old.kind == new.kind == "r" and (fixed or _spares_stored_rows(old, new, dependents)):
            return self._refill(detached, old, new, dependents)
        detached.detach(dependents)
        detached.move_host(new.oid, self._name)
        has_strangers = any(one.is_stranger for one in dependents)
        grants = self._still_needed(self._fittings(old, dependents)) if has_strangers else []
        warehouse.execute(f"{self._renaming()};\n{making(_on_columns(grants, new))}")
        detached.attach()
        return ""

    def _renaming(self) -> str:
        scope = self._scope
        self._has_backup = self._backup is not None
        if self._backup:
            vacate = scope.call("get_rename_sql", self._old, self._backup.identifier)
        else:
            vacate = drop_sql(scope, self._old)
        return f"{vacate};\n{scope.call('get_rename_sql', self._draft, self._old.identifier)}\n"

    def _refuse_reading_itself(self, old: Shape, new: Shape) -> None:
        if any(reader == new.oid for reader, _ in catalog.views_above(self._warehouse, [old.oid])):
            raise TransformError(
                f"{self._old} would read itself, directly or through views that are on it now.",
                ErrorKind.DATABASE,
                hint="If the direction of a ref has changed, build the model that it now reads first.",
            )

    def _fittings(self, shape: Shape, dependents: list[Dependent]) -> list[Fitting]:
        return fittings_of(self._warehouse, str(shape.oid), self._name, dependents)

    def _still_needed(self, fittings: list[Fitting]) -> list[Fitting]:
        """A view reads with its owner's rights. For a privilege that `grants` names, the config decides."""
        configured = {str(privilege).lower() for privilege in self._scope.config.get("grants") or ()}
        return [one for one in fittings if one.is_needed and one.detail.split()[0] not in configured]

    def _differences(
        self, old: Shape, new: Shape, dependents: list[Dependent]
    ) -> tuple[list[Fitting], list[Fitting]]:
        """What to undo and to make, so that a relation which stays is as a new one would be."""
        present = self._fittings(old, dependents)
        wanted = self._fittings(new, []) + _on_columns(self._still_needed(present), new)
        extra = without(present, wanted)
        # A revoke can take other grants with it, and a column that is added again has nothing.
        kept = [one for one in present if one.kind != "grant" and one.column in _names(_kept(old, new))]
        return extra, without(wanted, kept)

    def _replace_query(self, old: Shape, new: Shape, links: list[Link]) -> str:
        """It locks one view whatever is on it, and not even that if the query is the same."""
        warehouse = self._warehouse
        extra: list[Fitting] = []
        missing: list[Fitting] = []
        if not _are_bare(warehouse, old, new):
            extra, missing = self._differences(old, new, catalog.describe(warehouse, links))
        replacing = f"create or replace view {self._name}{new.options} as\n{new.query}\n"
        is_same = (new.query, new.signature) == (old.query, old.signature)
        dropping = drop_sql(self._scope, self._draft)
        return f"{undoing(extra)}{'' if is_same else replacing}{dropping};\n{making(missing)}"

    def _refill(self, detached: Detached, old: Shape, new: Shape, dependents: list[Dependent]) -> str:
        warehouse = self._warehouse
        name = self._name
        kept = _kept(old, new)
        dropped = _dropped(old, new)
        numbers = {column.number for column in dropped}
        # DELETE would run a foreign key's actions on the other table's rows.
        moving = [one for one in dependents if one.kind is Kind.FOREIGN_KEY or one.reads_any(numbers)]
        if fixed := [one for one in moving if not one.is_movable]:
            raise refusal(self._old, fixed)
        changes = [f"drop column {column.name}" for column in dropped]
        changes += [f"add column {column.name} {column.type}" for column in new.columns[len(kept) :]]
        extra, missing = self._differences(old, new, dependents)
        if changes or moving or any(one.blocks_readers for one in extra + missing):
            warehouse.execute(locking(warehouse, self._old, dependents))
            emptying = f"{undoing(extra)}truncate only {name}"
        else:  # readers go on seeing the old rows meanwhile
            emptying = f"lock table only {name} in exclusive mode;\n{undoing(extra)}delete from only {name}"
        detached.detach(moving)
        detached.move_host(new.oid, name)
        altering = f"alter table {name} {', '.join(changes)};\n" if changes else ""
        columns = ", ".join(column.name for column in new.columns if not column.is_generated)
        warehouse.execute(
            f"{emptying};\n{altering}"
            f"insert into {name} ({columns}) overriding system value\n"
            f"select {columns} from {self._draft.render()};\n"
            f"{drop_sql(self._scope, self._draft)};\n{making(missing)}"
        )
        detached.attach()
        return ""


def _spares_stored_rows(old: Shape, new: Shape, dependents: list[Dependent]) -> bool:
    """Whether a refill keeps a materialized view from being filled again while readers wait."""
    numbers = {column.number for column in _dropped(old, new)}
    return any(one.kind is Kind.MATERIALIZED_VIEW and not one.reads_any(numbers) for one in dependents)


def _dropped(old: Shape, new: Shape) -> list[StoredColumn]:
    return sorted(set(old.columns).difference(_kept(old, new)))


def _kept(old: Shape, new: Shape) -> list[StoredColumn]:
    """The old columns that start the new ones. A column can be dropped anywhere, but added only last."""
    kept: list[StoredColumn] = []
    for column in old.columns:
        if len(kept) < len(new.columns) and column[1:] == new.columns[len(kept)][1:]:
            kept.append(column)
    return kept


def _names(columns: list[StoredColumn]) -> set[str | None]:
    """With None, which stands for the whole relation."""
    return {None, *(column.name for column in columns)}


def _on_columns(fittings: list[Fitting], shape: Shape) -> list[Fitting]:
    names = _names(shape.columns)
    return [one for one in fittings if one.column in names]


def _are_bare(warehouse: PostgresAdapter, old: Shape, new: Shape) -> bool:
    """Whether two views have the same grants and nothing else. It is far cheaper than `fittings_of`."""
    ((are_bare,),) = warehouse.rows(
        f"select count(distinct coalesce(relacl::text, '')) = 1 and bool_and({_IS_BARE})\n"
        f"from pg_class as c where oid in ({old.oid}, {new.oid})"
    )
    return bool(are_bare)


def replace_bare_view(scope: NodeScope, view: Relation, sql: str) -> bool:
    """CREATE OR REPLACE, where that leaves what an `Exchange` would. False if it has changed nothing."""
    warehouse = postgres_of(scope)
    if warehouse.in_transaction or scope.has_read(frozenset({"this"})):
        return False
    oid = warehouse.oid_of(view)
    inputs = f"array(select d.refobjid from {catalog.RULES_ON} where r.ev_class = {oid})"
    found = warehouse.rows(
        f"select {inputs} from pg_class as c where oid = {oid} and relacl is null and {_IS_BARE}\n"
        "    and not exists (select from pg_default_acl)"
    )
    if not found:
        return False
    statement = scope.with_aliases(scope.call("get_replace_view_sql", view, sql))
    # A new input could be a view on this one. Dividing by zero then undoes the statement.
    check = f"select 1 / ({inputs} <@ {catalog.oid_list(found[0][0])})::int"
    if not succeeds_at_once(warehouse, f"{statement}\n{check}"):
        return False
    scope.call("write", statement)
    store_raw_result(scope, "main", "CREATE VIEW", "CREATE VIEW", -1)
    return True
