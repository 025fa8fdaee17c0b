"""The columns that a node has, and the places where its code names one."""

from typing import Literal

from msgspec import Struct

from tui_transform.engine.core.errors import Location
from tui_transform.engine.core.reports.column_lineage import ColumnId

Role = Literal[
    "alias",  # gives the name: after AS, in `name(a, b)`, or after RENAME
    "selected",  # a whole item of a select list, which passes the column on under its name
    "joined",  # in USING
    "spelling",  # gives its name to a field of a struct, or to columns of a PIVOT
    "read",  # anywhere else
]


class Naming(Struct, frozen=True, gc=False):
    """Where a column got its name: in another node, or at an alias in this one.

    Stars, CTEs and subqueries pass a name on, so all that shares a naming must be renamed together.
    """

    column: ColumnId | None = None  # in lower case; of the node itself if it is read from `this`
    alias: Location | None = None


class KnownColumn(Struct, frozen=True, gc=False):
    name: str
    data_type: str = ""
    table: str = ""  # in a query, the alias of the table that has it; "" for an alias of the select list
    namings: tuple[Naming, ...] = ()


class KnownColumns(Struct, frozen=True):
    columns: list[KnownColumn]
    complete: bool  # if not, there may be more


class ColumnUse(Struct, frozen=True, gc=False):
    name: str
    location: Location  # of the name without its table and quotes; or else of the tag that gave it
    written: bool  # the name stands at `location`, and so can be edited there
    role: Role
    namings: tuple[Naming, ...]  # several for a key in USING, or after a union by name
    certain: bool = True  # if not, a table's columns are not known, and `namings` are the candidates
    data_type: str = ""
    tables: tuple[str, ...] = ()  # in USING, the alias of the table behind each naming


class ColumnMap(Struct, frozen=True):
    uses: list[ColumnUse]  # by position; text in a loop has one for each turn that differs
    outputs: list[KnownColumn]
    # By an output's name in lower case, the last items of select lists that spell it. None if only stars do.
    spelled_at: dict[str, list[ColumnUse]]
    gaps: list[str]  # why there may be more uses than these
