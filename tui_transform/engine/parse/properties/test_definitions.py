"""The ways in which one generic test can be written in YAML."""

import re

from msgspec import Struct

from tui_transform.engine.core.errors import TransformError
from tui_transform.engine.core.nodes import Json
from tui_transform.engine.parse.properties.property_file import PropertyFile
from tui_transform.engine.parse.steps import MACRO_NAMES

# As in dbt, whatever follows the name is left off.
TEST_NAME = re.compile(r"(?:([^\W\d]\w*)\.)?([^\W\d]\w*)")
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
    description: object = None


def read_definition(
    file: PropertyFile, item: object, holder: Json, key: str, column: str | None
) -> Definition:
    """`item` is in the list under `key` of `holder`."""
    about_column = {"column_name": column} if column else {}
    qualified, given = _name_and_settings(file, item, holder, key)
    if not (named := TEST_NAME.match(str(qualified))):
        raise file.error(f"{qualified!r} is not the name of a test.", holder, key)
    namespace, test = named.groups()
    if not given:
        return Definition(test, namespace, about_column, {})
    config = dict(file.mapping(given, "config"))
    given.pop("config", None)
    given |= about_column  # which only a `column_name` under `arguments` outranks
    if isinstance(arguments := given.pop("arguments", None), dict):
        given |= arguments
        config |= file.mapping(given, "config")
        given.pop("config", None)
    elif arguments is not None:
        text = "`arguments` must be a mapping of names to values, and is ignored."
        file.state.warn(text, "CustomKeyInObjectDeprecation", file.location(item))
    name = given.pop("name", None)
    description = given.pop("description", None)
    for setting in [setting for setting in given if setting in _CONFIG_KEYS]:
        if (value := given.pop(setting)) and setting in config:
            raise file.error(f"This test sets `{setting}` both under `config` and beside it.", item)
        config.setdefault(setting, value)
    if not all(isinstance(argument, str) for argument in given):
        raise file.error("The names of a test's arguments must be text.", item)
    if "model" in given:
        raise file.error("A test cannot have an argument named `model`: it is passed for you.", item)
    return Definition(test, namespace, about_column | given, config, name, description)


def is_known_test(file: PropertyFile, text: str) -> bool:
    if not (named := TEST_NAME.match(text)):
        return False
    namespace, test = named.groups()
    file.state.steps.reads.add(MACRO_NAMES)
    library = file.state.runtime.macros
    macros = library.packages.get(namespace, {}) if namespace else library.visible_from(file.package.name)
    return f"test_{test}" in macros


def _name_and_settings(file: PropertyFile, item: object, holder: Json, key: str) -> tuple[object, Json]:
    if isinstance(item, str):
        return item, {}
    if isinstance(item, TransformError):  # where the key check could not tell which tests were meant
        raise item
    if isinstance(item, dict) and "test_name" in item:
        settings = dict(item)
        return settings.pop("test_name"), settings
    if isinstance(item, dict) and len(item) == 1:
        [name] = item
        return name, dict(file.mapping(item, name))
    message = "A test must be a name, or one name with its settings under it."
    raise file.error(message, item or holder, key, "Indent a test's settings further than its name.")
