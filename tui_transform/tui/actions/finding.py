"""Finding a name, a column, text, or the uses of what is under the cursor."""

from contextlib import suppress
from functools import partial

from tui_transform.engine.core.errors import TransformError
from tui_transform.engine.core.nodes import Resource
from tui_transform.engine.core.reports.column_lineage import ColumnId
from tui_transform.engine.core.text.phrases import count
from tui_transform.tui.actions.columns import column_here, column_on_line
from tui_transform.tui.actions.cursor import jump
from tui_transform.tui.actions.enter import reference_here
from tui_transform.tui.dialogs.finder import Finder, Results
from tui_transform.tui.dialogs.picker import Choice
from tui_transform.tui.errors import Unavailable
from tui_transform.tui.model.catalog import kind_of
from tui_transform.tui.model.matching import MAX_MATCHES, best_matches
from tui_transform.tui.model.outline import label_of
from tui_transform.tui.paint.lines import shorten_name
from tui_transform.tui.services.project_search import Hit, ProjectSearch
from tui_transform.tui.workbench import Workbench

_PATIENCE = 0.008
_LONGEST_LINE = 300
_BEFORE_A_MATCH = 20


def find(bench: Workbench, tab: str = "Names") -> None:
    search = ProjectSearch(bench.board.catalog, bench.reader.checks.columns)

    def look(tab: str, text: str) -> None:
        works = {
            "Names": lambda: _names(bench, text),
            "Columns": lambda: _columns(bench, search.columns(text)),
            "Text": lambda: _text(bench, search.text(text), text),
        }
        work = works.get(tab) or partial(_usages, bench, _subject(bench))
        bench.background.start("find", work, finder.show, failed, _PATIENCE)

    def failed(error: TransformError) -> None:
        finder.show(Results([], error.message))

    bench.dialog = finder = Finder(tab, look, partial(bench.after, "find"))
    look(tab, "")


def _names(bench: Workbench, text: str) -> Results:
    catalog = bench.board.catalog
    layout = bench.layout
    ids, labels = catalog.outline.findable

    def go_to(id: str) -> None:
        jump(bench, id)
        if layout.focus in ("run", "log", "data"):
            layout.go_to("tree")
        if layout.main == "results":
            layout.show(layout.front["code"])

    def choice(resource: Resource) -> Choice:
        id = resource.unique_id
        package = "" if resource.package_name == catalog.project.name else f"{resource.package_name} "
        return Choice(
            label_of(resource), partial(go_to, id), package + kind_of(resource), [bench.board.symbol(id)]
        )

    found = (catalog.resource(ids[index]) for index in best_matches(text, labels))
    return Results([choice(resource) for resource in found if resource])


def _columns(bench: Workbench, columns: list[ColumnId]) -> Results:
    board = bench.board

    def go_to(id: str, name: str) -> None:
        jump(bench, id, focus="info")
        bench.panes.info.seek_column(id, name)

    return Results(
        [
            Choice(name, partial(go_to, id, name), board.catalog.label(id), [board.symbol(id)])
            for id, name in columns
        ],
        _counted(len(columns), "column") if board.is_checked else "more are being read",
    )


def _counted(number: int, noun: str) -> str:
    return f"{'the first ' * (number >= MAX_MATCHES)}{count(number, noun)}" if number else ""


def _text(bench: Workbench, hits: list[Hit], text: str) -> Results:
    return Results([_line(bench, hit, text) for hit in hits], _counted(len(hits), "line"))


def _subject(bench: Workbench) -> ColumnId:
    """A column, or with no column's name a node or a macro."""
    current = bench.settle_cursor()
    if column := column_here(bench):
        return column
    if bench.layout.focus == "source" and bench.panes.source.call():
        with suppress(Unavailable):
            return ColumnId(reference_here(bench), "")
    return ColumnId(current, column_on_line(bench, bench.reader.checks.columns.get(current, ())))


def _usages(bench: Workbench, subject: ColumnId) -> Results:
    catalog = bench.board.catalog
    if catalog.resource(subject.unique_id) is None:
        return Results([], "Move to a node, a macro or a column first")
    usages = [usage for usage in bench.reader.usages(*subject) if not usage.is_definition]
    hits = {u.location.whole_line: Hit(u.location, u.line_text, u.unique_id) for u in usages}
    names = list(filter(None, (catalog.label(subject.unique_id), subject.name)))
    lines = [_line(bench, hit, names[-1]) for hit in hits.values()]
    return Results(lines, f"{count(len(usages), 'use')} of {'.'.join(names)}")


def _line(bench: Workbench, hit: Hit, sought: str) -> Choice:
    """A long one begins shortly before the match."""

    def go_to() -> None:
        id = hit.unique_id if bench.board.catalog.has(hit.unique_id or "") else None
        jump(bench, id or bench.board.current, hit.place, "source")

    line = hit.line_text.strip()
    found = line.lower().find(sought.lower())
    start = found - _BEFORE_A_MATCH if found > 2 * _BEFORE_A_MATCH else 0
    place = f"{shorten_name(hit.place.path.rpartition('/')[2], 30)}:{hit.place.line}"
    return Choice("…" * bool(start) + line[start : start + _LONGEST_LINE], go_to, place)
