"""The steps that materializations share.

    with building(scope, target):
        replace_table(scope, target)
    return {"relations": [target]}

No transaction is opened for a build that is a single statement. Where DDL commits by itself, the
order of the statements is what keeps a failed build from harming the old relation.
"""

from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any, Protocol

from tui_transform.engine.adapters.activity import uncancellable
from tui_transform.engine.builtins import ddl
from tui_transform.engine.builtins.marks.stored import stored_mark, write_mark
from tui_transform.engine.builtins.registry import dispatched
from tui_transform.engine.builtins.scope import NodeScope
from tui_transform.engine.core.errors import TransformError
from tui_transform.engine.core.nodes import Model
from tui_transform.engine.core.relation import Relation

Hook = Mapping[str, Any]


class HookWatcher(Protocol):
    def hook_ran(self, hook: Hook) -> None: ...
    def committed(self) -> None: ...


@contextmanager
def hooks_around(scope: NodeScope, watcher: HookWatcher | None = None) -> Iterator[None]:
    """The node's hooks. Those that run in the transaction stand or fall with the body."""
    warehouse = scope.warehouse
    before = scope.resolve("pre_hooks")
    after = scope.resolve("post_hooks")
    scope.call("run_hooks", before, inside_transaction=False)
    scope.call("run_hooks", before, inside_transaction=True)
    if scope.after_pre_hooks:
        scope.after_pre_hooks()
    if any(hook.get("transaction", True) for hook in after):
        warehouse.begin()
    yield
    _run_post_hooks(scope, after, watcher, inside_transaction=True)
    warehouse.commit()
    if watcher:
        watcher.committed()
    _run_post_hooks(scope, after, watcher, inside_transaction=False)


def _run_post_hooks(
    scope: NodeScope, hooks: list[Hook], watcher: HookWatcher | None, inside_transaction: bool
) -> None:
    if not (watcher and hooks):
        scope.call("run_hooks", hooks, inside_transaction=inside_transaction)
        return
    for hook in hooks:
        if hook.get("transaction", True) == inside_transaction:
            scope.call("run_hooks", [hook], inside_transaction=inside_transaction)
            watcher.hook_ran(hook)


@contextmanager
def building(
    scope: NodeScope, target: Relation, *, replaces: bool = True, watcher: HookWatcher | None = None
) -> Iterator[None]:
    """Hooks, and after the body the indexes, grants and comments of `target`, which has its type.

    `replaces` is false if the body keeps the existing table, and with it its indexes and grants.
    """
    config = scope.config
    warehouse = scope.warehouse
    existing = warehouse.find_relation(target)
    with warehouse.turn_to_build(existing, declares_foreign_key(scope)), hooks_around(scope, watcher):
        changes_mark = scope.mark not in (None, stored_mark(scope, target))
        if any(map(config.get, ("indexes", "persist_docs", "grants"))) or changes_mark:
            warehouse.begin()
        yield
        comment = None if replaces or existing is None else existing.comment
        warehouse.remember(target.incorporate(comment=comment))
        write_mark(scope)
        if target.is_table and (replaces or existing is None):
            scope.call("create_indexes", target)
        annotate(scope, target, existing, replaces)


def annotate(scope: NodeScope, target: Relation, existing: Relation | None, replaces: bool) -> None:
    """Apply the node's grants and comments."""
    grants = scope.config.get("grants") or {}
    if grants or not scope.uses_builtin("apply_grants"):
        revoke = scope.call("should_revoke", existing, full_refresh_mode=replaces)
        scope.call("apply_grants", target, grants, should_revoke=revoke)
    if scope.config.get("persist_docs") or not scope.uses_builtin("persist_docs"):
        scope.call("persist_docs", target, scope.resolve("model"))


def configuration_policy(scope: NodeScope) -> str:
    policy = scope.config.get("on_configuration_change") or "apply"
    if policy not in ("apply", "continue", "fail"):
        raise TransformError(f"on_configuration_change must be one of apply, continue, fail, not '{policy}'.")
    return str(policy)


def atomically(scope: NodeScope) -> AbstractContextManager[None]:
    """A transaction around DDL, on a warehouse where that means something."""
    return scope.warehouse.transaction() if scope.warehouse.transactional_ddl else nullcontext()


def declares_foreign_key(scope: NodeScope) -> bool:
    model = scope.node
    if not isinstance(model, Model) or not scope.has_contract:
        return False
    constraints = [
        *model.constraints,
        *(one for column in model.columns.values() for one in column.constraints),
    ]
    return any(constraint.get("type") == "foreign_key" for constraint in constraints)


def create_table(
    scope: NodeScope,
    relation: Relation,
    code: str | None = None,
    *,
    temporary: bool = False,
    name: str | None = "main",
) -> None:
    """Make a table from the SQL query `code`; by default, from the node's own SQL or Python."""
    language = scope.language if code is None else "sql"
    arguments: list[Any] = [temporary, relation, scope.sql if code is None else code]
    if language != "sql":  # overrides from before Python models take three arguments
        arguments.append(language)
    ddl.send(scope, scope.call("create_table_as", *arguments), name, language=language)


def replace_table(scope: NodeScope, target: Relation, code: str | None = None) -> None:
    """Make `target` the result of `code` or of the node, in place of whatever has its name."""
    scope.invoke(scope.dispatch("replace_node_table", "dbt"), target, code)


@dispatched
def replace_node_table(scope: NodeScope, target: Relation, code: str | None) -> None:
    """The warehouse's way to do `replace_table`."""
    warehouse = scope.warehouse
    # Ours writes CREATE OR REPLACE, and so must any where DDL commits.
    replaces = not warehouse.transactional_ddl or scope.uses_builtin("create_table_as")
    replace_with_rows(scope, target, code, in_place=replaces and not warehouse.ddl_blocks_readers)


def replace_with_rows(scope: NodeScope, target: Relation, code: str | None, in_place: bool) -> None:
    replace(scope, target, lambda table: create_table(scope, table, code), in_place)


def replace_view(scope: NodeScope, target: Relation, sql: str | None = None) -> None:
    scope.invoke(scope.dispatch("replace_node_view", "dbt"), target, scope.sql if sql is None else sql)


@dispatched
def replace_node_view(scope: NodeScope, target: Relation, sql: str) -> None:
    """The warehouse's way to do `replace_view`."""

    def create(relation: Relation) -> None:
        ddl.send(scope, scope.call("get_create_view_as_sql", relation, sql), "main")

    if scope.warehouse.transactional_ddl:  # as in dbt, whose `create_view_as` replaces nothing there
        through_a_draft(scope, target, create)
    else:
        replace(scope, target, create, in_place=True)


def replace(scope: NodeScope, target: Relation, create: Callable[[Relation], None], in_place: bool) -> None:
    """Have `create` make `target`. A failure leaves the old relation.

    `in_place` says that `create` is one CREATE OR REPLACE statement.
    """
    existing = scope.warehouse.find_relation(target)
    if in_place and (existing is None or existing.type == target.type):
        create(target)
    elif existing is None:
        with atomically(scope):
            create(target)
    else:
        through_a_draft(scope, target, create)


def through_a_draft(scope: NodeScope, target: Relation, create: Callable[[Relation], None]) -> None:
    """Nothing unfinished ever appears under the target's name."""
    existing = scope.warehouse.find_relation(target)
    with atomically(scope):
        draft = vacant_draft(scope, target)
        create(draft)
        if existing is None:
            ddl.rename(scope, draft, target)
        else:
            scope.invoke(scope.dispatch("swap_in_relation", "dbt"), draft, target, existing)


@dispatched
def swap_in_relation(scope: NodeScope, draft: Relation, target: Relation, existing: Relation) -> None:
    """Give a finished `draft` the name of `target`, and drop `existing`. Call it within `atomically`."""
    if scope.warehouse.transactional_ddl:
        ddl.drop(scope, existing)
        ddl.rename(scope, draft, target)
        return
    backup = _vacant(scope, scope.call("make_backup_relation", target, existing.type))
    ddl.rename(scope, existing, backup)
    try:
        ddl.rename(scope, draft, target)
    except BaseException:
        with uncancellable():
            ddl.rename(scope, backup, existing)
        raise
    ddl.drop(scope, backup)


def vacant_draft(scope: NodeScope, target: Relation) -> Relation:
    return _vacant(scope, scope.call("make_intermediate_relation", target))


def _vacant(scope: NodeScope, relation: Relation) -> Relation:
    """Drop what an interrupted run left under a working name."""
    if (leftover := scope.warehouse.find_relation(relation)) is not None:
        ddl.drop(scope, leftover)
    return relation


def write_rows(scope: NodeScope, sql: str) -> None:
    """Send the node's main statements so that all of them take effect, or none."""
    kinds = scope.syntax.kinds(str(sql))
    with scope.warehouse.transaction() if len(kinds) > 1 else nullcontext():
        ddl.send(scope, sql, "main")
