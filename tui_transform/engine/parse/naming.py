"""Giving each node its database, schema and alias."""

from collections.abc import Callable
from functools import partial
from typing import Any

from tui_transform.engine.builtins.runtime import Runtime
from tui_transform.engine.builtins.scope import NodeScope
from tui_transform.engine.core.errors import TransformError
from tui_transform.engine.core.nodes import Buildable, DataTest, Function, Model, Seed, Snapshot
from tui_transform.engine.project.settings import Var

_Generator = Callable[[str | None, Buildable], object]


class Namer:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._generators: dict[tuple[str, str], _Generator] = {}

    def name(self, node: Buildable) -> None:
        config = node.config
        fixed = config if isinstance(node, Snapshot) else {}
        # In this order, since a project's macro for one part may read the parts before it.
        node.database = fixed.get("target_database") or self._generate("database", node)
        node.schema = fixed.get("target_schema") or self._generate("schema", node) or ""
        node.alias = self._generate("alias", node) or ""
        is_relation = isinstance(node, (Model, Seed, Snapshot, Function)) and not node.is_ephemeral
        if is_relation and not (node.schema and node.alias):
            part = "alias" if node.schema else "schema"
            raise TransformError(f"generate_{part}_name gave '{node.name}' an empty {part}.")
        stored = isinstance(node, DataTest) and config["store_failures"]
        node.relation_name = self._runtime.relation_of(node).render() if is_relation or stored else None

    def _generate(self, part: str, node: Buildable) -> str | None:
        key = (part, node.package_name)
        if key not in self._generators:
            self._generators[key] = self._generator(f"generate_{part}_name", node.package_name)
        name = self._generators[key](node.config[part], node)
        return None if name is None else str(name).strip()

    def _generator(self, name: str, package: str) -> _Generator:
        # A package's own macro names its nodes, with its own vars; otherwise the root project's does.
        owns_macro = name in self._runtime.macros.packages[package]
        scope = NodeScope(self._runtime, package=package if owns_macro else None)
        scope.bind(var=Var(self._runtime.project.vars_for(scope.package), scope.render))
        macro: Any = scope.dispatch(name, "dbt") if scope.uses_builtin(name) else scope.resolve(name)
        return partial(macro.function, scope) if scope.uses_builtin(name) else partial(scope.invoke, macro)
