"""Which of a query's names are wrong, and how to say so."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from sqlglot import exp

from tui_transform.engine.analysis.check.nearest import nearest
from tui_transform.engine.analysis.check.queries import Bound
from tui_transform.engine.analysis.check.source_places import offset_of
from tui_transform.engine.analysis.columns.binding import visible
from tui_transform.engine.analysis.columns.inputs import may_be_keyword
from tui_transform.engine.analysis.columns.tables import NodeTable, Table
from tui_transform.engine.analysis.columns.uses import Use
from tui_transform.engine.core.reports.findings import Rule


class Mistake(NamedTuple):
    word: exp.Expr
    rule: Rule
    message: str
    suggestion: str | None = None


class Mistakes:
    def __init__(self, bound: Bound) -> None:
        self._bound = bound
        self._dialect = bound.query.runtime.adapter.dialect
        self._tree = bound.query.tree or exp.Null()

    def all(self) -> list[Mistake]:
        """Without those that only follow from an earlier one, which passed a wrong name on."""
        doubted = [use for use in self._bound.uses if use.binding.state not in ("found", "maybe", "row")]
        found = [*filter(None, map(self._of_use, doubted)), *self._of_tables()]
        found.sort(key=lambda mistake: offset_of(mistake.word) or 0)
        kept = []
        wrong = set[str]()
        for mistake in found:
            if offset_of(mistake.word) is not None and (mistake.suggestion or "").lower() not in wrong:
                kept.append(mistake)
                wrong.add(mistake.word.name.lower())
        return kept

    def _of_use(self, use: Use) -> Mistake | None:
        word = use.word
        name = word.name
        scope = use.scope
        if not use.name.certain or self._is_no_column(use):
            return None
        if use.binding.state == "ambiguous":
            if not self._dialect.refuses_ambiguity:
                return None
            tables = [
                alias or "a subquery" for alias, table in scope.tables.items() if table.has(name.lower())
            ]
            return Mistake(
                word, "ambiguous-column", f"'{name}' is ambiguous: it is in {' and '.join(tables)}."
            )
        aliases = dict(reversed(list(visible(scope))))
        if use.binding.state == "no table":
            having = [alias for alias, table in aliases.items() if table.has(use.name.parts[1])]
            suggestion = nearest(name, having or aliases) or (having[0] if len(having) == 1 else None)
            return Mistake(word, "unknown-table", f"There is no table '{name}' here.", suggestion)
        table = use.binding.table
        assert table
        names = [output.name for output in table.outputs if output]
        where = self._described(table, scope.tables)
        if use.binding.part == 0 and use.role != "joined":
            if name.lower() in scope.aliases and not self._dialect.reads_aliases and use.role != "selected":
                where += ", and an alias of the select list cannot be read here"
            own = word.find_ancestor(exp.Alias)
            names += [
                item.alias
                for alias, item in scope.aliases.items()
                if item is not own and alias != name.lower()
            ]
        message = f"There is no column '{name}'{where}."
        return Mistake(word, "unknown-column", message, nearest(name, names))

    def _is_no_column(self, use: Use) -> bool:
        name = use.word.name.lower()
        is_bare = use.binding.part == 0
        # In a dialect that sqlglot does not know, any bare word may be a keyword.
        if re.fullmatch(self._dialect.hidden_columns, name) or (is_bare and not self._dialect.name):
            return True
        return is_bare and (
            may_be_keyword(use.word) or (not use.name.parts[1:] and name in self._other_names)
        )

    @cached_property
    def _other_names(self) -> set[str]:
        """Those of CTEs, and of aliases inside expressions, which some warehouses let a query read."""
        inner = (
            one for one in self._tree.find_all(exp.Alias) if not isinstance(one.parent, exp.Select | exp.Star)
        )
        return {one.alias.lower() for one in (*self._tree.find_all(exp.CTE), *inner)}

    def _described(self, table: Table, by_alias: dict[str, Table]) -> str:
        exact = {alias: one for alias, one in by_alias.items() if one is table}
        nodes = self._bound.query.runtime.manifest.nodes
        names = [
            nodes[one.unique_id].label if isinstance(one, NodeTable) and one.unique_id in nodes else alias
            for alias, one in (exact or by_alias).items()
        ]
        return f" in {' or '.join(dict.fromkeys(names))}" if names and all(names) else " here"

    def _of_tables(self) -> Iterator[Mistake]:
        """The warehouse may have any table, but hardly one named nearly as a CTE that nothing reads."""
        bare = [table for table in self._bound.reader.unknown_tables if len(table.parts) == 1]
        if not bare:
            return
        read = {table.name.lower() for table in self._tree.find_all(exp.Table)}
        unread = [cte for cte in self._tree.find_all(exp.CTE) if cte.alias.lower() not in read]
        for table in bare:
            start = offset_of(table.this) or 0
            earlier = (cte for cte in unread if (offset_of(cte.args["alias"].this) or 0) < start)
            names = [cte.alias for cte in earlier if not any(one is table for one in cte.find_all(exp.Table))]
            if suggestion := nearest(table.name, names, 0.85):
                yield Mistake(table.this, "unknown-table", f"There is no CTE '{table.name}'.", suggestion)
