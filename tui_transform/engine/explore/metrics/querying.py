"""The rows of metrics, and what they can be grouped by."""

import re
from importlib.util import find_spec
from typing import TYPE_CHECKING, TypeVar

import msgspec
from msgspec.structs import replace

from tui_transform.engine.adapters.sandbox import require_reading
from tui_transform.engine.analysis.metrics.places import place_of_word
from tui_transform.engine.builtins.macros.limits import get_limit_sql
from tui_transform.engine.builtins.runtime import Runtime
from tui_transform.engine.builtins.scope import NodeScope
from tui_transform.engine.core.edits import TextEdit, edited
from tui_transform.engine.core.errors import Cancelled, TransformError, did_you_mean, refusal
from tui_transform.engine.core.graph.dag import Graph
from tui_transform.engine.core.manifest import Manifest
from tui_transform.engine.core.nodes import Buildable, Metric, Model, Node, SavedQuery, SemanticModel
from tui_transform.engine.core.reports.queries import CompiledSql, GroupBys, ListGroupBys, QueryMetrics, Rows
from tui_transform.engine.explore.queried_node import QueriedNode
from tui_transform.engine.explore.rows import first_rows
from tui_transform.engine.run.artifacts.semantic_manifest import Definition, is_time_spine, semantic_manifest
from tui_transform.engine.sql.table_aliases import uses_of

if TYPE_CHECKING:
    from tui_transform.engine.explore.metrics.planner import Planner

Named = TypeVar("Named", Metric, SavedQuery)

_last_planner: dict[tuple[str, str], "Planner"] = {}  # making one takes longer than most queries


def answer_about_metrics(
    runtime: Runtime, graph: Graph, query: QueryMetrics | ListGroupBys
) -> Rows | CompiledSql | GroupBys:
    planner = _planner(runtime)
    if isinstance(query, QueryMetrics):
        return _rows(planner, runtime, graph, query)
    names = [_named(runtime.manifest, Metric, name).name.lower() for name in query.metrics]
    return GroupBys(planner.group_bys(names))


def _rows(planner: "Planner", runtime: Runtime, graph: Graph, query: QueryMetrics) -> Rows | CompiledSql:
    manifest = runtime.manifest
    asked: list[Node] = [_named(manifest, Metric, name) for name in query.metrics]
    order = query.group_by
    if query.saved_query:
        saved = _named(manifest, SavedQuery, query.saved_query)
        asked.append(saved)
        order = saved.query_params["order_by"] or saved.query_params["group_by"]
    if not asked:
        raise refusal("Name a metric or a saved query.")
    used = graph.ancestors(node.unique_id for node in asked) | {node.unique_id for node in asked}
    parts: list[Node] = [manifest.nodes[key] for key in graph.topological() if key in used]
    try:
        sql = planner.sql(query, order)
    except TransformError as error:
        raise _faulty_definition(planner, manifest, parts) or error from None
    syntax = runtime.adapter.syntax
    require_reading(sql, syntax)
    if len(list(syntax.statements(sql))) != 1:
        raise refusal("A filter is one condition, with no `;` in it.")
    if query.first == 0:  # which MetricFlow takes for no limit
        sql = get_limit_sql(NodeScope(runtime), sql, 0)
    if query.explain:
        return CompiledSql(sql, [])
    try:
        return first_rows(QueriedNode(runtime, asked[0]), _deferring(runtime, sql), query)
    except Cancelled:
        raise
    except TransformError as error:
        _explain(error, runtime, sql, parts, " ".join([*query.filters, query.where]))
        raise


def _planner(runtime: Runtime) -> "Planner":
    if not find_spec("metricflow"):
        hint = "Install it with: pip install 'tui-transform[metrics]'"
        raise refusal("Metric queries need MetricFlow.", hint)
    from tui_transform.engine.analysis.metrics.validation import invalid_definitions
    from tui_transform.engine.explore.metrics.planner import Planner

    manifest = runtime.manifest
    for problem in manifest.problems:
        if isinstance(manifest.nodes.get(problem.unique_id or ""), Definition | None):
            raise problem.as_error()
    if not any(isinstance(node, Metric) for node in manifest.nodes.values()):
        raise refusal("The project has no metrics.")
    key = msgspec.json.encode(semantic_manifest(manifest), enc_hook=str).decode(), runtime.adapter.type
    if not (planner := _last_planner.get(key)):
        if problems := invalid_definitions(manifest, runtime.project):
            others = (f"{problem.location or ''}: {problem.message}" for problem in problems[1:])
            raise replace(problems[0], hint="\n".join(others) or None).as_error()
        planner = Planner(*key)
        _last_planner.clear()
        _last_planner[key] = planner
    return planner


def _named(manifest: Manifest, kind: type[Named], name: str) -> Named:
    known = {node.name.lower(): node for node in manifest.nodes.values() if isinstance(node, kind)}
    if name.lower() not in known:
        message = f"There is no {kind.resource_type.replace('_', ' ')} named '{name}'."
        raise refusal(message, did_you_mean(name.lower(), known))
    return known[name.lower()]


def _faulty_definition(planner: "Planner", manifest: Manifest, parts: list[Node]) -> TransformError | None:
    """The first that fails with nothing asked of it. `parts` has parents first."""
    for node in parts:
        try:
            if isinstance(node, Metric) and not node.type_params["is_private"]:
                planner.sql(QueryMetrics(metrics=(node.name,), group_by=("metric_time",)))
            elif isinstance(node, SavedQuery):
                planner.sql(QueryMetrics(saved_query=node.name))
        except TransformError as error:
            error.location = manifest.location(node)
            return error
    return None


def _tables_in(runtime: Runtime, sql: str) -> dict[str, QueriedNode]:
    """The nodes that the SQL reads, by the name that it gives them."""
    nodes = runtime.manifest.nodes
    models = (nodes[node.parents[0]] for node in nodes.values() if isinstance(node, SemanticModel))
    spines = (node for node in nodes.values() if isinstance(node, Model) and is_time_spine(node))
    return {
        name: QueriedNode(runtime, node)
        for node in (*models, *spines)
        if isinstance(node, Buildable) and (name := node.relation_name)
        if any(uses_of(name, sql, runtime.adapter.syntax))
    }


def _deferring(runtime: Runtime, sql: str) -> str:
    for name, table in _tables_in(runtime, sql).items() if runtime.deferred else ():
        uses = uses_of(name, sql, runtime.adapter.syntax)
        sql = edited(sql, [TextEdit(*use, table.relation.render()) for use in uses])
    return sql


def _explain(error: TransformError, runtime: Runtime, sql: str, parts: list[Node], typed: str) -> None:
    """Say which model is not built, or else which definition holds the word that the warehouse points at."""
    runtime.adapter.rollback()
    tables = _tables_in(runtime, sql).values()
    if missing := [table.node.label for table in tables if not runtime.adapter.find_relation(table.relation)]:
        error.hint = f"Build {' and '.join(missing)} first."
        return
    word = error.sql and error.offset is not None and re.match(r"(?:\w+\.)?(\w+)", error.sql[error.offset :])
    if word and word[1] not in typed:
        joined = (node for node in runtime.manifest.nodes.values() if isinstance(node, SemanticModel))
        error.location = place_of_word(runtime.manifest, runtime.project, [*parts, *joined], word[1])
