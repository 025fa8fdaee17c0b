"""`Y`: the rows as a CSV file."""

from functools import partial
from itertools import count as count_up
from pathlib import Path

from msgspec.structs import replace

from tui_transform.engine.core.phrases import count
from tui_transform.engine.insight.export import write_csv
from tui_transform.engine.insight.queries import MAX_ROWS, Answer, Rows
from tui_transform.tui.actions.base import Actions
from tui_transform.tui.dialogs.prompt import Prompt
from tui_transform.tui.paint.view import Unavailable
from tui_transform.tui.panes.table import TablePane

_LONGEST_NAME = 60


class Exporting(Actions):
    def export(self) -> None:
        table = self.table()
        advice = f"All the rows, up to {MAX_ROWS:,}. The path starts at the project."
        name = self._free_name(table.title.split()[0][:_LONGEST_NAME])
        self.bench.open(Prompt("Export as CSV", advice, name, partial(self._fetch, table)))

    def _free_name(self, stem: str) -> str:
        """In the target folder, which git is usually told to ignore."""
        project = self.board.catalog.project
        folder = Path(project.target_path.name if project.target_path.parent == project.root else "")
        names = (folder / (f"{stem}_{n}.csv" if n > 1 else f"{stem}.csv") for n in count_up(1))
        return str(next(name for name in names if not (project.root / name).exists()))

    def _fetch(self, table: TablePane, name: str) -> None:
        try:
            path = self.board.catalog.project.root / Path(name).expanduser()
            taken = path.exists()
        except (OSError, RuntimeError):
            raise Unavailable("That cannot be a file's name.") from None
        if taken:
            raise Unavailable("That exists already, and is not overwritten." if name else "Give it a name.")
        write = partial(self._write, path, name)
        if table.answer.truncated:
            self.bench.querying.ask(replace(table.query, limit=MAX_ROWS), write, self.bench.show_error)
            self.board.say("Fetching all the rows… x cancels.", "muted")
        else:
            write(table.answer)

    def _write(self, path: Path, name: str, rows: Answer) -> None:
        assert isinstance(rows, Rows)
        news = f"Wrote {count(len(rows.rows), 'row')} to {name}."

        def written(_: None) -> None:
            if rows.truncated:
                self.board.say(f"{news} That is the limit: there are more.", "warning")
            else:
                self.board.say(news)

        self.background.start(f"export {path}", lambda: write_csv(path, rows), written, self.bench.show_error)
