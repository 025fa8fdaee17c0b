"""A drawing of part of the DAG, made to suit the room that there is."""

from typing import NamedTuple

from tui_transform.engine.insight.drawing.draw import Drawing, draw
from tui_transform.tui.model.catalog import Catalog
from tui_transform.tui.model.neighbourhood import (
    Neighbourhood,
    between_folders,
    neighbourhood,
    without_side_edges,
)
from tui_transform.tui.model.selection import members
from tui_transform.tui.paint.lines import cells, shorten_name

_LONGEST_LABEL = 64
_LEGIBLE_LABEL = 22
_SHORTEST_LABEL = 8
_COMFORTABLE_NODES = 30
_STEPS_TO_TRY = ((2, 2), (2, 1), (1, 2))  # upstream and downstream


class Picture(NamedTuple):
    anchor: str  # the id that it was drawn around
    part: Neighbourhood
    shown: dict[str, str]  # the labels as they are drawn, which may be shortened
    drawing: Drawing


def picture(anchor: str, part: Neighbourhood, longest: int = _LONGEST_LABEL) -> Picture:
    shown = {id: shorten_name(label, longest) for id, label in part.labels.items()}
    # The pane puts each node's status where the dot is.
    drawing = draw({id: f"· {label}" for id, label in shown.items()}, part.edges)
    return Picture(anchor, part, shown, drawing)


def picture_around(catalog: Catalog, id: str, depth: int | None, width: int) -> Picture:
    """With no depth given, as much as fits the width without becoming a thicket."""
    centre = sorted(catalog.nodes.keys() & members(catalog, id))
    if len(centre) > _COMFORTABLE_NODES and (folder := catalog.outline.folder(id)):
        few = len(folder.folders) + len(folder.leaves) <= _COMFORTABLE_NODES
        part = between_folders(catalog, folder) if few else None
        return picture(id, part if part and part.edges else Neighbourhood({}, [], 0, len(centre)))
    if depth and depth > 1:
        return picture(id, neighbourhood(catalog, centre, depth, depth))
    for up, down in () if depth else _STEPS_TO_TRY:
        part = neighbourhood(catalog, centre, up, down)
        if len(part.labels) <= _COMFORTABLE_NODES and (drawn := picture(id, part)).drawing.width <= width:
            return drawn
    nearest = picture(id, neighbourhood(catalog, centre, 1, 1))
    return _squeezed(nearest, width) if centre == [id] else nearest


def _squeezed(drawn: Picture, width: int) -> Picture:
    """A node's parents and children stay in view: at the cost of names, then of the edges among them."""
    if _label_limit(drawn, width) < _LEGIBLE_LABEL:
        drawn = picture(drawn.anchor, without_side_edges(drawn.part, drawn.anchor))
    if drawn.drawing.width <= width:
        return drawn
    return picture(drawn.anchor, drawn.part, _label_limit(drawn, width))


def _label_limit(drawn: Picture, width: int) -> int:
    """The longest that labels can be for the drawing to fit. A layer is as wide as its longest."""
    layers: dict[int, int] = {}
    for id, box in drawn.drawing.boxes.items():
        layers[box.layer] = max(layers.get(box.layer, 0), cells(drawn.shown[id]))
    room = width - drawn.drawing.width + sum(layers.values())
    limits = range(_LONGEST_LABEL, _SHORTEST_LABEL, -1)
    fitting = (limit for limit in limits if sum(min(size, limit) for size in layers.values()) <= room)
    return next(fitting, _SHORTEST_LABEL)
