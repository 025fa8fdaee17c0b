"""Reading the database file of another target, over this target's connection."""

import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path

from tui_transform.engine.adapters.activity import Activity
from tui_transform.engine.adapters.adapter import Adapter
from tui_transform.engine.core.errors import refusal
from tui_transform.engine.core.relation import Relation
from tui_transform.engine.warehouses.duckdb.profile import Attachment, is_local, located, read_profile

_ALIAS = "diff_target"
_attaching = threading.Lock()
_readers: Counter[tuple[str, str]] = Counter()  # by the file that is open, and the alias in it


def in_other_file(own: Adapter, other: Adapter, relation: Relation) -> AbstractContextManager[Relation]:
    name = str(relation.database).lower()
    files = _files(own)
    path = _files(other).get(name, "")
    if is_local(path) and not Path(path).exists():
        raise refusal(f"The other target's database, {path}, does not exist.")
    if open_as := next((known for known, file in files.items() if file == path), None):
        return nullcontext(relation.replace_path(database=open_as))
    return _attached(own, path, relation, _ALIAS if name in files else name)


def _files(adapter: Adapter) -> dict[str, str]:
    settings = read_profile(adapter.profile)
    databases = [Attachment(settings.path), *settings.attach]
    return {database.name.lower(): located(database.path, adapter.root) for database in databases}


@contextmanager
def _attached(adapter: Adapter, path: str, relation: Relation, alias: str) -> Iterator[Relation]:
    """Every connection to a database shares what is attached, so the last reader detaches it."""

    def send(sql: str) -> None:
        with Activity():  # not a write, and it must be undone even after a cancellation
            adapter.execute(sql)

    quoted = adapter.dialect.quote(alias)
    key = (located(read_profile(adapter.profile).path, adapter.root), alias)
    with _attaching:
        send(Attachment(path, alias=quoted, read_only=True).statement(adapter.root))
        _readers[key] += 1
    try:
        attached = relation.replace_path(database=alias)
        adapter.forget(attached.without_identifier())
        if alias == _ALIAS and (found := adapter.find_relation(attached)) and found.is_view:
            # Its SQL names its tables by database, so it would silently read this target's.
            raise refusal(
                f"Both targets call their database '{relation.database}', so views cannot be compared."
            )
        yield attached
    finally:
        adapter.rollback()  # what the model's template wrote: no database in use can be detached
        with _attaching:
            _readers[key] -= 1
            if not _readers[key]:
                send(f"detach database if exists {quoted}")
