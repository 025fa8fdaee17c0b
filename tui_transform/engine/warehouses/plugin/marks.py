"""Marks, which a plugin's listings of relations cannot carry, since they have no comments.

A relation's mark is the one value of a view beside it. The listing shows whether there is such a view,
so a relation that is whole costs nothing.
"""

from collections.abc import Iterable
from functools import cached_property

from tui_transform.engine.core.relation import Relation
from tui_transform.engine.warehouses.plugin.warehouse import PluginWarehouse

_SUFFIX = "__dbt_mark"


class MarkedWarehouse(PluginWarehouse):
    """It gives a relation's mark as its comment."""

    @cached_property
    def known_marks(self) -> dict[tuple[str, str, str], str]:
        """By the name of the view."""
        return {}

    def mark_view(self, relation: Relation) -> Relation:
        name = self.dialect.working_name(str(relation.identifier).lower(), _SUFFIX)
        return self.relation(relation.database, relation.schema, name, "view")

    def find_mark_view(self, relation: Relation) -> Relation | None:
        return super().find_relation(self.mark_view(relation))

    def find_relation(self, relation: Relation) -> Relation | None:
        found = super().find_relation(relation)
        if found is None or (view := self.find_mark_view(relation)) is None:
            return found
        if (name := self.fold(view)) not in self.known_marks:
            rows = self.rows(f"select * from {view}")
            self.known_marks[name] = str(rows[0][0]) if rows else ""
        return found.incorporate(comment=self.known_marks[name])

    def list_relations(self, schema: Relation) -> list[Relation]:
        """Without the marks of those that are there."""
        listed = super().list_relations(schema)
        if not any(str(one.identifier).lower().endswith(_SUFFIX) for one in listed):
            return listed
        views = {self.fold(self.mark_view(one)) for one in listed}
        return [one for one in listed if self.fold(one) not in views]

    def warm_cache(self, schemas: Iterable[Relation]) -> None:
        self.known_marks.clear()
        super().warm_cache(schemas)

    def close(self) -> None:
        self.known_marks.clear()
        super().close()
