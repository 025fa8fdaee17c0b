"""What every node of one command shares."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from typing import Any, Protocol

from tui_transform.engine.adapters.adapter import Adapter
from tui_transform.engine.core.cancellation import Cancellation
from tui_transform.engine.core.errors import TransformError
from tui_transform.engine.core.events import Emit, Message, ignore
from tui_transform.engine.core.files.target_files import TargetFiles
from tui_transform.engine.core.graph.name_index import NameIndex
from tui_transform.engine.core.manifest import Manifest
from tui_transform.engine.core.nodes import Buildable, Model, Source
from tui_transform.engine.core.plain import listed
from tui_transform.engine.core.relation import CTE_PREFIX, Relation
from tui_transform.engine.core.request import RunRequest
from tui_transform.engine.project.project import Project
from tui_transform.engine.templating.library import MacroLibrary


def relation_of(adapter: Adapter, node: Buildable | Source) -> Relation:
    """Where a node is built, or read from; for an ephemeral model, the name of its CTE."""
    if isinstance(node, Source):
        return adapter.source_relation(node)
    if node.is_ephemeral:
        return adapter.dialect.cte_relation(node.alias)
    return place_of(adapter, node)


def place_of(adapter: Adapter, node: Buildable) -> Relation:
    """The name that a node has in the warehouse, or would have if it were not ephemeral."""
    relation = adapter.relation(node.database, node.schema, node.alias)
    quoting = node.config.get("quoting")
    return relation.incorporate(quote_policy=quoting) if quoting else relation


class Unbuilt(Protocol):
    """Models that a template's own questions are to see as their code is now, and not as built."""

    def query_of(self, relation: Relation | None) -> str | None: ...

    def seen_by(self, statement: str) -> str: ...


@dataclass(eq=False)
class Runtime:
    project: Project
    manifest: Manifest
    macros: MacroLibrary
    adapter: Adapter
    request: RunRequest
    emit: Emit = ignore
    cancellation: Cancellation = field(default_factory=Cancellation)
    execute: bool = True  # false while parsing
    offline: bool = False  # a template that asks for a query raises NeedsWarehouse
    read_only: bool = False  # nothing that is sent is committed
    started_at: datetime = field(default_factory=lambda: datetime.now(UTC))
    selected: list[str] = field(default_factory=list)
    deferred: dict[str, Buildable] = field(default_factory=dict)  # the nodes of --defer's manifest
    names: NameIndex = field(default_factory=lambda: NameIndex("", ()))  # empty while parsing
    compile: Callable[[Any], object] | None = None  # given a node's scope, it fills in `scope.sql`
    reads: set[str] | None = None  # while parsing, the names and macros that templates have used
    unbuilt: Unbuilt | None = None  # during a diff
    _shared: dict[str, Any] = field(default_factory=dict)

    @property
    def invocation_id(self) -> str:
        return self.project.command.invocation_id

    @cached_property
    def files(self) -> TargetFiles:
        return TargetFiles(self.project.root, self.project.target_path)

    def shared(self, key: str, make: Callable[[], Any]) -> Any:
        """A value made once for the whole command. Racing threads all get the first one stored."""
        if key not in self._shared:
            self._shared.setdefault(key, make())
        return self._shared[key]

    def shared_if_made(self, key: str) -> Any:
        return self._shared.get(key)

    def relation_of(self, node: Buildable | Source) -> Relation:
        relation = relation_of(self.adapter, node)
        if relation.is_cte and self.execute and (name := self._renamed_ctes.get(node.unique_id)):
            return relation.replace_path(identifier=name)
        return relation

    @cached_property
    def _renamed_ctes(self) -> dict[str, str]:
        """By unique id. Ephemeral models may share an alias, but one query may read them all."""
        ephemeral = (
            node for node in self.manifest.nodes.values() if isinstance(node, Model) and node.is_ephemeral
        )
        uses: Counter[str] = Counter()
        names = {}
        for node in sorted(ephemeral, key=lambda node: node.unique_id):
            alias = node.alias.lower()
            if uses[alias]:
                name = f"{CTE_PREFIX}{uses[alias] + 1}__{node.alias}"
                names[node.unique_id] = self.adapter.dialect.working_name(name)
            uses[alias] += 1
        return names

    def warn(self, text: str, name: str, unique_id: str | None = None) -> None:
        """Emit the warning that dbt calls `name`, unless it is silenced, or raise it under --warn-error."""
        treatment = self.treatment_of(name)
        if treatment == "error":
            raise TransformError(text)
        if treatment == "warn":
            self.emit(Message("warn", text, unique_id, name))

    def treatment_of(self, warning: str | None) -> str:
        """One of "error", "warn" and "silence"."""
        flags = self.project.flags
        options = self.request.warn_error_options or flags.get("warn_error_options") or {}
        names = {warning, "Deprecations"} if str(warning).endswith("Deprecation") else {warning}

        def lists(*keys: str) -> bool:
            return any(str(name) in names for key in keys for name in listed(options.get(key)))

        if lists("silence"):
            return "silence"
        if self.request.warn_error or flags.get("warn_error"):
            return "error"
        if options.get("error", options.get("include")) in ("all", "*") or lists("error", "include"):
            return "warn" if lists("warn", "exclude") else "error"
        return "warn"
