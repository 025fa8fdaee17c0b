"""A model whose SQL names its own relation by hand would replace the rows that it reads."""

from collections.abc import Iterator

from msgspec.structs import replace

from tui_transform.engine.builtins.scope import NodeScope
from tui_transform.engine.core.errors import TransformError
from tui_transform.engine.core.nodes import Model
from tui_transform.engine.core.relation import PARTS, Policy, Relation
from tui_transform.engine.run.guards.collisions import replaces_its_table
from tui_transform.engine.sql.ctes import ctes_named
from tui_transform.engine.sql.references import references
from tui_transform.engine.sql.statements import read_create
from tui_transform.engine.templating.macros import PythonMacro

_PATH_SETTINGS = ("search_path", "schema")
_CHECKED = ("table", "view", "incremental")


def refuse_reading_itself(scope: NodeScope) -> None:
    """A pre-hook can change what a name means, so the check follows those."""
    node = scope.node
    is_checked = isinstance(node, Model) and node.language == "sql" and node.materialized in _CHECKED
    if not is_checked or node.alias.lower() not in scope.sql.lower():
        return
    if not scope.syntax.may_name(scope.sql, node.alias) or not replaces_its_table(scope):
        return
    may_be_meant = scope.has_read(frozenset({"this"}))
    is_ours = isinstance(scope.runtime.macros.materialization(node.materialized), PythonMacro)
    if is_ours and scope.config.get("pre-hook"):
        scope.after_pre_hooks = lambda: _check(scope, may_be_meant)
    else:
        _check(scope, may_be_meant)


def _check(scope: NodeScope, may_be_meant: bool) -> None:
    """A name that comes from `this` is meant. One that the file spells out never is."""
    node = scope.node
    syntax = scope.syntax
    alias = node.alias.lower()
    tables = references(scope.sql, syntax).tables
    namesakes = [name for name in tables if name.parts[-1].unquoted.lower() == alias]
    if namesakes and may_be_meant:
        typed = {name.text for name in references(node.raw_code, syntax).tables}
        namesakes = [name for name in namesakes if name.text in typed]
    for name in namesakes:
        parts = [part.text for part in name.parts]
        if not (len(parts) == 1 and _may_be_cte(scope, name.start)) and _is_own(scope, parts):
            raise TransformError(
                f"'{node.name}' would overwrite {node.relation_name}, which it reads.",
                hint="Give it another name, alias or schema. If it is meant, read {{ this }}.",
                sql=scope.sql,
                offset=name.start,
            )


def _may_be_cte(scope: NodeScope, offset: int) -> bool:
    """Inside a CTE that is not recursive, its own name means the table."""
    ctes = ctes_named(scope.node.alias, scope.sql, scope.syntax)
    return any(not cte.start < offset < cte.end for cte in ctes) or scope.syntax.has(scope.sql, "recursive")


def _is_own(scope: NodeScope, parts: list[str]) -> bool:
    warehouse = scope.warehouse
    if len(parts) > len(PARTS) or not warehouse.find_relation(scope.this):
        return False
    if len(parts) < len(PARTS) and _header_redirects(scope):
        return False
    meant = next((one for one in _meanings(scope, parts) if warehouse.find_relation(one)), None)
    return meant is not None and warehouse.fold(meant) == warehouse.fold(scope.this)


def _header_redirects(scope: NodeScope) -> bool:
    """It is sent with the model's statement, so the session cannot be asked in between."""
    syntax = scope.syntax
    for _, statement in syntax.statements(str(scope.config.get("sql_header") or "")):
        reader = syntax.read(statement)
        if reader.take("use") or (reader.take("set") and reader.seek(*_PATH_SETTINGS, "=") in _PATH_SETTINGS):
            return True
        create = read_create(statement, syntax)
        if (
            create
            and create.is_temporary
            and create.name.parts[-1].unquoted.lower() == scope.node.alias.lower()
        ):
            return True
    return False


def _meanings(scope: NodeScope, parts: list[str]) -> Iterator[Relation]:
    """The relations that a name can stand for, in the order in which the warehouse tries them."""
    if len(parts) == len(PARTS):
        yield _relation(scope, parts)
        return
    if len(parts) == 1 and scope.call("has_temporary_relation", scope.dialect.unquote(parts[0])):
        return
    for place in scope.call("get_search_path"):
        database, schema = map(scope.dialect.quote, place)
        if len(parts) == 1:
            yield _relation(scope, [database, schema, *parts])
        else:  # the first of two parts can also be a database
            yield _relation(scope, [database, *parts])
            yield _relation(scope, [parts[0], schema, parts[1]])


def _relation(scope: NodeScope, parts: list[str]) -> Relation:
    names = {field: scope.dialect.unquote(part) for field, part in zip(PARTS, parts, strict=True)}
    quoting = Policy(*(part[0] == scope.dialect.quote_character for part in parts))
    return replace(scope.this, quote_policy=quoting, **names)
