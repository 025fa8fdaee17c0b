"""A model whose SQL names its own relation by hand would replace the rows that it reads."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from tui_transform.engine.builtins.scope import NodeScope
from tui_transform.engine.core.errors import TransformError
from tui_transform.engine.core.nodes import Model
from tui_transform.engine.core.relation import PARTS, Policy, Relation, quote_identifier
from tui_transform.engine.core.sql_text import GAP, NAME

# Brackets, and the words and commas that say whether a table comes next.
_LANDMARK = (
    rf"(?P<call>\b(?:extract|trim|substring|overlay){GAP}\()|[(\[{{,}}\])]|\bdistinct{GAP}from\b"
    r"|(?<![.$])\b(?:from|join|select|where|group|order|window|qualify|connect|union|intersect|except)\b"
)
_TABLE = re.compile(rf"{GAP}({NAME}(?:\.{NAME}){{0,2}}+)(?!{GAP}\()", re.DOTALL)
_REDIRECTS_NAMES = re.compile(r"\b(?:use|search_path|temp|temporary)\b", re.IGNORECASE)


def refuse_reading_itself(scope: NodeScope) -> None:
    """Through `this` it is meant. Through a source, it was refused before the run."""
    node = scope.node
    is_rebuilt = isinstance(node, Model) and node.language == "sql" and node.materialized in ("table", "view")
    if not is_rebuilt or node.alias.lower() not in scope.sql.lower() or scope.has_read(frozenset({"this"})):
        return
    for table in _tables_read(scope):
        parts = re.findall(NAME, table[1])
        if parts[-1].strip('"').lower() != node.alias.lower():
            continue
        if not (len(parts) == 1 and _may_be_cte(scope, node.alias, table.start(1))) and _is_own(scope, parts):
            raise TransformError(
                f"'{node.name}' would overwrite {node.relation_name}, which it reads.",
                hint="Give it another name, alias or schema. If it is meant, read {{ this }}.",
                sql=scope.sql,
                offset=table.start(1),
            )


def _tables_read(scope: NodeScope) -> Iterator[re.Match[str]]:
    clauses = [""]  # one for each open bracket; "call" where FROM is part of a function's arguments
    for match in scope.syntax.find(_LANDMARK, scope.sql):
        mark = match[0].lower()
        if mark[-1] in "([{":
            clauses.append("call" if match["call"] else "")
        elif mark in ")]}":
            clauses = clauses[:-1] or [""]
        elif clauses[-1] != "call" and not mark.startswith("distinct"):
            clauses[-1] = clauses[-1] if mark == "," else mark
            if clauses[-1] in ("from", "join") and (table := _TABLE.match(scope.sql, match.end())):
                yield table


def _may_be_cte(scope: NodeScope, name: str, offset: int) -> bool:
    """Inside a CTE that is not recursive, its own name means the table."""
    sql, syntax = scope.sql, scope.syntax
    head = (
        rf"""(?<![\w$])"?{re.escape(name)}"?{GAP}(?:\([^()]*+\){GAP})?"""
        rf"as{GAP}(?:not{GAP})?(?:materialized{GAP})?\("
    )
    bodies = (range(cte.end(), syntax.after_closing(sql, cte.end())) for cte in syntax.find(head, sql))
    return any(offset not in body for body in bodies) or any(syntax.find(r"\brecursive\b", sql))


def _is_own(scope: NodeScope, parts: list[str]) -> bool:
    warehouse = scope.warehouse
    if not warehouse.find_relation(scope.this):
        return False
    if len(parts) < len(PARTS):
        if _REDIRECTS_NAMES.search(f"{scope.config.get('pre-hook')} {scope.config.get('sql_header')}"):
            return False  # they have yet to run, and the name may then mean another table
        if not (rows := warehouse.execute("select current_database(), current_schema()", fetch=True).rows):
            return False  # a dry run may read none
        database, schema = (quote_identifier(str(part)) for part in rows[0])
        if len(parts) == 1:
            parts = [database, schema, *parts]
        elif warehouse.find_relation(_relation(scope, [database, *parts])):
            parts = [database, *parts]
        else:  # the first of two parts can also be a database
            parts = [parts[0], schema, parts[1]]
    return warehouse.fold(_relation(scope, parts)) == warehouse.fold(scope.this)


def _relation(scope: NodeScope, parts: list[str]) -> Relation:
    names = {field: part.strip('"') for field, part in zip(PARTS, parts, strict=True)}
    return replace(scope.this, quote_policy=Policy(*(part[0] == '"' for part in parts)), **names)
