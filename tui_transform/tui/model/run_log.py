"""What the events of runs have told the screen."""

import time
from collections.abc import Callable
from itertools import chain, islice

from tui_transform.engine.core.events import (
    Event,
    Message,
    NodeFinished,
    NodeProgress,
    NodeResult,
    NodeStarted,
    PlannedNode,
    RunFinished,
    RunStarted,
    SqlSent,
)
from tui_transform.engine.core.text.terminal import text_width
from tui_transform.tui.model.status import State, state_of

_MEASURED = 1000  # of a run's labels
_TROUBLE = (State.WARNED, State.FAILED)


class RunLog:
    """One run, as far as it has got."""

    def __init__(self, id: str, title: str, name_of: Callable[[str], str | None]) -> None:
        """`name_of` has better labels for some nodes than the run has."""
        self._name_of = name_of
        self.id = id
        self.title = title
        self.crashed = False
        self.started_at = time.time()
        self.finished: RunFinished | None = None
        self.planned: dict[str, PlannedNode] = {}
        self.states: dict[str, State] = {}
        self.results: dict[str, NodeResult] = {}
        self.progress: dict[str, float] = {}
        self.running_since: dict[str, float] = {}
        self.statements: dict[str, list[str]] = {}
        self.entries: list[Message | NodeResult] = []
        self.longest_label = 0
        self.has_errors = False
        self.version = 0
        # Dictionaries as ordered sets: a node changes state in constant time, and no row is ever sorted.
        self.by_state: dict[State, dict[str, None]] = {state: {} for state in State}

    @property
    def live(self) -> bool:
        return self.finished is None

    @property
    def has_failures(self) -> bool:
        ended_badly = self.finished and self.finished.problems
        return bool(self.by_state[State.FAILED] or self.by_state[State.WARNED] or ended_badly)

    @property
    def elapsed(self) -> float:
        return self.finished.elapsed if self.finished else time.time() - self.started_at

    def label(self, unique_id: str) -> str:
        planned = self.planned.get(unique_id)
        return self._name_of(unique_id) or (planned.label if planned else unique_id)

    def kind(self, unique_id: str) -> str:
        return self.planned[unique_id].kind.replace("_", " ") if unique_id in self.planned else ""

    def rows(self) -> list[str]:
        """Failures first. The latest to be done leads its group, so that a live run stays in view."""
        groups = (reversed(ids) if state is State.DONE else ids for state, ids in self.by_state.items())
        return list(chain.from_iterable(groups))

    def apply(self, event: Event) -> None:
        self.version += 1
        match event:
            case RunStarted():
                self._begin(event)
            case NodeStarted():
                self.running_since[event.unique_id] = event.at
                self._set(event.unique_id, State.RUNNING)
            case NodeProgress():
                self.progress[event.unique_id] = event.percent
            case SqlSent(unique_id=str(unique_id)):
                self.statements.setdefault(unique_id, []).append(event.sql)
            case NodeFinished(result=result):
                self.results[result.unique_id] = result
                self.entries.append(result)
                self.has_errors |= result.problem is not None
                self._set(result.unique_id, state_of(result))
            case Message() if event.level != "debug":
                self.entries.append(event)
            case RunFinished():
                self.finished = event
                for unique_id in [*self.by_state[State.RUNNING], *self.by_state[State.WAITING]]:
                    self._set(unique_id, State.SKIPPED)

    def _begin(self, event: RunStarted) -> None:
        self.started_at = event.started_at.timestamp()
        self.planned = {node.unique_id: node for node in event.nodes}
        self.longest_label = max(map(text_width, map(self.label, islice(self.planned, _MEASURED))), default=0)
        self.states = dict.fromkeys(self.planned, State.WAITING)
        self.by_state = {state: {} for state in State} | {State.WAITING: dict.fromkeys(self.planned)}

    def _set(self, unique_id: str, state: State) -> None:
        self.by_state[self.states.get(unique_id, State.IDLE)].pop(unique_id, None)
        self.by_state[state][unique_id] = None
        self.states[unique_id] = state


class Outcomes:
    """The latest word on each node, over all the runs since the screen opened."""

    def __init__(self) -> None:
        self.run: RunLog | None = None
        self._states: dict[str, State] = {}
        self._results: dict[str, NodeResult] = {}
        self._statements: dict[str, list[str]] = {}
        self._trouble: dict[str, State] = {}

    @property
    def live(self) -> bool:
        return self.run is not None and self.run.live

    def begin(self, run: RunLog) -> None:
        if over := self.run:
            newer = {id: state for id, state in over.states.items() if self._is_recent(id)}
            self._results |= {id: result for id, result in over.results.items() if id in newer}
            self._trouble = self.trouble()
            self._states |= newer
            self._statements |= over.statements
        self.run = run

    def state(self, unique_id: str) -> State:
        if self.run and self._is_recent(unique_id):
            return self.run.states[unique_id]
        return self._states.get(unique_id, State.IDLE)

    def result(self, unique_id: str) -> NodeResult | None:
        if self.run and self._is_recent(unique_id):
            return self.run.results.get(unique_id)
        return self._results.get(unique_id)

    def statements(self, unique_id: str) -> list[str]:
        recent = self.run.statements.get(unique_id) if self.run else None
        return recent or self._statements.get(unique_id, [])

    def _is_recent(self, unique_id: str) -> bool:
        """Whether the latest run has the word on it. A failure stays until the node really runs."""
        state = self.run.states.get(unique_id) if self.run else None
        return state is not None and not (state is State.SKIPPED and unique_id in self._trouble)

    def earlier_trouble(self) -> dict[str, State]:
        """What failed or warned before the latest run, and has not run since."""
        return {id: state for id, state in self._trouble.items() if not self._is_recent(id)}

    def trouble(self) -> dict[str, State]:
        """The nodes that failed or warned when they last ran."""
        latest = {id: state for state in _TROUBLE if self.run for id in self.run.by_state[state]}
        return self.earlier_trouble() | latest
