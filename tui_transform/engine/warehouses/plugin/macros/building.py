"""What dbt-core does for a materialization: the plugin's hooks, a seed's rows and Python jobs."""

import ast
import csv
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from tempfile import NamedTemporaryFile
from typing import Any

from tui_transform.engine.adapters.activity import uncancellable
from tui_transform.engine.builtins.marks.stored import accumulates, write_mark
from tui_transform.engine.builtins.materializations.seed import loading
from tui_transform.engine.builtins.registry import builtin, dispatched
from tui_transform.engine.builtins.scope import NodeScope
from tui_transform.engine.core.commands import Command
from tui_transform.engine.core.nodes import Model, Seed, Snapshot
from tui_transform.engine.seeds.agate_tables import as_seed_table
from tui_transform.engine.warehouses.plugin.context import plugin_of
from tui_transform.engine.warehouses.plugin.guards.attempts import try_guards_sql
from tui_transform.engine.warehouses.plugin.guards.seeds import prepared_seed


@dispatched
@contextmanager
def node_session(scope: NodeScope, materialization: Any) -> Iterator[None]:
    """Each batch of a microbatch model gets a connection of its own, and so a transaction."""
    adapter = plugin_of(scope)
    if scope.runtime.request.command is Command.CLONE and (other := scope.provided("defer_relation")):
        scope.sql = f"select * from {other}"  # for the view that stands in where tables cannot be cloned
    config = scope.provided("config")
    before = scope.invoke(adapter.call, adapter.instance.pre_model_hook, config)
    try:
        _prepare_guards(scope)
        yield
        if scope.window:  # so that a run that is killed leaves word of the batches to come
            write_mark(scope)
    finally:
        with uncancellable():
            scope.invoke(adapter.call, adapter.instance.post_model_hook, config, before)
    adapter.finish_node(True)


def _prepare_guards(scope: NodeScope) -> None:
    is_marked = isinstance(scope.subject, Model | Seed | Snapshot)
    if is_marked and scope.warehouse.find_relation(scope.this) is None:
        scope.call("store_mark", scope.this, "")  # one may have outlived its relation
    if accumulates(scope):
        try_guards_sql(scope)


@builtin
def load_agate_table(scope: NodeScope) -> Any:
    prepared = prepared_seed(scope)
    table = prepared.rows if prepared else loading.load_agate_table(scope)
    if table is not None:
        table.original_abspath = _file_to_upload(scope, table)
    return table


def _file_to_upload(scope: NodeScope, table: Any) -> str:
    """A plugin that uploads a seed expects its header on the first line, with the configured delimiter."""
    path = scope.runtime.project.root / scope.location.path
    delimiter = scope.config["delimiter"]
    with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
        header = [name.strip() for name in next(csv.reader(file, delimiter=delimiter), ())]
    if header == list(table.column_names):
        return str(path)
    copy = NamedTemporaryFile("w", encoding="utf-8", newline="", suffix=".csv")  # noqa: SIM115
    weakref.finalize(table, copy.close)  # which deletes it, at the latest when the process ends
    csv.writer(copy, delimiter=delimiter).writerows([table.column_names, *as_seed_table(table).rows()])
    copy.flush()
    return copy.name


@builtin
def submit_python_job(scope: NodeScope, parsed_model: Any, compiled_code: str) -> Any:
    return scope.provided("adapter")._call("submit_python_job", parsed_model, compiled_code)


@dispatched
def python_model_code(scope: NodeScope, code: str) -> str:
    """With the definition of `dbt`, which holds only the configs that the code asks for."""
    model = scope.provided("model")
    asked: dict[str, list[Any]] = {}
    for kind, method in (("config", "get"), ("meta", "meta_get")):
        calls = list(_config_calls(code, method))
        asked[f"{kind}_keys_used"] = [key for key, _ in calls]
        asked[f"{kind}_keys_defaults"] = [default for _, default in calls]
    return f"{code}\n\n{scope.call('py_script_postfix', model | {'config': model['config'] | asked})}"


def _config_calls(code: str, method: str) -> Iterator[tuple[Any, Any]]:
    for call in ast.walk(ast.parse(code)):
        match call:
            case ast.Call(
                ast.Attribute(ast.Attribute(ast.Name("dbt"), "config"), name), [ast.Constant(key), *default]
            ) if name == method:
                yield key, _literal(default[0]) if default else None


def _literal(expression: ast.expr) -> Any:
    try:
        return ast.literal_eval(expression)
    except (ValueError, TypeError):
        return None
