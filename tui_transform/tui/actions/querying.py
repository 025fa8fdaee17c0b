"""Questions for the warehouse. Only a key asks one, and `x` takes it back."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from msgspec.structs import replace

from tui_transform.engine.core.cancellation import Cancellation
from tui_transform.engine.core.errors import TransformError
from tui_transform.engine.core.events import Event, Message
from tui_transform.engine.core.nodes import AnyNode, Buildable, DataTest, Model, Source, Templated
from tui_transform.engine.insight.queries import (
    Answer,
    CompiledSql,
    CompileNode,
    Diff,
    DiffNode,
    FailingRows,
    PreviewCte,
    PreviewNode,
    Query,
    Rows,
    Sort,
)
from tui_transform.engine.insight.references import cte_at
from tui_transform.tui.actions.base import Actions
from tui_transform.tui.dialogs.picker import Picker
from tui_transform.tui.paint.view import Unavailable
from tui_transform.tui.panes.diff import diff_page
from tui_transform.tui.panes.page import Page, empty_state
from tui_transform.tui.panes.problem_text import problem_lines
from tui_transform.tui.panes.table import RowsWanted, TablePane

if TYPE_CHECKING:
    from tui_transform.tui.workbench import Workbench

_NOT_BUILT = "Is that not built yet? + then b builds this with its parents, and B builds everything."


class Querying(Actions):
    def __init__(self, bench: "Workbench") -> None:
        super().__init__(bench)
        self._cancellation = Cancellation()

    def preview(self) -> None:
        node = self.node()
        if not isinstance(node, Buildable | Source) or node.resource_type == "operation":
            raise Unavailable(f"{node.label} has no rows to preview.")
        if isinstance(node, DataTest):
            return self.failing_rows(node.unique_id)
        return self._ask_for_data(PreviewNode(node.unique_id), node.label)

    def preview_cte(self) -> None:
        node, source = self.node(), self.panes.source
        own_file = self.board.catalog.manifest.location(node).path == source.path
        cte = cte_at(source.text, source.cursor + 1, self.board.catalog.project.syntax)
        if cte is None or not own_file or not isinstance(node, Templated):
            raise Unavailable("Put the cursor inside a CTE first: 2 goes to the code.")
        self._ask_for_data(PreviewCte(node.unique_id, cte=cte), f"{cte} in {node.label}")

    def failing_rows(self, unique_id: str) -> None:
        self._ask_for_data(FailingRows(unique_id), self.board.catalog.label(unique_id))

    def diff(self, against: str | None = None) -> None:
        node = self._model()
        title = f"diff of {node.label}" + (f" against {against}" if against else "")
        self._ask_for_data(DiffNode(node.unique_id, against=against), title)

    def diff_target(self) -> None:
        node, project = self._model(), self.board.catalog.project
        if not (others := [name for name in project.profile.target_names if name != project.target_name]):
            raise Unavailable("The profile has no other target.")
        self.bench.open(Picker(f"Diff {node.label} against", others, lambda index: self.diff(others[index])))

    def _model(self) -> AnyNode:
        if not isinstance(node := self.node(), Model):
            raise Unavailable("Only a model can be diffed.")
        return node

    def compile(self) -> None:
        if not isinstance(node := self.node(), Templated):
            raise Unavailable(f"{node.label} has nothing to compile.")

        def show(content: Answer | TransformError) -> None:
            if self.board.current == node.unique_id and isinstance(content, CompiledSql | TransformError):
                self.panes.compiled.show(
                    content.problem() if isinstance(content, TransformError) else content
                )

        self.layout.show("compiled")
        self.bench.following.hold("compiled")
        self.ask(CompileNode(node.unique_id), show, show)
        self.panes.compiled.show("Compiling with the warehouse… x cancels.")

    def sort(self) -> None:
        """The warehouse sorts, so that the first rows of a capped preview are the true first rows."""
        table = self.table()
        up, down = Sort(table.column), Sort(table.column, descending=True)
        table.wanted_sort = {up: down, down: None}.get(table.wanted_sort, up) if table.wanted_sort else up
        query = replace(table.query, sort=table.wanted_sort)

        def show(answer: Answer) -> None:
            self._show(query, table.title, answer)
            self.table().take_place_of(table)

        self.layout.go_to("data")
        self.ask(query, show, self.bench.show_error)
        self.board.say("Sorting… x cancels.", "muted")

    def _ask_for_data(self, query: RowsWanted | DiffNode, title: str) -> None:
        def failed(error: TransformError) -> None:
            problem, keys = error.problem(), ["editing.edit_code"]
            if self.board.names_unbuilt(problem, query.unique_id):
                problem = replace(problem, hint=problem.hint or _NOT_BUILT)
                keys = ["selecting.widen", "running.build", *keys]
            self.panes.data = Page(lambda width: problem_lines(problem, width), keys, title)
            if error.location and self.board.current == query.unique_id:
                self.board.place = error.location

        self.ask(query, lambda answer: self._show(query, title, answer), failed)
        self.panes.data = _saying("Asking the warehouse… x cancels.", title, "running.cancel")
        self.layout.go_to("data")

    def _show(self, query: RowsWanted | DiffNode, title: str, answer: Answer) -> None:
        if isinstance(answer, Diff):
            self.panes.data = diff_page(answer, title)
        elif isinstance(answer, Rows) and not isinstance(query, DiffNode):
            self.panes.data = TablePane(query, answer, title)

    def ask(
        self, query: Query, done: Callable[[Answer], None], failed: Callable[[TransformError], None]
    ) -> None:
        client, options = self.bench.watching.client, self.bench.loading.options
        self.stop()
        cancellation = self._cancellation = Cancellation()

        def heard(event: Event) -> None:
            if isinstance(event, Message) and event.level != "debug":
                self.background.post(lambda: self.board.say(event.text, "warning"))

        def answered(answer: Answer) -> None:
            self.board.notice = None
            done(answer)

        self.background.start(
            "query", lambda: client.ask(options, query, cancellation, heard), answered, failed
        )

    def stop(self) -> bool:
        """Whether there was a query to stop."""
        if not self.background.is_busy("query"):
            return False
        self._cancellation.cancel()
        self.background.drop("query")
        data = self.panes.data
        if isinstance(data, Page) and "running.cancel" in data.hints():
            self.panes.data = _saying("Cancelled.", data.title, "querying.preview")
        if isinstance(self.panes.compiled.content, str):
            self.bench.following.forget("compiled")
        return True


def _saying(text: str, title: str, hint: str) -> Page:
    return Page(lambda width: empty_state(text, width), [hint], title)
