"""Calling a generic test's macro, for parsing and for compiling alike."""

import re
from typing import Any

from tui_transform.engine.builtins.scope import NodeScope
from tui_transform.engine.core.errors import Location, TransformError, did_you_mean
from tui_transform.engine.core.nodes import Json, TestMetadata
from tui_transform.engine.core.plain import map_strings
from tui_transform.engine.templating.macros import MacroCallable
from tui_transform.engine.templating.template import render_value

_CALLED_WITHOUT_BRACES = {"doc", "env_var", "ref", "source", "var"}
_TESTED_MODEL = re.compile(r"\{\{ get_where_subquery\(ref\('(\w+)'\)\) \}\}")


def _is_bare_call(text: str) -> bool:
    """Such as the argument `to: ref('orders')`. Arguments over several lines are SQL."""
    name, _, rest = text.strip().partition("(")
    is_closed = rest.endswith(")") and rest != ")"
    return name.rstrip() in _CALLED_WITHOUT_BRACES and is_closed and "\n" not in rest


def render_arguments(scope: NodeScope, kwargs: Json, at: Location) -> Json:
    def render(text: str) -> Any:
        if tested := _TESTED_MODEL.fullmatch(text):  # nearly every test has it, and Jinja triples its cost
            return scope.call("get_where_subquery", scope.call("ref", tested[1]))
        return render_value(f"{{{{ {text} }}}}" if _is_bare_call(text) else text, scope, at)

    def is_name(column: object) -> bool:
        """That of a column's own entry has been rendered with the rest of its file."""
        return "{" not in str(column) or column == getattr(scope.node, "column_name", None)

    try:
        return {
            key: value if key == "column_name" and is_name(value) else map_strings(value, render)
            for key, value in kwargs.items()
        }
    except TransformError as error:
        error.location = at
        raise


def find_generic_test(scope: NodeScope, test: TestMetadata, at: Location) -> MacroCallable:
    library = scope.runtime.macros
    macros = library.packages.get(test.namespace, {}) if test.namespace else scope.macros
    macro: MacroCallable | None = macros.get(f"test_{test.name}")
    if macro is None:
        known = (name.removeprefix("test_") for name in macros if name.startswith("test_"))
        hint = did_you_mean(test.name, known) or "If a package defines it, run `tui-transform deps`."
        qualified = ".".join(filter(None, (test.namespace, test.name)))
        raise TransformError(f"There is no generic test named '{qualified}'.", location=at, hint=hint)
    return macro


def call_generic_test(scope: NodeScope, test: TestMetadata, at: Location) -> str:
    macro = find_generic_test(scope, test, at)
    scope.macros_called[macro.unique_id] = None
    arguments = render_arguments(scope, test.kwargs, at)
    try:
        return str(scope.invoke(macro, **arguments))
    except TransformError as error:
        error.reached_from(at)
        raise
