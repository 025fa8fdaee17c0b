"""Whether a node's configuration was edited, as opposed to rendered for another target."""

import re
from collections.abc import Iterable
from typing import Any

from tui_transform.engine.changes.saved import SavedNode, same_text, same_value
from tui_transform.engine.core.nodes import Node
from tui_transform.engine.project.project import Project

RELATION_KEYS = ("database", "schema", "alias")
TEST_KEYS = (
    *("severity", "where", "limit", "fail_calc", "warn_if", "error_if"),
    *("store_failures", "store_failures_as", "sql_header"),
)
# dbt notes here which settings a Python model reads. That is part of its code.
_READ_BY_PYTHON = ("config_keys_used", "config_keys_defaults", "meta_keys_used", "meta_keys_defaults")
_HOOKS = ("pre-hook", "post-hook")
_NOT_COMPARED = {*RELATION_KEYS, *_READ_BY_PYTHON, *_HOOKS, "pre_hook", "post_hook", "tags", "group"}
# These gather values from every level, so a config() call does not settle them.
_MERGED = {"meta", "grants", "quoting", "column_types", "docs", "contract", "packages"}
_FLAGS_OF_A_RUN = {
    *("reuse", "fail_fast", "write_json", "partial_parse", "indirect_selection"),
    *("use_colors", "printer_width", "send_anonymous_usage_stats", "state_modified_compare_vars"),
}


def build_setup(project: Project) -> list[object]:
    """The project's settings that any node's build may follow."""
    flags = {name: value for name, value in project.flags.items() if name not in _FLAGS_OF_A_RUN}
    return [flags, project.search_orders, project.quoting]


def config_changed(old: SavedNode, new: Node, keys: Iterable[str] | None = None) -> bool:
    # A hook stays a template in the config, and only there are those of every level together.
    if keys is None and not all(same_value(old.config.get(key), new.config.get(key)) for key in _HOOKS):
        return True
    before = old.unrendered_config
    after = getattr(new, "unrendered_config", {})
    if before == after:
        return False
    compared = (before.keys() | after.keys()) - _NOT_COMPARED if keys is None else keys
    return any(
        _edited(key, old, new, before.get(key), after.get(key))
        for key in compared
        if not same_value(before.get(key), after.get(key))
    )


def _edited(key: str, old: SavedNode, new: Node, before: Any, after: Any) -> bool:
    """The unrendered values differ, which they also do when two engines record one setting."""
    code = getattr(new, "raw_code", "")
    if key not in _MERGED and same_text(old.raw_code, code) and _sets(code, key):
        return False
    if not same_value(old.config.get(key), new.config.get(key)):
        return True
    # Equal for this target, but an edited template may still differ for another.
    return _templates(before) != _templates(after)


def _sets(code: str, key: str) -> bool:
    call = re.search(r"\{\{-?\s*config\s*\((.*?)\)\s*-?\}\}", re.sub(r"(?s)\{#.*?#\}", "", code), re.DOTALL)
    return bool(call and re.search(rf"(?:^|,)\s*{re.escape(key)}\s*=(?!=)", call[1]))


def _templates(value: Any) -> set[str]:
    if isinstance(value, dict | list):
        return set[str]().union(*map(_templates, value.values() if isinstance(value, dict) else value))
    return {value.strip()} if isinstance(value, str) and ("{{" in value or "{%" in value) else set()
