"""What a query's columns hold: the counts of one's values, and a profile of them all."""

from decimal import Decimal

from tui_transform.engine.adapters.adapter import Adapter
from tui_transform.engine.core.errors import did_you_mean, refusal
from tui_transform.engine.core.reports.queries import Cell, Column, Rows, Sort
from tui_transform.engine.explore.cells import columns_of, is_long, short_cell
from tui_transform.engine.sql.dialect import NUMBERS, Dialect, TypeFamily

_ORDERED = NUMBERS | {TypeFamily.TEXT, TypeFamily.MOMENT}
_COLUMNS_AT_ONCE = 200  # a select list can hold only so many
_PROFILE = [
    *(Column(name, "") for name in ("column", "type")),
    *(Column(name, "", numeric=True) for name in ("nulls", "null %", "distinct")),
    *(Column(name, "") for name in ("min", "max")),
    Column("mean", "", numeric=True),
]


def stored_name(typed: str, stored: list[str], missing: str) -> str:
    """Case counts only if it tells two names apart."""
    alike = (name for name in stored if name.lower() == typed.lower())
    if (found := typed if typed in stored else next(alike, None)) is None:
        raise refusal(f"{missing} '{typed}'.", did_you_mean(typed.lower(), map(str.lower, stored)))
    return found


def column_named(columns: list[Column], name: str) -> Column:
    names = [column.name for column in columns]
    return columns[names.index(stored_name(name, names, "The rows have no column"))]


def as_text(dialect: Dialect, column: Column) -> str:
    """Text can be grouped whatever its type was, and it comes back from a client exactly as it left."""
    name = dialect.quote(column.name)
    is_text = dialect.type_family(column.type) is TypeFamily.TEXT
    return name if is_text else f"cast({name} as {dialect.text_type})"


class ValueCounts:
    def __init__(self, adapter: Adapter, sql: str, name: str) -> None:
        dialect = adapter.dialect
        self._column = column = column_named(columns_of(adapter, sql), name)
        text = as_text(dialect, column)
        ordered = dialect.quote(column.name) if dialect.type_family(column.type) in _ORDERED else text
        self.sql = (
            f"select {text} as value_text, count(*) as value_rows, min({ordered}) as value_order\n"
            f"from (\n{sql}\n) as valued group by {text}"
        )

    def ordered(self, sort: Sort | None) -> str:
        sort = sort or Sort(1, descending=True)
        first = f"{'value_rows' if sort.column else 'value_order'} {'desc' if sort.descending else 'asc'}"
        return (
            f"select value_text, value_rows, sum(value_rows) over () as all_rows\n"
            f"from (\n{self.sql}\n) as counts\n"
            f"order by {first} nulls last, value_order nulls last"
        )

    def presented(self, counts: Rows) -> Rows:
        counts.columns = [self._column, Column("rows", "", numeric=True), Column("%", "", numeric=True)]
        for row in counts.rows:
            row[2] = _percent(Decimal(row[1] or 0), Decimal(row[2] or 0))
        return counts


def profile(adapter: Adapter, sql: str, sort: Sort | None) -> Rows:
    columns = columns_of(adapter, sql)
    found = Rows(_PROFILE, [], len(columns))
    for start in range(0, len(columns), _COLUMNS_AT_ONCE):
        some = columns[start : start + _COLUMNS_AT_ONCE]
        measures = [measure for column in some for measure in _measures(adapter.dialect, column)]
        listed = ", ".join(f"{measure} as m{at}" for at, measure in enumerate(["count(*)", *measures]))
        found.sql = f"select {listed}\nfrom (\n{sql}\n) as profiled"
        total, *values = adapter.execute(found.sql, fetch=True).rows[0]
        found.cut |= any(map(is_long, values))
        for at, column in enumerate(some):
            filled, distinct, least, greatest, mean = values[5 * at : 5 * at + 5]
            nulls = total - filled
            counts = [str(nulls), _percent(nulls, total), str(distinct)]
            measured = ["" if value is None else short_cell(value) for value in (least, greatest)]
            found.rows.append([column.name, column.type.lower(), *counts, *measured, _rounded(mean)])
    if sort:
        key = float if _PROFILE[sort.column].numeric else str
        known = [row for row in found.rows if row[sort.column]]
        known.sort(key=lambda row: key(row[sort.column] or ""), reverse=sort.descending)
        found.rows = known + [row for row in found.rows if not row[sort.column]]
    return found


def _measures(dialect: Dialect, column: Column) -> list[str]:
    name = dialect.quote(column.name)
    is_ordered = dialect.type_family(column.type) in _ORDERED
    return [
        f"count({name})",
        f"count(distinct {name if is_ordered else as_text(dialect, column)})",
        f"min({name})" if is_ordered else "null",
        f"max({name})" if is_ordered else "null",
        f"avg(cast({name} as {dialect.float_type}))" if column.numeric else "null",
    ]


def _percent(part: Decimal, whole: Decimal) -> Cell:
    """Only none is 0.0, and only all are 100.0."""
    if not whole:
        return ""
    share = float(100 * part / whole)
    return f"{min(max(share, 0.1), 99.9) if 0 < part < whole else share:.1f}"


def _rounded(mean: float | None) -> Cell:
    if mean is None:
        return ""
    return f"{mean:.2f}" if 1 <= abs(mean) < 1e15 else f"{mean:.3g}"
