"""Turning each node's `ref`, `source` and `function` calls into edges."""

import re
import time
from collections.abc import Iterable, Sequence
from datetime import datetime

from msgspec.structs import replace

from tui_transform.engine.core.errors import ErrorKind, Location, TransformError
from tui_transform.engine.core.graph.name_index import NameIndex
from tui_transform.engine.core.nodes import Consumer, DataTest, Model, Node, RefCall, Templated
from tui_transform.engine.parse.context import ParseState
from tui_transform.engine.parse.steps import OUTLINE, Step


class Linker:
    def __init__(self, state: ParseState, names: NameIndex) -> None:
        self._state = state
        self._manifest = state.manifest
        self._names = names

    def link_all(self, unsettled: set[str]) -> None:
        """Each node that is new, or has a parent among `unsettled`. Only a link with more to it is a step."""
        steps = self._state.steps
        manifest = self._manifest
        nodes = manifest.nodes
        remembered = steps.record.steps.get("links", {})
        failed = {problem.unique_id for problem in steps.earlier.problems}
        due = {*steps.changed, *remembered, *failed}
        if unsettled:
            due.update(key for key, node in nodes.items() if not unsettled.isdisjoint(node.parents))
        for unique_id in [unique_id for unique_id in nodes if unique_id in due]:
            node = nodes[unique_id]
            if unique_id in remembered and unique_id not in failed and steps.replay("links", unique_id):
                if stranded := steps.earlier.stranded_tests.get(unique_id):
                    del nodes[unique_id]
                    manifest.stranded_tests[unique_id] = stranded
            elif isinstance(node, (Templated, Consumer)):
                said = len(manifest.warnings)
                self._link(self._state.own(node) if unique_id in steps.earlier.stranded_tests else node)
                if len(manifest.warnings) > said or unique_id not in nodes:
                    reads = frozenset({OUTLINE, manifest.location(node).path})
                    steps.ledger.steps["links"][unique_id] = Step(
                        warnings=manifest.warnings[said:], reads=reads
                    )

    def link(self, nodes: Iterable[Node]) -> None:
        for node in nodes:
            if isinstance(node, (Templated, Consumer)):
                self._link(node)

    def _link(self, node: Templated | Consumer) -> None:
        parents = []
        is_stranded = False
        for call in (*getattr(node, "sources", ()), *node.refs, *map(tuple, getattr(node, "functions", ()))):
            try:
                if isinstance(call, RefCall):
                    parents.append(self._ref(node, call).unique_id)
                else:
                    find = self._source if isinstance(call, list) else self._function
                    parents.append(find(node, call).unique_id)
            except TransformError as error:
                name = call.name if isinstance(call, RefCall) else call[-1]
                if not isinstance(node, DataTest):
                    self._state.report(error, self._place_of(node, name), node.unique_id)
                elif not is_stranded:
                    is_stranded = True
                    self._warn_of_stranded(node, name, error)
        if len(parents) > 1:
            parents = list(dict.fromkeys(parents))
        if parents != node.depends_on.nodes:
            node = self._state.own(node)
            node.depends_on.nodes = parents
        if is_stranded and isinstance(node, DataTest):  # a test goes when what it tests goes
            del self._manifest.nodes[node.unique_id]
            self._manifest.stranded_tests[node.unique_id] = replace(
                node, config=node.config | {"enabled": False}
            )

    def _function(self, node: Node, names: Sequence[str]) -> Node:
        if found := self._names.function(names, node.package_name):
            return found
        raise self._names.missing_function(names, self._manifest)

    def _source(self, node: Node, names: Sequence[str]) -> Node:
        source_name, table = names
        if found := self._names.source(source_name, table, node.package_name):
            return found
        missing = self._names.missing_source(source_name, table, self._manifest)
        if missing.message.endswith("disabled."):
            raise missing
        raise self._state.cause_of_missing(rf"""name:\s*['"]?{re.escape(table)}""") or missing

    def _ref(self, node: Templated | Consumer, call: RefCall) -> Node:
        found = self._names.ref(call, node.package_name)
        if found is None:
            raise self._names.missing_ref(call, self._manifest)
        if isinstance(found, Model) and found.access != "public" and (reason := self._refusal(node, found)):
            message = f"'{node.name}' may not refer to '{found.name}', which is {reason}."
            place = self._place_of(node, call.name)
            self._state.report(TransformError(message, ErrorKind.PARSING), place, node.unique_id)
        if isinstance(found, Model) and found.deprecation_date and isinstance(node, Model):
            self._warn_of_deprecated(node, found, datetime.fromisoformat(found.deprecation_date))
        return found

    def _warn_of_deprecated(self, node: Model, model: Model, date: datetime) -> None:
        has_passed = date.timestamp() <= time.time()
        tense = "was" if has_passed else "will be"
        text = f"This depends on '{model.label}', which {tense} deprecated on {date:%Y-%m-%d}."
        name = "DeprecatedReference" if has_passed else "UpcomingReferenceDeprecation"
        self._state.warn(text, name, self._place_of(node, model.name), node.unique_id)

    def _refusal(self, node: Node, model: Model) -> str | None:
        if model.access == "private" and (not model.group or getattr(node, "group", None) != model.group):
            return f"private to the '{model.group}' group"
        restricted = self._state.project.packages[model.package_name].settings.get("restrict-access")
        if restricted and node.package_name != model.package_name:
            return f"{model.access} to the '{model.package_name}' package"
        return None

    def _warn_of_stranded(self, test: DataTest, name: str, error: TransformError) -> None:
        described = [f"{section}.{name}" for section in ("models", "seeds", "snapshots")]
        has_been_said = error.location or test.file_key_name in described
        if not error.message.endswith("disabled.") and not has_been_said:
            text = f"This test will not run. {error.message} {error.hint or ''}"
            self._state.warn(text.strip(), "NodeNotFoundOrDisabled", self._place_of(test, name))

    def _place_of(self, node: Node, name: str) -> Location:
        """The first place, from the node's own line, where `name` stands in quotes."""
        start = self._manifest.location(node)
        lines = self._state.project.files.read(start.path).split("\n")
        quoted = re.compile(rf"""['"]{re.escape(name)}['"](?=\s*[,)])""")
        for number in range(start.line or 1, len(lines) + 1):
            if found := quoted.search(lines[number - 1]):
                return Location(start.path, number, found.start() + 1, number, found.end() + 1)
        return start
