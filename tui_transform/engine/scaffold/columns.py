"""The columns that a node really has, and their entries in YAML."""

from typing import NamedTuple

from tui_transform.engine.adapters.column import Column
from tui_transform.engine.analysis.columns.lineage import ColumnLineage
from tui_transform.engine.core.errors import Cancelled, ErrorKind, TransformError, refusal
from tui_transform.engine.core.nodes import Buildable, Json, Model, Source
from tui_transform.engine.explore.queried_node import QueriedNode
from tui_transform.engine.scaffold.draft import Draft
from tui_transform.engine.scaffold.names import Name, as_typed, jinja_text


class RealColumn(NamedTuple):
    name: Name
    data_type: str = ""

    def entry(self, with_type: bool) -> Json:
        entry: Json = {"name": jinja_text(self.name.text)}
        if self.name.needs_quotes:
            entry["quote"] = True
        if with_type and self.data_type:
            entry["data_type"] = jinja_text(self.data_type)
        return entry


def real_columns(draft: Draft, columns: list[Column]) -> list[RealColumn]:
    dialect = draft.adapter.dialect
    return [RealColumn(as_typed(column.name, dialect), _type_of(column)) for column in columns]


def _type_of(column: Column) -> str:
    """For templates, `data_type` gives a size to text that has none. Quotes hold names, whose case counts."""
    data_type = column.dtype if column.is_string() and not column.char_size else column.data_type
    return data_type if any(mark in data_type for mark in "'\"`") else data_type.lower()


def columns_of(draft: Draft, node: Buildable | Source) -> list[RealColumn]:
    """What a model's code gives now, and what any other node's table has. Before it can be asked, the SQL."""
    queried = QueriedNode(draft.runtime, node)
    try:
        with queried.locating():
            if isinstance(node, Model) and queried.is_sql:
                return real_columns(draft, draft.adapter.query_columns(queried.query()))
            if found := draft.adapter.columns(queried.scope.this):
                return real_columns(draft, found)
        failure = refusal(f"{node.label} is not in the warehouse.", "Build or load it first.")
    except Cancelled:
        raise
    except TransformError as error:
        failure = error
        if error.kind is ErrorKind.DATABASE:
            error.hint = error.hint or f"If what {node.label} reads is not built yet, build that first."
    finally:
        draft.adapter.finish_node(False)
    if not (names := _plain_names_in_code(draft, node)):
        raise failure
    return [RealColumn(Name(name)) for name in names]


def _plain_names_in_code(draft: Draft, node: Buildable | Source) -> list[str]:
    """None unless all are known, and none may need quotes: only the warehouse can say how it stores those."""
    lineage = ColumnLineage(draft.open_project)
    names = lineage.columns(node.unique_id) or []
    dialect = draft.adapter.dialect
    is_plain = (
        name.islower() and not all(as_typed(form, dialect).needs_quotes for form in (name, name.upper()))
        for name in names
    )
    is_known = not isinstance(node, Source) and lineage.is_complete(node.unique_id)
    return names if is_known and all(is_plain) else []
