"""`latest_version_pointer`: a view, named without a version, of a model's latest version."""

from typing import Any

from msgspec.structs import replace

from tui_transform.engine.builtins.marks.snapshot_tables import refuse_replacing_history
from tui_transform.engine.builtins.registry import dispatched
from tui_transform.engine.builtins.runtime import Runtime
from tui_transform.engine.builtins.scope import NodeScope
from tui_transform.engine.core.errors import refusal
from tui_transform.engine.core.nodes import Buildable, Json, Model, Source


@dispatched
def generate_latest_version_pointer_alias(
    scope: NodeScope, custom_alias_name: str | None = None, node: Any = None
) -> str:
    return str(custom_alias_name or node["name"])


def point_to_latest_version(scope: NodeScope) -> None:
    """Call it after any node is built. It does nothing unless the node asks for a pointer."""
    if (pointer := latest_version_pointer(scope)) is None:
        return
    runtime = scope.runtime
    _check_name_is_free(runtime, pointer)
    view = NodeScope(runtime, pointer).bind(write=lambda sql: "")  # target/run keeps the model's statement
    refuse_replacing_history(view)
    view.sql = f"select * from {scope.this}"
    view.invoke(runtime.macros.materialization("view"))


def latest_version_pointer(scope: NodeScope) -> Model | None:
    """The view that the node asks for, as a model of its own."""
    model = scope.subject
    if not isinstance(model, Model) or model.version is None:
        return None
    setting = model.config.get("latest_version_pointer")
    setting = setting if isinstance(setting, dict) else {"enabled": setting}
    default = scope.runtime.project.flags.get("latest_version_pointer_enabled_by_default")
    enabled = default if setting.get("enabled") is None else setting["enabled"]
    if not enabled or str(model.version) != str(model.latest_version):
        return None
    alias = scope.call("generate_latest_version_pointer_alias", setting.get("alias"), scope.resolve("model"))
    bare: Json = {"pre-hook": [], "post-hook": [], "persist_docs": {}, "indexes": None}
    return replace(model, alias=str(alias).strip(), config=model.config | bare)


def _check_name_is_free(runtime: Runtime, pointer: Model) -> None:
    def owners() -> dict[tuple[str, str, str], str]:
        placed = (node for node in runtime.manifest.nodes.values() if isinstance(node, Buildable | Source))
        return {
            runtime.adapter.fold(runtime.relation_of(one)): one.unique_id for one in placed if one.has_table
        }

    name = runtime.adapter.fold(runtime.relation_of(pointer))
    if owner := runtime.shared("built and source relations", owners).get(name):
        raise refusal(
            f"Cannot create latest version pointer: {owner} is already aliased to '{pointer.alias}'.",
            hint="Give latest_version_pointer another alias, or set its `enabled` to false.",
        )
