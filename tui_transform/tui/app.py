"""The application: it puts the frames on the terminal and passes input to the workbench."""

import gc
import locale
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from rich.traceback import Traceback
from textual import events
from textual.app import App, ComposeResult
from textual.filter import LineFilter

from tui_transform.engine.core.errors import from_os_error
from tui_transform.engine.core.reports.typed_commands import CommandLine
from tui_transform.engine.core.request import Deferral, ProjectOptions
from tui_transform.tui.actions import project, queries
from tui_transform.tui.frames import Frames
from tui_transform.tui.keys import press
from tui_transform.tui.model.board import Board
from tui_transform.tui.paint.ascii import AsciiOnly
from tui_transform.tui.paint.frame import Frame
from tui_transform.tui.paint.palette import Palette
from tui_transform.tui.services.editor import run_editor
from tui_transform.tui.services.hangup import exit_on_hangup
from tui_transform.tui.services.preferences import saved_theme
from tui_transform.tui.workbench import Change, Workbench

_USUAL_THEME = "tokyo-night"
_TERMINAL_THEME = "ansi-dark"  # the terminal's own sixteen colours


def open_screen(
    options: ProjectOptions,
    deferral: Deferral | None,
    command_line: CommandLine,
    state: str | None,
    ascii_only: bool,
) -> None:
    sys.setswitchinterval(0.001)  # while a thread parses, a key waits this long for each turn
    gc.set_threshold(10_000, 1, 5000)  # a key also waits for a collection, so nearly all are small
    speaks_unicode = locale.getencoding().lower().startswith("utf")
    board = Board(deferral=deferral, given_state=state)
    app = WorkbenchApp(options, board, command_line, ascii_only or not speaks_unicode)
    exit_on_hangup(sys.stdin.fileno())
    app.run()
    if app.return_code:
        raise SystemExit(app.return_code)


def _keys_in(event: events.Key) -> list[str]:
    """Esc and a letter that arrive together, as they do over a slow link, look like Alt and the letter."""
    if not event.character or not event.is_printable or event.key == "space":
        return [event.key]
    return ["escape", event.character] if event.key.startswith("alt+") else [event.character]


class WorkbenchApp(App[None], inherit_bindings=False):
    CSS_PATH = "workbench.tcss"
    TITLE = "tui-transform"
    ENABLE_COMMAND_PALETTE = False

    def __init__(
        self, options: ProjectOptions, board: Board, command_line: CommandLine, ascii_only: bool
    ) -> None:
        super().__init__()
        self.bench = Workbench(options, self, board, command_line)
        self._output_filters = [AsciiOnly()] if ascii_only else []
        few_colours = self.no_color or self.console.color_system == "standard"
        usual = _TERMINAL_THEME if few_colours else _USUAL_THEME
        self.theme = saved if (saved := saved_theme()) in self.available_themes and not few_colours else usual

    def compose(self) -> ComposeResult:
        self.frames = Frames(self.bench, self._palette())
        return self.frames.compose()

    def on_mount(self) -> None:
        self.bench.layout.resize(*self.size)
        self.bench.waiting_for = "load"
        self.bench.perform(lambda: project.reload(self.bench))

    def on_unmount(self) -> None:
        queries.stop(self.bench)
        self.bench.background.cancel("command")
        for watcher in filter(None, (self.bench.watcher, self.bench.query_watcher)):
            watcher.close()
        self.bench.monitor.close()

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key):
            for key in _keys_in(event):
                press(self.bench, key)
        elif isinstance(event, events.Paste):
            self.bench.enqueue(lambda: self.bench.dialog.paste(event.text) if self.bench.dialog else None)
        else:
            await super().on_event(event)

    def on_resize(self, event: events.Resize) -> None:
        self.bench.perform(lambda: self.bench.layout.resize(*event.size))

    def on_frame_clicked(self, click: Frame.Clicked) -> None:
        self.bench.perform(lambda: self.frames.clicked(click))

    def on_frame_scrolled(self, wheel: Frame.Scrolled) -> None:
        self.bench.perform(lambda: wheel.view.scroll(wheel.rows))

    def _fatal_error(self) -> None:
        """Textual's own report prints every local variable, and those hold passwords and rows."""
        self.panic(Traceback())

    def get_line_filters(self) -> Sequence[LineFilter]:
        return self._output_filters

    def schedule(self, change: Change) -> None:
        with suppress(RuntimeError):  # a thread may outlive the event loop
            self.call_later(lambda: self.bench.perform(change) if self.is_running else None)

    def repaint(self) -> None:
        self.frames.update()

    def use_theme(self, name: str) -> None:
        self.theme = name
        palette = self._palette()
        for frame in self.frames:
            frame.use(palette)

    def _palette(self) -> Palette:
        return Palette(self.current_theme, self.no_color, self.console.color_system == "256")

    def hand_over(self, command: list[str], folder: Path) -> None:
        with self.suspend():  # which does not take the terminal back after an exception
            failure = run_editor(command, folder)
        if failure:
            raise from_os_error(failure)
