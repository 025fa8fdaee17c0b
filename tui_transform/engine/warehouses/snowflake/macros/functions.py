"""User-defined functions in SQL, Python and JavaScript."""

from tui_transform.engine.builtins.materializations.function import (
    clauses,
    declared,
    function_of,
    scalar_function_volatility_sql,
    signature,
)
from tui_transform.engine.builtins.registry import builtin
from tui_transform.engine.builtins.scope import NodeScope
from tui_transform.engine.core.relation import Relation
from tui_transform.engine.warehouses.snowflake.adapter import snowflake_of
from tui_transform.engine.warehouses.snowflake.dialect import DIALECT
from tui_transform.engine.warehouses.snowflake.syntax import like_pattern, text_literal


def _scalar_signature(scope: NodeScope, relation: Relation, arguments_macro: str, *options: str) -> str:
    language = f"language {function_of(scope).language}"
    volatility = scope.call("scalar_function_volatility_sql")
    return signature(scope, relation, scope.call(arguments_macro), language, volatility, *options)


def _with_body(scope: NodeScope, signature_macro: str, relation: Relation) -> str:
    return clauses(scope.call(signature_macro, relation), scope.call("scalar_function_body_sql"))


@builtin
def snowflake__scalar_function_create_replace_signature_sql(
    scope: NodeScope, target_relation: Relation
) -> str:
    return _scalar_signature(scope, target_relation, "formatted_scalar_function_args_sql")


@builtin
def snowflake__scalar_function_create_replace_signature_python(
    scope: NodeScope, target_relation: Relation
) -> str:
    options = scope.call("get_function_python_options")
    return _scalar_signature(scope, target_relation, "formatted_scalar_function_args_sql", options)


@builtin
def snowflake__scalar_function_create_replace_signature_javascript(
    scope: NodeScope, target_relation: Relation
) -> str:
    return _scalar_signature(scope, target_relation, "formatted_scalar_function_args_javascript")


@builtin
def snowflake__scalar_function_python(scope: NodeScope, target_relation: Relation) -> str:
    return _with_body(scope, "snowflake__scalar_function_create_replace_signature_python", target_relation)


@builtin
def snowflake__scalar_function_javascript(scope: NodeScope, target_relation: Relation) -> str:
    macro = "snowflake__scalar_function_create_replace_signature_javascript"
    return _with_body(scope, macro, target_relation)


@builtin
def snowflake__aggregate_function_python(scope: NodeScope, target_relation: Relation) -> str:
    return _with_body(scope, "get_aggregate_function_create_replace_signature", target_relation)


@builtin
def snowflake__formatted_scalar_function_args_javascript(scope: NodeScope) -> str:
    """Unquoted, an argument would have to be written in capitals in the JavaScript."""
    quotes = (scope.config.get("snowflake") or {}).get("quote_args", True)
    return ", ".join(
        declared(argument, DIALECT.quote(argument["name"]) if quotes else None)
        for argument in function_of(scope).arguments
    )


@builtin
def snowflake__scalar_function_body_sql(scope: NodeScope) -> str:
    """Snowflake's dollar quotes take no tag."""
    body = f"\n{scope.sql}\n"
    return text_literal(body) if "$$" in body else f"$${body}$$"


@builtin
def snowflake__scalar_function_volatility_sql(scope: NodeScope) -> str:
    if scope.config["volatility"] == "stable":
        return str(scope.call("unsupported_volatility_warning", "stable"))
    return scalar_function_volatility_sql(scope)


@builtin
def snowflake__function_copies_grants(scope: NodeScope) -> bool:
    return bool(scope.call("copy_grants"))


@builtin
def snowflake__list_function_signatures(scope: NodeScope, relation: Relation) -> list[str]:
    adapter = snowflake_of(scope)
    if not adapter.schema_exists(relation):
        return []
    name = adapter.fold(relation)[2]
    schema = relation.without_identifier()
    rows = adapter.records(f"show user functions like {like_pattern(name)} in schema {schema}")
    return [row["arguments"].partition(" RETURN ")[0] for row in rows if row["name"] == name]
