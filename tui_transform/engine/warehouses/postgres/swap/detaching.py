"""Taking dependents off a relation, and putting them on whatever has its name afterwards.

A view is given a query that reads nothing, and then its own again. It stays the same object throughout,
so it keeps all that it has, and the views on it are not touched. Only one whose columns change is made anew.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from tui_transform.engine.builtins.scope import NodeScope
from tui_transform.engine.core.errors import ErrorKind, TransformError
from tui_transform.engine.core.nodes import Buildable
from tui_transform.engine.core.relation import Relation
from tui_transform.engine.warehouses.postgres.adapter import postgres_of
from tui_transform.engine.warehouses.postgres.swap import catalog, owners
from tui_transform.engine.warehouses.postgres.swap.catalog import (
    COLUMN_TYPE,
    COLUMNS_OF_C,
    OPTIONS_OF_C,
    RULES_ON,
    Dependent,
    Kind,
    Link,
)
from tui_transform.engine.warehouses.postgres.swap.fittings import (
    Fitting,
    fittings_of_each,
    making,
    undoing,
    without,
)
from tui_transform.engine.warehouses.postgres.swap.locks import failure_of, locking, trial, with_short_waits

# Whatever reads a detached view in this transaction gets an error, and not an empty result.
_UNREADABLE = "current_setting('this view is detached while a relation under it is rebuilt')::boolean"

_VIEWS = f"""select c.oid, pg_get_viewdef(c.oid), {OPTIONS_OF_C}, c.relispopulated,
    coalesce((select ' using ' || quote_ident(amname) from pg_am where oid = c.relam), '')
    || coalesce((select ' tablespace ' || quote_ident(spcname) from pg_tablespace
        where oid = c.reltablespace), ''),
    array(select format('null::%s as %I', {COLUMN_TYPE}, a.attname) from {COLUMNS_OF_C}),
    array(select distinct d.refobjid from {RULES_ON} where r.ev_class = c.oid and r.rulename = '_RETURN')
from pg_class as c where c.oid = any ({{}})"""

# For each kind, the statements that detach and attach it. A foreign key's follow ALTER TABLE.
_STATEMENTS = {
    Kind.FOREIGN_KEY: """select format('drop constraint %I', conname),
        format('add constraint %I %s', conname, pg_get_constraintdef(oid)) || coalesce(
            format('; comment on constraint %I on %s is ', conname, conrelid::regclass)
            || quote_literal(obj_description(oid, 'pg_constraint')), '')
        from pg_constraint""",
    Kind.RULE: """select
        format('create or replace rule %I as on delete to %s do nothing', rulename, ev_class::regclass),
        'create or replace' || substr(pg_get_ruledef(oid), length('create ')) from pg_rewrite""",
    Kind.POLICY: """select
        concat(start, case when polqual is not null then ' using (false)' end,
            case when polwithcheck is not null then ' with check (false)' end),
        concat(start, ' using (' || pg_get_expr(polqual, polrelid) || ')',
            ' with check (' || pg_get_expr(polwithcheck, polrelid) || ')')
        from pg_policy, format('alter policy %I on %s', polname, polrelid::regclass) as start""",
}


@dataclass
class _View:
    dependent: Dependent
    query: str
    options: str
    is_populated: bool
    storage: str
    inputs: list[int]
    fittings: list[Fitting] | None = None  # noted when it is dropped

    def replacing(self, query: str) -> str:
        return f"create or replace view {self.dependent.host}{self.options} as\n{query}\n;\n"


class Detached:
    """The dependents of one change. It must end with `attach` and `conclude`, or be rolled back."""

    def __init__(self, scope: NodeScope, relation: Relation) -> None:
        self.scope = scope
        self.warehouse = postgres_of(scope)
        self.relation = relation
        self._views: dict[int, _View] = {}
        self._others: dict[Dependent, str] = {}  # with the statement that attaches each
        self._foreseen: dict[str, list[Fitting]] = {}  # by name, for views that may be dropped
        self._bare: list[_View] = []  # made anew, and still without their grants and comments
        self._remade: list[tuple[Dependent, Buildable]] = []
        self._lost: list[tuple[Dependent, Buildable, str]] = []

    def detach(self, dependents: Iterable[Dependent], relation: Relation | None = None) -> None:
        """`relation` is what they depend on, if that is not the one that changes but a view on it."""
        known = {(one.kind, one.oid) for one in [*self._others, *(v.dependent for v in self._views.values())]}
        dependents = [one for one in dependents if (one.kind, one.oid) not in known]
        if fixed := [one for one in dependents if not one.is_movable]:
            raise refusal(self.relation, fixed)
        if dependents:  # locked first, so that no other thread changes a view after its query is read
            self.warehouse.execute(locking(self.warehouse, relation or self.relation, dependents))
        self._detach_views([one for one in dependents if one.is_view])
        for other in dependents:
            if not other.is_view and other not in self._others and not self._is_dropped(other.host_oid):
                self._detach_other(other)

    def _detach_views(self, views: list[Dependent]) -> None:
        if not views:
            return
        if not {view.host for view in views}.isdisjoint(view.dependent.host for view in self._bare):
            self._refit_bare()
        by_oid = {view.oid: view for view in views}
        script = ""
        to_drop = []
        for oid, query, options, is_populated, storage, nulls, inputs in self.warehouse.rows(
            _VIEWS.format(catalog.oid_list(by_oid))
        ):
            dependent = by_oid[oid]
            view = _View(dependent, query.removesuffix(";"), options, is_populated, storage, inputs)
            self._views[oid] = view
            if dependent.kind is Kind.MATERIALIZED_VIEW or dependent.uses_row_type:
                to_drop.append(view)
            else:
                stub = f"select {', '.join(nulls)} where {_UNREADABLE}"
                script += f"create or replace view {dependent.host} as {stub};\n"
        if script:
            self.warehouse.execute(script)
        for view in to_drop:
            self._drop(view)

    def _detach_other(self, other: Dependent) -> None:
        ((detach, attach),) = self.warehouse.rows(f"{_STATEMENTS[other.kind]} where oid = {other.oid}")
        self.warehouse.execute(_whole(other, detach))
        self._others[other] = attach

    def _is_dropped(self, oid: int) -> bool:
        return oid in self._views and self._views[oid].fittings is not None

    def _drop(self, view: _View) -> None:
        dependent = view.dependent
        if view.fittings is not None:
            return
        if dependent.host not in self._foreseen:
            standing = (one.dependent.host for one in self._views.values() if one.fittings is None)
            self._foreseen |= fittings_of_each(self.warehouse, set(standing).difference(self._foreseen))
        view.fittings = self._foreseen.pop(dependent.host)
        above = catalog.dependents_of(self.warehouse, str(dependent.oid))
        self.detach(above, owners.relation_of(self.scope.runtime, dependent))
        for one in above:  # of those that were waiting for their turn
            if one.is_view and (one.kind is Kind.MATERIALIZED_VIEW or one.uses_row_type):
                self._drop(self._views[one.oid])
        self.warehouse.execute(f"drop {dependent.kind} {dependent.host}")

    def move_host(self, oid: int, name: str) -> None:
        """A draft's foreign key to the table that it replaces is to be on the table that has its rows."""
        self._others = {
            one._replace(host=name) if one.host_oid == oid else one: attach
            for one, attach in self._others.items()
        }

    @property
    def holds_any(self) -> bool:
        return bool(self._views or self._others)

    def rule_out_namesakes(self) -> None:
        """The relation is gone, and its bare name in a view's query may find another in the search path."""
        for view in self._views.values():
            view.query = f"select from {self.relation}"

    def attach(self) -> None:
        """All but the foreign keys, which wait for the keys that post-hooks may add."""
        if self._views and not self._attach_all_at_once():
            ranks = catalog.ranks(self.warehouse, {oid: view.inputs for oid, view in self._views.items()})
            while self._views:
                self._attach_view(self._views[min(self._views, key=lambda oid: ranks.get(oid, -1))])
            self._refit_bare()
        for other in [one for one in self._others if one.kind is not Kind.FOREIGN_KEY]:
            self._attach_other(other)

    def _attach_all_at_once(self) -> bool:
        if any(map(self._is_dropped, self._views)):
            return False
        with trial(self.warehouse) as outcome:
            self.warehouse.execute("".join(view.replacing(view.query) for view in self._views.values()))
            self._views.clear()
        return outcome.failure is None

    def _attach_view(self, view: _View) -> None:
        dependent = view.dependent
        runtime = self.scope.runtime
        failure = self._give(view, view.query)
        if failure:
            node = owners.owner_of(runtime, dependent)
            if node is None:
                raise refusal(self.relation, [dependent], failure.message)
            query = None
            with trial(self.warehouse):
                query = owners.query_from_code(runtime, node, dependent)
            if query and not self._give(view, query):
                self._remade.append((dependent, node))
            else:
                self._drop(view)
                self._lost.append((dependent, node, failure.message))
                self._others = {
                    one: sql for one, sql in self._others.items() if one.host_oid != dependent.oid
                }
        del self._views[dependent.oid]

    def _give(self, view: _View, query: str) -> TransformError | None:
        """Give the view this query, or return why it cannot have it."""
        dependent = view.dependent
        if view.fittings is None:
            if self._try(view, query, view.replacing(query)) is None:
                return None
            self._drop(view)
        is_stored = dependent.kind is Kind.MATERIALIZED_VIEW
        name = f"{dependent.kind} {dependent.host}"
        creating = (
            f"create {name}{view.storage} as\n{query}\n{'with no data' if is_stored else ''};\n"
            f"alter {name} owner to {dependent.owner}"
        )
        # Grants and comments cannot fail, so they can wait for those of the other views.
        if not is_stored and all(one.kind in ("grant", "comment") for one in view.fittings or ()):
            if (failure := self._try(view, query, creating)) is None:
                self._bare.append(view)
            return failure
        self._refit_bare()  # a refresh may need their grants
        with trial(self.warehouse) as outcome:
            self.warehouse.execute(creating)
            self._refit([view])
            if is_stored and view.is_populated:  # which runs the query with its owner's rights, not ours
                self.warehouse.execute(f"refresh {name}")
        return outcome.failure

    def _try(self, view: _View, query: str, script: str) -> TransformError | None:
        if query == view.query:  # the server printed it, so it parses
            return failure_of(self.warehouse, script)
        with trial(self.warehouse) as outcome:
            self.warehouse.execute(script)
        return outcome.failure

    def _refit_bare(self) -> None:
        if self._bare:
            self._refit(self._bare)
            self._bare.clear()

    def _refit(self, views: list[_View]) -> None:
        """Default privileges may have given a new view grants that the old one did not have."""
        present = fittings_of_each(self.warehouse, (view.dependent.host for view in views))
        if script := "".join(self._refitting(view, present[view.dependent.host]) for view in views):
            self.warehouse.execute(script)

    def _refitting(self, view: _View, present: list[Fitting]) -> str:
        dependent = view.dependent
        kept = view.fittings or []
        if any(one.column for one in kept):  # made from its code, it may have lost columns
            oid = self.warehouse.oid_of(owners.relation_of(self.scope.runtime, dependent))
            (shape,) = catalog.shapes(self.warehouse, oid)
            kept = [one for one in kept if one.column in {None, *(column.name for column in shape.columns)}]
        script = undoing(without(present, kept)) + making(kept)
        if view.options:  # which it lost when it was detached
            script += f"alter {dependent.kind} {dependent.host} set{view.options.removeprefix(' with')};\n"
        return script

    def _attach_other(self, other: Dependent) -> None:
        with trial(self.warehouse) as outcome:
            self.warehouse.execute(_whole(other, self._others.pop(other)))
        if outcome.failure:
            node = owners.owner_of(self.scope.runtime, other)
            if node is None or node is self.scope.subject or other.kind is not Kind.FOREIGN_KEY:
                raise refusal(self.relation, [other], outcome.failure.message)
            self._lost.append((other, node, outcome.failure.message))

    def conclude(self) -> None:
        """Once the change has got its locks, and so will not be tried again."""
        self._report()
        if self._others:
            self.warehouse.before_commit(self._attach_foreign_keys)

    def _attach_foreign_keys(self) -> None:
        for key in list(self._others):
            self._attach_other(key)
        self._report()

    def _report(self) -> None:
        runtime = self.scope.runtime
        for view, node in self._remade:
            if not owners.comes_back_in_this_run(runtime, node):
                text = f"The {view.label} no longer fitted {self.relation}, and was made again from its code."
                self.scope.inform(text)
        for dependent, node, reason in self._lost:
            if dependent.is_view:
                self.warehouse.forget(owners.relation_of(runtime, dependent))
            text = f"The {dependent.label} no longer fits {self.relation}, and was dropped: {_gist(reason)}."
            if owners.comes_back_in_this_run(runtime, node):
                self.scope.inform(f"{text} This run builds {node.label} next.")
            else:
                how = "Build" if dependent.is_view else "Fully refresh"
                self.scope.warn(f"{text} {how} {node.label} to get it back.", "AdapterEventWarning")
        self._remade.clear()
        self._lost.clear()


def with_detached(
    scope: NodeScope,
    relation: Relation,
    change: Callable[[Detached, list[Link]], str],
) -> Detached:
    """`with_short_waits`, where each attempt starts with nothing detached. It returns the last one's."""
    attempts: list[Detached] = []

    def attempt(links: list[Link]) -> str:
        attempts.append(Detached(scope, relation))
        return change(attempts[-1], links)

    with_short_waits(postgres_of(scope), relation, attempt)
    return attempts[-1]


def _whole(other: Dependent, statement: str) -> str:
    return f"alter table {other.host} {statement}" if other.kind is Kind.FOREIGN_KEY else statement


def _gist(message: str) -> str:
    return " ".join(message.split()).removesuffix(".")


def refusal(relation: Relation, dependents: list[Dependent], reason: str | None = None) -> TransformError:
    lines = [f"{relation} is as it was, since the change would break what the project cannot make again:"]
    for one in dependents:
        why = (
            "it cannot be moved"
            if one.kind is Kind.OTHER
            else f"this role may not alter it, and {one.owner} owns it"
        )
        lines.append(f"{one.label}: {_gist(reason or why)}")
    return TransformError(
        "\n".join(lines),
        ErrorKind.DATABASE,
        hint="Keep what it uses as it is, or have it changed or dropped.",
    )
