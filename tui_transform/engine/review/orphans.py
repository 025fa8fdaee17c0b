"""Relations in the project's schemas that nothing in the project owns."""

from collections.abc import Iterable, Iterator
from itertools import chain

from tui_transform.engine.adapters.adapter import Adapter
from tui_transform.engine.adapters.relation_cache import Name
from tui_transform.engine.builtins.materializations.tests.stored_failures import failures_relation
from tui_transform.engine.builtins.materializations.version_pointer import latest_version_pointer
from tui_transform.engine.builtins.runtime import Runtime
from tui_transform.engine.builtins.scope import NodeScope
from tui_transform.engine.core.cancellation import Cancellation
from tui_transform.engine.core.events import Emit
from tui_transform.engine.core.nodes import Buildable, DataTest, Model, Node, Seed, Snapshot, Source
from tui_transform.engine.core.relation import Policy, Relation
from tui_transform.engine.core.reports.orphans import Orphan
from tui_transform.engine.run.open_project import OpenProject


def orphans_of(open_project: OpenProject, cancellation: Cancellation, emit: Emit) -> list[Orphan]:
    with open_project.session(None, cancellation, emit) as runtime:
        return find_orphans(runtime)


def find_orphans(runtime: Runtime) -> list[Orphan]:
    """Only schemas that the project builds in count: a source's schema belongs to its loader."""
    adapter = runtime.adapter
    nodes = list(runtime.manifest.nodes.values())
    disabled = runtime.manifest.disabled_nodes
    built = list(map(runtime.relation_of, _built_nodes(runtime)))
    # A test keeps its failures whenever a run asks for that, and a disabled source is still not ours to drop.
    kept = [node for node in (*nodes, *disabled) if isinstance(node, Source)]
    stored = [failures_relation(runtime, node) for node in nodes if isinstance(node, DataTest)]
    owned = set(map(adapter.fold, chain(built, stored, map(runtime.relation_of, kept))))
    ephemeral = [node for node in nodes if isinstance(node, Model) and node.is_ephemeral]
    remarks = _remarks(runtime, ephemeral, "ephemeral") | _remarks(runtime, disabled, "disabled")
    found = _neighbours(adapter, built)
    orphans = [found[name] for name in sorted(found.keys() - owned)]
    in_order = NodeScope(runtime).call("in_drop_order", orphans)
    return [_orphan(runtime, one, remarks.get(adapter.fold(one))) for one in in_order]


def _built_nodes(runtime: Runtime) -> Iterator[Buildable]:
    for node in runtime.manifest.nodes.values():
        if isinstance(node, Buildable) and node.has_table:
            yield node
            if pointer := latest_version_pointer(NodeScope(runtime, node)):
                yield pointer


def _neighbours(adapter: Adapter, relations: list[Relation]) -> dict[Name, Relation]:
    """Everything in the schemas of these relations."""
    schemas = {adapter.fold(relation)[:2]: relation.without_identifier() for relation in relations}
    adapter.warm_cache(schemas.values())
    return {adapter.fold(one): one for schema in schemas.values() for one in adapter.list_relations(schema)}


def _remarks(runtime: Runtime, nodes: Iterable[Node], state: str) -> dict[Name, str]:
    adapter = runtime.adapter
    return {
        adapter.fold(adapter.relation(node.database, node.schema, node.alias or node.name)): (
            f"the {node.resource_type} {node.label} is {state}"
        )
        for node in nodes
        if isinstance(node, Model | Seed | Snapshot)
    }


def _orphan(runtime: Runtime, found: Relation, remark: str | None) -> Orphan:
    exact = found.incorporate(quote_policy=Policy())  # the name as the warehouse stores it
    drop = str(NodeScope(runtime).call("get_drop_sql", exact)).strip().removesuffix(";")
    # CASCADE could take other objects with it, which this list has not named.
    return Orphan(exact.render(), str(found.type), f"{drop.removesuffix(' cascade')};", remark)
