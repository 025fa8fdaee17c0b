"""The YAML entries that describe nodes defined elsewhere, and a model's versions."""

from collections.abc import Iterator
from datetime import date, datetime
from typing import Any, NamedTuple

from msgspec import Struct

from tui_transform.engine.core.errors import Location
from tui_transform.engine.core.nodes import SHOWN_IN_DOCS, Buildable, Json, Model, Snapshot, Version
from tui_transform.engine.core.plain import listed, plain
from tui_transform.engine.parse.code.file_nodes import checksum
from tui_transform.engine.parse.config import Layer, plain_setting
from tui_transform.engine.parse.properties.columns import meta_of, read_columns, read_model_constraints
from tui_transform.engine.parse.properties.property_file import PropertyFile

SECTIONS = {
    "models": "model",
    "seeds": "seed",
    "snapshots": "snapshot",
    "functions": "function",
    "analyses": "analysis",
    "data_tests": "test",
}

TESTED_SECTIONS = ("models", "seeds", "snapshots")

_ALSO_CONFIG = ("meta", "docs", "access", "group")  # these may stand beside `config` too


class _CustomGranularity(Struct):
    name: str
    column_name: str | None = None


class _TimeSpine(Struct):
    standard_granularity_column: str
    custom_granularities: list[_CustomGranularity] = []


class _TimeSpineFields(Struct):
    time_spine: _TimeSpine | None = None


class Properties(NamedTuple):
    file: PropertyFile
    section: str
    entry: Json  # for a version, the model's entry with the version's on top
    location: Location
    layer: Layer | None
    defined_in: tuple[str, ...]  # the names of the files that it may describe, best first
    version: Version | None = None
    latest_version: Version | None = None

    @property
    def name(self) -> str:
        return str(self.entry["name"])


def read_properties(file: PropertyFile) -> Iterator[Properties]:
    for section in SECTIONS:
        for entry in file.entries(section):
            with file.state.reporting(location := file.location(entry)):
                layer = _layer(file, entry, file.unrendered(entry))
                described = Properties(file, section, entry, location, layer, (str(entry["name"]),))
                yield from _versions(described) if entry.get("versions") else [described]


def _layer(file: PropertyFile, entry: Json, unrendered: Json) -> Layer | None:
    def settings(of: Json) -> Json:
        beside = {key: of[key] for key in _ALSO_CONFIG if of.get(key) is not None}
        meta = {"meta": meta_of(file, of)} if "meta" in beside else {}
        return beside | file.mapping(of, "config") | meta

    if not (values := settings(entry)):
        return None
    return Layer(plain_setting(values), plain_setting(settings(unrendered)), file.location(entry, "config"))


def config_layer(node: Buildable, properties: Properties | None) -> Layer | None:
    """What outranks dbt_project.yml, where most projects make views, which a Python model cannot be."""
    layer = properties.layer if properties else None
    if not isinstance(node, Model) or node.language != "python":
        return layer
    return _stacked(Layer({"materialized": "table"}, {"materialized": "table"}), layer)


def _versions(model: Properties) -> Iterator[Properties]:
    file = model.file
    entry = model.entry
    versions = file.named(entry, "versions", by="v")
    numbers = [version["v"] for version in versions]
    latest = entry.get("latest_version")
    if latest is None:
        latest = max(numbers, key=_version_order)
    if str(latest) not in map(str, numbers):
        raise file.error(
            f"`latest_version` is {latest}, which is not one of the versions.", entry, "latest_version"
        )
    for version in versions:
        number = version["v"]
        own = {key: value for key, value in version.items() if key not in ("config", "columns") and value}
        tests = {"tests": None, "data_tests": None} if {"tests", "data_tests"} & set(version) else {}
        columns = _version_columns(file, entry, version)
        merged = entry | {"deprecation_date": None} | tests | own | {"columns": columns}
        names = (f"{model.name}_v{number}", *([model.name] if str(number) == str(latest) else []))
        yield model._replace(
            entry=merged,
            location=file.location(version),
            layer=_stacked(model.layer, _layer(file, version, version)),
            defined_in=(stem,) if (stem := file.text_at(version, "defined_in")) else names,
            version=number,
            latest_version=latest,
        )


def _version_order(version: Version) -> tuple[float, str]:
    try:
        return float(version), ""
    except (TypeError, ValueError):
        return float("inf"), str(version)


def _stacked(lower: Layer | None, upper: Layer | None) -> Layer | None:
    if not (lower and upper):
        return lower or upper
    return Layer(_blended(lower.values, upper.values), lower.unrendered | upper.unrendered, upper.location)


def _blended(lower: Any, upper: Any) -> Any:
    """A version's lists go before its model's. Anything else that it sets, even a hook, replaces."""
    if isinstance(lower, dict) and isinstance(upper, dict):
        return lower | {key: _blended(lower.get(key), value) for key, value in upper.items()}
    return upper + lower if isinstance(lower, list) and isinstance(upper, list) else upper


def _version_columns(file: PropertyFile, entry: Json, version: Json) -> list[Json]:
    items = [item for item in listed(version.get("columns")) if isinstance(item, dict)]
    rule = next((item for item in items if "name" not in item), {})
    included = file.texts(rule, "include") if "include" in rule else ["all"]
    excluded = file.texts(rule, "exclude")
    own = [item for item in items if "name" in item]
    inherited = [
        column
        for column in file.named(entry, "columns")
        if (included in (["all"], ["*"]) or column["name"] in included) and column["name"] not in excluded
    ]
    return inherited + own


def describe(node: Buildable, properties: Properties) -> None:
    file = properties.file
    entry = properties.entry
    if isinstance(node, Model) and properties.version is not None:
        node.name = properties.name
        node.version = properties.version
        node.latest_version = properties.latest_version
        node.unique_id = f"model.{node.package_name}.{node.name}.v{node.version}"
        node.fqn = [*node.fqn[:-1], node.name, f"v{node.version}"]
    node.patch_path = f"{file.package.name}://{file.source.original}"
    node.description, node.doc_blocks = file.description(entry)
    node.columns = read_columns(file, entry)
    if isinstance(node, Model):
        node.constraints = read_model_constraints(file, entry)
        node.deprecation_date = _deprecation_date(file, entry)
        if entry.get("time_spine"):
            node.time_spine = file.validated(entry, _TimeSpineFields)["time_spine"]


def _deprecation_date(file: PropertyFile, entry: Json) -> str | None:
    given: date | str | None = entry.get("deprecation_date")
    try:
        return None if given is None else datetime.fromisoformat(str(given)).astimezone().isoformat()
    except ValueError:
        raise file.error(
            f"`deprecation_date` must be a date, not {given!r}.", entry, "deprecation_date"
        ) from None


def macro_descriptions(file: PropertyFile) -> dict[str, Json]:
    """By the id of each macro that the file describes, the fields that it gives it."""
    state = file.state
    described = {}
    for entry in file.entries("macros"):
        state.steps.reads.add(str(entry["name"]))
        if (unique_id := f"macro.{file.package.name}.{entry['name']}") in state.manifest.macros:
            with state.reporting(file.location(entry)):
                described[unique_id] = plain(_macro_fields(file, entry))
    return described


def _macro_fields(file: PropertyFile, entry: Json) -> Json:
    return {
        "patch_path": f"{file.package.name}://{file.source.original}",
        "description": file.description(entry)[0],
        "meta": meta_of(file, entry),
        "docs": SHOWN_IN_DOCS
        | file.mapping(entry, "docs")
        | file.mapping(file.mapping(entry, "config"), "docs"),
        "arguments": [
            {
                "name": str(argument["name"]),
                "type": argument.get("type"),
                "description": file.description(argument)[0],
            }
            for argument in file.named(entry, "arguments")
        ],
    }


def draft_snapshots(file: PropertyFile) -> Iterator[tuple[Snapshot, Location]]:
    """The snapshots that YAML alone defines."""
    for entry in file.entries("snapshots"):
        if relation := entry.get("relation"):
            name = str(entry["name"])
            code = f"select * from {{{{ {relation} }}}}"
            identity: Json = file.source.identity("snapshot", name) | {"path": f"{name}.sql"}
            node = Snapshot(**identity, fqn=file.fqn(name), raw_code=code, checksum=checksum(code))
            yield node, file.location(entry, "relation")
