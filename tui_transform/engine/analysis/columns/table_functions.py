"""The columns of a function in a FROM clause."""

from functools import partial

from sqlglot import exp

from tui_transform.engine.analysis.columns.origins import unknown
from tui_transform.engine.analysis.columns.scope import Scope
from tui_transform.engine.analysis.columns.tables import Table, Uniform, foreign

_JSON_MEMBERS = ["key", "value", "type", "atom", "id", "parent", "fullkey", "path"]
# The functions whose rows come from their arguments alone.
_COLUMNS = {
    "unnest": ["unnest"],
    "range": ["range"],
    "generate_series": ["generate_series"],
    "json_each": _JSON_MEMBERS,
    "json_tree": _JSON_MEMBERS,
    "generator": [],
    "flatten": ["seq", "key", "path", "index", "value", "this"],
    "split_to_table": ["seq", "index", "value"],
    "strtok_split_to_table": ["seq", "index", "value"],
}


def function_table(function: exp.Expr, item: exp.Expr, scope: Scope) -> Table:
    """`item` is the call with its alias, and `scope` has what its arguments may read."""
    name = _name(function, scope)
    reason = f"it reads the table function {name}"
    if name.startswith("read_") or name.endswith("_scan"):
        return foreign(reason)
    if name not in _COLUMNS:  # it may read any table, so its columns cannot be called foreign
        return Uniform([None], lambda: unknown(reason) | unknown(reason, scope.trace(function)))
    names: list[str | None] = [*_COLUMNS[name]]
    if ordinal := item.args.get("ordinality") or item.args.get("offset"):
        names = [*names, ordinal.name if isinstance(ordinal, exp.Identifier) else "ordinality"]
    elif len(names) == 1 and item.alias and scope.dialect.alias_names_column:
        names = [item.alias]
    if name == "unnest" and scope.dialect.unnest_spreads_rows:
        # Only an alias for the table, with one for each column, hides the fields of the rows.
        given = item.alias_column_names
        names = [*given, *names[1:]] if item.alias and given else [*names, None]
    return Uniform(names, partial(scope.trace, function))


def is_known_function(function: exp.Expr, scope: Scope) -> bool:
    """Any other may take bare words that are no columns."""
    return _name(function, scope) in _COLUMNS


def _name(function: exp.Expr, scope: Scope) -> str:
    return function.sql(scope.dialect.name, comments=False).partition("(")[0].lower()
