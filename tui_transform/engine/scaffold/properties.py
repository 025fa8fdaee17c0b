"""A node's entry in YAML: its columns, and tests on them."""

import re
from collections import Counter

from tui_transform.engine.builtins.macros.limits import get_limit_sql
from tui_transform.engine.core.errors import refusal
from tui_transform.engine.core.nodes import Buildable, ColumnInfo, DataTest, Json, Model, Source
from tui_transform.engine.core.reports.scaffolds import AddTest
from tui_transform.engine.explore.queried_node import QueriedNode
from tui_transform.engine.explore.summaries import stored_name
from tui_transform.engine.scaffold.columns import RealColumn, columns_of
from tui_transform.engine.scaffold.draft import Draft
from tui_transform.engine.scaffold.names import jinja_text

MAX_ACCEPTED_VALUES = 50
_SAFE_IN_QUOTES = re.compile(r"[^'\\(){}\n\r]*")  # of any other value, dbt would make SQL or a call


class Entry:
    """Where a node is described, or is to be."""

    def __init__(self, draft: Draft, node: Buildable | Source) -> None:
        if node.package_name != draft.manifest.project_name:
            raise refusal(f"{node.label} belongs to the package {node.package_name}, which is left as it is.")
        self._draft = draft
        self._node = node
        self._documented = {draft.manifest.unquoted(name): column for name, column in node.columns.items()}
        self._steps: list[tuple[str, Json]] = [(f"{node.resource_type}s", {"name": jinja_text(node.name)})]
        if isinstance(node, Source):
            self._steps = [("sources", {"name": jinja_text(node.source_name)}), ("tables", self._steps[0][1])]
        elif isinstance(node, Model) and node.is_versioned:
            self._steps.append(("versions", {"v": node.version}))
        place = draft.manifest.property_locations.get(node.unique_id)
        self.is_new = place is None
        self.path = place.path if place else draft.layout.properties_file(node)

    def documented(self, column: str, among: list[RealColumn] | None = None) -> ColumnInfo | None:
        """Case counts only if it tells two of the node's columns apart."""
        others = {other.name.text for other in among or ()}
        alike = (name for name in self._documented if name.lower() == column.lower() and name not in others)
        return self._documented.get(column if column in self._documented else next(alike, ""))

    def add(self, fields: Json) -> None:
        self._add(self._steps, fields)

    def add_test(self, column: Json, test: object) -> None:
        """A column that all versions of a model share is tested where it is described."""
        draft = self._draft
        steps = self._steps
        section, identity = steps[0]
        holder = outer = draft.entry(self.path, section, identity["name"])
        if steps[1:]:
            holder = draft.item(outer, *steps[1])
        written = draft.item(holder, "columns", column)
        if not written and (shared := draft.item(outer, "columns", column)):
            steps = steps[:1]
            written = shared
        keys = [key for key in ("data_tests", "tests") if key in written]
        keys.sort(key=lambda key: not written[key])
        used = Counter(re.findall(r"(?m)^\s+((?:data_)?tests):", draft.text(self.path)))
        key = next(iter([*keys, *dict(used.most_common())]), "data_tests")
        self._add(steps, {"columns": [column | {key: [test]}]})

    def _add(self, steps: list[tuple[str, Json]], fields: Json) -> None:
        for key, identity in reversed(steps):
            fields = {key: [identity | fields]}
        self._draft.add(self.path, fields)
        self._draft.unique_ids.append(self._node.unique_id)


def add_yaml(draft: Draft, node: Buildable | Source) -> None:
    entry = Entry(draft, node)
    columns = columns_of(draft, node)
    with_types = (
        isinstance(node, Source)
        or bool((node.config.get("contract") or {}).get("enforced"))
        or any(column.data_type for column in node.columns.values())
        or draft.has_types_as_a_rule
    )
    if missing := [column for column in columns if not entry.documented(column.name.text, columns)]:
        listed = [column.entry(with_types) | {"description": ""} for column in missing]
        entry.add(({"description": ""} if entry.is_new else {}) | {"columns": listed})
    else:
        draft.notes.append(f"{entry.path} lists every column of {node.label} already.")


def add_test(
    draft: Draft, node: Buildable | Source, query: AddTest, parent: Buildable | Source | None
) -> None:
    entry = Entry(draft, node)
    documented = entry.documented(query.column)
    if _has_test(draft, node, query):
        draft.notes.append(f"{query.column} has the test {query.test} already.")
        return
    test: object = query.test
    if query.test == "accepted_values":
        test = _with_arguments(draft, query.test, _present_values(draft, node, query.column))
    elif parent and query.parent:
        field = _column(draft, parent, query.parent[1]).name.sql(draft.adapter.dialect)
        test = _with_arguments(draft, query.test, {"to": _call(draft, parent), "field": jinja_text(field)})
    if documented:
        entry.add_test({"name": jinja_text(documented.name)}, test)
    else:
        entry.add_test(_column(draft, node, query.column).entry(with_type=False), test)


def _has_test(draft: Draft, node: Buildable | Source, query: AddTest) -> bool:
    tests = (draft.manifest.nodes[id] for id in draft.open_project.graph.children[node.unique_id])
    return any(
        isinstance(test, DataTest)
        and test.test_metadata
        and test.test_metadata.name == query.test
        and test.attached_node in (node.unique_id, None)
        and draft.adapter.dialect.bare_name(test.column_name or "") == query.column.lower()
        and (query.parent is None or query.parent[0] in test.parents)
        for test in tests
    )


def _column(draft: Draft, node: Buildable | Source, name: str) -> RealColumn:
    columns = {column.name.text: column for column in columns_of(draft, node)}
    return columns[stored_name(name, list(columns), f"{node.label} has no column")]


def _with_arguments(draft: Draft, test: str, arguments: Json) -> Json:
    is_nested = draft.runtime.project.flags.get("require_generic_test_arguments_property", True)
    return {test: {"arguments": arguments} if is_nested else arguments}


def _call(draft: Draft, node: Buildable | Source) -> str:
    if isinstance(node, Source):
        return f"source({node.source_name!r}, {node.name!r})"
    package = "" if node.package_name == draft.manifest.project_name else f"{node.package_name!r}, "
    is_old = isinstance(node, Model) and node.is_versioned and not node.is_latest_version
    version = f", v={node.version!r}" if isinstance(node, Model) and is_old else ""
    return f"ref({package}{node.name!r}{version})"


def _present_values(draft: Draft, node: Buildable | Source, name: str) -> Json:
    dialect = draft.adapter.dialect
    column = _column(draft, node, name).name.sql(dialect)
    queried = QueriedNode(draft.runtime, node)
    with queried.locating():
        rows = queried.query() if isinstance(node, Model) and queried.is_sql else queried.stored_rows()
        sql = f"select distinct {column} from (\n{rows}\n) as tested where {column} is not null"
        found = draft.adapter.execute(get_limit_sql(queried.scope, sql, MAX_ACCEPTED_VALUES + 1), fetch=True)
    values = [value for (value,) in found.rows]
    if not 0 < len(values) <= MAX_ACCEPTED_VALUES:
        raise refusal(f"{name} has {f'over {MAX_ACCEPTED_VALUES}' if values else 'no'} values to accept.")
    if not all(isinstance(value, str | int) for value in values):
        raise refusal(f"Only text, whole numbers and booleans can be listed, and {name} holds none of these.")
    values.sort()
    if not isinstance(values[0], str):
        return {"values": values, "quote": False}
    if all(map(_SAFE_IN_QUOTES.fullmatch, values)):
        return {"values": values}
    return {"values": [jinja_text(dialect.text_literal(value)) for value in values], "quote": False}
