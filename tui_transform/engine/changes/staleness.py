"""Whether a node would come out differently if it were built now, and why."""

from collections import defaultdict
from collections.abc import Container, Iterator
from functools import cached_property

from tui_transform.engine.adapters.evidence import Description, Evidence, Key
from tui_transform.engine.builtins.runtime import Runtime
from tui_transform.engine.builtins.scope import NodeScope
from tui_transform.engine.changes.build_store import Build, BuildStore, Fact, Fingerprint, Inputs, digest
from tui_transform.engine.changes.calls import CallGraph
from tui_transform.engine.changes.fingerprints import Recipe, has_expressions, sql_in_config, with_ephemerals
from tui_transform.engine.changes.inputs import Reach, Tracer, label_of
from tui_transform.engine.changes.ledger import FUNCTIONS, Ledger
from tui_transform.engine.changes.variables import var_digests
from tui_transform.engine.core.nodes import Buildable, Seed, Source

NO_EVIDENCE = "this warehouse gives no evidence that data is unchanged"


class CodeChanges:
    """The part of the answer that needs no warehouse."""

    def __init__(self, runtime: Runtime, store: BuildStore) -> None:
        self._runtime = runtime
        self._store = store
        self._users: dict[str, set[str]] = {}

    def note_definitions(self, now: int) -> None:
        """Date the macros and vars that differ from those of the last run."""
        macros = self._runtime.manifest.macros.values()
        present = {f"macro {one.package_name} {one.name}": digest(one.macro_sql) for one in macros}
        for package, values in var_digests(self._runtime.project).items():
            present |= {f"var {package} {name}": value for name, value in values.items()}
        known = self._store.definitions
        for name in present.keys() | known.keys():
            if name not in known or known[name].value != present.get(name):
                known[name] = Fact(present.get(name), now)

    def reason(self, node: Buildable, now: Fingerprint) -> str | None:
        """Without rendered code in `now`, any edit to the node's file, macros or vars counts."""
        build = self._store.builds.get(node.unique_id)
        if build is None:
            return "no earlier build is recorded"
        last = build.fingerprint
        if last.config != now.config:
            return "its config changed"
        if last.setup != now.setup:
            return "flags, dispatch or a macro that replaces a built-in one changed"
        if now.text and (last.code, last.hooks) == (now.code, now.hooks):
            is_same = last.settings in (now.settings, "")  # a build without them is not reused anyway
            return None if is_same else "the warehouse's version or settings changed"
        if isinstance(node, Seed) and (last.code != now.code if now.text else last.file != now.file):
            return "its file changed"
        if last.file != now.file:
            return "its SQL changed"
        return self._changed_definition(node, build) or ("its SQL renders differently" if now.text else None)

    def _changed_definition(self, node: Buildable, build: Build) -> str | None:
        rendered = [one.unique_id for one in with_ephemerals(node, self._runtime.manifest)]
        for name, fact in self._newest_first:
            if fact.changed_at <= build.rendered_at:
                break
            if not self._users_of(name).isdisjoint(rendered):
                kind, _, short_name = name.split(" ", 2)
                return f"{kind} `{short_name}` changed"
        return None

    @cached_property
    def _newest_first(self) -> list[tuple[str, Fact]]:
        return sorted(self._store.definitions.items(), key=lambda item: (-item[1].changed_at, item[0]))

    @cached_property
    def _calls(self) -> CallGraph:
        return CallGraph(self._runtime.manifest, self._runtime.project)

    def _users_of(self, definition: str) -> set[str]:
        if definition not in self._users:
            kind, package, name = definition.split(" ", 2)
            if kind == "var":
                self._users[definition] = self._calls.using_vars({package: {name}})
            else:
                self._users[definition] = self._calls.using_macros([(package, name)])
        return self._users[definition]


class DataChanges:
    """The part that asks the warehouse, about builds whose code is the same."""

    def __init__(self, runtime: Runtime, store: BuildStore, evidence: Evidence) -> None:
        self._runtime = runtime
        self.ledger = Ledger(store, evidence, lambda table: self._stakes.get(table))
        self.tracer = Tracer(runtime.adapter, self.ledger)

    def trace(self, scope: NodeScope, recipe: Recipe) -> Inputs:
        runtime = self._runtime
        node = scope.node
        hooks = [statement for statement in recipe.hooks if has_expressions(statement, scope.syntax)]
        inputs = self.tracer.inputs([scope.sql, *hooks, *sql_in_config(node)])
        # A parent that the query does not name still passes on the mark of a partial build.
        parents = map(runtime.manifest.nodes.get, node.parents)
        tables = (one for one in parents if isinstance(one, Buildable | Source) and one.has_table)
        inputs.optional += [runtime.adapter.fold(runtime.relation_of(one)) for one in tables]
        return inputs

    def reach(self, build: Build) -> Reach:
        assert build.inputs
        reach = self.tracer.reach(build.inputs)
        own = self.ledger.describe(build.relation) if build.relation else None
        if own and (own.doubt or own.may_write):
            reach.doubt = reach.doubt or f"its relation {own.doubt or 'has triggers or cascading keys'}"
            reach.may_write |= own.may_write
        return reach

    def is_verified(self, build: Build) -> bool:
        """Nothing at all has been written since it was found up to date."""
        return build.verified_at > self.ledger.store.written_at

    def reason(self, build: Build, reach: Reach) -> str | None:
        ledger = self.ledger
        if reach.doubt or build.spoiled:
            return reach.doubt or build.spoiled
        if not (build.witnessed or ledger.evidence.exclusive):
            return "its last build took no evidence, as only --reuse does"
        for key, found, since in self.watched(build, reach):
            if ledger.evidence.exclusive and ledger.doubted_at(key) <= since:
                continue
            is_own = key == build.relation
            if is_own and found is None:
                return "its relation is missing"
            if not build.witnessed:
                was_built = ledger.doubted_at(key) > ledger.store.doubted_at and not is_own
                return (
                    f"{label_of(key)} was built since" if was_built else "the database was written to since"
                )
            if change := self._change(key, found, since, build):
                return change
        if feeds_on_itself(build, reach.keys) and not build.changed_nothing:
            return "it builds on its own rows, and its last build may have changed them"
        return None

    def _change(self, key: Key, found: Description | None, since: int, build: Build) -> str | None:
        ledger = self.ledger
        is_own = key == build.relation
        if is_own and max(ledger.form(key).changed_at, ledger.attachments(key).changed_at) > since:
            return "its relation was altered"
        if ledger.form(key).changed_at > since:
            has_columns = found and found.has_rows and key[:2] != FUNCTIONS
            return f"{label_of(key)} {'has other columns' if has_columns else 'changed'}"
        if not (found and found.has_rows and not build.is_view):
            return None
        rows = ledger.rows(key)
        if rows.changed_at <= since:
            return None
        if rows.value is None and rows.token is None:
            return f"{label_of(key)} may have new rows"
        return "its rows were changed by something else" if is_own else f"{label_of(key)} has new rows"

    def watched(self, build: Build, reach: Reach) -> Iterator[tuple[Key, Description | None, int]]:
        """What must be as it was, and since when."""
        if build.relation:
            yield build.relation, self.ledger.describe(build.relation), build.finished_at
        for key, found in reach.keys.items():
            if key != build.relation:
                yield key, found, build.started_at

    def forget_stakes(self) -> None:
        self.__dict__.pop("_stakes", None)

    @cached_property
    def _stakes(self) -> dict[Key, float]:
        """The seconds that it took to build each table, and all that reads it directly or through views."""
        seconds: defaultdict[Key, float] = defaultdict(float)
        for build in list(self.ledger.store.builds.values()):
            if build.inputs and not build.is_view:
                reach = self.tracer.reach(build.inputs)
                for key in () if reach.doubt else {*reach.keys, *filter(None, [build.relation])}:
                    seconds[key] += build.seconds
        return seconds


def feeds_on_itself(build: Build, read: Container[Key]) -> bool:
    return not build.repeatable or build.relation in read
