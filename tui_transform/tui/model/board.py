"""Everything that the panes show."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from tui_transform.engine.core.errors import ErrorKind, Location, Problem
from tui_transform.engine.core.nodes import Model, Seed, Snapshot
from tui_transform.engine.core.reports.changes import GitChanges
from tui_transform.engine.core.request import Deferral
from tui_transform.tui.errors import Unavailable
from tui_transform.tui.model.catalog import Catalog
from tui_transform.tui.model.findings import Findings
from tui_transform.tui.model.run_log import Outcomes, RunLog
from tui_transform.tui.model.selection import Selected, Selection
from tui_transform.tui.model.staleness import Staleness
from tui_transform.tui.model.status import STATE_LOOK, State
from tui_transform.tui.paint.lines import Span


class Notice(NamedTuple):
    text: str
    ink: str = ""


@dataclass
class Board:
    loaded: Catalog | None = None
    load_problem: Problem | None = None  # why the latest reading failed; `loaded` is then the one before
    root: Path | None = None  # the project's folder, which may be known though it cannot be read
    reading: bool = False  # a save is taking long enough to be worth a mention
    git: GitChanges | None = None
    current: str = ""  # the id under the cursor, which all panes share
    tree_cursor: str = ""  # `current`, or its model if another pane is on a test
    place: Location | None = None  # where the code pane was sent, if not to the start of `current`
    selection: Selection = field(default_factory=Selection)
    selected: Selected = field(default_factory=Selected)
    outcomes: Outcomes = field(default_factory=Outcomes)
    baseline: Catalog | None = None  # the project as it was when the latest run began
    edited: frozenset[str] = frozenset()  # the nodes that would be built differently than at `baseline`
    staleness: Staleness = field(default_factory=Staleness)
    found_in_warehouse: dict[str, str] = field(default_factory=dict)  # reasons that hold until the node runs
    compared_after: RunLog | None = None  # the latest run that `staleness` knows of
    findings: Findings = field(default_factory=Findings)
    is_checked: bool = False  # every node has been, at least once
    deferral: Deferral | None = None
    given_state: str | None = None  # by --state
    built: list[str] = field(default_factory=list)  # the nodes built since the screen opened, in order
    rebuild_on_save: bool = False
    last_built: Catalog | None = None  # the project as of the last save that `rebuild_on_save` dealt with
    notice: Notice | None = None  # in the footer until the next key
    _trouble: dict[str, State] = field(default_factory=dict)

    @property
    def catalog(self) -> Catalog:
        if self.loaded is None:
            raise Unavailable("No project is open.")
        return self.loaded

    @property
    def saved_state(self) -> str | None:
        """The folder that `state:` and `result:` compare with."""
        return self.given_state or (self.deferral.state if self.deferral else None)

    def select_typed(self, text: str) -> None:
        self.selection = Selection(typed=text, state=self.saved_state) if text else Selection()

    def say(self, text: str, ink: str = "") -> None:
        self.notice = Notice(text, ink)

    def point_at(self, id: str, place: Location | None = None) -> None:
        self.current = id
        self.place = place

    def reset_baseline(self) -> None:
        self.baseline = self.catalog
        self.edited = frozenset()

    def state(self, id: str) -> State:
        """A node or a folder looks as bad as the worst thing in it or on it."""
        own = self.outcomes.state(id)
        if own in (State.DONE, State.IDLE) and id in self.staleness.marks and not self._has_just_run(id):
            own = State.STALE
        return own if own is State.RUNNING else min(own, self._trouble.get(id, own))

    def _has_just_run(self, id: str) -> bool:
        run = self.outcomes.run
        return run is not None and run.live and id in run.states

    def symbol(self, id: str) -> Span:
        """Causes stand out from the nodes that are stale only because they lie behind one."""
        symbol, ink = STATE_LOOK[state := self.state(id)]
        return symbol, "muted" if state is State.STALE and not self.staleness.marks[id] else ink

    def problem(self, id: str) -> Problem | None:
        """What is wrong with a node's code. An error from a run lapses when the node is edited."""
        catalog = self.catalog
        result = self.outcomes.result(id)
        if problems := catalog.problems.get(id):
            return problems[0]
        return result.problem if result and id not in self.edited else None

    def names_unbuilt(self, problem: Problem, id: str) -> bool:
        """Whether the warehouse complains of a node upstream that no run here has built."""
        words = set(re.findall(r"\w+", problem.message.lower()))
        return problem.kind is ErrorKind.DATABASE and any(
            isinstance(node := self.catalog.nodes.get(upstream), Model | Seed | Snapshot)
            and node.alias.lower() in words
            and self.outcomes.state(upstream) is not State.DONE
            for upstream in self.catalog.graph.ancestors({id} & self.catalog.nodes.keys())
        )

    def is_highlighted(self, id: str) -> bool:
        return self.selection != Selection() and id in self.selected.ids

    def spread_trouble(self) -> None:
        """Call this when the catalog or the outcomes have changed."""
        catalog = self.catalog
        self._trouble = {}
        for id, state in (self.outcomes.trouble() | dict.fromkeys(catalog.problems, State.FAILED)).items():
            self._mark(id, state)
            if tested := catalog.tested(id):
                self._mark(tested, max(state, State.TEST_FAILED))

    def _mark(self, id: str, state: State) -> None:
        resource = self.catalog.resource(id)
        for marked in (id, *(self.catalog.outline.folders_above(resource) if resource else ())):
            self._trouble[marked] = min(state, self._trouble.get(marked, state))
