"""Turning the engine's relations into the plugin's, and back."""

from collections.abc import Callable
from functools import cached_property
from types import SimpleNamespace
from typing import Any

from msgspec.structs import asdict

from tui_transform.engine.core.errors import TransformError
from tui_transform.engine.core.nodes import Node
from tui_transform.engine.core.relation import Policy, Relation
from tui_transform.engine.core.time_windows import OpenWindow
from tui_transform.engine.warehouses.plugin.description import Description
from tui_transform.engine.warehouses.plugin.node_view import PlaceView
from tui_transform.engine.warehouses.plugin.relations import (
    LazyRelation,
    PluginRelation,
    formatted_name,
    our_policy,
)


class Relations:
    def __init__(self, description: Description, credentials: Callable[[], Any]) -> None:
        self._description = description
        self._credentials = credentials

    @cached_property
    def their_class(self) -> Any:
        from tui_transform.engine.warehouses.plugin.dbt_side.describing import imported

        return imported(self._description.prefixes[0]).adapter.Relation

    def new(self, *name_and_type: str | None, quoting: Policy) -> PluginRelation:
        database, schema, identifier, kind = name_and_type
        return PluginRelation(
            *(database, schema, identifier, kind, quoting, self._description.inclusion),
            quote_character=self._description.sql.quote,
            spell=self._spell,
        )

    def _spell(self, relation: Relation) -> str:
        name = formatted_name(relation, self._description.name_formats)
        return str(self._made(relation).render()) if name is None else name

    def ours(self, theirs: Any) -> Relation:
        quoting = our_policy(theirs.quote_policy)
        inclusion = our_policy(theirs.include_policy)
        kind = theirs.type and str(theirs.type)
        return PluginRelation(
            *(theirs.database, theirs.schema, theirs.identifier, kind, quoting, inclusion),
            quote_character=self._description.sql.quote,
            spell=self._spell,
            listed=theirs,
        )

    def theirs(self, relation: Relation, node: Node | None = None, window: OpenWindow | None = None) -> Any:
        listed = relation.listed if isinstance(relation, PluginRelation) else None
        if listed is not None and node is None and self.ours(listed) == relation:
            return listed
        return self._made(relation, node, window)

    def _made(self, relation: Relation, node: Node | None = None, window: OpenWindow | None = None) -> Any:
        kind = self.their_class
        settings = {"type": relation.type} | _narrowing(relation, node, window)
        if isinstance(relation, PluginRelation) and relation.include_policy != self._description.inclusion:
            settings["include_policy"] = asdict(relation.include_policy)
        project = SimpleNamespace(quoting={}, credentials=self._credentials())
        try:
            if node and not relation.is_cte:
                return kind.create_from(project, PlaceView(relation, node), **settings)
            parts = (part and str(part) for part in (relation.database, relation.schema, relation.identifier))
            return kind.create(*parts, quote_policy=asdict(relation.quote_policy), **settings)
        except Exception as error:  # such as for a name that is too long
            raise TransformError(str(getattr(error, "msg", error))) from None

    def argument(self, value: Any) -> Any:
        """For the plugin's Python code, which checks the class of a relation."""
        if isinstance(value, Relation):
            return self.theirs(value)
        if isinstance(value, LazyRelation):
            return value._theirs
        is_listing = type(value) is list and value and isinstance(value[0], (Relation, LazyRelation))
        return list(map(self.argument, value)) if is_listing else value


def _narrowing(relation: Relation, node: Node | None, window: OpenWindow | None) -> dict[str, Any]:
    """We give a subquery its alias ourselves, and only where the SQL gives it none."""
    if relation.limit is not None:  # which is 0, and so leaves no row to filter
        return {"limit": relation.limit, "require_alias": False}
    if not (window and node):
        return {}
    from tui_transform.engine.warehouses.plugin.dbt_side.loaded import time_filter

    return {"event_time_filter": time_filter(node.config["event_time"], window), "require_alias": False}
