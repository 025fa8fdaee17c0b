"""The screen without its widgets: keys go in, the state changes, and the application repaints."""

from collections import deque
from collections.abc import Callable, Mapping
from operator import attrgetter
from pathlib import Path
from typing import Protocol

from tui_transform.engine.core.errors import Problem, TransformError
from tui_transform.engine.core.request import ProjectOptions
from tui_transform.tui.actions.adding import Adding
from tui_transform.tui.actions.copying import Copying
from tui_transform.tui.actions.editing import Editing
from tui_transform.tui.actions.exporting import Exporting
from tui_transform.tui.actions.focusing import Focusing
from tui_transform.tui.actions.following import Following
from tui_transform.tui.actions.general import General
from tui_transform.tui.actions.inspecting import Inspecting
from tui_transform.tui.actions.loading import Loading
from tui_transform.tui.actions.moving import Moving
from tui_transform.tui.actions.opening import Opening
from tui_transform.tui.actions.querying import Querying
from tui_transform.tui.actions.rebuilding import Rebuilding
from tui_transform.tui.actions.retrying import Retrying
from tui_transform.tui.actions.running import Running
from tui_transform.tui.actions.selecting import Selecting
from tui_transform.tui.actions.watching import Watching
from tui_transform.tui.actions.welcoming import Welcoming
from tui_transform.tui.dialogs.dialog import Dialog
from tui_transform.tui.dialogs.reader import Reader
from tui_transform.tui.keys import BY_KEY
from tui_transform.tui.model.board import Board
from tui_transform.tui.model.layout import Layout
from tui_transform.tui.paint.view import Unavailable, View
from tui_transform.tui.panes.panes import Panes
from tui_transform.tui.panes.problem_text import problem_lines
from tui_transform.tui.services.background import Background

Action = Callable[[], None]

_WITHOUT_PROJECT = (
    "general.",
    "opening.open",
    "editing.edit_code",
    "running.cancel",
    "moving.down",
    "moving.up",
)
_AFTER_LOADING = ("running.", "retrying.", "querying.", "selecting.changed")


class Terminal(Protocol):
    """What the workbench needs of the application."""

    @property
    def theme(self) -> str: ...
    @property
    def available_themes(self) -> Mapping[str, object]: ...
    def use_theme(self, name: str) -> None: ...
    def schedule(self, action: Action) -> None: ...
    def repaint(self) -> None: ...
    def copy_to_clipboard(self, text: str) -> None: ...
    def hand_over(self, command: list[str], folder: Path) -> None: ...
    def exit(self) -> None: ...


class Workbench:
    def __init__(self, options: ProjectOptions, terminal: Terminal) -> None:
        self.terminal = terminal
        self.board, self.layout = Board(), Layout()
        self.panes = Panes(self.board)
        self.background = Background(terminal.schedule, lambda error: self.board.say(error.message, "error"))
        self.dialog: Dialog | None = None
        self._waiting_for: str | None = None
        self._typed_ahead: deque[Action] = deque()

        self.loading = Loading(self, options)
        self.welcoming = Welcoming(self)
        self.following = Following(self)
        self.watching = Watching(self)
        self.general = General(self)
        self.focusing = Focusing(self)
        self.moving = Moving(self)
        self.opening = Opening(self)
        self.selecting = Selecting(self)
        self.running = Running(self)
        self.retrying = Retrying(self)
        self.rebuilding = Rebuilding(self)
        self.querying = Querying(self)
        self.inspecting = Inspecting(self)
        self.editing = Editing(self)
        self.adding = Adding(self)
        self.exporting = Exporting(self)
        self.copying = Copying(self)

    def start(self) -> None:
        self.loading.reload()
        self.hold_keys("load")

    def close(self) -> None:
        self.querying.stop()
        self.loading.close()
        self.watching.close()

    @property
    def focused(self) -> View:
        return self.panes[self.layout.focus] if self.board.loaded else self.panes.welcome

    def open(self, dialog: Dialog) -> None:
        self.dialog = dialog

    def show_error(self, error: TransformError) -> None:
        self.show_problem(error.problem())

    def show_problem(self, problem: Problem) -> None:
        self.board.notice = None
        self.open(Reader("Error", lambda width: problem_lines(problem, width), widest=76))

    def hold_keys(self, topic: str, then: Action | None = None) -> None:
        """Keys wait for this work, because they were meant for the screen as it will be afterwards."""
        self._waiting_for = topic
        if then:
            self._typed_ahead.appendleft(then)

    def press(self, key: str) -> None:
        still_opening = self._waiting_for and self.board.loaded is None
        if still_opening and key in ("ctrl+c", "q") and not self._typed_ahead:
            return self.terminal.exit()
        if self._waiting_for and key == "ctrl+c":
            self._waiting_for = None
            self._typed_ahead.clear()
        return self._enqueue(lambda: self._obey(key))

    def paste(self, text: str) -> None:
        self._enqueue(lambda: self.dialog.paste(text) if self.dialog else None)

    def _enqueue(self, action: Action) -> None:
        self._typed_ahead.append(action)
        self.perform(lambda: None)

    def _obey(self, key: str) -> None:
        self.board.notice = None
        if self.dialog and key in ("escape", "ctrl+c"):
            self.dialog.cancel()
        elif self.dialog:
            self.dialog.press(key)
        elif key in BY_KEY:
            self.act(BY_KEY[key].action)
        else:
            raise Unavailable("That key does nothing. ? shows the keys.")

    def act(self, action: str) -> None:
        if self.board.loaded is None and not action.startswith(_WITHOUT_PROJECT):
            raise Unavailable("No project is open.")
        needs_latest_save = action.startswith(_AFTER_LOADING) and action != "running.cancel"
        if needs_latest_save and self.background.is_busy("load"):
            self.hold_keys("load", then=lambda: self.act(action))
        else:
            attrgetter(action)(self)()

    def perform(self, action: Action) -> None:
        """Every change of state goes through here, on the screen's thread."""
        self._attempt(action)
        while not (self._waiting_for and self.background.is_busy(self._waiting_for)):
            self._waiting_for = None
            if not self._typed_ahead:
                break
            self._attempt(self._typed_ahead.popleft())
        self.terminal.repaint()

    def _attempt(self, action: Action) -> None:
        try:
            action()
        except Unavailable as reason:
            self.board.say(str(reason), "warning")
        except TransformError as error:
            self.show_error(error)
        if self.dialog and self.dialog.closed:
            self.dialog = None
        if self.board.loaded:
            self.following.catch_up()
