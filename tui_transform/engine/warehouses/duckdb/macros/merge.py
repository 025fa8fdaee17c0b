"""DuckDB's MERGE, with the options that dbt-duckdb gives it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from tui_transform.engine.adapters.column import Column
from tui_transform.engine.builtins.materializations.incremental.strategies import (
    Arguments,
    all_of,
    insert_action,
    merge_arguments,
    merge_heading,
    merge_match,
    quoted_names,
    refuse_rival_updates,
    update_action,
)
from tui_transform.engine.builtins.materializations.merging.keys import (
    Fragments,
    Table,
    key_expressions,
    listed,
)
from tui_transform.engine.builtins.registry import builtin
from tui_transform.engine.builtins.scope import NodeScope
from tui_transform.engine.core.errors import TransformError

Clause = Mapping[str, Any]

# The short forms of what `merge_clauses` spells out.
_SHORT_FORMS: dict[str, type | tuple[type, ...]] = {
    "merge_update_condition": str,
    "merge_insert_condition": str,
    "merge_update_columns": (list, tuple),
    "merge_exclude_columns": (list, tuple),
    "merge_update_set_expressions": dict,
}
_WHOLE_ROW = {
    ("update", "by_position"): "update by position",
    ("update", "star"): "update set *",
    ("insert", "by_position"): "insert by position",
    ("insert", "star"): "insert *",
}


@builtin
def duckdb__get_incremental_merge_sql(scope: NodeScope, arg_dict: Arguments) -> Any:
    """A column that the model no longer gives keeps its old values."""
    staged = scope.call("get_columns_in_relation", arg_dict["temp_relation"])
    given = {column.name.lower() for column in staged}
    columns = [column for column in arg_dict["dest_columns"] if column.name.lower() in given]
    # dbt-duckdb skips the dispatch, so a project's `get_merge_sql` is one written for another warehouse.
    return scope.call("duckdb__get_merge_sql", *merge_arguments({**arg_dict, "dest_columns": columns}))


@builtin
def duckdb__get_merge_sql(
    scope: NodeScope,
    target: Table,
    source: Table,
    unique_key: Fragments,
    dest_columns: Iterable[Column],
    incremental_predicates: Fragments = None,
    *,
    predicates: Fragments = None,
) -> str:
    keys = key_expressions(scope.syntax, scope.config.get("merge_on_using_columns") or unique_key)
    columns = list(dest_columns)
    identity, condition = merge_match(
        scope, target, source, keys, columns, predicates or incremental_predicates
    )
    if not (scope.config.get("merge_clauses") or scope.config.get("merge_update_condition")):
        refuse_rival_updates(scope, target, source, identity, condition)
    writer = _ClauseWriter(scope, columns)
    lines = [merge_heading(target, source, condition)]
    for case, clauses in _clauses(scope.config).items():
        lines += [writer.sql(case, clause) for clause in clauses]
    if returned := listed(scope.config.get("merge_returning_columns")):
        lines.append(f"returning {', '.join(returned)}")
    return "\n".join(lines)


def _clauses(config: Mapping[str, Any]) -> dict[str, list[Clause]]:
    short = {name.removeprefix("merge_"): config.get(name) for name in _SHORT_FORMS}
    for name, expected in _SHORT_FORMS.items():
        if config.get(name) and not isinstance(config[name], expected):
            raise _invalid(f"{name} cannot be {config[name]!r}.")
    update = {
        "include": short["update_columns"],
        "exclude": short["exclude_columns"],
        "set_expressions": short["update_set_expressions"],
    }
    defaults: dict[str, list[Clause]] = {
        "when_matched": [{"action": "update", "condition": short["update_condition"], "update": update}],
        "when_not_matched": [{"action": "insert", "condition": short["insert_condition"]}],
    }
    spelled_out = config.get("merge_clauses")
    if spelled_out is None:
        return defaults
    if unused := [name for name in _SHORT_FORMS if config.get(name)]:
        raise _invalid(f"merge_clauses takes the place of {', '.join(unused)}: keep one or the other.")
    if not (isinstance(spelled_out, dict) and spelled_out and spelled_out.keys() <= defaults.keys()):
        raise _invalid("merge_clauses must be a dictionary of when_matched, when_not_matched or both.")
    for case, clauses in spelled_out.items():
        if not (isinstance(clauses, list) and clauses and all(isinstance(item, dict) for item in clauses)):
            raise _invalid(f"merge_clauses.{case} must be a list of one or more dictionaries.")
    return defaults | spelled_out


@dataclass
class _ClauseWriter:
    scope: NodeScope
    columns: list[Column]

    def sql(self, case: str, clause: Clause) -> str:
        side = f" by {clause['by']}" if clause.get("by") else ""
        condition = all_of(listed(clause.get("condition")))
        guard = f" and {condition}" if condition else ""
        return f"{case.replace('_', ' ')}{side}{guard} then {self._action(clause)}"

    def _action(self, clause: Clause) -> str:
        action = str(clause.get("action"))
        if whole_row := _WHOLE_ROW.get((action, str(clause.get("mode")))):
            return whole_row
        match action:
            case "update" if clause.get("by"):  # there is no new row to copy from
                return update_action(self.scope, (), clause.get("set_expressions"))
            case "update":
                return self._update(clause.get("update") or {})
            case "insert":
                insert = clause.get("insert") or {}
                columns = listed(insert.get("columns")) or quoted_names(self.scope, self.columns)
                return insert_action(columns, listed(insert.get("values")))
            case "delete" | "do_nothing":
                return action.replace("_", " ")
            case "error":
                message = clause.get("error_message")
                return f"error {self.scope.dialect.text_literal(message) if message else ''}"
        raise _invalid(f"A merge action is update, insert, delete, do_nothing or error, not '{action}'.")

    def _update(self, update: Clause) -> str:
        columns = self.scope.call(
            "get_merge_update_columns", update.get("include"), update.get("exclude"), self.columns
        )
        expressions = update.get("set_expressions")
        return update_action(self.scope, columns, expressions) if columns or expressions else "do nothing"


def _invalid(message: str) -> TransformError:
    return TransformError(f"The merge cannot be written: {message}")
