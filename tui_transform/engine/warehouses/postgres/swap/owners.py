"""Which dependents are the project's, and what their code says."""

from tui_transform.engine.adapters.activity import Activity, current_activity
from tui_transform.engine.adapters.relation_cache import Name
from tui_transform.engine.builtins.macros.creation import check_contract
from tui_transform.engine.builtins.materializations.tests.stored_failures import failures_relation
from tui_transform.engine.builtins.materializations.version_pointer import latest_version_pointer
from tui_transform.engine.builtins.runtime import Runtime
from tui_transform.engine.builtins.scope import NodeScope
from tui_transform.engine.core.errors import TransformError
from tui_transform.engine.core.nodes import Buildable, DataTest, Model
from tui_transform.engine.core.relation import WORKING_SUFFIXES, Relation
from tui_transform.engine.sql.read_only import all_only_read
from tui_transform.engine.warehouses.postgres.swap.catalog import Dependent

_MADE_AFRESH = ("view", "materialized_view", "table")


def relation_of(runtime: Runtime, dependent: Dependent) -> Relation:
    return runtime.adapter.dialect.relation(runtime.adapter.database, dependent.schema, dependent.table)


def owner_of(runtime: Runtime, dependent: Dependent) -> Buildable | None:
    """The node that builds it, or that left it behind under a working name."""
    owners: dict[Name, Buildable] = runtime.shared("nodes by relation", lambda: _owners(runtime))
    database, schema, name = runtime.adapter.fold(relation_of(runtime, dependent))
    names = [name, *(name.removesuffix(suffix) for suffix in WORKING_SUFFIXES)]
    return next(filter(None, (owners.get((database, schema, one)) for one in names)), None)


def _owners(runtime: Runtime) -> dict[Name, Buildable]:
    fold = runtime.adapter.fold
    owners: dict[Name, Buildable] = {}
    for node in runtime.manifest.nodes.values():
        if isinstance(node, DataTest):
            owners.setdefault(fold(failures_relation(runtime, node)), node)
        elif isinstance(node, Buildable) and node.has_table:
            owners[fold(runtime.relation_of(node))] = node
            if pointer := latest_version_pointer(NodeScope(runtime, node)):
                owners.setdefault(fold(runtime.relation_of(pointer)), node)
    return owners


def comes_back_in_this_run(runtime: Runtime, node: Buildable) -> bool:
    return node.unique_id in runtime.selected and node.materialized in _MADE_AFRESH


def query_from_code(runtime: Runtime, node: Buildable, view: Dependent) -> str | None:
    """What a build of the node would put in the view, if that takes nothing but a query."""
    if not isinstance(node, Model) or view.table.endswith(WORKING_SUFFIXES):
        return None
    scope = NodeScope(runtime, node)
    if runtime.adapter.fold(scope.this) != runtime.adapter.fold(relation_of(runtime, view)):
        return f"select * from {scope.this}"  # the pointer to its latest version
    is_partial = runtime.request.empty or runtime.request.sample
    if is_partial or node.config.get("sql_header") or node.materialized != view.kind.replace(" ", "_"):
        return None
    assert runtime.compile
    with _only_reading(scope):
        runtime.compile(scope)
        check_contract(scope, scope.sql)
    return scope.syntax.without_final_semicolon(scope.sql)


def _only_reading(scope: NodeScope) -> Activity:
    """The template runs in the middle of another node's transaction, which it must not write in or end."""
    outer = current_activity.get()

    def announce(script: str) -> str:
        if not all_only_read(script, scope.syntax):
            raise TransformError("Its template does more than read.")
        return outer.announce(script) if outer else script

    return Activity(scope.runtime.cancellation, announce)
