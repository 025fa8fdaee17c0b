"""The ways in which one generic test can be written in YAML."""

from typing import Any

from msgspec import Struct

from tui_transform.engine.core.nodes import Json
from tui_transform.engine.parse.property_file import PropertyFile

_CONFIG_KEYS = frozenset(
    {"severity", "tags", "enabled", "where", "limit", "warn_if", "error_if", "fail_calc", "sql_header"}
    | {"store_failures", "store_failures_as", "meta", "database", "schema", "alias"}
)


class Definition(Struct):
    test: str
    namespace: str | None
    arguments: Json
    config: Json
    name: str | None = None
    description: Any = None


def read_definition(file: PropertyFile, item: Any, holder: Json, key: str, column: str | None) -> Definition:
    """`item` is in the list under `key` of `holder`."""
    about_column = {"column_name": column} if column else {}
    if isinstance(item, str):
        namespace, _, test = item.rpartition(".")
        return Definition(test, namespace or None, about_column, {})
    qualified, given = _name_and_settings(file, item, holder, key)
    config = dict(file.mapping(given, "config"))
    given.pop("config", None)
    name, description = given.pop("name", None), given.pop("description", None)
    given |= about_column  # which only a `column_name` under `arguments` outranks
    if isinstance(arguments := given.pop("arguments", None), dict):
        given |= arguments
        config |= file.mapping(given, "config")
        given.pop("config", None)
    elif arguments is not None:
        text = "`arguments` must be a mapping of names to values, and is ignored."
        file.state.warn(text, "CustomKeyInObjectDeprecation", file.location(item))
    for setting in [setting for setting in given if setting in _CONFIG_KEYS]:
        if (value := given.pop(setting)) and setting in config:
            raise file.error(f"This test sets `{setting}` both under `config` and beside it.", item)
        config.setdefault(setting, value)
    if not all(isinstance(argument, str) for argument in given):
        raise file.error("The names of a test's arguments must be text.", item)
    if "model" in given:
        raise file.error("A test cannot have an argument named `model`: it is passed for you.", item)
    namespace, _, test = str(qualified).rpartition(".")
    return Definition(test, namespace or None, about_column | given, config, name, description)


def _name_and_settings(file: PropertyFile, item: Any, holder: Json, key: str) -> tuple[Any, Json]:
    if isinstance(item, dict) and "test_name" in item:
        settings = dict(item)
        return settings.pop("test_name"), settings
    if isinstance(item, dict) and len(item) == 1:
        [name] = item
        return name, dict(file.mapping(item, name))
    message = "A test must be a name, or one name with its settings under it."
    raise file.error(message, item or holder, key, "Indent a test's settings further than its name.")
