"""Places that may use a renamed column, outside the SQL that this target compiles."""

import re
from collections.abc import Iterator

from tui_transform.engine.analysis.places import whole_word
from tui_transform.engine.analysis.references import node_calls
from tui_transform.engine.analysis.rename.column_flow import ColumnFlow
from tui_transform.engine.analysis.rename.column_sql import names_outside_tags, possible_uses
from tui_transform.engine.analysis.rename.draft import Draft
from tui_transform.engine.analysis.rename.project_text import Spot
from tui_transform.engine.analysis.rename.table_names import written_in
from tui_transform.engine.changes.calls import CallGraph
from tui_transform.engine.core.errors import Location
from tui_transform.engine.core.manifest import Manifest
from tui_transform.engine.core.nodes import Buildable, DataTest, Templated

_BRANCH = re.compile(r"\{%[-+]?\s*if\b")


def list_unread(flow: ColumnFlow, draft: Draft, after: Manifest) -> None:
    unread = _Unread(flow)
    for spot, reason in (*unread.in_nodes(), *unread.in_macros()):
        if not draft.is_edited(spot):
            draft.miss(spot, reason)
    for place, reason in unread.in_configs(after):
        draft.miss(place, reason)


class _Unread:
    def __init__(self, flow: ColumnFlow) -> None:
        self._flow = flow
        self._text = text = flow.text
        self._word = whole_word(flow.name)
        carriers = [text.manifest.nodes[key] for key in flow.carriers]
        self._names = {node.name for node in carriers}
        self._tables = {node.alias for node in carriers if isinstance(node, Buildable)}

    def in_nodes(self) -> Iterator[tuple[Spot, str]]:
        """Those that are disabled, read it on another target only, or write its table's name out."""
        text = self._text
        for node in (*text.manifest.nodes.values(), *text.manifest.disabled_nodes):
            is_read = self._flow.readers.get(node.unique_id) is node
            if isinstance(node, Templated) and not is_read and self._word.search(node.raw_code):
                code = text.code_of(node)
                if text.is_ours(code.path) and self._reads_a_carrier(code):
                    reason = f"{node.label} is disabled, or reads the table by no ref of this target"
                    for spot in possible_uses(text, code, self._flow.name, node.language):
                        yield spot, reason

    def in_macros(self) -> Iterator[tuple[Spot, str]]:
        """Generic tests, operations, and branches that this target may not take."""
        text = self._text
        manifest = text.manifest
        calls = CallGraph(manifest, text.project)
        children = {child for key in self._flow.carriers for child in text.open.graph.children[key]}
        for macro in manifest.macros.values():
            if macro.package_name != manifest.project_name or not self._word.search(macro.macro_sql):
                continue
            code = text.code_of(macro)
            is_unread = macro.name.startswith("test_") or _BRANCH.search(macro.macro_sql)
            if self._reads_a_carrier(code):
                spots = possible_uses(text, code, self._flow.name)
            elif is_unread and children & calls.using_macros([(macro.package_name, macro.name)]):
                spots = list(names_outside_tags(text, code, self._flow.name))
            else:
                continue
            yield from ((spot, f"the macro {macro.name} may mean the column") for spot in spots)

    def in_configs(self, after: Manifest) -> Iterator[tuple[Location, str]]:
        """The hooks of other nodes, and tests, as they will be."""
        flow = self._flow
        for node in after.nodes.values():
            hooks = (hook["sql"] for key in ("pre-hook", "post-hook") for hook in node.config.get(key) or ())
            is_in_hook = any(self._word.search(sql) and self._refers(sql) for sql in hooks)
            if is_in_hook and node.unique_id not in flow.carriers:
                yield Location(self._text.path_of(node)), f"one of its hooks may use {flow.name}"
            if not (isinstance(node, DataTest) and flow.carriers.intersection(node.parents)):
                continue
            call = node.test_metadata
            if node.attached_node in flow.carriers and self._word.search(node.config.get("where") or ""):
                yield after.location(node), f"the `where` of this test still has {flow.name}"
            compares_all = call and call.name.endswith("equality") and not call.kwargs.get("compare_columns")
            if compares_all and not flow.carriers.issuperset(node.parents):
                yield after.location(node), "this test compares all columns with a table that keeps the name"

    def _reads_a_carrier(self, code: Spot) -> bool:
        source = self._text.text_at(code)
        named = (table for table in self._tables if table.lower() in source.lower())
        spots = (spot for table in named for spot in written_in(self._text, table, code.path))
        return self._refers(source) or any(code.start <= spot.start < code.end for spot in spots)

    def _refers(self, source: str) -> bool:
        return any(call.kind == "ref" and call.names[-1] in self._names for call in node_calls(source))
