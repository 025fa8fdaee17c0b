"""What actions work on: the screen's state and its services. It has no widgets, and knows no action."""

import time
from collections import deque
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import NamedTuple, Protocol, TypeVar

from msgspec.structs import replace
from textual.theme import Theme

from tui_transform.engine.core.errors import Location, TransformError, from_os_error
from tui_transform.engine.core.files.watcher import FileWatcher
from tui_transform.engine.core.nodes import AnyNode
from tui_transform.engine.core.reports.typed_commands import CommandLine
from tui_transform.engine.core.request import ProjectOptions
from tui_transform.tui.dialogs.dialog import Dialog
from tui_transform.tui.dialogs.pager import Pager
from tui_transform.tui.errors import Unavailable
from tui_transform.tui.model.board import Board
from tui_transform.tui.model.inquiry import RowsWanted
from tui_transform.tui.model.layout import Layout, Tab
from tui_transform.tui.paint.view import View
from tui_transform.tui.pane_sync import PaneSync
from tui_transform.tui.panes.page import problem_lines
from tui_transform.tui.panes.panes import Panes
from tui_transform.tui.panes.table import TablePane
from tui_transform.tui.services.background import Background
from tui_transform.tui.services.project_reader import ProjectReader
from tui_transform.tui.services.run_monitor import RunMonitor

Change = Callable[[], None]
T = TypeVar("T")


class Terminal(Protocol):
    """What the workbench needs of the application."""

    @property
    def theme(self) -> str: ...
    @property
    def available_themes(self) -> Mapping[str, Theme]: ...
    def use_theme(self, name: str) -> None: ...
    def schedule(self, change: Change) -> None: ...
    def repaint(self) -> None: ...
    def copy_to_clipboard(self, text: str) -> None: ...
    def hand_over(self, command: list[str], folder: Path) -> None: ...
    def exit(self) -> None: ...


class Position(NamedTuple):
    id: str
    place: Location | None
    focus: Tab


class Workbench:
    def __init__(
        self, options: ProjectOptions, terminal: Terminal, board: Board, command_line: CommandLine
    ) -> None:
        self.board = board
        self.command_line = command_line
        self.layout = Layout()
        self.panes = Panes(self.board)
        self.dialog: Dialog | None = None
        self.jumps: list[Position] = []  # where each jump started
        self.last_command: Change | None = None
        self.awaited: tuple[RowsWanted, str] | None = None  # the rows that are on their way, and their title
        self.failed_condition: tuple[RowsWanted, str, str] | None = None  # on which rows, its text, and why
        self.failed_query = ""  # what was typed, while the data pane shows its error
        self.previewed_table: tuple[str, Change] | None = None  # its name, and the way back to its menu
        self.unread: set[Path] | None = None  # the saves since the last reading; None for everything
        self.waiting_for: str | None = None  # the background work that keys are held for
        self.typed_ahead: deque[Change] = deque()
        self.last_input = 0.0
        self.readings = 0

        self.terminal = terminal
        self.background = Background(terminal.schedule, lambda error: self.board.say(error.message, "error"))
        self.reader = ProjectReader(options)
        self.watcher: FileWatcher | None = None
        self.monitor = RunMonitor(self.board, self.background)
        self.sync = PaneSync(self.board, self.layout, self.panes, self.background)
        self.scaffolds_due: deque[Change] = deque()  # each is planned on the files as the last left them
        self.query_watcher: FileWatcher | None = None

    def new_watcher(self, saved: Callable[[set[Path] | None], None]) -> FileWatcher:
        """`saved` is called on the screen's thread."""
        post = self.background.post
        return FileWatcher(
            lambda paths: post(partial(saved, paths)),
            lambda reason: post(partial(self.board.say, f"Saves will not be noticed: {reason}", "warning")),
        )

    @property
    def options(self) -> ProjectOptions:
        """With the target that the header shows, whatever the profile's default has become since."""
        if self.board.loaded is None:
            return self.reader.options
        return replace(self.reader.options, target=self.board.loaded.project.target_name)

    @property
    def focused(self) -> View:
        return self.panes[self.layout.focus] if self.board.loaded else self.panes.welcome

    def settle_cursor(self) -> str:
        """The id under the cursor. Focusing the run pane moves no other, so they catch up with it here."""
        if self.layout.focus == "run":
            self.panes.run.move(0)
            self.sync.update(self.reader)
        return self.board.current

    def node(self) -> AnyNode:
        if (node := self.board.catalog.nodes.get(self.settle_cursor())) is None:
            raise Unavailable("Move to a model, source, seed, snapshot or test first.")
        return node

    def table(self) -> TablePane:
        if not isinstance(self.panes.data, TablePane):
            raise Unavailable("There are no rows. p previews some.")
        return self.panes.data

    def show_error(self, error: TransformError) -> None:
        self.board.notice = None
        self.dialog = Pager("Error", partial(problem_lines, error.problem()), widest=76)

    def wait_for(
        self,
        topic: str,
        work: Callable[[], T],
        done: Callable[[T], None],
        failed: Callable[[TransformError], None] | None = None,
    ) -> None:
        """Keys wait for this work, because they were meant for the screen as it will be afterwards."""
        self.background.start(topic, work, done, failed or self.show_error)
        self.waiting_for = topic

    def after(self, topic: str, change: Change) -> None:
        """At once if that topic has no work. Otherwise it waits, and so do the keys behind it."""
        if self.background.is_busy(topic):
            self.waiting_for = topic
            self.typed_ahead.appendleft(partial(self.after, topic, change))
        else:
            change()

    def enqueue(self, change: Change) -> None:
        """For input, which takes its turn behind the keys that are held."""
        self.last_input = time.monotonic()
        self.perform(lambda: self.typed_ahead.append(change))

    def perform(self, change: Change) -> None:
        """Every change of state goes through here, on the screen's thread."""
        self._attempt(change)
        while not (self.waiting_for and self.background.is_busy(self.waiting_for)):
            self.waiting_for = None
            if not self.typed_ahead:
                break
            self._attempt(self.typed_ahead.popleft())
        self.terminal.repaint()

    def _attempt(self, change: Change) -> None:
        try:
            change()
        except Unavailable as reason:
            self.board.say(str(reason), "warning")
        except TransformError as error:
            self.show_error(error)
        except OSError as error:
            self.show_error(from_os_error(error))
        if self.dialog and self.dialog.closed:
            self.dialog = None
        if self.board.loaded:
            self.sync.update(self.reader)
