"""One YAML file of properties, with its Jinja rendered."""

import re
from collections.abc import Iterator
from copy import copy
from functools import partial
from typing import Self

import msgspec

from tui_transform.engine.builtins.scope import NodeScope
from tui_transform.engine.core.errors import ErrorKind, Location, TransformError, did_you_mean
from tui_transform.engine.core.files.yaml_files import line_of, load_yaml, span_of, with_keys_renamed
from tui_transform.engine.core.nodes import Json
from tui_transform.engine.core.plain import listed, plain
from tui_transform.engine.parse.config import Layer
from tui_transform.engine.parse.context import ParseState
from tui_transform.engine.parse.steps import doc_fact
from tui_transform.engine.project.discovery import SourceFile
from tui_transform.engine.project.settings import HOOK_KEYS, render_settings
from tui_transform.engine.templating.template import has_jinja, render, render_value

# Tests, hooks and the semantic layer's filters have contexts of their own; descriptions see `doc`.
_RENDERED_LATER = HOOK_KEYS | {"tests", "data_tests", "description", "loaded_at_query"}
_SEMANTIC_KEYS = _RENDERED_LATER | {"filter", "where", "group_by", "order_by"}
_SEMANTIC_SECTIONS = ("metrics", "saved_queries", "semantic_models", "models")
_BUILT_SECTIONS = ("models", "seeds", "snapshots", "functions")  # in their `config`, only hooks wait
_BLOCK_START = re.compile(r":[ \t]+[|>]")


def _has_block_setting(text: str) -> bool:
    """Whether a `|` or `>` begins anything but a description."""
    return any(not text.endswith("description", 0, found.start()) for found in _BLOCK_START.finditer(text))


class PropertyFile:
    def __init__(self, state: ParseState, source: SourceFile, text: str) -> None:
        self.state = state
        self.source = source
        self.text = text
        self.package = state.project.packages[source.package]
        self._docs_used: list[str] = []
        # Not a method, which would keep the whole document alive for as long as the garbage collector rests.
        doc = partial(_doc, state, source.package, self._docs_used)
        self.scope = state.project.scope_for(source.package).bind(doc=doc)
        self._needs_rendering = has_jinja(text) or _has_block_setting(text)
        self._entries: dict[str, list[Json]] = {}
        self._unrendered: dict[int, Json] = {}
        document = load_yaml(text.rstrip(), source.shown)
        if document is not None and not isinstance(document, dict):
            raise self.error("The file must hold keys such as `models:` at its top level.", document)
        self.document: Json = document or {}
        aliases = state.project.warehouse.key_aliases
        if "sources" in self.document and any(alias in text for alias in aliases):
            self.document["sources"] = with_keys_renamed(self.document["sources"], aliases)

    def holding(self, document: Json) -> Self:
        """The same file, read as if it held `document`."""
        other = copy(self)
        other.document = document
        other._entries = {}
        other._unrendered = {}
        return other

    def entries(self, section: str) -> list[Json]:
        """The rendered entries of a top-level list. A broken one is reported and left out."""
        if section not in self._entries:
            self._entries[section] = []
            with self.state.reporting(self.location(self.document, section)):
                for entry in self.named(self.document, section):
                    with self.state.reporting(self.location(entry)):
                        self._entries[section].append(self._render(section, entry))
        return self._entries[section]

    def named(self, container: Json, key: str, by: str = "name") -> list[Json]:
        """The list under `key`, whose items must be mappings with a name."""
        items = container.get(key)
        if items is None:
            return []
        if not isinstance(items, list):
            raise self.error(f"`{key}` must be a list, with a dash before each `{by}:`.", container, key)
        for item in items:
            if not isinstance(item, dict):
                raise self.error(
                    f"Each item of `{key}` must be like `- {by}: ...`, not {item!r}.", container, key
                )
            if item.get(by) is None:
                raise self.error(f"This item of `{key}` has no `{by}`.", item)
            if type(item[by]) is not str:
                self._check_name(item, by, numbers=key != "columns")
        return items

    def mapping(self, container: Json, key: str) -> Json:
        value = container.get(key)
        if value is not None and not isinstance(value, dict):
            raise self.error(f"`{key}` must be a mapping, not {value!r}.", container, key)
        return value or {}

    def text_at(self, container: Json, key: str) -> str | None:
        value = container.get(key)
        if isinstance(value, (dict, list, bool)):
            raise self.error(f"`{key}` must be text, not {value!r}.", container, key)
        return None if value is None else str(value)

    def texts(self, container: Json, key: str) -> list[str]:
        """A setting that takes one word or a list of them."""
        items = listed(container.get(key))
        if any(isinstance(item, (dict, list, bool)) for item in items):
            raise self.error(f"`{key}` must be text or a list of it, not {container[key]!r}.", container, key)
        return [str(item) for item in items]

    def validated(self, entry: Json, shape: type[msgspec.Struct], **replaced: object) -> Json:
        """The entry's values for the fields of `shape`, with its defaults. Other keys are left out."""
        try:
            checked = msgspec.convert(plain(entry | replaced), shape, strict=False)
        except msgspec.ValidationError as error:
            explanation = str(error).replace("`$.", "`").replace(" - at ", ", at ")
            raise self.error(f"Invalid entry '{entry['name']}': {explanation}.", entry) from None
        fields: Json = msgspec.to_builtins(checked)
        return fields

    def unrendered(self, entry: Json) -> Json:
        """One of `entries` as it was written."""
        return self._unrendered.get(id(entry), entry)

    def location(self, container: object, key: object = None) -> Location:
        return Location(self.source.shown, line_of(container, key))

    def span(self, container: object, key: object = None) -> Location:
        """With columns, which take too long to find for anything but a mistake."""
        return span_of(self.source.shown, container, key)

    def error(
        self, message: str, container: object, key: object = None, hint: str | None = None
    ) -> TransformError:
        return TransformError(message, ErrorKind.PARSING, location=self.span(container, key), hint=hint)

    def fqn(self, *names: str) -> list[str]:
        return [self.package.name, *self.source.folders, *names]

    def config(self, section: str, fqn: list[str], defaults: Json, entry: Json) -> tuple[Json, Json]:
        """The config and unrendered config of an entry, given its section of dbt_project.yml.

        `defaults` must be a module's constant: results are cached by its identity.
        """
        own = Layer(
            self.mapping(entry, "config"),
            self.mapping(self.unrendered(entry), "config"),
            self.location(entry),
        )
        return self.state.configs.resolve(section, fqn, defaults, [own])

    def description(self, entry: Json) -> tuple[str, list[str]]:
        """An entry's rendered description, and the ids of the doc blocks in it."""
        text = entry.get("description")
        if not isinstance(text, str) or not has_jinja(text):
            return "" if text is None else str(text), []
        self._docs_used.clear()
        return render(text, self.scope, self.location(entry, "description")), list(self._docs_used)

    def references(self, expression: str, at: Location) -> NodeScope:
        """Evaluate text such as `ref('orders')`. The scope has its `refs`, `sources` and `metrics`."""
        scope = NodeScope(self.state.runtime, package=self.package.name)
        scope.bind(ref=scope.provided("ref"), source=scope.provided("source"))
        render_value(expression if has_jinja(expression) else f"{{{{ {expression} }}}}", scope, at)
        return scope

    def fixtures(self, name: str) -> Iterator[tuple[SourceFile, str]]:
        """This package's unit test fixture files of that name, with their text."""
        for file in self.state.fixtures:
            if file.package == self.package.name and file.stem == name:
                self.state.steps.reads.add(file.shown)
                yield file, self.state.project.files.read(file.shown)

    def _check_name(self, item: Json, key: str, numbers: bool) -> None:
        """In SQL a column called 2024 or False is a constant, on which a test would always pass."""
        if isinstance(item[key], (dict, list, bool)) or (isinstance(item[key], (int, float)) and not numbers):
            hint = "If it is a name that YAML reads as something else, such as no or 2024, put it in quotes."
            raise self.error(f"`{key}` must be text, not {item[key]!r}.", item, key, hint)

    def _render(self, section: str, entry: Json) -> Json:
        if not self._needs_rendering:
            return entry
        keep = _SEMANTIC_KEYS if section in _SEMANTIC_SECTIONS else _RENDERED_LATER
        rendered: Json = render_settings(entry, self.scope, self.location(entry), keep)
        if section in _BUILT_SECTIONS and isinstance(config := entry.get("config"), dict):
            rendered["config"] = render_settings(config, self.scope, self.location(entry), HOOK_KEYS)
        self._unrendered[id(rendered)] = entry
        return rendered


def _doc(state: ParseState, own_package: str, used: list[str], *names: str) -> str:
    docs = state.manifest.docs
    state.steps.reads.add(doc_fact(names[-1]))
    for package in names[:-1] or (state.project.name, own_package, *state.project.packages):
        if block := docs.get(f"doc.{package}.{names[-1]}"):
            used.append(block.unique_id)
            return block.block_contents
    if cause := state.cause_of_missing(rf"docs\s+{re.escape(names[-1])}"):
        raise cause
    hint = did_you_mean(names[-1], (doc.name for doc in docs.values()))
    raise TransformError(f"The doc block '{names[-1]}' was not found.", hint=hint)
