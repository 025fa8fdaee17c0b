"""How a warehouse shows that a relation is as it was. Equal answers must prove it: in doubt, they differ."""

from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from typing import ClassVar, NamedTuple

Key = tuple[str, str, str]  # a name as `Adapter.fold` gives it
Schema = tuple[str, str]

# The name, among the functions, of what any query may use without a call: types, operators and casts.
IMPLICIT = "::"


class Description(NamedTuple):
    """A table, view or function, as its readers see it."""

    form: str  # columns or code, with nothing that differs between two builds of the same thing
    comment: str | None = None
    queries: Sequence[str] = ()  # the SQL that runs when it is read
    has_rows: bool = False  # of its own
    token_seconds: float = 0.0  # estimates of what `token` and `contents` take
    contents_seconds: float = 0.0
    doubt: str = ""  # why nothing proves it unchanged, to follow its name: "is a foreign table"
    may_write: bool = False  # using it can change other relations
    version: str = ""  # if given, it is new after any change to the form, even one that was undone


class Contents(NamedTuple):
    rows: str  # a digest of its values
    order: str  # and of the order in which a scan gives them
    token: str | None = None  # as of the same moment


class Evidence:
    """One for each run. Any thread may ask, and any question may raise a `TransformError`."""

    # A warehouse that gives none keeps this class, and every node is built.
    is_given: ClassVar[bool] = False
    # While a run lasts, no other process can write. The run then knows of every change without asking,
    # so a plain build can vouch for what it made.
    exclusive: ClassVar[bool] = False
    # False if each relation costs questions of its own. `relations` and `attachments` are then given names.
    lists_schemas: ClassVar[bool] = True
    # The values of `incremental_strategy` that, given a key and the same rows again, change nothing.
    repeatable_strategies: ClassVar[Collection[str | None]] = ()

    def seal(self) -> str | None:
        """Equal at two moments only if nothing at all was written between them. It reads no table."""
        return None

    def final_seal(self) -> str | None:
        """The same, as it will be once the connections are closed."""
        return self.seal()

    def has_company(self) -> bool:
        """Whether another run of this process has overlapped this one, which `exclusive` cannot prevent."""
        return False

    def is_linked(self, table: Key) -> bool:
        """With `exclusive`: whether building it can change other tables. Plain builds ask, so it is cheap."""
        return False

    def settings(self) -> str:
        """The server's version, and whatever about the session can change a query's result."""
        return ""

    @cached_property
    def search_path(self) -> list[Schema]:
        """Where a name without a schema is looked for."""
        return []

    def relations(self, schema: Schema, names: Collection[str] | None) -> Iterable[tuple[str, Description]]:
        """Those that exist, by folded name. None asks for all."""
        return ()

    def attachments(self, schema: Schema, names: Collection[str] | None) -> Iterable[tuple[str, str]]:
        """What else a build sets or removes: indexes, grants, the comments of columns."""
        return ()

    def functions(self) -> Iterable[tuple[str, Description]]:
        """By name in lower case, one for all schemas and overloads; and `IMPLICIT`."""
        return ()

    def token(self, table: Key) -> str | None:
        """Cheaper than `contents`. It differs whenever the rows do, and after a change that was undone."""
        return None

    def removals(self, table: Key) -> int | None:
        """A count of deleted rows, where `token` misses those that came and went. It only casts doubt.

        This session's deletes are in it at once, and those of others may come late.
        """
        return None

    def versions(self, table: Key) -> set[str] | None:
        """Where DDL commits by itself: each table that has lately had this name, if a record is kept."""
        return None

    def contents(self, table: Key) -> Contents | None:
        return None
