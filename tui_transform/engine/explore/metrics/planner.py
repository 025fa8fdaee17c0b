"""MetricFlow, as far as it turns a question into SQL. It is given no connection."""

import logging
import pkgutil
import re
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib import import_module
from textwrap import dedent
from types import SimpleNamespace
from typing import cast

from metricflow.engine.metricflow_engine import (
    MetricFlowEngine,
    MetricFlowQueryRequest,
    OutputColumnOrderMode,
)
from metricflow.engine.models import Dimension
from metricflow.protocols.sql_client import SqlClient, SqlEngine
from metricflow.sql import render
from metricflow.sql.render.sql_plan_renderer import DefaultSqlPlanRenderer
from metricflow_semantic_interfaces.type_enums.dimension_type import DimensionType
from metricflow_semantics.model.dbt_manifest_parser import parse_manifest_from_dbt_generated_manifest
from metricflow_semantics.model.semantic_manifest_lookup import SemanticManifestLookup
from msgspec.structs import replace

from tui_transform.engine.core.errors import ErrorKind, TransformError
from tui_transform.engine.core.reports.queries import GroupBy, QueryMetrics

_MESSAGE = re.compile(r"^ *Message:\n(.*?)(?=^ *(?:Query Input|Issue Location):|^Error #|\Z)", re.M | re.S)
_SUGGESTIONS = re.compile(r"Suggestions:\s*\[(.*?)\]$", re.M | re.S)
# Of a chain of tracebacks, only the first error's own line says anything.
_TRACEBACK = re.compile(
    r"^ *Got exception:\n( *)Traceback .*\n(?:\1 .*\n)*\1(?:[\w.]+: )?(.*)(?:\n\1.*)*", re.M
)
_one_at_a_time = threading.Lock()  # its caches and its numbering of aliases are shared

for _package in ("metricflow", "metricflow_semantics", "metricflow_semantic_interfaces"):
    logging.getLogger(_package).addHandler(logging.NullHandler())


class Planner:
    def __init__(self, semantic_manifest: str, warehouse: str) -> None:
        client = _client(warehouse)
        with _turn():
            lookup = SemanticManifestLookup(parse_manifest_from_dbt_generated_manifest(semantic_manifest))
            self._engine = MetricFlowEngine(lookup, client)

    def sql(self, query: QueryMetrics, usual_order: Sequence[str] = ()) -> str:
        if usual_order and not query.order:
            with suppress(TransformError):  # a fault is then told without the order, which nobody asked for
                return self.sql(replace(query, order=tuple(usual_order)))
        request = MetricFlowQueryRequest.create(
            saved_query_name=query.saved_query,
            metric_names=query.metrics or None,
            group_by_names=query.group_by or None,
            where_constraints=query.filters or None,
            order_by_names=query.order or None,
            limit=query.first,
            output_column_order_mode=OutputColumnOrderMode.INPUT_ORDER,
        )
        with _turn():
            return self._engine.explain(request).sql_statement.without_descriptions.sql

    def group_bys(self, metrics: Sequence[str]) -> list[GroupBy]:
        with _turn():
            found = self._engine.list_group_bys(list(metrics), include_derived_time_granularities=True)
        items = (
            GroupBy(
                item.dunder_name,
                "time" if item.type is DimensionType.TIME else "dimension",
                item.description or "",
            )
            if isinstance(item, Dimension)
            else GroupBy(item.name, "entity", item.description or "")
            for item in found
        )
        return list({item.name: item for item in items}.values())


def _client(warehouse: str) -> SqlClient:
    """MetricFlow names each of its renderers after the warehouse, as profiles do."""
    for module in pkgutil.iter_modules(render.__path__):
        for name, found in vars(import_module(f"{render.__name__}.{module.name}")).items():
            is_renderer = isinstance(found, type) and issubclass(found, DefaultSqlPlanRenderer)
            if is_renderer and name.lower().startswith(warehouse):
                client = SimpleNamespace(
                    sql_engine_type=SqlEngine[warehouse.upper()], sql_plan_renderer=found()
                )
                return cast(SqlClient, client)
    raise TransformError(f"MetricFlow writes no SQL for {warehouse}.", ErrorKind.RUNTIME)


@contextmanager
def _turn() -> Iterator[None]:
    with _one_at_a_time:
        try:
            yield
        except Exception as error:  # it refuses bad input with errors of many types, and with assertions
            raise TransformError(_gist(str(error)) or repr(error)) from None


def _gist(text: str) -> str:
    """Without the frames that MetricFlow draws around each of its messages."""
    messages = dict.fromkeys(dedent(message).strip() for message in _MESSAGE.findall(text) or [text])
    compact = re.sub(r"\n\s*\n", "\n", "\n".join(messages))
    compact = _TRACEBACK.sub(r"\2", compact)
    return _SUGGESTIONS.sub(lambda found: f"Suggestions: {' '.join(found[1].split()).rstrip(',')}", compact)
