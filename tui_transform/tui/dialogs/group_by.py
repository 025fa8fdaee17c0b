"""Choosing what a metric is grouped by."""

from collections.abc import Callable
from functools import partial

from tui_transform.engine.core.reports.queries import GroupBy
from tui_transform.tui.dialogs.picker import Choice, Picker
from tui_transform.tui.paint.lines import Line

_TOTAL = "nothing: the total"
_USUAL = [f"metric_time__{grain}" for grain in ("month", "week", "day", "quarter", "year")]
_KINDS = ("dimension", "time", "entity")


class GroupByPicker(Picker):
    keys = (("↑↓", "move"), ("Space", "mark"), ("Enter", "show"), ("Esc", "close"))

    def __init__(self, metric: str, items: list[GroupBy], show: Callable[[tuple[str, ...]], None]) -> None:
        kinds = {item.name: item.kind for item in sorted(items, key=lambda item: _KINDS.index(item.kind))}
        names = dict.fromkeys([*(name for name in _USUAL if name in kinds), _TOTAL, *kinds])
        choices = [Choice(name, partial(self._chosen, name), kinds.get(name, "")) for name in names]
        super().__init__(f"Group {metric} by", choices)
        self._marked: list[str] = []
        self._show = show

    def press(self, key: str) -> None:
        if key != "space":
            super().press(key)
        elif self._matches and (name := self._matches[self._cursor].name) != _TOTAL:
            was_marked = name in self._marked
            self._marked = [other for other in self._marked if other != name] + [name] * (not was_marked)
            if self.text:
                self.replace("", "")

    def _chosen(self, name: str) -> None:
        """What was just typed counts as marked."""
        chosen = [*self._marked, *[name] * bool(self.text or not self._marked)]
        self._show(tuple(name for name in dict.fromkeys(chosen) if name != _TOTAL))

    def row(self, choice: Choice) -> Line:
        if choice.name in self._marked:
            choice = choice._replace(mark=[(f"● {self._marked.index(choice.name) + 1}", "selected")])
        return super().row(choice)
