"""Which names can stand at a place in a text."""

import re
from collections.abc import Iterable
from itertools import chain

from msgspec.structs import replace

from tui_transform.engine.analysis.editing.column_symbols import ColumnSymbols
from tui_transform.engine.analysis.editing.source_text import SourceText
from tui_transform.engine.analysis.editing.vocabulary import REFERABLE, Vocabulary, plain
from tui_transform.engine.analysis.editing.yaml_text import Line, last_line
from tui_transform.engine.analysis.jinja_text import (
    Expression,
    open_tag,
    read_expression,
    sql_of,
    variables,
)
from tui_transform.engine.core.reports.editing import Symbol
from tui_transform.engine.parse.properties.key_checks import KNOWN_KEYS
from tui_transform.engine.project.package import PROJECT_FILE, PROJECT_KEYS
from tui_transform.engine.templating.sandbox import ENVIRONMENT

# YAML and Python have these calls outside tags.
_BARE_CALL = re.compile(r"(?:\b|(?<=dbt\.))(?:ref|source|function|metric|config)\s*\([^()]*\Z")
_STATEMENTS = "if elif else endif for endfor set endset do call endcall macro endmacro raw endraw"
_NAME_COLUMNS = frozenset(
    {"unique_key", "updated_at", "check_cols", "event_time", "merge_update_columns", "merge_exclude_columns"}
    | {"cluster_by", "loaded_at_field", "column_name", "combination_of_columns", "columns"}
)
_TAKE_NO_COLUMN = frozenset({"ref", "source", "function", "var", "env_var", "log", "print"})
_TESTS = ("data_tests", "tests")
_TYPE_UNDER = {
    **dict.fromkeys(("models", "versions"), "model"),
    **dict.fromkeys(("sources", "tables"), "source"),
    **dict.fromkeys(_TESTS, "test"),
    "seeds": "seed",
    "snapshots": "snapshot",
    "analyses": "analysis",
    "functions": "function",
}


class Slots:
    def __init__(self, source: SourceText, vocabulary: Vocabulary, columns: ColumnSymbols) -> None:
        self._source = source
        self._vocabulary = vocabulary
        self._columns = columns

    def is_sql(self, start: int) -> bool:
        """Whether a word that begins there is code, and in no tag, comment or string."""
        source = self._source
        before = source.text[:start]
        if source.language != "sql" or open_tag(before):
            return False
        tokens = list(source.syntax.tokens(sql_of(before) + "x"))
        in_string = any(token.key == "'" for token in tokens)  # the quote of one that is not closed
        return bool(tokens) and not in_string and tokens[-1].kind == "word" and tokens[-1].end > start

    def names(self, start: int) -> Iterable[Symbol]:
        """For a word that begins there. The likeliest come first."""
        source = self._source
        before = source.text[:start]
        if tag := open_tag(before):
            code = before[tag.start + 2 :].lstrip("-+")
            if tag.kind == "statement" and not code.strip():
                return plain("key", _STATEMENTS.split())
            return () if tag.kind == "comment" else self._in_expression(read_expression(code), before)
        if source.language == "sql":
            return self._in_sql(start) if self.is_sql(start) else ()
        if call := _BARE_CALL.search(before, max(start - 500, 0)):
            expression = read_expression(call[0])
            if expression.string is not None or expression.call.callee == "config":
                return self._in_expression(expression, before)
        line = last_line(before) if source.language == "yaml" else None
        if not line:
            return ()
        return self._in_settings(line) if source.path.endswith(PROJECT_FILE) else self._in_properties(line)

    def _in_sql(self, start: int) -> Iterable[Symbol]:
        source = self._source
        before = source.text[:start]
        brackets: list[list[str]] = [[]]  # the keys so far in each that is open
        for token in source.syntax.tokens(sql_of(before)):
            if token.key == ")" and brackets[1:]:
                brackets.pop()
            brackets[-1].append(token.key)
            if token.key == "(":
                brackets.append([])
        match brackets[-1]:
            case [*_, "as"]:
                return ()
            case [*_, "distinct", "from"]:
                pass
            # Unlike the FROM in `extract(year from`
            case [*keys, "from" | "join" as last] if (
                last == "join" or not keys or {"select", "with"} & {*keys}
            ):
                is_named = before.rstrip().endswith("}}")
                return () if is_named else chain(source.ctes(), self._vocabulary.relations())
        return self._columns.in_scope(start)

    def _in_expression(self, expression: Expression, before: str) -> Iterable[Symbol]:
        vocabulary = self._vocabulary
        call = expression.call
        if expression.string is not None:
            return self._in_string(expression)
        if expression.previous == "|":
            return plain("macro", sorted(ENVIRONMENT.filters))
        if before.endswith("."):
            owner = expression.previous.removesuffix(".")
            return chain(vocabulary.macros(owner) if owner else (), vocabulary.members(owner))
        keywords: Iterable[Symbol] = ()
        if expression.previous in ("(", ",") and call is expression.brackets[-1]:
            if call.callee == "config":
                keys = vocabulary.config_keys(self._source.resource_type)
                return (replace(key, spelling=f"{key.name}=") for key in keys)
            package, _, name = call.callee.rpartition(".")
            called = (macro for macro in vocabulary.macros(package) if macro.name == name)
            keywords = next((macro.children for macro in called), ())
        local = (
            Symbol(name, "variable", location=self._source.span(offset, name))
            for name, offset in variables(before).items()
        )
        return chain(keywords, local, vocabulary.context(), vocabulary.packages(), vocabulary.macros())

    def _in_string(self, expression: Expression) -> Iterable[Symbol]:
        vocabulary = self._vocabulary
        call = expression.call
        match call.callee.removeprefix("builtins."), call.strings, call.keyword:
            case "config", _, key:
                return self._config_values(key, self._source.unique_id)
            case "ref", [*package], "" if len(package) < 2:
                return vocabulary.nodes(*REFERABLE, package=next(iter(package), None))
            case "function", [*package], "" if len(package) < 2:
                return vocabulary.nodes("function", package=next(iter(package), None))
            case "source", [], "":
                return vocabulary.sources()
            case "source", [source], "":
                return vocabulary.tables(source)
            case "metric", [], "":
                return vocabulary.nodes("metric")
            case "var" | "var.has_var", [], "":
                return vocabulary.vars()
            case "doc", _, "":
                return vocabulary.docs()
            case "adapter.dispatch", [], "":
                return vocabulary.macros()
            case name, _, _ if name and name not in _TAKE_NO_COLUMN and self._source.language == "sql":
                return self._columns.of_parents()
        return ()

    def _config_values(self, key: str, unique_id: str | None) -> Iterable[Symbol]:
        if key in _NAME_COLUMNS:
            return self._columns.of_node(unique_id)
        return self._vocabulary.config_values(key.removeprefix("+"))

    def _in_settings(self, line: Line) -> Iterable[Symbol]:
        if line.key:
            return self._vocabulary.config_values(line.key.removeprefix("+"))
        if not line.levels:
            return plain("key", sorted(PROJECT_KEYS))
        if line.levels[0] == "vars":
            return self._vocabulary.vars()
        if not (kind := _TYPE_UNDER.get(line.levels[0])) or any("+" in key for key in line.levels):
            return ()
        plus = "" if line.value["value"].startswith("+") else "+"
        return (replace(key, spelling=plus + key.name) for key in self._vocabulary.config_keys(kind))

    def _in_properties(self, line: Line) -> Iterable[Symbol]:
        vocabulary = self._vocabulary
        levels = ["file", *line.levels]
        level = levels[-1]
        if (line.key or level) in _TESTS:
            return vocabulary.generic_tests()
        if line.key == "name":
            return self._entry_names(line)
        if line.key == "model" and level == "unit_tests":
            return vocabulary.nodes("model")
        if line.key == "field":
            return self._columns.of_node(self._source.node_called(line.entries[-1].values.get("to", "")))
        if line.key:
            return self._config_values(line.key, self._described(line))
        if level == "config":
            kinds = filter(None, map(_TYPE_UNDER.get, reversed(levels)))
            return vocabulary.config_keys(next(kinds, "model"))
        if set(levels[2:]).isdisjoint(_TESTS):
            return plain("key", sorted(KNOWN_KEYS.get(level, ()))) or self._config_values(level, None)
        return self._in_test(line)

    def _in_test(self, line: Line) -> Iterable[Symbol]:
        *outer, level = line.levels
        if level in _NAME_COLUMNS:
            return self._columns.of_node(self._described(line))
        if outer[-1] in _TESTS:
            return plain("key", ("arguments", "config", "name", "description"))
        tests = (test for test in self._vocabulary.generic_tests() if test.name == outer[-1])
        arguments = next((test.children for test in tests), ())
        return (replace(one, spelling="") for one in arguments if one.name not in ("model", "column_name"))

    def _entry_names(self, line: Line) -> Iterable[Symbol]:
        match line.levels:
            case ["macros"]:
                return self._vocabulary.macros(self._source.package)
            case ["sources"]:
                return self._vocabulary.sources()
            case ["sources", "tables"]:
                return self._vocabulary.tables(line.entries[1].name)
            case [section]:
                return self._vocabulary.nodes(_TYPE_UNDER.get(section, section.removesuffix("s")))
            case [*_, "columns"]:
                return self._columns.of_node(self._described(line))
        return ()

    def _described(self, line: Line) -> str | None:
        """The node whose entry a line stands in."""
        match line.levels:
            case ["sources", "tables", *_]:
                found = self._vocabulary.tables(line.entries[1].name)
                name = line.entries[2].name
            case [section, *_] if section in _TYPE_UNDER:
                found = self._vocabulary.nodes(_TYPE_UNDER[section])
                name = line.entries[1].name
            case _:
                return None
        return next((node.unique_id for node in found if node.name == name), None)
