"""What the page shows, as the data that its script reads."""

from collections import defaultdict
from collections.abc import Container, Iterator, Mapping

from msgspec import Struct

from tui_transform.engine.core.graph.test_targets import tested_nodes
from tui_transform.engine.core.manifest import Manifest
from tui_transform.engine.core.nodes import (
    Buildable,
    ColumnInfo,
    DataTest,
    Function,
    Macro,
    Model,
    Node,
    Operation,
    Resource,
    SemanticModel,
    Source,
    UnitTest,
    argument_type,
)
from tui_transform.engine.core.reports.catalog import CatalogTable
from tui_transform.site.checks import Check, LastResult, check_of
from tui_transform.site.definitions import definition_of, measure_text
from tui_transform.site.facts import facts_of, spaced


class ColumnEntry(Struct, omit_defaults=True, gc=False):
    name: str
    type: str | None = None
    description: str = ""
    notes: list[str] = []
    tags: list[str] = []
    missing: bool = False  # documented, but not in the built relation
    inherited: bool = False  # the description is that of the column that this one copies


class Entry(Struct, omit_defaults=True, gc=False):
    """One page of the site."""

    id: str
    kind: str
    name: str
    folders: list[str] = []
    description: str = ""
    source: str | None = None  # the name of the source that a table belongs to
    source_description: str = ""
    absent: bool = False  # the warehouse was asked for it, and has none
    last: LastResult | None = None  # of building it
    definition: list[tuple[str, str]] = []
    form: str | None = None  # a model's materialization, or the type of an exposure or metric
    schema: str | None = None
    hidden: bool = False
    color: str | None = None
    tags: list[str] = []
    facts: list[tuple[str, str]] = []
    columns: list[ColumnEntry] = []
    tests: list[Check] = []
    parents: list[int] = []  # positions among the entries
    language: str = "sql"
    code: str = ""
    compiled: str = ""


def entries(
    manifest: Manifest,
    catalog: Mapping[str, CatalogTable],
    looked_for: Container[str],
    results: Mapping[str, LastResult],
) -> list[Entry]:
    nodes = [
        node for node in manifest.nodes.values() if not isinstance(node, DataTest | UnitTest | Operation)
    ]
    positions = {node.unique_id: position for position, node in enumerate(nodes)}
    tests = _tests_by_node(manifest, results)
    made = []
    for node in nodes:
        entry = _entry(manifest, node, catalog.get(node.unique_id))
        entry.parents = [positions[parent] for parent in node.parents if parent in positions]
        entry.absent = node.has_table and node.unique_id in looked_for and node.unique_id not in catalog
        entry.last = results.get(node.unique_id)
        entry.tests = tests.get(node.unique_id, [])
        made.append(entry)
    # A package's helpers would swamp the search, unless its authors wrote about them.
    macros = (m for m in manifest.macros.values() if m.package_name == manifest.project_name or m.description)
    return made + [_macro_entry(manifest, macro) for macro in macros]


def descriptions(made: list[Entry]) -> Iterator[str]:
    for entry in made:
        yield entry.description
        yield entry.source_description
        yield from (column.description for column in entry.columns)
        yield from (test.description for test in entry.tests)


def _entry(manifest: Manifest, node: Node, table: CatalogTable | None) -> Entry:
    docs = getattr(node, "docs", None) or node.config.get("docs") or {}
    entry = Entry(
        id=node.unique_id,
        kind=node.resource_type,
        name=getattr(node, "label_text", None) or node.label,
        folders=_folders(manifest, node),
        description=node.description or (table and table.metadata.comment) or "",
        form=node.materialized if isinstance(node, Model) else getattr(node, "type", None),
        hidden=not docs.get("show", True),
        color=docs.get("node_color"),
        tags=getattr(node, "tags", []),
        facts=facts_of(manifest, node, table),
        definition=definition_of(manifest, node),
        language=getattr(node, "language", "sql"),
        code=getattr(node, "raw_code", ""),
        compiled=getattr(node, "compiled_code", None) or "",
    )
    if isinstance(node, Buildable | Source):
        entry.columns = list(_columns(manifest, node.columns, table))
        entry.schema = ".".join(filter(None, (node.database, node.schema))) if node.relation_name else None
    if isinstance(node, Function):
        entry.columns = _arguments(node)
    elif isinstance(node, SemanticModel):
        entry.columns = list(_elements(node))
    elif isinstance(node, Source):
        entry.source = node.source_name
        entry.source_description = node.source_description
    return entry


def _elements(model: SemanticModel) -> Iterator[ColumnEntry]:
    for kind, elements in (("entity", model.entities), ("dimension", model.dimensions)):
        for one in elements:
            notes = [f"is {one['expr']}"] if one["expr"] else []
            yield ColumnEntry(one["name"], f"{one['type']} {kind}", one["description"] or "", notes)
    for one in model.measures:
        yield ColumnEntry(one["name"], "measure", one["description"] or "", [measure_text(one)])


def _macro_entry(manifest: Manifest, macro: Macro) -> Entry:
    return Entry(
        id=macro.unique_id,
        kind="macro",
        name=macro.name,
        folders=_folders(manifest, macro),
        description=macro.description,
        hidden=not macro.docs.get("show", True),
        facts=[("File", manifest.location(macro).path)],
        columns=_arguments(macro),
        code=macro.macro_sql,
    )


def _arguments(owner: Macro | Function) -> list[ColumnEntry]:
    return [
        ColumnEntry(str(one.get("name")), argument_type(one) or None, one.get("description") or "")
        for one in owner.arguments
    ]


def _folders(manifest: Manifest, resource: Resource) -> list[str]:
    package = [] if resource.package_name == manifest.project_name else [resource.package_name]
    if isinstance(resource, Source):
        return [*package, resource.source_name]
    if isinstance(resource, Buildable | Macro):
        return package + resource.original_file_path.removeprefix("./").split("/")[1:-1]
    return package


def _columns(
    manifest: Manifest, documented: Mapping[str, ColumnInfo], table: CatalogTable | None
) -> Iterator[ColumnEntry]:
    """In the warehouse's order, and then those that only the YAML has."""
    unmatched = {manifest.unquoted(name).lower(): column for name, column in documented.items()}
    for built in sorted(table.columns.values(), key=lambda column: column.index) if table else ():
        if own := unmatched.pop(built.name.lower(), None):
            description = own.description or built.comment or ""
            yield ColumnEntry(built.name, built.type, description, _notes(own), own.tags)
        else:
            yield ColumnEntry(built.name, built.type, built.comment or "")
    for own in unmatched.values():
        missing = table is not None and "." not in own.name  # a dot names a field of a struct
        yield ColumnEntry(own.name, own.data_type, own.description, _notes(own), own.tags, missing)


def _notes(column: ColumnInfo) -> list[str]:
    if not (column.constraints or column.meta):
        return []
    constraints = (spaced(constraint["type"]) for constraint in column.constraints)
    return [*constraints, *(f"{key}: {value}" for key, value in column.meta.items())]


def _tests_by_node(manifest: Manifest, results: Mapping[str, LastResult]) -> dict[str, list[Check]]:
    tests = defaultdict(list)
    for test in manifest.nodes.values():
        if isinstance(test, DataTest | UnitTest):
            entry = check_of(manifest, test, results.get(test.unique_id))
            for unique_id in tested_nodes(test):
                tests[unique_id].append(entry)
    return tests
