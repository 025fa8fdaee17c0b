"""Replacing a function where CREATE OR REPLACE does not: with another result, or other argument types."""

from collections.abc import Callable

from tui_transform.engine.builtins import ddl
from tui_transform.engine.builtins.materializations.function import dollar_quoted, function_of
from tui_transform.engine.builtins.registry import builtin
from tui_transform.engine.builtins.scope import NodeScope
from tui_transform.engine.core.errors import ErrorKind, TransformError
from tui_transform.engine.core.relation import Relation
from tui_transform.engine.warehouses.postgres.adapter import postgres_of
from tui_transform.engine.warehouses.postgres.dialect import DIALECT, text_literal
from tui_transform.engine.warehouses.postgres.swap.catalog import GRANTEE, Link, describe
from tui_transform.engine.warehouses.postgres.swap.detaching import Detached, with_detached
from tui_transform.engine.warehouses.postgres.swap.locks import sqlstate

_PRIVILEGES = "pg_catalog.aclexplode(coalesce(p.proacl, pg_catalog.acldefault('f', p.proowner))) as held"


def _signature(scope: NodeScope, relation: Relation, types: str) -> str:
    _, schema, name = scope.warehouse.fold(relation)
    return f"{DIALECT.quote(schema)}.{DIALECT.quote(name)}({types})"


def _oid(signature: str) -> str:
    return f"pg_catalog.to_regprocedure({text_literal(signature)})"


def _label(scope: NodeScope) -> str:
    """The first line of a body, by which a later build knows the node's own overloads."""
    return f"-- tui-transform: {scope.node.unique_id!a}\n"


def _overloads(scope: NodeScope, relation: Relation, condition: str = "true") -> list[str]:
    adapter = postgres_of(scope)
    _, schema, name = adapter.fold(relation)
    rows = adapter.rows(
        "select pg_catalog.oidvectortypes(p.proargtypes) from pg_catalog.pg_proc as p\n"
        "join pg_catalog.pg_namespace as n on n.oid = p.pronamespace and p.prokind = 'f'\n"
        f"where n.nspname = {text_literal(schema)} and p.proname = {text_literal(name)} and {condition}\n"
        "order by 1"
    )
    return [_signature(scope, relation, types) for (types,) in rows]


@builtin
def postgres__list_function_signatures(scope: NodeScope, relation: Relation) -> list[str]:
    return _overloads(scope, relation)


@builtin
def postgres__scalar_function_body_sql(scope: NodeScope) -> str:
    return f"{dollar_quoted(_label(scope) + scope.sql)} language sql"


@builtin
def postgres__get_show_function_grant_sql(scope: NodeScope, relation: Relation) -> str:
    """A new function can be run by everyone, which is a grant like any other."""
    oid = _oid(_signature(scope, relation, function_of(scope).argument_types))
    return (
        f"select {GRANTEE} as grantee, held.privilege_type from pg_catalog.pg_proc as p, {_PRIVILEGES}\n"
        f"where p.oid = {oid} and held.grantee <> p.proowner and held.grantor = p.proowner"
    )


@builtin
def postgres__replace_function(scope: NodeScope, build_sql: str, relation: Relation) -> str:
    adapter = postgres_of(scope)
    with adapter.transaction():
        adapter.execute("savepoint replacing")
        try:
            ddl.send(scope, build_sql, "main")
        except TransformError as error:
            if "DROP FUNCTION" not in (error.hint or ""):  # the server's advice, in any language
                raise
            adapter.execute("rollback to savepoint replacing")
            signature = _signature(scope, relation, function_of(scope).argument_types)
            _recreate(scope, relation, signature, build_sql)
    return ""


def _recreate(scope: NodeScope, relation: Relation, signature: str, build_sql: str) -> None:
    """With the owner, grants and comment that it had."""
    adapter = postgres_of(scope)
    [(owner, comment)] = adapter.rows(
        "select proowner::regrole::text, pg_catalog.obj_description(oid, 'pg_proc')\n"
        f"from pg_catalog.pg_proc where oid = {_oid(signature)}"
    )
    grants = _grants(scope, signature)
    function = f"function {signature}"

    def create() -> None:
        ddl.send(scope, build_sql, "main")
        adapter.execute(f"alter {function} owner to {owner}")
        statements = [f"revoke all on {function} from {role}" for role in _grants(scope, signature)]
        statements += [f"grant execute on {function} to {role}{option}" for role, option in grants.items()]
        statements.append(f"comment on {function} is {text_literal(comment) if comment else 'null'}")
        adapter.execute(";\n".join(statements))

    _drop(scope, relation, signature, then=create)


def _grants(scope: NodeScope, signature: str) -> dict[str, str]:
    """For each role that may run it, how its GRANT ends."""
    rows = postgres_of(scope).rows(
        f"select {GRANTEE}, bool_or(held.is_grantable) from pg_catalog.pg_proc as p, {_PRIVILEGES}\n"
        f"where p.oid = {_oid(signature)} group by 1"
    )
    return {grantee: " with grant option" if may_grant else "" for grantee, may_grant in rows}


@builtin
def postgres__drop_former_overloads(scope: NodeScope, relation: Relation, declared: list[str]) -> str:
    """Left there, they would take the calls that suit them better, or make them ambiguous."""
    adapter = postgres_of(scope)
    current = ", ".join(f"coalesce({_oid(_signature(scope, relation, types))}, 0)" for types in declared)
    is_former = f"pg_catalog.strpos(p.prosrc, {text_literal(_label(scope))}) = 2 and p.oid not in ({current})"
    for signature in [] if adapter.is_dry_run else _overloads(scope, relation, is_former):
        try:
            _drop(scope, relation, signature)
        except TransformError as refusal:
            if refusal.kind is not ErrorKind.DATABASE or sqlstate(refusal):
                raise
            scope.warn(refusal.message, "AdapterEventWarning")
        else:
            scope.inform(f"Dropped {signature}, which '{scope.node.name}' no longer defines.")
    return ""


def _drop(
    scope: NodeScope, relation: Relation, signature: str, then: Callable[[], None] = lambda: None
) -> None:
    """Its views then call whatever has its name. What cannot be moved so refuses the change."""
    adapter = postgres_of(scope)

    def attempt(detached: Detached, links_to_namesake: list[Link]) -> str:
        links = adapter.rows(
            "select classid::oid, objid, 0, false from pg_catalog.pg_depend\n"
            f"where refclassid = 'pg_catalog.pg_proc'::regclass and refobjid = {_oid(signature)}"
        )
        detached.detach(describe(adapter, list(map(Link._make, links))))
        adapter.execute(f"drop function {signature}")
        then()
        detached.attach()
        return ""

    with adapter.transaction():
        with_detached(scope, relation, attempt).conclude()
