"""Choosing what a metric is grouped by."""

from collections.abc import Callable

from tui_transform.engine.core.reports.queries import GroupBy
from tui_transform.tui.dialogs.picker import Picker
from tui_transform.tui.paint.lines import Line

_TOTAL = "nothing: the total"
_USUAL = [f"metric_time__{grain}" for grain in ("month", "week", "day", "quarter", "year")]
_KINDS = ("dimension", "time", "entity")


class GroupByPicker(Picker):
    keys = (("↑↓", "move"), ("Space", "mark"), ("Enter", "show"), ("Esc", "close"))

    def __init__(self, metric: str, items: list[GroupBy], show: Callable[[tuple[str, ...]], None]) -> None:
        self._kinds = {item.name: item.kind for item in items}
        usual = [name for name in _USUAL if name in self._kinds]
        others = (item.name for item in sorted(items, key=lambda item: _KINDS.index(item.kind)))
        self._choices = list(dict.fromkeys([*usual, _TOTAL, *others]))
        self._marked: list[str] = []
        self._show = show
        super().__init__(f"Group {metric} by", self._choices, self._chosen, self._remark)

    def press(self, key: str) -> None:
        if key == "space":
            self._mark()
        else:
            super().press(key)

    def _mark(self) -> None:
        if self._matches and (name := self._choices[self._matches[self._cursor]]) != _TOTAL:
            was_marked = name in self._marked
            self._marked = [other for other in self._marked if other != name] + [name] * (not was_marked)
            if self.text:
                self.replace("", "")

    def _chosen(self, index: int) -> None:
        """What was just typed counts as marked."""
        name = self._choices[index]
        chosen = [*self._marked, *[name] * bool(self.text or not self._marked)]
        self._show(tuple(name for name in dict.fromkeys(chosen) if name != _TOTAL))

    def _remark(self, index: int) -> Line:
        name = self._choices[index]
        mark = [(f"● {self._marked.index(name) + 1}  ", "selected")] if name in self._marked else []
        return [*mark, (self._kinds.get(name, ""), "muted")]
