"""A model whose SQL names its own relation by hand would replace the rows that it reads."""

import re
from collections.abc import Iterator

from tui_transform.engine.builtins.scope import NodeScope
from tui_transform.engine.core.errors import TransformError
from tui_transform.engine.core.nodes import Model
from tui_transform.engine.core.sql_text import GAP, NAME

# The first two branches use up the FROMs that no table follows.
_READ = (
    rf"\b(?:extract|trim|substring|overlay){GAP}\([^()]*?\bfrom\b|\bdistinct{GAP}from\b"
    rf"|\b(?:from|join)\b{GAP}(?P<table>{NAME}(?:\.{NAME}){{0,2}}+)(?!{GAP}\()"
)


def refuse_reading_itself(scope: NodeScope) -> None:
    """Through `this` it is meant. Through a source, it was refused before the run."""
    node, adapter = scope.node, scope.runtime.adapter
    is_rebuilt = isinstance(node, Model) and node.language == "sql" and node.materialized in ("table", "view")
    if not is_rebuilt or node.alias.lower() not in scope.sql.lower() or scope.has_read(frozenset({"this"})):
        return
    own = [part.lower() for part in adapter.fold(scope.this)]
    for offset, parts in _tables_read(scope):
        named = parts[-1] == own[-1] and not (len(parts) == 1 and _may_be_cte(scope, parts[0], offset))
        if named and scope.warehouse.find_relation(scope.this) and _completed(scope, parts) == own:
            raise TransformError(
                f"'{node.name}' would overwrite {node.relation_name}, which it reads.",
                hint="Give it another name, alias or schema. If it is meant, read {{ this }}.",
                sql=scope.sql,
                offset=offset,
            )


def _tables_read(scope: NodeScope) -> Iterator[tuple[int, list[str]]]:
    for match in scope.syntax.find(_READ, scope.sql):
        if table := match["table"]:
            yield match.start("table"), [part.strip('"').lower() for part in re.findall(NAME, table)]


def _may_be_cte(scope: NodeScope, name: str, offset: int) -> bool:
    """Inside a CTE that is not recursive, its own name means the table."""
    sql, syntax = scope.sql, scope.syntax
    head = rf"""(?<![\w$])"?{re.escape(name)}"?{GAP}(?:\([^()]*+\){GAP})?(?:as|using)\b[\w\s]*\("""
    bodies = (range(cte.end(), syntax.after_closing(sql, cte.end())) for cte in syntax.find(head, sql))
    return any(offset not in body for body in bodies) or any(syntax.find(r"\brecursive\b", sql))


def _completed(scope: NodeScope, parts: list[str]) -> list[str]:
    if len(parts) == 3:
        return parts
    rows = scope.warehouse.execute("select current_database(), current_schema()", fetch=True).rows
    return [str(part).lower() for row in rows for part in row[: 3 - len(parts)]] + parts
