"""The plugin's own adapter object, set up as dbt-core would set it up."""

from collections.abc import Callable, Mapping
from contextvars import ContextVar
from types import SimpleNamespace
from typing import Any

from dbt.adapters.base.relation import EventTimeFilter
from dbt.adapters.contracts.connection import AdapterResponse, QueryComment
from dbt.adapters.exceptions import InvalidConnectionError
from dbt.adapters.factory import FACTORY
from dbt_common.clients.agate_helper import empty_table
from dbt_common.exceptions import CompilationError, DbtBaseException, DbtDatabaseError
from msgspec.structs import asdict

from tui_transform.engine.builtins.context.project_view import project_view
from tui_transform.engine.builtins.query_comment import comment_settings
from tui_transform.engine.builtins.runtime import Runtime
from tui_transform.engine.core.errors import ErrorKind, NeedsWarehouse, TransformError, refusal
from tui_transform.engine.core.relation import Policy
from tui_transform.engine.core.time_windows import OpenWindow
from tui_transform.engine.warehouses.plugin.dbt_side.describing import imported
from tui_transform.engine.warehouses.plugin.dbt_side.events import LOCKS, enter_dbt
from tui_transform.engine.warehouses.plugin.errors import PluginError
from tui_transform.engine.warehouses.plugin.sandbox import before_connection_is_used

# We render the comment. The plugin still places it, since some statements take none, or makes labels of it.
_COMMENT = "{{- node.query_comment if node else '' -}}"
_CATALOG_KEYS = ("external_volume", "table_format", "file_format", "catalog_database")
_listed: ContextVar[dict[Any, Any] | None] = ContextVar("listed", default=None)


def new_instance(
    credentials: Any,
    quoting: Policy,
    runtime: Runtime | None,
    run_macro: Callable[..., Any],
    before_statement: Callable[[str], str],
) -> Any:
    """`before_statement` sees all SQL, and gives what may be sent. `debug` has no runtime."""
    kind = credentials.type
    instance = imported(kind).adapter(_config(credentials, quoting, runtime), LOCKS)
    connections = instance.connections
    connections.set_query_header({})
    for name in ("execute", "add_query"):
        if hasattr(connections, name):
            setattr(connections, name, _checked(getattr(connections, name), before_statement))
    connections.get_thread_connection = _unless_withheld(connections.get_thread_connection)
    instance.list_relations_without_caching = _unless_listed(instance.list_relations_without_caching)
    instance.execute_macro = _raising_theirs(run_macro)
    for catalog in runtime.project.catalogs if runtime else ():
        instance.add_catalog_integration(_integration(catalog))
    FACTORY.adapters[kind] = instance
    return instance


def _config(credentials: Any, quoting: Policy, runtime: Runtime | None) -> SimpleNamespace:
    if runtime:
        settings = vars(project_view(runtime)) | {"flags": runtime.project.flags}
    else:
        settings = {"project_name": "debug", "threads": 1, "flags": {}, "cli_vars": {}, "version": None}
        settings |= {"args": SimpleNamespace(), "vars": SimpleNamespace(vars={})}
    comment = comment_settings(runtime) if runtime else {}
    own = {
        "credentials": credentials,
        "quoting": asdict(quoting),
        "query_comment": QueryComment(_COMMENT, comment.get("append"), bool(comment.get("job-label"))),
        "log_cache_events": False,
        # Threads of the plugin's making would have no scope for macros, and could not be cancelled.
        "args": SimpleNamespace(**vars(settings["args"]), single_threaded=True),
    }
    return SimpleNamespace(**settings | own)


def _integration(catalog: Mapping[str, Any]) -> SimpleNamespace:
    """The write integration in use, from an entry of catalogs.yml. Models know it by the catalog's name."""
    offered = catalog.get("write_integrations") or []
    wanted = catalog.get("active_write_integration")
    active = [one for one in offered if wanted in (None, one.get("name"))]
    if len(active) != 1:
        raise refusal(f"In catalogs.yml, '{catalog.get('name')}' needs exactly one active write integration.")
    fields = dict.fromkeys(_CATALOG_KEYS) | {"adapter_properties": {}} | active[0]
    return SimpleNamespace(**fields | {"name": catalog["name"], "catalog_name": catalog["name"]})


def _checked(send: Callable[..., Any], before: Callable[[str], str]) -> Callable[..., Any]:
    return lambda sql, *args, **kwargs: send(before(sql), *args, **kwargs)


def empty_answer(method: str, connection: Any) -> tuple[Any, Any]:
    """What `execute` or `add_query` gives for a statement that was not sent."""
    if method == "execute":
        return AdapterResponse("OK"), empty_table()
    return connection, SimpleNamespace(description=(), fetchall=list)


def _unless_withheld(find: Callable[[], Any]) -> Callable[[], Any]:
    def get_thread_connection() -> Any:
        before_connection_is_used()
        return find()

    return get_thread_connection


def _raising_theirs(run_macro: Callable[..., Any]) -> Callable[..., Any]:
    """Plugins catch the errors of macros by dbt's classes, as when they list a schema that is missing."""

    def execute_macro(*args: Any, **kwargs: Any) -> Any:
        try:
            return run_macro(*args, **kwargs)
        except TransformError as ours:
            theirs = ours.original if isinstance(ours, PluginError) else CompilationError(ours.message)
            raise theirs from ours

    return execute_macro


def fill_cache(instance: Any, schemas: list[Any], listed: dict[Any, Any]) -> None:
    """In the plugin's way, which may note which views a drop takes along, but from listings that we have."""
    token = _listed.set(listed)
    try:
        instance.set_relations_cache(schemas)
    finally:
        _listed.reset(token)


def _unless_listed(ask: Callable[[Any], Any]) -> Callable[[Any], Any]:
    def list_relations_without_caching(schema_relation: Any) -> Any:
        known = (_listed.get() or {}).get((schema_relation.database, schema_relation.schema))
        return ask(schema_relation) if known is None else known

    return list_relations_without_caching


def time_filter(event_time: str, window: OpenWindow) -> Any:
    return EventTimeFilter(field_name=event_time, start=window[0], end=window[1])


def call_unconnected(function: Callable[[], Any]) -> Any:
    """While parsing, or compiling offline."""
    enter_dbt()
    try:
        return function()
    except InvalidConnectionError:
        raise NeedsWarehouse from None
    except Exception as error:  # the plugin's code can raise anything
        raise translated(error, None) from None


def translated(error: Exception, sql: str | None) -> TransformError:
    """`sql` is the statement that was under way, if any."""
    cause: BaseException | None = error
    while cause and not isinstance(cause, TransformError):
        cause = cause.__cause__
    if isinstance(cause, TransformError):  # ours, on its way through the plugin
        return cause
    if isinstance(error, CompilationError) or not (sql or isinstance(error, DbtBaseException)):
        return PluginError(error, ErrorKind.COMPILATION, None)
    is_refusal = sql or isinstance(error, DbtDatabaseError)
    return PluginError(error, ErrorKind.DATABASE if is_refusal else ErrorKind.RUNTIME, sql)
