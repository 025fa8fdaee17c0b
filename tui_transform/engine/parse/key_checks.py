"""Misspelled and repeated keys: an error if tests would be lost, else a warning."""

from collections.abc import Iterator
from typing import Any

from tui_transform.engine.core.errors import ErrorKind, Location, TransformError, closest
from tui_transform.engine.core.plain import listed
from tui_transform.engine.core.yaml_files import YamlMapping, YamlSequence
from tui_transform.engine.parse.property_file import PropertyFile
from tui_transform.engine.parse.state import ParseState
from tui_transform.engine.project.package import PROJECT_FILE

_TEST_KEYS = frozenset({"data_tests", "tests", "unit_tests"})
_WORDS_ONLY = frozenset({"description", "meta", "tags"})  # of a test, they change no result
_NOT_SETTINGS = _WORDS_ONLY | {"rows"}
_TEST_SETTINGS = "severity enabled where limit warn_if error_if fail_calc store_failures store_failures_as"
_SINGULAR = _WORDS_ONLY | {"name", "config"}
_OF_UNIT_TESTS = ("unit_tests", "given", "expect", "overrides")
_DESCRIBED = "name description meta docs config tags data_tests tests columns quote_columns"
_LOADED = "freshness loaded_at_field loaded_at_query quoting"
_MODEL = (
    f"{_DESCRIBED} access group constraints deprecation_date latest_version versions time_spine "
    "semantic_model agg_time_dimension metrics derived_semantics primary_entity"
)
_KNOWN = {
    level: frozenset(keys.split())
    for level, keys in {
        "file": "version models seeds snapshots analyses sources macros exposures metrics semantic_models "
        "saved_queries groups unit_tests data_tests functions anchors",
        "models": _MODEL,
        "versions": f"{_MODEL} v defined_in",
        "seeds": f"{_DESCRIBED} group",
        "snapshots": f"{_DESCRIBED} group relation",
        "sources": f"{_DESCRIBED} {_LOADED} database schema loader overrides tables",
        "tables": f"{_DESCRIBED} {_LOADED} identifier external",
        "unit_tests": "name description model given expect overrides config versions tags meta",
        "given": "input rows format fixture",
        "expect": "rows format fixture",
        "overrides": "macros vars env_vars",
        "columns": "name description meta config tags data_tests tests data_type constraints quote "
        "granularity include exclude dimension entity policy_tags docs",
    }.items()
}
_LEVELS_UNDER = {
    level: [key for key in _KNOWN if key in known and (level, key) != ("unit_tests", "versions")]
    for level, known in _KNOWN.items()
}


def check_keys(file: PropertyFile) -> None:
    _check(file, "file", file.document)
    for entry, in_test in _mappings(file.document):
        for key, line, lost in entry.repeated:
            _repeated(file, entry, key, lost, Location(file.source.shown, line), in_test)
        if in_test and isinstance(config := entry.get("config"), dict):
            _check_test_settings(file, config)


def check_settings(state: ParseState) -> None:
    """Warn of repeated keys in dbt_project.yml."""
    for entry, _ in _mappings(state.project.unrendered):
        for key, line, _ in entry.repeated:
            _warn_of_repeat(state, key, Location(PROJECT_FILE, line))


def _mappings(document: Any) -> Iterator[tuple[YamlMapping, bool]]:
    """Those that repeat a key or are part of a test, at any depth, and whether each is part of one."""
    places = [(document, False)]
    for value, in_test in places:
        if type(value) is YamlSequence:
            places += [(item, in_test) for item in value if type(item) is not str]
        elif type(value) is YamlMapping:
            if in_test or value.repeated:
                yield value, in_test
            for key, item in value.items():
                if type(item) is not str:
                    places.append((item, key in _TEST_KEYS or (in_test and key not in _NOT_SETTINGS)))


def _check_test_settings(file: PropertyFile, config: dict[Any, Any]) -> None:
    """A test's macro may read a setting of its own, so a near miss is only a warning."""
    known = _TEST_SETTINGS.split()
    for key in config:
        if key not in known and (meant := closest(str(key).lower(), known, cutoff=0.8)):
            text = f"`{key}` is not a setting of tests, and is ignored. Did you mean '{meant}'?"
            file.state.warn(text, "CustomKeyInConfigDeprecation", file.location(config, key))


def _check(file: PropertyFile, level: str, entry: dict[Any, Any]) -> None:
    known = _KNOWN[level]
    if not known.issuperset(entry):
        for key in [key for key in entry if key not in known]:
            if level != "file" or not str(key).startswith(("x-", "_")):  # such keys only hold anchors
                _unknown(file, level, entry, str(key))
    for key, value in config.items() if isinstance(config := entry.get("config"), dict) else ():
        if key in _TEST_KEYS or (key == "columns" and _holds_tests(value)):
            text = f"Tests under `config` would never run. Move `{key}` beside it."
            _refuse(file, text, file.location(config, key))
    for key in _LEVELS_UNDER[level]:
        items = entry.get(key)
        for item in listed(items) if level == "unit_tests" or isinstance(items, list) else ():
            if isinstance(item, dict):
                _check(file, key, item)


def _unknown(file: PropertyFile, level: str, entry: dict[Any, Any], key: str) -> None:
    known, value, location = _KNOWN[level], entry.get(key), file.location(entry, key)
    meant = closest(key.lower().replace("-", "_"), known, cutoff=0.75)
    if meant == "tests" or (level, key) == ("file", "tests"):
        meant = "data_tests"
    lost = f"`{key}` is not a key that belongs here, so the tests under it would never run."
    hint = f"Did you mean '{meant}'?" if meant else "Check how far it is indented."
    lists_tests = value and _TEST_KEYS & {meant, key} and not (level == "file" and _only_describes(value))
    if lists_tests or (meant and _holds_tests(value)):
        _refuse(file, lost, location, hint)
    elif key in _KNOWN and _holds_tests(value):  # real projects have such entries, and dbt runs them
        file.state.warn(f"{lost} {hint}", "CustomKeyInObjectDeprecation", location)
    elif level in _OF_UNIT_TESTS and meant and meant not in (*_WORDS_ONLY, *entry):
        message = f"`{key}` is not a key that belongs here, so the unit test would run without it."
        _refuse(file, message, location, f"Did you mean '{meant}'?")
    elif _is_own(file):
        text = f"`{key}` is not a key that belongs here, and is ignored. {hint if meant else ''}"
        file.state.warn(text.strip(), "CustomKeyInObjectDeprecation", location)


def _repeated(
    file: PropertyFile, entry: dict[Any, Any], key: Any, lost: Any, location: Location, in_test: bool
) -> None:
    if lost != entry[key] and (harm := _harm(entry, key, lost, in_test)):
        hint = "Start each entry with a dash." if key == "name" else "Merge the two."
        _refuse(file, f"`{key}` appears twice here, so {harm}.", location, hint)
    else:
        _warn_of_repeat(file.state, key, location)


def _refuse(file: PropertyFile, text: str, location: Location, hint: str | None = None) -> None:
    if _is_own(file):
        file.state.report(TransformError(text, ErrorKind.PARSING, hint=hint), location)
    else:
        file.state.warn(text, "CustomKeyInObjectDeprecation", location)


def _is_own(file: PropertyFile) -> bool:
    """The user cannot mend an installed package's file."""
    return file.package.name == file.state.project.name


def _warn_of_repeat(state: ParseState, key: Any, location: Location) -> None:
    state.warn(f"`{key}` appears twice here; the first is ignored.", "DuplicateYAMLKeysDeprecation", location)


def _harm(entry: dict[Any, Any], key: Any, lost: Any, in_test: bool) -> str | None:
    if (key in _TEST_KEYS and lost) or _holds_tests(lost):
        return "the tests under the first would never run"
    if in_test and key not in _WORDS_ONLY and lost is not None:
        return "the test would not check what the first says"
    return f"'{lost}' would not be tested" if key == "name" and _holds_tests(entry) else None


def _only_describes(value: Any) -> bool:
    """Whether these are the properties of singular tests, which run without them."""
    return all(
        isinstance(item, dict) and "name" in item and _SINGULAR.issuperset(item) for item in listed(value)
    )


def _holds_tests(value: Any) -> bool:
    if isinstance(value, dict):
        return any(value.get(key) for key in _TEST_KEYS) or any(map(_holds_tests, value.values()))
    return isinstance(value, list) and any(map(_holds_tests, value))
