"""Finding a name, a column, text, or the uses of what is under the cursor."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial

from tui_transform.engine.core.errors import Location, TransformError
from tui_transform.engine.core.reports.column_lineage import ColumnId
from tui_transform.engine.core.text.phrases import count
from tui_transform.tui.actions.columns import column_here, column_on_line
from tui_transform.tui.actions.cursor import jump
from tui_transform.tui.actions.enter import reference_here
from tui_transform.tui.dialogs.finder import Finder, Results
from tui_transform.tui.errors import Unavailable
from tui_transform.tui.model.catalog import kind_of
from tui_transform.tui.model.matching import MAX_MATCHES
from tui_transform.tui.paint.lines import Line, shorten_name
from tui_transform.tui.services.project_search import Hit, ProjectSearch
from tui_transform.tui.workbench import Workbench

_TABS = ("Names", "Columns", "Text", "Usages")
_PATIENCE = 0.008
_LONGEST_LINE = 300
_BEFORE_A_MATCH = 20


def find(bench: Workbench, tab: str = _TABS[0]) -> None:
    search = ProjectSearch(bench.board.catalog, bench.reader.checks.columns)

    def look(tab: str, text: str) -> None:
        bench.background.drop("find")
        if tab == "Names":
            finder.show(_names(bench))
            return
        works = {
            "Columns": lambda: _columns(bench, search.columns(text)),
            "Text": lambda: _text(bench, search.text(text), text),
        }
        work = works.get(tab) or partial(_usages, bench, _subject(bench))
        bench.background.start("find", work, finder.show, failed, _PATIENCE)

    def failed(error: TransformError) -> None:
        finder.show(Results([], lambda _: None, lambda _: [], remark=error.message))

    def wait(key: Callable[[], None]) -> bool:
        if is_busy := bench.background.is_busy("find"):
            bench.hold_keys("find", then=key)
        return is_busy

    bench.dialog = finder = Finder(_TABS, look, wait)
    finder.tab = tab
    look(tab, "")


def _names(bench: Workbench) -> Results:
    catalog = bench.board.catalog
    layout = bench.layout
    ids, labels = catalog.outline.findable

    def describe(index: int) -> Line:
        if (resource := catalog.resource(ids[index])) is None:
            return []
        package = "" if resource.package_name == catalog.project.name else f"{resource.package_name} "
        return [(f"{package}{kind_of(resource)} ", "muted"), bench.board.symbol(resource.unique_id)]

    def choose(index: int) -> None:
        jump(bench, ids[index])
        if layout.focus in ("run", "log", "data"):
            layout.go_to("tree")
        if layout.main == "results":
            layout.show(layout.front["code"])

    return Results(labels, choose, describe)


def _columns(bench: Workbench, columns: list[ColumnId]) -> Results:
    def choose(index: int) -> None:
        jump(bench, columns[index].unique_id, focus="info")
        bench.panes.info.seek_column(*columns[index])

    def describe(index: int) -> Line:
        id = columns[index].unique_id
        return [(f"{bench.board.catalog.label(id)} ", "muted"), bench.board.symbol(id)]

    remark = _counted(len(columns), "column") if bench.board.is_checked else "more are being read"
    return Results([column.name for column in columns], choose, describe, True, remark)


def _counted(number: int, noun: str) -> str:
    return f"{'the first ' * (number >= MAX_MATCHES)}{count(number, noun)}" if number else ""


def _text(bench: Workbench, hits: list[Hit], text: str) -> Results:
    return _lines(bench, hits, text)._replace(is_narrowed=True, remark=_counted(len(hits), "line"))


def _subject(bench: Workbench) -> ColumnId:
    """A column, or with no column's name a node or a macro."""
    current = bench.settle_cursor()
    if column := column_here(bench):
        return column
    if bench.layout.focus == "source" and bench.panes.source.call():
        with suppress(Unavailable):
            return ColumnId(reference_here(bench), "")
    return ColumnId(current, column_on_line(bench, bench.reader.checks.columns.get(current, ())) or "")


def _usages(bench: Workbench, subject: ColumnId) -> Results:
    catalog = bench.board.catalog
    if catalog.resource(subject.unique_id) is None:
        return _lines(bench, [], "")._replace(remark="Move to a node, a macro or a column first")
    usages = [usage for usage in bench.reader.usages(*subject) if not usage.is_definition]
    hits = {u.location.whole_line: Hit(u.location, u.line_text, u.unique_id) for u in usages}
    name = ".".join(filter(None, (catalog.label(subject.unique_id), subject.name)))
    return _lines(bench, list(hits.values()), subject.name or catalog.label(subject.unique_id))._replace(
        remark=f"{count(len(usages), 'use')} of {name}"
    )


def _lines(bench: Workbench, hits: list[Hit], sought: str) -> Results:
    def choose(index: int) -> None:
        hit = hits[index]
        id = hit.unique_id if bench.board.catalog.has(hit.unique_id or "") else None
        jump(bench, id or bench.board.current, hit.place, "source")

    def describe(index: int) -> Line:
        return [(_short(hits[index].place), "muted")]

    return Results([_around(sought, hit.line_text.strip()) for hit in hits], choose, describe)


def _around(sought: str, line: str) -> str:
    """A long line begins shortly before the match."""
    found = line.lower().find(sought.lower())
    start = found - _BEFORE_A_MATCH if found > 2 * _BEFORE_A_MATCH else 0
    return "…" * bool(start) + line[start : start + _LONGEST_LINE].replace("\t", " ")


def _short(place: Location) -> str:
    return f"{shorten_name(place.path.rpartition('/')[2], 30)}:{place.line}"
