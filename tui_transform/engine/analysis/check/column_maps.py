"""Where a node's code names columns, in the terms of its file."""

from collections.abc import Callable, Iterator

from sqlglot import exp

from tui_transform.engine.analysis.check.queries import Bound, Query
from tui_transform.engine.analysis.check.source_places import offset_of
from tui_transform.engine.analysis.columns.inputs import Unfollowed
from tui_transform.engine.analysis.columns.offline_sql import NamesOf
from tui_transform.engine.analysis.columns.tables import Named, Output, Table
from tui_transform.engine.analysis.columns.uses import Use
from tui_transform.engine.core.reports.column_lineage import ColumnId
from tui_transform.engine.core.reports.column_uses import ColumnMap, ColumnUse, KnownColumn, Naming, Role

TypeOf = Callable[[ColumnId], str]


def column_map(queries: list[Query], names_of: NamesOf, type_of: TypeOf) -> ColumnMap:
    """`queries` are those of one node."""
    mappers = [Mapper(query.bound(names_of), type_of) for query in queries if not query.why_unread]
    gaps = [query.why_unread for query in queries if query.why_unread]
    uses: dict[ColumnUse, None] = {}
    spelled_at: dict[str, list[ColumnUse]] = {}
    for mapper in mappers:
        by_word = dict(mapper.uses())
        uses |= dict.fromkeys(by_word.values())
        gaps += mapper.gaps()
        for output in filter(None, mapper.bound.table.outputs):
            spellers = (by_word.get(id(word)) for word in output.named().spellers)
            spelled = [*spelled_at.get(output.name.lower(), ()), *filter(None, spellers)]
            if spelled:
                spelled_at[output.name.lower()] = list(dict.fromkeys(spelled))
    outputs = [mappers[0].known(one) for one in mappers[0].bound.table.outputs if one] if mappers else []
    in_order = sorted(uses, key=lambda use: (use.location.line or 0, use.location.column or 0))
    return ColumnMap(in_order, outputs, spelled_at, list(dict.fromkeys(gaps)))


def type_name(value: exp.DataType, dialect: str) -> str:
    return "" if value.is_type("unknown") else value.sql(dialect, comments=False).lower()


class Mapper:
    def __init__(self, bound: Bound, type_of: TypeOf) -> None:
        self.bound = bound
        self._places = bound.query.places
        self._type_of = type_of

    def known(self, output: Output, table: str = "") -> KnownColumn:
        named = output.named()
        return KnownColumn(str(output.name), self._type(named), table, self._namings(named))

    def uses(self) -> Iterator[tuple[int, ColumnUse]]:
        """With the address of each one's identifier."""
        aliases: dict[int, tuple[exp.Expr, Named]] = {}
        for use in self.bound.uses:
            binding = use.binding
            is_column = binding.state == "found" or (
                use.name.certain and binding.state not in ("row", "no table")
            )
            if is_column and use.word.name != "*":
                named = binding.named()
                aliases |= {id(word): (word, named) for word in named.namers if isinstance(word, exp.Expr)}
                certain = named.certain and binding.state != "ambiguous"
                yield from self._use(use.word, use.role, named._replace(certain=certain), _tables(use))
        for table in (self.bound.table, *self._tables()):
            for named in (output.named() for output in table.outputs if output):
                aliases |= {id(word): (word, named) for word in named.namers if isinstance(word, exp.Expr)}
        for word, named in aliases.values():
            yield from self._use(word, "alias", Named((word,), (), named.value))

    def gaps(self) -> Iterator[str]:
        for mention in self.bound.mentions:
            if isinstance(mention, Unfollowed):
                yield mention.reason
            elif mention.binding.state == "row":
                yield "it reads a whole row"
            elif mention.binding.state == "found" and offset_of(mention.word) is None:
                yield f"the place of a use of {mention.word.name} is not known"
        if self.bound.reader.has_unread_parts:
            yield "its SQL has syntax that is not followed"

    def _tables(self) -> Iterator[Table]:
        for part in list(self.bound.reader.parts):
            yield from (part.scope.selected, *part.scope.tables.values())

    def _use(
        self, word: exp.Expr, role: Role, named: Named, tables: tuple[str, ...] = ()
    ) -> Iterator[tuple[int, ColumnUse]]:
        if place := self._places.of(word):
            namings = self._namings(named)
            use = ColumnUse(word.name, *place, role, namings, named.certain, self._type(named), tables)
            yield id(word), use

    def _namings(self, named: Named) -> tuple[Naming, ...]:
        namings = []
        for namer in named.namers:
            if isinstance(namer, ColumnId):
                namings.append(Naming(namer))
            elif place := self._places.of(namer):
                namings.append(Naming(alias=place.location))
        return tuple(namings)

    def _type(self, named: Named) -> str:
        if isinstance(named.value, exp.DataType):
            return type_name(named.value, self.bound.query.runtime.adapter.dialect.name)
        return self._type_of(named.value) if named.value else ""


def _tables(use: Use) -> tuple[str, ...]:
    """For each naming of a key in USING, the alias of the table that has it."""
    if use.role != "joined":
        return ()
    name = use.name.parts[0]
    having = {alias: table for alias, table in use.scope.tables.items() if table.has(name) is not False}
    aliases = []
    for side in use.sides:
        for namer in side.named(name).namers:
            own = (alias for alias, table in having.items() if table is side and alias not in aliases)
            inner = (
                alias
                for alias, table in having.items()
                if any(one is namer or one == namer for one in table.named(name).namers)
            )
            aliases.append(next(own, None) or next(inner, ""))
    return tuple(aliases)
