"""Which nodes a command works on."""

from functools import cached_property
from typing import NamedTuple, get_args

from tui_transform.engine.core.commands import Command
from tui_transform.engine.core.errors import did_you_mean, refusal
from tui_transform.engine.core.events import Warn
from tui_transform.engine.core.graph.dag import Graph
from tui_transform.engine.core.nodes import Buildable, DataTest, Node, Source, Templated, UnitTest
from tui_transform.engine.core.request import IndirectSelection, RunRequest
from tui_transform.engine.graph.grammar import (
    Combination,
    Criterion,
    Expression,
    parse_selector,
)
from tui_transform.engine.graph.methods import RESOURCE_TYPES, Methods, check_choice, wildcard
from tui_transform.engine.graph.named_selectors import NamedSelectors
from tui_transform.engine.graph.state import ARTIFACT_VALUES, SavedState
from tui_transform.engine.project.project import Project


def select_nodes(graph: Graph, request: RunRequest, project: Project, warn: Warn | None = None) -> list[str]:
    """The unique ids, sorted. Without `warn`, no time is spent on looking for what a typo meant."""
    nodes = graph.manifest.nodes
    if request.only is not None:
        return sorted(nodes.keys() & request.only)
    kinds = _kinds(request)
    chosen = _Selector(graph, request, project, warn).choose()
    return sorted(
        unique_id
        for unique_id, node in nodes.items()
        if unique_id in chosen and node.resource_type in kinds and _has_work(node, request.command)
    )


def select_for_catalog(graph: Graph, request: RunRequest, project: Project) -> list[Buildable | Source]:
    """Sources too, which `docs generate` does not compile. A retry catalogues its whole selection."""
    nodes = graph.manifest.nodes
    narrowed = request.compile or request.select or request.exclude or request.selector
    chosen = _Selector(graph, request, project, None).choose() if narrowed else nodes.keys()
    return [
        node
        for unique_id, node in nodes.items()
        if unique_id in chosen and isinstance(node, (Buildable, Source)) and node.has_table
    ]


def _kinds(request: RunRequest) -> frozenset[str]:
    default = request.command.resource_types
    allowed = default | {"analysis"} if request.command is Command.LIST else default
    groups = {kind: frozenset({kind}) for kind in RESOURCE_TYPES} | {"default": default, "all": allowed}

    def named(words: tuple[str, ...]) -> frozenset[str]:
        for word in words:
            check_choice("resource type", word, groups)
        return frozenset[str]().union(*(groups[word] for word in words))

    return (named(request.resource_types or ("default",)) & allowed) - named(request.exclude_resource_types)


def _has_work(node: Node, command: Command) -> bool:
    if command in (Command.LIST, Command.GENERATE):
        return True
    if isinstance(node, Source):
        limits = [(node.freshness or {}).get(key) or {} for key in ("warn_after", "error_after")]
        return any(limit.get("count") is not None and limit.get("period") for limit in limits)
    return not isinstance(node, Templated) or bool(node.raw_code.strip())


class _Choice(NamedTuple):
    selected: set[str]
    eligible: set[str]  # also the tests that wait for another criterion to bring their other parents


class _Selector:
    def __init__(self, graph: Graph, request: RunRequest, project: Project, warn: Warn | None) -> None:
        self._graph = graph
        self._request = request
        self._project = project
        self._warn: Warn = warn or (lambda text, name: None)
        self._is_heard = warn is not None
        self._methods = Methods(graph.manifest)
        self._named = NamedSelectors(project.selectors, self._warn)
        self._resolved: dict[str, set[str]] = {}
        self._resolving: list[str] = []
        # A preview of a model is one answer, without those of its tests.
        usual = "empty" if request.command is Command.SHOW else project.flags.get("indirect_selection")
        self._indirect: str = request.indirect_selection or usual or "eager"
        check_choice("indirect_selection", self._indirect, get_args(IndirectSelection))

    def choose(self) -> set[str]:
        request = self._request
        name = request.selector or (None if request.select or request.exclude else self._named.default())
        if request.selector and (request.select or request.exclude):
            text = f"--selector {name} decides alone: --select and --exclude have no effect beside it."
            hint = f"To combine them, write --select selector:{name}."
            self._warn(f"{text} {hint}", "SelectExcludeIgnoredWithSelectorWarning")
        if name:
            return self._by_name(name)
        wanted = parse_selector(" ".join(request.select)) if request.select else None
        unwanted = parse_selector(" ".join(request.exclude))
        if wanted and not wanted.parts:
            self._warn_of_no_match(wanted)
        chosen = self._evaluate(wanted).selected if wanted else set(self._graph.parents)
        return chosen - self._evaluate(unwanted).selected

    def _by_name(self, name: str) -> set[str]:
        if name in self._resolving:
            circle = " -> ".join([*self._resolving[self._resolving.index(name) :], name])
            raise refusal(f"Circular dependency detected in selectors.yml: {circle}.")
        if name not in self._resolved:
            self._resolving.append(name)
            self._resolved[name] = self._evaluate(self._named.expression(name)).selected
            self._resolving.pop()
        return self._resolved[name]

    def _evaluate(self, expression: Expression) -> _Choice:
        return self._criterion(expression) if isinstance(expression, Criterion) else self._combine(expression)

    def _combine(self, combination: Combination) -> _Choice:
        if not combination.parts:
            return _Choice(set(), set())
        combine = getattr(set, combination.operator)
        choices = [self._evaluate(part) for part in combination.parts]
        selected = combine(*(choice.selected for choice in choices))
        eligible = combine(*(choice.eligible for choice in choices))
        if combination.typed is not None:
            selected |= self._covered(eligible - selected, selected, self._indirect)
            if not selected and combination.operator == "intersection":
                self._warn_of_no_match(combination)
        return _Choice(selected, eligible | selected)

    def _criterion(self, criterion: Criterion) -> _Choice:
        selected = self._with_relatives(self._search(criterion.method, criterion.value), criterion)
        mode = criterion.indirect_selection or self._indirect
        if mode == "empty" or criterion.method == "selector":
            return _Choice(selected, selected)
        nodes = self._graph.manifest.nodes
        children = self._graph.descendants(selected, 1)
        tests = {child for child in children if isinstance(nodes[child], (DataTest, UnitTest))}
        if mode == "eager":
            return _Choice(selected | tests, selected | tests)
        at_hand = selected | self._sources if mode == "buildable" else selected
        return _Choice(selected | self._covered(tests, at_hand, mode), selected | tests)

    def _covered(self, tests: set[str], selected: set[str], mode: str) -> set[str]:
        """The tests that have all their parents at hand."""
        if not tests or mode not in ("cautious", "buildable"):
            return set()
        at_hand = selected | self._graph.ancestors(selected) if mode == "buildable" else selected
        return {test for test in tests if at_hand.issuperset(self._graph.parents[test])}

    def _with_relatives(self, found: set[str], criterion: Criterion) -> set[str]:
        graph = self._graph
        if criterion.childrens_parents:
            downstream = found | graph.descendants(found)
            return downstream | graph.ancestors(downstream)
        upstream = graph.ancestors(found, criterion.parents)
        return found | upstream | graph.descendants(found, criterion.children)

    def _search(self, method: str, value: str) -> set[str]:
        name = method.partition(".")[0]
        if name == "selector":
            names = list(filter(wildcard(value), self._named.entries)) or [value]
            return set[str]().union(*map(self._by_name, names))
        if name in ARTIFACT_VALUES:
            return self._state.search(name, value)
        return self._methods.search(method, value, self._project.root)

    @cached_property
    def _sources(self) -> set[str]:
        return self._methods.search("source", "*", self._project.root)

    @cached_property
    def _state(self) -> SavedState:
        return SavedState(self._request.state, self._graph.manifest, self._project, self._warn)

    def _warn_of_no_match(self, combination: Combination) -> None:
        if not self._is_heard:
            return
        hints = (self._hint(part) for part in combination.parts if isinstance(part, Criterion))
        # Programs that wrap dbt look for the last six words.
        text = f"The selector '{combination.typed}' does not match any enabled nodes"
        self._warn(". ".join([text, *filter(None, hints)]), "NoNodesForSelectionCriteria")

    def _hint(self, criterion: Criterion) -> str | None:
        method = criterion.method
        value = criterion.value
        if self._search(method, value):
            return None
        if method == "fqn":
            if any(node.name == value for node in self._graph.manifest.disabled_nodes):
                return f"'{value}' is disabled."
            if value in self._methods.values("source"):
                return f"Did you mean 'source:{value}'?"
        return did_you_mean(value, self._methods.values(method))
