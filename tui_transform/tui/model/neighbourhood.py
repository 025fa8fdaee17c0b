"""The part of the DAG that the lineage pane draws."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from tui_transform.tui.model.catalog import Catalog, is_test
from tui_transform.tui.model.outline import Folder

MAX_NODES = 400


class Neighbourhood(NamedTuple):
    labels: dict[str, str]
    edges: list[tuple[str, str]]
    depth: int  # the most steps that found anything
    left_out: int = 0
    hidden_edges: int = 0


def neighbourhood(catalog: Catalog, centre: list[str], up: int, down: int) -> Neighbourhood:
    """The nodes within so many steps of the centre, nearest first. Tests are left out."""
    graph, found = catalog.graph, dict.fromkeys(centre)
    upstream = downstream = centre
    depth = 0
    while True:
        upstream = _step(graph.parents, upstream, found) if depth < up else []
        downstream = _step(graph.children, downstream, found) if depth < down else []
        if not (upstream or downstream):
            break
        found |= dict.fromkeys(upstream + downstream)
        depth += 1
    labels = {unique_id: catalog.label(unique_id) for unique_id in list(found)[:MAX_NODES]}
    edges = [(parent, child) for child in labels for parent in graph.parents[child] if parent in labels]
    return Neighbourhood(labels, edges, depth, len(found) - len(labels))


def without_side_edges(part: Neighbourhood, centre: str) -> Neighbourhood:
    """Only the centre's own edges, which put all its parents in one column and its children in another."""
    own = [edge for edge in part.edges if centre in edge]
    return part._replace(edges=own, hidden_edges=len(part.edges) - len(own))


def between_folders(catalog: Catalog, folder: Folder) -> Neighbourhood:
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
