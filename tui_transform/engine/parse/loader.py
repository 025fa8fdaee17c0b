"""Getting a current manifest with the least work: reuse the last one, or parse some files or all."""

import time
from collections.abc import Collection
from hashlib import sha1
from typing import NamedTuple

from msgspec.structs import replace

from tui_transform.engine.adapters.adapter import Adapter
from tui_transform.engine.builtins import context as _registers_context_names  # noqa: F401
from tui_transform.engine.builtins.registry import builtin_index
from tui_transform.engine.builtins.runtime import Runtime
from tui_transform.engine.core.commands import Command
from tui_transform.engine.core.errors import TransformError
from tui_transform.engine.core.events import Event, Message
from tui_transform.engine.core.graph.name_index import NameIndex
from tui_transform.engine.core.manifest import Manifest
from tui_transform.engine.core.request import RunRequest
from tui_transform.engine.parse.cache.partial_parse import (
    models_to_parse,
    other_volatile_nodes_match,
    parse_model_again,
    without_messages_of,
)
from tui_transform.engine.parse.cache.store import (
    FileState,
    Inputs,
    ParseCache,
    Parsed,
    digest,
    environment_digests,
    settings_digest,
)
from tui_transform.engine.parse.code.file_nodes import code_of
from tui_transform.engine.parse.code.macro_files import macro_library
from tui_transform.engine.parse.context import ParseState, name_index
from tui_transform.engine.parse.linking import Linker
from tui_transform.engine.project.discovery import SourceFile, discover
from tui_transform.engine.project.project import Project
from tui_transform.engine.templating.library import MacroLibrary
from tui_transform.engine.templating.programs import compiled_code

# Below this many edits, parsing them again next time costs less than rewriting the cache now.
_EDITS_WORTH_SAVING = 25


class _Changes(NamedTuple):
    files: dict[str, FileState]  # the new state of each that may have changed
    edits: dict[str, str]  # the text of those that did


class ManifestLoader:
    """Never changes a manifest that it has handed out, so other threads may go on reading it."""

    _project: Project
    macros: MacroLibrary
    names: NameIndex
    kept_shape = False  # whether the last load left every edge and relation as it was
    was_overtaken = False  # whether files changed during the last load, as they do in a checkout

    def __init__(self) -> None:
        self._parsed: Parsed | None = None
        self._files: dict[str, SourceFile] = {}
        self._stored_programs = 0

    def load(
        self, project: Project, adapter: Adapter, request: RunRequest, touched: Collection[str] | None = None
    ) -> Manifest:
        """`touched`, from a file watcher, are the only files that can have changed."""
        if touched is not None and self._files:
            touched = {*touched, *project.files.unsaved_differences(self._project.files)}
        self._project = project
        self._adapter = adapter
        self._request = request
        self.kept_shape = False
        self.was_overtaken = False
        began = time.time_ns()
        self._cache = ParseCache(project)
        self._settings = settings_digest(project)
        may_reuse = project.options.partial_parse and project.flags.get("partial_parse", True)
        inputs = self._parsed.inputs if self._parsed else None
        if self._parsed is None and may_reuse:
            self._cache.read_programs()
            self._stored_programs = len(compiled_code)
            inputs = self._cache.read_inputs()
        if touched is None or not all(map(self._is_known_file, touched)):
            self._files = _discover_all(project)
            touched = self._files
        changes = self._changes(inputs, touched) if inputs else None
        if inputs and changes and not self._parsed:
            self._adopt(self._cache.read_parsed(inputs))
        self._parsed = changes and self._parsed and self._parse_partially(self._parsed, changes)
        if not self._parsed:
            self._parsed = self._parse_all()
            self.was_overtaken = any(project.files.has_changed_since(name, began) for name in self._files)
        return self._parsed.manifest

    @property
    def variables_read(self) -> set[str]:
        return set(self._parsed.inputs.environment if self._parsed else ())

    def save_programs(self) -> None:
        if len(compiled_code) > self._stored_programs:
            self._stored_programs = len(compiled_code)
            self._cache.write_programs()

    def scratch_state(self) -> ParseState:
        """For parsing a node again without touching the manifest."""
        assert self._parsed
        return self._state_for(replace(self._parsed.manifest, problems=[], warnings=[]))

    def _is_known_file(self, name: str) -> bool:
        return name in self._files and self._project.files.exists(name)

    def _state_for(self, manifest: Manifest) -> ParseState:
        def keep_message(event: Event) -> None:
            if isinstance(event, Message) and event.level != "debug":
                manifest.warnings.append(event)

        # What a warning counts as is decided each time that it is shown.
        request = replace(self._request, warn_error=False, warn_error_options={})
        runtime = Runtime(
            self._project, manifest, self.macros, self._adapter, request, keep_message, execute=False
        )
        state = ParseState(runtime)
        state.property_layers = self._parsed.property_layers if self._parsed else {}
        return state

    def _adopt(self, parsed: Parsed | None) -> None:
        if parsed:
            self._parsed = parsed
            self.macros = macro_library(self._project, parsed.manifest, parsed.inputs.builtins)
            self.names = name_index(self._project, parsed.manifest)

    def _parse_all(self) -> Parsed:
        from tui_transform.engine.parse.parser import Parser

        project = self._project
        folders = {name: package.folder for name, package in project.packages.items()}
        manifest = Manifest(
            project_name=project.name, quote_character=project.syntax.quote, package_folders=folders
        )
        files = {name: FileState(project.files.stamp(name), None) for name in self._files}

        def read(file: SourceFile) -> str:
            text = project.files.read(file.shown)
            files[file.shown] = FileState(files[file.shown].stamp, _digest(text))
            return text

        self._parsed = None
        self.macros = macro_library(project, manifest)
        state = self._state_for(manifest)
        Parser(state, list(self._files.values()), read).parse()
        self.macros = state.runtime.macros
        self.names = name_index(project, manifest)
        if state.namer.has_read_command():  # any node may be named differently by the next one
            project.read_command()
        environment = environment_digests(project, project.environment.read)
        parsed = Parsed(
            inputs=Inputs(
                self._settings, environment, files, state.expires, builtin_index(type(project.warehouse))
            ),
            manifest=manifest,
            property_layers=state.property_layers,
            volatile=state.volatile,
            request=digest(self._request),
        )
        self._save(parsed)
        return parsed

    def _save(self, parsed: Parsed) -> None:
        if self._project.files.unsaved:
            return
        warnings = [message for message in parsed.manifest.warnings if message.level == "warn"]
        self._cache.write_parsed(replace(parsed, manifest=replace(parsed.manifest, warnings=warnings)))

    def _changes(self, old: Inputs, touched: Collection[str]) -> _Changes | None:
        """None if anything but the text of models has changed."""
        project = self._project
        if (
            old.settings != self._settings
            or old.expires <= time.time()
            or old.environment != environment_digests(project, old.environment)
            or old.files.keys() != self._files.keys()
        ):
            return None
        changes = _Changes({}, {})
        for name in touched:
            before = old.files[name]
            stamp = project.files.stamp(name)
            if stamp is None or stamp != before.stamp:
                try:
                    text = project.files.read(name) if before.digest else ""
                except TransformError:
                    return None
                changes.files[name] = FileState(stamp, _digest(text))
                if changes.files[name].digest != before.digest:
                    if self._files[name].kind != "model":
                        return None
                    changes.edits[name] = text
        return changes

    def _parse_partially(self, old: Parsed, changes: _Changes) -> Parsed | None:
        """The old parse with its edited models parsed again, or None if that is not enough."""
        before = old.inputs
        inputs = replace(before, files=before.files | changes.files)
        parsed = replace(old, inputs=inputs, request=digest(self._request))
        # Nothing is built with the id and the time that a parse has, so the last parse's will do.
        is_same_parse = self._request.command is Command.PARSE and parsed.request == old.request
        if changes.edits or (old.volatile and not is_same_parse):
            if not self._parse_again(parsed, changes.edits):
                return None
            names = before.environment.keys() | self._project.environment.read
            inputs.environment = environment_digests(self._project, names)
        if sum(state != before.files[name] for name, state in changes.files.items()) >= _EDITS_WORTH_SAVING:
            self._save(parsed)
        return parsed

    def _parse_again(self, parsed: Parsed, edits: dict[str, str]) -> bool:
        """Give `parsed` a new manifest. False if a change reaches beyond its own model."""
        old = parsed.manifest
        if parsed.volatile and not other_volatile_nodes_match(self.scratch_state(), parsed.volatile):
            return False
        models = models_to_parse(old, edits, parsed.volatile)
        if models is None:
            return False
        ids = {model.unique_id for model in models.values()}
        state = self._state_for(without_messages_of(old, ids))
        names = self.names.copy()
        for path, before in models.items():
            code = code_of(edits[path], self._files[path]) if path in edits else ({}, old.code_start(before))
            if not parse_model_again(state, before, *code):
                return False
            names.add(state.manifest.nodes[before.unique_id])
        nodes = state.manifest.nodes
        Linker(state, names).link(nodes[key] for key in ids)
        self.kept_shape = all(nodes[key].parents == old.nodes[key].parents for key in ids)
        self.names = names
        parsed.manifest = state.manifest
        parsed.volatile = (parsed.volatile - ids) | state.volatile
        return True


def _discover_all(project: Project) -> dict[str, SourceFile]:
    suffixes = bool(project.flags.get("allow_jinja_file_extensions"))
    return {
        file.shown: file
        for package in project.packages.values()
        for file in discover(project.files, package, suffixes)
    }


def _digest(text: str) -> bytes:
    return sha1(text.encode(), usedforsecurity=False).digest()
