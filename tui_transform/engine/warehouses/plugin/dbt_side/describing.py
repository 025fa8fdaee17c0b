"""Importing a plugin, and asking it everything that goes into its `Description`."""

import inspect
import warnings
from collections.abc import Iterator, Mapping
from contextlib import suppress
from copy import deepcopy
from dataclasses import MISSING, fields
from itertools import product
from pathlib import Path
from typing import Any

from dbt.adapters.base import BaseRelation
from dbt.adapters.capability import Capability
from dbt.adapters.factory import FACTORY
from msgspec import to_builtins

from tui_transform.engine.adapters.profiles import profile_error
from tui_transform.engine.core.plain import plain
from tui_transform.engine.core.relation import PARTS, Policy
from tui_transform.engine.templating.macros import MACRO_KEYWORDS, languages_of, macro_name
from tui_transform.engine.templating.tags import blocks
from tui_transform.engine.warehouses.plugin.dbt_side.events import enter_dbt
from tui_transform.engine.warehouses.plugin.description import Description, MacroSource
from tui_transform.engine.warehouses.plugin.dialect import sql_facts
from tui_transform.engine.warehouses.plugin.relations import name_shape, our_policy

_SAMPLES = ("Xdatabase", "Xschema", "Xidentifier")
_SWITCHES = list(product((False, True), repeat=3))


def imported(kind: str) -> Any:
    """The plugin's `AdapterPlugin`."""
    enter_dbt()
    if kind not in FACTORY.plugins:
        try:
            with warnings.catch_warnings(action="ignore"):  # its libraries' are no help to a user
                FACTORY.load_plugin(kind)
        except Exception as error:  # importing runs any code
            raise profile_error(f"The plugin for the type '{kind}' cannot be loaded: {error}") from error
    return FACTORY.get_plugin_by_name(kind)


def credentials_of(kind: str, profile: Mapping[str, Any]) -> Any:
    checked = imported(kind).credentials
    settings = {key: value for key, value in profile.items() if key not in ("type", "threads")}
    try:
        settings = checked.translate_aliases(deepcopy(plain(settings)))
        checked.validate(settings)
        return checked.from_dict(settings)
    except Exception as error:  # each plugin has its own
        key = "".join(f"`{part}`: " for part in getattr(error, "path", ()))
        reason = getattr(error, "message", None) or getattr(error, "msg", None) or error
        raise profile_error(f"The plugin refuses this profile. {key}{reason}") from None


def target_of(credentials: Any) -> dict[str, Any]:
    shown = dict(credentials.connection_info(with_aliases=True))
    target = {"database": credentials.database, "schema": credentials.schema} | shown
    return dict(to_builtins(plain(target), enc_hook=str))


def _defaults(credentials: Any) -> dict[str, Any]:
    found = {field.name: field.default for field in fields(credentials) if field.default is not MISSING}
    return dict(to_builtins(plain(found), enc_hook=str))


def describe(kind: str, profile: Mapping[str, Any]) -> Description:
    adapter = imported(kind).adapter
    credentials = credentials_of(kind, profile)
    relation = adapter.Relation
    prefixes = FACTORY.get_adapter_type_names(kind)
    sample = relation.create()
    longest = sample.relation_max_name_length() if hasattr(sample, "relation_max_name_length") else None
    formats = dict(_name_formats(relation))
    quote = "`" if any("`" in one for one in formats.values()) else '"'
    return Description(
        prefixes=prefixes,
        macros=list(_macros(kind)),
        sql=sql_facts(prefixes, quote, longest),
        quoting=our_policy(relation.get_default_quote_policy()),
        inclusion=our_policy(relation.get_default_include_policy()),
        name_formats=formats,
        key_aliases=dict(credentials._ALIASES),
        part_names=dict(_part_names(relation)),
        places_sources=relation.create_from.__func__ is not BaseRelation.create_from.__func__,
        methods=sorted(adapter._available_),
        properties=[name for name in sorted(adapter._available_) if _is_property(adapter, name)],
        stubs=dict(_stubs(adapter)),
        queries=sorted(adapter._parse_replacements_),
        answers={},
        constraints={
            constraint.value: support == "enforced"
            for constraint, support in adapter.CONSTRAINT_SUPPORT.items()
            if support != "not_supported"
        },
        knows_last_change=adapter.supports(Capability.TableLastModifiedMetadata),
        server=_server(credentials),
        target=target_of(credentials),
        target_defaults=_defaults(credentials),
    )


def _macros(kind: str) -> Iterator[MacroSource]:
    packages = zip(FACTORY.get_adapter_package_names(kind), FACTORY.get_include_paths(kind), strict=True)
    for package, root in reversed(list(packages)):
        for file in sorted(Path(root).rglob("*.sql")):
            for block in blocks(file.read_text("utf-8"), str(file), MACRO_KEYWORDS):
                languages = tuple(languages_of(block) or ())
                line = block.start.line or 1
                yield MacroSource(package, macro_name(block), block.source, str(file), line, languages)


def quote_format(instance: Any) -> str:
    return _as_format(instance.quote(_SAMPLES[2]))


def _as_format(rendered: str) -> str:
    for index, sample in enumerate([*_SAMPLES, *map(str.lower, _SAMPLES)]):
        rendered = rendered.replace(sample, f"{{{index}}}")
    return rendered


def _name_formats(relation: Any) -> Iterator[tuple[int, str]]:
    """How the plugin writes a name of each shape. It refuses some, such as a database where it has none."""
    for quoting, shown in product(_SWITCHES, _SWITCHES):
        with suppress(Exception):
            rendered = relation.create(
                *(sample if is_shown else None for sample, is_shown in zip(_SAMPLES, shown, strict=True)),
                quote_policy=dict(zip(PARTS, quoting, strict=True)),
                include_policy=dict(zip(PARTS, shown, strict=True)),
            ).render()
            if (found := _as_format(rendered)).count("{") == sum(shown):
                yield name_shape(Policy(*quoting), *shown), found


def _part_names(relation: Any) -> Iterator[tuple[str, str]]:
    parts = dict(zip(_SAMPLES, PARTS, strict=True))
    for name in dir(relation):
        with suppress(Exception):
            if _is_property(relation, name):
                yield name, parts[getattr(relation.create(*_SAMPLES), name)]


def _is_property(owner: Any, name: str) -> bool:
    return isinstance(inspect.getattr_static(owner, name), property)


def _stubs(adapter: Any) -> Iterator[tuple[str, Any]]:
    """The replacements that ignore their arguments and give something empty."""
    for name, replacement in adapter._parse_replacements_.items():
        parameters = inspect.signature(replacement).parameters.values()
        if all(one.kind in (one.VAR_POSITIONAL, one.VAR_KEYWORD) for one in parameters):
            value = replacement()
            if value is None or type(value) in (bool, int, str, list, dict):
                yield name, value


def _server(credentials: Any) -> str | None:
    with suppress(NotImplementedError, TypeError, AttributeError):
        return f"{credentials.hashed_unique_field()}:{getattr(credentials, 'port', '')}"
    return None
