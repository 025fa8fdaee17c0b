"""All that a query reads, through views and functions, as the warehouse has them now."""

from collections.abc import Iterable

from msgspec import Struct
from msgspec.structs import replace

from tui_transform.engine.adapters.adapter import Adapter
from tui_transform.engine.adapters.evidence import IMPLICIT, Description, Key, Schema
from tui_transform.engine.changes.build_store import Inputs
from tui_transform.engine.changes.ledger import FUNCTIONS, Ledger
from tui_transform.engine.core.relation import Policy
from tui_transform.engine.sql.references import references
from tui_transform.engine.sql.tokens import Name


class Reach(Struct):
    keys: dict[Key, Description | None] = {}
    doubt: str = ""
    may_write: bool = False


def label_of(key: Key) -> str:
    if key[:2] != FUNCTIONS:
        return f"`{key[1]}.{key[2]}`"
    return "a type or operator" if key[2] == IMPLICIT else f"`{key[2]}()`"


def key_of_name(adapter: Adapter, name: Name) -> Key:
    """Its schema is empty if the name has none."""
    parts = [None, None, *name.parts][-3:]
    texts = [part and part.unquoted for part in parts]
    quoting = Policy(*(part is None or part.kind == "quoted" for part in parts))
    return adapter.fold(replace(adapter.relation(texts[0], texts[1], texts[2]), quote_policy=quoting))


class Tracer:
    def __init__(self, adapter: Adapter, ledger: Ledger) -> None:
        self._adapter = adapter
        self._ledger = ledger
        self._traced: dict[tuple[Key, str, Schema | None], Inputs] = {}

    def inputs(self, queries: Iterable[str], home: Schema | None = None) -> Inputs:
        """`home` is the schema of the view that holds them."""
        inputs = Inputs()
        calls = {IMPLICIT}
        for query in queries:
            found = references(query, self._adapter.syntax)
            names = [self._meanings(name, home) for name in found.tables]
            names += [[(*FUNCTIONS, name)] for name in found.table_calls]
            inputs.required += [name for name in names if name not in inputs.required]
            inputs.doubt = inputs.doubt or found.doubt
            calls |= found.calls
        inputs.optional = [(*FUNCTIONS, name) for name in sorted(calls)]
        return inputs

    def _meanings(self, name: Name, home: Schema | None) -> list[Key]:
        key = key_of_name(self._adapter, name)
        if len(name.parts) > 2:
            return [key]
        places = [*filter(None, [home]), *self._ledger.evidence.search_path]
        meanings = [(database, key[1] or schema, key[2]) for database, schema in places]
        return list(dict.fromkeys([key, *meanings] if key[1] else meanings))

    def reach(self, inputs: Inputs) -> Reach:
        reach = Reach()
        pending: list[tuple[Key | None, Schema | None, Inputs]] = [(None, None, inputs)]
        seen: set[tuple[Key, Schema | None]] = set()
        while pending:
            user, users_home, used = pending.pop()
            doubt = used.doubt
            for key in (*(key for meanings in used.required for key in meanings), *used.optional):
                # A function's names may be looked up beside the view that calls it.
                home = users_home if key[:2] == FUNCTIONS else key[:2]
                if (key, home) not in seen:
                    seen.add((key, home))
                    found = reach.keys[key] = self._ledger.describe(key)
                    if found and found.doubt:
                        reach.doubt = reach.doubt or f"{label_of(key)} {found.doubt}"
                        reach.may_write |= found.may_write
                    if found and found.queries:
                        pending.append((key, home, self._inputs_of(key, found, home)))
            for meanings in used.required:
                if not any(map(reach.keys.get, meanings)):
                    doubt = doubt or f"reads {label_of(meanings[0])}, which is not in the catalog"
            if doubt and not reach.doubt:
                reach.doubt = f"{label_of(user) if user else 'it'} {doubt}"
        return reach

    def _inputs_of(self, key: Key, found: Description, home: Schema | None) -> Inputs:
        if (key, found.form, home) not in self._traced:
            self._traced[key, found.form, home] = self.inputs(found.queries, home)
        return self._traced[key, found.form, home]
