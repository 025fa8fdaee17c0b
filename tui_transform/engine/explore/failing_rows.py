"""The rows behind a failed test.

The built-in generic tests select only keys or counts, so their conditions are applied to whole rows here.
"""

from msgspec.structs import replace

from tui_transform.engine.builtins.materializations.tests.generic_test_call import render_arguments
from tui_transform.engine.builtins.scope import NodeScope
from tui_transform.engine.core.errors import refusal
from tui_transform.engine.core.nodes import DataTest, Json
from tui_transform.engine.core.reports.queries import FailingRows, Rows
from tui_transform.engine.explore.queried_node import QueriedNode
from tui_transform.engine.explore.rows import first_rows
from tui_transform.engine.sql.ctes import top_level_ctes

# The column of each test's own result that holds the offending values.
_FAILING_VALUE = {
    "unique": "unique_field",
    "accepted_values": "value_field",
    "relationships": "from_field",
    "not_null": None,
}


def failing_rows(queried: QueriedNode, query: FailingRows) -> Rows:
    test = queried.node
    if not isinstance(test, DataTest):
        raise refusal(f"{test.label} is not a data test.")
    sql = queried.query()
    order = None
    if arguments := _built_in_arguments(queried.scope, test):
        sql = _whole_rows(queried.scope, test, sql, arguments)
        order = arguments["column_name"]  # so that duplicates lie together
    return first_rows(queried, sql, replace(query, count=True), order)


def _built_in_arguments(scope: NodeScope, test: DataTest) -> Json | None:
    metadata = test.test_metadata
    if not metadata or metadata.namespace not in (None, "dbt") or metadata.name not in _FAILING_VALUE:
        return None
    overridden = not scope.is_dbts(f"test_{metadata.name}")
    return None if overridden else render_arguments(scope, metadata.kwargs, scope.location)


def _whole_rows(scope: NodeScope, test: DataTest, sql: str, arguments: Json) -> str:
    assert test.test_metadata
    column = arguments["column_name"]
    value = _FAILING_VALUE[test.test_metadata.name]
    ctes = list(top_level_ctes(sql, scope.syntax))  # of ephemeral models, which the outer query needs too
    end = ctes[-1].end if ctes else 0
    condition = f"in (select {value} from (\n{sql[end:]}\n) as failing)" if value else "is null"
    return f"{sql[:end]}\nselect * from {arguments['model']}\nwhere ({column}) {condition}"
