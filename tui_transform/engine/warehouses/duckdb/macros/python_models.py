"""Python models: the `dbt` object that they are given, and the table that they become."""

from functools import cached_property, partial
from typing import Any

from tui_transform.engine.builtins.context.config import Config
from tui_transform.engine.builtins.context.references import ref_from_python
from tui_transform.engine.builtins.macros.creation import table_from_query
from tui_transform.engine.builtins.registry import builtin
from tui_transform.engine.builtins.scope import NodeScope
from tui_transform.engine.core.errors import NeedsWarehouse
from tui_transform.engine.core.relation import Relation
from tui_transform.engine.warehouses.duckdb.adapter import duckdb_of

_WRITER = """

def materialize(frame, session):
    session.register("__python_model_result", frame)
    session.execute({statement!r})
    session.unregister("__python_model_result")
"""


class _ModelConfig(Config):
    def get(self, name: str, default: Any = None, validator: Any = None) -> Any:
        """Unlike a template, a Python model gets its default for a built-in config that is not set."""
        return default if (value := super().get(name, default)) is None else value


class DbtObject:
    def __init__(self, scope: NodeScope, connection: Any) -> None:
        self._scope = scope
        self._connection = connection
        self.config = _ModelConfig(scope)
        self.this = scope.this

    @cached_property
    def is_incremental(self) -> bool:
        return bool(self._scope.call("is_incremental"))

    def ref(self, *names: str, **version: Any) -> Any:
        return self._connection.sql(f"select * from {ref_from_python(self._scope, *names, **version)}")

    def source(self, *names: str) -> Any:
        return self._connection.sql(f"select * from {self._scope.call('source', *names)}")


@builtin
def py_write_table(scope: NodeScope, temporary: bool, relation: Relation, compiled_code: str) -> str:
    """The model's code comes first, so that its lines keep their numbers."""
    statement = table_from_query(temporary, relation, "from __python_model_result")
    return compiled_code + _WRITER.format(statement=statement)


@builtin
def submit_python_job(scope: NodeScope, parsed_model: Any, compiled_code: str) -> dict[str, Any]:
    from tui_transform.engine.warehouses.duckdb.python_code import run_model

    if not scope.execute or scope.runtime.offline:
        raise NeedsWarehouse
    began = scope.runtime.started_at.timestamp()
    run_model(duckdb_of(scope), compiled_code.lstrip(), scope.location, partial(DbtObject, scope), began)
    return {"_message": "OK"}
