"""Getting a current manifest with the least work: the last one as it is, or a parse that replays it."""

import time
from collections.abc import Collection
from contextlib import suppress

from msgspec.structs import replace

from tui_transform.engine.adapters.adapter import Adapter
from tui_transform.engine.builtins import context as _registers_context_names  # noqa: F401
from tui_transform.engine.builtins.context.invocation import VOLATILE_NAMES
from tui_transform.engine.builtins.registry import builtin_index
from tui_transform.engine.builtins.runtime import Runtime
from tui_transform.engine.core.commands import Command
from tui_transform.engine.core.graph.name_index import NameIndex
from tui_transform.engine.core.manifest import Manifest
from tui_transform.engine.core.nodes import Node, Source
from tui_transform.engine.core.request import RunRequest
from tui_transform.engine.parse.cache.sources import Overtaken, Sources
from tui_transform.engine.parse.cache.store import (
    Inputs,
    ParseCache,
    Parsed,
    environment_digests,
    settings_digest,
)
from tui_transform.engine.parse.code.macro_files import builtin_tier, macro_library
from tui_transform.engine.parse.context import ParseState, name_index
from tui_transform.engine.parse.digests import digest
from tui_transform.engine.parse.steps import FILE_LIST, OUTLINE, Ledger, Steps
from tui_transform.engine.project.discovery import SourceFile, discover
from tui_transform.engine.project.project import Project
from tui_transform.engine.templating.library import MacroLibrary
from tui_transform.engine.templating.programs import compiled_code

# Below these, doing the work again in the next few commands costs less than rewriting the cache now.
_FILES_WORTH_SAVING = 4
_SHARE_WORTH_SAVING = 0.1  # of the nodes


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
        self._is_settled = False  # whether the last load came to its end

    def load(
        self, project: Project, adapter: Adapter, request: RunRequest, touched: Collection[str] | None = None
    ) -> Manifest:
        """`touched`, from a file watcher, are the only files that can have changed."""
        if touched is not None and self._is_settled:
            touched = {*touched, *project.files.unsaved_differences(self._project.files)}
        else:
            touched = None
        self._is_settled = False
        self._project = project
        self._adapter = adapter
        self._request = request
        self._cache = ParseCache(project)
        self._settings = settings_digest(project)
        self.kept_shape = False
        self.was_overtaken = False
        is_first = self._parsed is None
        old = self._stored() if is_first else self._parsed
        if not (old and self._has_same_settings(old.inputs)):
            old = touched = None
        while True:
            with suppress(Overtaken):
                return self._load(old, touched, is_first)
            old = None if touched is None else old
            touched = None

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
        manifest = replace(self._parsed.manifest, problems=[], warnings=[])
        state = self._state(Steps(manifest, manifest.blank(), Ledger(), set()), self.macros)
        state.property_layers = self._parsed.ledger.layers
        return state

    def _stored(self) -> Parsed | None:
        project = self._project
        if not (project.options.partial_parse and project.flags.get("partial_parse", True)):
            return None
        self._cache.read_programs()
        self._stored_programs = len(compiled_code)
        inputs = self._cache.read_inputs()
        return self._cache.read_parsed(inputs) if inputs and self._has_same_settings(inputs) else None

    def _has_same_settings(self, old: Inputs) -> bool:
        return (
            old.settings == self._settings
            and old.expires > time.time()
            and old.environment == environment_digests(self._project, old.environment)
        )

    def _load(self, old: Parsed | None, touched: Collection[str] | None, is_first: bool) -> Manifest:
        project = self._project
        began = time.time_ns()
        files, touched = self._listing(touched)
        sources = Sources(project.files, files.keys(), old.inputs.files if old else {}, touched)
        changed = sources.changed | ({FILE_LIST} if sources.is_other_list else set())
        if old and self._is_for_other_command(old):
            changed |= VOLATILE_NAMES
        is_live = old is not None and not is_first
        if old and not changed:
            parsed = replace(old, inputs=replace(old.inputs, files=sources.states))
            if not is_live:
                self.macros = self._library(old)
                self.names = name_index(project, old.manifest.nodes.values())
            redone = 0
        else:
            parsed, redone = self._parse(old, is_live, files, sources, changed)
        self._parsed = parsed
        self._files = files
        self._is_settled = True
        if not old or len(sources.changed) > 1:
            self.was_overtaken = any(project.files.has_changed_since(name, began) for name in files)
        if not is_live and not project.files.unsaved and (not old or _is_worth_saving(old, parsed, redone)):
            self._cache.write_parsed(parsed)
        return parsed.manifest

    def _listing(self, touched: Collection[str] | None) -> tuple[dict[str, SourceFile], Collection[str]]:
        """The project's files, and those of them that may have changed."""
        known = self._files
        if touched is not None and all(
            name in known and self._project.files.exists(name) for name in touched
        ):
            return known, touched
        files = _discover_all(self._project)
        # A name that is no file may be a folder, in which every file has been replaced.
        if touched is None or not all(name in files or name in known for name in touched):
            return files, files
        return files, [name for name in files if name in touched or name not in known]

    def _is_for_other_command(self, old: Parsed) -> bool:
        """Nothing is built with the id and the time that a parse has, so the last parse's will do."""
        is_same_parse = self._request.command is Command.PARSE and old.request == digest(self._request)
        return bool(old.request) and not is_same_parse

    def _parse(
        self,
        old: Parsed | None,
        is_live: bool,
        files: dict[str, SourceFile],
        sources: Sources,
        changed: set[str],
    ) -> tuple[Parsed, int]:
        """Also how many nodes were not replayed."""
        from tui_transform.engine.parse.amendment import amend

        project = self._project
        folders = {name: package.folder for name, package in project.packages.items()}
        manifest = Manifest(
            project_name=project.name, quote_character=project.syntax.quote, package_folders=folders
        )
        if old is None:
            inputs = Inputs(self._settings, {}, {}, 0, builtin_index(type(project.warehouse)))
            old = Parsed(inputs, manifest.blank(), Ledger(), "")
            changed.add(OUTLINE)
        steps = Steps(manifest, old.manifest, old.ledger, changed)
        state = self._state(steps, self.macros if is_live else self._library(old))
        if amended := amend(state, files, sources):
            steps = amended
            state.expires = old.inputs.expires
            if is_live:
                self.names = self.names.with_nodes(steps.own_nodes())
            else:
                self.names = name_index(project, steps.manifest.nodes.values())
        else:
            from tui_transform.engine.parse.parser import Parser

            self.names = Parser(state, list(files.values()), sources).parse(self.names if is_live else None)
        self.macros = state.runtime.macros
        redone = steps.own_nodes()
        self.kept_shape = is_live and (bool(amended) or _has_same_shape(old.manifest, manifest, redone))
        environment = environment_digests(project, old.inputs.environment.keys() | project.environment.read)
        inputs = replace(old.inputs, environment=environment, files=sources.states, expires=state.expires)
        request = digest(self._request) if steps.ledger.has_read(VOLATILE_NAMES) else ""
        return Parsed(inputs, steps.manifest, steps.ledger, request), len(redone)

    def _library(self, parsed: Parsed) -> MacroLibrary:
        return macro_library(
            self._project, parsed.manifest, builtin_tier(self._project, parsed.inputs.builtins)
        )

    def _state(self, steps: Steps, macros: MacroLibrary) -> ParseState:
        # What a warning counts as is decided each time that it is shown.
        request = replace(self._request, warn_error=False, warn_error_options={})
        return ParseState(
            Runtime(self._project, steps.manifest, macros, self._adapter, request, execute=False), steps
        )


def _discover_all(project: Project) -> dict[str, SourceFile]:
    suffixes = bool(project.flags.get("allow_jinja_file_extensions"))
    return {
        file.shown: file
        for package in project.packages.values()
        for file in discover(project.files, package, suffixes)
    }


def _is_worth_saving(old: Parsed, new: Parsed, redone: int) -> bool:
    before = old.inputs.files
    restamped = sum(
        state is not before.get(name) and state != before.get(name)
        for name, state in new.inputs.files.items()
    )
    is_much = redone > max(_FILES_WORTH_SAVING, _SHARE_WORTH_SAVING * len(new.manifest.nodes))
    return restamped >= _FILES_WORTH_SAVING or (restamped > 0 and is_much)


def _has_same_shape(old: Manifest, new: Manifest, redone: Collection[Node]) -> bool:
    def shape(node: Node) -> object:
        return node if isinstance(node, Source) else (node.parents, getattr(node, "relation_name", None))

    return list(old.nodes) == list(new.nodes) and all(
        shape(node) == shape(old.nodes[node.unique_id]) for node in redone
    )
