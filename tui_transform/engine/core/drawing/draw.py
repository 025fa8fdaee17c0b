"""Drawing a DAG as lines of text."""

from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import pairwise
from typing import NamedTuple

from tui_transform.engine.core.drawing.layers import Edge, Layering, Vertex
from tui_transform.engine.core.drawing.ordering import order_layers
from tui_transform.engine.core.drawing.placement import place_rows
from tui_transform.engine.core.drawing.routing import Channel, Lane, Run
from tui_transform.engine.core.drawing.tracks import Track, lay_tracks
from tui_transform.engine.core.text.terminal import one_line, text_width

Cell = tuple[int, int]  # row and column


class Glyphs(NamedTuple):
    """Where lines cross, the vertical one is drawn whole and the other stops short of it."""

    horizontal: str
    vertical: str
    arrow: str
    # Each with an arm to the left, to the right, and to both sides.
    tops: str
    middles: str
    bottoms: str


UNICODE = Glyphs("─", "│", "▶", "╮╭┬", "┤├┼", "╯╰┴")
ASCII = Glyphs("-", "|", ">", "...", "+++", "'''")


class Box(NamedTuple):
    """Where a node's label is. Columns and widths count terminal cells, not characters."""

    row: int
    column: int
    width: int
    layer: int


def draw(labels: Mapping[str, str], edges: Iterable[Edge], *, ascii_only: bool = False) -> "Drawing":
    """Edges that close a cycle, or whose ends are not both in `labels`, are left out."""
    layering = Layering(list(labels), edges)
    order_layers(layering.layers)
    place_rows(layering.layers)
    shown = {name: one_line(label) for name, label in labels.items()}
    return Drawing(shown, layering, ASCII if ascii_only else UNICODE)


class Drawing:
    def __init__(self, labels: Mapping[str, str], layering: Layering, glyphs: Glyphs) -> None:
        self._labels = labels
        self._layering = layering
        self._glyphs = glyphs
        layers = layering.layers
        squeezed: Counter[int] = Counter()
        self._channels = [Channel(left, right, squeezed) for left, right in pairwise(layers)]
        runs = [channel.runs() for channel in self._channels]
        rows = {(vertex.row, 0) for layer in layers for vertex in layer}
        rows.update(run.row for channel in runs for run in channel)
        self._line_of = {row: line for line, row in enumerate(sorted(rows))}
        self._tracks = [lay_tracks(channel, self._line_of) for channel in runs]
        self._measure()
        self.boxes = {
            name: Box(self._line(node), self._starts[node.layer], text_width(labels[name]), node.layer)
            for name, node in layering.nodes.items()
        }
        self.lines = self._paint(runs)

    def cells_of(self, source: str, target: str) -> list[Cell]:
        """The row and column of each cell of an edge, from its source to its arrowhead."""
        cells: list[Cell] = []
        for left, right in pairwise(self._layering.paths.get((source, target), ())):
            row = self._line(left)
            column = self._departure(left)
            for run in self._channels[left.layer].route(left, right):
                line = self._line_of[run.row]
                cells += [(between, column) for between in range(row, line, 1 if line > row else -1)]
                end = self._column(left.layer, run.end) if run.end else self._arrival(right)
                cells += [(line, across) for across in range(column, end)]
                row = line
                column = end
        return cells

    def _measure(self) -> None:
        """A layer is as wide as its longest label. A channel is ` ─`, two cells a lane, and `▶ `."""
        self._starts = []
        self._ends = []
        self.width = 0
        for index, layer in enumerate(self._layering.layers):
            if index:
                lanes = max((lane.column + 1 for lane in self._tracks[index - 1]), default=0)
                self.width += 4 + (2 * lanes or 1)
            self._starts.append(self.width)
            self.width += max(
                (text_width(self._labels[v.name]) for v in layer if v.name is not None), default=0
            )
            self._ends.append(self.width)

    def _line(self, vertex: Vertex) -> int:
        return self._line_of[vertex.row, 0]

    def _column(self, layer: int, lane: Lane) -> int:
        return self._ends[layer] + 2 + 2 * lane.column

    def _departure(self, vertex: Vertex) -> int:
        """The first column of the line that leaves a vertex."""
        start = self._starts[vertex.layer]
        return start if vertex.name is None else start + self.boxes[vertex.name].width + 1

    def _arrival(self, vertex: Vertex) -> int:
        """The column after the line that reaches a vertex."""
        return self._starts[vertex.layer] - (vertex.name is not None)

    def _paint(self, runs: list[list[Run]]) -> list[str]:
        grid = [[" "] * self.width for _ in self._line_of]
        for index, channel in enumerate(runs):
            self._paint_runs(grid, index, channel)
            for lane, track in self._tracks[index].items():
                self._paint_lane(grid, self._column(index, lane), track)
        for name, (row, column, width, _) in self.boxes.items():
            if self._layering.nodes[name].before:
                grid[row][column - 2] = self._glyphs.arrow
            if width:
                grid[row][column : column + width] = [self._labels[name], *[""] * (width - 1)]
        return ["".join(line).rstrip() for line in grid]

    def _paint_runs(self, grid: list[list[str]], index: int, runs: list[Run]) -> None:
        left, right = ({v.row: v for v in layer} for layer in self._layering.layers[index : index + 2])
        for row, start, end in runs:
            first = self._column(index, start) if start else self._departure(left[row[0]])
            last = self._column(index, end) if end else self._arrival(right[row[0]])
            grid[self._line_of[row]][first:last] = self._glyphs.horizontal * (last - first)

    def _paint_lane(self, grid: list[list[str]], column: int, track: Track) -> None:
        glyphs = self._glyphs
        for line in grid[track.top : track.bottom]:
            line[column] = glyphs.vertical
        for row in track.entries | track.exits:
            shapes = {track.top: glyphs.tops, track.bottom: glyphs.bottoms}.get(row, glyphs.middles)
            grid[row][column] = shapes[(row in track.entries) + 2 * (row in track.exits) - 1]
