"""The part of the DAG that the lineage pane shows, drawn to suit the room that there is."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from tui_transform.engine.core.drawing.draw import Drawing, draw
from tui_transform.engine.core.nodes import Node
from tui_transform.engine.core.reports.column_lineage import ANY_COLUMN, ColumnTrace
from tui_transform.tui.model.catalog import Catalog, is_test
from tui_transform.tui.model.outline import Folder
from tui_transform.tui.model.selection import members
from tui_transform.tui.paint.lines import cells, shorten_name

_MAX_NODES = 400
_LONGEST_LABEL = 64
_LEGIBLE_LABEL = 22
_SHORTEST_LABEL = 8
_COMFORTABLE_NODES = 30
_STEPS_TO_TRY = ((2, 2), (2, 1), (1, 2))  # upstream and downstream


class Neighbourhood(NamedTuple):
    labels: dict[str, str]
    edges: list[tuple[str, str]]
    depth: int  # the most steps that found anything
    left_out: int = 0
    hidden_edges: int = 0


def _neighbourhood(catalog: Catalog, centre: list[str], up: int, down: int) -> Neighbourhood:
    """The nodes within so many steps of the centre, nearest first. Tests are left out."""
    graph = catalog.graph
    found = dict.fromkeys(centre)
    upstream = downstream = centre
    depth = 0
    while True:
        upstream = _step(graph.parents, upstream, found) if depth < up else []
        downstream = _step(graph.children, downstream, found) if depth < down else []
        if not (upstream or downstream):
            break
        found |= dict.fromkeys(upstream + downstream)
        depth += 1
    labels = {unique_id: catalog.label(unique_id) for unique_id in list(found)[:_MAX_NODES]}
    edges = [(parent, child) for child in labels for parent in graph.parents[child] if parent in labels]
    return Neighbourhood(labels, edges, depth, len(found) - len(labels))


def _without_side_edges(part: Neighbourhood, centre: str) -> Neighbourhood:
    """Only the centre's own edges, which put all its parents in one column and its children in another."""
    own = [edge for edge in part.edges if centre in edge]
    return part._replace(edges=own, hidden_edges=len(part.edges) - len(own))


def _between_folders(catalog: Catalog, folder: Folder) -> Neighbourhood:
    """How the things directly inside a folder feed each other, with each inner folder as one box."""
    box_of = {leaf.unique_id: leaf.unique_id for leaf in folder.leaves}
    labels = {id: catalog.label(id) for id in box_of}
    for inner in folder.folders.values():
        box_of |= {resource.unique_id: inner.id for resource in inner.resources()}
        labels[inner.id] = f"{inner.name}/"
    parents = catalog.graph.parents
    feeds = {(box_of.get(parent, box), box) for id, box in box_of.items() for parent in parents.get(id, ())}
    return Neighbourhood(labels, sorted(edge for edge in feeds if edge[0] != edge[1]), 0)


def _step(neighbours: Mapping[str, list[str]], ids: Iterable[str], found: Mapping[str, None]) -> list[str]:
    return sorted({other for id in ids for other in neighbours[id] if not (other in found or is_test(other))})


def box_id(unique_id: str, column: str) -> str:
    return f"{unique_id}\n{column.lower()}"


def column_of(box: str) -> str:
    """Empty for a box that is no single column."""
    return box.partition("\n")[2].removesuffix(ANY_COLUMN)


def node_of(box: str) -> str:
    return box.partition("\n")[0]


def column_path(trace: ColumnTrace, nodes: Mapping[str, Node]) -> Neighbourhood:
    """Where one column comes from and what it feeds."""
    labels: dict[str, str] = {}

    def box(node: str, name: str) -> str:
        labels.setdefault(box_id(node, name), f"{nodes[node].label}.{name}")
        return box_id(node, name)

    box(*trace.column)
    edges = []
    for edge in [*trace.upstream, *trace.downstream]:
        target = box(*edge.target)
        if edge.kind == "unknown":
            doubt = box_id(edge.target.unique_id, f"{edge.target.name}\n{edge.reason}")
            labels[doubt] = f"unknown: {edge.reason}"
            edges += [(doubt, target), *([(box(*edge.source), doubt)] if edge.source else [])]
        elif edge.source:
            edges.append((box(*edge.source), target))
    drawn = dict(list(labels.items())[:_MAX_NODES])
    kept = [edge for edge in dict.fromkeys(edges) if edge[0] in drawn and edge[1] in drawn]
    return Neighbourhood(drawn, kept, 0, len(labels) - len(drawn))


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
        part = _between_folders(catalog, folder) if few else None
        return picture(id, part if part and part.edges else Neighbourhood({}, [], 0, len(centre)))
    if depth and depth > 1:
        return picture(id, _neighbourhood(catalog, centre, depth, depth))
    for up, down in () if depth else _STEPS_TO_TRY:
        part = _neighbourhood(catalog, centre, up, down)
        if len(part.labels) <= _COMFORTABLE_NODES and (drawn := picture(id, part)).drawing.width <= width:
            return drawn
    nearest = picture(id, _neighbourhood(catalog, centre, 1, 1))
    return _squeezed(nearest, width) if centre == [id] else nearest


def _squeezed(drawn: Picture, width: int) -> Picture:
    """A node's parents and children stay in view: at the cost of names, then of the edges among them."""
    if _label_limit(drawn, width) < _LEGIBLE_LABEL:
        drawn = picture(drawn.anchor, _without_side_edges(drawn.part, drawn.anchor))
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
