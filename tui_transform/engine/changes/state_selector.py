"""The `state:` method: which kinds of change each of its values counts, and what it warns of."""

from functools import cached_property
from pathlib import Path

from tui_transform.engine.changes import contracts
from tui_transform.engine.changes.baseline import SavedBaseline
from tui_transform.engine.changes.comparison import Comparison, has_no_checksum
from tui_transform.engine.changes.variables import compares_vars
from tui_transform.engine.core.errors import Location, refusal
from tui_transform.engine.core.events import Warn
from tui_transform.engine.core.manifest import Manifest
from tui_transform.engine.core.nodes import Buildable, Consumer, DataTest, Model, Node, Seed, Source, Version
from tui_transform.engine.core.reports.changes import Change
from tui_transform.engine.project.project import Project

# The kind of change that each `modified.` value means, and the nodes, new ones too, that can have it.
_ASPECTS: dict[str, tuple[Change, tuple[type[Node], ...]]] = {
    "body": (Change.CODE, (Buildable,)),
    "configs": (Change.CONFIG, (Buildable, Source, Consumer)),
    "relation": (Change.RELATION, (Buildable, Source)),
    "persisted_descriptions": (Change.PERSISTED_DESCRIPTIONS, (Buildable,)),
    "contract": (Change.CONTRACT, (Buildable,)),
}
_OF_ANY_NODE = (Change.NEW, Change.CONFIG, Change.PROPERTIES, Change.MACROS, Change.CONTRACT)
_OF_WRITTEN_NODES = (Change.CODE, Change.RELATION, Change.PERSISTED_DESCRIPTIONS)


class StateSelector:
    def __init__(self, path: Path, manifest: Manifest, project: Project, warn: Warn) -> None:
        self._baseline = SavedBaseline(path, project, warn)
        self._comparison = Comparison(self._baseline, manifest, project)
        self._manifest = manifest
        self._project = project
        self._warn = warn
        self._checks = {Change.CODE: self._check_seeds, Change.CONTRACT: self._check_contracts}

    def search(self, value: str) -> set[str]:
        nodes = self._manifest.nodes
        match aspect := value.removeprefix("modified."):
            case "new" | "macros" | "vars":
                return self._with(Change(aspect))
            case "old":
                return nodes.keys() & self._baseline.nodes
            case "unmodified":
                return nodes.keys() - self.search("modified")
            case "modified":
                # A generic test's code is made from its arguments, which are part of its id.
                written = {key for key in self._with(*_OF_WRITTEN_NODES) if not _is_generic_test(nodes[key])}
                of_vars = [Change.VARS] if compares_vars(self._project) else []
                return written | self._with(*_OF_ANY_NODE, *of_vars)
            case _:
                kind, types = _ASPECTS[aspect]
                return {key for key in self._with(Change.NEW, kind) if isinstance(nodes[key], types)}

    def _with(self, *kinds: Change) -> set[str]:
        for kind in kinds:
            if check := self._checks.pop(kind, None):
                check()
        return self._comparison.nodes(kinds)

    def _check_seeds(self) -> None:
        for old, new in self._comparison.pairs:
            if isinstance(new, Seed) and has_no_checksum(old):
                self._warn(
                    f"The saved manifest has no checksum of the large seed {new.name}, "
                    "so a change to its rows cannot be seen.",
                    "SeedExceedsLimitSamePath",
                )

    def _check_contracts(self) -> None:
        for unique_id, old in self._baseline.nodes.items():
            if not (unique_id.startswith("model.") and contracts.is_contracted(old)):
                continue
            new = self._manifest.nodes.get(unique_id)
            if isinstance(new, Model) and contracts.contract_changed(old, new):
                changes = list(contracts.breaking_changes(old, new, self._enforced_constraints))
                self._report(new.label, new.version, changes, self._manifest.location(new))
            elif new is None and not contracts.is_retired(old):
                fate = "disabled" if unique_id in self._manifest.disabled else "deleted or renamed"
                self._report(old.name, old.version, [f"Contracted model '{unique_id}' was {fate}."], None)

    @cached_property
    def _enforced_constraints(self) -> set[str]:
        return {kind for kind, enforced in self._project.new_adapter().constraints.items() if enforced}

    def _report(
        self, name: str, version: Version | None, changes: list[str], location: Location | None
    ) -> None:
        if not changes:
            return
        text = "\n".join([f"Breaking change to the contract of {name}:", *(f"- {line}" for line in changes)])
        if version is not None:
            hint = "Keep this version as it was, and make the change in a new one."
            raise refusal(text, hint, at=location)
        self._warn(text, "UnversionedBreakingChange")


def _is_generic_test(node: Node) -> bool:
    return isinstance(node, DataTest) and bool(node.test_metadata)
