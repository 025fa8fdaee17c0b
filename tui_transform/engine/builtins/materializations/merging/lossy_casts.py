"""Refusing a write in which the warehouse would round or cut a value to fit its column."""

from collections.abc import Iterable, Sequence

from tui_transform.engine.adapters.column import Column
from tui_transform.engine.builtins.macros.columns import ColumnPair, is_untyped, paired
from tui_transform.engine.builtins.materializations.merging.keys import Fragments, Table, key_expressions
from tui_transform.engine.builtins.registry import dispatched
from tui_transform.engine.builtins.scope import NodeScope
from tui_transform.engine.core.errors import ErrorKind, TransformError, refusal
from tui_transform.engine.core.relation import Relation
from tui_transform.engine.core.text.phrases import shortened
from tui_transform.engine.sql.dialect import NUMBERS, TypeFamily


def refuse_lossy_casts(scope: NodeScope, rows: Table, pairs: Sequence[ColumnPair], way_out: str) -> None:
    """Costs a query only if a pair's types differ."""
    pairs = [(held, fitted) for held, fitted in pairs if scope.call("may_lose_values", held, fitted)]
    if not pairs:
        return
    text = scope.dialect.text_type
    examples = ", ".join(
        f"max(case when {_is_changed(scope, held, fitted)} then cast({held.quoted} as {text}) end)"
        for held, fitted in pairs
    )
    try:
        found = scope.query(f"select {examples} from {rows}")
    except TransformError as error:
        if error.kind is not ErrorKind.DATABASE:
            raise
        changes = ", ".join(f"'{held.name}' ({held.data_type} to {to.data_type})" for held, to in pairs)
        raise TransformError(f"Cannot convert {changes}: {error.message}", error.kind, hint=way_out) from None
    faults = [
        f"Column '{fitted.name}' cannot hold the {held.data_type} value {shortened(example, 80)} "
        f"as {fitted.data_type} without changing it."
        for row in found
        for (held, fitted), example in zip(pairs, row, strict=True)
        if example is not None
    ]
    if faults:
        raise refusal("\n".join(faults), hint=f"Nothing was written. {way_out}")


def refuse_lossy_keys(
    scope: NodeScope, table: Relation, old: Iterable[Column], new: Iterable[Column], unique_key: Fragments
) -> None:
    """To compare two keys the warehouse may convert the table's, and then take '007' for 7."""
    names = set(map(scope.dialect.bare_name, key_expressions(scope.syntax, unique_key)))
    converted = [
        (held, given)
        for held, given in paired(scope, old, new)
        if held.name.lower() in names and (held.is_string() or (given.is_float() and not held.is_float()))
    ]
    way_out = "Keys would be compared in the query's type: cast the key to the type that the table has."
    refuse_lossy_casts(scope, table, converted, way_out)


@dispatched
def may_lose_values(scope: NodeScope, held: Column, fitted: Column) -> bool:
    """False if the types alone show that every value fits."""
    if held.data_type == fitted.data_type or is_untyped(scope, held) or is_untyped(scope, fitted):
        return False
    return not fitted.is_string()  # a warehouse that limits the length of text fails rather than cuts


def _is_changed(scope: NodeScope, held: Column, fitted: Column) -> str:
    if held.is_string():
        return str(scope.call("text_is_changed", held.quoted, fitted.data_type))
    dialect = scope.dialect
    stored = dialect.trial_cast(held.quoted, fitted.data_type)
    return dialect.differs(dialect.trial_cast(stored, held.data_type), held.quoted, held.dtype)


@dispatched
def text_is_changed(scope: NodeScope, value: str, data_type: str) -> str:
    """Text has many spellings of one value, so it is compared in a finer type of the same family."""
    dialect = scope.dialect
    family = dialect.type_family(data_type)
    stored = dialect.trial_cast(value, data_type)

    def differs_as(finer: str) -> str:
        return f"{dialect.trial_cast(stored, finer)} <> {dialect.trial_cast(value, finer)}"

    signs = [f"{stored} is null"]
    if family in NUMBERS:
        signs += [f"substring(ltrim({value}), 1, 2) between '00' and '09'", differs_as(dialect.float_type)]
        if family is not TypeFamily.FLOAT:
            signs.append(differs_as(dialect.decimal_type(18)))
    elif family is TypeFamily.MOMENT:
        signs.append(differs_as(dialect.zoned_timestamp_type))
    return " or ".join(signs)
