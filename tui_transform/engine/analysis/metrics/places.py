"""Where in the YAML a part of a definition stands. Only a fault asks, so parsing does not keep it."""

import re

from tui_transform.engine.core.errors import Location
from tui_transform.engine.core.manifest import Manifest
from tui_transform.engine.core.nodes import Metric, Node, SemanticModel
from tui_transform.engine.project.project import Project


def place_of(manifest: Manifest, project: Project, node: Node, element: str | None) -> Location:
    """Of a dimension, entity or measure of a semantic model, or else of the node itself."""
    start = manifest.location(node)
    if element:
        names_it = re.compile(rf"""\bname:\s*["']?{re.escape(element)}\b""", re.IGNORECASE).search
        for number, line in enumerate(project.files.read(start.path).split("\n"), 1):
            if number > (start.line or 0) and names_it(line):
                return Location(start.path, number)
    return start


def place_of_word(manifest: Manifest, project: Project, among: list[Node], word: str) -> Location | None:
    """Of the first definition that puts this word into the SQL."""
    has_it = re.compile(rf"\b{re.escape(word)}\b", re.IGNORECASE).search
    for node in among:
        if isinstance(node, Metric) and has_it(f"{node.type_params['expr'] or node.name} {node.filter}"):
            return manifest.location(node)
        if isinstance(node, SemanticModel):
            for element in (*node.measures, *node.dimensions, *node.entities):
                if has_it(element["expr"] or element["name"]):
                    return place_of(manifest, project, node, element["name"])
    return None
