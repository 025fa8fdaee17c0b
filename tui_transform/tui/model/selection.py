"""What the next command works on."""

import re
from collections import Counter
from typing import Any, NamedTuple

from msgspec.structs import replace

from tui_transform.engine.core.commands import Command
from tui_transform.engine.core.errors import ErrorKind, TransformError
from tui_transform.engine.core.nodes import Buildable
from tui_transform.engine.core.request import RunRequest
from tui_transform.engine.core.text.phrases import count
from tui_transform.tui.model.catalog import Catalog, as_criterion, is_test
from tui_transform.tui.model.outline import SECTIONS, is_folder

REACHES = ("{}", "+{}", "{}+", "+{}+")
_FLAG = re.compile(r"(?<!\S)(-[^\s=]*)=?")
_COUNTED = ("model", "seed", "snapshot", "function", "test")


def works_on(command: Command, unique_id: str) -> bool:
    kind = unique_id.partition(".")[0]
    return kind in command.resource_types and kind in (*_COUNTED, "unit_test")


class Selection(NamedTuple):
    """A typed selector, or else the marked nodes, or else what is under the cursor."""

    typed: str = ""
    marks: frozenset[str] = frozenset()
    reach: str = REACHES[0]
    name: str = ""  # what the marks have in common
    state: str | None = None  # the folder that a typed selector compares with

    @property
    def follows_cursor(self) -> bool:
        return not (self.typed or self.marks)

    def widened(self) -> "Selection":
        return self._replace(reach=REACHES[(REACHES.index(self.reach) + 1) % len(REACHES)])

    def title(self, catalog: Catalog, current: str) -> str:
        if self.typed:
            return self.typed
        if len(self.marks) > 1 or self.name:
            return self.reach.format(self.name or f"{len(self.marks)} marked")
        id = next(iter(self.marks), current)
        return self.reach.format(catalog.label(id) + ("/" if is_folder(id) else ""))

    def request(self, command: Command, catalog: Catalog, current: str) -> RunRequest:
        if self.typed:
            return _typed_request(command, self.typed, self.state)
        criteria = self._criteria(catalog, current)
        # With no criteria a command would take the whole project.
        return RunRequest(command=command, select=criteria, only=None if criteria else ())

    def request_with_inputs(self, catalog: Catalog, current: str) -> RunRequest:
        """A build of all that is upstream too. What only a test also reads is not, unless all are tests."""
        widened = self._replace(reach="+" + self.reach.removeprefix("+"))
        request = widened.request(Command.BUILD, catalog, current)
        ids = widened.resolve(catalog, current).ids
        parents = catalog.graph.ancestors([id for id in ids if not is_test(id)] or ids, 1) - ids
        inputs = sorted(f"+{catalog.selector(id)}" for id in parents if works_on(Command.BUILD, id))
        return replace(request, select=(*request.select, *inputs)) if request.select else request

    def request_with_own_inputs(self, catalog: Catalog, current: str, unbuilt: set[str]) -> RunRequest:
        """A build with what is upstream too, as far as that is built on this target. The rest is deferred."""
        request = self.request(Command.BUILD, catalog, current)
        ids = self.resolve(catalog, current).ids
        above = (catalog.nodes[id] for id in catalog.graph.ancestors(ids) - ids - unbuilt)
        inputs = [node.unique_id for node in above if isinstance(node, Buildable) and not node.is_ephemeral]
        select = (*request.select, *sorted(map(catalog.selector, inputs)))
        return replace(request, select=select) if request.select else request

    def _criteria(self, catalog: Catalog, current: str) -> tuple[str, ...]:
        folder = None if self.marks else catalog.outline.folder(current)
        if folder and folder.selector:
            return (self.reach.format(as_criterion(folder.selector)),)
        return tuple(sorted(self.reach.format(catalog.selector(id)) for id in self._roots(catalog, current)))

    def _roots(self, catalog: Catalog, current: str) -> set[str]:
        return catalog.nodes.keys() & (self.marks or members(catalog, current))

    def resolve(self, catalog: Catalog, current: str) -> "Selected":
        if self.typed or not catalog.project.selects_tests_eagerly:
            return self._ask_engine(catalog, current)
        # Walking the graph gives the same, in a time that does not grow with the project.
        graph = catalog.graph
        roots = self._roots(catalog, current)
        upstream = graph.ancestors(roots) if self.reach.startswith("+") else set()
        ids = roots | upstream | (graph.descendants(roots) if self.reach.endswith("+") else set())
        return _selected(ids.union(filter(is_test, graph.descendants(ids, 1))))

    def _ask_engine(self, catalog: Catalog, current: str) -> "Selected":
        warnings: list[str] = []
        try:
            request = self.request(Command.LIST, catalog, current)
            ids = catalog.loaded.select(request, lambda text, _: warnings.append(text))
        except TransformError as error:
            return Selected(complaint=error.message)
        return _selected(set(ids))._replace(complaint=" ".join(warnings))


class Selected(NamedTuple):
    ids: frozenset[str] = frozenset()
    summary: str = ""
    complaint: str = ""


def members(catalog: Catalog, id: str) -> set[str]:
    folder = catalog.outline.folder(id)
    return {resource.unique_id for resource in folder.resources()} if folder else {id}


def _typed_request(command: Command, typed: str, state: str | None) -> RunRequest:
    """It may have been pasted from a command line, flags and all."""
    select: list[str] = []
    exclude: list[str] = []
    states = [state]
    lists: dict[str, list[Any]] = {"-s": select, "--select": select, "--exclude": exclude, "--state": states}
    first, *flagged = _FLAG.split(typed)
    select += first.split()
    for flag, criteria in zip(flagged[::2], flagged[1::2], strict=True):
        if flag not in lists:
            raise TransformError(
                f"A selector takes --select, --exclude and --state, but not {flag}.", ErrorKind.RUNTIME
            )
        lists[flag] += criteria.split()
    # With no criteria a command would take the whole project.
    only = None if select or exclude else ()
    return RunRequest(
        command=command, select=tuple(select), exclude=tuple(exclude), only=only, state=states[-1]
    )


def _selected(ids: set[str]) -> Selected:
    kinds = Counter(id.partition(".")[0] for id in ids)
    kinds["test"] += kinds.pop("unit_test", 0)
    counted = [kind for kind in _COUNTED if kinds[kind]] or [kind for kind in SECTIONS if kinds[kind]]
    return Selected(frozenset(ids), ", ".join(count(kinds[k], k.replace("_", " ")) for k in counted))
