"""What the info tab shows beyond the manifest. It is slow to find, so it arrives afterwards."""

from collections.abc import Mapping
from typing import NamedTuple
from weakref import ref

from tui_transform.engine.core.errors import Location
from tui_transform.engine.core.reports.column_lineage import ColumnFacts
from tui_transform.tui.model.catalog import Catalog


class Facts(NamedTuple):
    unique_id: str = ""
    columns: tuple[ColumnFacts, ...] = ()  # those that the code gives, and those that are documented
    config_origins: dict[str, Location | None] | None = None
    complaint: str = ""  # why only the documented columns are listed
    real: frozenset[str] | None = None  # in lower case, if every column that the node has is known

    @property
    def is_whole(self) -> bool:
        """Whether the warehouse could add nothing."""
        return self.real is not None and all(c.data_type for c in self.columns if not self.lacks(c))

    def lacks(self, column: ColumnFacts) -> bool:
        return self.real is not None and column.name.lower() not in self.real

    def with_types(self, types: Mapping[str, str], is_complete: bool) -> "Facts":
        """`types` is by name. If it is complete, its columns come first, and any other does not exist."""
        listed = {column.name.lower(): column for column in self.columns}
        typed = {}
        for name, data_type in types.items():
            column = listed.get(name.lower(), ColumnFacts(name))
            typed[name.lower()] = column._replace(data_type=data_type or column.data_type)
        if not is_complete:
            return self._replace(columns=tuple((listed | typed).values()))
        columns = typed | listed | typed
        return self._replace(columns=tuple(columns.values()), complaint="", real=frozenset(typed))


class Asked:
    """A node's columns and their types, as the warehouse gave them."""

    def __init__(self, catalog: Catalog, unique_id: str, types: Mapping[str, str]) -> None:
        self._catalog = ref(catalog)
        self._checksum = getattr(catalog.nodes.get(unique_id), "checksum", None)
        self._types = types

    def added_to(self, facts: Facts, catalog: Catalog) -> Facts:
        """After a save they no longer say which columns there are, and after one of its own, nothing."""
        if self._catalog() is catalog:
            return facts.with_types(self._types, is_complete=True)
        if self._checksum != getattr(catalog.nodes.get(facts.unique_id), "checksum", None):
            return facts
        kept = {name: kind for name, kind in self._types.items() if not facts.lacks(ColumnFacts(name))}
        return facts.with_types(kept, is_complete=False)
