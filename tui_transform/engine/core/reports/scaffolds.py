"""Looking through the warehouse, and drafting the project's files from what it holds."""

from typing import Literal

from msgspec import Struct

from tui_transform.engine.core.edits import FileEdit
from tui_transform.engine.core.errors import Problem
from tui_transform.engine.core.request import Deferral

ColumnTest = Literal["not_null", "unique", "accepted_values", "relationships"]


class _Query(Struct, tag=True, tag_field="query", frozen=True, kw_only=True):
    defer: Deferral | None = None


class ListWarehouse(_Query, frozen=True):
    """A schema's tables and views. Without a schema, the schemas of a database, or of all those in use."""

    database: str | None = None
    schema: str | None = None


class ListColumns(_Query, frozen=True):
    """Those that a model's code gives now, or that any other node's table has. No row is read."""

    unique_id: str


class AddSource(_Query, frozen=True):
    schema: str
    tables: tuple[str, ...] = ()  # by default all
    database: str | None = None
    name: str | None = None  # by default that of the source which has this schema, or one made from it
    staging: bool = False  # with a staging model for each table


class AddStaging(_Query, frozen=True):
    unique_ids: tuple[str, ...]  # of sources


class AddYaml(_Query, frozen=True):
    """An entry for each node that has none, and the columns that an entry lacks."""

    unique_ids: tuple[str, ...]


class AddTest(_Query, frozen=True):
    """`accepted_values` accepts those that the column has now."""

    unique_id: str
    column: str
    test: ColumnTest
    parent: tuple[str, str] | None = None  # for `relationships`, a unique id and a column


class Listed(Struct, frozen=True):
    """Names are as the warehouse stores them."""

    database: str | None
    name: str
    kind: str  # "schema", "table", "view" and so on; for a column, its type
    sql: str = ""  # a table's name in a query
    owner: str | None = None  # the id of the node that reads or builds it


class Listing(Struct, tag=True, tag_field="answer"):
    items: list[Listed]


class Scaffold(Struct, tag=True, tag_field="answer"):
    """Nothing is written until its files are applied."""

    files: list[FileEdit]
    unique_ids: list[str]  # the nodes that it makes or describes
    notes: list[str]  # what was left out, and why
    problems: list[Problem]  # of the nodes that failed, if it is for several


ScaffoldQuery = ListWarehouse | ListColumns | AddSource | AddStaging | AddYaml | AddTest
