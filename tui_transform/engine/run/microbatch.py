"""Running a microbatch model: one compilation and one write for each stretch of event time."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime

from tui_transform.engine.adapters.activity import uncancellable
from tui_transform.engine.builtins import ddl
from tui_transform.engine.builtins.marks.emptied import was_emptied
from tui_transform.engine.builtins.marks.partial_inputs import must_be_spared, spare
from tui_transform.engine.builtins.materializations import steps
from tui_transform.engine.builtins.materializations.incremental.materialization import adds_to_table
from tui_transform.engine.builtins.scope import NodeScope
from tui_transform.engine.compile.compiler import compile_node
from tui_transform.engine.compile.errors import locate
from tui_transform.engine.core import time_windows
from tui_transform.engine.core.edits import TextEdit, edited
from tui_transform.engine.core.errors import Cancelled, TransformError
from tui_transform.engine.core.events import Message, NodeResult, Status
from tui_transform.engine.core.marks import Mark
from tui_transform.engine.core.relation import Relation
from tui_transform.engine.core.time_windows import GRAINS, Window, as_utc, batch_name
from tui_transform.engine.run.guards.batch_gaps import Gaps, batches_within_limit
from tui_transform.engine.run.materialize import materialize, prepare_build
from tui_transform.engine.run.node_runner import keep_compiled
from tui_transform.engine.sql.syntax import Syntax
from tui_transform.engine.templating.macros import PythonMacro

_WINDOW_KEYS = ("__dbt_internal_microbatch_event_time_start", "__dbt_internal_microbatch_event_time_end")


def run_microbatch(scope: NodeScope, result: NodeResult) -> None:
    _check_config(scope)
    if must_be_spared(scope):
        compile_node(scope)
        spare(scope)
        result.message = str(scope.results["main"].response)
    else:
        _Batches(scope, result, prepare_build(scope)).run()


def _check_config(scope: NodeScope) -> None:
    config = scope.config
    if missing := [name for name in ("event_time", "begin", "batch_size") if not config.get(name)]:
        raise TransformError(f"A microbatch model needs these configs: {', '.join(missing)}.")
    if config["batch_size"] not in GRAINS:
        raise TransformError(f"batch_size must be one of {', '.join(GRAINS)}, not '{config['batch_size']}'.")
    if type(config.get("lookback")) is not int or config["lookback"] < 0:
        raise TransformError(f"lookback must be a number of batches, not {config.get('lookback')!r}.")


def _planned_windows(scope: NodeScope, adds: bool) -> list[Window]:
    runtime = scope.runtime
    grain = scope.config["batch_size"]
    start = runtime.request.event_time_start
    end = runtime.request.event_time_end
    if sample := runtime.request.sample:
        start, end = runtime.shared("sample", lambda: time_windows.parse_sample(sample))
    end = time_windows.ceiling(as_utc(end or runtime.started_at), grain)
    if not start:
        start = time_windows.shift(end, grain, -1 - scope.config["lookback"]) if adds else _begin(scope)
    start = as_utc(start)
    if time_windows.shift(end, grain, -1) < start:  # there is always a batch, so that the table gets built
        end = time_windows.shift(time_windows.floor(start, grain), grain, 1)
    return batches_within_limit(start, end, grain)


def _begin(scope: NodeScope) -> datetime:
    try:
        return as_utc(scope.config["begin"])
    except ValueError:
        raise TransformError(
            f"begin must be a date such as 2025-01-31, not '{scope.config['begin']}'."
        ) from None


def _windows(pairs: Iterable[Iterable[str]]) -> list[Window]:
    return [(as_utc(start), as_utc(end)) for start, end in pairs]


def _enter(scope: NodeScope, window: Window) -> None:
    """Let templates see the batch, also under the config keys that came before `model.batch`."""
    bounds = dict(zip(_WINDOW_KEYS, window, strict=True))
    scope.window = window
    scope.config = scope.config | bounds
    if scope.has_read(frozenset({"model"})):  # the scope would keep the earlier batch's
        scope.bind(model=scope.providers["model"](scope))


class _Batches:
    def __init__(self, scope: NodeScope, result: NodeResult, before: Mark) -> None:
        self._scope = scope
        self._result = result
        self._existed = scope.warehouse.find_relation(scope.this) is not None
        resumes = self._existed and not was_emptied(scope)
        earlier = scope.runtime.request.previous_batches.get(scope.node.unique_id) if resumes else None
        self._adds = bool(earlier) or adds_to_table(scope)
        self._done = _windows(earlier["successful"]) if earlier else []
        planned = _planned_windows(scope, self._adds)
        self._gaps = Gaps(scope, before, _begin(scope), self._adds)
        self._todo = _windows(earlier["failed"]) if earlier else self._gaps.with_overdue(planned)
        self._overdue = set(self._todo).difference(planned)
        self._errors: list[TransformError] = []

    def run(self) -> None:
        try:
            if self._needs_draft():
                self._build_in_draft()
            elif self._adds or not self._scope.warehouse.transactional_ddl or not self._built_at_once():
                self._one_by_one()
        finally:
            failed = self._failed()
            self._result.batch_results = {"successful": _texts(sorted(self._done)), "failed": _texts(failed)}
            self._record_gaps()
        self._conclude(len(failed))

    def _failed(self) -> list[Window]:
        return sorted(set(self._todo).difference(self._done))

    def _record_gaps(self) -> None:
        """A rebuild that failed whole has left the old table, and its mark."""
        if self._adds or self._done:
            with uncancellable():
                self._gaps.record(self._done, self._failed())

    def _built_at_once(self) -> bool:
        """Half a table would pass for a whole one at the next run, so a new table appears whole.

        If a batch fails an old table is kept, and without one the other batches are worth having.
        """
        scope = self._scope
        try:
            with self._one_build(), scope.warehouse.transaction():
                for window in self._todo:
                    self._run_batch(window, hooks=False)
                scope.mark = self._gaps.mark_after(self._todo, [])
        except TransformError as error:
            scope.warehouse.rollback()
            if self._existed or isinstance(error, Cancelled) or scope.warehouse.find_relation(scope.this):
                raise
            return False
        self._done = self._todo
        return True

    @contextmanager
    def _one_build(self) -> Iterator[None]:
        """As when batches are added, pre-hooks see the first of them and post-hooks the last."""
        scope = self._scope
        _enter(scope, self._todo[0])
        with steps.building(scope, scope.this.incorporate(type="table")):
            yield
            _enter(scope, self._todo[-1])

    def _needs_draft(self) -> bool:
        """A project's own materialization might not write to `this`."""
        scope = self._scope
        ours = isinstance(scope.runtime.macros.materialization("incremental"), PythonMacro)
        warehouse = scope.warehouse
        spares_readers = warehouse.ddl_blocks_readers and self._existed
        return ours and not self._adds and (spares_readers or not warehouse.transactional_ddl)

    def _build_in_draft(self) -> None:
        """The same promise where DDL commits: the table is filled under another name."""
        scope = self._scope
        target = self._scope.this.incorporate(type="table")
        draft = scope.call("make_intermediate_relation", target)
        with self._one_build():
            try:
                self._one_by_one(draft)
                if self._errors and self._existed:
                    raise self._errors[0]
                if (existing := scope.warehouse.find_relation(target)) is None:
                    ddl.rename(scope, draft, target)
                else:
                    scope.call("swap_in_relation", draft, target, existing)
                scope.mark = self._gaps.mark_after(self._done, self._failed())
            except TransformError:
                self._done = []
                raise

    def _one_by_one(self, draft: Relation | None = None) -> None:
        for window in self._todo:
            try:
                self._run_batch(window, hooks=draft is None, draft=draft)
                self._scope.warehouse.commit()
                self._done.append(window)
            except TransformError as error:
                self._scope.warehouse.rollback()
                # An old batch that cannot be built must not keep today's from being tried.
                is_old = window in self._overdue and window != self._todo[-1]
                if isinstance(error, Cancelled) or not (self._done or is_old):
                    raise
                self._errors.append(error)

    def _run_batch(self, window: Window, hooks: bool, draft: Relation | None = None) -> None:
        batch = NodeScope(self._scope.runtime, self._scope.node)
        _enter(batch, window)
        batch.is_overdue = window in self._overdue
        first = window == self._todo[0] or bool(self._errors and not self._done)
        last = window == self._todo[-1]
        if draft is not None:  # the first batch replaces whatever an interrupted run left there
            batch.this = draft.incorporate(type=None)
            batch.config = batch.config | {"grants": {}, "persist_docs": {}}
            if first:
                batch.config["full_refresh"] = True
        if hooks and first:  # so that a run that is killed leaves word of what it had yet to build
            batch.mark = self._gaps.mark_after([window], [])
        else:
            batch.bind(pre_hooks=[])
        if not (hooks and last):
            batch.bind(post_hooks=[])
        with self._naming(window):
            compiled = compile_node(batch)
            if draft is not None:  # `this` as a table is the draft, but as a value it is the model's own name
                batch.sql = _in_strings(
                    batch.syntax, batch.sql, str(draft.identifier), str(self._scope.this.identifier)
                )
            keep_compiled(batch)
            if self._adds or not first:  # only now, so that no query of a full refresh `is_incremental()`
                batch.config["full_refresh"] = False
            try:
                materialize(batch, self._result)
            except TransformError as error:
                locate(error, compiled, batch)
                raise

    @contextmanager
    def _naming(self, window: Window) -> Iterator[None]:
        name = f"Batch {batch_name(window[0], self._scope.config['batch_size'])}"
        self._scope.runtime.emit(Message("debug", name, self._scope.node.unique_id))
        try:
            yield
        except TransformError as error:
            error.message = f"{name}: {error.message}"
            raise

    def _conclude(self, failed: int) -> None:
        result = self._result
        done = len(self._done)
        result.failures = failed
        result.message = "SUCCESS"
        if self._errors:
            files = self._scope.runtime.project.files
            result.status = Status.PARTIAL_SUCCESS
            result.message = f"PARTIAL SUCCESS ({done}/{done + failed})"
            result.problem = files.with_excerpt(self._errors[0].problem(result.unique_id))
            result.problem.hint = f"{failed} of {done + failed} batches failed. `retry` runs only those."


def _in_strings(syntax: Syntax, sql: str, old: str, new: str) -> str:
    strings = (token for token in syntax.tokens(sql) if token.kind == "string" and old in token.text)
    return edited(sql, [TextEdit(token.start, token.end, token.text.replace(old, new)) for token in strings])


def _texts(windows: Iterable[Window]) -> list[list[str]]:
    return [[start.isoformat(), end.isoformat()] for start, end in windows]
