"""What the warehouse holds, and which of it the project knows."""

import re
from collections.abc import Iterable

from tui_transform.engine.adapters.relation_cache import Name
from tui_transform.engine.builtins.runtime import Runtime, relation_of
from tui_transform.engine.core.nodes import Buildable, Model, Seed, Snapshot, Source
from tui_transform.engine.core.relation import WORKING_SUFFIXES, Policy, Relation
from tui_transform.engine.core.reports.scaffolds import Listed, Listing, ListWarehouse
from tui_transform.engine.explore.summaries import stored_name


def list_warehouse(runtime: Runtime, query: ListWarehouse) -> Listing:
    if query.schema is None:
        return Listing(
            [one for database in _databases(runtime, query) for one in _schemas(runtime, database)]
        )
    owners = owners_by_name(runtime)
    items = []
    for table in tables_in(runtime, query.database, query.schema):
        owner = getattr(owners.get(runtime.adapter.fold(table)), "unique_id", None)
        kind = str(table.type or "table").replace("_", " ")
        items.append(Listed(table.database, str(table.name), kind, table.render(), owner))
    return Listing(items)


def _databases(runtime: Runtime, query: ListWarehouse) -> Iterable[str | None]:
    if query.database:
        return [query.database]
    adapter = runtime.adapter
    sources = (node for node in runtime.manifest.nodes.values() if isinstance(node, Source))
    used = [adapter.relation(adapter.database, None), *map(adapter.source_relation, sources)]
    return {adapter.fold(relation)[0]: relation.database for relation in used}.values()


def _schemas(runtime: Runtime, database: str | None) -> list[Listed]:
    names = sorted(set(runtime.adapter.schema_names(database)), key=str.lower)
    is_system = re.compile(runtime.adapter.dialect.system_schemas, re.IGNORECASE).fullmatch
    return [Listed(database, name, "schema") for name in names if not is_system(name)]


def tables_in(runtime: Runtime, database: str | None, schema: str) -> list[Relation]:
    """As they are now, under the names that the warehouse stores."""
    adapter = runtime.adapter
    database = database or adapter.database
    schema = stored_name(schema, adapter.schema_names(database), f"The database {database} has no schema")
    place = adapter.relation(database, schema).quote(schema=True).without_identifier()
    listed = (one for one in adapter.fetch_relations([place]) if one.identifier)
    tables = (one for one in listed if not str(one.identifier).lower().endswith(WORKING_SUFFIXES))
    exact = (one.incorporate(quote_policy=Policy()) for one in tables)
    return sorted(exact, key=lambda table: str(table.identifier).lower())


def owners_by_name(runtime: Runtime) -> dict[Name, Buildable | Source]:
    """A source that reads each relation, or else the node that builds it."""
    manifest = runtime.manifest
    nodes = [*manifest.disabled_nodes, *manifest.nodes.values()]
    built = [node for node in manifest.nodes.values() if isinstance(node, Model | Seed | Snapshot)]
    owners: list[Buildable | Source] = [*built, *(node for node in nodes if isinstance(node, Source))]
    return {runtime.adapter.fold(relation_of(runtime.adapter, node)): node for node in owners}
