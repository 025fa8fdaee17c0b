"""A seed's table, which one statement makes and fills if the file is small enough."""

import re
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import dataclass
from itertools import chain
from typing import Any

from tui_transform.engine.builtins import ddl
from tui_transform.engine.builtins.materializations import steps
from tui_transform.engine.builtins.materializations.seed.loading import (
    Model,
    column_definitions,
    values_batches,
)
from tui_transform.engine.builtins.registry import builtin
from tui_transform.engine.builtins.scope import NodeScope
from tui_transform.engine.core.relation import Relation
from tui_transform.engine.seeds.agate_tables import as_seed_table
from tui_transform.engine.seeds.table import SeedTable
from tui_transform.engine.warehouses.snowflake.macros.clauses import (
    grants_clause,
    refuse_iceberg,
    table_kind,
    words,
)

# A type that text can be cast to, without whatever follows it in a definition, such as `not null`.
_PARSED_TYPE = re.compile(
    r"(?:\w*int(?:eger)?|num\w+|dec\w*|float\d?|double|real|bool\w*|date\w*|time\w*|(?:var)?binary)\b"
    r"(?:\s*\([\d,\s]*\)|\s+with(?:out|\s+local)?\s+time\s+zone)*",
    re.IGNORECASE,
)
_SPATIAL_TYPE = re.compile(r"geo(?:graphy|metry)\b", re.IGNORECASE)


@builtin
def snowflake__load_seed_table(scope: NodeScope, target: Relation, table: SeedTable, refills: bool) -> None:
    refuse_iceberg(scope)
    ours = scope.uses_builtin("create_csv_table", "reset_csv_table", "load_csv_rows")
    batches = values_batches(scope, table) if ours else iter(())
    if (first := next(batches, None)) is None:
        scope.call("default__load_seed_table", target, table, refills)
        return
    later = chain([second], batches) if (second := next(batches, None)) else None
    load = _Load(scope, column_definitions(scope, scope.resolve("model"), table), first, later)
    exists = scope.warehouse.find_relation(target) is not None
    if refills:
        load.refill(target)
    elif not load.later_batches:
        grants = "copy grants" if scope.call("copy_grants") else grants_clause(scope)
        load.create(target, grants if exists else "")
    else:
        steps.through_a_draft(scope, target, load.create)


@dataclass
class _Load:
    """The statement that makes or empties the table also brings the first rows."""

    scope: NodeScope
    columns: list[tuple[str, str]]
    first_batch: str
    later_batches: Iterator[str] | None

    def create(self, relation: Relation, options: str = "") -> None:
        create = words(_create(self.scope, relation, self.columns), options)
        typed = (_typed(f"column{place}", data_type) for place, (_, data_type) in enumerate(self.columns, 1))
        self._fill(relation, f"{create} as select {', '.join(typed)} from (values\n{self.first_batch})")

    def refill(self, relation: Relation) -> None:
        with self.scope.warehouse.transaction() if self.later_batches else nullcontext():
            self._fill(relation, f"insert overwrite {self._into(relation, self.first_batch)}")

    def _fill(self, relation: Relation, first_statement: str) -> None:
        ddl.send(self.scope, first_statement, "main")
        for batch in self.later_batches or ():
            ddl.execute(self.scope, f"insert {self._into(relation, batch)}")

    def _into(self, relation: Relation, batch: str) -> str:
        return f"into {relation} ({', '.join(name for name, _ in self.columns)}) values\n{batch}"


def _typed(text: str, data_type: str) -> str:
    """CREATE TABLE AS converts between fewer types than INSERT does."""
    if spatial := _SPATIAL_TYPE.match(data_type.strip()):
        return f"to_{spatial[0].lower()}({text})"
    parsed = _PARSED_TYPE.match(data_type.strip())
    return f"cast({text} as {parsed[0]})" if parsed else text


@builtin
def snowflake__create_csv_table(scope: NodeScope, model: Model, agate_table: Any) -> str:
    sql = _create(scope, scope.resolve("this"), column_definitions(scope, model, as_seed_table(agate_table)))
    ddl.send(scope, sql)
    return sql


def _create(scope: NodeScope, relation: Relation, columns: list[tuple[str, str]]) -> str:
    return f"create or replace {table_kind(scope)} {relation.render()} ({', '.join(map(' '.join, columns))})"
