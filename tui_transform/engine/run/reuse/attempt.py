"""One node of a run: reused if its last build still holds, and otherwise built and recorded."""

import time
from collections.abc import Container
from contextlib import nullcontext

from msgspec.structs import replace

from tui_transform.engine.adapters.evidence import Evidence, Key
from tui_transform.engine.builtins.marks.stored import accumulates
from tui_transform.engine.builtins.materializations.merging.null_keys import FLAG as NULL_KEYS_FLAG
from tui_transform.engine.builtins.materializations.steps import declares_foreign_key
from tui_transform.engine.builtins.materializations.tests.materialization import should_store_failures
from tui_transform.engine.builtins.scope import NodeScope
from tui_transform.engine.changes.build_store import UNFINISHED, Build, Outcome
from tui_transform.engine.changes.fingerprints import Recipe, has_expressions, is_recorded, seed_digest
from tui_transform.engine.changes.staleness import feeds_on_itself
from tui_transform.engine.core.events import NodeResult, Status
from tui_transform.engine.core.nodes import DataTest, Function, Seed
from tui_transform.engine.run.node_runner import NodeRun, Step
from tui_transform.engine.run.reuse.recorder import Recorder
from tui_transform.engine.run.reuse.witnesses import spoiling
from tui_transform.engine.sql.read_only import leaves_no_trace, only_reads, writes_rows

_FINISHED = (Status.SUCCESS, Status.PASS, Status.WARN, Status.FAIL)
_ALWAYS_RUN = {"function": "functions are always made", "unit_test": "unit tests always run"}


class Attempt:
    """Tests of one `batch` may all be answered by the query of the first."""

    def __init__(self, recorder: Recorder, run: NodeRun, step: Step | None, batch: object = None) -> None:
        self._recorder = recorder
        self._ledger = recorder.ledger
        self._run = run
        self._step = step
        self._batch = batch
        self._last = recorder.store.builds.get(run.node.unique_id)
        self._is_recorded = is_recorded(run.node)
        self._recipe = Recipe(disturbs=isinstance(run.node, Function))
        self._own: Key | None = None
        self._build: Build | None = None  # the new one
        self._is_reused = False
        self._queries: list[str] = []  # that its template has sent
        self._announce = run.activity.announce

    def perform(self, compiles: bool) -> NodeResult:
        run = self._run
        witness = self._recorder.witness
        run.activity.announce = self._watch
        if self._is_recorded:
            with self._recorder.unannounced():
                self._recipe = self._read_recipe(run.scope)
        disturbs = self._recipe.disturbs or bool(self._last and self._last.disturbs)
        with witness.turn(disturbs) if witness else nullcontext():
            if self._recipe.disturbs:
                self._ledger.doubt_everything()
            result = run.perform(self._reuse_or_build if self._is_recorded else self._step, compiles=compiles)
            if self._recipe.disturbs:
                self._ledger.doubt_everything()
            if self._build and not self._is_reused:
                self._record(self._build, result)
        if self._recorder.witness and not self._is_recorded:
            result.reason = _ALWAYS_RUN.get(run.node.resource_type)
        return result

    def _read_recipe(self, scope: NodeScope) -> Recipe:
        evidence = self._recorder.evidence
        try:
            if not isinstance(scope.node, DataTest) or should_store_failures(scope):
                self._own = scope.runtime.adapter.fold(scope.this)
            if (
                self._own
                and evidence.exclusive
                and (declares_foreign_key(scope) or evidence.is_linked(self._own))
            ):
                return Recipe("keys or triggers tie it to other tables", disturbs=True)
            return self._recorder.fingerprints.recipe(scope, self._own)
        except Exception:  # the build will meet the same fault, and report it
            return Recipe("it cannot be followed", disturbs=True)

    def _watch(self, sql: str) -> str:
        """Sees what templates send, but not what a built-in materialization does."""
        self._recorder.needs_warehouse.set()
        syntax = self._run.scope.syntax
        is_harmless = only_reads if self._is_recorded else leaves_no_trace
        if not self._recipe.disturbs:
            if all(is_harmless(statement, syntax) for _, statement in syntax.statements(sql)):
                self._queries.append(sql)
            else:
                self._disturb("its template changes the warehouse")
        return self._announce(sql)

    def _disturb(self, why: str) -> None:
        self._recipe.doubt = self._recipe.doubt or why
        self._recipe.disturbs = True
        self._ledger.doubt_everything()

    def _reuse_or_build(self, scope: NodeScope, result: NodeResult) -> None:
        recorder = self._recorder
        recipe = self._recipe
        last = self._last
        self._run.activity.announce = self._announce
        now = recorder.fingerprints.rendered(scope, recipe, last.fingerprint if last else None)
        is_view = scope.node.materialized == "view"
        build = self._build = Build(now, self._own, is_view, accumulates(scope), recorder.opened_at)
        if isinstance(scope.node, Seed):  # it is refilled, so what a hook adds to its table stays
            build.repeatable = not any(has_expressions(hook, scope.syntax) for hook in recipe.hooks)
        else:
            build.repeatable = not build.accumulates or _replaces_by_key(scope, recipe, recorder.evidence)
        is_known = last and last.fingerprint.text == now.text and not last.disturbs
        if scope.sql and not (is_known or recipe.disturbs or _is_one_query(scope)):
            self._disturb("its SQL is more than a query")
        read: Container[Key] = ()
        with spoiling(build):
            now.settings = "" if recipe.doubt else recorder.settings()
            if recorder.witness:
                read = self._decide(scope, result, build)
        if self._is_reused:
            return
        if not recorder.needs_warehouse.is_set():  # which takes no lock
            recorder.needs_warehouse.set()
        if recorder.witness and not result.reason:
            result.reason = build.spoiled
        self._build_anew(scope, result, build, read)

    def _decide(self, scope: NodeScope, result: NodeResult, build: Build) -> Container[Key]:
        """Reuse the last build, or set the result's reason and return what the new one is known to read."""
        recorder = self._recorder
        data = recorder.data
        recipe = self._recipe
        is_shared = not recorder.evidence.exclusive
        if is_shared and not recipe.disturbs:
            scope.runtime.adapter.commit()  # its template has only read, and a question below may fail
        if is_shared and self._queries and data.tracer.reach(data.tracer.inputs(self._queries)).may_write:
            self._disturb("its template calls a function that may write")
        result.reason = (
            recipe.doubt or recorder.code.reason(scope.node, build.fingerprint) or self._forced(scope)
        )
        last = None if result.reason else self._last
        if last and data.is_verified(last):
            self._keep(last, build, result)
        if self._is_reused or recipe.disturbs:
            return ()
        build.inputs = (last and last.inputs) or data.trace(scope, recipe)
        if not (last or is_shared):  # views are followed at the end, when they have all been built
            return [key for meanings in build.inputs.required for key in meanings]
        if (
            is_shared
            and self._own
            and recorder.store.written_at > max(recorder.opened_at, recorder.store.doubted_at)
        ):
            self._ledger.expire(self._own)  # replacing a parent can drop or alter it
        began = self._ledger.tick()
        reach = data.reach(build)
        recipe.doubt = recipe.doubt or reach.doubt
        if reach.may_write:
            self._disturb(reach.doubt)
        if last and not (reason := data.reason(last, reach)):
            last.inputs = build.inputs
            last.verified_at = began if last.witnessed else 0
            self._keep(last, build, result)
        elif last:
            result.reason = reason
        return reach.keys

    def _forced(self, scope: NodeScope) -> str | None:
        if _is_refreshed(scope):
            return "--full-refresh was given"
        if scope.runtime.request.show_seeds and isinstance(scope.node, Seed):
            return "--show was given"
        if self._last and self._last.relation != self._own:
            return "its config changed"
        return "another run is under way" if self._recorder.evidence.has_company() else None

    def _keep(self, last: Build, new: Build, result: NodeResult) -> None:
        assert self._recorder.witness
        self._is_reused = True
        last.fingerprint = new.fingerprint
        last.rendered_at = new.rendered_at
        self._recorder.witness.add(last)
        if outcome := last.outcome:
            result.status = outcome.status
            result.failures = outcome.failures
            result.message = f"{outcome.message}. Nothing has changed since it last ran."
        else:
            result.status = Status.REUSED
            result.failures = 0 if isinstance(self._run.node, DataTest) else None
            result.message = "Nothing has changed"

    def _build_anew(self, scope: NodeScope, result: NodeResult, build: Build, read: Container[Key]) -> None:
        recorder = self._recorder
        witness = None if self._recipe.doubt or build.spoiled else recorder.witness
        own = self._own
        before = None
        if witness and own and feeds_on_itself(build, read):
            with spoiling(build):
                before = self._state_of(own)
        kinds = {scope.node.resource_type, scope.node.materialized}
        if own and kinds & recorder.fingerprints.overridden_kinds and not self._is_rerun(scope, build):
            build.spoiled = "replacing it may call a macro of the project's that making it did not"
        with witness.watching(build) if witness else nullcontext():
            self._call_step(scope, result, build)
        is_retry = scope.node.unique_id in scope.runtime.request.previous_appends
        if own and before and not (scope.starts_afresh or is_retry or _is_refreshed(scope)):
            with spoiling(build):
                build.changed_nothing = before[0] == self._definition_of(own) and self._has_rows(own, before)
        if isinstance(scope.node, Seed) and seed_digest(scope.runtime, scope.node) != build.fingerprint.text:
            build.spoiled = "its file changed as it was loaded"

    def _is_rerun(self, scope: NodeScope, build: Build) -> bool:
        """Whether this build takes the way through its materialization that the next one would."""
        existing = scope.warehouse.find_relation(scope.this)
        if not existing or existing.is_view != build.is_view or _is_refreshed(scope):
            return False
        # A seed whose columns are new is made afresh.
        return not isinstance(scope.node, Seed) or not self._recorder.code.reason(
            scope.node, build.fingerprint
        )

    def _call_step(self, scope: NodeScope, result: NodeResult, build: Build) -> None:
        assert self._step
        ledger = self._ledger
        # A test that shares a scan renders its arguments again.
        expected = scope.jinja_macros_called if isinstance(scope.node, DataTest) else self._recipe.hook_macros
        scope.jinja_macros_called = set()
        build.started_at = ledger.tick()
        if self._batch:
            build.started_at = self._recorder.batch_starts.setdefault(self._batch, build.started_at)
        if self._own:
            ledger.touch(self._own)
        began = time.perf_counter()
        try:
            self._step(scope, result)
            scope.runtime.adapter.commit()
        finally:
            build.seconds = time.perf_counter() - began
            if self._own:
                ledger.touch(self._own)
            if foreign := sorted(scope.jinja_macros_called - expected):
                self._disturb(f"macro `{foreign[0].rpartition('.')[2]}` takes part in building it")

    def _definition_of(self, own: Key) -> str:
        return f"{self._ledger.form(own).value} {self._ledger.attachments(own).value}"

    def _state_of(self, own: Key) -> tuple[str, str | None, str | None]:
        self._ledger.rows(own)
        rows = self._ledger.witness_rows(own)
        return self._definition_of(own), rows.token, rows.value

    def _has_rows(self, own: Key, before: tuple[str, str | None, str | None]) -> bool:
        """In any order, since writing the same rows again moves them."""
        _, token, contents = before
        rows = self._ledger.rows(own)
        return bool(token and token == rows.token) or bool(contents and contents == rows.value)

    def _record(self, build: Build, result: NodeResult) -> None:
        recorder = self._recorder
        recipe = self._recipe
        last = self._last
        build.finished_at = self._ledger.tick()
        build.disturbs = recipe.disturbs
        if result.status not in _FINISHED:
            build.spoiled = UNFINISHED
        elif recipe.doubt:
            build.spoiled = f"when it was last built, {recipe.doubt}"
        if result.status in (Status.WARN, Status.FAIL):
            build.outcome = Outcome(result.status, result.failures, result.message)
        is_mute = not (recorder.vouches or build.spoiled)
        if (
            is_mute
            and last
            and last.witnessed
            and replace(last.fingerprint, settings="") == build.fingerprint
        ):
            return  # what is known of the earlier build of this code is still true, and says more
        recorder.store.builds[result.unique_id] = build
        if recorder.witness and not build.spoiled:
            recorder.witness.add(build)


def _is_refreshed(scope: NodeScope) -> bool:
    return scope.runtime.request.full_refresh and scope.node.materialized in ("seed", "incremental")


def _is_one_query(scope: NodeScope) -> bool:
    kinds = scope.syntax.kinds(scope.sql)
    return (
        len(kinds) == 1 and kinds[0] in scope.syntax.query_words and not writes_rows(scope.sql, scope.syntax)
    )


def _replaces_by_key(scope: NodeScope, recipe: Recipe, evidence: Evidence) -> bool:
    """Whether the same new rows, written again, leave an incremental model as it is."""
    config = scope.config
    return bool(
        config["materialized"] == "incremental"
        and config.get("unique_key")
        and config.get("incremental_strategy") in evidence.repeatable_strategies
        and not (config.get("predicates") or config.get("incremental_predicates") or recipe.hooks)
        and scope.runtime.project.flags.get(NULL_KEYS_FLAG) is None
    )
