"""Looking columns up: all of a node's, the one that a typed name means, and its lineage."""

from collections import defaultdict

from tui_transform.engine.analysis.columns.lineage import ColumnLineage
from tui_transform.engine.core.errors import did_you_mean, refusal
from tui_transform.engine.core.manifest import Manifest
from tui_transform.engine.core.nodes import Buildable, Model, Node, Seed, Snapshot, Source
from tui_transform.engine.core.reports.column_lineage import ColumnFacts, ColumnId, ColumnTrace


def column_facts(lineage: ColumnLineage, node: Node) -> list[ColumnFacts]:
    """Those that the SQL gives, in its order, then any that only the YAML names."""
    if not isinstance(node, Buildable | Source):
        return []
    documented = {lineage.dialect.bare_name(name): column for name, column in node.columns.items()}
    names = {name.lower(): name for name in lineage.columns(node.unique_id) or ()}
    columns = []
    for key in names | dict.fromkeys(documented):
        own = documented.get(key)
        name = names.get(key) or documented[key].name
        data_type = (own and own.data_type) or ""
        if own and (own.description or key not in names):
            columns.append(ColumnFacts(name, data_type, own.description))
        else:
            inherited = lineage.description(node.unique_id, name) or ""
            columns.append(ColumnFacts(name, data_type, inherited, inherited=bool(inherited)))
    return columns


def trace_column(lineage: ColumnLineage, unique_id: str, name: str) -> ColumnTrace:
    column = ColumnId(unique_id, name)
    description = lineage.description(*column)
    return ColumnTrace(column, description, lineage.upstream(*column), lineage.downstream(*column))


def find_column(text: str, manifest: Manifest, lineage: ColumnLineage) -> ColumnId:
    """`text` is a node's name or unique id, a dot, and a column."""
    nodes: list[Node] = [
        node for node in manifest.nodes.values() if isinstance(node, (Model, Seed, Snapshot, Source))
    ]
    node, name = _split(text, nodes)
    columns = {column.lower(): column for column in lineage.columns(node.unique_id) or ()}
    if name.lower() not in columns and lineage.is_complete(node.unique_id):
        hint = did_you_mean(name, columns.values()) or f"It has: {', '.join(columns.values())}."
        raise refusal(f"{node.label} has no column '{name}'.", hint)
    return ColumnId(node.unique_id, columns.get(name.lower(), name.lower()))


def _split(text: str, nodes: list[Node]) -> tuple[Node, str]:
    """Names of sources, versions and columns can all hold dots, so the longest node name wins."""
    named = defaultdict(list)
    for node in nodes:
        for name in _names(node):
            named[name].append(node)
    text = text.removeprefix("source:")
    name = max(
        (name for name in named if text.startswith(f"{name}.") and text[len(name) + 1 :]), key=len, default=""
    )
    if not name:
        wanted = text.rpartition(".")[0]
        hint = did_you_mean(wanted, named) or "Write it as model.column, or as source.table.column."
        raise refusal(f"'{text}' does not name a node and a column.", hint)
    if len(named[name]) > 1:
        hint = f"Use one of these ids instead: {', '.join(node.unique_id for node in named[name])}."
        raise refusal(f"Several nodes are named {name}.", hint)
    return named[name][0], text[len(name) + 1 :]


def _names(node: Node) -> set[str]:
    is_latest = isinstance(node, Model) and str(node.version) == str(node.latest_version)
    return {node.label, node.unique_id, node.name if is_latest else node.label}
