"""The files of one scaffold, while it is being worked out."""

from functools import cached_property
from typing import Any

from tui_transform.engine.builtins.runtime import Runtime
from tui_transform.engine.core.edits import FileEdit
from tui_transform.engine.core.errors import Location, Problem, refusal
from tui_transform.engine.core.files.yaml_files import load_yaml
from tui_transform.engine.core.nodes import Json, Model
from tui_transform.engine.core.reports.scaffolds import Scaffold
from tui_transform.engine.run.open_project import OpenProject
from tui_transform.engine.scaffold.layout import Layout
from tui_transform.engine.scaffold.yaml_additions import additions, merged, position_of
from tui_transform.engine.templating.template import render


class Draft:
    def __init__(self, open_project: OpenProject, runtime: Runtime) -> None:
        self.open_project = open_project
        self.runtime = runtime
        self.adapter = runtime.adapter
        self.manifest = runtime.manifest
        self.unique_ids: list[str] = []
        self.notes: list[str] = []
        self.problems: list[Problem] = []
        self._files = runtime.project.files
        self._scope = runtime.project.scope_for(runtime.project.name)
        self._created: list[FileEdit] = []
        self._wanted: dict[str, Json] = {}
        self._documents: dict[str, Any] = {}

    @cached_property
    def layout(self) -> Layout:
        return Layout(self.manifest, self.runtime.project.package.paths("model-paths"))

    @cached_property
    def has_types_as_a_rule(self) -> bool:
        """Whether most of the documented columns of models state their type."""
        models = (node for node in self.manifest.nodes.values() if isinstance(node, Model))
        typed = [bool(column.data_type) for model in models for column in model.columns.values()]
        return sum(typed) * 2 > len(typed)

    def text(self, path: str) -> str:
        return self._files.read(path) if self._files.exists(path) else ""

    def create(self, path: str, text: str) -> None:
        if self._files.exists(path):
            raise refusal(f"{path} exists, and is left as it is.")
        self._created.append(FileEdit.creating(path, text))

    def add(self, path: str, wanted: Json) -> None:
        """To a YAML file, which need not exist. Whatever it says already stays."""
        self._wanted[path] = merged(self._wanted.get(path), wanted, self._rendered)

    def entry(self, path: str, section: str, name: str) -> Json:
        """As it is written, or empty."""
        if path not in self._documents:
            self._documents[path] = load_yaml(self.text(path), path)
        return self.item(self._documents[path], section, {"name": name})

    def item(self, holder: Any, key: str, identity: Json) -> Json:
        items = holder.get(key) if isinstance(holder, dict) else None
        if not isinstance(items, list) or (index := position_of(identity, items, self._rendered)) is None:
            return {}
        found: Json = items[index]
        return found

    def finished(self) -> Scaffold:
        files = []
        for path, wanted in self._wanted.items():
            text = self.text(path)
            if edits := additions(text, path, wanted, self._rendered):
                files.append(FileEdit(path, text if self._files.exists(path) else None, tuple(edits)))
        files += self._created
        for file in files:  # edits leave the engine unmasked
            if any(self.open_project.secrets.mask(edit.text) != edit.text for edit in file.edits):
                raise refusal(
                    f"A name or value that belongs in {file.path} is a secret, so nothing is written."
                )
        return Scaffold(files, self.unique_ids, self.notes, self.problems)

    def _rendered(self, name: str) -> str:
        return render(name, self._scope, Location(""))
