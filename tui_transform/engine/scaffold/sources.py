"""Source entries for the warehouse's tables, and the staging models that read them."""

import re

from tui_transform.engine.core.column_names import distinct_names
from tui_transform.engine.core.errors import refusal
from tui_transform.engine.core.marks import description_in
from tui_transform.engine.core.nodes import Json, Source
from tui_transform.engine.core.relation import Relation
from tui_transform.engine.core.reports.scaffolds import AddSource
from tui_transform.engine.explore.summaries import stored_name
from tui_transform.engine.scaffold.browsing import owners_by_name, tables_in
from tui_transform.engine.scaffold.columns import RealColumn, columns_of, real_columns
from tui_transform.engine.scaffold.draft import Draft
from tui_transform.engine.scaffold.names import as_typed, jinja_text, node_name


def add_source(draft: Draft, query: AddSource) -> None:
    owners = owners_by_name(draft.runtime)
    new = []
    for table in _tables(draft, query):
        owner = owners.get(draft.adapter.fold(table))
        if isinstance(owner, Source):
            draft.notes.append(f"{table.identifier} is the source {owner.label} already.")
            if query.staging and owner.unique_id in draft.manifest.nodes:
                add_staging(draft, owner)
        elif owner and not query.tables:
            draft.notes.append(f"{table.identifier} is built by the {owner.resource_type} {owner.label}.")
        else:
            new.append(table)
    if new:
        _declare(draft, query, new)


def _tables(draft: Draft, query: AddSource) -> list[Relation]:
    listed = {str(one.identifier): one for one in tables_in(draft.runtime, query.database, query.schema)}
    if not listed:
        raise refusal(f"The schema {query.schema} has no table or view.")
    missing = f"The schema {query.schema} has no table"
    chosen = [stored_name(name, list(listed), missing) for name in query.tables]
    return [listed[name] for name in dict.fromkeys(chosen or listed)]


def _declare(draft: Draft, query: AddSource, tables: list[Relation]) -> None:
    name, path, source = _source_for(draft, query, tables[0])
    written = draft.entry(path, "sources", name) or source
    quoting = draft.adapter.default_quoting.replace_dict(written.get("quoting") or {})
    taken = [node.name for node in _sources(draft) if node.source_name == name]
    names = distinct_names([*taken, *(node_name(str(table.identifier)) for table in tables)])[len(taken) :]
    entries = []
    for table_name, table in zip(names, tables, strict=True):
        columns = real_columns(draft, draft.adapter.columns(table))
        entry: Json = {"name": table_name}
        _name_part(draft, entry, "identifier", str(table.identifier), quoting.identifier, table_name)
        comment = draft.open_project.secrets.mask(description_in(table.comment) or "")
        entry["description"] = jinja_text(comment)
        entries.append(entry | {"columns": [column.entry(with_type=True) for column in columns]})
        draft.unique_ids.append(f"source.{draft.manifest.project_name}.{name}.{table_name}")
        if query.staging:
            _stage(draft, name, table_name, columns)
    draft.add(path, {"sources": [source | {"tables": entries}]})


def _sources(draft: Draft) -> list[Source]:
    manifest = draft.manifest
    nodes = [*manifest.nodes.values(), *manifest.disabled_nodes]
    return [node for node in nodes if isinstance(node, Source) and node.package_name == manifest.project_name]


def _source_for(draft: Draft, query: AddSource, table: Relation) -> tuple[str, str, Json]:
    """The name, file and entry of the source that has the table's schema, or of a new one."""
    adapter = draft.adapter
    place = adapter.fold(table)[:2]
    sources = _sources(draft)
    for node in sources:
        is_there = adapter.fold(adapter.source_relation(node))[:2] == place
        if is_there and query.name in (None, node.source_name):
            entry: Json = {"name": jinja_text(node.source_name)}
            return node.source_name, draft.manifest.location(node).path, entry
    if query.name and not re.fullmatch(r"[^\W\d]\w*", query.name):
        raise refusal("Give the source a name of letters, digits and underscores.")
    schema = str(table.schema)
    usual = [draft.layout.source_name(schema), node_name(schema), node_name(f"{table.database} {schema}")]
    for name in [query.name] if query.name else usual:
        path = draft.layout.source_file(name)
        entry = _new_source(draft, name, table)
        written = draft.entry(path, "sources", name) or entry  # one with no tables has no nodes
        is_elsewhere = any(written.get(key, name) != entry.get(key, name) for key in ("database", "schema"))
        if not (is_elsewhere or any(node.source_name == name for node in sources)):
            return name, path, entry
    raise refusal(f"The source {name} is in another schema.", "Choose another name with --name.")


def _new_source(draft: Draft, name: str, table: Relation) -> Json:
    """The target's own database is left unsaid, so that the entry serves the other targets too."""
    adapter = draft.adapter
    quoting = adapter.default_quoting
    entry: Json = {"name": name}
    if adapter.fold(table)[0] != adapter.fold(adapter.dialect.relation(adapter.database, quoting=quoting))[0]:
        _name_part(draft, entry, "database", str(table.database), quoting.database, None)
    _name_part(draft, entry, "schema", str(table.schema), quoting.schema, name)
    if "quoting" in entry:
        entry["quoting"] = entry.pop("quoting")
    return entry


def _name_part(
    draft: Draft, entry: Json, part: str, stored: str, is_quoted: bool, default: str | None
) -> None:
    typed = as_typed(stored, draft.adapter.dialect)
    if (text := stored if is_quoted else typed.text) != default:
        entry[part] = jinja_text(text)
    if typed.needs_quotes and not is_quoted:
        entry.setdefault("quoting", {})[part] = True


def add_staging(draft: Draft, source: Source) -> None:
    usual = draft.layout.staging_files(source.source_name, source.name)[0]
    for read, model in draft.layout.staged:
        if read is source and draft.manifest.location(model).path.startswith(f"{usual.parent}/"):
            draft.notes.append(f"{source.label} has the staging model {model.label} already.")
            return
    _stage(draft, source.source_name, source.name, columns_of(draft, source))


def _stage(draft: Draft, source: str, table: str, columns: list[RealColumn]) -> None:
    manifest = draft.manifest
    taken = {*manifest.nodes, *manifest.disabled, *draft.unique_ids}
    for path in draft.layout.staging_files(source, table):
        ids = [f"{kind}.{manifest.project_name}.{path.stem}" for kind in ("model", "seed", "snapshot")]
        if taken.isdisjoint(ids):
            names = (jinja_text(column.name.sql(draft.adapter.dialect)) for column in columns)
            selected = ",\n".join(f"    {name}" for name in names)
            draft.create(str(path), f"select\n{selected}\nfrom {{{{ source({source!r}, {table!r}) }}}}\n")
            draft.unique_ids.append(ids[0])
            return
    draft.notes.append(f"{source}.{table} gets no staging model, since the name {path.stem} is taken.")
