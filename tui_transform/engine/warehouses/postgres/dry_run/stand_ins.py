"""The temporary tables and functions that stand for what a dry run would have made or changed."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import count
from typing import Any

from tui_transform.engine.adapters.session import QueryResult, Session
from tui_transform.engine.core.edits import TextEdit, edited
from tui_transform.engine.core.errors import TransformError
from tui_transform.engine.sql.table_aliases import offset_before
from tui_transform.engine.sql.tokens import Name, Token
from tui_transform.engine.warehouses.postgres.dialect import DIALECT, SYNTAX, stored_name, text_literal

Key = tuple[str, str]  # a schema, which is empty for a bare name, and a name

_DROPS_AT_ONCE = 100  # each takes locks, of which a server has only so many


@dataclass
class StandIn:
    name: str  # the original's own where that is free, so that `orders.id` still binds
    query: str | None = None  # for the rows that it would have, unless it holds them
    is_function: bool = False

    def __str__(self) -> str:
        return f"pg_temp.{DIALECT.quote(self.name)}"


def key_of(parts: Sequence[Token]) -> Key:
    *_, schema, name = ["", *(stored_name(part.text) for part in parts)]
    return schema, name


def function_key(key: Key) -> Key:
    """A function and a table may have one name."""
    return key[0], f"{key[1]}()"


def names_in(sql: str) -> set[str]:
    return {stored_name(token.text) for token in SYNTAX.tokens(sql) if token.is_name}


class StandIns:
    """They depend on no real relation and lock none, so a real run can go on beside them."""

    def __init__(self, session: Session) -> None:
        self.session = session  # the one connection that can see them
        self._made: dict[Key, StandIn] = {}
        self._names: set[str] = set()

    def get(self, key: Key) -> StandIn | None:
        return self._made.get(key)

    def send(self, sql: str, bindings: Sequence[Any] | None = None, limit: int | None = None) -> QueryResult:
        return self.session.send(sql, bindings, True, limit)

    def send_redirected(
        self, sql: str, changes: Sequence[TextEdit] = (), bindings: Sequence[Any] | None = None
    ) -> QueryResult:
        """With stand-ins in the place of their originals, outside the stretches that `changes` replace."""
        edits = [
            edit
            for edit in self._uses(sql)
            if not any(change.start <= edit.start < change.end for change in changes)
        ]
        edits = sorted([*edits, *changes])
        try:
            return self.send(edited(sql, edits), bindings)
        except TransformError as error:
            error.offset = None if error.offset is None else offset_before(edits, error.offset)
            raise

    def _uses(self, sql: str) -> Iterator[TextEdit]:
        """A column's name may follow a table's."""
        reader = SYNTAX.read(sql)
        while not reader.at_end:
            if not (name := reader.take_name()):
                reader.advance()
                continue
            for length in (2, 3):
                parts = name.parts[:length]
                key = key_of(parts)
                function = self._made.get(function_key(key)) if reader.sees("(") else None
                if len(parts) == length and (found := function or self._made.get(key)):
                    yield TextEdit(name.start, parts[-1].end, str(found))
                    break

    def redirected(self, sql: str) -> str:
        return edited(sql, list(self._uses(sql)))

    def may_be_read_by(self, sql: str) -> bool:
        return any(self._uses(sql)) or not self._names.isdisjoint(names_in(sql))

    def new(self, key: Key, query: str | None = None, is_function: bool = False) -> StandIn:
        """A free name, which counts once the thing is made and given to `keep`."""
        numbered = (DIALECT.working_name(key[1], f"_{number}") for number in count(2))
        name = (
            key[1] if key[1] not in self._names else next(one for one in numbered if one not in self._names)
        )
        return StandIn(name, query and self.redirected(query), is_function)

    def keep(self, key: Key, stand_in: StandIn) -> None:
        self._made[key] = stand_in
        self._names.add(stand_in.name)

    def exists(self, name: Name) -> bool:
        is_there = f"select 1 where pg_catalog.to_regclass({text_literal(name.text)}) is not null"
        return key_of(name.parts) in self._made or bool(self.send(is_there).rows)

    def of(self, name: Name) -> StandIn:
        """Made in the likeness of the real table, if there is none yet."""
        key = key_of(name.parts)
        if key not in self._made:
            stand_in = self.new(key, f"select * from {name.text}" if key[0] else None)
            self.send(f"create table {stand_in} (like {name.text} including indexes)")
            self.keep(key, stand_in)
        return self._made[key]

    def rename(self, name: Name, new_name: str) -> None:
        old_key = key_of(name.parts)
        old = self.of(name)
        key = (old_key[0], new_name)
        self.drop(key)
        renamed = StandIn(self.new(key).name, old.query)
        self.send(f"alter table {old} rename to {DIALECT.quote(renamed.name)}")
        self._forget(old_key)
        self.keep(key, renamed)

    def drop(self, key: Key) -> None:
        if stand_in := self._made.get(key):
            self.send(f"drop table if exists {stand_in} cascade")
            self._forget(key)

    def _forget(self, key: Key) -> None:
        self._names.remove(self._made.pop(key).name)

    @contextmanager
    def with_rows(self, query: str) -> Iterator[list[str]]:
        """For now, the stand-ins behind a query are views of the real rows. It gives all the SQL involved."""
        by_name = {one.name: one for one in self._made.values() if one.query}
        texts = [query]
        steps = []

        def fill(sql: str) -> None:
            for name in names_in(sql):
                if found := by_name.pop(name, None):
                    fill(str(found.query))
                    texts.append(str(found.query))
                    steps.append(f"drop table {found} cascade; create view {found} as {found.query}\n;")

        fill(self.redirected(query))
        try:
            self.send("\n".join(["begin;", *steps, "set transaction read only"]))
            yield texts
        finally:
            self.send("rollback")

    def close(self) -> None:
        """The server would drop them all in one transaction, and could run out of locks."""
        tables = [str(one) for one in self._made.values() if not one.is_function]
        with suppress(TransformError):
            for start in range(0, len(tables), _DROPS_AT_ONCE):
                self.send(f"drop table if exists {', '.join(tables[start : start + _DROPS_AT_ONCE])} cascade")
        self.session.close()
