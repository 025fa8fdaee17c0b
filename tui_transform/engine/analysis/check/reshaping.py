"""Whether a node's table may have other columns than its query or file gives."""

import re
from contextlib import suppress

from tui_transform.engine.builtins.runtime import Runtime
from tui_transform.engine.builtins.scope import NodeScope
from tui_transform.engine.core.errors import TransformError
from tui_transform.engine.core.nodes import Buildable

_BUILT_AS_WRITTEN = frozenset(
    {"view", "table", "incremental", "ephemeral", "materialized_view", "dynamic_table", "external"}
    | {"snapshot", "seed", "test"}
)
_ALTERS_COLUMNS = re.compile(
    r"\balter\s+(?:table|view)\b[^;]*?\b(?:rename|add(?!\s+(?:constraint|primary|foreign|unique|search|row)\b))\b",
    re.IGNORECASE,
)


def is_built_as_written(node: Buildable) -> bool:
    """A project's own materialization can make anything of its code."""
    return node.config.get("materialized") in _BUILT_AS_WRITTEN


def may_keep_old_columns(node: Buildable) -> bool:
    """Its table is never rebuilt."""
    is_incremental = node.materialized == "incremental"
    return node.materialized == "snapshot" or (is_incremental and node.config.get("full_refresh") is False)


def may_be_reshaped(runtime: Runtime, node: Buildable) -> bool:
    if not is_built_as_written(node):
        return True
    if not (hooks := node.config.get("post-hook")):
        return False
    scope = NodeScope(runtime, node)
    texts = [str(hook["sql"]) for hook in hooks]
    for hook in list(texts):
        with suppress(TransformError):  # the macros that it reached still tell
            texts.append(scope.render(hook))
    macros = runtime.manifest.macros
    texts += [macros[key].macro_sql for key in scope.jinja_macros_called if key in macros]
    return any(map(_ALTERS_COLUMNS.search, texts))
