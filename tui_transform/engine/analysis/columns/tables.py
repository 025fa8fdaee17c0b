"""Things that have columns: nodes, joins, unions and the like.

Nothing is worked out until it is asked for, so that following one column through `select *`
does not mean reading every model upstream. Names that are looked up are in lower case.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, partial
from typing import NamedTuple

from sqlglot import exp

from tui_transform.engine.analysis.columns.origins import NOTHING, Origin, Trace, derived, stacked, unknown
from tui_transform.engine.core.reports.column_lineage import ColumnId


class Named(NamedTuple):
    """How a column came by its name, which stars, CTEs and bare items of select lists pass on."""

    namers: tuple[ColumnId | exp.Expr, ...] = ()  # columns of other nodes, and the identifiers of aliases
    spellers: tuple[exp.Expr, ...] = ()  # the identifiers that last wrote it in a select list
    value: ColumnId | exp.DataType | None = None  # what it copies, or is cast to
    certain: bool = True


def merged(several: Sequence[Named]) -> Named:
    return Named(
        tuple(namer for one in several for namer in one.namers),
        tuple(speller for one in several for speller in one.spellers),
        several[0].value if several else None,
        all(one.certain for one in several),
    )


def distinct(names: Iterable[str | None]) -> list[str | None]:
    """The first spelling of each."""
    first: dict[str | None, str | None] = {}
    for name in names:
        first.setdefault(name and name.lower(), name)
    return list(first.values())


class Unnamed(str):
    """Stands for a name that the warehouse makes up, such as that of `count(*)`."""


class Output(NamedTuple):
    name: str
    trace: Callable[[], Trace]
    named: Callable[[], Named] = Named


Outputs = list[Output | None]  # None stands for any number of columns whose names are not known


class Table(ABC):
    def __init__(self) -> None:
        self._traces: dict[str, Trace] = {}

    @abstractmethod
    def _list(self) -> Outputs: ...

    def _find(self, name: str) -> Trace:
        output = self._named.get(name)
        return output.trace() if output else unknown(f"no column {name} was found")

    @cached_property
    def outputs(self) -> Outputs:
        return self._list()

    @cached_property
    def _named(self) -> dict[str, Output]:
        return {output.name.lower(): output for output in reversed(self.outputs) if output}

    def has(self, name: str) -> bool | None:
        """None if it cannot be told."""
        return name in self._named or (None if None in self.outputs else False)

    @cached_property
    def is_open(self) -> bool:
        """Whether it may have a column by a name that `outputs` does not list."""
        return any(output is None or isinstance(output.name, Unnamed) for output in self.outputs)

    def listed(self, name: str) -> Output | None:
        return self._named.get(name)

    def holders(self, name: str) -> list[Output]:
        """The columns that the name could mean, if this is a FROM clause."""
        return [self._named[name]] if name in self._named else []

    def named(self, name: str) -> Named:
        """Like `find`, it assumes that the column is in this table."""
        if output := self._named.get(name):
            return output.named()
        origins = self.find(name)
        columns = sorted(o.column for o in origins if o.column and o.column.name == name)
        certain = all(origin.kind == "copied" for origin in origins)
        return Named(tuple(columns), (), columns[0] if certain and len(columns) == 1 else None, certain)

    def find(self, name: str) -> Trace:
        """The origins of a column, on the assumption that it is in this table."""
        if name not in self._traces:
            self._traces[name] = self._find(name)
        return self._traces[name]

    def whole_row(self) -> Trace:
        return derived(
            output.trace() if output else unknown("it reads a whole row of unknown columns")
            for output in self.outputs
        )

    def _by_name(self, names: Iterable[str | None]) -> Outputs:
        return [
            None
            if name is None
            else Output(name, partial(self.find, name.lower()), partial(self._name_of, name.lower()))
            for name in names
        ]

    def _name_of(self, name: str) -> Named:
        return Named()


class NodeTable(Table):
    """A parent of the model being read."""

    def __init__(self, unique_id: str, names: Callable[[], Sequence[str | None]]) -> None:
        super().__init__()
        self.unique_id = unique_id
        self._names = names

    def _list(self) -> Outputs:
        return self._by_name(self._names())

    def _find(self, name: str) -> Trace:
        return frozenset([Origin(ColumnId(self.unique_id, name), "copied")])

    def _name_of(self, name: str) -> Named:
        column = ColumnId(self.unique_id, name)
        return Named((column,), (), column)


class Uniform(Table):
    """Columns that all have the same origins, such as a table function's."""

    def __init__(self, names: Sequence[str | None], trace: Callable[[], Trace]) -> None:
        super().__init__()
        self._names = names
        self._trace = trace

    def _list(self) -> Outputs:
        return self._by_name(self._names)

    def _find(self, name: str) -> Trace:
        return self._trace()

    def holders(self, name: str) -> list[Output]:
        """Warehouses differ in a function's columns and in their rank, so these make no name ambiguous."""
        return []


class Listed(Table):
    def __init__(self, outputs: Outputs) -> None:
        super().__init__()
        self._outputs = outputs

    def _list(self) -> Outputs:
        return self._outputs


def opaque(reason: str) -> Table:
    return Uniform([None], partial(unknown, reason))


def foreign(reason: str) -> Table:
    """A table outside the project, which no node's column can feed."""
    return Uniform([None], lambda: frozenset([Origin(None, "unknown", reason, foreign=True)]))


EMPTY = Uniform([], partial(unknown, "it names a column that is in none of the query's tables"))


class Renamed(Table):
    """A table whose alias names its first columns."""

    def __init__(self, table: Table, names: Sequence[exp.Expr]) -> None:
        super().__init__()
        self._table = table
        self._names = names

    def _list(self) -> Outputs:
        table = self._table
        count = len(self._names)
        renamed = [
            Output(name.name, partial(_at, table, index), partial(Named, (name,), (name,)))
            for index, name in enumerate(self._names)
        ]
        return [*renamed, *([None] if None in table.outputs[:count] else table.outputs[count:])]

    def holders(self, name: str) -> list[Output]:
        return self._table.holders(name) if isinstance(self._table, Uniform) else super().holders(name)


class Joined(Table):
    def __init__(
        self,
        left: Table,
        right: Table,
        side: str = "",
        using: Sequence[str] | None = (),
        keys_first: bool = False,
    ) -> None:
        """`using` is None for a natural join."""
        super().__init__()
        self._left = left
        self._right = right
        self._side = side
        self._using = using
        self._keys_first = keys_first

    def _list(self) -> Outputs:
        left = self._left.outputs
        spelled = {o.name.lower(): o.name for o in left if o and self._shares(o.name)}
        names = [spelled.get(name, name) for name in self._using or spelled]
        keys = dict(zip(map(str.lower, names), self._by_name(names), strict=True))
        if self._keys_first:
            return [*keys.values(), *self._unshared(left), *self._unshared(self._right.outputs)]
        in_place = [output and keys.pop(output.name.lower(), output) for output in left]
        return [*in_place, *keys.values(), *self._unshared(self._right.outputs)]

    def _name_of(self, name: str) -> Named:
        return merged([self._left.named(name), self._right.named(name)])

    def holders(self, name: str) -> list[Output]:
        return [*self._left.holders(name), *self._right.holders(name)]

    def joins_by(self, name: str | None) -> bool:
        """Whether any of the joins may merge two columns of this name; for None, of any name."""
        inner = (side for side in (self._left, self._right) if isinstance(side, Joined))
        is_own = self._using is None or (name in self._using if name else bool(self._using))
        return is_own or any(side.joins_by(name) for side in inner)

    def _unshared(self, outputs: Outputs) -> Outputs:
        return [output for output in outputs if not (output and self._shares(output.name))]

    def _shares(self, name: str) -> bool:
        if self._using is None:
            return bool(self._left.has(name.lower()) and self._right.has(name.lower()))
        return name.lower() in self._using

    def _find(self, name: str) -> Trace:
        left = self._left
        right = self._right
        if not self._shares(name):
            return first_with(name, [left, right])
        if self._side == "FULL":
            return derived([left.find(name), right.find(name)])
        return (right if self._side == "RIGHT" else left).find(name)


def first_with(name: str, tables: list[Table]) -> Trace:
    """A column that is in one of these tables."""
    if len(tables) == 1:
        return tables[0].find(name)
    possible = []
    for table in tables:
        if present := table.has(name):
            return table.find(name)
        if present is None:
            possible.append(table)
    if len(possible) > 1:
        reason = f"{name} may be in several tables whose columns are not known"
        return unknown(reason, *(table.find(name) for table in possible))
    return possible[0].find(name) if possible else unknown(f"no column {name} was found")


class Union(Table):
    def __init__(self, branches: list[Table], by_name: bool = False) -> None:
        super().__init__()
        self._branches = branches
        self._matched_by_name = by_name

    def _list(self) -> Outputs:
        if not self._matched_by_name:
            first = self._branches[0].outputs
            return [
                o and Output(o.name, partial(self._column, o, index), partial(_untyped, o))
                for index, o in enumerate(first)
            ]
        return self._by_name(distinct(o and o.name for branch in self._branches for o in branch.outputs))

    def _find(self, name: str) -> Trace:
        if self._matched_by_name:
            return stacked([b.find(name) for b in self._branches if b.has(name) is not False])
        if self.has(name) is not None:
            return super()._find(name)
        return self._branches[0].find(name) | _UNPLACED

    def _name_of(self, name: str) -> Named:
        having = [branch.named(name) for branch in self._branches if branch.has(name) is not False]
        return merged(having)._replace(value=None)

    def _column(self, first: Output, index: int) -> Trace:
        if None in self._branches[0].outputs[:index]:
            return first.trace() | _UNPLACED
        return stacked([_at(branch, index) for branch in self._branches])


_UNPLACED = unknown("it is matched by position, among columns that are not known")


def _untyped(output: Output) -> Named:
    """Another branch may widen the type."""
    return output.named()._replace(value=None)


def _at(table: Table, index: int) -> Trace:
    outputs = table.outputs[: index + 1]
    output = outputs[index] if len(outputs) > index and None not in outputs else None
    return output.trace() if output else _UNPLACED


class _EarlierRows(NodeTable):
    """A recursive CTE as its own query reads it."""

    def __init__(self, marker: str, anchor: Table) -> None:
        super().__init__(marker, lambda: [output and output.name for output in anchor.outputs])
        self._anchor = anchor

    def named(self, name: str) -> Named:
        return self._anchor.named(name)

    _name_of = named


class Recursive(Table):
    """A recursive CTE. Its own columns stand in it as origins, which are then followed to the end."""

    def __init__(self, anchor: Table, build: Callable[[Table], Table]) -> None:
        super().__init__()
        self._marker = f"recursion {id(self)}"
        self._body = build(_EarlierRows(self._marker, anchor))

    def _list(self) -> Outputs:
        return self._by_name(output and output.name for output in self._body.outputs)

    def _name_of(self, name: str) -> Named:
        return self._body.named(name)

    def _find(self, name: str) -> Trace:
        found = NOTHING
        seen = [name]
        for own in seen:
            for origin in self._body.find(own):
                if not origin.column or origin.column.unique_id != self._marker:
                    found |= {origin}
                elif origin.column.name not in seen:
                    seen.append(origin.column.name)
        copied = len(seen) == 1 and all(origin.kind == "copied" for origin in self._body.find(name))
        return found if copied else derived([found])
