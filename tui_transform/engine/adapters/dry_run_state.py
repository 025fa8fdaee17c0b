"""What a node of a dry run is doing, which decides what becomes of its statements."""

from collections.abc import Callable, Iterable
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Literal

from tui_transform.engine.adapters.session import QueryResult
from tui_transform.engine.core.edits import TextEdit, edited
from tui_transform.engine.core.errors import TransformError
from tui_transform.engine.core.relation import Relation
from tui_transform.engine.sql.statements import read_create
from tui_transform.engine.sql.syntax import Syntax
from tui_transform.engine.sql.table_aliases import alias_edits, uses_of


@dataclass
class DryRunState:
    # "add" is the build of an incremental model or a snapshot, whose guards look at rows.
    step: Literal["compile", "build", "add", "seed", "test"] = "build"
    unchecked: bool = False  # a guard could not be shown the rows
    withheld: set[str] = field(default_factory=set)  # the tables whose rows the node would have changed
    guessed: bool = False  # the node needed data that is not in the warehouse, and got none


current_state: ContextVar[DryRunState] = ContextVar("current_state")


def node_state() -> DryRunState:
    return current_state.get(None) or DryRunState()


class Drafts:
    """The queries of the temporary relations that were not made."""

    def __init__(self, syntax: Syntax) -> None:
        self._syntax = syntax
        self._queries: dict[str, str] = {}

    def note(self, withheld: Iterable[str]) -> None:
        for create in filter(None, (read_create(statement, self._syntax) for statement in withheld)):
            if create.query and (create.is_temporary or "__dbt_" in create.name.text.lower()):
                self._queries[create.name.text] = self.applied_to(create.query)

    def query_of(self, relation: Relation) -> str | None:
        bare = relation.include(database=False, schema=False)
        return self._queries.get(relation.render()) or self._queries.get(bare.render())

    def applied_to(self, query: str) -> str:
        """The query, reading the draft's own query in place of each draft. Only guards see its rows."""
        rows = "" if node_state().step == "add" else " where false"
        for name, draft in self._queries.items():
            nested = f"(select * from (\n{draft}\n) as draft{rows})"
            uses = [use for use in uses_of(name, query, self._syntax) if not query.startswith(".", use[1])]
            query = edited(query, [TextEdit(*use, nested) for use in uses])
            query = edited(query, alias_edits(query, {nested: "draft"}, self._syntax))
        return query


def empty_select(columns: list[tuple[str, str]]) -> str:
    """A query without rows, from quoted names and types."""
    return f"select {', '.join(f'cast(null as {kind}) as {name}' for name, kind in columns)} where false"


def with_real_rows(empty: QueryResult, read: Callable[[], QueryResult]) -> QueryResult:
    """The stand-ins know the new columns, and the warehouse knows the rows."""
    try:
        real = read()
    except TransformError:
        node_state().guessed = True
        return empty
    return real if real.columns == empty.columns else empty
