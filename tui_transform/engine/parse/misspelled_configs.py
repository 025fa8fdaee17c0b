"""Near misses of the configs that decide a relation's rows."""

from functools import cache

from tui_transform.engine.core.errors import closest
from tui_transform.engine.core.nodes import Node
from tui_transform.engine.parse.context import ParseState
from tui_transform.engine.parse.defaults import MODEL

_DECIDING_CONFIGS = (
    *("materialized", "enabled", "unique_key", "incremental_strategy", "on_schema_change", "full_refresh"),
    *("column_types", "delimiter", "check_cols", "updated_at", "hard_deletes", "invalidate_hard_deletes"),
)


def warn_of_misspelled_configs(state: ParseState, node: Node) -> None:
    if node.resource_type not in ("model", "snapshot", "seed") or node.package_name != state.project.name:
        return
    for key in sorted(node.config.keys() - MODEL.keys()):
        if meant := _meant(key):
            text = f"The config `{key}` has no effect. Did you mean '{meant}'?"
            state.warn(text, "CustomKeyInConfigDeprecation", state.manifest.location(node), node.unique_id)


@cache
def _meant(key: str) -> str | None:
    return None if key in _DECIDING_CONFIGS else closest(str(key).lower(), _DECIDING_CONFIGS, cutoff=0.88)
