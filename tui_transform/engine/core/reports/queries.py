"""Questions that need the warehouse, and their answers. Both cross a socket."""

from typing import Literal

from msgspec import Struct

from tui_transform.engine.core.errors import Problem
from tui_transform.engine.core.reports.findings import Finding
from tui_transform.engine.core.reports.scaffolds import Listing, Scaffold, ScaffoldQuery
from tui_transform.engine.core.reports.staleness import Stale
from tui_transform.engine.core.request import Deferral

MAX_ROWS = 100_000
CUT_MARK = "... (cut short)"
TYPED_QUERY_PATH = "inline_query"  # in the location of an error that lies in a typed query

Cell = str | None  # a value as text; only NULL is None


class Sort(Struct, frozen=True):
    """Applied in the warehouse, before the rows are capped. NULLs come last."""

    column: int  # counted from 0
    descending: bool = False


class Match(Struct, frozen=True):
    """The rows in which a column has a value, as `Values` spells it. It is never read as SQL or Jinja."""

    column: str
    value: Cell


class Values(Struct, frozen=True, tag=True):
    """Each value of a column with its number of rows and their share, the commonest first."""

    column: str


class Profile(Struct, frozen=True, tag=True):
    """A row for each column: its NULLs, distinct values, least, greatest and mean."""


class _Query(Struct, tag=True, tag_field="query", frozen=True, omit_defaults=True, kw_only=True):
    defer: Deferral | None = None


class RowQuery(_Query, kw_only=True, frozen=True):
    """The warehouse filters, then summarizes, then sorts, then caps."""

    where: str = ""  # a condition as a user types it: SQL with Jinja, which can only read
    matches: tuple[Match, ...] = ()
    summary: Values | Profile | None = None  # in place of the rows
    sort: Sort | None = None
    limit: int = 500  # at most MAX_ROWS
    count: bool = False  # also those past the limit. With a limit of 0, nothing else is asked
    whole: bool = False  # for an export; otherwise long values are cut short


class AdHoc(RowQuery, frozen=True):
    """One statement, with Jinja. It can only read, and so can whatever its Jinja sends."""

    sql: str


class PreviewNode(RowQuery, frozen=True):
    """What the code of a model, analysis or test gives now; what a source, seed or snapshot holds."""

    unique_id: str


class PreviewCte(RowQuery, frozen=True):
    unique_id: str
    cte: str


class FailingRows(RowQuery, frozen=True):
    """For a built-in generic test, the offending rows of the tested model; else the test's own rows."""

    unique_id: str


class QueryMetrics(RowQuery, kw_only=True, frozen=True):
    """Either `metrics` with `group_by`, or a saved query. Names and filters are spelled as for MetricFlow."""

    metrics: tuple[str, ...] = ()
    group_by: tuple[str, ...] = ()
    saved_query: str | None = None
    filters: tuple[str, ...] = ()  # before rows are grouped, where `where` comes after
    order: tuple[str, ...] = ()  # `-name` is descending; by default that of `group_by`
    first: int | None = None  # the rows that the query is about, of which `limit` are fetched
    explain: bool = False  # the answer is its SQL, and nothing is sent


class ListGroupBys(_Query, frozen=True):
    metrics: tuple[str, ...]


class CompileNode(_Query, frozen=True):
    """For a node that raises NeedsWarehouse when it is compiled offline."""

    unique_id: str


class DiffNode(_Query, frozen=True):
    """What a model's code gives now, against what is built: under `defer`, wherever `ref` would read it."""

    unique_id: str
    against: str | None = None  # another target of the profile
    key: tuple[str, ...] = ()  # by default from `unique_key` or a `unique` test
    samples: int = 5  # of each kind of difference
    whole: bool = False  # if not, their long values are cut as in a preview


class DiffBranch(_Query, frozen=True):
    """What a model's code gives now, against what it gave at the git base."""

    unique_id: str
    against: str | None = None  # or against what this target has built
    samples: int = 5


class ReviewBranch(_Query, kw_only=True, frozen=True):
    """The selection is of the models whose rows are compared."""

    select: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    selector: str | None = None
    state: str | None = None  # for `state:` selectors
    data: bool = True  # if not, nothing is sent to the warehouse
    max_diffs: int = 20
    against: str | None = None
    samples: int = 0


class FindStale(_Query, frozen=True):
    """In the whole project, by the evidence that --reuse takes."""


class Column(Struct, frozen=True):
    name: str
    type: str
    numeric: bool = False


class _Answer(Struct, tag=True, tag_field="answer", omit_defaults=True):
    pass


class Rows(_Answer):
    columns: list[Column]
    rows: list[list[Cell]]
    total: int | None = None  # None if rows were left out and not counted; failing rows are always counted
    sql: str = ""
    cut: bool = False  # some cells end in CUT_MARK

    @property
    def truncated(self) -> bool:
        return self.total != len(self.rows)


class CompiledSql(_Answer):
    sql: str
    source_lines: list[int | None]  # for each compiled line


class ColumnChange(Struct, frozen=True):
    name: str
    before: str | None  # the type, or None if the column is added
    after: str | None  # None if it is removed


class SampleRow(Struct, frozen=True):
    """The cells follow `Diff.columns`. A side is None where the row is absent."""

    kind: Literal["added", "removed", "changed"]
    before: list[Cell] | None
    after: list[Cell] | None
    changed: tuple[str, ...] = ()  # the columns that differ


class Affected(Struct, frozen=True):
    unique_id: str
    label: str
    columns: list[str] | None  # those fed by a changed column; None if that cannot be known


class Diff(_Answer, kw_only=True):
    relation: str  # the built side
    built: bool = True  # if it is not, every row is added
    key: list[str] = []  # empty if whole rows were compared
    columns: list[Column] = []  # those compared: the ones that both sides have
    schema_changes: list[ColumnChange] = []
    rows_before: int = 0
    rows_after: int = 0
    added: int = 0
    removed: int = 0
    changed: int = 0
    changed_cells: dict[str, int] = {}  # only the columns with any
    samples: list[SampleRow] = []
    downstream: list[Affected] = []
    recomputed: list[str] = []  # the ancestors whose code was read in place of their relations
    notes: list[str] = []  # what a reader must know, such as why a key was not used

    @property
    def identical(self) -> bool:
        return self.built and not (self.schema_changes or self.added or self.removed or self.changed)


class StaleNodes(_Answer):
    nodes: dict[str, Stale]


class GroupBy(Struct, frozen=True):
    name: str
    kind: Literal["time", "dimension", "entity"]
    description: str = ""


class GroupBys(_Answer):
    items: list[GroupBy]


class ReviewedNode(Struct):
    unique_id: str
    label: str
    status: Literal["added", "changed", "deleted", "downstream"]
    path: str
    changes: list[str] = []  # in words
    code_diff: list[str] = []  # the hunks of a unified diff
    columns: list[ColumnChange] = []  # a type that is not known is ""
    broken_contract: list[str] = []
    is_comparable: bool = False  # its rows may differ, and a diff can tell
    diff: Diff | None = None
    failure: Problem | None = None  # of its diff
    left_out: str | None = None  # why it has no diff, though its rows may differ

    @property
    def kind(self) -> str:
        return self.unique_id.partition(".")[0].replace("_", " ")


class Review(_Answer, kw_only=True):
    branch: str
    base: str  # the name of the main branch
    commit: str | None  # where the two parted
    nodes: list[ReviewedNode]  # nearest to an edit first, and the deleted last
    errors: list[Finding]
    exposures: dict[str, str]  # the owner of each that is affected
    notes: list[str]


NodeQuery = PreviewNode | PreviewCte | FailingRows | CompileNode | DiffNode
Query = (
    NodeQuery | AdHoc | FindStale | QueryMetrics | ListGroupBys | DiffBranch | ReviewBranch | ScaffoldQuery
)
Answer = Rows | CompiledSql | Diff | StaleNodes | GroupBys | Review | Listing | Scaffold
