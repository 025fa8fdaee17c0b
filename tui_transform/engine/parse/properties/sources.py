"""Sources: the tables that a project reads and does not build."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from tui_transform.engine.core.nodes import Json, Source
from tui_transform.engine.core.plain import plain
from tui_transform.engine.parse import defaults
from tui_transform.engine.parse.config import Layer
from tui_transform.engine.parse.properties.columns import meta_of, read_columns, tags_of
from tui_transform.engine.parse.properties.property_file import PropertyFile
from tui_transform.engine.project.settings import render_settings

_NO_THRESHOLD = {"count": None, "period": None}
_NO_THRESHOLDS: Json = {"warn_after": _NO_THRESHOLD, "error_after": _NO_THRESHOLD}
_NO_FRESHNESS: Json = _NO_THRESHOLDS | {"filter": None}
_QUOTING = dict.fromkeys(["database", "schema", "identifier", "column"])
_LOADED_AT = ("loaded_at_field", "loaded_at_query")
_CONFIGURING = frozenset({"config", "meta", "tags", "freshness", *_LOADED_AT})
_EXTERNAL = dict.fromkeys(["location", "file_format", "row_format", "tbl_properties", "partitions"])


class SourceTable(NamedTuple):
    node: Source
    entry: Json
    test_tags: list[str]  # as in dbt, its tests get the tags beside `config`, not those in it


def read_sources(file: PropertyFile, overriding: Iterable[PropertyFile]) -> Iterator[SourceTable]:
    overrides = {
        (str(entry["overrides"]), entry["name"]): entry
        for other in overriding
        for entry in other.entries("sources")
        if entry.get("overrides")
    }
    for entry in file.entries("sources"):
        if entry.get("overrides"):
            continue
        override = overrides.get((file.package.name, entry["name"]), {})
        with file.state.reporting(file.location(entry)):
            changed = {table["name"]: table for table in file.named(override, "tables")}
            source = entry | override if override else entry
            inherited: list[Json] = []
            for table in file.named(entry, "tables"):
                with file.state.reporting(file.location(table)):
                    merged = table | changed[table["name"]] if table["name"] in changed else table
                    tags = [*file.texts(source, "tags"), *file.texts(merged, "tags")]
                    yield SourceTable(_source(file, source, merged, inherited), merged, tags)


def _source(file: PropertyFile, source: Json, table: Json, inherited: list[Json]) -> Source:
    """`inherited` keeps the two configs that most of the source's tables share, which set nothing."""
    state = file.state
    source_name = str(source["name"])
    name = str(table["name"])
    fqn = file.fqn(source_name, name)
    if not _CONFIGURING.isdisjoint(table) or state.configs.is_named("sources", fqn):
        config, unrendered = _config(file, source, table, fqn)
    else:
        inherited += [] if inherited else _config(file, source, table, fqn)
        config, unrendered = inherited
    description, doc_blocks = file.description(table)
    written = file.unrendered(source)
    identity: Json = file.source.identity("source", source_name, name) | {"path": file.source.original}
    node = Source(
        **identity,
        fqn=fqn,
        source_name=source_name,
        database=file.text_at(source, "database") or state.runtime.adapter.database,
        schema=file.text_at(source, "schema") or source_name,
        identifier=file.text_at(table, "identifier") or name,
        description=description,
        doc_blocks=doc_blocks,
        source_description=file.description(source)[0],
        loader=str(source.get("loader") or ""),
        quoting=_QUOTING | file.mapping(source, "quoting") | file.mapping(table, "quoting"),
        loaded_at_field=config["loaded_at_field"],
        loaded_at_query=config["loaded_at_query"],
        freshness=config["freshness"],
        external=plain(_EXTERNAL | file.mapping(table, "external")) if table.get("external") else None,
        columns=read_columns(file, table),
        meta=config["meta"],
        source_meta=meta_of(file, source),
        tags=config["tags"],
        config=config,
        unrendered_config=unrendered,
        unrendered_database=file.text_at(written, "database"),
        unrendered_schema=file.text_at(written, "schema"),
    )
    # dbt applies the project's `quoting` to this name, though not to what `source()` gives.
    quoting = state.project.quoting | {part: on for part, on in node.quoting.items() if on is not None}
    relation = state.runtime.relation_of(node)
    node.relation_name = (relation.incorporate(quote_policy=quoting) if quoting else relation).render()
    return node


def _config(file: PropertyFile, source: Json, table: Json, fqn: list[str]) -> tuple[Json, Json]:
    """And the unrendered config."""
    configs = file.state.configs
    levels = [_settings(file, source), _settings(file, table)]
    layers = [
        Layer(level, level, file.location(entry))
        for level, entry in zip(levels, (source, table), strict=True)
    ]
    config, unrendered = configs.resolve("sources", fqn, defaults.SOURCE, layers)
    stacked = [layer.values for layer in configs.layers("sources", fqn, layers)]
    defaults.check_config(config)
    config = config | {
        "freshness": _freshness(file, stacked, levels, table),
        "tags": sorted(set(config["tags"])),
    }
    for level in stacked:  # the two ways to find the load time exclude each other
        if any(key in level for key in _LOADED_AT):
            config |= {key: level.get(key) for key in _LOADED_AT}
    return config, unrendered


def _settings(file: PropertyFile, entry: Json) -> Json:
    beside = {key: entry[key] for key in ("freshness", *_LOADED_AT) if key in entry}
    return (
        beside | file.mapping(entry, "config") | {"meta": meta_of(file, entry), "tags": tags_of(file, entry)}
    )


def _freshness(file: PropertyFile, levels: list[Json], own: list[Json], table: Json) -> Json | None:
    """A table inherits each threshold of its source that it does not set. `freshness: null` turns it off.

    Thresholds in dbt_project.yml mix with no others: the strongest level that has any replaces the rest.
    """
    freshness: Json | None = _NO_FRESHNESS
    inherits = False
    for level in levels:
        if "freshness" not in level:
            continue
        if level["freshness"] is None:
            freshness = None
            continue
        given = render_settings(file.mapping(level, "freshness"), file.scope, file.location(table))
        thresholds = {
            key: _NO_THRESHOLD | file.mapping(given, key) for key in given if str(key).endswith("_after")
        }
        if thresholds:
            in_yaml = any(level is one for one in own)
            if freshness and not (inherits and in_yaml):
                freshness = freshness | _NO_THRESHOLDS
            inherits = in_yaml
        freshness = plain((freshness or _NO_FRESHNESS) | given | thresholds)
    return freshness
