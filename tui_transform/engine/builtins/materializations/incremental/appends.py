"""Keeping a retry from adding an incremental model's rows twice, or from leaving them out.

The run's journal is told before the rows are written, and again once it is known whether they landed.
If the run dies in between, the warehouse may hold a receipt. Failing that, only the user can say.
"""

import random
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple
from zlib import crc32

from msgspec.structs import replace

from tui_transform.engine.adapters.activity import uncancellable
from tui_transform.engine.builtins.marks.partial_inputs import rebuilds_unasked
from tui_transform.engine.builtins.materializations import steps
from tui_transform.engine.builtins.registry import dispatched
from tui_transform.engine.builtins.scope import NodeScope
from tui_transform.engine.core.errors import TransformError, refusal
from tui_transform.engine.core.events import AppendNoted
from tui_transform.engine.core.relation import Relation
from tui_transform.engine.core.request import Append
from tui_transform.engine.sql.read_only import sets_up_session
from tui_transform.engine.sql.syntax import Syntax


class Receipt(NamedTuple):
    """The SQL for a mark that commits or rolls back together with the rows."""

    write: str
    find: str  # gives a row if it was committed
    drop: str


@dispatched
def append_receipt(scope: NodeScope, relation: Relation, number: int) -> Receipt | None:
    """For a warehouse that can commit such a mark."""
    return None


@dispatched
def statement_had_no_effect(scope: NodeScope, error: TransformError) -> bool:
    """True only if that is certain, which it is not when a connection breaks."""
    return False


class AppendGuard:
    """It does nothing for a model whose write can be repeated."""

    def __init__(self, scope: NodeScope) -> None:
        self._scope = scope
        self._applies = _only_appends(scope)
        self._append: Append | None = None
        self._hooks: list[int] = []  # the post-hooks that have run, of which some may yet be rolled back

    @property
    def hook_watcher(self) -> steps.HookWatcher | None:
        return self if self._applies else None

    def has_landed(self, table_exists: bool) -> bool:
        """Whether the run that is being retried added the rows. It raises if that cannot be known."""
        self._append = self._scope.runtime.request.previous_appends.get(self._scope.node.unique_id)
        if not (self._append and self._applies):
            self._append = None
            return False
        self._settle()
        previous = self._append
        self._append = None
        if previous.landed is None and table_exists:
            raise _undecided(self._scope)
        if not (previous.landed and table_exists):
            return False
        self._append = replace(previous, receipt=None)
        self._hooks = list(previous.hooks)
        text = f"{self._scope.this} already has the rows of the run that is being retried, so none are added."
        self._scope.inform(text)
        return True

    def post_hooks_left(self) -> list[steps.Hook]:
        """Known by their text, so that the hook that failed can be mended, moved or removed."""
        done = list(self._hooks)
        left = []
        for hook in self._scope.resolve("post_hooks"):
            if (checksum := _checksum(hook)) in done:
                done.remove(checksum)
            else:
                left.append(hook)
        return left

    def hook_ran(self, hook: steps.Hook) -> None:
        if self._append is None or _only_sets_up(hook["sql"], self._scope.syntax):
            return
        warehouse = self._scope.warehouse
        self._hooks.append(_checksum(hook))
        warehouse.on_rollback(self._forget_last_hook)
        # In the rows' own transaction it is noted at once, since the run may die just after the commit.
        if self._append.landed is None or not warehouse.in_transaction:
            self.committed()

    def committed(self) -> None:
        if self._append and self._append.hooks != tuple(self._hooks):
            self._note(replace(self._append, hooks=tuple(self._hooks)))

    def _forget_last_hook(self) -> None:
        self._hooks.pop()
        if self._append and len(self._append.hooks) > len(self._hooks):
            self.committed()

    @contextmanager
    def watching_blindly(self) -> Iterator[None]:
        """Around a project's own materialization, which commits when it likes."""
        if self._applies:
            self._note(Append())
        try:
            yield
        except TransformError as error:
            scope = self._scope
            is_certain = scope.warehouse.embedded or scope.call("statement_had_no_effect", error)
            if is_certain and "main" not in scope.results:
                self._conclude(landed=False)
            raise
        self._scope.warehouse.commit()
        self._conclude(landed=True)

    @contextmanager
    def watching(self) -> Iterator[None]:
        """Around the whole build, since the commit may come only after the hooks."""
        try:
            yield
        except BaseException:
            if self._append and self._append.receipt:
                self._scope.warehouse.rollback()
            raise
        else:
            self._conclude(landed=True)
        finally:
            with uncancellable(), suppress(TransformError):  # the receipt is then left for a retry to read
                self._settle()

    @contextmanager
    def writing(self, sql: str = "") -> Iterator[None]:
        """Around the statements that add the rows, which are `sql` if that is given."""
        if not self._applies:
            yield
            return
        scope = self._scope
        number = random.SystemRandom().randrange(1, 2**53)
        receipt = scope.call("append_receipt", scope.this, number)
        with steps.atomically(scope):
            self._note(Append(receipt=number if receipt else None))
            try:
                yield
            except TransformError as error:
                if len(scope.syntax.kinds(sql)) == 1 and scope.call("statement_had_no_effect", error):
                    self._conclude(landed=False)
                raise
            if receipt:
                scope.warehouse.execute(receipt.write)
        if not scope.warehouse.in_transaction:
            self._conclude(landed=True)

    def _settle(self) -> None:
        """Move what a receipt has to say into the journal."""
        scope = self._scope
        append = self._append
        if (
            append
            and append.receipt
            and (receipt := scope.call("append_receipt", scope.this, append.receipt))
        ):
            if append.landed is None:
                self._conclude(landed=bool(scope.query(receipt.find)))
            scope.warehouse.execute(receipt.drop)

    def _conclude(self, landed: bool) -> None:
        if self._append and self._append.landed is None:
            self._note(replace(self._append, landed=landed))

    def _note(self, append: Append) -> None:
        self._append = append
        self._scope.runtime.emit(AppendNoted(self._scope.node.unique_id, append))


def _checksum(hook: steps.Hook) -> int:
    return crc32(hook["sql"].encode(errors="replace"))


def _only_appends(scope: NodeScope) -> bool:
    strategy = scope.config.get("incremental_strategy")
    keyless = strategy == "append" or not (scope.config.get("unique_key") or strategy == "insert_overwrite")
    # A retry repeats --full-refresh, but not the rebuild of a partial table, which is whole by then.
    return keyless and not scope.window and (not scope.call("should_full_refresh") or rebuilds_unasked(scope))


def _undecided(scope: NodeScope) -> TransformError:
    name = scope.node.unique_id.split(".", 2)[2]
    return refusal(
        f"It is not known whether the run that is being retried added its rows to {scope.this}.",
        hint="Nothing was written. Once the warehouse has finished that run's statement, look for the rows.\n"
        f"If they are there: tui-transform retry --appended {name}\n"
        f"If they are not:   tui-transform retry --not-appended {name}",
    )


def _only_sets_up(script: str, syntax: Syntax) -> bool:
    """What such a hook does ends with its session, and later hooks may need it."""
    return all(sets_up_session(statement, syntax) for _, statement in syntax.statements(script))
