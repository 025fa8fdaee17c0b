"""A dry run through a plugin: reads are sent, and every other statement or method is only shown."""

import threading
from collections.abc import Callable
from typing import Any, cast

from tui_transform.engine.adapters.activity import current_activity
from tui_transform.engine.adapters.column import Column
from tui_transform.engine.adapters.dry_run_state import Drafts, node_state
from tui_transform.engine.builtins import ddl
from tui_transform.engine.builtins.scope import NodeScope
from tui_transform.engine.core.events import SqlSent
from tui_transform.engine.core.relation import Relation
from tui_transform.engine.sql.read_only import all_only_read
from tui_transform.engine.warehouses.plugin.adapter import PluginAdapter
from tui_transform.engine.warehouses.plugin.context import CONTEXT_NAMES, PluginTemplateAdapter
from tui_transform.engine.warehouses.plugin.dbt_side.loaded import empty_answer
from tui_transform.engine.warehouses.plugin.sandbox import ConnectionWithheld, only_looking, writes

_TRANSACTIONS = ("begin", "commit")


def _node_scope() -> NodeScope | None:
    activity = current_activity.get()
    return cast(NodeScope, activity.scope()) if activity and activity.scope else None


def _show(text: str) -> None:
    if scope := _node_scope():
        scope.runtime.emit(SqlSent(scope.subject.unique_id if scope.subject else None, text))


class _TemplateAdapter(PluginTemplateAdapter):
    """A method can reach its warehouse without SQL, so only one whose name says that it reads is let."""

    def _call(self, name: str, /, *args: Any, **kwargs: Any) -> Any:
        adapter = cast(DryAdapter, self._adapter)
        if not self._scope.execute:
            return super()._call(name, *args, **kwargs)
        if name == "get_columns_in_relation":
            return adapter.columns(*args, *kwargs.values())
        if name == "get_missing_columns":
            new, old = map(adapter.columns, (*args, *kwargs.values()))
            return [column for column in new if column.name not in {one.name for one in old}]
        if not writes(name):
            try:
                return adapter.call(only_looking(name)(getattr(adapter.instance, name)), *args, **kwargs)
            except ConnectionWithheld:
                pass
        relations = (
            str(one) for one in (*args, *kwargs.values()) if adapter.engine_relation(one) is not None
        )
        _show(f"/* adapter.{name}({', '.join(relations)}) */")
        return ""


class DryAdapter(PluginAdapter):
    dry_run_adapter = None  # type: ignore[assignment]
    context_names = {**CONTEXT_NAMES, "adapter": _TemplateAdapter}  # noqa: RUF012

    def __init__(self, real: PluginAdapter) -> None:
        super().__init__(real.profile, {}, real.root)
        self.quoting = real.quoting
        self._node = threading.local()

    def connect(self) -> Any:
        self._node.drafts = Drafts(self.syntax)
        return super().connect()

    def _withholding(self, method: str, send: Callable[..., Any]) -> Callable[..., Any]:
        def send_if_it_reads(sql: str, *args: Any, **kwargs: Any) -> Any:
            state = node_state()
            is_a_tests_query = state.step == "test" and self.syntax.is_query(sql)
            if is_a_tests_query or not all_only_read(sql, self.syntax):
                self._node.drafts.note(statement for _, statement in self.syntax.statements(sql))
                if sql.strip().lower() not in _TRANSACTIONS:
                    _show(sql)
                return empty_answer(method, self.session.connection)
            try:
                return send(self._node.drafts.applied_to(sql), *args, **kwargs)
            except Exception:  # it may read what the withheld statements would have made
                state.guessed = state.unchecked = True
                if state.step == "compile":
                    raise
                return empty_answer(method, self.session.connection)

        return send_if_it_reads

    def _instance_for(self, scope: NodeScope | None) -> Any:
        with self._loading:
            known = list(self._instances.values())
            instance = super()._instance_for(scope)
            for method in ("execute", "add_query") if instance not in known else ():
                if send := getattr(instance.connections, method, None):
                    setattr(instance.connections, method, self._withholding(method, send))
            return instance

    def columns(self, relation: Any) -> list[Column]:
        """A query's types may be named unlike a table's, so the table's stand for those of their family."""
        scope = _node_scope()
        draft = self.session and self._node.drafts.query_of(relation)
        if not (draft and scope):
            found = super().columns(relation)
            node_state().guessed |= not found
            return found
        family = self.dialect.type_family
        this: Relation | None = self.find_relation(scope.this)
        stored = {} if this is None else {column.name.lower(): column for column in super().columns(this)}
        described = []
        with ddl.unless_refused():
            described = self.query_columns(draft)
        if not described:
            node_state().guessed = node_state().unchecked = True
            return list(stored.values())
        pairs = ((column, stored.get(column.name.lower(), column)) for column in described)
        return [old if family(old.dtype) is family(new.dtype) else new for new, old in pairs]
