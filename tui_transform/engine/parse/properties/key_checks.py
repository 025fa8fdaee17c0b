"""Misspelled, misplaced and repeated keys: a warning for each, and the file as it was meant."""

import re
from collections.abc import Iterator
from copy import copy
from functools import cache
from typing import Any

from tui_transform.engine.core.errors import Location, closest
from tui_transform.engine.core.files.yaml_files import YamlMapping, YamlSequence
from tui_transform.engine.core.nodes import Json
from tui_transform.engine.core.plain import listed
from tui_transform.engine.parse.context import ParseState
from tui_transform.engine.parse.properties.property_file import PropertyFile
from tui_transform.engine.parse.properties.test_definitions import TEST_NAME, is_known_test
from tui_transform.engine.project.package import PROJECT_FILE

_DATA_TESTS = ("data_tests", "tests")
_TEST_KEYS = frozenset({*_DATA_TESTS, "unit_tests"})
_WORDS_ONLY = frozenset({"description", "meta", "tags"})  # of a test, they change no result
_NOT_SETTINGS = _WORDS_ONLY | {"rows"}
_TEST_SETTINGS = "severity enabled where limit warn_if error_if fail_calc store_failures store_failures_as"
_OF_UNIT_TESTS = ("unit_tests", "given", "expect", "overrides")
_PUT_ASIDE = ("x-", "_")  # such keys hold anchors, or what the author has switched off
_DOCUMENTED = "name description meta docs config tags"
_DESCRIBED = f"{_DOCUMENTED} data_tests tests columns quote_columns"
_LOADED = "freshness loaded_at_field loaded_at_query quoting"
_MODEL = (
    f"{_DESCRIBED} access group constraints deprecation_date latest_version versions time_spine "
    "semantic_model agg_time_dimension metrics derived_semantics primary_entity"
)
KNOWN_KEYS = {
    level: frozenset(keys.split())
    for level, keys in {
        "file": "version models seeds snapshots analyses sources macros exposures metrics semantic_models "
        "saved_queries groups unit_tests data_tests functions anchors",
        "models": _MODEL,
        "versions": f"{_MODEL} v defined_in",
        "seeds": f"{_DESCRIBED} group",
        "snapshots": f"{_DESCRIBED} group relation",
        "sources": f"{_DOCUMENTED} {_LOADED} database schema loader overrides tables",
        "tables": f"{_DESCRIBED} {_LOADED} identifier external",
        "unit_tests": "name description model given expect overrides config versions tags meta",
        "given": "input rows format fixture",
        "expect": "rows format fixture",
        "overrides": "macros vars env_vars",
        "columns": "name description meta config tags data_tests tests data_type constraints quote "
        "granularity include exclude dimension entity policy_tags docs",
    }.items()
}
_NOT_LEVELS = {("unit_tests", "versions"), ("sources", "overrides")}
_LEVELS_UNDER = {
    level: [key for key in KNOWN_KEYS if key in known and (level, key) not in _NOT_LEVELS]
    for level, known in KNOWN_KEYS.items()
}
_NAMED_BY = {"versions": "v", "given": "input"}
_MORE_WORDS = re.compile(r"\W+\w")


def check_keys(file: PropertyFile) -> Json | None:
    """Warn of each slip. If any hides tests, give the document with those where they belong."""
    check = _KeyCheck(file)
    [meant] = check.as_meant("file", file.document)
    for entry, in_test in _mappings(file.document):
        for repeat in entry.repeated:
            outcome = check.outcomes.get((id(entry), repeat.line))
            _warn_of_repeat(file.state, repeat.key, Location(file.source.shown, repeat.line), outcome)
        if in_test and isinstance(config := entry.get("config"), dict):
            _check_test_settings(file, config)
    for entry, key in check.moved_keys:  # a test's Jinja cannot be rendered as that of other properties is
        entry.pop(key, None)
    if check.misplaced_unit_tests:
        meant = _extended(meant, "unit_tests", check.misplaced_unit_tests)
    return meant if check.is_own and meant is not file.document else None


def check_project_keys(state: ParseState) -> None:
    """Warn of repeated keys in dbt_project.yml."""
    for entry, _ in _mappings(state.project.unrendered):
        for repeat in entry.repeated:
            _warn_of_repeat(state, repeat.key, Location(PROJECT_FILE, repeat.line))


class _KeyCheck:
    """An entry with a slip in or under it is copied, since an alias may share it."""

    def __init__(self, file: PropertyFile) -> None:
        self._file = file
        # The user cannot mend an installed package, whose lost tests its authors have never run.
        self.is_own = file.package.name == file.state.project.name
        self.misplaced_unit_tests: list[Json] = []
        self.moved_keys: list[tuple[YamlMapping, Any]] = []  # the unknown keys whose values were moved
        self.outcomes: dict[tuple[int, int], str] = {}  # of repeated keys, by mapping and line

    def as_meant(self, level: str, entry: Any) -> list[Any]:
        """Several entries where dashes are missing."""
        if type(entry) is not YamlMapping:
            return [entry]
        if entry.repeated and level != "file" and (parts := self._split_at_missing_dashes(level, entry)):
            return parts
        meant = self._with_repeated_keys(level, entry) if entry.repeated else entry
        if not KNOWN_KEYS[level].issuperset(entry):
            for key in [key for key in entry if key not in KNOWN_KEYS[level]]:
                if recovered := self._with_unknown_key(level, meant, key):
                    del recovered[key]
                    self.moved_keys.append((entry, key))
                    meant = recovered
        if "config" in entry and "tests" in KNOWN_KEYS[level]:
            meant = self._with_tests_of_config(level, meant)
        for key in _LEVELS_UNDER[level]:
            if key in meant:
                meant = self._with_children(meant, key)
        for key in _DATA_TESTS:
            if key in meant and level != "file":
                meant = self._with_joined_tests(meant, key)
        return [meant]

    def _with_children(self, entry: YamlMapping, key: str) -> YamlMapping:
        items = listed(entry[key])
        meant = [part for item in items for part in self.as_meant(key, item)]
        if len(meant) == len(items) and all(new is old for new, old in zip(meant, items, strict=True)):
            return entry
        return _replaced(entry, key, meant if isinstance(entry[key], list) else meant[-1])

    def _split_at_missing_dashes(self, level: str, entry: YamlMapping) -> list[Any] | None:
        """The entries that ran into one, if that cost any of them a test."""
        by = _NAMED_BY.get(level, "name")
        names = [repeat for repeat in entry.repeated if repeat.key == by and repeat.lost != entry[by]]
        parts = _split(entry, [name.line for name in names])
        if len(parts) == 1 or not (level in _OF_UNIT_TESTS or _holds_tests(parts[:-1])):
            return None
        inherited = {key: value for key, value in entry.items() if key not in parts[-1]}
        if "tests" in KNOWN_KEYS[level] and _holds_tests(inherited):
            message = f"`{by}` appears twice here, so it is unclear what the tests above it are for."
            unclear = self._file.error(message, entry, by, "Start each entry with a dash.")
            return [_extended(entry, "data_tests", [unclear])]
        self._explain_repeat(entry, names[-1].line, "but the tests of each entry run. Start each with a dash")
        return [meant for part in parts for meant in self.as_meant(level, part)]

    def _with_repeated_keys(self, level: str, entry: YamlMapping) -> YamlMapping:
        meant = entry
        for key, line, lost, lost_line in entry.repeated:
            if lost != entry[key] and self._hides_tests(level, key, lost):
                self._explain_repeat(entry, line, "but the tests under the first run too")
                meant = _extended(meant, key, listed(lost), lost_line)
        return meant

    def _with_unknown_key(self, level: str, entry: YamlMapping, key: Any) -> YamlMapping | None:
        """A copy with the key's value in the right place, if that matters to a test."""
        value = entry[key]
        is_put_aside = str(key).startswith(_PUT_ASIDE)
        if is_put_aside and level == "file":
            return None
        meant = None if is_put_aside else _key_meant(str(key), level)
        if key == "unit_tests":  # at whatever level it stands
            meant = key
        said = f"`{key}` is not a key that belongs here"
        hint = f" Did you mean '{meant}'?" if meant and meant != key else ""
        if self.is_own and meant:
            if key == "unit_tests" and isinstance(value, list):
                self._warn(f"{said}. Its tests run all the same. Move it to the top level.", entry, key)
                self.misplaced_unit_tests += [
                    part for item in value for part in self.as_meant("unit_tests", item)
                ]
                return copy(entry)
            if self._hides_tests(level, meant, value):
                self._warn(f"{said}. Only its tests are read.{hint}", entry, key)
                return _extended(entry, meant, listed(value), entry.lines.get(key))
            if level in _OF_UNIT_TESTS and meant not in (*_WORDS_ONLY, *entry):
                self._warn(f"{said}, and is read as `{meant}`.", entry, key)
                return _replaced(entry, meant, value, entry.lines.get(key))
        if (meant or key in KNOWN_KEYS or key in _TEST_KEYS) and self._would_test(key, value):
            hint = hint or " Check how far it is indented."
            self._warn(f"{said}, so the tests under it would never run.{hint}", entry, key)
        elif self.is_own and level == "columns":
            advice = hint or " Put a key of your own under `meta`."
            self._warn(f"{said}, so only templates read it.{advice}", entry, key)
        elif self.is_own:
            self._warn(f"{said}, and is ignored.{hint}", entry, key)
        return None

    def _with_tests_of_config(self, level: str, entry: YamlMapping) -> YamlMapping:
        config = entry["config"]
        if type(config) is not YamlMapping:
            return entry
        for key in (*_DATA_TESTS, "columns"):
            if key in config and self._hides_tests(level, key, config[key]):
                fate = "run all the same" if self.is_own else "would never run"
                self._warn(f"The tests under `config` {fate}. Move `{key}` beside it.", config, key)
                entry = _extended(entry, key, listed(config[key]), config.lines.get(key))
        return entry

    def _with_joined_tests(self, entry: YamlMapping, key: str) -> YamlMapping:
        """Items that name several tests, for want of a dash, of which dbt reads one."""
        lost: list[Any] = []
        for item in listed(entry[key]):
            if type(item) is YamlMapping and len(item) == 1:
                for repeat in item.repeated:
                    self._explain_repeat(item, repeat.line, "but the first test runs too")
                    lost.append(_replaced(item, repeat.key, repeat.lost))
                    lost[-1].line = repeat.lost_line
            elif type(item) is str and not item.isidentifier():
                lost += self._names_after_first(item, entry, key)
        return _extended(entry, key, lost) if lost else entry

    def _names_after_first(self, item: str, entry: YamlMapping, key: str) -> list[str]:
        first = TEST_NAME.match(item)
        if not first or not _MORE_WORDS.match(item, first.end()):
            return []
        names = [found[0] for found in TEST_NAME.finditer(item, first.end())]
        are_tests = self.is_own and all(is_known_test(self._file, name) for name in names)
        fate = "Each of these tests runs" if are_tests else f"Only '{first[0]}' runs"
        self._warn(f"'{item}' is not one name. {fate}. Give each test a dash of its own.", entry, key)
        return names if are_tests else []

    def _hides_tests(self, level: str, key: Any, value: object) -> bool:
        """Whether `value` would have made tests under `key`."""
        if key in _DATA_TESTS:
            return level != "file" and key in KNOWN_KEYS[level] and self._names_a_test(value)
        if key not in _LEVELS_UNDER[level] or level in _OF_UNIT_TESTS:
            return False
        return isinstance(value, list) and (key == "unit_tests" or _holds_tests(value))

    def _would_test(self, key: Any, value: object) -> bool:
        return key == "unit_tests" or self._names_a_test(value) or _holds_tests(value)

    def _names_a_test(self, value: object) -> bool:
        """A key may resemble `data_tests` and hold something else."""
        for item in listed(value):
            names = [item.get("test_name"), *item] if isinstance(item, dict) else [item]
            if any(isinstance(name, str) and is_known_test(self._file, name) for name in names):
                return True
        return False

    def _explain_repeat(self, entry: YamlMapping, line: int, outcome: str) -> None:
        if self.is_own:
            self.outcomes[id(entry), line] = outcome

    def _warn(self, text: str, entry: YamlMapping, key: Any) -> None:
        self._file.state.warn(text, "CustomKeyInObjectDeprecation", self._file.span(entry, key))


@cache
def _key_meant(key: str, level: str) -> str | None:
    """A known key with a word added, such as `no_tests` or `columns_old`, was renamed on purpose."""
    spelled = key.lower().replace("-", "_")
    meant = closest(spelled, KNOWN_KEYS[level], cutoff=0.75)
    if meant and set(meant.split("_")) < set(filter(None, spelled.split("_"))):
        return None
    return "data_tests" if meant == "tests" or (level, key) == ("file", "tests") else meant


def _holds_tests(value: object) -> bool:
    if isinstance(value, dict):
        return any(
            (item and _key_meant(str(key), "models") == "data_tests") or _holds_tests(item)
            for key, item in value.items()
        )
    return isinstance(value, list) and any(map(_holds_tests, value))


def _replaced(entry: YamlMapping, key: Any, value: object, line: int | None = None) -> YamlMapping:
    changed = copy(entry)
    changed[key] = value
    changed.repeated = []
    changed.lines = entry.lines | {key: line} if line else entry.lines
    return changed


def _extended(entry: YamlMapping, key: str, items: list[Any], line: int | None = None) -> YamlMapping:
    if key in _DATA_TESTS:
        key = "tests" if entry.get("tests") else "data_tests"
    return _replaced(entry, key, [*listed(entry.get(key)), *items], line)


def _split(entry: YamlMapping, starts: list[int]) -> list[YamlMapping]:
    """The mappings that there would be with a dash on each of these lines."""
    written = [(repeat.lost_line, repeat.key, repeat.lost) for repeat in entry.repeated]
    written += [(entry.lines.get(key, entry.line), key, value) for key, value in entry.items()]
    parts: dict[int, YamlMapping] = {}
    for line, key, value in sorted(written, key=lambda item: item[0]):
        start = max((start for start in starts if start <= line), default=entry.line)
        part = parts.setdefault(start, YamlMapping.starting_at(start))
        part[key] = value
        part.lines[key] = line
    return list(parts.values())


def _mappings(document: object) -> Iterator[tuple[YamlMapping, bool]]:
    """Those that repeat a key or are part of a test, at any depth, and whether each is part of one."""
    places = [(document, False)]
    for value, in_test in places:
        if type(value) is YamlSequence:
            places += [(item, in_test) for item in value if type(item) is not str]
        elif type(value) is YamlMapping:
            if in_test or value.repeated:
                yield value, in_test
                places += [(repeat.lost, in_test) for repeat in value.repeated]
            for key, item in value.items():
                if type(item) is not str:
                    places.append((item, key in _TEST_KEYS or (in_test and key not in _NOT_SETTINGS)))


def _check_test_settings(file: PropertyFile, config: dict[Any, Any]) -> None:
    """A test's macro may read a setting of its own, so a near miss is only a warning."""
    known = _TEST_SETTINGS.split()
    for key in config:
        if key not in known and (meant := closest(str(key).lower(), known, cutoff=0.8)):
            text = f"`{key}` is not a setting of tests, and is ignored. Did you mean '{meant}'?"
            file.state.warn(text, "CustomKeyInConfigDeprecation", file.span(config, key))


def _warn_of_repeat(state: ParseState, key: object, location: Location, outcome: str | None = None) -> None:
    text = f"`{key}` appears twice here. The last one counts{f', {outcome}' if outcome else ''}."
    state.warn(text, "DuplicateYAMLKeysDeprecation", location)
